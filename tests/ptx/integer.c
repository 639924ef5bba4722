// Integer arithmetic, logic, shifts and moves.
#include "tests/ptx/forms.h"

static unsigned width(const Case *x) {
    return scalar_of(x, A)->bits;
}

static uint64_t saturated(const Case *x, __int128 value) {
    return (uint64_t)(has(x, "sat") ? clamped(value, 32, true) : value);
}

static uint64_t add(Case *x) {
    return saturated(x, has(x, "sub") ? whole(x, A) - whole(x, B) : whole(x, A) + whole(x, B));
}

static __int128 product(const Case *x) {
    unsigned __int128 full = (unsigned __int128)whole(x, A) * (unsigned __int128)whole(x, B);
    return has(x, "hi") ? (__int128)full >> width(x) : (__int128)full;
}

static __int128 addend(const Case *x) {
    return scalar_of(x, C) ? whole(x, C) : 0;
}

static uint64_t multiply(Case *x) {
    return has(x, "sat") ? saturated(x, product(x) + addend(x))
                         : (uint64_t)product(x) + (uint64_t)addend(x);
}

static int64_t low_24_bits(const Case *x, uint64_t bits) {
    return has(x, "s32") ? sign_extend(bits & 0xffffff, 24) : (int64_t)(bits & 0xffffff);
}

static uint64_t multiply_24(Case *x) {
    int64_t full = low_24_bits(x, x->a) * low_24_bits(x, x->b);
    return saturated(x, (has(x, "hi") ? full >> 16 : full) + addend(x));
}

static uint64_t sum_of_difference(Case *x) {
    __int128 difference = whole(x, A) - whole(x, B);
    return x->c + (uint64_t)(difference < 0 ? -difference : difference);
}

static uint64_t divide(Case *x) {
    if (!x->b)
        return undefined(x);
    return (uint64_t)(has(x, "div") ? whole(x, A) / whole(x, B) : whole(x, A) % whole(x, B));
}

static uint64_t negate(Case *x) {
    return (uint64_t)(has(x, "neg") || whole(x, A) < 0 ? -whole(x, A) : whole(x, A));
}

static uint64_t min_max(Case *x) {
    __int128 best = (whole(x, A) < whole(x, B)) == has(x, "min") ? whole(x, A) : whole(x, B);
    return (uint64_t)(has(x, "relu") && best < 0 ? 0 : best);
}

static uint64_t count(Case *x) {
    uint64_t bits = (uint64_t)(whole(x, A) < 0 ? ~whole(x, A) : whole(x, A));
    unsigned length = bits ? 64 - (unsigned)__builtin_clzll(bits) : 0;
    if (!has(x, "bfind"))
        return has(x, "popc") ? count_bits(bits) : width(x) - length;
    return !length ? UINT32_MAX : has(x, "shiftamt") ? width(x) - length : length - 1;
}

static uint64_t find_nth(Case *x) {
    int64_t offset = (int32_t)x->c;
    if (x->b > 31 || offset == INT32_MIN)
        return undefined(x);
    if (!offset)
        return x->a >> x->b & 1 ? x->b : UINT32_MAX;
    int64_t left = offset < 0 ? -offset : offset;
    for (uint64_t at = x->b; at < 32; at += offset < 0 ? UINT64_MAX : 1) {
        if (x->a >> at & 1 && !--left)
            return at;
    }
    return UINT32_MAX;
}

static uint64_t reverse(Case *x) {
    uint64_t result = 0;
    for (unsigned i = 0; i < width(x); i++)
        result = result << 1 | (x->a >> i & 1);
    return result;
}

static uint64_t extract_field(Case *x) {
    uint64_t top = width(x) - 1;
    if (x->b > 255 || x->c > 255)
        return undefined(x);
    uint64_t sign =
        scalar_of(x, A)->kind == 's' && x->c && x->a >> min_u64(x->b + x->c - 1, top) & 1;
    uint64_t result = 0;
    for (uint64_t i = 0; i <= top; i++)
        result |= (i < x->c && x->b + i <= top ? x->a >> (x->b + i) & 1 : sign) << i;
    return result;
}

