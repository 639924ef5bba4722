// An observer. It changes no time, and counts sparse instructions and lines that were never reused.
//
//     lanesim run TRACE --plugin FILE.c --set mine.lanes=8
//
// lanesim_plugin.h says what each hook is told, and which other events there are.
#include <lanesim_plugin.h>

enum { LANES };                         // parameters
enum { SPARSE, L1_MISSES, DEAD_LINES }; // counters

static void on_issue(const LanesimNode *node, const LanesimRecord *record) {
    node->counters[SPARSE] += lanesim_count(record->active) <= node->parameters[LANES];
}

static void on_access(const LanesimNode *node, const LanesimRequest *request,
                      LanesimOutcome outcome) {
    node->counters[L1_MISSES] +=
        node->unit == LANESIM_SM && request->kind == LANESIM_LOAD && outcome == LANESIM_MISS;
}

static void on_evict(const LanesimNode *node, const LanesimEviction *eviction) {
    node->counters[DEAD_LINES] += !eviction->was_reused;
}

static const LanesimPolicy policy = {
    .name = "mine",
    .kind = LANESIM_OBSERVER,
    .units = LANESIM_SM | LANESIM_L2,
    .parameters = {[LANES] = {"lanes", 16, 0, 64, "An instruction with at most so many is sparse"}},
    .counters = {[SPARSE] = "sparse", [L1_MISSES] = "l1_misses", [DEAD_LINES] = "dead_lines"},
    .issue = on_issue,
    .access = on_access,
    .evict = on_evict,
};

LANESIM_PLUGIN(1, &policy);
