// Comparison and selection.
#include "tests/ptx/forms.h"

#include <string.h>

static long double number(const Case *x, unsigned operand) {
    return scalar_of(x, operand)->kind == 'f' ? real(x, operand) : (long double)whole(x, operand);
}

static bool combined(const Case *x, bool holds) {
    bool other = x->c != (strstr(x->form->text, "!$c") != NULL);
    return has(x, "and")   ? holds && other
           : has(x, "or")  ? holds || other
           : has(x, "xor") ? holds != other
                           : holds;
}

static bool holds_for_half(const Case *x, unsigned half) {
    Case one = *x;
    one.a = x->a >> (16 * half) & 0xffff;
    one.b = x->b >> (16 * half) & 0xffff;
    return combined(x, compares(x, real(&one, A), real(&one, B)));
}

static bool has_pairs(const Case *x) {
    return x->form->operands[A].packed > x->form->operands[D].packed;
}

static uint64_t set(Case *x) {
    if (has_pairs(x))
        return (holds_for_half(x, 0) ? 0xffff : 0) | (holds_for_half(x, 1) ? 0xffff0000 : 0);
    if (!combined(x, compares(x, number(x, A), number(x, B))))
        return 0;
    return scalar_of(x, D)->kind == 'f' ? encode(scalar_of(x, D), 1, 'n') : UINT64_MAX;
}

static uint64_t set_predicates(Case *x) {
    if (has_pairs(x)) {
        x->p = holds_for_half(x, 1);
        return holds_for_half(x, 0);
    }
    bool holds = compares(x, number(x, A), number(x, B));
    x->p = combined(x, !holds);
    return combined(x, holds);
}

static uint64_t choose(Case *x) {
    return (has(x, "selp") ? x->c != 0 : number(x, C) >= 0) ? x->a : x->b;
}

#define ORDERED "<eq|ne|lt|le|gt|ge>"
#define UNSIGNED "<eq|ne|lt|le|gt|ge|lo|ls|hi|hs>"
#define ANY "<eq|ne|lt|le|gt|ge|equ|neu|ltu|leu|gtu|geu|num|nan>"
#define JOINED "<and|or|xor>"
#define SET " $d:0, $a, $b"
#define SETP " $d:pred|$p:pred, $a, $b"
#define TYPES "<b16|b32|b64|u16|u32|u64|s16|s32|s64|f32|f64>"

const Row comparison_rows[] = {
    {"setp.<eq|ne>.<b16|b32|b64>" SETP, .oracle = set_predicates},
    {"setp." UNSIGNED ".<u16|u32|u64>" SETP, .oracle = set_predicates},
    {"setp." ORDERED ".<s16|s32|s64>" SETP, .oracle = set_predicates},
    {"setp." ANY ".<f32|ftz.f32|f64|f16x2|ftz.f16x2|bf16x2@90>" SETP, .oracle = set_predicates},
    {"setp." ANY ".<f16|ftz.f16|bf16@90> $d:pred, $a, $b", .oracle = set_predicates},
    {"setp.lt." JOINED ".<u16|s32|u64|s64|f32|f64|f16x2|bf16x2@90>" SETP ", <|!>$c:pred",
     .oracle = set_predicates},
    {"setp.geu." JOINED ".<f16|bf16@90> $d:pred, $a, $b, <|!>$c:pred", .oracle = set_predicates},
    {"set.<eq|ne>.<u32|s32|f32|f16|bf16@90>.<b16|b32|b64>" SET, .oracle = set},
    {"set." ORDERED ".<u32|f32|f16|bf16@90>.<u16|u32|u64|s16|s32|s64>" SET, .oracle = set},
    {"set." ANY ".<u32|f32|f16|bf16@90>.<f32|f64>" SET, .oracle = set},
    {"set." ANY ".<u32|f16|bf16@90>.f16" SET, .oracle = set},
    {"set." ANY ".<ftz.u32.f32|ftz.f32.f32|ftz.f16.f32|ftz.f16.f16|u16.f16|ftz.s32.f16|s16.bf16@90|"
     "u32.bf16@90>" SET,
     .oracle = set},
    {"set." ANY
     ".<f16x2.f16x2|ftz.f16x2.f16x2|u32.f16x2|ftz.s32.f16x2|bf16x2.bf16x2@90|u32.bf16x2@90>" SET,
     .oracle = set},
    {"set.gt." JOINED ".<u32.s32|f32.u64|s32.f32|f32.f64|f16.f16|u32.f16x2|f16x2.f16x2|bf16.f32@90|"
     "bf16x2.bf16x2@90>" SET ", <|!>$c:pred",
     .oracle = set},
    {"selp." TYPES " $d, $a, $b, $c:pred", .oracle = choose},
    {"slct." TYPES ".<s32|f32> $d:0, $a:0, $b:0, $c", .oracle = choose},
    {"slct.ftz." TYPES ".f32 $d:0, $a:0, $b:0, $c", .oracle = choose},
    {0},
};
