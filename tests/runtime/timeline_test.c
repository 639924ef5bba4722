#include "sim/runtime/timeline.h"
#include "tests/support/test.h"

TEST(streams_overlap_on_different_engines_and_queue_for_the_same) {
    Timeline timeline = {.host = 10};
    Stream a = {1, STREAM_BLOCKING, 0, 0};
    Stream b = {2, STREAM_BLOCKING, 0, 0};
    CHECK_EQUAL(timeline_add(&timeline, &a, ENGINE_COMPUTE, 100), 110);
    CHECK_EQUAL(timeline_add(&timeline, &b, ENGINE_TO_DEVICE, 30), 40);
    CHECK_EQUAL(timeline_add(&timeline, &b, ENGINE_COMPUTE, 5), 115);
    CHECK_EQUAL(timeline_add(&timeline, &a, ENGINE_TO_HOST, 1), 111);
    CHECK_EQUAL(timeline.all_done, 115);
}

TEST(the_default_stream_takes_turns_with_blocking_streams_only) {
    Timeline timeline = {0};
    Stream main_stream = {0, STREAM_DEFAULT, 0, 0};
    Stream blocking = {1, STREAM_BLOCKING, 0, 0};
    Stream independent = {2, STREAM_INDEPENDENT, 0, 0};
    timeline_add(&timeline, &blocking, ENGINE_COMPUTE, 100);
    CHECK_EQUAL(timeline_add(&timeline, &main_stream, ENGINE_TO_DEVICE, 20), 120);
    CHECK_EQUAL(timeline_mark(&timeline, &blocking), 120);
    CHECK_EQUAL(timeline_add(&timeline, &independent, ENGINE_TO_HOST, 500), 500);
    CHECK_EQUAL(timeline_mark(&timeline, &main_stream), 120);
}
