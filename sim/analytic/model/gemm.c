#include "sim/analytic/model/gemm.h"

#include "isa/arch.h"
#include "sim/analytic/levels.h"
#include "sim/analytic/overlap.h"
#include "sim/base/sectors.h"

enum {
    MOST_STAGES = 8,
    MOST_SPLITS = 32,
    TMEM_COLUMN_BYTES = 512,
    WIDEST_THREAD_TILE = 8, // a side, in registers
    LARGEST_WARP_TILE = 64 * 64,
    VECTOR_BYTES = 16,
};

// One way to do it.
typedef struct {
    const Config *config;
    const Engine *engine;
    const DataType *type;
    Shape shape, tile; // K counts each of an emulation's products
    double a_bytes;    // for each element of a dense A
    double speed;      // of the engine, over its dense rate
    double splits;
    bool is_warm; // the operands are in the L2
} Plan;

static double sum_bytes(const Plan *plan) {
    return plan->type->multiplied == MMA_FP64 ? 8 : 4;
}

static bool is_paired(const Plan *plan) {
    return plan->engine->kind == BY_QUEUE && plan->config->cluster_max_blocks > 1 &&
           plan->shape.m > plan->tile.m;
}

// Each SM of a pair holds half of B.
static double stage_bytes(const Plan *plan) {
    return plan->tile.k * (plan->tile.m * plan->a_bytes +
                           plan->tile.n * plan->type->bytes / (1 + is_paired(plan)));
}

static double stages_of(const Plan *plan) {
    const Config *config = plan->config;
    double room = (double)config->shared_size - (double)config->shared_reserved;
    return clamp(floor(room / stage_bytes(plan)), 0, MOST_STAGES);
}

// Tiles whose sums an SM can hold. In registers they get half of the file.
static double tiles_held(const Plan *plan) {
    const Config *config = plan->config;
    uint64_t room = plan->engine->kind == BY_QUEUE ? config->tmem_columns * TMEM_COLUMN_BYTES
                                                   : config->sm_registers * WORD_BYTES / 2;
    double rows = ceil(plan->tile.m / plan->engine->rows) * plan->engine->rows;
    return floor((double)room / (rows * plan->tile.n * sum_bytes(plan)));
}

static void add_lane_stages(const Plan *plan, double *stages, double *operands) {
    const Config *config = plan->config;
    double lanes = lanes_of_arch((unsigned)config->gpu_arch);
    double area = plan->tile.m * plan->tile.n;
    double side = clamp(sqrt(area / (lanes * (double)config->sm_subcores)), 1, WIDEST_THREAD_TILE);
    double products = area * plan->tile.k;
    double packed = plan->type->multiplied == MMA_FP16 ? 2 : 1;
    double loads = 2 * plan->type->bytes / VECTOR_BYTES / side; // for each product
    stages[resource_of_engine(plan->engine)] = products / plan->engine->rate;
    stages[RESOURCE_ISSUE] = products * (1 / packed + loads) / lanes *
                             (double)config->sm_issue_interval /
                             (double)(config->sm_subcores * config->sm_issue_width);
    *operands = products * plan->type->bytes / side;
}

// The cycles of each of an SM's own resources in one step.
static void find_stages(const Plan *plan, double stages[RESOURCE_COUNT]) {
    const Engine *engine = plan->engine;
    Shape tile = plan->tile;
    double instructions = ceil(tile.m / engine->rows);
    double operands = 0;
    if (engine->kind == ON_LANES) {
        add_lane_stages(plan, stages, &operands);
    } else if (engine->kind == BY_WARP) {
        double warps = fmax(tile.m * tile.n / LARGEST_WARP_TILE, (double)plan->config->sm_subcores);
        operands = sqrt(warps * tile.m * tile.n) * tile.k * (plan->a_bytes + plan->type->bytes);
    } else { // each instruction reads its rows of A, and all of B
        operands =
            instructions * tile.k *
            (engine->rows * plan->a_bytes + tile.n * plan->type->bytes / (1 + is_paired(plan)));
    }
    if (engine->kind != ON_LANES)
        stages[RESOURCE_TENSOR] =
            instructions * engine->rows * tile.n * tile.k / (engine->rate * plan->speed);
    stages[RESOURCE_SHARED] = cycles_in_banks(plan->config, stage_bytes(plan), operands);
    stages[RESOURCE_CROSSBAR] = cycles_to_receive(plan->config, stage_bytes(plan));
}

