// make divergence prints what these tests measure.
#include "tests/exec/cuda.h"

#include <sys/stat.h>

enum { WAYS = 32 };

static const Target generations[] = {
    {60, false, "p100"}, {80, false, "a100"}, {90, false, "h100"}, {100, false, "b200"}};

static double cycles_in(const char *output, const char *kernel, unsigned warps, unsigned ways) {
    return number_after(output, formatted("%s %u warps %u ways: ", kernel, warps, ways));
}

static void check_findings(const CudaProgram *program, Text *table) {
    static const unsigned occupancies[] = {1, 8, 32};
    const char *path = scratch("result.json");
    Finished run =
        LANESIM("exec", "--gpu", program->target.gpu, "--json", path, "--", program->binary);
    REQUIRE(run.status == 0);
    json_t *result = json_load_file(path, 0, NULL);
    for (unsigned ways = 1, launch = 0; ways <= WAYS;
         ways *= 2, launch += COUNT_OF(occupancies) + 1) {
        text_add(table, "%-5s %2u", program->target.gpu, ways);
        for (size_t i = 0; i < COUNT_OF(occupancies); i++) {
            double slowdown = cycles_in(run.out, "branched", occupancies[i], ways) /
                              cycles_in(run.out, "branched", occupancies[i], 1);
            CHECK_NEAR(slowdown, ways, 0.06 * ways);
            text_add(table, " %9.2f", slowdown);
        }
        double predicated =
            cycles_in(run.out, "predicated", 1, ways) / cycles_in(run.out, "predicated", 1, 1);
        double lanes = metric_in(kernel_at(result, launch),
                                 "smsp__thread_inst_executed_per_inst_executed.ratio");
        CHECK_NEAR(predicated, 1, 0.001);
        CHECK_NEAR(lanes, (double)WAYS / ways, 0.04 * WAYS / ways);
        text_add(table, " %11.2f %6.2f\n", predicated, lanes);
    }
    json_decref(result);
}

TEST(divergence_costs_as_much_as_there_are_ways) {
    if (!have_cuda_tools() || !have_cuda_12())
        return;
    CudaProgram programs[COUNT_OF(generations)];
    for (size_t i = 0; i < COUNT_OF(generations); i++)
        programs[i] = (CudaProgram){"tests/simt/paths.cu", generations[i], .flags = "-no-compress"};
    compile_programs(programs, COUNT_OF(programs));
    Text table = {0};
    for (size_t i = 0; i < COUNT_OF(programs); i++)
        check_findings(&programs[i], &table);
    if (getenv("SHOW_FINDINGS"))
        printf("\nA warp split k ways: T(k) / T(1) by the warps in the SM, and lanes for each "
               "instruction\n"
               "GPU    k    1 warp   8 warps  32 warps  predicated  lanes\n%s",
               text_string(&table));
    text_free(&table);
}

// Bits 72 and 73 of BSSY and BSYNC hold the class: 0 is plain, 1 RELIABLE and 2 RECONVERGENT.
static const char *with_barrier_class(const char *binary, unsigned barrier_class) {
    size_t size = 0;
    uint8_t *bytes = (uint8_t *)read_whole(binary, &size);
    for (uint8_t *at = bytes; at + 16 <= bytes + size; at += 8) {
        if ((at[0] == 0x45 || at[0] == 0x41) && at[1] == 0x79 &&
            !memcmp(at + 8, "\x00\x02\x80\x03", 4))
            at[9] = (uint8_t)barrier_class;
    }
    const char *path = scratch(formatted("class%u", barrier_class));
    write_bytes_to(path, bytes, size);
    REQUIRE(chmod(path, 0700) == 0);
    return path;
}

TEST(divergence_does_not_depend_on_the_barrier_class) {
    static const char *const classes[] = {"plain_barriers", "reliable_barriers",
                                          "reconvergent_barriers"};
    if (!have_cuda_tools())
        return;
    CudaProgram program = {"tests/simt/paths.cu", generations[3], .flags = "-no-compress"};
    compile_programs(&program, 1);
    uint64_t cycles[COUNT_OF(classes)];
    for (unsigned i = 0; i < COUNT_OF(classes); i++) {
        const char *binary = with_barrier_class(program.binary, i);
        json_t *flow =
            run_for_json((const char *const[]){"flow", binary, "--kernel", "branched", NULL});
        const json_t *counts = json_object_get(kernel_at(flow, 0), "counts");
        for (unsigned other = 0; other < COUNT_OF(classes); other++)
            CHECK_EQUAL(count_in(counts, classes[other]) != 0, other == i);
        const char *path = scratch("result.json");
        CHECK_EQUAL(
            LANESIM("exec", "--gpu", "b200", "--stop-after", "13", "--json", path, "--", binary)
                .status,
            0);
        json_t *result = json_load_file(path, 0, NULL);
        cycles[i] = sum_over_kernels(result, "cycles");
        CHECK_EQUAL(cycles[i], cycles[0]);
        if (getenv("SHOW_FINDINGS"))
            printf("%sb200 with %" PRIu64 " %s: %" PRIu64 " cycles\n", i ? "" : "\n",
                   count_in(counts, classes[i]), classes[i], cycles[i]);
        json_decref(result);
        json_decref(flow);
    }
}
