#include "isa/sass/semantics/special_registers.h"

#include "isa/sass/semantics/operands.h"

bool find_named_operand(const char *name, uint64_t *value) {
    static const struct {
        const char *name;
        unsigned value;
    } names[] = {
        {"SR_TID.X", SPECIAL_THREAD_X},
        {"SR_TID.Y", SPECIAL_THREAD_Y},
        {"SR_TID.Z", SPECIAL_THREAD_Z},
        {"SR_CTAID.X", SPECIAL_BLOCK_X},
        {"SR_CTAID.Y", SPECIAL_BLOCK_Y},
        {"SR_CTAID.Z", SPECIAL_BLOCK_Z},
        {"SR_LANEID", SPECIAL_LANE},
        {"SR_EQMASK", SPECIAL_EQUAL_LANE},
        {"SR_LTMASK", SPECIAL_LOWER_LANES},
        {"SR_LEMASK", SPECIAL_LOWER_OR_EQUAL_LANES},
        {"SR_GTMASK", SPECIAL_HIGHER_LANES},
        {"SR_GEMASK", SPECIAL_HIGHER_OR_EQUAL_LANES},
        {"SR_VIRTUALSMID", SPECIAL_SM},
        {"SR_VIRTID", SPECIAL_VIRTUAL_ID},
        {"SR_VIRTCFG", SPECIAL_CONFIGURATION},
        {"SR_SMEMSZ", SPECIAL_SHARED_BYTES},
        {"SR_SWINHI", SPECIAL_SHARED_WINDOW},
        {"SR_CLOCKLO", SPECIAL_CLOCK},
        {"SR_CLOCKHI", SPECIAL_CLOCK_HIGH},
        {"SR_GLOBALTIMERLO", SPECIAL_TIMER},
        {"SR_GLOBALTIMERHI", SPECIAL_TIMER_HIGH},
        {"SRZ", SPECIAL_ZERO},
        {"SR_CgaCtaId", SPECIAL_RANK},
        // The lowest address of the stack, against which unoptimised code checks its pointer.
        {"SR_LMEMHIOFF", SPECIAL_ZERO},
        // It chooses among tables of cluster sizes in constant bank 0, of which we fill the first.
        {"SR_CgaSize", SPECIAL_ZERO},
        // The predicate files, the halves of the return address, the mask of active lanes, and the
        // compiler's barriers.
        {"PR", 0},
        {"UPR", FIRST_UNIFORM_PREDICATE},
        {"Rpc.LO", 0},
        {"Rpc.HI", 1},
        {"MACTIVE", 0},
        {"SB0", 0},
        {"SB1", 1},
        {"SB2", 2},
        {"SB3", 3},
        {"SB4", 4},
        {"SB5", 5},
    };
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        *value = names[i].value;
        if (strcmp(name, names[i].name) == 0)
            return true;
    }
    return false;
}

static uint32_t lane_value(Special special, unsigned lane) {
    uint32_t lower = lane_bits[lane] - 1;
    uint32_t higher = ~lower & ~lane_bits[lane];
    const uint32_t values[] = {lane, lane_bits[lane], lower, ~higher, higher, ~lower};
    return values[special - SPECIAL_LANE];
}

static uint64_t warp_value(const Step *step, Special special) {
    const SassMachine *machine = as_sass(step->machine);
    const SassBlock *block = step->warp->block;
    switch (special) {
    case SPECIAL_BLOCK_X:
    case SPECIAL_BLOCK_Y:
    case SPECIAL_BLOCK_Z:
        return block->position[special - SPECIAL_BLOCK_X];
    case SPECIAL_RANK:
        return block->rank;
    case SPECIAL_SM:
        return *block->sm;
    case SPECIAL_VIRTUAL_ID:
        return *block->sm << 20 | step->warp->index << 8;
    case SPECIAL_CONFIGURATION:
        return machine->sm_count << 20 | machine->warp_ids << 8 | SASS_LANES;
    case SPECIAL_SHARED_BYTES:
        return machine->allocated_shared_bytes;
    case SPECIAL_SHARED_WINDOW:
        return SHARED_WINDOW >> 32;
    case SPECIAL_CLOCK:
    case SPECIAL_CLOCK_HIGH:
        return step->now >> (special == SPECIAL_CLOCK ? 0 : 32);
    case SPECIAL_TIMER:
    case SPECIAL_TIMER_HIGH:
        return (uint64_t)((double)step->now * 1e9 / (double)step->machine->core_clock) >>
               (special == SPECIAL_TIMER ? 0 : 32);
    default:
        return 0;
    }
}

VECTORISED void run_read_special(Step *step) {
    Special special = (Special)source(step, 0)->value;
    Row values;
    if (special >= SPECIAL_THREAD_X && special <= SPECIAL_THREAD_Z) {
        copy_lanes(values, step->warp->thread_indices[special - SPECIAL_THREAD_X], sizeof values);
    } else if (special >= SPECIAL_LANE && special <= SPECIAL_HIGHER_OR_EQUAL_LANES) {
        EACH_LANE values[lane] = lane_value(special, lane);
    } else {
        uint32_t value = (uint32_t)warp_value(step, special);
        step->machine->disturbed |= special >= SPECIAL_CLOCK;
        EACH_LANE values[lane] = value;
    }
    write_result(step, values);
}

// CS2R fills a pair, unless it has .32.
void run_read_special_pair(Step *step) {
    run_read_special(step);
    if (!has(step, MOD_32))
        write_scalar(step, 1, (uint32_t)(warp_value(step, (Special)source(step, 0)->value) >> 32));
}
