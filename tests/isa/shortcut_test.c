// Random instructions on random state, once by their operation and once by each runner.
#include "tests/isa/sass_world.h"

enum { INSTRUCTIONS = 8, TRIES = 150 };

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
    "LDG.E %d, [R12.64+%o]",
    "LDG.E.64 R12, [R12.64]",
    "LDG.E.128 R0, [R12.64+%o]",
    "STG.E [R12.64+%o], %r",
};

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

// Returns whether it has a shortcut.
static bool check_instruction(const char *text) {
    static World world;
    static World before;
    static World expected;
    Instruction instruction;
    Operation operation;
    bind_text(text, &instruction, &operation);
    make_world(&world, INSTRUCTIONS);
    before = world;
    bool holds = random_choice(2);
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
            has_one |= check_instruction(random_instruction(patterns[i]));
        CHECK_STRING(has_one ? patterns[i] : "no shortcut", patterns[i]);
    }
}
