// Sets the classes that `lanesim flow` gives beside what the lanes of a warp do when they run.
#include "sim/trace/trace.h"
#include "tests/exec/cuda.h"
#include "tests/exec/random_program.h"

#define NEVER_THERE SIZE_MAX

typedef struct {
    const Instruction *instruction;
    LaneMask active;
    FlowKind kind;
} WarpStep;

// What a branch's splits were seen to do.
typedef struct {
    uint64_t executed, splits;
    uint64_t met;             // where the analysis says
    uint64_t met_before_join; // The sides met though one had not been to the post-dominator.
} Sightings;

typedef struct {
    const Launch *launch;
    const json_t *branches;
    Sightings *sightings;  // one for each branch
    ARRAY(WarpStep) steps; // of one warp
} Watch;

// What one lane does from a split until it runs with a lane of the other side, or ends.
typedef struct {
    bool passes_join, passes_meeting, returns;
    // From the post-dominator to the meeting: its instructions, and those of them that compute.
    uint64_t steps, work;
} Journey;

static uint64_t pc_in(const json_t *branch, const char *field) {
    const char *text = json_string_value(json_object_get(branch, field));
    return text ? strtoull(text, NULL, 16) : UINT64_MAX;
}

// The first step after `from` that has all of `lanes`.
static size_t next_with(const Watch *watch, size_t from, LaneMask lanes) {
    for (size_t i = from + 1; i < watch->steps.count; i++) {
        if ((watch->steps.items[i].active & lanes) == lanes)
            return i;
    }
    return NEVER_THERE;
}

static Journey follow_lane(const Watch *watch, const json_t *branch, size_t split, size_t together,
                           LaneMask lane) {
    Journey journey = {0};
    uint64_t join = pc_in(branch, "post_dominator_pc");
    uint64_t meeting = pc_in(branch, "reconvergence_pc");
    for (size_t i = next_with(watch, split, lane); i != NEVER_THERE && i <= together;
         i = next_with(watch, i, lane)) {
        const Instruction *instruction = watch->steps.items[i].instruction;
        FlowKind kind = watch->steps.items[i].kind;
        journey.passes_join |= instruction->pc == join;
        journey.passes_meeting |= instruction->pc == meeting;
        journey.returns |= kind == FLOW_RETURN;
        journey.steps += journey.passes_join && !journey.passes_meeting;
        journey.work += journey.passes_join && !journey.passes_meeting && kind == FLOW_NEXT;
    }
    return journey;
}

static bool share_work(const Watch *watch, size_t split, LaneMask a, LaneMask b) {
    LaneMask *runners = NEW_ARRAY(LaneMask, watch->launch->code.count);
    bool is_shared = false;
    for (size_t i = split + 1; i < watch->steps.count; i++) {
        const WarpStep *step = &watch->steps.items[i];
        LaneMask *lanes = &runners[step->instruction - watch->launch->code.items];
        *lanes |= step->active & (a | b);
        is_shared |= *lanes == (a | b) && step->kind == FLOW_NEXT;
    }
    free(runners);
    return is_shared;
}

// Lanes run the meeting itself together if the last of them to come finds the others there.
static bool is_at_meeting(const Watch *watch, const json_t *branch, size_t together) {
    if (together == NEVER_THERE)
        return false;
    const Instruction *first = watch->steps.items[together].instruction;
    uint64_t meeting = pc_in(branch, "reconvergence_pc");
    return first->pc == meeting || first->pc == meeting + first->size;
}

