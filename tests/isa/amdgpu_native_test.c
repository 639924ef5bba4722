// Random AMDGPU code on random state, as native code and in the interpreter.
#include "isa/amdgpu/decode.h"
#include "isa/amdgpu/lowering/lower.h"
#include "tests/isa/native_check.h"
#include "tests/isa/random_state.h"

// Arithmetic is not listed: every recipe gets a pattern from the types of its row.
static const char *const other_patterns[] = {
    "s_and_saveexec_b64 %S, %M",
    "s_or_b64 exec, exec, %M",
    "s_andn2_b64 exec, exec, %M",
    "s_mov_b64 exec, %M",
    "s_cbranch_scc0 3",
    "s_cbranch_scc1 3",
    "s_cbranch_vccz 3",
    "s_cbranch_vccnz 3",
    "s_cbranch_execz 3",
    "s_cbranch_execnz 3",
    "s_waitcnt vmcnt(0)",
    "v_cmpx_%t_i32_e64 %S, %x, %v",
    "v_add_u32_e32 v10, 16, v10",
    "v_pk_add_f32 %V, %V, %X",
    "v_pk_mul_f32 %V, %V, %X op_sel_hi:[1,0]",
    "v_pk_fma_f32 %V, %V, %X, %V op_sel:[1,0,0] neg_lo:[0,1,0] neg_hi:[1,0,0]",
    "v_pk_mov_b32 %V, %V, %V op_sel:[1,0]",
    "s_load_dword %s, s[10:11], 0x10",
    "s_load_dwordx4 s[0:3], s[10:11], 0x84",
    "ds_read_b32 %v, v10 offset:16",
    "ds_read_b32 v10, v10",
    "ds_read_i8 %v, v10",
    "ds_read_u16 %v, v10",
    "ds_read_b64 %V, v10",
    "ds_read_b96 v[0:2], v10",
    "ds_read_b128 v[0:3], v10",
    "ds_read2_b32 %V, v10 offset0:2 offset1:16",
    "ds_read2st64_b64 v[0:3], v10 offset0:2 offset1:1",
    "ds_write_b32 v10, %v",
    "ds_write_b8 v10, %v",
    "ds_write_b128 v10, v[0:3]",
    "ds_write2_b32 v10, %v, %v offset1:1",
    "global_load_dword %v, v[12:13], off offset:-4",
    "global_load_dword %v, v10, s[10:11]",
    "global_load_sshort %v, v[12:13], off",
    "global_load_dwordx2 v[12:13], v[12:13], off",
    "global_load_dwordx3 v[0:2], v[12:13], off",
    "flat_load_dwordx4 v[0:3], v[12:13]",
    "global_store_dword v[12:13], %v, off",
    "global_store_short v10, %v, s[10:11]",
    "global_store_dwordx2 v[12:13], %V, off offset:16",
    "global_store_dwordx4 v[12:13], v[0:3], off",
};

static const char *const recipes[] = {
#define RECIPE(name, outcome) #name,
#include "isa/amdgpu/lowering/scalar.def"
#include "isa/amdgpu/lowering/vector.def"
};

enum { PATTERNS = COUNT_OF(other_patterns) + COUNT_OF(recipes), INSTRUCTIONS = 12 * PATTERNS };
enum { ROWS = 16, SHARED_ADDRESS_ROW = 10, GLOBAL_ADDRESS_ROW = 12, SCALAR_ADDRESS = 10 };

typedef struct {
    _Alignas(LINE_BYTES) uint8_t memory[MEMORY_BYTES], lds[MEMORY_BYTES];
    WaveRow registers[ROWS];
    Wave wave;
    Workgroup group;
    AmdMachine machine;
} World;

static Instruction *code;
static AmdOperation operations[INSTRUCTIONS];
static World world;

// Capitals are pairs. v and s are registers, x is any source, y a scalar one, f a float, M a mask,
// k a short number and t a comparison.
static const char *random_operand(char kind) {
    switch (kind) {
    case 'v':
        return ONE_OF("v0", "v1", "v2", "v3");
    case 'V':
        return ONE_OF("v[0:1]", "v[2:3]", "v[4:5]");
    case 's':
        return ONE_OF("s0", "s1", "s2", "vcc_lo");
    case 'S':
        return ONE_OF("s[0:1]", "s[2:3]", "vcc");
    case 'x':
        return ONE_OF("v0", "v1", "v4", "v5", "s1", "2", "-1", "0x80000003");
    case 'X':
        return ONE_OF("v[0:1]", "v[4:5]", "s[2:3]", "1");
    case 'y':
        return ONE_OF("s0", "s3", "s4", "33", "-1", "0x80000003");
    case 'M':
        return ONE_OF("s[0:1]", "s[4:5]", "vcc", "exec", "-1");
    case 'f':
        return ONE_OF("v0", "-v1", "|v4|", "-|v5|", "s1", "1.0");
    case 'F':
        return ONE_OF("v[0:1]", "-v[2:3]", "|v[4:5]|", "s[2:3]", "0.5");
    case 'k':
        return ONE_OF("0x7", "0x8001");
    default:
        return ONE_OF("lt", "eq", "le", "gt", "ge");
    }
}

static const char *operand_of(OperandType type, bool is_scalar, bool is_result) {
    if (type == TYPE_NONE || type == TYPE_MASK)
        return type == TYPE_NONE ? "" : is_result ? ", %S" : ", %M";
    const char *letters = is_result             ? (is_scalar ? "sS" : "vV")
                          : is_scalar           ? "yM"
                          : is_float_type(type) ? "fF"
                                                : "xX";
    return formatted(", %%%c", is_scalar && is_16_bits(type) ? 'k' : letters[is_64_bits(type)]);
}

