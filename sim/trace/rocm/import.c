#include "sim/trace/rocm/import.h"

#include "isa/amdgpu/decode.h"
#include "sim/trace/rocm/shape.h"

#include <inttypes.h>

#define IF_NO_WAVES                                                                                \
    "rocprofv3 traces one CU of a shader engine, which a small grid can miss; capture again with " \
    "a larger grid, another --att-target-cu or a wider --att-shader-engine-mask"

enum { SHORT_INSTRUCTION = 4, LONG_INSTRUCTION = 8, OBJECT_SPACING_BITS = 32 };

typedef struct {
    const TraceOptions *options;
    LstWriter *writer;
    LaunchWriter *body; // of the launch in hand
    Origins *origins;
    Error *error;
    RocmFolder folder;
    size_t dispatches_read, dispatches_with_waves;
    Notes notes;
} Import;

typedef struct {
    bool is_decoded;
    uint32_t instruction, opcode;
} RowUse;

typedef struct {
    Import *import;
    Dispatch dispatch;
    Launch launch;
    Members members;
    WaveSteps steps;
    RowUse *uses; // by row
    const char *code_file;
    size_t unfinished_waves;
} DispatchImport;

// The listing may have gaps, but none after an instruction that can fall through.
static unsigned size_of_row(const Dispatch *dispatch, size_t index, const Instruction *decoded) {
    const CodeRow *row = &dispatch->rows.items[index];
    bool is_long = index + 1 < dispatch->rows.count && row[1].pc == row->pc + LONG_INSTRUCTION;
    return is_long && decoded->unit != UNIT_BRANCH ? LONG_INSTRUCTION : SHORT_INSTRUCTION;
}

// Only rows that run are decoded, so an unknown opcode elsewhere does no harm.
static RowUse use_row(DispatchImport *job, size_t index) {
    RowUse *use = &job->uses[index];
    if (use->is_decoded)
        return *use;
    const CodeRow *row = &job->dispatch.rows.items[index];
    const char *problem = NULL;
    Instruction instruction = amdgpu_instruction(row->text, row->pc, 0, &problem);
    instruction.size = (uint8_t)size_of_row(&job->dispatch, index, &instruction);
    instruction.line = row->line;
    Origins *origins = job->import->origins;
    *use =
        (RowUse){true, (uint32_t)job->launch.code.count,
                 origins_add_opcode(origins, instruction.opcode, in_file(job->code_file), problem)};
    if (problem) // its other rows may have been sound
        origins->opcodes.items[use->opcode].problem = problem;
    ARRAY_PUSH(&job->launch.code, instruction);
    return *use;
}

static void check_end(DispatchImport *job, const TracedWave *wave, const Instruction *last) {
    if (last && last->action == ACTION_EXIT)
        return;
    job->unfinished_waves++;
    if (!job->import->options->allow_incomplete)
        error_set(
            job->import->error, in_file(wave->path),
            "the wave %s%s, and not in s_endpgm, so the trace lost data; capture again with a "
            "larger --att-buffer-size, or replay what is there with --allow-incomplete",
            last ? "ends in " : "ends with no instructions", last ? last->opcode : "");
}

static void write_wave(DispatchImport *job, const TracedWave *wave, LaneMask lanes,
                       WarpWriter *warp) {
    Import *import = job->import;
    origins_add_file(import->origins, wave->path);
    if (!dispatch_read_wave(&job->dispatch, wave, &job->steps, import->error))
        return;
    Record record = {.active = lanes, .guard = lanes};
    ARRAY_FOR_EACH(const WaveStep, step, &job->steps) {
        RowUse use = use_row(job, step->row);
        import->origins->opcodes.items[use.opcode].executions++;
        record.instruction = use.instruction;
        lst_write_record(import->body, warp, &record);
    }
    check_end(job, wave, job->steps.count ? &job->launch.code.items[record.instruction] : NULL);
}

