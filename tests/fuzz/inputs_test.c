// tests/fuzz/inputs/PARSER has inputs that once broke that parser, and sound ones called seed*.
#include "sim/base/files.h"
#include "tests/fuzz/parsers.h"
#include "tests/support/test.h"

#include <glob.h>

TEST(every_parser_takes_its_seeds_and_survives_what_once_broke_it) {
    for (const Parser *parser = parsers; parser->name; parser++) {
        glob_t found;
        REQUIRE(glob(formatted("tests/fuzz/inputs/%s/*", parser->name), 0, NULL, &found) == 0);
        for (char **path = found.gl_pathv; *path; path++) {
            size_t size = 0;
            const uint8_t *data = (const uint8_t *)read_whole(*path, &size);
            bool accepted = try_parser(parser, data, size);
            CHECK_STRING(accepted || !starts_with(base_name(*path), "seed") ? "" : *path, "");
        }
        globfree(&found);
    }
}
