// CUDA's vector types, with its sizes and alignments.
#pragma once

#define JUDGE_EMULATOR_VECTORS(name, T)                                                     \
  struct name##1 { T x; };                                                                  \
  struct alignas(2 * sizeof(T)) name##2 { T x, y; };                                        \
  struct name##3 { T x, y, z; };                                                            \
  struct alignas(sizeof(T) < 4 ? 4 * sizeof(T) : 16) name##4 { T x, y, z, w; };             \
  inline name##1 make_##name##1(T x) { return {x}; }                                        \
  inline name##2 make_##name##2(T x, T y) { return {x, y}; }                                \
  inline name##3 make_##name##3(T x, T y, T z) { return {x, y, z}; }                        \
  inline name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }
JUDGE_EMULATOR_VECTORS(char, signed char)
JUDGE_EMULATOR_VECTORS(uchar, unsigned char)
JUDGE_EMULATOR_VECTORS(short, short)
JUDGE_EMULATOR_VECTORS(ushort, unsigned short)
JUDGE_EMULATOR_VECTORS(int, int)
JUDGE_EMULATOR_VECTORS(uint, unsigned)
JUDGE_EMULATOR_VECTORS(long, long)
JUDGE_EMULATOR_VECTORS(ulong, unsigned long)
JUDGE_EMULATOR_VECTORS(longlong, long long)
JUDGE_EMULATOR_VECTORS(ulonglong, unsigned long long)
JUDGE_EMULATOR_VECTORS(float, float)
JUDGE_EMULATOR_VECTORS(double, double)
#undef JUDGE_EMULATOR_VECTORS

struct dim3 {
  unsigned x, y, z;
  constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
  constexpr dim3(uint3 sizes) : x(sizes.x), y(sizes.y), z(sizes.z) {}
  constexpr operator uint3() const { return {x, y, z}; }
};
