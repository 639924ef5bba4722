// Loads, stores, atomics, hints and fences. Each thread has its own piece of memory.
#include "tests/ptx/forms.h"

#include <math.h>
#include <string.h>

static uint64_t load(Case *x) {
    return (uint64_t)whole(x, M);
}

static uint64_t load_constant(Case *x) {
    return x->a;
}

static uint64_t store(Case *x) {
    x->m = x->a;
    return 0;
}

static uint64_t store_zeros(Case *x) {
    x->m = 0;
    return 0;
}

static uint64_t is_in_space(Case *x) {
    const char *asked = strstr(x->form->text, "isspacep.") + strlen("isspacep.");
    return *asked == x->form->space;
}

static uint64_t zero(Case *x) {
    (void)x;
    return 0;
}

// In global memory, sums of FP32 flush what is subnormal. Those in shared memory do not.
static long double flushed(const Case *x, long double value) {
    bool flushes = scalar_of(x, M)->bits == 32 && x->form->space == 'g';
    return flushes && fabsl(value) < least_normal_of(scalar_of(x, M)) ? copysignl(0, value) : value;
}

static uint64_t float_update(const Case *x) {
    const Scalar *type = scalar_of(x, M);
    long double old = flushed(x, real(x, M));
    long double given = flushed(x, real(x, A));
    if (has(x, "add")) {
        long double sum = type->bits == 64 ? (double)old + (double)given : old + given;
        return encode(type, flushed(x, decode(type, encode(type, sum, 'n'))), 'n');
    }
    bool is_less = given < old || (given == old && signbit(given));
    return isnan(old) || (!isnan(given) && is_less == has(x, "min")) ? x->a : x->m;
}

static uint64_t integer_update(const Case *x) {
    const Inputs *own = &x->warp[x->lane];
    size_t bytes = elements_of(x->form->operands[M]) * scalar_of(x, M)->bits / 8;
    if (has(x, "cas"))
        return memcmp(&own->of[M], &own->of[A], bytes) ? x->m : x->b;
    if (has(x, "min") || has(x, "max"))
        return (whole(x, A) < whole(x, M)) == has(x, "min") ? x->a : x->m;
    if (has(x, "inc"))
        return x->m >= x->a ? 0 : x->m + 1;
    if (has(x, "dec"))
        return !x->m || x->m > x->a ? x->a : x->m - 1;
    return has(x, "add")   ? x->m + x->a
           : has(x, "and") ? x->m & x->a
           : has(x, "or")  ? x->m | x->a
           : has(x, "xor") ? x->m ^ x->a
                           : x->a;
}

static uint64_t atomic(Case *x) {
    uint64_t old = x->m;
    x->m = scalar_of(x, M)->kind == 'f' ? float_update(x) : integer_update(x);
    return old;
}

uint64_t updated_by(const Form *form, const Scalar *scalar, uint64_t old, uint64_t given) {
    static const Inputs unused;
    Form typed = *form;
    typed.operands[A] = typed.operands[M] = (Type){scalar, 1, 1, false};
    Case x = {.form = &typed, .warp = &unused, .a = given, .m = old};
    if (has_word(form, "st"))
        return given;
    atomic(&x);
    return x.m;
}

// Of a pair of words, none, one or both are what the comparison looks for.
static void make_some_equal(const Form *form, Inputs *inputs, uint64_t random) {
    const Scalar *scalar = form->operands[M].scalar;
    for (unsigned i = 0; i < elements_of(form->operands[M]); i++) {
        if (random >> i & 1)
            set_element(&inputs->of[M], scalar, i, element_at(&inputs->of[A], scalar, i));
    }
}

#define TYPES "<b8|b16|b32|b64|b128|u8|u16|u32|u64|s8|s16|s32|s64|f32|f64>"
#define VECTORS "<v2.b8|v4.s8|v2.u16|v4.s16|v2.f32|v4.u32|v2.f64>"
#define SCOPES "<cta|cluster@90|gpu|sys>"
#define L1_EVICTION "L1::<evict_normal|evict_unchanged|evict_first|evict_last|no_allocate>"
#define POLICY "createpolicy.fractional.L2::evict_last.b64 x1, 0.5; !"
#define UPDATES                                                                                    \
    "<and.b32|and.b64|or.b32|or.b64|xor.b32|xor.b64|add.u32|add.s32|add.u64|add.f32|add.f64|inc."  \
    "u32|dec.u32|"                                                                                 \
    "min.u32|min.s32|min.u64|min.s64|max.u32|max.s32|max.u64|max.s64|add.noftz.f16|add.noftz."     \
    "f16x2|add.noftz.bf16@90|add.noftz.bf16x2@90>"
