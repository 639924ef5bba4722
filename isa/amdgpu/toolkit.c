#include "isa/amdgpu/toolkit.h"

#include "isa/arch.h"
#include "sim/base/files.h"
#include "sim/base/tools.h"

#include <glob.h>
#include <unistd.h>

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

static bool run_clang(const char *clang, const Notes *chosen, const char *const *options,
                      Error *error) {
    ARRAY(const char *) words = {0};
    ARRAY_PUSH(&words, clang);
    ARRAY_FOR_EACH(char *const, word, chosen)
        ARRAY_PUSH(&words, *word);
    for (; *options; options++)
        ARRAY_PUSH(&words, *options);
    ARRAY_PUSH(&words, "-lamdhip64");
    ARRAY_PUSH(&words, NULL);
    run_quietly(words.items, error);
    free(words.items);
    return !failed(error);
}

bool compile_hip(unsigned arch, const char *const *options, Error *error) {
    char *clang = find_llvm_tool("clang++", error);
    char *headers = format_string("%s/include/hip", rocm_folder());
    bool has_rocm = is_folder(headers);
    char *libraries = clang && !has_rocm ? make_scratch_folder(error) : NULL;
    Notes chosen = {0};
    notes_add(&chosen, "-xhip");
    notes_add(&chosen, "-O2");
    notes_add(&chosen, "--offload-arch=%s", label_arch(arch).text);
    notes_add(&chosen, "--rocm-path=%s", has_rocm ? rocm_folder() : "/usr");
    if (has_rocm) {
        // Clang would prefer a distribution's headers.
        notes_add(&chosen, "-isystem%s/include", rocm_folder());
        notes_add(&chosen, "-L%s/lib", rocm_folder());
    } else if (libraries && gather_device_libraries(clang, libraries, error)) {
        notes_add(&chosen, "--rocm-device-lib-path=%s", libraries);
    }
    if (!failed(error))
        run_clang(clang, &chosen, options, error);
    if (libraries)
        remove_folder(libraries);
    notes_free(&chosen);
    free(libraries);
    free(headers);
    free(clang);
    return !failed(error);
}
