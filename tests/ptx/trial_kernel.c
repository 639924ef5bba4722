// The kernel around a form that has a script: it loads the state, runs the form, and stores the
// state.
#include "tests/ptx/trial.h"

#include <inttypes.h>
#include <stdio.h>

typedef enum { PLAIN, PLACE, GLOBAL_OFFSET, MATRIX, CELL, CACHE_POLICY } Meaning;

// The names of those that come in several end with a number.
static const struct {
    const char *name;
    unsigned bits, count;
    Meaning meaning;
} arguments[ARGUMENTS] = {
    [ISSUER] = {"%issuer", 32, 1, PLAIN},
    [TO] = {"%to", 64, 1, PLACE},
    [FROM] = {"%from", 64, 1, PLACE},
    [BARRIER] = {"%barrier", 64, 1, PLACE},
    [SIZE] = {"%size", 32, 1, PLAIN},
    [MASK] = {"%mask", 16, 1, PLAIN},
    [POLICY] = {"%policy", 64, 1, CACHE_POLICY},
    [ENABLE] = {"%enable", 32, 1, PLAIN},
    [NEW_WORD] = {"%new_word", 32, 1, PLAIN},
    [NEW_PAIR] = {"%new_pair", 64, 1, PLAIN},
    [NEW_ADDRESS] = {"%new_address", 64, 1, GLOBAL_OFFSET},
    [DESCRIPTOR_A] = {"%adesc", 64, 1, MATRIX},
    [DESCRIPTOR_B] = {"%bdesc", 64, 1, MATRIX},
    [DESCRIPTOR_OF_MMA] = {"%idesc", 32, 1, PLAIN},
    [ZERO_COLUMNS] = {"%zeros", 64, 1, PLAIN},
    [TENSOR_D] = {"%dcell", 32, 1, CELL},
    [TENSOR_A] = {"%acell", 32, 1, CELL},
    [TENSOR_METADATA] = {"%metadata", 32, 1, CELL},
    [TENSOR_SCALES_A] = {"%ascales", 32, 1, CELL},
    [TENSOR_SCALES_B] = {"%bscales", 32, 1, CELL},
    [PIXEL_OFFSETS] = {"%offset", 16, 3, PLAIN},
    [COORDINATES] = {"%x", 32, MOST_RANK, PLAIN},
    [DISABLED_LANES] = {"%disabled", 32, 8, PLAIN},
};

typedef struct {
    Text *ptx;
    const Form *form;
    unsigned blocks;
    unsigned tensor_group; // of tcgen05, or 0 if the form has no such instruction
} Writer;

static unsigned group_of(const Form *form) {
    return strstr(form->text, "cta_group::2") ? 2 : 1;
}

unsigned blocks_of(const Form *form) {
    return form->row->needs_cluster ? CLUSTER : group_of(form);
}

static void finish_place(const Writer *w, const char *name) {
    text_add(w->ptx,
             "cvt.u32.u64 t0, %s;\nand.b32 t1, t0, 0xffffff;\nmad.wide.u32 x0, t1, 1, gl;\n"
             "add.u32 t1, t1, sm;\n",
             name);
    if (w->blocks > 1)
        text_add(w->ptx,
                 "bfe.u32 t2, t0, %d, 4;\nxor.b32 t2, t2, rank;\n"
                 "mapa.shared::cluster.u32 t1, t1, t2;\n",
                 DISTANCE_AT);
    text_add(w->ptx, "cvt.u64.u32 x1, t1;\n");
    if (!strstr(w->form->opcode, ".shared") && !strstr(w->form->opcode, ".global"))
        text_add(w->ptx, "cvta.shared%s.u64 x1, x1;\n", w->blocks > 1 ? "::cluster" : "");
    text_add(w->ptx, "setp.ge.u32 q0, t0, %d;\nselp.b64 %s, x0, x1, q0;\n", IN_GLOBAL, name);
}

// A script knows only offsets, to which this adds the addresses.
static void finish_argument(const Writer *w, const char *name, Meaning meaning) {
    if (meaning == PLACE)
        finish_place(w, name);
    else if (meaning == GLOBAL_OFFSET)
        text_add(w->ptx, "add.u64 %s, %s, gl;\n", name, name);
    else if (meaning == MATRIX)
        text_add(w->ptx, "bfe.u32 t0, sm, 4, 14;\nmad.wide.u32 %s, t0, 1, %s;\n", name, name);
    else if (meaning == CELL)
        text_add(w->ptx, "add.u32 %s, %s, cells;\n", name, name);
    else if (meaning == CACHE_POLICY)
        text_add(w->ptx, "createpolicy.fractional.L2::evict_last.b64 %s, 0.5;\n", name);
}

