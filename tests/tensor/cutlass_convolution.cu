// A convolution by CUTLASS, which loads its input and stores its result with im2col copies. Compile
// for sm_90a with -DVARIANT=0, or for sm_100a with -DVARIANT=1.
#include "cutlass_inputs.cuh"

#include <cutlass/conv/collective/collective_builder.hpp>
#include <cutlass/conv/device/conv_universal_adapter.hpp>
#include <cutlass/conv/kernel/conv_universal.hpp>

using cutlass::half_t;
using cutlass::arch::OpClassTensorOp;
using Layout = cutlass::layout::TensorNHWC;
constexpr auto FORWARD = cutlass::conv::Operator::kFprop;

#if VARIANT == 0
using Arch = cutlass::arch::Sm90;
using Tile = cute::Shape<Int<64>, Int<64>, cute::Shape<Int<64>>>;
using Cluster = Size<1, 2, 1>;
using EpilogueSchedule = cutlass::epilogue::TmaWarpSpecialized;
#else
using Arch = cutlass::arch::Sm100;
using Tile = cute::Shape<Int<256>, Int<64>, cute::Shape<Int<64>>>;
using Cluster = Size<2, 1, 1>;
using EpilogueSchedule = cutlass::epilogue::collective::EpilogueScheduleAuto;
#endif

using Epilogue = cutlass::epilogue::collective::CollectiveBuilder<
    Arch, OpClassTensorOp, Tile, Cluster, cutlass::epilogue::collective::EpilogueTileAuto, float,
    float, float, Layout, 4, float, Layout, 4, EpilogueSchedule>::CollectiveOp;
using Mainloop = cutlass::conv::collective::CollectiveBuilder<
    Arch, OpClassTensorOp, FORWARD, half_t, Layout, 8, half_t, Layout, 8, float, Tile, Cluster,
    cutlass::conv::collective::StageCountAutoCarveout<sizeof(Epilogue::SharedStorage)>,
    cutlass::conv::collective::KernelScheduleAuto>::CollectiveOp;
using Problem = cutlass::conv::ConvProblemShape<FORWARD, 2>;
using Kernel = cutlass::conv::kernel::ConvUniversal<Problem, Mainloop, Epilogue>;

enum { IMAGES = 3, HEIGHT = 13, WIDTH = 17, CHANNELS = 72, FILTERS = 96, TAPS = 3 };

static void check(int padding, int stride, int dilation) {
    Problem problem(cutlass::conv::Mode::kCrossCorrelation, {IMAGES, HEIGHT, WIDTH, CHANNELS},
                    {FILTERS, TAPS, TAPS, CHANNELS}, {padding, 1}, {padding, 0}, {stride, 1},
                    {1, dilation}, 1);
    int rows = problem.shape_C[1], columns = problem.shape_C[2];
    Matrix<half_t, Row> input(0, IMAGES * HEIGHT * WIDTH, CHANNELS),
        filters(1, FILTERS * TAPS * TAPS, CHANNELS);
    Matrix<float, Row> c(2, IMAGES * rows * columns, FILTERS),
        d(3, IMAGES * rows * columns, FILTERS);
    Kernel::StrideD strides{};
    cute::get<0>(strides) = {FILTERS, columns * FILTERS, rows * columns * FILTERS};
    launch<cutlass::conv::device::ConvUniversalAdapter<Kernel>>(
        {problem, {input.device, filters.device}, {{2, 1}, c.device, strides, d.device, strides}});
    expect("D", d, [&](int i) {
        int pixel = i / FILTERS, image = pixel / columns / rows, sum = 0;
        for (int tap = 0; tap < TAPS * TAPS; tap++) {
            int y = pixel / columns % rows * stride - padding + tap / TAPS;
            int x = pixel % columns - 1 + tap % TAPS * dilation;
            for (int k = 0; y >= 0 && y < HEIGHT && x >= 0 && x < WIDTH && k < CHANNELS; k++)
                sum += entry(0, (image * HEIGHT + y) * WIDTH + x, k) *
                       entry(1, i % FILTERS * TAPS * TAPS + tap, k);
        }
        return float(2 * sum + entry(2, pixel, i % FILTERS));
    });
}

int main() {
    check(1, 1, 1);
    check(0, 2, 1);
    check(2, 3, 2);
    return finish();
}
