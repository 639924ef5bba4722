#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef enum {
    SPECIAL_ZERO,
    SPECIAL_THREAD_X,
    SPECIAL_THREAD_Y,
    SPECIAL_THREAD_Z,
    SPECIAL_BLOCK_X,
    SPECIAL_BLOCK_Y,
    SPECIAL_BLOCK_Z,
    SPECIAL_LANE,
    SPECIAL_EQUAL_LANE,
    SPECIAL_LOWER_LANES,
    SPECIAL_LOWER_OR_EQUAL_LANES,
    SPECIAL_HIGHER_LANES,
    SPECIAL_HIGHER_OR_EQUAL_LANES,
    SPECIAL_SM,
    SPECIAL_VIRTUAL_ID,
    SPECIAL_CONFIGURATION,
    SPECIAL_SHARED_BYTES,
    SPECIAL_SHARED_WINDOW,
    SPECIAL_RANK,
    SPECIAL_CLOCK,
    SPECIAL_CLOCK_HIGH,
    SPECIAL_TIMER,
    SPECIAL_TIMER_HIGH,
} Special;

// The number that stands for an operand such as SR_TID.X, PR or SB1. False if it is not supported.
bool find_named_operand(const char *name, uint64_t *value);
