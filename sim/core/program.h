// A function's code, worked out once for one GPU into what issuing needs: pipes, latencies and
// slots.
#pragma once

#include "sim/config/config.h"
#include "sim/core/slots.h"
#include "sim/power/actions.h"
#include "sim/rules/banks.h"
#include "sim/rules/pipes.h"
#include "sim/source/launch.h"
#include "sim/stats/result.h"

enum { REUSE_PORTS = 3 };

typedef struct {
    const SlotId *ids;
    unsigned count;
} SlotList;

// A byte for each register bank: how many operands are read from it.
typedef uint64_t BankReads;

typedef struct {
    SlotList waits;   // must be clear before it issues
    SlotList results; // busy until it writes back
    SlotList sources; // busy until it has read its operands
    uint64_t pc, next_pc;
    uint64_t code_line;
    PipeUse use;
    uint8_t action;
    uint8_t wait_kind;
    uint8_t throttle; // the reason for a stall while its pipe is closed
    bool is_straight; // see Instruction; it also has nothing for the load/store unit or a counter
    // Coming from the instruction before it, a warp has only that one's gap to wait for.
    bool is_unhindered;
    bool occupies_own_pipe; // one of its sub-core's, for use.interval

    uint8_t counted_by;
    uint8_t flow, region; // of a control instruction
    bool ignores_mask;
    bool yields;
    bool reads_constant;
    bool acts_in_order;
    uint8_t kept_ports;              // a bit for each port whose operand stays in the reuse cache
    uint16_t port_keys[REUSE_PORTS]; // what each port reads; 0 for nothing
    BankReads port_reads[REUSE_PORTS], bank_reads;
    const Instruction *instruction;
    InstructionCounters *counters;
    BankMemo *memo; // if it goes to the load/store unit
} Op;

// The original is made once for a function, and counts nothing. Each host thread that runs a grid
// issues from a copy, and counts in that.
typedef struct {
    size_t count;
    unsigned lanes; // that share an MMA
    Op *ops;
    InstructionCounters *counters;
    BankMemo *memos;
    SlotId *slot_ids; // the storage of all lists
    unsigned slot_count;
    SlotId counter_slots[COUNTER_COUNT]; // the first of each one's ring; 0 if nothing uses it
    bool has_fence, has_cluster_barrier, allocates_for_pairs;
} Program;

static inline bool goes_to_lsu(const Op *op) {
    return op->use.pipe == UNIT_LSU || op->use.pipe == UNIT_SHARED;
}

// Fails if the GPU runs another instruction set than the code's.
bool check_isa(const Config *config, unsigned arch, Place place, Error *error);

// Adds a note for each way in which the launch is adapted to a GPU that it was not compiled for.
void note_adaptations(const Config *config, const Launch *launch, Notes *notes);

// The original for the launch's function, which keeps it. No instruction may have a missing unit.
const Program *program_of(const Launch *launch, const Config *config);
// With counts of its own. It must not outlive the original.
void program_copy(Program *copy, const Program *original);
void program_free(Program *program);

void program_count_actions(const Program *program, Actions *actions);

// Adds the instructions' counts, and the time that they kept each pipe busy, to the result.
// `detail` may be NULL.
void program_report(const Program *program, KernelResult *result, Detail *detail);

void count_pipe_time(Counters *counters, const Op *op, uint64_t executed);

// Adds what was counted of one instruction to its kernel's totals.
void count_executions(Counters *counters, const Instruction *instruction,
                      const InstructionCounters *counted);
