// Launching a matrix product: any packing of its operands, the product, and the sum of its splits.
#include "isa/tensor_map.h"
#include "sim/blas/launch.h"
#include "sim/blas/plan.h"

#include <math.h>

enum { SCRATCH_ALIGNMENT = 256, EMULATION_PRODUCTS = 9, TMA_LINE_BYTES = 128 };

// A product as it will be run. An operand that is to be packed has no place in memory yet.
typedef struct {
    Product product;
    Plan plan;
    bool packs[2], emulates;
} Route;

Epilogue plain_epilogue(Matrix d) {
    Matrix one = constant_matrix(1);
    return (Epilogue){one, one, one, constant_matrix(0), one, one, one, .c = d, .d = d};
}

static bool varies(const Matrix *factor) {
    return factor->row_step || factor->column_step;
}

static bool is_plain(const Epilogue *epilogue) {
    const Matrix *d = &epilogue->d;
    return !varies(&epilogue->alpha) && !varies(&epilogue->a_scale) &&
           !varies(&epilogue->b_scale) && is_zero(epilogue->beta) && !epilogue->d_scale.address &&
           !epilogue->bias.column_step && !epilogue->activation && !epilogue->d_amax &&
           d->row_step == 1 && d->column_step != 1 && is_aligned(d) && !d->is_pointer_array;
}

// The kernels are best with D's rows consecutive, and a vector on the right.
static void transpose_if_better(Gemm *gemm) {
    Epilogue *epilogue = &gemm->epilogue;
    bool is_better = gemm->n > 1 && (gemm->m == 1 || epilogue->d.row_step != 1);
    if (!is_better || epilogue->aux.address)
        return;
    *gemm = (Gemm){gemm->b,
                   gemm->a,
                   *epilogue,
                   .m = gemm->n,
                   .n = gemm->m,
                   .k = gemm->k,
                   .batches = gemm->batches};
    Matrix *matrices[] = {&epilogue->alpha, &epilogue->a_scale, &epilogue->b_scale, &epilogue->beta,
                          &epilogue->c,     &epilogue->d,       &epilogue->bias};
    for (size_t i = 0; i < COUNT_OF(matrices); i++)
        *matrices[i] = transposed(*matrices[i]);
}

static Variant begin_variant(const char *file, const Product *product) {
    Variant variant = {.file = file};
    define_arithmetic(&variant, "REAL", product->real);
    define_arithmetic(&variant, "SUM", sum_type(&product->gemm));
    define_type(&variant, "D_TYPE", product->gemm.epilogue.d.type);
    return variant;
}

static const char *multiplied_word(const Route *route, BlasType type) {
    Method method = route->plan.tile.method;
    return route->emulates                                               ? "bf16x9"
           : type == BLAS_F32 && method != BY_LANES && method != BY_GEMV ? "tf32"
                                                                         : type_word(type);
}

// A name ends as BLAS would describe the operands: "tn" has both along k.
static void name_product(Variant *variant, const Route *route) {
    static const char *const methods[] = {"gemv", "gemm_simt", "gemm_mma", "gemm_wgmma",
                                          "gemm_tcgen05"};
    const Gemm *gemm = &route->product.gemm;
    const Tile *tile = &route->plan.tile;
    text_add(&variant->name, "%s_%s_", methods[tile->method], multiplied_word(route, gemm->a.type));
    if (tile->method != BY_GEMV)
        text_add(&variant->name, "%ux%u_", tile->m, tile->n);
    text_add(&variant->name, "%s%s%s%s", is_along_k(&gemm->a) ? "t" : "n",
             tile->method == BY_GEMV ? ""
             : is_along_k(&gemm->b)  ? "n"
                                     : "t",
             tile->blocks > 1 ? "_paired" : "",
             is_aligned(&gemm->a) && (is_aligned(&gemm->b) || tile->method == BY_GEMV)
                 ? ""
                 : "_unaligned");
}

