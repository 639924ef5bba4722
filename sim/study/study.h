// A sweep: some workloads, and the points at which to run each. docs/studies.md describes its file.
#pragma once

#include "sim/cli/arguments.h"
#include "sim/config/config.h"
#include "sim/stats/mode.h"
#include "sim/trace/trace.h"

#define NO_CHOICE SIZE_MAX

// Its settings are KEY=VALUE, where KEY may also be "gpu" or "clock".
typedef struct {
    char *name;
    Notes settings;
    Place place;
} Choice;

// The points are all the ways to make one choice in each dimension.
typedef struct {
    char *name; // a key, or "point" for a list of them
    ARRAY(Choice) choices;
    size_t baseline; // as the user chose, or NO_CHOICE
} Dimension;

// What a trace's code has in it.
typedef struct {
    uint64_t units, actions; // a bit for each
    bool has_shared, has_clusters, has_excerpts, has_addresses;
} Features;

typedef struct {
    char *name, *path;
    bool is_program;
    Notes words, arguments, inputs; // as in the file
    Place place;

    Arguments options; // from the words
    uint64_t hash;
    unsigned arch;
    char *replayed; // the native trace that runs are given
    Features features;
} Workload;

// As loaded, and not finished.
typedef struct Base {
    struct Base *next;
    char *name, *path; // the first as written, and the second for --gpu
    Config config;
} Base;

typedef struct {
    char *name;
    size_t *choices; // one for each dimension
    const Base *base;
    char *clock;
    Notes settings; // as --set takes them
    Notes values;   // one for each of the study's keys
    uint64_t config_hash;
    unsigned arch;
    size_t baseline; // another point, or itself
    char *failure;   // or NULL
} StudyPoint;

typedef struct {
    const char *path;
    char *folder; // for the results; absolute
    Mode mode;
    uint64_t screened; // how many points pass; 0 if there is no screen
    bool reuses_any;   // even a result whose inputs have changed
    char *baseline;
    Place baseline_place;
    Choice common;              // to all points
    uint64_t first_seed, seeds; // each point is run with that many
    Notes options, sbatch;
    Notes plugin_names;          // as --plugin takes them
    ARRAY(Dimension) dimensions; // the first is the GPU's
    ARRAY(Workload) workloads;

    Notes keys;         // that differ between points, but for the GPU
    Plugins *plugins;   // or NULL
    Notes plugin_paths; // of the compiled copies that runs are given
    Config unloaded;    // has only their keys
    Base *bases;
    ARRAY(StudyPoint) points;
} Study;

// file.c. Free the study even on failure.
bool study_read(Study *study, const char *path, Error *error);
void study_free(Study *study);

// workloads.c. A dry run keeps no converted traces.
bool study_prepare_workloads(Study *study, bool is_dry, Error *error);
// Close it after use.
Trace *open_workload(const Workload *workload, Error *error);
// Adds those of its options that each run needs, in one spelling.
void add_run_options(const Workload *workload, Notes *words);
// False if the file cannot be read.
bool hash_file(const char *path, uint64_t *hash, Error *error);

// plugins.c. A dry run keeps no copies.
bool study_prepare_plugins(Study *study, const Arguments *arguments, bool is_dry, Error *error);

// points.c. A point whose values do not fit together gets a failure, and is no error.
bool study_make_points(Study *study, Error *error);
// Free the configuration even on failure.
bool point_config(const StudyPoint *point, Config *config, Error *error);
// The point that differs from it only in one choice.
size_t point_with(const Study *study, size_t point, size_t dimension, size_t choice);

// knobs.c
// Why a key can have no effect on these workloads; or NULL if it may have.
const char *why_idle(const Study *study, const char *key);

// Fails if a key is varied whose effect the analytical model does not follow.
bool check_screen(const Study *study, Error *error);

// dry_run.c. Gives a failure to each point that some trace cannot run on.
void study_dry_run(Study *study, Error *error);
