#include "isa/sass/toolkit.h"

#include "sim/base/files.h"
#include "sim/base/tools.h"

#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

enum { CHECKSUM_BYTES = 8 };

// `input` and `output` are paths. Whatever the tool prints is its result if it writes no output.
typedef bool (*Job)(const char *target, const char *input, const char *output, Text *printed,
                    Error *error);

// Newly allocated, or NULL if there is nowhere for a cache.
static char *cache_path(const Bytes *input, const char *target) {
    const char *cache_home = getenv("XDG_CACHE_HOME");
    const char *home = getenv("HOME");
    if (!(cache_home && *cache_home) && !home)
        return NULL;
    char *parent =
        cache_home && *cache_home ? copy_string(cache_home) : format_string("%s/.cache", home);
    char *folder = format_string("%s/lanesim", parent);
    mkdir(parent, 0700);
    mkdir(folder, 0700);
    XXH128_hash_t hash = XXH3_128bits(input->items, input->count);
    char *path = format_string("%s/%016" PRIx64 "%016" PRIx64 ".%s", folder, hash.high64,
                               hash.low64, target);
    free(folder);
    free(parent);
    return path;
}

static void read_all(FILE *file, Bytes *bytes) {
    uint8_t buffer[1 << 14];
    for (size_t size = 0; (size = fread(buffer, 1, sizeof buffer, file)) > 0;)
        put_bytes(bytes, buffer, size);
}

// An entry ends in its checksum, so a damaged one is simply made again.
static bool read_cached(const char *path, Bytes *result) {
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    read_all(file, result);
    fclose(file);
    size_t size = result->count > CHECKSUM_BYTES ? result->count - CHECKSUM_BYTES : 0;
    bool sound = size && XXH3_64bits(result->items, size) ==
                             load_little_endian(result->items + size, CHECKSUM_BYTES);
    result->count = sound ? size : 0;
    return sound;
}

static void write_cached(const char *path, const Bytes *result) {
    Error ignored = {0};
    Output output;
    uint8_t checksum[CHECKSUM_BYTES];
    store_little_endian(checksum, XXH3_64bits(result->items, result->count), CHECKSUM_BYTES);
    if (output_open(&output, path, &ignored)) {
        fwrite(result->items, 1, result->count, output.stream);
        fwrite(checksum, 1, sizeof checksum, output.stream);
        output_commit(&output, &ignored);
    }
    output_close(&output);
    error_free(&ignored);
}

// Scratch files have no names, so the tool reaches them through this process's descriptors.
static char *path_of(FILE *file) {
    return format_string("/proc/%d/fd/%d", getpid(), fileno(file));
}

static void run_job(Job job, const char *target, const Bytes *input, FILE *in, FILE *out,
                    Bytes *result, Error *error) {
    char *paths[] = {path_of(in), path_of(out)};
    Text printed = {0};
    if (fwrite(input->items, 1, input->count, in) != input->count || fflush(in) != 0)
        error_set(error, NOWHERE, "cannot write a scratch file (set TMPDIR)");
    else if (job(target, paths[0], paths[1], &printed, error))
        read_all(out, result);
    if (!result->count)
        put_bytes(result, text_string(&printed), printed.count + 1);
    text_free(&printed);
    free(paths[0]);
    free(paths[1]);
}

static bool run_cached(Job job, char *target, const Bytes *input, Bytes *result, Error *error) {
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

static bool run_nvdisasm(const char *target, const char *input, const char *output, Text *printed,
                         Error *error) {
    (void)output;
    char *tool = find_cuda_tool("nvdisasm", error);
    bool done = tool && run_tool((const char *const[]){tool, "--binary", target, input, NULL},
                                 printed, error);
    free(tool);
    return done;
}

static bool run_ptxas(const char *target, const char *input, const char *output, Text *printed,
                      Error *error) {
    char *tool = find_cuda_tool("ptxas", error);
    bool done =
        tool && run_tool((const char *const[]){tool, "-arch", target, input, "-o", output, NULL},
                         printed, error);
    free(tool);
    return done;
}

bool disassemble(const Bytes *code, unsigned arch, bool arch_specific, Bytes *listing,
                 Error *error) {
    return run_cached(run_nvdisasm, format_string("SM%u%s", arch, arch_specific ? "a" : ""), code,
                      listing, error);
}

static bool assemble(const Bytes *ptx, unsigned arch, bool arch_specific, Bytes *cubin,
                     Error *error) {
    Bytes text = {ptx->items, strnlen((const char *)ptx->items, ptx->count), 0}; // without padding
    return run_cached(run_ptxas, format_string("sm_%u%s", arch, arch_specific ? "a" : ""), &text,
                      cubin, error);
}

bool cubin_of_image(const CodeImage *image, unsigned arch, Cubin *cubin, Place place,
                    Error *error) {
    Bytes ptx = {0};
    cubin->arch = image->kind == IMAGE_CUBIN ? image->arch : arch;
    cubin->arch_specific = image->arch_specific;
    bool obtained = image->kind == IMAGE_CUBIN
                        ? image_unpack(image, &cubin->image, place, error)
                        : image_unpack(image, &ptx, place, error) &&
                              assemble(&ptx, arch, image->arch_specific, &cubin->image, error);
    bytes_free(&ptx);
    return obtained && cubin_read(cubin, place, error);
}
