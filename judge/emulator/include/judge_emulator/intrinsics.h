// Casts, rounded arithmetic, integer intrinsics and cached loads.
#pragma once

#include <math.h>
#include <time.h>

#include <limits>

#include "judge_emulator/bits.h"
#include "judge_emulator/engine.h"

#define JUDGE_EMULATOR_EACH(name, To, From) inline To name(From value) { return judge_emulator::from_bits<To>(judge_emulator::to_bits(value)); }
JUDGE_EMULATOR_EACH(__float_as_int, int, float) JUDGE_EMULATOR_EACH(__int_as_float, float, int)
JUDGE_EMULATOR_EACH(__float_as_uint, unsigned, float) JUDGE_EMULATOR_EACH(__uint_as_float, float, unsigned)
JUDGE_EMULATOR_EACH(__double_as_longlong, long long, double) JUDGE_EMULATOR_EACH(__longlong_as_double, double, long long)
#undef JUDGE_EMULATOR_EACH
inline int __double2hiint(double value) { return __double_as_longlong(value) >> 32; }
inline int __double2loint(double value) { return __double_as_longlong(value); }
inline double __hiloint2double(int high, int low) { return __longlong_as_double(uint64_t(high) << 32 | unsigned(low)); }

namespace judge_emulator {

template <typename T> T saturated(double whole) {
  using Limits = std::numeric_limits<T>;
  if (whole != whole) return sizeof(T) == 8 ? T(1ull << 63) : 0;
  return whole <= double(Limits::min()) ? Limits::min() : whole >= double(Limits::max()) ? Limits::max() : T(whole);
}

// Keeps the compiler from fusing it with the next operation.
template <typename T> T rounded(T value) {
  asm("" : "+g"(value));
  return value;
}

inline float rounded_towards(long double exact, float goal) {
  const float near = exact;
  return (goal < exact && near > exact) || (goal > exact && near < exact) ? nextafterf(near, goal) : near;
}

}  // namespace judge_emulator

#define JUDGE_EMULATOR_TO_INTEGER(name, To, From)                                        \
  inline To name##_rn(From x) { return judge_emulator::saturated<To>(rint(double(x))); }  \
  inline To name##_rz(From x) { return judge_emulator::saturated<To>(trunc(double(x))); } \
  inline To name##_ru(From x) { return judge_emulator::saturated<To>(ceil(double(x))); }  \
  inline To name##_rd(From x) { return judge_emulator::saturated<To>(floor(double(x))); }
