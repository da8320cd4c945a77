// One 16-bit type, its pair and their functions. cuda_fp16.h and cuda_bf16.h set the macros and include this.
// JE_ abbreviates JUDGE_EMULATOR_.

#define JE_FORMAT judge_emulator::Float16<JE_FRACTION>
#define JE_PASTE(a, b, c) a##b##c
#define JE_JOIN(a, b, c) JE_PASTE(a, b, c)
#define JE_TWO JE_JOIN(JE_ONE, 2, )
#define JE_NAMED(before, after) JE_JOIN(before, JE_NAME, after)

struct JE_JOIN(JE_ONE, _raw, ) { unsigned short x; };

struct JE_ONE {
  unsigned short judge_bits;

  JE_ONE() = default;
  constexpr JE_ONE(JE_JOIN(JE_ONE, _raw, ) raw) : judge_bits(raw.x) {}
  operator JE_JOIN(JE_ONE, _raw, )() const { return {judge_bits}; }
#ifdef JE_CONVERSIONS
#define JE_EACH(T)                                              \
  JE_ONE(T value) : judge_bits(JE_FORMAT::nearest(value)) {}       \
  JE_ONE& operator=(T value) { return *this = JE_ONE(value); }
  JE_EACH(float) JE_EACH(double) JE_EACH(short) JE_EACH(unsigned short) JE_EACH(int) JE_EACH(unsigned) JE_EACH(long) JE_EACH(unsigned long)
  JE_EACH(long long) JE_EACH(unsigned long long)
#undef JE_EACH
#define JE_EACH(T) operator T() const { return JE_FORMAT::widened(judge_bits); }
  JE_EACH(float) JE_EACH(bool) JE_EACH(short) JE_EACH(unsigned short) JE_EACH(int) JE_EACH(unsigned) JE_EACH(long) JE_EACH(unsigned long)
  JE_EACH(long long) JE_EACH(unsigned long long)
#undef JE_EACH
#endif
};

struct alignas(4) JE_JOIN(JE_TWO, _raw, ) { unsigned short x, y; };

struct alignas(4) JE_TWO {
  JE_ONE x, y;

  JE_TWO() = default;
  constexpr JE_TWO(const JE_ONE& x, const JE_ONE& y) : x(x), y(y) {}
  JE_TWO(JE_JOIN(JE_TWO, _raw, ) raw) { x.judge_bits = raw.x, y.judge_bits = raw.y; }
  operator JE_JOIN(JE_TWO, _raw, )() const { return {x.judge_bits, y.judge_bits}; }
};

#define JE_FLOAT JE_NAMED(__, 2float)
#define JE_NEAREST JE_NAMED(__double2, )
inline JE_ONE JE_NAMED(__ushort_as_, )(unsigned short bits) { return JE_JOIN(JE_ONE, _raw, ){bits}; }
inline JE_ONE JE_NAMED(__short_as_, )(short bits) { return JE_NAMED(__ushort_as_, )(bits); }
inline unsigned short JE_NAMED(__, _as_ushort)(JE_ONE a) { return a.judge_bits; }
inline short JE_NAMED(__, _as_short)(JE_ONE a) { return a.judge_bits; }
inline float JE_FLOAT(JE_ONE a) { return JE_FORMAT::widened(a.judge_bits); }
inline JE_ONE JE_NEAREST(double a) { return JE_NAMED(__ushort_as_, )(JE_FORMAT::nearest(a)); }
inline JE_ONE JE_NAMED(__float2, )(float a) { return JE_NEAREST(a); }
inline JE_ONE JE_NAMED(__float2, _rn)(float a) { return JE_NEAREST(a); }
inline JE_ONE JE_NAMED(__float2, _rz)(float a) { return JE_NAMED(__ushort_as_, )(JE_FORMAT::towards(a, 0)); }
inline JE_ONE JE_NAMED(__float2, _ru)(float a) { return JE_NAMED(__ushort_as_, )(JE_FORMAT::towards(a, INFINITY)); }
inline JE_ONE JE_NAMED(__float2, _rd)(float a) { return JE_NAMED(__ushort_as_, )(JE_FORMAT::towards(a, -INFINITY)); }
inline JE_ONE JE_NAMED(__int2, _rn)(int a) { return JE_NEAREST(a); }
inline JE_ONE JE_NAMED(__uint2, _rn)(unsigned a) { return JE_NEAREST(a); }
inline JE_ONE JE_NAMED(__short2, _rn)(short a) { return JE_NEAREST(a); }
inline JE_ONE JE_NAMED(__ushort2, _rn)(unsigned short a) { return JE_NEAREST(a); }
inline JE_ONE JE_NAMED(__ll2, _rn)(long long a) { return JE_NEAREST(a); }

