// Turning an address operand into the bytes that each lane touches.
#pragma once

#include "isa/sass/semantics/operands.h"

// Kept as two words, so that eight lanes fit a host vector. Shared and local ones are offsets.
typedef struct {
    Row low, high;
    Space space;
} LaneAddresses;

// Lanes whose accesses are aligned and lie in one region of memory. Nearly always that is all.
typedef struct {
    Row offsets; // from `origin`; the other lanes have that of the first, and so are safe to read
    uint8_t *origin;
    uint32_t lanes;
    bool adjacent; // all 32 lanes, each straight after the last
    bool is_global;
} Reached;

// Where a lane's address leads, and which low words lie in the same region.
typedef struct {
    uint8_t *origin; // of the low word 0, for lane 0
    uint32_t first, last, lane_pitch;
    bool is_global;
} Region;

INLINED uint64_t address_of_lane(const LaneAddresses *addresses, unsigned lane) {
    return (uint64_t)addresses->high[lane] << 32 | addresses->low[lane];
}

INLINED void compute_addresses(const Step *step, const Term *term, Space space,
                               LaneAddresses *restrict addresses) {
    uint32_t *low = addresses->low;
    uint32_t *high = addresses->high;
    uint64_t offset = term->value + uniform_word(step->warp, term->uniform, 0);
    const uint32_t *base = register_row(step, term->reg, 0);
    unsigned scale = lowest_bit(term->scale | 32U);
    addresses->space = space;
    if (space != SPACE_GLOBAL && space != SPACE_GENERIC) {
        // The top byte of a shared address names a block of the cluster.
        EACH_LANE low[lane] = ((base[lane] << scale) + (uint32_t)offset) & (WINDOW_BYTES - 1);
        EACH_LANE high[lane] = 0;
        return;
    }
    offset += (uint64_t)uniform_word(step->warp, term->uniform, 1) << 32;
    const uint32_t *top = register_row(step, term->narrow ? ZERO_REGISTER : term->reg, 1);
    EACH_LANE {
        low[lane] = (base[lane] << scale) + (uint32_t)offset;
        high[lane] = top[lane] + (uint32_t)(offset >> 32) + (low[lane] < (uint32_t)offset);
    }
}

// False, after a fault, if the lane cannot access `size` bytes there.
INLINED bool find_region(const Step *step, const LaneAddresses *addresses, unsigned lane,
                         unsigned size, Region *region) {
    Machine *machine = step->machine;
    uint64_t address = address_of_lane(addresses, lane);
    Space space = addresses->space == SPACE_GENERIC ? resolve_generic(step->warp, &address)
                                                    : addresses->space;
    uint8_t *bytes = machine_reach(machine, step->warp, 0, space, address, size);
    if (!bytes || (address & (size - 1))) {
        refuse_access(machine, lane, space, address, size, !(address & (size - 1)));
        return false;
    }
    *region = (Region){.origin = bytes - addresses->low[lane], .is_global = space == SPACE_GLOBAL};
    if (space == SPACE_SHARED) {
        region->first = addresses->low[lane] & ~(uint32_t)SHARED_OFFSET_MASK;
        bool is_own = (address & SHARED_OFFSET_MASK) >= machine->shared_start;
        region->last =
            region->first + (is_own ? machine->shared_bytes : machine->system_shared_bytes) - size;
        region->first += is_own ? machine->shared_start : 0;
    } else if (space == SPACE_LOCAL) {
        region->last = machine->stack_bytes - size;
        region->lane_pitch = machine->stack_bytes;
    } else {
        region->first = (uint32_t)max_u64(machine->valid.start, address & ~(uint64_t)UINT32_MAX);
        region->last = (uint32_t)min_u64(machine->valid.start + machine->valid.bytes - size,
                                         address | UINT32_MAX);
    }
    return true;
}

// Leaves in `reached` only the lanes that are aligned and lie in the region with the first.
void drop_other_lanes(const LaneAddresses *addresses, Region region, unsigned size,
                      Reached *reached);

// Reaches the first of `lanes`, or faults; and with it those that lie in the same region.
INLINED bool reach_some(const Step *step, const LaneAddresses *restrict addresses, uint32_t lanes,
                        unsigned size, Reached *restrict reached) {
    unsigned first = lowest_bit(lanes);
    Region region;
    if (!find_region(step, addresses, first, size, &region))
        return false;
    uint32_t high = addresses->high[first];
    uint32_t start = addresses->low[first];
    uint32_t span = region.last - region.first;
    uint32_t doubts = 0;
    uint32_t gaps = ~lanes | region.lane_pitch;
    EACH_LANE {
        uint32_t wanted = all_if(in_mask(lanes, lane));
        uint32_t low = choose_bits(wanted, addresses->low[lane], start);
        uint32_t into = low - region.first;
        doubts |= (wanted & (addresses->high[lane] ^ high)) | (low & (size - 1)) |
                  ((into > span ? into : span) ^ span);
        gaps |= low ^ (start + (lane << lowest_bit(size)));
        reached->offsets[lane] = low;
    }
    reached->origin = region.origin;
    reached->lanes = lanes;
    reached->is_global = region.is_global;
    reached->adjacent = !gaps && !doubts;
    if (doubts)
        drop_other_lanes(addresses, region, size, reached);
    if (!region.lane_pitch)
        return true;
    uint32_t lowest = region.lane_pitch - step->warp->stack_depth;
    EACH_LANE {
        lowest = reached->offsets[lane] < lowest ? reached->offsets[lane] : lowest;
        reached->offsets[lane] += lane * region.lane_pitch;
    }
    step->warp->stack_depth = region.lane_pitch - lowest;
    return true;
}

// One piece of memory, for an instruction that acts once for the warp. NULL after a fault.
uint8_t *reach_bytes(const Step *step, Space space, uint64_t address, uint64_t bytes,
                     unsigned alignment);

// Finds the bytes of each of `lanes`, or faults.
bool reach_each(const Step *step, const LaneAddresses *addresses, uint32_t lanes, unsigned size,
                uint8_t **bytes);

// Reports the addresses of `lanes` for timing. Other enabled lanes follow the first of them.
void report_addresses(const Step *step, const LaneAddresses *addresses, uint32_t lanes);

// The addresses of the operation's first source, reported if anyone wants them.
INLINED void take_addresses(const Step *step, LaneAddresses *addresses) {
    compute_addresses(step, source(step, 0), step->operation->space, addresses);
    if (step->addresses)
        report_addresses(step, addresses, step->lanes);
}
