// An instruction decoded once for execution, and running it.
#pragma once

#include "isa/floats.h"
#include "isa/sass/async_operands.h"
#include "isa/sass/semantics/machine.h"

typedef enum {
#define MODIFIER(name) MOD_##name,
#include "isa/sass/semantics/modifiers.def"
#undef MODIFIER
    MODIFIER_COUNT
} Modifier;

// A comparison is the set of outcomes for which it is true.
enum { IS_LESS = 1, IS_EQUAL = 2, IS_GREATER = 4, IS_UNORDERED = 8 };

typedef struct {
    char kind; // 'F', 'B' (bfloat), 'S' or 'U'; 0 if none was given
    uint8_t bits;
} NumberType;

// How a texture or surface instruction addresses its image.
typedef struct {
    uint8_t axes;
    bool layered, cube;
    uint8_t channels; // a bit for each that it returns
    uint8_t gathered; // the channel that a gather takes
} ImageForm;

enum { MAX_SOURCES = 7 };

typedef struct Step Step;

typedef struct {
    void (*run)(Step *step);
    // Its function in meanings.def. Addresses of VECTORISED functions cannot be compared: they
    // differ between files after link-time optimisation.
    const char *meaning;
    uint64_t modifiers[(MODIFIER_COUNT + 63) / 64];
    uint8_t guard;
    bool guard_inverted;
    bool may_stop_warp; // or send it anywhere but to another of its instructions
    uint8_t rounding, comparison;
    uint8_t access_bytes, space;
    uint8_t source_count;
    uint8_t predicate_results[2];     // PT where absent
    NumberType types[2];              // in the order written
    uint8_t formats[3], format_count; // the same, as Elements
    Term result;
    Term conditions[3]; // the predicates that it reads
    Term sources[MAX_SOURCES];
    ImageForm image;
    SassMma mma;
    SignalForm signal;
    uint8_t count;    // of matrices, of registers of tensor memory, or of a tensor's axes
    bool has_effects; // beyond its warp's registers and the next instruction
    bool is_collective, uses_uniform_predicates;
    bool ends_group;              // of MMAs
    bool waits;                   // a test of an mbarrier that is tried again until it succeeds
    void (*computes)(Step *step); // its result, if `run` only sets flags or chooses the lanes
    char *problem;                // why it cannot be executed, or NULL
} Operation;

// One execution of an operation.
struct Step {
    const Operation *operation;
    Machine *machine;
    SassWarp *warp;
    uint32_t lanes; // those that are active and whose guard is true
    uint64_t now;   // in cycles

    // For timing: what was accessed, and what isa/record_operands.h describes.
    Addresses *addresses; // NULL if nobody wants them
    uint64_t *operands;
    unsigned operand_count;
};

// An instruction that is not supported becomes one that faults if it is ever executed.
void operation_bind(Operation *operation, const Statement *statement,
                    const Instruction *instruction, unsigned arch, const char *problem);
void operation_free(Operation *operation);

// Only the first `uniforms` of its uniform registers can have been written.
void warp_reset(SassWarp *warp, uint32_t lanes, unsigned uniforms);
void warp_free(SassWarp *warp);

void operation_run_rounded(Step *step);

// The position of `word` among the blank-separated `words`, or -1.
int position_among(const char *words, const char *word);

// In this order a test's position is its set of outcomes.
#define COMPARISONS "F LT EQ LE GT NE GE NUM NAN LTU EQU LEU GTU NEU GEU T "

// Runs the instruction that the warp's first path is at. `step` comes with all but `lanes` set.
static inline void operation_run(Step *step) {
    const Operation *operation = step->operation;
    SassWarp *warp = step->warp;
    uint32_t guard = warp->predicates[operation->guard];
    step->lanes = warp->paths[0].lanes & (operation->guard_inverted ? ~guard : guard);
    warp->paths[0].next++;
    warp->gives_way = false;
    if (step->lanes)
        (operation->rounding == ROUND_NEAREST ? operation->run : operation_run_rounded)(step);
}

#define MEANING(mnemonic, function, has_result, predicates, modifiers)                             \
    void run_##function(Step *step);
// NOLINTBEGIN(readability-redundant-declaration): several mnemonics share a function
#include "isa/sass/semantics/meanings.def"
#include "isa/sass/semantics/pascal/meanings.def"
// NOLINTEND(readability-redundant-declaration)
#undef MEANING

static inline bool has_modifier(const Operation *operation, Modifier modifier) {
    return (operation->modifiers[modifier / 64] >> (modifier % 64)) & 1;
}

static inline bool has(const Step *step, Modifier modifier) {
    return has_modifier(step->operation, modifier);
}
