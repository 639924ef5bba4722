// --dry-run: what each value changes, and which points cannot run.
#include "sim/study/study.h"

#include "sim/cli/commands.h"
#include "sim/config/derived.h"
#include "sim/system/replay.h"
#include "sim/trace/survey.h"

#include <string.h>

static void print_changes(const StudyPoint *point, const StudyPoint *baseline) {
    Config configs[2] = {0};
    Error error = {0};
    if (point_config(baseline, &configs[0], &error) && point_config(point, &configs[1], &error)) {
        const Derived derived[] = {derive(&configs[0]), derive(&configs[1])};
        for (KeyId key = 0; key < config_key_count(configs) && point->base == baseline->base;
             key++) {
            Text values[2] = {0};
            for (size_t side = 0; side < 2; side++)
                config_format(configs, key, config_value(&configs[side], key), &values[side]);
            if (config_value(&configs[0], key) != config_value(&configs[1], key))
                printf("      %-28s %s -> %s\n", config_key(configs, key).name,
                       text_string(&values[0]), text_string(&values[1]));
            text_free(&values[0]);
            text_free(&values[1]);
        }
        for (size_t i = 0; i < DERIVED_COUNT; i++) {
            const Quantity *before = &derived[0].items[i];
            if (before->value != derived[1].items[i].value)
                printf("      %-28s %.5g -> %.5g %s\n", before->name, before->value,
                       derived[1].items[i].value, before->unit);
        }
    }
    error_free(&error);
    config_free(&configs[0]);
    config_free(&configs[1]);
}

static void print_values(const Study *study, size_t baseline) {
    const StudyPoint *from = &study->points.items[baseline];
    printf("\nFrom the baseline, %s on %s:\n", from->name, from->base->name);
    for (size_t i = 1; i < study->dimensions.count; i++) {
        const Dimension *dimension = &study->dimensions.items[i];
        printf("  %s\n", dimension->name);
        for (size_t choice = 0; choice < dimension->choices.count; choice++) {
            const StudyPoint *point = &study->points.items[point_with(study, baseline, i, choice)];
            printf("    %s%s\n", dimension->choices.items[choice].name,
                   point->failure                            ? ": not valid"
                   : point == from                           ? ": the baseline's"
                   : point->config_hash == from->config_hash ? ": the same as the baseline's"
                                                             : "");
            if (!point->failure && !from->failure)
                print_changes(point, from);
        }
    }
}

// Returns the bytes that it touches.
static uint64_t check_trace(Study *study, const Workload *workload, uint64_t *least_l2,
                            Error *error) {
    Trace *trace = open_workload(workload, error);
    Selection selection = {0};
    Survey survey = {0};
    if (!trace || !read_selection(&workload->options, &selection, error)) {
        trace_close(trace);
        selection_free(&selection);
        return 0;
    }
    ARRAY_FOR_EACH(const Command, command, &trace->file.commands) {
        Source *source = command->kind == COMMAND_LAUNCH && !failed(error)
                             ? trace_open_launch(trace, command, error)
                             : NULL;
        if (source)
            survey_launch(&survey, source, in_file(workload->path));
        source_close(source);
    }
    ARRAY_FOR_EACH(StudyPoint, point, &study->points) {
        Config config = {0};
        ReplayPlan plan = {0};
        Error found = {0};
        if (!point->failure && point_config(point, &config, &found)) {
            *least_l2 = min_u64(*least_l2, config.l2_size / config.l2_partitions);
            if (plan_replay(trace, &config, &selection, &plan, &found) && !plan.timed_launches)
                error_set(&found, NOWHERE, "it has no launch to time");
        }
        if (failed(&found))
            point->failure = format_string("%s: %s", workload->name, text_string(&found.message));
        error_free(&found);
        notes_free(&plan.notes);
        config_free(&config);
    }
    uint64_t bytes = survey.footprint.bytes;
    printf("  %s: %zu kernel%s, %s warp instructions, a footprint of %s\n", workload->name,
           trace->file.launches.count, plural(trace->file.launches.count),
           label_count(survey.warp_instructions).text, label_bytes((double)bytes).text);
    survey_free(&survey);
    selection_free(&selection);
    trace_close(trace);
    return bytes;
}

static void warn_of_knobs(const Study *study, const Notes *fitting) {
    ARRAY_FOR_EACH(char *const, key, &study->keys) {
        const char *reason = why_idle(study, *key);
        if (reason)
            printf("Warning: %s cannot matter: %s\n", *key, reason);
        for (size_t i = 0; !reason && strcmp(*key, "l2.size") == 0 && i < fitting->count; i++)
            printf("Warning: l2.size cannot matter to %s: its footprint fits in the smallest L2\n",
                   fitting->items[i]);
    }
}

void study_dry_run(Study *study, Error *error) {
    Notes fitting = {0};
    ARRAY_FOR_EACH(const Workload, workload, &study->workloads) {
        uint64_t least_l2 = UINT64_MAX;
        if (workload->is_program)
            printf("  %s: a program, whose kernels are not known until it runs\n", workload->name);
        // Sets fill unevenly, so a cache that is nearly full already misses.
        else if (check_trace(study, workload, &least_l2, error) < least_l2 / 4 * 3)
            notes_add(&fitting, "%s", workload->name);
    }
    for (size_t i = 0; i < study->points.count && study->dimensions.count > 1 && !failed(error);
         i++) {
        if (study->points.items[i].baseline == i)
            print_values(study, i);
    }
    putchar('\n');
    if (!failed(error))
        warn_of_knobs(study, &fitting);
    notes_free(&fitting);
}
