#include "sim/trace/nvbit/list.h"

#include "sim/base/files.h"
#include "sim/base/line_reader.h"

#include <dirent.h>
#include <errno.h>
#include <string.h>
#include <sys/stat.h>

// The forms of one kernel's trace, cheapest to read first.
static const char *const trace_suffixes[] = {
    ".traceg", ".tracez",    ".traceg.zst", ".traceg.gz", ".traceg.xz", ".traceg.bz2",
    ".trace",  ".trace.zst", ".trace.gz",   ".trace.xz",  ".trace.bz2"};
static const char *const packed_suffixes[] = {"", ".zst", ".gz", ".xz", ".bz2"};

typedef struct {
    CommandList *list;
    Origins *origins;
    Error *error;
    NameTable stems;         // of the kernel files entered so far
    size_t stems_of_earlier; // how many of them came from earlier lists
} Finder;

// The path without its trace suffix; newly allocated.
static char *stem_of(const char *path) {
    for (size_t i = 0; i < COUNT_OF(trace_suffixes); i++) {
        if (ends_with(path, trace_suffixes[i]))
            return copy_chars(path, strlen(path) - strlen(trace_suffixes[i]));
    }
    return copy_string(path);
}

// The named file, or else a compressed one in its place; newly allocated.
static char *perhaps_packed(const char *path) {
    for (size_t i = 0; i < COUNT_OF(packed_suffixes); i++) {
        char *packed = format_string("%s%s", path, packed_suffixes[i]);
        if (path_exists(packed))
            return packed;
        free(packed);
    }
    return copy_string(path);
}

// The named file, or else another form of the same kernel; newly allocated, or NULL.
static char *find_kernel_file(const char *path, const char *stem) {
    char *found = perhaps_packed(path);
    for (size_t i = 0; !path_exists(found); i++) {
        free(found);
        if (i == COUNT_OF(trace_suffixes))
            return NULL;
        found = format_string("%s%s", stem, trace_suffixes[i]);
    }
    return found;
}

static bool add_launch(Finder *finder, const char *path, Place place) {
    char *stem = stem_of(path);
    char *found = find_kernel_file(path, stem);
    if (!found) {
        error_set(finder->error, place, "the kernel file %s is missing", path);
    } else if (name_table_add(&finder->stems, stem) >= finder->stems_of_earlier) {
        ListEntry entry = {{.kind = COMMAND_LAUNCH}, origins_add_file(finder->origins, found)};
        ARRAY_PUSH(&finder->list->entries, entry);
        finder->list->launches++;
    }
    free(found);
    free(stem);
    return !failed(finder->error);
}

static bool add_copy(Finder *finder, char *line, Place place) {
    char *rest = NULL;
    strtok_r(line, ", \t", &rest);
    const char *address = strtok_r(NULL, ", \t", &rest);
    const char *bytes = strtok_r(NULL, ", \t", &rest);
    Command copy = {.kind = COMMAND_COPY_TO_DEVICE, .extent = {0, 1, 1}};
    if (!address || !bytes || !parse_unsigned(address, 16, &copy.to.address) ||
        !parse_unsigned(bytes, 10, &copy.extent.width) ||
        copy.extent.width > UINT64_MAX - copy.to.address)
        return FAIL(finder->error, place, "expected MemcpyHtoD,0x<address>,<bytes>");
    ARRAY_PUSH(&finder->list->entries, (ListEntry){.command = copy});
    return true;
}

static void read_list_line(Finder *finder, Line line, Place place) {
    char *text = line.text + strspn(line.text, " \t");
    if (strlen(line.text) != line.length) {
        error_set(finder->error, place, "this is binary data, not a kernel list or a trace");
    } else if (starts_with(text, "MemcpyHtoD")) {
        add_copy(finder, text, place);
    } else if (*text && *text != '#' && (starts_with(text, "kernel") || strstr(text, ".trace"))) {
        char *path = path_beside(place.file, text);
        add_launch(finder, path, place);
        free(path);
    } else if (*text && *text != '#' && finder->list->notes.count < 10) {
        notes_add(&finder->list->notes, "the kernel list has '%.*s' lines, which were skipped",
                  (int)min_u64(strcspn(text, ", \t"), 40), text);
    }
}

// Reads a list; or, if the file starts like one, enters it as a single kernel.
static bool read_file(Finder *finder, const char *path) {
    path = origins_add_file(finder->origins, path);
    struct stat status;
    bool once_only = stat(path, &status) == 0 && !S_ISREG(status.st_mode); // such as a pipe
    if (once_only || ends_with(path, ".tracez"))
        return add_launch(finder, path, NOWHERE);
    LineReader *reader = line_reader_open(path, finder->error);
    bool first = true;
    Line line;
    while (!failed(finder->error) && line_reader_next(reader, &line, finder->error)) {
        if (first && (line.text[0] == '-' || strstr(base_name(path), ".trace"))) {
            add_launch(finder, path, NOWHERE);
            break;
        }
        first = first && !line.length;
        read_list_line(finder, line, line_reader_place(reader));
    }
    line_reader_close(reader);
    finder->stems_of_earlier = finder->stems.names.count;
    return !failed(finder->error);
}

