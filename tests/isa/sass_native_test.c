// Random SASS on random state, as native code and in the interpreter.
#include "isa/sass/lowering/lower.h"
#include "tests/isa/native_check.h"
#include "tests/isa/sass_world.h"

static const char *const patterns[] = {
    "MOV %d, %n",
    "UMOV UR2, %u",
    "SEL %d, %r, %s, %c",
    "USEL UR1, UR0, %u, !UP0",
    "IADD3 %d, %n, %n, %r",
    "IADD3 %d, %p, %p, -%r, %n, %r",
    "IADD3.X %d, %p, ~%r, %s, %r, %c, %c",
    "IADD.64 R2, %p, %w, R4",
    "IADD.64 R2, %w, -R4",
    "UIADD3 UR1, UP0, -UR2, %u, %u",
    "UIADD3.X UR3, UR2, %u, URZ, UP0, !UPT",
    "IADD3 R10, R10, 0x10, RZ",
    "IADD3 R12, R12, 0x10, RZ",
    "IMAD %d, %r, %s, %n",
    "IMAD.X %d, %r, 0x1, %s, %c",
    "IMAD.HI %d, %r, %s, R4",
    "IMAD.HI.U32 %d, %p, %r, %s, R4",
    "IMAD.WIDE R2, %r, %s, -R4",
    "IMAD.WIDE R0, %r, 0x4, %w",
    "IMAD.WIDE.U32.X R4, %p, %r, %s, %w, %c",
    "UIMAD.WIDE UR2, UR1, %u, UR2",
    "LEA %d, %p, -%r, %n, %i",
    "LEA.HI.X %d, %r, %s, %r, %i, %c",
    "LEA.HI.X.SX32 %d, ~%r, %s, %i, %c",
    "ULEA UR0, UR1, %u, %i",
    "LOP3.LUT %d, %r, %s, %r, %x, !PT",
    "LOP3.LUT %p, %d, %r, %s, %r, %x, %c",
    "LOP3.LUT.PAND %p, %d, %r, %s, %r, %x, %c",
    "PLOP3.LUT %p, %p, %c, %c, %c, %x, %x",
    "PLOP3.LUT %p, PT, R0.SIGN, R1.SIGN, R2.SIGN, %x, 0x0",
    "SHF.L.U32 %d, %r, %s, %r",
    "SHF.L.W.U32.HI %d, %r, %s, %r",
    "SHF.L.U64.HI %d, %r, %s, %r",
    "SHF.R.S32.HI %d, %r, %i, %r",
    "SHF.R.U32.HI %d, %r, %r, %r",
    "SHF.R.S64 %d, %r, %s, %r",
    "SHF.R.W.U64 %d, %r, %r, %r",
    "USHF.L.U32 UR0, UR3, %i, URZ",
    "PRMT %d, %r, %x, %r",
    "PRMT %d, %r, 0x5b16, %r",
    "ISETP.%t.AND %p, %p, %r, %s, %c",
    "ISETP.%t.U32.OR %p, PT, %r, %n, %c",
    "ISETP.%t.XOR.EX %p, PT, %r, %s, %c, %c",
    "ISETP.%t.S64.AND %p, PT, %w, R4, %c",
    "UISETP.%t.AND UP0, UPT, UR1, %u, UP0",
    "IMNMX %d, %r, %n, %c",
    "VIMNMX.U32 %d, %r, %s, %c",
    "VIMNMX3.RELU %d, %r, %s, %r, %c",
    "VIADDMNMX %d, %r, %n, %r, %c",
    "IABS %d, %s",
    "POPC %d, %s",
    "SGXT %d, %r, 0x5",
    "SGXT.U32 %d, %r, 0x18",
    "FADD %d, %f, %f",
    "FADD.FTZ.SAT %d, %f, %f",
    "FMUL %d, %f, %f",
    "FMUL.FTZ %d, %f, %f",
    "FFMA %d, %f, %f, %f",
    "FFMA.SAT %d, %f, %f, %f",
    "FMNMX %d, %f, %f, %c",
    "FMNMX.FTZ.NAN %d, %f, %f, %c",
    "FSEL %d, %f, %f, %c",
    "FSETP.%T.AND %p, %p, %f, %f, %c",
    "FSETP.%T.FTZ.OR %p, PT, %f, %f, %c",
    "FSET.BF.%T.AND %d, %f, %f, %c",
    "FCHK %p, %r, %r",
    "MUFU.RCP %d, %f",
    "MUFU.RSQ %d, %f",
    "MUFU.SQRT %d, %f",
    "MUFU.RCP64H %d, %f",
    "MUFU.RSQ64H %d, %f",
    "DADD %w, %W, %W",
    "DMUL %w, %W, %W",
    "DFMA %w, %W, %W, %W",
    "DFMA %w, %w, 1.5, %W",
    "DSETP.%T.AND %p, PT, %W, %W, %c",
    "HADD2.F32 %d, -RZ, R1.H0_H0",
    "HADD2.F32 %d, -RZ, -R2.H1_H1",
    "F2F.F32.F64 %d, %W",
    "F2F.F64.F32 %w, %f",
    "F2F.F16.F32 %d, %f",
    "F2F.BF16.F32 %d, %f",
    "F2FP.BF16.F32.PACK_AB %d, %f, %f",
    "F2FP.F16.F32.PACK_AB %d, %f, %f",
    "FRND %d, %f",
    "FRND.FLOOR %d, %f",
    "F2I.NTZ %d, %f",
    "F2I.CEIL.NTZ %d, %f",
    "F2I.FTZ.U32.TRUNC.NTZ %d, %f",
    "I2F %d, %s",
    "I2F.RP %d, %r",
    "I2F.U32.RP %d, %r",
    "I2FP.F32.U32 %d, %s",
    "I2F.S16 %d, R1.H1_H1",
    "I2F.U8 %d, R1.B2",
    "I2F.F64 %w, %r",
    "I2F.F64.U32 %w, %r",
    "HADD2 %d, %r, -R1.H0_H0",
    "HADD2.BF16_V2 %d, |R2|.H1_H1, %r",
    "HMUL2 %d, %r, %r",
    "HFMA2 %d, %r, %r, -%r",
    "HFMA2.MMA %d, %r, R1.H0_H0, %r",
    "P2R.B1 %d, PR, %r, %x",
    "R2P PR, R1.B2, %x",
    "NOP",
    "S2R %d, SR_TID.Y",
    "S2R %d, SR_LANEID",
    "S2UR UR1, SR_CTAID.Z",
    "CS2R %w, SRZ",
    "LDC %d, c[0x0][0x8]",
    "LDC.64 %w, c[0x0][0xc]",
    "ULDC.64 UR2, c[0x0][0x0]",
    "BSSY B1, 0x50",
    "BSYNC B1",
    "LDS %d, [R10+%o]",
    "LDS R10, [R10+%o]",
    "LDS.S8 %d, [R10+%o]",
    "LDS.U16 %d, [R10]",
    "LDS.64 %w, [R10.X8+UR5]",
    "LDS.128 R4, [R10+%o]",
    "LDS %d, [UR5+0x8]",
    "STS [R10+%o], %r",
    "STS.U8 [R10+%o], %r",
    "STS.64 [R10.X4], %w",
    "STS.128 [R10+%o], R0",
    "LDG.E %d, [R12.64+%o]",
    "LDG.E.S16 %d, [R12.64+%o]",
    "LDG.E.64 R12, [R12.64]",
    "LD.E.128 R0, [R12.64+%o]",
    "STG.E [R12.64+%o], %r",
    "STG.E.U16 [R12.64+%o], %r",
    "STG.E.64 [R12.64], %w",
    "STG.E.128 [R12.64+%o], R4",
    "BRA %b",
};

