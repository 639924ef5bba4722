#include "tests/exec/cuda.h"

#include <signal.h>

static const char source[] = "tests/exec/allocations.cu";

TEST(freed_space_is_used_again) {
    if (have_cuda_tools())
        CHECK_CONTAINS(LANESIM("exec", compiled_from(source, hopper)).out, "2 checks, 0 failed");
}

TEST(the_host_faults_on_device_memory_and_is_told_why) {
    if (!have_cuda_tools())
        return;
    const char *const ways[] = {"read", "write"};
    for (size_t i = 0; i < COUNT_OF(ways); i++) {
        Finished finished = LANESIM("exec", compiled_from(source, hopper), ways[i]);
        CHECK_EQUAL(finished.status, 128 + SIGSEGV);
        CHECK_CONTAINS(finished.err, "the host accessed device memory at 0x");
        CHECK_CONTAINS(finished.err, "cudaMemcpy");
    }
}

TEST(an_apu_has_one_memory) {
    if (!have_hip_tools())
        return;
    const char *program = compiled_from(source, cdna3);
    CHECK_CONTAINS(LANESIM("exec", "--gpu", "mi300a", program, "read").out, "1 checks, 0 failed");
    CHECK_CONTAINS(LANESIM("exec", "--gpu", "mi300x", program, "read").err, "hipMemcpy");
}
