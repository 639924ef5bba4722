// lanesim lab
#include "sim/base/files.h"
#include "sim/cli/commands.h"
#include "sim/cli/run_options.h"
#include "sim/lab/lab.h"

#include <errno.h>
#include <string.h>

const Lab *const all_labs[] = {&latency_lab,  &occupancy_lab,  &utilisation_lab, &coalescing_lab,
                               &banks_lab,    &divergence_lab, &roofline_lab,    &tensor_lab,
                               &pipeline_lab, &streams_lab,    &decode_lab,      &waves_lab,
                               &races_lab,    &power_lab,      &step_lab,        NULL};

static const Lab *find_lab(const char *name, Error *error) {
    Suggestion suggestion = suggest_for(name);
    for (const Lab *const *lab = all_labs; *lab; lab++) {
        if (strcmp((*lab)->name, name) == 0)
            return *lab;
        suggestion_offer(&suggestion, (*lab)->name);
    }
    error_set(error, NOWHERE, "there is no lab '%s'; did you mean '%s'? (lanesim lab lists them)",
              name, suggestion.nearest);
    return NULL;
}

static void list_labs(FILE *out, FILE *json) {
    json_t *list = json_array();
    for (const Lab *const *lab = all_labs; *lab; lab++) {
        fprintf(out, "  %-13s%s\n", (*lab)->name, (*lab)->topic);
        json_array_append_new(list,
                              json_pack("{ss ss}", "name", (*lab)->name, "topic", (*lab)->topic));
    }
    fputs("\nlanesim lab NAME runs one, and needs no CUDA. With --copy DIR it gives you the kernel "
          "to edit.\n",
          out);
    json_t *document = json_pack("{si so}", "schema", 1, "labs", list);
    if (json) {
        json_dumpf(document, json, JSON_INDENT(2));
        fputc('\n', json);
    }
    json_decref(document);
}

static void copy_kernel(const Lab *lab, const char *folder, Error *error) {
    char *from = lab_file(lab, ".cu", error);
    char *to = format_string("%s/%s.cu", folder, lab->name);
    FILE *source = from ? fopen(from, "re") : NULL;
    if (from && !source)
        error_set(error, in_file(from), "cannot open: %s", strerror(errno));
    if (!*folder)
        error_set(error, in_file("--copy"), "the folder's name is empty");
    if (path_exists(to))
        error_set(error, in_file(to),
                  "it is there already, and may have your changes; to run it: lanesim lab %s %s",
                  lab->name, to);
    if (!failed(error) && make_folders(folder, error) && publish_file(source, to, error))
        printf("Edit %s, and then run it, which needs CUDA:\n\n    lanesim lab %s %s\n", to,
               lab->name, to);
    if (source)
        fclose(source);
    free(from);
    free(to);
}

static void run_lab(const Lab *lab, const Arguments *arguments, FILE *out, const Output *json,
                    const Output *page, Error *error) {
    const char *file = arguments->operands.count > 1 ? arguments->operands.items[1] : NULL;
    Experiment experiment = {.lab = lab, .facts = json_object()};
    if (file && names_an_output(arguments, file))
        error_set(error, in_file(file), "will not overwrite the lab's input");
    if (!failed(error) && experiment_run(&experiment, file, arguments, error)) {
        if (lab->draw)
            lab->draw(&experiment);
        (lab == &step_lab ? walk_cycles : print_sheet)(out, &experiment);
        if (json->stream)
            write_sheet_json(json->stream, &experiment);
        if (page->stream)
            write_sheet_page(page->stream, &experiment);
    }
    experiment_free(&experiment);
}

bool command_lab(const Arguments *arguments, Error *error) {
    const char *const *values = arguments->values;
    const Lab *lab =
        arguments->operands.count ? find_lab(arguments->operands.items[0], error) : NULL;
    Output json = {0};
    Output page = {0};
    if (!lab && (values[OPTION_COPY] || values[OPTION_HTML] || values[OPTION_SET]))
        return FAIL(error, NOWHERE, "name a lab; lanesim lab lists them");
    if (lab && values[OPTION_COPY]) {
        if (arguments->operands.count > 1 || values[OPTION_JSON] || values[OPTION_HTML] ||
            values[OPTION_SET])
            return FAIL(error, in_file("--copy"),
                        "it runs nothing, and so takes no file and no other option");
        copy_kernel(lab, values[OPTION_COPY], error);
        return !failed(error);
    }
    if (!failed(error) && check_outputs_differ(arguments, error) &&
        (!values[OPTION_JSON] || output_open(&json, values[OPTION_JSON], error)) &&
        (!values[OPTION_HTML] || output_open(&page, values[OPTION_HTML], error))) {
        bool displaced = (json.stream && is_standard_output(json.path)) ||
                         (page.stream && is_standard_output(page.path));
        if (lab)
            run_lab(lab, arguments, displaced ? stderr : stdout, &json, &page, error);
        else
            list_labs(displaced ? stderr : stdout, json.stream);
    }
    if (json.stream && !failed(error))
        output_commit(&json, error);
    if (page.stream && !failed(error))
        output_commit(&page, error);
    output_close(&json);
    output_close(&page);
    return !failed(error);
}
