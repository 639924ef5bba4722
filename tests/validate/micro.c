#include "tests/validate/micro.h"

#include "sim/base/files.h"
#include "sim/base/tools.h"
#include "sim/config/preset.h"
#include "tests/validate/fingerprint.h"
#include "tests/validate/parallel.h"

#include <errno.h>
#include <glob.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    Micros *micros;
    const char *folder;
    uint64_t hash_of_headers;
} Build;

bool micros_want(Micros *micros, const char *program, const char *gpu, size_t *index,
                 Error *error) {
    Config config = {0};
    bool known = config_load(&config, gpu, error);
    unsigned arch = (unsigned)config.gpu_arch;
    config_free(&config);
    for (*index = 0; known && *index < micros->count; ++*index) {
        const Micro *micro = &micros->items[*index];
        if (micro->arch == arch && strcmp(micro->program, program) == 0)
            return true;
    }
    if (known)
        ARRAY_PUSH(micros, (Micro){.program = copy_string(program), .arch = arch});
    return known;
}

// A binary gets its name only when it is whole.
static void run_nvcc(Micro *micro, const char *nvcc, const char *source) {
    const char *suffix = micro->arch >= 90 ? "a" : "";
    char *target = format_string("-gencode=arch=compute_%u%s,code=sm_%u%s", micro->arch, suffix,
                                 micro->arch, suffix);
    char *draft = format_string("%s.%d.part", micro->binary, getpid());
    const char *const words[] = {
        nvcc, "-cudart=shared", "--extended-lambda", target, "-o", draft, source, NULL};
    Text printed = {0};
    if (run_tool(words, &printed, &micro->error) && rename(draft, micro->binary) != 0)
        error_set(&micro->error, in_file(micro->binary), "cannot write: %s", strerror(errno));
    text_free(&printed);
    free(draft);
    free(target);
}

static void compile(void *context, size_t index) {
    const Build *build = context;
    Micro *micro = &build->micros->items[index];
    char *nvcc = find_cuda_tool_for(micro->arch, "nvcc", &micro->error);
    char *source = format_string("tests/micro/%s.cu", micro->program);
    Text version = {0};
    if (nvcc && run_tool((const char *const[]){nvcc, "--version", NULL}, &version, &micro->error)) {
        uint64_t hash = with_file(with_text(build->hash_of_headers, text_string(&version)), source);
        micro->binary = format_string("%s/results/%s-sm_%u-%016" PRIx64, build->folder,
                                      micro->program, micro->arch, hash);
        if (!path_exists(micro->binary))
            run_nvcc(micro, nvcc, source);
    }
    text_free(&version);
    free(source);
    free(nvcc);
}

void micros_compile(Micros *micros, const Request *request) {
    Build build = {micros, request->out, 0};
    glob_t headers = {0};
    glob("tests/{micro/*,programs/portable}.cuh", GLOB_BRACE, NULL, &headers);
    for (size_t i = 0; i < headers.gl_pathc; i++)
        build.hash_of_headers = with_file(build.hash_of_headers, headers.gl_pathv[i]);
    globfree(&headers);
    in_parallel(request, "programs compiled", micros->count, compile, &build);
}

void micros_free(Micros *micros) {
    ARRAY_FOR_EACH(Micro, micro, micros) {
        free(micro->program);
        free(micro->binary);
        error_free(&micro->error);
    }
    free(micros->items);
}