static uint64_t insert_field(Case *x) {
    if (x->c > 255 || x->e > 255)
        return undefined(x);
    uint64_t result = x->b;
    for (uint64_t i = 0; i < x->e && x->c + i < width(x); i++)
        result = (result & ~bit((unsigned)(x->c + i))) | (x->a >> i & 1) << (x->c + i);
    return result;
}

static unsigned limited(const Case *x, uint64_t amount) {
    return (unsigned)(has(x, "wrap") ? amount % 32 : min_u64(amount, 32));
}

static uint64_t extend(Case *x) {
    unsigned bits = limited(x, x->b);
    uint64_t kept = x->a & low_bits(bits);
    return bits && has(x, "s32") ? (uint64_t)sign_extend(kept, bits) : kept;
}

static uint64_t mask(Case *x) {
    return low_bits(limited(x, x->b)) << limited(x, x->a);
}

static int64_t part(uint64_t word, unsigned index, unsigned bits, const Scalar *scalar) {
    uint64_t value = word >> (index * bits) & low_bits(bits);
    return scalar->kind == 's' ? sign_extend(value, bits) : (int64_t)value;
}

static uint64_t dot_product(Case *x) {
    unsigned terms = has(x, "dp4a") ? 4 : 2;
    uint64_t sum = x->c;
    for (unsigned i = 0; i < terms; i++)
        sum += (uint64_t)(part(x->a, i, 32 / terms, scalar_of(x, A)) *
                          part(x->b, i + (has(x, "hi") ? 2 : 0), 8, scalar_of(x, B)));
    return sum;
}

// The carry comes in from e + e, or from 0 - e, and goes out to p.
static uint64_t with_carry(Case *x) {
    uint64_t field = low_bits(width(x));
    bool takes_carry = has(x, "addc") || has(x, "subc") || has(x, "madc");
    if (has(x, "sub") || has(x, "subc")) {
        __int128 difference = (__int128)x->a - x->b - (takes_carry && x->e);
        x->p = difference < 0 ? UINT32_MAX : 0;
        return (uint64_t)difference;
    }
    bool multiplies = scalar_of(x, C) != NULL;
    __int128 sum = multiplies ? (product(x) & field) + x->c : (__int128)x->a + x->b;
    sum += takes_carry ? x->e >> 31 : 0;
    x->p = (uint64_t)(sum >> width(x));
    return (uint64_t)sum;
}

static uint64_t logic(Case *x) {
    if (has(x, "cnot") || (has(x, "not") && has(x, "pred")))
        return !x->a;
    return has(x, "and")   ? x->a & x->b
           : has(x, "or")  ? x->a | x->b
           : has(x, "xor") ? x->a ^ x->b
                           : ~x->a;
}

// The table is 0x6b.
static uint64_t three_way_logic(Case *x) {
    uint64_t result = 0;
    for (unsigned i = 0; i < 32; i++)
        result |=
            (UINT64_C(0x6b) >> ((x->a >> i & 1) << 2 | (x->b >> i & 1) << 1 | (x->c >> i & 1)) & 1)
            << i;
    x->p = has(x, "or") ? result || x->e : result && x->e;
    return result;
}

static uint64_t funnel_shift(Case *x) {
    uint64_t pair = x->b << 32 | x->a;
    return has(x, "l") ? pair << limited(x, x->c) >> 32 : pair >> limited(x, x->c);
}

static uint64_t shift(Case *x) {
    uint64_t distance = min_u64(x->b, width(x));
    return (uint64_t)(has(x, "shl") ? (__int128)((unsigned __int128)x->a << distance)
                                    : whole(x, A) >> distance);
}

