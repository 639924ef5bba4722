// cuBLAS's routines other than the product of matrices, its edge cases, and bad arguments.
#include "matrices.cuh"

#include <algorithm>
#include <functional>

int checks, failures;
cublasHandle_t handle;

#define CHECK(condition)                                                                           \
    (checks++, (condition) || (printf("line %d failed\n", __LINE__), ++failures))

// The routine for floats or for doubles.
#define REAL(single, twice)                                                                        \
    [] {                                                                                           \
        if constexpr (sizeof(T) == 4)                                                              \
            return single;                                                                         \
        else                                                                                       \
            return twice;                                                                          \
    }()

template <class T> constexpr cudaDataType type_of = sizeof(T) == 4 ? CUDA_R_32F : CUDA_R_64F;

// What lies between its elements must stay as it is.
struct Vector : Matrices {
    int count, step;

    Vector(cudaDataType type, int count, int step)
        : Matrices(type, 1 + (count - 1) * abs(step), 1, 1, false), count(count), step(step) {
    }
    double &operator[](int i) {
        return at(0, step < 0 ? (count - 1 - i) * -step : i * step, 0);
    }
};

template <class T> void check_maps(int n, bool on_device) {
    Vector x(type_of<T>, n, one_of({1, 2, -3})), y(type_of<T>, n, one_of({1, 3, -1}));
    Scalar c(type_of<T>, 0.75), s(type_of<T>, -0.5);
    T *xs = x.address<T>(), *ys = y.address<T>();
    const T *alpha = c.pointer<T>(on_device), *beta = s.pointer<T>(on_device);
    auto expect = [&](int status, std::function<void(double &, double &)> change) {
        for (int i = 0; i < n; i++)
            change(x[i], y[i]);
        return !status && x.matches("x", 8 * epsilon(x.type)) &&
               y.matches("y", 8 * epsilon(x.type));
    };
    CHECK(expect(REAL(cublasSaxpy, cublasDaxpy)(handle, n, alpha, xs, x.step, ys, y.step),
                 [](double &x, double &y) { y += 0.75 * x; }));
    CHECK(expect(REAL(cublasSrot, cublasDrot)(handle, n, xs, x.step, ys, y.step, alpha, beta),
                 [](double &x, double &y) {
                     std::tie(x, y) = std::pair(0.75 * x - 0.5 * y, 0.75 * y + 0.5 * x);
                 }));
    CHECK(expect(REAL(cublasSswap_64, cublasDswap_64)(handle, n, xs, x.step, ys, y.step),
                 [](double &x, double &y) { std::swap(x, y); }));
    CHECK(expect(REAL(cublasSscal, cublasDscal)(handle, n, beta, xs, x.step),
                 [&](double &each, double &) { each *= x.step > 0 ? -0.5 : 1; }));
    CHECK(expect(REAL(cublasScopy, cublasDcopy)(handle, n, xs, x.step, ys, y.step),
                 [](double &x, double &y) { y = x; }));
}

