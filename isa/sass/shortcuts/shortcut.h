// The commonest instructions, reduced to a few forms that need no decoding as they run. A shortcut
// does exactly what its operation would, and leaves anything unusual to it: a fault, a split, lanes
// in different allocations. tests/isa/shortcut_test.c holds the two against each other.
#pragma once

#include "isa/micro/frame.h"
#include "isa/sass/semantics/operation.h"

// A, B and C are sources. `P` is a predicate's bit.
typedef enum {
    FORM_GENERAL,      // has no shortcut
    FORM_SUM,          // (A << shift) + B + C
    FORM_CARRYING_SUM, // (A << shift) + B, with the carry as a predicate
    FORM_HIGH_SUM,     // the high word of (C:A << shift), + B + P
    FORM_SIGNED_SUM,   // the same, with A's sign for C
    FORM_MULTIPLY_ADD, // A * B + C
    FORM_INDEX,        // the pair (A << shift) + C; B's number is the high word of C's
    FORM_BITWISE,      // A and, or or xor B
    FORM_SELECT,       // P ? A : B
    FORM_COMPARE,      // A against B, joined to P
    FORM_FLOAT_FMA,    // A * B + C
    FORM_UNIFORM_SUM,  // (uniform A << shift) + B's number
    FORM_CONSTANT,     // B's number, and C's if there are two words
    FORM_THREAD_INDEX, // on the axis `shift`
    FORM_BLOCK_INDEX,  // likewise
    FORM_BRANCH,       // to B's number
    FORM_SHARED_LOAD,  // from (A << shift) + B's number
    FORM_SHARED_STORE, // of C
    FORM_GLOBAL_LOAD,  // from the pair A + B's number, whose high word is C's
    FORM_GLOBAL_STORE, // of C
} Form;

enum {
    FLIPS_B = 1, // all the bits of an integer, or the sign of a float
    FLIPS_C = 2,
    INVERTS_CONDITION = 4,
    SIGNED_SOURCES = 8,
    JOINS_BY_OR = 16,
    UNIFORM_RESULT = 32,
};

enum { KEEPS_AND = 1, KEEPS_XOR = 2 }; // the result is the xor of those that it keeps

// Source B or C is a row of registers plus a number, of which one is zero. The number is fixed for
// a launch, but for a multiple of one uniform register.
typedef struct {
    uint8_t form, flags;
    uint8_t guard;
    int8_t guard_flip;
    uint16_t result, a, b, c; // in words from the warp's first register
    uint32_t b_number, c_number;
    uint8_t uniform;
    int8_t b_factor, c_factor;
    uint8_t shift;
    uint8_t condition, predicate_result;
    uint8_t variant; // a comparison's outcomes, what a bitwise one keeps, or the words accessed
    bool reads_constants;
    uint32_t constant_address;
} Shortcut;

// A warp has these rows after its registers: one of zeros, and one for results that are dropped.
enum { SHORTCUT_ROWS = 2 };

// Constants are taken from `machine` now.
Shortcut shortcut_for(const Operation *operation, uint32_t index, unsigned register_rows,
                      const Machine *machine);

// Between a warp's turns under timing, its registers leave the host's cache.
INLINED void shortcut_prefetch(const Shortcut *shortcut, const SassWarp *warp) {
    const uint32_t *words = *warp->registers;
    for (unsigned word = 0; word < SASS_LANES; word += HOST_LINE_BYTES / sizeof *words) {
        host_prefetch(words + shortcut->a + word);
        host_prefetch(words + shortcut->b + word);
        host_prefetch(words + shortcut->c + word);
        host_prefetch(words + shortcut->result + word);
    }
}

// The last instruction of a run.
typedef struct {
    uint32_t index, lanes;
} LastRun;

// After `step` has run its operation.
INLINED bool must_stop(const Step *step) {
    const SassWarp *warp = step->warp;
    return step->machine->fault ||
           (step->operation->may_stop_warp &&
            (warp->at_barrier || !warp->live || warp->hold || warp->gives_way ||
             warp->paths[0].next >= step->machine->instruction_count));
}

// Runs warps with the vectors of one kind of host.
typedef struct {
    // As operation_run.
    void (*run_one)(const Shortcut *shortcut, Step *step);
    // Runs from the warp's first path until `step->now` is `end`, the warp must stop, or its next
    // instruction wants records. It also returns, and only then with false, at an entry to native
    // code. The arrays are of the whole kernel.
    bool (*run_many)(const Shortcut *shortcuts, const Operation *operations,
                     const NativeCode *entries, Step *step, uint64_t end, Tally *tallies,
                     LastRun *last);
    // Runs `count` straight instructions, or up to one that faults.
    void (*run_straight)(const Shortcut *shortcuts, const Operation *operations, Step *step,
                         uint64_t count);
} Runner;

extern const Runner portable_runner, avx2_runner, avx512_runner;

// Those that this host can use, fastest first, and then NULL.
const Runner *const *usable_runners(void);
