// Keys that cannot matter to a sweep, and why.
#include "sim/study/study.h"

#include "sim/analytic/estimate.h"

#include <string.h>

typedef struct {
    const char *prefixes; // of keys, with a blank after each
    bool applies;
    const char *reason;
} Rule;

static bool matches(const char *key, const char *prefixes) {
    for (const char *at = prefixes; *at; at = strchr(at, ' ') + 1) {
        if (strncmp(key, at, strcspn(at, " ")) == 0)
            return true;
    }
    return false;
}

static const char *first_reason(const char *key, const Rule *rules, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (rules[i].applies && matches(key, rules[i].prefixes))
            return rules[i].reason;
    }
    return NULL;
}

static bool is_varied(const Study *study, const char *key) {
    ARRAY_FOR_EACH(char *const, varied, &study->keys) {
        if (strcmp(*varied, key) == 0)
            return true;
    }
    return false;
}

static const char *idle_in_traces(const Study *study, const char *key) {
    Features all = {0};
    ARRAY_FOR_EACH(const Workload, workload, &study->workloads) {
        const Features *own = &workload->features;
        if (workload->is_program)
            return matches(key, "capture. ") && study->workloads.count == 1
                       ? "a program has addresses of its own"
                       : NULL;
        all.units |= own->units;
        all.actions |= own->actions;
        all.has_shared |= own->has_shared;
        all.has_clusters |= own->has_clusters;
        all.has_excerpts |= own->has_excerpts;
        all.has_addresses |= own->has_addresses;
    }
    uint64_t asynchronous = bit(ACTION_GROUP_MMA) | bit(ACTION_QUEUED_MMA);
    const Rule rules[] = {
        {"sm.sfu_ ", !(all.units & (bit(UNIT_SFU) | bit(UNIT_FP64))),
         "no trace has a special function or a conversion"},
        {"sm.fp64_ ", !(all.units & bit(UNIT_FP64)) && !is_varied(study, "sm.sfu_converts_fp64"),
         "no trace has FP64 arithmetic"},
        {"sm.fp16_ ", !(all.units & bit(UNIT_FP16)), "no trace has packed 16-bit arithmetic"},
        {"sm.barrier_ ", !(all.actions & (bit(ACTION_BARRIER) | bit(ACTION_BARRIER_ARRIVE))),
         "no trace has a barrier"},
        {"tensor. ", !(all.units & bit(UNIT_TENSOR)) && !(all.actions & asynchronous),
         "no trace has an MMA"},
        {"tmem. ", !(all.actions & bit(ACTION_TAKE_COLUMNS)) && !(all.units & bit(UNIT_TMEM)),
         "no trace uses tensor memory"},
        {"tma. ", !(all.actions & bit(ACTION_BULK_COPY)), "no trace has a bulk copy"},
        {"mbarrier. ", !(all.actions & bit(ACTION_MBARRIER_WAIT)), "no trace waits at an mbarrier"},
        {"cluster. ", !all.has_clusters, "no trace has clusters"},
        {"fence. ", !(all.actions & bit(ACTION_FENCE)), "no trace has a fence"},
        {"l2.atomic_ ",
         !(all.actions & (bit(ACTION_ATOMIC) | bit(ACTION_REDUCE) | bit(ACTION_BULK_COPY))),
         "no trace has an atomic"},
        {"shared.latency shared.store_ ", !all.has_shared, "no trace uses shared memory"},
        {"capture. ", !all.has_excerpts, "it is only for ROCm captures"},
        {"l2.size l2.ways l2.replacement l1.ways l1.replacement llc.ways ", !all.has_addresses,
         "a ROCm capture's hit rates are assumed, by the capture.* keys"},
        {"dram.size host.launch_ host.graph_ host.copy_ host.pageable_ host.pin_ host.wake_ ", true,
         "only a program can tell"},
    };
    return first_reason(key, rules, COUNT_OF(rules));
}

const char *why_idle(const Study *study, const char *key) {
    bool has_llc = is_varied(study, "llc.size");
    bool leaves_boost = false;
    bool has_unlocked_clock = false;
    ARRAY_FOR_EACH(const StudyPoint, point, &study->points) {
        has_llc |= point->base->config.llc_size != 0;
        leaves_boost |= strcmp(point->clock, "boost") != 0;
        has_unlocked_clock |= strcmp(point->clock, "boost") == 0;
        ARRAY_FOR_EACH(char *const, setting, &point->settings)
            has_llc |= starts_with(*setting, "llc.size=");
    }
    const Rule rules[] = {
        {"llc. ", !has_llc, "llc.size is 0"},
        {"clock.base l2.base_percent launch.fixed_time ", !leaves_boost,
         "every point runs at the boost clock, unless the power limit lowers it"},
        {"power.limit ", !has_unlocked_clock, "every point has a locked clock"},
        {"tensor.rated_clock ", true, "only the roofline uses it"},
    };
    const char *reason = first_reason(key, rules, COUNT_OF(rules));
    if (!reason && study->mode == MODE_ANALYTIC && !estimate_follows(key))
        return "the analytical model does not follow it";
    return reason ? reason : idle_in_traces(study, key);
}

bool check_screen(const Study *study, Error *error) {
    if (study->screened && study->plugins)
        return FAIL(error, in_file(study->path),
                    "cannot screen with a plug-in, which the analytical model does not run; use "
                    "--screen 0");
    ARRAY_FOR_EACH(char *const, key, &study->keys) {
        if (study->screened && study->mode != MODE_ANALYTIC && !estimate_follows(*key))
            return FAIL(error, in_file(study->path),
                        "cannot screen on %s, whose effect the analytical model does not follow; "
                        "run it with --screen 0, or vary that key in a sweep of its own",
                        *key);
    }
    return true;
}
