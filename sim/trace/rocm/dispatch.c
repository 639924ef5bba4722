#include "sim/trace/rocm/dispatch.h"

#include "sim/base/bits.h"
#include "sim/base/files.h"
#include "sim/base/json_file.h"

#include <inttypes.h>
#include <string.h>

#define IF_DAMAGED "copy the capture again, or take a new one"

enum { GFX9 = 9, OBJECT_SPACING_BITS = 40 };
enum { KEY_ENGINE, KEY_SIMD, KEY_SLOT, KEY_TURN, KEY_COUNT };
enum { WAVE_FILE, WAVE_BEGIN, WAVE_END };
enum { ROW_TEXT, ROW_ID = 2, ROW_SOURCE, ROW_CODE_OBJECT, ROW_ADDRESS };
enum { STEP_TIME, STEP_STALL = 2, STEP_ROW = 4 };

static bool count_at(const json_t *array, size_t index, uint64_t *count) {
    return json_count(json_array_get(array, index), count);
}

// The writer has null for a list that is empty.
static bool is_empty(const json_t *value) {
    return !value || json_is_null(value);
}

static bool add_wave(Dispatch *dispatch, const json_t *entry, const uint64_t *keys) {
    TracedWave wave = {.engine = keys[KEY_ENGINE],
                       .simd = keys[KEY_SIMD],
                       .slot = keys[KEY_SLOT],
                       .turn = keys[KEY_TURN]};
    const char *file = json_string_value(json_array_get(entry, WAVE_FILE));
    if (!file || !ends_with(file, ".json") || strchr(file, '/') ||
        !count_at(entry, WAVE_BEGIN, &wave.begin) || !count_at(entry, WAVE_END, &wave.end))
        return false;
    wave.path = path_beside(dispatch->index_path, file);
    wave.name = format_string("se%" PRIu64 "_sm%" PRIu64 "_sl%" PRIu64 "_wv%" PRIu64, wave.engine,
                              wave.simd, wave.slot, wave.turn);
    ARRAY_PUSH(&dispatch->waves, wave);
    return true;
}

// On failure, `place` has the keys that lead to the fault.
static bool add_waves(Dispatch *dispatch, json_t *node, uint64_t *keys, unsigned depth,
                      Text *place) {
    if (depth == KEY_COUNT)
        return add_wave(dispatch, node, keys);
    const char *key = NULL;
    json_t *child = NULL;
    size_t length = place->count;
    json_object_foreach(node, key, child) {
        place->count = length;
        text_add(place, "[\"%s\"]", key);
        if (!parse_unsigned(key, 10, &keys[depth]) ||
            !add_waves(dispatch, child, keys, depth + 1, place))
            return false;
    }
    return json_is_object(node) || is_empty(node);
}

static bool check_format(const json_t *index, Place place, Error *error) {
    const char *version = json_string_value(json_object_get(index, "version"));
    if (!version || !starts_with(version, "3."))
        return FAIL(
            error, place,
            "its format is version %s, and only 3 is supported; capture with rocprofv3 --att",
            version ? version : "unknown");
    uint64_t family = 0;
    return !json_count(json_object_get(index, "gfxip"), &family) || family == GFX9 ||
           FAIL(error, place,
                "it is from a gfx%" PRIu64 " GPU, which lanesim does not model; capture on gfx90a "
                "(MI200) or gfx942 (MI300)",
                family);
}

static bool read_index(Dispatch *dispatch, Error *error) {
    Place place = in_file(dispatch->index_path);
    json_t *index = read_json_object(place.file, IF_DAMAGED, error);
    uint64_t keys[KEY_COUNT] = {0};
    Text fault = {0};
    if (index && check_format(index, place, error) &&
        !add_waves(dispatch, json_object_get(index, "wave_filenames"), keys, 0, &fault))
        error_set(error, place,
                  "wave_filenames%s is damaged: each [engine][SIMD][slot][number] must be [file, "
                  "begin, end]; " IF_DAMAGED,
                  text_string(&fault));
    text_free(&fault);
    json_decref(index);
    return !failed(error);
}

// A position ends in ":line".
static uint32_t line_of(const char *position) {
    const char *colon = position ? strrchr(position, ':') : NULL;
    uint64_t line = 0;
    return colon && parse_unsigned(colon + 1, 10, &line) && line <= UINT32_MAX ? (uint32_t)line : 0;
}

