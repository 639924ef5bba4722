#include "sim/report/overlap.h"

#include <math.h>
#include <string.h>

enum { MOST_SPANS = 1 << 15 };

double overlap_add(Overlap *overlap, TimeSpan span) {
    TimeSpan *busy = ARRAY_RESERVE(&overlap->busy, overlap->busy.count + 1);
    size_t count = overlap->busy.count;
    size_t after = count;
    while (after && busy[after - 1].begin > span.end)
        after--;
    size_t first = after;
    double covered = 0;
    TimeSpan joined = span;
    for (; first && busy[first - 1].end >= span.begin; first--) {
        const TimeSpan *met = &busy[first - 1];
        covered += fmin(met->end, span.end) - fmax(met->begin, span.begin);
        joined = (TimeSpan){fmin(joined.begin, met->begin), fmax(joined.end, met->end)};
    }
    memmove(busy + first + 1, busy + after, (count - after) * sizeof *busy);
    busy[first] = joined;
    overlap->busy.count = first + 1 + count - after;
    if (overlap->busy.count == MOST_SPANS) {
        overlap->busy.count /= 2;
        memcpy(busy, busy + overlap->busy.count, overlap->busy.count * sizeof *busy);
    }
    return covered;
}

void overlap_free(Overlap *overlap) {
    free(overlap->busy.items);
}
