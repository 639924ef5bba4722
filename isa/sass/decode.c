#include "isa/sass/decode.h"

#include "isa/sass/opcode.h"
#include "sim/base/text.h"

#include <stddef.h>
#include <stdlib.h>
#include <string.h>

static uint8_t access_bytes(const char *opcode) {
    static const struct {
        const char *modifier;
        uint8_t bytes;
    } sizes[] = {{"256", 32}, {"128", 16}, {"64", 8}, {"SD64", 8}, {"16", 2}, {"8", 1}};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        if (sass_has_modifier(opcode, sizes[i].modifier))
            return sizes[i].bytes;
    }
    unsigned bits = 32;
    sass_type_bits(opcode, "FSU", &bits, 1);
    return (uint8_t)divide_up(bits, 8);
}

// The forms with a long immediate count too, as FADD32I does.
static Arithmetic arithmetic_of(const char *mnemonic) {
    static const char *const stems[ARITHMETIC_COUNT] = {"",     "HADD", "HMUL", "HFMA", "FADD",
                                                        "FMUL", "FFMA", "DADD", "DMUL", "DFMA"};
    Arithmetic kind = ARITHMETIC_COUNT - 1;
    while (!starts_with(mnemonic, stems[kind]))
        kind--;
    return kind;
}

// Volta and Turing print .SYS on every ordinary load, so a scope counts only with STRONG or MMIO.
static bool bypasses_l1(const char *opcode) {
    if (sass_has_modifier(opcode, "STRONG"))
        return sass_has_modifier(opcode, "GPU") || sass_has_modifier(opcode, "SYS");
    return sass_has_modifier(opcode, "MMIO") || sass_has_modifier(opcode, "BYPASS") ||
           sass_has_modifier(opcode, "CG") || sass_has_modifier(opcode, "CV");
}

// Streaming accesses and last uses are the first to go from the L2 too.
static EvictionPriority eviction_priority(const char *opcode) {
    if (sass_has_modifier(opcode, "ELL2"))
        return EVICT_LAST;
    return sass_has_modifier(opcode, "EF") || sass_has_modifier(opcode, "EFL2") ||
                   sass_has_modifier(opcode, "LU") || sass_has_modifier(opcode, "CS")
               ? EVICT_FIRST
               : EVICT_NORMALLY;
}

static Scope fence_scope(const char *opcode) {
    if (sass_has_modifier(opcode, "SYS"))
        return SCOPE_SYSTEM;
    bool device = sass_has_modifier(opcode, "GPU") || sass_has_modifier(opcode, "GL");
    return device ? SCOPE_DEVICE : SCOPE_BLOCK;
}

// A load with no result.
static void decode_prefetch(Instruction *instruction) {
    instruction->unit = UNIT_LSU;
    instruction->action = ACTION_LOAD;
    instruction->space = starts_with(instruction->opcode, "CCTLL") ? SPACE_LOCAL : SPACE_GENERIC;
    instruction->access_bytes = 1;
    instruction->bypasses_l1 = !sass_has_modifier(instruction->opcode, "PF1");
}

// Only an addition of floating-point values is rounded.
static AtomicOperands atomic_operands(const char *opcode) {
    return !sass_has_modifier(opcode, "RN")   ? ON_INTEGERS
           : sass_has_modifier(opcode, "F64") ? ON_DOUBLES
                                              : ON_FLOATS;
}

