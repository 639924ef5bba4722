// A replacement policy. It is LRU, except that most new lines may go in as the least recently used.
//
//     lanesim run TRACE --plugin FILE.c --set mine.period=32
//
// lanesim_plugin.h says what each hook is told, and which other events there are.
#include <lanesim_plugin.h>

enum { PERIOD };  // parameters
enum { VICTIMS }; // counters

// Each set has one.
typedef struct {
    uint64_t uses, insertions;
    uint64_t last_use[LANESIM_MOST_WAYS];
} Set;

static void touch(const LanesimNode *node, void *state, uint32_t way,
                  const LanesimRequest *request) {
    (void)node, (void)request;
    Set *set = state;
    set->last_use[way] = ++set->uses;
}

static void insert(const LanesimNode *node, void *state, uint32_t way,
                   const LanesimRequest *request) {
    (void)request;
    Set *set = state;
    set->last_use[way] = set->insertions++ % node->parameters[PERIOD] == 0 ? ++set->uses : 0;
}

static uint32_t victim(const LanesimNode *node, void *state, const LanesimRequest *request) {
    (void)request;
    const Set *set = state;
    uint32_t chosen = 0;
    for (uint32_t way = 1; way < node->ways; way++)
        chosen = set->last_use[way] < set->last_use[chosen] ? way : chosen;
    node->counters[VICTIMS]++;
    return chosen;
}

static const LanesimPolicy policy = {
    .name = "mine",
    .kind = LANESIM_REPLACEMENT,
    .units = LANESIM_SM | LANESIM_L2,
    .parameters = {[PERIOD] = {"period", 1, 1, 1000000,
                               "One new line in so many goes in as the most recently used"}},
    .counters = {[VICTIMS] = "victims"},
    .set_bytes = sizeof(Set),
    .touch = touch,
    .insert = insert,
    .victim = victim,
};

LANESIM_PLUGIN(1, &policy);
