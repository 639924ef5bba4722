// Compile for sm_80, with -DVARIANT=N.
#include "cutlass_gemm.cuh"

#include <cutlass/gemm/device/gemm.h>

using cutlass::bfloat16_t;
using cutlass::gemm::GemmShape;

template <class In, class Sum, class LayoutA, class LayoutB, class Tile, class WarpTile,
          class Instruction, class Arch = cutlass::arch::Sm80>
void check(int m, int n, int k) {
    using Gemm = cutlass::gemm::device::Gemm<In, LayoutA, In, LayoutB, Sum, Row, Sum,
                                             cutlass::arch::OpClassTensorOp, Arch, Tile, WarpTile,
                                             Instruction>;
    Matrix<In, LayoutA> a(0, m, k);
    Matrix<In, LayoutB> b(1, k, n);
    Matrix<Sum, Row> c(2, m, n), d(3, m, n);
    launch<Gemm>({{m, n, k},
                  {a.device, a.pitch},
                  {b.device, b.pitch},
                  {c.device, n},
                  {d.device, n},
                  {2, 1}});
    expect_product("D", d, m, n, k, unscaled);
}

static void check_variant(int m, int n, int k) {
#if VARIANT == 0
    check<bfloat16_t, float, Row, Column, GemmShape<128, 256, 32>, GemmShape<64, 64, 32>,
          GemmShape<16, 8, 16>>(m, n, k);
    check<cutlass::tfloat32_t, float, Column, Row, GemmShape<64, 64, 16>, GemmShape<32, 32, 16>,
          GemmShape<16, 8, 8>>(m, n, k);
#elif VARIANT == 1
    check<bfloat16_t, float, Column, Row, GemmShape<64, 128, 64>, GemmShape<32, 64, 64>,
          GemmShape<16, 8, 16>>(m, n, k);
    check<cutlass::tfloat32_t, float, Row, Column, GemmShape<128, 128, 16>, GemmShape<64, 64, 16>,
          GemmShape<16, 8, 8>>(m, n, k);
    check<int8_t, int, Row, Column, GemmShape<128, 128, 64>, GemmShape<64, 64, 64>,
          GemmShape<16, 8, 32>>(m, n, k);
    check<double, double, Row, Row, GemmShape<64, 64, 16>, GemmShape<32, 32, 16>,
          GemmShape<8, 8, 4>>(m, n, k);
#elif VARIANT == 2 // for sm_89
    check<cutlass::float_e4m3_t, float, Row, Column, GemmShape<128, 64, 64>, GemmShape<64, 32, 64>,
          GemmShape<16, 8, 32>, cutlass::arch::Sm89>(m, n, k);
#endif
}

int main(int argc, char **argv) {
    return check_shape(argc, argv, check_variant);
}
