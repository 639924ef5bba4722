// Like any tuned library, this tries its tiles against a rough model of the GPU, and takes the
// best.
#include "sim/blas/plan.h"

#include "isa/arch.h"
#include "sim/config/peaks.h"
#include "sim/driver/launches.h"

#include <math.h>

enum {
    VECTOR_BYTES = 16,
    WARPGROUP_ROWS = 64,
    TMA_LINE_BYTES = 128,
    TMA_OVERHEAD_BYTES = 2048, // for aligning the ring, and for its mbarriers
    MOST_TMA_STAGES = 12,
    MOST_COPY_STAGES = 5,
    MOST_SUM_BYTES = 512,     // in a thread's registers
    OTHER_REGISTERS = 96,     // that a thread has besides its sums
    LEAST_STEPS_IN_SPLIT = 4, // so that a pipeline has something to overlap
    WAVE_CYCLES = 100000,     // against which a block's start and end cost little
    LEAST_WAVES = 4,
    EPILOGUE_SUMS_IN_CYCLE = 16 // in an SM
};

static const Tile tiles[] = {
    {BY_TCGEN05, 128, 256, 128, 0, 0, 2},  {BY_TCGEN05, 128, 128, 128, 0, 0, 2},
    {BY_TCGEN05, 128, 64, 128, 0, 0, 2},   {BY_TCGEN05, 128, 128, 128, 0, 0, 1},
    {BY_TCGEN05, 128, 64, 128, 0, 0, 1},   {BY_TCGEN05, 128, 32, 128, 0, 0, 1},
    {BY_TCGEN05, 128, 16, 128, 0, 0, 1},   {BY_TCGEN05, 64, 64, 128, 0, 0, 1},
    {BY_TCGEN05, 64, 32, 128, 0, 0, 1},    {BY_TCGEN05, 64, 16, 128, 0, 0, 1},

    {BY_WGMMA, 128, 256, 128, 0, 0, 2},    {BY_WGMMA, 128, 128, 128, 0, 0, 2},
    {BY_WGMMA, 128, 128, 128, 0, 0, 1},    {BY_WGMMA, 128, 64, 128, 0, 0, 1},
    {BY_WGMMA, 128, 16, 128, 0, 0, 1},     {BY_WGMMA, 64, 128, 128, 0, 0, 1},
    {BY_WGMMA, 64, 64, 128, 0, 0, 1},      {BY_WGMMA, 64, 32, 128, 0, 0, 1},
    {BY_WGMMA, 64, 16, 128, 0, 0, 1},      {BY_WGMMA, 64, 8, 128, 0, 0, 1},

    {BY_MMA_SYNC, 256, 128, 128, 4, 2, 1}, {BY_MMA_SYNC, 128, 128, 64, 2, 2, 1},
    {BY_MMA_SYNC, 128, 128, 128, 2, 4, 1}, {BY_MMA_SYNC, 128, 64, 128, 2, 2, 1},
    {BY_MMA_SYNC, 64, 64, 128, 2, 2, 1},   {BY_MMA_SYNC, 64, 32, 256, 4, 1, 1},
    {BY_MMA_SYNC, 64, 16, 256, 4, 1, 1},   {BY_MMA_SYNC, 32, 32, 128, 2, 2, 1},

    {BY_LANES, 128, 128, 64, 2, 4, 1},     {BY_LANES, 128, 64, 64, 4, 2, 1},
    {BY_LANES, 64, 64, 64, 2, 4, 1},       {BY_LANES, 32, 32, 64, 1, 2, 1},
};

// The product and the GPU, as far as they do not depend on the tile.
typedef struct {
    const Config *config;
    const Gemm *gemm;
    uint64_t sms;
    double tensor_rate; // multiply-adds a cycle in an SM; 0 if tensor cores are not to be used
} Problem;

