// tests/fuzz/inputs/PARSER has inputs that once broke that parser, and sound ones called seed*.
#include "sim/base/files.h"
#include "tests/fuzz/parsers.h"
#include "tests/support/test.h"

#include <glob.h>
#include <string.h>

TEST(every_parser_takes_its_seeds_and_survives_what_once_broke_it) {
    for (const Parser *parser = parsers; parser->name; parser++) {
        glob_t found;
        REQUIRE(glob(formatted("tests/fuzz/inputs/%s/*", parser->name), 0, NULL, &found) == 0);
        for (char **path = found.gl_pathv; *path; path++) {
            size_t size = 0;
            const char *text = read_whole(*path, &size);
            // With no byte to spare, so that the sanitizer sees a read past the end.
            uint8_t *data = NEW_ARRAY(uint8_t, size);
            memcpy(data, text, size);
            bool accepted = try_parser(parser, data, size);
            free(data);
            CHECK_STRING(accepted || !starts_with(base_name(*path), "seed") ? "" : *path, "");
        }
        globfree(&found);
    }
}
