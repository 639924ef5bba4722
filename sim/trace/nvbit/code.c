#include "sim/trace/nvbit/code.h"

#include "isa/sass/decode.h"
#include "isa/sass/recover.h"
#include "sim/trace/nvbit/asynchronous.h"
#include "sim/trace/nvbit/scan.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

enum { MAX_OPCODE_LENGTH = 120, MAX_WIDTH = 1024 };

typedef struct {
    Instruction instruction;
    const char *problem;
    ListedRegisters listed;
    Text register_names;
    bool has_addresses, lacks_operands;
    GroupMmaForm group_mma;
} Parsed;

bool nvbit_expected(const char *what, const char *text, Place place, Error *error) {
    text = skip_blanks(text);
    if (!*text)
        error_set(error, place, "the line ends early: expected %s", what);
    else
        error_set(error, place, "expected %s, found '%.*s'", what,
                  (int)min_u64(token_length(text), 40), text);
    return false;
}

static bool scan_register(const char **text, unsigned arch, Parsed *parsed) {
    const struct {
        const char *prefix, *zero_name;
        RegisterFile file;
        unsigned zero; // the highest number, which reads as a constant
    } files[] = {
        {"R", "RZ", FILE_VECTOR, 255},
        {"UR", "URZ", FILE_UNIFORM, arch_has(arch, HAS_255_UNIFORM_REGISTERS) ? 255 : 63},
        {"P", "PT", FILE_PREDICATE, 7},
        {"UP", "UPT", FILE_UNIFORM_PREDICATE, 7},
    };
    *text = skip_blanks(*text);
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        if (!starts_with(*text, files[i].prefix))
            continue;
        const char *digits = *text + strlen(files[i].prefix);
        uint64_t number = 0;
        if (is_blank(*digits) || !scan_at_most(&digits, 255, &number))
            return false;
        bool zero = number >= files[i].zero;
        text_add(&parsed->register_names, parsed->listed.registers.count ? ", " : " ");
        if (zero)
            text_add(&parsed->register_names, "%s", files[i].zero_name);
        else
            text_add(&parsed->register_names, "%s%" PRIu64, files[i].prefix, number);
        operands_add(&parsed->listed.registers,
                     (Operand){(uint8_t)files[i].file, !zero, (uint16_t)number});
        *text = digits;
        return true;
    }
    return false;
}

static bool is_opcode(const char *text, size_t length) {
    for (size_t i = 0; i < length; i++) {
        if (!isalnum((unsigned char)text[i]) && text[i] != '.' && text[i] != '_')
            return false;
    }
    return length <= MAX_OPCODE_LENGTH && isalpha((unsigned char)text[0]);
}

// The sums are listed as the result and as a source, so a third register is A.
static GroupMmaForm form_of_group_mma(const Operands *listed, bool ends_group) {
    unsigned vectors = 0;
    for (unsigned i = 0; i < listed->count; i++)
        vectors += listed->items[i].file == FILE_VECTOR;
    return (GroupMmaForm){vectors > 2, ends_group, listed->count && !listed->items[0].count};
}

// Returns what was expected at `*text` instead of what is there, or NULL.
static const char *parse_spelling(const char **text, const NvbitCode *code, Parsed *parsed) {
    unsigned arch = code->launch->arch;
    uint64_t count = 0;
    if (!scan_at_most(text, 1, &count))
        return "0 or 1 destination registers";
    parsed->listed.first_is_destination = count != 0;
    if (count && !scan_register(text, arch, parsed))
        return "a destination register";

    *text = skip_blanks(*text);
    size_t length = token_length(*text);
    if (!is_opcode(*text, length))
        return "an opcode";
    parsed->instruction.opcode = copy_chars(*text, length);
    parsed->problem = sass_decode(&parsed->instruction);
    if (!parsed->problem) {
        parsed->problem = missing_from_capture(code->format, &parsed->instruction);
        parsed->lacks_operands = parsed->problem != NULL;
    }
    *text += length;

    if (!scan_at_most(text, MAX_LISTED_REGISTERS - 1, &count))
        return "the number of source registers";
    for (; count; count--) {
        if (!scan_register(text, arch, parsed))
            return "a source register";
    }
    if (parsed->problem || parsed->instruction.action == ACTION_BULK_COPY)
        return NULL;
    if (parsed->instruction.action == ACTION_GROUP_MMA) {
        if (!scan_at_most(text, 1, &count))
            return "0 or 1, for whether it ends a group";
        parsed->group_mma = form_of_group_mma(&parsed->listed.registers, count);
    }
    uint64_t width = 0;
    if (!scan_at_most(text, MAX_WIDTH, &width))
        return "the width of the memory access, or 0";
    parsed->has_addresses = width != 0;
    return NULL;
}

