#include "isa/matrix.h"

#include "sim/base/bits.h"
#include "sim/base/vectors.h"

#include <math.h>
#include <string.h>

typedef float Eight __attribute__((vector_size(32), aligned(4), may_alias));

// Sixteen rows by four columns at a time, which fills the host's registers. The products of inputs
// are exact, so that fusing the additions would change nothing.
VECTORISED void multiply_factors(const Factor *a, const Factor *b, size_t m, size_t n, size_t k,
                                 float *products) {
    for (size_t row = 0; row < m; row += MMA_ROW_GROUP) {
        float strip[MAX_MMA_K][MMA_ROW_GROUP];
        for (size_t i = 0; i < MMA_ROW_GROUP; i++) {
            for (size_t step = 0; step < k; step++)
                strip[step][i] = a->values[(row + i) * a->stride + step * a->k_stride];
        }
        for (size_t column = 0; column < n; column += 4) {
            Eight sums[4][2] = {{{0}}};
            const float *from = b->values + column * b->stride;
            for (size_t step = 0; step < k; step++, from += b->k_stride) {
                const Eight *halves = (const Eight *)strip[step];
#pragma GCC unroll 4
                for (size_t j = 0; j < 4; j++) {
                    sums[j][0] += halves[0] * from[j * b->stride];
                    sums[j][1] += halves[1] * from[j * b->stride];
                }
            }
#pragma GCC unroll 4
            for (size_t j = 0; j < 4; j++) {
                Eight *to = (Eight *)(products + (column + j) * m + row);
                to[0] = sums[j][0];
                to[1] = sums[j][1];
            }
        }
    }
}
