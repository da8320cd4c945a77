// A stack that can be left and resumed.
#pragma once

#include <cstddef>

#if defined(__x86_64__) && !defined(JUDGE_EMULATOR_PORTABLE_FIBERS)
#define JUDGE_EMULATOR_X86_FIBERS
extern "C" __attribute__((visibility("hidden"))) void judge_emulator_switch(void** left, void* resumed);
#else
#include <ucontext.h>
#endif

namespace judge_emulator {

class Fiber {
 public:
  // A CUDA thread may have 512 KiB of local memory. The odd end spreads the stacks' tops over the cache.
  static constexpr size_t kStackBytes = (576 << 10) + 320;

  void reset(char* stack, void (*start)());
  bool holds(const volatile void* address) const { return size_t(address) - size_t(stack_) < kStackBytes; }

#ifdef JUDGE_EMULATOR_X86_FIBERS
  void switch_to(Fiber& other) { judge_emulator_switch(&saved_, other.saved_); }

 private:
  void* saved_;
#else
  void switch_to(Fiber& other) { swapcontext(&saved_, &other.saved_); }

 private:
  ucontext_t saved_;
#endif
  char* stack_ = nullptr;
};

}  // namespace judge_emulator
