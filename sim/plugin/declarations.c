// Checks what a plug-in declares, so that a mistake is a message and not a hook that is never
// called.
#include "sim/plugin/built_in.h"
#include "sim/plugin/plugins.h"

#include <inttypes.h>
#include <string.h>

enum {
    LONGEST_NAME = 48,
    MOST_STATE_BYTES = 1 << 28,
    MOST_SET_BYTES = 1 << 12,
    CACHES = LANESIM_SM | LANESIM_L2 | LANESIM_LLC,
    WATCHED = CACHES | LANESIM_CHANNEL,
};

#define MOST_VALUE UINT64_C(1000000000000000)

static const struct {
    const char *name;
    unsigned units; // that it can be at
} kinds[] = {
    [LANESIM_SCHEDULER] = {"scheduler", LANESIM_SM},
    [LANESIM_PLACEMENT] = {"placement", LANESIM_DISPATCHER},
    [LANESIM_PREFETCH] = {"prefetch", LANESIM_SM | LANESIM_L2},
    [LANESIM_BYPASS] = {"bypass", LANESIM_SM | LANESIM_L2},
    [LANESIM_REPLACEMENT] = {"replacement", LANESIM_SM | LANESIM_L2},
    [LANESIM_DRAM] = {"dram", LANESIM_CHANNEL},
    [LANESIM_RECONVERGENCE] = {"reconvergence", LANESIM_WARP},
    [LANESIM_OBSERVER] = {"observer", WATCHED},
    [LANESIM_PAGES] = {"pages", LANESIM_MMU},
};

const char *policy_kind_name(LanesimKind kind) {
    return kinds[kind].name;
}

// Names become keys of presets and headings of CSV files.
static bool check_name(const char *what, const char *name, Place place, Error *error) {
    if (!name)
        return FAIL(error, place, "a %s has no name", what);
    return (*name >= 'a' && *name <= 'z' && strlen(name) <= LONGEST_NAME &&
            !name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789-_")]) ||
           FAIL(error, place,
                "the %s '%s' needs a name of at most %d lower-case letters, digits, '-' and '_', "
                "that begins with a letter",
                what, name, LONGEST_NAME);
}

static bool check_name_is_free(const Plugins *plugins, const LanesimPolicy *policy, Place place,
                               Error *error) {
    for (const LanesimPolicy *const *other = built_in_policies; *other; other++) {
        if ((*other)->kind == policy->kind && strcmp((*other)->name, policy->name) == 0)
            return FAIL(error, place, "a built-in policy is called '%s' too", policy->name);
    }
    ARRAY_FOR_EACH(const Policy, other, &plugins->policies) {
        if (strcmp(other->hooks->name, policy->name) == 0)
            return FAIL(error, place, "%s already has a policy called '%s'", other->file,
                        policy->name);
    }
    return true;
}

static bool check_hooks(const LanesimPolicy *policy, Place place, Error *error) {
    const struct {
        const char *name;
        bool is_set;
        LanesimKind kind; // that it is for, or 0 for an event
        bool is_needed;
        unsigned units; // at which an event happens
    } hooks[] = {
        {"pick_warp", policy->pick_warp, LANESIM_SCHEDULER, true, 0},
        {"place", policy->place, LANESIM_PLACEMENT, true, 0},
        {"prefetch", policy->prefetch, LANESIM_PREFETCH, true, 0},
        {"bypass", policy->bypass, LANESIM_BYPASS, true, 0},
        {"touch", policy->touch, LANESIM_REPLACEMENT, false, 0},
        {"insert", policy->insert, LANESIM_REPLACEMENT, true, 0},
        {"victim", policy->victim, LANESIM_REPLACEMENT, true, 0},
        {"pick_request", policy->pick_request, LANESIM_DRAM, true, 0},
        {"pick_lanes", policy->pick_lanes, LANESIM_RECONVERGENCE, true, 0},
        {"follow", policy->follow, LANESIM_RECONVERGENCE, false, 0},
        {"home", policy->home, LANESIM_PAGES, true, 0},
        {"pick_page", policy->pick_page, LANESIM_PAGES, false, 0},
        {"begin_warp", policy->begin_warp, 0, false, LANESIM_SM},
        {"end_warp", policy->end_warp, 0, false, LANESIM_SM},
        {"issue", policy->issue, 0, false, LANESIM_SM},
        {"access", policy->access, 0, false, WATCHED},
        {"fill", policy->fill, 0, false, CACHES},
        {"evict", policy->evict, 0, false, CACHES},
    };
    const char *kind = policy_kind_name(policy->kind);
    for (size_t i = 0; i < COUNT_OF(hooks); i++) {
        bool is_own = hooks[i].kind == policy->kind;
        if (is_own && hooks[i].is_needed && !hooks[i].is_set)
            return FAIL(error, place, "the %s policy '%s' lacks the hook %s", kind, policy->name,
                        hooks[i].name);
        if (hooks[i].is_set && !is_own && !(hooks[i].units & kinds[policy->kind].units))
            return FAIL(error, place, "'%s' has the hook %s, which is never called for the kind %s",
                        policy->name, hooks[i].name, kind);
    }
    return !(policy->units & ~kinds[policy->kind].units) ||
           FAIL(error, place, "'%s' names units that the kind %s is never at", policy->name, kind);
}

static bool check_parameters(const LanesimPolicy *policy, Place place, Error *error) {
    for (size_t i = 0; i < LANESIM_MOST_PARAMETERS && policy->parameters[i].name; i++) {
        const LanesimParameter *parameter = &policy->parameters[i];
        if (!check_name("parameter", parameter->name, place, error))
            return false;
        if (parameter->value < parameter->least || parameter->value > parameter->most ||
            parameter->value > MOST_VALUE)
            return FAIL(error, place,
                        "the default of %s.%s is %" PRIu64 ", which is not from %" PRIu64
                        " to %" PRIu64,
                        policy->name, parameter->name, parameter->value, parameter->least,
                        min_u64(parameter->most, MOST_VALUE));
    }
    return true;
}

static bool check_counters(const LanesimPolicy *policy, Place place, Error *error) {
    for (size_t i = 0; i < LANESIM_MOST_COUNTERS && policy->counters[i]; i++) {
        if (!check_name("counter", policy->counters[i], place, error))
            return false;
        for (size_t j = 0; j < i; j++) {
            if (strcmp(policy->counters[i], policy->counters[j]) == 0)
                return FAIL(error, place, "'%s' has the counter '%s' twice", policy->name,
                            policy->counters[i]);
        }
    }
    return true;
}

bool check_declaration(const Plugins *plugins, const LanesimPolicy *policy, Place place,
                       Error *error) {
    if (!check_name("policy", policy->name, place, error))
        return false;
    if (policy->kind < LANESIM_SCHEDULER || policy->kind >= COUNT_OF(kinds))
        return FAIL(error, place, "'%s' needs a kind, such as LANESIM_SCHEDULER", policy->name);
    if (policy->state_bytes > MOST_STATE_BYTES || policy->set_bytes > MOST_SET_BYTES)
        return FAIL(error, place, "'%s' may have at most %s of state for a node, and %s for a set",
                    policy->name, label_bytes(MOST_STATE_BYTES).text,
                    label_bytes(MOST_SET_BYTES).text);
    return check_name_is_free(plugins, policy, place, error) && check_hooks(policy, place, error) &&
           check_parameters(policy, place, error) && check_counters(policy, place, error);
}
