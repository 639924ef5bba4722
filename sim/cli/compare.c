// lanesim compare
#include "sim/base/files.h"
#include "sim/base/json_file.h"
#include "sim/base/name_table.h"
#include "sim/cli/commands.h"
#include "sim/report/comparison.h"
#include "sim/report/difference.h"
#include "sim/report/nsight/errors.h"
#include "sim/trace/rocm/folder.h"
#include "sim/trace/rocm/recorded.h"

#include <inttypes.h>
#include <string.h>

#define WHAT_TO_GIVE                                                                               \
    "give a result (JSON), and another, Nsight Compute's CSV or the ROCm capture that was "        \
    "replayed"

enum { SCHEMA = 1 };

typedef struct {
    const char *result_path, *measured_path;
    bool in_full;
    Output json; // has no stream without --json
    json_t *compared;
    RocmFolder folder;
    size_t next_dispatch;
    Error *error;
} Compare;

// The entries of a list in the result, by the string in one of their fields.
typedef struct {
    const json_t *list;
    NameTable keys;
} Lookup;

static Lookup lookup_by(const json_t *list, const char *field) {
    Lookup lookup = {.list = list};
    for (size_t i = 0; i < json_array_size(list); i++) {
        const char *key = json_string_value(json_object_get(json_array_get(list, i), field));
        name_table_add(&lookup.keys, key ? key : "");
    }
    return lookup;
}

static const json_t *look_up(const Lookup *lookup, const char *key) {
    uint32_t index = 0;
    return name_table_find(&lookup->keys, key, &index) ? json_array_get(lookup->list, index) : NULL;
}

static bool count_in(const json_t *object, const char *field, uint64_t *count) {
    return json_count(json_object_get(object, field), count);
}

static bool pair_waves(Comparison *comparison, const json_t *kernel, const Dispatch *dispatch) {
    Lookup predicted = lookup_by(json_object_get(kernel, "warps"), "name");
    Cycle origin = NEVER;
    ARRAY_FOR_EACH(const TracedWave, wave, &dispatch->waves)
        origin = min_u64(origin, wave->begin);
    ARRAY_FOR_EACH(const TracedWave, wave, &dispatch->waves) {
        ComparedWave pair = {wave->name, .begin.recorded = wave->begin - origin,
                             .end.recorded = max_u64(wave->begin, wave->end) - origin};
        const json_t *warp = look_up(&predicted, wave->name);
        comparison->span.recorded = max_u64(comparison->span.recorded, pair.end.recorded);
        if (count_in(warp, "begin", &pair.begin.predicted) &&
            count_in(warp, "end", &pair.end.predicted) &&
            pair.begin.predicted <= pair.end.predicted)
            ARRAY_PUSH(&comparison->waves, pair);
    }
    name_table_free(&predicted.keys);
    return comparison->waves.count == json_array_size(predicted.list);
}

static bool pair_instructions(Comparison *comparison, const json_t *kernel,
                              const Dispatch *dispatch, const RecordedRow *recorded) {
    Lookup predicted = lookup_by(json_object_get(kernel, "instructions"), "pc");
    bool agree = true;
    for (size_t i = 0; i < dispatch->rows.count && agree; i++) {
        const CodeRow *row = &dispatch->rows.items[i];
        if (!recorded[i].executed)
            continue;
        Label pc;
        snprintf(pc.text, sizeof pc.text, "0x%04" PRIx64, row->pc);
        const json_t *entry = look_up(&predicted, pc.text);
        const char *text = json_string_value(json_object_get(entry, "text"));
        ComparedInstruction pair = {row->pc, row->text, .cycles.recorded = recorded[i].cycles};
        agree = text && strcmp(text, row->text) == 0 &&
                count_in(entry, "executed", &pair.executed) &&
                pair.executed == recorded[i].executed &&
                count_in(entry, "warp_cycles", &pair.cycles.predicted);
        ARRAY_PUSH(&comparison->instructions, pair);
    }
    name_table_free(&predicted.keys);
    return agree && comparison->instructions.count == json_array_size(predicted.list);
}

static bool prints_text(const Compare *compare) {
    return !compare->json.stream || !is_standard_output(compare->json.path);
}

static void report(Compare *compare, Comparison *comparison) {
    if (prints_text(compare)) {
        if (json_array_size(compare->compared))
            putchar('\n');
        print_comparison(stdout, comparison, compare->in_full);
    }
    json_array_append_new(compare->compared,
                          compare->json.stream ? comparison_as_json(comparison) : json_null());
}

