// Checking, before cycle 0, that a trace can run on a GPU.
#include "sim/system/replay.h"

#include "sim/chip/ledger.h"
#include "sim/config/preset.h"
#include "sim/core/program.h"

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

static bool check_cluster_fits(const Config *config, const Launch *launch, uint64_t blocks,
                               Place place, Error *error) {
    uint64_t size = volume(launch->cluster);
    return resident_clusters(config, blocks, size) ||
           FAIL(error, place,
                "%s cannot run kernel %" PRIu64 ": no GPC holds its cluster of %" PRIu64
                " blocks (see cluster.max_blocks, cluster.gpcs and sm.count)",
                config->name, launch->id, size);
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
        return check_cluster_fits(config, launch, occupancy.blocks, in_file(trace->file.name),
                                  error);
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

static void check_queues(const LstFile *file, const Config *config, Error *error) {
    ARRAY_FOR_EACH(const QueueSpec, queue, &file->queues) {
        SmSet sms = sm_set_within(&queue->sms, config->sm_count);
        if (!sm_set_size(&sms))
            error_set(error, in_file(file->name),
                      "stream %" PRIu64 " is held to SMs that %s does not have (see sm.count)",
                      queue->stream, config->name);
    }
}

static void note_unknown_waits(const LstFile *file, Notes *notes) {
    uint64_t other = 0;
    ARRAY_FOR_EACH(const Command, command, &file->commands) {
        if (file->queues.count || command->kind != COMMAND_LAUNCH || !command->stream)
            continue;
        if (other && command->stream != other) {
            notes_add(notes, "the trace has several streams, and does not say where the host "
                             "waited, so kernels may "
                             "overlap that did not; --concurrent-kernels off runs one at a time");
            return;
        }
        other = command->stream;
    }
}

void replay_plan_free(ReplayPlan *plan) {
    free(plan->is_timed.items);
    notes_free(&plan->notes);
}

bool plan_replay(const Trace *trace, const Config *config, Selection *selection, ReplayPlan *plan,
                 Error *error) {
    Notes missing = {0};
    KnownFunctions known = {0};
    *plan = (ReplayPlan){.launches = trace->file.launches.count};
    ARRAY_FOR_EACH(char *const, note, &trace->file.notes)
        notes_add(&plan->notes, "%s", *note);
    check_queues(&trace->file, config, error);
    note_unknown_waits(&trace->file, &plan->notes);
    selection_rewind(selection);
    ARRAY_FOR_EACH(const Command, command, &trace->file.commands) {
        if (command->kind != COMMAND_LAUNCH || selection_is_done(selection) || failed(error))
            continue;
        Source *source = trace_open_known(trace, &known, command, error);
        bool timed =
            source && selection_covers(selection, command) && is_timed(selection, &source->launch);
        ARRAY_PUSH(&plan->is_timed, timed);
        if (timed && check_fit(trace, command, config, &source->launch, error)) {
            find_missing_units(trace, config, &source->launch, &missing);
            note_adaptations(config, &source->launch, &plan->notes);
            plan->timed_launches++;
            plan->timed_instructions += source->launch.warp_instructions;
        }
        source_close(source);
    }
    known_functions_free(&known);
    while (plan->is_timed.count && !plan->is_timed.items[plan->is_timed.count - 1])
        plan->is_timed.count--;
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
