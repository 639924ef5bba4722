#include "sim/report/overlap.h"
#include "tests/support/test.h"

TEST(only_the_part_of_a_span_that_others_cover_is_overlap) {
    Overlap overlap = {0};
    CHECK_NEAR(overlap_add(&overlap, (TimeSpan){10, 20}), 0, 0);
    CHECK_NEAR(overlap_add(&overlap, (TimeSpan){40, 50}), 0, 0);
    CHECK_NEAR(overlap_add(&overlap, (TimeSpan){50, 60}), 0, 0);
    CHECK_NEAR(overlap_add(&overlap, (TimeSpan){25, 30}), 0, 0);
    CHECK_NEAR(overlap_add(&overlap, (TimeSpan){15, 45}), 5 + 5 + 5, 0);
    CHECK_NEAR(overlap_add(&overlap, (TimeSpan){0, 100}), 50, 0);
    CHECK_NEAR(overlap_add(&overlap, (TimeSpan){1, 2}), 1, 0);
    overlap_free(&overlap);
}

TEST(a_long_run_keeps_only_its_latest_spans) {
    Overlap overlap = {0};
    for (int i = 0; i < 200000; i++)
        overlap_add(&overlap, (TimeSpan){2.0 * i, 2.0 * i + 1});
    CHECK(overlap.busy.count < 50000);
    CHECK_NEAR(overlap_add(&overlap, (TimeSpan){380000, 400000}), 10000, 0);
    overlap_free(&overlap);
}
