#include "sim/stats/limiter.h"

#include <math.h>

// Nsight Compute draws the same line between a throughput problem and a latency problem.
enum { SATURATED_PERCENT = 60 };

typedef enum { IN_SM, IN_GPU } ResourceScope;

static const struct {
    const char *name, *what;
    ResourceScope scope;
} resources[] = {
#define RESOURCE(id, name, scope, what) {name, what, IN_##scope},
#include "sim/stats/resources.def"
#undef RESOURCE
};

bool is_in_sm(Resource resource) {
    return resources[resource].scope == IN_SM;
}

const char *resource_name(Resource resource) {
    return resources[resource].name;
}

const char *resource_what(Resource resource) {
    return resources[resource].what;
}

static double busy_percent(const KernelResult *result, Resource resource, Cycle available) {
    return percent(result->counters.busy[resource], available * result->instances[resource]) /
           TICKS_PER_CYCLE;
}

double percent_of_elapsed(const KernelResult *result, Resource resource) {
    uint64_t copies = resources[resource].scope == IN_SM ? result->sm_count : 1;
    return busy_percent(result, resource, result->cycles * copies);
}

double percent_of_active(const KernelResult *result, Resource resource) {
    return busy_percent(result, resource, result->counters.sm_active_cycles);
}

static double percent_while_running(const KernelResult *result, Resource resource) {
    Cycle running = result->cycles - result->launch_cycles;
    const Tick *busy = result->counters.busy;
    if (resource == RESOURCE_L2) // one hot slice holds everything up
        return percent(result->counters.busiest_slice, running) / TICKS_PER_CYCLE;
    if ((resource == RESOURCE_L1 || resource == RESOURCE_SHARED) && !result->shared_has_own_pipe) {
        // They are one pipe, which goes by the name of its larger user.
        Resource larger = busy[RESOURCE_SHARED] > busy[RESOURCE_L1] ? RESOURCE_SHARED : RESOURCE_L1;
        if (resource == larger)
            return percent_of_active(result, RESOURCE_L1) +
                   percent_of_active(result, RESOURCE_SHARED);
    }
    return resources[resource].scope == IN_SM ? percent_of_active(result, resource)
                                              : busy_percent(result, resource, running);
}

Load find_load(const KernelResult *result) {
    Load load = {0, 0};
    for (Resource resource = 0; resource < RESOURCE_COUNT; resource++) {
        double *most = resources[resource].scope == IN_SM ? &load.own : &load.shared;
        *most = fmax(*most, fmin(percent_while_running(result, resource) / 100, 1));
    }
    return load;
}

static double estimated_percent(const KernelResult *result, Resource resource) {
    const Estimate *estimate = &result->estimate;
    const double *needs = estimate->needs;
    double need = needs[resource];
    Resource larger = needs[RESOURCE_SHARED] > needs[RESOURCE_L1] ? RESOURCE_SHARED : RESOURCE_L1;
    if (resource == larger && !result->shared_has_own_pipe)
        need = needs[RESOURCE_L1] + needs[RESOURCE_SHARED];
    return need > 0 ? 100 * need / fmax(estimate->time - estimate->launch, need) : 0;
}

static Limiter choose_limiter(const KernelResult *result,
                              double (*percent_busy)(const KernelResult *, Resource),
                              double launch_percent) {
    Limiter limiter = {"latency", "latency", RESOURCE_ISSUE, 0, false};
    for (Resource resource = 0; resource < RESOURCE_COUNT; resource++) {
        double busy = fmin(percent_busy(result, resource), 100);
        if (busy > limiter.busy_percent) {
            limiter.busiest = resource;
            limiter.busy_percent = busy;
        }
    }
    limiter.saturated = limiter.busy_percent >= SATURATED_PERCENT;
    // A saturated resource is worth naming unless the launch dwarfs it.
    if (launch_percent > (limiter.saturated ? 75 : 50)) {
        limiter.name = "launch";
        limiter.what = "the fixed cost of a launch";
        limiter.saturated = false;
    } else if (limiter.saturated) {
        limiter.name = resources[limiter.busiest].name;
        limiter.what = resources[limiter.busiest].what;
    }
    return limiter;
}

Limiter find_estimated_limiter(const KernelResult *result) {
    const Estimate *estimate = &result->estimate;
    return choose_limiter(result, estimated_percent,
                          estimate->cycles ? 100 * estimate->launch / estimate->time : 0);
}

Limiter find_limiter(const KernelResult *result) {
    return result->timed ? choose_limiter(result, percent_while_running,
                                          percent(result->launch_cycles, result->cycles))
                         : find_estimated_limiter(result);
}