bool is_aligned(const Matrix *matrix) {
    long long pitch = is_along_k(matrix) ? matrix->row_step : matrix->column_step;
    long long unit = VECTOR_BYTES / BLAS_TYPE_BYTES(matrix->type);
    return (is_along_k(matrix) || matrix->row_step == 1) && pitch % unit == 0 &&
           (matrix->is_pointer_array ||
            (matrix->address % VECTOR_BYTES == 0 && matrix->batch_step % unit == 0));
}

// A fragment of wide elements is gathered from four lines at once.
unsigned line_padding(const Matrix *operand) {
    bool is_wide = BLAS_TYPE_BYTES(operand->type) > (is_along_k(operand) ? 4 : 2);
    return is_wide ? 2 * VECTOR_BYTES : VECTOR_BYTES;
}

uint64_t partial_bytes(const Gemm *gemm, unsigned splits) {
    return splits < 2 ? 0
                      : round_up((uint64_t)gemm->m, EPILOGUE_ROWS) * (uint64_t)gemm->n *
                            (uint64_t)gemm->batches * splits * BLAS_TYPE_BYTES(sum_type(gemm));
}

static double usable_tensor_rate(const Config *config, const Product *product) {
    static const MmaType types[] = {
        [BLAS_F32] = MMA_TF32, [BLAS_F64] = MMA_FP64, [BLAS_F16] = MMA_FP16, [BLAS_BF16] = MMA_BF16,
        [BLAS_E4M3] = MMA_FP8, [BLAS_E5M2] = MMA_FP8, [BLAS_I8] = MMA_INT8};
    BlasType type = product->gemm.a.type;
    bool has_kernel = config->gpu_arch >= (type == BLAS_F16 ? 75 : 80) &&
                      (type != BLAS_F32 || product->fp32 == FP32_AS_TF32);
    return has_kernel ? (double)tensor_rate(config, types[type]) : 0;
}

// Only 16-bit elements can be transposed on their way to a tensor core, in boxes of 64 rows.
static bool suits_tma(const Matrix *operand, unsigned rows) {
    return !operand->is_pointer_array && is_aligned(operand) && operand->batch_step >= 0 &&
           operand->row_step > 0 && operand->column_step > 0 &&
           (is_along_k(operand) || (BLAS_TYPE_BYTES(operand->type) == 2 && rows % 64 == 0));
}

static bool can_use(const Problem *problem, const Tile *tile) {
    const Config *config = problem->config;
    const Gemm *gemm = problem->gemm;
    if (tile->method == BY_LANES || !problem->tensor_rate)
        return tile->method == BY_LANES && !problem->tensor_rate;
    if (tile->method == BY_MMA_SYNC)
        return true;
    bool has_unit = tile->method == BY_WGMMA
                        ? config->gpu_arch == 90 && config->tensor_group_latency
                        : config->gpu_arch / 10 == 10 && config->tensor_queue_latency &&
                              config->tmem_columns >= 2U * tile->n &&
                              (gemm->a.type != BLAS_I8 || config->gpu_arch == 100);
    return has_unit && config->tma_latency && gemm->a.type != BLAS_F64 &&
           suits_tma(&gemm->a, tile->m) && suits_tma(&gemm->b, tile->n / tile->blocks) &&
           (tile->blocks == 1 || (config->cluster_max_blocks >= tile->blocks &&
                                  problem->sms >= tile->blocks && gemm->m > tile->m));
}

static unsigned operand_stage_bytes(const Tile *tile, const Matrix *operand, unsigned rows) {
    unsigned lines =
        is_along_k(operand) ? rows : tile->depth_bytes / BLAS_TYPE_BYTES(operand->type);
    return rows * tile->depth_bytes + (uses_tma(tile->method) ? 0 : lines * line_padding(operand));
}

// The rows of B that one block holds.
static unsigned held_columns(const Tile *tile) {
    return tile->method == BY_TCGEN05 ? tile->n / tile->blocks : tile->n;
}