// Tiles that run together are taken to form a square, as far as the matrix lets them.
static double bytes_along_k(const Plan *plan, double tiles) {
    double area = tiles * plan->tile.m * plan->tile.n;
    double rows = fmin(fmax(sqrt(area), area / plan->shape.n), plan->shape.m);
    return rows * plan->a_bytes + fmin(area / rows, plan->shape.n) * plan->type->bytes;
}

// Each wave reads its rows and columns anew, unless the smaller operand stays in the cache.
static double bytes_past(const Plan *plan, double capacity, double together, double waves) {
    double depth = plan->shape.k * plan->type->parts / plan->type->products;
    double a = plan->shape.m * plan->a_bytes * depth;
    double b = plan->shape.n * plan->type->bytes * depth;
    double again = fmax(waves * bytes_along_k(plan, together) * depth - a - b, 0);
    return (plan->is_warm ? 0 : a + b) + again * miss_share(2 * fmin(a, b), capacity);
}

// Returns the cycles of the busiest level.
static double load_memory(const Plan *plan, double together, double waves, double written,
                          Prediction *prediction) {
    const Config *config = plan->config;
    double past_l2 =
        bytes_past(plan, (double)config->l2_size / (double)config->l2_partitions, together, waves);
    double past_llc =
        config->llc_size ? bytes_past(plan, (double)config->llc_size, together, waves) : past_l2;
    // Each stage reads only a line from each row of a matrix.
    double dram =
        dram_cycles(config, past_llc, written) + row_gap_cycles(config, past_llc, LINE_BYTES);
    // Each private L2 reads for its own square of tiles.
    double copies = config->l2_private ? sqrt(fmin((double)config->l2_partitions, together)) : 1;
    double distinct = fmin(past_l2, past_llc);
    double llc = config->llc_size ? llc_cycles(config, distinct + (past_l2 - distinct) * copies,
                                               written, past_llc)
                                  : 0;
    prediction->needs[RESOURCE_DRAM] = in_nanoseconds(config, dram);
    prediction->needs[RESOURCE_LLC] = in_nanoseconds(config, llc);
    prediction->dram_bytes = past_llc + written;
    return fmax(dram, llc);
}

static double epilogue_of(const Plan *plan) {
    const Config *config = plan->config;
    double area = fmin(plan->tile.m, plan->shape.m) * fmin(plan->tile.n, plan->shape.n);
    double bytes = area * (plan->splits > 1 ? sum_bytes(plan) : plan->type->result_bytes);
    double from_tmem = plan->engine->kind == BY_QUEUE
                           ? area * sum_bytes(plan) / (double)config->tmem_read_bytes
                           : 0;
    return fmax(bytes / (double)config->crossbar_write_bytes, from_tmem);
}

// The partial sums go through the L2 to a second kernel.
static double reduction_of(const Plan *plan) {
    const Config *config = plan->config;
    double bytes = plan->shape.m * plan->shape.n * sum_bytes(plan) * plan->splits;
    return plan->splits > 1 ? fmax(l2_read_cycles(config, 0, bytes / SECTOR_BYTES),
                                   miss_share(bytes, (double)config->l2_size) *
                                       dram_cycles(config, bytes, bytes))
                            : 0;
}

