// --timeline, against the rules of the Trace Event Format.
#include "tests/exec/cuda.h"
#include "tests/support/kernel.h"

#include <math.h>

static json_t *read_timeline(Finished finished) {
    CHECK_EQUAL(finished.status, 0);
    json_t *document = json_load_file(scratch("timeline.json"), JSON_REJECT_DUPLICATES, NULL);
    json_t *events = json_incref(json_object_get(document, "traceEvents"));
    json_decref(document);
    REQUIRE(json_is_array(events));
    return events;
}

#define TIMELINE_OF(command, ...)                                                                  \
    read_timeline(LANESIM(command, "--timeline", scratch("timeline.json"), __VA_ARGS__))

static bool is_slice(const json_t *event, const char *category) {
    return *string_in(event, "ph") == 'X' &&
           (!category || strcmp(string_in(event, "cat"), category) == 0);
}

static uint64_t nanoseconds_in(const json_t *event, const char *field) {
    return (uint64_t)(1000 * json_number_value(json_object_get(event, field))); // as Perfetto does
}

// Of an argument over a category's slices; or their number, if it is NULL.
static uint64_t total(const json_t *events, const char *category, const char *argument) {
    uint64_t sum = 0;
    for (size_t i = 0; i < json_array_size(events); i++) {
        const json_t *event = json_array_get(events, i);
        if (is_slice(event, category))
            sum +=
                argument
                    ? json_integer_value(json_object_get(json_object_get(event, "args"), argument))
                    : 1;
    }
    return sum;
}

// Perfetto drops a slice that overlaps another on its track without lying inside it.
static void check_slices_nest(const json_t *events) {
    json_t *open = json_object();
    size_t faults = 0;
    for (size_t i = 0; i < json_array_size(events); i++) {
        const json_t *event = json_array_get(events, i);
        char track[48];
        if (!json_object_get(event, "tid"))
            continue;
        snprintf(track, sizeof track, "%" PRIu64 " %" PRIu64, count_in(event, "pid"),
                 count_in(event, "tid"));
        if (!is_slice(event, NULL)) {
            json_object_set_new(open, track, json_array());
            continue;
        }
        json_t *ends = json_object_get(open, track);
        json_int_t begin = (json_int_t)nanoseconds_in(event, "ts");
        json_int_t end = begin + (json_int_t)nanoseconds_in(event, "dur");
        size_t depth = json_array_size(ends);
        while (depth && json_integer_value(json_array_get(ends, depth - 1)) <= begin)
            json_array_remove(ends, --depth);
        faults += !ends || end < begin ||
                  (depth && end > json_integer_value(json_array_get(ends, depth - 1)));
        json_array_append_new(ends, json_integer(end));
    }
    CHECK_EQUAL(faults, 0);
    json_decref(open);
}

TEST(a_timeline_accounts_for_every_cycle_of_a_warp) {
    const char *trace = write_scratch(
        "chain.traceg", kernel_text(KERNEL(.warps = {"10* 1 R1 FADD 2 R1 R2 0"}, .threads = 64,
                                           .blocks = 3, .name = "a\"b\\")));
    json_t *events = TIMELINE_OF("run", trace, "--gpu=tests/data/plain.cfg");
    check_slices_nest(events);
    CHECK_EQUAL(total(events, "kernel", NULL), 1);
    CHECK_EQUAL(total(events, "block", NULL), 3);
    CHECK_EQUAL(total(events, "warp", NULL), 6);
    CHECK_EQUAL(total(events, "issue", NULL), 6 * 11);
    CHECK_EQUAL(total(events, "issue", "cycles") + total(events, "stall", "cycles"),
                total(events, "warp", "cycles"));
    CHECK_EQUAL(total(events, "pipe", "cycles"), 6 * 10);
    CHECK_STRING(string_in(json_array_get(events, 3), "name"), "a\"b\\");
    json_decref(events);
}

TEST(a_timeline_keeps_to_its_window_of_cycles_and_sms) {
    json_t *events = TIMELINE_OF("run", "traces/transpose.lst", "--stop-after=2",
                                 "--timeline-cycles=5000:5200", "--timeline-sms=3:4");
    uint64_t processes = 0;
    size_t outside = 0;
    for (size_t i = 0; i < json_array_size(events); i++) {
        const json_t *event = json_array_get(events, i);
        processes |= bit(count_in(event, "pid"));
        uint64_t cycle =
            is_slice(event, "issue") ? count_in(json_object_get(event, "args"), "cycle") : 5000;
        outside += cycle < 5000 || cycle > 5200;
    }
    check_slices_nest(events);
    CHECK_EQUAL(count_bits(processes), 1 + 2);
    CHECK_EQUAL(outside, 0);
    CHECK_EQUAL(total(events, "kernel", NULL), 2);
    CHECK(total(events, "issue", NULL) > 100);
    json_decref(events);
    CHECK_REFUSED(
        LANESIM("run", "traces/saxpy", "--timeline", scratch("t"), "--timeline-cycles=9:1"),
        "--timeline-cycles");
    CHECK_REFUSED(LANESIM("run", "traces/saxpy", "--timeline", scratch("t"), "--timeline-sms=500"),
                  "--timeline-sms");
}

TEST(asynchronous_copies_and_mmas_have_tracks_of_their_own) {
    static const char *const traces[] = {"gemm_wgmma", "gemm_tcgen05", "gemm_mma", "gemm_mfma",
                                         "mandelbrot"};
    for (size_t i = 0; i < COUNT_OF(traces); i++) {
        json_t *events = TIMELINE_OF("run", formatted("traces/%s.lst", traces[i]));
        check_slices_nest(events);
        CHECK_EQUAL(total(events, "copy", NULL) != 0, i < 3);
        CHECK_EQUAL(total(events, "copy", "bytes") != 0, i < 2);
        CHECK_EQUAL(strstr(read_whole(scratch("timeline.json"), NULL), "Pipe tensor") != NULL,
                    i < 4);
        json_decref(events);
    }
}

TEST(a_programs_timeline_has_its_streams_and_transfers) {
    if (!have_cuda_tools())
        return;
    json_t *events =
        TIMELINE_OF("exec", "--", compiled_from("tests/config/knobs.cu", hopper), "host");
    check_slices_nest(events);
    CHECK_EQUAL(total(events, "kernel", NULL), 2);
    CHECK_EQUAL(total(events, "transfer", "bytes"), 3 * MIB(2) + MIB(2) / 16);
    CHECK_EQUAL(total(events, "warp", NULL), 2);
    CHECK_CONTAINS(read_whole(scratch("timeline.json"), NULL), "Stream 1");
    json_decref(events);
}
