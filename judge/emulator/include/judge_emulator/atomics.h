// Atomics, for exactly the types that CUDA has them for.
#pragma once

#include "judge_emulator/bits.h"
#include "judge_emulator/engine.h"

namespace judge_emulator {

void check_alignment(const volatile void* address);

// Returns the old value.
template <typename T, typename Change>
__attribute__((no_sanitize("thread"))) T update(T* address, Change change) {
  using Word = std::conditional_t<sizeof(T) == 2, uint16_t, std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>>;
  if (reinterpret_cast<uintptr_t>(address) % sizeof(T)) check_alignment(address);
  Word* word = reinterpret_cast<Word*>(address);
  Word old = __atomic_load_n(word, __ATOMIC_SEQ_CST);
  for (;;) {
    const Word changed = to_bits(T(change(from_bits<T>(old))));
    if (changed == old || __atomic_compare_exchange_n(word, &old, changed, true, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST)) {
      return from_bits<T>(old);
    }
  }
}

// For the atomics that locks and flags are made of. A thread that spins on one must let the others run.
template <typename T> T polled(T* address, T old, bool in_vain) { return in_vain ? poll(address) : end_polling(), old; }

}  // namespace judge_emulator

#define JUDGE_EMULATOR_SCOPES(T, name, parameters, body) \
  __attribute__((always_inline)) inline T name parameters { body; }           \
  __attribute__((always_inline)) inline T name##_block parameters { body; }   \
  __attribute__((always_inline)) inline T name##_system parameters { body; }
#define JUDGE_EMULATOR_ATOMIC(T, name, changed)                                                 \
  JUDGE_EMULATOR_SCOPES(T, name, (T* address, T value),                                         \
    const T was = judge_emulator::update(address, [=](T old) { return changed; });              \
    if (__builtin_constant_p(value) && !judge_emulator::to_bits(value)) judge_emulator::poll(address); \
    return was)
#define JUDGE_EMULATOR_EXCHANGE(T)                                                              \
  JUDGE_EMULATOR_SCOPES(T, atomicExch, (T* address, T value),                                   \
    const T was = judge_emulator::update(address, [=](T) { return value; });                    \
    return judge_emulator::polled(address, was, was == value))
#define JUDGE_EMULATOR_SWAP(T)                                                                  \
  JUDGE_EMULATOR_SCOPES(T, atomicCAS, (T* address, T expected, T value),                        \
    const T was = judge_emulator::update(address, [=](T old) { return old == expected ? value : old; }); \
    return judge_emulator::polled(address, was, was != expected || (__builtin_constant_p(value) && was == value)))
#define JUDGE_EMULATOR_ORDERED(T)                                                               \
  JUDGE_EMULATOR_ATOMIC(T, atomicMin, value < old ? value : old) JUDGE_EMULATOR_ATOMIC(T, atomicMax, value > old ? value : old) \
  JUDGE_EMULATOR_ATOMIC(T, atomicAnd, old & value) JUDGE_EMULATOR_ATOMIC(T, atomicOr, old | value) \
  JUDGE_EMULATOR_ATOMIC(T, atomicXor, old ^ value)
#define JUDGE_EMULATOR_INTEGER(T) \
  JUDGE_EMULATOR_ORDERED(T) JUDGE_EMULATOR_EXCHANGE(T) JUDGE_EMULATOR_SWAP(T) JUDGE_EMULATOR_ATOMIC(T, atomicAdd, 0ull + old + value)

JUDGE_EMULATOR_INTEGER(int) JUDGE_EMULATOR_INTEGER(unsigned) JUDGE_EMULATOR_INTEGER(unsigned long long)
JUDGE_EMULATOR_ORDERED(long long) JUDGE_EMULATOR_SWAP(unsigned short) JUDGE_EMULATOR_EXCHANGE(float)
JUDGE_EMULATOR_ATOMIC(float, atomicAdd, old + value) JUDGE_EMULATOR_ATOMIC(double, atomicAdd, old + value)
JUDGE_EMULATOR_ATOMIC(int, atomicSub, 0u + old - value) JUDGE_EMULATOR_ATOMIC(unsigned, atomicSub, old - value)
JUDGE_EMULATOR_ATOMIC(unsigned, atomicInc, old >= value ? 0 : old + 1)
JUDGE_EMULATOR_ATOMIC(unsigned, atomicDec, old == 0 || old > value ? value : old - 1)

inline float2 atomicAdd(float2* address, float2 value) { return {atomicAdd(&address->x, value.x), atomicAdd(&address->y, value.y)}; }
inline float4 atomicAdd(float4* address, float4 value) {
  return {atomicAdd(&address->x, value.x), atomicAdd(&address->y, value.y), atomicAdd(&address->z, value.z),
          atomicAdd(&address->w, value.w)};
}