static GemmAnswer evaluate(const Plan *plan) {
    const Config *config = plan->config;
    const Engine *engine = plan->engine;
    Shape shape = plan->shape;
    Shape tile = plan->tile;
    double sms = (double)config->sm_count;
    double tiles = ceil(shape.m / tile.m) * ceil(shape.n / tile.n);
    double units = tiles * plan->splits;
    double waves = ceil(units / sms);
    double steps = ceil(shape.k / tile.k / plan->splits);
    double together = fmin(units, sms);
    GemmAnswer answer = {.tile = tile,
                         .stages = stages_of(plan),
                         .splits = plan->splits,
                         .paired = is_paired(plan),
                         .waves = units / sms,
                         .tile_efficiency = shape.m * shape.n * shape.k /
                                            (units * tile.m * tile.n * steps * tile.k),
                         .wave_efficiency = units / (waves * sms)};
    Prediction *prediction = &answer.prediction;

    double stages[RESOURCE_COUNT] = {0};
    find_stages(plan, stages);
    double distinct = bytes_along_k(plan, fmax(together / plan->splits, 1)) * tile.k * plan->splits;
    stages[RESOURCE_L2] = l2_read_cycles(
        config, 0, l2_reads_served(config, together * stage_bytes(plan), distinct) / SECTOR_BYTES);
    // The stages that are not being multiplied cover the round trip. Without asynchronous copies,
    // registers are one more stage.
    Latencies latencies = latencies_of(config);
    double trip = (double)config->l1_latency + latencies.l2 + latencies.llc +
                  (plan->is_warm ? 0 : latencies.dram);
    double ahead = answer.stages - (double)config->lsu_async_copy;
    double step = overlap_all(stages, engine->order);
    step = ahead > 0 ? overlap(step, trip / ahead, engine->order) : step + trip;
    step +=
        engine->kind <= BY_WARP ? (double)(config->sm_barrier_latency + config->shared_latency) : 0;

    double epilogue = epilogue_of(plan);
    double turn = tiles_held(plan) > 1 ? overlap(steps * step, epilogue, engine->order)
                                       : steps * step + epilogue;
    double in_sms = (waves - 1) * turn + steps * step + epilogue;
    double memory = load_memory(plan, fmax(together / plan->splits, 1), units / together,
                                shape.m * shape.n * plan->type->result_bytes, prediction);
    double launches = launch_cycles_of(config) * (plan->splits > 1 ? 2 : 1);
    // A block's prologue waits for its arguments and descriptors, and only then for its first
    // stage.
    double besides =
        launches + first_fetch_cycles(config) + 2 * trip + latencies.l2 + reduction_of(plan);
    count_products(config, engine, units * steps * tile.m * tile.n * tile.k / plan->speed,
                   &prediction->actions);
    count_steps(config, stages, units * steps, &prediction->actions);
    limit_clock(config,
                (Duration){in_sms, in_nanoseconds(config, memory) / 1e9,
                           in_nanoseconds(config, besides) / 1e9},
                together, prediction);
    double cycle = 1e9 / prediction->hertz;
    for (Resource resource = 0; resource < RESOURCE_COUNT; resource++)
        prediction->needs[resource] += stages[resource] * steps * waves * cycle;
    prediction->launch = in_nanoseconds(config, launches);
    prediction->latency = trip * (1 + steps * waves / fmax(ahead, 1)) * cycle;
    prediction->time = overlap(in_sms * cycle, in_nanoseconds(config, memory), engine->order) +
                       in_nanoseconds(config, besides);
    return answer;
}

// A row of a stage is a line, or less if three such stages do not fit.
static void try_tile(Plan plan, GemmAnswer *best) {
    if (plan.tile.k == 0) {
        plan.tile.k = LINE_BYTES / plan.type->bytes;
        while (stages_of(&plan) < 3 && plan.tile.k * plan.type->bytes > SECTOR_BYTES)
            plan.tile.k /= 2;
    }
    if (tiles_held(&plan) < 1 || stages_of(&plan) < 1)
        return;
    double tiles = ceil(plan.shape.m / plan.tile.m) * ceil(plan.shape.n / plan.tile.n);
    for (unsigned splits = 1; splits <= MOST_SPLITS; splits *= 2) {
        plan.splits = splits;
        GemmAnswer answer = evaluate(&plan);
        if (best->prediction.time == 0 || answer.prediction.time < best->prediction.time)
            *best = answer;
        if (tiles * splits >= (double)plan.config->sm_count)
            break;
    }
}

// A dense product may as well be done transposed.
static GemmAnswer search(Plan plan) {
    static const double sides[] = {256, 192, 128, 96, 64, 32, 16};
    GemmAnswer best = {0};
    GemmAnswer transposed = {0};
    if (plan.tile.m > 0) {
        try_tile(plan, &best);
        return best;
    }
    for (size_t i = 0; i < COUNT_OF(sides) * COUNT_OF(sides); i++) {
        plan.tile = (Shape){sides[i / COUNT_OF(sides)], sides[i % COUNT_OF(sides)], 0};
        try_tile(plan, &best);
        Plan other = plan;
        other.shape = (Shape){plan.shape.n, plan.shape.m, plan.shape.k};
        if (plan.speed == 1)
            try_tile(other, &transposed);
    }
    transposed.tile = (Shape){transposed.tile.n, transposed.tile.m, transposed.tile.k};
    return transposed.prediction.time > 0 && transposed.prediction.time < best.prediction.time
               ? transposed
               : best;
}

