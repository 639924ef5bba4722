// The sample GEMM and attention kernels are clean, and are not once any one barrier or wait is
// taken out. Each removal needs a compilation, so one for each sample is tried; REMOVAL_SEED=N
// picks others, and ALL_VARIANTS=1 tries them all.
#include "tests/check/checked.h"

#include <regex.h>

// The fences of wgmma and tcgen05 are not here, since they wait for nothing.
#define BARRIER_OR_WAIT                                                                            \
    "^ +(__syncthreads|__syncwarp|__pipeline_wait_prior|await_[a-z_]+(<[0-9]>)?|[^ ].*\\.wait|"    \
    "sync_tensor_memory|fence_before_signalling)\\(.*\\);$"

enum { MOST_RUNS = 2 };

typedef struct {
    const char *source;
    const char *header; // has part of the kernel, and is not just wrappers; or NULL
    const Target *target;
    const char *runs[MOST_RUNS][3]; // Each goes round the pipeline at least twice.
} Sample;

static const Sample gemm_mma = {"gemm_mma.cu", NULL, &ampere, {{"256", "256", "3"}}};
static const Sample gemm_wgmma = {
    "gemm_wgmma.cu", "pipeline.cuh", &hopper, {{"256", "384", "2"}, {"256", "192", "1"}}};
static const Sample gemm_tcgen05 = {
    "gemm_tcgen05.cu", "pipeline.cuh", &blackwell, {{"256", "384", "2"}}};
static const Sample gemm_mfma = {"gemm_mfma.hip", NULL, &cdna3, {{"256", "128"}}};
static const Sample attention = {"attention.cu", "attention.cuh", &blackwell, {{"4", "10"}}};

typedef struct {
    const char *file, *text;
    unsigned repeat; // how many equal statements come before it in the file
    unsigned line;
} Statement;

typedef ARRAY(Statement) Statements;

static const struct {
    Statement statement;
    const char *reason;
} unneeded[] = {
    {{"gemm_wgmma.cu", "await_groups<0>();", 1, 0},
     "ptxas sees that the sums are used and puts a wait back, with the warning C7517."},
    {{"gemm_tcgen05.cu", "__syncwarp();", 0, 0},
     "It only gathers the warp early. The mbarrier that follows orders all that is shared."},
    {{"gemm_tcgen05.cu", "__syncwarp();", 2, 0},
     "The load of tensor memory that follows is for the whole warp, and gathers it too."},
};

static bool is_needed(const Statement *statement) {
    for (size_t i = 0; i < COUNT_OF(unneeded); i++) {
        const Statement *known = &unneeded[i].statement;
        if (strcmp(known->file, statement->file) == 0 &&
            strcmp(known->text, statement->text) == 0 && known->repeat == statement->repeat)
            return false;
    }
    return true;
}

static char *read_sample(const char *file) {
    return read_whole(formatted("traces/%s", file), NULL);
}

static void find_statements(const char *file, Statements *found) {
    regex_t pattern;
    REQUIRE(regcomp(&pattern, BARRIER_OR_WAIT, REG_EXTENDED | REG_NOSUB) == 0);
    char *rest = read_sample(file);
    for (unsigned number = 1; rest; number++) {
        const char *line = strsep(&rest, "\n");
        if (regexec(&pattern, line, 0, NULL, 0) != 0)
            continue;
        Statement statement = {file, line + strspn(line, " "), 0, number};
        ARRAY_FOR_EACH(Statement, earlier, found)
            statement.repeat += earlier->file == file && !strcmp(earlier->text, statement.text);
        ARRAY_PUSH(found, statement);
    }
    regfree(&pattern);
}

// The headers are written out in place, because compiled programs are cached by their one source.
static void write_without(const Statement *removed, const char *file, Notes *seen, Text *text) {
    size_t known = seen->count;
    notes_add(seen, "%s", file);
    char *rest = seen->count > known ? read_sample(file) : NULL;
    for (unsigned number = 1; rest; number++) {
        char *line = strsep(&rest, "\n"), header[64];
        if (sscanf(line, "#include \"%63[^\"]", header) == 1)
            write_without(removed, header, seen, text);
        else if (number == removed->line && strcmp(file, removed->file) == 0)
            text_add(text, "{} // %s\n", removed->text);
        else if (strcmp(line, "#pragma once") != 0)
            text_add(text, "%s\n", line);
    }
}

