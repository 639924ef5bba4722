// Mbarriers, and the barrier of a cluster.
#pragma once

#include "isa/sass/semantics/operands.h"

// The value of a shared address that is the same in all lanes, with the rank in its top byte.
static inline uint32_t uniform_address(const Step *step, const Term *term, unsigned word) {
    return uniform_word(step->warp, term->uniform, word) + (uint32_t)term->value;
}

// `address` is as cluster_address gives it. With `multicast`, the update goes instead to the same
// offset in each of those blocks.
void signal_mbarrier(const Step *step, uint32_t address, uint32_t multicast, MbarrierUpdate update);

// Fills in the record for such a signal.
void report_signal(Step *step, uint32_t address, uint32_t multicast, MbarrierUpdate update);

// Whether the warp must wait for others, at a barrier of any kind.
bool warp_is_blocked(const SassWarp *warp);
void describe_blocked_warp(const SassWarp *warp, Text *text);

// Sets `waits` in the tests of mbarriers that only ever lead to trying again.
void find_mbarrier_waits(Operation *operations, size_t count);
void find_mbarrier_stores(Operation *operations, Instruction *instructions, size_t count);
void run_store_mbarriers(Step *step);