static void decode_action(Instruction *instruction) {
    const char *opcode = instruction->opcode;
    switch (instruction->action) {
    case ACTION_FENCE:
        instruction->scope = fence_scope(opcode);
        break;
    case ACTION_BARRIER:
        if (sass_has_modifier(opcode, "ARV"))
            instruction->action = ACTION_BARRIER_ARRIVE;
        break;
    case ACTION_SLEEP:
        // With .SYNCS it ends when an mbarrier changes, and the wait for that has its own record.
        if (sass_has_modifier(opcode, "SYNCS"))
            instruction->action = ACTION_COMPUTE;
        break;
    case ACTION_INVALIDATE:
        if (sass_has_modifier(opcode, "PF1") || sass_has_modifier(opcode, "PF2") ||
            sass_has_modifier(opcode, "PML2"))
            decode_prefetch(instruction);
        else if (!sass_has_modifier(opcode, "IVALL"))
            instruction->action = ACTION_COMPUTE; // a hint about one line costs only its issue slot
        break;
    case ACTION_ATOMIC:
        // Of the lanes of a .SPIN that meet at one word, all but the first fail at once.
        instruction->combines_lanes =
            sass_has_modifier(opcode, "POPC") || sass_has_modifier(opcode, "SPIN");
        instruction->compares =
            sass_has_modifier(opcode, "CAS") || sass_has_modifier(opcode, "CAST");
        instruction->atomic_operands = (uint8_t)atomic_operands(opcode);
        break;
    case ACTION_REDUCE:
        instruction->atomic_operands = (uint8_t)atomic_operands(opcode);
        break;
    case ACTION_EXCHANGE:
        instruction->matches = starts_with(opcode, "MATCH");
        instruction->passes = sass_has_modifier(opcode, "U64") ? 2 : 1;
        break;
    case ACTION_MBARRIER_SIGNAL:
        instruction->action = sass_has_modifier(opcode, "PHASECHK") ? ACTION_MBARRIER_WAIT
                              : sass_has_modifier(opcode, "EXCH")   ? ACTION_MBARRIER_INIT
                              : sass_has_modifier(opcode, "CCTL")   ? ACTION_COMPUTE
                                                                    : ACTION_MBARRIER_SIGNAL;
        // A request for more work goes to the dispatcher and back.
        instruction->scope = starts_with(opcode, "UGET") ? SCOPE_DEVICE : SCOPE_BLOCK;
        break;
    case ACTION_GROUP_MMA_WAIT:
        if (!sass_has_modifier(opcode, "DEPBAR"))
            instruction->action = ACTION_COMPUTE;
        break;
    case ACTION_TAKE_COLUMNS:
        if (sass_has_modifier(opcode, "AND"))
            instruction->action = ACTION_FREE_COLUMNS;
        break;
    case ACTION_COMPUTE:
        instruction->gives_up_permit = starts_with(opcode, "UVIRTCOUNT");
        break;
    case ACTION_QUEUED_MMA: // the exact type is known only when it runs
        instruction->mma_type = starts_with(opcode, "UTCH")   ? MMA_FP16
                                : starts_with(opcode, "UTCI") ? MMA_INT8
                                : starts_with(opcode, "UTCQ") ? MMA_FP8
                                : starts_with(opcode, "UTCO") ? MMA_FP4
                                                              : MMA_NONE;
        break;
    default:
        break;
    }
}

static bool converts_64_bits(const char *opcode) {
    unsigned bits[2] = {0, 0};
    sass_type_bits(opcode, "FSU", bits, 2);
    return bits[0] == 64 || bits[1] == 64;
}

static void decode_shape(Instruction *instruction, OperandShape shape) {
    const char *opcode = instruction->opcode;
    switch (shape) {
    case SHAPE_MULTIPLY:
        if (sass_has_modifier(opcode, "WIDE") || sass_has_modifier(opcode, "HI"))
            instruction->passes = 2;
        break;
    case SHAPE_CONVERT:
    case SHAPE_TO_FLOAT:
    case SHAPE_TO_INTEGER:
        if (converts_64_bits(opcode)) {
            instruction->converts_64_bits = true;
            instruction->unit = UNIT_FP64;
        }
        break;
    case SHAPE_TENSOR_MEMORY:
        instruction->passes = (uint8_t)sass_tensor_memory_words(opcode);
        break;
    case SHAPE_MATRIX_MOVE:
        // Eight lanes give the 16-byte rows of each matrix.
        instruction->access_bytes = 16;
        instruction->address_lanes = (uint8_t)(8 * sass_matrix_count(opcode));
        break;
    default:
        break;
    }
}

