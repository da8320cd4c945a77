// Refuses the launches that a GPU would, and runs the others.
#include <unwind.h>

#include <map>

#include "grid.h"
#include "memory.h"
#include "silence.h"
#include "status.h"
#include "watchpoint.h"
#include "worker.h"

namespace judge_emulator {
namespace {

// A stack, because a launch's arguments may launch kernels themselves.
thread_local std::vector<Shape> configured;
std::mutex one_at_a_time;
std::map<const void*, size_t> allowed_shared;
uint64_t seed = 0, launches = 0;
Order order = Order::shuffled;

std::string text(dim3 sizes) { return "(" + std::to_string(sizes.x) + ", " + std::to_string(sizes.y) + ", " + std::to_string(sizes.z) + ")"; }

bool fits(dim3 sizes, const int* limits) {
  return sizes.x - 1 < unsigned(limits[0]) && sizes.y - 1 < unsigned(limits[1]) && sizes.z - 1 < unsigned(limits[2]);
}

std::string why_refused(const Kernel& kernel, const Shape& shape, size_t dynamic_limit) {
  const uint64_t threads = uint64_t(shape.block.x) * shape.block.y * shape.block.z;
  if (!fits(shape.grid, gpu.maxGridSize)) return "a grid of " + text(shape.grid) + ", where a GPU allows 1 to (2147483647, 65535, 65535)";
  if (!fits(shape.block, gpu.maxThreadsDim) || threads > uint64_t(gpu.maxThreadsPerBlock)) {
    return "blocks of " + text(shape.block) + ", where a GPU allows 1 to 1,024 threads, and 64 along z";
  }
  if (kernel.max_threads && threads > kernel.max_threads) {
    return with_commas(threads) + " threads a block, where its __launch_bounds__ allows " + with_commas(kernel.max_threads);
  }
  if (shape.shared_bytes > dynamic_limit) {
    return with_commas(shape.shared_bytes) + " bytes of dynamic shared memory, where " + with_commas(dynamic_limit) +
           " are allowed. cudaFuncSetAttribute raises that to at most " + with_commas(gpu.sharedMemPerBlockOptin);
  }
  return "";
}

}  // namespace

void configure(dim3 grid, dim3 block, size_t shared_bytes, cudaStream_t) {
  if (Worker::running()) needs_gpu("a launch from inside a kernel");
  configured.push_back({grid, block, shared_bytes});
}

cudaError_t allow_shared(const void* kernel, int bytes) {
  if (size_t(bytes) > gpu.sharedMemPerBlockOptin) {
    return refuse(cudaErrorInvalidValue, "a GPU has at most " + with_commas(gpu.sharedMemPerBlockOptin) + " bytes of shared memory a block");
  }
  std::lock_guard held(one_at_a_time);
  allowed_shared[kernel] = bytes;
  return status();
}

void run_grid(const Kernel& kernel) {
  const std::string name = std::string("kernel ") + kernel.name;
  if (Worker::running() || configured.empty()) {
    note_fault(cudaErrorLaunchFailure, name + " was called without <<<grid, block>>>");
    return;
  }
  const Shape shape = configured.back();
  configured.pop_back();
  std::lock_guard held(one_at_a_time);
  if (status()) return;
  const auto allowed = allowed_shared.find(_Unwind_FindEnclosingFunction(__builtin_return_address(0)));
  const bool raised = allowed != allowed_shared.end();
  if (const auto why = why_refused(kernel, shape, raised ? allowed->second : gpu.sharedMemPerBlock); !why.empty()) {
    refuse(cudaErrorInvalidValue, name + " was launched with " + why);
    return;
  }
  Grid grid(kernel, shape, raised ? gpu.sharedMemPerBlockOptin : gpu.sharedMemPerBlock, seed + ++launches, order);
  grid.run();
  if (const void* address = damaged_margin()) {
    const std::string message = name + " made an illegal memory access: it wrote " + describe_address(address);
    if (note_fault(cudaErrorIllegalAddress, message)) grid.stray_write = {address};
  }
  if (grid.stray_write) note_trace(trace_stray_write(grid));
}

}  // namespace judge_emulator

extern "C" {
void judge_emulator_seed(uint64_t seed) { judge_emulator::seed = seed; }
void judge_emulator_count_launch() { ++judge_emulator::launches; }
uint64_t judge_emulator_launches() { return judge_emulator::launches; }

// For the calls that repeat a wrong one. Nothing is printed from here on.
void judge_emulator_vary(bool descending, bool zeroed) {
  using namespace judge_emulator;
  static const Silence& silence = *new Silence;
  order = descending ? Order::descending : Order::ascending;
  filling = zeroed ? 0 : kPoison;
}
}
