// Attention on Blackwell, for heads of 64. A block has 128 queries, one for each thread, and goes
// through a list of tiles of 64 keys. Scores, weights and sums stay in tensor memory. Two blocks
// share an SM, so that one's exponentials overlap the rest of the other's work.
#pragma once

#include "sample.cuh"
#include "tcgen05.cuh"

#include <cmath>

constexpr int HEAD = TILE_COLUMNS, QUERIES = 128, KEYS = 64;
constexpr int THREADS = QUERIES + 32, STAGES = 4, COLUMNS = 256;

struct Attention {
    CUtensorMap q, k, v;
    const int *tiles; // the first key of each, for each block
    int tiles_each;
    float *out;
};

struct Tiles {
    bf16 q[QUERIES][HEAD], k[STAGES][KEYS][HEAD], v[STAGES][KEYS][HEAD];
    Barrier full[STAGES], summed[STAGES], scored[2], weighed[2];
    uint32_t columns;

    __device__ void init() {
        for (int i = 0; i < STAGES; i++) {
            full[i].init(1);
            summed[i].init(1);
        }
        for (int i = 0; i < 2; i++) {
            scored[i].init(1);
            weighed[i].init(QUERIES);
        }
    }
};

// 2^x on the FMA pipe, good to the precision of BF16. Adding the large constant leaves the nearest
// whole number in the low bits, from where it is moved to the exponent.
__device__ inline float polynomial_exp2(float x) {
    constexpr float ROUNDER = 0x1.8p23f;
    x = fmaxf(x, -126);
    float shifted = x + ROUNDER, f = x - (shifted - ROUNDER);
    float power = fmaf(fmaf(fmaf(0.0555f, f, 0.2423f), f, 0.69315f), f, 1);
    return __int_as_float(__float_as_int(power) + (__float_as_int(shifted) << 23));
}

__device__ inline float hardware_exp2(float x) {
    asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(x));
    return x;
}

__device__ inline void fetch_keys(Tiles &tiles, const Attention &job, int step) {
    if (step >= job.tiles_each)
        return;
    int first = job.tiles[blockIdx.x * job.tiles_each + step], stage = step % STAGES;
    tiles.full[stage].arrive_and_expect(2 * sizeof tiles.k[0] + (step ? 0 : sizeof tiles.q));
    if (step == 0)
        load_tile(tiles.q, job.q, blockIdx.x * QUERIES, 0, tiles.full[0]);
    load_tile(tiles.k[stage], job.k, first, 0, tiles.full[stage]);
    load_tile(tiles.v[stage], job.v, first, 0, tiles.full[stage]);
}

// The sums come first, and then two tiles of scores, which their weights overwrite.
__device__ inline uint32_t scores_of(uint32_t sums, int step) {
    return sums + HEAD + step % 2 * KEYS;
}

__device__ inline void score_keys(Tiles &tiles, uint32_t sums, int step) {
    tiles.full[step % STAGES].wait(step / STAGES);
    for (int k = 0; k < HEAD; k += 16)
        multiply(scores_of(sums, step), tile_descriptor(&tiles.q[0][k]),
                 tile_descriptor(&tiles.k[step % STAGES][0][k]), bf16_form(QUERIES, KEYS), k > 0);
    arrive_after_multiplying(tiles.scored[step % 2]);
}

__device__ inline void await_sums(Tiles &tiles, int step) {
    tiles.summed[step % STAGES].wait(step / STAGES);
}

// One thread starts every copy and every MMA, and keeps the scores a tile ahead.
__device__ inline void direct(Tiles &tiles, const Attention &job, uint32_t sums) {
    for (int step = 0; step < STAGES; step++)
        fetch_keys(tiles, job, step);
    score_keys(tiles, sums, 0);
    for (int step = 0; step < job.tiles_each; step++) {
        if (step + 1 < job.tiles_each)
            score_keys(tiles, sums, step + 1);
        if (step) {
            await_sums(tiles, step - 1);
            fetch_keys(tiles, job, step - 1 + STAGES);
        }
        tiles.weighed[step % 2].wait(step / 2);
        fence_after_waiting();
        for (int k = 0; k < KEYS; k += 16)
            multiply(sums, scores_of(sums, step) + k / 2,
                     tile_descriptor(tiles.v[step % STAGES][k]), bf16_form(QUERIES, HEAD, true),
                     step + k > 0);
        arrive_after_multiplying(tiles.summed[step % STAGES]);
    }
}

__device__ inline void scale_sums(uint32_t sums, float factor) {
    for (int column = 0; column < HEAD; column += 16) {
        float values[16];
        load_columns(values, sums + column);
        for (float &value : values)
            value *= factor;
        store_columns(sums + column, values);
    }
}

// In four chains, so that each comparison need not wait for the last.
__device__ inline float largest_of(const float (&row)[KEYS]) {
    float largest[] = {row[0], row[1], row[2], row[3]};
    for (int i = 4; i < KEYS; i++)
        largest[i % 4] = fmaxf(largest[i % 4], row[i]);
    return fmaxf(fmaxf(largest[0], largest[1]), fmaxf(largest[2], largest[3]));
}

