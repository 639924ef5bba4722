#include "tests/ptx/product.h"

#include <math.h>

enum { PIECE = 16, LINE = 128, HALVES = 9, B_AT = 20 << 10 };

unsigned stored_k(const Product *product, unsigned operand) {
    return product->k >> (operand == A && product->is_sparse);
}

double value_of(const Scalar *scalar, uint64_t code) {
    float single = 0;
    memcpy(&single, &code, sizeof single);
    return scalar->kind == 's'   ? (double)sign_extend(code, scalar->bits)
           : scalar->kind != 'f' ? (double)code
           : scalar->bits == 32  ? single
                                 : (double)decode(scalar, code);
}

// The general function is too slow for so many sums.
static uint64_t code_of(const Scalar *scalar, double value) {
    float single = (float)value;
    uint32_t code = 0;
    memcpy(&code, &single, sizeof code);
    return scalar->bits == 32 ? code : encode(scalar, value, 'n');
}

// Where along K a stored element of a sparse A belongs.
static unsigned dense_place(const Product *product, unsigned row, unsigned k) {
    if (product->bits == 32)
        return 2 * k + (product->choices[row][k] == 0xe);
    unsigned unit = product->bits == 4 ? 2 : 1;
    unsigned chunk = k / unit / 2;
    return (4 * chunk + (product->choices[row][chunk] >> k / unit % 2 * 2 & 3)) * unit + k % unit;
}

static void choose_factor(Trial *t, Product *product, unsigned operand) {
    static const uint8_t choices[] = {0x4, 0xe, 0x8, 0xc, 0x9, 0xd};
    const Scalar *scalar = product->inputs[operand];
    bool is_sparse = operand == A && product->is_sparse;
    uint64_t codes[HALVES];
    for (unsigned i = 0; scalar->kind == 'f' && i < HALVES; i++)
        codes[i] = encode(scalar, i / 2.0 - 2, 'n');
    for (unsigned row = 0; row < product->rows[operand]; row++) {
        double *values = memset(product->values[operand][row], 0, product->k * sizeof *values);
        for (unsigned i = 0; is_sparse && i < MOST_CHUNKS; i++)
            product->choices[row][i] =
                choices[pick(t, product->bits == 32 ? 2 : COUNT_OF(choices))];
        for (unsigned k = 0; k < stored_k(product, operand); k++) {
            unsigned drawn = pick(t, scalar->kind == 'f' ? HALVES : 1U << scalar->bits);
            product->codes[operand][row][k] = scalar->kind == 'f' ? codes[drawn] : drawn;
            values[is_sparse ? dense_place(product, row, k) : k] =
                scalar->kind == 'f' ? drawn / 2.0 - 2 : value_of(scalar, drawn);
        }
    }
}

Product *new_product(Trial *t, const unsigned *rows, unsigned k, const Scalar *const *inputs,
                     unsigned bits) {
    static Product product;
    product.k = k;
    product.bits = bits;
    product.is_sparse = names(t, "sp");
    product.saturates = names(t, "satfinite");
    product.xors = names(t, "xor");
    product.is_negated = false;
    for (unsigned operand = A; operand <= B; operand++) {
        product.rows[operand] = rows[operand];
        product.inputs[operand] = inputs[operand];
        choose_factor(t, &product, operand);
    }
    return &product;
}

// No old sum is 0, so that the sign of a zero is never in doubt.
uint64_t random_sum(Trial *t, const Scalar *scalar, unsigned exponent) {
    if (scalar->kind == 'f')
        return code_of(scalar, (pick(t, 8) / 2.0 - 1.75) * (double)bit(exponent));
    return (uint32_t)between(t, -300, 300) + (pick(t, 2) << 31);
}

uint64_t new_sum(const Product *product, unsigned row, unsigned column, double old,
                 const Scalar *scalar) {
    const double *a = product->values[A][row];
    const double *b = product->values[B][column];
    double sum = 0;
    for (unsigned k = 0; k < product->k; k++)
        sum += product->xors ? a[k] != b[k] : a[k] * b[k];
    sum = old + (product->is_negated ? -sum : sum);
    if (scalar->kind == 'f')
        return code_of(scalar, sum);
    return (uint32_t)(int64_t)(product->saturates ? fmin(fmax(sum, INT32_MIN), INT32_MAX) : sum);
}

