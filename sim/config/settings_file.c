#include "sim/config/settings_file.h"

#include "sim/base/line_reader.h"

#include <string.h>

enum { LARGEST_FILE = 1 << 20 };

// libconfig takes the end of the text to close a comment or a string. A setting that is added there
// then goes missing.
static bool check_all_is_closed(const SettingsFile *file, Error *error) {
    const char *text = text_string(&file->text);
    char *marked = format_string("%s\nlanesim-end-of-file = 0;", text);
    config_t trial;
    config_init(&trial);
    bool is_closed =
        config_read_string(&trial, marked) && config_lookup(&trial, "lanesim-end-of-file");
    config_destroy(&trial);
    free(marked);
    if (is_closed)
        return true;
    const char *rest = text;
    for (const char *close = NULL; (close = strstr(rest, "*/"));)
        rest = close + strlen("*/");
    const char *comment = strstr(rest, "/*");
    const char *opening = comment ? comment : strrchr(text, '"');
    Place place = {file->path, 1};
    for (; opening && text < opening; text++)
        place.line += *text == '\n';
    return FAIL(error, place, "this %s is never closed", comment ? "comment" : "quotation mark");
}

static bool parse(SettingsFile *file, const char *example, Error *error) {
    return config_read_string(&file->parsed, text_string(&file->text)) ||
           FAIL(error, (Place){file->path, (uint64_t)config_error_line(&file->parsed)},
                "%s; settings look like: %s", config_error_text(&file->parsed), example);
}

bool settings_read_text(SettingsFile *file, const char *path, const char *text, const char *example,
                        Error *error) {
    *file = (SettingsFile){.path = path};
    config_init(&file->parsed);
    text_add(&file->text, "%s", text);
    return parse(file, example, error);
}

bool settings_read_file(SettingsFile *file, const char *path, const char *example, Error *error) {
    *file = (SettingsFile){.path = path};
    config_init(&file->parsed);
    LineReader *reader = line_reader_open(path, error);
    Line line;
    while (!failed(error) && line_reader_next(reader, &line, error)) {
        text_add(&file->text, "%s\n", line.text);
        if (starts_with(line.text + strspn(line.text, " \t"), "@include"))
            error_set(error, line_reader_place(reader),
                      "@include is not supported; in a GPU's file, use base = \"FILE\";");
        if (file->text.count > LARGEST_FILE || strlen(line.text) != line.length)
            error_set(
                error, line_reader_place(reader),
                "this is not a GPU's configuration or a sweep, which are text of up to 1 MiB");
    }
    line_reader_close(reader);
    return !failed(error) && parse(file, example, error) && check_all_is_closed(file, error);
}

void settings_close(SettingsFile *file) {
    config_destroy(&file->parsed);
    text_free(&file->text);
}

static bool add_scalar(const config_setting_t *setting, Text *text) {
    switch (config_setting_type(setting)) {
    case CONFIG_TYPE_INT:
    case CONFIG_TYPE_INT64:
        text_add(text, "%lld", config_setting_get_int64(setting));
        return true;
    case CONFIG_TYPE_FLOAT:
        text_add(text, "%.15g", config_setting_get_float(setting));
        return true;
    case CONFIG_TYPE_BOOL:
        text_add(text, "%s", config_setting_get_bool(setting) ? "true" : "false");
        return true;
    case CONFIG_TYPE_STRING:
        text_add(text, "%s", config_setting_get_string(setting));
        return true;
    default:
        return false;
    }
}

// libconfig 1.5 wraps a long integer to 32 bits without a word, so look for it on its line.
static bool integer_was_wrapped(const SettingsFile *file, const config_setting_t *setting) {
    if (config_setting_type(setting) != CONFIG_TYPE_INT)
        return false;
    const char *text = text_string(&file->text);
    for (unsigned line = 1; *text && line < config_setting_source_line(setting); text++)
        line += *text == '\n';
    while (*(text += strcspn(text, "0123456789\n")) && *text != '\n') {
        char *end = NULL;
        unsigned long long written = strtoull(text, &end, 10);
        if (written > INT32_MAX && (uint32_t)written == (uint32_t)config_setting_get_int(setting))
            return true;
        text = end;
    }
    return false;
}

bool settings_scalar(const SettingsFile *file, const config_setting_t *setting, const char *name,
                     Text *text, Error *error) {
    if (integer_was_wrapped(file, setting))
        error_set(error, settings_place(file, setting),
                  "%s is too large for a plain integer; put it in quotes", name);
    return add_scalar(setting, text);
}
