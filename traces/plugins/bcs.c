// Locality-aware placement: block CTA scheduling, after Lee et al. (HPCA 2014).
//
// Neighbouring blocks often read the same lines, and round-robin dispatch puts them on different
// SMs. This sends each group of consecutive blocks to one SM, and waits until one has room for them
// all.
#include <lanesim_plugin.h>

enum { GROUP };  // parameters
enum { GROUPS }; // counters

typedef struct {
    uint64_t kernel, group;
    uint32_t sm;
} State;

static uint32_t place(const LanesimNode *node, const LanesimBlock *block) {
    State *state = node->state;
    uint64_t size = node->parameters[GROUP];
    if (block->cluster_blocks > 1)
        return block->usual;
    if (block->block % size && state->kernel == block->kernel &&
        state->group == block->block / size && block->room[state->sm])
        return state->sm;
    uint32_t roomiest = 0;
    bool may_gain_room = false;
    for (uint32_t sm = 0; sm < block->sms; sm++) {
        roomiest = block->room[sm] > block->room[roomiest] ? sm : roomiest;
        may_gain_room |= block->running[sm] && block->running[sm] + block->room[sm] >= (int)size;
    }
    if (block->room[roomiest] < size && may_gain_room)
        return LANESIM_NONE;
    *state = (State){block->kernel, block->block / size, roomiest};
    node->counters[GROUPS]++;
    return roomiest;
}

static const LanesimPolicy bcs = {
    .name = "bcs",
    .kind = LANESIM_PLACEMENT,
    .state_bytes = sizeof(State),
    .parameters = {[GROUP] = {"group", 2, 1, 64, "Consecutive blocks that go to one SM"}},
    .counters = {[GROUPS] = "groups"},
    .place = place,
};

LANESIM_PLUGIN(1, &bcs);
