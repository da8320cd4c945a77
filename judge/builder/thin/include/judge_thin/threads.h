// Torch's thread pool, and the guards that change a thread's settings.
#pragma once

#include "judge_thin/options.h"

namespace judge_thin::internal {
void parallel_for(int64_t begin, int64_t end, int64_t grain, void (*run)(const void*, int64_t, int64_t), const void* body);
}

namespace judge_thin::core {

class OptionalDeviceGuard {
 public:
  explicit OptionalDeviceGuard(std::optional<Device> device = std::nullopt);
  OptionalDeviceGuard(const OptionalDeviceGuard&) = delete;
  ~OptionalDeviceGuard();

 private:
  void* real_;
};

class DeviceGuard : OptionalDeviceGuard {
 public:
  explicit DeviceGuard(Device device) : OptionalDeviceGuard(device) {}
};

class NoGradGuard {
 public:
  NoGradGuard();
  NoGradGuard(const NoGradGuard&) = delete;
  ~NoGradGuard();

 private:
  bool was_enabled_;
};

int64_t maybe_wrap_dim(int64_t axis, int64_t rank);

}  // namespace judge_thin::core

namespace judge_thin::parallel {

int get_num_threads();

// Torch's is inline, and so runs on one thread unless the entry is compiled with OpenMP.
template <typename Body>
void parallel_for(int64_t begin, int64_t end, int64_t grain, const Body& body) {
#ifdef _OPENMP
  auto run = [](const void* given, int64_t from, int64_t to) { (*static_cast<const Body*>(given))(from, to); };
  internal::parallel_for(begin, end, grain, run, &body);
#else
  if (begin < end) body(begin, end);
#endif
}

}  // namespace judge_thin::parallel
