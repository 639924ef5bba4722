// A bypass policy. Only the first few warps of each block keep what they load.
//
//     lanesim run TRACE --plugin FILE.c --set mine.warps=2
//
// lanesim_plugin.h says what each hook is told, and which other events there are.
#include <lanesim_plugin.h>

enum { WARPS };    // parameters
enum { BYPASSED }; // counters

static bool bypass(const LanesimNode *node, const LanesimRequest *fill) {
    bool bypasses = fill->origin.warp >= node->parameters[WARPS];
    node->counters[BYPASSED] += bypasses;
    return bypasses;
}

static const LanesimPolicy policy = {
    .name = "mine",
    .kind = LANESIM_BYPASS,
    .units = LANESIM_SM, // or LANESIM_L2, or both
    .parameters = {[WARPS] = {"warps", 4, 0, 64, "Warps of a block whose loads are cached"}},
    .counters = {[BYPASSED] = "bypassed"},
    .bypass = bypass,
};

LANESIM_PLUGIN(1, &policy);
