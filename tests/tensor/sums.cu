// sums FILE GPU: puts that GPU's rows of tensor-core-sums.csv through MMA instructions. Each dot
// product is the first element of one instruction's result.
#include "../../traces/async.cuh"
#include "../programs/check.cuh"

#include <cuda_fp16.h>
#include <fstream>
#include <sstream>
#include <string>
#include <vector>

enum Input { FP16, BF16, TF32, E4M3, E5M2 };

struct Row {
    Input input;
    bool half_sums;
    uint32_t factors[2][8]; // packed along K
    uint32_t c, d;
};

#define FLOATS "+r"(d[0]), "+r"(d[1]), "+r"(d[2]), "+r"(d[3])
#define MMA(opcode, sums)                                                                          \
    asm("mma.sync.aligned." opcode " " sums ", {%4, %8, %5, %8}, {%6, %7}, " sums ";"              \
        : FLOATS                                                                                   \
        : "r"(a[0]), "r"(a[1]), "r"(b[0]), "r"(b[1]), "r"(0))
#define FOUR "{%0, %1, %2, %3}"
#define TWO "{%0, %1}"
#define WGMMA(types, sums)                                                                         \
    asm volatile("wgmma.fence.sync.aligned; wgmma.mma_async.sync.aligned.m64n8k32." types " " sums \
                 ", {%4, %7, %5, %7}, %6, 0, 1, 1; wgmma.commit_group.sync.aligned;"               \
                 "wgmma.wait_group.sync.aligned 0;"                                                \
                 : FLOATS                                                                          \
                 : "r"(a[0]), "r"(a[1]), "l"(descriptor), "r"(0)                                   \
                 : "memory")

#if __CUDA_ARCH__ == 700
static __device__ void multiply(const Row &row, uint32_t *d) {
    const uint32_t *a = row.factors[0], *b = row.factors[1];
    if (row.half_sums)
        asm("mma.sync.aligned.m8n8k4.row.col.f16.f16.f16.f16 " FOUR ", {%4, %5}, {%6, %7}, " FOUR
            ";"
            : FLOATS
            : "r"(a[0]), "r"(a[1]), "r"(b[0]), "r"(b[1]));
    else
        asm("mma.sync.aligned.m8n8k4.row.col.f32.f16.f16.f32 {%0, %1, %2, %3, %4, %5, %6, %7}, "
            "{%8, %9}, {%10, %11}, {%0, %1, %2, %3, %4, %5, %6, %7};"
            : FLOATS, "+r"(d[4]), "+r"(d[5]), "+r"(d[6]), "+r"(d[7])
            : "r"(a[0]), "r"(a[1]), "r"(b[0]), "r"(b[1]));
}
#else
static __device__ void multiply(const Row &row, uint32_t *d) {
    int word = threadIdx.x % 4;
    uint32_t a[] = {row.factors[0][word], row.factors[0][4 + word]};
    uint32_t b[] = {row.factors[1][word], row.factors[1][4 + word]};
#if __CUDA_ARCH__ == 900
    __shared__ alignas(128) uint32_t tile[64];
    if (threadIdx.x < 64)
        tile[threadIdx.x] = b[threadIdx.x / 32];
    asm volatile("fence.proxy.async;" ::: "memory");
    __syncthreads();
    uint64_t descriptor = shared_address(tile) / 16 | 8 << 16;
#endif
    switch (2 * row.input + row.half_sums) {
    case 2 * FP16:
        MMA("m16n8k16.row.col.f32.f16.f16.f32", FOUR);
        break;
    case 2 * FP16 + 1:
        MMA("m16n8k16.row.col.f16.f16.f16.f16", TWO);
        break;
    case 2 * BF16:
        MMA("m16n8k16.row.col.f32.bf16.bf16.f32", FOUR);
        break;
    case 2 * TF32:
        MMA("m16n8k8.row.col.f32.tf32.tf32.f32", FOUR);
        break;
#if __CUDA_ARCH__ == 900
#define BYTES(input, sum, sums) WGMMA(sum "." input "." input, sums)
#elif __CUDA_ARCH__ >= 890
#define BYTES(input, sum, sums) MMA("m16n8k32.row.col." sum "." input "." input "." sum, sums)
#else
#define BYTES(input, sum, sums) __trap()
#endif
    case 2 * E4M3:
        BYTES("e4m3", "f32", FOUR);
        break;
    case 2 * E4M3 + 1:
        BYTES("e4m3", "f16", TWO);
        break;
    case 2 * E5M2:
        BYTES("e5m2", "f32", FOUR);
        break;
    case 2 * E5M2 + 1:
        BYTES("e5m2", "f16", TWO);
        break;
    default:
        __trap();
    }
}
#endif

static __global__ void multiply_rows(const Row *rows, uint32_t *results) {
    const Row &row = rows[blockIdx.x];
    uint32_t d[8] = {row.half_sums ? __half_as_ushort(__uint_as_float(row.c)) : row.c};
    multiply(row, d);
    if (threadIdx.x == 0)
        results[blockIdx.x] = row.half_sums ? __float_as_uint(__ushort_as_half(d[0])) : d[0];
}

// Of a float that the format holds exactly.
static uint32_t narrowed(Input input, uint32_t bits) {
    float value;
    memcpy(&value, &bits, sizeof value);
    uint32_t half = bits_of(__half(input == E4M3 ? value / 256 : value));
    return input == TF32   ? bits
           : input == BF16 ? bits >> 16
           : input == FP16 ? half
           : input == E5M2 ? half >> 8
                           : (half >> 8 & 0x80) | (half >> 7 & 0x7f);
}

static Row parse(const std::vector<std::string> &cells) {
    const std::string names[] = {"fp16", "bf16", "tf32", "e4m3", "e5m2"};
    Row row = {FP16, cells[2] == "fp16"};
    while (row.input < E5M2 && cells[1].find(names[row.input]) == std::string::npos)
        row.input = Input(row.input + 1);
    int width = row.input == TF32 ? 32 : row.input >= E4M3 ? 8 : 16;
    for (int factor = 0; factor < 2; factor++) {
        std::istringstream numbers(cells[3 + factor]);
        for (uint32_t bits, at = 0; numbers >> std::hex >> bits; at += width)
            row.factors[factor][at / 32] |= narrowed(row.input, bits) << at % 32;
    }
    row.c = std::stoul(cells[5], nullptr, 16);
    row.d = std::stoul(cells[6], nullptr, 16);
    return row;
}

int main(int, char **argv) {
    std::ifstream file(argv[1]);
    std::vector<Row> rows;
    for (std::string line; getline(file, line);) {
        std::vector<std::string> cells;
        std::istringstream rest(line);
        for (std::string cell; getline(rest, cell, ',');)
            cells.push_back(cell);
        if (cells[0] == argv[2])
            rows.push_back(parse(cells));
    }
    Buffer<Row> inputs(rows.size(), [&](int i) { return rows[i]; });
    Buffer<uint32_t> results(rows.size());
    multiply_rows<<<rows.size(), 128>>>(inputs, results);
    results.fetch();
    for (size_t i = 0; i < rows.size(); i++, checks++) {
        if (results[i] != rows[i].d && failures++ < 10)
            printf("row %zu is %08x, not %08x\n", i, results[i], rows[i].d);
    }
    return finish();
}
