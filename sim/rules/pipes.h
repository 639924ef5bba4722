// Which pipe an instruction takes on a given GPU, for how long, and when its result is ready.
#pragma once

#include "isa/instruction.h"
#include "sim/config/config.h"
#include "sim/stats/counters.h"

enum { CODE_LINE_BYTES = 128, CONSTANT_LINE_BYTES = 64 };

// An SM alone takes as long over a queued MMA of fewer rows; a pair folds them to fill its arrays.
enum { MMA_ARRAY_ROWS = 128 };

typedef struct {
    uint32_t interval, shared_interval; // in ticks, on each of its pipes
    uint16_t latency;
    uint16_t wait_margin; // cycles that it needs beyond when its operands are ready
    uint16_t gap;         // cycles before the warp's next instruction
    uint8_t pipe;
    uint8_t shared_pipe; // another that it takes as well, or UNIT_NONE
    uint8_t queue;       // instructions that may wait in its pipe
    uint8_t sharers;     // sub-cores with one unit among them, which divides the interval; or 0
    bool scoreboarded;   // its latency is not one that the compiler counts out
} PipeUse;

// The instruction must not have a missing unit.
PipeUse pipe_use(const Config *config, const Instruction *instruction, unsigned lanes);

// The key whose value leaves `config` unable to run the instruction, or NULL.
const char *missing_unit(const Config *config, const Instruction *instruction);

// What is busy while the pipe is, or RESOURCE_COUNT if that is not counted.
Resource resource_of_pipe(Unit pipe);

// How long the addresses and data of an access take to reach shared memory, if that is a limit.
Cycle shared_store_cycles(const Config *config, const Instruction *instruction, unsigned lanes);
