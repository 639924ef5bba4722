// What is known of a kernel's code whatever the launch.
#pragma once

#include <stdbool.h>

typedef struct Launch Launch;

// Finding these out takes a pass over all the code, so it is done once. The launches that share a
// function have the same code at the same address, and are timed on the same GPU.
typedef struct {
    bool is_surveyed;
    unsigned barriers; // one more than the highest named barrier that it can reach; 0 for none
    bool keeps_permit; // it takes tensor memory, and never says that it will take no more
    bool can_poll;     // it has what a block needs to wait for another, besides atomics
    bool may_wait;     // it can poll, or has atomics

    void *timing; // what the cycle model has made of it, or NULL
    void (*free_timing)(void *timing);
} Function;

// The launch's instructions must have been decoded.
void function_survey(Function *function, const Launch *launch);
void function_free(Function *function);
