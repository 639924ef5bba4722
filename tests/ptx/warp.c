// Instructions that work across a warp or a block, and asynchronous copies. A block is one warp.
#include "tests/ptx/forms.h"

#include <math.h>
#include <string.h>

static uint64_t of_lane(const Case *x, unsigned lane, unsigned operand) {
    return element_at(&x->warp[lane].of[operand], scalar_of(x, operand), 0);
}

// Forms with a mask in a register run in two halves of the warp.
static uint32_t members(const Case *x) {
    return strstr(x->form->text, "0xffff, t3") ? 0xffffU << (x->lane & 16) : UINT32_MAX;
}

static uint64_t shuffle(Case *x) {
    int lane = (int)x->lane;
    int distance = (int)(x->b & 31);
    int fixed = (int)(x->c >> 8 & 31);
    int limit = (lane & fixed) | ((int)(x->c & 31) & ~fixed);
    int from = has(x, "up")     ? lane - distance
               : has(x, "down") ? lane + distance
               : has(x, "bfly") ? lane ^ distance
                                : (lane & fixed) | (distance & ~fixed);
    x->p = has(x, "up") ? from >= limit : from <= limit;
    unsigned source = x->p ? (unsigned)from : x->lane;
    return members(x) >> source & 1 ? of_lane(x, source, A) : undefined(x);
}

// Most warps would otherwise never agree.
static void make_lanes_alike(const Form *form, Inputs *inputs, uint64_t random) {
    set_element(&inputs->of[A], form->operands[A].scalar, 0,
                (random % 40 == 0) * (form->operands[A].scalar->bits == 64 ? bit(40) : 1));
}

static uint32_t lanes_with(const Case *x, uint64_t value) {
    uint32_t lanes = 0;
    FOR_EACH_BIT(lane, members(x))
        lanes |= (uint32_t)(of_lane(x, (unsigned)lane, A) == value) << lane;
    return lanes;
}

static uint64_t vote(Case *x) {
    uint32_t ballot = lanes_with(x, !strstr(x->form->text, "!$a"));
    if (has(x, "ballot") || has(x, "popc"))
        return has(x, "popc") ? count_bits(ballot) : ballot;
    return has(x, "any") || has(x, "or") ? ballot != 0
                                         : ballot == members(x) || (has(x, "uni") && !ballot);
}

static uint64_t match(Case *x) {
    x->p = lanes_with(x, x->a) == members(x);
    return has(x, "any") || x->p ? lanes_with(x, x->a) : 0;
}

static uint64_t reduce_floats(Case *x) {
    long double best = NAN;
    FOR_EACH_BIT(lane, members(x)) {
        long double value = decode(scalar_of(x, A), of_lane(x, (unsigned)lane, A));
        value = has(x, "abs") ? fabsl(value) : value;
        if (isnan(value) && has(x, "NaN"))
            return rounded(x, NAN);
        bool is_less = value < best || (value == best && signbit(value));
        best = !isnan(value) && (isnan(best) || is_less == has(x, "min")) ? value : best;
    }
    return rounded(x, best);
}

static uint64_t reduce(Case *x) {
    uint64_t bias = has(x, "s32") ? bit(31) : 0;
    uint64_t total = x->a;
    FOR_EACH_BIT(lane, members(x) & ~bit(x->lane)) {
        uint64_t value = of_lane(x, (unsigned)lane, A);
        total = has(x, "add")                                        ? total + value
                : has(x, "and")                                      ? total & value
                : has(x, "or")                                       ? total | value
                : has(x, "xor")                                      ? total ^ value
                : ((value ^ bias) < (total ^ bias)) == has(x, "min") ? value
                                                                     : total;
    }
    return total;
}

static uint64_t all_lanes(Case *x) {
    (void)x;
    return UINT32_MAX;
}

// Which lane is elected is not defined, so the form votes on it and compares.
static uint64_t one(Case *x) {
    (void)x;
    return 1;
}

static uint64_t from_next_lane(Case *x) {
    return of_lane(x, x->lane ^ 1, A);
}

static uint64_t lane_register(Case *x) {
    const char *name = strchr(x->form->text, '%');
    uint64_t lower = low_bits(x->lane);
    return ends_with(name, "id")    ? x->lane
           : ends_with(name, "_eq") ? bit(x->lane)
           : ends_with(name, "_lt") ? lower
           : ends_with(name, "_le") ? 2 * lower + 1
           : ends_with(name, "_ge") ? ~lower
                                    : ~lower << 1;
}

static uint64_t sum_from_target(Case *x) {
    return (uint32_t)(x->b + (x->a % 3 == 0 ? 111 : x->a % 3 == 1 ? 110 : 100));
}

// The source is the input a, at its address.
static uint64_t copy_async(Case *x) {
    size_t bytes = 4 * (size_t)x->form->operands[M].registers;
    size_t read = strstr(x->form->text, "$b") ? x->warp[x->lane].of[B].bytes[0] % (bytes + 1)
                  : x->c                      ? 0
                                              : bytes;
    Value copied = {0};
    memcpy(copied.bytes, x->warp[x->lane].of[A].bytes, read);
    x->m = element_at(&copied, scalar_of(x, M), x->index);
    return 0;
}

