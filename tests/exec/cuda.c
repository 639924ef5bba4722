#include "tests/exec/cuda.h"

#include "isa/amdgpu/toolkit.h"
#include "isa/arch.h"
#include "sim/base/files.h"
#include "sim/base/tools.h"

#include <glob.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

enum { MOST_WORDS = 24 };

const Target pascal = {60, false, "p100"};
const Target hopper = {90, true, "h100"};
const Target blackwell = {100, true, "b200"};
const Target cdna2 = {ARCH_GFX90A, false, "mi250x"};
const Target cdna3 = {ARCH_GFX942, false, "mi300a"};

typedef struct {
    const char *words[MOST_WORDS];
    unsigned hip_arch; // if the words are options for compile_hip, and not a command
    Finished finished;
} Job;

typedef struct {
    Job *jobs;
    size_t count;
    atomic_size_t next;
} Queue;

static Finished run_job(const Job *job) {
    if (!job->hip_arch)
        return run_process(job->words, NULL);
    Error error = {0};
    bool done = compile_hip(job->hip_arch, job->words, &error);
    return (Finished){.status = !done, .err = error.message.items};
}

static void *work_through(void *argument) {
    Queue *queue = argument;
    for (size_t i = queue->next++; i < queue->count; i = queue->next++) {
        if (queue->jobs[i].words[0])
            queue->jobs[i].finished = run_job(&queue->jobs[i]);
    }
    return NULL;
}

// Two at a time. A job with no words is left out.
static void run_jobs(Job *jobs, size_t count) {
    Queue queue = {jobs, count, 0};
    pthread_t other;
    REQUIRE(pthread_create(&other, NULL, work_through, &queue) == 0);
    work_through(&queue);
    pthread_join(other, NULL);
    for (size_t i = 0; i < count; i++) {
        keep(jobs[i].finished.out);
        keep(jobs[i].finished.err);
    }
}

static const char *tool_path(unsigned arch, const char *name) {
    Error error = {0};
    char *path = isa_of(arch) == ISA_AMDGPU ? find_llvm_tool(name, &error)
                                            : find_cuda_tool_for(arch, name, &error);
    error_free(&error);
    return keep(path);
}

static const char *compiler_for(unsigned arch) {
    return tool_path(arch, isa_of(arch) == ISA_AMDGPU ? "clang++" : "nvcc");
}

bool has_native_code(void) {
#ifdef __x86_64__
    return __builtin_cpu_supports("avx2");
#else
    return false;
#endif
}

bool is_sanitized(void) {
    return ends_with(lanesim_path(), "/sanitize/lanesim") ||
           ends_with(lanesim_path(), "/races/lanesim");
}

// Beside the program, except that the sanitizer build shares the folder of the build that it is in.
static const char *cache_folder(void) {
    const char *up = is_sanitized() ? "../" : "";
    const char *folder = keep(path_beside(lanesim_path(), formatted("%scuda-programs", up)));
    mkdir(folder, 0777);
    return folder;
}

static bool have_tools(unsigned arch, const char *compiler, const char *disassembler) {
    // lanesim keeps its disassemblies there too, and not in the user's home.
    setenv("XDG_CACHE_HOME", keep(require_memory(realpath(cache_folder(), NULL))), true);
    return !lacks(!compiler_for(arch)              ? compiler
                  : !tool_path(arch, disassembler) ? disassembler
                                                   : NULL);
}

bool have_cuda_tools(void) {
    return have_tools(hopper.arch, "nvcc", "nvdisasm");
}

bool have_cuda_12(void) {
    return have_tools(pascal.arch, "CUDA 12", "nvdisasm");
}

bool have_hip_tools(void) {
    return have_tools(cdna3.arch, "clang", "llvm-objdump");
}

const char *cutlass_headers(void) {
    const char *home = getenv("CUTLASS_HOME");
    const char *folder = formatted("%s/include", home ? home : ".tools/cutlass");
    bool present = path_exists(formatted("%s/cutlass/cutlass.h", folder));
    return have_cuda_tools() && !lacks(present ? NULL : "CUTLASS") ? folder : NULL;
}

static uint64_t hash_with(uint64_t hash, const char *text) {
    return XXH3_64bits_withSeed(text, strlen(text), hash);
}

// What every binary depends on, besides its source and flags.
static uint64_t hash_of_surroundings(const char *compiler) {
    Finished version = run_process((const char *const[]){compiler, "--version", NULL}, NULL);
    keep(version.err);
    uint64_t hash = hash_with(0, keep(version.out));
    glob_t headers;
    REQUIRE(glob("{tests/*,traces}/*.cuh", GLOB_BRACE, NULL, &headers) == 0);
    for (size_t i = 0; i < headers.gl_pathc; i++)
        hash = hash_with(hash, read_whole(headers.gl_pathv[i], NULL));
    globfree(&headers);
    return hash;
}

// A binary gets its name only when it is whole, so an interrupted run cannot spoil the cache.
static const char *unfinished(const char *binary) {
    return formatted("%s.%d.part", binary, getpid());
}

static Job usual_options(Target target, const char *nvcc) {
    unsigned arch = target.arch;
    const char *suffix = target.specific ? "a" : "";
    if (isa_of(arch) == ISA_AMDGPU)
        return (Job){.words = {"-std=c++17", "-gline-tables-only", "-Itests/programs",
                               "-ffp-contract=off", arch == ARCH_GFX942 ? "-DCDNA3" : "-DCDNA2"},
                     .hip_arch = arch};
    return (Job){.words = {nvcc, "-cudart=shared", "--extended-lambda", "-lineinfo",
                           "-Itests/programs", "-Xcompiler=-ffp-contract=off",
                           arch < 70 ? "-DPASCAL" : "-UPASCAL",
                           formatted("-gencode=arch=compute_%u%s,code=sm_%u%s", arch, suffix, arch,
                                     suffix)}};
}

