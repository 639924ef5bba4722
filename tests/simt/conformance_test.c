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

typedef struct {
    const Launch *launch;
    uint64_t lanes; // a digest of every lane's instructions, predicates and addresses, in order
    uint64_t collectives; // and of the company that it had in each collective
    uint64_t records;
} Digest;

typedef struct {
    uint64_t lanes[WARP_LANES], collectives[WARP_LANES];
} WarpDigest;

static void digest_record(void *context, const SourceBlock *block, unsigned index, void *state,
                          Record *record) {
    (void)index;
    Digest *digest = context;
    WarpDigest *warp = state;
    const Instruction *instruction = &digest->launch->code.items[record->instruction];
    bool collective =
        instruction->action == ACTION_EXCHANGE || starts_with(instruction->opcode, "VOTE");
    digest->records++;
    FOR_EACH_BIT(lane, record->active) {
        uint64_t address = record->addresses.lanes >> lane & 1
                               ? lane_address(&record->addresses, lane)
                               : block->index;
        warp->lanes[lane] = scramble(
            scramble(warp->lanes[lane] + 2 * instruction->pc + (record->guard >> lane & 1)) +
            address);
        warp->collectives[lane] = collective ? scramble(warp->collectives[lane] + record->guard)
                                             : warp->collectives[lane];
    }
}

static void digest_block(void *context, const SourceBlock *block, void *states) {
    Digest *digest = context;
    const WarpDigest *warps = states;
    for (uint64_t i = 0; i < (uint64_t)warps_per_block(digest->launch) * WARP_LANES; i++) {
        uint64_t place = scramble(block->index << 32 | i);
        digest->lanes += scramble(place + warps[i / WARP_LANES].lanes[i % WARP_LANES]);
        digest->collectives += scramble(place + warps[i / WARP_LANES].collectives[i % WARP_LANES]);
    }
}

static Source *watch(void *context, Source *source) {
    ((Digest *)context)->launch = &source->launch;
    return filter_open(source,
                       (Filter){context, sizeof(WarpDigest), digest_record, digest_block, NULL});
}

static Digest digest_of(const char *path, const char *gpu, const char *setting) {
    Error error = {0};
    Digest digest = {0};
    Config config;
    Selection selection;
    ReplayPlan plan;
    load_test_gpu(&config, gpu, setting, NULL);
    Trace *trace = trace_open(path, &(TraceOptions){0}, &error);
    REQUIRE(trace && selection_init(&selection, (SelectionRules){0}, &error) &&
            plan_replay(trace, &config, &selection, &plan, &error));
    run_replay(trace, &config, &plan, &(ReplayOptions){.watch = watch, .context = &digest}, &error);
    CHECK_STRING(text_string(&error.message), "");
    replay_plan_free(&plan);
    selection_free(&selection);
    trace_close(trace);
    config_free(&config);
    return digest;
}

static void check_alike(Digest digest, Digest recorded, const char *what) {
    check_equal(digest.lanes, recorded.lanes, formatted("the lanes of %s", what), __FILE__,
                __LINE__);
    check_equal(digest.collectives, recorded.collectives, formatted("the collectives of %s", what),
                __FILE__, __LINE__);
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
    return recorded;
}

static const char *trace_of(const CudaProgram *program, const char *setting) {
    const char *trace = scratch("live.lst");
    Finished run = LANESIM("exec", "--gpu", program->target.gpu, "--set", setting, "--max-cycles",
                           "20000000", "--save-trace", trace, "--", program->binary);
    CHECK_CONTAINS(run.out, " checks, 0 failed\n");
    return trace;
}

static void check_program(const char *source, Target target) {
    CudaProgram program = {source, target, .flags = "-fmad=false"};
    compile_programs(&program, 1);
    Digest recorded = check_replays(trace_of(&program, "sm.reconvergence=recorded"), target.gpu);
    for (size_t i = 0; i < COUNT_OF(settings); i++)
        check_alike(digest_of(trace_of(&program, settings[i]), target.gpu, NULL), recorded,
                    formatted("%s live under %s", program.binary, settings[i]));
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
