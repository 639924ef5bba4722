// Bulk copies of runs of bytes, and the other ways to reach another block's shared memory.
#include "tests/ptx/trial.h"

enum { PIECE = 16, HALF = SHARED_BYTES / 2 };

static uint32_t pieces(Trial *t, int most) {
    return PIECE * (uint32_t)between(t, 1, most);
}

uint32_t aim_load(Trial *t, uint32_t offset, uint32_t bytes) {
    bool multicasts = names(t, "multicast::cluster");
    bool stays = multicasts || strstr(t->form->opcode, ".shared::cta.global") || t->blocks == 1;
    unsigned distance = stays ? 0 : (unsigned)between(t, names(t, "global") ? 0 : 1, CLUSTER - 1);
    unsigned to_peer = names(t, "cta_group::2") ? pick(t, 2) : 0;
    unsigned issuer = (unsigned)t->arguments[ISSUER];
    uint32_t receivers =
        multicasts ? (uint32_t)between(t, 1, (1 << CLUSTER) - 1) : 1U << (issuer ^ distance);
    t->arguments[TO] = offset | distance << DISTANCE_AT;
    t->arguments[BARRIER] |= (distance ^ to_peer) << DISTANCE_AT;
    t->arguments[MASK] = receivers;
    FOR_EACH_BIT(rank, receivers) {
        uint64_t signalled =
            names(t, "cta_group::2") ? (rank & ~1U) | ((issuer ^ distance ^ to_peer) & 1) : rank;
        t->launch.request.awaited[signalled].bytes += bytes;
    }
    return receivers;
}

void fill_with_numbers(Trial *t, const Scalar *scalar, uint8_t *bytes, size_t size) {
    for (size_t at = 0; at < 8 * size; at += scalar->bits)
        set_bits(bytes, at, scalar->bits,
                 scalar->kind == 'f' ? encode(scalar, between(t, -4000, 4000) / 7.0L, 'n')
                                     : sample(scalar, pick(t, 2), pick(t, CASES), random_bits(t)));
}

// A reduction needs numbers on both sides.
static void prepare_sides(Trial *t, uint8_t *to, uint8_t *from, size_t size) {
    if (!t->form->type_count)
        return;
    fill_with_numbers(t, t->form->types[0].scalar, to, size);
    fill_with_numbers(t, t->form->types[0].scalar, from, size);
}

static void write_or_reduce(const Trial *t, uint8_t *to, const uint8_t *from, size_t size) {
    if (!t->form->type_count) {
        memcpy(to, from, size);
        return;
    }
    const Scalar *scalar = t->form->types[0].scalar;
    for (size_t at = 0; at < 8 * size; at += scalar->bits)
        set_bits(to, at, scalar->bits,
                 updated_by(t->form, scalar, bits_at(to, at, scalar->bits),
                            bits_at(from, at, scalar->bits)));
}

static void to_shared(Trial *t) {
    uint32_t size = pieces(t, 200);
    uint32_t to = HALF + pieces(t, 500);
    uint32_t offset = pieces(t, 500);
    t->arguments[SIZE] = size;
    t->arguments[FROM] = offset | (names(t, "global") ? IN_GLOBAL : 0);
    uint8_t *from = (names(t, "global") ? t->state.global : issuer_of(t)->shared) + offset;
    uint32_t receivers = aim_load(t, to, size);
    prepare_sides(t, t->state.blocks[lowest_bit(receivers)].shared + to, from, size);
    begin(t);
    FOR_EACH_BIT(rank, receivers)
        write_or_reduce(t, t->state.blocks[rank].shared + to, from, size);
}

static void to_global(Trial *t) {
    uint32_t size = pieces(t, 200);
    uint32_t offset = pieces(t, 500);
    t->arguments[SIZE] = size;
    t->arguments[TO] = offset | IN_GLOBAL;
    t->arguments[FROM] = pieces(t, 500);
    t->arguments[MASK] = names(t, "cp_mask") ? pick(t, 1 << PIECE) : UINT16_MAX;
    uint8_t *to = t->state.global + offset;
    uint8_t *from = issuer_of(t)->shared + t->arguments[FROM];
    prepare_sides(t, to, from, size);
    begin(t);
    write_or_reduce(t, to, from, size);
    for (uint32_t at = 0; at < size; at++) {
        if (!(t->arguments[MASK] >> at % PIECE & 1))
            to[at] = t->launch.state.global[offset + at];
    }
}

