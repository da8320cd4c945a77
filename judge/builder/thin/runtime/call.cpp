#include "call.h"

#include <ATen/core/dispatch/Dispatcher.h>

#include "bridge.h"

namespace judge_thin::internal {

struct Call::State {
  c10::OperatorHandle op;
  torch::jit::Stack stack;
};

Call::Call(const char* name, const char* overload)
    : state_(new State{c10::Dispatcher::singleton().findSchemaOrThrow(name, overload), {}}) {}
Call::~Call() { delete state_; }

#define EACH(type)                                                               \
  void Call::add(const type& value) { state_->stack.emplace_back(unwrap(value)); } \
  void Call::add(const std::optional<type>& value) { value ? add(*value) : void(state_->stack.emplace_back()); }
JUDGE_THIN_ARGUMENT_TYPES(EACH)
#undef EACH

void Call::add(const core::OptionalIntArrayRef& value) {
  value.has_value() ? add(value.value()) : void(state_->stack.emplace_back());
}

void Call::add(const std::optional<aten::Generator>&) { state_->stack.emplace_back(); }

void Call::add(const core::TensorOptions& options) {
  const auto& chosen = options.judge_thin_chosen;
  add(chosen.dtype), add(chosen.layout), add(chosen.device), add(chosen.pinned_memory);
}

void Call::add(const core::TensorOptions& options, const std::optional<core::MemoryFormat>& format) {
  const auto given = unwrap(options);
  TORCH_CHECK(!given.requires_grad(), "Operators taking TensorOptions cannot take one with requires_grad set.");
  TORCH_CHECK(!(given.has_memory_format() && format), "Cannot set memory_format both in TensorOptions and as an argument.");
  add(format ? format : options.judge_thin_chosen.memory_format);
}

void Call::run() { state_->op.callBoxed(state_->stack); }

// Keep in step with _RESULT_TYPES in operators.py.
#define RESULT(type, reader) template <> type Call::result<type>(size_t index) { return wrap(state_->stack[index].reader()); }
RESULT(aten::Tensor, toTensor) RESULT(core::Scalar, toScalar) RESULT(core::ScalarType, toScalarType)
RESULT(int64_t, toInt) RESULT(bool, toBool) RESULT(double, toDouble)

template <>
std::vector<aten::Tensor> Call::result<std::vector<aten::Tensor>>(size_t index) {
  std::vector<aten::Tensor> tensors;
  for (const at::Tensor& tensor : state_->stack[index].toTensorVector()) tensors.push_back(wrap(tensor));
  return tensors;
}

}  // namespace judge_thin::internal
