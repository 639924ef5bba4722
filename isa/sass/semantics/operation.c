#include "isa/sass/semantics/operation.h"

#include "isa/sass/flow.h"
#include "isa/sass/semantics/pascal/dialect.h"
#include "isa/sass/semantics/quads.h"
#include "isa/sass/semantics/special_registers.h"
#include "isa/sass/semantics/texture.h"

#include <ctype.h>
#include <fenv.h>
#include <string.h>

#define ROUNDINGS "RN RM RP RZ "
#define WHOLE_ROUNDINGS "FLOOR CEIL TRUNC "
#define INTEGER_TESTS "F LT EQ LE GT NE GE T AND OR XOR "
#define FLOAT_TESTS INTEGER_TESTS "NUM NAN LTU EQU LEU GTU NEU GEU "
#define FLOAT_TYPES "F16 BF16 F32 F64 "
#define INTEGER_TYPES "U8 S8 U16 S16 U32 S32 U64 S64 "
#define HALF_FORMS "BF16_V2 FTZ SAT MRG_H0 MRG_H1 F32 "
#define ACCESS_SIZES "U8 S8 U16 S16 32 64 128 256 ENL2 EFL2 ELL2 "
#define CACHE_HINTS                                                                                \
    "E STRONG MMIO CONSTANT PRIVATE CTA SM GPU SYS EF EL EU LU NA LTC64B LTC128B LTC256B "
#define MMA_FORMS "# SP SAT F16 BF16 TF32 F32 E4M3 E5M2 S8 U8 S4 U4 "
#define TENSOR_MEMORY_FORMS "# 16dp64bit 16dp128bit 16dp256bit 16dp32bit_t0_t15 16dp32bit_t16_t31 "
#define BULK_REDUCTIONS "ADD MIN MAX INC DEC AND OR XOR 64 U32 S32 U64 S64 F16 BF16 F32 F64 RN FTZ "
#define SURFACE_FORMS                                                                              \
    "D BA 1D 2D 3D 1D_ARRAY 2D_ARRAY U8 U16 64 128 STRONG CTA SM GPU SYS TRAP IGN EF EL "
#define TEXTURE_FORMS "SCR B NODEP AOFFI F16 RN "
#define FLOAT_VECTORS "F16x2 F16x4 F16x8 BF16x2 BF16x4 BF16x8 F32x2 F32x4 "
#define ATOMIC_FORMS                                                                               \
    "ARRIVE ADD MIN MAX INC DEC AND OR XOR EXCH CAS CAST SPIN POPC 32 64 128 U32 S32 U64 S64 F32 " \
    "F64 FTZ RN " FLOAT_VECTORS

typedef struct {
    const char *mnemonic, *name;
    void (*run)(Step *step);
    bool has_result;
    unsigned predicate_results;
    const char *modifiers;
} Meaning;