enum { INSTRUCTIONS = 20 * COUNT_OF(patterns) };

static Instruction *code;
static Operation *operations;
static World world;

static void bind_pattern(const char *pattern, uint32_t index) {
    const char *text = NULL;
    if (strcmp(pattern, "BRA %b") == 0)
        text = random_instruction(formatted("BRA 0x%x", 16 * random_choice(INSTRUCTIONS)));
    else
        text = *pattern ? random_instruction(pattern) : formatted("BRA 0x%x", 16 * (index + 1));
    bind_text(text, &code[index], &operations[index]);
}

static uint32_t *make_frame(NativeFrame *frame) {
    make_world(&world, INSTRUCTIONS);
    frame->warp = (uint8_t *)&world.warp;
    frame->machine = (uint8_t *)&world.machine;
    frame->registers = (uint8_t *)world.registers;
    frame->shared = world.memory;
    frame->threads = UINT32_MAX;
    return &world.warp.paths[0].next;
}

static void interpret(Tally *tallies) {
    SassPath path = world.warp.paths[0];
    Step step = {
        .operation = &operations[path.next], .machine = &world.machine.base, .warp = &world.warp};
    operation_run(&step);
    tally_add(&tallies[path.next], path.lanes, step.lanes);
}

static bool worlds_are_alike(const void *a, const void *b) {
    return are_alike(a, b);
}

TEST(native_sass_does_what_the_interpreter_does) {
    code = keep(NEW_ARRAY(Instruction, INSTRUCTIONS));
    operations = keep(NEW_ARRAY(Operation, INSTRUCTIONS));
    make_world(&world, INSTRUCTIONS);
    SassLowering kernel = {operations, &world.machine, ROWS};
    check_native_code(&(NativeCheck){
        patterns,
        COUNT_OF(patterns),
        "",
        bind_pattern,
        {code, INSTRUCTIONS, SASS_LANES, SASS_ACTIVE_LANES, sass_lower, sass_target_of, &kernel},
        &world,
        sizeof world,
        make_frame,
        interpret,
        worlds_are_alike});
}
