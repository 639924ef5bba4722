// What all the drivers of CUTLASS share.
#pragma once

#include "../programs/check.cuh"

#include <cutlass/cutlass.h>
#include <cutlass/epilogue/collective/collective_builder.hpp>

using cute::Int;
using Row = cutlass::layout::RowMajor;
using Column = cutlass::layout::ColumnMajor;
template <int M, int N, int K> using Size = cute::Shape<Int<M>, Int<N>, Int<K>>;

// From -3 to 3, which every type holds exactly.
static int entry(int matrix, int row, int column) {
    return scramble(u64(matrix) << 40 | u64(row) << 20 | column) % 7 - 3;
}

template <class T, class Layout> struct Matrix : Buffer<T> {
    static constexpr bool by_rows = std::is_same_v<Layout, Row>;
    int pitch;

    Matrix(int name, int rows, int columns)
        : Buffer<T>(rows * columns,
                    [=](int i) {
                        return T(by_rows ? entry(name, i / columns, i % columns)
                                         : entry(name, i % rows, i / rows));
                    }),
          pitch(by_rows ? columns : rows) {
    }
};

template <class Gemm> void launch(const typename Gemm::Arguments &arguments) {
    Gemm gemm;
    Buffer<char> workspace(Gemm::get_workspace_size(arguments) + 1);
    EXPECT(gemm.can_implement(arguments) == cutlass::Status::kSuccess);
    EXPECT(gemm(arguments, workspace.device) == cutlass::Status::kSuccess);
}
