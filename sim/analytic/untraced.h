// The SMs that a capture did not trace, which share the memory with those that it did.
#pragma once

#include "sim/base/bits.h"
#include "sim/config/config.h"
#include "sim/source/launch.h"

static inline uint64_t untraced_busy_sms(const Config *config, const Excerpt *excerpt) {
    uint64_t seen = excerpt->busy_in_engine * config->capture_engines;
    uint64_t busy = seen ? min_u64(seen, config->sm_count) : config->sm_count;
    return busy - min_u64(excerpt->sms, busy);
}

// How many of them use memory as the traced ones do.
static inline double untraced_users(const Config *config, const Excerpt *excerpt) {
    return (double)(untraced_busy_sms(config, excerpt) * config->capture_load) / 100;
}
