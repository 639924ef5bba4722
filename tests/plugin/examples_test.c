// Each example moves its metric as its paper found, on the kernel that was written for it.
#include "tests/exec/cuda.h"

typedef struct {
    double speedup;
    double before, after;
} Effect;

static Effect effect_of(const char *plugin, const char *kernel, const char *metric) {
    const char *program = compiled_from("traces/plugins/kernels.cu", (Target){75, false, "t4"});
    json_t *results[2];
    for (size_t i = 0; i < COUNT_OF(results); i++) {
        const char *path = scratch("result.json");
        Finished finished =
            LANESIM("exec", "--gpu=t4", "--json", path,
                    i ? formatted("--plugin=%s", plugin) : "--seed=0", "--", program, kernel);
        CHECK_CONTAINS(finished.out, "PASS");
        REQUIRE((results[i] = json_load_file(path, 0, NULL)));
    }
    Effect effect = {(double)sum_over_kernels(results[0], "cycles") /
                         (double)sum_over_kernels(results[1], "cycles"),
                     metric_in(kernel_at(results[0], 0), metric),
                     metric_in(kernel_at(results[1], 0), metric)};
    json_decref(results[0]);
    json_decref(results[1]);
    return effect;
}

TEST(each_example_has_the_effect_that_its_paper_found) {
    if (!have_cuda_tools())
        return;
    const char *l1_hits = "l1tex__t_sector_hit_rate.pct";
    Effect ccws = effect_of("ccws", "rows", l1_hits);
    CHECK(ccws.after > 2 * ccws.before && ccws.speedup > 1.2);
    Effect ship = effect_of("ship", "large-table", "lanesim__l2_read_hit_rate.pct");
    CHECK(ship.after > 2 * ship.before && ship.speedup > 1.1);
    Effect stride = effect_of("stride", "columns", "lanesim__load_latency.avg");
    CHECK(stride.after < stride.before / 2 && stride.speedup > 1.5);
    Effect bypass = effect_of("pc-bypass", "small-table", l1_hits);
    CHECK(bypass.after > bypass.before + 15);
    Effect bcs = effect_of("bcs", "stencil", l1_hits);
    CHECK(bcs.after > bcs.before + 15);
    Effect fcfs =
        effect_of("fcfs", "streams", "dram__throughput.avg.pct_of_peak_sustained_elapsed");
    CHECK(fcfs.after < 0.85 * fcfs.before && fcfs.speedup < 0.85);
}