// How PTX spells the instruction that takes 32 bytes of k.
static void define_mma(Variant *variant, const Gemm *gemm) {
    static const char *const types[] = {
        [BLAS_F32] = "tf32",  [BLAS_F64] = "f64",   [BLAS_F16] = "f16", [BLAS_BF16] = "bf16",
        [BLAS_E4M3] = "e4m3", [BLAS_E5M2] = "e5m2", [BLAS_I8] = "s8"};
    BlasType type = gemm->a.type;
    const char *kind = type == BLAS_F32  ? "tf32"
                       : type == BLAS_I8 ? "i8"
                       : is_fp8(type)    ? "f8f6f4"
                                         : "f16";
    text_add(&variant->definitions,
             "#define MMA_DEPTH \"%u\"\n#define MMA_INPUTS \"%s.%s\"\n#define MMA_KIND \"%s\"\n"
             "#define TRANSPOSITIONS \"%d, %d\"\n",
             32 / input_bytes(gemm), types[type], types[gemm->b.type], kind, !is_along_k(&gemm->a),
             !is_along_k(&gemm->b));
}

// Whether a line of an operand may end within a run of 16 bytes.
static bool has_partial_runs(const Gemm *gemm) {
    int lengths =
        (is_along_k(&gemm->a) ? gemm->k : gemm->m) | (is_along_k(&gemm->b) ? gemm->k : gemm->n);
    return (unsigned)lengths * input_bytes(gemm) % 16 != 0;
}

static Variant product_variant(const Route *route) {
    static const char *const files[] = {"gemv.cu", "gemm_warps.cu", "gemm_warps.cu",
                                        "gemm_wgmma.cu", "gemm_tcgen05.cu"};
    const Gemm *gemm = &route->product.gemm;
    const Plan *plan = &route->plan;
    const Tile *tile = &plan->tile;
    bool is_gemv = tile->method == BY_GEMV;
    Variant variant = begin_variant(files[tile->method], &route->product);
    name_product(&variant, route);
    define_type(&variant, "A_TYPE", gemm->a.type);
    define_type(&variant, "B_TYPE", gemm->b.type);
    define_mma(&variant, gemm);
    // A vector has one line, and the matrix-vector kernel cannot check the pointers in an array.
    Matrix vector = gemm->b;
    vector.row_step = 0;
    bool has_pointer_arrays = gemm->a.is_pointer_array || gemm->b.is_pointer_array;
    bool may_align = !is_gemv || !has_pointer_arrays;
    const struct {
        const char *macro;
        uint64_t value;
    } numbers[] = {
        {"TILE_M", tile->m},
        {"TILE_N", tile->n},
        {"TILE_K", tile->depth_bytes / input_bytes(gemm)},
        {"WARPS_M", tile->warps_m},
        {"WARPS_N", tile->warps_n},
        {"BLOCKS", tile->blocks},
        {"THREADS", plan->threads},
        {"STAGES", plan->stages},
        {"SHARED_BYTES", plan->shared_bytes},
        {"USES_TENSOR_CORES", tile->method != BY_LANES},
        {"PROMOTES", plan->promotes},
        {"HAS_POINTER_ARRAYS", has_pointer_arrays},
        {"HAS_PARTIAL_RUNS", !uses_tma(tile->method) && !is_gemv && has_partial_runs(gemm)},
        {"A_IS_ALONG_K", is_along_k(&gemm->a)},
        {"B_IS_ALONG_K", is_along_k(&gemm->b)},
        {"A_IS_ALIGNED", may_align && is_aligned(&gemm->a)},
        {"B_IS_ALIGNED", may_align && is_aligned(is_gemv ? &vector : &gemm->b)},
        {"A_PAD_BYTES", line_padding(&gemm->a)},
        {"B_PAD_BYTES", line_padding(&gemm->b)},
        {"B_IS_ONES", !gemm->b.address}};
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        define_number(&variant, numbers[i].macro, numbers[i].value);
    return variant;
}

