// Compile for sm_90a, with -DVARIANT=N.
#include "cutlass_gemm.cuh"

using namespace cutlass::gemm;
using namespace cutlass::epilogue;
using cutlass::bfloat16_t;
template <class... Parameters> using Hopper = Collective<cutlass::arch::Sm90, Parameters...>;

#if VARIANT == 0
using Variant = Hopper<bfloat16_t, Column, Row, Size<64, 128, 64>, Size<2, 2, 1>,
                       KernelTmaWarpSpecializedPingpong, TmaWarpSpecialized, bfloat16_t>;
#elif VARIANT == 1
using Variant = Hopper<bfloat16_t, Row, Column, Size<128, 256, 64>, Size<2, 1, 1>,
                       KernelTmaWarpSpecializedCooperative, TmaWarpSpecializedCooperative>;
#elif VARIANT == 2
using Variant = Hopper<cutlass::tfloat32_t, Row, Column, Size<128, 128, 16>, Size<1, 2, 1>,
                       KernelTmaWarpSpecialized, NoSmemWarpSpecialized>;
#elif VARIANT == 3 // A comes from registers, and B is transposed in shared memory
using Variant = Hopper<cutlass::tfloat32_t, Column, Row, Size<128, 128, 32>, Size<1, 1, 1>,
                       KernelTmaWarpSpecializedCooperative, TmaWarpSpecializedCooperative>;
#elif VARIANT == 4
using Variant = Hopper<cutlass::float_e4m3_t, Row, Column, Size<128, 128, 128>, Size<1, 2, 1>,
                       KernelTmaWarpSpecializedCooperative, TmaWarpSpecializedCooperative>;
#elif VARIANT == 5
using Variant = Hopper<cutlass::half_t, Column, Column, Size<64, 64, 32>, Size<1, 1, 1>,
                       KernelCpAsyncWarpSpecialized, NoSmemWarpSpecialized>;
#elif VARIANT == 6
using Variant = Hopper<int8_t, Row, Column, Size<64, 64, 64>, Size<4, 1, 1>, KernelTma,
                       NoSmemWarpSpecialized, int>;
#elif VARIANT == 7
using Variant = Hopper<bfloat16_t, Row, Row, Size<64, 96, 32>, Size<1, 1, 1>,
                       KernelTmaWarpSpecialized, NoSmemWarpSpecialized>;
#endif

int main(int argc, char **argv) {
    return check_shape(argc, argv, Variant::check);
}
