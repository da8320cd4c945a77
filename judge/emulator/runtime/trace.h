// The code addresses on a thread's stack, from which the runner finds the lines of the source.
#pragma once

#include <cstdint>
#include <string>

namespace judge_emulator {

// Plain data, because a signal handler fills it in.
struct Trace {
  uintptr_t addresses[32];  // The innermost first.
  unsigned count = 0;

  void capture();
  std::string text() const;  // A line for each address: its offset in its library, and that library's path.
};

}  // namespace judge_emulator
