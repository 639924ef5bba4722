// The vector code that adds products, against the rules written out for one sum at a time.
#include "isa/arch.h"
#include "isa/matrix/matrix.h"
#include "tests/support/test.h"

enum { M = 32, N = 8, NO_EXPONENT = -9999 };

typedef struct {
    MatrixProduct product;
    Element input;
    float a[M * MAX_MMA_K], b[N * MAX_MMA_K];
    float a_scales[M][MAX_SCALES], b_scales[N][MAX_SCALES];
} Problem;

typedef struct {
    long double value;
    int exponent;
} Term;

static Term term_of(Element element, long double value) {
    int least = element_least_exponent(element);
    return (Term){value, value == 0 || !isfinite(value) ? NO_EXPONENT
                         : ilogbl(value) < least        ? least
                                                        : ilogbl(value)};
}

static Term times(Term a, Term b) {
    return (Term){a.value * b.value, a.exponent + b.exponent};
}

static long double cut(long double value, int last_place, long double (*round)(long double)) {
    return ldexpl(round(ldexpl(value, -last_place)), last_place);
}

static Term aligned_sum(const Term *terms, size_t count, size_t step, int least, int bits) {
    Term sum = {0, least};
    for (size_t i = 0; i < count; i += step)
        sum.exponent = terms[i].exponent > sum.exponent ? terms[i].exponent : sum.exponent;
    for (size_t i = 0; i < count; i += step)
        sum.value += cut(terms[i].value, sum.exponent - bits, truncl);
    return sum;
}

static float add_at_once(const MatrixProduct *product, Term *terms, size_t count, float c) {
    terms[count] = term_of(product->sum, c);
    long double sum =
        aligned_sum(terms, count + 1, 1, -126, product->summation.fraction_bits).value;
    if (product->sum == ELEMENT_F16)
        return (float)widen_half(narrow_to_half((double)sum, false, ROUND_NEAREST), false) + 0.0F;
    int exponent = term_of(ELEMENT_F32, sum).exponent;
    return (float)cut(sum, exponent - product->summation.result_bits, truncl) + 0.0F;
}

static float add_in_two_stages(const Problem *problem, Term *terms, size_t count, float c) {
    bool is_fp8 = element_bits(problem->input) == 8;
    for (size_t i = 0; i < count; i++)
        terms[i].value *= fabsl(terms[i].value) >= 0x1p128L ? INFINITY : 1;
    Term even = aligned_sum(terms, count, is_fp8 ? 2 : 1, -1000, 24);
    Term odd = aligned_sum(terms + 1, is_fp8 ? count - 1 : 0, 2, -1000, 24);
    int exponent = even.exponent > odd.exponent ? even.exponent : odd.exponent;
    long double sum =
        cut(even.value, exponent - 24, floorl) + cut(odd.value, exponent - 24, floorl);
    int own = term_of(ELEMENT_F32, c).exponent;
    exponent = own > exponent ? own : exponent;
    c = is_fp8 && isfinite(c) && own < exponent - 25 ? 0 : c;
    return (float)(cut(sum, exponent - 31, floorl) + cut(c, exponent - 24, floorl) + 0);
}

static float flushed(float value) {
    return fabsf(value) < 0x1p-126F ? value * 0 : value;
}

static float pairwise_sum(const Term *terms, size_t count) {
    return flushed(count == 1 ? (float)terms->value
                              : pairwise_sum(terms, count / 2) +
                                    pairwise_sum(terms + count / 2, count / 2));
}

static Term input_at(const Problem *problem, const float *values, size_t index, size_t k) {
    float value = values[index * problem->product.k + k];
    bool flushes = problem->product.summation.method == SUM_PAIRWISE &&
                   fabsf(value) < ldexpf(1, element_least_exponent(problem->input));
    return term_of(problem->input, flushes ? 0 : value);
}

static Term scale_at(const Problem *problem, size_t i, size_t j, size_t k) {
    const MatrixProduct *product = &problem->product;
    size_t part = k * product->scale_count / product->k;
    return product->scale_count ? times(term_of(product->scale, problem->a_scales[i][part]),
                                        term_of(product->scale, problem->b_scales[j][part]))
                                : (Term){1, 0};
}

