// Holds random matrix products to sums in doubles, over types, shapes, strides and epilogues.
// Arguments: the first seed, and how many cases. Each case has its own seed, so one can be run
// alone. Any 11 seeds in a row cover the types, or from 10,000 on the epilogues of BF16.
#include "matrices.cuh"

struct Types {
    const char *name;
    cudaDataType a, b, c, d, scale;
    cublasComputeType_t compute;
    double error; // of a product, relative to its size
    int least_arch;
};

const Types all_types[] = {
    {"bf16", CUDA_R_16BF, CUDA_R_16BF, CUDA_R_16BF, CUDA_R_16BF, CUDA_R_32F, CUBLAS_COMPUTE_32F,
     2e-6},
    {"fp32", CUDA_R_32F, CUDA_R_32F, CUDA_R_32F, CUDA_R_32F, CUDA_R_32F, CUBLAS_COMPUTE_32F, 1e-6},
    {"tf32", CUDA_R_32F, CUDA_R_32F, CUDA_R_32F, CUDA_R_32F, CUDA_R_32F,
     CUBLAS_COMPUTE_32F_FAST_TF32, 1e-3},
    {"e4m3", CUDA_R_8F_E4M3, CUDA_R_8F_E4M3, CUDA_R_16BF, CUDA_R_16BF, CUDA_R_32F,
     CUBLAS_COMPUTE_32F, 1e-3, 89},
    {"int8", CUDA_R_8I, CUDA_R_8I, CUDA_R_32I, CUDA_R_32I, CUDA_R_32I, CUBLAS_COMPUTE_32I, 0},
    {"fp16", CUDA_R_16F, CUDA_R_16F, CUDA_R_16F, CUDA_R_16F, CUDA_R_16F, CUBLAS_COMPUTE_16F, 2e-6},
    {"fp64", CUDA_R_64F, CUDA_R_64F, CUDA_R_64F, CUDA_R_64F, CUDA_R_64F, CUBLAS_COMPUTE_64F, 1e-14},
    {"bf16x9", CUDA_R_32F, CUDA_R_32F, CUDA_R_32F, CUDA_R_32F, CUDA_R_32F,
     CUBLAS_COMPUTE_32F_EMULATED_16BFX9, 1e-6},
    {"fp16 to fp32", CUDA_R_16F, CUDA_R_16F, CUDA_R_32F, CUDA_R_32F, CUDA_R_32F, CUBLAS_COMPUTE_32F,
     2e-6},
    {"fp8 to e4m3", CUDA_R_8F_E5M2, CUDA_R_8F_E4M3, CUDA_R_16F, CUDA_R_8F_E4M3, CUDA_R_32F,
     CUBLAS_COMPUTE_32F, 1e-3, 89},
    {"int8 to int8", CUDA_R_8I, CUDA_R_8I, CUDA_R_8I, CUDA_R_8I, CUDA_R_32F, CUBLAS_COMPUTE_32I,
     1e-6},
};

enum Route { PLAIN, STRIDED, POINTERS, LT };
enum {
    RELU = 2,
    BIAS = 4,
    DRELU = 8,
    D_SUMS = 16,
    GELU = 32,
    DGELU = 64,
    AUX = 128,
    A_SUMS = 256,
    B_SUMS = 512
};

constexpr int FIRST_SEED_OF_EPILOGUES = 10000;

int some_size() {
    return one_of({1, 2 + below(30), 8 * (1 + below(16)), 33 + below(100), 128 + below(300)});
}

double gelu(double x) {
    return x * (1 + tanh(sqrt(2 / M_PI) * (x + 0.044715 * x * x * x))) / 2;
}

