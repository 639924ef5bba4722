#include "sim/analytic/model/attention.h"

#include "isa/arch.h"
#include "sim/analytic/levels.h"
#include "sim/analytic/overlap.h"
#include "sim/base/sectors.h"

enum { TILE = 128, WARP_QUERIES = 32, SHARES_TRIED = 16 };

// A tile's first reads depend on one another: its place in the work, its sequence's length, the
// table of pages, descriptors, queries, keys and values.
enum { TRIPS_TO_START = 7 };

// Instructions for each score. Softmax scales and sums on the FMA pipe, and takes the maximum and
// packs pairs on the ALU. A polynomial has two steps to reduce its range, three of Horner's rule,
// and a shift into the exponent.
#define SOFTMAX_FMAS 2.0
#define SOFTMAX_ALUS 1.5
#define POLYNOMIAL_FMAS 5.0
#define POLYNOMIAL_ALUS 1.0

typedef struct {
    const Config *config;
    const Engine *engine;
    AttentionProblem problem;
    double rows, columns; // of a tile of scores
    double tiles;         // of queries
    double needed, steps; // for each of those: the keys that it needs, and its tiles of them
} Plan;

// Heads that share their keys are packed into one tile.
static void plan_tiles(Plan *plan) {
    const AttentionProblem *problem = &plan->problem;
    double group = problem->heads / problem->kv_heads;
    bool is_sparse = problem->blocks > 0;
    double alike =
        group * (is_sparse ? fmin(problem->block_size, problem->queries) : problem->queries);
    plan->rows = fmin(alike, TILE);
    plan->columns = fmin(is_sparse ? problem->block_size : problem->keys, TILE);
    plan->tiles = problem->batch * problem->kv_heads * ceil(group * problem->queries / alike) *
                  ceil(alike / TILE);
    plan->needed = problem->keys - (problem->causal ? (problem->queries - 1) / 2 : 0);
    // On average half of the last tile is masked.
    plan->steps = fmin(ceil(problem->keys / plan->columns),
                       plan->needed / plan->columns + (problem->causal ? 0.5 : 1));
    if (is_sparse) {
        plan->needed = fmin(plan->needed, problem->blocks * problem->block_size);
        plan->steps =
            fmin(plan->steps, problem->blocks * ceil(problem->block_size / plan->columns));
    }
    plan->steps = fmax(plan->steps, 1);
}

static void add_softmax(const Plan *plan, double polynomial, double stages[RESOURCE_COUNT]) {
    const Config *config = plan->config;
    double scores = plan->rows * plan->columns;
    double fmas = scores * (SOFTMAX_FMAS + polynomial * POLYNOMIAL_FMAS);
    double alus = scores * (SOFTMAX_ALUS + polynomial * POLYNOMIAL_ALUS);
    double exponentials = scores * (1 - polynomial);
    double on_fma = fmas / (double)max_u64(lane_rate(config, MMA_FP32), 1);
    double on_alu = alus / (double)max_u64(config->sm_alu_lanes, 1);
    double on_sfu = exponentials / (double)max_u64(config->sm_sfu_lanes, 1);
    if (config->sm_shared_lanes) {
        stages[RESOURCE_VECTOR] = on_fma + on_alu + on_sfu;
        return;
    }
    stages[RESOURCE_FMA] = on_fma;
    stages[RESOURCE_ALU] = on_alu;
    stages[RESOURCE_SFU] = on_sfu;
    stages[RESOURCE_ISSUE] =
        (fmas + alus + exponentials) / (double)(lanes_of_arch((unsigned)config->gpu_arch) *
                                                config->sm_subcores * config->sm_issue_width);
}

