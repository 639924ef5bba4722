// What only a wave does: cross-lane operations, operand modifiers, modes and buffers. The expected
// values follow AMD's CDNA instruction set guides.
#include "threads.cuh"

#include <cfenv>
#include <hip/hip_cooperative_groups.h>

// Lanes that are masked off, or have no source, keep -1 unless `zero` is set.
#define DPP(control, rows, banks, zero)                                                            \
    __builtin_amdgcn_update_dpp(-1, v, control, rows, banks, zero)

void between_lanes() {
    GIVES(__shfl(v, v), value(t - lane + (v & 63)));
    GIVES(__shfl_up(v, 3), lane < 3 ? v : value(t - 3));
    GIVES(__shfl_down(v, 7, 16), t % 16 + 7 > 15 ? v : value(t + 7));
    GIVES(__shfl_xor(i64(v) * v, 37), i64(value(t ^ 37)) * value(t ^ 37));
    GIVES(__builtin_amdgcn_ds_permute(4 * (lane + 5), v), value(t - lane + (lane + 59) % 64));
    GIVES(__builtin_amdgcn_ds_swizzle(v, 5 << 10 | 2 << 5 | 0x17),
          value(t / 32 * 32 + ((t & 0x17 | 2) ^ 5)));
    GIVES(__builtin_amdgcn_ds_swizzle(v, 0x801b), value(t ^ 3));
    GIVES(__builtin_amdgcn_readlane(v, 41), value(t - lane + 41));
    GIVES(lane > 9 ? __builtin_amdgcn_readfirstlane(v) : 0, lane > 9 ? value(t - lane + 10) : 0);

    GIVES(DPP(0xb1, 15, 15, false), value(t ^ 1));
    GIVES(DPP(0x103, 15, 15, false), t % 16 < 13 ? value(t + 3) : -1);
    GIVES(DPP(0x112, 15, 15, true), t % 16 >= 2 ? value(t - 2) : 0);
    GIVES(DPP(0x125, 5, 6, false),
          (5 >> lane / 16 & 6 >> t / 4 % 4 & 1) ? value(t / 16 * 16 + (t + 11) % 16) : -1);
    GIVES(DPP(0x130, 15, 15, false), lane < 63 ? value(t + 1) : -1);
    GIVES(DPP(0x13c, 15, 15, false), value(t - lane + (lane + 63) % 64));
    GIVES(DPP(0x140, 15, 15, false), value(t ^ 15));
    GIVES(DPP(0x141, 15, 15, false), value(t ^ 7));
    GIVES(DPP(0x142, 10, 15, false), lane / 16 % 2 ? value(t / 16 * 16 - 1) : -1);
    GIVES(DPP(0x143, 12, 15, false), lane >= 32 ? value(t - lane + 31) : -1);
    GIVES(DPP(0x156, 15, 15, false), value(t / 16 * 16 + 6));
    GIVES(v + __builtin_amdgcn_update_dpp(0, v, 0x111, 15, 15, true),
          v + (t % 16 ? value(t - 1) : 0));
}

void votes() {
    GIVES(__ballot(v & 1), BALLOT(w & 1));
    GIVES(t % 2 ? __ballot(v < 0) : 0, t % 2 ? BALLOT(w < 0 && u % 2) : 0);
    GIVES(!!__any(t == 70), t / 64 == 1);
    GIVES(!!__all(t != 70), t / 64 != 1);
    GIVES(__syncthreads_count(v & 1), FOLD(THREADS, 0, r + (w & 1)));
    GIVES(!!__syncthreads_and(t != 70) + 2 * !!__syncthreads_or(t == 170), 2);
}

// One instruction with the destination %0, which starts as c, and the sources %1 and %2.
#define RUN(T, text)                                                                               \
    [](T a, T b, T c) {                                                                            \
        asm volatile("s_nop 4\n" text "\ns_nop 4" : "+v"(c) : "v"(a), "v"(b) : "vcc");             \
        return c;                                                                                  \
    }(a, b, c)
#define GIVES_BITS(text, host) MATCHES(unsigned, unsigned, RUN(unsigned, text), host)
#define GIVES_FLOAT(text, host) MATCHES(float, float, RUN(float, text), host)

