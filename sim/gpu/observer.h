// Keeps the activity and the events of each timed launch, if they are wanted.
#pragma once

#include "sim/gpu/chip.h"

typedef struct {
    Observing wanted; // its events are those that are left
    bool keeps_events;
    EventLog *logs; // by SM, while a launch runs
    Cycle start;
    Detail detail;
} Observer;

void observer_init(Observer *observer, Observing wanted);
void observer_free(Observer *observer);

// Forgets the last launch.
void observer_clear(Observer *observer);

// Returns the logs for the launch's SMs, or NULL.
EventLog *observer_begin(Observer *observer, const Config *config, Cycle start);
// Between two turns of the chip, whose lengths it must not change.
void observer_look(Observer *observer, const Chip *chip);
// `end` is 0 if the launch was cut short.
void observer_end(Observer *observer, const Chip *chip, Cycle end);
