// The less common forms of tcgen05. Tensor memory starts from a known image, one instruction acts
// on it, and all of it is compared with what the manual leads to.
#include "../../traces/tcgen05.cuh"
#include "../programs/check.cuh"

#include <cuda/ptx>
#include <vector>

namespace ptx = cuda::ptx;

enum { ROWS = 128, COLUMNS = 128, N = 64, A_AT = 96, METADATA_AT = 112 };

// Rows of 64 bytes, in the layout that has no swizzle.
struct Tile {
    uint8_t bytes[ROWS / 8][4][8][16];

    __host__ __device__ uint8_t &at(int row, int byte) {
        return bytes[row / 8][byte / 16][row % 8][byte % 16];
    }
    __device__ uint64_t descriptor() const {
        return shared_address(this) / 16 | 128 / 16 << 16 | 512ull / 16 << 32 | 1ull << 46;
    }
};

struct State {
    Tile a, b;
    uint32_t cells[ROWS][COLUMNS];
};

template <class F> __global__ void act(State *state, F instruction) {
    __shared__ alignas(128) Tile a, b;
    __shared__ uint32_t address;
    __shared__ Barrier done;
    if (threadIdx.x < 32)
        allocate_columns(&address, COLUMNS);
    if (threadIdx.x == 0) {
        a = state->a;
        b = state->b;
        done.init(1);
    }
    ptx::fence_proxy_async();
    sync_tensor_memory();
    auto &own = (float(&)[COLUMNS])state->cells[threadIdx.x];
    store_columns(address, own);
    sync_tensor_memory();
    if (threadIdx.x == 0) {
        instruction(address, a.descriptor(), b.descriptor());
        arrive_after_multiplying(done);
    }
    done.wait(0);
    sync_tensor_memory();
    load_columns(own, address);
    sync_tensor_memory();
    if (threadIdx.x < 32)
        free_columns(address, COLUMNS);
}

static int entry(int matrix, int row, int k) {
    return scramble(matrix << 20 | row << 10 | k) % 7 - 3;
}

static uint32_t code(int matrix, int row, int k) {
    return bits_of(float(entry(matrix, row, k))) >> 16;
}

// Which two of a group of four elements are stored.
static int choice(int lane, int group) {
    static const int choices[] = {0x4, 0x8, 0xc, 0x9, 0xd, 0xe};
    return choices[scramble(lane << 8 | group) % 6];
}

// A and B are BF16. Tensor memory has sums, another A, and in its second column of metadata the
// choices for each lane.
static State initial() {
    State state = {};
    for (int row = 0; row < ROWS; row++) {
        for (int i = 0; i < 64; i++) {
            state.a.at(row, i) = code(0, row, i / 2) >> i % 2 * 8;
            state.b.at(row, i) = code(1, row, i / 2) >> i % 2 * 8;
            state.cells[row][i] = bits_of(float(entry(2, row, i)));
        }
        for (int i = 0; i < 8; i++) {
            state.cells[row][A_AT + i] = code(3, row, 2 * i) | code(3, row, 2 * i + 1) << 16;
            state.cells[row % 8 + i / 4 * 8 + row / 16 * 16][METADATA_AT + 1] |=
                choice(row, i) << (row / 8 % 2 * 16 + i % 4 * 4);
        }
    }
    return state;
}

template <class Device, class Host> void check(const char *what, Device instruction, Host change) {
    State wanted = initial();
    Buffer<uint32_t> actual(sizeof wanted / 4, [&](int i) { return ((uint32_t *)&wanted)[i]; });
    act<<<1, ROWS>>>((State *)actual.device, instruction);
    change(wanted);
    expect(what, actual, [&](int i) { return ((uint32_t *)&wanted)[i]; });
}

#define CHECK(text, form, extra, ...)                                                              \
    check(                                                                                         \
        text,                                                                                      \
        [] __device__(uint32_t at, uint64_t a, uint64_t b) {                                       \
            asm volatile(text ";" ::"r"(at), "l"(a), "l"(b), "r"(form), "r"(at + A_AT),            \
                         "r"(at + METADATA_AT), "l"(extra));                                       \
        },                                                                                         \
        [](State &s) { __VA_ARGS__; })

static void add(State &state, int lane, int column, int matrix, int row, int b_row, bool sparse) {
    float sum = entry(2, lane, column);
    for (int i = 0; i < 16; i++)
        sum += entry(matrix, row, i) *
               entry(1, b_row, sparse ? i / 2 * 4 + (choice(lane, i / 2) >> i % 2 * 2 & 3) : i);
    state.cells[lane][column] = bits_of(sum);
}

static void shift(State &state) {
    for (int lane = 0; lane < ROWS; lane++) {
        if (lane % 32 != 31)
            memcpy(&state.cells[lane][A_AT], &state.cells[lane + 1][A_AT], 32);
    }
}

static void decompress(State &state, int bits) {
    for (int i = 0; i < ROWS * 16; i++) {
        unsigned __int128 packed;
        memcpy(&packed, &state.b.at(i / 16, 0), sizeof packed);
        ((uint8_t *)state.cells[i / 16])[i % 16] = (packed >> i % 16 * bits) % (1 << bits)
                                                   << (6 - bits);
    }
}