// One tile of queries against one of keys and values.
static void find_stages(const Plan *plan, double polynomial, double together,
                        double stages[RESOURCE_COUNT]) {
    const Config *config = plan->config;
    const Engine *engine = plan->engine;
    double row_bytes = plan->problem.head_size * plan->problem.type->bytes;
    double loaded = 2 * plan->columns * row_bytes;
    // With few queries the products are transposed, so that keys fill the rows.
    double rows = ceil(plan->rows / 16) * 16;
    bool is_asynchronous = engine->kind >= BY_WARPGROUP;
    double readers = ceil(plan->rows / (is_asynchronous ? engine->rows : WARP_QUERIES));
    // Where the sums are in tensor memory, an SM keeps two tiles of queries, which share their
    // keys.
    double sharing = engine->kind == BY_QUEUE && plan->rows == TILE ? 2 : 1;
    add_softmax(plan, polynomial, stages);
    stages[resource_of_engine(engine)] +=
        2 * rows * plan->columns * plan->problem.head_size / engine->rate;
    stages[RESOURCE_SHARED] = cycles_in_banks(
        config, loaded / sharing, readers * loaded + (is_asynchronous ? rows * row_bytes : 0));
    stages[RESOURCE_CROSSBAR] = cycles_to_receive(config, loaded / sharing);
    double heads = plan->problem.batch * plan->problem.kv_heads;
    double reads = together * loaded / sharing;
    stages[RESOURCE_L2] = l2_read_cycles(
        config, 0,
        l2_reads_served(config, reads, fmax(together * heads / plan->tiles, 1) * loaded) /
            SECTOR_BYTES);
    if (engine->kind == BY_QUEUE)
        stages[RESOURCE_TMEM] = rows * plan->columns * WORD_BYTES / (double)config->tmem_read_bytes;
}

// The softmax's instructions are FP32 ones, with two sources each.
static void count_work(const Plan *plan, const double stages[RESOURCE_COUNT], Actions *actions) {
    const Config *config = plan->config;
    double steps = plan->steps * plan->tiles;
    double lanes = steps * stages[RESOURCE_FMA] * (double)config->sm_fma_lanes;
    count_products(config, plan->engine,
                   2 * steps * plan->rows * plan->columns * plan->problem.head_size, actions);
    count_steps(config, stages, steps, actions);
    actions->counts[COST_FP32] += lanes;
    actions->counts[COST_REGISTER] += 3 * lanes;
    actions->counts[COST_ISSUE] += lanes / lanes_of_arch((unsigned)config->gpu_arch);
}

// A warp that multiplies for itself cannot do its softmax meanwhile. Warpgroups take turns, but
// share their register banks with the MMAs. Sums in tensor memory leave the two apart.
static double step_cycles(const Plan *plan, const double stages[RESOURCE_COUNT], int order) {
    static const double exposed[] = {
        [ON_LANES] = 0, [BY_WARP] = 1, [BY_WARPGROUP] = 0.2, [BY_QUEUE] = 0};
    return overlap_all(stages, order) +
           exposed[plan->engine->kind] *
               (stages[RESOURCE_FMA] + stages[RESOURCE_ALU] + stages[RESOURCE_SFU]);
}

// A kernel of its own first adds the new keys and values to the cache. This leaves out its launch.
static double appending_cycles(const Plan *plan, double trip) {
    const AttentionProblem *problem = &plan->problem;
    double bytes = 2 * problem->batch * problem->kv_heads * fmin(problem->queries, problem->keys) *
                   problem->head_size * problem->type->bytes;
    return 3 * trip + memory_cycles(plan->config, bytes, bytes);
}

