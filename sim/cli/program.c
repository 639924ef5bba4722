#include "sim/cli/program.h"

#include "isa/amdgpu/bundle.h"
#include "isa/amdgpu/toolkit.h"
#include "sim/base/bits.h"
#include "sim/base/files.h"
#include "sim/base/tools.h"
#include "sim/cli/arguments.h"
#include "sim/trace/host_binary.h"
#include "sim/trace/static_runtime.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

static void note_library(HostProgram *program, const char *library) {
    program->has_large_tls |= starts_with(library, "libtsan.") || starts_with(library, "liblsan.");
    bool is_hip = starts_with(library, "libamdhip64.so");
    if (is_hip)
        program->arch = ARCH_GFX942; // unless it has code of its own
    if ((is_hip || starts_with(library, "libcudart.so")) && !program->runtime_library)
        program->runtime_library = copy_string(library);
}

static bool is_elf(const char *path) {
    char start[SELFMAG] = {0};
    FILE *file = fopen(path, "re");
    bool has_magic =
        file && fread(start, sizeof start, 1, file) == 1 && !memcmp(start, ELFMAG, sizeof start);
    if (file)
        fclose(file);
    return has_magic;
}

// A script is let through: the programs that it starts find the libraries just the same.
static bool inspect(HostProgram *program, Error *error) {
    if (!is_elf(program->path))
        return true;
    HostBinary binary = {0};
    if (host_binary_read(program->path, &binary, error)) {
        ARRAY_FOR_EACH(char *const, library, &binary.libraries)
            note_library(program, *library);
        if (binary.has_static_runtime)
            error_set(error, in_file(program->name), STATIC_RUNTIME_ADVICE);
        ARRAY_FOR_EACH(const CodeImage, image, &binary.images)
            program->arch = image->arch > program->arch ? image->arch : program->arch;
        if (binary.hip_bundles.count)
            program->arch = bundles_arch(binary.hip_bundles.items, binary.hip_bundles.count,
                                         in_file(program->name), error);
    }
    host_binary_free(&binary);
    return !failed(error);
}

bool host_program_find(HostProgram *program, const char *name, Error *error) {
    *program = (HostProgram){
        .name = name, .path = strchr(name, '/') ? NULL : find_in_folders(getenv("PATH"), name)};
    if (!program->path)
        program->path = copy_string(name);
    if (!path_exists(program->path))
        return FAIL(error, in_file(name), "there is no such program");
    if (!is_runnable(program->path))
        return FAIL(error, in_file(name),
                    "it is neither an executable file nor a .cu or .hip file");
    return inspect(program, error);
}

// `words` ends with NULL. The user's flags follow the source, as libraries must.
static Notes command_line(const char *const *words, const char *flags) {
    Notes line = {0};
    for (; *words; words++)
        ARRAY_PUSH(&line, copy_string(*words));
    split_words(&line, flags ? flags : "");
    ARRAY_PUSH(&line, NULL);
    return line;
}

static bool run_nvcc(const char *source, const char *flags, unsigned arch, const char *output,
                     Error *error) {
    char *nvcc = find_cuda_tool_for(arch, "nvcc", error);
    if (!nvcc)
        return false;
    const char *suffix = arch_has(arch, HAS_CHIP_TARGETS) ? "a" : "";
    char *target =
        format_string("-gencode=arch=compute_%u%s,code=sm_%u%s", arch, suffix, arch, suffix);
    const char *words[] = {nvcc, "-cudart", "shared", target, "-lineinfo", "--extended-lambda",
                           "-o", output,    source,   NULL};
    Notes line = command_line(words, flags);
    Text printed = {0};
    bool done = run_tool((const char *const *)line.items, &printed, error);
    text_free(&printed);
    notes_free(&line);
    free(target);
    free(nvcc);
    return done;
}

static bool run_clang(const char *source, const char *flags, unsigned arch, const char *output,
                      Error *error) {
    Notes line = command_line(
        (const char *const[]){"-gline-tables-only", "-o", output, source, NULL}, flags);
    bool done = compile_hip(arch, (const char *const *)line.items, error);
    notes_free(&line);
    return done;
}

static void open_compiled(HostProgram *program, const char *output, Error *error) {
    if (!is_runnable(output)) {
        error_set(error, in_file(program->name),
                  "the compiler made no program; --compile-flags must not have -c, -o or the like");
        return;
    }
    program->compiled = open(output, O_RDONLY | O_CLOEXEC);
    program->path = format_string("/proc/self/fd/%d", program->compiled);
}

bool host_program_compile(HostProgram *program, const char *source, const char *flags,
                          unsigned arch, Error *error) {
    *program = (HostProgram){.name = source};
    if (access(source, R_OK) != 0)
        return FAIL(error, in_file(source), "cannot open: %s", strerror(errno));
    char *folder = make_scratch_folder(error);
    if (!folder)
        return false;
    // The program loses its name before it runs, so nothing is left behind however the run ends.
    char *output = format_string("%s/program", folder);
    if ((isa_of(arch) == ISA_AMDGPU ? run_clang : run_nvcc)(source, flags, arch, output, error))
        open_compiled(program, output, error);
    remove_folder(folder);
    free(output);
    free(folder);
    return program->path && inspect(program, error);
}

void host_program_free(HostProgram *program) {
    if (program->compiled > 0)
        close(program->compiled);
    free(program->path);
    free(program->runtime_library);
}