void modifiers() {
    GIVES_BITS("v_add_u32_sdwa %0, %1, %2 dst_sel:DWORD src0_sel:BYTE_2 src1_sel:WORD_1",
               (a >> 16 & 255) + (b >> 16));
    GIVES_BITS("v_sub_u32_sdwa %0, sext(%1), %2 dst_sel:BYTE_1 dst_unused:UNUSED_PRESERVE "
               "src0_sel:BYTE_3 src1_sel:DWORD",
               (c & ~0xff00) | ((int(a) >> 24) - b & 255) << 8);
    GIVES_BITS("v_mov_b32_sdwa %0, %1 dst_sel:BYTE_1 dst_unused:UNUSED_SEXT src0_sel:BYTE_0",
               int8_t(a) * 256);
    GIVES_BITS("v_cmp_lt_u32_sdwa vcc, %1, %2 src0_sel:BYTE_1 src1_sel:BYTE_0\nv_cndmask_b32 %0, "
               "7, %0, vcc",
               (a >> 8 & 255) < (b & 255) ? c : 7);
    GIVES_BITS("v_pk_add_u16 %0, %1, %2 op_sel:[1,0] op_sel_hi:[0,0]",
               uint16_t((a >> 16) + b) | (a + b) << 16);
    GIVES_BITS("v_mad_u16 %0, %1, %2, %1 op_sel:[1,0,0,1]", (c & 0xffff) | ((a >> 16) * b + a)
                                                                               << 16);
    GIVES_BITS("v_add_u32 %0, %1, %2 clamp", a + b < a ? ~0u : a + b);
    GIVES_BITS("v_accvgpr_write_b32 a0, %1\ns_nop 4\nv_accvgpr_read_b32 %0, a0", a);
    GIVES_FLOAT("v_fma_f32 %0, -|%1|, %2, -%0", fmaf(-fabsf(a), b, -c));
    GIVES_FLOAT("v_add_f32 %0, |%1|, |%2| clamp",
                fabsf(a) + fabsf(b) > 0 ? fminf(fabsf(a) + fabsf(b), 1) : 0);
    MATCHES(unsigned, float, __uint_as_float(RUN(unsigned, "v_cvt_off_f32_i4 %0, %1")),
            (int(a << 28) >> 28) / 16.0f);
    MATCHES(unsigned, int, __builtin_amdgcn_classf(__uint_as_float(a | 0x7f800001), 1),
            !(a >> 22 & 1));
    MATCHES(u64, int, __builtin_amdgcn_class(__longlong_as_double(a | 0x7ff0000000000001), 2),
            a >> 51 & 1);
    GIVES_FLOAT("v_fma_mix_f32 %0, %1, %2, %0", fmaf(a, b, c));

    typedef float Pair __attribute__((ext_vector_type(2)));
    MATCHES(float, float,
            __builtin_elementwise_fma(Pair{a, b}, Pair{c, c}, -Pair{b, a}).y +
                (Pair{a, b} * Pair{b, c}).x,
            fmaf(b, c, -a) + a * b);
}

#ifdef CDNA3
// Formats with no infinity, in which minus zero's bits are NaN.
static float byte_float(unsigned bits, int fraction) {
    int bias = fraction == 3 ? 8 : 16, exponent = (bits & 127) >> fraction;
    float part = bits % (1 << fraction) / float(1 << fraction);
    float size = exponent ? ldexpf(1 + part, exponent - bias) : ldexpf(part, 1 - bias);
    return bits == 128 ? NAN : bits & 128 ? -size : size;
}

static unsigned nearest_byte(float x, int fraction) {
    unsigned best = 0;
    for (unsigned bits = 1; bits < 128; bits++) {
        double halfway = (byte_float(bits - 1, fraction) + byte_float(bits, fraction)) / 2;
        if (fabsf(x) > halfway || (fabsf(x) == halfway && bits % 2 == 0))
            best = bits;
    }
    bool fits = fabsf(x) < 1.5f * byte_float(127, fraction) - byte_float(126, fraction) / 2;
    return !fits ? 128 : best && x < 0 ? best | 128 : best;
}

void eight_bit_floats() {
    MATCHES(unsigned, float, __builtin_amdgcn_cvt_f32_fp8(a, 2), byte_float(a >> 16 & 255, 3));
    MATCHES(unsigned, float, __builtin_amdgcn_cvt_f32_bf8(a, 0), byte_float(a & 255, 2));
    MATCHES(unsigned, float, __builtin_amdgcn_cvt_pk_f32_fp8(a, true)[1], byte_float(a >> 24, 3));
    MATCHES(unsigned, float, __builtin_amdgcn_cvt_pk_f32_bf8(a, false)[0], byte_float(a & 255, 2));
    MATCHES(float, unsigned, __builtin_amdgcn_cvt_pk_fp8_f32(a, b, 0x12345678, true),
            0x5678 | nearest_byte(a, 3) << 16 | nearest_byte(b, 3) << 24);
    MATCHES(float, unsigned, __builtin_amdgcn_cvt_pk_bf8_f32(a, b, 0x12345678, false),
            0x12340000 | nearest_byte(a, 2) | nearest_byte(b, 2) << 8);
}
#endif

static float in_mode(int mode, float a, float b) {
    fesetround(mode);
    volatile float x = a, y = b, sum = x + y;
    fesetround(FE_TONEAREST);
    return sum;
}

static float flushed(float x) {
    return std::fpclassify(x) == FP_SUBNORMAL ? copysignf(0, x) : x;
}

