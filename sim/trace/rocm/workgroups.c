#include "sim/trace/rocm/workgroups.h"

// Within a workgroup, waves start up to 16 cycles apart in the captures that we have. Two
// workgroups on one CU start at least 80 apart.
enum { SAME_START = 32, SIMDS = 4, MOST_SLOTS = 64 };

static int compare(uint64_t a, uint64_t b) {
    return (a > b) - (a < b);
}

static int by_start(const void *a, const void *b) {
    const TracedWave *first = a;
    const TracedWave *second = b;
    const int keys[] = {compare(first->engine, second->engine),
                        compare(first->begin, second->begin), compare(first->turn, second->turn),
                        compare(first->slot, second->slot), compare(first->simd, second->simd)};
    size_t key = 0;
    while (key + 1 < COUNT_OF(keys) && !keys[key])
        key++;
    return keys[key];
}

static bool starts_a_group(const TracedCu *cu, size_t index) {
    return index == cu->count || cu->waves[index].begin - cu->waves[index - 1].begin > SAME_START;
}

// A workgroup that takes both a used slot and a new one is not of the first round.
static size_t count_first_round(const TracedCu *cu) {
    size_t unused = 1;
    while (unused < cu->count && !cu->waves[unused].turn)
        unused++;
    size_t count = unused;
    while (count && !starts_a_group(cu, count))
        count--;
    return count ? count : unused;
}

void find_cus(Dispatch *dispatch, TracedCus *cus) {
    qsort(dispatch->waves.items, dispatch->waves.count, sizeof(TracedWave), by_start);
    ARRAY_FOR_EACH(const TracedWave, wave, &dispatch->waves) {
        if (!cus->count || wave->engine != wave[-1].engine)
            ARRAY_PUSH(cus, (TracedCu){.waves = wave});
        cus->items[cus->count - 1].count++;
    }
    ARRAY_FOR_EACH(TracedCu, cu, cus)
        cu->first_round = count_first_round(cu);
}

static bool groups_divide_by(const TracedCus *cus, unsigned size) {
    ARRAY_FOR_EACH(const TracedCu, cu, cus) {
        for (size_t end = 1; end <= cu->first_round; end++) {
            if (end % size && (end == cu->first_round || starts_a_group(cu, end)))
                return false;
        }
    }
    return true;
}

unsigned waves_starting_together(const TracedCus *cus, unsigned most) {
    unsigned size = most;
    while (size > 1 && !groups_divide_by(cus, size))
        size--;
    return size;
}

uint32_t resident_workgroups(const TracedCus *cus, unsigned size) {
    uint64_t most_slots = 0;
    bool waited = false;
    ARRAY_FOR_EACH(const TracedCu, cu, cus) {
        uint64_t slots = 0;
        for (size_t i = 0; i < cu->count; i++)
            slots += !cu->waves[i].turn;
        most_slots = max_u64(most_slots, slots);
        waited |= slots < cu->count;
    }
    return waited ? (uint32_t)max_u64(min_u64(most_slots, MOST_SLOTS) / size, 1) : 0;
}

// The model deals a block's warps round the SIMDs, so a wave's place keeps it on the one it had.
static void place_waves(const TracedWave *waves, size_t count, WavePlace *places, unsigned size) {
    uint64_t unplaced = 0;
    for (unsigned i = 0; i < count; i++) {
        uint64_t place = waves[i].simd % SIMDS;
        while (place < size && places[place].wave)
            place += SIMDS;
        if (place < size)
            places[place].wave = &waves[i];
        else
            unplaced |= bit(i);
    }
    FOR_EACH_BIT(i, unplaced) {
        while (places->wave)
            places++;
        places->wave = &waves[i];
    }
}

void form_workgroups(const TracedCus *cus, unsigned size, Excerpt *excerpt, Members *members) {
    Cycle origin = NEVER;
    ARRAY_FOR_EACH(const TracedCu, cu, cus)
        origin = min_u64(origin, cu->waves->begin);
    ARRAY_FOR_EACH(const TracedCu, cu, cus) {
        for (size_t first = 0; first < cu->count; first += size) {
            Cycle start = min_u64(cu->waves[first].begin - origin, UINT32_MAX - 1);
            ARRAY_PUSH(&excerpt->blocks,
                       (Placement){excerpt->sms, first < cu->first_round ? start : NEVER});
            for (unsigned i = 0; i < size; i++)
                ARRAY_PUSH(members, (WavePlace){NULL});
            place_waves(cu->waves + first, min_u64(cu->count - first, size),
                        members->items + members->count - size, size);
        }
        excerpt->sms++;
    }
    ARRAY_FOR_EACH(const WavePlace, place, members)
        ARRAY_PUSH(&excerpt->warp_names, copy_string(place->wave ? place->wave->name : ""));
}