#define JUDGE_EMULATOR_EACH(name, T)                                                                         \
  JUDGE_EMULATOR_TO_INTEGER(__float2##name, T, float) JUDGE_EMULATOR_TO_INTEGER(__double2##name, T, double)  \
  JUDGE_EMULATOR_TO_FLOAT(__##name##2float, (T x), x, (long double)x)                                        \
  inline double __##name##2double_rn(T x) { return x; }
#define JUDGE_EMULATOR_TO_FLOAT(name, parameters, nearest, exact)                               \
  inline float name##_rn parameters { return judge_emulator::rounded<float>(nearest); }         \
  inline float name##_rz parameters { return judge_emulator::rounded_towards(exact, 0); }       \
  inline float name##_ru parameters { return judge_emulator::rounded_towards(exact, INFINITY); } \
  inline float name##_rd parameters { return judge_emulator::rounded_towards(exact, -INFINITY); }
JUDGE_EMULATOR_EACH(int, int) JUDGE_EMULATOR_EACH(uint, unsigned)
JUDGE_EMULATOR_EACH(ll, long long) JUDGE_EMULATOR_EACH(ull, unsigned long long)
#undef JUDGE_EMULATOR_EACH

#define JUDGE_EMULATOR_EACH(name, op)                                                           \
  JUDGE_EMULATOR_TO_FLOAT(__f##name, (float a, float b), a op b, (long double)a op b)           \
  inline double __d##name##_rn(double a, double b) { return judge_emulator::rounded(a op b); }
JUDGE_EMULATOR_EACH(add, +) JUDGE_EMULATOR_EACH(sub, -) JUDGE_EMULATOR_EACH(mul, *) JUDGE_EMULATOR_EACH(div, /)
#undef JUDGE_EMULATOR_EACH
JUDGE_EMULATOR_TO_FLOAT(__double2float, (double x), x, x)
JUDGE_EMULATOR_TO_FLOAT(__frcp, (float x), 1 / x, 1.0L / x)
JUDGE_EMULATOR_TO_FLOAT(__fsqrt, (float x), sqrtf(x), sqrtl(x))
JUDGE_EMULATOR_TO_FLOAT(__fmaf, (float a, float b, float c), fmaf(a, b, c), (long double)a * b + c)
inline float __frsqrt_rn(float x) { return 1 / sqrt(double(x)); }
inline double __fma_rn(double a, double b, double c) { return fma(a, b, c); }
inline double __drcp_rn(double x) { return 1 / x; }
inline double __dsqrt_rn(double x) { return sqrt(x); }

inline int __popc(unsigned x) { return __builtin_popcount(x); }
inline int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
inline int __ffs(int x) { return __builtin_ffs(x); }
inline int __ffsll(long long x) { return __builtin_ffsll(x); }
inline int __clz(int x) { return x ? __builtin_clz(x) : 32; }
inline int __clzll(long long x) { return x ? __builtin_clzll(x) : 64; }
inline unsigned long long __brevll(unsigned long long x) {
  unsigned long long reversed = 0;
  for (int bit = 0; bit < 64; ++bit) reversed |= (x >> bit & 1) << (63 - bit);
  return reversed;
}
inline unsigned __brev(unsigned x) { return __brevll(x) >> 32; }
inline int __mulhi(int a, int b) { return int64_t(a) * b >> 32; }
inline unsigned __umulhi(unsigned a, unsigned b) { return uint64_t(a) * b >> 32; }
inline long long __mul64hi(long long a, long long b) { return __int128(a) * b >> 64; }
inline unsigned long long __umul64hi(unsigned long long a, unsigned long long b) { return (unsigned __int128)a * b >> 64; }
inline int __mul24(int a, int b) { return int64_t(int(unsigned(a) << 8) >> 8) * (int(unsigned(b) << 8) >> 8); }
inline unsigned __umul24(unsigned a, unsigned b) { return (a & 0xffffff) * (b & 0xffffff); }
inline unsigned __sad(int a, int b, unsigned c) { return (a > b ? unsigned(a) - b : unsigned(b) - a) + c; }
inline unsigned __usad(unsigned a, unsigned b, unsigned c) { return (a > b ? a - b : b - a) + c; }
inline unsigned __funnelshift_l(unsigned low, unsigned high, unsigned by) { return (uint64_t(high) << 32 | low) << (by & 31) >> 32; }
inline unsigned __funnelshift_r(unsigned low, unsigned high, unsigned by) { return (uint64_t(high) << 32 | low) >> (by & 31); }
inline unsigned __byte_perm(unsigned low, unsigned high, unsigned choice) {
  unsigned picked = 0;
  for (int i = 0; i < 4; ++i) picked |= ((uint64_t(high) << 32 | low) >> 8 * (choice >> 4 * i & 7) & 0xff) << 8 * i;
  return picked;
}
#define JUDGE_EMULATOR_EACH(T, Bytes)                                                             \
  inline T __dp4a(Bytes a, Bytes b, T c) { return 0u + c + a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w; } \
  inline T __dp4a(T a, T b, T c) { return __dp4a(judge_emulator::from_bits<Bytes>(a), judge_emulator::from_bits<Bytes>(b), c); }
JUDGE_EMULATOR_EACH(int, char4) JUDGE_EMULATOR_EACH(unsigned, uchar4)
#undef JUDGE_EMULATOR_EACH

#define JUDGE_EMULATOR_EACH(name) template <typename T> T name(const T* address) { return *address; }
JUDGE_EMULATOR_EACH(__ldg) JUDGE_EMULATOR_EACH(__ldca) JUDGE_EMULATOR_EACH(__ldcg) JUDGE_EMULATOR_EACH(__ldcs) JUDGE_EMULATOR_EACH(__ldlu)
#undef JUDGE_EMULATOR_EACH
template <typename T> T __ldcv(const T* address) { return judge_emulator::poll(address), *address; }
#define JUDGE_EMULATOR_EACH(name) template <typename T> void name(T* address, std::remove_cv_t<T> value) { *address = value; }
JUDGE_EMULATOR_EACH(__stwb) JUDGE_EMULATOR_EACH(__stcg) JUDGE_EMULATOR_EACH(__stcs) JUDGE_EMULATOR_EACH(__stwt)
#undef JUDGE_EMULATOR_EACH

[[noreturn]] inline void __trap() { judge_emulator::trap(); }
inline void __nanosleep(unsigned) { __atomic_signal_fence(__ATOMIC_SEQ_CST); }
inline long long clock64() {
  timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1000000000ll + now.tv_nsec;
}
#ifndef __clang__
#define __builtin_assume(condition) void()
#endif