template <class T> void check_folds(int n, bool on_device) {
    Vector x(type_of<T>, n, 1 + below(2)), y(type_of<T>, n, one_of({1, -2}));
    int largest = below(n), smallest = 0;
    x[n - 1] = x[largest] = -3;
    x.upload();
    double dot = 0, sum = 0, squares = 0;
    for (int i = 0; i < n; i++) {
        dot += x[i] * y[i], sum += fabs(x[i]), squares += x[i] * x[i];
        smallest = fabs(x[i]) < fabs(x[smallest]) ? i : smallest;
    }
    struct Results {
        T dot, sum, norm;
        int largest;
        int64_t smallest;
    } on_host, *to = &on_host;
    if (on_device)
        OK(cudaMalloc(&to, sizeof *to));
    const T *xs = x.address<T>();
    OK(REAL(cublasSdot, cublasDdot)(handle, n, xs, x.step, y.address<T>(), y.step, &to->dot));
    OK(REAL(cublasSasum, cublasDasum)(handle, n, xs, x.step, &to->sum));
    OK(REAL(cublasSnrm2, cublasDnrm2)(handle, n, xs, x.step, &to->norm));
    OK(REAL(cublasIsamax, cublasIdamax)(handle, n, xs, x.step, &to->largest));
    OK(REAL(cublasIsamin_64, cublasIdamin_64)(handle, n, xs, x.step, &to->smallest));
    if (on_device)
        OK(cudaMemcpy(&on_host, to, sizeof *to, cudaMemcpyDefault));
    double slack = 100 * epsilon(x.type);
    CHECK(fabs(on_host.dot - dot) < slack * sum && fabs(on_host.sum - sum) < slack * sum);
    CHECK(fabs(on_host.norm / sqrt(squares) - 1) < slack);
    CHECK(on_host.largest == largest + 1 && on_host.smallest == smallest + 1);
}

template <class T> void check_matrices(bool on_device) {
    int m = 1 + below(200), n = 1 + below(200);
    Matrices a(type_of<T>, m, n, 1, false), turned(type_of<T>, n, m), c(type_of<T>, m, n);
    Vector x(type_of<T>, m, -2), y(type_of<T>, n, 3);
    Scalar two(type_of<T>, 2), half(type_of<T>, 0.5);
    const T *alpha = two.pointer<T>(on_device), *beta = half.pointer<T>(on_device);
    T *as = a.address<T>(), *cs = c.address<T>(), *xs = x.address<T>(), *ys = y.address<T>();
    double slack = 400 * epsilon(a.type);

    OK(REAL(cublasSgeam, cublasDgeam)(handle, CUBLAS_OP_N, CUBLAS_OP_T, m, n, alpha, as, a.pitch,
                                      beta, turned.address<T>(), turned.pitch, cs, c.pitch));
    OK(REAL(cublasSger, cublasDger)(handle, m, n, alpha, xs, x.step, ys, y.step, cs, c.pitch));
    OK(REAL(cublasSdgmm, cublasDdgmm)(handle, CUBLAS_SIDE_RIGHT, m, n, cs, c.pitch, ys, y.step, cs,
                                      c.pitch));
    c.each([&](int, int i, int j) {
        c.at(0, i, j) = (2 * a.at(0, i, j) + 0.5 * turned.at(0, j, i) + 2 * x[i] * y[j]) * y[j];
    });
    CHECK(c.matches("C", slack));

    OK(REAL(cublasSgemv, cublasDgemv)(handle, CUBLAS_OP_N, m, n, alpha, as, a.pitch, ys, y.step,
                                      beta, xs, x.step));
    OK(REAL(cublasSgemv, cublasDgemv)(handle, CUBLAS_OP_T, m, n, alpha, as, a.pitch, xs, x.step,
                                      beta, ys, y.step));
    a.each([&](int, int i, int j) { x[i] = x[i] * (j ? 1 : 0.5) + 2 * a.at(0, i, j) * y[j]; });
    a.each([&](int, int i, int j) { y[j] = y[j] * (i ? 1 : 0.5) + 2 * a.at(0, i, j) * x[i]; });
    CHECK(x.matches("x", slack) && y.matches("y", 30 * slack));
}

