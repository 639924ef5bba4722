#include "sim/trace/trace.h"

#include "sim/base/files.h"
#include "sim/trace/nvbit/import.h"
#include "sim/trace/packed.h"
#include "sim/trace/rocm/import.h"
#include "sim/trace/survey.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

static bool is_native(const char *path) {
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return false;
    char start[4] = {0};
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    bool has_magic =
        fread(start, sizeof start, 1, file) == 1 && !memcmp(start, LST_MAGIC, sizeof start);
    fclose(file);
    return has_magic || ends_with(path, ".lst");
}

static bool import_text(Trace *trace, const char *path, const TraceOptions *options, Error *error) {
    trace->stream = open_scratch_file(error);
    if (!trace->stream)
        return false;
    LstEffort effort = options->compress_well ? LST_FOR_SIZE : LST_FOR_SPEED;
    LstWriter *writer = lst_writer_create(trace->stream, effort, error);
    bool done = (is_rocm_capture(path) ? rocm_import : nvbit_import)(path, options, writer,
                                                                     &trace->origins, error);
    lst_writer_free(writer);
    return done && (options->unknown_as_alu || origins_check_opcodes(&trace->origins, error));
}

static bool open_native(Trace *trace, const char *path, Error *error) {
    origins_add_file(&trace->origins, path);
    trace->stream = fopen(path, "re");
    return trace->stream || FAIL(error, in_file(path), "cannot open: %s", strerror(errno));
}

static bool check_options(const char *path, const TraceOptions *options, Error *error) {
    bool native = is_native(path);
    bool rocm = !native && is_rocm_capture(path);
    if (options->binary && (native || rocm))
        return FAIL(
            error, in_file(path),
            "--binary is for a capture in the NVBit tracer's text; give it when you convert that");
    const LaunchShape *shape = &options->shape;
    if (!rocm && shape->threads)
        return FAIL(error, in_file(path),
                    "--block-size is for a ROCm capture; give it when you convert that");
    return !native || !(shape->registers || shape->has_shared_bytes) ||
           FAIL(
               error, in_file(path),
               "--registers and --shared-bytes are for a capture; give them when you convert that");
}

Trace *trace_open(const char *path, const TraceOptions *options, Error *error) {
    Trace *trace = NEW(Trace);
    Unpacked unpacked = {0};
    char *inside = is_native(path) ? NULL : unpack_capture(&unpacked, path, error);
    const char *read = inside ? inside : path;
    trace->imported = !is_native(read);
    trace->unknown_as_alu = options->unknown_as_alu;
    if (inside)
        origins_add_file(&trace->origins, path);
    if (options->binary)
        origins_add_file(&trace->origins, options->binary);
    bool readable = !failed(error) && check_options(read, options, error) &&
                    (trace->imported ? import_text(trace, read, options, error)
                                     : open_native(trace, read, error));
    hide_private_folder(&unpacked, error);
    unpacked_release(&unpacked);
    free(inside);
    if (readable && lst_open(&trace->file, trace->stream, path, error))
        return trace;
    trace_close(trace);
    return NULL;
}

void trace_close(Trace *trace) {
    if (!trace)
        return;
    lst_close(&trace->file);
    if (trace->stream)
        fclose(trace->stream);
    origins_free(&trace->origins);
    free(trace);
}

// A capture lists only the instructions that ran, so every launch of a long one may differ.
enum { MOST_KNOWN_FUNCTIONS = 256 };

// Returns whether every opcode is supported.
static bool decode_code(Launch *launch) {
    bool supported = true;
    ARRAY_FOR_EACH(Instruction, instruction, &launch->code)
        supported = !decode_instruction(launch, instruction) && supported;
    launch->function = NEW(Function);
    function_survey(launch->function, launch);
    return supported;
}

// Notes that unsupported opcodes are timed as ALU work, or fails with a list of them.
static bool handle_unsupported(const Trace *trace, Source *source) {
    Launch *launch = &source->launch;
    if (trace->unknown_as_alu) {
        ARRAY_FOR_EACH(Instruction, instruction, &launch->code) {
            const char *problem = decode_instruction(launch, instruction);
            if (problem)
                notes_add(&launch->notes, "%s was timed as ALU work (--unknown-opcodes alu): %s",
                          instruction->opcode, problem);
        }
        return true;
    }
    Survey survey = {0};
    if (survey_launch(&survey, source, in_file(trace->file.name)))
        origins_check_opcodes(&survey.opcodes, source->error);
    survey_free(&survey);
    return false;
}

Source *trace_open_launch(const Trace *trace, const Command *command, Error *error) {
    Source *source = lst_open_launch(&trace->file, command, error);
    if (!source || decode_code(&source->launch) || handle_unsupported(trace, source))
        return source;
    source_close(source);
    return NULL;
}

// Shares the code of the source's launch with later ones.
static void keep_function(KnownFunctions *known, const char *key, Launch *launch) {
    name_table_add(&known->keys, key);
    ARRAY_PUSH(&known->owners, (Launch){.code = launch->code, .function = launch->function});
    launch->borrows_function = true;
}

Source *trace_open_known(const Trace *trace, KnownFunctions *known, const Command *command,
                         Error *error) {
    BlobRef code = {0};
    Source *source = lst_open_shape(&trace->file, command, &code, error);
    if (!source)
        return NULL;
    Launch *launch = &source->launch;
    char *key =
        format_string("%" PRIx64 " %x %x %" PRIx64 " %x %d", code.chunk, code.offset, code.size,
                      launch->code_address, launch->arch, launch->has_control_bits);
    uint32_t number = 0;
    if (name_table_find(&known->keys, key, &number)) {
        launch->code = known->owners.items[number].code;
        launch->function = known->owners.items[number].function;
        launch->borrows_function = true;
    } else if (lst_load_code(source, code)) {
        if (!decode_code(launch))
            handle_unsupported(trace, source);
        else if (known->owners.count < MOST_KNOWN_FUNCTIONS)
            keep_function(known, key, launch);
    }
    free(key);
    if (!failed(error))
        return source;
    source_close(source);
    return NULL;
}

void known_functions_free(KnownFunctions *known) {
    ARRAY_FOR_EACH(Launch, owner, &known->owners)
        launch_free_function(owner);
    free(known->owners.items);
    name_table_free(&known->keys);
}

bool trace_save(const Trace *trace, const char *path, Error *error) {
    return (trace->imported || blob_verify_all(trace->file.blobs, error)) &&
           publish_file(trace->stream, path, error);
}

bool trace_check_not_input(const Trace *trace, const char *path, Error *error) {
    ARRAY_FOR_EACH(char *const, input, &trace->origins.files.names) {
        if (same_file(*input, path))
            return FAIL(error, in_file(path), "will not overwrite a file of the trace being read");
    }
    return true;
}

Place trace_place_of_field(const Trace *trace, const Command *command, LaunchField field) {
    if (!trace->imported)
        return in_file(trace->file.name);
    const LaunchOrigin *origin = &trace->origins.launches.items[command->launch];
    return (Place){origin->file, origin->lines[field]};
}

Place trace_place_of_opcode(const Trace *trace, const char *opcode) {
    uint32_t number = 0;
    if (!name_table_find(&trace->origins.opcode_names, opcode, &number))
        return in_file(trace->file.name);
    return trace->origins.opcodes.items[number].first_use;
}
