#include "isa/amdgpu/toolkit.h"

#include "isa/arch.h"
#include "sim/base/bits.h"
#include "sim/base/files.h"
#include "sim/base/tools.h"

#include <glob.h>
#include <unistd.h>

typedef ARRAY(const char *) Words;

static bool run_quietly(const char *const *words, Error *error) {
    Text printed = {0};
    bool done = run_tool(words, &printed, error);
    text_free(&printed);
    return done;
}

// All that a device library older than gfx942 lacks for it is this number.
static bool write_isa_version(const char *clang, const char *folder, Error *error) {
    char *source = format_string("%s/version.ll", folder);
    char *library = format_string("%s/oclc_isa_version_942.bc", folder);
    FILE *file = path_exists(library) ? NULL : fopen(source, "we");
    if (file) {
        fputs("@__oclc_ISA_version = linkonce_odr protected addrspace(4) constant i32 9402\n",
              file);
        fclose(file);
        run_quietly((const char *const[]){clang, "-target", "amdgcn-amd-amdhsa", "-nogpulib", "-c",
                                          "-emit-llvm", source, "-o", library, NULL},
                    error);
    }
    free(library);
    free(source);
    return !failed(error);
}

// Clang takes its device libraries from one folder, so that is filled with links.
static bool gather_device_libraries(const char *clang, const char *folder, Error *error) {
    glob_t found = {0};
    glob("/usr/lib{/*,,64}/amdgcn/bitcode/*.bc", GLOB_BRACE, NULL, &found);
    if (!found.gl_pathc)
        glob("/usr/lib/llvm-*/lib/clang/*/amdgcn/bitcode/*.bc", 0, NULL, &found);
    size_t linked = 0;
    for (size_t i = 0; i < found.gl_pathc; i++) {
        char *link = format_string("%s/%s", folder, base_name(found.gl_pathv[i]));
        linked += symlink(found.gl_pathv[i], link) == 0;
        free(link);
    }
    globfree(&found);
    if (!linked)
        return FAIL(
            error, NOWHERE,
            "HIP's headers and device libraries are needed and were not found. They come with ROCm "
            "(set ROCM_PATH), and on Debian in libamdhip64-dev and rocm-device-libs");
    return write_isa_version(clang, folder, error);
}

bool compile_hip(unsigned arch, const char *const *options, Error *error) {
    char *clang = find_llvm_tool("clang++", error);
    char *headers = format_string("%s/include/hip", rocm_folder());
    bool has_rocm = is_folder(headers);
    char *libraries = clang && !has_rocm ? make_scratch_folder(error) : NULL;
    char *chosen[] = {format_string("--offload-arch=%s", label_arch(arch).text),
                      format_string("--rocm-path=%s", has_rocm ? rocm_folder() : "/usr"),
                      has_rocm
                          ? format_string("-L%s/lib", rocm_folder())
                          : format_string("--rocm-device-lib-path=%s", libraries ? libraries : "")};
    const char *usual[] = {clang,        "-x",      "hip",     "-O2",
                           "-lamdhip64", chosen[0], chosen[1], chosen[2]};
    Words words = {0};
    for (size_t i = 0; i < COUNT_OF(usual); i++)
        ARRAY_PUSH(&words, usual[i]);
    do
        ARRAY_PUSH(&words, *options);
    while (*options++);
    if (!failed(error) && (has_rocm || gather_device_libraries(clang, libraries, error)))
        run_quietly(words.items, error);
    if (libraries)
        remove_folder(libraries);
    for (size_t i = 0; i < COUNT_OF(chosen); i++)
        free(chosen[i]);
    free(words.items);
    free(libraries);
    free(headers);
    free(clang);
    return !failed(error);
}