// All that is drawn at random, apart from the values.
struct Shape {
    const Types &types;
    int turn; // among the epilogues, or less than 0 to draw one
    bool is_fp8 = types.least_arch, needs_lt = is_fp8 || types.d == CUDA_R_8I || turn >= 0;
    // A large product that is planned for few SMs gets the largest tiles, and several for each SM.
    bool is_large = !below(3);
    int sms = is_large ? one_of({2, 4}) : one_of({0, 0, 2});
    Route route = needs_lt ? LT : one_of({PLAIN, STRIDED, is_large ? LT : POINTERS, LT, LT});
    int m = is_large ? 512 - below(40) : some_size(), n = is_large ? 512 - below(40) : some_size();
    int k = is_large                 ? 200 + below(300)
            : below(12) || turn >= 0 ? one_of({some_size(), 500 + below(2000)})
                                     : 0;
    int batches = route == PLAIN ? 1 : 1 + below(is_large ? 2 : 3);
    bool a_is_turned = below(2), b_is_turned = below(2), is_aligned = is_large || below(4);
    bool on_device = below(2), by_rows = route == LT && !below(5) && turn < 0;
    bool has_scales = is_fp8, has_vector_scales = has_scales && below(2);
    int d_sums = has_scales ? 0 : D_SUMS;
    int epilogues[11] = {1,
                         BIAS,
                         RELU | BIAS,
                         RELU | AUX,
                         GELU,
                         GELU | AUX | BIAS,
                         DRELU | AUX | d_sums,
                         DGELU | AUX,
                         DGELU | AUX | d_sums,
                         A_SUMS,
                         B_SUMS};
    int choices = route != LT || by_rows || types.d == CUDA_R_32I ? 1 : is_whole(types.d) ? 3 : 11;
    int epilogue = epilogues[turn < 0 ? below(choices) : turn % choices];
};

struct Case : Shape {
    Matrices a{types.a, a_is_turned ? k : m, a_is_turned ? m : k, batches, is_aligned, !below(4)};
    Matrices b{types.b, b_is_turned ? n : k, b_is_turned ? k : n, batches, is_aligned || below(2)};
    Matrices c{types.c, by_rows ? n : m, by_rows ? m : n, batches, is_aligned};
    Matrices separate_d{types.d, c.rows, c.columns, batches, is_aligned};
    Matrices &d = route == LT ? separate_d : c;
    Matrices bias{is_whole(types.d) ? CUDA_R_32F : types.c, epilogue == B_SUMS ? n : m, 1, batches};
    Matrices aux{types.c, m, n, batches}, mask{CUDA_R_8I, (m + 7) / 8, n, batches};
    Matrices a_scale{CUDA_R_32F, has_vector_scales ? m : 1},
        b_scale{CUDA_R_32F, has_vector_scales ? n : 1};
    Matrices d_scale{CUDA_R_32F, 1}, amax{CUDA_R_32F, 1};
    Scalar alpha{types.scale, types.d == CUDA_R_8I ? 0x1p-10 : below(12) ? one_of({1., -2.}) : 0};
    Scalar beta{types.scale, one_of({0., 0., 1., 3.})};
    double slack = 0; // the most that an element of D may be out

    Case(const Types &types, int turn) : Shape{types, turn} {
        if (beta.value == 0 && !is_whole(c.type)) {
            c.values.assign(c.values.size(), NAN);
            c.upload();
        }
    }

    double a_at(int batch, int row, int i) {
        return a_is_turned ? a.at(batch, i, row) : a.at(batch, row, i);
    }
    double b_at(int batch, int i, int column) {
        return b_is_turned ? b.at(batch, column, i) : b.at(batch, i, column);
    }
    double &in(Matrices &matrices, int batch, int row, int column) {
        return by_rows ? matrices.at(batch, column, row) : matrices.at(batch, row, column);
    }

    void call_cublas(cublasHandle_t handle) {
        auto a_op = cublasOperation_t(a_is_turned), b_op = cublasOperation_t(b_is_turned);
        const void *factors[] = {alpha.pointer(on_device), beta.pointer(on_device)};
        OK(cublasSetPointerMode(handle, cublasPointerMode_t(on_device)));
        OK(cublasSetSmCountTarget(handle, sms));
        void **pointers;
        OK(cudaMallocManaged(&pointers, 9 * sizeof *pointers));
        for (int i = 0; i < batches; i++)
            pointers[i] = a.address(i), pointers[3 + i] = b.address(i),
            pointers[6 + i] = c.address(i);
        if (route == PLAIN)
            OK(cublasGemmEx(handle, a_op, b_op, m, n, k, factors[0], a.address(), a.type, a.pitch,
                            b.address(), b.type, b.pitch, factors[1], c.address(), c.type, c.pitch,
                            types.compute, CUBLAS_GEMM_DEFAULT));
        else if (route == STRIDED)
            OK(cublasGemmStridedBatchedEx_64(
                handle, a_op, b_op, m, n, k, factors[0], a.address(), a.type, a.pitch, a.stride,
                b.address(), b.type, b.pitch, b.stride, factors[1], c.address(), c.type, c.pitch,
                c.stride, batches, types.compute, CUBLAS_GEMM_DEFAULT));
        else
            OK(cublasGemmBatchedEx(handle, a_op, b_op, m, n, k, factors[0], pointers, a.type,
                                   a.pitch, pointers + 3, b.type, b.pitch, factors[1], pointers + 6,
                                   c.type, c.pitch, batches, types.compute, CUBLAS_GEMM_DEFAULT));
        OK(cudaFree(pointers));
    }

