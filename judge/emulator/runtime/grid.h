// One launch, as the workers that run its blocks share it.
#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <optional>
#include <vector>

#include "judge_emulator/engine.h"
#include "shared.h"

namespace judge_emulator {

struct Shape {
  dim3 grid, block;
  size_t shared_bytes;
};

// In which order a block's threads run between two barriers. Shuffling moves whole warps.
enum class Order { shuffled, ascending, descending };

// A write into a margin.
struct StrayWrite {
  const void* address;
  std::optional<SharedByte> in_shared;
};

// What a worker remembers while all the threads of its block spin.
struct Patience {
  uint64_t epoch = 0;
  int passes = 0;
};

class Grid {
 public:
  Grid(const Kernel& kernel, const Shape& shape, size_t shared_limit, uint64_t seed, Order order);
  void run();
  void run_alone();  // On the calling thread, and from both ends inwards, since bounds are mostly wrong there.

  bool claim(uint64_t& first, uint64_t& end);  // Some blocks that no other worker has.
  bool spin(Patience& patience);               // False once it is plain that no spinning will end.
  void note_progress();

  const Kernel kernel;
  const Shape shape;
  const size_t shared_limit;  // Static and dynamic together.
  const uint64_t seed;
  const Order order;
  std::vector<uint3> threads;
  std::atomic<bool> stopped = false;
  std::optional<StrayWrite> stray_write;  // If that is the first fault.

 private:
  void hire(size_t workers);
  void leave();

  const uint64_t blocks_, chunk_;
  std::atomic<uint64_t> next_block_ = 0;
  std::mutex lock_;
  std::condition_variable all_left_;
  size_t working_ = 0, hopeless_ = 0;
  uint64_t epoch_ = 1;
  int hopeless_rounds_ = 0;
  bool is_alone_ = false;
};

}  // namespace judge_emulator
