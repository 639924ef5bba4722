// --plugin: finding, compiling and loading what it names.
#pragma once

#include "sim/cli/arguments.h"
#include "sim/config/config.h"
#include "sim/stats/mode.h"

// `name` is a .c file, a shared object or an example. Release `*plugins` even on failure.
bool load_plugin(Plugins **plugins, const char *name, Error *error);
// Loads each --plugin, for a configuration that is still empty.
bool add_plugins_to(Config *config, const Arguments *arguments, Error *error);

// Fails if the mode would pass over a plug-in's policy that is in use.
bool check_plugins_take_effect(const Config *config, Mode mode, Error *error);