static float expected_sum(const Problem *problem, size_t i, size_t j, float c) {
    const MatrixProduct *product = &problem->product;
    SumMethod method = product->summation.method;
    size_t block = product->summation.block;
    REQUIRE(block > 0);
    Term groups[MAX_SCALES + 1] = {0};
    c = method == SUM_PAIRWISE && fabsf(c) < 0x1p-126F ? 0 : c;
    for (size_t first = 0; first < product->k; first += block) {
        Term terms[MAX_MMA_K + 1] = {0};
        long double exact = 0;
        for (size_t k = 0; k < block; k++) {
            terms[k] = times(input_at(problem, problem->a, i, first + k),
                             input_at(problem, problem->b, j, first + k));
            exact += terms[k].value;
            terms[k] = times(terms[k], scale_at(problem, i, j, first));
        }
        if (method == SUM_OF_GROUPS)
            groups[first / block] = times((Term){exact, 0}, scale_at(problem, i, j, first));
        c = method == SUM_ALIGNED      ? add_at_once(product, terms, block, c)
            : method == SUM_TWO_STAGES ? add_in_two_stages(problem, terms, block, c)
            : method == SUM_PAIRWISE   ? flushed(c + pairwise_sum(terms, block))
                                       : c;
    }
    return method == SUM_OF_GROUPS ? add_at_once(product, groups, product->k / block, c) : c;
}

// By `style`: any bits; numbers of like size; the same with many zeros; or all large and positive.
static float random_element(uint64_t *seed, Element element, unsigned style) {
    float any = element_value(element, (uint32_t)scramble(++*seed));
    if (style == 0 || element == ELEMENT_E8M0)
        return style == 0 ? any : ldexpf(1, (int)random_below(seed, 9) - 4);
    if (style == 3)
        return 2 - (float)element_unit(element, 1);
    if (!isfinite(any) || any == 0 || (style == 2 && random_below(seed, 4)))
        return 0;
    return ldexpf(any, (int)random_below(seed, 3) - ilogbf(any));
}

static void check_rule(unsigned arch, Element input, size_t k, Element sum, Element scale,
                       size_t scale_count) {
    static Problem problem;
    problem.input = input;
    problem.product =
        (MatrixProduct){.m = M,
                        .n = N,
                        .k = k,
                        .sum = sum,
                        .scale = scale,
                        .scale_count = scale_count,
                        .summation = summation_of(arch, input, scale_count > 1, false)};
    for (uint64_t trial = 0, seed = 0; trial < 32; trial++) {
        unsigned style = trial % 4;
        for (size_t i = 0; i < M * k; i++) {
            problem.a[i] = random_element(&seed, input, style);
            problem.b[i % (N * k)] = random_element(&seed, input, trial / 4 % 4);
            problem.a_scales[i % M][i / M % MAX_SCALES] = random_element(&seed, scale, style);
            problem.b_scales[i % N][i / N % MAX_SCALES] = random_element(&seed, scale, style);
        }
        uint32_t before[M * N];
        uint32_t sums[M * N];
        for (size_t i = 0; i < COUNT_OF(sums); i++)
            sums[i] = before[i] = bits_of_float(random_element(&seed, sum, trial < 16 ? style : 0));
        multiply_add(&problem.product, &(Factor){problem.a, k, 1, input, problem.a_scales},
                     &(Factor){problem.b, k, 1, input, problem.b_scales}, sums);
        for (size_t i = 0; i < COUNT_OF(sums); i++) {
            float expected = expected_sum(&problem, i % M, i / M, float_of_bits(before[i]));
            float actual = float_of_bits(sums[i]);
            if (!(isnan(expected) ? isnan(actual) : expected == actual))
                fail_now(formatted("%s on %x, trial %" PRIu64 ": sum %zu is %a, not %a",
                                   element_name(input), arch, trial, i, actual, expected),
                         __FILE__, __LINE__);
        }
    }
    CHECK(problem.product.summation.block != 0);
}