// Gives the plan its threads and stages, as the kernels lay them out. Returns how many blocks an SM
// then holds.
static uint64_t lay_out(const Problem *problem, Plan *plan) {
    const Config *config = problem->config;
    const Tile *tile = &plan->tile;
    const Gemm *gemm = problem->gemm;
    bool is_tma = uses_tma(tile->method);
    unsigned warps = tile->method == BY_TCGEN05 ? 8U
                     : is_tma                   ? tile->m / 16U
                                                : (unsigned)(tile->warps_m * tile->warps_n);
    unsigned warp_rows = tile->method == BY_TCGEN05 ? tile->m / 4U
                         : is_tma                   ? 16
                                                    : (unsigned)tile->m / tile->warps_m;
    unsigned sum_bytes = BLAS_TYPE_BYTES(sum_type(gemm));
    unsigned staging = warps * STAGED_COLUMNS * (warp_rows + STAGING_PAD) * sum_bytes;
    unsigned stage = operand_stage_bytes(tile, &gemm->a, tile->m) +
                     operand_stage_bytes(tile, &gemm->b, held_columns(tile));
    unsigned own_sums = tile->m * tile->n * sum_bytes / (warps * WARP_LANES);
    plan->threads = (warps + (tile->method == BY_TCGEN05 ? 2 : is_tma)) * WARP_LANES;
    // Whatever loads element by element, or sums twice, needs as many registers again.
    bool is_crowded = !is_aligned(&gemm->a) || !is_aligned(&gemm->b) || gemm->a.is_pointer_array ||
                      (plan->promotes && tile->method != BY_TCGEN05);
    if (own_sums * (is_crowded || tile->method == BY_LANES ? 2 : 1) > MOST_SUM_BYTES)
        return 0;
    uint64_t registers = min_u64(own_sums / 4 + OTHER_REGISTERS, 255);
    uint64_t room = most_shared_per_block(config);
    unsigned fixed = is_tma ? staging + TMA_OVERHEAD_BYTES : 0;
    uint64_t fitting = (room - min_u64(room, fixed)) / stage;
    // Two small blocks hide each other's waits better than one deep pipeline does.
    uint64_t wanted = is_tma                  ? MOST_TMA_STAGES
                      : config->gpu_arch < 80 ? 2
                      : 2 * registers * plan->threads <= config->sm_registers && fitting >= 6
                          ? min_u64(fitting / 2, MOST_COPY_STAGES)
                          : MOST_COPY_STAGES;
    plan->stages = (unsigned)min_u64(fitting, wanted);
    plan->shared_bytes = (unsigned)max_u64(plan->stages * stage + fixed, staging);
    uint64_t resident = compute_occupancy(config, (BlockDemand){plan->threads, WARP_LANES,
                                                                is_tma ? 168 : (uint32_t)registers,
                                                                plan->shared_bytes, 0, 0, 1, 0})
                            .blocks;
    return plan->stages < 2 ? 0 : is_tma ? min_u64(resident, 1) : resident;
}

// Stands for the longest of several times that overlap, and favours slack in the others.
static double overlapped(const double *times, size_t count) {
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += times[i] * times[i] * times[i] * times[i];
    return sqrt(sqrt(sum));
}

static double cycles_of_dram(const Config *config, double bytes) {
    return bytes * (double)config->core_clock / (double)config->dram_bandwidth;
}

// Half of all lines pass through two slices, unless requests for them are merged on the way.
static double cycles_of_l2(const Config *config, double bytes) {
    return (config->l2_coalescer_entries ? 1 : 1.75) * bytes * (double)config->core_clock /
           ((double)(config->l2_slices * config->l2_slice_bytes) * (double)l2_hertz(config));
}

static double round_trip_cycles(const Config *config) {
    return (double)config->l2_latency +
           (double)dram_latency_picoseconds(config) * (double)config->core_clock / 1e12;
}

double streaming_cycles(const Config *config, double bytes) {
    return (double)launch_latency_cycles(config) + 2 * round_trip_cycles(config) +
           cycles_of_dram(config, bytes);
}

