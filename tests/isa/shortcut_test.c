// Random instructions on random state, once by their operation and once by each runner.
#include "isa/sass/shortcuts/shortcut.h"
#include "tests/support/test.h"

#include <stdio.h>

enum { ROWS = 24, MEMORY_BYTES = 4096, INSTRUCTIONS = 8, ADDRESS_ROW = 10, TRIES = 150 };

// A lower-case letter after % is an operand: d a result, r a register, s any source, n one that may
// be negated, u a uniform source, i a shift, p a predicate result, c a condition, o an offset.
static const char *const patterns[] = {
    "MOV %d, %s",
    "UMOV UR2, %u",
    "IADD3 %d, %r, %n, %r",
    "IADD3 %d, -%r, %s, %r",
    "IADD3 %d, %p, %r, %n, RZ",
    "IADD3.X %d, %r, %s, RZ, %c, !PT",
    "IADD3.X %d, %r, %s, %r, %c, %c",
    "VIADD %d, %r, %n",
    "UIADD3 UR1, -UR2, %u, %u",
    "IMAD %d, %r, %s, %n",
    "IMAD.U32 %d, %r, 0x10, %n",
    "IMAD.X %d, %r, 0x1, %s, %c",
    "UIMAD UR3, UR1, 0x8, %u",
    "IMAD.WIDE R2, %r, 0x4, %s",
    "IMAD.WIDE.U32 R4, %r, 0x100, %s",
    "LEA %d, %r, %n, %i",
    "LEA %d, %p, %r, %s, %i",
    "ULEA UR0, UR1, %u, %i",
    "LEA.HI %d, %r, %s, %r, %i",
    "LEA.HI.X %d, %r, %s, %r, %i, %c",
    "LEA.HI.X.SX32 %d, %r, %s, %i, %c",
    "SHF.L.U32 %d, %r, %i, %r",
    "SHF.L.U64.HI %d, %r, %i, %r",
    "SHF.R.S32.HI %d, %r, %i, %r",
    "SHF.R.U32.HI %d, %r, %i, %r",
    "SHF.R.S64 %d, %r, %i, %r",
    "USHF.L.U32 UR0, UR3, %i, URZ",
    "LOP3.LUT %d, %r, %s, %r, 0xc0, !PT",
    "LOP3.LUT %d, %r, %s, RZ, 0xfc, !PT",
    "LOP3.LUT %p, %d, %r, %s, RZ, 0x3c, %c",
    "SEL %d, %r, %s, %c",
    "FSEL %d, %r, %n, %c",
    "ISETP.LT.AND %p, PT, %r, %s, %c",
    "ISETP.GE.U32.OR %p, PT, %r, %s, %c",
    "ISETP.NE.AND %p, %p, %r, %s, %c",
    "FADD %d, %r, %n",
    "FMUL %d, -%r, %n",
    "FFMA %d, %r, %n, %n",
    "LDC %d, c[0x0][0x8]",
    "LDC.64 R2, c[0x0][0xc]",
    "ULDC.64 UR2, c[0x0][0x0]",
    "S2R %d, SR_TID.Y",
    "S2UR UR1, SR_CTAID.Z",
    "BRA 0x50",
    "LDS %d, [R10+%o]",
    "LDS.64 R10, [R10.X8+UR5]",
    "LDS.128 R4, [R10+%o]",
    "STS [R10+%o], %r",
    "LDG.E %d, [R10.64+%o]",
    "LDG.E.64 R10, [R10.64]",
    "LDG.E.128 R0, [R10.64+%o]",
    "STG.E [R10.64+%o], %r",
};

// All that an instruction can read or change.
typedef struct {
    _Alignas(LINE_BYTES) uint8_t memory[MEMORY_BYTES];
    SassWarp warp;
    Row registers[ROWS + SHORTCUT_ROWS];
    Row thread_indices[1][3];
    SassBlock block, *cluster[2];
    SassMachine machine;
    Addresses addresses;
    uint32_t constants[4];
    uint32_t lanes;
} World;

