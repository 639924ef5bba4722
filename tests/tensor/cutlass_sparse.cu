// GEMMs whose A is sparse, and is compressed by CUTLASS's own kernel. Compile for sm_100a, with
// -DVARIANT=N; variant 4 is for sm_90a, and 5 for sm_120a.
#include "cutlass_scaled.cuh"

#include <cutlass/transform/device/transform_universal_adapter.hpp>
#include <cutlass/transform/kernel/sparse_gemm_compressor.hpp>

using namespace cutlass::gemm;
using namespace cutlass::epilogue;
using cutlass::arch::OpClassBlockScaledSparseTensorOp;
using cutlass::arch::OpClassSparseTensorOp;
using cutlass::arch::Sm100;

template <class Arch, class In, class Tile, class Cluster, class Schedule, class EpilogueSchedule,
          class Class = OpClassSparseTensorOp>
struct Sparse {
    static constexpr bool is_scaled = !std::is_same_v<Class, OpClassSparseTensorOp>;
    using Types = Collective<Arch, In, Row, Column, Tile, Cluster, Schedule, EpilogueSchedule,
                             float, Class, 256>;
    using Kernel = typename Types::Kernel;
    using Mainloop = typename Types::Mainloop;
    using Element = typename Mainloop::ElementA;
    using Config = typename Mainloop::SparseConfig;
    using Problem = cute::Shape<int, int, int, int>;
    using Compressor = cutlass::transform::device::TransformUniversalAdapter<
        cutlass::transform::kernel::StructuredSparseCompressor<Problem, Element, Row, Config,
                                                               Arch>>;
    static constexpr int BITS = cutlass::sizeof_bits<Element>::value;

    // 1 for an element of A that is stored, and 0 for the others.
    static float kept(int matrix, int row, int step) {
        static const int patterns[] = {3, 12, 5, 6, 9, 10};
        int quarter = BITS == 32 ? 2 * step : BITS == 4 ? step / 2 : step;
        u64 random = scramble(u64(row) << 20 | quarter / 4);
        return matrix || patterns[random % (BITS == 32 ? 2 : 6)] >> quarter % 4 & 1;
    }

    static void check(int m, int n, int k) {
        k += -k & 255;
        Problem problem{m, n, k, 1};
        Buffer<uint8_t> dense(4 * m * k), a(4 * m * k), b(4 * n * k), metadata(2 * m * k);
        pack<Element>(dense, m * k,
                      [=](int i) { return kept(0, i / k, i % k) ? entry(0, i / k, i % k) : 0; });
        pack<Element>(b, n * k, [=](int i) { return entry(1, i % k, i / k); });
        auto along_k = stride_of<typename Kernel::StrideB>(k);
        typename Compressor::Arguments compression{
            problem, {dense.device, along_k, a.device, metadata.device}};
        compression.hw_info.sm_count = 4;
        launch<Compressor>(compression);
        Matrix<float, Row> c(2, m, n), d(3, m, n);
        auto rows = stride_of<typename Kernel::StrideD>(n);
        typename Types::Gemm::Arguments arguments{
            GemmUniversalMode::kGemm,
            problem,
            {(Element *)a.device, Config::fill_layoutA(problem), (Element *)b.device, along_k,
             metadata.device, Config::fill_layoutE(problem)},
            {{2, 1}, c.device, rows, d.device, rows}};
        if constexpr (is_scaled) {
            using Scaling = typename Mainloop::Sm1xxBlkScaledConfig;
            auto &inputs = arguments.mainloop;
            inputs.layout_SFA = Scaling::tile_atom_to_shape_SFA(problem);
            inputs.layout_SFB = Scaling::tile_atom_to_shape_SFB(problem);
            Scales<typename Mainloop::ElementSF, Scaling::SFVecSize> of_a(0, m, k,
                                                                          inputs.layout_SFA),
                of_b(1, n, k, inputs.layout_SFB);
            inputs.ptr_SFA = of_a;
            inputs.ptr_SFB = of_b;
            launch<typename Types::Gemm>(arguments);
            expect_product("D", d, m, n, k, [](int matrix, int row, int step) {
                return kept(matrix, row, step) * scale_of<Scaling::SFVecSize>(matrix, row, step);
            });
        } else {
            launch<typename Types::Gemm>(arguments);
            expect_product("D", d, m, n, k, kept);
        }
    }
};

#if VARIANT == 0
using Variant = Sparse<Sm100, cutlass::half_t, Size<256, 128, 128>, Size<2, 1, 1>,
                       KernelSparseTmaWarpSpecialized2SmSm100, TmaWarpSpecialized2Sm>;
#elif VARIANT == 1
using Variant = Sparse<Sm100, cutlass::tfloat32_t, Size<128, 128, 64>, Size<1, 1, 1>,
                       KernelSparseTmaWarpSpecialized1SmSm100, TmaWarpSpecialized1Sm>;
#elif VARIANT == 2
using Variant = Sparse<Sm100, cutlass::float_e4m3_t, Size<128, 128, 128>, Size<1, 1, 1>,
                       KernelSparseTmaWarpSpecialized1SmSm100, TmaWarpSpecialized1Sm>;
#elif VARIANT == 3
using Variant = Sparse<Sm100, cutlass::nv_float4_t<cutlass::float_e2m1_t>, Size<128, 128, 256>,
                       Size<1, 1, 1>, KernelSparseTmaWarpSpecialized1SmNvf4Sm100,
                       TmaWarpSpecialized1SmNvf4, OpClassBlockScaledSparseTensorOp>;
#elif VARIANT == 4
using Variant = Sparse<cutlass::arch::Sm90, cutlass::half_t, Size<128, 128, 128>, Size<1, 2, 1>,
                       KernelTmaWarpSpecialized, TmaWarpSpecialized>;
#elif VARIANT == 5
using Variant = Sparse<cutlass::arch::Sm120, cutlass::nv_float4_t<cutlass::float_e2m1_t>,
                       Size<128, 128, 256>, Size<1, 1, 1>, KernelSparseTmaWarpSpecializedNvf4Sm120,
                       SparseTmaWarpSpecializedCooperativeSm120, OpClassBlockScaledSparseTensorOp>;
#endif

int main(int argc, char **argv) {
    return check_shape(argc, argv, Variant::check);
}