static Job plan_compilation(CudaProgram *program, const char *compiler, uint64_t hash) {
    Job job = usual_options(program->target, compiler);
    char *flags = program->flags ? keep(copy_string(program->flags)) : NULL;
    size_t count = 1;
    for (; job.words[count] || (job.words[count] = strsep(&flags, " ")); count++)
        hash = hash_with(hash, job.words[count]);
    hash = hash_with(hash, read_whole(program->source, NULL));
    program->binary = formatted("%s/%s-%s-%016" PRIx64, cache_folder(), base_name(program->source),
                                label_arch(program->target.arch).text, hash);
    job.words[count++] = program->source;
    job.words[count++] = "-o";
    job.words[count] = unfinished(program->binary);
    return path_exists(program->binary) ? (Job){0} : job;
}

void compile_programs(CudaProgram *programs, size_t count) {

    Job *jobs = keep(NEW_ARRAY(Job, count));
    for (size_t i = 0; i < count; i++) {
        const char *compiler = compiler_for(programs[i].target.arch);
        jobs[i] = plan_compilation(&programs[i], compiler, hash_of_surroundings(compiler));
        for (size_t earlier = 0; earlier < i; earlier++)
            jobs[i] = strcmp(programs[earlier].binary, programs[i].binary) ? jobs[i] : (Job){0};
    }
    run_jobs(jobs, count);
    for (size_t i = 0; i < count; i++) {
        if (jobs[i].finished.status != 0)
            fail_now(formatted("compiling: %.3000s", jobs[i].finished.err), __FILE__, __LINE__);
        if (jobs[i].words[0])
            REQUIRE(rename(unfinished(programs[i].binary), programs[i].binary) == 0);
    }
}

const char *compiled_from(const char *source, Target target) {
    CudaProgram program = {.source = source, .target = target};
    compile_programs(&program, 1);
    return program.binary;
}

const char *compiled(const char *name, Target target) {
    return compiled_from(formatted("tests/programs/%s.cu", name), target);
}

static void check_passed(const CudaProgram *program, const char *mode, Finished finished) {
    bool passed = finished.status == 0 && strstr(finished.out, " checks, 0 failed\n");
    const char *message =
        formatted("%s on %s %s in %s mode ended with %d:\n%.1500s\n%.1500s", program->binary,
                  program->target.gpu, program->setting ? program->setting : "as it is", mode,
                  finished.status, finished.out, finished.err);
    CU_assertImplementation(passed, __LINE__, message, __FILE__, "", CU_FALSE);
}

void check_programs_pass(CudaProgram *programs, size_t count) {
    static const char *const modes[] = {"functional", "cycle", "functional"};
    size_t total = (is_sanitized() ? 2 : COUNT_OF(modes)) * count;
    compile_programs(programs, count);
    Job *jobs = keep(NEW_ARRAY(Job, total));
    // The limit turns a kernel that hangs into a failure.
    for (size_t i = 0; i < total; i++) {
        const CudaProgram *program = &programs[i % count];
        jobs[i] = (Job){.words = {lanesim_path(), "exec", "--gpu", program->target.gpu, "--mode",
                                  modes[i / count], "--max-cycles", "20000000"}};
        const char *rest[] = {
            "--set", "sm.count=8",
            "--set", "cluster.gpcs=2",
            "--set", program->setting ? program->setting : "sm.reconvergence=recorded",
            "--",    program->binary};
        size_t to = 8;
        if (i >= 2 * count) {
            jobs[i].words[to++] = "--check";
            jobs[i].words[to++] = "--suppressions=tests/check/on-purpose.txt";
        }
        for (size_t from = program->few_sms ? 0 : 4; from < COUNT_OF(rest); from++)
            jobs[i].words[to++] = rest[from];
    }
    run_jobs(jobs, total);
    for (size_t i = 0; i < total; i++)
        check_passed(&programs[i % count], i >= 2 * count ? "checked" : modes[i / count],
                     jobs[i].finished);
}

// The sanitizers are slow, so there each program gets one target. Its name picks which come first.
void check_on_targets(const char *source, const char *flags, const Target *targets, size_t count) {
    size_t first = hash_with(0, base_name(source)) % count;
    size_t most =
        min_u64(count, is_sanitized() ? 1 : number_from_environment("MOST_TARGETS", count));
    CudaProgram *programs = keep(NEW_ARRAY(CudaProgram, most));
    for (size_t i = 0; i < most; i++)
        programs[i] =
            (CudaProgram){.source = source, .target = targets[(first + i) % count], .flags = flags};
    check_programs_pass(programs, most);
}

double number_after(const char *output, const char *label) {
    const char *found = strstr(output, label);
    if (!found)
        fail_now(formatted("no '%s' in: %.500s", label, output), __FILE__, __LINE__);
    return strtod(found + strlen(label), NULL);
}

bool have_cublas(void) {
    if (!have_cuda_tools())
        return false;
    const char *source = write_scratch("probe.cu", "#include <cublasLt.h>\n#include <nvrtc.h>\n");
    Finished finished =
        run_process((const char *[]){compiler_for(hopper.arch), "-M", source, NULL}, NULL);
    keep(finished.out);
    keep(finished.err);
    return !lacks(finished.status ? "the headers of cuBLAS and NVRTC" : NULL);
}

const char *cublas_program(const char *name) {
    CudaProgram program = {formatted("tests/blas/%s.cu", name), hopper,
                           .flags = "-O2 -lcublas -lcublasLt"};
    compile_programs(&program, 1);
    return program.binary;
}
