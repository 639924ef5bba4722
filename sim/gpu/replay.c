#include "sim/gpu/replay.h"

#include "sim/config/preset.h"
#include "sim/core/program.h"
#include "sim/simt/regroup.h"

#include <inttypes.h>

const char *preset_for_trace(const Trace *trace, Error *error) {
    unsigned newest = 0;
    ARRAY_FOR_EACH(const Command, command, &trace->file.commands) {
        Source *source =
            command->kind == COMMAND_LAUNCH ? lst_open_launch(&trace->file, command, error) : NULL;
        if (source && source->launch.arch > newest)
            newest = source->launch.arch;
        source_close(source);
    }
    if (newest == ARCH_GFX9)
        error_set(error, in_file(trace->file.name),
                  "the capture has no code object to say which GPU it is from; give --gpu, such as "
                  "mi300x or mi250x");
    return failed(error) ? NULL : preset_for_arch(newest);
}

static bool check_fit(const Trace *trace, const Command *command, const Config *config,
                      const Launch *launch, Error *error) {
    if (!check_isa(config, launch->arch, in_file(trace->file.name), error))
        return false;
    if (launch->excerpt.sms > config->sm_count)
        return FAIL(error, in_file(trace->file.name),
                    "it was captured on %u CUs, and sm.count is %" PRIu64, launch->excerpt.sms,
                    config->sm_count);
    Occupancy occupancy = compute_occupancy(config, demand_of(launch));
    if (occupancy.blocks)
        return check_cluster_fits(config, launch, in_file(trace->file.name), error);
    LaunchField field = occupancy.limiter == LIMIT_REGISTERS ? FIELD_REGISTERS
                        : occupancy.limiter == LIMIT_SHARED  ? FIELD_SHARED
                                                             : FIELD_BLOCK;
    error_set(error, trace_place_of_field(trace, command, field),
              "a block of kernel %" PRIu64 " cannot fit on an SM of %s: ", launch->id,
              config->name);
    explain_misfit(config, demand_of(launch), occupancy.limiter, &error->message);
    return false;
}

static void find_missing_units(const Trace *trace, const Config *config, const Launch *launch,
                               Notes *missing) {
    ARRAY_FOR_EACH(const Instruction, instruction, &launch->code) {
        const char *key = missing_unit(config, instruction);
        if (!key)
            continue;
        Text place = {0};
        text_add_place(&place, trace_place_of_opcode(trace, instruction->opcode));
        notes_add(missing, "%s: %s needs the %s unit, and %s is 0", text_string(&place),
                  instruction->opcode,
                  instruction->action == ACTION_ASYNC_COPY      ? "asynchronous copy"
                  : instruction->action >= ACTION_MBARRIER_INIT ? "asynchronous"
                                                                : unit_name(instruction->unit),
                  key);
        text_free(&place);
    }
}

static bool is_timed(Selection *selection, const Launch *launch) {
    return !launch->untimed && selection_takes(selection, launch->mangled);
}

bool plan_replay(const Trace *trace, const Config *config, Selection *selection, ReplayPlan *plan,
                 Error *error) {
    Notes missing = {0};
    *plan = (ReplayPlan){.launches = trace->file.launches.count};
    ARRAY_FOR_EACH(char *const, note, &trace->file.notes)
        notes_add(&plan->notes, "%s", *note);
    selection_rewind(selection);
    ARRAY_FOR_EACH(const Command, command, &trace->file.commands) {
        if (command->kind != COMMAND_LAUNCH || selection_is_done(selection) || failed(error))
            continue;
        Source *source = trace_open_launch(trace, command, error);
        if (source && is_timed(selection, &source->launch) &&
            check_fit(trace, command, config, &source->launch, error)) {
            find_missing_units(trace, config, &source->launch, &missing);
            note_adaptations(config, &source->launch, &plan->notes);
            plan->timed_launches++;
            plan->timed_instructions += source->launch.warp_instructions;
        }
        source_close(source);
    }
    if (missing.count && !failed(error)) {
        error_set(
            error, NOWHERE,
            "%s cannot run this trace; choose another --gpu, or --set the key:", config->name);
        ARRAY_FOR_EACH(char *const, line, &missing)
            text_add(&error->message, "\n  %s", *line);
    }
    notes_free(&missing);
    return !failed(error);
}

typedef struct {
    const Config *config;
    const ReplayOptions *options;
    Gpu *gpu;
    uint64_t instructions_in_all, instructions_done, instructions_in_kernel;
} Replay;

static void report_progress(void *context, double fraction_of_kernel) {
    const Replay *replay = context;
    double done = (double)replay->instructions_done +
                  fraction_of_kernel * (double)replay->instructions_in_kernel;
    progress_report(replay->options->gpu.progress,
                    done / (double)max_u64(replay->instructions_in_all, 1));
}

static void run_selected(Replay *replay, Source *source, Error *error) {
    const ReplayOptions *options = replay->options;
    Launch *launch = &source->launch;
    KernelResult result;
    replay->instructions_in_kernel = launch->warp_instructions;
    if (options->flush_caches)
        gpu_flush_caches(replay->gpu);
    Source *regrouped = regroup_open(source, replay->config->sm_reconvergence);
    Source *chosen = regrouped ? regrouped : source;
    Source *watched = options->watch ? options->watch(options->context, chosen) : NULL;
    chosen = watched ? watched : chosen;
    bool finished = !failed(error) && (options->gpu.mode == MODE_FUNCTIONAL
                                           ? gpu_count_kernel(replay->gpu, chosen, &result)
                                           : gpu_run_kernel(replay->gpu, chosen, &result, error));
    source_close(watched);
    source_close(regrouped);
    if (!finished)
        return;
    result.notes = &launch->notes;
    ARRAY_FOR_EACH(char *const, defect, &launch->defects)
        notes_add(&launch->notes, "%s", *defect);
    if (options->on_result)
        options->on_result(options->context, &result);
    report_progress(replay, 1);
    replay->instructions_done += launch->warp_instructions;
}

bool run_replay(const Trace *trace, const Config *config, Selection *selection,
                const ReplayPlan *plan, const ReplayOptions *options, Error *error) {
    Replay replay = {
        .config = config, .options = options, .instructions_in_all = plan->timed_instructions};
    GpuOptions gpu_options = options->gpu;
    if (gpu_options.progress.report)
        gpu_options.progress = (Progress){report_progress, &replay};
    replay.gpu = gpu_create(config, gpu_options);
    selection_rewind(selection);
    ARRAY_FOR_EACH(const Command, command, &trace->file.commands) {
        if (selection->timed == plan->timed_launches || failed(error))
            break;
        if (command->kind != COMMAND_LAUNCH) {
            if (!options->flush_caches)
                gpu_run_command(replay.gpu, command);
            continue;
        }
        Source *source = trace_open_launch(trace, command, error);
        KernelResult unused;
        if (source && is_timed(selection, &source->launch))
            run_selected(&replay, source, error);
        else if (source && !options->skip_untimed && !options->flush_caches)
            gpu_run_untimed(replay.gpu, source, &unused);
        source_close(source);
    }
    gpu_free(replay.gpu);
    return !failed(error);
}
