// What torch writes by hand for tensors, as opposed to the operations that it generates.
#include <torch/types.h>

#include "bridge.h"

namespace judge_thin::aten {

Tensor::Tensor() { new (this) at::Tensor(); }
Tensor::Tensor(const Tensor& other) { new (this) at::Tensor(unwrap(other)); }
Tensor::Tensor(Tensor&& other) noexcept { new (this) at::Tensor(::std::move(unwrap(other))); }
Tensor::~Tensor() { unwrap(*this).~Tensor(); }
Tensor& Tensor::operator=(const Tensor& other) & { return unwrap(*this) = unwrap(other), *this; }
Tensor& Tensor::operator=(Tensor&& other) & noexcept { return unwrap(*this) = ::std::move(unwrap(other)), *this; }
Tensor& Tensor::operator=(const Tensor& other) && { return unwrap(*this).copy_(unwrap(other)), *this; }
Tensor& Tensor::operator=(const Scalar& value) && { return unwrap(*this).fill_(unwrap(value)), *this; }

#define EACH(result, name) result Tensor::name() const { return wrap(unwrap(*this).name()); }
JUDGE_THIN_PROPERTIES(EACH)
#undef EACH

int64_t Tensor::size(int64_t axis) const { return unwrap(*this).size(axis); }
int64_t Tensor::stride(int64_t axis) const { return unwrap(*this).stride(axis); }
bool Tensor::is_same(const Tensor& other) const { return unwrap(*this).is_same(unwrap(other)); }
bool Tensor::is_contiguous(MemoryFormat format) const { return unwrap(*this).is_contiguous(unwrap(format)); }
Tensor Tensor::contiguous(MemoryFormat format) const { return wrap(unwrap(*this).contiguous(unwrap(format))); }
Tensor Tensor::toType(ScalarType type) const { return wrap(unwrap(*this).toType(unwrap(type))); }
Tensor Tensor::to(TypeMeta type, bool non_blocking, bool copy) const { return wrap(unwrap(*this).to(unwrap(type), non_blocking, copy)); }
Tensor Tensor::to(Device device, TypeMeta type, bool non_blocking, bool copy) const {
  return wrap(unwrap(*this).to(unwrap(device), unwrap(type), non_blocking, copy));
}
Tensor Tensor::var(int axis) const { return wrap(unwrap(*this).var(axis)); }
Tensor Tensor::std(int axis) const { return wrap(unwrap(*this).std(axis)); }
const Tensor& Tensor::set_requires_grad(bool on) const { return unwrap(*this).set_requires_grad(on), *this; }
Scalar Tensor::only_value() const { return wrap(unwrap(*this).item()); }

void* Tensor::writable(ScalarType type) const {
#define EACH(element, name, value) if (type == ScalarType::name) return unwrap(*this).data_ptr<element>();
  JUDGE_THIN_ELEMENTS(EACH)
#undef EACH
  TORCH_INTERNAL_ASSERT(false);
}

const void* Tensor::readable(ScalarType type) const {
#define EACH(element, name, value) if (type == ScalarType::name) return unwrap(*this).const_data_ptr<element>();
  JUDGE_THIN_ELEMENTS(EACH)
#undef EACH
  TORCH_INTERNAL_ASSERT(false);
}

void Tensor::check_rank(size_t rank) const {
  TORCH_CHECK(dim() == int64_t(rank), "TensorAccessor expected ", rank, " dims but tensor has ", dim());
}

void Tensor::check_32_bit_size() const {
  TORCH_CHECK(numel() <= INT32_MAX, "numel needs to be smaller than int32_t max; otherwise, please use packed_accessor64");
}

struct indexing::Converter {
  static ::std::vector<at::indexing::TensorIndex> all(::std::initializer_list<TensorIndex> indices) {
    ::std::vector<at::indexing::TensorIndex> converted;
    for (const TensorIndex& index : indices) converted.push_back(one(index));
    return converted;
  }