static void limit_source_size(const Form *form, Inputs *inputs, uint64_t random) {
    set_element(&inputs->of[B], type_named("u32").scalar, 0,
                random % (4 * form->operands[M].registers + 1));
}

#define HALVES "mov.u32 t3, %laneid; and.b32 t3, t3, 16; shl.b32 t3, 0xffff, t3; !"
#define IN_WARP(text, function, adjustment)                                                        \
    {text ", -1", .oracle = function, .needs_warp = true, .adjust = adjustment}, {                 \
        HALVES text ", t3", .oracle = function, .needs_warp = true, .adjust = adjustment           \
    }
#define BARRIER "<barrier|barrier.cta|bar>"
#define NUMBERED "mov.u32 t2, %ctaid.y; add.u32 t3, t2, 32; add.u32 t2, t2, 3; "
#define EXCHANGE(barrier)                                                                          \
    "mov.u32 t0, %tid.x; .shared .u32 words[32]; mov.u32 t1, words; mad.lo.u32 t0, t0, 4, "        \
    "t1; " NUMBERED "st.shared.u32 [t0], $a:u32; !" barrier                                        \
    "; xor.b32 t0, t0, 4; ld.shared.u32 $d:u32, [t0]"
#define COPY                                                                                       \
    "<cp.async.ca.shared.global|cp.async.ca.shared::cta.global.L2::128B|cp.async.ca.shared."       \
    "global.L2::64B>"
#define SIZES "<[$m:u32*1], [in], 4|[$m:u32*2], [in], 8|[$m:u32*4], [in], 16>"

const Row warp_rows[] = {
    IN_WARP("shfl.sync.<up|down|bfly|idx>.b32 $d|$p:pred, $a, $b, $c", shuffle, NULL),
    IN_WARP("vote.sync.<all.pred $d|any.pred $d|uni.pred $d|ballot.b32 $d>, <|!>$a:pred", vote,
            make_lanes_alike),
    IN_WARP("match.any.sync.<b32|b64> $d:b32, $a", match, make_lanes_alike),
    IN_WARP("match.all.sync.<b32|b64> $d:b32|$p:pred, $a", match, make_lanes_alike),
    IN_WARP("@80redux.sync.<add.u32|add.s32|min.u32|min.s32|max.u32|max.s32|and.b32|or.b32|xor.b32>"
            " $d, $a",
            reduce, NULL),
    IN_WARP("@100-103redux.sync.<min|max><|.abs><|.NaN>.f32 $d, $a", reduce_floats, NULL),
    {"rem.u32 t1, $a:u32, 3; mov.u32 $d:u32, $b:u32; targets: .branchtargets first, second, third; "
     "brx.idx t1, targets; first: add.u32 d0, d0, 1; second: add.u32 d0, d0, 10; third: add.u32 "
     "d0, d0, 100",
     .oracle = sum_from_target},
    {"activemask.b32 $d", .oracle = all_lanes, .needs_warp = true},
    {"@90 elect.sync t0|q0, -1; vote.sync.ballot.b32 t1, q0, -1; shl.b32 t0, 1, t0; !setp.eq.u32 "
     "$d:pred, t0, t1",
     .oracle = one, .needs_warp = true},
    {"mov.u32 $d, %<laneid|lanemask_eq|lanemask_lt|lanemask_le|lanemask_ge|lanemask_gt>",
     .oracle = lane_register, .needs_warp = true},
    {EXCHANGE(BARRIER ".sync <0|5|t2><|, 32|, t3>"), .oracle = from_next_lane, .needs_warp = true},
    {EXCHANGE("barrier.sync.aligned t2, t3"), .oracle = from_next_lane, .needs_warp = true},
    {EXCHANGE(BARRIER ".arrive <1|t2>, <32|t3>; bar.warp.sync -1"), .oracle = from_next_lane,
     .needs_warp = true},
    {EXCHANGE("@90barrier.cluster.arrive<|.release|.relaxed><|.aligned>; "
              "barrier.cluster.wait<|.acquire>\\2; bar.warp.sync -1"),
     .oracle = from_next_lane, .needs_warp = true},
    {NUMBERED "!" BARRIER ".red.<popc.u32|and.pred|or.pred> $d, <1|t2><|, 32|, t3>, <|!>$a:pred",
     .oracle = vote, .needs_warp = true, .adjust = make_lanes_alike},
    {"@80 " COPY " " SIZES
     "<|, $b:u32|, $c:pred>; cp.async.<wait_all|commit_group; cp.async.wait_group 0>",
     .oracle = copy_async, .needs_warp = true, .adjust = limit_source_size},
    {"@80 createpolicy.fractional.L2::evict_first.b64 x1; "
     "!cp.async.cg.shared.global.L2::cache_hint<|.L2::256B> [$m:u32*4], [in], 16<|, $b:u32>, x1; "
     "cp.async.wait_all",
     .oracle = copy_async, .needs_warp = true, .adjust = limit_source_size},
    {0},
};
