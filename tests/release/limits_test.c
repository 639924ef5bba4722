// Input that is past a limit is refused at once.
#include "sim/base/bytes.h"
#include "tests/support/cli.h"

#include <lzma.h>
#include <unistd.h>

static const char *sparse_file(const char *name, const char *start, off_t size) {
    REQUIRE(truncate(write_scratch(name, start), size) == 0);
    return scratch(name);
}

TEST(huge_files_and_endless_lines_are_refused) {
    const off_t huge = INT64_C(5) << 30;
    const char *result = "tests/data/version1.json";
    CHECK_REFUSED(LANESIM("compare", sparse_file("a.json", "{", huge), result), "at most 4 GiB");
    CHECK_REFUSED(LANESIM("run", sparse_file("kernel-1.traceg", "-kernel name = ", huge)),
                  "kernel-1.traceg:1");
    CHECK_REFUSED(LANESIM("compare", result, sparse_file("ncu.csv", "ID,", huge)), "ncu.csv:1");
    CHECK_REFUSED(LANESIM("run", "traces/saxpy", "--gpu", sparse_file("gpu.cfg", "a", huge)),
                  "gpu.cfg:1");
    CHECK_REFUSED(LANESIM("run", sparse_file("a.lst", "", huge)), "not a lanesim trace");
}

// The stream's header is followed by a block's, which has the dictionary's size and a checksum.
TEST(an_xz_file_that_asks_for_gigabytes_is_refused) {
    uint8_t file[256];
    size_t size = 0;
    REQUIRE(lzma_easy_buffer_encode(0, LZMA_CHECK_NONE, NULL, (const uint8_t *)"text", 4, file,
                                    &size, sizeof file) == LZMA_OK);
    uint8_t *block = file + LZMA_STREAM_HEADER_SIZE;
    size_t checked = 4 * (size_t)block[0];
    uint8_t *filter = memchr(block + 2, LZMA_FILTER_LZMA2, checked - 2);
    REQUIRE(filter);
    filter[2] = 38; // 2 GiB
    store_little_endian(block + checked, lzma_crc32(block, checked, 0), 4);
    write_bytes_to(scratch("kernel-1.traceg.xz"), file, size);
    CHECK_REFUSED(LANESIM("run", scratch("kernel-1.traceg.xz")), "256 MiB");
}
