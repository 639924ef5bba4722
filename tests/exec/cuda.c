#include "tests/exec/cuda.h"

#include "sim/base/files.h"
#include "sim/base/tools.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

enum { MOST_WORDS = 24 };

typedef struct {
    const char *words[MOST_WORDS];
    Finished finished;
} Job;

typedef struct {
    Job *jobs;
    size_t count;
    atomic_size_t next;
} Queue;

static void *work_through(void *argument) {
    Queue *queue = argument;
    for (size_t i = queue->next++; i < queue->count; i = queue->next++) {
        if (queue->jobs[i].words[0])
            queue->jobs[i].finished = run_process(queue->jobs[i].words, NULL);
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

static const char *tool_path(const char *name) {
    Error error = {0};
    char *path = find_cuda_tool(name, &error);
    error_free(&error);
    return keep(path);
}

// Beside the program, except that the sanitizer build shares the folder of the build that it is in.
static const char *cache_folder(void) {
    const char *up = ends_with(lanesim_path(), "/sanitize/lanesim") ? "../" : "";
    const char *folder = keep(path_beside(lanesim_path(), formatted("%scuda-programs", up)));
    mkdir(folder, 0777);
    return folder;
}

bool have_cuda_tools(void) {
    // lanesim keeps its disassemblies there too, and not in the user's home.
    setenv("XDG_CACHE_HOME", keep(require_memory(realpath(cache_folder(), NULL))), true);
    const char *absent = !tool_path("nvcc") ? "nvcc" : !tool_path("nvdisasm") ? "nvdisasm" : NULL;
    const char *ci = getenv("CI");
    if (absent && ci && *ci)
        fail_now(formatted("%s is absent, and CI may not skip tests", absent), __FILE__, __LINE__);
    if (absent)
        skip_for_lack_of(absent);
    return !absent;
}

static uint64_t hash_with(uint64_t hash, const char *text) {
    return XXH3_64bits_withSeed(text, strlen(text), hash);
}

// What every binary depends on, besides its source and flags.
static uint64_t hash_of_surroundings(const char *nvcc) {
    Finished version = run_process((const char *const[]){nvcc, "--version", NULL}, NULL);
    keep(version.err);
    uint64_t hash = hash_with(0, keep(version.out));
    hash = hash_with(hash, read_whole("tests/programs/check.cuh", NULL));
    hash = hash_with(hash, read_whole("traces/sample.cuh", NULL));
    return hash_with(hash, read_whole("tests/programs/random.cuh", NULL));
}

// A binary gets its name only when it is whole, so an interrupted run cannot spoil the cache.
static const char *unfinished(const char *binary) {
    return formatted("%s.%d.part", binary, getpid());
}

static Job plan_compilation(CudaProgram *program, const char *nvcc, uint64_t hash) {
    unsigned arch = program->target.arch;
    Job job = {.words = {nvcc, "-cudart=shared", "--extended-lambda", "-lineinfo",
                         "-Itests/programs", "-Xcompiler=-ffp-contract=off",
                         formatted("-gencode=arch=compute_%u,code=sm_%u", arch, arch),
                         program->flag}};
    size_t count = 1;
    for (; job.words[count]; count++)
        hash = hash_with(hash, job.words[count]);
    hash = hash_with(hash, read_whole(program->source, NULL));
    program->binary =
        formatted("%s/%s-sm%u-%016" PRIx64, cache_folder(), base_name(program->source), arch, hash);
    job.words[count++] = program->source;
    job.words[count++] = "-o";
    job.words[count] = unfinished(program->binary);
    return path_exists(program->binary) ? (Job){0} : job;
}

void compile_programs(CudaProgram *programs, size_t count) {
    const char *nvcc = tool_path("nvcc");
    uint64_t hash = hash_of_surroundings(nvcc);
    Job *jobs = keep(NEW_ARRAY(Job, count));
    for (size_t i = 0; i < count; i++)
        jobs[i] = plan_compilation(&programs[i], nvcc, hash);
    run_jobs(jobs, count);
    for (size_t i = 0; i < count; i++) {
        if (jobs[i].finished.status != 0)
            fail_now(formatted("nvcc: %.3000s", jobs[i].finished.err), __FILE__, __LINE__);
        if (jobs[i].words[0])
            REQUIRE(rename(unfinished(programs[i].binary), programs[i].binary) == 0);
    }
}

const char *compiled(const char *name, Target target) {
    CudaProgram program = {.source = formatted("tests/programs/%s.cu", name), .target = target};
    compile_programs(&program, 1);
    return program.binary;
}

static void check_passed(const CudaProgram *program, const char *mode, Finished finished) {
    bool passed = finished.status == 0 && strstr(finished.out, " checks, 0 failed\n");
    const char *message =
        formatted("%s on %s in %s mode ended with %d:\n%.1500s\n%.1500s", program->binary,
                  program->target.gpu, mode, finished.status, finished.out, finished.err);
    CU_assertImplementation(passed, __LINE__, message, __FILE__, "", CU_FALSE);
}

void check_programs_pass(CudaProgram *programs, size_t count) {
    static const char *const modes[] = {"functional", "cycle"};
    compile_programs(programs, count);
    Job *jobs = keep(NEW_ARRAY(Job, COUNT_OF(modes) * count));
    // The limit turns a kernel that hangs into a failure.
    for (size_t i = 0; i < COUNT_OF(modes) * count; i++)
        jobs[i] = (Job){.words = {lanesim_path(), "exec", "--gpu", programs[i % count].target.gpu,
                                  "--mode", modes[i / count], "--max-cycles", "20000000", "--",
                                  programs[i % count].binary}};
    run_jobs(jobs, COUNT_OF(modes) * count);
    for (size_t i = 0; i < COUNT_OF(modes) * count; i++)
        check_passed(&programs[i % count], modes[i / count], jobs[i].finished);
}
