// A block placement policy. It takes the SM that runs the fewest of the grid's blocks, up to a
// limit.
//
//     lanesim run TRACE --plugin FILE.c --set mine.limit=1
//
// lanesim_plugin.h says what each hook is told, and which other events there are.
#include <lanesim_plugin.h>

enum { LIMIT }; // parameters
enum { WAITS }; // counters

static uint32_t place(const LanesimNode *node, const LanesimBlock *block) {
    uint32_t chosen = LANESIM_NONE;
    uint64_t fewest = node->parameters[LIMIT];
    for (uint32_t sm = 0; sm < block->sms; sm++) {
        if (block->room[sm] && block->running[sm] < fewest) {
            chosen = sm;
            fewest = block->running[sm];
        }
    }
    node->counters[WAITS] += chosen == LANESIM_NONE;
    return chosen;
}

static const LanesimPolicy policy = {
    .name = "mine",
    .kind = LANESIM_PLACEMENT,
    .parameters = {[LIMIT] = {"limit", 64, 1, 1024,
                              "Blocks of one grid that an SM may run at once"}},
    .counters = {[WAITS] = "waits"},
    .place = place,
};

LANESIM_PLUGIN(1, &policy);
