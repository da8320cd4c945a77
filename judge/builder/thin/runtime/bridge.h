// Converts between thin types and torch's: unwrap(x) one way, wrap(x) the other.
#pragma once

#include <ATen/core/Tensor.h>

#include "judge_thin/errors.h"
#include "judge_thin/functions.h"

namespace judge_thin {

static_assert(sizeof(aten::Tensor) == sizeof(at::Tensor));
static_assert(sizeof(core::Scalar) >= sizeof(c10::Scalar) && alignof(core::Scalar) >= alignof(c10::Scalar));
#define SAME_VALUE(name) static_assert(int(core::name) == int(c10::name));
#define SAME_SCALAR_TYPE(type, name, value) SAME_VALUE(ScalarType::name)
JUDGE_THIN_SCALAR_TYPES(SAME_SCALAR_TYPE)
SAME_VALUE(kCPU) SAME_VALUE(kCUDA) SAME_VALUE(kStrided) SAME_VALUE(MemoryFormat::Contiguous)
SAME_VALUE(MemoryFormat::Preserve) SAME_VALUE(MemoryFormat::ChannelsLast) SAME_VALUE(MemoryFormat::ChannelsLast3d)

template <typename T>
using IfPlain = std::enable_if_t<std::is_arithmetic_v<T> || std::is_pointer_v<T> || std::is_same_v<T, std::string>, T>;
template <typename T> IfPlain<T> unwrap(const T& value) { return value; }
template <typename T> IfPlain<T> wrap(const T& value) { return value; }

#define BOTH_WAYS(Enum)                                                                  \
  inline c10::Enum unwrap(core::Enum value) { return static_cast<c10::Enum>(value); }      \
  inline core::Enum wrap(c10::Enum value) { return static_cast<core::Enum>(value); }
BOTH_WAYS(ScalarType) BOTH_WAYS(DeviceType) BOTH_WAYS(Layout) BOTH_WAYS(MemoryFormat)

inline at::Tensor& unwrap(const aten::Tensor& tensor) { return *reinterpret_cast<at::Tensor*>(const_cast<aten::Tensor*>(&tensor)); }
inline aten::Tensor wrap(at::Tensor tensor) { return std::move(*reinterpret_cast<aten::Tensor*>(&tensor)); }
inline std::tuple<aten::Tensor, aten::Tensor> wrap(const std::tuple<at::Tensor, at::Tensor>& pair) {
  return {wrap(std::get<0>(pair)), wrap(std::get<1>(pair))};
}
inline at::TensorList unwrap(aten::TensorList list) { return {reinterpret_cast<const at::Tensor*>(list.data()), list.size()}; }

inline const c10::Scalar& unwrap(const core::Scalar& scalar) { return *reinterpret_cast<const c10::Scalar*>(&scalar); }
inline core::Scalar wrap(const c10::Scalar& scalar) {
  TORCH_CHECK(!scalar.isSymbolic(), "a symbolic number needs the stock build");
  core::Scalar made;
  new (&made) c10::Scalar(scalar);
  return made;
}

inline c10::IntArrayRef unwrap(core::IntArrayRef view) { return {view.data(), view.size()}; }
inline c10::ArrayRef<double> unwrap(core::ArrayRef<double> view) { return {view.data(), view.size()}; }
inline core::IntArrayRef wrap(c10::IntArrayRef view) { return {view.data(), view.size()}; }
inline std::string_view unwrap(std::string_view text) { return text; }
inline caffe2::TypeMeta unwrap(core::TypeMeta type) { return c10::scalarTypeToTypeMeta(unwrap(type.toScalarType())); }
inline core::TypeMeta wrap(caffe2::TypeMeta type) { return core::TypeMeta::fromScalarType(wrap(type.toScalarType())); }
inline c10::Device unwrap(core::Device device) { return {unwrap(device.type()), device.index()}; }
inline core::Device wrap(c10::Device device) { return {wrap(device.type()), device.index()}; }

template <typename T>
auto unwrap(const std::optional<T>& value) -> std::optional<std::decay_t<decltype(unwrap(*value))>> {
  if (!value) return std::nullopt;
  return unwrap(*value);
}

inline c10::TensorOptions unwrap(const core::TensorOptions& options) {
  const auto& chosen = options.judge_thin_chosen;
  return c10::TensorOptions().dtype(unwrap(chosen.dtype)).device(unwrap(chosen.device)).layout(unwrap(chosen.layout))
      .requires_grad(chosen.requires_grad).pinned_memory(chosen.pinned_memory).memory_format(unwrap(chosen.memory_format));
}

// For a tensor's options, which name these three and nothing else.
inline core::TensorOptions wrap(const c10::TensorOptions& options) {
  return core::TensorOptions(wrap(options.dtype())).device(wrap(options.device())).layout(wrap(options.layout()));
}

}  // namespace judge_thin