#define ADD_WITH(field, setting, usual)                                                            \
    "s_setreg_imm32_b32 hwreg(HW_REG_MODE, " #field ", 2), " #setting                              \
    "\ns_nop 4\nv_add_f32 %0, %1, %2\n"                                                            \
    "s_setreg_imm32_b32 hwreg(HW_REG_MODE, " #field ", 2), " #usual

void modes() {
    GIVES_FLOAT(ADD_WITH(0, 1, 0), in_mode(FE_UPWARD, a, b));
    GIVES_FLOAT(ADD_WITH(0, 2, 0), in_mode(FE_DOWNWARD, a, b));
    GIVES_FLOAT(ADD_WITH(0, 3, 0), in_mode(FE_TOWARDZERO, a, b));
    GIVES_FLOAT(ADD_WITH(4, 0, 3), flushed(flushed(a) + flushed(b)));
}

typedef int Quad __attribute__((ext_vector_type(4)));
__device__ Quad buffer_load(Quad buffer, int offset, int scalar_offset,
                            int flags) asm("llvm.amdgcn.raw.buffer.load.v4i32");
__device__ void buffer_store(int data, Quad buffer, int offset, int scalar_offset,
                             int flags) asm("llvm.amdgcn.raw.buffer.store.i32");

__device__ Quad describe(const int *data, int count) {
    return {int(u64(data)), int(u64(data) >> 32), 4 * count, 0x20000};
}

// Words past the end of a buffer read as 0, and stores there are dropped.
__global__ void through_buffers(const int *in, int *out) {
    Quad words = buffer_load(describe(in, 50), 4 * threadIdx.x, 0, 0);
    buffer_store(words.x + 1000 * words.w + 1, describe(out, 60), 4 * threadIdx.x, 0, 0);
}

// A vector that is indexed at run time stays in registers.
__global__ void indexed_registers(int *out, int index) {
    typedef int List __attribute__((ext_vector_type(32)));
    List list;
    for (int i = 0; i < 32; i++)
        list[i] = out[threadIdx.x] * i;
    list[index] = -1;
    out[threadIdx.x] = list[(threadIdx.x + index) % 32] + list[index + 1];
}

// How older compilers make a generic pointer to LDS.
__global__ void through_aperture(int *out) {
    __shared__ int words[LANES];
    words[threadIdx.x] = threadIdx.x;
    __syncthreads();
    u64 base = u64(__builtin_amdgcn_s_getreg(15 << 11 | 16 << 6 | 15)) << 48;
    out[threadIdx.x] =
        *(volatile int *)(base + unsigned(u64(&words[threadIdx.x ^ 9]))) - words[threadIdx.x];
}

// One lane of each wave contends; two lanes of one wave would wait for ever.
__global__ void add_under_lock(int *lock, volatile int *total) {
    if (threadIdx.x % LANES)
        return;
    while (atomicCAS(lock, 0, 1))
        __builtin_amdgcn_s_sleep(1);
    __threadfence();
    *total = *total + 1;
    __threadfence();
    atomicExch(lock, 0);
}

__global__ void rotate_across_grid(int *data) {
    cooperative_groups::grid_group grid = cooperative_groups::this_grid();
    for (int round = 0; round < 3; round++) {
        int next = data[(grid.thread_rank() + THREADS + 1) % grid.size()];
        grid.sync();
        data[grid.thread_rank()] = next;
        grid.sync();
    }
}

int main() {
    between_lanes();
    votes();
    modifiers();
    modes();
#ifdef CDNA3
    eight_bit_floats();
#endif

    Buffer<int> in(LANES, [](int i) { return i + 1; }), out(LANES);
    through_buffers<<<1, LANES>>>(in, out);
    expect("buffers", out, [](int i) {
        return i >= 60 ? 0 : (i < 50 ? i + 1 : 0) + (i < 47 ? 1000 * (i + 4) : 0) + 1;
    });
    indexed_registers<<<1, LANES>>>(in, 9);
    expect("indexed registers", in,
           [](int i) { return (i % 32 ? (i + 1) * ((i + 9) % 32) : -1) + 10 * (i + 1); });

    through_aperture<<<1, LANES>>>(out);
    expect("aperture", out, [](int i) { return (i ^ 9) - i; });

    Buffer<int> lock(1), total(1);
    add_under_lock<<<5, THREADS>>>(lock, total);
    expect("lock", total, [](int) { return 15; });

    Buffer<int> data(6 * THREADS, [](int i) { return i; });
    void *arguments[] = {&data.device};
    CUDA(hipLaunchCooperativeKernel((void *)rotate_across_grid, 6, THREADS, arguments, 0, 0));
    expect("grid sync", data, [&](int i) { return (i + 3 * (THREADS + 1)) % data.count; });
    return finish();
}