// Each of these takes the same small whole numbers, so that its result is exact.
void check_batches_and_other_types() {
    struct Data {
        __half a[8], x[4], y[4];
        float wide[8], out[8];
        const float *inputs[2];
        float *outputs[2];
    } * data;
    OK(cudaMallocManaged(&data, sizeof *data));
    auto &[a, x, y, wide, out, inputs, outputs] = *data;
    for (int i = 0; i < 8; i++)
        a[i] = wide[i] = i, x[i / 2] = 1;
    for (int i = 0; i < 2; i++)
        inputs[i] = wide + 4 * i, outputs[i] = out + 4 * i;
    auto gives = [](int status, auto *found, std::initializer_list<float> wanted) {
        return !status && !cudaDeviceSynchronize() &&
               std::equal(wanted.begin(), wanted.end(), found,
                          [](float left, float right) { return left == right; });
    };
    const float one = 1, zero = 0, two = 2;
    const __half half_one = 1, half_zero = 0;
    const cublasOperation_t as_is = CUBLAS_OP_N;
    const cudaDataType narrow = CUDA_R_16F, single = CUDA_R_32F;
    __half folded;

    CHECK(gives(
        cublasHSHgemvStridedBatched(handle, as_is, 2, 2, &one, a, 2, 4, x, 1, 2, &zero, y, 1, 2, 2),
        y, {2, 4, 10, 12}));
    CHECK(gives(cublasAxpyEx(handle, 4, &two, single, x, narrow, 1, y, narrow, 1, single), y,
                {4, 6, 12, 14}));
    CHECK(gives(cublasScalEx(handle, 4, &two, single, y, narrow, 1, single), y, {8, 12, 24, 28}));
    CHECK(gives(cublasDotEx(handle, 4, a, narrow, 1, x, narrow, 1, &folded, narrow, single),
                &folded, {6}));
    CHECK(gives(cublasNrm2Ex(handle, 2, a + 3, narrow, 1, &folded, narrow, single), &folded, {5}));
    CHECK(gives(cublasHgemm(handle, as_is, as_is, 2, 2, 2, &half_one, a, 2, a, 2, &half_zero, y, 2),
                y, {2, 3, 6, 11}));
    CHECK(gives(cublasSgemmEx(handle, as_is, as_is, 2, 2, 2, &one, a, narrow, 2, x, narrow, 2,
                              &zero, out, single, 2),
                out, {2, 4, 2, 4}));
    CHECK(gives(cublasSgemmBatched(handle, as_is, as_is, 2, 2, 2, &one, inputs, 2, inputs, 2, &zero,
                                   outputs, 2, 2),
                out, {2, 3, 6, 11, 46, 55, 66, 79}));
    CHECK(gives(cublasSgemvBatched(handle, CUBLAS_OP_T, 2, 2, &one, inputs, 2, inputs, 1, &zero,
                                   outputs, 1, 2),
                out, {1, 3, 6, 11, 41, 59, 66, 79}));
    CHECK(gives(cublasSgemmStridedBatched(handle, as_is, as_is, 2, 2, 2, &two, wide, 2, 4, wide, 2,
                                          0, &zero, out, 2, 4, 2),
                out, {4, 6, 12, 22, 12, 14, 52, 62}));

    cublasLtMatrixTransformDescOpaque_t what;
    cublasLtMatrixLayoutOpaque_t from, to;
    const int turned = CUBLAS_OP_T;
    OK(cublasLtMatrixTransformDescInit(&what, single));
    OK(cublasLtMatrixTransformDescSetAttribute(&what, CUBLASLT_MATRIX_TRANSFORM_DESC_TRANSA,
                                               &turned, 4));
    OK(cublasLtMatrixLayoutInit(&from, single, 2, 3, 2) ||
       cublasLtMatrixLayoutInit(&to, single, 3, 2, 3));
    CHECK(gives(cublasLtMatrixTransform((cublasLtHandle_t)handle, &what, &one, wide, &from, &zero,
                                        nullptr, nullptr, out, &to, nullptr),
                out, {0, 2, 4, 1, 3, 5}));
}