static bool add_row(Dispatch *dispatch, const json_t *fields) {
    CodeRow row = {.line = line_of(json_string_value(json_array_get(fields, ROW_SOURCE)))};
    const char *text = json_string_value(json_array_get(fields, ROW_TEXT));
    if (!text || !count_at(fields, ROW_ID, &row.id) ||
        !count_at(fields, ROW_CODE_OBJECT, &row.code_object) ||
        !count_at(fields, ROW_ADDRESS, &row.pc))
        return false;
    // Each code object's addresses start from 0.
    if (dispatch->rows.count && row.code_object != dispatch->rows.items->code_object)
        row.pc += (row.code_object + 1) << OBJECT_SPACING_BITS;
    text += strspn(text, " \t");
    row.is_label = *text == ';';
    row.text = copy_string(text + strspn(text, "; "));
    make_printable(row.text, false);
    ARRAY_PUSH(&dispatch->rows, row);
    return true;
}

static int by_id(const void *a, const void *b) {
    const CodeRow *first = a;
    const CodeRow *second = b;
    return (first->id > second->id) - (first->id < second->id);
}

static bool add_rows(Dispatch *dispatch, const json_t *code, Error *error) {
    Place place = in_file(dispatch->code_path);
    if (!json_array_size(code))
        return FAIL(error, place,
                    "it lists no instructions; capture again, without --att-no-detail");
    for (size_t i = 0; i < json_array_size(code); i++) {
        if (!add_row(dispatch, json_array_get(code, i)))
            return FAIL(
                error, place,
                "code[%zu] is not [text, 0, id, source, code object, address, ...]; " IF_DAMAGED,
                i);
    }
    CodeRow *rows = dispatch->rows.items;
    qsort(rows, dispatch->rows.count, sizeof *rows, by_id);
    for (size_t i = 1; i < dispatch->rows.count; i++) {
        if (rows[i].id == rows[i - 1].id)
            return FAIL(error, place, "two rows have the id %" PRIu64 "; " IF_DAMAGED, rows[i].id);
    }
    return true;
}

bool dispatch_read(Dispatch *dispatch, const char *folder, Error *error) {
    const char *slash = ends_with(folder, "/") ? "" : "/";
    *dispatch = (Dispatch){.index_path = format_string("%s%sfilenames.json", folder, slash),
                           .code_path = format_string("%s%scode.json", folder, slash)};
    if (!read_index(dispatch, error) || !dispatch->waves.count)
        return !failed(error);
    json_t *listing = read_json_object(dispatch->code_path, IF_DAMAGED, error);
    bool done = listing && add_rows(dispatch, json_object_get(listing, "code"), error);
    json_decref(listing);
    return done;
}

void dispatch_free(Dispatch *dispatch) {
    ARRAY_FOR_EACH(TracedWave, wave, &dispatch->waves) {
        free(wave->name);
        free(wave->path);
    }
    ARRAY_FOR_EACH(CodeRow, row, &dispatch->rows)
        free(row->text);
    free(dispatch->waves.items);
    free(dispatch->rows.items);
    free(dispatch->index_path);
    free(dispatch->code_path);
}

static bool add_step(const Dispatch *dispatch, const json_t *fields, Place place, WaveSteps *steps,
                     Error *error) {
    WaveStep step = {0};
    CodeRow wanted = {0};
    if (!count_at(fields, STEP_TIME, &step.first_try) ||
        !count_at(fields, STEP_STALL, &step.stall) || !count_at(fields, STEP_ROW, &wanted.id))
        return FAIL(error, place,
                    "instructions[%zu] is not [time, class, stall, duration, row id]; " IF_DAMAGED,
                    steps->count);
    const CodeRow *row =
        bsearch(&wanted, dispatch->rows.items, dispatch->rows.count, sizeof wanted, by_id);
    if (!row || row->is_label)
        return FAIL(error, place,
                    "instructions[%zu] has the row id %" PRIu64 ", which %s in code.json; the two "
                    "files must be of one dispatch, so " IF_DAMAGED,
                    steps->count, wanted.id, row ? "is a label" : "is not");
    step.row = (size_t)(row - dispatch->rows.items);
    ARRAY_PUSH(steps, step);
    return true;
}

bool dispatch_read_wave(const Dispatch *dispatch, const TracedWave *wave, WaveSteps *steps,
                        Error *error) {
    Place place = in_file(wave->path);
    json_t *file = read_json_object(wave->path, IF_DAMAGED, error);
    const json_t *list = json_object_get(json_object_get(file, "wave"), "instructions");
    if (!json_is_array(list) && !json_is_null(list))
        error_set(error, place, "it has no list wave.instructions; " IF_DAMAGED);
    steps->count = 0;
    for (size_t i = 0; i < json_array_size(list) && !failed(error); i++)
        add_step(dispatch, json_array_get(list, i), place, steps, error);
    json_decref(file);
    return !failed(error);
}
