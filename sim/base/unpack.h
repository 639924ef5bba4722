// Compressed files and archives, through libarchive.
#pragma once

#include "sim/base/error.h"

#include <archive.h>
#include <sys/types.h>

// Small enough to be parsed while it is still in the host's cache.
enum { ARCHIVE_READ_BYTES = 64 << 10 };

// A reader of plain, gzip, bzip2, xz or zstd data, which has no format yet.
struct archive *new_decompressor(void);

// Why its last call failed; newly allocated.
char *describe_damage(struct archive *archive);

// A private folder that is removed however the process ends. Zero-initialised it is none.
typedef struct {
    char *folder;
    pid_t janitor;
    int lifeline;
} Unpacked;

// Puts the files of a tar or zip archive in FOLDER/NAME, where NAME is the archive's own. With
// `takes_one_file`, a compressed file counts as an archive of itself. False with no error if it is
// no archive. Release it in every case.
bool unpack_archive(Unpacked *unpacked, const char *path, bool takes_one_file, Error *error);
void unpacked_release(Unpacked *unpacked);
