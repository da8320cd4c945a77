// The Tensor class. Its operations are declared by methods.inc, which is made from torch's own declarations.
#pragma once

#include <tuple>

#include "judge_thin/accessor.h"
#include "judge_thin/array_ref.h"
#include "judge_thin/scalar.h"

// Members without arguments that torch's Tensor answers as they are: (result, name).
#define JUDGE_THIN_PROPERTIES(_)                                                                                   \
  _(bool, defined) _(int64_t, dim) _(int64_t, ndimension) _(int64_t, numel) _(int64_t, element_size)               \
  _(size_t, itemsize) _(size_t, nbytes) _(int64_t, storage_offset) _(IntArrayRef, sizes) _(IntArrayRef, strides)   \
  _(ScalarType, scalar_type) _(TypeMeta, dtype) _(Device, device) _(DeviceIndex, get_device) _(Layout, layout)     \
  _(TensorOptions, options) _(bool, is_cuda) _(bool, is_cpu) _(bool, is_sparse) _(bool, is_floating_point)         \
  _(bool, is_complex) _(bool, is_signed) _(bool, requires_grad) _(bool, is_non_overlapping_and_dense)              \
  _(MemoryFormat, suggest_memory_format) _(void*, data_ptr) _(void*, mutable_data_ptr)                             \
  _(const void*, const_data_ptr) _(Tensor, cpu) _(Tensor, cuda) _(Tensor, data) _(Tensor, conj) _(int64_t, _version)
#define JUDGE_THIN_ARITHMETIC(_) _(+) _(-) _(*) _(/)
#define JUDGE_THIN_LOGIC(_) _(&) _(|) _(^)
#define JUDGE_THIN_COMPARISONS(_) _(<) _(<=) _(>) _(>=) _(==) _(!=)

namespace judge_thin::aten {

using namespace core;

class Tensor;
using TensorList = ArrayRef<Tensor>;
namespace indexing { class TensorIndex; }
namespace Reduction { enum Reduction { None, Mean, Sum }; }

// Only so that operations can declare their generator argument. A program that makes one gets the stock build.
class Generator { Generator(); };

// What the deprecated Tensor::type() is still used for.
class DeprecatedTypeProperties {
 public:
  DeprecatedTypeProperties(ScalarType type, bool on_gpu) : type_(type), on_gpu_(on_gpu) {}
  bool is_cuda() const { return on_gpu_; }
  ScalarType scalarType() const { return type_; }

 private:
  ScalarType type_;
  bool on_gpu_;
};

class Tensor {
 public:
  Tensor();
  Tensor(const Tensor& other);
  Tensor(Tensor&& other) noexcept;
  ~Tensor();
  Tensor& operator=(const Tensor& other) &;
  Tensor& operator=(Tensor&& other) & noexcept;
  // Assigning to a temporary, as in `x[0] = y`, writes into it.
  Tensor& operator=(const Tensor& other) &&;
  Tensor& operator=(const Scalar& value) &&;

#define JUDGE_THIN_EACH(result, name) result name() const;
  JUDGE_THIN_PROPERTIES(JUDGE_THIN_EACH)
#undef JUDGE_THIN_EACH
  int64_t size(int64_t axis) const;
  int64_t stride(int64_t axis) const;
  bool is_same(const Tensor& other) const;
  bool is_contiguous(MemoryFormat format = MemoryFormat::Contiguous) const;
  DeprecatedTypeProperties type() const { return {scalar_type(), is_cuda()}; }

  Tensor contiguous(MemoryFormat format = MemoryFormat::Contiguous) const;
  Tensor toType(ScalarType type) const;
  Tensor to(TypeMeta type, bool non_blocking = false, bool copy = false) const;
  Tensor to(Device device, TypeMeta type, bool non_blocking = false, bool copy = false) const;
  // Without these two, an int would choose the overloads that take `bool unbiased`.
  Tensor var(int axis) const;
  Tensor std(int axis) const;
  const Tensor& set_requires_grad(bool on) const;

  template <typename T> T* data_ptr() const { return static_cast<T*>(writable(CppTypeToScalarType<T>::value)); }
  template <typename T> T* mutable_data_ptr() const { return data_ptr<T>(); }
  template <typename T> T* data() const { return data_ptr<T>(); }
  template <typename T> const T* const_data_ptr() const {
    return static_cast<const T*>(readable(CppTypeToScalarType<std::remove_const_t<T>>::value));
  }
  template <typename T> T item() const {
    static_assert(CppTypeToScalarType<T>::value < ScalarType::UInt16, "torch has no item() of this type");
    return only_value().to<T>();
  }

  template <typename T, size_t N> TensorAccessor<T, N> accessor() const& {
    check_rank(N);
    return {elements<T>(), sizes().data(), strides().data()};
  }
  template <typename T, size_t N, template <typename> class Traits = DefaultPtrTraits>
  PackedTensorAccessor64<T, N, Traits> packed_accessor64() const& {
    check_rank(N);
    return {elements<T>(), sizes().data(), strides().data()};
  }
  template <typename T, size_t N, template <typename> class Traits = DefaultPtrTraits>
  PackedTensorAccessor32<T, N, Traits> packed_accessor32() const& {
    check_32_bit_size();
    check_rank(N);
    return {elements<T>(), sizes().data(), strides().data()};
  }
  template <typename T, size_t N> void accessor() && = delete;
  template <typename T, size_t N, template <typename> class Traits = DefaultPtrTraits> void packed_accessor64() && = delete;
  template <typename T, size_t N, template <typename> class Traits = DefaultPtrTraits> void packed_accessor32() && = delete;

  Tensor operator[](int64_t index) const;
  Tensor operator[](const Scalar& index) const;
  Tensor operator[](const Tensor& index) const;
  Tensor index(std::initializer_list<indexing::TensorIndex> indices) const;
  Tensor& index_put_(std::initializer_list<indexing::TensorIndex> indices, const Tensor& values);
  Tensor& index_put_(std::initializer_list<indexing::TensorIndex> indices, const Scalar& value);

  Tensor operator-() const;
  Tensor operator~() const;
#define JUDGE_THIN_EACH(op) Tensor& operator op##=(const Tensor& other); Tensor& operator op##=(const Scalar& other);
  JUDGE_THIN_ARITHMETIC(JUDGE_THIN_EACH)
#undef JUDGE_THIN_EACH

#include "judge_thin/methods.inc"

 private:
  void* writable(ScalarType type) const;
  const void* readable(ScalarType type) const;
  Scalar only_value() const;
  void check_rank(size_t rank) const;
  void check_32_bit_size() const;
  template <typename T> T* elements() const {
    if constexpr (::std::is_const_v<T>) return const_data_ptr<T>();
    else return data_ptr<T>();
  }

  void* real_;  // Torch's own Tensor, which is one pointer.
};

}  // namespace judge_thin::aten
