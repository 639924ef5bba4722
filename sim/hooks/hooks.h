// Instances of policies: what each node holds of them, and what they have in common on one chip.
#pragma once

#include "sim/base/pool.h"
#include "sim/config/config.h"
#include "sim/stats/counters.h"

#include <pthread.h>
#include <stdatomic.h>

typedef struct HookHost HookHost;

typedef struct {
    LanesimNode node;
    Policy policy;
    HookHost *host;
} Instance;

// The instances of one node.
typedef struct {
    HookHost *host;
    ARRAY(Instance) instances;
    // Whether any is from a plug-in. Only then is the node's `request` kept up to date, are events
    // told, and are choices checked, so that built-in policies pay for none of that.
    bool is_plugged;
    LanesimRequest request;                   // the one in hand
    uint64_t uncounted[MOST_PLUGIN_COUNTERS]; // takes what is counted while no kernel is served
} NodeHooks;

// A request that has left an SM. The token of its messages is its index in that SM's pool, so that
// messages need no room for an origin. It does not change until the SM has had the answer, and SMs
// never run at the same time as the nodes that read it.
typedef struct {
    LanesimOrigin origin;
    LanesimAccess kind;
    uint32_t token; // the L1's own
} SentRequest;

struct HookHost {
    const Config *config;
    NodeHooks **nodes; // by id; those of an SM outlast it
    size_t node_count;
    Pool *sent; // by SM, if there are plug-ins; else NULL
    bool has_stopped;

    pthread_mutex_t lock; // over the rest
    atomic_bool has_failed;
    Error failure;
    uint64_t failure_order[3];
};

void hook_host_init(HookHost *host, const Config *config, size_t node_count);
// No hook may be called afterwards.
void hook_host_stop(HookHost *host);
void hook_host_free(HookHost *host);

// Makes a node's instances the first time, of the policies that the keys of its unit name and of
// every observer. `place` has the unit, the index, and the shape of any cache.
NodeHooks *hooks_for(HookHost *host, size_t id, LanesimNode place);
// The node must have one of that kind.
Instance *hooks_instance(const NodeHooks *hooks, LanesimKind kind);
// For a plugged node, before it calls any hook. `counters` may be NULL.
void hooks_serve(NodeHooks *hooks, Counters *counters, Cycle now);

// Tells an event to each of a plugged node's instances that wants it.
#define HOOKS_TELL(node_hooks, event, ...)                                                         \
    ARRAY_FOR_EACH(const Instance, listener, &(node_hooks)->instances) {                           \
        if (listener->policy.hooks->event)                                                         \
            listener->policy.hooks->event(&listener->node, __VA_ARGS__);                           \
    }

// For an instance that belongs to no node. `counters` has room for those of every plug-in.
void instance_start(Instance *instance, HookHost *host, Policy policy, LanesimNode place,
                    uint64_t *counters);
void instance_stop(const Instance *instance);

// Notes an impossible choice. The caller goes on with a possible one until the run is stopped. Of
// several, the first in simulated time is kept, whatever order the host's threads found them in.
void instance_fail(const Instance *instance, const char *format, ...) PRINTF_LIKE(2);
// False if any has failed.
bool hook_host_check(HookHost *host, Error *error);
