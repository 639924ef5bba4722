// Code with stall counts has the fixed latencies of its own GPU built in. This gives the waits that
// the compiler would have written had it known the configured latencies.
#pragma once

#include "isa/instruction.h"
#include "sim/config/config.h"

typedef struct {
    uint8_t stall;   // in place of the instruction's own count
    bool is_awaited; // what reads its results waits for them, as on a scoreboard
    uint16_t margin; // that it waits beyond such a result
} Rescheduled;

// One for each instruction; newly allocated. NULL if the latencies are those that it was compiled
// for.
Rescheduled *reschedule(const Config *config, const Instruction *code, size_t count,
                        unsigned lanes);