// The compiler cannot know that %tid.y is always 0. Given a mask of zero columns that may vary,
// ptxas 13.0 passes its low word twice, so that argument never does.
static void load_arguments(const Writer *w, Supply supply, const uint64_t *values) {
    text_add(w->ptx, "mov.u32 t0, %%tid.y;\nmad.wide.u32 x2, t0, 8, launch;\n");
    for (unsigned first = 0; first < ARGUMENTS; first += arguments[first].count) {
        for (unsigned i = 0, bits = arguments[first].bits; i < arguments[first].count; i++) {
            char name[16];
            snprintf(name, sizeof name, arguments[first].count > 1 ? "%s%u" : "%s",
                     arguments[first].name, i);
            if (first != ISSUER && !strstr(w->form->text, name))
                continue;
            size_t offset = (first + i) * sizeof *values;
            text_add(w->ptx, ".reg .b%u %s;\n", bits, name);
            if (supply == IMMEDIATE)
                text_add(w->ptx, "mov.b%u %s, %#" PRIx64 ";\n", bits, name,
                         values[first + i] & low_bits(bits));
            else if (supply == UNIFORM || first == ZERO_COLUMNS)
                text_add(w->ptx, "ld.param.b%u %s, [values+%zu];\n", bits, name, offset);
            else
                text_add(w->ptx, "ld.global.b%u %s, [x2+%zu];\n", bits, name,
                         offsetof(Request, arguments) + offset);
            finish_argument(w, name, arguments[first].meaning);
        }
    }
}

static void synchronise(const Writer *w) {
    if (w->tensor_group)
        text_add(w->ptx, "tcgen05.fence::before_thread_sync;\n");
    text_add(w->ptx, "%s",
             w->blocks > 1 ? "barrier.cluster.arrive;\nbarrier.cluster.wait;\n"
                           : "barrier.sync 0;\n");
    if (w->tensor_group)
        text_add(w->ptx, "tcgen05.fence::after_thread_sync;\n");
}

#define LOOP(name, body, step, end)                                                                \
    "{\n" name ":\n.pragma \"nounroll\";\n" body "add.u32 t0, t0, " step ";\n"                     \
    "setp.lt.u32 q0, t0, " end ";\n@q0 bra " name ";\n}\n"
#define FOUR "{w0, w1, w2, w3}"
#define FOUR_MORE "{w4, w5, w6, w7}"
#define EIGHT "{w0, w1, w2, w3, w4, w5, w6, w7}"

static void move_shared_memory(const Writer *w, bool is_loaded) {
    text_add(w->ptx,
             "shl.b32 t0, thread, 4;\n" LOOP(
                 "piece", "mad.wide.u32 x0, t0, 1, own;\nadd.u32 t1, t0, sm;\n%s", "%d", "%d"),
             is_loaded ? "ld.global.v4.b32 " FOUR ", [x0];\nst.shared.v4.b32 [t1], " FOUR ";\n"
                       : "ld.shared.v4.b32 " FOUR ", [t1];\nst.global.v4.b32 [x0], " FOUR ";\n",
             16 * THREADS, SHARED_BYTES);
}

static void move_tensor_memory(const Writer *w, bool is_loaded) {
    text_add(w->ptx,
             "mad.wide.u32 x1, thread, %d, own;\nadd.u64 x1, x1, %zu;\nand.b32 t2, thread, 96;\n"
             "mad.lo.u32 t2, t2, 0x10000, cells;\nmov.u32 t0, 0;\n" LOOP(
                 "column", "mad.wide.u32 x0, t0, 4, x1;\nadd.u32 t1, t0, t2;\n%s", "8", "%d"),
             4 * COLUMNS, offsetof(BlockState, cells),
             is_loaded
                 ? "ld.global.v4.b32 " FOUR ", [x0];\nld.global.v4.b32 " FOUR_MORE ", [x0+16];\n"
                   "tcgen05.st.sync.aligned.32x32b.x8.b32 [t1], " EIGHT ";\n"
                   "tcgen05.wait::st.sync.aligned;\n"
                 : "tcgen05.ld.sync.aligned.32x32b.x8.b32 " EIGHT ", [t1];\n"
                   "tcgen05.wait::ld.sync.aligned;\n"
                   "st.global.v4.b32 [x0], " FOUR ";\nst.global.v4.b32 [x0+16], " FOUR_MORE ";\n",
             COLUMNS);
}

static void allocate_tensor_memory(const Writer *w) {
    synchronise(w);
    text_add(w->ptx,
             "setp.ge.u32 q0, thread, 32;\n@q0 bra allocated;\n"
             "tcgen05.alloc.cta_group::%u.sync.aligned.shared::cta.b32 [sm+%d], 512;\n"
             "tcgen05.relinquish_alloc_permit.cta_group::%u.sync.aligned;\nallocated:\n",
             w->tensor_group, OWN_BARRIER + 8, w->tensor_group);
    synchronise(w);
    text_add(w->ptx, "ld.shared.u32 cells, [sm+%d];\n", OWN_BARRIER + 8);
    move_tensor_memory(w, true);
}

static void free_tensor_memory(const Writer *w) {
    move_tensor_memory(w, false);
    synchronise(w);
    text_add(w->ptx,
             "setp.ge.u32 q0, thread, 32;\n@q0 bra freed;\n"
             "tcgen05.dealloc.cta_group::%u.sync.aligned.b32 cells, 512;\nfreed:\n",
             w->tensor_group);
}

