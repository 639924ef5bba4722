#include "sim/base/files.h"

#include "sim/base/host_clock.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool is_folder(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

bool is_standard_output(const char *path) {
    return strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0;
}

bool reader_has_left(FILE *stream) {
    struct pollfd watched = {.fd = fileno(stream)};
    return poll(&watched, 1, 0) == 1 && (watched.revents & (POLLERR | POLLHUP));
}

bool path_exists(const char *path) {
    return access(path, F_OK) == 0;
}

static bool same_name_in_same_folder(const char *a, const char *b) {
    char *folders[] = {path_beside(a, "."), path_beside(b, ".")};
    struct stat first;
    struct stat second;
    bool same = strcmp(base_name(a), base_name(b)) == 0 && stat(folders[0], &first) == 0 &&
                stat(folders[1], &second) == 0 && first.st_dev == second.st_dev &&
                first.st_ino == second.st_ino;
    free(folders[0]);
    free(folders[1]);
    return same;
}

bool same_file(const char *a, const char *b) {
    struct stat first;
    struct stat second;
    if (stat(a, &first) != 0 || stat(b, &second) != 0)
        return same_name_in_same_folder(a, b);
    return S_ISREG(first.st_mode) && first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

const char *base_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

char *path_beside(const char *file, const char *name) {
    int folder_length = name[0] == '/' ? 0 : (int)(base_name(file) - file);
    return format_string("%.*s%s", folder_length, file, name);
}

FILE *open_scratch_file(Error *error) {
    const char *folder = getenv("TMPDIR");
    if (!folder || !*folder)
        folder = "/tmp";
    char *path = format_string("%s/lanesim-XXXXXX", folder);
    int file = mkostemp(path, O_CLOEXEC);
    if (file < 0)
        error_set(error, in_file(folder), "cannot create a scratch file: %s (set TMPDIR)",
                  strerror(errno));
    else
        unlink(path);
    free(path);
    return file < 0 ? NULL : require_memory(fdopen(file, "w+"));
}

bool is_stream(const char *path) {
    struct stat status;
    return is_standard_output(path) || (stat(path, &status) == 0 && !S_ISREG(status.st_mode));
}

// Follows a symbolic link, so that its target is replaced and not the link.
static char *final_path(const char *path) {
    char *resolved = realpath(path, NULL);
    return resolved ? resolved : copy_string(path);
}

bool check_writable(const char *path, Error *error) {
    if (!*path)
        return FAIL(error, NOWHERE, "the name of an output file is empty");
    if (is_folder(path))
        return FAIL(error, in_file(path), "cannot write: it is a folder");
    if (is_stream(path))
        return true;
    char *target = final_path(path);
    char *folder = path_beside(target, ".");
    if (access(folder, W_OK) != 0 || (path_exists(target) && access(target, W_OK) != 0))
        error_set(error, in_file(path), "cannot write: %s", strerror(errno));
    free(folder);
    free(target);
    return !failed(error);
}

typedef struct {
    const char *preface;
    FILE *rest;
} Contents;

static bool copy_contents(Contents contents, FILE *to) {
    FILE *from = contents.rest;
    char buffer[1 << 16];
    if (fseek(from, 0, SEEK_SET) != 0 || fputs(contents.preface, to) == EOF)
        return false;
    for (size_t size = 0; (size = fread(buffer, 1, sizeof buffer, from)) > 0;) {
        if (fwrite(buffer, 1, size, to) != size)
            return false;
    }
    return !ferror(from) && fflush(to) == 0;
}

static bool write_in_place(Contents contents, const char *path) {
    if (is_standard_output(path))
        return copy_contents(contents, stdout) || reader_has_left(stdout);
    FILE *stream = fopen(path, "we");
    if (!stream)
        return false;
    bool copied = copy_contents(contents, stream);
    return fclose(stream) == 0 && copied;
}

// mkstemp would not apply the umask, and reading that changes it for the process's other threads.
static int create_draft(const char *target, char **draft) {
    char name[64];
    snprintf(name, sizeof name, ".lanesim-%d-%" PRIu64, gettid(), host_nanoseconds());
    *draft = path_beside(target, name);
    struct stat old;
    bool exists = stat(target, &old) == 0;
    int file = open(*draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, exists ? 0600 : 0666);
    if (file >= 0 && exists)
        fchmod(file, old.st_mode & 0777);
    return file;
}

static bool write_and_rename(Contents contents, const char *path) {
    char *target = final_path(path);
    char *draft = NULL;
    int file = create_draft(target, &draft);
    bool done = file >= 0;
    if (done) {
        FILE *stream = require_memory(fdopen(file, "w"));
        done = copy_contents(contents, stream);
        done = fclose(stream) == 0 && done && rename(draft, target) == 0;
    }
    int cause = errno;
    if (!done && file >= 0)
        unlink(draft);
    free(draft);
    free(target);
    errno = cause;
    return done;
}

// An interrupt waits until the draft has been renamed or removed.
static bool replace_file(Contents contents, const char *path) {
    sigset_t interrupts;
    sigset_t previous;
    sigemptyset(&interrupts);
    sigaddset(&interrupts, SIGINT);
    sigaddset(&interrupts, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &interrupts, &previous);
    bool done = write_and_rename(contents, path);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    return done;
}

bool publish_after(const char *preface, FILE *rest, const char *path, Error *error) {
    Contents contents = {preface, rest};
    if (fflush(rest) != 0 || ferror(rest))
        return FAIL(error, in_file(path), "cannot write its draft in TMPDIR: %s", strerror(errno));
    if (is_stream(path) ? write_in_place(contents, path) : replace_file(contents, path))
        return true;
    return FAIL(error, in_file(path), "cannot write: %s", strerror(errno));
}

bool publish_file(FILE *contents, const char *path, Error *error) {
    return publish_after("", contents, path, error);
}

bool publish_text(const char *text, const char *path, Error *error) {
    Output output;
    bool done = output_open(&output, path, error) &&
                (fputs(text, output.stream), output_commit(&output, error));
    output_close(&output);
    return done;
}

bool output_open(Output *output, const char *path, Error *error) {
    *output = (Output){path, check_writable(path, error) ? open_scratch_file(error) : NULL};
    return output->stream != NULL;
}

bool output_commit(Output *output, Error *error) {
    return publish_file(output->stream, output->path, error);
}

void output_close(Output *output) {
    if (output->stream)
        fclose(output->stream);
    output->stream = NULL;
}

bool is_runnable(const char *path) {
    return access(path, X_OK) == 0 && !is_folder(path);
}

char *make_scratch_folder(Error *error) {
    const char *scratch = getenv("TMPDIR");
    char *folder = format_string("%s/lanesim-XXXXXX", scratch && *scratch ? scratch : "/tmp");
    if (mkdtemp(folder))
        return folder;
    error_set(error, in_file(folder), "cannot create: %s (set TMPDIR)", strerror(errno));
    free(folder);
    return NULL;
}

bool make_folders(const char *path, Error *error) {
    for (size_t length = strspn(path, "/"); path[length]; length += strspn(path + length, "/")) {
        length += strcspn(path + length, "/");
        char *folder = copy_chars(path, length);
        bool exists = mkdir(folder, 0777) == 0 || is_folder(folder) ||
                      FAIL(error, in_file(folder), "cannot make this folder: %s", strerror(errno));
        free(folder);
        if (!exists)
            return false;
    }
    return true;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status, (void)kind, (void)place;
    return remove(path);
}

void remove_folder(const char *path) {
    enum { OPEN_FOLDERS = 8 };
    nftw(path, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
}