// False if the kernel is not a replay of this dispatch.
static bool compare_with(Compare *compare, Comparison comparison, const json_t *kernel,
                         const char *folder) {
    Dispatch dispatch;
    RecordedRow *recorded = dispatch_read(&dispatch, folder, compare->error)
                                ? NEW_ARRAY(RecordedRow, dispatch.rows.count + 1)
                                : NULL;
    bool matches = recorded && add_up_recorded_rows(&dispatch, recorded, compare->error) &&
                   pair_waves(&comparison, kernel, &dispatch) &&
                   pair_instructions(&comparison, kernel, &dispatch, recorded);
    if (matches)
        report(compare, &comparison);
    comparison_free(&comparison);
    free(recorded);
    dispatch_free(&dispatch);
    return matches;
}

// Kernels are in the order of their dispatches, so the search goes on from the last.
static void compare_kernel(void *context, json_t *kernel) {
    Compare *compare = context;
    Place place = in_file(compare->result_path);
    Comparison comparison = {.mangled = json_string_value(json_object_get(kernel, "mangled"))};
    if (!comparison.mangled || !count_in(kernel, "id", &comparison.id) ||
        !count_in(kernel, "cycles", &comparison.span.predicted) ||
        !json_array_size(json_object_get(kernel, "warps"))) {
        error_set(compare->error, place,
                  "it is not a timed replay of a ROCm capture; " HOW_TO_GET_A_RESULT);
        return;
    }
    const NumberedPaths *dispatches = &compare->folder.dispatches;
    for (size_t i = compare->next_dispatch;
         i < dispatches->count && dispatches->items[i].number <= comparison.id; i++) {
        if (dispatches->items[i].number == comparison.id &&
            compare_with(compare, comparison, kernel, dispatches->items[i].path)) {
            compare->next_dispatch = i + 1;
            return;
        }
    }
    // A user may name one dispatch of the capture that was replayed.
    if (dispatches->count > 1 || dispatches->items->number == comparison.id)
        error_set(compare->error, place,
                  "kernel %" PRIu64 " is not a replay of %s, where no dispatch has its number, "
                  "waves and instructions; " HOW_TO_GET_A_RESULT,
                  comparison.id, compare->measured_path);
}

static bool compare_result(Compare *compare) {
    json_t *result = read_json_list(compare->result_path, "kernels", compare_kernel, compare,
                                    HOW_TO_GET_A_RESULT, compare->error);
    if (!json_array_size(compare->compared))
        error_set(compare->error, in_file(compare->result_path),
                  "it has no kernel that is a replay of %s; " HOW_TO_GET_A_RESULT,
                  compare->measured_path);
    json_decref(result);
    return !failed(compare->error);
}

static bool compare_profile(Compare *compare) {
    Profile profile;
    Notes notes = {0};
    if (profile_read(&profile, compare->measured_path, compare->error) &&
        compare_with_profile(compare->result_path, &profile, compare->compared, &notes,
                             compare->error) &&
        !json_array_size(compare->compared))
        error_set(compare->error, in_file(compare->result_path),
                  "no kernel in it has the name, grid and block of one in %s, whose first is "
                  "%.200s %s",
                  compare->measured_path, profile.items->name, profile.items->shape);
    for (size_t i = 0; i < notes.count && !failed(compare->error); i++)
        print_note(notes.items[i]);
    if (prints_text(compare))
        print_metric_errors(stdout, compare->compared);
    notes_free(&notes);
    profile_free(&profile);
    return !failed(compare->error);
}

typedef enum { KIND_RESULT, KIND_CAPTURE, KIND_PROFILE } Kind;

// A profile is often the profiler's whole output, under any name.
static Kind kind_of(const char *path) {
    if (is_rocm_capture(path))
        return KIND_CAPTURE;
    FILE *file = ends_with(path, ".json") || is_stream(path) ? NULL : fopen(path, "r");
    char first = '{';
    bool is_text = file && (fscanf(file, " %c", &first) != 1 || first != '{');
    if (file)
        fclose(file);
    return is_text || ends_with(path, ".csv") ? KIND_PROFILE : KIND_RESULT;
}

static bool check_operand(const char *path, Error *error) {
    if (!path_exists(path))
        return FAIL(error, in_file(path), "there is no such file or folder");
    if (ends_with(path, ".ncu-rep"))
        return FAIL(error, in_file(path),
                    "export it first, with ncu --import FILE --csv --page raw");
    if (ends_with(path, ".lst"))
        return FAIL(error, in_file(path), "a .lst file keeps no recorded times; " WHAT_TO_GIVE);
    return !is_folder(path) || is_rocm_capture(path) ||
           FAIL(error, in_file(path), "it is a folder that is not a ROCm capture; " WHAT_TO_GIVE);
}