    cublasLtMatrixLayoutOpaque_t layout_of(const Matrices &of, bool by_rows) {
        cublasLtMatrixLayoutOpaque_t layout;
        int order = by_rows;
        OK(cublasLtMatrixLayoutInit(&layout, of.type, by_rows ? of.columns : of.rows,
                                    by_rows ? of.rows : of.columns, of.pitch));
        OK(cublasLtMatrixLayoutSetAttribute(&layout, CUBLASLT_MATRIX_LAYOUT_ORDER, &order, 4));
        OK(cublasLtMatrixLayoutSetAttribute(&layout, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, &batches,
                                            4));
        OK(cublasLtMatrixLayoutSetAttribute(&layout, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET,
                                            &of.stride, 8));
        return layout;
    }

    void call_lt(cublasLtHandle_t handle) {
        cublasLtMatmulDesc_t what;
        OK(cublasLtMatmulDescCreate(&what, types.compute, types.scale));
#define SET(name, value) set(CUBLASLT_MATMUL_DESC_##name, value)
        auto set = [&](cublasLtMatmulDescAttributes_t id, auto value) {
            OK(cublasLtMatmulDescSetAttribute(what, id, &value, sizeof value));
        };
        bool has_mask = epilogue & (RELU | DRELU);
        SET(TRANSA, +a_is_turned), SET(TRANSB, +b_is_turned), SET(POINTER_MODE, +on_device);
        SET(SM_COUNT_TARGET, sms), SET(EPILOGUE, epilogue),
            SET(FAST_ACCUM, int8_t(k < 256 && below(2)));
        SET(BIAS_POINTER, bias.address()), SET(BIAS_BATCH_STRIDE, bias.stride);
        SET(EPILOGUE_AUX_POINTER, has_mask ? mask.address() : aux.address());
        SET(EPILOGUE_AUX_LD, has_mask ? 8 * mask.pitch : aux.pitch);
        SET(EPILOGUE_AUX_BATCH_STRIDE, has_mask ? 8 * mask.stride : aux.stride);
        if (aux.type != d.type)
            SET(EPILOGUE_AUX_DATA_TYPE, aux.type);
        if (has_scales) {
            SET(A_SCALE_POINTER, a_scale.address()), SET(B_SCALE_POINTER, b_scale.address());
            SET(A_SCALE_MODE, 3 * has_vector_scales), SET(B_SCALE_MODE, 3 * has_vector_scales);
            SET(D_SCALE_POINTER, d_scale.address()), SET(AMAX_D_POINTER, amax.address());
        }
        cublasLtMatrixLayoutOpaque_t of[] = {layout_of(a, false), layout_of(b, false),
                                             layout_of(c, by_rows), layout_of(d, by_rows)};
        cublasLtMatmulPreferenceOpaque_t preference;
        cublasLtMatmulHeuristicResult_t found;
        int count = 0;
        OK(cublasLtMatmulPreferenceInit(&preference));
        OK(cublasLtMatmulAlgoGetHeuristic(handle, what, of, of + 1, of + 2, of + 3, &preference, 1,
                                          &found, &count));
        OK(count != 1);
        OK(cublasLtMatmul(handle, what, alpha.pointer(on_device), a.address(), of, b.address(),
                          of + 1, beta.pointer(on_device), c.address(), of + 2, d.address(), of + 3,
                          &found.algo, nullptr, 0, nullptr));
        OK(cublasLtMatmulDescDestroy(what));
    }

