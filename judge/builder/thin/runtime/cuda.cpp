// Streams, device guards and error checks. Built only where torch and the machine have CUDA.
#include <ATen/cuda/CUDAContextLight.h>
#include <c10/cuda/CUDAGuard.h>

#include "judge_thin/cuda.h"

namespace judge_thin::cuda {
namespace {
c10::cuda::CUDAStream unwrap(const CUDAStream& stream) {
  return c10::cuda::CUDAStream::unpack3(stream.id(), stream.device_index(), c10::kCUDA);
}
CUDAStream wrap(const c10::cuda::CUDAStream& stream) { return {stream.id(), stream.device_index()}; }
}  // namespace

CUstream_st* CUDAStream::stream() const { return unwrap(*this).stream(); }
void CUDAStream::synchronize() const { unwrap(*this).synchronize(); }
CUDAStream getCurrentCUDAStream(DeviceIndex index) { return wrap(c10::cuda::getCurrentCUDAStream(index)); }
CUDAStream getDefaultCUDAStream(DeviceIndex index) { return wrap(c10::cuda::getDefaultCUDAStream(index)); }
CUDAStream getStreamFromPool(bool high_priority, DeviceIndex index) { return wrap(c10::cuda::getStreamFromPool(high_priority, index)); }
void setCurrentCUDAStream(CUDAStream stream) { c10::cuda::setCurrentCUDAStream(unwrap(stream)); }
DeviceIndex current_device() { return c10::cuda::current_device(); }
DeviceIndex device_count() { return c10::cuda::device_count(); }
void device_synchronize() { c10::cuda::device_synchronize(); }

namespace guards {
OptionalCUDAGuard::OptionalCUDAGuard(std::optional<Device> device)
    : real_(device ? new c10::cuda::OptionalCUDAGuard(c10::Device(c10::DeviceType(device->type()), device->index())) : nullptr) {}
OptionalCUDAGuard::OptionalCUDAGuard(std::optional<DeviceIndex> index) : real_(new c10::cuda::OptionalCUDAGuard(index)) {}
OptionalCUDAGuard::~OptionalCUDAGuard() { delete static_cast<c10::cuda::OptionalCUDAGuard*>(real_); }
CUDAStreamGuard::CUDAStreamGuard(CUDAStream stream) : real_(new c10::cuda::CUDAStreamGuard(unwrap(stream))) {}
CUDAStreamGuard::~CUDAStreamGuard() { delete static_cast<c10::cuda::CUDAStreamGuard*>(real_); }
}  // namespace guards
}  // namespace judge_thin::cuda

namespace judge_thin::cuda_context {
cudaDeviceProp* getCurrentDeviceProperties() { return at::cuda::getCurrentDeviceProperties(); }
cudaDeviceProp* getDeviceProperties(core::DeviceIndex index) { return at::cuda::getDeviceProperties(index); }
cublasContext* getCurrentCUDABlasHandle() { return at::cuda::getCurrentCUDABlasHandle(); }
int warp_size() { return at::cuda::warp_size(); }
}  // namespace judge_thin::cuda_context

void judge_thin::internal::check_cuda(int status) { C10_CUDA_CHECK(static_cast<cudaError_t>(status)); }