  static at::indexing::TensorIndex one(const TensorIndex& index) {
    const auto bound = [&](int which) {
      const auto& given = index.slice_.judge_thin_bounds[which];
      return given ? ::std::optional<c10::SymInt>(*given) : ::std::nullopt;
    };
    switch (index.kind_) {
      case TensorIndex::Kind::new_axis: return at::indexing::None;
      case TensorIndex::Kind::ellipsis: return at::indexing::Ellipsis;
      case TensorIndex::Kind::text: return index.text_;
      case TensorIndex::Kind::position: return index.number_;
      case TensorIndex::Kind::flag: return index.number_ != 0;
      case TensorIndex::Kind::slice: return at::indexing::Slice(bound(0), bound(1), bound(2));
      default: return unwrap(index.tensor_);
    }
  }
};

using Indices = ::std::initializer_list<indexing::TensorIndex>;
Tensor Tensor::index(Indices indices) const { return wrap(unwrap(*this).index(indexing::Converter::all(indices))); }
Tensor& Tensor::index_put_(Indices indices, const Tensor& values) {
  return unwrap(*this).index_put_(indexing::Converter::all(indices), unwrap(values)), *this;
}
Tensor& Tensor::index_put_(Indices indices, const Scalar& value) {
  return unwrap(*this).index_put_(indexing::Converter::all(indices), unwrap(value)), *this;
}
Tensor Tensor::operator[](int64_t index) const { return wrap(unwrap(*this)[index]); }
Tensor Tensor::operator[](const Scalar& index) const { return wrap(unwrap(*this)[unwrap(index)]); }
Tensor Tensor::operator[](const Tensor& index) const { return wrap(unwrap(*this)[unwrap(index)]); }

Tensor Tensor::operator-() const { return wrap(-unwrap(*this)); }
Tensor Tensor::operator~() const { return wrap(~unwrap(*this)); }
#define EACH(op)                                                                                     \
  Tensor& Tensor::operator op##=(const Tensor& other) { return unwrap(*this) op##= unwrap(other), *this; } \
  Tensor& Tensor::operator op##=(const Scalar& other) { return unwrap(*this) op##= unwrap(other), *this; }
JUDGE_THIN_ARITHMETIC(EACH)
#undef EACH
#define EACH(op)                                                                             \
  Tensor operator op(const Tensor& a, const Tensor& b) { return wrap(unwrap(a) op unwrap(b)); }  \
  Tensor operator op(const Tensor& a, const Scalar& b) { return wrap(unwrap(a) op unwrap(b)); }  \
  Tensor operator op(const Scalar& a, const Tensor& b) { return wrap(unwrap(a) op unwrap(b)); }
JUDGE_THIN_ARITHMETIC(EACH) JUDGE_THIN_LOGIC(EACH) JUDGE_THIN_COMPARISONS(EACH) EACH(%)
#undef EACH

Tensor var(const Tensor& self, int axis) { return self.var(axis); }
Tensor std(const Tensor& self, int axis) { return self.std(axis); }
::std::tuple<Tensor, Tensor> var_mean(const Tensor& self, int axis) { return wrap(at::var_mean(unwrap(self), axis)); }
::std::tuple<Tensor, Tensor> std_mean(const Tensor& self, int axis) { return wrap(at::std_mean(unwrap(self), axis)); }
::std::optional<Device> device_of(const Tensor& self) { return self.defined() ? ::std::optional(self.device()) : ::std::nullopt; }

}  // namespace judge_thin::aten

#define FROM_BLOB(thin_namespace, real_namespace)                                                                  \
  namespace judge_thin::thin_namespace {                                                                           \
  Tensor from_blob(void* data, IntArrayRef sizes, const TensorOptions& options) {                                  \
    return wrap(real_namespace::from_blob(data, unwrap(sizes), unwrap(options)));              \
  }                                                                                                                \
  Tensor from_blob(void* data, IntArrayRef sizes, IntArrayRef strides, const TensorOptions& options) {             \
    return wrap(real_namespace::from_blob(data, unwrap(sizes), unwrap(strides), unwrap(options))); \
  }                                                                                                                \
  }
FROM_BLOB(aten, at)
FROM_BLOB(variable, torch)

namespace judge_thin::variable {
#define EACH(type)                                                                                                 \
  Tensor literal(type value, const TensorOptions& options) { return wrap(torch::tensor(value, unwrap(options))); } \
  Tensor literal(ArrayRef<type> values, const TensorOptions& options) {                                            \
    return wrap(torch::tensor(c10::ArrayRef<type>(values.data(), values.size()), unwrap(options)));      \
  }
JUDGE_THIN_LITERALS(EACH)
}  // namespace judge_thin::variable