    double before_activation(int batch, int row, int column) {
        double sum = 0, size = 0, factor = alpha.value;
        for (int i = 0; i < k; i++) {
            double product = a_at(batch, row, i) * b_at(batch, i, column);
            sum += product;
            size += product * product;
        }
        if (has_scales)
            factor *= a_scale.values[has_vector_scales * row] *
                      b_scale.values[has_vector_scales * column];
        // Rounding errors add up as a random walk, and those of a tensor core's sums in proportion.
        slack = fmax(slack, types.error * (4 + fabs(factor) * sqrt(size) * (3 + k / 200)));
        return factor * sum + (beta.value ? beta.value * in(c, batch, row, column) : 0) +
               (epilogue & BIAS ? bias.at(batch, row, 0) : 0);
    }

    // Sets what D and the other outputs should be, and returns whether ReLU's mask is right.
    bool work_out_d() {
        std::vector<double> masks = mask.download();
        double largest = 0;
        bool is_right = true;
        d.each([&](int batch, int i, int j) {
            int row = by_rows ? j : i, column = by_rows ? i : j;
            double value = before_activation(batch, row, column),
                   &input = aux.at(batch, row, column);
            bool is_set = int(masks[mask.index(batch, row / 8, column)]) >> row % 8 & 1;
            is_right &= epilogue != (RELU | AUX) || is_set == (value > 0) || fabs(value) <= slack;
            input = (epilogue & GELU) && (epilogue & AUX) ? value : input;
            value = epilogue & RELU    ? fmax(value, 0)
                    : epilogue & GELU  ? gelu(value)
                    : epilogue & DRELU ? value * is_set
                    : epilogue & DGELU ? value * (gelu(input + 1e-4) - gelu(input - 1e-4)) / 2e-4
                                       : value;
            largest = fmax(largest, fabs(value));
            value *= has_scales ? d_scale.values[0] : 1;
            d.at(batch, i, j) = d.type == CUDA_R_8I ? fmin(fmax(value, -128), 127) : value;
        });
        slack += epilogue & DGELU ? 1e-7 * (largest + k) : 0;
        amax.values[0] = has_scales ? largest : amax.values[0];
        return is_right;
    }

    bool has_right_gradient() {
        std::vector<double> found = d.download();
        int terms = epilogue & D_SUMS ? n : k;
        double largest = 1;
        bias.each([&](int batch, int line, int) {
            double &sum = bias.at(batch, line, 0) = 0;
            for (int i = 0; i < terms; i++) {
                sum += epilogue == A_SUMS   ? a_at(batch, line, i)
                       : epilogue == B_SUMS ? b_at(batch, i, line)
                                            : found[d.index(batch, line, i)];
                largest = fmax(largest, fabs(sum));
            }
        });
        return bias.matches("the bias's gradient",
                            largest * (types.d == CUDA_R_64F ? 1e-13 : 1e-5));
    }

    bool is_right() {
        return work_out_d() && d.matches("D", 1.2 * slack) && aux.matches("aux", slack) &&
               amax.matches("amax", 1.2 * slack) &&
               (epilogue & (D_SUMS | A_SUMS | B_SUMS) ? has_right_gradient()
                                                      : bias.matches("bias", 0));
    }
};

int main(int argc, char **argv) {
    cudaDeviceProp gpu;
    cublasHandle_t handle;
    cublasLtHandle_t lt;
    OK(argc != 3 || cudaGetDeviceProperties(&gpu, 0) || cublasCreate(&handle) ||
       cublasLtCreate(&lt));
    int passed = 0, failed = 0;
    for (int seed = atoi(argv[1]), end = seed + atoi(argv[2]); seed < end; seed++) {
        int turn = seed - FIRST_SEED_OF_EPILOGUES;
        const Types &types = all_types[turn < 0 ? seed % std::size(all_types) : 0];
        if (10 * gpu.major + gpu.minor < types.least_arch)
            continue;
        generator.seed(seed);
        Case it(types, turn);
        if (it.route == LT)
            it.call_lt(lt);
        else
            it.call_cublas(handle);
        bool is_right = it.is_right();
        if (!is_right)
            printf("WRONG: seed %d, %s, %d x %d x %d, %d in the batch, route %d, epilogue %d\n",
                   seed, types.name, it.m, it.n, it.k, it.batches, it.route, it.epilogue);
        is_right ? passed++ : failed++;
    }
    printf("%d right, %d wrong\n", passed, failed);
    return failed || !passed;
}
