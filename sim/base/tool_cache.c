#include "sim/base/tool_cache.h"

#include "sim/base/files.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>
#include <zstd.h>

enum { LARGEST_ENTRY = 1 << 30 };

char *tool_cache_folder(void) {
    const char *cache_home = getenv("XDG_CACHE_HOME");
    const char *home = getenv("HOME");
    if (!(cache_home && *cache_home) && !home)
        return NULL;
    char *parent =
        cache_home && *cache_home ? copy_string(cache_home) : format_string("%s/.cache", home);
    char *folder = format_string("%s/lanesim", parent);
    mkdir(parent, 0700);
    mkdir(folder, 0700);
    free(parent);
    return folder;
}

// Newly allocated, or NULL.
static char *cache_path(const Bytes *input, const char *target) {
    char *folder = tool_cache_folder();
    if (!folder)
        return NULL;
    XXH128_hash_t hash = XXH3_128bits(input->items, input->count);
    char *path = format_string("%s/%016" PRIx64 "%016" PRIx64 ".%s", folder, hash.high64,
                               hash.low64, target);
    free(folder);
    return path;
}

// An entry is one zstd frame with a checksum, so a damaged one is simply made again.
static bool read_cached(const char *path, Bytes *result) {
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    Bytes packed = {0};
    put_stream(&packed, file);
    fclose(file);
    unsigned long long size = ZSTD_getFrameContentSize(packed.items, packed.count);
    bool sound =
        size && size <= LARGEST_ENTRY &&
        ZSTD_decompress(ARRAY_RESERVE(result, size), size, packed.items, packed.count) == size;
    result->count = sound ? size : 0;
    bytes_free(&packed);
    return sound;
}

static void write_cached(const char *path, const Bytes *result) {
    size_t room = ZSTD_compressBound(result->count);
    uint8_t *packed = NEW_ARRAY(uint8_t, room);
    ZSTD_CCtx *context = require_memory(ZSTD_createCCtx());
    ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, 1);
    size_t size = ZSTD_compress2(context, packed, room, result->items, result->count);
    Error ignored = {0};
    Output output;
    if (output_open(&output, path, &ignored) && !ZSTD_isError(size)) {
        fwrite(packed, 1, size, output.stream);
        output_commit(&output, &ignored);
    }
    output_close(&output);
    error_free(&ignored);
    ZSTD_freeCCtx(context);
    free(packed);
}

// Scratch files have no names, so the tool reaches them through this process's descriptors.
static char *path_of(FILE *file) {
    return format_string("/proc/%d/fd/%d", getpid(), fileno(file));
}

// A tool that ran out of room may still have ended well.
static bool has_room_after(FILE *file, size_t size) {
    static const char zeros[1 << 16];
    errno = ENOSPC;
    return pwrite(fileno(file), zeros, sizeof zeros, (off_t)size) == (ssize_t)sizeof zeros;
}

static void run_job(ToolJob job, const char *target, const Bytes *input, FILE *in, FILE *out,
                    Bytes *result, Error *error) {
    char *paths[] = {path_of(in), path_of(out)};
    Text printed = {0};
    if (fwrite(input->items, 1, input->count, in) != input->count || fflush(in) != 0)
        error_set(error, NOWHERE, "cannot write a scratch file (set TMPDIR)");
    else if (job(target, paths[0], paths[1], &printed, error))
        put_stream(result, out);
    if (result->count && !has_room_after(out, result->count))
        error_set(error, NOWHERE, "a tool's output may be cut short: %s (set TMPDIR)",
                  strerror(errno));
    if (!result->count)
        put_bytes(result, text_string(&printed), printed.count + 1);
    text_free(&printed);
    free(paths[0]);
    free(paths[1]);
}

bool find_cached(const char *target, const Bytes *input, Bytes *result) {
    char *path = cache_path(input, target);
    bool is_found = path && read_cached(path, result);
    free(path);
    return is_found;
}

bool run_cached(ToolJob job, char *target, const Bytes *input, Bytes *result, Error *error) {
    char *path = cache_path(input, target);
    result->count = 0;
    if (!path || !read_cached(path, result)) {
        FILE *in = open_scratch_file(error);
        FILE *out = in ? open_scratch_file(error) : NULL;
        if (out) {
            run_job(job, target, input, in, out, result, error);
            fclose(out);
        }
        if (in)
            fclose(in);
        if (path && !failed(error))
            write_cached(path, result);
    }
    free(path);
    free(target);
    return !failed(error);
}
