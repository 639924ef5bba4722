// Matrices of any type for the tests of cuBLAS, kept on the host as doubles.
#pragma once

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <cublasLt.h>
#include <cublas_v2.h>
#include <cuda_fp8.h>
#include <random>
#include <vector>

inline std::mt19937 generator;

inline int below(int bound) {
    return generator() % bound;
}

template <class T> T one_of(std::initializer_list<T> choices) {
    return choices.begin()[below(choices.size())];
}

#define OK(call)                                                                                   \
    do {                                                                                           \
        if (int status = (call))                                                                   \
            printf("line %d: status %d\n", __LINE__, status), exit(1);                             \
    } while (0)

// Calls `act` with a value of the type.
template <class Act> auto with_type(cudaDataType type, Act act) {
    switch (type) {
    case CUDA_R_64F:
        return act(double());
    case CUDA_R_16F:
        return act(__half());
    case CUDA_R_16BF:
        return act(__nv_bfloat16());
    case CUDA_R_8F_E4M3:
        return act(__nv_fp8_e4m3());
    case CUDA_R_8F_E5M2:
        return act(__nv_fp8_e5m2());
    case CUDA_R_32I:
        return act(int());
    case CUDA_R_8I:
        return act(int8_t());
    default:
        return act(float());
    }
}

inline bool is_whole(cudaDataType type) {
    return type == CUDA_R_32I || type == CUDA_R_8I;
}

// The nearest value of the type.
inline double rounded(cudaDataType type, double value) {
    if (type == CUDA_R_8I)
        value = fmin(fmax(rint(value), -128), 127);
    return with_type(type, [&](auto zero) { return double(decltype(zero)(value)); });
}

// Half a unit in the last place of 1.
inline double epsilon(cudaDataType type) {
    double small = 1;
    while (!is_whole(type) && rounded(type, 1 + small) != 1)
        small /= 2;
    return is_whole(type) ? 0 : small;
}

// Its allocation ends with its last element, so that reading further is a fault. Whatever lies
// between its elements is a NaN, or for whole numbers 77, and must be neither used nor changed.
struct Matrices {
    cudaDataType type;
    int rows, columns, batches;
    long long pitch, stride, offset;
    size_t size;
    std::vector<double> values;
    char *allocation = nullptr;

    Matrices(cudaDataType type, int rows, int columns = 1, int batches = 1, bool is_aligned = true,
             bool is_shared = false)
        : type(type), rows(rows), columns(columns), batches(batches) {
        size = with_type(type, [](auto zero) { return sizeof zero; });
        pitch = is_aligned ? (rows + 16 + 16 * below(2)) / 16 * 16 : std::max(rows, 1) + below(4);
        stride = is_shared ? 0 : pitch * columns + (is_aligned ? 16 : 1) * below(2);
        offset = is_aligned ? 0 : below(3);
        values.assign(index(batches - 1, rows, std::max(columns, 1) - 1) + !rows,
                      is_whole(type) ? 77 : NAN);
        std::uniform_real_distribution<double> uniform(-1, 1);
        each([&](int batch, int row, int column) {
            at(batch, row, column) = rounded(type, uniform(generator) * (is_whole(type) ? 100 : 1));
        });
        OK(cudaMalloc(&allocation, values.size() * size));
        upload();
    }
    Matrices(const Matrices &) = delete;
    ~Matrices() {
        cudaFree(allocation);
    }

    size_t index(int batch, int row, int column) const {
        return offset + batch * stride + column * pitch + row;
    }
    double &at(int batch, int row, int column) {
        return values[index(batch, row, column)];
    }
    template <class T = void> T *address(int batch = 0) const {
        return (T *)(allocation + index(batch, 0, 0) * size);
    }
    template <class Act> void each(Act act) {
        for (int batch = 0; batch < batches; batch++)
            for (int column = 0; column < columns; column++)
                for (int row = 0; row < rows; row++)
                    act(batch, row, column);
    }

    void upload() {
        with_type(type, [&](auto zero) {
            std::vector<decltype(zero)> stored;
            for (double value : values)
                stored.push_back(decltype(zero)(value));
            OK(cudaMemcpy(allocation, stored.data(), stored.size() * size, cudaMemcpyDefault));
        });
    }
    std::vector<double> download() const {
        return with_type(type, [&](auto zero) {
            std::vector<decltype(zero)> stored(values.size());
            OK(cudaMemcpy(stored.data(), allocation, stored.size() * size, cudaMemcpyDefault));
            std::vector<double> result;
            for (auto value : stored)
                result.push_back(double(value));
            return result;
        });
    }

    // Whether the GPU has `values`, but for their rounding to the type and that much more.
    bool matches(const char *name, double slack) const {
        std::vector<double> found = download();
        double relative = epsilon(type);
        double least = type == CUDA_R_8I ? 0.5 : size == 1 ? 0x1p-10 : size == 2 ? 0x1p-25 : 0;
        for (size_t i = 0; i < values.size(); i++) {
            double allowed = slack + relative * (fabs(values[i]) + slack) + least;
            if (std::isnan(values[i]) ? std::isnan(found[i])
                                      : fabs(found[i] - values[i]) <= allowed)
                continue;
            printf("%s[%zu] is %.9g and should be %.9g, within %g\n", name, i, found[i], values[i],
                   allowed);
            return false;
        }
        return true;
    }
};

// A factor, as a routine takes it in either pointer mode.
struct Scalar {
    double value;
    Matrices on_device;
    double on_host;

    Scalar(cudaDataType type, double value) : value(value), on_device(type, 1) {
        on_device.values[0] = value;
        on_device.upload();
        with_type(type, [&](auto zero) { new (&on_host) decltype(zero)(value); });
    }
    template <class T = void> const T *pointer(bool is_on_device) const {
        return is_on_device ? on_device.address<T>() : (const T *)&on_host;
    }
};
