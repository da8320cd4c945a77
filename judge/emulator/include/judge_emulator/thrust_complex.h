// Stands for <thrust/complex.h>, as far as torch's own headers use it.
#pragma once

#include <cfloat>
#include <complex>

namespace thrust {

template <typename T>
struct complex : std::complex<T> {
  using std::complex<T>::complex;
  template <typename U> complex(const std::complex<U>& value) : std::complex<T>(value) {}
};

#define JUDGE_EMULATOR_EACH(name) template <typename T> complex<T> name(const complex<T>& z) { return std::name(std::complex<T>(z)); }
JUDGE_EMULATOR_EACH(exp) JUDGE_EMULATOR_EACH(log) JUDGE_EMULATOR_EACH(log10) JUDGE_EMULATOR_EACH(sqrt)
JUDGE_EMULATOR_EACH(sin) JUDGE_EMULATOR_EACH(cos) JUDGE_EMULATOR_EACH(tan) JUDGE_EMULATOR_EACH(asin)
JUDGE_EMULATOR_EACH(acos) JUDGE_EMULATOR_EACH(atan) JUDGE_EMULATOR_EACH(sinh) JUDGE_EMULATOR_EACH(cosh)
JUDGE_EMULATOR_EACH(tanh) JUDGE_EMULATOR_EACH(asinh) JUDGE_EMULATOR_EACH(acosh) JUDGE_EMULATOR_EACH(atanh)
#undef JUDGE_EMULATOR_EACH
template <typename T> T abs(const complex<T>& z) { return std::abs(std::complex<T>(z)); }
template <typename T> complex<T> polar(T size, T angle) { return std::polar(size, angle); }
template <typename A, typename B> auto pow(const A& a, const B& b) { return exp(complex<double>(std::complex<double>(b) * std::log(std::complex<double>(a)))); }

}  // namespace thrust
