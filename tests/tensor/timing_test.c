// Our microbenchmarks against published cycles. docs/accuracy.md says whose they are.
#include "tests/exec/cuda.h"

#include <math.h>

typedef struct {
    const char *name;
    double cycles;
} Published;

typedef struct {
    double total;
    unsigned count;
} Errors;

static const char *output_of(const char *source, Target target, const char *clock) {
    Finished finished =
        LANESIM("exec", "--gpu", target.gpu, "--clock", clock, "--", compiled_from(source, target));
    CHECK_EQUAL(finished.status, 0);
    return finished.out;
}

static void compare(Errors *errors, const char *output, Published row) {
    double cycles = number_after(output, formatted("%s: ", row.name));
    check_near(cycles, row.cycles, 0.12 * row.cycles, row.name, __FILE__, __LINE__);
    errors->total += fabs(cycles / row.cycles - 1);
    errors->count++;
}

static void compare_all(Errors *errors, const char *output, const Published *rows, size_t count) {
    for (size_t i = 0; i < count; i++)
        compare(errors, output, rows[i]);
}

static void check_mean(const char *what, Errors errors) {
    check_near(errors.total / errors.count, 0, 0.05, what, __FILE__, __LINE__);
    if (getenv("SHOW_ERRORS"))
        printf("%s: %u rows, mean error %.1f%%\n", what, errors.count,
               100 * errors.total / errors.count);
}

TEST(arithmetic_beside_a_wgmma_shares_the_register_banks_with_it) {
    if (!have_cuda_tools())
        return;
    const char *program = compiled_from("tests/tensor/beside_wgmma.cu", hopper);
    // A greedy scheduler would stay with the arithmetic, and let the queue of MMAs run dry.
    const char *fair = "--set=sm.scheduler=lrr";
    double alone = number_after(
        LANESIM("exec", fair, "--set=tensor.group_takes_banks=false", program).out, "FFMA: ");
    CHECK_NEAR(number_after(LANESIM("exec", fair, program).out, "FFMA: ") / alone, 2, 0.3);
}

TEST(hopper_takes_the_published_cycles) {
    static const Published mmas[] = {
        {"SS N=8", 18},           {"SS N=16", 20},          {"SS N=32", 24},
        {"SS N=64", 32},          {"SS N=128", 64},         {"SS N=256", 128},
        {"RS N=8", 13},           {"RS N=16", 13},          {"RS N=32", 16},
        {"RS N=64", 32},          {"RS N=128", 64},         {"RS N=256", 128},
        {"1 each, 0 left", 79},   {"1 each, 1 left", 42},   {"1 each, 3 left", 33.7},
        {"2 each, 0 left", 55.6}, {"2 each, 1 left", 33.1}, {"4 each, 0 left", 44.6},
        {"4 each, 1 left", 32.3}, {"8 each, 0 left", 38.2}};
    static const Published nvl[] = {
        {"16 from L2", 323}, {"16 from DRAM", 671}, {"16384 from L2", 455}};
    static const Published pcie[] = {{"16 from L2", 369.1}, {"16 from DRAM", 756.8}};
    static const Published h200[] = {{"mbarrier", 65},       {"1024 from L2", 326},
                                     {"4096 from L2", 340},  {"16384 from L2", 459},
                                     {"36864 from L2", 650}, {"65536 from L2", 920}};
    static const char source[] = "tests/tensor/timing_hopper.cu";
    if (!have_cuda_tools())
        return;
    Errors errors = {0};
    const char *output = output_of(source, hopper, "1635");
    compare_all(&errors, output, mmas, COUNT_OF(mmas));
    check_mean("wgmma", errors);
    errors = (Errors){0};
    compare_all(&errors, output, nvl, COUNT_OF(nvl));
    compare_all(&errors, output_of(source, (Target){90, true, "h100-pcie"}, "1755"), pcie,
                COUNT_OF(pcie));
    compare_all(&errors, output_of(source, (Target){90, true, "h200"}, "boost"), h200,
                COUNT_OF(h200));
    check_mean("copies and mbarriers", errors);
}

TEST(blackwell_takes_the_published_cycles) {
    static const struct {
        const char *form;
        double latencies[3], intervals[3]; // for N of 64, 128 and 256
    } rows[] = {
        {"SS on 1 M=64", {152, 184, 248}, {32.6, 64.6, 128.6}},
        {"SS on 1 M=128", {168, 200, 264}, {48.6, 64.6, 128.6}},
        {"SS on 2 M=128", {173, 197, 229}, {25.7, 32.7, 64.7}},
        {"SS on 2 M=256", {202, 234, 298}, {43.7, 64.8, 128.7}},
        {"TS on 1 M=64", {136, 168, 232}, {32.5, 64.5, 128.5}},
        {"TS on 1 M=128", {136, 168, 232}, {32.5, 64.5, 128.5}},
        {"TS on 2 M=128", {162, 178, 210}, {18.6, 32.7, 64.6}},
        {"TS on 2 M=256", {170, 202, 266}, {32.6, 64.6, 128.6}},
    };
    if (!have_cuda_tools())
        return;
    const char *output = output_of("tests/tensor/timing_blackwell.cu", blackwell, "boost");
    Errors errors = {0};
    for (size_t i = 0; i < 3 * COUNT_OF(rows); i++) {
        const char *name = formatted("%s N=%d", rows[i / 3].form, 64 << i % 3);
        compare(&errors, output,
                (Published){formatted("%s latency", name), rows[i / 3].latencies[i % 3]});
        compare(&errors, output,
                (Published){formatted("%s interval", name), rows[i / 3].intervals[i % 3]});
    }
    compare(&errors, output, (Published){"mbarrier", 57});
    check_mean("tcgen05", errors);
}

