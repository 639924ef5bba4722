#include "sim/trace/nvbit/asynchronous.h"

#include "isa/mbarrier.h"
#include "isa/sass/decode.h"
#include "isa/sass/opcode.h"
#include "sim/trace/nvbit/scan.h"

#include <string.h>

enum { BULK_MODE_LIST = 3, BULK_MODE_DELTAS = 4, LARGEST_COPY = 1 << 20 };

typedef ARRAY(uint64_t) Numbers;

const char *missing_from_capture(const NvbitFormat *format, const Instruction *instruction) {
    const char *opcode = instruction->opcode;
    Action action = instruction->action;
    if (starts_with(opcode, "UTC") || starts_with(opcode, "UGET") || instruction->unit == UNIT_TMEM)
        return "needs Blackwell's operands, which only 'lanesim exec' records";
    if (starts_with(opcode, "STAS") || starts_with(opcode, "REDAS"))
        return "needs the address of its mbarrier, which the tracer leaves out";
    if (sass_has_modifier(opcode, "IM2COL"))
        return "needs im2col copies";
    if (action < ACTION_MBARRIER_INIT || action > ACTION_SET_REGISTERS ||
        action == ACTION_SIGNAL_AFTER_COPIES)
        return NULL;
    if (format->immediates < 2)
        return "needs a capture by Accel-Sim 2.0's tracer";
    return action <= ACTION_MBARRIER_WAIT && format->version < 6
               ? "needs a capture with register values (tracer version 6)"
               : NULL;
}

static BulkKind kind_of_copy(const char *opcode) {
    if (starts_with(opcode, "UTMAPF") || starts_with(opcode, "UBLKPF"))
        return BULK_PREFETCH;
    if (starts_with(opcode, "UTMALDG") || strstr(opcode, ".S.G"))
        return BULK_LOAD;
    if (strstr(opcode, ".S.S"))
        return BULK_TO_BLOCK;
    return strstr(opcode, "RED") ? BULK_REDUCE : BULK_STORE;
}

// Those out of bounds are counted and not listed, so the list ends where the two immediates start.
static const char *scan_transfers(const char **text, Numbers *addresses) {
    uint64_t mode = 0;
    uint64_t count = 0;
    uint64_t value = 0;
    if (!scan_at_most(text, BULK_MODE_DELTAS, &mode) || mode < BULK_MODE_LIST)
        return "address mode 3 or 4";
    if (mode == BULK_MODE_DELTAS && !scan_hex(text, &value))
        return "a base address";
    if (!scan_at_most(text, LARGEST_COPY, &count))
        return "the number of transfers";
    if (mode == BULK_MODE_LIST) {
        while (starts_with(skip_blanks(*text), "0x") && scan_hex(text, &value))
            ARRAY_PUSH(addresses, value);
        return NULL;
    }
    ARRAY_PUSH(addresses, value);
    for (uint64_t delta = 0; scan_signed(text, &delta);)
        ARRAY_PUSH(addresses, value += delta);
    if (addresses->count < 3)
        return "two immediates after the addresses";
    addresses->count = min_u64(addresses->count - 2, count);
    return NULL;
}

static int ascending(const void *a, const void *b) {
    uint64_t first = *(const uint64_t *)a;
    uint64_t second = *(const uint64_t *)b;
    return (first > second) - (first < second);
}

// How many copies of the first `unit` addresses follow one another, `pitch` apart.
static size_t repeats_of(const Numbers *addresses, size_t unit, uint64_t pitch) {
    size_t end = unit;
    while (end < addresses->count && addresses->items[end] == addresses->items[end - unit] + pitch)
        end++;
    return end / unit;
}

static bool fit_box(Numbers *addresses, uint64_t width, Record *record) {
    if (!addresses->count)
        return true;
    qsort(addresses->items, addresses->count, sizeof *addresses->items, ascending);
    size_t unit = repeats_of(addresses, 1, width);
    record->operands[OPERAND_BOX_ADDRESS] = addresses->items[0];
    record->operands[OPERAND_ROW_BYTES] = unit * width;
    record->operand_count = OPERAND_BOX_AXES;
    for (unsigned axis = 0; axis < BOX_AXES && unit < addresses->count; axis++) {
        uint64_t pitch = addresses->items[unit] - addresses->items[0];
        size_t count = repeats_of(addresses, unit, pitch);
        record->operands[record->operand_count++] = count;
        record->operands[record->operand_count++] = pitch;
        unit *= count;
    }
    return unit == addresses->count;
}