static uint64_t seed;

#define ONE_OF(...)                                                                                \
    ((const char *[]){__VA_ARGS__})[random_below(&seed, COUNT_OF(((const char *[]){__VA_ARGS__})))]

static const char *random_operand(char kind) {
    switch (kind) {
    case 'd':
    case 'r':
        return ONE_OF("R0", "R1", "R2", "R3", "RZ");
    case 's':
        return ONE_OF("R0", "R2", "R4", "RZ", "UR2", "c[0x0][0x4]", "0x1", "0x80000003", "-0x7");
    case 'n':
        return ONE_OF("R0", "R1", "-R2", "RZ", "-RZ", "UR1", "-UR1", "-c[0x0][0x0]", "0x21");
    case 'u':
        return ONE_OF("UR0", "UR3", "URZ", "0x13");
    case 'i':
        return ONE_OF("0x0", "0x1", "0x5", "0x1f", "0x20");
    case 'p':
        return ONE_OF("P0", "P1", "PT");
    case 'c':
        return ONE_OF("P0", "!P1", "PT", "!PT");
    default:
        return ONE_OF("0x0", "0x10", "-0x20", "0x200", "0x2");
    }
}

static const char *random_text(const char *pattern) {
    Text text = {0};
    text_add(&text, "%s", ONE_OF("", "", "@P0 ", "@!P2 "));
    for (; *pattern; pattern++) {
        if (*pattern == '%')
            text_add(&text, "%s", random_operand(*++pattern));
        else
            text_add(&text, "%c", *pattern);
    }
    const char *kept = formatted("%s", text_string(&text));
    text_free(&text);
    return kept;
}

static uint32_t random_word(void) {
    static const uint32_t edges[] = {0, 1, 0x7fffffff, 0x80000000, 0xffffffff, 0x7f800000};
    uint32_t which = random_below(&seed, 2 * COUNT_OF(edges));
    return which < COUNT_OF(edges) ? edges[which] : (uint32_t)scramble(++seed);
}

static void fill(void *words, size_t bytes) {
    for (size_t i = 0; i < bytes / sizeof(uint32_t); i++)
        ((uint32_t *)words)[i] = random_word();
}

static void find_nothing_more(Machine *machine, uint64_t address) {
    (void)machine;
    (void)address;
}

// Rows, repeats, columns and scatters, some of which pass the end.
static void choose_addresses(World *world, uint64_t origin) {
    static const int strides[] = {0, 4, 4, 8, 16, -4, 128};
    int stride = strides[random_below(&seed, COUNT_OF(strides))];
    unsigned period = 32U >> random_below(&seed, 3);
    uint32_t scatter = random_below(&seed, 3) ? 1 : 1 + random_below(&seed, 16);
    uint64_t start = random_below(&seed, 4) ? 16 * random_below(&seed, 24) : MEMORY_BYTES - 128;
    for (unsigned lane = 0; lane < SASS_LANES; lane++) {
        uint64_t address =
            origin + start + (int64_t)stride * (lane % period) + 16 * random_below(&seed, scatter);
        world->registers[ADDRESS_ROW][lane] = (uint32_t)address;
        world->registers[ADDRESS_ROW + 1][lane] = (address >> 32) + !random_below(&seed, 300);
    }
}

