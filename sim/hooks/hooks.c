#include "sim/hooks/hooks.h"

#include <assert.h>
#include <inttypes.h>
#include <stdarg.h>
#include <string.h>

_Static_assert(sizeof((Counters *)0)->of_plugins == sizeof((NodeHooks *)0)->uncounted,
               "a kernel has room for every counter");

static const struct {
    KeyId key;
    unsigned units;
} policy_keys[] = {
    {KEY_sm_scheduler, LANESIM_SM},
    {KEY_l1_replacement, LANESIM_SM},
    {KEY_l1_prefetch, LANESIM_SM},
    {KEY_l1_bypass, LANESIM_SM},
    {KEY_l2_replacement, LANESIM_L2 | LANESIM_LLC},
    {KEY_l2_prefetch, LANESIM_L2},
    {KEY_l2_bypass, LANESIM_L2},
    {KEY_dram_scheduler, LANESIM_CHANNEL},
    {KEY_launch_placement, LANESIM_DISPATCHER},
    {KEY_pages_policy, LANESIM_MMU},
};

void hook_host_init(HookHost *host, const Config *config, size_t node_count) {
    *host = (HookHost){.config = config,
                       .nodes =
                           NEW_ARRAY(NodeHooks *, node_count), // NOLINT(bugprone-sizeof-expression)
                       .node_count = node_count,
                       .sent = config->plugins ? NEW_ARRAY(Pool, config->sm_count) : NULL,
                       .lock = PTHREAD_MUTEX_INITIALIZER};
    for (uint64_t sm = 0; host->sent && sm < config->sm_count; sm++)
        host->sent[sm] = POOL_OF(SentRequest);
}

void hook_host_stop(HookHost *host) {
    for (size_t id = 0; id < host->node_count && !host->has_stopped; id++) {
        NodeHooks *hooks = host->nodes[id];
        if (!hooks)
            continue;
        hooks_serve(hooks, NULL, hooks->instances.items->node.cycle);
        ARRAY_FOR_EACH(const Instance, instance, &hooks->instances)
            instance_stop(instance);
    }
    host->has_stopped = true;
}

void hook_host_free(HookHost *host) {
    hook_host_stop(host);
    for (size_t id = 0; id < host->node_count; id++) {
        if (host->nodes[id])
            free(host->nodes[id]->instances.items);
        free(host->nodes[id]);
    }
    for (uint64_t sm = 0; host->sent && sm < host->config->sm_count; sm++)
        pool_free(&host->sent[sm]);
    free(host->sent);
    free(host->nodes);
    error_free(&host->failure);
}

static uint64_t read_key(const LanesimNode *node, const char *name) {
    const Instance *instance = (const Instance *)node;
    const Config *config = instance->host->config;
    Error error = {0};
    KeyId key = 0;
    if (config_find_key(config, name, &key, NOWHERE, &error))
        return config_value(config, key);
    instance_fail(instance, "asked for an %s", text_string(&error.message));
    error_free(&error);
    return 1; // which it may divide by
}

void instance_start(Instance *instance, HookHost *host, Policy policy, LanesimNode place,
                    uint64_t *counters) {
    size_t bytes = policy.hooks->state_bytes;
    place.state = bytes ? allocate(1, bytes) : NULL;
    place.parameters = host->config->parameters + policy.first_parameter;
    place.counters = counters + policy.first_counter;
    place.seed = host->config->seed;
    place.key = read_key;
    *instance = (Instance){place, policy, host};
    if (policy.hooks->start)
        policy.hooks->start(&instance->node);
}

void instance_stop(const Instance *instance) {
    if (instance->policy.hooks->stop)
        instance->policy.hooks->stop(&instance->node);
    free(instance->node.state);
}

static void add_instance(NodeHooks *hooks, Policy policy, LanesimNode place) {
    hooks->is_plugged |= policy.file != NULL;
    instance_start(&hooks->instances.items[hooks->instances.count++], hooks->host, policy, place,
                   hooks->uncounted);
}

NodeHooks *hooks_for(HookHost *host, size_t id, LanesimNode place) {
    if (host->nodes[id])
        return host->nodes[id];
    const Config *config = host->config;
    size_t from_plugins = config->plugins ? config->plugins->policies.count : 0;
    NodeHooks *hooks = host->nodes[id] = NEW(NodeHooks);
    hooks->host = host;
    ARRAY_RESERVE(&hooks->instances, COUNT_OF(policy_keys) + from_plugins);
    for (size_t i = 0; i < COUNT_OF(policy_keys); i++) {
        if (policy_keys[i].units & place.unit)
            add_instance(hooks, config_policy(config, policy_keys[i].key), place);
    }
    for (size_t i = 0; i < from_plugins && place.unit < LANESIM_DISPATCHER; i++) {
        Policy policy = config->plugins->policies.items[i];
        if (policy.hooks->kind == LANESIM_OBSERVER &&
            (!policy.hooks->units || (policy.hooks->units & place.unit)))
            add_instance(hooks, policy, place);
    }
    return hooks;
}

Instance *hooks_instance(const NodeHooks *hooks, LanesimKind kind) {
    Instance *instance = hooks->instances.items;
    while (instance->policy.hooks->kind != kind)
        instance++;
    assert(instance < hooks->instances.items + hooks->instances.count);
    return instance;
}

void hooks_serve(NodeHooks *hooks, Counters *counters, Cycle now) {
    uint64_t *counts = counters ? counters->of_plugins : hooks->uncounted;
    ARRAY_FOR_EACH(Instance, instance, &hooks->instances) {
        instance->node.counters = counts + instance->policy.first_counter;
        instance->node.cycle = now;
    }
}

static void add_place(const LanesimNode *node, Text *text) {
    const char *unit = node->unit == LANESIM_SM        ? "SM"
                       : node->unit == LANESIM_L2      ? "L2 slice"
                       : node->unit == LANESIM_LLC     ? "last-level cache"
                       : node->unit == LANESIM_CHANNEL ? "DRAM channel"
                                                       : NULL;
    text_add(text, " (");
    if (unit)
        text_add(text, "%s %u, ", unit, node->index);
    text_add(text, "cycle %" PRIu64 ")", node->cycle);
}

static bool comes_before(const uint64_t first[3], const uint64_t second[3]) {
    size_t differs = 0;
    while (differs < 2 && first[differs] == second[differs])
        differs++;
    return first[differs] < second[differs];
}

void instance_fail(const Instance *instance, const char *format, ...) {
    HookHost *host = instance->host;
    const LanesimNode *node = &instance->node;
    const uint64_t order[] = {node->cycle, node->unit, node->index};
    pthread_mutex_lock(&host->lock);
    if (!host->has_failed || comes_before(order, host->failure_order)) {
        const Policy *policy = &instance->policy;
        error_free(&host->failure);
        error_set(&host->failure, in_file(policy->file), "the %s policy '%s' ",
                  policy_kind_name(policy->hooks->kind), policy->hooks->name);
        va_list arguments;
        va_start(arguments, format);
        text_add_list(&host->failure.message, format, arguments);
        va_end(arguments);
        add_place(node, &host->failure.message);
        memcpy(host->failure_order, order, sizeof order);
        host->has_failed = true;
    }
    pthread_mutex_unlock(&host->lock);
}

bool hook_host_check(HookHost *host, Error *error) {
    if (!host->has_failed)
        return true;
    // Whatever else has gone wrong may be its consequence.
    error_free(error);
    return FAIL(error, NOWHERE, "%s", text_string(&host->failure.message));
}