const char *sass_decode(Instruction *instruction) {
    const char *opcode = instruction->opcode;
    instruction->unit = UNIT_ALU;
    instruction->action = ACTION_COMPUTE;
    instruction->passes = 1;
    instruction->address_lanes = SASS_LANES;

    const SassOpcode *row = sass_find_opcode(opcode);
    if (!row)
        return "unknown opcode";
    if (row->missing_feature)
        return row->missing_feature;
    if (sass_has_modifier(opcode, MARK_UNTRACED))
        return "needs operands that its capture did not have";
    if (sass_has_modifier(opcode, MARK_MBARRIER)) {
        instruction->unit = UNIT_SPECIAL;
        instruction->action = ACTION_MBARRIER_INIT;
        return NULL;
    }
    SassMma mma = {0};
    if (row->shape == SHAPE_MMA && !sass_parse_mma(opcode, &mma))
        return "unknown matrix shape";

    instruction->unit = row->unit;
    instruction->action = row->action;
    instruction->space = row->space;
    instruction->arithmetic = arithmetic_of(row->mnemonic);
    instruction->passes = row->flags & TWO_PASSES ? 2 : 1;
    instruction->through_texture_unit = (row->flags & TEXTURE) != 0;
    instruction->reads_descriptor = (row->flags & DESCRIPTOR) != 0;
    instruction->paired = sass_has_modifier(opcode, "2CTA");
    instruction->mma_type = mma.type;
    instruction->mma_products = mma.products;
    instruction->sums_in_fp16 = row->shape == SHAPE_MMA && mma.sum == ELEMENT_F16;
    if (row->space != SPACE_NONE || row->action == ACTION_MBARRIER_SIGNAL) {
        instruction->access_bytes = access_bytes(opcode);
        instruction->bypasses_l1 = bypasses_l1(opcode);
        instruction->eviction = (uint8_t)eviction_priority(opcode);
    }
    decode_action(instruction);
    decode_shape(instruction, row->shape);
    return NULL;
}

// Pascal's loads return in order, so its code lets many share the last barrier, and counts them.
void sass_decode_waits(Instruction *instruction, unsigned arch) {
    enum { COUNTING_BARRIER = CONTROL_BARRIERS - 1 };
    if (!is_before_volta(arch))
        return;
    if (instruction->control.write_barrier == COUNTING_BARRIER)
        instruction->counted_by = (uint8_t)bit(COUNTER_GLOBAL);
    if (instruction->action != ACTION_ASYNC_WAIT)
        return;
    const char *named = strstr(instruction->text, " SB");
    char *rest = NULL;
    unsigned long barrier = named ? strtoul(named + strlen(" SB"), &rest, 10) : CONTROL_BARRIERS;
    instruction->action = ACTION_COMPUTE;
    if (barrier == COUNTING_BARRIER && *rest == ',') {
        instruction->action = ACTION_COUNTER_WAIT;
        instruction->amounts[COUNTER_GLOBAL] = (uint16_t)strtoul(rest + 1, NULL, 16);
    } else if (barrier < CONTROL_BARRIERS) {
        instruction->control.wait_mask |= (uint8_t)bit((unsigned)barrier);
    }
}

void sass_mark(Instruction *instruction, const char *mark) {
    char *opcode = format_string("%s.%s", instruction->opcode, mark);
    free(instruction->opcode);
    *instruction = (Instruction){.opcode = opcode,
                                 .text = instruction->text,
                                 .pc = instruction->pc,
                                 .size = instruction->size,
                                 .line = instruction->line,
                                 .writes = instruction->writes,
                                 .reads = instruction->reads,
                                 .control = instruction->control};
    sass_decode(instruction);
}

unsigned sass_highest_barrier(const Instruction *instruction) {
    const char *operand = sass_after_guard(instruction->text);
    operand += strcspn(operand, " ");
    operand += strspn(operand, " ");
    if (*operand == 'R' && operand[1] != 'Z')
        return BLOCK_BARRIERS - 1;
    return (unsigned)strtoul(operand, NULL, 16) % BLOCK_BARRIERS;
}

uint8_t sass_instruction_size(unsigned arch, uint64_t pc) {
    if (!is_before_volta(arch))
        return SASS_INSTRUCTION_BYTES;
    // Before Volta, a word of control bits leads each group of 8-byte instructions.
    unsigned group_bytes = arch_has(arch, HAS_CONTROL_IN_TRIPLES) ? 32 : 64;
    return (pc + 8) % group_bytes == 0 ? 16 : 8;
}
