#include "sim/check/vector_clock.h"

#include "sim/base/vectors.h"

#include <string.h>

enum { FAN_BITS = 5, FAN = 1 << FAN_BITS };

// Level 0 has the lanes of one agent, and no children. A time holds for all that lies under it.
struct VectorClock {
    uint32_t references, level;
    uint32_t occupied; // a bit for each child that may not be NULL
    uint32_t times[FAN];
    VectorClock *children[];
};

static size_t size_at(unsigned level) {
    return sizeof(VectorClock) + (level ? FAN * sizeof(void *) : 0);
}

static VectorClock *create(unsigned level) {
    VectorClock *clock = allocate(1, size_at(level));
    clock->references = 1;
    clock->level = level;
    return clock;
}

VectorClock *clock_retain(VectorClock *clock) {
    if (clock)
        clock->references++;
    return clock;
}

// NOLINTBEGIN(misc-no-recursion, clang-analyzer-unix.Malloc): references count; 8 levels at most
void clock_release(VectorClock *clock) {
    if (!clock || --clock->references)
        return;
    FOR_EACH_BIT(i, clock->occupied)
        clock_release(clock->children[i]);
    free(clock);
}

void clock_assign(VectorClock **clock, VectorClock *other) {
    clock_retain(other);
    clock_release(*clock);
    *clock = other;
}

static VectorClock *make_writable(VectorClock **place, unsigned level) {
    VectorClock *shared = *place;
    if (!shared)
        return *place = create(level);
    if (shared->references == 1)
        return shared;
    VectorClock *copy = memcpy(require_memory(malloc(size_at(level))), shared, size_at(level));
    copy->references = 1;
    shared->references--;
    FOR_EACH_BIT(i, copy->occupied)
        clock_retain(copy->children[i]);
    return *place = copy;
}

static VectorClock **place_of_child(VectorClock *parent, unsigned slot) {
    parent->occupied |= (uint32_t)bit(slot);
    return &parent->children[slot];
}

static void deepen(VectorClock **clock, unsigned level) {
    while (*clock && (*clock)->level < level) {
        VectorClock *root = create((*clock)->level + 1);
        *place_of_child(root, 0) = *clock;
        *clock = root;
    }
}

static unsigned slot_of(uint32_t agent, unsigned level) {
    return (unsigned)((uint64_t)agent >> (FAN_BITS * (level - 1)) & (FAN - 1));
}

static void drop_if_covered(VectorClock **lanes, uint32_t time) {
    for (unsigned lane = 0; *lanes && lane < FAN; lane++) {
        if ((*lanes)->times[lane] > time)
            return;
    }
    clock_assign(lanes, NULL);
}

void clock_raise(VectorClock **clock, uint32_t agent, LaneMask lanes, uint32_t time) {
    unsigned level = *clock ? (*clock)->level : 1;
    while ((uint64_t)agent >> (FAN_BITS * level))
        level++;
    deepen(clock, level);
    for (; level > 1; level--)
        clock = place_of_child(make_writable(clock, level), slot_of(agent, level));
    VectorClock *agents = make_writable(clock, 1);
    unsigned slot = slot_of(agent, 1);
    if (time <= agents->times[slot])
        return;
    if (lanes == ALL_LANES) {
        agents->times[slot] = time;
        drop_if_covered(&agents->children[slot], time);
        return;
    }
    uint32_t *times = make_writable(place_of_child(agents, slot), 0)->times;
    FOR_EACH_BIT(lane, lanes)
        times[lane] = (uint32_t)max_u64(times[lane], time);
}

// Returns one of the two if it can, so that later joins find their nodes to be the same.
VECTORISED static VectorClock *joined(VectorClock *a, VectorClock *b) {
    uint32_t times[FAN];
    VectorClock *children[FAN];
    unsigned a_lacks = 0;
    unsigned b_lacks = 0;
    for (unsigned i = 0; i < FAN; i++) {
        times[i] = a->times[i] > b->times[i] ? a->times[i] : b->times[i];
        a_lacks |= times[i] ^ a->times[i];
        b_lacks |= times[i] ^ b->times[i];
    }
    uint64_t owned = 0;
    uint32_t occupied = a->occupied | b->occupied;
    FOR_EACH_BIT(i, occupied) {
        VectorClock *left = a->children[i];
        VectorClock *right = b->children[i];
        bool differ = left && right && left != right;
        children[i] = differ ? joined(left, right) : left ? left : right;
        owned |= differ ? bit((unsigned)i) : 0;
        a_lacks |= children[i] != left;
        b_lacks |= children[i] != right;
    }
    VectorClock *result = !b_lacks ? clock_retain(b) : !a_lacks ? clock_retain(a) : NULL;
    if (!result) {
        result = create(a->level);
        memcpy(result->times, times, sizeof times);
        FOR_EACH_BIT(i, occupied)
            *place_of_child(result, (unsigned)i) = clock_retain(children[i]);
    }
    FOR_EACH_BIT(i, owned)
        clock_release(children[i]);
    return result;
}

void clock_join(VectorClock **clock, VectorClock *other) {
    if (!other || *clock == other)
        return;
    clock_retain(other);
    if (!*clock) {
        *clock = other;
        return;
    }
    deepen(clock, other->level);
    deepen(&other, (*clock)->level);
    VectorClock *result = joined(*clock, other);
    clock_release(*clock);
    clock_release(other);
    *clock = result;
}

double clock_share(const VectorClock *clock) {
    if (!clock)
        return 0;
    double bytes = (double)size_at(clock->level);
    FOR_EACH_BIT(i, clock->occupied)
        bytes += clock_share(clock->children[i]);
    return bytes / clock->references;
}
// NOLINTEND(misc-no-recursion, clang-analyzer-unix.Malloc)

// The node of level 1 that has the agent, or NULL.
static const VectorClock *node_of(const VectorClock *clock, uint32_t agent) {
    if (!clock || (uint64_t)agent >> (FAN_BITS * clock->level))
        return NULL;
    for (unsigned level = clock->level; clock && level > 1; level--)
        clock = clock->children[slot_of(agent, level)];
    return clock;
}

bool clock_covers(const VectorClock *clock, uint32_t agent, unsigned lane, uint32_t time) {
    const VectorClock *node = node_of(clock, agent);
    const VectorClock *lanes = node ? node->children[agent % FAN] : NULL;
    return (node && time < node->times[agent % FAN]) || (lanes && time < lanes->times[lane % FAN]);
}

Coverage clock_coverage(const VectorClock *clock, uint32_t agent, uint32_t time) {
    const VectorClock *node = node_of(clock, agent);
    return !node                             ? COVERS_NO_LANE
           : time < node->times[agent % FAN] ? COVERS_ALL_LANES
           : node->children[agent % FAN]     ? MAY_COVER_SOME_LANES
                                             : COVERS_NO_LANE;
}
