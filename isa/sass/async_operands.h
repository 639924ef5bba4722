// The record operands of asynchronous instructions, for the executor and the importer alike. The
// functions that put them return how many there are.
#pragma once

#include "isa/mbarrier.h"
#include "isa/sass/opcode.h"

// A lane's update is `fixed`, plus its value times `scaled`.
typedef struct {
    MbarrierUpdate fixed, scaled;
} SignalForm;

// Of SYNCS.ARRIVE or ARRIVES.
SignalForm sass_signal_form(const char *opcode);
MbarrierUpdate update_of_form(SignalForm form, uint32_t value);
// A record has one update for all its lanes. If they name one barrier, that is their total.
typedef struct {
    MbarrierUpdate update;
    bool one_barrier;
    bool fits_record; // if not, they give different values to different barriers
} LaneSignals;

LaneSignals merge_signals(SignalForm form, uint32_t lanes, const uint32_t *addresses,
                          const uint32_t *values);
uint8_t put_signal(uint64_t *operands, uint32_t address, uint32_t multicast, MbarrierUpdate update);

typedef struct {
    bool a_in_registers, ends_group;
    bool is_empty; // it has no result, and only ends a group
} GroupMmaForm;

uint8_t put_group_mma(uint64_t *operands, const SassMma *mma, GroupMmaForm form);
