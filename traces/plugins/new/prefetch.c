// A prefetcher. After a miss it fetches the next few lines.
//
//     lanesim run TRACE --plugin FILE.c --set mine.degree=4
//
// lanesim_plugin.h says what each hook is told, and which other events there are.
#include <lanesim_plugin.h>

enum { DEGREE };   // parameters
enum { TRIGGERS }; // counters

static uint32_t prefetch(const LanesimNode *node, const LanesimRequest *request,
                         LanesimOutcome outcome, LanesimPrefetch list[LANESIM_MOST_PREFETCHES]) {
    if (outcome != LANESIM_MISS)
        return 0;
    node->counters[TRIGGERS]++;
    uint32_t count = (uint32_t)node->parameters[DEGREE];
    for (uint32_t i = 0; i < count; i++)
        list[i] =
            (LanesimPrefetch){request->address + (i + 1) * LANESIM_LINE_BYTES, request->sectors};
    return count;
}

static const LanesimPolicy policy = {
    .name = "mine",
    .kind = LANESIM_PREFETCH,
    .units = LANESIM_SM, // or LANESIM_L2, or both
    .parameters = {[DEGREE] = {"degree", 1, 0, LANESIM_MOST_PREFETCHES,
                               "Lines that a miss fetches"}},
    .counters = {[TRIGGERS] = "triggers"},
    .prefetch = prefetch,
};

LANESIM_PLUGIN(1, &policy);
