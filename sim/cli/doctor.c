// lanesim doctor
#include "sim/base/bits.h"
#include "sim/base/files.h"
#include "sim/base/tools.h"
#include "sim/base/version.h"
#include "sim/cli/commands.h"
#include "sim/cli/installation.h"

#include <string.h>

#define CUDA_TOOLKIT "install the CUDA Toolkit, or conda-forge's "
#define LLVM_19 "install ROCm, or on Debian: apt-get install clang-19 lld-19 clang-tools-19 llvm-19"

typedef struct {
    const char *name, *use, *remedy;
    char *(*find)(const char *name, Error *error);
} Tool;

static char *find_on_path(const char *name, Error *error) {
    (void)error;
    return find_in_folders(getenv("PATH"), name);
}

static char *find_older_nvcc(const char *name, Error *error) {
    (void)name;
    return find_cuda_tool_for(OLDEST_ARCH_OF_CUDA_13 - 1, "nvcc", error);
}

static char *find_nvrtc(const char *name, Error *error) {
    (void)name;
    (void)error;
    Notes paths = cuda_library_paths("libnvrtc");
    char *found = NULL;
    ARRAY_FOR_EACH(char *const, path, &paths)
        found = found || !strchr(*path, '/') ? found : realpath(*path, NULL);
    notes_free(&paths);
    return found;
}

static char *find_hip_headers(const char *name, Error *error) {
    (void)name;
    (void)error;
    const char *const prefixes[] = {rocm_folder(), "/usr"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
        char *folder = format_string("%s/include/hip", prefixes[i]);
        if (is_folder(folder))
            return folder;
        free(folder);
    }
    return NULL;
}

static const Tool tools[] = {
    {"nvcc", "compile .cu files", CUDA_TOOLKIT "cuda-nvcc; no GPU is needed", find_cuda_tool},
    {"g++", "compile .cu files", "on Debian: apt-get install g++", find_on_path},
    {"nvdisasm", "run any CUDA program, and for flow and --binary", CUDA_TOOLKIT "cuda-nvdisasm",
     find_cuda_tool},
    {"ptxas", "run programs that have only PTX", CUDA_TOOLKIT "cuda-nvcc-tools", find_cuda_tool},
    {"NVRTC", "run programs that call cuBLAS", CUDA_TOOLKIT "cuda-nvrtc", find_nvrtc},
    {"CUDA 12", "compile for p100 and v100", "install it, and set LANESIM_CUDA12 to its bin folder",
     find_older_nvcc},
    {"clang++", "compile .hip files", LLVM_19, find_llvm_tool},
    {"HIP headers", "compile .hip files",
     "install ROCm, or on Debian: apt-get install libamdhip64-dev rocm-device-libs",
     find_hip_headers},
    {"llvm-objdump", "run any HIP program", LLVM_19, find_llvm_tool},
    {"sbatch", "use sweep --slurm", "use a cluster's login node", find_on_path},
    {"dot", "draw the graphs of flow --dot", "on Debian: apt-get install graphviz", find_on_path},
    {"rocprofv3", "capture traces on an AMD GPU", "install ROCm, and put its bin folder on PATH",
     find_on_path},
};

static void print_own(const char *what, char *path) {
    printf("  %-14s%s\n", what, path ? path : "MISSING");
    free(path);
}

bool command_doctor(const Arguments *arguments, Error *error) {
    add_installed_tools();
    if (arguments->operands.count)
        return examine_file(arguments, error);
    if (arguments->values[OPTION_GPU])
        return FAIL(error, NOWHERE, "--gpu needs a FILE to look at");
    puts("lanesim " LANESIM_VERSION);
    print_own("program", own_path());
    print_own("libraries", find_stand_ins(error));
    print_own("samples", find_samples(error));
    puts("\nTraces, labs, sweeps and lanesim model need nothing else. These are optional:");
    for (const Tool *tool = tools; tool < tools + COUNT_OF(tools); tool++) {
        Error ignored = {0};
        char *path = tool->find(tool->name, &ignored);
        if (path)
            printf("  %-14sfound    %s\n", tool->name, path);
        else
            printf("  %-14smissing  needed to %s;\n%25s%s\n", tool->name, tool->use, "",
                   tool->remedy);
        error_free(&ignored);
        free(path);
    }
    puts("\nCompilers and disassemblers are looked for in $LANESIM_TOOLS, on PATH, and under "
         "$CUDA_HOME and $ROCM_PATH.");
    return !failed(error);
}
