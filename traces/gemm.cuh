// The host's side of the GEMMs: C = A B^T in BF16 with FP32 sums, on small whole numbers.
// Arguments: the side of C, the length of K, and the stages of the pipeline.
#pragma once

#include "sample.cuh"

#include <cstdlib>
#ifdef __HIP__
#include <hip/hip_bfloat16.h>
typedef hip_bfloat16 Bfloat;
#else
#include <cuda_bf16.h>
typedef __nv_bfloat16 Bfloat;
#endif

constexpr int MOST_STAGES = 4;

struct Gemm {
    int side, depth, stages;
    Bfloat *a, *b;
    float *c;

    static constexpr int PERIOD = 7 * 11; // of the entries along a row

    static int entry(int matrix, int row, int k) {
        return (row * (3 + matrix) + k * (5 - 3 * matrix) + row * k % 11) % 7 - 3;
    }

    Bfloat *make(int matrix) const {
        std::vector<Bfloat> values(size_t(side) * depth);
        for (size_t i = 0, row = 0; i < values.size(); row++) {
            for (int k = 0; k < depth; k++, i++)
                values[i] = k < PERIOD ? Bfloat(float(entry(matrix, row, k))) : values[i - PERIOD];
        }
        return to_device(values);
    }

    Gemm(int argc, char **argv)
        : side(argument(argc, argv, 1, 512)), depth(argument(argc, argv, 2, 1024)),
          stages(argument(argc, argv, 3, MOST_STAGES)) {
        if (side <= 0 || side % 256 || depth <= 0 || depth % 64 || stages < 1 ||
            stages > MOST_STAGES) {
            fputs("usage: gemm [SIDE, a multiple of 256 [K, a multiple of 64 [STAGES, 1 to 4]]]\n",
                  stderr);
            exit(2);
        }
        a = make(0);
        b = make(1);
        c = to_device(std::vector<float>(size_t(side) * side));
    }

    // Checks some elements of every row and column, and returns the exit status.
    int check() const {
        std::vector<float> result = to_host(c, size_t(side) * side);
        int wrong = 0;
        for (int i = 0; i < 4 * side; i++) {
            int row = i % side, column = (37 * i + i / side * 67) % side, sum = 0;
            for (int k = 0; k < depth; k++)
                sum += entry(0, row, k) * entry(1, column, k);
            wrong += result[size_t(row) * side + column] != sum;
        }
        printf("product: %s\n", wrong ? "WRONG" : "correct");
        return wrong != 0;
    }
};