static bool is_list(const char *name, const char *ending) {
    const char *rest = name + strcspn(name, ".");
    bool matches = false;
    for (size_t i = 0; i < COUNT_OF(packed_suffixes) && starts_with(rest, ending); i++)
        matches |= strcmp(rest + strlen(ending), packed_suffixes[i]) == 0;
    return matches && starts_with(name, "kernelslist");
}

static bool is_grouped_list(const char *name) {
    return is_list(name, ".g") || (starts_with(name, "kernelslist") && ends_with(name, ".g"));
}

static bool is_raw_list(const char *name) {
    return is_list(name, "");
}

static bool is_kernel_file(const char *name) {
    char *stem = stem_of(name);
    bool has_suffix = strcmp(stem, name) != 0;
    free(stem);
    return has_suffix && name[0] != '.';
}

bool is_nvbit_file(const char *name) {
    return is_grouped_list(name) || is_raw_list(name) || is_kernel_file(name);
}

// Whether a list can be read and has no kernel in common with those before it. One that has is
// their raw form, and what they leave out of it was left out on purpose.
static bool is_another_context(const Finder *finder, const char *path) {
    CommandList list = {0};
    Error error = {0};
    Finder trial = {.list = &list, .origins = finder->origins, .error = &error};
    bool another = read_file(&trial, path) && list.launches;
    uint32_t number = 0;
    ARRAY_FOR_EACH(char *const, stem, &trial.stems.names)
        another = another && !name_table_find(&finder->stems, *stem, &number);
    name_table_free(&trial.stems);
    command_list_free(&list);
    error_free(&error);
    return another;
}

// Returns how many of them add a launch. One that only repeats another is no context of its own.
static size_t read_lists(Finder *finder, const Notes *paths, bool *has_list) {
    size_t contexts = 0;
    for (int raw = 0; raw < 2; raw++) {
        ARRAY_FOR_EACH(char *const, path, paths) {
            size_t before = finder->list->launches;
            if (raw ? is_raw_list(base_name(*path)) &&
                          (!contexts || is_another_context(finder, *path))
                    : is_grouped_list(base_name(*path)))
                *has_list |= read_file(finder, *path);
            contexts += finder->list->launches > before;
        }
    }
    return contexts;
}

// With no list, every kernel file is a launch. With one, those that it leaves out are pointed out.
static void read_kernel_files(Finder *finder, const Notes *paths, bool listed) {
    size_t unlisted = 0;
    ARRAY_FOR_EACH(char *const, path, paths) {
        char *stem = stem_of(*path);
        uint32_t number = 0;
        if (is_kernel_file(base_name(*path)) && !name_table_find(&finder->stems, stem, &number)) {
            char *grouped = format_string("%s.traceg", stem);
            if (!listed)
                add_launch(finder, strcmp(stem, *path) == 0 ? *path : grouped, NOWHERE);
            name_table_add(&finder->stems, stem);
            unlisted += listed;
            free(grouped);
        }
        free(stem);
    }
    if (unlisted)
        notes_add(&finder->list->notes, "left out: %zu kernel file%s that no kernel list names",
                  unlisted, plural(unlisted));
}

static bool read_folder(Finder *finder, const char *folder) {
    struct dirent **names = NULL;
    int count = scandir(folder, &names, NULL, versionsort);
    if (count < 0)
        return FAIL(finder->error, in_file(folder), "cannot open: %s", strerror(errno));
    Notes paths = {0};
    for (int i = 0; i < count; i++) {
        const char *slash = ends_with(folder, "/") ? "" : "/";
        ARRAY_PUSH(&paths, format_string("%s%s%s", folder, slash, names[i]->d_name));
        free(names[i]);
    }
    free(names);

    bool has_list = false;
    size_t lists = read_lists(finder, &paths, &has_list);
    if (lists > 1)
        notes_add(&finder->list->notes,
                  "the folder has %zu kernel lists, one for each CUDA context; they ran in turn",
                  lists);
    read_kernel_files(finder, &paths, has_list);
    notes_free(&paths);
    return !failed(finder->error);
}

static void search_folder(Finder *finder, const char *path) {
    // The tracer writes into a subfolder of where the program ran.
    char *subfolder = format_string("%s/traces", path);
    if (read_folder(finder, path) && !finder->list->launches && is_folder(subfolder))
        read_folder(finder, subfolder);
    free(subfolder);
    if (!finder->list->launches)
        error_set(finder->error, in_file(path),
                  "no kernel list (kernelslist.g) names a kernel here, and there are no "
                  "kernel-N.trace or .traceg files and no ui_output_* folder of ROCm's; name a "
                  ".lst file or an archive itself");
}

bool nvbit_read_list(const char *path, CommandList *list, Origins *origins, Error *error) {
    Finder finder = {.list = list, .origins = origins, .error = error};
    char *packed = perhaps_packed(path);
    if (is_folder(path))
        search_folder(&finder, path);
    else if (read_file(&finder, packed) && !list->launches)
        error_set(error, in_file(path), "neither a trace nor a kernel list that names a kernel");
    free(packed);
    name_table_free(&finder.stems);
    return !failed(error);
}

void command_list_free(CommandList *list) {
    free(list->entries.items);
    notes_free(&list->notes);
}