// The cycles for which one step along k keeps an SM busy, if `together` blocks share it.
static double step_cycles(const Problem *problem, const Plan *plan, double together) {
    const Config *config = problem->config;
    const Tile *tile = &plan->tile;
    const Gemm *gemm = problem->gemm;
    double rows = tile->method == BY_TCGEN05 ? 2 * WARPGROUP_ROWS : tile->m;
    double rate = problem->tensor_rate;
    if (tile->method == BY_LANES)
        rate = (double)lane_rate(config, gemm->a.type == BLAS_F64 ? MMA_FP64 : MMA_FP32);
    else if (tile->method == BY_MMA_SYNC && gemm->a.type != BLAS_F64)
        rate *= (double)config->tensor_warp_percent / 100;
    double stage = (tile->m + held_columns(tile)) * tile->depth_bytes;
    double operands =
        tile->method == BY_TCGEN05 ? stage
        : tile->method == BY_WGMMA
            ? (double)tile->m / WARPGROUP_ROWS * (WARPGROUP_ROWS + tile->n) * tile->depth_bytes
            : (tile->m * tile->warps_n + tile->n * tile->warps_m) * tile->depth_bytes *
                  (tile->method == BY_LANES ? 4 : 1);
    // A warp that loads its own operands leaves its sub-core idle for part of each step.
    double warps_to_fill = (double)config->sm_subcores * (uses_tma(tile->method) ? 1 : 1.5);
    double busy_subcores = fmin(together * plan->threads / WARP_LANES / warps_to_fill, 1);
    double times[] = {
        rows * tile->n * tile->depth_bytes / input_bytes(gemm) / fmax(rate, 1) / busy_subcores,
        (operands + (uses_tma(tile->method) ? 0 : stage)) / (4 * (double)config->shared_banks),
        stage /
            (double)(uses_tma(tile->method) ? config->tma_read_bytes : config->crossbar_read_bytes),
        round_trip_cycles(config) / (plan->stages - 1) / together};
    return overlapped(times, COUNT_OF(times));
}

static double problem_bytes(const Gemm *gemm) {
    return (((double)gemm->m + gemm->n) * gemm->k * input_bytes(gemm) +
            (double)gemm->m * gemm->n * BLAS_TYPE_BYTES(gemm->epilogue.d.type)) *
           gemm->batches;
}

static double combining_cycles(const Problem *problem, unsigned splits) {
    double bytes = (double)partial_bytes(problem->gemm, splits);
    return splits > 1
               ? streaming_cycles(problem->config, 0) + cycles_of_l2(problem->config, 2 * bytes) +
                     cycles_of_dram(problem->config, bytes)
               : 0;
}

static void estimate(const Problem *problem, Plan *plan, uint64_t resident) {
    const Config *config = problem->config;
    const Gemm *gemm = problem->gemm;
    const Tile *tile = &plan->tile;
    uint64_t units = divide_up((uint64_t)gemm->m, (uint64_t)tile->m * tile->blocks) *
                     divide_up((uint64_t)gemm->n, tile->n) * (uint64_t)gemm->batches * plan->splits;
    uint64_t places =
        min_u64(resident_clusters(config, 1, tile->blocks), problem->sms / tile->blocks);
    double each = (double)divide_up(units, max_u64(places, 1));
    double together = fmin(each, (double)resident);
    double steps = (double)plan->split_depth * input_bytes(gemm) / tile->depth_bytes;
    double epilogue = (double)tile->m * tile->n / EPILOGUE_SUMS_IN_CYCLE;
    double exposed = tile->method == BY_TCGEN05 ? epilogue
                     : tile->method == BY_WGMMA
                         ? each * epilogue
                         : each / together * (epilogue + round_trip_cycles(config));
    double fetched = (double)units * steps * (tile->m * tile->blocks + tile->n) * tile->depth_bytes;
    // The SMs that are left out are taken to be busy, and to use their share of the L2.
    fetched *= (double)config->sm_count / (double)problem->sms;
    double times[] = {each * steps * step_cycles(problem, plan, together) + exposed,
                      cycles_of_l2(config, fetched), cycles_of_dram(config, problem_bytes(gemm))};
    plan->cycles = overlapped(times, COUNT_OF(times)) + streaming_cycles(config, 0) +
                   combining_cycles(problem, plan->splits);
    // A long product's persistent blocks come in waves, from one of which --sample can extrapolate.
    uint64_t waves = (uint64_t)(each / ceil(each * WAVE_CYCLES / times[0]));
    waves = waves < LEAST_WAVES ? 1 : waves;
    plan->blocks = min_u64(units, uses_tma(tile->method) ? waves * places : units) * tile->blocks;
}