// `other` gets the kind of the one that is not the result.
static bool sort_out_operands(Compare *compare, const char *const *paths, Kind *other) {
    static const char *const pairs[] = {"two results", "two captures", "two profiles"};
    if (!check_operand(paths[0], compare->error) || !check_operand(paths[1], compare->error))
        return false;
    Kind kinds[] = {kind_of(paths[0]), kind_of(paths[1])};
    bool result_is_first = kinds[0] == KIND_RESULT;
    compare->result_path = paths[!result_is_first];
    compare->measured_path = paths[result_is_first];
    *other = kinds[result_is_first];
    if (kinds[0] == kinds[1] && *other != KIND_RESULT)
        return FAIL(compare->error, NOWHERE, "comparing %s is not supported; " WHAT_TO_GIVE,
                    pairs[*other]);
    return kinds[!result_is_first] == KIND_RESULT ||
           FAIL(compare->error, NOWHERE, "neither is a result; " WHAT_TO_GIVE);
}

static bool open_json(Compare *compare, const char *path) {
    bool is_input =
        same_file(path, compare->result_path) || same_file(path, compare->measured_path);
    ARRAY_FOR_EACH(const NumberedPath, dispatch, &compare->folder.dispatches) {
        char *inside = format_string("%s/%s", dispatch->path, base_name(path));
        is_input |= path_exists(inside) && same_file(path, inside);
        free(inside);
    }
    return is_input
               ? FAIL(compare->error, in_file(path), "will not overwrite a file being compared")
               : output_open(&compare->json, path, compare->error);
}

// Releases the document.
static void write_json(Compare *compare, json_t *document) {
    json_dumpf(require_memory(document), compare->json.stream, JSON_INDENT(2));
    fputc('\n', compare->json.stream);
    json_decref(document);
    output_commit(&compare->json, compare->error);
}

static void report_difference(Compare *compare, const Difference *difference, const Output *html) {
    const json_t *notes = json_object_get(difference->document, "notes");
    for (size_t i = 0; i < json_array_size(notes); i++)
        print_note(json_string_value(json_array_get(notes, i)));
    if (prints_text(compare) && !(html->stream && is_standard_output(html->path)))
        print_difference(stdout, difference, compare->in_full);
    if (html->stream)
        write_difference_page(html->stream, difference);
    if (compare->json.stream) {
        write_difference_json(compare->json.stream, difference);
        output_commit(&compare->json, compare->error);
    }
}

static void compare_results(Compare *compare, const char *html_path) {
    const char *paths[] = {compare->result_path, compare->measured_path};
    Error *error = compare->error;
    Output html = {0};
    if (html_path && (same_file(html_path, paths[0]) || same_file(html_path, paths[1]) ||
                      (compare->json.stream && same_file(html_path, compare->json.path))))
        error_set(error, in_file(html_path), "will not overwrite a file being compared or written");
    Difference difference = {0};
    if (!failed(error) && (!html_path || output_open(&html, html_path, error)) &&
        difference_read(&difference, paths, error))
        report_difference(compare, &difference, &html);
    if (html.stream && !failed(error))
        output_commit(&html, error);
    output_close(&html);
    difference_free(&difference);
}

bool command_compare(const Arguments *arguments, Error *error) {
    const char *json_path = arguments->values[OPTION_JSON];
    const char *html_path = arguments->values[OPTION_HTML];
    Compare compare = {.in_full = arguments->values[OPTION_DETAILS] != NULL,
                       .compared = json_array(),
                       .error = error};
    Kind other = KIND_RESULT;
    if (sort_out_operands(&compare, arguments->operands.items, &other) &&
        (other != KIND_CAPTURE ||
         rocm_folder_open(&compare.folder, compare.measured_path, error)) &&
        (!json_path || open_json(&compare, json_path))) {
        if (other == KIND_RESULT)
            compare_results(&compare, html_path);
        else if (html_path)
            error_set(error, in_file("--html"), "it is only for two results");
        else if ((other == KIND_PROFILE ? compare_profile(&compare) : compare_result(&compare)) &&
                 json_path)
            write_json(&compare,
                       json_pack("{s:i, s:O}", "schema", SCHEMA, "kernels", compare.compared));
    }
    output_close(&compare.json);
    json_decref(compare.compared);
    rocm_folder_free(&compare.folder);
    return !failed(error);
}
