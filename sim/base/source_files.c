#include "sim/base/source_files.h"

#include "sim/base/files.h"
#include "sim/base/line_reader.h"

#include <string.h>

enum { MOST_FILES = 1000, MOST_LINES = 1 << 20 };

// Newly allocated, or NULL.
static char *included_by(const char *path, const char *line) {
    static const char *const parts[] = {"#", "include", "\""};
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++) {
        line += strspn(line, " \t");
        if (!starts_with(line, parts[i]))
            return NULL;
        line += strlen(parts[i]);
    }
    char *name = copy_chars(line, strcspn(line, "\""));
    char *header = path_beside(path, name);
    free(name);
    return header;
}

static bool is_new(const SourceFiles *files, const char *path) {
    ARRAY_FOR_EACH(const SourceFile, file, files) {
        if (same_file(file->path, path))
            return false;
    }
    return files->count < MOST_FILES && path_exists(path) && !is_stream(path);
}

bool source_files_read(SourceFiles *files, const char *path, Error *error) {
    SourceFile file = {.path = copy_string(path)};
    LineReader *reader = line_reader_open(path, error);
    for (Line line; reader && !failed(error) && line_reader_next(reader, &line, error);) {
        ARRAY_PUSH(&file.lines, copy_string(line.text));
        if (file.lines.count > MOST_LINES)
            error_set(error, line_reader_place(reader), "a source file may have %d lines",
                      MOST_LINES);
    }
    line_reader_close(reader);
    ARRAY_PUSH(files, file);
    for (size_t i = 0; i < file.lines.count && !failed(error); i++) {
        char *header = included_by(path, file.lines.items[i]);
        if (header && is_new(files, header))
            source_files_read(files, header, error);
        free(header);
    }
    return !failed(error);
}

void source_files_free(SourceFiles *files) {
    ARRAY_FOR_EACH(SourceFile, file, files) {
        free(file->path);
        notes_free(&file->lines);
    }
    free(files->items);
}
