#include "isa/sass/toolkit.h"

#include "isa/sass/encoding.h"

#include "sim/base/thread_pool.h"
#include "sim/base/tool_cache.h"
#include "sim/base/tools.h"

#include <string.h>

// A target is "SM90a" or "sm_90a".
static unsigned arch_in(const char *target) {
    return (unsigned)strtoul(target + strcspn(target, "123456789"), NULL, 10);
}

static bool run_nvdisasm(const char *target, const char *input, const char *output, Text *printed,
                         Error *error) {
    (void)output;
    char *tool = find_cuda_tool_for(arch_in(target), "nvdisasm", error);
    const char *unpaired = is_before_volta(arch_in(target)) ? "--no-vliw" : NULL;
    bool done =
        tool && run_tool((const char *const[]){tool, "--binary", target, input, unpaired, NULL},
                         printed, error);
    free(tool);
    return done;
}

// The code does not depend on the number of threads. Before CUDA 12.1 there can be only one.
static bool run_ptxas(const char *target, const char *input, const char *output, Text *printed,
                      Error *error) {
    char *tool = find_cuda_tool_for(arch_in(target), "ptxas", error);
    Text help = {0};
    bool done = tool && run_tool((const char *const[]){tool, "--help", NULL}, &help, error);
    char *threads = strstr(text_string(&help), "--split-compile")
                        ? format_string("--split-compile=%u", available_cores())
                        : NULL;
    done = done && run_tool((const char *const[]){tool, "-arch", target, input, "-o", output,
                                                  threads, NULL},
                            printed, error);
    text_free(&help);
    free(threads);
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
