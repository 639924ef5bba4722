#include "isa/sass/semantics/access.h"

uint8_t *reach_bytes(const Step *step, Space space, uint64_t address, uint64_t bytes,
                     unsigned alignment) {
    unsigned lane = lowest_bit(step->lanes);
    uint8_t *found = machine_reach(step->machine, step->warp, lane, space, address, bytes);
    bool aligned = address % alignment == 0;
    if (found && aligned)
        return found;
    refuse_access(step->machine, lane, space, address, bytes, aligned);
    return NULL;
}

void drop_other_lanes(const LaneAddresses *addresses, Region region, unsigned size,
                      Reached *reached) {
    unsigned first = lowest_bit(reached->lanes);
    FOR_EACH_BIT(lane, reached->lanes) {
        uint32_t low = addresses->low[lane];
        if (addresses->high[lane] != addresses->high[first] || (low & (size - 1)) ||
            low < region.first || low > region.last) {
            reached->lanes &= ~lane_bits[lane];
            reached->offsets[lane] = addresses->low[first];
        }
    }
}

VECTORISED bool reach_each(const Step *step, const LaneAddresses *addresses, uint32_t lanes,
                           unsigned size, uint8_t **bytes) {
    for (Reached reached; lanes; lanes &= ~reached.lanes) {
        if (!reach_some(step, addresses, lanes, size, &reached))
            return false;
        FOR_EACH_BIT(lane, reached.lanes)
            bytes[lane] = reached.origin + reached.offsets[lane];
    }
    return true;
}

// Lanes may be in different spaces. Timing takes the first lane's, as it does for a capture.
static Space resolve_lanes(const SassWarp *warp, uint64_t *addresses, uint32_t *lanes) {
    Space first = SPACE_NONE;
    FOR_EACH_BIT(lane, *lanes) {
        Space space = resolve_generic(warp, &addresses[lane]);
        first = first == SPACE_NONE ? space : first;
        *lanes &= ~bit_if(space != first, (unsigned)lane);
    }
    return first;
}

VECTORISED void report_addresses(const Step *step, const LaneAddresses *addresses, uint32_t lanes) {
    Addresses *report = step->addresses;
    if (!report)
        return;
    uint64_t *each = report->of_lane;
    EACH_LANE each[lane] = address_of_lane(addresses, lane);
    report->space = addresses->space == SPACE_GENERIC ? resolve_lanes(step->warp, each, &lanes)
                                                      : addresses->space;
    unsigned first = lowest_bit(lanes);
    uint64_t base = each[first];
    uint64_t stride = lanes & (lanes - 1) ? each[first + 1] - base : 0;
    uint64_t expected = base - first * stride;
    uint32_t off_stride = 0;
    EACH_LANE {
        off_stride |= bit_if(each[lane] != expected, lane);
        expected += stride;
    }
    report->lanes = step->lanes;
    report->base = base;
    report->stride = stride;
    report->strided = lanes == step->lanes && !(off_stride & lanes);
    FOR_EACH_BIT(lane, step->lanes & ~lanes)
        each[lane] = base;
}