static const Meaning meanings[] = {
#define MEANING(mnemonic, function, has_result, predicates, modifiers)                             \
    {#mnemonic, #function, run_##function, has_result, predicates, modifiers},
#include "isa/sass/semantics/meanings.def"
    {0}};

static const Meaning pascal_meanings[] = {
#include "isa/sass/semantics/pascal/meanings.def"
#undef MEANING
    {0}};

// This runs for every modifier of every instruction, so the list is searched in one call.
int position_among(const char *words, const char *word) {
    size_t length = strlen(word);
    for (const char *at = words; length && (at = strstr(at, word)); at++) {
        if ((at != words && at[-1] != ' ') || (at[length] && at[length] != ' '))
            continue;
        int position = 0;
        for (; words < at; words++)
            position += words[0] == ' ' && words[1] != ' ';
        return position;
    }
    return -1;
}

static void apply_modifier(Operation *operation, const char *word) {
    static const char flags[] =
#define MODIFIER(name) #name " "
#include "isa/sass/semantics/modifiers.def"
#undef MODIFIER
        ;
    int flag = position_among(flags, word);
    if (flag >= 0)
        operation->modifiers[flag / 64] |= bit((unsigned)flag % 64);
    int rounding = position_among("RN RM RP RZ - FLOOR CEIL TRUNC", word);
    if (rounding >= 0)
        operation->rounding = (uint8_t)(rounding % 4);
    int comparison = position_among(COMPARISONS, word);
    if (comparison >= 0)
        operation->comparison = (uint8_t)comparison;
    if (position_among(FLOAT_TYPES INTEGER_TYPES FLOAT_VECTORS "U2 S2 U4 S4", word) >= 0)
        operation->types[operation->types[0].kind != 0] =
            (NumberType){word[0], (uint8_t)strtoul(word + strcspn(word, "0123456789"), NULL, 10)};
    if (element_named(word) != ELEMENT_COUNT &&
        operation->format_count < COUNT_OF(operation->formats))
        operation->formats[operation->format_count++] = (uint8_t)element_named(word);
}

static const Meaning *find_meaning(const Meaning *table, const char *mnemonic) {
    for (const Meaning *meaning = table; meaning->mnemonic; meaning++) {
        if (*meaning->mnemonic == *mnemonic && strcmp(meaning->mnemonic, mnemonic) == 0)
            return meaning;
    }
    return *mnemonic == 'U' ? find_meaning(table, mnemonic + 1) : NULL;
}

static const Meaning *read_opcode(Operation *operation, const Meaning *table, char *opcode) {
    char *rest = NULL;
    const char *mnemonic = strtok_r(opcode, ".", &rest);
    const Meaning *meaning = mnemonic ? find_meaning(table, mnemonic) : NULL;
    if (!meaning) {
        operation->problem = copy_string("this opcode cannot be executed");
        return NULL;
    }
    for (const char *word = NULL; (word = strtok_r(NULL, ".", &rest));) {
        // "#" stands for any shape or count.
        bool is_number = isdigit((unsigned char)word[*word == 'x']) && !strstr(word, "dp");
        if (position_among(meaning->modifiers, word) < 0 &&
            !(is_number && strchr(meaning->modifiers, '#'))) {
            operation->problem = format_string("the modifier .%s is not supported", word);
            return NULL;
        }
        apply_modifier(operation, word);
    }
    return meaning;
}

// Results come first: a register and predicates, in either order.
static const Term *take_results(Operation *operation, const Meaning *meaning, const Term *term,
                                const Term *end) {
    for (unsigned predicates = 0; term < end; term++) {
        bool is_register = term->kind == TERM_REGISTER || term->kind == TERM_UNIFORM;
        if (term->kind == TERM_PREDICATE && predicates < meaning->predicate_results)
            operation->predicate_results[predicates++] = term->reg;
        else if (is_register && meaning->has_result && operation->result.kind == TERM_NONE)
            operation->result = *term;
        else
            break;
    }
    return term;
}

static void take_sources(Operation *operation, const Term *term, const Term *end) {
    for (size_t conditions = 0; term < end && !operation->problem; term++) {
        bool is_condition =
            term->kind == TERM_PREDICATE || term->kind == TERM_FLAGS || term->part == PART_SIGN;
        if (is_condition ? conditions == COUNT_OF(operation->conditions)
                         : operation->source_count == MAX_SOURCES) {
            operation->problem = copy_string("it has more operands than are supported");
            return;
        }
        Term *copy = is_condition ? &operation->conditions[conditions++]
                                  : &operation->sources[operation->source_count++];
        *copy = *term;
        if (term->kind == TERM_NAME && !find_named_operand(term->name, &copy->value) &&
            !find_quad_signs(term->name, &copy->value))
            operation->problem = format_string("%s is not supported", term->name);
        if (term->kind == TERM_CONSTANT && term->bank >= CONSTANT_BANKS)
            operation->problem = format_string("there is no constant bank %u", term->bank);
    }
}

static void run_unsupported(Step *step) {
    machine_fault(step->machine, FAULT_ILLEGAL_INSTRUCTION, lowest_bit(step->lanes), "%s",
                  step->operation->problem);
}

// The compiler loads integer constants as -0 * 0 + c, to use an idle pipe.
static bool only_moves_a_constant(const Operation *operation) {
    const Term *sources = operation->sources;
    static const uint64_t none[COUNT_OF(operation->modifiers)];
    return operation->run == run_half_fma && !memcmp(operation->modifiers, none, sizeof none) &&
           sources[0].kind == TERM_REGISTER && sources[0].reg == ZERO_REGISTER &&
           sources[0].negated && sources[1].kind == TERM_REGISTER &&
           sources[1].reg == ZERO_REGISTER && !sources[1].negated && sources[2].is_real;
}

static void read_shape(Operation *operation, const Instruction *instruction) {
    const char *opcode = instruction->opcode;
    if (instruction->unit == UNIT_TENSOR)
        sass_parse_mma(opcode, &operation->mma);
    const char *axes = instruction->reads_descriptor ? strchr(opcode, 'D') : NULL;
    while (axes && !isdigit((unsigned char)axes[-1]))
        axes = strchr(axes + 1, 'D');
    operation->count = (uint8_t)(instruction->unit == UNIT_TMEM ? instruction->passes
                                 : axes                         ? (unsigned)(axes[-1] - '0')
                                                                : sass_matrix_count(opcode));
    operation->mma.type = instruction->mma_type;
    if (instruction->action >= ACTION_MBARRIER_INIT)
        operation->signal = sass_signal_form(opcode);
    if (instruction->action == ACTION_BULK_COPY) // its first modifier says where it goes
        operation->space = strstr(opcode, ".G.S") ? SPACE_GLOBAL : SPACE_SHARED;
}

// A load of 32 bytes names the registers of its upper half first, and a load that reduces names the
// reduction's. Those become its last source, and the other registers its result.
static void order_two_results(Operation *operation) {
    Term upper = operation->result;
    operation->result = operation->sources[0];
    operation->sources[0] = operation->sources[1];
    operation->sources[1] = upper;
}

// Returns what is wrong with the operands of an instruction whose opcode is supported, or NULL.
static const char *check_operands(const Operation *operation) {
    bool sets_predicate = false;
    for (size_t i = 0; i < COUNT_OF(operation->predicate_results); i++)
        sets_predicate |=
            operation->predicate_results[i] % FIRST_UNIFORM_PREDICATE != TRUE_PREDICATE;
    if (strcmp(operation->meaning, "min_max") == 0 && sets_predicate)
        return "its predicate results are not supported";
    if (strcmp(operation->meaning, "move_barrier") == 0 &&
        operation->sources[0].kind != TERM_BARRIER && operation->sources[1].kind != TERM_BARRIER)
        return "this operand is not supported";
    enum { MOST_ROW_BITS = 512 };
    return operation->mma.k * operation->mma.input_bits > MOST_ROW_BITS &&
                   operation->mma.a != ELEMENT_F64
               ? "its shape is not supported"
               : NULL;
}

static bool may_stop_warp(const Instruction *instruction) {
    switch (instruction->action) {
    case ACTION_MBARRIER_WAIT:
    case ACTION_GROUP_MMA_WAIT:
    case ACTION_MBARRIER_SIGNAL:
    case ACTION_SIGNAL_AFTER_COPIES:
    case ACTION_SIGNAL_AFTER_MMAS:
    case ACTION_BULK_COPY:
        return true;
    default:
        return instruction->unit == UNIT_BRANCH;
    }
}

static void bind(Operation *operation, const Statement *statement, const Instruction *instruction,
                 unsigned arch, const char *problem) {
    *operation = (Operation){.guard = statement->guard.reg % (2 * FIRST_UNIFORM_PREDICATE),
                             .guard_inverted = statement->guard.inverted,
                             .access_bytes = instruction->access_bytes,
                             .space = (uint8_t)instruction->space,
                             .may_stop_warp = may_stop_warp(instruction),
                             .is_collective = sass_flow(instruction, arch).collective,
                             .uses_uniform_predicates = strstr(instruction->text, "UP") != NULL,
                             .ends_group = statement->ends_group,
                             .predicate_results = {TRUE_PREDICATE, TRUE_PREDICATE},
                             .problem = problem ? copy_string(problem) : NULL};
    char *opcode = copy_string(statement->opcode);
    const Meaning *meaning =
        problem
            ? NULL
            : read_opcode(operation, is_before_volta(arch) ? pascal_meanings : meanings, opcode);
    free(opcode);
    const Term *end = statement->terms + statement->count;
    operation->run = meaning ? meaning->run : run_unsupported;
    operation->meaning = meaning ? meaning->name : "";
    if (meaning && instruction->through_texture_unit)
        bind_image_operands(operation, statement);
    else if (meaning)
        take_sources(operation, take_results(operation, meaning, statement->terms, end), end);
    read_shape(operation, instruction);
    if (instruction->action == ACTION_LOAD && operation->sources[0].kind == TERM_REGISTER &&
        (instruction->access_bytes == 32 || has_modifier(operation, MOD_STAT)))
        order_two_results(operation);
    if (!operation->problem && check_operands(operation))
        operation->problem = copy_string(check_operands(operation));
    if (operation->problem)
        operation->run = run_unsupported;
    operation->has_effects =
        instruction->action != ACTION_COMPUTE && instruction->action != ACTION_LOAD &&
        instruction->action != ACTION_SLEEP && instruction->action != ACTION_CONVERGE &&
        (operation->run != run_branch || !operation->source_count);
    // A test of convergence branches with all its lanes or none. Its guard is part of the test.
    if (operation->run == run_branch &&
        (has_modifier(operation, MOD_DIV) || has_modifier(operation, MOD_CONV))) {
        operation->conditions[1] = statement->guard;
        operation->guard = TRUE_PREDICATE;
        operation->guard_inverted = false;
    }
    if (only_moves_a_constant(operation)) {
        operation->run = run_move;
        operation->meaning = "move";
        operation->sources[0] = operation->sources[2];
    }
}

void operation_bind(Operation *operation, const Statement *statement,
                    const Instruction *instruction, unsigned arch, const char *problem) {
    if (!is_before_volta(arch)) {
        bind(operation, statement, instruction, arch, problem);
        return;
    }
    Statement respelt = *statement;
    pascal_respell(&respelt);
    bind(operation, &respelt, instruction, arch, problem);
    pascal_finish_binding(operation, &respelt);
    if (operation->problem)
        operation->run = run_unsupported;
}

void operation_free(Operation *operation) {
    free(operation->problem);
}

// The call through a pointer keeps the compiler from moving arithmetic out from between the modes.
void operation_run_rounded(Step *step) {
    static const int host_roundings[] = {FE_TONEAREST, FE_DOWNWARD, FE_UPWARD, FE_TOWARDZERO};
    fesetround(host_roundings[step->operation->rounding]);
    step->operation->run(step);
    fesetround(FE_TONEAREST);
}

void run_nothing(Step *step) {
    (void)step;
}