// The TMA unit rounds FP32 to TF32 as it loads.
static void describe_operand(uint8_t *bytes, const Gemm *gemm, const Matrix *operand, int rows,
                             unsigned box_rows) {
    unsigned size = input_bytes(gemm);
    bool along_k = is_along_k(operand);
    uint64_t pitch = (uint64_t)(along_k ? operand->row_step : operand->column_step) * size;
    TensorMap map = {
        .address = operand->address,
        .rank = 3,
        .type = size == 4   ? TENSOR_TF32
                : size == 2 ? TENSOR_U16
                            : TENSOR_U8,
        .swizzle = {TMA_LINE_BYTES, 16},
        .sizes = {(uint64_t)(along_k ? gemm->k : rows), (uint64_t)(along_k ? rows : gemm->k),
                  operand->batch_step ? (uint64_t)gemm->batches : 1},
        .pitches = {0, pitch, operand->batch_step ? (uint64_t)operand->batch_step * size : pitch},
        .box = {TMA_LINE_BYTES / size, along_k ? box_rows : TMA_LINE_BYTES / size, 1},
        .steps = {1, 1, 1}};
    tensor_map_encode(&map, bytes);
}

static Status launch_combining(const BlasStream *stream, Product *product) {
    enum { THREADS = 64 }; // There are often few sums, and small blocks spread them over the SMs.
    Gemm *gemm = &product->gemm;
    Variant variant = begin_variant("combine.cu", product);
    text_add(&variant.name, "gemm_combine_%s", type_word(gemm->epilogue.d.type));
    uint64_t pieces =
        divide_up((uint64_t)gemm->m, EPILOGUE_ROWS) * (uint64_t)gemm->n * (uint64_t)gemm->batches;
    return launch_variant(stream, &variant,
                          (LaunchShape){divide_up(pieces, THREADS), THREADS, 0, 0},
                          (void *[]){gemm});
}

static Status launch_product(const BlasStream *stream, Route *route, uint64_t partials) {
    Gemm *gemm = &route->product.gemm;
    const Plan *plan = &route->plan;
    uint8_t maps[2][TENSOR_MAP_BYTES];
    gemm->partials = partials;
    gemm->splits = (int)plan->splits;
    gemm->split_depth = (int)plan->split_depth;
    if (uses_tma(plan->tile.method)) {
        describe_operand(maps[0], gemm, &gemm->a, gemm->m, plan->tile.m);
        describe_operand(maps[1], gemm, &gemm->b, gemm->n, plan->tile.n / plan->tile.blocks);
    }
    Variant variant = product_variant(route);
    TRY(launch_variant(
        stream, &variant,
        (LaunchShape){plan->blocks, plan->threads, plan->shared_bytes, plan->tile.blocks},
        (void *[]){gemm, maps[0], maps[1]}));
    return plan->splits > 1 ? launch_combining(stream, &route->product) : STATUS_OK;
}

static int padded_depth(const Gemm *gemm) {
    return (int)round_up((uint64_t)gemm->k, 16);
}

static int rows_of(const Gemm *gemm, unsigned operand) {
    return operand ? gemm->n : gemm->m;
}

static uint64_t packed_bytes(const Route *route, unsigned operand) {
    const Gemm *gemm = &route->product.gemm;
    const Matrix *packed = operand ? &gemm->b : &gemm->a;
    uint64_t elements = (uint64_t)packed->batch_step * (uint64_t)gemm->batches;
    return route->packs[operand] ? round_up(elements * input_bytes(gemm), SCRATCH_ALIGNMENT) : 0;
}

static Status launch_packing(const BlasStream *stream, const Gemm *given, unsigned operand,
                             uint64_t to, bool splits) {
    Packing packing = {operand ? given->b : given->a, to, rows_of(given, operand), given->k,
                       padded_depth(given)};
    Variant variant = {.file = "pack.cu"};
    text_add(&variant.name, splits ? "split_%s" : "pack_%s", type_word(packing.from.type));
    define_arithmetic(&variant, "REAL", BLAS_F32);
    define_type(&variant, "X_TYPE", packing.from.type);
    define_number(&variant, "SPLITS", splits);
    define_number(&variant, "IS_B", splits && operand);
    uint64_t blocks = divide_up((uint64_t)packing.rows, PACKED_SIDE) *
                      divide_up((uint64_t)packing.padded_depth, PACKED_SIDE) *
                      (uint64_t)given->batches;
    return launch_variant(stream, &variant, (LaunchShape){blocks, VECTOR_THREADS, 0, 0},
                          (void *[]){&packing});
}

