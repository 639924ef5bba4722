#include "sim/report/answer.h"

#include "sim/base/version.h"

#include <math.h>

Answer answer_begin(const char *model, const Config *config) {
    Answer answer = {
        .fields = require_memory(json_pack("{s:i, s:s, s:s, s:s, s:f}", "schema", 1, "version",
                                           LANESIM_VERSION, "model", model, "gpu", config->name,
                                           "clock_mhz", (double)config->core_clock / 1e6))};
    text_add(&answer.text, "%s on %s: ", model, config->name);
    return answer;
}

void answer_number(Answer *answer, const char *field, double value) {
    json_object_set_new(answer->fields, field,
                        !isfinite(value) ? json_null()
                        : value == floor(value) && fabs(value) < 0x1p63
                            ? json_integer((json_int_t)value)
                            : json_real(value));
}

void answer_string(Answer *answer, const char *field, const char *value) {
    json_object_set_new(answer->fields, field, json_string(value));
}

void answer_flag(Answer *answer, const char *field, bool value) {
    json_object_set_new(answer->fields, field, json_boolean(value));
}

void answer_row(Answer *answer, const char *heading, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    start_row(&answer->text, heading);
    text_add_list(&answer->text, format, arguments);
    va_end(arguments);
}

void answer_needs(Answer *answer, Need *needs, size_t count, double whole) {
    text_add(&answer->text, "\n");
    add_chart_of_needs(&answer->text, needs, count, whole);
    json_t *times = json_object();
    for (size_t i = 0; i < count && needs[i].time > 0; i++)
        json_object_set_new(times, needs[i].name, json_real(needs[i].time));
    json_object_set_new(answer->fields, "needs_ns", times);
}

bool answer_finish(Answer *answer, Output *json, Error *error) {
    bool displaced = json->stream && is_standard_output(json->path);
    if (!failed(error))
        fprintf(displaced ? stderr : stdout, "%s\n", text_string(&answer->text));
    if (!failed(error) && json->stream) {
        json_dumpf(answer->fields, json->stream, JSON_INDENT(2) | JSON_REAL_PRECISION(12));
        fputc('\n', json->stream);
        output_commit(json, error);
    }
    text_free(&answer->text);
    json_decref(answer->fields);
    return !failed(error);
}
