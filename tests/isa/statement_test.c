#include "isa/sass/statement.h"
#include "tests/support/test.h"

static const uint8_t encoding[16] = {[4] = 0x00, 0x00, 0xc0, 0x3f};

static Statement parsed(const char *text) {
    Statement statement;
    CHECK(parse_statement(text, encoding, &statement));
    return statement;
}

TEST(a_guarded_load_keeps_its_register_and_negative_offset) {
    Statement load = parsed("@!P2 LDG.E.64 R2, desc[UR4][R6.64+-0x10]");
    CHECK_STRING(load.opcode, "LDG.E.64");
    CHECK(load.guard.inverted && load.guard.reg == 2);
    CHECK_EQUAL(load.count, 2);
    CHECK(load.terms[1].kind == TERM_ADDRESS && load.terms[1].reg == 6);
    CHECK_EQUAL(load.terms[1].uniform, ZERO_REGISTER);
    CHECK_EQUAL(load.terms[1].value, (uint64_t)-16);
}

TEST(operands_keep_their_signs_banks_and_encoded_bits) {
    Statement fma = parsed("FFMA R0, -|R1|.reuse, c[0x3][0x160], 1.5");
    CHECK(fma.terms[1].negated && fma.terms[1].absolute && fma.terms[1].reused);
    CHECK(fma.terms[2].kind == TERM_CONSTANT && fma.terms[2].bank == 3);
    CHECK_EQUAL(fma.terms[2].value, 0x160);
    CHECK_EQUAL(fma.terms[3].value, 0x3fc00000);
}

TEST(the_barriers_that_depbar_lists_are_waited_for) {
    Statement wait = parsed("DEPBAR.LE SB0, 0x0, {4,1}");
    CHECK_EQUAL(wait.count, 2);
    Instruction instruction = {0};
    CHECK(describe_statement(&wait, encoding, 80, &instruction) == NULL);
    keep(instruction.opcode);
    CHECK_EQUAL(instruction.control.wait_mask, 0x12);
}

TEST(text_that_is_not_understood_is_refused) {
    static const char *const cases[] = {"MOV R0, R1.NEW", "LDS R0, [R1+", "@R0 EXIT",
                                        "FADD R0, |R1, R2", "DEPBAR.LE SB0, 0x0, {6}"};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Statement statement;
        CHECK(!parse_statement(cases[i], encoding, &statement));
    }
}
