// Keeps the chip within the power limit, and gives each timed launch its clock and its energy.
#pragma once

#include "sim/chip/chip.h"
#include "sim/power/power.h"

// What the governor knows of one launch.
typedef struct {
    Switching seen; // by its last look
    Cycle seen_at;
    bool has_company; // Another grid has run beside it.
    bool was_slowed;  // The clock has been lowered while it ran.
} Metering;

// What a grid has done by `now`. With `is_summed`, chip_sum_programs has been called.
Actions actions_of_grid(const Chip *chip, const Grid *grid, Cycle now, bool is_summed);

struct Run;
struct System;

void governor_admit(struct Run *run);
// Chooses the clock, if the chip has run up to the time for that.
void governor_look(struct System *system);
// Sets the result's clock, time and energy, from its cycles and counters.
void governor_settle(struct Run *run, const Program *program);
// The chip's last grid has left it, at that cycle and that time.
void governor_rest(struct System *system, Cycle cycle, uint64_t picoseconds);
