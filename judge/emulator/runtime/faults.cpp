// Catches what goes wrong in a kernel, and puts it into words.
#include <signal.h>

#include <stdexcept>

#include "status.h"
#include "watchpoint.h"
#include "worker.h"

namespace judge_emulator {
namespace {

constexpr size_t kSignalStackBytes = 1 << 16;
struct sigaction earlier[NSIG];

Mishap::Kind kind_of_access([[maybe_unused]] const void* context) {
#ifdef __x86_64__
  constexpr int kWrite = 2;
  return static_cast<const ucontext_t*>(context)->uc_mcontext.gregs[REG_ERR] & kWrite ? Mishap::write : Mishap::read;
#else
  return Mishap::access;
#endif
}

void on_signal(int number, siginfo_t* details, void* context) {
  if (number == SIGSEGV && step_through_watched_page(*details, context)) return;
  Worker* worker = Worker::running();
  if (!worker) {
    sigaction(number, &earlier[number], nullptr);
    raise(number);
    return;
  }
  if (number == SIGFPE) worker->abandon({Mishap::division});
  if (number == SIGABRT) worker->abandon({Mishap::assertion});
  if (number == SIGILL) worker->abandon({Mishap::trap});
  // The kernel gives no address when the processor gives none.
  if (details->si_code == SI_KERNEL) worker->abandon({Mishap::access, reinterpret_cast<void*>(-1)});
  worker->abandon({kind_of_access(context), details->si_addr});
}

std::string text(uint3 index) { return "(" + std::to_string(index.x) + ", " + std::to_string(index.y) + ", " + std::to_string(index.z) + ")"; }

void report_shared_size(size_t bytes, const std::string& name, const Grid& grid) {
  if (bytes > gpu.sharedMemPerBlock) {
    note_fault(cudaErrorLaunchFailure, name + " declares " + with_commas(bytes) + " bytes of static shared memory, and nvcc allows " +
                                           with_commas(gpu.sharedMemPerBlock));
  } else {
    refuse(cudaErrorInvalidValue, name + " was launched with " + with_commas(bytes + grid.shape.shared_bytes) +
                                      " bytes of shared memory in all, where " + with_commas(grid.shared_limit) + " are allowed");
  }
}

}  // namespace

void catch_faults_in_kernels() {
  // The fiber's own stack may be what overflowed.
  const stack_t stack{.ss_sp = new char[kSignalStackBytes], .ss_flags = 0, .ss_size = kSignalStackBytes};
  sigaltstack(&stack, nullptr);
  static std::once_flag once;
  std::call_once(once, [] {
    struct sigaction action {};
    action.sa_sigaction = on_signal;
    action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER;
    for (int number : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT}) sigaction(number, &action, &earlier[number]);
  });
}

void report(const Mishap& mishap, const Trace& trace, Grid& grid, const SharedMemory& shared) {
  const std::string name = std::string("kernel ") + grid.kernel.name;
  const std::string block = "\nin block " + text(blockIdx), thread = block + ", thread " + text(threadIdx);
  std::string place = shared.describe(mishap.address);
  if (place.empty()) place = describe_address(mishap.address);
  const auto note = [&](cudaError_t error, const std::string& message) {
    if (!note_fault(error, message)) return;
    note_trace(trace);
    if (mishap.kind == Mishap::margin) grid.stray_write = {mishap.address, shared.locate(mishap.address)};
  };
  const auto illegal = [&](const std::string& how) { note(cudaErrorIllegalAddress, name + " made an illegal memory access: " + how); };
  const auto failed = [&](const std::string& how) { note(cudaErrorLaunchFailure, name + how); };
  switch (mishap.kind) {
    case Mishap::read: return illegal("it read " + place + thread);
    case Mishap::write: return illegal("it wrote " + place + thread);
    case Mishap::access: return illegal(place + thread);
    case Mishap::margin: return illegal("it wrote " + place);
    case Mishap::misaligned: return failed(" used a misaligned address " + place + thread);
    case Mishap::trap: return failed(" trapped" + thread);
    case Mishap::assertion: return failed(" failed a device-side assert" + thread);
    case Mishap::stuck_warp:
      return failed(" is in a deadlock: a thread waits at a shuffle, vote or __syncwarp for lanes of its mask that wait elsewhere" + thread);
    case Mishap::endless_spin: return failed(" is in a deadlock: all its running threads wait for memory that none of them changes" + block);
    case Mishap::shared_size: return report_shared_size(mishap.bytes, name, grid);
    // A GPU goes on, with a value that nothing defines.
    case Mishap::division: return note_needs_gpu("an integer division by zero (in " + name + ")");
    case Mishap::needs_gpu: return note_needs_gpu(mishap.construct + (" (in " + name + ")"));
    default: return;
  }
}

void needs_gpu(const char* construct) {
  if (Worker* worker = Worker::running()) worker->abandon({Mishap::needs_gpu, nullptr, 0, construct});
  note_needs_gpu(construct);
  throw std::runtime_error(construct);
}

// The host's own stack and heap make no promise that a GPU would.
void check_alignment(const volatile void* given) {
  const void* address = const_cast<const void*>(given);
  Worker* worker = Worker::running();
  if (worker && (is_device_address(address) || !worker->shared.describe(address).empty())) worker->abandon({Mishap::misaligned, address});
}

}  // namespace judge_emulator
