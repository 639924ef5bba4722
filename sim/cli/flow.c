// lanesim flow
#include "sim/report/flow.h"

#include "isa/sass/toolkit.h"
#include "sim/base/files.h"
#include "sim/cli/commands.h"
#include "sim/cli/installation.h"
#include "sim/simt/kernel_flow.h"
#include "sim/trace/host_binary.h"

#include <string.h>

enum { SCHEMA = 1, MOST_KERNELS_LISTED = 8 };

typedef struct {
    const char *path, *wanted_arch;
    Selection selection;
    HostBinary binary;
    Output json, dot;
    json_t *kernels;
    FlowTotals totals;
    Text branches;
    size_t analysed;
    Notes archs; // that the binary has
    Error *error;
} FlowCommand;

static bool open_output(FlowCommand *command, Output *output, const char *path) {
    if (path && same_file(path, command->path))
        return FAIL(command->error, in_file(path), "will not overwrite the binary");
    return !path || output_open(output, path, command->error);
}

static bool open_outputs(FlowCommand *command, const char *json, const char *dot) {
    if (json && dot && (strcmp(json, dot) == 0 || same_file(json, dot)))
        return FAIL(command->error, in_file(dot), "--json and --dot name the same file");
    return open_output(command, &command->json, json) && open_output(command, &command->dot, dot);
}

static bool read_binary(FlowCommand *command) {
    if (!host_binary_read(command->path, &command->binary, command->error))
        return false;
    if (!command->binary.images.count && command->binary.hip_bundles.count)
        return FAIL(command->error, in_file(command->path),
                    "it has only AMDGPU code, whose waves never split: divergence is compiled into "
                    "EXEC masks. lanesim exec reports what they cost");
    return command->binary.images.count ||
           FAIL(
               command->error, in_file(command->path),
               "it has no CUDA device code; give a program, library, object file, fatbin or cubin");
}

static void analyse_kernel(FlowCommand *command, const Cubin *cubin, const CubinSymbol *kernel) {
    Listing listing;
    if (listing_build(&listing, cubin, kernel, command->error)) {
        KernelFlow flow = {.mangled = kernel->name,
                           .totals = {.arch = cubin->arch, .arch_specific = cubin->arch_specific}};
        kernel_flow_analyse(&flow, &listing);
        command->analysed++;
        flow_totals_add(&command->totals, &flow.totals);
        describe_flow_branches(&flow, &command->branches);
        if (command->json.stream)
            json_array_append_new(command->kernels, flow_as_json(&flow));
        if (command->dot.stream)
            write_flow_graph(command->dot.stream, &flow);
        kernel_flow_free(&flow);
    }
    listing_free(&listing);
}

// PTX is compiled only where it is all that there is.
static bool is_wanted(FlowCommand *command, const CodeImage *image) {
    ARRAY_FOR_EACH(const CodeImage, other, &command->binary.images) {
        if (image->kind == IMAGE_PTX && other->kind == IMAGE_CUBIN &&
            other->fatbin == image->fatbin)
            return false;
    }
    Label arch =
        label_flow_arch(&(FlowCounts){.arch = image->arch, .arch_specific = image->arch_specific});
    notes_add(&command->archs, "%s", arch.text);
    return !command->wanted_arch || strcmp(command->wanted_arch, arch.text) == 0;
}

static bool analyse_images(FlowCommand *command) {
    Error *error = command->error;
    ARRAY_FOR_EACH(const CodeImage, image, &command->binary.images) {
        Cubin cubin = {0};
        if (!failed(error) && is_wanted(command, image) &&
            cubin_of_image(image, image->arch, &cubin, in_file(command->path), error)) {
            ARRAY_FOR_EACH(const CubinSymbol, symbol, &cubin.symbols) {
                if (symbol->is_kernel && symbol->section && !failed(error) &&
                    selection_takes(&command->selection, symbol->name))
                    analyse_kernel(command, &cubin, symbol);
            }
        }
        cubin_free(&cubin);
    }
    if (command->analysed || failed(error))
        return !failed(error);
    error_set(error, in_file(command->path),
              "it has no kernel that --kernel and --arch allow; its code is for");
    ARRAY_FOR_EACH(char *const, arch, &command->archs)
        text_add(&error->message, " %s", *arch);
    return false;
}

static void write_json(FlowCommand *command) {
    json_t *totals = json_array();
    ARRAY_FOR_EACH(const FlowCounts, counts, &command->totals)
        json_array_append_new(totals, flow_counts_as_json(counts));
    json_t *document = json_pack("{s:i, s:o, s:O}", "schema", SCHEMA, "architectures", totals,
                                 "kernels", command->kernels);
    json_dumpf(require_memory(document), command->json.stream, JSON_INDENT(2));
    fputc('\n', command->json.stream);
    json_decref(document);
    output_commit(&command->json, command->error);
}

static void report(FlowCommand *command, bool in_full) {
    bool output_taken = (command->json.stream && is_standard_output(command->json.path)) ||
                        (command->dot.stream && is_standard_output(command->dot.path));
    Text text = {0};
    bool lists = in_full || command->analysed <= MOST_KERNELS_LISTED;
    text_add(&text, "%s", lists ? text_string(&command->branches) : "");
    describe_flow_totals(&command->totals, &text);
    text_add(&text, "%s", lists ? "" : "\n--details or --kernel lists each branch.\n");
    fputs(text_string(&text), output_taken ? stderr : stdout);
    text_free(&text);
    if (command->json.stream)
        write_json(command);
    if (command->dot.stream)
        output_commit(&command->dot, command->error);
}

bool command_flow(const Arguments *arguments, Error *error) {
    FlowCommand command = {.path = arguments->operands.items[0],
                           .wanted_arch = arguments->values[OPTION_ARCH],
                           .kernels = json_array(),
                           .error = error};
    add_installed_tools();
    if (read_selection(arguments, &command.selection, error) &&
        open_outputs(&command, arguments->values[OPTION_JSON], arguments->values[OPTION_DOT]) &&
        read_binary(&command) && analyse_images(&command))
        report(&command, arguments->values[OPTION_DETAILS] != NULL);
    selection_free(&command.selection);
    host_binary_free(&command.binary);
    output_close(&command.json);
    output_close(&command.dot);
    json_decref(command.kernels);
    free(command.totals.items);
    text_free(&command.branches);
    notes_free(&command.archs);
    return !failed(error);
}