static uint64_t permute(Case *x) {
    static const struct {
        const char *mode;
        uint16_t selectors[4];
    } modes[] = {
        {"f4e", {0x3210, 0x4321, 0x5432, 0x6543}}, {"b4e", {0x5670, 0x6701, 0x7012, 0x0123}},
        {"rc8", {0x0000, 0x1111, 0x2222, 0x3333}}, {"ecl", {0x3210, 0x3211, 0x3222, 0x3333}},
        {"ecr", {0x0000, 0x1110, 0x2210, 0x3210}}, {"rc16", {0x1010, 0x3232, 0x1010, 0x3232}}};
    uint64_t selectors = x->c;
    for (size_t i = 0; i < COUNT_OF(modes); i++)
        selectors = has(x, modes[i].mode) ? modes[i].selectors[x->c % 4] : selectors;
    uint64_t result = 0;
    for (unsigned i = 0; i < 4; i++, selectors >>= 4) {
        uint64_t byte = (x->b << 32 | x->a) >> (selectors % 8 * 8) & 0xff;
        result |= (selectors & 8 ? byte / 128 * 0xff : byte) << (8 * i);
    }
    return result;
}

static uint64_t move(Case *x) {
    return element_at(&x->warp[x->lane].of[A], scalar_of(x, D), x->index);
}

static uint64_t first_or_second(Case *x) {
    return x->c ? x->a : x->b;
}

static uint64_t indexed_branch(Case *x) {
    return (const uint64_t[]){x->b, x->b + 1, ~x->b, 7}[x->a % 4];
}

static uint64_t unchanged(Case *x) {
    return x->a;
}

#define TYPES "<u16|u32|u64|s16|s32|s64>"
#define WORDS "<u32|s32|u64|s64>"
#define CARRY_IN "add.cc.u32 t0, $e:u32, $e; !"
#define BORROW_IN "sub.cc.u32 t0, 0, $e:u32; !"

