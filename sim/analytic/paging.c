#include "sim/analytic/paging.h"

#include "sim/base/sectors.h"

#include <math.h>

// Resident warps fault together, and the link moves some pages while other faults are served.
double paging_cycles(const Config *config, Migration migration, double warps) {
    if (migration.faults == 0)
        return 0;
    double together = ceil(warps * LINE_BYTES / (double)config->pages_size);
    double waiting = ceil(migration.faults / together) *
                     (double)(config->pages_fault_latency + config->host_link_latency) / 1e12;
    double moving =
        fmax(migration.bytes_in, migration.bytes_out) / (double)config->host_link_bandwidth;
    return hypot(waiting, moving) * (double)config->core_clock;
}
