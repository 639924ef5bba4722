#include "tests/exec/cuda.h"

static json_t *flow_of_corpus(Target target) {
    CudaProgram program = {"tests/simt/corpus.cu", target, .flags = "-cubin"};
    compile_programs(&program, 1);
    return run_for_json((const char *const[]){"flow", program.binary, NULL});
}

static const json_t *kernel_named(const json_t *flow, const char *name) {
    for (size_t i = 0; i < kernel_count(flow); i++) {
        if (strcmp(string_in(kernel_at(flow, i), "name"), name) == 0)
            return kernel_at(flow, i);
    }
    fail_now(name, __FILE__, __LINE__);
}

static uint64_t count_of(const json_t *flow, const char *kernel, const char *field) {
    return count_in(json_object_get(kernel_named(flow, kernel), "counts"), field);
}

// What follows from the source, whatever the architecture.
static void check_corpus(const json_t *flow) {
    static const struct {
        const char *kernel, *field;
        uint64_t count;
    } expected[] = {
        {"if_then", "at_post_dominator", 1},
        {"if_else", "at_post_dominator", 1},
        {"nested", "at_post_dominator", 3},
        {"nested", "nesting_depth", 3},
        {"uneven_loop", "at_post_dominator", 2},
        {"uniform_loop", "divergent_branches", 0},
        {"uniform_loop", "conditional_branches", 2},
        {"loop_break", "earlier", 1},
        {"loop_continue", "divergent_branches", 1},
        {"early_return", "earlier", 1},
        {"early_return", "at_exit", 1},
        {"bounds_check", "divergent_exits", 1},
        {"short_circuit", "earlier", 2},
        {"calls", "at_post_dominator", 2},
    };
    for (size_t i = 0; i < COUNT_OF(expected); i++)
        check_equal(count_of(flow, expected[i].kernel, expected[i].field), expected[i].count,
                    formatted("%s of %s", expected[i].field, expected[i].kernel), __FILE__,
                    __LINE__);
    const json_t *blocks = json_object_get(kernel_named(flow, "if_else"), "blocks");
    CHECK_EQUAL(json_array_size(blocks), 4);
    for (size_t i = 0; i < 3; i++)
        CHECK_EQUAL(count_in(json_array_get(blocks, i), "post_dominator"), 3);
    CHECK(json_is_null(json_object_get(json_array_get(blocks, 3), "post_dominator")));
}

TEST(flow_finds_a_stack_on_pascal) {
    if (!have_cuda_12())
        return;
    json_t *flow = flow_of_corpus(pascal);
    check_corpus(flow);
    CHECK_EQUAL(count_of(flow, "nested", "stack_tokens"), 3);
    CHECK_EQUAL(count_of(flow, "nested", "plain_barriers"), 0);
    json_decref(flow);
}

TEST(flow_finds_barriers_and_their_classes) {
    if (!have_cuda_tools())
        return;
    for (unsigned arch = 80; arch <= 100; arch += 10) {
        json_t *flow = flow_of_corpus((Target){.arch = arch});
        check_corpus(flow);
        CHECK_EQUAL(
            count_of(flow, "nested", arch == 100 ? "reconvergent_barriers" : "plain_barriers"), 3);
        CHECK_EQUAL(count_of(flow, "loop_break", "reliable_barriers"), arch == 100);
        CHECK_EQUAL(count_of(flow, "uniform_loop", "uniform_branches") != 0, arch == 100);
        CHECK_EQUAL(count_of(flow, "masked_shuffle", "partial_mask_warp_syncs"), 1);
        CHECK_EQUAL(count_of(flow, "spin_lock", "yields"), 1);
        json_decref(flow);
    }
}

// Most cases of the switch in interpret() go on to "x++", but one skips that, and all meet after
// it.
TEST(flow_finds_reconvergence_that_is_deferred) {
    if (!have_cuda_tools())
        return;
    json_t *flow = run_for_json(
        (const char *const[]){"flow", compiled("control", (Target){.arch = 90}), NULL});
    CHECK(count_in(json_array_get(json_object_get(flow, "architectures"), 0), "deferred") > 0);
    json_decref(flow);
}

TEST(flow_sets_architectures_side_by_side_and_draws_them) {
    if (!have_cuda_tools())
        return;
    const char *source = write_scratch(
        "two.cu",
        "template <char> __global__ void k(int *p) { while (p[threadIdx.x]) p = p + *p; *p = 1; }\n"
        "template __global__ void k<'a'>(int *);");
    CudaProgram program = {
        source, {.arch = 90}, .flags = "-fatbin -gencode=arch=compute_75,code=sm_75"};
    compile_programs(&program, 1);
    CHECK_CONTAINS(LANESIM("flow", program.binary).out, "sm_75       sm_90\nKernels");
    Finished drawn = LANESIM("flow", program.binary, "--arch", "sm_75", "--dot", "-");
    CHECK(starts_with(drawn.out, "digraph {") && !strstr(drawn.out, "sm_90"));
    CHECK_CONTAINS(drawn.out, "meets: post-dominator");
    CHECK_REFUSED(LANESIM("flow", program.binary, "--arch", "sm_80"), "its code is for sm_");
    CHECK_REFUSED(LANESIM("flow", program.binary, "--dot", program.binary), "will not overwrite");
}

TEST(flow_refuses_what_has_no_sass) {
    CHECK_REFUSED(LANESIM("flow", "README.md"), "README.md: it has no CUDA device code");
    if (have_hip_tools())
        CHECK_REFUSED(LANESIM("flow", compiled("services", cdna3)), "EXEC masks");
}
