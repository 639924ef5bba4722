// Reading and writing elements. The host defines NAME, and REAL as the type that arithmetic is in.
#pragma once

#include "sim/blas/kernels/arguments.h"

#if __CUDA_ARCH__ >= 700
#define ARGUMENT const __grid_constant__
#else
#define ARGUMENT const
#endif
#define KERNEL(threads) extern "C" __global__ void __launch_bounds__(threads) NAME

typedef REAL Real;

constexpr unsigned WHOLE_WARP = ~0u;

constexpr int smaller(int a, int b) {
    return a < b ? a : b;
}

template <class T, int COUNT> struct alignas(smaller(16, COUNT * sizeof(T))) Pack { T at[COUNT]; };

template <class To, class From> To bits_as(const From &from) {
    To to;
    memcpy(&to, &from, sizeof to);
    return to;
}

inline unsigned shared_address(const void *pointer) {
    return __cvta_generic_to_shared(pointer);
}

template <class T> struct Native {
    typedef T Bits;

    static T widen(T bits) {
        return bits;
    }
    static T narrow(Real value) {
        return value;
    }
};

template <BlasType> struct Format;
template <> struct Format<BLAS_F32> : Native<float> {};
template <> struct Format<BLAS_F64> : Native<double> {};
template <> struct Format<BLAS_I32> : Native<int> {};

template <> struct Format<BLAS_I8> : Native<signed char> {
    static Bits narrow(Real value) {
        return max(-128, min(127, __float2int_rn(value)));
    }
};

template <> struct Format<BLAS_F16> {
    typedef unsigned short Bits;

    static float widen(Bits bits) {
        float value;
        asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
        return value;
    }
    static Bits narrow(float value) {
        Bits bits;
        asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
        return bits;
    }
};

template <> struct Format<BLAS_BF16> {
    typedef unsigned short Bits;

    static float widen(Bits bits) {
        return __uint_as_float(unsigned(bits) << 16);
    }
    static Bits narrow(float value) {
        unsigned bits = __float_as_uint(value);
        return value != value ? 0x7fff : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
    }
};

#if __CUDA_ARCH__ >= 890
#define FP8_FORMAT(type, name)                                                                     \
    template <> struct Format<type> {                                                              \
        typedef unsigned char Bits;                                                                \
                                                                                                   \
        static float widen(Bits bits) {                                                            \
            unsigned halves;                                                                       \
            asm("cvt.rn.f16x2." name " %0, %1;" : "=r"(halves) : "h"((unsigned short)bits));       \
            return Format<BLAS_F16>::widen(halves);                                                \
        }                                                                                          \
        static Bits narrow(float value) {                                                          \
            unsigned short pair;                                                                   \
            asm("cvt.rn.satfinite." name ".f32 %0, %1, %1;" : "=h"(pair) : "f"(value));            \
            return pair;                                                                           \
        }                                                                                          \
    }
FP8_FORMAT(BLAS_E4M3, "e4m3x2");
FP8_FORMAT(BLAS_E5M2, "e5m2x2");
#define FP8_TYPES(action) action(BLAS_E4M3) action(BLAS_E5M2)
#else
#define FP8_TYPES(action)
#endif

template <BlasType TYPE> using Bits = typename Format<TYPE>::Bits;

// One instruction converts two 16-bit values, and at a higher rate than the one for a single value.
template <BlasType TYPE, int COUNT>
Pack<Bits<TYPE>, COUNT> narrow(const Pack<Real, COUNT> &values) {
    if constexpr (__CUDA_ARCH__ >= 800 && sizeof(Bits<TYPE>) == 2) {
        Pack<unsigned, COUNT / 2> pairs;
#pragma unroll
        for (int i = 0; i < COUNT / 2; i++) {
            float low = values.at[2 * i], high = values.at[2 * i + 1];
            if constexpr (TYPE == BLAS_F16)
                asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(pairs.at[i]) : "f"(high), "f"(low));
            else
                asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(pairs.at[i]) : "f"(high), "f"(low));
        }
        return bits_as<Pack<Bits<TYPE>, COUNT>>(pairs);
    } else {
        Pack<Bits<TYPE>, COUNT> bits;
#pragma unroll
        for (int i = 0; i < COUNT; i++)
            bits.at[i] = Format<TYPE>::narrow(values.at[i]);
        return bits;
    }
}

inline DeviceAddress address_in(const Matrix &matrix, int bytes, long long batch, long long row,
                                long long column) {
    DeviceAddress start = matrix.is_pointer_array
                              ? ((const DeviceAddress *)matrix.address)[batch]
                              : matrix.address + batch * matrix.batch_step * bytes;
    return start + (row * matrix.row_step + column * matrix.column_step) * bytes;
}

inline bool is_multiple(const void *address, int bytes) {
    return (unsigned long long)address % bytes == 0;
}

template <class T>
T *element(const Matrix &matrix, long long batch, long long row, long long column) {
    return (T *)address_in(matrix, sizeof(T), batch, row, column);
}

// Types that are known only at run time take a call, which keeps the kernels few and short.
#define ALL_TYPES(action)                                                                          \
    action(BLAS_F32) action(BLAS_F64) action(BLAS_F16) action(BLAS_BF16) action(BLAS_I32)          \
        action(BLAS_I8) FP8_TYPES(action)

__noinline__ Real read_any(DeviceAddress address, BlasType type) {
#define READ(TYPE)                                                                                 \
    if (type == TYPE)                                                                              \
        return Format<TYPE>::widen(*(Bits<TYPE> *)address);
    ALL_TYPES(READ)
    return 0;
}

__noinline__ void write_any(DeviceAddress address, BlasType type, Real value) {
#define WRITE(TYPE)                                                                                \
    if (type == TYPE)                                                                              \
        *(Bits<TYPE> *)address = Format<TYPE>::narrow(value);
    ALL_TYPES(WRITE)
}

inline Real scalar(const Matrix &matrix) {
    return matrix.address ? read_any(matrix.address, matrix.type) : Real(matrix.constant);
}
