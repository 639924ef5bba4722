#include "sim/trace/nvbit/line.h"

#include "isa/sass/decode.h"
#include "sim/trace/nvbit/asynchronous.h"
#include "sim/trace/nvbit/scan.h"

#include <inttypes.h>
#include <string.h>

enum { MASK_DIGITS = 8, LONGEST_PREFIX = 14, WINDOW_BYTES = 16 << 20 };
enum { MODE_LIST, MODE_STRIDE, MODE_DELTAS };

typedef struct {
    unsigned count;
    uint64_t values[2];
} Immediates;

static bool is_hex_token(const char *text, size_t shortest, size_t longest) {
    size_t length = token_length(text);
    return length >= shortest && length <= longest &&
           strspn(text, "0123456789abcdefABCDEF") == length;
}

// The mask is the landmark: eight digits, between the address and a count of 0 or 1.
static bool learn_prefix(LineParser *parser, const char *text) {
    text = skip_blanks(text);
    for (unsigned before = 0; before <= LONGEST_PREFIX && *text; before++) {
        const char *next = skip_blanks(skip_token(text));
        if (is_hex_token(text, 1, 16) && is_hex_token(next, MASK_DIGITS, MASK_DIGITS) &&
            token_length(skip_blanks(skip_token(next))) <= 1) {
            parser->prefix_numbers = before - parser->format.has_source_lines;
            return before >= parser->format.has_source_lines;
        }
        text = next;
    }
    return false;
}

// Block and warp come first. Cluster and core numbers may follow, and are not needed.
static bool scan_prefix(const LineParser *parser, const char **text, LinePrefix *prefix) {
    uint64_t numbers[LONGEST_PREFIX] = {0, 0, 0, 0};
    for (unsigned i = 0; i < parser->prefix_numbers; i++) {
        if (!scan_at_most(text, UINT32_MAX, &numbers[i]))
            return false;
    }
    *prefix = (LinePrefix){parser->prefix_numbers >= 4,
                           {(uint32_t)numbers[0], (uint32_t)numbers[1], (uint32_t)numbers[2]},
                           (uint32_t)numbers[3]};
    return true;
}

static bool scan_mask(const char **text, LaneMask *mask) {
    const char *start = skip_blanks(*text);
    if (scan_hex(text, mask) && *text - start == MASK_DIGITS)
        return true;
    *text = start;
    return false;
}

// Returns what was expected at `*text` instead of what is there, or NULL.
static const char *scan_addresses(const char **text, uint64_t mode, Addresses *addresses) {
    LaneMask lanes = addresses->lanes;
    uint64_t address = 0;
    uint64_t step = 0;
    addresses->strided = false;
    if (mode == MODE_LIST) {
        FOR_EACH_BIT(lane, lanes) {
            if (!starts_with(skip_blanks(*text), "0x") ||
                !scan_hex(text, &addresses->of_lane[lane]))
                return "an address for each enabled lane";
        }
        return NULL;
    }
    if (!scan_hex(text, &address))
        return "a base address";
    if (mode == MODE_STRIDE && !scan_signed(text, &step))
        return "a stride";
    if (mode == MODE_STRIDE && lanes_are_adjacent(lanes)) {
        addresses->strided = true;
        addresses->base = address;
        addresses->stride = step;
        return NULL;
    }
    FOR_EACH_BIT(lane, lanes) {
        if (lane != lowest_bit(lanes)) {
            if (mode == MODE_DELTAS && !scan_signed(text, &step))
                return "a delta for each enabled lane after the first";
            address += step;
        }
        addresses->of_lane[lane] = address;
    }
    return NULL;
}

// A generic address is classified by its first lane, and made an offset into its window.
static void resolve_space(const NvbitFormat *format, uint64_t cluster_blocks, Space space,
                          Addresses *addresses) {
    addresses->space = space == SPACE_NONE || space == SPACE_GENERIC ? SPACE_GLOBAL : space;
    if (space != SPACE_GENERIC || !addresses->lanes)
        return;
    uint64_t first = lane_address(addresses, lowest_bit(addresses->lanes));
    bool shared =
        format->shared_window && first - format->shared_window < WINDOW_BYTES * cluster_blocks;
    bool local = format->local_window && first - format->local_window < WINDOW_BYTES;
    if (!shared && !local)
        return;
    shared &= !local;
    addresses->space = shared ? SPACE_SHARED : SPACE_LOCAL;
    uint64_t window = shared ? format->shared_window : format->local_window;
    if (addresses->strided) {
        addresses->base -= window;
        return;
    }
    FOR_EACH_BIT(lane, addresses->lanes)
        addresses->of_lane[lane] -= window;
}

