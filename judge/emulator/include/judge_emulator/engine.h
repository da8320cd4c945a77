// What translated kernels call. translate.py writes the calls, and runtime/ answers them.
#pragma once

#include <type_traits>

#include "judge_emulator/runtime_api.h"

// This model needs no function call to reach a variable.
#define JUDGE_EMULATOR_PER_WORKER __thread __attribute__((tls_model("initial-exec")))

extern JUDGE_EMULATOR_PER_WORKER uint3 threadIdx, blockIdx;
extern JUDGE_EMULATOR_PER_WORKER dim3 blockDim, gridDim;
constexpr int warpSize = 32;

namespace judge_emulator {

// The threads that the running fiber is to start.
struct Cursor {
  const uint3* next;
  const uint3* end;
  uint64_t block;  // Counts this worker's blocks.
};
extern JUDGE_EMULATOR_PER_WORKER Cursor cursor;

struct Kernel {
  const char* name;
  unsigned max_threads;  // Its __launch_bounds__, or 0.
  void (*run_threads)(const void* body);
  const void* body;
};

void configure(dim3 grid, dim3 block, size_t shared_bytes = 0, cudaStream_t stream = nullptr);
void run_grid(const Kernel& kernel);
void wait_for_threads();

// A plain loop, until a thread has to wait for others. That thread keeps the stack, and a new loop takes over.
template <typename Body>
void run_threads(const void* body) {
  for (;; wait_for_threads()) {
    while (cursor.next != cursor.end) {
      threadIdx = *cursor.next++;
      Body own = *static_cast<const Body*>(body);
      own();
    }
  }
}

// Inlined, because run_grid knows a kernel by the function that calls it.
template <typename Body>
__attribute__((always_inline)) inline void launch(const char* name, unsigned max_threads, const Body& body) {
  run_grid({name, max_threads, &run_threads<Body>, &body});
}

// The same address if a GPU could reach it, and otherwise one that faults.
void* as_seen_from_gpu(const volatile void* address);
template <typename T> void admit(const T&) {}
template <typename T, typename = std::enable_if_t<!std::is_function_v<T>>>
void admit(T*& parameter) { parameter = static_cast<T*>(as_seen_from_gpu(parameter)); }

struct Shared {
  void* data;
  uint64_t block;  // The last one that used it.
};
Shared& new_shared(const char* name, size_t bytes, bool at_file_scope);
void* dynamic_shared();
void refresh(Shared& variable);
inline void declare(Shared& variable) { if (variable.block != cursor.block) refresh(variable); }

bool is_in_kernel();
int barrier(bool predicate);  // Counts the true predicates.

// What the lanes of a warp brought to one shuffle or vote.
struct Meeting {
  const uint64_t* values;
  unsigned lanes, own;
};
Meeting meet(unsigned lanes, uint64_t value);
unsigned active_lanes(int line);

void poll(const volatile void* address);  // The thread has read it, perhaps waiting for a change.
void end_polling();
[[noreturn]] void trap();
[[noreturn]] void needs_gpu(const char* construct);

}  // namespace judge_emulator
