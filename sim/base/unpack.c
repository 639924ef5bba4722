#include "sim/base/unpack.h"

#include "sim/base/files.h"

#include <archive_entry.h>
#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

struct archive *new_decompressor(void) {
    struct archive *archive = require_memory(archive_read_new());
    archive_read_support_filter_gzip(archive);
    archive_read_support_filter_bzip2(archive);
    archive_read_support_filter_xz(archive);
    archive_read_support_filter_zstd(archive);
    return archive;
}

char *describe_damage(struct archive *archive) {
    const char *cause = archive_error_string(archive);
    if (archive_errno(archive) == EISDIR || archive_errno(archive) == EIO)
        return format_string("cannot read: %s", strerror(archive_errno(archive)));
    return format_string("the packed data is truncated or damaged (%s)",
                         cause ? cause : "no cause given");
}

// A shell waits for our end of a pipe to close, which it does even if we are killed.
static bool make_private_folder(Unpacked *unpacked, Error *error) {
    int ends[2];
    if (!(unpacked->folder = make_scratch_folder(error)) || pipe2(ends, O_CLOEXEC) != 0)
        return !failed(error);
    char shell[] = "sh";
    char option[] = "-c";
    char script[] = "trap '' HUP INT TERM; read -r nothing; rm -rf -- \"$0\"";
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[0], STDIN_FILENO);
    if (posix_spawn(&unpacked->janitor, "/bin/sh", &actions, NULL,
                    (char *[]){shell, option, script, unpacked->folder, NULL}, environ) != 0)
        unpacked->janitor = 0;
    posix_spawn_file_actions_destroy(&actions);
    close(ends[0]);
    unpacked->lifeline = ends[1];
    return true;
}

void unpacked_release(Unpacked *unpacked) {
    if (unpacked->folder)
        remove_folder(unpacked->folder);
    if (unpacked->lifeline)
        close(unpacked->lifeline);
    if (unpacked->janitor)
        waitpid(unpacked->janitor, NULL, 0);
    free(unpacked->folder);
    *unpacked = (Unpacked){0};
}

// NULL if the name would lead out of the folder.
static char *path_inside(const char *folder, const char *name) {
    char *framed = format_string("/%s/", name);
    bool leaves = strstr(framed, "/../") != NULL;
    free(framed);
    return leaves ? NULL : format_string("%s/%s", folder, name);
}

static void write_entry(struct archive *archive, const char *target, Place place, Error *error) {
    int file = open(target, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    if (file < 0 || archive_read_data_into_fd(archive, file) != ARCHIVE_OK) {
        int cause = file < 0 ? errno : archive_errno(archive);
        bool is_ours = file < 0 || cause == ENOSPC || cause == EDQUOT || cause == EFBIG;
        char *problem = is_ours
                            ? format_string("cannot unpack it: %s (set TMPDIR)", strerror(cause))
                            : describe_damage(archive);
        error_set(error, place, "%s", problem);
        free(problem);
    }
    if (file >= 0)
        close(file);
}

// Only plain files are made, so that no link can lead a later entry out. macOS adds files of its
// own.
static void unpack_entry(struct archive *archive, struct archive_entry *entry, const char *folder,
                         Place place, Error *error) {
    const char *name = archive_entry_pathname(entry);
    const char *twin = archive_entry_hardlink(entry);
    if (!name || starts_with(base_name(name), "._") ||
        (!twin && archive_entry_filetype(entry) != AE_IFREG))
        return;
    char *target = path_inside(folder, name);
    char *original = twin ? path_inside(folder, twin) : NULL;
    char *parent = target ? path_beside(target, "") : NULL;
    if (!target || (twin && !original))
        error_set(error, place, "its entry %.200s leads outside the archive", name);
    else if (make_folders(parent, error) && !twin)
        write_entry(archive, target, place, error);
    else if (twin && link(original, target) != 0)
        error_set(error, place, "cannot unpack %.200s: %s", name, strerror(errno));
    free(parent);
    free(original);
    free(target);
}

bool unpack_archive(Unpacked *unpacked, const char *path, bool takes_one_file, Error *error) {
    *unpacked = (Unpacked){0};
    struct archive *archive = new_decompressor();
    archive_read_support_format_tar(archive);
    archive_read_support_format_zip(archive);
    if (takes_one_file)
        archive_read_support_format_raw(archive);
    struct archive_entry *entry = NULL;
    int status = archive_read_open_filename(archive, path, ARCHIVE_READ_BYTES);
    status = status == ARCHIVE_OK ? archive_read_next_header(archive, &entry) : ARCHIVE_EOF;
    bool is_archive = status != ARCHIVE_EOF && make_private_folder(unpacked, error);
    char *folder = is_archive ? format_string("%s/%s", unpacked->folder, base_name(path)) : NULL;
    for (; is_archive && status != ARCHIVE_EOF && !failed(error);
         status = archive_read_next_header(archive, &entry)) {
        char *damage = status < ARCHIVE_WARN ? describe_damage(archive) : NULL;
        if (damage)
            error_set(error, in_file(path), "%s", damage);
        else
            unpack_entry(archive, entry, folder, in_file(path), error);
        free(damage);
    }
    free(folder);
    archive_read_free(archive);
    return is_archive && !failed(error);
}
