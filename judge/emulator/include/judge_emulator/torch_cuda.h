// Stands for torch's CUDA headers, over either the thin headers or torch's own.
#pragma once

#include <c10/core/Device.h>
#include <c10/util/Exception.h>

#include <optional>

#include "judge_emulator/runtime_api.h"

#define C10_CUDA_CHECK(call)                                                                    \
  do {                                                                                          \
    const cudaError_t judge_status = call;                                                      \
    TORCH_CHECK(judge_status == cudaSuccess, "CUDA error: ", cudaGetErrorString(judge_status)); \
  } while (0)
#define C10_CUDA_KERNEL_LAUNCH_CHECK() C10_CUDA_CHECK(cudaGetLastError())
#define AT_CUDA_CHECK(call) C10_CUDA_CHECK(call)

namespace c10::cuda {

class CUDAStream {
 public:
  explicit CUDAStream(cudaStream_t stream) : stream_(stream) {}
  operator cudaStream_t() const { return stream_; }
  cudaStream_t stream() const { return stream_; }
  int64_t id() const { return int64_t(stream_); }
  DeviceIndex device_index() const { return 0; }
  Device device() const { return Device(kCUDA, 0); }
  void synchronize() const { C10_CUDA_CHECK(cudaStreamSynchronize(stream_)); }
  bool operator==(const CUDAStream& other) const { return stream_ == other.stream_; }
  bool operator!=(const CUDAStream& other) const { return stream_ != other.stream_; }

 private:
  cudaStream_t stream_;
};

inline CUDAStream judge_current_stream(nullptr);
inline CUDAStream getCurrentCUDAStream(DeviceIndex = -1) { return judge_current_stream; }
inline CUDAStream getDefaultCUDAStream(DeviceIndex = -1) { return CUDAStream(nullptr); }
inline CUDAStream getStreamFromPool(bool = false, DeviceIndex = -1) { return CUDAStream(cudaStream_t(judge_emulator::new_handle())); }
inline void setCurrentCUDAStream(CUDAStream stream) { judge_current_stream = stream; }
inline DeviceIndex current_device() { return 0; }
inline DeviceIndex device_count() { return 1; }
inline void device_synchronize() { C10_CUDA_CHECK(cudaDeviceSynchronize()); }

struct OptionalCUDAGuard {
  explicit OptionalCUDAGuard(std::optional<DeviceIndex> = std::nullopt) {}
  explicit OptionalCUDAGuard(std::optional<Device> device) {
    TORCH_CHECK(!device || device->is_cuda(), "CUDAGuard needs a CUDA device, not ", *device);
  }
};

struct CUDAGuard {
  explicit CUDAGuard(DeviceIndex) {}
  explicit CUDAGuard(Device device) { OptionalCUDAGuard checked{std::optional<Device>(device)}; }
};

class CUDAStreamGuard {
 public:
  explicit CUDAStreamGuard(CUDAStream stream) { setCurrentCUDAStream(stream); }
  ~CUDAStreamGuard() { setCurrentCUDAStream(before_); }

 private:
  CUDAStream before_ = getCurrentCUDAStream();
};

}  // namespace c10::cuda

namespace at::cuda {
using namespace ::c10::cuda;
inline cudaDeviceProp* getDeviceProperties(c10::DeviceIndex) { return const_cast<cudaDeviceProp*>(&judge_emulator::gpu); }
inline cudaDeviceProp* getCurrentDeviceProperties() { return getDeviceProperties(0); }
inline int warp_size() { return judge_emulator::gpu.warpSize; }
inline bool is_available() { return true; }
}  // namespace at::cuda