#define EACH(rows, columns)                                                                        \
    for (int m = 0; m < rows; m++)                                                                 \
        for (int n = 0; n < columns; n++)
constexpr uint32_t SPARSE_IN_SECOND_COLUMN = 4 | 1;

// The manual's fourth example of a mask of zero columns, which also shifts B by two.
constexpr uint64_t MASK =
    2ull << 56 | 3ull << 48 | 2ull << 40 | 1ull << 39 | 3ull << 32 | 0x01020100;
static bool is_masked(int n) {
    static const uint16_t masks[] = {0b1100001110000111, 0b1110000111000011, 0b0000111000011100,
                                     0b0001110000111000};
    return masks[n / 16] >> n % 16 & 1;
}

static void check_mmas() {
    CHECK("tcgen05.mma.ws.cta_group::1.kind::f16.collector::b1::fill [%0], %1, %2, %3, 1",
          bf16_form(64, N), 0ull, EACH(64, N) add(s, m + n / 32 * 64, n % 32, 0, m, n, false));
    CHECK("tcgen05.mma.ws.cta_group::1.kind::f16 [%0], %1, %2, %3, 1, %6",
          bf16_form(32, N) | 1u << 30, MASK,
          EACH(32, N) if (!is_masked(n)) add(s, m + n / 16 * 32, n % 16, 0, m, n + 2, false));
    CHECK("tcgen05.mma.sp.cta_group::1.kind::f16 [%0], [%4], %2, [%5], %3, 1",
          bf16_form(128, N) | SPARSE_IN_SECOND_COLUMN, 0ull,
          EACH(128, N) add(s, m, n, 3, m, n, true));
    CHECK("tcgen05.mma.sp.cta_group::1.kind::f16 [%0], %1, %2, [%5], %3, 1",
          bf16_form(64, N) | SPARSE_IN_SECOND_COLUMN, 0ull,
          EACH(64, N) add(s, m / 16 * 32 + m % 16, n, 0, m, n, true));
    CHECK("tcgen05.mma.cta_group::1.kind::f16.ashift [%0], [%4], %2, %3, 1", bf16_form(128, N),
          0ull, EACH(128, N) add(s, m, n, 3, m, n, false);
          shift(s));
}

static void check_moves() {
    CHECK("tcgen05.shift.cta_group::1.down [%4]", 0, 0ull, shift(s));
    CHECK("tcgen05.cp.cta_group::1.4x256b [%0 + 0x1f0000], %2", 0, 0ull,
          EACH(4, 32)((uint8_t *)s.cells[32 * m + 31])[n] = s.b.at(m, n));
    CHECK("tcgen05.cp.cta_group::1.128x128b.b8x16.b4x16_p64 [%0], %2", 0, 0ull, decompress(s, 4));
    CHECK("tcgen05.cp.cta_group::1.128x128b.b8x16.b6x16_p32 [%0], %2", 0, 0ull, decompress(s, 6));
}

#define REDUCE(i, how)                                                                             \
    asm volatile("tcgen05.ld.red.sync.aligned.32x32b.x4." how " {%0, %1, %2, %3}, %4, [%5];"       \
                 "tcgen05.wait::ld.sync.aligned;"                                                  \
                 : "=f"(words[0]), "=f"(words[1]), "=f"(words[2]), "=f"(words[3]),                 \
                   "=f"(out[8 * threadIdx.x + i])                                                  \
                 : "r"(own_lanes(address)))

// Before sm_103 it only shows the last word. Columns that were not written must be 0, whatever the
// block before left.
static __global__ void reduce(float *out) {
    __shared__ uint32_t address;
    allocate_columns(&address, 32);
    sync_tensor_memory();
    float words[16];
    load_columns(words, address);
    out[8 * threadIdx.x + 6] += words[1];
    float given[16] = {-5, threadIdx.x - 8.0f, threadIdx.x == 3 ? NAN : 2, -1.5f};
    store_columns(address, given);
    sync_tensor_memory();
    load_columns(words, address);
#if __CUDA_ARCH__ == 1030
    REDUCE(0, "max.f32");
    REDUCE(1, "min.abs.f32");
    REDUCE(2, "max.abs.NaN.f32");
    REDUCE(3, "max.u32");
    REDUCE(4, "min.s32");
#endif
    out[8 * threadIdx.x + 7] = words[3];
    sync_tensor_memory();
    free_columns(address, 32);
}

static void check_reductions() {
    cudaFuncAttributes attributes;
    CUDA(cudaFuncGetAttributes(&attributes, reduce));
    Buffer<float> out(8 * 32);
    reduce<<<600, 32>>>(out);
    expect("reductions", out, [&](int i) {
        float x = i / 8 - 8.0f, y = i / 8 == 3 ? NAN : 2;
        const float wanted[] = {fmaxf(fmaxf(x, y), -1.5f),
                                fminf(fabsf(x), 1.5f),
                                y * 0 + fmaxf(fabsf(x), 5),
                                fminf(x, -5),
                                x == -1 ? x : -1.5f,
                                0,
                                0,
                                -1.5f};
        return attributes.binaryVersion == 103 || i % 8 == 7 ? wanted[i % 8] : 0;
    });
}

int main() {
    check_mmas();
    check_moves();
    check_reductions();
    return finish();
}
