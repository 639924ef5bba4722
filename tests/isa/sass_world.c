#include "tests/isa/sass_world.h"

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
    case 'f':
        return ONE_OF("R0", "R1", "-R2", "|R3|", "-|R1|", "RZ", "UR1", "-c[0x0][0x0]");
    case 'w':
        return ONE_OF("R0", "R2", "R4");
    case 'W':
        return ONE_OF("R0", "-R2", "|R4|", "RZ", "UR2", "c[0x0][0x8]");
    case 't':
        return ONE_OF("LT", "EQ", "LE", "GT", "NE", "GE");
    case 'T':
        return ONE_OF("LT", "EQ", "NE", "GE", "NUM", "NAN", "LTU", "NEU", "GEU");
    case 'x':
        return formatted("0x%x", random_choice(256));
    case 'i':
        return ONE_OF("0x0", "0x1", "0x5", "0x1f", "0x20");
    case 'p':
        return ONE_OF("P0", "P1", "PT");
    case 'c':
        return ONE_OF("P0", "!P1", "PT", "!PT", "UP0");
    default:
        return ONE_OF("0x0", "0x10", "-0x20", "0x200", "0x2");
    }
}

const char *random_instruction(const char *pattern) {
    return formatted("%s%s", ONE_OF("", "", "", "@P0 ", "@!P2 "),
                     expand_pattern(pattern, random_operand));
}

void bind_text(const char *text, Instruction *instruction, Operation *operation) {
    static const uint8_t encoding[16];
    Statement statement;
    *instruction = (Instruction){.text = (char *)text};
    bool is_bound = parse_statement(text, encoding, &statement) &&
                    !describe_statement(&statement, encoding, 90, instruction);
    keep(instruction->opcode);
    if (is_bound)
        operation_bind(operation, &statement, instruction, 90, NULL);
    CHECK_STRING(is_bound && !operation->problem ? text : "refused", text);
    REQUIRE(is_bound);
}

static void find_nothing_more(Machine *machine, uint64_t address) {
    (void)machine;
    (void)address;
}

void make_world(World *world, uint32_t instructions) {
    uint32_t shared_start = random_choice(4) ? 0 : 128;
    *world =
        (World){.block = {world->cluster, .position = {3, 4, 5}, .shared = world->memory},
                .cluster = {&world->block},
                .warp = {.registers = world->registers,
                         .block = &world->block,
                         .thread_indices = world->thread_indices},
                .machine = {.base = {.shared_bytes = MEMORY_BYTES,
                                     .shared_start = shared_start,
                                     .system_shared_bytes = random_choice(2) * shared_start / 2,
                                     .instruction_count = instructions,
                                     .cluster_blocks = 1,
                                     .valid.start = (uintptr_t)world->memory,
                                     .valid.bytes = MEMORY_BYTES,
                                     .reach_global = find_nothing_more,
                                     .disturbed = true},
                            .banks = {{(uint8_t *)world->constants, sizeof world->constants}}}};
    warp_reset(&world->warp, (uint32_t)random_lanes(SASS_LANES), 0);
    fill_with_random_words(world->memory, sizeof world->memory);
    fill_with_random_words(world->registers, ROWS * sizeof(Row));
    fill_with_random_words(world->thread_indices, sizeof world->thread_indices);
    fill_with_random_words(world->constants, sizeof world->constants);
    fill_with_random_words(world->warp.uniforms, 5 * sizeof(uint32_t));
    fill_with_random_words(world->warp.predicates, 3 * sizeof(uint32_t));
    world->warp.predicates[FIRST_UNIFORM_PREDICATE] = 0 - random_choice(2);
    choose_addresses(world->registers[SHARED_ADDRESS_ROW], SASS_LANES, 0);
    choose_addresses(world->registers[GLOBAL_ADDRESS_ROW], SASS_LANES, (uintptr_t)world->memory);
}

bool are_alike(const World *a, const World *b) {
    bool alike = a->lanes == b->lanes && a->machine.base.fault == b->machine.base.fault &&
                 a->addresses.lanes == b->addresses.lanes &&
                 a->addresses.space == b->addresses.space &&
                 a->warp.path_count == b->warp.path_count &&
                 a->warp.paths[0].next == b->warp.paths[0].next &&
                 !memcmp(a->memory, b->memory, sizeof a->memory) &&
                 !memcmp(a->registers, b->registers, (ROWS + 1) * sizeof(Row)) &&
                 !memcmp(a->warp.convergence, b->warp.convergence, sizeof a->warp.convergence) &&
                 !memcmp(a->warp.uniforms, b->warp.uniforms, sizeof a->warp.uniforms) &&
                 !memcmp(a->warp.predicates, b->warp.predicates, sizeof a->warp.predicates);
    FOR_EACH_BIT(lane, alike ? a->addresses.lanes : 0)
        alike &= lane_address(&a->addresses, lane) == lane_address(&b->addresses, lane);
    return alike;
}