void check_extremes() {
    Vector x(CUDA_R_32F, 2, 1);
    for (double scale : {0x1p100, 0x1p-100}) {
        float norm = 0;
        x[0] = 3 * scale, x[1] = 4 * scale;
        x.upload();
        CHECK(!cublasSnrm2(handle, 2, x.address<float>(), 1, &norm) && norm == 5 * scale);
    }
    float dot = 1, one = 1, zero = 0;
    CHECK(!cublasSdot(handle, 0, nullptr, 1, nullptr, 1, &dot) && dot == 0);

    Vector mixed(CUDA_R_32F, 4, 1), y(CUDA_R_32F, 1, 1);
    mixed[0] = 3, mixed[1] = NAN, mixed[2] = 2, mixed[3] = 9;
    mixed.upload();
    int position = 0;
    CHECK(!cublasIsamax(handle, 4, mixed.address<float>(), 1, &position) && position == 4);
    CHECK(!cublasIsamin(handle, 4, mixed.address<float>(), 1, &position) && position == 3);

    // With an alpha of 0, the factors do not count.
    Scalar nothing(CUDA_R_32F, 0), all(CUDA_R_32F, 1);
    OK(cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_DEVICE));
    OK(cublasSgemv(handle, CUBLAS_OP_T, 4, 1, nothing.pointer<float>(true), mixed.address<float>(),
                   4, mixed.address<float>(), 1, all.pointer<float>(true), y.address<float>(), 1));
    OK(cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_HOST));
    CHECK(y.matches("y", 0));

    // Splitting an infinity into parts must not make a NaN of it.
    Matrices a(CUDA_R_32F, 2, 2), b(CUDA_R_32F, 2, 2), c(CUDA_R_32F, 2, 2);
    a.at(0, 0, 0) = INFINITY, b.at(0, 0, 0) = 1;
    a.upload(), b.upload();
    OK(cublasSetMathMode(handle, CUBLAS_FP32_EMULATED_BF16X9_MATH));
    OK(cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, 2, 2, 2, &one, a.address<float>(), a.pitch,
                   b.address<float>(), b.pitch, &zero, c.address<float>(), c.pitch));
    CHECK(c.download()[0] == INFINITY);

    float from[] = {1, 2, 3, 4, 5, 6}, back[6] = {};
    OK(cublasSetMatrix(2, 2, sizeof(float), from, 3, c.address(), c.pitch));
    OK(cublasGetVector(2, sizeof(float), c.address(), c.pitch, back, 5));
    CHECK(back[0] == 1 && back[5] == 4 && back[1] == 0);
}

void check_refusals() {
    Matrices a(CUDA_R_32F, 4, 4);
    float one = 1, *as = a.address<float>();
    auto gemm = [&](cublasHandle_t handle, int m, int pitch) {
        return cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, m, 4, 4, &one, as, pitch, as, 4, &one,
                           as, 4);
    };
    CHECK(gemm(handle, 4, 3) == CUBLAS_STATUS_INVALID_VALUE);
    CHECK(gemm(handle, -1, 4) == CUBLAS_STATUS_INVALID_VALUE);
    CHECK(gemm(nullptr, 4, 4) == CUBLAS_STATUS_NOT_INITIALIZED);
    CHECK(gemm(handle, 0, 4) == CUBLAS_STATUS_SUCCESS);
    CHECK(cublasGemmEx(handle, CUBLAS_OP_N, CUBLAS_OP_N, 4, 4, 4, &one, as, CUDA_R_16F, 4, as,
                       CUDA_R_32F, 4, &one, as, CUDA_R_32F, 4, CUBLAS_COMPUTE_32F,
                       CUBLAS_GEMM_DEFAULT) == CUBLAS_STATUS_NOT_SUPPORTED);
    CHECK(cublasStrsm(handle, CUBLAS_SIDE_LEFT, CUBLAS_FILL_MODE_LOWER, CUBLAS_OP_N,
                      CUBLAS_DIAG_UNIT, 4, 4, &one, as, 4, as, 4) == CUBLAS_STATUS_NOT_SUPPORTED);
    CHECK(cublasSdgmm(handle, CUBLAS_SIDE_LEFT, 4, 4, as, 4, nullptr, 1, as, 4) ==
          CUBLAS_STATUS_INVALID_VALUE);
    CHECK(cublasSger(handle, 4, 4, &one, as, 1, nullptr, 1, as, 4) == CUBLAS_STATUS_INVALID_VALUE);
    CHECK(cublasSetMatrix(4, 1, sizeof one, &one, 1, as, 4) == CUBLAS_STATUS_INVALID_VALUE);
    CHECK(a.matches("A", 0) && cudaGetLastError() == cudaSuccess);
    CHECK(!strcmp(cublasGetStatusName(CUBLAS_STATUS_NOT_SUPPORTED), "CUBLAS_STATUS_NOT_SUPPORTED"));
}