// Once the source has been read, the kernel overwrites the start of it.
static void to_global_and_overwrite(Trial *t) {
    to_global(t);
    memset(issuer_of(t)->shared + t->arguments[FROM], 0, 4);
}

static void prefetch(Trial *t) {
    t->arguments[SIZE] = pieces(t, 200);
    t->arguments[FROM] = pieces(t, 500) | IN_GLOBAL;
    begin(t);
}

// Each lane of a warp has a piece of its own.
static void copy_for_each_lane(Trial *t) {
    uint32_t to = pieces(t, 500);
    t->arguments[FROM] = IN_GLOBAL;
    uint32_t receivers = aim_load(t, to, WARP * PIECE);
    begin(t);
    FOR_EACH_BIT(rank, receivers)
        memcpy(t->state.blocks[rank].shared + to, t->state.global, WARP * PIECE);
}

static void store_for_each_lane(Trial *t) {
    Type type = t->form->operands[A];
    uint32_t size = type.registers * type.scalar->bits / 8;
    uint32_t offset = pieces(t, 500);
    uint8_t *to = t->state.blocks[lowest_bit(aim_load(t, offset, WARP * size))].shared + offset;
    for (size_t lane = 0; lane < WARP; lane++)
        prepare_sides(t, to + PIECE * lane, (uint8_t *)issuer_of(t)->registers[lane], size);
    begin(t);
    for (size_t lane = 0; lane < WARP; lane++)
        write_or_reduce(t, to + PIECE * lane, (uint8_t *)issuer_of(t)->registers[lane], size);
}

// Each thread names a block, and gets that block's word and rank.
static void look_at_any_block(Trial *t) {
    for (unsigned i = 0; i < CLUSTER * THREADS; i++)
        t->state.blocks[i / THREADS].registers[i % THREADS][0] = pick(t, CLUSTER);
    begin(t);
    for (unsigned i = 0; i < CLUSTER * THREADS; i++) {
        uint32_t *own = t->state.blocks[i / THREADS].registers[i % THREADS];
        memcpy(&own[FIRST_OF_D], t->state.blocks[own[0]].shared + i % THREADS * 4, 4);
        own[FIRST_OF_D + 1] = own[0];
    }
}

// Each thread stores a word in another block, and after the barrier loads the one that it was sent.
static void exchange(Trial *t) {
    unsigned distance = (unsigned)between(t, 1, CLUSTER - 1);
    t->arguments[TO] = distance << DISTANCE_AT;
    begin(t);
    for (unsigned i = 0; i < CLUSTER * THREADS; i++) {
        BlockState *block = &t->state.blocks[i / THREADS];
        uint32_t sent = t->state.blocks[i / THREADS ^ distance].registers[i % THREADS][0];
        memcpy(block->shared + i % THREADS * 4, &sent, 4);
        block->registers[i % THREADS][FIRST_OF_D] = sent;
    }
}

static void two_results(Form *form) {
    form->operands[D] = (Type){type_named("b32").scalar, 1, 2, true};
}

#define ALONE(text, function)                                                                      \
    { "@90 " text, .script = function, .threads = 1, .needs_cluster = true }
#define LOCALLY(text, function)                                                                    \
    { "@90 " text, .script = function, .threads = 1 }
#define BY_WARP(text, function)                                                                    \
    {                                                                                              \
        "@90 mad.wide.u32 x0, thread, 16, %to; " text, .script = function, .threads = WARP,        \
                                                       .needs_cluster = true                       \
    }
#define LOADED " [%to], [%from], %size, [%barrier]"
#define STORED " [%to], [%from], %size"
#define STORE "cp.async.bulk.global.shared::cta.bulk_group"
#define REDUCE "cp.reduce.async.bulk.global.shared::cta.bulk_group"
#define WORD_UPDATES                                                                               \
    "and.b32|or.b32|xor.b32|add.u32|add.s32|add.u64|inc.u32|dec.u32|min.u32|min.s32|max.u32|max."  \
    "s32"
#define LOOK(address)                                                                              \
    {                                                                                              \
        "@90 mad.lo.u32 t0, thread, 4, sm; " address,                                              \
            .script = look_at_any_block, .set_types = two_results, .needs_cluster = true           \
    }

