#include "sim/trace/packed.h"

#include "sim/base/files.h"
#include "sim/trace/nvbit/list.h"
#include "sim/trace/rocm/import.h"

#include <dirent.h>
#include <string.h>

enum { DEEPEST = 16, MOST_NAMED = 5 };

static void find_captures(const char *folder, unsigned depth, Notes *found) {
    struct dirent **names = NULL;
    int count = scandir(folder, &names, NULL, versionsort);
    bool is_capture = is_rocm_capture(folder);
    for (int i = 0; i < count; i++)
        is_capture |= is_nvbit_file(names[i]->d_name);
    if (is_capture)
        notes_add(found, "%s", folder);
    for (int i = 0; i < count; i++) {
        char *path = format_string("%s/%s", folder, names[i]->d_name);
        if (!is_capture && ends_with(path, ".lst"))
            notes_add(found, "%s", path);
        else if (!is_capture && *names[i]->d_name != '.' && depth < DEEPEST && is_folder(path))
            find_captures(path, depth + 1, found);
        free(path);
        free(names[i]);
    }
    free(names);
}

char *unpack_capture(Unpacked *unpacked, const char *path, Error *error) {
    *unpacked = (Unpacked){0};
    bool is_one_trace = strstr(base_name(path), ".lst.") != NULL;
    if (is_stream(path) || !unpack_archive(unpacked, path, is_one_trace, error))
        return NULL;
    char *root = format_string("%s/%s", unpacked->folder, base_name(path));
    Notes found = {0};
    find_captures(root, 0, &found);
    // libarchive gives this name to what a compressed file holds.
    char *capture = format_string("%s/data", root);
    if (found.count || !is_one_trace) {
        free(capture);
        capture = found.count == 1 ? copy_string(found.items[0]) : NULL;
    }
    if (!capture && !found.count)
        error_set(error, in_file(path),
                  "the archive has no NVBit capture, ROCm capture or .lst file");
    if (found.count > 1)
        error_set(error, in_file(path),
                  "the archive has %zu captures; unpack it and name one of them:", found.count);
    for (size_t i = 0; found.count > 1 && i < found.count && i < MOST_NAMED; i++)
        text_add(&error->message, "\n  %s", found.items[i] + strlen(root) + 1);
    notes_free(&found);
    free(root);
    return capture;
}

void hide_private_folder(const Unpacked *unpacked, Error *error) {
    size_t length = unpacked->folder ? strlen(unpacked->folder) + 1 : 0;
    for (char *at = error->message.items; length && at && (at = strstr(at, unpacked->folder));) {
        size_t gone = strnlen(at, length);
        memmove(at, at + gone, strlen(at + gone) + 1);
        error->message.count -= gone;
    }
}
