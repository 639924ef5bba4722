// The steps of the hardware's floating-point routines. `bits` names a format: 16, 32 or 64.
#pragma once

#include <stdint.h>

// For a quotient of `numerator` and `denominator`, scales `value`, which is one of them, so that
// the iteration neither overflows nor loses bits. Sets `*flag` if the quotient must be scaled back.
double scale_for_division(double value, double denominator, double numerator, unsigned bits,
                          uint32_t *flag);
double fma_and_unscale(double a, double b, double c, unsigned bits);
// Gives a quotient its sign, and replaces it in the special cases.
double fix_quotient(double quotient, double denominator, double numerator, unsigned bits);
// 53 bits of 2/pi, from the first that matters for reducing `x` and then `piece` times 53 more.
double piece_of_two_over_pi(double x, unsigned piece);

// Of `turns` plus `phase` whole turns.
double sine_of_turns(double turns, double phase);
// Below 1 in a format of that many digits.
double fraction(double x, int digits);
double significand_of(double x);
int exponent_of(double x);
// The bit that v_cmp_class tests. Widening loses whether a NaN is quiet, so bit 0 of `quiet` says.
unsigned class_of(double x, double least_normal, unsigned quiet);

// CDNA3's 8-bit floats, by their bits of fraction. They have a bias one larger than usual, no
// infinity, and NaN for minus zero.
typedef enum { BF8 = 2, FP8 = 3 } ByteFloat;

float widen_byte(unsigned bits, ByteFloat format);
// To nearest, ties to even. What is too large becomes NaN.
unsigned narrow_to_byte_float(float x, ByteFloat format);
