// Runs one block at a time on one core. A CUDA thread that must wait for others keeps a fiber meanwhile.
#pragma once

#include <deque>
#include <string>
#include <utility>

#include "fiber.h"
#include "grid.h"
#include "shared.h"
#include "trace.h"

namespace judge_emulator {

// Why a kernel stops early. Plain data, because a signal handler fills it in.
struct Mishap {
  enum Kind {
    none, stopped, read, write, access, margin, misaligned, trap, assertion, division, stuck_warp, endless_spin,
    shared_size, needs_gpu
  } kind;
  const void* address = nullptr;
  size_t bytes = 0;
  const char* construct = nullptr;

  bool has_a_line() const { return kind == read || kind == write || kind == access || kind == misaligned || kind == trap || kind == assertion; }
};

class Worker {
 public:
  static Worker& own();
  static Worker* running() { return running_; }  // Null outside a kernel.

  void run(Grid& grid);
  [[noreturn]] void abandon(const Mishap& mishap);

  void wait_for_threads();
  int barrier(bool predicate);
  Meeting meet(unsigned lanes, uint64_t value);
  unsigned active_lanes(int line);
  void keep_in_step(const volatile void* address, bool is_read, const void* place);
  void end_polling() { threads_[own_thread()].polls = 0; }
  void refresh(Shared& variable);

  SharedMemory shared;

 private:
  static constexpr int kWarps = 32;

  // Sets of lanes. One that has started and is in none of them is running, or has returned.
  struct Warp {
    unsigned started, size;  // Counts.
    unsigned ready, at_barrier, meeting, converging, paused;
    uint64_t offered[warpSize], exchanged[warpSize];
    unsigned expected[warpSize], met[warpSize];
  };
  struct Thread {
    Fiber* fiber;
    const volatile void* polled;
    unsigned polls;
    // How far it has come since its warp was last together: how often it went back in the code, and where it is.
    std::pair<uint64_t, uintptr_t> progress;
  };

  size_t own_thread() const { return cursor.next - 1 - grid_->threads.data(); }
  void park(unsigned Warp::*where);
  Fiber* next_fiber(Fiber* free);
  Fiber* idle_fiber();
  bool wake_in_warp();
  unsigned hindmost_paused() const;
  void next_warp();
  void next_pass();
  void next_block();
  void shuffle_warps();
  bool all_paused_spin() const;
  void note_progress();

  static JUDGE_EMULATOR_PER_WORKER Worker* running_;
  Worker();
  Grid* grid_;
  Mishap mishap_;
  Trace trace_;
  char* stacks_;
  Fiber home_, *current_;
  std::deque<Fiber> fibers_;
  size_t fibers_in_use_;
  std::vector<Fiber*> idle_;
  Thread threads_[kWarps * warpSize];
  Warp warps_[kWarps], *warp_;
  unsigned warp_count_, step_, visited_, rounds_;
  uint64_t block_, chunk_end_, random_;
  int gathering_, released_;  // How many came to the barrier with a true predicate.
  bool has_paused_ = false;
  Patience patience_;
};

void catch_faults_in_kernels();  // On the calling thread.
void report(const Mishap& mishap, const Trace& trace, Grid& grid, const SharedMemory& shared);

}  // namespace judge_emulator