// Turns this thread's scores into weights, tile by tile, and returns their total. POLYNOMIALS of
// every eight exponentials avoid the special-function unit.
template <int POLYNOMIALS> __device__ float weigh(Tiles &tiles, int steps, uint32_t sums) {
    const float scale = 1.442695f / sqrtf(HEAD);
    float offset = -INFINITY, total = 0;
    for (int step = 0; step < steps; step++) {
        float row[KEYS], weights[KEYS / 2];
        tiles.scored[step % 2].wait(step / 2);
        fence_after_waiting();
        load_columns(row, scores_of(sums, step));
        float largest = largest_of(row);
        // Weights may grow to 2^8 before it is worth scaling what has been summed.
        if (__any_sync(~0u, largest * scale > offset + 8)) {
            float raised = fmaxf(offset, largest * scale), factor = hardware_exp2(offset - raised);
            if (step) {
                await_sums(tiles, step - 1);
                scale_sums(sums, factor);
            }
            total *= factor;
            offset = raised;
        }
#pragma unroll
        for (int i = 0; i < KEYS; i++) {
            float x = fmaf(row[i], scale, -offset);
            total += row[i] = i % 8 < POLYNOMIALS ? polynomial_exp2(x) : hardware_exp2(x);
            if (i % 2)
                *(__nv_bfloat162 *)&weights[i / 2] = __floats2bfloat162_rn(row[i - 1], row[i]);
        }
        store_columns(scores_of(sums, step), weights);
        fence_before_signalling();
        tiles.weighed[step % 2].arrive();
    }
    return total;
}

template <int POLYNOMIALS>
__global__ void __launch_bounds__(THREADS, 2) attention(const __grid_constant__ Attention job) {
    Tiles &tiles = dynamic_shared<Tiles>();
    bool directs = __shfl_sync(~0u, threadIdx.x, 0) == QUERIES;
    if (threadIdx.x == 0)
        tiles.init();
    if (directs)
        allocate_columns(&tiles.columns, COLUMNS);
    sync_tensor_memory();
    uint32_t sums = tiles.columns;
    if (directs) {
        if (elected())
            direct(tiles, job, sums);
    } else {
        float values[HEAD], inverse = 1 / weigh<POLYNOMIALS>(tiles, job.tiles_each, sums);
        await_sums(tiles, job.tiles_each - 1);
        load_columns(values, sums);
        float4 *out = (float4 *)(job.out + (blockIdx.x * QUERIES + threadIdx.x) * HEAD);
        for (int i = 0; i < HEAD; i += 4)
            out[i / 4] = {values[i] * inverse, values[i + 1] * inverse, values[i + 2] * inverse,
                          values[i + 3] * inverse};
    }
    sync_tensor_memory();
    if (directs)
        free_columns(sums, COLUMNS);
}

struct Inputs {
    int blocks;
    std::vector<bf16> q, k, v;
    Attention job;

    static std::vector<bf16> random_rows(int rows, float size) {
        std::vector<bf16> values(rows * HEAD);
        for (bf16 &value : values)
            value = size * next_random();
        return values;
    }

    Inputs(int blocks, int keys)
        : blocks(blocks), q(random_rows(blocks * QUERIES, 4)), k(random_rows(keys, 2)),
          v(random_rows(keys, 1)) {
        job = {tiles_of(to_device(q), blocks * QUERIES, HEAD, QUERIES),
               tiles_of(to_device(k), keys, HEAD, KEYS),
               tiles_of(to_device(v), keys, HEAD, KEYS),
               nullptr,
               0,
               to_device(std::vector<float>(q.size()))};
    }

    double error_of_query(int query, const int *tiles, const float *result) const {
        double sums[HEAD] = {}, total = 0, worst = 0;
        for (int i = 0; i < job.tiles_each * KEYS; i++) {
            int key = tiles[i / KEYS] + i % KEYS;
            double score = 0;
            for (int d = 0; d < HEAD; d++)
                score += float(q[query * HEAD + d]) * float(k[key * HEAD + d]);
            double weight = exp(score / sqrt(HEAD));
            total += weight;
            for (int d = 0; d < HEAD; d++)
                sums[d] += weight * float(v[key * HEAD + d]);
        }
        for (int d = 0; d < HEAD; d++)
            worst =
                std::isnan(result[d]) ? INFINITY : fmax(worst, fabs(sums[d] / total - result[d]));
        return worst;
    }

    // Checks a query of every block.
    bool run(const char *what, void (*kernel)(Attention), const std::vector<int> &tiles) {
        job.tiles = to_device(tiles);
        job.tiles_each = tiles.size() / blocks;
        cudaMemset(job.out, 0, q.size() * sizeof(float));
        cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                             sizeof(Tiles) + 1024);
        kernel<<<blocks, THREADS, sizeof(Tiles) + 1024>>>(job);
        std::vector<float> out = to_host(job.out, q.size());
        bool correct = true;
        for (int block = 0; block < blocks; block++) {
            int query = block * QUERIES + block * 37 % QUERIES;
            correct &=
                error_of_query(query, &tiles[block * job.tiles_each], &out[query * HEAD]) < 0.01;
        }
        printf("%s: %s\n", what, correct ? "correct" : "WRONG");
        return correct;
    }
};