static AttentionAnswer evaluate(const Plan *plan, double polynomial) {
    const Config *config = plan->config;
    const AttentionProblem *problem = &plan->problem;
    double sms = (double)config->sm_count;
    // Too few tiles share out their keys, and a second kernel joins the parts.
    double splits = clamp(floor(sms / plan->tiles), 1, floor(plan->steps));
    double units = plan->tiles * splits;
    // Causal tiles differ in length, and the longest go first, so they fill the last wave.
    double turns =
        problem->causal && problem->queries > TILE && units > sms ? units / sms : ceil(units / sms);
    double steps = turns * plan->steps / splits;
    AttentionAnswer answer = {.polynomial = polynomial,
                              .visited = fmin(plan->steps * plan->columns / problem->keys, 1),
                              .waves = units / sms};
    Prediction *prediction = &answer.prediction;
    double stages[RESOURCE_COUNT] = {0};
    find_stages(plan, polynomial, fmin(units, sms), stages);

    double row_bytes = problem->head_size * problem->type->bytes;
    double own = problem->batch * problem->heads * problem->queries * problem->head_size;
    double read =
        own * problem->type->bytes + 2 * row_bytes *
                                         fmin(problem->batch * problem->kv_heads * problem->keys,
                                              plan->tiles * plan->steps * plan->columns);
    double written = own * problem->type->result_bytes;
    double memory = memory_cycles(config, read, written) +
                    row_gap_cycles(config, read, fmax(row_bytes, (double)config->dram_interleave));
    Latencies latencies = latencies_of(config);
    double trip = latencies.l2 + latencies.llc + latencies.dram;
    double epilogue = plan->rows * problem->head_size * problem->type->result_bytes /
                      (double)config->crossbar_write_bytes;
    // Sums in registers tie the softmax and the products to the same warps.
    bool is_buffered = plan->engine->kind == BY_QUEUE;
    int order = is_buffered ? ORDER_OF_STAGES : ORDER_OF_WARPS;
    double in_sms = steps * step_cycles(plan, stages, order) +
                    (is_buffered ? 1 : turns) * epilogue + turns * TRIPS_TO_START * trip;
    prediction->operations = 4 * own * plan->needed;
    prediction->dram_bytes = read + written;
    prediction->launch = in_nanoseconds(config, launch_cycles_of(config)) * (splits > 1 ? 3 : 2);
    count_work(plan, stages, &prediction->actions);
    limit_clock(config,
                (Duration){in_sms, in_nanoseconds(config, memory) / 1e9, prediction->launch / 1e9},
                fmin(units, sms), prediction);
    double cycle = 1e9 / prediction->hertz;
    for (Resource resource = 0; resource < RESOURCE_COUNT; resource++)
        prediction->needs[resource] = stages[resource] * steps * cycle;
    prediction->needs[RESOURCE_DRAM] = in_nanoseconds(config, memory);
    prediction->latency = turns * TRIPS_TO_START * trip * cycle;
    prediction->time = prediction->launch + in_nanoseconds(config, appending_cycles(plan, trip)) +
                       overlap(in_sms * cycle, prediction->needs[RESOURCE_DRAM], order);
    prediction->roofline =
        roofline_of(config, plan->engine->peak, prediction->operations, read + written);
    return answer;
}

bool model_attention(const Config *config, AttentionProblem problem, AttentionAnswer *answer,
                     Error *error) {
    Engine engine;
    if (problem.type->parts > 1)
        return FAIL(error, in_file("--dtype"), "%s is modelled only for gemm", problem.type->name);
    if (!find_engine(config, problem.type, &engine, error))
        return false;
    if (fmod(problem.heads, problem.kv_heads) != 0)
        return FAIL(error, in_file("--kv-heads"), "%.0f does not divide the %.0f heads of --heads",
                    problem.kv_heads, problem.heads);
    if (problem.causal && problem.queries > problem.keys)
        return FAIL(error, in_file("--queries"),
                    "with --causal it must be from 1 to the %.0f keys of --context", problem.keys);
    Plan plan = {.config = config, .engine = &engine, .problem = problem};
    plan_tiles(&plan);
    AttentionAnswer without = evaluate(&plan, 0);
    *answer = problem.polynomial < 0 ? without : evaluate(&plan, problem.polynomial);
    for (unsigned i = 1; problem.polynomial < 0 && i <= SHARES_TRIED; i++) {
        AttentionAnswer other = evaluate(&plan, (double)i / SHARES_TRIED);
        // Polynomials cost registers and accuracy, so they must gain something.
        if (other.prediction.time < 0.998 * answer->prediction.time)
            *answer = other;
    }
    answer->time_without = without.prediction.time;
    return true;
}
