#include "isa/sass/encoding.h"
#include "sim/simt/kernel_flow.h"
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
        {"break_is_only_exit", "earlier", 1},
        {"break_is_only_exit", "deferred", 0},
        {"jump_after_loop", "at_post_dominator", 3},
        {"jump_after_loop", "deferred", 0},
        {"separate_exits", "at_exit", 1},
        {"loop_to_exit", "at_exit", 1},
        {"exit_inside_loop", "at_post_dominator", 1},
        {"exit_inside_loop", "earlier", 0},
        {"trap_on_one_side", "at_exit", 1},
        {"sides_return", "after_return", 1},
        {"uniform_call", "divergent_branches", 1},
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
        CHECK_EQUAL(count_of(flow, "barrier_in_loop", "divergent_branches"), 0);
        CHECK(arch != 80 || count_of(flow, "barrier_in_loop", "taken_for_uniform") > 0);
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

// The branch reads a register that held the thread's index. It is uniform only if two guarded
// writes replace that between them, and it is dead code if a breakpoint comes first.
TEST(flow_is_not_misled_by_stale_registers_or_dead_code) {
    static const char *const guarded[] = {"S2R R0, SR_TID.X",
                                          "ISETP.NE.AND P0, PT, RZ, c[0x0][0x160], PT",
                                          "@P0 MOV R0, 0x1",
                                          NULL,
                                          "ISETP.NE.AND P1, PT, R0, 0x1, PT",
                                          "@P1 BRA 0x70",
                                          "MOV R2, 0x1",
                                          "EXIT"};
    static const struct {
        const char *fourth;
        uint64_t divergent;
    } cases[] = {{"@!P0 MOV R0, 0x2", 0}, {"@P0 MOV R0, 0x2", 1}, {"NOP", 1}, {"BPT.TRAP 0x1", 0}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Text text = {0};
        for (size_t line = 0; line < COUNT_OF(guarded); line++)
            text_add(&text, "/*%04zx*/ %s ;\n", line * SASS_INSTRUCTION_BYTES,
                     guarded[line] ? guarded[line] : cases[i].fourth);
        static const uint8_t code[COUNT_OF(guarded) * SASS_INSTRUCTION_BYTES];
        CubinSection sections[] = {{.name = ""},
                                   {.name = ".text.k", .data = code, .size = sizeof code}};
        CubinSymbol kernel = {.name = "k", .section = 1, .is_kernel = true};
        Cubin cubin = {.arch = 80, .sections = {sections, 2, 0}, .symbols = {&kernel, 1, 0}};
        Listing listing;
        Error error = {0};
        KernelFlow flow = {0};
        REQUIRE(listing_parse(&listing, &cubin, &kernel,
                              &(Bytes){(uint8_t *)text.items, text.count + 1, 0}, &error));
        kernel_flow_analyse(&flow, &listing, NULL);
        check_equal(flow.branches.count, cases[i].divergent, cases[i].fourth, __FILE__, __LINE__);
        kernel_flow_free(&flow);
        listing_free(&listing);
        text_free(&text);
    }
}

static uint64_t total_in(const json_t *holder, size_t arch, const char *field) {
    return count_in(json_array_get(json_object_get(holder, "architectures"), arch), field);
}

TEST(flow_adds_up_many_files_alike_on_any_number_of_threads) {
    if (!have_cuda_tools())
        return;
    const char *files[] = {compiled_from("tests/simt/corpus.cu", (Target){.arch = 90}),
                           compiled("control", (Target){.arch = 90}),
                           compiled_from("tests/simt/corpus.cu", (Target){.arch = 80})};
    json_t *all = run_for_json(
        (const char *const[]){"flow", files[0], files[1], files[2], "--threads", "3", NULL});
    uint64_t branches = 0;
    size_t kernels = 0;
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        json_t *alone = run_for_json((const char *const[]){"flow", files[i], NULL});
        const json_t *file = json_array_get(json_object_get(all, "files"), i);
        CHECK_STRING(string_in(file, "file"), files[i]);
        CHECK(json_equal(json_object_get(file, "architectures"),
                         json_object_get(alone, "architectures")));
        CHECK(json_equal(kernel_at(all, kernels), kernel_at(alone, 0)));
        kernels += kernel_count(alone);
        branches += i < 2 ? total_in(alone, 0, "divergent_branches") : 0;
        json_decref(alone);
    }
    CHECK_EQUAL(kernel_count(all), kernels);
    CHECK_EQUAL(total_in(all, 1, "divergent_branches"), branches);
    json_decref(all);

    Finished one = LANESIM("flow", files[0], files[1], files[2], "--details", "--threads", "1");
    CHECK_CONTAINS(one.out, formatted("if_else for sm_80 in %s: 4 basic blocks", files[2]));
    CHECK_STRING(LANESIM("flow", files[0], files[1], files[2], "--details", "--threads", "3").out,
                 one.out);
    Finished some = LANESIM("flow", files[0], "README.md", files[0], "--arch", "sm_90,sm_75");
    CHECK_EQUAL(some.status, 0);
    CHECK_CONTAINS(some.err, "README.md is left out: it has no CUDA device code");
    CHECK_CONTAINS(some.err, "is left out: it is the same file");
    CHECK_CONTAINS(some.err, "there is no code for sm_75");
    CudaProgram cubin = {"tests/simt/corpus.cu", {.arch = 90}, .flags = "-cubin"};
    compile_programs(&cubin, 1);
    write_bytes_to(scratch("cut.cubin"), read_whole(cubin.binary, NULL), 3000);
    CHECK_REFUSED(LANESIM("flow", files[0], scratch("cut.cubin")),
                  "cut.cubin: its cubin for sm_90 is cut short");
    CHECK_REFUSED(LANESIM("flow", files[0], "absent.so"), "absent.so: cannot open");
    CHECK_REFUSED(LANESIM("flow", files[0], files[1], "--json", files[1]), "will not overwrite");
    CHECK_REFUSED(LANESIM("flow", files[0], files[2], "--kernel", "absent"),
                  "their code is for sm_90 sm_80");
}

