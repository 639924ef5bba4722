// Forms that act on a block's or a cluster's memory, and not on one thread's values. Such a form's
// kernel loads its shared memory, registers and tensor memory from a random state, runs the form,
// and stores them all back. The row's script chooses the arguments, calls begin(), and then does to
// the state what the manual says. All of the state is compared, so a stray write shows too.
//
// Besides $a to $e and $d, which are registers of each thread, a pattern can name these:
//   %to, %from, %barrier   places; they are generic addresses if the opcode names no state space
//   %size and the like     the other arguments, which trial_kernel.c lists
//   thread, rank           the thread's and its block's numbers
//   sm, gl, map            the addresses of the block's shared memory, global memory and a tensor
//   map
//   issued                 a label after the form
// Each block has an mbarrier. If the pattern names %barrier, the block waits there for what the
// script says that it is sent, and checks that no more came.
#pragma once

#include "tests/ptx/driver.h"
#include "tests/ptx/forms.h"

#include <string.h>

enum { THREADS = 128, CLUSTER = 4, MOST_RANK = 5 };
enum { SHARED_BYTES = 60 << 10, GLOBAL_BYTES = 64 << 10, COLUMNS = 320 };
// Each input has eight of a thread's registers, and $d the rest.
enum { INPUT_REGISTERS = 8, FIRST_OF_D = M * INPUT_REGISTERS, REGISTERS = FIRST_OF_D + 128 };

typedef enum {
    ISSUER, // the block that runs a form for fewer than all threads
    TO,
    FROM,
    BARRIER,
    SIZE,
    MASK,
    POLICY,
    ENABLE,
    NEW_WORD,
    NEW_PAIR,
    NEW_ADDRESS,
    DESCRIPTOR_A,
    DESCRIPTOR_B,
    DESCRIPTOR_OF_MMA,
    ZERO_COLUMNS,
    TENSOR_D, // this and the next four are addresses in tensor memory
    TENSOR_A,
    TENSOR_METADATA,
    TENSOR_SCALES_A,
    TENSOR_SCALES_B,
    PIXEL_OFFSETS,
    COORDINATES = PIXEL_OFFSETS + 3,
    DISABLED_LANES = COORDINATES + MOST_RANK,
    ARGUMENTS = DISABLED_LANES + 8
} Argument;

// A place is an offset in global memory with IN_GLOBAL, or else in shared memory. The bits at
// DISTANCE_AT are XORed with the rank of the block that names it.
enum { DISTANCE_AT = 24, IN_GLOBAL = 1 << 28, OWN_BARRIER = SHARED_BYTES };

typedef struct {
    _Alignas(128) uint8_t map[128];
    uint64_t arguments[ARGUMENTS];
    struct {
        uint32_t bytes, arrivals;
    } awaited[CLUSTER];
} Request;

typedef struct {
    _Alignas(16) uint8_t shared[SHARED_BYTES];
    uint32_t registers[THREADS][REGISTERS];
    uint32_t cells[THREADS][COLUMNS]; // of tensor memory
    uint32_t got_too_much;            // at its mbarrier
} BlockState;

typedef struct {
    _Alignas(256) uint8_t global[GLOBAL_BYTES];
    BlockState blocks[CLUSTER];
} State;

typedef struct {
    Request request;
    State state;
} Launch;

typedef struct {
    enum { NO_MAP, TILED, IM2COL, WIDE, WIDE_128 } kind;
    unsigned type, swizzle; // in the driver API's numbers
    unsigned rank;
    bool fills_with_nan;
    uint64_t offset, sizes[MOST_RANK], pitches[MOST_RANK];
    uint32_t box[MOST_RANK], steps[MOST_RANK], pixels;
    int lower[MOST_RANK], upper[MOST_RANK];
} Map;

struct Trial {
    const Form *form;
    unsigned arch, blocks;
    uint64_t random;
    uint64_t *arguments; // the launch's
    Map map;
    Launch launch;
    State state;
    State undefined; // has ones where the result may be anything
};

// Each ends with a row that has no pattern.
extern const Row mbarrier_rows[], bulk_rows[], tensor_copy_rows[], wmma_rows[], wgmma_rows[],
    tensor_memory_rows[], tcgen05_rows[];

// trial.c
// Runs the script with the seed of the form's trial of that number.
const Trial *prepare_trial(const Form *form, unsigned arch, unsigned number);
// `device` has room for a Launch.
bool run_trials(const Driver *driver, void *function, uint64_t device, const Form *form,
                unsigned arch, Supply supply);

// For scripts. The state is as the kernel finds it when this is called.
void begin(Trial *t);
void leave_undefined(Trial *t, const void *part_of_state, size_t bytes);
uint64_t random_bits(Trial *t);
// From `least` to `most`.
int between(Trial *t, int least, int most);
// Below `count`.
unsigned pick(Trial *t, unsigned count);

static inline bool names(const Trial *t, const char *word) {
    return has_word(t->form, word);
}

static inline bool mentions(const Trial *t, const char *text) {
    return strstr(t->form->text, text) != NULL;
}

static inline BlockState *issuer_of(Trial *t) {
    return &t->state.blocks[t->arguments[ISSUER]];
}

// trial_kernel.c
unsigned blocks_of(const Form *form);
// With an immediate supply, the arguments are those of the first trial.
void write_trial_kernel(Text *ptx, const Form *form, size_t number, unsigned arch, Supply supply);

// bulk.c
// Chooses the blocks that a load of `bytes` goes to at that offset, and has their mbarriers await
// it.
uint32_t aim_load(Trial *t, uint32_t offset, uint32_t bytes);
// Numbers that no reduction turns into a NaN or a subnormal.
void fill_with_numbers(Trial *t, const Scalar *scalar, uint8_t *bytes, size_t size);

// tensor_memory.c
// For a form that ends with COMMIT: the first block issues it, and awaits its arrival.
void signal_issuer(Trial *t);
// Of eight columns, each lane takes the next one's in its quarter. The manual leaves the direction
// open, and this is the one that docs/tensor.md states.
void shift_rows(Trial *t, unsigned column);

#define COMMIT "; tcgen05.commit.cta_group::\\1.mbarrier::arrive::one.b64 [%barrier]"
#define COMPLETES ".mbarrier::complete_tx::bytes"
#define HINT ".L2::cache_hint"
#define AWAIT_GROUP "; cp.async.bulk.commit_group; cp.async.bulk.wait_group 0"