static bool check_sparsity(const Config *config, const DataType *type, const Engine *engine,
                           Error *error) {
    if (!arch_has(config->gpu_arch, HAS_SPARSE_MMA))
        return FAIL(error, in_file("--sparse"), "%s is %s, which has no sparse MMAs", config->name,
                    label_arch(config->gpu_arch).text);
    return (engine->kind != ON_LANES && type->multiplied != MMA_FP64 &&
            type->multiplied != MMA_FP32 &&
            (type->multiplied != MMA_TF32 || isa_of(config->gpu_arch) == ISA_SASS)) ||
           FAIL(error, in_file("--sparse"), "%s has no sparse MMAs of %s", config->name,
                type->name);
}

// One kernel for each operand reads it and writes its parts, which stay in the L2 if they fit.
static void add_splitting(const Config *config, double elements, double part_bytes, bool stays,
                          GemmAnswer *answer) {
    Prediction *prediction = &answer->prediction;
    Latencies latencies = latencies_of(config);
    double read = elements * WORD_BYTES;
    double written = stays ? 0 : elements * part_bytes;
    double dram = in_nanoseconds(config, dram_cycles(config, read, written));
    double l2 = in_nanoseconds(
        config, l2_read_cycles(config, 0, read / SECTOR_BYTES) +
                    l2_write_cycles(config, 0, elements * part_bytes / SECTOR_BYTES));
    double launches = 2 * in_nanoseconds(config, launch_cycles_of(config));
    answer->splitting =
        overlap(dram, l2, ORDER_OF_MEMORY) + launches +
        2 * in_nanoseconds(config, 2 * latencies.l2 + latencies.llc + latencies.dram);
    prediction->time += answer->splitting;
    prediction->launch += launches;
    prediction->needs[RESOURCE_DRAM] += dram;
    prediction->needs[RESOURCE_L2] += l2;
    prediction->dram_bytes += read + written;
    count_dram_bytes(&prediction->actions, read + written, (double)config->dram_row_size);
}

bool model_gemm(const Config *config, GemmProblem problem, GemmAnswer *answer, Error *error) {
    const DataType *type = problem.type;
    Shape shape = problem.shape;
    Engine engine;
    if (!find_engine(config, type, &engine, error) ||
        (problem.sparse && !check_sparsity(config, type, &engine, error)))
        return false;
    bool emulates = type->parts > 1;
    // A sparse A has half the values, and two bits for each.
    double kept = problem.sparse ? 0.5 + 0.125 / type->bytes : 1;
    double elements = (shape.m * kept + shape.n) * shape.k;
    double part_bytes = type->parts * type->bytes;
    Plan plan = {.config = config,
                 .engine = &engine,
                 .type = type,
                 .shape = {shape.m, shape.n, shape.k * type->products},
                 .tile = problem.tile,
                 .a_bytes = type->bytes * kept,
                 .speed = problem.sparse ? 2 : 1,
                 .is_warm = emulates &&
                            2 * elements * (WORD_BYTES + part_bytes) < (double)config->l2_size};
    *answer = search(plan);
    if (answer->prediction.time == 0)
        return FAIL(error, in_file(problem.tile.m > 0 ? "--tile" : config->name),
                    "the sums of %s do not fit in %s, or one stage of it in shared.size",
                    problem.tile.m > 0 ? "such a tile" : "the smallest tile",
                    engine.kind == BY_QUEUE ? "tmem.columns" : "half of sm.registers");
    if (emulates)
        add_splitting(config, elements, part_bytes, plan.is_warm, answer);
    Prediction *prediction = &answer->prediction;
    prediction->operations = 2 * shape.m * shape.n * shape.k;
    prediction->roofline = roofline_of(
        config, engine.peak * plan.speed / type->products, prediction->operations,
        elements * (emulates ? WORD_BYTES : type->bytes) + shape.m * shape.n * type->result_bytes);
    return true;
}
