// A CUTLASS GEMM on small whole numbers, checked exactly against the host. CUTLASS shares no
// reading of the instructions with lanesim, so it is the judge of what they mean.
#pragma once

#include "cutlass_inputs.cuh"

#include <cutlass/gemm/collective/collective_builder.hpp>
#include <cutlass/gemm/device/gemm_universal_adapter.h>
#include <cutlass/gemm/kernel/gemm_universal.hpp>
#include <vector>

// D = 2 A B + C, in rows.
template <class T, class Scale>
void expect_product(const char *what, Buffer<T> &d, int m, int n, int k, Scale scale) {
    std::vector<float> a(m * k), b(n * k);
    for (int i = 0; i < m * k; i++)
        a[i] = entry(0, i / k, i % k) * scale(0, i / k, i % k);
    for (int i = 0; i < n * k; i++)
        b[i] = entry(1, i % k, i / k) * scale(1, i / k, i % k);
    expect(what, d, [&](int i) {
        float sum = 0;
        for (int step = 0; step < k; step++)
            sum += a[i / n * k + step] * b[i % n * k + step];
        return T(2 * sum + entry(2, i / n, i % n));
    });
}

static float unscaled(int, int, int) {
    return 1;
}

template <class Stride> Stride stride_of(int pitch) {
    Stride stride{};
    if constexpr (cute::is_static_v<std::decay_t<decltype(cute::get<0>(stride))>>)
        cute::get<1>(stride) = pitch;
    else
        cute::get<0>(stride) = pitch;
    return stride;
}

// Hopper's and Blackwell's kernels. `In` may be a pair of a type and that of its scales.
template <class Arch, class In, class LayoutA, class LayoutB, class Tile, class Cluster,
          class Schedule = cutlass::gemm::collective::KernelScheduleAuto,
          class EpilogueSchedule = cutlass::epilogue::collective::EpilogueScheduleAuto,
          class Out = float, class Class = cutlass::arch::OpClassTensorOp,
          int ALIGNMENT = 16 / sizeof(In)>
struct Collective {
    using Sum = std::conditional_t<std::is_integral_v<In>, int, float>;
    using Epilogue = typename cutlass::epilogue::collective::CollectiveBuilder<
        Arch, Class, Tile, Cluster, cutlass::epilogue::collective::EpilogueTileAuto, Sum, Sum, Out,
        Row, 16 / sizeof(Out), Out, Row, 16 / sizeof(Out), EpilogueSchedule>::CollectiveOp;
    using Mainloop = typename cutlass::gemm::collective::CollectiveBuilder<
        Arch, Class, In, LayoutA, ALIGNMENT, In, LayoutB, ALIGNMENT, Sum, Tile, Cluster,
        cutlass::gemm::collective::StageCountAutoCarveout<sizeof(typename Epilogue::SharedStorage)>,
        Schedule>::CollectiveOp;
    using Kernel =
        cutlass::gemm::kernel::GemmUniversal<cute::Shape<int, int, int, int>, Mainloop, Epilogue>;
    using Gemm = cutlass::gemm::device::GemmUniversalAdapter<Kernel>;

    static void check(int m, int n, int k) {
        Matrix<In, LayoutA> a(0, m, k);
        Matrix<In, LayoutB> b(1, k, n);
        Matrix<Out, Row> c(2, m, n), d(3, m, n);
        auto rows = stride_of<typename Kernel::StrideD>(n);
        launch<Gemm>({cutlass::gemm::GemmUniversalMode::kGemm,
                      {m, n, k, 1},
                      {a.device, stride_of<typename Kernel::StrideA>(a.pitch), b.device,
                       stride_of<typename Kernel::StrideB>(b.pitch)},
                      {{2, 1}, c.device, rows, d.device, rows}});
        expect_product("D", d, m, n, k, unscaled);
    }
};

// With no arguments, a shape whose edges are ragged for every tile; else M, N and K.
template <class Check> int check_shape(int argc, char **argv, Check check) {
    if (argc == 4)
        check(atoi(argv[1]), atoi(argv[2]), atoi(argv[3]));
    else
        check(592, 560, 624);
    return finish();
}
