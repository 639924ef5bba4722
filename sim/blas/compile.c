// Compiling with NVRTC, which comes with every toolkit and with every build of PyTorch.
#include "isa/arch.h"
#include "sim/base/tool_cache.h"
#include "sim/base/tools.h"
#include "sim/blas/launch.h"
#include "sim/blas/sources.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <string.h>
#include <xxhash.h>

enum { MOST_SOURCES = 32, MOST_ARCHS = 64 };

// The calls of nvrtc.h that are needed. Each returns 0 if it succeeds.
typedef struct {
    int (*version)(int *major, int *minor);
    int (*count_archs)(int *count);
    int (*list_archs)(int *archs);
    int (*create)(void **program, const char *source, const char *name, int header_count,
                  const char *const *headers, const char *const *header_names);
    int (*compile)(void *program, int count, const char *const *options);
    int (*log_size)(void *program, size_t *size);
    int (*log)(void *program, char *text);
    int (*cubin_size)(void *program, size_t *size);
    int (*cubin)(void *program, char *bytes);
    int (*destroy)(void **program);
} Nvrtc;

static bool bind_calls(void *library, Nvrtc *nvrtc) {
    static const char *const names[] = {"nvrtcVersion",           "nvrtcGetNumSupportedArchs",
                                        "nvrtcGetSupportedArchs", "nvrtcCreateProgram",
                                        "nvrtcCompileProgram",    "nvrtcGetProgramLogSize",
                                        "nvrtcGetProgramLog",     "nvrtcGetCUBINSize",
                                        "nvrtcGetCUBIN",          "nvrtcDestroyProgram"};
    void *calls[COUNT_OF(names)];
    _Static_assert(sizeof calls == sizeof *nvrtc, "a name for each call");
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        calls[i] = dlsym(library, names[i]);
        if (!calls[i])
            return false;
    }
    memcpy(nvrtc, calls, sizeof calls);
    return true;
}

static bool open_if_able(const char *path, unsigned arch, Nvrtc *nvrtc) {
    void *library = dlopen(path, RTLD_LAZY | RTLD_NODELETE);
    int count = 0;
    int archs[MOST_ARCHS];
    if (!library || !bind_calls(library, nvrtc) || nvrtc->count_archs(&count) ||
        count > MOST_ARCHS || nvrtc->list_archs(archs))
        return false;
    while (count && archs[count - 1] != (int)arch)
        count--;
    return count > 0;
}

static bool open_nvrtc(unsigned arch, Nvrtc *nvrtc, Error *error) {
    Notes paths = cuda_library_paths("libnvrtc");
    bool is_open = false;
    ARRAY_FOR_EACH(char *const, path, &paths)
        is_open = is_open || open_if_able(*path, arch, nvrtc);
    notes_free(&paths);
    return is_open ||
           FAIL(
               error, NOWHERE,
               "lanesim compiles its own kernels for cuBLAS, and found no NVRTC that knows sm_%u. "
               "It comes with the CUDA Toolkit, and in conda-forge's cuda-nvrtc; put its folder in "
               "LANESIM_TOOLS",
               arch);
}

static void compile_with(const Nvrtc *nvrtc, const char *source, const char *target, FILE *cubin,
                         Error *error) {
    const char *texts[MOST_SOURCES];
    const char *paths[MOST_SOURCES];
    int count = 0;
    for (; count < MOST_SOURCES && blas_sources[count].path; count++) {
        texts[count] = (const char *)blas_sources[count].text;
        paths[count] = blas_sources[count].path;
    }
    // From 12.9 on, NVRTC would ask the driver for a cache through an undocumented interface.
    int major = 0;
    int minor = 0;
    nvrtc->version(&major, &minor);
    char *arch = format_string("--gpu-architecture=%s", target);
    const char *options[] = {arch, "--std=c++17", "--device-as-default-execution-space",
                             "--no-cache"};
    int option_count = (int)COUNT_OF(options) - (10 * major + minor < 129);
    void *program = NULL;
    size_t size = 0;
    bool is_compiled = !nvrtc->create(&program, source, "lanesim.cu", count, texts, paths) &&
                       !nvrtc->compile(program, option_count, options);
    (is_compiled ? nvrtc->cubin_size : nvrtc->log_size)(program, &size);
    char *result = NEW_ARRAY(char, size + 1);
    (is_compiled ? nvrtc->cubin : nvrtc->log)(program, result);
    if (is_compiled)
        fwrite(result, 1, size, cubin);
    else
        error_set(error, NOWHERE, "NVRTC %d.%d failed on a kernel for cuBLAS:\n%s", major, minor,
                  result);
    nvrtc->destroy(&program);
    free(result);
    free(arch);
}

static bool run_nvrtc(const char *target, const char *input, const char *output, Text *printed,
                      Error *error) {
    (void)printed;
    Nvrtc nvrtc = {0};
    if (!open_nvrtc((unsigned)strtoul(target + strlen("sm_"), NULL, 10), &nvrtc, error))
        return false;
    FILE *files[] = {fopen(input, "re"), fopen(output, "we")};
    Bytes source = {0};
    bool is_written = files[0] && files[1];
    if (is_written) {
        put_stream(&source, files[0]);
        put_byte(&source, 0);
        compile_with(&nvrtc, (const char *)source.items, target, files[1], error);
        is_written = !ferror(files[1]);
    }
    for (size_t i = 0; i < COUNT_OF(files); i++)
        is_written &= files[i] && fclose(files[i]) == 0;
    bytes_free(&source);
    return !failed(error) && (is_written || FAIL(error, NOWHERE, "cannot write a scratch file"));
}

bool compile_kernel(const char *source, unsigned arch, Bytes *cubin, Error *error) {
    // The cache goes by the text, which must therefore change with the files that it includes.
    uint64_t hash = 0;
    for (const KernelSource *file = blas_sources; file->path; file++)
        hash = XXH3_64bits_withSeed(file->text, strlen((const char *)file->text), hash);
    char *text = format_string("%s// %016" PRIx64 "\n", source, hash);
    bool is_done = run_cached(
        run_nvrtc, format_string("sm_%u%s", arch, arch_has(arch, HAS_CHIP_TARGETS) ? "a" : ""),
        &(Bytes){(uint8_t *)text, strlen(text), 0}, cubin, error);
    free(text);
    return is_done;
}
