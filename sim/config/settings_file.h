// Files in libconfig's syntax: presets and sweeps.
#pragma once

#include "sim/base/error.h"

#include <libconfig.h>

typedef struct {
    const char *path;
    Text text;
    config_t parsed;
} SettingsFile;

// `example` is a line for the message about bad syntax. Close the file even on failure.
bool settings_read_file(SettingsFile *file, const char *path, const char *example, Error *error);
bool settings_read_text(SettingsFile *file, const char *path, const char *text, const char *example,
                        Error *error);
void settings_close(SettingsFile *file);

static inline Place settings_place(const SettingsFile *file, const config_setting_t *setting) {
    return (Place){file->path, config_setting_source_line(setting)};
}

// Adds a single value as text. False, with no error, if it is a list or a group.
bool settings_scalar(const SettingsFile *file, const config_setting_t *setting, const char *name,
                     Text *text, Error *error);
