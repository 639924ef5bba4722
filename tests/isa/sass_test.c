#include "isa/sass/decode.h"
#include "isa/sass/recover.h"
#include "tests/support/test.h"

static Instruction decoded(const char *opcode) {
    Instruction instruction = {.opcode = keep(copy_string(opcode)), .pc = 0x100};
    CHECK(sass_decode(&instruction) == NULL);
    return instruction;
}

// The widths that are recovered when `listed` registers are named, as "results <- sources"; P is
// the stand-in predicate.
static const char *widths(const char *opcode, bool first_is_destination, unsigned listed) {
    Instruction instruction = decoded(opcode);
    ListedRegisters registers = {.first_is_destination = first_is_destination};
    for (unsigned i = 0; i < listed; i++)
        operands_add(&registers.registers, (Operand){FILE_VECTOR, 1, (uint16_t)(8 * i)});
    sass_recover_operands(&instruction, &registers);
    Text text = {0};
    const Operands *sides[] = {&instruction.writes, &instruction.reads};
    for (size_t side = 0; side < 2; side++) {
        text_add(&text, "%s", side ? "<-" : "");
        for (const Operand *operand = sides[side]->items;
             operand < sides[side]->items + sides[side]->count; operand++)
            text_add(&text, "%c", operand->file == FILE_PREDICATE ? 'P' : '0' + operand->count);
    }
    return keep(text.items);
}

TEST(operand_widths_follow_from_the_opcode) {
    static const struct {
        const char *opcode;
        bool destination;
        unsigned listed;
        const char *expected;
    } cases[] = {
        {"FFMA", true, 4, "1<-111"},
        {"DFMA", true, 4, "2<-222"},
        {"DSETP.GT.AND", false, 2, "P<-22"},
        {"IMAD.WIDE.U32", true, 4, "2<-112"},
        {"LDG.E.128.CONSTANT", true, 2, "4<-2"},
        {"LDS.U.64", true, 2, "2<-1"},
        {"STG.E.64", false, 2, "<-22"},
        {"STS.128", false, 2, "<-14"},
        {"ATOMG.E.CAS.64.STRONG.GPU", false, 4, "2<-222"},
        {"RED.E.ADD.F64.RN.STRONG.GPU", false, 2, "<-22"},
        {"LDGSTS.E.BYPASS.128", true, 2, "<-12"},
        {"F2F.F64.F32", true, 2, "2<-1"},
        {"F2F.F32.F64", true, 2, "1<-2"},
        {"I2F.F64", true, 2, "2<-1"},
        {"I2F.U64", true, 2, "1<-2"},
        {"F2I.S64.TRUNC", true, 2, "2<-1"},
        {"FRND.F64.FLOOR", true, 2, "2<-2"},
        {"CS2R", true, 1, "2<-"},
        {"CS2R.32", true, 1, "1<-"},
        {"LDSM.16.MT88.4", true, 2, "4<-1"},
        {"STSM.16.M88.2", false, 2, "<-12"},
        {"HMMA.16816.F32.BF16", true, 4, "4<-424"},
        {"HMMA.16816.F16", true, 4, "2<-422"},
        {"HMMA.1688.F32.TF32", true, 4, "4<-424"},
        {"HMMA.884.F32.F32.STEP0", true, 4, "2<-222"},
        {"HMMA.SP.16832.F32", true, 5, "4<-4441"},
        {"IMMA.16832.S8.S8", true, 4, "4<-424"},
        {"DMMA.8x8x4", true, 4, "4<-224"},
        {"SHFL.DOWN", false, 3, "1<-11"},
        {"LOP3.LUT", false, 3, "1P<-11"},
        {"SEL", true, 3, "1<-11P"},
        {"BRX", true, 1, "<-1P"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        CHECK_STRING(widths(cases[i].opcode, cases[i].destination, cases[i].listed),
                     cases[i].expected);
}

TEST(access_sizes_are_right_where_the_tracer_is_wrong) {
    CHECK_EQUAL(decoded("LDG.E.S8").access_bytes, 1);
    CHECK_EQUAL(decoded("LDG.E.S16").access_bytes, 2);
    CHECK_EQUAL(decoded("LDG.E.LTC128B").access_bytes, 4);
    CHECK_EQUAL(decoded("RED.E.ADD.F64.RN").access_bytes, 8);
    CHECK_EQUAL(decoded("RED.E.ADD.F16x2.RN").access_bytes, 4);
    CHECK_EQUAL(decoded("LDG.E.ENL2.256").access_bytes, 32);
    CHECK_EQUAL(decoded("LDSM.16.M88.4").access_bytes, 16);
}

TEST(matrix_shapes_give_their_products) {
    CHECK_EQUAL(decoded("HMMA.16816.F32").mma_products, 2048);
    CHECK_EQUAL(decoded("HMMA.SP.16832.F32").mma_products, 2048);
    CHECK_EQUAL(decoded("HMMA.884.F32.F32.STEP3").mma_products, 256);
    CHECK_EQUAL(decoded("IMMA.16864.S4.S4").mma_products, 4096);
    CHECK_EQUAL(decoded("DMMA.884").mma_type, MMA_FP64);
    CHECK_EQUAL(decoded("QMMA.16832.F32.E4M3.E4M3").mma_type, MMA_FP8);
}

TEST(what_cannot_be_simulated_says_why) {
    static const char *const cases[][2] = {{"FROB.X", "unknown opcode"},
                                           {"FADDX", "unknown opcode"},
                                           {"HMMA.F32", "unknown matrix shape"},
                                           {"LDGMC", "needs memory that several GPUs share"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *problem = sass_decode(&(Instruction){.opcode = keep(copy_string(cases[i][0]))});
        REQUIRE(problem);
        CHECK_CONTAINS(problem, cases[i][1]);
    }
}

TEST(pascal_code_steps_over_its_control_words) {
    CHECK_EQUAL(sass_instruction_size(61, 0x10), 8);
    CHECK_EQUAL(sass_instruction_size(61, 0x18), 16);
    CHECK_EQUAL(sass_instruction_size(70, 0x10), 16);
}
