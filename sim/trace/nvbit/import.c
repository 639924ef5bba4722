#include "sim/trace/nvbit/import.h"

#include "sim/trace/nvbit/clusters.h"
#include "sim/trace/nvbit/kernel.h"
#include "sim/trace/nvbit/list.h"
#include "sim/trace/nvbit/scan.h"
#include "sim/trace/nvbit/tracez.h"

// A capture has no code addresses, so each function is given its own, this far apart.
enum { FUNCTION_SPACING_BITS = 32 };

typedef struct {
    const TraceOptions *options;
    LstWriter *writer;
    Origins *origins;
    Error *error;
    CommandList list;
    size_t launches_read;
    NameTable functions;
    TracedBinary binary;
} Import;

static void report_progress(void *context, double fraction_of_file) {
    const Import *import = context;
    progress_report(import->options->progress, ((double)import->launches_read + fraction_of_file) /
                                                   (double)import->list.launches);
}

static void read_body(Import *import, LineReader *reader, NvbitHeader *header, Line first_line) {
    Launch *launch = &header->launch;
    launch->code_address = (uint64_t)name_table_add(&import->functions, launch->mangled)
                           << FUNCTION_SPACING_BITS;
    const Listing *listing =
        import->binary.path ? traced_binary_find(&import->binary, launch, import->error) : NULL;
    if (failed(import->error))
        return;
    launch->has_control_bits = listing != NULL;
    KernelImport *kernel = NEW(KernelImport);
    kernel->parser.code.listing = listing;
    kernel->reader = reader;
    kernel->options = import->options;
    kernel->progress = (Progress){report_progress, import};
    kernel->error = import->error;
    kernel->launch = launch;
    kernel->warps = warps_per_block(launch);
    kernel->parser.format = header->format;
    kernel->parser.code.format = &kernel->parser.format;
    kernel->parser.code.launch = launch;
    kernel->parser.code.origins = import->origins;

    kernel->writer = lst_append_launch(import->writer, launch);
    const char *start = skip_blanks(first_line.text);
    bool grouped = *start == '#' || starts_with(start, "thread block");
    if ((grouped ? nvbit_read_grouped : nvbit_read_raw)(kernel, first_line) &&
        kernel_finish(kernel)) {
        lst_end_launch(kernel->writer);
        ARRAY_PUSH(&import->origins->launches, header->origin);
    } else {
        lst_drop_launch(kernel->writer);
    }
    kernel_free(kernel);
}

static ImportChoice import_kernel(Import *import, const char *path) {
    const TraceOptions *options = import->options;
    LineReader *reader = nvbit_open_kernel_file(path, import->error);
    NvbitHeader header = {0};
    Line line;
    ImportChoice choice = IMPORT_STOP;
    if (reader && nvbit_read_header(reader, &options->shape, &header, &line, import->error)) {
        choice = options->choose ? options->choose(options->choose_context, header.launch.mangled)
                                 : IMPORT_KEEP;
        if (!options->keeps_to_one_thread)
            line_reader_allow_thread(reader);
        if (choice == IMPORT_KEEP && nvbit_find_cluster(path, &header, import->error))
            read_body(import, reader, &header, line);
    }
    launch_free(&header.launch);
    line_reader_close(reader);
    import->launches_read++;
    report_progress(import, 0);
    return choice;
}

bool nvbit_import(const char *path, const TraceOptions *options, LstWriter *writer,
                  Origins *origins, Error *error) {
    Import import = {.options = options, .writer = writer, .origins = origins, .error = error};
    if (!options->binary || traced_binary_open(&import.binary, options->binary, error))
        nvbit_read_list(path, &import.list, origins, error);
    for (size_t i = 0; i < import.list.entries.count && !failed(error); i++) {
        const ListEntry *entry = &import.list.entries.items[i];
        if (entry->command.kind != COMMAND_LAUNCH)
            lst_write_command(writer, &entry->command, NULL, 0);
        else if (import_kernel(&import, entry->file) == IMPORT_STOP)
            break;
    }
    if (!failed(error))
        lst_writer_finish(writer, &import.list.notes);
    command_list_free(&import.list);
    name_table_free(&import.functions);
    traced_binary_free(&import.binary);
    return !failed(error);
}
