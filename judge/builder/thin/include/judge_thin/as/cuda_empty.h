// Stands for <ATen/cuda/EmptyTensor.h>. Torch's functions only save the way through the dispatcher.
#pragma once

#include "judge_thin/as/aten.h"

namespace at {
using TensorBase = Tensor;
}

namespace at::detail {

inline TensorBase empty_cuda(IntArrayRef size, const TensorOptions& options) {
  const Device device = options.judge_thin_chosen.device.value_or(Device(kCPU));
  TORCH_INTERNAL_ASSERT(device.is_cuda());
  return ::judge_thin::aten::empty(size, options);
}

inline TensorBase empty_cuda(IntArrayRef size, ScalarType dtype, ::std::optional<Device> device, ::std::optional<MemoryFormat> format) {
  return empty_cuda(size, TensorOptions(dtype).device(device).memory_format(format));
}

inline TensorBase empty_strided_cuda(IntArrayRef size, IntArrayRef stride, ScalarType dtype, ::std::optional<Device> device) {
  TORCH_INTERNAL_ASSERT(device && device->is_cuda());
  return ::judge_thin::aten::empty_strided(size, stride, TensorOptions(dtype).device(device));
}

}  // namespace at::detail