// Takes all but the address from the binary's instruction, and returns its statement; or fails.
static const Statement *restore(const Listing *listing, Instruction *instruction, Place place,
                                Error *error) {
    size_t index = 0;
    if (!listing_find_traced(listing, instruction, &index)) {
        index = sass_index_at(listing->arch, instruction->pc);
        error_set(error, place,
                  "the trace was not taken from this --binary: at PC 0x%04" PRIx64
                  " it has %s, and the binary has %s",
                  instruction->pc, instruction->text,
                  index < listing->count ? listing->instructions[index].text : "nothing");
        return NULL;
    }
    Instruction restored = listing->instructions[index];
    restored.opcode = copy_string(restored.opcode);
    restored.text = copy_string(restored.text);
    restored.pc = instruction->pc;
    restored.line = restored.line ? restored.line : instruction->line;
    instruction_free(instruction);
    *instruction = restored;
    return &listing->statements[index];
}

static Steering steering_of(const Launch *launch, const Instruction *instruction,
                            const Statement *statement) {
    FlowKind kind = flow_of(launch, instruction).kind;
    bool reads_register =
        instruction->reads.count && instruction->reads.items[0].file == FILE_VECTOR;
    return (Steering){!statement || statement->guard.reg != TRUE_PREDICATE ||
                          statement->guard.inverted,
                      kind == FLOW_INDIRECT || (kind == FLOW_CALL && reads_register)};
}

// Moves the parsed instruction into the launch's code.
static void enter(NvbitCode *code, Parsed *parsed, const char *spelling, size_t length, Place place,
                  Error *error) {
    Instruction *instruction = &parsed->instruction;
    instruction->size = sass_instruction_size(code->launch->arch, instruction->pc);
    instruction->text =
        format_string("%s%s", instruction->opcode, text_string(&parsed->register_names));
    sass_recover_operands(instruction, &parsed->listed);
    uint32_t source_line = instruction->line;
    const Statement *statement = code->listing && !parsed->problem
                                     ? restore(code->listing, instruction, place, error)
                                     : NULL;
    LineShape shape = {
        .statement = statement,
        .source_line = source_line,
        .described = statement != NULL,
        .steering = steering_of(code->launch, instruction, statement),
        .spelling = copy_chars(spelling, length),
        .length = length,
        .opcode_number =
            origins_add_opcode(code->origins, instruction->opcode, place, parsed->problem),
        .listed_registers = parsed->listed.registers.count,
        .first_is_destination = parsed->listed.first_is_destination,
        .has_addresses = parsed->has_addresses,
        .group_mma = parsed->group_mma,
        .unsupported = parsed->problem != NULL,
    };
    if (parsed->lacks_operands)
        sass_mark(instruction, MARK_UNTRACED);
    ARRAY_PUSH(&code->shapes, shape);
    ARRAY_PUSH(&code->launch->code, *instruction);
    *instruction = (Instruction){0};
}

static bool parse_and_find(NvbitCode *code, uint64_t pc, uint32_t source_line, const char **text,
                           uint32_t *index, Place place, Error *error) {
    const char *start = *text;
    Parsed parsed = {.instruction = {.pc = pc, .line = source_line},
                     .listed.arch = code->launch->arch};
    const char *wanted = parse_spelling(text, code, &parsed);
    if (wanted) {
        nvbit_expected(wanted, *text, place, error);
    } else {
        size_t length = (size_t)(*text - start);
        char *key = format_string("%" PRIx64 " %u %.*s", pc, source_line, (int)length, start);
        *index = name_table_add(&code->keys, key);
        free(key);
        if (*index == code->shapes.count)
            enter(code, &parsed, start, length, place, error);
    }
    instruction_free(&parsed.instruction);
    text_free(&parsed.register_names);
    return !failed(error);
}

bool nvbit_find_instruction(NvbitCode *code, uint64_t pc, uint32_t source_line, const char **text,
                            const char *line_end, uint32_t *index, Place place, Error *error) {
    *text = skip_blanks(*text);
    uint32_t *recent = &code->recent[(pc / 8) % RECENT_PCS];
    if (*recent < code->shapes.count) {
        const Instruction *instruction = &code->launch->code.items[*recent];
        const LineShape *shape = &code->shapes.items[*recent];
        if (instruction->pc == pc && shape->source_line == source_line &&
            shape->length <= (size_t)(line_end - *text) &&
            memcmp(*text, shape->spelling, shape->length) == 0 &&
            ends_token((*text)[shape->length])) {
            *text += shape->length;
            *index = *recent;
            return true;
        }
    }
    if (!parse_and_find(code, pc, source_line, text, index, place, error))
        return false;
    *recent = *index;
    return true;
}

void nvbit_code_free(NvbitCode *code) {
    ARRAY_FOR_EACH(LineShape, shape, &code->shapes)
        free(shape->spelling);
    free(code->shapes.items);
    name_table_free(&code->keys);
}
