#include "sim/analytic/lines.h"

#include "sim/base/alloc.h"

enum { FEWEST_PLACES = 64 };

static SeenLine *place_of(const Lines *lines, uint64_t line) {
    size_t last = lines->capacity - 1;
    size_t index = scramble(line) & last;
    while (lines->places[index].used && lines->places[index].line != line)
        index = (index + 1) & last;
    return &lines->places[index];
}

static void grow(Lines *lines) {
    size_t capacity = max_u64(2 * lines->capacity, FEWEST_PLACES);
    Lines larger = {NEW_ARRAY(SeenLine, capacity), lines->count, capacity};
    for (size_t i = 0; i < lines->capacity; i++) {
        if (lines->places[i].used)
            *place_of(&larger, lines->places[i].line) = lines->places[i];
    }
    free(lines->places);
    *lines = larger;
}

SeenLine *lines_obtain(Lines *lines, uint64_t line) {
    if (2 * lines->count >= lines->capacity)
        grow(lines);
    SeenLine *seen = place_of(lines, line);
    lines->count += !seen->used;
    seen->line = line;
    return seen;
}

const SeenLine *lines_find(const Lines *lines, uint64_t line) {
    const SeenLine *seen = lines->count ? place_of(lines, line) : NULL;
    return seen && seen->used ? seen : NULL;
}
