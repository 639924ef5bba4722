// A block-scaled CUTLASS GEMM, in which every group of elements along K has a scale of 1/2, 1 or 2.
#pragma once

#include "cutlass_gemm.cuh"

// Elements narrower than a byte are packed. CUTLASS's TF32 of 0 has a low bit set, which its
// compressor would take for a number.
template <class Element, class F> void pack(Buffer<uint8_t> &to, int count, F value) {
    constexpr int bits = cutlass::sizeof_bits<Element>::value;
    for (i64 i = 0; i < count; i++) {
        Element element(float(value(i)));
        u64 code = value(i) ? (bits_of(element) & ((1ULL << bits) - 1)) << i * bits % 8 : 0;
        for (i64 at = i * bits / 8; code; code >>= 8)
            to.host[at++] |= uint8_t(code);
    }
    CUDA(cudaMemcpy(to, to.host, to.count, cudaMemcpyDefault));
}

template <int GROUP> float scale_of(int matrix, int row, int step) {
    return ldexpf(1, entry(4 + matrix, row, step / GROUP) % 2);
}

template <class Factor, int GROUP> struct Scales : Buffer<Factor> {
    template <class Layout>
    Scales(int matrix, int rows, int k, Layout layout) : Buffer<Factor>(cute::cosize(layout)) {
        for (int i = 0; i < rows * k; i++)
            this->host[layout(i / k, i % k, 0)] = Factor(scale_of<GROUP>(matrix, i / k, i % k));
        CUDA(cudaMemcpy(this->device, this->host, this->count, cudaMemcpyDefault));
    }
};

template <class Arch, class In, class Tile, class Cluster,
          class Schedule = cutlass::gemm::collective::KernelScheduleAuto,
          class EpilogueSchedule = cutlass::epilogue::collective::EpilogueScheduleAuto>
struct Scaled {
    using Types = Collective<Arch, In, Row, Column, Tile, Cluster, Schedule, EpilogueSchedule,
                             float, cutlass::arch::OpClassBlockScaledTensorOp, 128>;
    using Kernel = typename Types::Kernel;
    using Config = typename Types::Mainloop::Sm1xxBlkScaledConfig;
    using Element = typename Types::Mainloop::ElementA;
    using Factors = Scales<typename Types::Mainloop::ElementSF, Config::SFVecSize>;

    static void check(int m, int n, int k) {
        k += -k & 127;
        auto layout_a = Config::tile_atom_to_shape_SFA(cute::make_shape(m, n, k, 1));
        auto layout_b = Config::tile_atom_to_shape_SFB(cute::make_shape(m, n, k, 1));
        Buffer<uint8_t> a(m * k), b(n * k);
        pack<Element>(a, m * k, [=](int i) { return entry(0, i / k, i % k); });
        pack<Element>(b, n * k, [=](int i) { return entry(1, i % k, i / k); });
        Factors of_a(0, m, k, layout_a), of_b(1, n, k, layout_b);
        Matrix<float, Row> c(2, m, n), d(3, m, n);
        auto rows = stride_of<typename Kernel::StrideD>(n);
        auto along_k = stride_of<typename Kernel::StrideA>(k);
        launch<typename Types::Gemm>({cutlass::gemm::GemmUniversalMode::kGemm,
                                      {m, n, k, 1},
                                      {(Element *)a.device, along_k, (Element *)b.device, along_k,
                                       of_a.device, layout_a, of_b.device, layout_b},
                                      {{2, 1}, c.device, rows, d.device, rows}});
        expect_product("D", d, m, n, k, scale_of<Config::SFVecSize>);
    }
};
