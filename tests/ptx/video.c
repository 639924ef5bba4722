// The video instructions, most of which compile to sequences. Those of ptxas 13.0 depart from the
// manual in some corners, which are left out: merging into .h1, saturating a negative number that
// is merged, a second operation on numbers of mixed signs, and vmad on unsigned words from 2^31.
#include "tests/ptx/forms.h"

#include <string.h>

// What follows the operand's dot, such as "b2" or "h10"; empty if it has no selector.
static const char *selector_of(const Case *x, const char *operand) {
    const char *at = strstr(x->form->text, operand);
    at += strcspn(at, ".,");
    return *at == '.' ? at + 1 : "";
}

static int64_t field(uint64_t bits, unsigned index, unsigned width, bool is_signed) {
    uint64_t value = bits >> (index * width) & low_bits(width);
    return is_signed ? sign_extend(value, width) : (int64_t)value;
}

static bool is_signed(const Case *x, unsigned operand) {
    return scalar_of(x, operand)->kind == 's';
}

static unsigned width_of(const char *selector) {
    return *selector == 'b' ? 8 : *selector == 'h' ? 16 : 32;
}

static unsigned index_of(const char *selector) {
    return *selector ? (unsigned)(selector[1] - '0') : 0;
}

static __int128 selected(const Case *x, unsigned operand) {
    const char *selector = selector_of(x, operand == A ? "$a" : "$b");
    return field(operand == A ? x->a : x->b, index_of(selector), width_of(selector),
                 is_signed(x, operand));
}

static __int128 operate(const Case *x, __int128 a, __int128 b) {
    const char *name = x->form->opcode;
    if (starts_with(name, "vsh")) {
        b = has(x, "wrap") ? b % 32 : b > 32 ? 32 : b;
        return has(x, "vshl") ? a * ((__int128)1 << b) : a >> b;
    }
    if (starts_with(name, "vavrg"))
        return (a + b + (a + b >= 0)) >> 1;
    if (starts_with(name, "vset"))
        return compares(x, (long double)a, (long double)b);
    if (starts_with(name, "vm"))
        return (a < b) == starts_with(name, "vmin") ? a : b;
    return starts_with(name, "vadd") ? a + b : starts_with(name, "vsub") || a > b ? a - b : b - a;
}

static uint64_t scalar(Case *x) {
    const char *merge = selector_of(x, "$d");
    __int128 value = operate(x, selected(x, A), selected(x, B));
    // The manual gives the intermediate result 34 bits, and does not say what becomes of more.
    if (value != clamped(value, 33, true) && (has(x, "sat") || has(x, "min") || has(x, "max")))
        return undefined(x);
    bool compares_again = has(x, "min") || has(x, "max");
    if ((value < 0 && (*merge ? has(x, "sat") : compares_again && !is_signed(x, D))) ||
        (compares_again && has(x, "vset") && x->c >> 31))
        return undefined(x);
    if (has(x, "sat"))
        value = clamped(value, width_of(merge), is_signed(x, D));
    if (*merge) {
        uint64_t place = low_bits(width_of(merge)) << (index_of(merge) * width_of(merge));
        return (x->c & ~place) | ((uint64_t)value << (index_of(merge) * width_of(merge)) & place);
    }
    if (compares_again)
        return (uint64_t)((value < whole(x, C)) == has(x, "min") ? value : whole(x, C));
    return (uint64_t)value + x->c;
}

static uint64_t multiply_add(Case *x) {
    bool negates_product = strstr(x->form->text, "-$a") != NULL;
    bool negates_addend = strstr(x->form->text, "-$c") != NULL;
    bool signed_product = is_signed(x, A) || is_signed(x, B) || negates_product;
    __int128 product = selected(x, A) * selected(x, B);
    __int128 addend = field(x->c, 0, 32, signed_product);
    if (selected(x, A) > INT32_MAX || addend > INT32_MAX)
        return undefined(x);
    __int128 sum =
        (negates_product ? -product : product) + (negates_addend ? -addend : addend) + has(x, "po");
    sum >>= has(x, "shr7") ? 7 : has(x, "shr15") ? 15 : 0;
    return (uint64_t)(has(x, "sat") ? clamped(sum, 32, signed_product || negates_addend) : sum);
}

