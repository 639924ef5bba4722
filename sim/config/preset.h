// Presets: libconfig files, each written as a base plus differences. Those in configs/ are built
// in.
#pragma once

#include "sim/config/config.h"

typedef struct {
    const char *name;
    const unsigned char *text;
} BuiltInPreset;

// Made from configs/ by the build; ends with a NULL name.
extern const BuiltInPreset built_in_presets[];

bool is_built_in(const char *name);

// Loads a built-in preset or a file into an empty configuration, which is to be freed even if this
// fails.
bool config_load(Config *config, const char *name_or_path, Error *error);

// The built-in preset that suits code for `arch` best.
const char *preset_for_arch(unsigned arch);