static void make_world(World *world, Space space) {
    *world =
        (World){.block = {world->cluster, .position = {3, 4, 5}, .shared = world->memory},
                .cluster = {&world->block},
                .warp = {.registers = world->registers, .block = &world->block},
                .machine = {.base = {.shared_bytes = MEMORY_BYTES,
                                     .instruction_count = INSTRUCTIONS,
                                     .cluster_blocks = 1,
                                     .valid_start = (uintptr_t)world->memory,
                                     .valid_bytes = MEMORY_BYTES,
                                     .reach_global = find_nothing_more,
                                     .disturbed = true},
                            .thread_indices = world->thread_indices,
                            .banks = {{(uint8_t *)world->constants, sizeof world->constants}}}};
    uint32_t lanes = random_below(&seed, 2) ? UINT32_MAX : random_word();
    warp_reset(&world->warp, lanes ? lanes : 0xff0);
    fill(world->memory, sizeof world->memory);
    fill(world->registers, ROWS * sizeof(Row));
    fill(world->thread_indices, sizeof world->thread_indices);
    fill(world->constants, sizeof world->constants);
    fill(world->warp.uniforms, 5 * sizeof(uint32_t));
    fill(world->warp.predicates, 3 * sizeof(uint32_t));
    choose_addresses(world, space == SPACE_GLOBAL ? (uintptr_t)world->memory : 0);
}

// `runner` is NULL for the operation alone.
static void run_in(World *world, const Operation *operation, const Runner *runner, bool holds) {
    StoreBuffer buffer = {0};
    Machine *machine = &world->machine.base;
    machine->store_buffer = holds ? &buffer : NULL;
    if (holds)
        store_buffer_write(&buffer, world->memory + 130, "stored before", 13);
    Step step = {operation, machine, &world->warp, .addresses = &world->addresses};
    Shortcut shortcut = shortcut_for(operation, 0, ROWS, machine);
    if (runner)
        runner->run_one(&shortcut, &step);
    else
        operation_run(&step);
    world->lanes = step.lanes;
    store_buffer_commit(&buffer);
    store_buffer_free(&buffer);
    text_free(&machine->fault_text);
}

static bool are_alike(const World *a, const World *b) {
    bool alike = a->lanes == b->lanes && a->machine.base.fault == b->machine.base.fault &&
                 a->addresses.lanes == b->addresses.lanes &&
                 a->addresses.space == b->addresses.space &&
                 a->warp.path_count == b->warp.path_count &&
                 a->warp.paths[0].next == b->warp.paths[0].next &&
                 !memcmp(a->memory, b->memory, sizeof a->memory) &&
                 !memcmp(a->registers, b->registers, (ROWS + 1) * sizeof(Row)) &&
                 !memcmp(a->warp.uniforms, b->warp.uniforms, sizeof a->warp.uniforms) &&
                 !memcmp(a->warp.predicates, b->warp.predicates, sizeof a->warp.predicates);
    FOR_EACH_BIT(lane, alike ? a->addresses.lanes : 0)
        alike &= lane_address(&a->addresses, lane) == lane_address(&b->addresses, lane);
    return alike;
}

// Returns whether it has a shortcut.
static bool check_instruction(const char *text) {
    static const uint8_t encoding[16];
    static World world;
    static World before;
    static World expected;
    Statement statement;
    Instruction instruction = {.text = (char *)text};
    Operation operation;
    REQUIRE(parse_statement(text, encoding, &statement));
    REQUIRE(!describe_statement(&statement, encoding, 90, &instruction));
    keep(instruction.opcode);
    operation_bind(&operation, &statement, &instruction, 90, NULL);
    REQUIRE(!operation.problem);
    make_world(&world, instruction.space);
    before = world;
    bool holds = random_below(&seed, 2);
    run_in(&world, &operation, NULL, holds);
    expected = world;
    for (const Runner *const *runner = usable_runners(); *runner; runner++) {
        world = before;
        run_in(&world, &operation, *runner, holds);
        CHECK_STRING(are_alike(&world, &expected) ? text : "another result", text);
    }
    return shortcut_for(&operation, 0, ROWS, &world.machine.base).form != FORM_GENERAL;
}

TEST(every_shortcut_does_what_its_operation_does) {
    uint64_t tries = number_from_environment("SHORTCUT_TRIES", TRIES);
    for (size_t i = 0; i < COUNT_OF(patterns); i++) {
        bool has_one = false;
        for (uint64_t try = 0; try < tries; try++)
            has_one |= check_instruction(random_text(patterns[i]));
        CHECK_STRING(has_one ? patterns[i] : "no shortcut", patterns[i]);
    }
}