// A selector lists from the highest element down, and picks among those of both sources.
static int64_t simd_source(const Case *x, unsigned operand, unsigned count, unsigned index) {
    const char *selector = selector_of(x, operand == A ? "$a" : "$b");
    unsigned place =
        *selector ? (unsigned)(selector[count - index] - '0') : index + operand * count;
    return field(x->b << 32 | x->a, place, 32 / count, is_signed(x, operand));
}

static uint64_t simd(Case *x) {
    unsigned count = strchr(x->form->opcode, '.')[-1] == '4' ? 4 : 2;
    unsigned width = 32 / count;
    const char *mask = selector_of(x, "$d");
    uint64_t result = x->c;
    for (unsigned i = 0; i < count; i++) {
        if (*mask && !memchr(mask, (int)('0' + i), strcspn(mask, ",")))
            continue;
        __int128 value = operate(x, simd_source(x, A, count, i), simd_source(x, B, count, i));
        value = has(x, "sat") ? clamped(value, width, is_signed(x, D)) : value;
        uint64_t place = low_bits(width) << (i * width);
        result = has(x, "add") ? result + (uint64_t)value
                               : (result & ~place) | ((uint64_t)value << (i * width) & place);
    }
    return result;
}

#define SIGNS "<u32.u32.u32|s32.s32.s32|u32.s32.u32|s32.u32.s32>"
#define SOURCES "<$a:1, $b:2|$a:1.b1, $b:2.h1|$a:1.h0, $b:2.b3>"
#define SCALAR "<vadd|vsub|vabsdiff|vmin|vmax>." SIGNS "<|.sat>"
#define SHIFT "<vshl|vshr>.<u32.u32|s32.s32|u32.s32>.u32<|.sat>.<clamp|wrap>"
#define SET ".<u32.u32|s32.s32|s32.u32>.<eq|ne|lt|le|gt|ge>"
#define PAIRS "<vadd2|vsub2|vavrg2|vabsdiff2|vmin2|vmax2>."
#define QUADS "<vadd4|vsub4|vavrg4|vabsdiff4|vmin4|vmax4>."

const Row video_rows[] = {
    {SCALAR " $d:0, " SOURCES, .oracle = scalar},
    {SCALAR ".<add|min|max> $d:0, $a:1.b2, $b:2.h1, $c:0", .oracle = scalar},
    {SCALAR " $d:0.<b1|b3|h0>, $a:1.h1, $b:2.b0, $c:0", .oracle = scalar},
    {SHIFT " $d:0, $a:1<|.b1|.h1>, $b:2", .oracle = scalar},
    {SHIFT ".add $d:0, $a:1.h0, $b:2.b0, $c:0", .oracle = scalar},
    {"vmad." SIGNS "<|.po><|.sat><|.shr7|.shr15> $d:0, $a:1<|.h1>, $b:2.b1, $c:0",
     .oracle = multiply_add},
    {"vmad." SIGNS "<|.sat> $d:0, <-$a:1.h0, $b:2.h1, |$a:1.h0, $b:2.h1, ->$c:0",
     .oracle = multiply_add},
    {"vset" SET " $d:u32, $a:0<|.b2>, $b:1", .oracle = scalar},
    {"vset" SET "<.add $d:u32|.max $d:u32| $d:u32.b2>, $a:0.h1, $b:1.b0, $c:u32", .oracle = scalar},
    {PAIRS SIGNS "<|.sat|.add> <$d:0, $a:1, $b:2|$d:0.h1, $a:1.h21, $b:2.h03>, $c:0",
     .oracle = simd},
    {QUADS SIGNS "<|.sat|.add> <$d:0, $a:1, $b:2|$d:0.b310, $a:1.b0527, $b:2.b6413>, $c:0",
     .oracle = simd},
    {"<vset2|vset4>" SET "<|.add> $d:u32, $a:0, $b:1, $c:u32", .oracle = simd},
    {0},
};
