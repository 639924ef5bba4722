// A decoded static instruction, in terms that hold for any vendor. The timing model reads these
// properties and never the opcode.
#pragma once

#include "isa/arithmetic.h"
#include "isa/lanes.h"
#include "isa/record_operands.h"
#include "sim/base/memory_hints.h"

typedef enum {
#define UNIT(id, name, runs) UNIT_##id,
#include "isa/units.def"
#undef UNIT
    UNIT_COUNT
} Unit;

typedef enum {
    ACTION_COMPUTE,
    ACTION_LOAD,
    ACTION_STORE,
    ACTION_ATOMIC,       // returns the old value
    ACTION_REDUCE,       // an atomic that returns nothing
    ACTION_EXCHANGE,     // moves values between lanes through the load/store unit
    ACTION_ASYNC_COPY,   // global to shared memory, as part of the open group
    ACTION_ASYNC_COMMIT, // closes the open group
    ACTION_ASYNC_WAIT,   // waits until no more than a given number of groups are pending
    ACTION_COUNTER_WAIT, // cannot issue until no more than given numbers of accesses are pending
    ACTION_SET_PRIORITY,
    ACTION_FENCE,
    ACTION_INVALIDATE, // empties the L1
    ACTION_SLEEP,
    ACTION_BARRIER,        // arrives at a block barrier and waits
    ACTION_BARRIER_ARRIVE, // arrives and goes on
    ACTION_BRANCH,         // its lanes go elsewhere; the others fall through
    ACTION_CONVERGE,       // its lanes wait for others of their warp
    ACTION_EXIT,

    // Those from here on have to do with asynchronous units.
    ACTION_MBARRIER_INIT,
    ACTION_MBARRIER_SIGNAL,
    ACTION_MBARRIER_WAIT,
    ACTION_SIGNAL_AFTER_COPIES, // once the warp's earlier asynchronous copies have landed
    ACTION_SIGNAL_AFTER_MMAS,   // once the SM's queued MMAs have ended
    ACTION_BULK_COPY,
    ACTION_GROUP_MMA, // a warp's share of its warpgroup's, into registers
    ACTION_GROUP_MMA_WAIT,
    ACTION_QUEUED_MMA, // for the whole SM, into tensor memory; or a copy to there
    ACTION_CLUSTER_ARRIVE,
    ACTION_CLUSTER_WAIT,
    ACTION_TAKE_COLUMNS, // of tensor memory
    ACTION_FREE_COLUMNS,
    ACTION_SET_REGISTERS,
    ACTION_RELEASE_NEXT_KERNEL,
    ACTION_AWAIT_LAST_KERNEL,
} Action;

typedef enum { SCOPE_BLOCK, SCOPE_DEVICE, SCOPE_SYSTEM } Scope;

// Trace files store these numbers.
typedef enum {
    FILE_VECTOR = 0,
    FILE_UNIFORM = 1,
    FILE_PREDICATE = 2,
    FILE_UNIFORM_PREDICATE = 3,
    FILE_COUNT
} RegisterFile;

enum {
    MAX_REGISTERS = 1024, // in each file
    MAX_OPERANDS = 12,
    CONTROL_BARRIERS = 6,
    NO_CONTROL_BARRIER = 7,
};

// What a warp can wait for in the order that it issued them. The first counts groups of
// asynchronous copies, or vector memory accesses; the second, LDS and scalar ones.
enum { COUNTER_GLOBAL, COUNTER_ON_CHIP, COUNTER_COUNT };

// `count` consecutive registers. A count of 0 holds the place of a zero register.
typedef struct {
    uint8_t file;
    uint8_t count;
    uint16_t first;
} Operand;

typedef struct {
    uint8_t count;
    Operand items[MAX_OPERANDS];
} Operands;

// The compiler's scheduling directions.
typedef struct {
    uint8_t stall; // cycles until the warp's next instruction; 0 pairs the two
    bool yield;    // prefer another warp next
    uint8_t write_barrier, read_barrier; // held until write-back, and until the sources are read
    uint8_t wait_mask;                   // barriers that must be clear before this issues
    uint8_t reuse;                       // bit i keeps source i in the operand cache
} Control;

typedef struct {
    // What a source knows about this one instruction.
    char *opcode; // with modifiers
    char *text;   // the whole instruction, for people
    uint64_t pc;
    uint8_t size;     // distance to the next instruction in bytes
    uint32_t line;    // in the kernel's source; 0 if unknown
    const char *file; // that has the line, if an executor knows it; it belongs to the module
    Operands writes, reads;
    bool reads_constant; // has an operand in constant memory, at constant_address
    uint32_t constant_address;
    Control control;

    // What follows from the opcode.
    Unit unit;
    Action action;
    Space space;
    Scope scope;
    Arithmetic arithmetic;
    uint8_t passes;        // trips through its pipe; for an MMA, registers of sums
    uint8_t access_bytes;  // for each lane
    uint8_t address_lanes; // how many lanes, from lane 0, supply an address
    bool bypasses_l1;
    uint8_t eviction;        // an EvictionPriority, for the L2
    uint8_t policy_register; // set by an executor: the uniform one with its CachePolicy, or 0
    bool combines_lanes;     // an atomic that makes one update of those to one word
    bool compares;           // an atomic with two operands
    uint8_t atomic_operands; // an AtomicOperands
    bool matches;            // an exchange that finds the lanes with equal values
    bool sums_in_fp16;       // an MMA
    bool converts_64_bits;
    bool through_texture_unit;
    bool paired;           // acts on two SMs
    bool reads_descriptor; // a bulk copy of part of a tensor
    bool gives_up_permit;  // its block will take no more tensor memory
    bool does_two;         // of its arithmetic in each lane
    bool ignores_mask;     // it acts with no lane enabled, and its warp never splits
    bool acts_in_order;    // set by an executor: it needs all earlier stores, and to run alone
    bool may_call_host;    // set by an executor: it may be a printf
    // Set by an executor: it has no guard, reads and writes only its warp's registers and
    // constants, and leaves the same lanes at the next instruction.
    bool is_straight;
    uint8_t counted_by; // a bit for each counter that it adds one to
    // By action: what each counter may have left, a priority, or else turns for which the warp
    // idles.
    uint16_t amounts[COUNTER_COUNT];
    MmaType mma_type;
    uint32_t mma_products; // multiply-adds, in terms of dense operands of mma_type
} Instruction;

// Whether the instruction after this one may be other than the next in memory.
static inline bool transfers_control(const Instruction *instruction) {
    return instruction->action == ACTION_BRANCH || instruction->action == ACTION_CONVERGE ||
           instruction->action == ACTION_EXIT;
}

// Native code looks whether records are wanted only at these. Of the loads of constants, only
// AMD's read global memory.
static inline bool may_want_records(const Instruction *instruction) {
    return instruction->acts_in_order || instruction->action == ACTION_BULK_COPY ||
           (instruction->access_bytes &&
            (instruction->space != SPACE_CONSTANT || instruction->ignores_mask));
}

// The fields in the order and widths of the hardware's own 21 bits.
uint32_t pack_control(Control control);
Control unpack_control(uint64_t bits);

void operands_add(Operands *operands, Operand operand);
void instruction_free(Instruction *instruction);
const char *unit_name(Unit unit);
