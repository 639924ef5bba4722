#include "sim/cli/flow/output.h"

#include <string.h>

enum { SCHEMA = 1, MOST_KERNELS_LISTED = 8 };

static bool open_one(const Arguments *arguments, Output *output, const char *path, Error *error) {
    if (!path)
        return true;
    ARRAY_FOR_EACH(const char *const, binary, &arguments->operands) {
        if (same_file(path, *binary))
            return FAIL(error, in_file(path), "will not overwrite the binary");
    }
    return output_open(output, path, error);
}

bool flow_output_open(FlowOutput *output, const Arguments *arguments, Error *error) {
    const char *json = arguments->values[OPTION_JSON];
    const char *dot = arguments->values[OPTION_DOT];
    *output = (FlowOutput){.arguments = arguments,
                           .files = NEW_ARRAY(FlowTotals, arguments->operands.count)};
    if (json && dot && (strcmp(json, dot) == 0 || same_file(json, dot)))
        return FAIL(error, in_file(dot), "--json and --dot name the same file");
    return open_one(arguments, &output->json, json, error) &&
           open_one(arguments, &output->dot, dot, error);
}

void flow_output_close(FlowOutput *output) {
    output_close(&output->json);
    output_close(&output->dot);
    for (size_t i = 0; i < output->arguments->operands.count; i++)
        free(output->files[i].items);
    free(output->files);
    free(output->totals.items);
    text_free(&output->branches);
}

static bool lists_all(const FlowOutput *output) {
    return output->arguments->values[OPTION_DETAILS] != NULL;
}

static bool has_many_files(const FlowOutput *output) {
    return output->arguments->operands.count > 1;
}

static FILE *text_stream(const FlowOutput *output) {
    bool is_taken = (output->json.stream && is_standard_output(output->json.path)) ||
                    (output->dot.stream && is_standard_output(output->dot.path));
    return is_taken ? stderr : stdout;
}

// Takes `value`.
static void add_json(Text *text, const char *before, json_t *value, size_t flags) {
    char *dumped = require_memory(json_dumps(value, flags));
    text_add(text, "%s%s", before, dumped);
    free(dumped);
    json_decref(value);
}

void flow_part_add(FlowPart *part, const FlowOutput *output, const KernelFlow *flow) {
    flow_totals_add(&part->totals, &flow->totals);
    if (++part->kernels <= MOST_KERNELS_LISTED || lists_all(output))
        describe_flow_branches(flow, has_many_files(output), &part->branches);
    if (output->json.stream)
        add_json(&part->json, ",\n    ", flow_as_json(flow), 0);
    if (output->dot.stream)
        describe_flow_graph(flow, &part->dot);
}

void flow_part_free(FlowPart *part) {
    free(part->totals.items);
    text_free(&part->branches);
    text_free(&part->json);
    text_free(&part->dot);
    *part = (FlowPart){0};
}

void flow_output_add(FlowOutput *output, size_t file, const FlowPart *part) {
    // The first kernel of all has no comma before it.
    if (part->json.count)
        fputs(text_string(&part->json) + !output->kernels, output->json.stream);
    if (part->dot.count)
        fputs(text_string(&part->dot), output->dot.stream);
    output->kernels += part->kernels;
    if (lists_all(output))
        fputs(text_string(&part->branches), text_stream(output));
    else if (output->kernels <= MOST_KERNELS_LISTED)
        text_add(&output->branches, "%s", text_string(&part->branches));
    ARRAY_FOR_EACH(const FlowCounts, counts, &part->totals) {
        flow_totals_add(&output->totals, counts);
        flow_totals_add(&output->files[file], counts);
    }
}

// The totals come first in the file, though they are known last.
static bool write_json(FlowOutput *output, Error *error) {
    json_t *files = json_array();
    for (size_t i = 0; i < output->arguments->operands.count; i++)
        json_array_append_new(
            files, flow_file_as_json(output->arguments->operands.items[i], &output->files[i]));
    Text head = {0};
    add_json(&head, "",
             require_memory(json_pack("{s:i, s:o, s:o}", "schema", SCHEMA, "architectures",
                                      flow_totals_as_json(&output->totals), "files", files)),
             JSON_INDENT(2));
    head.count -= strlen("\n}");
    text_add(&head, ",\n  \"kernels\": [");
    fputs("\n  ]\n}\n", output->json.stream);
    bool written = publish_after(text_string(&head), output->json.stream, output->json.path, error);
    text_free(&head);
    return written;
}

bool flow_output_finish(FlowOutput *output, Error *error) {
    const Arguments *arguments = output->arguments;
    bool lists = lists_all(output) || output->kernels <= MOST_KERNELS_LISTED;
    Text text = {0};
    text_add(&text, "%s", lists ? text_string(&output->branches) : "");
    if (has_many_files(output))
        describe_flow_files(arguments->operands.items, output->files, arguments->operands.count,
                            &text);
    describe_flow_totals(&output->totals, &text);
    text_add(&text, "%s", lists ? "" : "\n--details or --kernel lists each branch.\n");
    fputs(text_string(&text), text_stream(output));
    text_free(&text);
    return (!output->json.stream || write_json(output, error)) &&
           (!output->dot.stream || output_commit(&output->dot, error));
}