const Row bulk_rows[] = {
    ALONE("cp.async.bulk.shared::<cta|cluster>.global" COMPLETES LOADED, to_shared),
    ALONE("cp.async.bulk.shared::<cta|cluster>.global" COMPLETES HINT LOADED ", %policy",
          to_shared),
    ALONE("cp.async.bulk.shared::cluster.global" COMPLETES ".multicast::cluster<" LOADED
          ", %mask|" HINT LOADED ", %mask, %policy>",
          to_shared),
    ALONE("cp.async.bulk.shared::cluster.shared::cta" COMPLETES LOADED, to_shared),
    ALONE("cp.reduce.async.bulk.shared::cluster.shared::cta" COMPLETES ".<" WORD_UPDATES ">" LOADED,
          to_shared),
    BY_WARP("mad.wide.u32 x1, thread, 16, %from; !cp.async.bulk.shared::cluster.global" COMPLETES
            "< [x0], [x1], 16, [%barrier]|.multicast::cluster [x0], [x1], 16, [%barrier], %mask>",
            copy_for_each_lane),
    LOCALLY(STORE "<" STORED "|" HINT STORED ", %policy>" AWAIT_GROUP, to_global),
    LOCALLY("@100" STORE "<.cp_mask" STORED "|" HINT ".cp_mask" STORED
            ", %policy>, %mask" AWAIT_GROUP,
            to_global),
    LOCALLY(STORE STORED
            "; cp.async.bulk.commit_group; cp.async.bulk.<wait_group.read 0|commit_group; "
            "cp.async.bulk.wait_group.read 1|commit_group; cp.async.bulk.wait_group 1>; "
            "st.shared.u32 [%from], 0" AWAIT_GROUP,
            to_global_and_overwrite),
    LOCALLY(REDUCE
            ".<" WORD_UPDATES
            "|and.b64|or.b64|xor.b64|min.u64|min.s64|max.u64|max.s64|add.f32|add.f64|"
            "add.noftz.f16|add.noftz.bf16|min.f16|max.f16|min.bf16|max.bf16>" STORED AWAIT_GROUP,
            to_global),
    LOCALLY(REDUCE HINT ".<add.f32|min.s64>" STORED ", %policy" AWAIT_GROUP, to_global),
    LOCALLY("cp.async.bulk.prefetch.L2.global< [%from], %size|" HINT " [%from], %size, %policy>",
            prefetch),
    BY_WARP("!st.async<|.weak><|.shared::cluster>" COMPLETES
            "<|.v2>.<b32|u32|s32|f32|b64|u64|s64|f64> [x0], $a, [%barrier]",
            store_for_each_lane),
    BY_WARP("!st.async<|.weak><|.shared::cluster>" COMPLETES
            ".v4.<b32|u32|s32|f32> [x0], $a, [%barrier]",
            store_for_each_lane),
    BY_WARP("!red.async.relaxed.cluster<|.shared::cluster>" COMPLETES ".<" WORD_UPDATES
            "> [x0], $a, [%barrier]",
            store_for_each_lane),
    LOOK("mapa.shared::cluster.u32 t0, t0, $a:b32; ld.shared::cluster.u32 d0, [t0]; "
         "getctarank.shared::cluster.u32 d1, t0"),
    LOOK("cvt.u64.u32 x0, t0; mapa.shared::cluster.u64 x0, x0, $a:b32; ld.shared::cluster.u32 d0, "
         "[x0]; getctarank.shared::cluster.u64 d1, x0"),
    LOOK("cvt.u64.u32 x0, t0; cvta.shared.u64 x0, x0; mapa.u64 x0, x0, $a:b32; ld.u32 d0, [x0]; "
         "getctarank.u64 d1, x0"),
    {"@90 mad.wide.u32 x0, thread, 4, %to; !st<|.shared::cluster>.b32 [x0], $a; "
     "<barrier.cluster.arrive|barrier.cluster.arrive.release|fence.acq_rel.cluster; "
     "barrier.cluster.arrive.relaxed><|.aligned>; "
     "barrier.cluster.wait<|.acquire>\\3; mad.lo.u32 t0, thread, 4, sm; ld.shared.b32 $d, [t0]",
     .script = exchange, .needs_cluster = true},
    {0}};
