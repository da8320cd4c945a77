// CUDA's additions to <math.h>. The fast ones are exact here, but keep a GPU's results outside their domains.
#pragma once

#include <math.h>
#include <stdlib.h>

#include <type_traits>

// The C library declares some of these names for its own use.
#define __expf judge_emulator_expf
#define __exp10f judge_emulator_exp10f
#define __logf judge_emulator_logf
#define __log2f judge_emulator_log2f
#define __log10f judge_emulator_log10f
#define __sinf judge_emulator_sinf
#define __cosf judge_emulator_cosf
#define __tanf judge_emulator_tanf
#define __tanhf judge_emulator_tanhf
#define __sincosf judge_emulator_sincosf
#define __powf judge_emulator_powf

inline float __expf(float x) { return expf(x); }
inline float __exp10f(float x) { return exp10f(x); }
inline float __logf(float x) { return logf(x); }
inline float __log2f(float x) { return log2f(x); }
inline float __log10f(float x) { return log10f(x); }
inline float __sinf(float x) { return sinf(x); }
inline float __cosf(float x) { return cosf(x); }
inline float __tanf(float x) { return tanf(x); }
inline float __tanhf(float x) { return tanhf(x); }
inline void __sincosf(float x, float* sine, float* cosine) { sincosf(x, sine, cosine); }
inline float __powf(float x, float y) { return exp2(y * log2(double(x))); }
inline float __fdividef(float x, float y) { return fabsf(y) > 0x1p126f ? x * (0 * copysignf(1, y)) : x / y; }
inline float fdividef(float x, float y) { return x / y; }
inline float __saturatef(float x) { return x > 0 ? (x < 1 ? x : 1) : 0; }

namespace judge_emulator {

inline double erfcinv(double y) {
  if (!(y > 0 && y < 2)) return y == 0 ? INFINITY : y == 2 ? -INFINITY : NAN;
  if (y > 1) return -erfcinv(2 - y);
  // Newton's method on log(erfc), which is concave, from a start above the root.
  double x = sqrt(-log(y));
  for (int step = 0; step < 12; ++step) x += (log(erfc(x)) - log(y)) * erfc(x) * exp(x * x) / M_2_SQRTPI;
  return x;
}

inline double erfinv(double y) { return fabs(y) < 1e-4 ? (y + M_PI / 12 * y * y * y) / M_2_SQRTPI : copysign(erfcinv(1 - fabs(y)), y); }
inline double erfcx(double x) {
  const double r = 1 / (2 * x * x);
  return x < 25 ? exp(x * x) * erfc(x) : (1 - r * (1 - 3 * r * (1 - 5 * r * (1 - 7 * r)))) * M_2_SQRTPI / (2 * x);
}
inline double sinpi(double x) { return x == rint(x) && isfinite(x) ? 0 * x : sin(M_PI * remainder(x, 2)); }

}  // namespace judge_emulator

// Templates, so that they give way where a newer C library has the same function.
#define JUDGE_EMULATOR_EACH(name, result)                                                      \
  template <typename = void> double name(double x) { return result; }                          \
  template <typename = void> float name##f(float x) { return name<>(double(x)); }              \
  template <typename T, typename = std::enable_if_t<std::is_same_v<T, float>>> float name(T x) { return name##f<>(x); }
JUDGE_EMULATOR_EACH(rsqrt, 1 / sqrt(x)) JUDGE_EMULATOR_EACH(rcbrt, 1 / cbrt(x))
JUDGE_EMULATOR_EACH(sinpi, judge_emulator::sinpi(x)) JUDGE_EMULATOR_EACH(cospi, judge_emulator::sinpi(0.5 - fabs(remainder(x, 2))))
JUDGE_EMULATOR_EACH(erfinv, judge_emulator::erfinv(x)) JUDGE_EMULATOR_EACH(erfcinv, judge_emulator::erfcinv(x))
JUDGE_EMULATOR_EACH(erfcx, judge_emulator::erfcx(x)) JUDGE_EMULATOR_EACH(normcdf, erfc(-x * M_SQRT1_2) / 2)
JUDGE_EMULATOR_EACH(normcdfinv, -M_SQRT2 * judge_emulator::erfcinv(2 * x))
#undef JUDGE_EMULATOR_EACH

inline void sincos(float x, float* sine, float* cosine) { sincosf(x, sine, cosine); }
inline void sincospif(float x, float* sine, float* cosine) { *sine = sinpif(x), *cosine = cospif(x); }
inline void sincospi(double x, double* sine, double* cosine) { *sine = sinpi(x), *cosine = cospi(x); }
inline float rhypotf(float x, float y) { return 1 / hypotf(x, y); }
inline float norm3df(float x, float y, float z) { return hypotf(hypotf(x, y), z); }
inline float rnorm3df(float x, float y, float z) { return 1 / norm3df(x, y, z); }

// Only CUDA's own pairs of types, so that a call that nvcc finds ambiguous fails here too.
#define JUDGE_EMULATOR_PAIR(Result, A, B)                                                      \
  inline Result min(A a, B b) { return (Result)b < (Result)a || a != a ? b : a; }              \
  inline Result max(A a, B b) { return (Result)b > (Result)a || a != a ? b : a; }
#define JUDGE_EMULATOR_EACH(Narrow, Wide)                                                      \
  JUDGE_EMULATOR_PAIR(Narrow, Narrow, Narrow) JUDGE_EMULATOR_PAIR(Wide, Wide, Wide)            \
  JUDGE_EMULATOR_PAIR(Wide, Narrow, Wide) JUDGE_EMULATOR_PAIR(Wide, Wide, Narrow)
JUDGE_EMULATOR_EACH(int, unsigned) JUDGE_EMULATOR_EACH(long, unsigned long)
JUDGE_EMULATOR_EACH(long long, unsigned long long) JUDGE_EMULATOR_EACH(float, double)
#undef JUDGE_EMULATOR_EACH
inline unsigned umin(unsigned a, unsigned b) { return min(a, b); }
inline unsigned umax(unsigned a, unsigned b) { return max(a, b); }
inline long long llmin(long long a, long long b) { return min(a, b); }
inline long long llmax(long long a, long long b) { return max(a, b); }
inline unsigned long long ullmin(unsigned long long a, unsigned long long b) { return min(a, b); }
inline unsigned long long ullmax(unsigned long long a, unsigned long long b) { return max(a, b); }
