// Keeps the activity and the events of a timed launch, if they are wanted.
#pragma once

#include "sim/chip/chip.h"

typedef struct {
    bool keeps_activity;
    uint64_t *events_left; // for all launches together
    EventLog *logs;        // by SM, while the launch runs
    uint64_t log_count;
    Cycle start;
    Detail detail;
} Observer;

// Returns the logs for the launch's SMs, or NULL.
EventLog *observer_begin(Observer *observer, Observing wanted, uint64_t *events_left,
                         const Config *config, Cycle start);
// Between two windows of the chip, whose lengths it must not change.
void observer_look(Observer *observer, const Chip *chip, const Grid *grid);
// `end` is 0 if the launch was cut short. The grid's programs must have been summed.
void observer_end(Observer *observer, const Chip *chip, const Grid *grid, Cycle end);
void observer_free(Observer *observer);
