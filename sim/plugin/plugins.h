// The plug-ins of a run, and all the policies that it can choose among.
#pragma once

#include "sim/base/bytes.h"
#include "sim/base/error.h"
#include "sim/plugin/lanesim_plugin.h"

// These bound the sums over all of a run's plug-ins.
enum { MOST_PLUGIN_PARAMETERS = 64, MOST_PLUGIN_COUNTERS = 64 };

typedef struct {
    char *file;  // as the user named it
    Bytes image; // the shared object
    void *library;
    int descriptor;
} PluginFile;

typedef struct {
    const LanesimPolicy *hooks;
    const char *file;                      // NULL if it is built in
    size_t first_parameter, first_counter; // among those of all plug-ins
} Policy;

typedef struct {
    char *key;
    const LanesimParameter *declared;
} PluginParameter;

// Configurations share one of these, and it does not change once they do. NULL stands for none.
typedef struct {
    unsigned references;
    ARRAY(PluginFile) files;
    ARRAY(Policy) policies;
    ARRAY(PluginParameter) parameters;
    Notes metrics; // the name of each counter
    uint64_t hash;
    bool has_globals; // which instances on different threads would race for
} Plugins;

// Loads a shared object, and makes `*plugins` if that is NULL. Release it even on failure.
bool plugins_add(Plugins **plugins, const char *file, const Bytes *image, Error *error);
Plugins *plugins_retain(Plugins *plugins);
void plugins_release(Plugins *plugins);

static inline const Notes *plugin_metrics(const Plugins *plugins) {
    return plugins ? &plugins->metrics : NULL;
}

// The policies of a kind are numbered from 0, the built-in ones first. `hooks` is NULL past the
// last.
Policy policy_numbered(const Plugins *plugins, LanesimKind kind, uint64_t number);

// As `lanesim plugin new` takes it.
const char *policy_kind_name(LanesimKind kind);

// declarations.c: whether a policy may join those that are there.
bool check_declaration(const Plugins *plugins, const LanesimPolicy *policy, Place place,
                       Error *error);
