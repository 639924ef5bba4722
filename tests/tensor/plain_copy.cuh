#pragma once

#include "../../traces/async.cuh"

// A bulk copy with no tensor map, from global to shared memory.
__device__ inline void copy_bytes(void *to, const void *from, int bytes, Barrier &barrier) {
    asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], "
                 "%2, [%3];" ::"r"(shared_address(to)),
                 "l"(from), "r"(bytes), "r"(shared_address(&barrier))
                 : "memory");
}