static unsigned lines_in_atom(const Layout *layout) {
    return LINE / layout->atom;
}

// A swizzled row along K lies within one span, and may start part of the way along it.
Layout choose_layout(Trial *t, unsigned operand, unsigned rows, unsigned k, unsigned bits,
                     bool is_transposed) {
    unsigned lines = is_transposed ? k : rows;
    unsigned bytes = (is_transposed ? rows : k) * bits / 8;
    Layout layout = {is_transposed, PIECE << pick(t, 4), PIECE, operand == A ? 0 : B_AT, 0, 0, 0};
    while (!is_transposed && layout.span != PIECE && layout.span < bytes)
        layout.span *= 2;
    if (is_transposed && bits == 32) {
        layout.span = LINE;
        layout.atom = 2 * PIECE;
    }
    if (layout.span == LINE && layout.atom == PIECE && pick(t, 2))
        layout.base += LINE * pick(t, 8);
    uint32_t atom_bytes = lines_in_atom(&layout) * layout.span;
    uint32_t along = atom_bytes;
    uint32_t down = atom_bytes;
    if (pick(t, 2))
        down *= (uint32_t)divide_up(bytes, layout.span);
    else
        along *= (uint32_t)divide_up(lines, lines_in_atom(&layout));
    bool are_exchanged = is_transposed && layout.span == PIECE;
    layout.leading = are_exchanged ? down : along;
    layout.stride = are_exchanged ? along : down;
    if (!is_transposed && layout.span != PIECE) {
        layout.start = bytes * pick(t, layout.span / bytes);
        layout.leading = PIECE;
    }
    return layout;
}

uint32_t address_in(const Layout *layout, unsigned line, unsigned byte) {
    bool are_exchanged = layout->is_transposed && layout->span == PIECE;
    unsigned lines = lines_in_atom(layout);
    uint32_t offset = layout->start + byte % layout->span + line % lines * layout->span +
                      byte / layout->span * (are_exchanged ? layout->stride : layout->leading) +
                      line / lines * (are_exchanged ? layout->leading : layout->stride);
    return layout->base + (offset ^ offset / LINE % (layout->span / layout->atom) * layout->atom);
}

uint64_t descriptor_of(const Layout *layout, unsigned arch) {
    uint64_t mode = layout->atom != PIECE  ? 1
                    : layout->span == LINE ? 2
                    : layout->span == 64   ? 4
                    : layout->span == 32   ? 6
                                           : 0;
    return (layout->base + layout->start) / PIECE | layout->leading / PIECE << 16 |
           (uint64_t)(layout->stride / PIECE) << 32 | (uint64_t)(arch >= 100) << 46 |
           (uint64_t)(layout->base / LINE % 8) << 49 | mode << 61;
}

// In registers, six bits take eight.
unsigned width_of(const Scalar *scalar) {
    return scalar->kind == 'f' && scalar->bits == 8
               ? 1U + scalar->exponent_bits + scalar->fraction_bits
               : scalar->bits;
}

// Elements that are narrower than their room are packed in sixteens, with padding after each.
void put_factor(uint8_t *shared, const Layout *layout, const Product *product, unsigned operand,
                unsigned first_row, unsigned rows) {
    unsigned bits = width_of(product->inputs[operand]);
    unsigned in_piece = 8 * PIECE / product->bits;
    for (unsigned row = 0; row < rows; row++) {
        for (unsigned k = 0; k < stored_k(product, operand); k++) {
            unsigned along = layout->is_transposed ? row : k;
            uint32_t piece =
                address_in(layout, layout->is_transposed ? k : row, along / in_piece * PIECE);
            set_bits(shared + piece, along % in_piece * bits, bits,
                     product->codes[operand][first_row + row][k]);
        }
    }
}