static Immediates scan_immediates(const NvbitFormat *format, const char **text) {
    Immediates found = {0};
    while (found.count < format->immediates && scan_signed(text, &found.values[found.count]))
        found.count++;
    return found;
}

// Version 6 may follow the immediates with "Val" and, for each register, a count and its lanes'
// values. Takes the first lane of each of the first two registers.
static bool scan_register_values(const char *text, unsigned registers, uint64_t values[2]) {
    if (!starts_with(skip_blanks(text), "Val "))
        return false;
    text = skip_token(text);
    for (unsigned i = 0; i < registers && i < 2; i++) {
        uint64_t lanes = 0;
        if (!scan_at_most(&text, SASS_LANES, &lanes) || !lanes || !scan_hex(&text, &values[i]))
            return false;
        while (--lanes)
            text = skip_token(text);
    }
    return true;
}

// BAR takes an id and perhaps a thread count, each an immediate or a register.
static void set_barrier_operands(const LineShape *shape, Immediates immediates, const char *tail,
                                 Record *record) {
    uint64_t id = UNNAMED_BARRIER;
    uint64_t threads = 0;
    uint64_t values[2] = {0, 0};
    if (immediates.count == 1) {
        // Only the last immediate was kept. Counts are multiples of 32, and ids are below 16.
        if (immediates.values[0] >= BLOCK_BARRIERS)
            threads = immediates.values[0];
        else if (!shape->listed_registers)
            id = immediates.values[0];
    } else if (immediates.count == 2 && !shape->listed_registers) {
        id = immediates.values[0];
        threads = immediates.values[1];
    } else if (immediates.count == 2 &&
               scan_register_values(tail, shape->listed_registers, values)) {
        id = shape->first_is_destination ? values[0] : immediates.values[0];
        threads = !shape->first_is_destination   ? values[0]
                  : shape->listed_registers == 2 ? values[1]
                                                 : immediates.values[0];
    }
    record->operand_count = 2;
    record->operands[OPERAND_BARRIER_ID] = min_u64(id, UNNAMED_BARRIER);
    record->operands[OPERAND_BARRIER_THREADS] = threads;
}

static void set_operands(const Instruction *instruction, const LineShape *shape,
                         Immediates immediates, const char *tail, Record *record) {
    switch (instruction->action) {
    case ACTION_BARRIER:
    case ACTION_BARRIER_ARRIVE:
        set_barrier_operands(shape, immediates, tail, record);
        break;
    case ACTION_GROUP_MMA:
        describe_group_mma(instruction, shape, record);
        break;
    case ACTION_GROUP_MMA_WAIT:
    case ACTION_SET_REGISTERS:
    case ACTION_ASYNC_WAIT:
    case ACTION_SLEEP:
        record->operand_count = immediates.count != 0;
        record->operands[0] = immediates.values[0] & UINT32_MAX;
        break;
    default:
        break;
    }
}

// What the instruction itself spells out is the same in every execution.
static void restore_operands(const Instruction *instruction, const Statement *statement,
                             Record *record) {
    const Term *terms = statement->terms;
    bool fixed[2] = {terms[0].kind == TERM_IMMEDIATE, terms[1].kind == TERM_IMMEDIATE};
    if (instruction->action == ACTION_BARRIER || instruction->action == ACTION_BARRIER_ARRIVE) {
        if (fixed[0])
            record->operands[OPERAND_BARRIER_ID] = terms[0].value % BLOCK_BARRIERS;
        if (fixed[1] || statement->count == 1 || terms[1].kind == TERM_PREDICATE)
            record->operands[OPERAND_BARRIER_THREADS] = fixed[1] ? terms[1].value : 0;
    } else if (instruction->action == ACTION_ASYNC_WAIT && fixed[1]) {
        record->operand_count = 1;
        record->operands[0] = strcmp(terms[0].name, "SB0") == 0 ? terms[1].value : UINT32_MAX;
    } else if (instruction->action == ACTION_SLEEP && fixed[0]) {
        record->operand_count = 1;
        record->operands[0] = terms[0].value & UINT32_MAX;
    } else if (instruction->space == SPACE_CONSTANT && terms[1].kind == TERM_CONSTANT &&
               !record->addresses.lanes) {
        record->addresses.lanes = record->guard;
        record->addresses.space = SPACE_CONSTANT;
        record->addresses.strided = true;
        record->addresses.base = (uint64_t)terms[1].bank << 16 | (terms[1].value & 0xffff);
        record->addresses.stride = 0;
    }
}