static void move_registers(const Writer *w, unsigned operand, bool are_loaded) {
    Type type = w->form->operands[operand];
    if (!type.scalar)
        return;
    char letter = "abcemd"[operand];
    unsigned bits = type.scalar->bits * type.packed;
    if (are_loaded)
        text_add(w->ptx, ".reg .b%u %c<%u>;\n", bits, letter, type.registers);
    text_add(w->ptx, "mad.wide.u32 x0, thread, %d, own;\n", 4 * REGISTERS);
    for (unsigned i = 0; i < type.registers; i++) {
        size_t offset = offsetof(BlockState, registers) + i * bits / 8 +
                        4 * (operand == D ? FIRST_OF_D : operand * INPUT_REGISTERS);
        if (are_loaded)
            text_add(w->ptx, "ld.global.b%u %c%u, [x0+%zu];\n", bits, letter, i, offset);
        else
            text_add(w->ptx, "st.global.b%u [x0+%zu], %c%u;\n", bits, offset, letter, i);
    }
}

static void set_up_barrier(const Writer *w) {
    text_add(w->ptx,
             "mad.wide.u32 x0, rank, 8, launch;\nld.global.v2.u32 {t0, arrivals}, [x0+%zu];\n"
             "add.u32 arrivals, arrivals, 1;\nadd.u32 t1, sm, %d;\nsetp.eq.u32 q0, thread, 0;\n"
             "@q0 mbarrier.init.shared.b64 [t1], arrivals;\n"
             "@q0 mbarrier.arrive.expect_tx.shared.b64 _, [t1], t0;\n",
             offsetof(Request, awaited), OWN_BARRIER);
}

// If nothing more has come, the second phase ends with just its own arrivals.
static void await_barrier(const Writer *w) {
    text_add(w->ptx,
             "add.u32 t1, sm, %d;\nawait:\n"
             "mbarrier.try_wait.parity.acquire.cluster.shared.b64 q0, [t1], 0;\n@!q0 bra await;\n",
             OWN_BARRIER);
    synchronise(w);
    text_add(w->ptx,
             "setp.ne.u32 q0, thread, 0;\n@q0 bra balanced;\n"
             "mbarrier.arrive.shared.b64 _, [t1], arrivals;\n"
             "mbarrier.test_wait.parity.shared.b64 q0, [t1], 1;\nselp.u32 t0, 0, 1, q0;\n"
             "st.global.u32 [own+%zu], t0;\nbalanced:\n",
             offsetof(BlockState, got_too_much));
}

static void write_head(const Writer *w, size_t number) {
    text_add(w->ptx, ".visible .entry form%zu(.param .u64 address, .param .align 8 .b8 values[%d])",
             number, 8 * ARGUMENTS);
    if (w->blocks > 1)
        text_add(w->ptx, " .reqnctapercluster %u", w->blocks);
    text_add(w->ptx,
             " {\n.reg .b64 launch, map, gl, own, x<3>;\n.reg .pred q<2>;\n"
             ".reg .b32 thread, rank, sm, cells, arrivals, t<4>, w<8>;\n"
             "ld.param.u64 launch, [address];\nmov.u64 map, launch;\nadd.u64 gl, launch, %zu;\n"
             "mov.u32 thread, %%tid.x;\nmov.u32 rank, %%ctaid.x;\nmov.u32 sm, dynamic;\n"
             "mad.wide.u32 own, rank, %zu, gl;\nadd.u64 own, own, %zu;\n",
             offsetof(Launch, state), sizeof(BlockState), offsetof(State, blocks));
}

void write_trial_kernel(Text *ptx, const Form *form, size_t number, unsigned arch, Supply supply) {
    const Writer *w = &(Writer){ptx, form, blocks_of(form),
                                starts_with(form->opcode, "tcgen05") ? group_of(form) : 0};
    bool has_barrier = strstr(form->text, "%barrier") != NULL;
    write_head(w, number);
    move_shared_memory(w, true);
    if (w->tensor_group)
        allocate_tensor_memory(w);
    if (has_barrier)
        set_up_barrier(w);
    if (arch >= 90)
        text_add(ptx, "fence.proxy.async;\n");
    synchronise(w);
    for (unsigned operand = A; operand <= D; operand++)
        move_registers(w, operand, true);
    load_arguments(w, supply, supply == IMMEDIATE ? prepare_trial(form, arch, 0)->arguments : NULL);
    if (form->row->threads)
        text_add(ptx,
                 "setp.ne.u32 q0, rank, %%issuer;\nsetp.ge.or.u32 q0, thread, %u, q0;\n"
                 "@q0 bra issued;\n",
                 form->row->threads);
    write_statements(ptx, form);
    text_add(ptx, "issued:\n");
    if (has_barrier)
        await_barrier(w);
    synchronise(w);
    move_registers(w, D, false);
    move_shared_memory(w, false);
    if (w->tensor_group)
        free_tensor_memory(w);
    text_add(ptx, "ret;\n}\n");
}
