// Running the nodes that the calendar finds due, on as many host threads as is safe.
#pragma once

#include "sim/chip/chip.h"

// The calendar's run_nodes; the context is the chip.
void chip_run_nodes(void *context, NodeId *nodes, size_t count, Tick until);

// Chooses the host thread of each node of the memory system.
void chip_share_out_memory(Chip *chip);
// The same for the SMs of an idle chip, to suit the launch that comes first.
void chip_share_out_sms(Chip *chip, const Source *source);

void chip_empty_mailboxes(Chip *chip, NodeId node);
