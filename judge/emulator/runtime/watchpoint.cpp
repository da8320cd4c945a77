#include "watchpoint.h"

#include <sys/mman.h>

#include <future>
#include <system_error>
#include <thread>

#include "silence.h"
#include "worker.h"

namespace judge_emulator {

#ifdef __x86_64__
namespace {

constexpr std::chrono::milliseconds kTimeLimit(2000), kTimeToStop(200);
constexpr greg_t kSingleStep = 0x100;

// One is enough, since only the first fault of a process is traced.
struct {
  char* page = nullptr;
  volatile char* byte;
  char value;
  bool is_aimed_at;
  Trace latest, found;
} watched;
JUDGE_EMULATOR_PER_WORKER bool is_watching;

greg_t& flags_of(void* context) { return static_cast<ucontext_t*>(context)->uc_mcontext.gregs[REG_EFL]; }
void allow_writes(bool allowed) { mprotect(watched.page, whole_pages(1), PROT_READ | (allowed ? PROT_WRITE : 0)); }

// A step has been made, or the time is up.
void on_trap(int, siginfo_t* details, void* context) {
  flags_of(context) &= ~kSingleStep;
  Worker* worker = Worker::running();
  if (details->si_code == SI_TKILL) {
    if (worker) worker->abandon({Mishap::stopped});
  } else if (worker && (watched.is_aimed_at || *watched.byte != watched.value)) {
    watched.found = watched.latest;
    worker->abandon({Mishap::stopped});
  } else {
    allow_writes(false);
  }
}

void run_watched(Grid& grid, const StrayWrite& stray) {
  if (stray.in_shared) Worker::own().shared.watch_when_made(*stray.in_shared);
  else watch(const_cast<void*>(stray.address));
  grid.run_alone();
}

}  // namespace

void watch(void* byte) {
  if (watched.page) return;
  watched.byte = static_cast<char*>(byte);
  // A tensor's margin holds the stray value already, and writing that again must show.
  watched.value = *watched.byte = ~*watched.byte;
  watched.page = static_cast<char*>(byte) - uintptr_t(byte) % whole_pages(1);
  is_watching = true;
  allow_writes(false);
}

bool step_through_watched_page(const siginfo_t& fault, void* context) {
  if (!is_watching || uintptr_t(fault.si_addr) - uintptr_t(watched.page) >= whole_pages(1)) return false;
  watched.is_aimed_at = fault.si_addr == watched.byte;
  watched.latest.capture();
  allow_writes(true);
  flags_of(context) |= kSingleStep;
  return true;
}

Trace trace_stray_write(const Grid& failed) {
  struct sigaction action {};
  action.sa_sigaction = on_trap;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER;
  sigaction(SIGTRAP, &action, nullptr);
  const Silence silence;
  Grid grid(failed.kernel, failed.shape, failed.shared_limit, failed.seed, failed.order);
  std::packaged_task<void()> task([&] { run_watched(grid, *failed.stray_write); });
  const std::future<void> done = task.get_future();
  try {
    // A new thread has new shared variables, and can be stopped: on its own first output, the kernel may never end.
    std::thread thread(std::move(task));
    if (done.wait_for(kTimeLimit) == std::future_status::timeout) grid.stopped = true;
    if (done.wait_for(kTimeToStop) == std::future_status::timeout) pthread_kill(thread.native_handle(), SIGTRAP);
    thread.join();
  } catch (const std::system_error&) {
    return {};
  }
  if (watched.page) allow_writes(true);
  return watched.found;
}

#else

void watch(void*) {}
bool step_through_watched_page(const siginfo_t&, void*) { return false; }
Trace trace_stray_write(const Grid&) { return {}; }

#endif

}  // namespace judge_emulator
