#include "sim/base/bytes.h"
#include "sim/base/divisor.h"
#include "sim/base/files.h"
#include "sim/base/line_reader.h"
#include "sim/base/sectors.h"
#include "tests/support/test.h"

#include <sys/stat.h>
#include <unistd.h>

TEST(numbers_and_differences_read_back) {
    static const uint64_t values[] = {0,         127, 128, UINT32_MAX, INT64_MAX, UINT64_C(1) << 63,
                                      UINT64_MAX};
    Bytes bytes = {0};
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        put_number(&bytes, values[i]);
        put_difference(&bytes, values[i]);
    }
    ByteReader reader = read_bytes(&bytes);
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        CHECK_EQUAL(get_number(&reader), values[i]);
        CHECK_EQUAL(get_difference(&reader), values[i]);
    }
    CHECK(!reader.bad);
    get_number(&reader);
    CHECK(reader.bad);
    bytes_free(&bytes);
}

TEST(word_masks_map_to_sectors) {
    for (unsigned word = 0; word < WORDS_PER_LINE; word++) {
        CHECK_EQUAL(sectors_touched((WordMask)bit(word)), bit(word / 8));
        CHECK_EQUAL(sectors_filled(~(WordMask)bit(word)), 0xf & ~bit(word / 8));
    }
    for (SectorMask sectors = 0; sectors < 16; sectors++) {
        CHECK_EQUAL(sectors_filled(words_of_sectors(sectors)), sectors);
        CHECK_EQUAL(count_sectors(sectors), count_bits(sectors));
    }
}

TEST(text_from_files_is_made_safe_to_print) {
    char text[] = "a\033[2J\n\xc3\xa9\xc3 \xed\xa0\x80";
    make_printable(text, false);
    CHECK_STRING(text, "a?[2J?\xc3\xa9? ???");
}

TEST(a_line_that_never_ends_is_refused) {
    size_t size = (size_t)3 * MAX_LINE_BYTES;
    char *text = keep(allocate(size + 1, 1));
    memset(text, 'x', size);
    text[1] = '\n';
    Error error = {0};
    Line line;
    LineReader *reader = line_reader_open(write_scratch("long", text), &error);
    CHECK(line_reader_next(reader, &line, &error));
    CHECK(!line_reader_next(reader, &line, &error));
    CHECK_CONTAINS(text_string(&error.message), "long:2: the line is longer than");
    line_reader_close(reader);
    error_free(&error);
}

TEST(an_output_appears_only_when_committed_and_keeps_links_and_modes) {
    const char *target = write_scratch("target", "old");
    const char *link = scratch("link");
    REQUIRE(symlink(target, link) == 0 && chmod(target, 0640) == 0);
    Error error = {0};
    Output output;
    REQUIRE(output_open(&output, link, &error));
    fputs("new", output.stream);
    fflush(output.stream);
    CHECK_STRING(read_whole(target, NULL), "old");
    CHECK(output_commit(&output, &error));
    output_close(&output);
    CHECK_STRING(read_whole(target, NULL), "new");
    struct stat status;
    CHECK(stat(target, &status) == 0 && (status.st_mode & 0777) == 0640);
}

TEST(a_divisor_divides_as_the_host_does) {
    static const uint32_t values[] = {1, 2, 3, 7, 80, 96, 4096, 1000003, UINT32_MAX};
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        for (uint64_t n = 0; n < 400; n++) {
            uint64_t number = n % 2 ? (UINT64_MAX - n / 2) : (n * 0x9e3779b97f4a7c15) >> n / 2 % 64;
            Divided divided = divide(number, divisor_of(values[i]));
            CHECK_EQUAL(divided.quotient, number / values[i]);
            CHECK_EQUAL(divided.remainder, number % values[i]);
        }
    }
}
