// Rounding to the two 16-bit formats.
#pragma once

#include <math.h>

#include "judge_emulator/bits.h"

namespace judge_emulator {

template <int Fraction>
struct Float16 {
  static constexpr int bias = (1 << (14 - Fraction)) - 1;
  static constexpr unsigned short sign = 0x8000, infinity = (2 * bias + 1) << Fraction, nan = 0x7fff;

  static float widened(unsigned short bits) {
    if (Fraction == 7) return from_bits<float>(uint32_t(bits) << 16);
    const uint32_t size = bits & ~sign, moved = size << (23 - Fraction);
    const float value = size >= infinity ? from_bits<float>(moved | 0x7f800000)
                        : size >> Fraction ? from_bits<float>(moved + ((127 - bias) << 23))
                                           : size * 0x1p-24f;
    return bits & sign ? -value : value;
  }

  static unsigned short nearest(double value) {
    if (value != value) return nan;
    const uint64_t bits = to_bits(value);
    const unsigned short negative = bits >> 48 & sign;
    const int exponent = int(bits >> 52 & 0x7ff) - 1023 + bias;
    if (exponent > 2 * bias) return negative | infinity;
    if (exponent < -Fraction) return negative;
    const int dropped = 52 - Fraction + (exponent < 1 ? 1 - exponent : 0);
    const uint64_t digits = (bits & ((1ull << 52) - 1)) | 1ull << 52;
    const uint64_t kept = (digits + (1ull << (dropped - 1)) - 1 + (digits >> dropped & 1)) >> dropped;
    return negative | ((exponent < 1 ? 0 : (exponent - 1) << Fraction) + kept);
  }

  static unsigned short towards(double value, double goal) {
    const unsigned short bits = nearest(value);
    const double near = widened(bits);
    if (!(goal < value && near > value) && !(goal > value && near < value)) return bits;
    return fabs(near) > fabs(value) ? bits - 1 : bits + 1;
  }
};

}  // namespace judge_emulator