TEST(a_load_does_not_wait_for_the_operands_of_all_queued_mmas) {
    if (!have_cuda_tools())
        return;
    const char *output = output_of("tests/tensor/timing_blackwell.cu", blackwell, "boost");
    CHECK_NEAR(number_after(output, "load among MMAs: "), number_after(output, "load alone: "), 10);
}

TEST(a_prefetch_leaves_its_tile_in_l2) {
    if (!have_cuda_tools())
        return;
    const char *output = output_of("tests/tensor/timing_hopper.cu", hopper, "boost");
    double cold = number_after(output, "tile, cold: ");
    CHECK(number_after(output, "tile, prefetched: ") < cold - 200);
    CHECK(number_after(output, "tile, prefetched by map: ") < cold - 200);
}

TEST(the_b300_has_its_own_rates) {
    static const struct {
        const char *label;
        double on_b200, on_b300; // cycles for each instruction
    } rows[] = {{"fp4: ", 128, 128 / 1.5}, {"fp64: ", 0.5, 16}, {"exponential: ", 2, 1}};
    static const char source[] = "tests/tensor/timing_blackwell.cu";
    if (!have_cuda_tools())
        return;
    const char *b200 = output_of(source, blackwell, "boost");
    const char *b300 = output_of(source, (Target){103, true, "b300"}, "boost");
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        CHECK_NEAR(number_after(b200, rows[i].label) / rows[i].on_b200, 1, 0.2);
        CHECK_NEAR(number_after(b300, rows[i].label) / rows[i].on_b300, 1, 0.2);
    }
}

TEST(blocks_wait_for_tensor_memory) {
    if (!have_cuda_tools())
        return;
    const char *path = scratch("result.json");
    LANESIM("exec", "--gpu", "b200", "--set", "sm.count=1", "--kernel", "hold", "--json", path,
            "--", compiled_from("tests/tensor/columns.cu", blackwell));
    json_t *result = json_load_file(path, 0, NULL);
    // Four blocks sleep for 10 us: together with a quarter of the columns each, in turn with all.
    json_t *together = kernel_at(result, 0);
    json_t *in_turn = kernel_at(result, 1);
    CHECK_NEAR(metric_in(in_turn, "gpu__time_duration.sum") -
                   metric_in(together, "gpu__time_duration.sum"),
               30000, 1000);
    // So do blocks that keep their permit to allocate, however few columns they take.
    CHECK_NEAR(metric_in(kernel_at(result, 2), "gpu__time_duration.sum") -
                   metric_in(together, "gpu__time_duration.sum"),
               30000, 2000);
    CHECK_NEAR(metric_in(together, "lanesim__tmem_columns.max"), 512, 0);
    CHECK_NEAR(metric_in(in_turn, "lanesim__tmem_columns.max"), 512, 0);
    json_decref(result);
}

static void check_sampled(const char *source) {
    const char *binary = compiled_from(source, hopper);
    const char *path = scratch("result.json");
    double cycles[2];
    for (size_t i = 0; i < COUNT_OF(cycles); i++) {
        Finished finished =
            LANESIM("exec", "--gpu", "h100", "--set", "sm.count=2", "--set", "cluster.gpcs=1",
                    i ? "--sample" : "--mode=cycle", "--json", path, "--", binary);
        CHECK_EQUAL(finished.status, 0);
        json_t *result = json_load_file(path, 0, NULL);
        const json_t *sample = json_object_get(kernel_at(result, 0), "sample");
        CHECK(json_number_value(json_object_get(sample, "simulated_share")) < 0.5);
        cycles[i] = (double)sum_over_kernels(result, "cycles");
        json_decref(result);
    }
    CHECK_NEAR(cycles[1] / cycles[0], 1, 0.04);
}

TEST(a_sample_of_bulk_copies_goes_on_until_their_data_is_in_l2) {
    if (have_cuda_tools())
        check_sampled("tests/tensor/rereads.cu");
}

TEST(a_sample_does_not_take_the_polling_of_mbarriers_for_work) {
    if (have_cuda_tools())
        check_sampled("tests/tensor/polls.cu");
}