inline JE_TWO JE_NAMED(make_, 2)(JE_ONE x, JE_ONE y) { return {x, y}; }
inline JE_TWO JE_NAMED(__halves2, 2)(JE_ONE x, JE_ONE y) { return {x, y}; }
inline JE_TWO JE_JOIN(JE_NAMED(__, 2), JE_NAME, 2)(JE_ONE a) { return {a, a}; }
inline JE_TWO JE_NAMED(__floats2, 2_rn)(float x, float y) { return {JE_NEAREST(x), JE_NEAREST(y)}; }
inline JE_TWO JE_NAMED(__float2, 2_rn)(float a) { return {JE_NEAREST(a), JE_NEAREST(a)}; }
inline JE_TWO JE_NAMED(__float22, 2_rn)(float2 a) { return {JE_NEAREST(a.x), JE_NEAREST(a.y)}; }
inline float2 JE_NAMED(__, 22float2)(JE_TWO a) { return {JE_FLOAT(a.x), JE_FLOAT(a.y)}; }
inline float __low2float(JE_TWO a) { return JE_FLOAT(a.x); }
inline float __high2float(JE_TWO a) { return JE_FLOAT(a.y); }
inline JE_ONE JE_NAMED(__low2, )(JE_TWO a) { return a.x; }
inline JE_ONE JE_NAMED(__high2, )(JE_TWO a) { return a.y; }
inline JE_TWO JE_NAMED(__low2, 2)(JE_TWO a) { return {a.x, a.x}; }
inline JE_TWO JE_NAMED(__high2, 2)(JE_TWO a) { return {a.y, a.y}; }
inline JE_TWO JE_NAMED(__lows2, 2)(JE_TWO a, JE_TWO b) { return {a.x, b.x}; }
inline JE_TWO JE_NAMED(__highs2, 2)(JE_TWO a, JE_TWO b) { return {a.y, b.y}; }
inline JE_TWO __lowhigh2highlow(JE_TWO a) { return {a.y, a.x}; }

#define JE_EACH(one, two, result)                                                                  \
  inline JE_ONE one(JE_ONE a_) { const double a = JE_FLOAT(a_); return JE_NEAREST(result); }                \
  inline JE_TWO two(JE_TWO a) { return {one(a.x), one(a.y)}; }
JE_EACH(__hneg, __hneg2, -a) JE_EACH(__habs, __habs2, fabs(a)) JE_EACH(hrcp, h2rcp, 1 / a) JE_EACH(hrsqrt, h2rsqrt, 1 / sqrt(a))
#define JE_PLAIN(name) JE_EACH(h##name, h2##name, name(a))
JE_PLAIN(sqrt) JE_PLAIN(exp) JE_PLAIN(exp2) JE_PLAIN(exp10) JE_PLAIN(log) JE_PLAIN(log2) JE_PLAIN(log10) JE_PLAIN(sin) JE_PLAIN(cos) JE_PLAIN(tanh)
JE_PLAIN(ceil) JE_PLAIN(floor) JE_PLAIN(rint) JE_PLAIN(trunc)
JE_EACH(htanh_approx, h2tanh_approx, tanh(a))
#undef JE_PLAIN
#undef JE_EACH

#define JE_EACH(one, two, result)                                                                            \
  inline JE_ONE one(JE_ONE a_, JE_ONE b_) { const double a = JE_FLOAT(a_), b = JE_FLOAT(b_); return JE_NEAREST(result); }   \
  inline JE_TWO two(JE_TWO a, JE_TWO b) { return {one(a.x, b.x), one(a.y, b.y)}; }