static bool fits_class(const Watch *watch, size_t index, size_t split, LaneMask a, LaneMask b) {
    const json_t *branch = json_array_get(watch->branches, index);
    const char *class = string_in(branch, "reconvergence");
    size_t together = next_with(watch, split, a | b);
    Journey first = follow_lane(watch, branch, split, together, a);
    Journey second = follow_lane(watch, branch, split, together, b);
    bool meet = is_at_meeting(watch, branch, together);
    bool both_pass_join = first.passes_join && second.passes_join;
    watch->sightings[index].met += meet;
    watch->sightings[index].met_before_join += meet && !both_pass_join;
    if (strcmp(class, "exit") == 0)
        return (together == NEVER_THERE || watch->steps.items[together].kind == FLOW_EXIT) &&
               !share_work(watch, split, a, b);
    if (strcmp(class, "return") == 0)
        return together != NEVER_THERE && first.returns && second.returns;
    if (strcmp(class, "earlier") == 0)
        return meet || !first.passes_meeting || !second.passes_meeting;
    // Lanes also join by chance, if some catch up with others that have not yet been run.
    if (together != NEVER_THERE && !first.passes_meeting && !second.passes_meeting)
        return both_pass_join;
    uint64_t repeated = count_in(branch, "repeated_instructions");
    if (strcmp(class, "deferred") == 0)
        return meet && both_pass_join && first.work && second.work &&
               min_u64(first.steps, second.steps) >= repeated;
    return strcmp(class, "post-dominator") == 0 && meet && both_pass_join &&
           first.steps == repeated && second.steps == repeated;
}

// Checks every pair of lanes that go different ways.
static void check_execution(Watch *watch, size_t index, size_t step) {
    const WarpStep *steps = watch->steps.items;
    const Instruction *next[WARP_LANES] = {0};
    bool has_split = false;
    bool fits = true;
    FOR_EACH_BIT(lane, steps[step].active) {
        size_t later = next_with(watch, step, bit(lane));
        REQUIRE(later != NEVER_THERE);
        next[lane] = steps[later].instruction;
        FOR_EACH_BIT(other, steps[step].active & (bit(lane) - 1)) {
            has_split |= next[other] != next[lane];
            fits &=
                next[other] == next[lane] || fits_class(watch, index, step, bit(other), bit(lane));
        }
    }
    watch->sightings[index].executed++;
    watch->sightings[index].splits += has_split;
    const json_t *branch = json_array_get(watch->branches, index);
    if (!fits)
        fail_now(formatted("the lanes of %s at %s for sm_%u do not behave as '%s'",
                           watch->launch->mangled, string_in(branch, "pc"), watch->launch->arch,
                           string_in(branch, "reconvergence")),
                 __FILE__, __LINE__);
}

static void check_warp(Watch *watch) {
    for (size_t index = 0; index < json_array_size(watch->branches); index++) {
        uint64_t pc = pc_in(json_array_get(watch->branches, index), "pc");
        for (size_t step = 0; step < watch->steps.count; step++) {
            if (watch->steps.items[step].instruction->pc == pc)
                check_execution(watch, index, step);
        }
    }
    watch->steps.count = 0;
}

static void begin_warp(void *context, uint64_t block, unsigned warp) {
    (void)block;
    (void)warp;
    check_warp(context);
}

static bool add_step(void *context, const Record *record) {
    Watch *watch = context;
    const Instruction *instruction = &watch->launch->code.items[record->instruction];
    ARRAY_PUSH(&watch->steps,
               (WarpStep){instruction, record->active, flow_of(watch->launch, instruction).kind});
    return true;
}

static void check_kernel(const Trace *trace, const json_t *kernel) {
    Error error = {0};
    Watch watch = {.branches = json_object_get(kernel, "branches")};
    watch.sightings = keep(NEW_ARRAY(Sightings, json_array_size(watch.branches)));
    ARRAY_FOR_EACH(const Command, command, &trace->file.commands) {
        Source *source =
            command->kind == COMMAND_LAUNCH ? trace_open_launch(trace, command, &error) : NULL;
        if (source && strcmp(source->launch.mangled, string_in(kernel, "mangled")) == 0) {
            watch.launch = &source->launch;
            CHECK(source_walk(source, (RecordVisitor){begin_warp, add_step, &watch, NULL}));
            check_warp(&watch);
        }
        source_close(source);
    }
    free(watch.steps.items);
    for (size_t i = 0; i < json_array_size(watch.branches); i++) {
        const json_t *branch = json_array_get(watch.branches, i);
        const char *what =
            formatted("%s at %s", string_in(kernel, "name"), string_in(branch, "pc"));
        Sightings seen = watch.sightings[i];
        bool is_earlier = strcmp(string_in(branch, "reconvergence"), "earlier") == 0;
        bool has_meeting = pc_in(branch, "reconvergence_pc") != UINT64_MAX;
        check_equal(seen.met != 0, has_meeting && seen.splits, what, __FILE__, __LINE__);
        check_equal(seen.met_before_join != 0, is_earlier && seen.splits, what, __FILE__, __LINE__);
        check_equal(count_in(branch, "executed"), seen.executed, what, __FILE__, __LINE__);
        check_equal(count_in(branch, "splits"), seen.splits, what, __FILE__, __LINE__);
    }
}

