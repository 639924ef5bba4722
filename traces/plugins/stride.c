// A stride prefetcher by PC, after Chen and Baer (IEEE Transactions on Computers, 1995). As Lee et
// al. (MICRO 2010) found necessary on GPUs, each warp trains entries of its own.
#include <lanesim_plugin.h>

enum { DISTANCE, DEGREE }; // parameters
enum { STEADY };           // counters
enum { ENTRIES_FOR_A_WARP = 16, INSTRUCTION_BYTES = 16 };

typedef struct {
    uint64_t pc, address, stride, cycle;
    bool is_steady;
} Entry;

typedef struct {
    Entry table[LANESIM_MOST_SLOTS][ENTRIES_FOR_A_WARP];
} State;

static void train(Entry *entry, const LanesimRequest *request, uint64_t cycle) {
    bool is_own = entry->pc == request->origin.pc;
    // The other lines of one instruction come in the same cycle, and move with its first.
    if (is_own && (entry->cycle == cycle || entry->address == request->address))
        return;
    uint64_t stride = is_own ? request->address - entry->address : 0;
    *entry = (Entry){request->origin.pc, request->address, stride, cycle,
                     stride && stride == entry->stride};
}

static uint32_t prefetch(const LanesimNode *node, const LanesimRequest *request,
                         LanesimOutcome outcome, LanesimPrefetch list[LANESIM_MOST_PREFETCHES]) {
    (void)outcome;
    const LanesimOrigin *origin = &request->origin;
    Entry *entry = &((State *)node->state)
                        ->table[origin->slot][origin->pc / INSTRUCTION_BYTES % ENTRIES_FOR_A_WARP];
    train(entry, request, node->cycle);
    if (!entry->is_steady)
        return 0;
    node->counters[STEADY]++;
    uint32_t count = (uint32_t)node->parameters[DEGREE];
    for (uint32_t i = 0; i < count; i++)
        list[i] = (LanesimPrefetch){
            request->address + (node->parameters[DISTANCE] + i) * entry->stride, request->sectors};
    return count;
}

static const LanesimPolicy stride = {
    .name = "stride",
    .kind = LANESIM_PREFETCH,
    .state_bytes = sizeof(State),
    .parameters = {[DISTANCE] = {"distance", 2, 1, 64, "Strides ahead that the first prefetch is"},
                   [DEGREE] = {"degree", 1, 0, LANESIM_MOST_PREFETCHES,
                               "Prefetches after each load"}},
    .counters = {[STEADY] = "steady_loads"},
    .prefetch = prefetch,
};

LANESIM_PLUGIN(1, &stride);
