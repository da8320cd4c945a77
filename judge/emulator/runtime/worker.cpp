#include "worker.h"

#include <algorithm>
#include <stdexcept>
#include <utility>

JUDGE_EMULATOR_PER_WORKER uint3 threadIdx, blockIdx;
JUDGE_EMULATOR_PER_WORKER dim3 blockDim, gridDim;

namespace judge_emulator {
namespace {

// How long a warp's paused lanes take turns before the other warps get theirs.
constexpr unsigned kRoundsInStep = 64;
constexpr unsigned kPollsOfASpin = 32;
constexpr size_t kStackGuardBytes = 1 << 20;

int lowest(unsigned lanes) { return __builtin_ctz(lanes); }
int highest(unsigned lanes) { return warpSize - 1 - __builtin_clz(lanes); }

uint64_t scrambled(uint64_t& state) {
  uint64_t bits = state += 0x9e3779b97f4a7c15;
  for (int round = 0; round < 2; ++round) bits = (bits ^ bits >> 32) * 0xd6e8feb86659fd93;
  return bits ^ bits >> 32;
}

}  // namespace

JUDGE_EMULATOR_PER_WORKER Cursor cursor;
JUDGE_EMULATOR_PER_WORKER Worker* Worker::running_;

Worker::Worker() : stacks_(map_guarded(whole_pages(std::size(threads_) * Fiber::kStackBytes), kStackGuardBytes)) {
  catch_faults_in_kernels();
}

Worker& Worker::own() {
  static thread_local Worker* const worker = new Worker;
  return *worker;
}

void Worker::run(Grid& grid) {
  grid_ = &grid, mishap_ = {}, trace_.count = 0, patience_ = {};
  blockDim = grid.shape.block, gridDim = grid.shape.grid;
  warp_count_ = (grid.threads.size() + warpSize - 1) / warpSize;
  block_ = chunk_end_ = fibers_in_use_ = 0;
  idle_.clear();
  shared.begin_launch(grid.shape.shared_bytes);
  running_ = this;
  home_.switch_to(*(current_ = idle_fiber()));
  running_ = nullptr;
  if (const void* address = mishap_.kind ? nullptr : shared.damaged_margin()) mishap_ = {Mishap::margin, address};
  if (mishap_.kind) {
    report(mishap_, trace_, grid, shared);
    grid.stopped = true;
  }
}

void Worker::abandon(const Mishap& mishap) {
  // Walking a damaged stack may fault in turn, which leads here again.
  if (!mishap_.kind) {
    mishap_ = mishap;
    if (mishap.has_a_line()) trace_.capture();
  }
  current_->switch_to(home_);
  __builtin_unreachable();
}

Fiber* Worker::idle_fiber() {
  if (!idle_.empty()) {
    Fiber* fiber = idle_.back();
    idle_.pop_back();
    return fiber;
  }
  if (fibers_in_use_ == fibers_.size()) fibers_.emplace_back();
  Fiber& fiber = fibers_[fibers_in_use_];
  fiber.reset(stacks_ + fibers_in_use_++ * Fiber::kStackBytes, [] {
    Worker& worker = *running_;
    if (worker.fibers_in_use_ == 1) {
      cursor.next = cursor.end = nullptr;
      worker.next_block();
    }
    worker.grid_->kernel.run_threads(worker.grid_->kernel.body);
  });
  return &fiber;
}

// Sets the cursor for whatever runs next. `free` is the caller's fiber if no thread lives on it.
inline Fiber* Worker::next_fiber(Fiber* free) {
  for (;;) {
    Warp& warp = *warp_;
    const size_t first = (warp_ - warps_) * warpSize;
    const uint3* indices = grid_->threads.data() + first;
    if (warp.ready) {
      const int lane = grid_->order == Order::descending ? highest(warp.ready) : lowest(warp.ready);
      warp.ready ^= 1u << lane;
      threadIdx = indices[lane];
      cursor.next = cursor.end = indices + lane + 1;
      if (free) idle_.push_back(free);
      return threads_[first + lane].fiber;
    }
    if (warp.started < warp.size) {
      if (grid_->order == Order::descending) {
        cursor.end = indices + warp.size - warp.started++, cursor.next = cursor.end - 1;
      } else {
        cursor.next = indices + warp.started, cursor.end = indices + warp.size;
        warp.started = warp.size;
      }
      return free ? free : idle_fiber();
    }
    if (!((warp.meeting | warp.converging | warp.paused) && wake_in_warp())) next_warp();
  }
}

void Worker::wait_for_threads() {
  note_progress();
  Fiber* own = current_;
  if ((current_ = next_fiber(own)) != own) own->switch_to(*current_);
}

inline void Worker::park(unsigned Warp::*where) {
  const size_t thread = own_thread();
  warp_->*where |= 1u << thread % warpSize;
  warp_->started -= cursor.end - cursor.next;
  Fiber* own = threads_[thread].fiber = current_;
  if ((current_ = next_fiber(nullptr)) != own) own->switch_to(*current_);
}

int Worker::barrier(bool predicate) {
  gathering_ += predicate;
  if (has_paused_) threads_[own_thread()].progress = {};
  park(&Warp::at_barrier);
  return released_;
}

Meeting Worker::meet(unsigned lanes, uint64_t value) {
  const unsigned lane = own_thread() % warpSize;
  Warp& warp = *warp_;
  warp.offered[lane] = value, warp.expected[lane] = lanes;
  if (has_paused_) threads_[own_thread()].progress = {};
  park(&Warp::meeting);
  return {warp.exchanged, warp.met[lane], lane};
}

unsigned Worker::active_lanes(int line) {
  const unsigned lane = own_thread() % warpSize;
  Warp& warp = *warp_;
  warp.offered[lane] = line;
  park(&Warp::converging);
  return warp.met[lane];
}

// A warp's lanes make a volatile access together on a GPU, and old reductions rely on it.
void Worker::keep_in_step(const volatile void* address, bool is_read, const void* place) {
  if (current_->holds(address)) return;
  Thread& thread = threads_[own_thread()];
  thread.polls = is_read && address == thread.polled ? thread.polls + 1 : 0;
  thread.polled = address;
  thread.progress = {thread.progress.first + (uintptr_t(place) <= thread.progress.second), uintptr_t(place)};
  has_paused_ = true;
  park(&Warp::paused);
}

// Lanes that skipped a branch wait for those that took it. One that spins waits for nobody.
unsigned Worker::hindmost_paused() const {
  const Thread* threads = threads_ + (warp_ - warps_) * warpSize;
  unsigned hindmost = 0, spinning = 0;
  for (unsigned lanes = warp_->paused; lanes; lanes &= lanes - 1) {
    const Thread& thread = threads[lowest(lanes)];
    if (thread.polls >= kPollsOfASpin) spinning |= lanes & -lanes;
    else if (!hindmost || thread.progress < threads[lowest(hindmost)].progress) hindmost = lanes & -lanes;
    else if (thread.progress == threads[lowest(hindmost)].progress) hindmost |= lanes & -lanes;
  }
  return hindmost | spinning;
}

// No lane of the warp can run. Lanes that have returned are not waited for.
bool Worker::wake_in_warp() {
  Warp& warp = *warp_;
  const unsigned elsewhere = warp.at_barrier | warp.converging | warp.paused;
  for (unsigned rest = warp.meeting; rest;) {
    // By mask, since a GPU also serves a lane that leaves itself out of its own.
    const unsigned expected = warp.expected[lowest(rest)];
    unsigned group = 0;
    for (unsigned lanes = rest; lanes; lanes &= lanes - 1) group |= unsigned(warp.expected[lowest(lanes)] == expected) << lowest(lanes);
    rest &= ~group;
    // A lane with another mask is at another shuffle, and comes to this one later.
    if (expected & (elsewhere | (warp.meeting & ~group))) continue;
    for (unsigned lanes = group; lanes; lanes &= lanes - 1) {
      warp.exchanged[lowest(lanes)] = warp.offered[lowest(lanes)], warp.met[lowest(lanes)] = group;
    }
    warp.ready |= group;
  }
  warp.meeting &= ~warp.ready;
  if (warp.ready) return true;
  for (unsigned lanes = warp.converging; lanes; lanes &= lanes - 1) {
    unsigned& together = warp.met[lowest(lanes)] = 0;
    for (int lane = 0; lane < warpSize; ++lane) together |= unsigned(warp.offered[lane] == warp.offered[lowest(lanes)]) << lane;
    together &= warp.converging;
  }
  std::swap(warp.ready, warp.converging);
  if (!warp.ready && ++rounds_ < kRoundsInStep) warp.paused ^= warp.ready = hindmost_paused();
  return warp.ready;
}

void Worker::next_warp() {
  rounds_ = 0;
  if (++visited_ == warp_count_) return next_pass();
  const unsigned index = warp_ - warps_ + step_;
  warp_ = warps_ + (index < warp_count_ ? index : index - warp_count_);
}

// Every warp has run as far as it can.
void Worker::next_pass() {
  if (grid_->stopped) abandon({Mishap::stopped});
  unsigned paused = 0, at_barrier = 0;
  for (unsigned index = 0; index < warp_count_; ++index) paused |= warps_[index].paused, at_barrier |= warps_[index].at_barrier;
  if (paused) {
    if (!all_paused_spin()) note_progress();
    else if (!grid_->spin(patience_)) abandon({Mishap::endless_spin});
    return shuffle_warps();
  }
  for (unsigned index = 0; index < warp_count_; ++index) {
    if (const unsigned lanes = warps_[index].meeting) {
      threadIdx = grid_->threads[index * warpSize + lowest(lanes)];
      abandon({Mishap::stuck_warp});
    }
  }
  if (!at_barrier) return next_block();
  // Threads that have returned count as arrived.
  for (unsigned index = 0; index < warp_count_; ++index) std::swap(warps_[index].ready, warps_[index].at_barrier);
  released_ = std::exchange(gathering_, {});
  note_progress();
  shuffle_warps();
}

void Worker::next_block() {
  if (++block_ >= chunk_end_ && !grid_->claim(block_, chunk_end_)) abandon({});
  const uint64_t row = block_ / gridDim.x;
  blockIdx = {unsigned(block_ % gridDim.x), unsigned(row % gridDim.y), unsigned(row / gridDim.y)};
  for (unsigned index = 0; index < warp_count_; ++index) {
    Warp& warp = warps_[index];
    warp.size = std::min<size_t>(warpSize, grid_->threads.size() - index * warpSize);
    warp.started = warp.ready = warp.at_barrier = warp.meeting = warp.converging = warp.paused = 0;
  }
  if (std::exchange(has_paused_, false)) std::fill(std::begin(threads_), std::end(threads_), Thread{});
  ++cursor.block;
  shared.begin_block();
  gathering_ = {};
  random_ = grid_->seed;
  random_ = scrambled(random_) + block_;
  shuffle_warps();
}

// A random start and direction put any warp before any other half of the time, which shows a missing barrier.
void Worker::shuffle_warps() {
  const uint64_t bits = grid_->order == Order::shuffled ? scrambled(random_) : grid_->order == Order::ascending ? 1 : ~uint64_t(1);
  warp_ = warps_ + ((bits >> 32) * warp_count_ >> 32);
  step_ = bits & 1 ? 1 : warp_count_ - 1;
  visited_ = rounds_ = 0;
}

bool Worker::all_paused_spin() const {
  for (unsigned index = 0; index < warp_count_; ++index) {
    for (unsigned lanes = warps_[index].paused; lanes; lanes &= lanes - 1) {
      if (threads_[index * warpSize + lowest(lanes)].polls < kPollsOfASpin) return false;
    }
  }
  return true;
}

inline void Worker::note_progress() {
  if (patience_.passes) patience_ = {}, grid_->note_progress();
}

void Worker::refresh(Shared& variable) {
  const size_t bytes = shared.refresh(variable);
  if (bytes > gpu.sharedMemPerBlock || bytes + grid_->shape.shared_bytes > grid_->shared_limit) abandon({Mishap::shared_size, nullptr, bytes});
}

namespace {
// Device functions are ordinary functions here, so host code could call them.
Worker& in_kernel() {
  if (Worker* worker = Worker::running()) return *worker;
  throw std::logic_error("device code was called from the host");
}
}  // namespace

void wait_for_threads() { Worker::running()->wait_for_threads(); }
int barrier(bool predicate) { return in_kernel().barrier(predicate); }
Meeting meet(unsigned lanes, uint64_t value) { return in_kernel().meet(lanes, value); }
unsigned active_lanes(int line) { return in_kernel().active_lanes(line); }
void poll(const volatile void* address) { in_kernel().keep_in_step(address, true, __builtin_return_address(0)); }
bool is_in_kernel() { return Worker::running(); }
void end_polling() { in_kernel().end_polling(); }
void trap() { in_kernel().abandon({Mishap::trap}); }
void refresh(Shared& variable) { in_kernel().refresh(variable); }
Shared& new_shared(const char* name, size_t bytes, bool at_file_scope) { return in_kernel().shared.add(name, bytes, at_file_scope); }
void* dynamic_shared() { return in_kernel().shared.dynamic(); }

}  // namespace judge_emulator
