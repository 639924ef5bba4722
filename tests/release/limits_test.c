// Input that is past a limit is refused at once.
#include "sim/base/bytes.h"
#include "tests/support/cli.h"

#include <unistd.h>

static const char *sparse_file(const char *name, const char *start, off_t size) {
    REQUIRE(truncate(write_scratch(name, start), size) == 0);
    return scratch(name);
}

TEST(huge_files_and_endless_lines_are_refused) {
    const off_t huge = INT64_C(5) << 30;
    const char *result = "tests/data/version1.json";
    CHECK_REFUSED(LANESIM("compare", sparse_file("a.json", "{", huge), result),
                  "a.json:1: damaged JSON");
    CHECK_REFUSED(LANESIM("run", sparse_file("kernel-1.traceg", "-kernel name = ", huge)),
                  "kernel-1.traceg:1");
    CHECK_REFUSED(LANESIM("compare", result, sparse_file("ncu.csv", "ID,", huge)), "ncu.csv:1");
    CHECK_REFUSED(LANESIM("run", "traces/saxpy", "--gpu", sparse_file("gpu.cfg", "a", huge)),
                  "gpu.cfg:1");
    CHECK_REFUSED(LANESIM("run", sparse_file("a.lst", "", huge)), "not a lanesim trace");
}