// Of two 16 by 16 matrices of zeros, with one more attribute.
int multiply_with(cudaDataType type, cublasLtEpilogue_t epilogue, cublasLtMatmulDescAttributes_t id,
                  void *pointer) {
    bool is_double = type == CUDA_R_64F;
    char *memory;
    OK(cudaMalloc(&memory, 4096) || cudaMemset(memory, 0, 4096));
    cublasLtMatmulDescOpaque_t what;
    cublasLtMatrixLayoutOpaque_t layout, of_c;
    int64_t pitch = 16;
    double zero = 0;
    OK(cublasLtMatmulDescInit(&what, is_double ? CUBLAS_COMPUTE_64F : CUBLAS_COMPUTE_32F,
                              is_double ? type : CUDA_R_32F));
    OK(cublasLtMatmulDescSetAttribute(&what, CUBLASLT_MATMUL_DESC_EPILOGUE, &epilogue, 4));
    OK(cublasLtMatmulDescSetAttribute(&what, CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_LD, &pitch, 8));
    OK(cublasLtMatmulDescSetAttribute(&what, id, &pointer, 8));
    OK(cublasLtMatrixLayoutInit(&layout, type, 16, 16, 16));
    OK(cublasLtMatrixLayoutInit(&of_c, is_double ? type : CUDA_R_16BF, 16, 16, 16));
    return cublasLtMatmul((cublasLtHandle_t)handle, &what, &zero, memory, &layout, memory, &layout,
                          &zero, nullptr, &of_c, memory + 2048, &layout, nullptr, nullptr, 0,
                          nullptr);
}

void check_epilogues() {
    char *aux;
    OK(cudaMallocManaged(&aux, 512));
    memset(aux, 1, 512);
    CHECK(multiply_with(CUDA_R_64F, CUBLASLT_EPILOGUE_DEFAULT, CUBLASLT_MATMUL_DESC_A_SCALE_POINTER,
                        aux) == CUBLAS_STATUS_INVALID_VALUE);
    CHECK(multiply_with(CUDA_R_8F_E4M3, CUBLASLT_EPILOGUE_DGELU_BGRAD,
                        CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_POINTER,
                        aux) == CUBLAS_STATUS_NOT_SUPPORTED);
    // By default the auxiliary output has D's type.
    OK(multiply_with(CUDA_R_8F_E4M3, CUBLASLT_EPILOGUE_GELU_AUX,
                     CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_POINTER, aux) ||
       cudaDeviceSynchronize());
    CHECK(aux[255] == 0 && aux[256] == 1);
}

int main() {
    OK(cublasCreate(&handle));
    for (bool on_device : {true, false}) {
        OK(cublasSetPointerMode(handle, cublasPointerMode_t(on_device)));
        for (int n : {1, 777, 9001}) {
            check_maps<float>(n, on_device);
            check_folds<float>(n, on_device);
        }
        check_matrices<float>(on_device);
    }
    check_maps<double>(3000, false);
    check_folds<double>(3000, false);
    check_matrices<double>(false);
    check_batches_and_other_types();
    check_extremes();
    check_refusals();
    check_epilogues();
    printf("%d checks, %d failed\n", checks, failures);
    return failures != 0;
}
