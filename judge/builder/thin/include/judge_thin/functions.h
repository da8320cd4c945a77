// Free functions on tensors. Operations are declared by functions.inc, as Tensor's are by methods.inc.
#pragma once

#include "judge_thin/tensor.h"

namespace judge_thin::aten {

#include "judge_thin/functions.inc"

#define JUDGE_THIN_EACH(op)                               \
  Tensor operator op(const Tensor& a, const Tensor& b);   \
  Tensor operator op(const Tensor& a, const Scalar& b);   \
  Tensor operator op(const Scalar& a, const Tensor& b);
JUDGE_THIN_ARITHMETIC(JUDGE_THIN_EACH) JUDGE_THIN_LOGIC(JUDGE_THIN_EACH) JUDGE_THIN_COMPARISONS(JUDGE_THIN_EACH)
JUDGE_THIN_EACH(%)
#undef JUDGE_THIN_EACH

// Without these four, an int would choose the overloads that take `bool unbiased`.
Tensor var(const Tensor& self, int axis);
Tensor std(const Tensor& self, int axis);
::std::tuple<Tensor, Tensor> var_mean(const Tensor& self, int axis);
::std::tuple<Tensor, Tensor> std_mean(const Tensor& self, int axis);

inline int64_t numel(const Tensor& self) { return self.numel(); }
inline int64_t size(const Tensor& self, int64_t axis) { return self.size(axis); }
inline int64_t stride(const Tensor& self, int64_t axis) { return self.stride(axis); }
::std::optional<Device> device_of(const Tensor& self);

Tensor from_blob(void* data, IntArrayRef sizes, const TensorOptions& options = {});
Tensor from_blob(void* data, IntArrayRef sizes, IntArrayRef strides, const TensorOptions& options = {});

namespace indexing {

constexpr ::std::nullopt_t None = ::std::nullopt;
struct EllipsisIndexType {};
constexpr EllipsisIndexType Ellipsis;

struct Slice {
  Slice(::std::optional<int64_t> start = None, ::std::optional<int64_t> stop = None, ::std::optional<int64_t> step = None)
      : judge_thin_bounds{start, stop, step} {}
  ::std::optional<int64_t> judge_thin_bounds[3];
};

struct Converter;

class TensorIndex {
 public:
  TensorIndex(::std::nullopt_t) : kind_(Kind::new_axis) {}
  TensorIndex(EllipsisIndexType) : kind_(Kind::ellipsis) {}
  TensorIndex(const char* ellipsis) : kind_(Kind::text), text_(ellipsis) {}
  TensorIndex(int64_t position) : kind_(Kind::position), number_(position) {}
  TensorIndex(int position) : kind_(Kind::position), number_(position) {}
  template <typename T, typename = ::std::enable_if_t<::std::is_same_v<T, bool>>>
  TensorIndex(T flag) : kind_(Kind::flag), number_(flag) {}
  TensorIndex(Slice slice) : kind_(Kind::slice), slice_(slice) {}
  TensorIndex(Tensor tensor) : kind_(Kind::tensor), tensor_(tensor) {}

 private:
  friend struct Converter;
  enum class Kind { new_axis, ellipsis, text, position, flag, slice, tensor } kind_;
  const char* text_ = nullptr;
  int64_t number_ = 0;
  Slice slice_;
  Tensor tensor_;
};

}  // namespace indexing
}  // namespace judge_thin::aten

// The factories of namespace torch, which hide ATen's because they honour requires_grad.
namespace judge_thin::variable {

using namespace aten;

#include "judge_thin/factories.inc"

Tensor from_blob(void* data, IntArrayRef sizes, const TensorOptions& options = {});
Tensor from_blob(void* data, IntArrayRef sizes, IntArrayRef strides, const TensorOptions& options = {});

#define JUDGE_THIN_LITERALS(_) _(int) _(int64_t) _(float) _(double)
#define JUDGE_THIN_EACH(type)                                              \
  Tensor literal(type value, const TensorOptions& options);                \
  Tensor literal(ArrayRef<type> values, const TensorOptions& options);
JUDGE_THIN_LITERALS(JUDGE_THIN_EACH)
#undef JUDGE_THIN_EACH

#define JUDGE_THIN_EACH(type) || std::is_same_v<T, type>
template <typename T> using IfLiteral = std::enable_if_t<false JUDGE_THIN_LITERALS(JUDGE_THIN_EACH), Tensor>;
#undef JUDGE_THIN_EACH
template <typename T> IfLiteral<T> tensor(T value, const TensorOptions& options = {}) { return literal(value, options); }
template <typename T> IfLiteral<T> tensor(ArrayRef<T> values, const TensorOptions& options = {}) {
  return literal(values, options);
}
template <typename T> IfLiteral<T> tensor(const std::vector<T>& values, const TensorOptions& options = {}) {
  return literal(ArrayRef<T>(values), options);
}
template <typename T> IfLiteral<T> tensor(std::initializer_list<T> values, const TensorOptions& options = {}) {
  return literal(ArrayRef<T>(values), options);
}

}  // namespace judge_thin::variable
