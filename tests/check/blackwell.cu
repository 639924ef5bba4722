// Tensor memory, and the products that are summed in it.
#include "../../traces/tcgen05.cuh"
#include "cases.cuh"

constexpr int M = 128, N = 32, TWO_ONES = 0x3f803f80;

struct alignas(1024) Block {
    int operands[(M + N) * TILE_COLUMNS / 2];
    Barrier done;
    uint32_t columns;

    __device__ void fill(int value) {
        for (int i = threadIdx.x; i < sizeof operands / sizeof(int); i += M)
            operands[i] = value; // unfinished-copy: operands_overwritten
        asm volatile("fence.proxy.async;" ::: "memory");
    }
    __device__ uint32_t start() {
        if (threadIdx.x == 0)
            done.init(1);
        if (threadIdx.x < 32)
            allocate_columns(&columns, 2 * N);
        fill(TWO_ONES);
        sync_tensor_memory();
        return columns;
    }
    __device__ void end() {
        sync_tensor_memory();
        if (threadIdx.x < 32)
            free_columns(columns, 2 * N);
    }
    __device__ void await() {
        done.wait(0);
        fence_after_waiting();
    }
    __device__ uint64_t b() {
        return tile_descriptor(operands + M * TILE_COLUMNS / 2);
    }
    __device__ void multiply_into(uint32_t sums, bool adds) {
        // unfinished-copy: sums_read_early, operands_overwritten, commit_before_product
        // uninitialised: added_to_fresh_columns
        multiply(sums, tile_descriptor(operands), b(), bf16_form(M, N), adds);
    }
};

__device__ inline int first_of(uint32_t columns) {
    float values[16];
    // unfinished-copy: sums_read_early, commit_before_product
    // uninitialised: added_to_fresh_columns, columns_past_the_product
    load_columns(values, columns);
    return values[0];
}

template <bool MENDED> __global__ void sums_read_early(const int *, int *out) {
    __shared__ Block block;
    uint32_t sums = block.start();
    if (threadIdx.x == 0) {
        block.multiply_into(sums, false);
        arrive_after_multiplying(block.done);
    }
    sync_tensor_memory();
    if (MENDED)
        block.await();
    out[threadIdx.x] = first_of(sums);
    block.await();
    block.end();
}
MISTAKE_IN(sums_read_early, 1, M, M, 16);

template <bool MENDED> __global__ void commit_before_product(const int *, int *out) {
    __shared__ Block block;
    uint32_t sums = block.start();
    if (threadIdx.x == 0) {
        block.multiply_into(sums, false);
        if (!MENDED)
            arrive_after_multiplying(block.done);
        block.multiply_into(sums, true);
        if (MENDED)
            arrive_after_multiplying(block.done);
    }
    sync_tensor_memory();
    block.await();
    out[threadIdx.x] = first_of(sums);
    block.end();
}
MISTAKE_IN(commit_before_product, 1, M, M, 32);

template <bool MENDED> __global__ void operands_overwritten(const int *in, int *out) {
    __shared__ Block block;
    uint32_t sums = block.start();
    if (threadIdx.x == 0) {
        block.multiply_into(sums, false);
        arrive_after_multiplying(block.done);
    }
    sync_tensor_memory();
    if (MENDED)
        block.await();
    block.fill(in[0]);
    block.await();
    out[threadIdx.x] = first_of(sums);
    block.end();
}
MISTAKE_IN(operands_overwritten, 1, M, M, 16);

template <bool ADDS, int COLUMN> __global__ void one_product(const int *, int *out) {
    __shared__ Block block;
    uint32_t sums = block.start();
    if (threadIdx.x == 0) {
        block.multiply_into(sums, ADDS);
        arrive_after_multiplying(block.done);
    }
    __syncwarp();
    block.await();
    // uninitialised: added_to_fresh_columns, columns_past_the_product
    out[threadIdx.x] = first_of(sums + COLUMN);
    block.end();
}

MISTAKE(added_to_fresh_columns) {
    run_kernel(one_product<!MENDED, 0>, 1, M, M, [](int) { return 16; });
}

MISTAKE(columns_past_the_product) {
    run_kernel(one_product<false, (MENDED ? 16 : N)>, 1, M, M, [](int) { return 16; });
}

template <bool MENDED> __global__ void unawaited_store(const int *, int *out) {
    __shared__ Block block;
    uint32_t sums = block.start(), a = sums + N;
    float ones[16];
    for (float &pair : ones)
        pair = __int_as_float(TWO_ONES);
    store_columns(a, ones); // unfinished-copy: unawaited_store
    if (MENDED)
        asm volatile("tcgen05.wait::st.sync.aligned;" ::: "memory");
    asm volatile("tcgen05.fence::before_thread_sync;" ::: "memory");
    __syncthreads();
    fence_after_waiting();
    if (threadIdx.x == 0) {
        multiply(sums, a, block.b(), bf16_form(M, N), false); // unfinished-copy: unawaited_store
        arrive_after_multiplying(block.done);
    }
    __syncwarp();
    block.await();
    out[threadIdx.x] = first_of(sums);
    block.end();
}
MISTAKE_IN(unawaited_store, 1, M, M, 16);
