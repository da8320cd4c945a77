// The thin API's CUDA part. test_parity.py builds it both ways and compares.
#include <ATen/cuda/CUDAContext.h>
#include <ATen/cuda/EmptyTensor.h>
#include <c10/cuda/CUDAGuard.h>
#include <torch/extension.h>

using namespace at::cuda;

#define CASE(...) m.def("x: " #__VA_ARGS__, [](torch::Tensor x) { __VA_ARGS__; });

PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) {
  CASE(cudaStream_t raw = getCurrentCUDAStream(); return c10::str((void*)raw, getCurrentCUDAStream(0).id(), +getCurrentCUDAStream().device_index()))
  CASE(return c10::str((void*)getDefaultCUDAStream().stream(), getDefaultCUDAStream() == getCurrentCUDAStream(), getStreamFromPool() != getStreamFromPool()))
  CASE(auto before = getCurrentCUDAStream(), side = getStreamFromPool(true); bool inside;
       { CUDAStreamGuard guard(side); inside = getCurrentCUDAStream() == side; } return c10::str(inside, getCurrentCUDAStream() == before))
  CASE(setCurrentCUDAStream(getDefaultCUDAStream()); getCurrentCUDAStream().synchronize(); device_synchronize(); return getCurrentCUDAStream().id())
  CASE(CUDAGuard guard(x.device()); return current_device())
  CASE(CUDAGuard guard(99); return device_count())
  CASE(OptionalCUDAGuard guard(device_of(x)), none(device_of(torch::Tensor())); return device_count())
  CASE(return c10::str(getCurrentDeviceProperties()->multiProcessorCount, getDeviceProperties(0)->name, warp_size()))
  CASE(cublasHandle_t handle = getCurrentCUDABlasHandle(); int version = 0; cublasGetVersion(handle, &version); return version)
  CASE(C10_CUDA_KERNEL_LAUNCH_CHECK(); AT_CUDA_CHECK(cudaSuccess); C10_CUDA_CHECK(cudaErrorInvalidValue))
  CASE(at::Tensor y(at::detail::empty_cuda({2, 3}, at::kHalf, x.cuda().device(), std::nullopt)); return y.zero_())
  CASE(at::Tensor y(at::detail::empty_strided_cuda({2, 3}, {1, 2}, at::kInt, x.cuda().device())); return y.strides().vec())
  CASE(return std::make_tuple(x.is_cuda(), x.get_device(), x.cuda(), x.cpu(), torch::ones({2}, torch::kCUDA), x.to(torch::Device(torch::kCUDA, 0))))
}