const char *scan_bulk_copy(const char **text, const Instruction *instruction, Record *record) {
    uint64_t *operands = record->operands;
    uint64_t width = 0;
    uint64_t multicasts = 0;
    uint64_t bytes = 0;
    uint64_t outside = 0;
    operands[OPERAND_MULTICAST] = 0;
    if (!scan_at_most(text, LARGEST_COPY, &width))
        return "the size of a transfer";
    if (!scan_hex(text, &operands[OPERAND_MBARRIER]))
        return "the address of an mbarrier";
    if (!scan_at_most(text, 1, &multicasts) ||
        (multicasts && !scan_hex(text, &operands[OPERAND_MULTICAST])))
        return "0, or 1 and the blocks of a multicast";
    if (!scan_at_most(text, LARGEST_COPY, &bytes) || !scan_at_most(text, LARGEST_COPY, &outside))
        return "the bytes of the copy, and those out of bounds";
    BulkKind kind = kind_of_copy(instruction->opcode);
    Numbers addresses = {0};
    const char *start = *text;
    const char *wanted = scan_transfers(text, &addresses);
    // A base of 0 stands both for one address and for none.
    if (addresses.count == 1 && !addresses.items[0] && bytes <= outside)
        addresses.count = 0;
    // This holds whether or not the tracer's total includes what is out of bounds.
    bytes = max_u64(bytes, addresses.count * width + outside);
    record->operand_count = OPERAND_BOX_ADDRESS;
    if (!wanted && kind != BULK_TO_BLOCK && !fit_box(&addresses, width, record)) {
        *text = start;
        wanted = "addresses that make a box ";
    }
    free(addresses.items);
    operands[OPERAND_COPY_KIND] = kind;
    operands[OPERAND_SHARED_BYTES] = kind == BULK_PREFETCH ? 0 : bytes;
    operands[OPERAND_SIGNALLED_BYTES] = kind == BULK_LOAD || kind == BULK_TO_BLOCK ? bytes : 0;
    return wanted;
}

// Each register has one value for all lanes or one for each. The operand is the last register.
static bool scan_last_values(const char **text, unsigned registers, uint64_t values[SASS_LANES]) {
    if (!starts_with(skip_blanks(*text), "Val "))
        return false;
    *text = skip_token(*text);
    for (unsigned i = 0; i < registers; i++) {
        uint64_t count = 0;
        if (!scan_at_most(text, SASS_LANES, &count) || (count != 1 && count != SASS_LANES))
            return false;
        for (unsigned lane = 0; lane < SASS_LANES; lane++) {
            values[lane] = values[0];
            if (lane < count && !scan_hex(text, &values[lane]))
                return false;
        }
    }
    return true;
}

static const char *describe_signal(const Instruction *instruction, const uint64_t *values,
                                   Record *record) {
    Addresses *addresses = &record->addresses;
    uint32_t barriers[SASS_LANES];
    uint32_t words[SASS_LANES];
    FOR_EACH_BIT(lane, addresses->lanes) {
        barriers[lane] = (uint32_t)lane_address(addresses, (unsigned)lane);
        words[lane] = (uint32_t)values[lane];
    }
    LaneSignals signals = merge_signals(sass_signal_form(instruction->opcode),
                                        (uint32_t)addresses->lanes, barriers, words);
    record->operand_count = put_signal(
        record->operands, (uint32_t)record->operands[OPERAND_MBARRIER], 0, signals.update);
    if (signals.one_barrier)
        addresses->lanes = 0;
    return signals.fits_record ? NULL : "one count for lanes that signal different mbarriers";
}

const char *scan_mbarrier_use(const char **text, const Instruction *instruction,
                              const LineShape *shape, Record *record) {
    Addresses *addresses = &record->addresses;
    uint64_t values[SASS_LANES] = {0};
    bool after_copies = instruction->action == ACTION_SIGNAL_AFTER_COPIES;
    // Ampere's barriers are ordinary words of shared memory.
    if (!record->guard || (after_copies && !strstr(instruction->opcode, "CNT"))) {
        addresses->lanes = 0;
        return NULL;
    }
    if (!addresses->lanes)
        return "the address of the mbarrier";
    if (!after_copies && !scan_last_values(text, shape->listed_registers, values))
        return "'Val' and the values of the registers";
    unsigned first = lowest_bit(addresses->lanes);
    addresses->space = SPACE_SHARED;
    record->operands[OPERAND_MBARRIER] = lane_address(addresses, first);
    if (instruction->action == ACTION_MBARRIER_SIGNAL || after_copies)
        return describe_signal(instruction, values, record);
    // The capture does not say whether a test passed, so each is taken for a wait.
    record->operands[1] =
        instruction->action == ACTION_MBARRIER_INIT ? values[first] : values[first] >> 31 & 1;
    record->operand_count = 2;
    addresses->lanes = 0;
    return NULL;
}

void describe_group_mma(const Instruction *instruction, const LineShape *shape, Record *record) {
    SassMma mma = {0};
    sass_parse_mma(instruction->opcode, &mma);
    record->operand_count = put_group_mma(record->operands, &mma, shape->group_mma);
}
