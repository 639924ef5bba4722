// A GEMM in Hopper's way: one thread feeds a ring of stages by TMA, and two warpgroups multiply
// straight from it.
//
// gpu: h100
#include "pipeline.cuh"

constexpr int READERS = 2, THREADS = 128 * READERS + 32;

#define FOUR(v, i) "+f"(v[i]), "+f"(v[i + 1]), "+f"(v[i + 2]), "+f"(v[i + 3])
#define SIXTEEN(v, i) FOUR(v, i), FOUR(v, i + 4), FOUR(v, i + 8), FOUR(v, i + 12)
#define SIXTY_FOUR(v, i) SIXTEEN(v, i), SIXTEEN(v, i + 16), SIXTEEN(v, i + 32), SIXTEEN(v, i + 48)

__device__ void multiply(float (&sums)[128], uint64_t a, uint64_t b) {
    asm volatile(
        "wgmma.mma_async.sync.aligned.m64n256k16.f32.bf16.bf16 {"
        "%0,%1,%2,%3,%4,%5,%6,%7,%8,%9,%10,%11,%12,%13,%14,%15,%16,%17,%18,%19,%20,%21,%22,%23,"
        "%24,%25,%26,%27,%28,%29,%30,%31,%32,%33,%34,%35,%36,%37,%38,%39,%40,%41,%42,%43,%44,%45,"
        "%46,%47,%48,%49,%50,%51,%52,%53,%54,%55,%56,%57,%58,%59,%60,%61,%62,%63,%64,%65,%66,%67,"
        "%68,%69,%70,%71,%72,%73,%74,%75,%76,%77,%78,%79,%80,%81,%82,%83,%84,%85,%86,%87,%88,%89,"
        "%90,%91,%92,%93,%94,%95,%96,%97,%98,%99,%100,%101,%102,%103,%104,%105,%106,%107,%108,"
        "%109,%110,%111,%112,%113,%114,%115,%116,%117,%118,%119,%120,%121,%122,%123,%124,%125,"
        "%126,%127"
        "}, %128, %129, 1, 1, 1, 0, 0;"
        : SIXTY_FOUR(sums, 0), SIXTY_FOUR(sums, 64)
        : "l"(a), "l"(b));
}

template <int GROUPS_LEFT> __device__ void await_groups() {
    asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(GROUPS_LEFT) : "memory");
}

__global__ void __launch_bounds__(THREADS)
    gemm_wgmma(const __grid_constant__ Maps maps, Gemm gemm) {
    Ring &ring = dynamic_shared<Ring>();
    int group = __shfl_sync(~0u, threadIdx.x / 128, 0);
    if (threadIdx.x == 0)
        ring.init(READERS);
    __syncthreads();
    if (group == READERS) {
        if (elected())
            keep_filling(ring, maps, gemm);
        return;
    }
    float sums[128] = {};
    Position at;
    for (int k = 0, last = -1; k < gemm.depth; k += TILE_COLUMNS, at.advance(gemm.stages)) {
        ring.full[at.stage].wait(at.round);
        asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
        for (int part = 0; part < TILE_COLUMNS; part += 16)
            multiply(sums, tile_descriptor(&ring.stages[at.stage].a[64 * group][part]),
                     tile_descriptor(&ring.stages[at.stage].b[0][part]));
        asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
        // This stage's MMAs run on while the one before is handed back, unless there is no other.
        await_groups<1>();
        if (gemm.stages == 1) {
            await_groups<0>();
            last = 0;
        }
        if (last >= 0 && threadIdx.x % 128 == 0)
            ring.empty[last].arrive();
        last = at.stage;
    }
    await_groups<0>();
    int row = blockIdx.y * TILE_M + threadIdx.x / 32 * 16 + threadIdx.x % 32 / 4;
    float *c = gemm.c + row * gemm.side + blockIdx.x * TILE_N + threadIdx.x % 4 * 2;
#pragma unroll
    for (int i = 0; i < 128; i += 2)
        *(float2 *)&c[i / 2 % 2 * 8 * gemm.side + i / 4 * 8] = {sums[i], sums[i + 1]};
}

int main(int argc, char **argv) {
    return run_gemm(gemm_wgmma, THREADS, Gemm(argc, argv));
}
