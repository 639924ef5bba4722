// lanesim trace info, check and convert

#include "sim/base/files.h"
#include "sim/cli/commands.h"
#include "sim/config/preset.h"
#include "sim/report/kernel_text.h"
#include "sim/trace/survey.h"

#include <inttypes.h>
#include <string.h>

enum { NAME_WIDTH = 36, OPCODES_SHOWN = 10 };

typedef struct {
    Survey survey;
    Notes notes, defects;
    uint64_t copies;
    double copied_bytes;
    unsigned arch;
    bool has_excerpt;
} Inspection;

static void inspect_launch(const Trace *trace, const Command *command, Inspection *inspection,
                           Error *error) {
    Source *source = trace_open_launch(trace, command, error);
    if (source && survey_launch(&inspection->survey, source, in_file(trace->file.name))) {
        const Launch *launch = &source->launch;
        char *name = short_kernel_name(launch->mangled, NAME_WIDTH);
        printf("%7" PRIu64 "  %-*s %-13s %-11s %4u %6u %13s %15s\n", launch->id, NAME_WIDTH, name,
               label_dim3(launch->grid).text, label_dim3(launch->block).text, launch->registers,
               launch->shared_bytes, label_count(launch->warp_instructions).text,
               label_count(launch->thread_instructions).text);
        free(name);
        inspection->has_excerpt |= is_excerpt(launch);
        inspection->arch = (unsigned)max_u64(inspection->arch, launch->arch);
        ARRAY_FOR_EACH(char *const, note, &launch->notes)
            notes_add(&inspection->notes, "%s", *note);
        ARRAY_FOR_EACH(char *const, defect, &launch->defects)
            ARRAY_PUSH(&inspection->defects,
                       format_string("kernel %" PRIu64 ": %s", launch->id, *defect));
    }
    source_close(source);
}

static void print_commonest_opcodes(Survey *survey) {
    Origins *opcodes = &survey->opcodes;
    printf("\nThe commonest of its %zu opcodes\n", opcodes->opcodes.count);
    for (size_t shown = 0; shown < OPCODES_SHOWN && shown < opcodes->opcodes.count; shown++) {
        size_t best = 0;
        for (size_t i = 1; i < opcodes->opcodes.count; i++) {
            uint64_t count = opcodes->opcodes.items[i].executions;
            uint64_t most = opcodes->opcodes.items[best].executions;
            char *const *names = opcodes->opcode_names.names.items;
            if (count > most || (count == most && strcmp(names[i], names[best]) < 0))
                best = i;
        }
        printf("  %5.1f%%  %s\n",
               percent(opcodes->opcodes.items[best].executions, survey->warp_instructions),
               opcodes->opcode_names.names.items[best]);
        opcodes->opcodes.items[best].executions = 0;
    }
}

static void print_totals(const Trace *trace, const Inspection *inspection, Error *error) {
    const Survey *survey = &inspection->survey;
    size_t launches = trace->file.launches.count;
    printf("\nKernels:              %zu, for %s (%s)\n", launches,
           label_arch(inspection->arch).text, generation_of(inspection->arch)->name);
    printf("Warp instructions:    %" PRIu64 "\n", survey->warp_instructions);
    printf("Thread instructions:  %" PRIu64 "\n", survey->thread_instructions);
    printf("Copies and fills:     %" PRIu64 ", of %s\n", inspection->copies,
           label_bytes(inspection->copied_bytes).text);
    if (inspection->has_excerpt)
        return; // it has no addresses
    printf("Memory footprint:     %s", label_bytes((double)survey->footprint.bytes).text);
    Config config = {0};
    if (config_load(&config, preset_for_arch(inspection->arch), error) &&
        survey->footprint.bytes <= config.l2_size / config.l2_partitions)
        printf(", which fits in the L2 of %s: a larger one will not help", config.name);
    config_free(&config);
    putchar('\n');
}

static bool inspect(const Trace *trace, Inspection *inspection, Error *error) {
    printf("%7s  %-*s %-13s %-11s %4s %6s %13s %15s\n", "Kernel", NAME_WIDTH, "Name", "Grid",
           "Block", "Regs", "Shared", "Warp insts", "Thread insts");
    ARRAY_FOR_EACH(const Command, command, &trace->file.commands) {
        if (command->kind == COMMAND_LAUNCH && !failed(error))
            inspect_launch(trace, command, inspection, error);
        inspection->copies += is_transfer(command);
        inspection->copied_bytes += is_transfer(command) ? transfer_bytes(command) : 0;
    }
    if (failed(error))
        return false;
    print_totals(trace, inspection, error);
    ARRAY_FOR_EACH(char *const, note, &trace->file.notes)
        print_note(*note);
    ARRAY_FOR_EACH(char *const, note, &inspection->notes)
        print_note(*note);
    return !failed(error);
}

static void finish_inspection(Inspection *inspection) {
    survey_free(&inspection->survey);
    notes_free(&inspection->notes);
    notes_free(&inspection->defects);
}

bool command_trace_info(const Arguments *arguments, Error *error) {
    Inspection inspection = {0};
    Trace *trace = open_trace(arguments, (TraceOptions){0}, error);
    if (trace && inspect(trace, &inspection, error)) {
        print_commonest_opcodes(&inspection.survey);
        ARRAY_FOR_EACH(char *const, defect, &inspection.defects)
            print_note(*defect);
    }
    finish_inspection(&inspection);
    trace_close(trace);
    return !failed(error);
}

bool command_trace_check(const Arguments *arguments, Error *error) {
    Inspection inspection = {0};
    Trace *trace = open_trace(arguments, (TraceOptions){0}, error);
    if (trace && blob_verify_all(trace->file.blobs, error) && inspect(trace, &inspection, error)) {
        if (inspection.defects.count)
            error_set(error, in_file(trace->file.name),
                      "records are missing from the trace, or lack their addresses:");
        else
            puts("\nOK: the trace is whole.");
        ARRAY_FOR_EACH(char *const, defect, &inspection.defects)
            text_add(&error->message, "\n  %s", *defect);
    }
    finish_inspection(&inspection);
    trace_close(trace);
    return !failed(error);
}

static bool save(const Trace *trace, const char *path, Error *error) {
    if (!trace_check_not_input(trace, path, error) || !trace_save(trace, path, error))
        return false;
    size_t launches = trace->file.launches.count;
    fprintf(is_standard_output(path) ? stderr : stdout, "Wrote %zu kernel%s to %s\n", launches,
            plural(launches), path);
    return true;
}

bool check_and_save_trace(const Trace *trace, const char *path, Error *error) {
    Inspection inspection = {0};
    if (inspect(trace, &inspection, error) && save(trace, path, error)) {
        ARRAY_FOR_EACH(char *const, defect, &inspection.defects)
            print_note(*defect);
    }
    finish_inspection(&inspection);
    return !failed(error);
}

bool command_trace_convert(const Arguments *arguments, Error *error) {
    const char *path = arguments->operands.items[1];
    if (!check_writable(path, error))
        return false;
    Trace *trace = open_trace(arguments, (TraceOptions){.compress_well = true}, error);
    if (trace && save(trace, path, error)) {
        ARRAY_FOR_EACH(char *const, note, &trace->file.notes)
            print_note(*note);
    }
    trace_close(trace);
    return !failed(error);
}
