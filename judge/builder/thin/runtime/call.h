// Calls an operator by name through torch's dispatcher. The generated definitions use only this, and so compile fast.
#pragma once

#include "judge_thin/functions.h"

// Keep in step with _PARAMETER_TYPES in operators.py.
#define JUDGE_THIN_ARGUMENT_TYPES(_)                                                                               \
  _(aten::Tensor) _(aten::TensorList) _(core::Scalar) _(core::IntArrayRef) _(core::ArrayRef<double>) _(int64_t)    \
  _(bool) _(double) _(std::string_view) _(core::ScalarType) _(core::Layout) _(core::Device) _(core::MemoryFormat)

namespace judge_thin::internal {

class Call {
 public:
  Call(const char* name, const char* overload);
  ~Call();

#define EACH(type) void add(const type& value); void add(const std::optional<type>& value);
  JUDGE_THIN_ARGUMENT_TYPES(EACH)
#undef EACH
  void add(const core::OptionalIntArrayRef& value);
  void add(const std::optional<aten::Generator>& none);
  void add(const core::TensorOptions& options);
  // The memory format, which may be given in either.
  void add(const core::TensorOptions& options, const std::optional<core::MemoryFormat>& format);

  void run();
  template <typename T> T result(size_t index);

 private:
  struct State;
  State* state_;
};

}  // namespace judge_thin::internal