// Thread i of 64 goes round i % 4 + 1 times, so each of two warps comes to the loop's branch four
// times and loses lanes at three of them.
static const char *uneven_program(const char *name, const char *body) {
    const char *text = formatted(
        "__global__ void k(volatile int *p) {\n#pragma unroll 1\n"
        "  for (int i = threadIdx.x %% 4; i >= 0; i--) %s;\n  p[64] = p[p[65]] * p[p[66]]; }\n"
        "__global__ void idle(int *p) { *p = 1; }\n"
        "int main() { int *p; cudaMalloc(&p, 512); cudaMemset(p, 0, 512);\n"
        "  for (int i = 0; i < 3; i++) k<<<1, 64>>>(p);\n  return cudaDeviceSynchronize(); }\n",
        body);
    return compiled_from(write_scratch(name, text), (Target){.arch = 90});
}

TEST(flow_weighs_branches_by_a_trace) {
    if (!have_cuda_tools())
        return;
    const char *binary = uneven_program("traced.cu", "p[threadIdx.x] = i");
    const char *other = uneven_program("other.cu", "p[threadIdx.x] += i * i");
    const char *trace = scratch("run.lst");
    REQUIRE(LANESIM("exec", "--save-trace", trace, "--", binary).status == 0);
    size_t size = 0;
    const char *bytes = read_whole(binary, &size);
    write_bytes_to(scratch("copy"), bytes, size);
    json_t *flow = run_for_json(
        (const char *const[]){"flow", other, binary, scratch("copy"), "--trace", trace, NULL});
    REQUIRE(kernel_count(flow) == 1);
    CHECK_STRING(string_in(kernel_at(flow, 0), "file"), binary);
    const json_t *loop = json_array_get(json_object_get(kernel_at(flow, 0), "branches"), 0);
    CHECK_EQUAL(count_in(loop, "executed"), (uint64_t)3 * 2 * 4);
    CHECK_EQUAL(count_in(loop, "splits"), (uint64_t)3 * 2 * 3);
    json_decref(flow);
    CHECK_CONTAINS(LANESIM("flow", binary, "--trace", trace).out,
                   "Splits of a warp                              18\n");

    CHECK_REFUSED(LANESIM("flow", other, "--trace", trace), "its k for sm_90 is not the code that");
    CHECK_REFUSED(LANESIM("flow", binary, "--trace", "traces/transpose.lst"),
                  "transpose.lst: none of its kernels");
    CHECK_REFUSED(LANESIM("flow", binary, "--trace", "traces/wave_sum.lst"),
                  "wave_sum.lst: it is a trace of AMDGPU code");
    CHECK_REFUSED(LANESIM("flow", binary, "--trace", trace, "--kernel", "idle"),
                  "no launch that --kernel allows");
    CHECK_REFUSED(LANESIM("flow", binary, "--trace", trace, "--json", trace), "will not overwrite");
    CHECK_REFUSED(LANESIM("flow", binary, "--trace", "absent.lst"), "absent.lst");
}

TEST(flow_refuses_what_has_no_sass) {
    CHECK_REFUSED(LANESIM("flow", "README.md"), "README.md: it has no CUDA device code");
    CHECK_REFUSED(LANESIM("flow", "README.md", "Makefile"), "none of the 2 files");
    CHECK_REFUSED(LANESIM("flow", "docs"), "docs: it is a folder");
    CHECK_REFUSED(LANESIM("flow", "README.md", "--arch", "sm_80,90"),
                  "--arch: '90' is not an architecture");
    if (have_hip_tools())
        CHECK_REFUSED(LANESIM("flow", compiled("services", cdna3)), "EXEC masks");
}
