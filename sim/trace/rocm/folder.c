#include "sim/trace/rocm/folder.h"

#include "sim/base/files.h"

#include <dirent.h>
#include <string.h>

typedef void Visit(RocmFolder *folder, const char *path);

static void visit_entries(RocmFolder *folder, const char *path, Visit *visit) {
    struct dirent **entries = NULL;
    int count = scandir(path, &entries, NULL, versionsort);
    for (int i = 0; i < count; i++) {
        char *entry =
            format_string("%s%s%s", path, ends_with(path, "/") ? "" : "/", entries[i]->d_name);
        if (entries[i]->d_name[0] != '.')
            visit(folder, entry);
        free(entry);
        free(entries[i]);
    }
    free(entries);
}

static bool has_file(const char *folder, const char *name) {
    char *path = format_string("%s/%s", folder, name);
    bool exists = path_exists(path);
    free(path);
    return exists;
}

static bool is_named_as_dispatch(const char *path) {
    return starts_with(base_name(path), "ui_output_");
}

static bool holds_dispatch(const char *path) {
    return has_file(path, "filenames.json") || has_file(path, "code.json");
}

static uint64_t number_after(const char *path, const char *marker, uint64_t otherwise) {
    const char *found = strstr(base_name(path), marker);
    return found ? (uint32_t)strtoull(found + strlen(marker), NULL, 10) : otherwise;
}

static void add_dispatch(RocmFolder *folder, const char *path) {
    if (is_named_as_dispatch(path) && is_folder(path))
        ARRAY_PUSH(&folder->dispatches,
                   (NumberedPath){copy_string(path),
                                  number_after(path, "_dispatch_", folder->dispatches.count + 1)});
}

static void add_code_object(RocmFolder *folder, const char *path) {
    uint64_t id = number_after(path, "code_object_id_", UINT64_MAX);
    if (id != UINT64_MAX && ends_with(path, ".out"))
        ARRAY_PUSH(&folder->code_objects, (NumberedPath){copy_string(path), id});
}

// They are beside the dispatches, or in a folder named after the host.
static void add_code_objects(RocmFolder *folder, const char *path) {
    if (!is_folder(path))
        add_code_object(folder, path);
    else if (!is_named_as_dispatch(path))
        visit_entries(folder, path, add_code_object);
}

static int in_launch_order(const void *a, const void *b) {
    const NumberedPath *first = a;
    const NumberedPath *second = b;
    if (first->number != second->number)
        return first->number < second->number ? -1 : 1;
    return strcmp(first->path, second->path);
}

static void open_one_dispatch(RocmFolder *folder, const char *path) {
    char *resolved = realpath(path, NULL);
    const char *full = resolved ? resolved : path;
    ARRAY_PUSH(&folder->dispatches,
               (NumberedPath){copy_string(path), number_after(full, "_dispatch_", 1)});
    visit_entries(folder, path, add_code_object);
    if (is_named_as_dispatch(full)) {
        char *parent = path_beside(full, ".");
        visit_entries(folder, parent, add_code_objects);
        free(parent);
    }
    free(resolved);
}

static bool is_part_of_capture(const char *path) {
    const char *name = base_name(path);
    return ends_with(name, ".att") || starts_with(name, "stats_ui_output_") ||
           strcmp(name, "filenames.json") == 0 || strcmp(name, "code.json") == 0;
}

bool is_rocm_capture(const char *path) {
    if (!is_folder(path))
        return is_part_of_capture(path) && path_exists(path);
    if (holds_dispatch(path))
        return true;
    RocmFolder folder = {0};
    visit_entries(&folder, path, add_dispatch);
    if (!folder.dispatches.count)
        visit_entries(&folder, path, add_code_objects);
    bool found = folder.dispatches.count || folder.code_objects.count;
    rocm_folder_free(&folder);
    return found;
}

bool rocm_folder_open(RocmFolder *folder, const char *path, Error *error) {
    *folder = (RocmFolder){0};
    if (!is_folder(path))
        return FAIL(error, in_file(path),
                    "this part of a ROCm capture cannot be replayed alone; name the ui_output_* "
                    "folder, or the folder that holds it");
    if (holds_dispatch(path)) {
        open_one_dispatch(folder, path);
        return true;
    }
    visit_entries(folder, path, add_dispatch);
    if (!folder->dispatches.count)
        return FAIL(error, in_file(path),
                    "the capture has no ui_output_* folder, so no kernel was traced or rocprofv3 "
                    "could not decode it; check its kernel filter, and that rocprof-trace-decoder "
                    "is installed");
    qsort(folder->dispatches.items, folder->dispatches.count, sizeof(NumberedPath),
          in_launch_order);
    visit_entries(folder, path, add_code_objects);
    return true;
}

static void free_paths(NumberedPaths *paths) {
    ARRAY_FOR_EACH(NumberedPath, entry, paths)
        free(entry->path);
    free(paths->items);
}

void rocm_folder_free(RocmFolder *folder) {
    free_paths(&folder->dispatches);
    free_paths(&folder->code_objects);
}