static CudaProgram program_without(const Sample *sample, const Statement *removed) {
    Notes seen = {0};
    Text text = {0};
    write_without(removed, sample->source, &seen, &text);
    const char *name = formatted("without-%s-%u-%s", removed->file, removed->line, sample->source);
    CudaProgram program = {.source = write_scratch(name, text_string(&text)),
                           .target = *sample->target};
    text_free(&text);
    notes_free(&seen);
    return program;
}

static Checked run_sample(const char *binary, Target target, const char *const arguments[3]) {
    return CHECKED("exec", "--gpu", target.gpu, "--mode", "functional", "--max-cycles", "20000000",
                   "--", binary, arguments[0], arguments[1], arguments[2]);
}

static void check_unchanged(const Sample *sample) {
    const char *binary = compiled_from(formatted("traces/%s", sample->source), *sample->target);
    for (size_t i = 0; i == 0 || (i < MOST_RUNS && sample->runs[i][0]); i++) {
        Checked checked = run_sample(binary, *sample->target, sample->runs[i]);
        check_outcome(is_clean(&checked), formatted("%s is not clean", sample->source), &checked);
        json_decref(checked.result);
    }
}

typedef struct {
    unsigned found, deadlocked;
} Tally;

static void check_noticed(const Sample *sample, const Statement *removed, const char *binary,
                          Tally *tally) {
    Checked checked = {0};
    bool found = false, deadlocked = false;
    for (size_t i = 0; i < MOST_RUNS && sample->runs[i][0] && !found && !deadlocked; i++) {
        json_decref(checked.result);
        checked = run_sample(binary, *sample->target, sample->runs[i]);
        found = json_array_size(checked.findings) > 0;
        deadlocked = !found && strstr(checked.finished.err, "deadlock");
    }
    const char *what = formatted("%s without %s:%u, '%s', is not noticed", sample->source,
                                 removed->file, removed->line, removed->text);
    check_outcome((found || deadlocked) && checked.finished.status == 1, what, &checked);
    json_decref(checked.result);
    tally->found += found;
    tally->deadlocked += deadlocked;
}

static void check_sample(const Sample *sample) {
    if (!have_tools_for(*sample->target))
        return;
    check_unchanged(sample);
    Statements all = {0};
    find_statements(sample->source, &all);
    if (sample->header)
        find_statements(sample->header, &all);
    Statement *needed = keep(all.items);
    size_t count = 0;
    ARRAY_FOR_EACH(Statement, statement, &all) {
        if (is_needed(statement))
            needed[count++] = *statement;
    }
    REQUIRE(count > 0);
    if (!runs_everything()) {
        uint64_t seed = number_from_environment("REMOVAL_SEED", 0);
        needed += random_below(&seed, count);
        count = 1;
    }
    CudaProgram *programs = keep(NEW_ARRAY(CudaProgram, count));
    for (size_t i = 0; i < count; i++)
        programs[i] = program_without(sample, &needed[i]);
    compile_programs(programs, count);
    Tally tally = {0};
    for (size_t i = 0; i < count; i++)
        check_noticed(sample, &needed[i], programs[i].binary, &tally);
    if (runs_everything())
        printf("%s: of %zu removals, %u gave a finding and %u only a deadlock; %zu not needed\n",
               sample->source, count, tally.found, tally.deadlocked, all.count - count);
}

TEST(the_mma_gemm_needs_each_barrier_and_wait) {
    check_sample(&gemm_mma);
}

TEST(the_wgmma_gemm_needs_each_barrier_and_wait) {
    check_sample(&gemm_wgmma);
}

TEST(the_tcgen05_gemm_needs_each_barrier_and_wait) {
    check_sample(&gemm_tcgen05);
}

TEST(the_mfma_gemm_needs_each_barrier) {
    check_sample(&gemm_mfma);
}

TEST(attention_needs_each_barrier_and_wait) {
    check_sample(&attention);
}

// Its kernel is the dense sample's, whose barriers and waits are tried above.
TEST(sparse_attention_is_clean) {
    if (have_cuda_tools())
        check_unchanged(&(Sample){.source = "sparse_attention.cu", .target = &blackwell});
}
