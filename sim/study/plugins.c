// A sweep's plug-ins. They are compiled once, so that a cluster's nodes need no compiler, and an
// edit while the sweep runs changes none of its results.
#include "sim/study/study.h"

#include "sim/base/files.h"
#include "sim/cli/plugins.h"
#include "sim/cli/run_options.h"

#include <inttypes.h>
#include <string.h>
#include <xxhash.h>

static void keep_copy(Study *study, const PluginFile *file, Error *error) {
    char *path = format_string("%s/inputs/%016" PRIx64 "-%s.so", study->folder,
                               (uint64_t)XXH3_64bits(file->image.items, file->image.count),
                               base_name(file->file));
    Output output = {0};
    if (output_open(&output, path, error)) {
        fwrite(file->image.items, 1, file->image.count, output.stream);
        output_commit(&output, error);
    }
    output_close(&output);
    ARRAY_PUSH(&study->plugin_paths, path);
}

static void add_plugin(Study *study, const Arguments *arguments, const char *name, Error *error) {
    if (failed(error))
        return;
    if (names_an_output(arguments, name))
        error_set(error, in_file(name), "will not overwrite the plug-in");
    else
        load_plugin(&study->plugins, name, error);
}

bool study_prepare_plugins(Study *study, const Arguments *arguments, bool is_dry, Error *error) {
    ARRAY_FOR_EACH(char *const, name, &study->plugin_names) {
        char *beside = path_beside(study->path, *name);
        add_plugin(study, arguments, strpbrk(*name, "./") || path_exists(beside) ? beside : *name,
                   error);
        free(beside);
    }
    ARRAY_FOR_EACH(const char *const, name, &arguments->plugins)
        add_plugin(study, arguments, *name, error);
    if (failed(error) || !config_add_plugins(&study->unloaded, study->plugins, error))
        return false;
    for (size_t i = 0; study->plugins && !is_dry && i < study->plugins->files.count; i++)
        keep_copy(study, &study->plugins->files.items[i], error);
    return !failed(error);
}
