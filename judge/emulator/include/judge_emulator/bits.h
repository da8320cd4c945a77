// A value of up to eight bytes as an integer, and back.
#pragma once

#include <cstdint>

namespace judge_emulator {

template <typename T> uint64_t to_bits(const T& value) {
  uint64_t bits = 0;
  __builtin_memcpy(&bits, &value, sizeof(T));
  return bits;
}

template <typename T> T from_bits(uint64_t bits) {
  T value;
  __builtin_memcpy(&value, &bits, sizeof(T));
  return value;
}

}  // namespace judge_emulator
