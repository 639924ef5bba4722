// Compile for sm_100a, with -DVARIANT=N.
#include "cutlass_gemm.cuh"

using namespace cutlass::gemm;
using namespace cutlass::epilogue;
using cutlass::bfloat16_t;
using cutlass::arch::Sm100;
template <class In, class A, class B, class Tile, class Cluster, class Out = float>
using OneSm = Collective<Sm100, In, A, B, Tile, Cluster, KernelTmaWarpSpecialized1SmSm100,
                         TmaWarpSpecialized1Sm, Out>;
template <class In, class A, class B, class Tile, class Cluster, class Out = float>
using TwoSms = Collective<Sm100, In, A, B, Tile, Cluster, KernelTmaWarpSpecialized2SmSm100,
                          TmaWarpSpecialized2Sm, Out>;

// Every group of elements along K has a scale of 1/2, 1 or 2.
template <class In, class Tile, class Cluster> struct Scaled {
    using Types = Collective<Sm100, In, Row, Column, Tile, Cluster,
                             cutlass::gemm::collective::KernelScheduleAuto,
                             cutlass::epilogue::collective::EpilogueScheduleAuto, float,
                             cutlass::arch::OpClassBlockScaledTensorOp, 32>;
    using Kernel = typename Types::Kernel;
    using Config = typename Types::Mainloop::Sm1xxBlkScaledConfig;
    using Element = typename In::DataType;
    using Factor = typename In::ScaleFactorType;

    static float scale(int matrix, int row, int step) {
        return ldexpf(1, entry(4 + matrix, row, step / Config::SFVecSize) % 2);
    }

    template <class Layout> struct Operand {
        Buffer<uint8_t> elements;
        Buffer<Factor> factors;

        Operand(int matrix, int rows, int k, Layout layout)
            : elements(rows * k), factors(cute::cosize(layout)) {
            constexpr int bits = cutlass::sizeof_bits<Element>::value;
            for (int i = 0; i < rows * k; i++) {
                Element value(float(matrix ? entry(1, i % k, i / k) : entry(0, i / k, i % k)));
                elements.host[i * bits / 8] |= (value.storage & ((1 << bits) - 1)) << i * bits % 8;
                factors.host[layout(i / k, i % k, 0)] = Factor(scale(matrix, i / k, i % k));
            }
            CUDA(cudaMemcpy(elements, elements.host, elements.count, cudaMemcpyDefault));
            CUDA(cudaMemcpy(factors, factors.host, factors.count, cudaMemcpyDefault));
        }
    };

    static void check(int m, int n, int k) {
        k += -k & 31;
        auto layout_a = Config::tile_atom_to_shape_SFA(cute::make_shape(m, n, k, 1));
        auto layout_b = Config::tile_atom_to_shape_SFB(cute::make_shape(m, n, k, 1));
        Operand<decltype(layout_a)> a(0, m, k, layout_a);
        Operand<decltype(layout_b)> b(1, n, k, layout_b);
        Matrix<float, Row> c(2, m, n), d(3, m, n);
        auto rows = stride_of<typename Kernel::StrideD>(n);
        auto along_k = stride_of<typename Kernel::StrideA>(k);
        launch<typename Types::Gemm>(
            {GemmUniversalMode::kGemm,
             {m, n, k, 1},
             {(Element *)a.elements.device, along_k, (Element *)b.elements.device, along_k,
              a.factors.device, layout_a, b.factors.device, layout_b},
             {{2, 1}, c.device, rows, d.device, rows}});
        expect_product("D", d, m, n, k, scale);
    }
};

#if VARIANT == 0
using Variant = TwoSms<bfloat16_t, Row, Column, Size<256, 256, 64>, Size<2, 1, 1>>;
#elif VARIANT == 1
using Variant = OneSm<bfloat16_t, Column, Row, Size<64, 128, 64>, Size<1, 2, 1>, bfloat16_t>;
#elif VARIANT == 2
using Variant = TwoSms<cutlass::tfloat32_t, Column, Row, Size<128, 128, 32>, Size<2, 2, 1>>;
#elif VARIANT == 3
using Variant = OneSm<cutlass::float_e4m3_t, Row, Row, Size<128, 128, 128>, Size<2, 1, 1>>;
#elif VARIANT == 4
using Variant = OneSm<cutlass::tfloat32_t, Row, Column, Size<128, 64, 16>, Size<1, 1, 1>>;
#elif VARIANT == 5
using Variant = TwoSms<int8_t, Column, Column, Size<256, 64, 64>, Size<4, 1, 1>, int>;
#elif VARIANT == 6
using Variant =
    Scaled<cutlass::nv_float4_t<cutlass::float_e2m1_t>, Size<256, 128, 256>, Size<2, 1, 1>>;
#elif VARIANT == 7
using Variant =
    Scaled<cutlass::mx_float8_t<cutlass::float_e4m3_t>, Size<128, 128, 128>, Size<1, 1, 1>>;
#elif VARIANT == 8
using Variant =
    Scaled<cutlass::mx_float4_t<cutlass::float_e2m1_t>, Size<128, 128, 256>, Size<1, 1, 1>>;
#endif

int main(int argc, char **argv) {
    return check_shape(argc, argv, Variant::check);
}