static Route plan_route(const BlasStream *stream, const Product *product, bool may_pack,
                        bool emulates) {
    const Config *config = gpu_of(stream->caller);
    Route route = {*product, .emulates = emulates};
    Gemm *gemm = &route.product.gemm;
    int depth = padded_depth(gemm) * (emulates ? EMULATION_PRODUCTS : 1);
    double packing_cycles = 0;
    for (unsigned i = 0; i < 2; i++) {
        Matrix *operand = i ? &gemm->b : &gemm->a;
        route.packs[i] = emulates || (may_pack && !is_along_k(operand));
        if (route.packs[i])
            *operand = (Matrix){SCRATCH_ALIGNMENT, depth, 1, (long long)depth * rows_of(gemm, i),
                                .type = emulates ? BLAS_BF16 : operand->type};
    }
    gemm->k = emulates ? depth : gemm->k;
    for (unsigned i = 0; i < 2; i++)
        packing_cycles +=
            route.packs[i] ? streaming_cycles(config, 2 * (double)packed_bytes(&route, i)) : 0;
    uint64_t sms = min_u64(stream->sm_target ? stream->sm_target : UINT64_MAX, config->sm_count);
    route.plan = plan_product(config, sms, &route.product, emulates);
    route.plan.cycles += packing_cycles;
    return route;
}

// TMA cannot transpose elements of 8 or 32 bits, so it may pay to do that first.
static Route choose_route(const BlasStream *stream, const Product *product) {
    const Config *config = gpu_of(stream->caller);
    const Gemm *gemm = &product->gemm;
    Route direct = plan_route(stream, product, false, false);
    if (gemm->n == 1 || gemm->k > INT32_MAX / (2 * EMULATION_PRODUCTS))
        return direct;
    // NVIDIA's library emulates only on these two.
    bool emulates = gemm->a.type == BLAS_F32 && product->fp32 >= FP32_EMULATED &&
                    (config->gpu_arch == 100 || config->gpu_arch == 103) && config->tensor_bf16;
    bool may_pack = input_bytes(gemm) != 2 && direct.plan.tile.method == BY_MMA_SYNC;
    if (!emulates && !may_pack)
        return direct;
    Route packed = plan_route(stream, product, may_pack, emulates);
    bool is_better = uses_tma(packed.plan.tile.method) && packed.plan.cycles < direct.plan.cycles;
    return is_better || (emulates && product->fp32 == FP32_EMULATED) ? packed : direct;
}

static Status run_route(const BlasStream *stream, const Gemm *given, Route *route,
                        uint64_t scratch) {
    Gemm *gemm = &route->product.gemm;
    for (unsigned i = 0; i < 2; i++) {
        if (!route->packs[i])
            continue;
        (i ? &gemm->b : &gemm->a)->address = scratch;
        TRY(launch_packing(stream, given, i, scratch, route->emulates));
        scratch += packed_bytes(route, i);
    }
    return launch_product(stream, route, scratch);
}

Status blas_multiply(const BlasStream *stream, Product product) {
    Gemm *gemm = &product.gemm;
    if (!gemm->m || !gemm->n || !gemm->batches)
        return STATUS_OK;
    transpose_if_better(gemm);
    gemm->epilogue.is_plain = is_plain(&gemm->epilogue);
    if (!gemm->k || is_zero(gemm->epilogue.alpha))
        return launch_combining(stream, &product);
    Route route = choose_route(stream, &product);
    if (isinf(route.plan.cycles))
        return not_supported(stream->caller,
                             "a matrix product on a GPU whose SMs hold none of its tiles");
    uint64_t scratch = 0;
    TRY(scratch_take(stream, &scratch,
                     packed_bytes(&route, 0) + packed_bytes(&route, 1) +
                         partial_bytes(&route.product.gemm, route.plan.splits)));
    return scratch_release(stream, scratch, run_route(stream, gemm, &route, scratch));
}

Status blas_sum_rows(const BlasStream *stream, Matrix matrix, Matrix sums, int rows, int columns,
                     int batches) {
    Matrix ones = {.constant = 1, .type = matrix.type};
    Gemm gemm = {matrix, ones,         plain_epilogue(sums), .m = rows,
                 .n = 1, .k = columns, .batches = batches};
    return blas_multiply(stream, (Product){gemm, .real = real_type_for(matrix.type)});
}
