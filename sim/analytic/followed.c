// tests/analytic/direction_test.c checks every other key against the cycle model.
#include "sim/analytic/estimate.h"

#include "sim/base/bits.h"

#include <fnmatch.h>

bool estimate_follows(const char *key) {
    static const char *const others[] = {
        "sm.scheduler",    "sm.active_warps",  "sm.register_banks",   "sm.register_reuse",
        "sm.subcores",     "icache.*_size",    "constant.*_size",     "*.replacement",
        "*.ways",          "lsu.queue",        "l1.max_writes",       "l1.write_*",
        "tma.bank_bytes",  "tma.max_requests", "launch.by_partition", "dram.banks",
        "dram.interleave", "dram.precharge",   "dram.row_*",          "dram.scheduler",
        "*.prefetch",      "*.bypass",         "launch.placement",    "tlb.*",
        "pages.policy",    "fence.interval"};
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        if (fnmatch(others[i], key, 0) == 0)
            return false;
    }
    return true;
}