static uint64_t splits_in(const json_t *counts, const char *class) {
    return count_in(json_object_get(json_object_get(counts, "trace"), class), "splits");
}

// Returns the analysis, weighed by the program's trace.
static json_t *run_and_analyse(const char *binary, Target target, const char *trace) {
    CHECK_EQUAL(LANESIM("exec", "--gpu", target.gpu, "--mode", "functional", "--save-trace", trace,
                        "--", binary)
                    .status,
                0);
    return run_for_json((const char *const[]){"flow", binary, "--trace", trace, NULL});
}

// Each of these must have split a warp, or the checks of its class would prove nothing.
static void check_splits_were_seen(const json_t *kernel) {
    static const struct {
        const char *kernel, *class;
    } expected[] = {{"if_else", "at_post_dominator"},
                    {"jump_after_loop", "at_post_dominator"},
                    {"exit_inside_loop", "at_post_dominator"},
                    {"break_is_only_exit", "earlier"},
                    {"short_circuit", "earlier"},
                    {"switch_with_continue", "deferred"},
                    {"separate_exits", "at_exit"},
                    {"loop_to_exit", "at_exit"},
                    {"sides_return", "after_return"}};
    for (size_t i = 0; i < COUNT_OF(expected); i++) {
        if (strcmp(expected[i].kernel, string_in(kernel, "name")) == 0)
            check_equal(splits_in(json_object_get(kernel, "counts"), expected[i].class) != 0, true,
                        expected[i].kernel, __FILE__, __LINE__);
    }
}

TEST(lanes_meet_where_flow_says_that_they_do) {
    const Target targets[] = {{80, false, "a100"}, {90, false, "h100"}, {100, false, "b200"}};
    for (size_t i = 0; i < COUNT_OF(targets) && have_cuda_tools(); i++) {
        const char *path = scratch("corpus.lst");
        json_t *flow =
            run_and_analyse(compiled_from("tests/simt/corpus.cu", targets[i]), targets[i], path);
        Error error = {0};
        Trace *trace = trace_open(path, &(TraceOptions){0}, &error);
        REQUIRE(trace);
        CHECK_EQUAL(kernel_count(flow), 26);
        for (size_t kernel = 0; kernel < kernel_count(flow); kernel++) {
            check_kernel(trace, kernel_at(flow, kernel));
            check_splits_were_seen(kernel_at(flow, kernel));
        }
        CHECK_EQUAL(splits_in(json_array_get(json_object_get(flow, "architectures"), 0), "uniform"),
                    0);
        trace_close(trace);
        json_decref(flow);
    }
}

static void check_uniform_branches(const char *binary, Target target) {
    json_t *flow = run_and_analyse(binary, target, scratch("run.lst"));
    const json_t *totals = json_array_get(json_object_get(flow, "architectures"), 0);
    CHECK(splits_in(totals, "at_post_dominator") > 0);
    check_equal(splits_in(totals, "uniform"), 0, binary, __FILE__, __LINE__);
    json_decref(flow);
}

// These have recursion, calls through pointers, local arrays and every kind of collective.
TEST(no_branch_that_flow_judges_uniform_splits_a_warp) {
    static const char *const programs[] = {"control", "warp", "atomics"};
    if (!have_cuda_tools())
        return;
    for (size_t i = 0; i < COUNT_OF(programs); i++)
        check_uniform_branches(compiled(programs[i], hopper), hopper);
    uint64_t seed = number_from_environment("RANDOM_FIRST_SEED", 101);
    CudaProgram program = {write_scratch("random.cu", keep(random_program(seed, 6))), blackwell,
                           .flags = "-fmad=false"};
    compile_programs(&program, 1);
    check_uniform_branches(program.binary, blackwell);
}