#define VECTOR_UPDATES                                                                             \
    "<add|min|max>.noftz.<v2.f16|v4.f16|v8.f16|v2.bf16|v4.bf16|v8.bf16|v2.f16x2|v4.f16x2|v2."      \
    "bf16x2|v4.bf16x2>"
#define THEN_LOAD "; !ld.global.u32 $d, [$m]"

static void fill_16_bytes(Form *form) {
    const Scalar *scalar = form->operands[M].scalar;
    form->operands[A] = form->operands[M] = (Type){scalar, 1, 128U / scalar->bits, true};
}

static uint64_t ends_phase_at_second(Case *x) {
    x->m = 0;
    return 2;
}

static uint64_t five_are_pending(Case *x) {
    x->m = 0;
    return 5;
}

// The first 16 bytes of $a are put in shared memory at t1. An mbarrier at t2 awaits some bytes.
#define STAGE                                                                                      \
    ".shared .align 16 .b8 stage[1024]; mov.u32 t1, stage; mov.u32 t2, %tid.x; mad.lo.u32 t1, "    \
    "t2, 32, t1; "                                                                                 \
    "cvta.global.u64 x1, in; ld.v2.b64 {x1, x2}, [x1]; st.shared.v2.b64 [t1], {x1, x2}; "
#define STAGED STAGE "fence.proxy.async; !"
#define STAGED_WITH_BARRIER(bytes)                                                                 \
    STAGE "add.u32 t2, t1, 16; mbarrier.init.shared.b64 [t2], 1; "                                 \
          "mbarrier.arrive.expect_tx.shared.b64 _, [t2], " bytes "; fence.proxy.async; !"
#define GROUP "; cp.async.bulk.commit_group; cp.async.bulk.wait_group 0"
#define AWAIT "; again: mbarrier.try_wait.parity.shared.b64 q0, [t2], 0; @!q0 bra again"

// The result has a bit for a test after each arrival.
#define TWO_ARRIVALS(first) "mbarrier.init.shared.b64 [$m:b64], 2; mbarrier." first "; mbarrier."
#define AFTER_EACH(phase)                                                                          \
    ".shared.b64 q0, [$m], " phase "; mbarrier.arrive.shared.b64 _, [$m]; "                        \
    "mbarrier.test_wait.parity.shared.b64 q1, [$m], 0; selp.u32 t0, 1, 0, q0; selp.u32 t1, 2, 0, " \
    "q1; "                                                                                         \
    "add.u32 $d:u32, t0, t1" CLEAR
#define CLEAR "; mbarrier.inval.shared.b64 [$m]; st.shared.b64 [$m], 0"