// The tracer writes 0 for an immediate that is not there, so only the others are shown.
static void describe_immediates(Instruction *instruction, LineShape *shape, Immediates immediates) {
    while (immediates.count && !immediates.values[immediates.count - 1])
        immediates.count--;
    Text text = {0};
    text_add(&text, "%s", instruction->text);
    for (unsigned i = 0; i < immediates.count; i++) {
        const char *separator = i || shape->listed_registers ? ", " : " ";
        if (instruction->unit == UNIT_BRANCH)
            text_add(&text, "%s0x%" PRIx64, separator, immediates.values[i]);
        else
            text_add(&text, "%s%" PRId64, separator, (int64_t)immediates.values[i]);
    }
    free(instruction->text);
    instruction->text = text.items;
    shape->described = true;
}

// Reads what follows the width. Returns what was expected at `*text`, or NULL.
static const char *scan_rest(LineParser *parser, const char **text, Record *record) {
    Instruction *instruction = &parser->code.launch->code.items[record->instruction];
    LineShape *shape = &parser->code.shapes.items[record->instruction];
    if (instruction->action == ACTION_BULK_COPY)
        return scan_bulk_copy(text, instruction, record);
    uint64_t mode = MODE_LIST;
    if (shape->has_addresses) {
        if (!scan_at_most(text, MODE_DELTAS, &mode))
            return "address mode 0, 1 or 2";
        record->addresses.lanes = record->guard;
        const char *wanted = scan_addresses(text, mode, &record->addresses);
        if (wanted)
            return wanted;
        resolve_space(&parser->format, volume(parser->code.launch->cluster), instruction->space,
                      &record->addresses);
    }

    Immediates immediates = scan_immediates(&parser->format, text);
    if (!parser->layout_known)
        parser->has_immediate =
            immediates.count || (mode != MODE_LIST && parser->format.version >= 5);
    // A missing delta would otherwise be taken from the immediates unnoticed.
    if (mode != MODE_LIST && parser->has_immediate && immediates.count < parser->format.immediates)
        return "an immediate after the addresses (is a delta or stride missing?)";
    if (!shape->described)
        describe_immediates(instruction, shape, immediates);
    if (instruction->action >= ACTION_MBARRIER_INIT &&
        instruction->action <= ACTION_SIGNAL_AFTER_COPIES)
        return scan_mbarrier_use(text, instruction, shape, record);
    set_operands(instruction, shape, immediates, *text, record);
    if (shape->statement)
        restore_operands(instruction, shape->statement, record);
    if (record->operand_count == 2 && record->operands[OPERAND_BARRIER_ID] == UNNAMED_BARRIER)
        parser->lost_barrier_ids |= record->operands[OPERAND_BARRIER_THREADS] ||
                                    shape->listed_registers ||
                                    instruction->action == ACTION_BARRIER_ARRIVE;
    return NULL;
}

bool nvbit_parse_line(LineParser *parser, Line line, LinePrefix *prefix, Record *record,
                      Place place, Error *error) {
    const char *text = line.text;
    if (!parser->layout_known && !learn_prefix(parser, text))
        return FAIL(error, place, "expected an instruction: %san address and an 8-digit mask",
                    parser->format.has_source_lines ? "a source line, " : "");
    if (!scan_prefix(parser, &text, prefix))
        return nvbit_expected("the block and warp numbers", text, place, error);
    if (parser->format.immediates == 2 && starts_with(skip_blanks(text), "0000 ") &&
        strstr(text, " REPLAY_")) {
        record->instruction = REPLAY_MARKER;
        return true;
    }
    uint64_t source_line = 0;
    if (parser->format.has_source_lines && !scan_at_most(&text, UINT32_MAX, &source_line))
        return nvbit_expected("a source line number", text, place, error);
    uint64_t pc = 0;
    if (!scan_hex(&text, &pc))
        return nvbit_expected("an instruction's address", text, place, error);
    if (!scan_mask(&text, &record->guard))
        return nvbit_expected("an 8-digit mask", text, place, error);
    if (!nvbit_find_instruction(&parser->code, pc, (uint32_t)source_line, &text,
                                line.text + line.length, &record->instruction, place, error))
        return false;

    const LineShape *shape = &parser->code.shapes.items[record->instruction];
    parser->code.origins->opcodes.items[shape->opcode_number].executions++;
    record->addresses.lanes = 0;
    record->operand_count = 0;
    const char *wanted = shape->unsupported ? NULL : scan_rest(parser, &text, record);
    parser->layout_known = true;
    return !wanted || nvbit_expected(wanted, text, place, error);
}