#define JE_PLAIN(name, op)                                                                                   \
  JE_EACH(__h##name, __h##name##2, a op b) JE_EACH(__h##name##_rn, __h##name##2_rn, a op b)                     \
  JE_EACH(__h##name##_sat, __h##name##2_sat, fmin(fmax(a op b, 0), 1))
JE_PLAIN(add, +) JE_PLAIN(sub, -) JE_PLAIN(mul, *) JE_EACH(__hdiv, __h2div, a / b)
JE_EACH(__hmax, __hmax2, fmax(a, b)) JE_EACH(__hmin, __hmin2, fmin(a, b))
JE_EACH(__hmax_nan, __hmax2_nan, a > b || a != a ? a : b) JE_EACH(__hmin_nan, __hmin2_nan, a < b || a != a ? a : b)
#undef JE_PLAIN
#undef JE_EACH

#define JE_EACH(one, two, result)                                                                            \
  inline JE_ONE one(JE_ONE a, JE_ONE b, JE_ONE c) { const double sum = double(JE_FLOAT(a)) * JE_FLOAT(b) + JE_FLOAT(c); return JE_NEAREST(result); } \
  inline JE_TWO two(JE_TWO a, JE_TWO b, JE_TWO c) { return {one(a.x, b.x, c.x), one(a.y, b.y, c.y)}; }
JE_EACH(__hfma, __hfma2, sum) JE_EACH(__hfma_relu, __hfma2_relu, sum < 0 ? 0 : sum) JE_EACH(__hfma_sat, __hfma2_sat, fmin(fmax(sum, 0), 1))
#undef JE_EACH

#define JE_EACH(name, result)                                                                                   \
  inline bool __h##name(JE_ONE a_, JE_ONE b_) { const float a = JE_FLOAT(a_), b = JE_FLOAT(b_); return result; }         \
  inline JE_TWO __h##name##2(JE_TWO a, JE_TWO b) { return {JE_NEAREST(__h##name(a.x, b.x)), JE_NEAREST(__h##name(a.y, b.y))}; } \
  inline unsigned __h##name##2_mask(JE_TWO a, JE_TWO b) { return __h##name(a.x, b.x) * 0xffffu | __h##name(a.y, b.y) * 0xffff0000u; } \
  inline bool __hb##name##2(JE_TWO a, JE_TWO b) { return __h##name(a.x, b.x) && __h##name(a.y, b.y); }
JE_EACH(eq, a == b) JE_EACH(ne, a < b || a > b) JE_EACH(neu, a != b) JE_EACH(lt, a < b) JE_EACH(le, a <= b) JE_EACH(gt, a > b) JE_EACH(ge, a >= b)
#undef JE_EACH
inline bool __hisnan(JE_ONE a) { return __hneu(a, a); }
inline JE_TWO __hisnan2(JE_TWO a) { return __hneu2(a, a); }
inline int __hisinf(JE_ONE a) { return (JE_FLOAT(a) == INFINITY) - (JE_FLOAT(a) == -INFINITY); }

#define JE_ARITHMETIC(T, op, function)                                            \
  inline T operator op(const T& a, const T& b) { return function(a, b); }      \
  inline T& operator op##=(T& a, const T& b) { return a = function(a, b); }
#define JE_COMPARISON(T, op, function) inline bool operator op(const T& a, const T& b) { return function(a, b); }
#ifdef JE_OPERATORS
JE_ARITHMETIC(JE_ONE, +, __hadd) JE_ARITHMETIC(JE_ONE, -, __hsub) JE_ARITHMETIC(JE_ONE, *, __hmul) JE_ARITHMETIC(JE_ONE, /, __hdiv)
JE_COMPARISON(JE_ONE, ==, __heq) JE_COMPARISON(JE_ONE, !=, __hneu) JE_COMPARISON(JE_ONE, <, __hlt) JE_COMPARISON(JE_ONE, <=, __hle)
JE_COMPARISON(JE_ONE, >, __hgt) JE_COMPARISON(JE_ONE, >=, __hge)
inline JE_ONE operator-(const JE_ONE& a) { return __hneg(a); }
#endif
#ifdef JE_PAIR_OPERATORS
JE_ARITHMETIC(JE_TWO, +, __hadd2) JE_ARITHMETIC(JE_TWO, -, __hsub2) JE_ARITHMETIC(JE_TWO, *, __hmul2) JE_ARITHMETIC(JE_TWO, /, __h2div)
JE_COMPARISON(JE_TWO, ==, __hbeq2) JE_COMPARISON(JE_TWO, !=, __hbneu2)
inline JE_TWO operator-(const JE_TWO& a) { return __hneg2(a); }
#endif
#undef JE_ARITHMETIC
#undef JE_COMPARISON

#ifdef __CUDACC__
JUDGE_EMULATOR_SHUFFLES(JE_ONE) JUDGE_EMULATOR_SHUFFLES(JE_TWO)
JUDGE_EMULATOR_ATOMIC(JE_ONE, atomicAdd, __hadd(old, value)) JUDGE_EMULATOR_ATOMIC(JE_TWO, atomicAdd, __hadd2(old, value))
inline int JE_NAMED(__, 2int_rn)(JE_ONE a) { return __float2int_rn(JE_FLOAT(a)); }
inline int JE_NAMED(__, 2int_rz)(JE_ONE a) { return __float2int_rz(JE_FLOAT(a)); }
inline int JE_NAMED(__, 2int_ru)(JE_ONE a) { return __float2int_ru(JE_FLOAT(a)); }
inline int JE_NAMED(__, 2int_rd)(JE_ONE a) { return __float2int_rd(JE_FLOAT(a)); }
inline unsigned JE_NAMED(__, 2uint_rn)(JE_ONE a) { return __float2uint_rn(JE_FLOAT(a)); }
inline unsigned JE_NAMED(__, 2uint_rz)(JE_ONE a) { return __float2uint_rz(JE_FLOAT(a)); }
#endif

#undef JE_FORMAT
#undef JE_ONE
#undef JE_TWO
#undef JE_NAMED
#undef JE_FLOAT
#undef JE_NEAREST
#undef JE_NAME
#undef JE_FRACTION
#undef JE_CONVERSIONS
#undef JE_OPERATORS
#undef JE_PAIR_OPERATORS
