// Compile for sm_100a, with -DVARIANT=N. Variants 9 and 10 are for sm_103a, and those after them
// for sm_120a.
#include "cutlass_scaled.cuh"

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
    Scaled<Sm100, cutlass::nv_float4_t<cutlass::float_e2m1_t>, Size<256, 128, 256>, Size<2, 1, 1>>;
#elif VARIANT == 7
using Variant =
    Scaled<Sm100, cutlass::mx_float8_t<cutlass::float_e4m3_t>, Size<128, 128, 128>, Size<1, 1, 1>>;
#elif VARIANT == 8
using Variant =
    Scaled<Sm100, cutlass::mx_float4_t<cutlass::float_e2m1_t>, Size<128, 128, 256>, Size<1, 1, 1>>;
#elif VARIANT == 9
using Variant =
    Scaled<cutlass::arch::Sm103, cute::tuple<cutlass::float_e2m1_t, cutlass::float_ue4m3_t>,
           Size<128, 256, 768>, Size<1, 1, 1>,
           KernelTmaWarpSpecialized1SmBlockScaledMxNvf4UltraVs16Sm103, NoSmemWarpSpecialized1Sm>;
#elif VARIANT == 10
using Variant =
    Scaled<cutlass::arch::Sm103, cute::tuple<cutlass::float_e2m1_t, cutlass::float_ue8m0_t>,
           Size<256, 192, 768>, Size<2, 1, 1>,
           KernelTmaWarpSpecialized2SmBlockScaledMxNvf4UltraVs32Sm103, NoSmemWarpSpecialized2Sm>;
#elif VARIANT == 11
using Variant = Scaled<cutlass::arch::Sm120, cutlass::nv_float4_t<cutlass::float_e2m1_t>,
                       Size<128, 128, 128>, Size<1, 1, 1>>;
#elif VARIANT == 12
using Variant = Scaled<cutlass::arch::Sm120, cutlass::mx_float6_t<cutlass::float_e3m2_t>,
                       Size<128, 128, 128>, Size<1, 1, 1>>;
#endif

int main(int argc, char **argv) {
    return check_shape(argc, argv, Variant::check);
}