const Row integer_rows[] = {
    {"<add|sub>." TYPES " $d, $a, $b", .oracle = add},
    {"<add|sub>.sat.s32 $d, $a, $b", .oracle = add},
    {"@90 add.<u16x2|s16x2> $d, $a, $b", .oracle = add},
    {"mul.<hi|lo>." TYPES " $d, $a, $b", .oracle = multiply},
    {"mul.wide.<u16|u32|s16|s32> $d:w, $a, $b", .oracle = multiply},
    {"mad.<hi|lo>." TYPES " $d, $a, $b, $c", .oracle = multiply},
    {"mad.wide.<u16|u32|s16|s32> $d:w, $a, $b, $c:w", .oracle = multiply},
    {"mad.hi.sat.s32 $d, $a, $b, $c", .oracle = multiply},
    {"mul24.<hi|lo>.<u32|s32> $d, $a, $b", .oracle = multiply_24},
    {"mad24.<hi.u32|hi.s32|lo.u32|lo.s32|hi.sat.s32> $d, $a, $b, $c", .oracle = multiply_24},
    {"sad." TYPES " $d, $a, $b, $c", .oracle = sum_of_difference},
    {"<div|rem>." TYPES " $d, $a, $b", .oracle = divide},
    {"<abs|neg>.<s16|s32|s64> $d, $a", .oracle = negate},
    {"<min|max>." TYPES " $d, $a, $b", .oracle = min_max},
    {"@90 <min|max>.<u16x2|s16x2|relu.s16x2|relu.s32> $d, $a, $b", .oracle = min_max},
    {"<popc|clz>.<b32|b64> $d:u32, $a", .oracle = count},
    {"bfind<|.shiftamt>." WORDS " $d:u32, $a", .oracle = count},
    {"fns.b32 $d, $a, $b, $c", .oracle = find_nth},
    {"brev.<b32|b64> $d, $a", .oracle = reverse},
    {"bfe." WORDS " $d, $a, $b:u32, $c:u32", .oracle = extract_field},
    {"bfi.<b32|b64> $d, $a, $b, $c:u32, $e:u32", .oracle = insert_field},
    {"szext.<clamp|wrap>.<u32|s32> $d, $a, $b", .oracle = extend},
    {"bmsk.<clamp|wrap>.b32 $d, $a, $b", .oracle = mask},
    {"<dp4a|dp2a.lo|dp2a.hi>.<u32|s32>.<u32|s32> $d, $a:0, $b:1, $c", .oracle = dot_product},
    {CARRY_IN "<add|addc>.cc." WORDS " $d, $a, $b; addc.u32 $p:u32, 0, 0", .oracle = with_carry},
    {BORROW_IN "<sub|subc>.cc." WORDS " $d, $a, $b; subc.u32 $p:u32, 0, 0", .oracle = with_carry},
    {CARRY_IN "<mad|madc>.<hi|lo>.cc." WORDS " $d, $a, $b, $c; addc.u32 $p:u32, 0, 0",
     .oracle = with_carry},
    {CARRY_IN "addc." WORDS " $d, $a, $b", .oracle = with_carry},
    {BORROW_IN "subc." WORDS " $d, $a, $b", .oracle = with_carry},
    {CARRY_IN "madc.<hi|lo>." WORDS " $d, $a, $b, $c", .oracle = with_carry},
    {"<and|or|xor>.<pred|b16|b32|b64> $d, $a, $b", .oracle = logic},
    {"<not.pred|not.b16|not.b32|not.b64|cnot.b16|cnot.b32|cnot.b64> $d, $a", .oracle = logic},
    {"lop3.b32 $d, $a, $b, $c, 0x6b", .oracle = three_way_logic},
    {"lop3.<or|and>.b32 $d|$p:pred, $a, $b, $c, 0x6b, $e:pred", .oracle = three_way_logic},
    {"shf.<l|r>.<clamp|wrap>.b32 $d, $a, $b, $c", .oracle = funnel_shift},
    {"shl.<b16|b32|b64> $d, $a, $b:u32", .oracle = shift},
    {"shr.<b16|b32|b64|u16|u32|u64|s16|s32|s64> $d, $a, $b:u32", .oracle = shift},
    {"prmt.b32<|.f4e|.b4e|.rc8|.ecl|.ecr|.rc16> $d, $a, $b, $c", .oracle = permute},
    {"mov.<pred|b16|b32|b64|u16|u32|u64|s16|s32|s64|f32|f64> $d, $a", .oracle = move},
    {"mov.<b16 $d, $a:b8*2|b32 $d, $a:b16*2|b32 $d, $a:b8*4|b64 $d, $a:b32*2|b64 $d, $a:b16*4|b128 "
     "$d, $a:b64*2>",
     .oracle = move},
    {"mov.<b16 $d:b8*2|b32 $d:b16*2|b32 $d:b8*4|b64 $d:b32*2|b64 $d:b16*4|b128 $d:b64*2>, $a",
     .oracle = move},
    {"mov.b32 $d, $a; @$c:pred bra done; mov.b32 $d, $b; done: bra.uni end; trap; end: mov.b32 t0, "
     "0",
     .oracle = first_or_second},
    {"and.b32 t0, $a, 3; targets: .branchtargets L0, L1, L2, L3; brx.idx t0, targets; "
     "L0: mov.b32 $d, $b; bra end; L1: add.u32 $d, $b, 1; bra end; L2: not.b32 $d, $b; bra end; "
     "L3: mov.b32 $d, 7; end: mov.b32 t0, 0",
     .oracle = indexed_branch},
    {"mov.b32 $d, $a; <nanosleep.u32 20|pmevent 3|pmevent.mask "
     "5|griddepcontrol.wait@90|griddepcontrol.launch_dependents@90>",
     .oracle = unchanged},
    {0},
};
