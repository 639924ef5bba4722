#include "sim/stats/agreement.h"

#include "sim/stats/limiter.h"

#include <math.h>

#define FLAGGED_ABOVE 0.25

Agreement find_agreement(const KernelResult *result) {
    const Estimate *estimate = &result->estimate;
    double gap = estimate->time - result->nanoseconds;
    Agreement agreement = {.difference = result->cycles ? gap / result->nanoseconds : 0,
                           .name = "latency",
                           .what = "how long warps wait"};
    agreement.is_flagged = fabs(agreement.difference) > FLAGGED_ABOVE;
    // A resource must differ the same way as the times do, and by a third as much.
    double most = fabs(gap) / 3;
    for (Resource resource = 0; resource < RESOURCE_COUNT; resource++) {
        double simulated = percent_of_elapsed(result, resource) / 100 * result->nanoseconds /
                           (is_in_sm(resource) ? estimate->sm_balance : 1);
        double excess = (estimate->needs[resource] - simulated) * (gap < 0 ? -1 : 1);
        if (excess <= most)
            continue;
        most = excess;
        agreement.name = resource_name(resource);
        agreement.what = resource_what(resource);
        agreement.simulated_ns = simulated;
        agreement.estimated_ns = estimate->needs[resource];
    }
    return agreement;
}
