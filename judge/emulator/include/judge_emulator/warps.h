// Barriers, shuffles and votes.
#pragma once

#include "judge_emulator/bits.h"
#include "judge_emulator/engine.h"

inline void __syncthreads() { judge_emulator::barrier(false); }
inline int __syncthreads_count(int predicate) { return judge_emulator::barrier(predicate); }
inline int __syncthreads_or(int predicate) { return __syncthreads_count(predicate) > 0; }
inline int __syncthreads_and(int predicate) { return !__syncthreads_or(!predicate); }
inline void __syncwarp(unsigned lanes = ~0u) { judge_emulator::meet(lanes, 0); }
inline unsigned __activemask(int line = __builtin_LINE()) { return judge_emulator::active_lanes(line); }
inline void __threadfence() { __atomic_thread_fence(__ATOMIC_SEQ_CST); }
inline void __threadfence_system() { __threadfence(); }
inline void __threadfence_block() { __atomic_signal_fence(__ATOMIC_SEQ_CST); }

namespace judge_emulator {

// `source` names a lane. If that is negative, or past the segment of `width` lanes, the lane keeps its own value.
template <typename T, typename Source>
T shuffle(unsigned lanes, T value, int width, Source source) {
  const Meeting met = meet(lanes, to_bits(value));
  const int start = met.own & ~(width - 1), from = source(start, int(met.own));
  if (from < 0 || from >= start + width) return value;
  // Undefined for a lane that has returned. A GPU gives 0, and many reductions lean on that.
  return from_bits<T>(met.lanes >> from & 1 ? met.values[from] : 0);
}

inline unsigned lanes_with(const Meeting& met, uint64_t value) {
  unsigned found = 0;
  for (int lane = 0; lane < warpSize; ++lane) found |= unsigned(met.values[lane] == value) << lane;
  return found & met.lanes;
}

template <typename T, typename Combine>
T combine_lanes(unsigned lanes, T value, Combine combine) {
  const Meeting met = meet(lanes, to_bits(value));
  T total = from_bits<T>(met.values[__builtin_ctz(met.lanes)]);
  for (unsigned rest = met.lanes; rest &= rest - 1;) total = combine(total, from_bits<T>(met.values[__builtin_ctz(rest)]));
  return total;
}

}  // namespace judge_emulator

#define JUDGE_EMULATOR_SHUFFLE(T, name, Offset, source)                                   \
  inline T name(unsigned lanes, T value, Offset offset, int width = warpSize) {           \
    return judge_emulator::shuffle(lanes, value, width, [=](int start, int own) {         \
      const int by = offset & 31;                                                         \
      return source;                                                                      \
    });                                                                                   \
  }
#define JUDGE_EMULATOR_SHUFFLES(T)                                                        \
  JUDGE_EMULATOR_SHUFFLE(T, __shfl_sync, int, start + (by & (width - 1)))                 \
  JUDGE_EMULATOR_SHUFFLE(T, __shfl_up_sync, unsigned, own - by < start ? -1 : own - by)   \
  JUDGE_EMULATOR_SHUFFLE(T, __shfl_down_sync, unsigned, own + by)                         \
  JUDGE_EMULATOR_SHUFFLE(T, __shfl_xor_sync, int, own ^ by)

#define JUDGE_EMULATOR_EACH(T)                                                                              \
  JUDGE_EMULATOR_SHUFFLES(T)                                                                                \
  inline unsigned __match_any_sync(unsigned lanes, T value) {                                               \
    using namespace judge_emulator;                                                                         \
    return lanes_with(meet(lanes, to_bits(value)), to_bits(value));                                         \
  }                                                                                                         \
  inline unsigned __match_all_sync(unsigned lanes, T value, int* all) {                                     \
    using namespace judge_emulator;                                                                         \
    const Meeting met = meet(lanes, to_bits(value));                                                        \
    return (*all = lanes_with(met, to_bits(value)) == met.lanes) ? lanes : 0;                               \
  }
JUDGE_EMULATOR_EACH(int) JUDGE_EMULATOR_EACH(unsigned) JUDGE_EMULATOR_EACH(long) JUDGE_EMULATOR_EACH(unsigned long)
JUDGE_EMULATOR_EACH(long long) JUDGE_EMULATOR_EACH(unsigned long long) JUDGE_EMULATOR_EACH(float) JUDGE_EMULATOR_EACH(double)
#undef JUDGE_EMULATOR_EACH

inline unsigned __ballot_sync(unsigned lanes, int predicate) { return lanes_with(judge_emulator::meet(lanes, predicate != 0), 1); }
inline int __any_sync(unsigned lanes, int predicate) { return __ballot_sync(lanes, predicate) != 0; }
inline int __all_sync(unsigned lanes, int predicate) { return !__any_sync(lanes, !predicate); }

#define JUDGE_EMULATOR_EACH(T, name, combined)                                            \
  inline T __reduce_##name##_sync(unsigned lanes, T value) {                              \
    return judge_emulator::combine_lanes(lanes, value, [](T a, T b) { return T(combined); }); \
  }
JUDGE_EMULATOR_EACH(int, add, unsigned(a) + b) JUDGE_EMULATOR_EACH(unsigned, add, a + b)
JUDGE_EMULATOR_EACH(int, min, a < b ? a : b) JUDGE_EMULATOR_EACH(unsigned, min, a < b ? a : b)
JUDGE_EMULATOR_EACH(int, max, a < b ? b : a) JUDGE_EMULATOR_EACH(unsigned, max, a < b ? b : a)
JUDGE_EMULATOR_EACH(unsigned, and, a & b) JUDGE_EMULATOR_EACH(unsigned, or, a | b) JUDGE_EMULATOR_EACH(unsigned, xor, a ^ b)
#undef JUDGE_EMULATOR_EACH
