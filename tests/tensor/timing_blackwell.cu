#include "../../traces/tcgen05.cuh"
#include "timing.cuh"

#include <cooperative_groups.h>

// From the first of COUNT MMAs until the wait for all of them is over, for each.
template <int BLOCKS, bool SHARED_A, int COUNT>
__global__ void __cluster_dims__(BLOCKS, 1, 1) timed(float *cycles, int m, int n) {
    __shared__ Barrier done;
    __shared__ uint32_t columns;
    if (threadIdx.x == 0)
        done.init(1);
    cooperative_groups::this_cluster().sync();
    allocate_columns<BLOCKS>(&columns, 512);
    cooperative_groups::this_cluster().sync();
    uint32_t sums = columns, form = bf16_form(m, n);
    uint64_t tile = tile_descriptor(&dynamic_shared<char>());
    if (blockIdx.x == 0 && elected()) {
        // The first round leaves the operands in their registers.
#pragma unroll 1
        for (int round = 0; round < 2; round++) {
            unsigned start = clock();
#pragma unroll 16
            for (int i = 0; i < COUNT; i++) {
                if (SHARED_A)
                    multiply<BLOCKS>(sums, tile, tile, form, true);
                else
                    multiply<BLOCKS>(sums, sums + 256, tile, form, true);
            }
            arrive_after_multiplying<BLOCKS>(done);
            done.wait(round);
            *cycles = float(clock() - start) / COUNT;
        }
    }
    cooperative_groups::this_cluster().sync();
    free_columns<BLOCKS>(sums, 512);
}

template <int BLOCKS, bool SHARED_A> void report_shapes() {
    for (int m : {64 * BLOCKS, 128 * BLOCKS}) {
        for (int n : {64, 128, 256}) {
            char name[64];
            int length =
                sprintf(name, "tcgen05 %s on %d M=%d N=%d ", SHARED_A ? "SS" : "TS", BLOCKS, m, n);
            sprintf(name + length, "latency");
            report(name, timed<BLOCKS, SHARED_A, 1>, BLOCKS, 32, m, n);
            sprintf(name + length, "interval");
            report(name, timed<BLOCKS, SHARED_A, 256>, BLOCKS, 32, m, n);
        }
    }
}

// Each of a chain of MMAs on block-scaled FP4, of 128 x 256 x 64.
__global__ void multiply_fp4(float *cycles) {
    __shared__ Barrier done;
    __shared__ uint32_t columns;
    done.init(1);
    allocate_columns(&columns, 512);
    sync_tensor_memory();
    uint32_t sums = columns, form = 1 << 7 | 1 << 10 | 256 / 8 << 17 | 1 << 23 | 128 / 16 << 24;
    if (elected()) {
        unsigned start = clock();
#pragma unroll 16
        for (int i = 0; i < 256; i++)
            asm volatile("{.reg .pred p; setp.eq.u32 p, 0, 0; "
                         "tcgen05.mma.cta_group::1.kind::mxf4.block_scale "
                         "[%0], [%1], %2, %3, [%4], [%4], p;}" ::"r"(sums),
                         "r"(sums + 256), "l"(tile_descriptor(&dynamic_shared<char>())), "r"(form),
                         "r"(sums + 384));
        arrive_after_multiplying(done);
        done.wait(0);
        *cycles = float(clock() - start) / 256;
    }
    sync_tensor_memory();
    free_columns(sums, 512);
}

// A load from shared memory, just after MMAs have been queued that will read it for 256 cycles.
__global__ void load_among_mmas(float *cycles, bool multiplies) {
    __shared__ Barrier done;
    __shared__ uint32_t columns;
    done.init(1);
    allocate_columns(&columns, 256);
    sync_tensor_memory();
    uint32_t sums = columns;
    uint64_t tile = tile_descriptor(&dynamic_shared<char>());
    if (elected()) {
#pragma unroll
        for (int i = 0; i < 4; i++)
            if (multiplies)
                multiply<1>(sums, tile, tile, bf16_form(128, 128), true);
        unsigned start = clock();
        if (*(volatile uint32_t *)&columns == sums)
            *cycles = clock() - start;
        arrive_after_multiplying(done);
        done.wait(0);
    }
    sync_tensor_memory();
    free_columns(sums, 256);
}

// Each warp instruction in an SM that is full of them.
template <class T> __global__ void repeat(float *cycles, T first) {
    T chains[4] = {first, first + 1, first + 2, first + 3};
    // Before the barrier, as a warp may have to wait long for its first turn after it.
    unsigned start = clock();
    __syncthreads();
#pragma unroll 64
    for (int i = 0; i < 1024; i++) {
        T &value = chains[i % 4];
        // A third register would make the banks the limit.
        if constexpr (sizeof(T) == 8)
            asm volatile("fma.rn.f64 %0, %0, %0, 1.0;" : "+d"(value));
        else
            asm volatile("ex2.approx.ftz.f32 %0, %0;" : "+f"(value));
    }
    cycles[1] = chains[0] + chains[1] + chains[2] + chains[3];
    __syncthreads();
    *cycles = float(clock() - start) / (1024 * 32);
}

int main() {
    report("fp4", multiply_fp4, 1, 32);
    report("load alone", load_among_mmas, 1, 32, false);
    report("load among MMAs", load_among_mmas, 1, 32, true);
    report("fp64", repeat<double>, 1, 1024, 0.0);
    report("exponential", repeat<float>, 1, 1024, 0.0f);
    report_shapes<1, true>();
    report_shapes<1, false>();
    report_shapes<2, true>();
    report_shapes<2, false>();
    report("mbarrier", mbarrier_round_trip, 1, 1);
}
