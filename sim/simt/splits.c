// A record does not say where its lanes go next, so a split shows only in their next records.
#include "sim/simt/splits.h"

#define NOT_YET UINT32_MAX

// An execution of a branch whose lanes have not all been seen since.
typedef struct {
    LaneMask unseen;
    uint32_t branch;
    uint32_t next; // where the first of them went, or NOT_YET
} OpenBranch;

typedef struct {
    BranchWeight *weights;
    bool *may_split;
    OpenBranch open[WARP_LANES]; // No two have a lane in common.
    unsigned open_count;
} Counter;

static void begin_warp(void *context, uint64_t block, unsigned warp) {
    (void)block;
    (void)warp;
    ((Counter *)context)->open_count = 0;
}

static bool add_record(void *context, const Record *record) {
    Counter *counter = context;
    unsigned kept = 0;
    for (unsigned i = 0; i < counter->open_count; i++) {
        OpenBranch open = counter->open[i];
        if (open.unseen & record->active) {
            bool has_split = open.next != NOT_YET && open.next != record->instruction;
            counter->weights[open.branch].splits += has_split;
            open.unseen = has_split ? 0 : open.unseen & ~record->active;
            open.next = record->instruction;
        }
        if (open.unseen)
            counter->open[kept++] = open;
    }
    counter->open_count = kept;
    counter->weights[record->instruction].executed++;
    LaneMask lanes = record->active & low_bits(WARP_LANES);
    if (counter->may_split[record->instruction] && lanes)
        counter->open[counter->open_count++] = (OpenBranch){lanes, record->instruction, NOT_YET};
    return true;
}

bool count_splits(Source *recorded, BranchWeight *weights) {
    const Launch *launch = &recorded->launch;
    Counter counter = {.weights = weights, .may_split = NEW_ARRAY(bool, launch->code.count)};
    for (size_t i = 0; i < launch->code.count; i++)
        counter.may_split[i] = flow_of(launch, &launch->code.items[i]).kind != FLOW_NEXT;
    bool sound = source_walk(recorded, (RecordVisitor){begin_warp, add_record, &counter, NULL});
    free(counter.may_split);
    return sound;
}
