// The state that AMDGPU instructions act on, and an instruction made ready to run.
#pragma once

#include "isa/amdgpu/opcode.h"
#include "isa/floats.h"
#include "isa/machine.h"
#include "sim/base/clock.h"

// One register of a wave. Keeping a register's lanes together is what lets them run as vectors.
typedef uint32_t WaveRow[WAVE_LANES];

#define EACH_WAVE_LANE for (unsigned lane = 0; lane < WAVE_LANES; lane++)

// Fields of the MODE register, of two bits each.
enum { MODE_ROUNDING_32 = 0, MODE_ROUNDING_64 = 2, MODE_DENORMALS_32 = 4, MODE_DENORMALS_64 = 6 };
enum { MODE_FLOAT_BITS = 0xff, USUAL_MODE = 0xf0 };

// Older compilers read only the top 16 bits of the two windows, so those have a second place.
enum { APERTURE_SHIFT = 48, SHARED_APERTURE = 1, LOCAL_APERTURE = 2 };

typedef struct Wave Wave;

typedef struct {
    uint8_t *lds;
    const uint32_t *cu; // where it is running
    Wave **waves;
    unsigned wave_count, waves_left, arrived;
    bool barrier_opened; // since this was last cleared
} Workgroup;

struct Wave {
    uint32_t scalars[SCALAR_REGISTERS];
    WaveRow *registers; // the accumulators follow the others
    uint32_t next;      // the instruction's index
    uint32_t mode;
    uint32_t scc; // 0 or 1
    bool live, at_barrier;
    bool gives_way; // its last instruction says that it is waiting for some other wave
    bool indexing;  // M0 holds an offset for vector registers, and which operands get it
    LaneMask threads;
    uint8_t *stack; // each lane's in turn
    Workgroup *group;
    unsigned index;        // in its workgroup
    uint64_t grid_barrier; // one more than the number of the one that it is at, or 0
};

typedef struct AmdOperation AmdOperation;

typedef struct {
    uint64_t openings, arrivals;
} GridBarrier;

typedef struct {
    Machine base;
    const AmdOperation *operations; // in order of address
    uint64_t code_base;             // the address of PC 0
    unsigned register_rows, dies;
    GridBarrier *grid_barrier;
    void (*interrupt_host)(Machine *machine);
} AmdMachine;

typedef struct {
    const AmdOperation *operation;
    AmdMachine *machine;
    Wave *wave;
    Cycle now;
    Addresses *addresses; // NULL if nobody wants them
} AmdStep;

struct AmdOperation {
    void (*run)(const AmdStep *step);
    // Accumulators have become vector registers, and constants have become their bits.
    Argument result, flags, sources[4];
    unsigned source_count;
    AmdForm form;
    bool is_plain; // no modifier changes its result
    bool is_sdwa, is_dpp, clamps, has_index, has_offset;
    bool may_stop_wave, narrows_exec;
    uint8_t select_low, select_high, negate_low, negate_high; // a bit for each source
    uint8_t block_bits, block, lane_pattern;                  // cbsz, abid and blgp
    float scale;
    int32_t offsets[2];
    uint32_t words[2]; // of its encoding
    uint32_t target;   // the index that a branch leads to, or UINT32_MAX
    uint64_t pc, next_pc;
    const char *problem; // why it cannot be run, or NULL
};

INLINED uint64_t read_scalar_pair(const Wave *wave, unsigned first) {
    return (uint64_t)wave->scalars[first + 1] << 32 | wave->scalars[first];
}

INLINED void write_scalar_pair(Wave *wave, unsigned first, uint64_t value) {
    wave->scalars[first] = (uint32_t)value;
    wave->scalars[first + 1] = (uint32_t)(value >> 32);
}

INLINED LaneMask exec_of(const Wave *wave) {
    return read_scalar_pair(wave, EXEC);
}

// Of an argument that is the same for all lanes. `off` is 0.
INLINED uint64_t scalar_value(const Wave *wave, const Argument *argument) {
    if (argument->kind != ARGUMENT_SCALAR)
        return argument->kind == ARGUMENT_SCC ? wave->scc : argument->value;
    return argument->count > 1 ? read_scalar_pair(wave, argument->first)
                               : wave->scalars[argument->first];
}

INLINED void write_scalar(Wave *wave, const Argument *argument, uint64_t value) {
    if (argument->count > 1)
        write_scalar_pair(wave, argument->first, value);
    else
        wave->scalars[argument->first] = (uint32_t)value;
}

INLINED uint32_t lane_value(const Wave *wave, const Argument *argument, unsigned word,
                            unsigned lane) {
    return argument->kind == ARGUMENT_VECTOR
               ? wave->registers[argument->first + word][lane]
               : (uint32_t)(scalar_value(wave, argument) >> (32 * (word & 1)));
}

// All ones in the lanes of the mask.
INLINED void expand_mask(LaneMask mask, uint32_t *restrict out) {
    for (unsigned half = 0; half < 2; half++) {
        uint32_t word = (uint32_t)(mask >> (32 * half));
        for (unsigned lane = 0; lane < 32; lane++)
            out[32 * half + lane] = 0 - (word >> lane & 1);
    }
}

INLINED void write_lanes(uint32_t *restrict to, const uint32_t *restrict values, LaneMask lanes) {
    if (lanes == UINT64_MAX) {
        EACH_WAVE_LANE to[lane] = values[lane];
        return;
    }
    WaveRow chosen;
    expand_mask(lanes, chosen);
    EACH_WAVE_LANE to[lane] = (values[lane] & chosen[lane]) | (to[lane] & ~chosen[lane]);
}

static inline unsigned first_lane(const Wave *wave) {
    return exec_of(wave) ? lowest_bit(exec_of(wave)) : 0;
}

// `accumulators` is the row at which those start. Branches are left without their targets.
void amd_bind(AmdOperation *operation, const Instruction *instruction, const uint32_t *words,
              unsigned accumulators);
// The index of the instruction at `pc`, or UINT32_MAX.
uint32_t amd_index_of(const AmdOperation *operations, size_t count, uint64_t pc);

void amd_scalar(const AmdStep *step);
void amd_vector(const AmdStep *step);
void amd_packed(const AmdStep *step);
void amd_mixed(const AmdStep *step);
void amd_scalar_load(const AmdStep *step);
void amd_memory(const AmdStep *step);
void amd_matrix(const AmdStep *step);

// NOLINTBEGIN(readability-redundant-declaration): rows share functions
#define SPECIAL(name, unit, action, function) void amd_##function(const AmdStep *step);
#include "isa/amdgpu/special.def"
#undef SPECIAL
// NOLINTEND(readability-redundant-declaration)

// Which lane each takes its first source from under DPP, as a mask of those that have one.
LaneMask dpp_sources(const AmdOperation *operation, LaneMask exec, uint8_t *sources);
