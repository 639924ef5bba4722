// What every policy must keep.
#include "sim/source/filter.h"
#include "sim/system/replay.h"
#include "tests/exec/cuda.h"
#include "tests/exec/random_program.h"
#include "tests/support/kernel.h"

static const char *const settings[] = {
    "sm.reconvergence=barrier",    "sm.reconvergence=stack", "sm.reconvergence=min-pc",
    "sm.reconvergence=interleave", "sm.reconvergence=none",
};

TEST(every_built_in_policy_is_tried) {
    for (size_t i = 0; i < COUNT_OF(settings); i++)
        CHECK_STRING(settings[i],
                     formatted("sm.reconvergence=%s",
                               policy_numbered(NULL, LANESIM_RECONVERGENCE, i + 1).hooks->name));
    CHECK(!policy_numbered(NULL, LANESIM_RECONVERGENCE, COUNT_OF(settings) + 1).hooks);
}

// The first of them have one setting each.
static const struct {
    const char *settings;
    unsigned width;
} formations[] = {{"sm.compaction=block", 32},
                  {"sm.warp_width=16", 16},
                  {"sm.warp_width=8", 8},
                  {"sm.compaction=block sm.warp_width=8", 8},
                  {"sm.reconvergence=none sm.warp_width=16", 16}};

typedef struct {
    const Launch *launch;
    bool is_formed;
    unsigned width; // A collective's company counts only within aligned groups of so many threads.
    uint64_t lanes; // a digest of every lane's instructions, predicates and addresses, in order
    uint64_t collectives; // and of the company that it had in each collective
    uint64_t records;
} Digest;

typedef struct {
    uint64_t lanes[WARP_LANES], collectives[WARP_LANES];
} WarpDigest;

static unsigned thread_in(const Digest *digest, const Record *record, unsigned warp, size_t lane) {
    return digest->is_formed ? record->formed->threads[lane] : warp * WARP_LANES + (unsigned)lane;
}

static uint64_t company_of(const Digest *digest, const Record *record, unsigned warp, size_t lane) {
    uint64_t company = 0;
    FOR_EACH_BIT(other, record->guard) {
        if (other / digest->width == lane / digest->width)
            company += scramble(thread_in(digest, record, warp, other));
    }
    return company;
}

static void digest_record(void *context, const SourceBlock *block, unsigned index, void *state,
                          Record *record) {
    Digest *digest = context;
    WarpDigest *warps = (WarpDigest *)state - index;
    const Instruction *instruction = &digest->launch->code.items[record->instruction];
    bool collective =
        instruction->action == ACTION_EXCHANGE || starts_with(instruction->opcode, "VOTE");
    digest->records++;
    FOR_EACH_BIT(lane, record->active) {
        uint64_t address = record->addresses.lanes >> lane & 1
                               ? lane_address(&record->addresses, lane)
                               : block->index;
        unsigned thread = thread_in(digest, record, index, lane);
        uint64_t *own = &warps[thread / WARP_LANES].lanes[thread % WARP_LANES];
        uint64_t *company = &warps[thread / WARP_LANES].collectives[thread % WARP_LANES];
        *own =
            scramble(scramble(*own + 2 * instruction->pc + (record->guard >> lane & 1)) + address);
        if (collective)
            *company = scramble(*company + company_of(digest, record, index, lane));
    }
}

static void digest_block(void *context, const SourceBlock *block, void *states) {
    Digest *digest = context;
    const WarpDigest *warps = states;
    for (uint64_t i = 0; i < volume(digest->launch->block); i++) {
        uint64_t place = scramble(block->index << 32 | i);
        digest->lanes += scramble(place + warps[i / WARP_LANES].lanes[i % WARP_LANES]);
        digest->collectives += scramble(place + warps[i / WARP_LANES].collectives[i % WARP_LANES]);
    }
}

static Source *watch(void *context, Source *source) {
    ((Digest *)context)->launch = &source->launch;
    ((Digest *)context)->is_formed = source->forms_warps;
    return filter_open(source,
                       (Filter){context, sizeof(WarpDigest), digest_record, digest_block, NULL});
}

static Digest digest_by_width(const char *path, const char *gpu, const char *setting,
                              unsigned width) {
    Error error = {0};
    Digest digest = {.width = width};
    Config config;
    Selection selection;
    ReplayPlan plan;
    load_test_gpu(&config, gpu, setting, NULL);
    Trace *trace = trace_open(path, &(TraceOptions){0}, &error);
    REQUIRE(trace && selection_init(&selection, (SelectionRules){0}, &error) &&
            plan_replay(trace, &config, &selection, &plan, &error));
    // With no setting there is nothing that timing could change.
    ReplayOptions options = {
        .gpu.mode = setting ? MODE_CYCLE : MODE_FUNCTIONAL, .watch = watch, .context = &digest};
    run_replay(trace, &config, &plan, &options, &error);
    CHECK_STRING(text_string(&error.message), "");
    replay_plan_free(&plan);
    selection_free(&selection);
    trace_close(trace);
    config_free(&config);
    return digest;
}

static Digest digest_of(const char *path, const char *gpu, const char *setting) {
    return digest_by_width(path, gpu, setting, WARP_LANES);
}

static void check_alike(Digest digest, Digest recorded, const char *what) {
    check_equal(digest.lanes, recorded.lanes, formatted("the lanes of %s", what), __FILE__,
                __LINE__);
    check_equal(digest.collectives, recorded.collectives, formatted("the collectives of %s", what),
                __FILE__, __LINE__);
}

// A P100's two sub-cores cannot hold all its threads as warps of 8.
static bool can_form(const char *gpu, size_t index) {
    return formations[index].width > 8 || strcmp(gpu, "p100") != 0;
}