// Returns false if the parts would be too short, or fewer than `splits`.
static bool split_k(Plan *plan, const Gemm *gemm, unsigned splits) {
    uint64_t depth = plan->tile.depth_bytes / input_bytes(gemm);
    uint64_t steps = divide_up(divide_up((uint64_t)gemm->k, depth), splits);
    plan->splits = splits;
    plan->split_depth = (unsigned)min_u64(steps * depth, INT32_MAX);
    return splits == 1 || (steps >= LEAST_STEPS_IN_SPLIT &&
                           divide_up((uint64_t)gemm->k, plan->split_depth) == splits);
}

// It splits k until every SM has several blocks, unless the launch that adds them up costs more.
static Plan plan_gemv(const Problem *problem) {
    enum { LOADS_IN_FLIGHT = 4, BLOCKS_IN_SM = 4, COLUMN_ROWS = 128 };
    const Config *config = problem->config;
    const Gemm *gemm = problem->gemm;
    uint16_t rows = is_along_k(&gemm->a) ? EPILOGUE_ROWS : COLUMN_ROWS;
    uint16_t depth = (uint16_t)(VECTOR_THREADS * EPILOGUE_ROWS / rows * input_bytes(gemm));
    Plan plan = {{BY_GEMV, rows, 1, depth, 0, 0, 1}, .threads = VECTOR_THREADS};
    Plan best = {.cycles = INFINITY};
    for (unsigned splits = 1; splits <= problem->sms; splits *= 2) {
        if (!split_k(&plan, gemm, splits))
            continue;
        plan.blocks = divide_up((uint64_t)gemm->m, rows) * (uint64_t)gemm->batches * splits;
        double loads = (double)(divide_up(plan.blocks, problem->sms * BLOCKS_IN_SM) *
                                divide_up((uint64_t)plan.split_depth * input_bytes(gemm),
                                          LOADS_IN_FLIGHT * depth));
        double times[] = {loads * round_trip_cycles(config),
                          cycles_of_dram(config, problem_bytes(gemm))};
        plan.cycles = overlapped(times, COUNT_OF(times)) + streaming_cycles(config, 0) +
                      combining_cycles(problem, splits);
        best = plan.cycles < best.cycles ? plan : best;
    }
    return best;
}

Plan plan_product(const Config *config, uint64_t sms, const Product *product, bool promotes) {
    static const unsigned split_counts[] = {1, 2, 3, 4, 6, 8, 12, 16, 32, 64};
    const Gemm *gemm = &product->gemm;
    Problem problem = {config, gemm, sms, usable_tensor_rate(config, product)};
    if (gemm->n == 1)
        return plan_gemv(&problem);
    Plan best = {.cycles = INFINITY};
    for (const Tile *tile = tiles; tile < tiles + COUNT_OF(tiles); tile++) {
        // Blackwell's tensor cores keep enough bits of an FP8 sum.
        Plan plan = {*tile,
                     .promotes = promotes || (is_fp8(gemm->a.type) && !product->sums_fp8_fast &&
                                              tile->method != BY_TCGEN05)};
        uint64_t resident = can_use(&problem, tile) ? lay_out(&problem, &plan) : 0;
        for (size_t i = 0; resident && i < COUNT_OF(split_counts); i++) {
            if (!split_k(&plan, gemm, split_counts[i]))
                continue;
            estimate(&problem, &plan, resident);
            best = plan.cycles < best.cycles ? plan : best;
        }
    }
    return best;
}
