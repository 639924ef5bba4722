#include "timing.cuh"

// The sums, and A, are in registers that only the assembly names.
#define TEN(t)                                                                                     \
    "d" #t "0,d" #t "1,d" #t "2,d" #t "3,d" #t "4,d" #t "5,d" #t "6,d" #t "7,d" #t "8,d" #t "9,"
#define SUMS_8 "d0,d1,d2,d3"
#define SUMS_16 SUMS_8 ",d4,d5,d6,d7"
#define SUMS_32 TEN() "d10,d11,d12,d13,d14,d15"
#define SUMS_64 TEN() TEN(1) TEN(2) "d30,d31"
#define SUMS_128 TEN() TEN(1) TEN(2) TEN(3) TEN(4) TEN(5) "d60,d61,d62,d63"
#define SUMS_256                                                                                   \
    TEN()                                                                                          \
    TEN(1)                                                                                         \
    TEN(2)                                                                                         \
    TEN(3)                                                                                         \
    TEN(4)                                                                                         \
    TEN(5) TEN(6) TEN(7) TEN(8) TEN(9) TEN(10) TEN(11) "d120,d121,d122,d123,d124,d125,d126,d127"

#define MULTIPLY(n)                                                                                \
    if constexpr (N == n && SHARED_A)                                                              \
        asm volatile("wgmma.mma_async.sync.aligned.m64n" #n "k16.f32.bf16.bf16 {" SUMS_##n         \
                     "}, %0, %0, 1, 1, 1, 0, 0;" ::"l"(tile));                                     \
    else if constexpr (N == n)                                                                     \
    asm volatile("wgmma.mma_async.sync.aligned.m64n" #n "k16.f32.bf16.bf16 {" SUMS_##n             \
                 "}, {a0, a1, a2, a3}, %0, 1, 1, 1, 0;" ::"l"(tile))

// The cycles for each MMA, when they come EACH to a group and LEFT groups may stay pending.
template <int N, bool SHARED_A, int EACH = 32, int LEFT = 1>
__global__ void multiply(float *cycles) {
    enum { COUNT = 512, UNROLLED = 32 };
    uint64_t tile = tile_descriptor(&dynamic_shared<char>());
    asm volatile(
        ".reg .f32 d<128>; .reg .b32 a<4>; ld.v4.b32 {a0, a1, a2, a3}, [%0];" ::"l"(cycles));
    unsigned start = clock();
#pragma unroll 1
    for (int done = 0; done < COUNT; done += UNROLLED) {
#pragma unroll
        for (int i = 1; i <= UNROLLED; i++) {
            if (i % EACH == 1 % EACH)
                asm volatile("wgmma.fence.sync.aligned;");
            MULTIPLY(8);
            MULTIPLY(16);
            MULTIPLY(32);
            MULTIPLY(64);
            MULTIPLY(128);
            MULTIPLY(256);
            if (i % EACH == 0)
                asm volatile(
                    "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned %0;" ::"n"(
                        LEFT));
        }
    }
    asm volatile("wgmma.wait_group.sync.aligned 0; st.f32 [%0], d0;" ::"l"(cycles + 1));
    *cycles = float(clock() - start) / COUNT;
}

#define BOTH(n)                                                                                    \
    report("wgmma SS N=" #n, multiply<n, true>, 1, 128);                                           \
    report("wgmma RS N=" #n, multiply<n, false>, 1, 128)
#define GROUPED(each, left)                                                                        \
    report("wgmma " #each " each, " #left " left", multiply<64, true, each, left>, 1, 128)

int main() {
    BOTH(8);
    BOTH(16);
    BOTH(32);
    BOTH(64);
    BOTH(128);
    BOTH(256);
    GROUPED(1, 0);
    GROUPED(1, 1);
    GROUPED(1, 3);
    GROUPED(2, 0);
    GROUPED(2, 1);
    GROUPED(4, 0);
    GROUPED(4, 1);
    GROUPED(8, 0);
    report_prefetches();
    report("mbarrier", mbarrier_round_trip, 1, 1);
    report_copies<true>("chase 16 from L2", 16, true);
    report_copies<true>("chase 16 from DRAM", 16, false);
    report_copies<false>("copy 1024 from L2", 1024, true);
    report_copies<false>("copy 4096 from L2", 4096, true);
    report_copies<false>("copy 16384 from L2", 16384, true);
    report_copies<false>("copy 36864 from L2", 36864, true);
    report_copies<false>("copy 65536 from L2", 65536, true);
}