const Row memory_rows[] = {
    {"ld.<global|global.nc|shared|shared::cluster@90|local>." TYPES " $d, [$m]", .oracle = load},
    {"ld.<global|global.nc|shared|shared::cta|local>." VECTORS " $d, [$m]", .oracle = load},
    {"ld." TYPES " $d, [<$g|$s|$l>]", .oracle = load},
    {"ld." VECTORS " $d, [<$g|$s|$l>]", .oracle = load},
    {"ld.<global|shared|local>.<u8|s8|u16|s16|s32> $d:b64, [$m]", .oracle = load},
    {"@100 "
     "ld<|.global|.global.nc><|.L2::evict_first|.L2::evict_last|.L2::evict_normal>.<v8.f32|v4.u64> "
     "$d, [$g]",
     .oracle = load},
    {"ld.<weak|volatile>.<global|shared>.<u8|u32|v4.u32> $d, [$m]", .oracle = load},
    {"ld.<global|shared|local>.<ca|cg|cs|lu|cv>.u32 $d, [$m]", .oracle = load},
    {"ld.<ca|cg|cs|lu|cv>.u32 $d, [$g]", .oracle = load},
    {"ld.global.<ca|cg|cs>.nc.u32 $d, [$m]", .oracle = load},
    {"ld<|.global|.global.nc>." L1_EVICTION ".u32 $d, [$g]", .oracle = load},
    {"ld<|.global|.global.nc|.volatile.global>.L2::<64B|128B|256B@80>.u32 $d, [$g]",
     .oracle = load},
    {"ld.<relaxed|acquire>." SCOPES ".<global|shared>.<u16|u32|b128> $d, [$m]", .oracle = load},
    {"ld.<relaxed|acquire>." SCOPES ".u64 $d, [<$g|$s>]", .oracle = load},
    {"ld.mmio.relaxed.sys<|.global>.u32 $d, [$g]", .oracle = load},
    {"ldu<|.global>.<u8|s16|u32|f64|b128|v4.f32> $d, [$g]", .oracle = load},
    {"@80 " POLICY "ld<|.global|.global.nc>.L2::cache_hint.u32 $d, [$g], x1", .oracle = load},
    {"@80 "
     "createpolicy.fractional.L2::<evict_last|evict_normal|evict_first|evict_unchanged><|.L2::"
     "evict_first|.L2::evict_unchanged>.b64 x1<|, 0.25|, $a:f32>"
     "; !ld.global.L2::cache_hint.u32 $d, [$m], x1",
     .oracle = load},
    {"@80 createpolicy.range<|.global>.L2::<evict_last|evict_first><|.L2::evict_first>.b64 x1, "
     "[$m], <16, 32|$a:u32, $b:u32>"
     "; !ld.global.L2::cache_hint.u32 $d, [$m], x1",
     .oracle = load},
    {"@80 createpolicy.cvt.L2.b64 x1, $a:b64; !ld.global.L2::cache_hint.u32 $d, [$m], x1",
     .oracle = load},
    {"st.<global|shared|shared::cluster@90|local>." TYPES " [$m], $a", .oracle = store},
    {"st.<global|shared|local>." VECTORS " [$m], $a", .oracle = store},
    {"st." TYPES " [<$g|$s|$l>], $a", .oracle = store},
    {"@100 st<|.global><|.L2::evict_first|.L2::evict_last|.L2::evict_normal>.<v8.f32|v4.u64> [$g], "
     "$a",
     .oracle = store},
    {"st.<weak|volatile>.<global|shared>.<u8|u32|v4.u32> [$m], $a", .oracle = store},
    {"st.<global|shared|local>.<wb|cg|cs|wt>.u32 [$m], $a", .oracle = store},
    {"st<|.global>." L1_EVICTION ".u32 [$g], $a", .oracle = store},
    {"st.<relaxed|release>." SCOPES ".<global|shared>.<u16|u32|b128> [$m], $a", .oracle = store},
    {"st.mmio.relaxed.sys<|.global>.u32 [$g], $a", .oracle = store},
    {"@80 " POLICY "st<|.global>.L2::cache_hint.u32 [$g], $a, x1", .oracle = store},
    {"@100 st.async<|.mmio>.release.sys<|.global>.<u8|u16|u32|f64> [$g], $a", .oracle = store},
    {"@100 st.async.release.gpu.global.u32 [$m], $a", .oracle = store},
    {"@100 red.async<.mmio.release.sys|.release.gpu>.global.add.<u32|s32|u64> [$m], $a",
     .oracle = atomic},
    {"@100 st.bulk<|.weak><.shared::cta [$m:b64*3]| [$s:b64*3]>, 24, 0", .oracle = store_zeros},
    {"prefetch<|.global>.<L1|L2> [$g:u32]" THEN_LOAD, .oracle = load},
    {"prefetch.local.<L1|L2> [$m:u32]; !ld.local.u32 $d, [$m]", .oracle = load},
    {"<prefetchu.L1|prefetch.global.L2::evict_last@80|prefetch.global.L2::evict_normal@80|prefetch."
     "tensormap@90> [$g:u32]" THEN_LOAD,
     .oracle = load},
    {"@90 prefetch.<param.tensormap [inputs]|const.tensormap [constants]>" THEN_LOAD,
     .oracle = load},
    {"<griddepcontrol.wait@90|griddepcontrol.launch_dependents@90|pmevent 1|pmevent.mask "
     "3|nanosleep.u32 20>" THEN_LOAD,
     .oracle = load},
    {"and.b32 t1, $a:u32, 63; nanosleep.u32 t1" THEN_LOAD, .oracle = load},
    {"@80 and.b64 x1, $g:u32, -128; applypriority<|.global>.L2::evict_normal [x1], 128" THEN_LOAD,
     .oracle = load},
    {"@80 cvta.global.u64 x1, spare; discard<|.global>.L2 [x1], 128" THEN_LOAD, .oracle = load},
    {"isspacep.<global|shared|shared::cta|shared::cluster@90|local|const|param> $d:pred, "
     "<$g|$s|$l>:u32",
     .oracle = is_in_space},
    {"cvta.to.global.u64 x1, $g; !ld.global.u32 $d, [x1]", .oracle = load},
    {"cvta.to.<shared|shared::cta|shared::cluster@90>.u64 x1, $s; !ld.\\1.u32 $d, [x1]",
     .oracle = load},
    {"cvta.to.local.u64 x1, $l; !ld.local.u32 $d, [x1]", .oracle = load},
    {"@90 mapa.u64 x1, $s, 0; !ld.u32 $d, [x1]", .oracle = load},
    {"@90 mapa.shared::cluster.u64 x1, $m, 0; !ld.shared::cluster.u32 $d, [x1]", .oracle = load},
    {"@90 getctarank<.u64 $d:u32, $s|.shared::cluster.u64 $d:u32, $m>", .oracle = zero},
    {"alloca.u64 x1, 40<|, 16>; st.local.u32 [x1+36], $a; stacksave.u64 x2; alloca.u64 x0, 8; "
     "st.local.u32 [x0], 0; stackrestore.u64 x2; !ld.local.u32 $d, [x1+36]",
     .oracle = load_constant},
    {"<fence|fence.sc|fence.acq_rel|fence.acquire@90|fence.release@90>." SCOPES THEN_LOAD,
     .oracle = load},
    {"<membar.cta|membar.gl|membar.sys|membar.proxy.alias|fence.proxy.alias>" THEN_LOAD,
     .oracle = load},
    {"@90 "
     "fence.<proxy.async|proxy.async.global|proxy.async.shared::cta|proxy.async.shared::cluster|"
     "mbarrier_init.release.cluster|"
     "acquire.sync_restrict::shared::cluster.cluster|release.sync_restrict::shared::cta.cluster|"
     "proxy.async::generic.acquire.sync_restrict::shared::cluster.cluster|proxy.async::generic."
     "release.sync_restrict::shared::cta.cluster>" THEN_LOAD,
     .oracle = load},
    {"@90 fence.proxy.tensormap::generic.release." SCOPES THEN_LOAD, .oracle = load},
    {"@90 fence.proxy.tensormap::generic.acquire." SCOPES " [$g], 128" THEN_LOAD, .oracle = load},
    {"atom.<global|shared|shared::cluster@90>." UPDATES " $d, [$m], $a", .oracle = atomic},
    {"atom." UPDATES " $d, [<$g|$s>], $a", .oracle = atomic},
    {"red.<global|shared|shared::cluster@90>." UPDATES " [$m], $a", .oracle = atomic},
    {"red." UPDATES " [<$g|$s>], $a", .oracle = atomic},
    {"@90 " STAGED "cp.reduce.async.bulk.global.shared::cta.bulk_group.<add|min|max>.<u32|s32> "
     "[$m], [t1], 16" GROUP,
     .oracle = atomic, .set_types = fill_16_bytes, .needs_warp = true},
    {"@90 " STAGED "cp.reduce.async.bulk.global.shared::cta.bulk_group.<inc.u32|dec.u32|and.b32|or."
     "b64|xor.b64|add.u64|min.s64|max.u64|"
     "add.f64|add.noftz.f16|add.noftz.bf16|min.f16|max.f16|min.bf16|max.bf16> [$m], [t1], 16" GROUP,
     .oracle = atomic, .set_types = fill_16_bytes, .needs_warp = true},
    {"@90 " STAGED "cp.async.bulk.global.shared::cta.bulk_group [$m:u32], [t1], 16" GROUP,
     .oracle = store, .set_types = fill_16_bytes, .needs_warp = true},
    {"@90 " STAGED_WITH_BARRIER("16") "cp.async.bulk.<shared::cluster|shared::cta>.global.mbarrier:"
                                      ":complete_tx::bytes [$m:u32], [in], 16, [t2]" AWAIT,
     .oracle = store, .set_types = fill_16_bytes, .needs_warp = true},
    {"@90 " STAGED_WITH_BARRIER("16") "cp.async.bulk.shared::cluster.shared::cta.mbarrier::"
                                      "complete_tx::bytes [$m:u32], [t1], 16, [t2]" AWAIT,
     .oracle = store, .set_types = fill_16_bytes, .needs_warp = true},
    {"@90 " STAGED_WITH_BARRIER(
         "16") "cp.reduce.async.bulk.shared::cluster.shared::cta.mbarrier::complete_tx::bytes."
               "<and.b32|or.b32|xor.b32|add.s32|add.u64|inc.u32|dec.u32|min.s32|max.u32> [$m], "
               "[t1], 16, [t2]" AWAIT,
     .oracle = atomic, .set_types = fill_16_bytes, .needs_warp = true},
    {"@90 " STAGED_WITH_BARRIER("4") "st.async.shared::cluster.mbarrier::complete_tx::bytes.<b32|"
                                     "s32|f32> [$m], $a, [t2]" AWAIT,
     .oracle = store, .needs_warp = true},
    {"@90 " STAGED_WITH_BARRIER("16") "st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.<"
                                      "v4.b32|v2.f64> [$m], $a, [t2]" AWAIT,
     .oracle = store, .needs_warp = true},
    {"@90 " STAGED_WITH_BARRIER(
         "4") "red.async.relaxed.cluster.shared::cluster.mbarrier::complete_tx::bytes."
              "<and.b32|or.b32|xor.b32|add.s32|inc.u32|dec.u32|min.s32|max.u32> [$m], $a, "
              "[t2]" AWAIT,
     .oracle = atomic, .needs_warp = true},
    {"@80 " TWO_ARRIVALS(
         "<arrive|arrive_drop>.shared.b64 x1, [$m:b64]") "<test_wait|try_wait@90>" AFTER_EACH("x1"),
     .oracle = ends_phase_at_second},
    {"@80 " TWO_ARRIVALS(
         "<arrive|arrive_drop>.noComplete.shared.b64 x1, [$m:b64], 1") "<test_wait|try_wait@"
                                                                       "90>" AFTER_EACH("x1"),
     .oracle = ends_phase_at_second},
    {"@90 " TWO_ARRIVALS("<arrive|arrive_drop>.expect_tx.<release|relaxed>.cluster.shared.b64 x1, "
                         "[$m:b64], 0") "<test_wait|try_wait>.parity" AFTER_EACH("0"),
     .oracle = ends_phase_at_second},
    {"@90 " TWO_ARRIVALS("arrive.release.cluster.shared::cluster.b64 _, [$m:b64]; "
                         "mbarrier.expect_tx.shared.b64 [$m], 48; mbarrier.complete_tx.shared.b64 "
                         "[$m], 48") "<test_wait|try_wait>.parity" AFTER_EACH("0"),
     .oracle = ends_phase_at_second},
    {"@80 mbarrier.init.shared.b64 [$m:b64], 7; mbarrier.arrive.noComplete.shared.b64 x1, [$m], 2; "
     "mbarrier.arrive.noComplete.shared.b64 x1, [$m], 1; mbarrier.pending_count.b64 $d:u32, "
     "x1" CLEAR,
     .oracle = five_are_pending},
    {"atom.<global|shared>.exch.<b32|b64|b128@90> $d, [$m], $a", .oracle = atomic},
    {"atom.exch.<b32|b64|b128@90> $d, [<$g|$s>], $a", .oracle = atomic},
    {"atom.<global|shared>.cas.<b16|b32|b64|b128@90> $d, [$m], $a, $b", .oracle = atomic,
     .adjust = make_some_equal},
    {"atom.cas.<b16|b32|b64|b128@90> $d, [<$g|$s>], $a, $b", .oracle = atomic,
     .adjust = make_some_equal},
    {"atom.<relaxed|acquire|release|acq_rel>." SCOPES ".<global|shared>.add.u32 $d, [$m], $a",
     .oracle = atomic},
    {"red.<relaxed|release>." SCOPES ".<global|shared>.add.u32 [$m], $a", .oracle = atomic},
    {"@80 " POLICY
     "<atom.global.add.L2::cache_hint.u32 $d,|red.global.add.L2::cache_hint.f32> [$m], $a, x1",
     .oracle = atomic},
    {"@90 atom<|.global>.add.<v2|v4>.f32 $d, [$g], $a", .oracle = atomic},
    {"@90 red<|.global>.add.<v2|v4>.f32 [$g], $a", .oracle = atomic},
    {"@90 atom<|.global>." VECTOR_UPDATES " $d, [$g], $a", .oracle = atomic},
    {"@90 red<|.global>." VECTOR_UPDATES " [$g], $a", .oracle = atomic},
    {0},
};
