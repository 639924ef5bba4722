// liblanesim-audit.so, which the dynamic loader consults in every process of a program; see
// rtld-audit(7). It gives the program a stand-in whenever it asks for a library of the same name,
// wherever it looks. It puts empty libraries in place of the vendors' others, and stops a process
// before a static CUDA runtime in it can run.
//
// Every library in the folder that holds this one is a stand-in, so a new one needs no change here.
#include "sim/preload/audit.h"

#include "sim/base/error.h"
#include "sim/channel/folder.h"
#include "sim/trace/static_runtime.h"

#include <ctype.h>
#include <dirent.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <locale.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define EXPORTED __attribute__((visibility("default")))

enum { MOST_STAND_INS = 128, UNVERSIONED = -1 };

// The parts of a file name such as libcudart-d0da41ae.so.12.4.127. The stem is "libcudart" and the
// major version is 12. Python's wheels add the hash when they bundle a library.
typedef struct {
    const char *file;
    size_t stem_length;
    long major;
} LibraryName;

typedef struct {
    char *path;
    LibraryName name;
    bool is_loaded;
} StandIn;

static StandIn stand_ins[MOST_STAND_INS];
static size_t stand_in_count;
static char *channel_folder, *channel_log;

static const char *file_of(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static bool parse_name(const char *path, LibraryName *name) {
    enum { HASH_DIGITS = 8 };
    const char *file = file_of(path);
    const char *ending = strstr(file, ".so");
    if (!ending || (ending[3] && (ending[3] != '.' || !isdigit((unsigned char)ending[4]))))
        return false;
    size_t length = (size_t)(ending - file);
    if (length > HASH_DIGITS + 1 && strchr("-.", ending[-HASH_DIGITS - 1]) &&
        strspn(ending - HASH_DIGITS, "0123456789abcdef") == HASH_DIGITS)
        length -= HASH_DIGITS + 1;
    *name = (LibraryName){file, length, ending[3] ? strtol(ending + 4, NULL, 10) : UNVERSIONED};
    return true;
}

static bool have_same_stem(const LibraryName *a, const LibraryName *b) {
    return a->stem_length == b->stem_length && memcmp(a->file, b->file, a->stem_length) == 0;
}

static void list_stand_ins(void) {
    Dl_info own = {0};
    dladdr(stand_ins, &own);
    char *path = strndup(own.dli_fname, (size_t)(file_of(own.dli_fname) - own.dli_fname));
    DIR *folder = path ? opendir(path) : NULL;
    for (const struct dirent *entry = NULL;
         folder && stand_in_count < MOST_STAND_INS && (entry = readdir(folder));) {
        StandIn *next = &stand_ins[stand_in_count];
        if (asprintf(&next->path, "%s%s", path, entry->d_name) < 0)
            continue;
        if (parse_name(next->path, &next->name))
            stand_in_count++;
        else
            free(next->path);
    }
    if (folder)
        closedir(folder);
    free(path);
}

void report(char kind, const char *subject, const char *text) {
    int log = channel_log ? open(channel_log, O_WRONLY | O_APPEND | O_CLOEXEC) : -1;
    if (log < 0) {
        dprintf(STDERR_FILENO, "lanesim: %s: %s\n", subject, text);
        return;
    }
    dprintf(log, "%c%s: %s\n", kind, subject, text);
    close(log);
}

// Any version will do for a name that has none. One that is loaded is best, and then the newest.
static const StandIn *best_with_stem(const LibraryName *wanted) {
    const StandIn *best = NULL;
    for (const StandIn *each = stand_ins; each < stand_ins + stand_in_count; each++) {
        if (!have_same_stem(&each->name, wanted))
            continue;
        if (each->name.major == wanted->major)
            return each;
        if (!best || (each->is_loaded == best->is_loaded ? each->name.major > best->name.major
                                                         : each->is_loaded))
            best = each;
    }
    return best;
}

// A path such as /usr/local/cuda-12/lib64/libcudart.so is a link to the version that is meant.
static long major_of_target(const char *path) {
    char target[PATH_MAX];
    LibraryName name;
    return strchr(path, '/') && realpath(path, target) && parse_name(target, &name) ? name.major
                                                                                    : UNVERSIONED;
}

// The result is empty if the file cannot be read.
static Span map_file(const char *path) {
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return (Span){0};
    struct stat status;
    size_t size = fstat(file, &status) == 0 ? (size_t)status.st_size : 0;
    void *contents = mmap(NULL, size, PROT_READ, MAP_PRIVATE, file, 0);
    close(file);
    return contents == MAP_FAILED ? (Span){0} : (Span){contents, size};
}

static void unmap_file(Span file) {
    void *contents = NULL;
    memcpy(&contents, &file.bytes, sizeof contents);
    if (contents)
        munmap(contents, file.size);
}

// Returns the path of an empty library to load instead, or NULL. Its addresses are this process's.
static char *empty_library_for(const char *path, const char *names_from, const char *prefix) {
    static struct { char *original, *empty; } made[MOST_STAND_INS];
    static size_t count;
    for (size_t i = 0; i < count; i++) {
        if (strcmp(made[i].original, file_of(path)) == 0)
            return made[i].empty;
    }
    char *empty = NULL;
    Span original = map_file(names_from);
    if (!original.size || count == MOST_STAND_INS || !channel_folder ||
        asprintf(&empty, "%s/%s.XXXXXX", channel_folder, file_of(path)) < 0)
        return NULL;
    int file = mkostemp(empty, O_CLOEXEC);
    FILE *out = file < 0 ? NULL : fdopen(file, "w");
    bool is_written =
        out && write_empty_library(out, original, vendor_library_of(file_of(path)), prefix);
    if (out)
        fclose(out);
    unmap_file(original);
    if (!is_written) {
        report(LOADER_NOTICE, path,
               "lanesim could not put an empty library in its place, so it was not loaded");
        free(empty);
        return NULL;
    }
    made[count].original = strdup(file_of(path));
    return made[count++].empty = empty;
}

// The program itself has no name.
static const char *path_of(const struct link_map *object) {
    return *object->l_name ? object->l_name : "/proc/self/exe";
}

// If not, it is asking with dlopen, and can cope with a failure.
static bool is_linked_with(const struct link_map *object, const char *library) {
    Span file = map_file(path_of(object));
    Span names = elf_section(file, ".dynstr");
    bool is_named = names.size && memmem(names.bytes, names.size, library, strlen(library));
    unmap_file(file);
    return is_named;
}

// We have a C library of our own, which was not told when the program made a thread. This gives the
// thread the tables that isdigit and its kin read.
static void prepare_thread(void) {
    uselocale(LC_GLOBAL_LOCALE);
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name,readability-non-const-parameter)
EXPORTED unsigned la_version(unsigned version) {
    const char *folder = getenv(CHANNEL_VARIABLE);
    if (folder && asprintf(&channel_log, "%s/" LOADER_LOG_FILE, folder) < 0)
        channel_log = NULL;
    channel_folder = folder ? strdup(folder) : NULL;
    list_stand_ins();
    return version < LAV_CURRENT ? version : LAV_CURRENT;
}

// The loader offers the name as it was asked for, and then each path that it is about to try.
EXPORTED char *la_objsearch(const char *path, uintptr_t *cookie, unsigned stage) {
    prepare_thread();
    char *unchanged = NULL;
    memcpy(&unchanged, &path, sizeof path); // The loader does not write to it.
    if (vendor_library_of(file_of(path)) && strchr(path, '/') && access(path, F_OK) == 0)
        return empty_library_for(path, path, NULL);
    // NVML comes with the driver, so a machine with no GPU has no file to take its names from.
    const struct link_map *user = NULL;
    memcpy(&user, cookie, sizeof *cookie);
    if (strcmp(path, "libnvidia-ml.so.1") == 0 && is_linked_with(user, path))
        return empty_library_for(path, path_of(user), "nvml");
    LibraryName name;
    if (!parse_name(path, &name) || !best_with_stem(&name))
        return unchanged;
    LibraryName meant = name;
    meant.major = name.major == UNVERSIONED ? major_of_target(path) : name.major;
    const StandIn *stand_in = best_with_stem(&meant);
    if (name.major != UNVERSIONED && name.major != stand_in->name.major) {
        report(LOADER_NOTICE, name.file, "lanesim has no such version, so it was not loaded");
        return NULL;
    }
    // A library's symbol versions are looked up under the name that it was needed by. The loader
    // forgets that name if it is replaced at once and the stand-in has been loaded already.
    bool keeps_name = stage == LA_SER_ORIG && name.file == path && name.major != UNVERSIONED &&
                      strcmp(path, stand_in->name.file) != 0;
    return keeps_name ? unchanged : stand_in->path;
}

static bool file_has_static_runtime(const char *path) {
    Span file = map_file(path);
    bool has_runtime = has_static_runtime(file.bytes, file.size);
    unmap_file(file);
    return has_runtime;
}

static _Noreturn void refuse(const char *path) {
    char whole[PATH_MAX];
    report(LOADER_FAILURE, realpath(path, whole) ? whole : path, STATIC_RUNTIME_ADVICE);
    _exit(ERROR_INPUT);
}

// The object has been mapped, and none of its code has run.
EXPORTED unsigned la_objopen(struct link_map *object, Lmid_t list, uintptr_t *cookie) {
    (void)list, (void)cookie;
    prepare_thread();
    const char *path = path_of(object);
    LibraryName name;
    const StandIn *stand_in = parse_name(path, &name) ? best_with_stem(&name) : NULL;
    if (stand_in)
        stand_ins[stand_in - stand_ins].is_loaded = true;
    else if (strchr(path, '/') && !vendor_library_of(file_of(path)) &&
             file_has_static_runtime(path))
        refuse(path);
    return 0;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name,readability-non-const-parameter)
