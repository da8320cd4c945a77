#include "fiber.h"

#ifdef JUDGE_EMULATOR_X86_FIBERS

// swapcontext makes a system call for the signal mask, and a kernel with barriers switches all the time.
asm(R"(
  .pushsection .text
  .globl judge_emulator_switch
  .hidden judge_emulator_switch
  .type judge_emulator_switch, @function
judge_emulator_switch:
  push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15
  mov %rsp, (%rdi)
  mov %rsi, %rsp
  pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp
  ret
  .popsection
)");

void judge_emulator::Fiber::reset(char* stack, void (*start)()) {
  constexpr int kSavedRegisters = 6;
  void** top = reinterpret_cast<void**>((stack_ = stack) + kStackBytes);
  top[-1] = nullptr;  // Where `start` would return to, which also aligns its stack.
  top[-2] = reinterpret_cast<void*>(start);
  saved_ = top - 2 - kSavedRegisters;
}

#else

void judge_emulator::Fiber::reset(char* stack, void (*start)()) {
  getcontext(&saved_);
  saved_.uc_stack = {.ss_sp = stack_ = stack, .ss_flags = 0, .ss_size = kStackBytes};
  saved_.uc_link = nullptr;
  makecontext(&saved_, start, 0);
}

#endif