static void write_launch(DispatchImport *job) {
    Import *import = job->import;
    Launch *launch = &job->launch;
    unsigned size = warps_per_block(launch);
    WarpWriter *warps = NEW_ARRAY(WarpWriter, size);
    import->body = lst_append_launch(import->writer, launch);
    for (size_t i = 0; i < job->members.count && !failed(import->error); i++) {
        unsigned warp = (unsigned)(i % size);
        const TracedWave *wave = job->members.items[i].wave;
        if (wave)
            write_wave(job, wave, lanes_of_warp(launch, warp), &warps[warp]);
        if (warp == size - 1)
            lst_write_block(import->body, i / size, warps);
        progress_report(import->options->progress,
                        ((double)import->dispatches_read + (double)i / (double)job->members.count) /
                            (double)import->folder.dispatches.count);
    }
    if (job->unfinished_waves)
        notes_add(&launch->defects, "%zu of its waves stop before s_endpgm", job->unfinished_waves);
    (failed(import->error) ? lst_drop_launch : lst_end_launch)(import->body);
    if (!failed(import->error))
        ARRAY_PUSH(&import->origins->launches, (LaunchOrigin){.file = job->code_file});
    for (unsigned i = 0; i < size; i++)
        warp_writer_free(&warps[i]);
    free(warps);
}

// The row at which waves start; NULL if none has an instruction.
static const CodeRow *find_entry(DispatchImport *job) {
    ARRAY_FOR_EACH(const TracedWave, wave, &job->dispatch.waves) {
        if (!dispatch_read_wave(&job->dispatch, wave, &job->steps, job->import->error))
            return NULL;
        if (job->steps.count)
            return &job->dispatch.rows.items[job->steps.items->row];
    }
    return NULL;
}

static char *kernel_name(const Dispatch *dispatch, const CodeRow *entry, uint64_t number) {
    while (entry > dispatch->rows.items && !entry->is_label)
        entry--;
    return entry->is_label && *entry->text ? copy_string(entry->text)
                                           : format_string("dispatch_%" PRIu64, number);
}

static ImportChoice import_waves(DispatchImport *job, const CodeRow *entry, uint64_t number) {
    Import *import = job->import;
    const TraceOptions *options = import->options;
    job->launch = (Launch){.mangled = kernel_name(&job->dispatch, entry, number),
                           .id = number,
                           .code_address = entry->code_object << OBJECT_SPACING_BITS};
    ImportChoice choice = options->choose
                              ? options->choose(options->choose_context, job->launch.mangled)
                              : IMPORT_KEEP;
    if (choice == IMPORT_KEEP &&
        shape_launch(&job->launch, &job->members, &job->dispatch, &import->folder,
                     entry->code_object, options, import->error)) {
        job->uses = NEW_ARRAY(RowUse, job->dispatch.rows.count);
        write_launch(job);
    }
    return choice;
}

static ImportChoice import_dispatch(Import *import, const NumberedPath *folder) {
    DispatchImport job = {.import = import};
    const CodeRow *entry =
        dispatch_read(&job.dispatch, folder->path, import->error) ? find_entry(&job) : NULL;
    origins_add_file(import->origins, job.dispatch.index_path);
    job.code_file = origins_add_file(import->origins, job.dispatch.code_path);
    ImportChoice choice = entry ? import_waves(&job, entry, folder->number) : IMPORT_SKIP;
    if (!entry)
        notes_add(&import->notes, "dispatch %" PRIu64 " is left out, as it has no waves",
                  folder->number);
    import->dispatches_with_waves += entry != NULL;
    import->dispatches_read++;
    free(job.uses);
    free(job.steps.items);
    free(job.members.items);
    launch_free(&job.launch);
    dispatch_free(&job.dispatch);
    return choice;
}

bool rocm_import(const char *path, const TraceOptions *options, LstWriter *writer, Origins *origins,
                 Error *error) {
    Import import = {.options = options, .writer = writer, .origins = origins, .error = error};
    rocm_folder_open(&import.folder, path, error);
    ARRAY_FOR_EACH(const NumberedPath, object, &import.folder.code_objects)
        origins_add_file(origins, object->path);
    ARRAY_FOR_EACH(const NumberedPath, dispatch, &import.folder.dispatches) {
        if (failed(error) || import_dispatch(&import, dispatch) == IMPORT_STOP)
            break;
    }
    if (!import.dispatches_with_waves)
        error_set(error, in_file(path), "the capture has no waves with instructions. " IF_NO_WAVES);
    if (!failed(error))
        lst_writer_finish(writer, &import.notes);
    notes_free(&import.notes);
    rocm_folder_free(&import.folder);
    return !failed(error);
}
