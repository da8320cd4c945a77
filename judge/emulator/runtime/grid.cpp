#include "grid.h"

#include <sched.h>

#include <algorithm>
#include <deque>
#include <functional>
#include <thread>

#include "status.h"
#include "worker.h"

namespace judge_emulator {
namespace {

// More than a GPU holds at once, so that blocks which wait for each other are never in one chunk.
constexpr uint64_t kChunks = 8192, kLargestChunk = 64;
constexpr size_t kMostWorkers = 528;
constexpr int kPassesPerRound = 8, kHopelessRounds = 200;

// Threads that outlive a launch, since each keeps its stacks and its shared memory.
class Pool {
 public:
  void submit(std::function<void()> task) {
    std::lock_guard held(lock_);
    if (tasks_.size() >= idle_) std::thread([this] { serve(); }).detach(), ++idle_;
    tasks_.push_back(std::move(task));
    waiting_.notify_one();
  }

  void note_idle() {
    std::lock_guard held(lock_);
    ++idle_;
  }

 private:
  void serve() {
    for (;;) {
      std::unique_lock held(lock_);
      waiting_.wait(held, [&] { return !tasks_.empty(); });
      const auto task = std::move(tasks_.front());
      tasks_.pop_front(), --idle_;
      held.unlock();
      task();
    }
  }

  std::mutex lock_;
  std::condition_variable waiting_;
  std::deque<std::function<void()>> tasks_;
  size_t idle_ = 0;
}& pool = *new Pool;

size_t cores() {
  cpu_set_t allowed;
  return sched_getaffinity(0, sizeof allowed, &allowed) ? 1 : CPU_COUNT(&allowed);
}

}  // namespace

Grid::Grid(const Kernel& kernel, const Shape& shape, size_t shared_limit, uint64_t seed, Order order)
    : kernel(kernel), shape(shape), shared_limit(shared_limit), seed(seed), order(order),
      blocks_(uint64_t(shape.grid.x) * shape.grid.y * shape.grid.z),
      chunk_(std::clamp<uint64_t>(blocks_ / kChunks, 1, kLargestChunk)) {
  for (unsigned z = 0; z < shape.block.z; ++z) {
    for (unsigned y = 0; y < shape.block.y; ++y) {
      for (unsigned x = 0; x < shape.block.x; ++x) threads.push_back({x, y, z});
    }
  }
}

void Grid::run() {
  std::unique_lock held(lock_);
  working_ = 1;
  if (!is_alone_) hire(std::min<uint64_t>(cores(), blocks_) - 1);
  held.unlock();
  Worker::own().run(*this);
  leave();
  held.lock();
  all_left_.wait(held, [&] { return !working_; });
}

void Grid::run_alone() {
  is_alone_ = true;
  run();
}

void Grid::hire(size_t workers) {
  for (working_ += workers; workers; --workers) {
    pool.submit([this] {
      Worker::own().run(*this);
      // Before the launch can end, or the next one would start a thread too many.
      pool.note_idle();
      leave();
    });
  }
}

void Grid::leave() {
  std::lock_guard held(lock_);
  ++epoch_, hopeless_ = hopeless_rounds_ = 0;
  if (!--working_) all_left_.notify_one();
}

bool Grid::claim(uint64_t& first, uint64_t& end) {
  if (is_alone_) {
    const uint64_t turn = next_block_++;
    first = turn % 2 ? blocks_ - 1 - turn / 2 : turn / 2, end = first + 1;
    return turn < blocks_;
  }
  first = next_block_.fetch_add(chunk_, std::memory_order_relaxed);
  end = std::min(first + chunk_, blocks_);
  return first < end;
}

void Grid::note_progress() {
  std::lock_guard held(lock_);
  ++epoch_, hopeless_ = hopeless_rounds_ = 0;
}

// A GPU runs many blocks at once, and they may wait for each other. So when all workers spin, more join them.
bool Grid::spin(Patience& patience) {
  std::unique_lock held(lock_);
  if (patience.epoch != epoch_) patience = {epoch_, 0};
  if (++patience.passes == kPassesPerRound && ++hopeless_ == working_) {
    ++epoch_, hopeless_ = 0;
    const size_t resident = gpu.multiProcessorCount * resident_blocks(threads.size(), shape.shared_bytes);
    const bool more_could_run = next_block_ < blocks_ && working_ < resident;
    if (more_could_run && working_ < kMostWorkers) {
      hire(std::min(working_, std::min(resident, kMostWorkers) - working_));
    } else if (++hopeless_rounds_ == kHopelessRounds) {
      if (more_could_run) note_needs_gpu("a kernel in which over " + std::to_string(kMostWorkers) + " blocks wait for each other");
      return false;
    }
  }
  held.unlock();
  if (patience.passes > kPassesPerRound) std::this_thread::sleep_for(std::chrono::microseconds(100));
  return true;
}

}  // namespace judge_emulator
