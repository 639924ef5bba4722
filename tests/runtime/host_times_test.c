// What the host.* keys do to the times that a program's events measure.
#include "tests/exec/cuda.h"

static const char *times_with(const char *setting) {
    return LANESIM("exec", "--set=host.launch_time=1000ns", "--set=host.copy_latency=2000ns",
                   "--set=host.link_bandwidth=10GB/s", "--set=host.pageable_bandwidth=1GB/s",
                   "--set=host.pin_above=100000B", "--set=host.pin_time=7000ns",
                   "--set=host.wake_time=5000ns", "--set", setting,
                   compiled_from("tests/runtime/host_times.hip", cdna3))
        .out;
}

TEST(a_long_copy_from_pageable_memory_pins_it) {
    if (!have_hip_tools())
        return;
    const char *out = times_with("host.wake_time=0ns");
    CHECK_NEAR(number_after(out, "short copy: "), 1 + 2 + 100, 0.01);
    CHECK_NEAR(number_after(out, "long copy: "), 1 + 2 + 7 + 20, 0.01);
    CHECK_NEAR(number_after(times_with("host.pin_above=0B"), "long copy: "), 1 + 2 + 200 + 5, 0.01);
}

TEST(a_host_takes_time_to_wake_only_if_it_had_to_wait) {
    if (!have_hip_tools())
        return;
    const char *out = times_with("host.wake_time=9000ns");
    double launch = number_after(out, "no wait: ");
    CHECK(launch < 9);
    CHECK_NEAR(number_after(out, "one wait: "), launch + 9, 0.1);
    CHECK_NEAR(number_after(out, "two waits: "), launch + 9, 0.1);
}
