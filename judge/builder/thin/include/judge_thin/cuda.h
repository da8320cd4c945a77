// Streams, device guards and error checks. It names CUDA's types without including its headers.
#pragma once

#include "judge_thin/threads.h"

struct CUstream_st;
struct cudaDeviceProp;
struct cublasContext;

namespace judge_thin::internal {
void check_cuda(int status);
}

namespace judge_thin::cuda {

using core::Device;
using core::DeviceIndex;

class CUDAStream {
 public:
  CUDAStream(int64_t id, DeviceIndex index) : id_(id), index_(index) {}
  operator CUstream_st*() const { return stream(); }
  CUstream_st* stream() const;
  int64_t id() const { return id_; }
  DeviceIndex device_index() const { return index_; }
  void synchronize() const;
  bool operator==(const CUDAStream& other) const { return id_ == other.id_ && index_ == other.index_; }
  bool operator!=(const CUDAStream& other) const { return !(*this == other); }

 private:
  int64_t id_;
  DeviceIndex index_;
};

CUDAStream getCurrentCUDAStream(DeviceIndex index = -1);
CUDAStream getDefaultCUDAStream(DeviceIndex index = -1);
CUDAStream getStreamFromPool(bool high_priority = false, DeviceIndex index = -1);
void setCurrentCUDAStream(CUDAStream stream);
DeviceIndex current_device();
DeviceIndex device_count();
void device_synchronize();

namespace guards {

class OptionalCUDAGuard {
 public:
  explicit OptionalCUDAGuard(std::optional<Device> device);
  explicit OptionalCUDAGuard(std::optional<DeviceIndex> index);
  OptionalCUDAGuard(const OptionalCUDAGuard&) = delete;
  ~OptionalCUDAGuard();

 private:
  void* real_;
};

class CUDAGuard : OptionalCUDAGuard {
 public:
  explicit CUDAGuard(Device device) : OptionalCUDAGuard(std::optional<Device>(device)) {}
  explicit CUDAGuard(DeviceIndex index) : OptionalCUDAGuard(std::optional<DeviceIndex>(index)) {}
};

class CUDAStreamGuard {
 public:
  explicit CUDAStreamGuard(CUDAStream stream);
  CUDAStreamGuard(const CUDAStreamGuard&) = delete;
  ~CUDAStreamGuard();

 private:
  void* real_;
};

}  // namespace guards
}  // namespace judge_thin::cuda

namespace judge_thin::cuda_context {
cudaDeviceProp* getCurrentDeviceProperties();
cudaDeviceProp* getDeviceProperties(core::DeviceIndex index);
cublasContext* getCurrentCUDABlasHandle();
int warp_size();
}  // namespace judge_thin::cuda_context