// Returns how many warp instructions there were.
static uint64_t check_formation(const char *trace, const char *gpu, size_t index) {
    unsigned width = formations[index].width;
    Digest formed = digest_by_width(trace, gpu, formations[index].settings, width);
    CHECK(formed.is_formed);
    check_alike(formed, digest_by_width(trace, gpu, NULL, width),
                formatted("%s under %s", trace, formations[index].settings));
    return formed.records;
}

static Digest check_replays(const char *trace, const char *gpu) {
    Digest recorded = digest_of(trace, gpu, NULL);
    bool any_differs = false;
    for (size_t i = 0; i < COUNT_OF(settings); i++) {
        Digest digest = digest_of(trace, gpu, settings[i]);
        check_alike(digest, recorded, formatted("%s under %s", trace, settings[i]));
        any_differs |= digest.records != recorded.records;
    }
    CHECK(any_differs);
    for (size_t i = 0; i < COUNT_OF(formations); i++)
        CHECK(!can_form(gpu, i) || check_formation(trace, gpu, i) != recorded.records);
    return recorded;
}

static const char *trace_of(const CudaProgram *program, const char *setting) {
    const char *trace = scratch("live.lst");
    Finished run = LANESIM("exec", "--gpu", program->target.gpu, "--set", setting, "--max-cycles",
                           "20000000", "--save-trace", trace, "--", program->binary);
    CHECK_CONTAINS(run.out, " checks, 0 failed\n");
    return trace;
}

// A saved trace has the program's own warps. It shows that each thread executed what it should, and
// its replay must form the warps that the program ran in.
static void check_formed_live(const CudaProgram *program, size_t index, Digest recorded) {
    const char *gpu = program->target.gpu;
    const char *trace = scratch("live.lst");
    const char *what = formatted("%s live under %s", program->binary, formations[index].settings);
    Finished run = LANESIM("exec", "--gpu", gpu, "--set", formations[index].settings, "--json",
                           scratch("live.json"), "--save-trace", trace, "--", program->binary);
    CHECK_CONTAINS(run.out, " checks, 0 failed\n");
    check_alike(digest_of(trace, gpu, NULL), recorded, what);
    json_t *live = json_load_file(scratch("live.json"), 0, NULL);
    check_equal(sum_over_kernels(live, "warp_instructions"), check_formation(trace, gpu, index),
                what, __FILE__, __LINE__);
    json_decref(live);
}

static void check_program(const char *source, Target target) {
    CudaProgram program = {source, target, .flags = "-fmad=false"};
    compile_programs(&program, 1);
    Digest recorded = check_replays(trace_of(&program, "sm.reconvergence=recorded"), target.gpu);
    for (size_t i = 0; i < COUNT_OF(settings); i++)
        check_alike(digest_of(trace_of(&program, settings[i]), target.gpu, NULL), recorded,
                    formatted("%s live under %s", program.binary, settings[i]));
    for (size_t i = 0; !strchr(formations[i].settings, ' '); i++) {
        if (can_form(target.gpu, i))
            check_formed_live(&program, i, recorded);
    }
}

// RANDOM_SEEDS and RANDOM_FIRST_SEED work as they do for the differential test.
TEST(each_lane_of_a_random_program_keeps_its_instructions_and_addresses) {
    enum { SEEDS_IN_A_PROGRAM = 6 };
    const Target targets[] = {blackwell, pascal, {80, false, "a100"}, hopper, {75, false, "t4"}};
    uint64_t first = number_from_environment("RANDOM_FIRST_SEED", 101);
    uint64_t seeds = number_from_environment("RANDOM_SEEDS", 2 * (uint64_t)SEEDS_IN_A_PROGRAM);
    for (uint64_t i = 0; i * SEEDS_IN_A_PROGRAM < seeds && have_cuda_tools() && have_cuda_12(); i++)
        check_program(write_scratch("random.cu", keep(random_program(first + i * SEEDS_IN_A_PROGRAM,
                                                                     SEEDS_IN_A_PROGRAM))),
                      targets[i % COUNT_OF(targets)]);
}

TEST(each_lane_keeps_its_instructions_through_calls_and_tables) {
    if (have_cuda_tools())
        check_program("tests/programs/control.cu", hopper);
}

TEST(each_lane_of_a_capture_keeps_its_instructions_and_addresses) {
    const char *folder = shared_path("traces/nvbit");
    if (!folder)
        return;
    check_replays(formatted("%s/sm80-bfs-v3", folder), "a100");
    check_replays(formatted("%s/h100-btree-v5", folder), "h100");
}

TEST(programs_that_test_for_convergence_give_the_right_output) {
    static const char *const sources[] = {"tests/programs/warp.cu", "tests/programs/atomics.cu"};
    if (!have_cuda_tools())
        return;
    CudaProgram programs[COUNT_OF(sources) * COUNT_OF(settings)];
    for (size_t i = 0; i < COUNT_OF(programs); i++)
        programs[i] = (CudaProgram){sources[i % 2],
                                    {i % 2 ? 100 : 80, false, i % 2 ? "b200" : "a100"},
                                    .setting = settings[i / 2]};
    check_programs_pass(programs, COUNT_OF(programs));
}

// One lane issues the MMAs, with uniform registers and predicates of its own.
TEST(a_pipelined_gemm_is_right_under_a_policy) {
    if (have_cuda_tools())
        CHECK_CONTAINS(LANESIM("exec", "--gpu", "b200", "--set", "sm.reconvergence=none", "--",
                               compiled_from("traces/gemm_tcgen05.cu", blackwell))
                           .out,
                       "correct");
}
