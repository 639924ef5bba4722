#include "sim/base/ranges.h"

#include <inttypes.h>
#include <string.h>

void ranges_add(Text *ranges, uint64_t number, const char *name) {
    char *printable = copy_string(name);
    make_printable(printable, false);
    text_add(ranges, "%" PRIu64 " %s\n", number, printable);
    free(printable);
}

bool ranges_next(const char **ranges, Range *range) {
    const char *end = *ranges ? strchr(*ranges, '\n') : NULL;
    if (!end)
        return false;
    char *space = NULL;
    range->number = strtoull(*ranges, &space, 10);
    range->name = space < end ? space + 1 : end;
    range->length = (int)(end - range->name);
    *ranges = end + 1;
    return true;
}

char *ranges_path(const char *ranges) {
    Text path = {0};
    text_add(&path, "%s", "");
    const char *separator = "";
    for (Range range; ranges_next(&ranges, &range); separator = "/")
        text_add(&path, "%s%.*s", separator, range.length, range.name);
    return path.items;
}