TEST(each_generation_adds_by_its_rule_whatever_the_inputs) {
    static const unsigned archs[] = {70, 80, 89, 90, 100, ARCH_GFX90A, ARCH_GFX942};
    static const Element inputs[] = {ELEMENT_F16, ELEMENT_BF16, ELEMENT_TF32, ELEMENT_E4M3,
                                     ELEMENT_E5M2};
    for (size_t i = 0; i < COUNT_OF(archs); i++) {
        for (size_t j = 0; j < (archs[i] == 70            ? 1
                                : archs[i] == ARCH_GFX90A ? 2
                                                          : COUNT_OF(inputs));
             j++) {
            size_t k = 256 / element_bits(inputs[j]);
            check_rule(archs[i], inputs[j], k, ELEMENT_F32, ELEMENT_E8M0, 0);
            if (isa_of(archs[i]) == ISA_SASS)
                check_rule(archs[i], inputs[j], k, ELEMENT_F16, ELEMENT_E8M0, 0);
        }
    }
}

TEST(block_scales_take_part_in_the_alignment) {
    check_rule(100, ELEMENT_E4M3, 32, ELEMENT_F32, ELEMENT_E8M0, 1);
    check_rule(100, ELEMENT_E2M1, 64, ELEMENT_F32, ELEMENT_E8M0, 2);
    check_rule(120, ELEMENT_E2M1, 64, ELEMENT_F32, ELEMENT_UE4M3, 4);
    check_rule(103, ELEMENT_E2M1, 96, ELEMENT_F32, ELEMENT_UE4M3, 6);
}

// The first product is 1, and the other three are `small`.
static float sum_of_four(unsigned arch, bool prefers_host, float small, float c) {
    float a[MMA_ROW_GROUP * 4] = {1, small, small, small};
    float b[4 * 4] = {1, 1, 1, 1};
    uint32_t sums[MMA_ROW_GROUP * 4] = {bits_of_float(c)};
    MatrixProduct product = {.m = MMA_ROW_GROUP,
                             .n = 4,
                             .k = 4,
                             .sum = ELEMENT_F32,
                             .summation = summation_of(arch, ELEMENT_BF16, false, prefers_host)};
    multiply_add(&product, &(Factor){a, 4, 1, ELEMENT_BF16, NULL},
                 &(Factor){b, 4, 1, ELEMENT_BF16, NULL}, sums);
    return float_of_bits(sums[0]);
}

TEST(the_gpu_decides_how_small_a_product_still_counts) {
    CHECK(sum_of_four(70, false, 0x1p-24F, -1) == 0);
    CHECK(sum_of_four(80, false, 0x1p-24F, -1) == 0x3p-24F);
    CHECK(sum_of_four(80, false, 0x1p-25F, -1) == 0);
    CHECK(sum_of_four(90, false, 0x1p-25F, -1) == 0x3p-25F);
    CHECK(sum_of_four(90, false, 0x1p-24F, 0) == 1 + 0x1p-23F);
    CHECK(sum_of_four(90, true, 0x1p-24F, 0) == 1);
    CHECK(sum_of_four(ARCH_GFX90A, false, 0x1p-24F, -1) == 0x1p-23F);
    CHECK(sum_of_four(ARCH_GFX942, false, 0x1p-24F, 0) == 1 + 0x1p-22F);
    CHECK(sum_of_four(ARCH_GFX942, false, 0, -0x1p-40F) == 1 - 0x1p-24F);
}

TEST(an_element_that_a_sparse_matrix_lacks_makes_no_nan_of_an_infinity) {
    float stored[MMA_ROW_GROUP * 2] = {2, 3, -0.0F, 1};
    float dense[MMA_ROW_GROUP * 4];
    float b[4 * 4] = {INFINITY, 5, 0, 7};
    SparseChoices choices[MMA_ROW_GROUP] = {{0xd}, {0x4}};
    Factor a = {stored, 2, 1, ELEMENT_F16, NULL};
    expand_sparse(&a, MMA_ROW_GROUP, 4, 16, choices, dense);
    uint32_t sums[MMA_ROW_GROUP * 4] = {0};
    MatrixProduct product = {.m = MMA_ROW_GROUP,
                             .n = 4,
                             .k = 4,
                             .sum = ELEMENT_F32,
                             .is_sparse = true,
                             .summation = summation_of(90, ELEMENT_F16, false, false)};
    multiply_add(&product, &a, &(Factor){b, 4, 1, ELEMENT_F16, NULL}, sums);
    CHECK(float_of_bits(sums[0]) == 31);
    CHECK_EQUAL(sums[1], 0x7fffffff);
}