static const char *pattern_of(const char *recipe) {
    const char *type = strrchr(recipe, '_');
    bool compares = strstr(recipe, "_cmp") != NULL;
    const char *name =
        compares ? formatted("%.*s_%%t%s", (int)(type - recipe), recipe, type) : recipe;
    AmdStatement statement = {0};
    AmdForm form;
    snprintf(statement.mnemonic, sizeof statement.mnemonic, "%s",
             expand_pattern(name, random_operand));
    REQUIRE(amdgpu_find_form(&statement, &form));
    bool is_scalar = form.family == FAMILY_SCALAR;
    const char *operands = formatted(
        "%s%s", operand_of(form.result, is_scalar, true),
        strstr(name, "_co_") || (starts_with(name, "v_mad_") && strstr(name, "64")) ? ", %S" : "");
    for (size_t i = 0; i < COUNT_OF(form.sources); i++)
        operands = formatted("%s%s", operands, operand_of(form.sources[i], is_scalar, false));
    return formatted("%s%s", name, operands + 1);
}

static void bind_pattern(const char *pattern, uint32_t index) {
    static const uint32_t words[2];
    const char *text = expand_pattern(pattern, random_operand);
    const char *problem = NULL;
    code[index] = amdgpu_instruction(text, 4 * index, 4, &problem);
    keep(code[index].text);
    keep(code[index].opcode);
    amd_bind(&operations[index], &code[index], words, ROWS);
    CHECK_STRING(operations[index].problem ? "refused" : text, text);
    if (operations[index].form.action == ACTION_BRANCH)
        operations[index].target = starts_with(text, "s_branch") ? (index + 1) % INSTRUCTIONS
                                                                 : random_choice(INSTRUCTIONS);
}

static void find_nothing_more(Machine *machine, uint64_t address) {
    (void)machine;
    (void)address;
}

static uint32_t *make_frame(NativeFrame *frame) {
    world = (World){.wave = {.registers = world.registers,
                             .mode = USUAL_MODE,
                             .scc = random_choice(2),
                             .live = true,
                             .threads = UINT64_MAX >> 8 * random_choice(2),
                             .group = &world.group},
                    .group.lds = world.lds,
                    .machine.base = {.shared_bytes = MEMORY_BYTES,
                                     .instruction_count = INSTRUCTIONS,
                                     .valid = {(uintptr_t)world.memory, MEMORY_BYTES, 0},
                                     .reach_global = find_nothing_more,
                                     .disturbed = true}};
    fill_with_random_words(world.memory, sizeof world.memory);
    memcpy(world.lds, world.memory, sizeof world.lds);
    fill_with_random_words(world.registers, sizeof world.registers);
    fill_with_random_words(world.wave.scalars, sizeof world.wave.scalars);
    write_scalar_pair(&world.wave, EXEC, random_choice(16) ? random_lanes(WAVE_LANES) : 0);
    write_scalar_pair(&world.wave, SCALAR_ADDRESS, (uintptr_t)world.memory);
    choose_addresses(world.registers[SHARED_ADDRESS_ROW], WAVE_LANES, 0);
    choose_addresses(world.registers[GLOBAL_ADDRESS_ROW], WAVE_LANES, (uintptr_t)world.memory);
    frame->warp = (uint8_t *)&world.wave;
    frame->machine = (uint8_t *)&world.machine;
    frame->registers = (uint8_t *)world.registers;
    frame->shared = world.lds;
    frame->threads = world.wave.threads;
    return &world.wave.next;
}

static void interpret(Tally *tallies) {
    Wave *wave = &world.wave;
    LaneMask active = exec_of(wave) & wave->threads;
    uint32_t index = wave->next++;
    operations[index].run(
        &(AmdStep){.operation = &operations[index], .machine = &world.machine, .wave = wave});
    tally_add(&tallies[index], active,
              operations[index].narrows_exec ? active & exec_of(wave) : active);
}

static bool are_alike(const void *first, const void *second) {
    const World *a = first;
    const World *b = second;
    return !a->machine.base.fault && a->wave.next == b->wave.next && a->wave.scc == b->wave.scc &&
           !memcmp(a->memory, b->memory, sizeof a->memory) &&
           !memcmp(a->lds, b->lds, sizeof a->lds) &&
           !memcmp(a->registers, b->registers, sizeof a->registers) &&
           !memcmp(a->wave.scalars, b->wave.scalars, sizeof a->wave.scalars);
}

TEST(native_amdgpu_code_does_what_the_interpreter_does) {
    code = keep(NEW_ARRAY(Instruction, INSTRUCTIONS));
    const char *patterns[PATTERNS];
    for (size_t i = 0; i < PATTERNS; i++)
        patterns[i] =
            i < COUNT_OF(recipes) ? pattern_of(recipes[i]) : other_patterns[i - COUNT_OF(recipes)];
    check_native_code(&(NativeCheck){
        patterns,
        PATTERNS,
        "s_branch 0",
        bind_pattern,
        {code, INSTRUCTIONS, WAVE_LANES, AMD_ACTIVE_LANES, amd_lower, amd_target_of, operations},
        &world,
        sizeof world,
        make_frame,
        interpret,
        are_alike});
}
