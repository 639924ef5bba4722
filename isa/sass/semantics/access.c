#include "isa/sass/semantics/access.h"

#include <inttypes.h>

VECTORISED void compute_addresses(const Step *step, const Term *term, Space space,
                                  uint64_t *addresses) {
    bool wide = space == SPACE_GLOBAL || space == SPACE_GENERIC;
    Term base = {.kind = TERM_REGISTER, .reg = term->reg};
    uint64_t offset = term->value + uniform_word(step->warp, term->uniform, 0);
    if (wide)
        offset += (uint64_t)uniform_word(step->warp, term->uniform, 1) << 32;
    if (wide && !term->narrow) {
        read_pair(step, &base, addresses);
        EACH_LANE addresses[lane] += offset;
        return;
    }
    Row low;
    read_word(step, &base, 0, low);
    // The top byte of a shared address names a block of the cluster.
    uint64_t kept = wide ? UINT64_MAX : WINDOW_BYTES - 1;
    uint32_t scale = term->scale;
    EACH_LANE addresses[lane] = ((uint64_t)(low[lane] * scale) + offset) & kept;
}

VECTORISED void report_addresses(const Step *step, Space space, const uint64_t *addresses,
                                 uint32_t lanes) {
    Addresses *report = step->addresses;
    unsigned first = lowest_bit(lanes);
    report->lanes = step->lanes;
    report->space = space;
    report->base = addresses[first];
    report->stride = lanes & (lanes - 1) ? addresses[first + 1] - report->base : 0;
    uint64_t expected = report->base - first * report->stride;
    uint32_t off_stride = 0;
    EACH_LANE {
        off_stride |= bit_if(addresses[lane] != expected, lane);
        expected += report->stride;
    }
    report->strided = lanes == step->lanes && !(off_stride & lanes);
    if (!report->strided)
        EACH_LANE report->of_lane[lane] = in_mask(lanes, lane) ? addresses[lane] : report->base;
}

static bool reach_lane(const Step *step, unsigned lane, Space space, uint64_t address,
                       unsigned size, Reached *reached) {
    reached->bytes[lane] = machine_reach(step->machine, step->warp, lane, space, address, size);
    bool aligned = (address & (size - 1)) == 0;
    if (reached->bytes[lane] && aligned)
        return true;
    machine_fault(step->machine, aligned ? FAULT_ILLEGAL_ADDRESS : FAULT_MISALIGNED_ADDRESS, lane,
                  "%s %u-byte access to %s address 0x%" PRIx64 "%s",
                  aligned ? "out-of-bounds" : "misaligned", size, space_name(space), address,
                  aligned && space == SPACE_LOCAL ? " (a stack overflow?)" : "");
    return false;
}

// Lanes may be in different spaces. Timing takes the first lane's, as it does for a capture.
static bool reach_generic(const Step *step, uint64_t *addresses, uint32_t lanes, unsigned size,
                          Reached *reached) {
    Space first = SPACE_NONE;
    uint32_t in_first = 0;
    FOR_EACH_BIT(lane, lanes) {
        Space space = resolve_generic(&addresses[lane]);
        if (!reach_lane(step, (unsigned)lane, space, addresses[lane], size, reached))
            return false;
        first = first == SPACE_NONE ? space : first;
        in_first |= bit_if(space == first, (unsigned)lane);
    }
    report_addresses(step, first, addresses, in_first);
    return true;
}

VECTORISED bool reach(const Step *step, Space space, uint64_t *addresses, uint32_t lanes,
                      unsigned size, Reached *reached) {
    if (space == SPACE_GENERIC)
        return reach_generic(step, addresses, lanes, size, reached);
    unsigned first = lowest_bit(lanes);
    if (!reach_lane(step, first, space, addresses[first], size, reached))
        return false;
    report_addresses(step, space, addresses, lanes);

    // Nearly always the rest lie in the same region as the first, and can be checked together.
    const Machine *machine = step->machine;
    uint64_t start = space == SPACE_GLOBAL ? machine->valid_start : 0;
    uint64_t last = (space == SPACE_GLOBAL   ? machine->valid_bytes
                     : space == SPACE_SHARED ? machine->shared_bytes
                                             : machine->stack_bytes) -
                    size;
    uint64_t pitch = space == SPACE_LOCAL ? machine->stack_bytes : 0;
    uint64_t origin = (uintptr_t)reached->bytes[first] - addresses[first] - first * pitch;
    uint32_t doubtful = 0;
    WideRow pointers;
    EACH_LANE {
        doubtful |=
            bit_if((addresses[lane] - start > last) | ((addresses[lane] & (size - 1)) != 0), lane);
        pointers[lane] = origin + addresses[lane];
        origin += pitch;
    }
    _Static_assert(sizeof pointers == sizeof reached->bytes, "the host must have 64-bit pointers");
    copy_lanes(reached->bytes, pointers, sizeof pointers);
    FOR_EACH_BIT(lane, doubtful & lanes) {
        if (!reach_lane(step, (unsigned)lane, space, addresses[lane], size, reached))
            return false;
    }
    return true;
}

bool reach_operand(const Step *step, Reached *reached) {
    WideRow addresses;
    compute_addresses(step, source(step, 0), step->operation->space, addresses);
    return reach(step, step->operation->space, addresses, step->lanes,
                 step->operation->access_bytes, reached);
}
