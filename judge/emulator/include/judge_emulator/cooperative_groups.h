// Stands for <cooperative_groups.h> and its reduce and scan headers: blocks, and tiles of up to a warp.
#pragma once

namespace cooperative_groups {

class thread_block {
 public:
  static void sync() { __syncthreads(); }
  static unsigned thread_rank() { return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x; }
  static unsigned size() { return blockDim.x * blockDim.y * blockDim.z; }
  static unsigned num_threads() { return size(); }
  static dim3 group_index() { return blockIdx; }
  static dim3 thread_index() { return threadIdx; }
  static dim3 dim_threads() { return blockDim; }
  static dim3 group_dim() { return blockDim; }
};

class grid_group {
 public:
  static void sync() { judge_emulator::needs_gpu("a grid-wide sync"); }
  static unsigned long long block_rank() { return (1ull * blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x; }
  static unsigned long long num_blocks() { return 1ull * gridDim.x * gridDim.y * gridDim.z; }
  static unsigned long long thread_rank() { return block_rank() * thread_block::size() + thread_block::thread_rank(); }
  static unsigned long long size() { return num_blocks() * thread_block::size(); }
  static unsigned long long num_threads() { return size(); }
};

template <unsigned Size, typename Parent = void>
class thread_block_tile {
  static_assert(Size <= warpSize, "a tile larger than a warp is not emulated");

 public:
  explicit thread_block_tile(unsigned parent_size) : parent_size_(parent_size) {}
  template <typename Other> thread_block_tile(const thread_block_tile<Size, Other>& other) : parent_size_(other.meta_group_size() * Size) {}
  static constexpr unsigned size() { return Size; }
  static constexpr unsigned num_threads() { return Size; }
  static unsigned thread_rank() { return thread_block::thread_rank() % Size; }
  unsigned meta_group_rank() const { return thread_block::thread_rank() % parent_size_ / Size; }
  unsigned meta_group_size() const { return (parent_size_ + Size - 1) / Size; }
  static void sync() { __syncwarp(lanes()); }
  static unsigned ballot(int predicate) { return __ballot_sync(lanes(), predicate) >> first_lane(); }
  template <typename T> static unsigned match_any(T value) { return __match_any_sync(lanes(), value) >> first_lane(); }
  static int any(int predicate) { return __any_sync(lanes(), predicate); }
  static int all(int predicate) { return __all_sync(lanes(), predicate); }
#define JUDGE_EMULATOR_EACH(name)                                              \
  template <typename T> static T name(T value, unsigned offset) {              \
    unsigned words[(sizeof(T) + 3) / 4] = {};                                  \
    __builtin_memcpy(words, &value, sizeof(T));                                \
    for (unsigned& word : words) word = __##name##_sync(lanes(), word, offset, Size); \
    __builtin_memcpy(&value, words, sizeof(T));                                \
    return value;                                                              \
  }
  JUDGE_EMULATOR_EACH(shfl) JUDGE_EMULATOR_EACH(shfl_up) JUDGE_EMULATOR_EACH(shfl_down) JUDGE_EMULATOR_EACH(shfl_xor)
#undef JUDGE_EMULATOR_EACH

 private:
  static unsigned first_lane() { return thread_block::thread_rank() % warpSize / Size * Size; }
  static unsigned lanes() { return ~0u >> (warpSize - Size) << first_lane(); }
  unsigned parent_size_;
};

// A block or a tile, told apart at run time.
class thread_group {
 public:
  thread_group(const thread_block&) {}
  template <unsigned Size, typename Parent> thread_group(const thread_block_tile<Size, Parent>&) : tile_(Size) {}
  explicit thread_group(unsigned tile) : tile_(tile) {}
  unsigned size() const { return tile_ ? tile_ : thread_block::size(); }
  unsigned num_threads() const { return size(); }
  unsigned thread_rank() const { return thread_block::thread_rank() % size(); }
  void sync() const {
    if (!tile_) return __syncthreads();
    __syncwarp(~0u >> (warpSize - tile_) << (thread_block::thread_rank() % warpSize - thread_rank()));
  }

 private:
  unsigned tile_ = 0;
};

inline thread_group tiled_partition(const thread_group&, unsigned size) { return thread_group(size); }
inline thread_block this_thread_block() { return {}; }
inline grid_group this_grid() { return {}; }
template <typename Group> void sync(const Group& group) { group.sync(); }
template <unsigned Size, typename Parent>
thread_block_tile<Size> tiled_partition(const Parent& parent) { return thread_block_tile<Size>(parent.size()); }

#define JUDGE_EMULATOR_EACH(name, result) template <typename T> struct name { T operator()(T a, T b) const { return result; } };
JUDGE_EMULATOR_EACH(plus, a + b) JUDGE_EMULATOR_EACH(less, b < a ? b : a) JUDGE_EMULATOR_EACH(greater, a < b ? b : a)
JUDGE_EMULATOR_EACH(bit_and, a & b) JUDGE_EMULATOR_EACH(bit_or, a | b) JUDGE_EMULATOR_EACH(bit_xor, a ^ b)
#undef JUDGE_EMULATOR_EACH

template <unsigned Size, typename T, typename Combine>
T reduce(const thread_block_tile<Size>& tile, T value, Combine combine) {
  for (unsigned step = Size / 2; step; step /= 2) value = combine(value, tile.shfl_xor(value, step));
  return value;
}

template <unsigned Size, typename T, typename Combine = plus<T>>
T inclusive_scan(const thread_block_tile<Size>& tile, T value, Combine combine = {}) {
  for (unsigned step = 1; step < Size; step *= 2) {
    const T earlier = tile.shfl_up(value, step);
    if (tile.thread_rank() >= step) value = combine(earlier, value);
  }
  return value;
}

template <unsigned Size, typename T, typename Combine = plus<T>>
T exclusive_scan(const thread_block_tile<Size>& tile, T value, Combine combine = {}) {
  const T earlier = tile.shfl_up(inclusive_scan(tile, value, combine), 1);
  return tile.thread_rank() ? earlier : T();
}

}  // namespace cooperative_groups
