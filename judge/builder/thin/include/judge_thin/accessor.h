// Indexing into tensor memory. Fields and arithmetic follow torch's, so kernels compile to the same code.
#pragma once

#include <cstddef>
#include <cstdint>

#ifdef __CUDACC__
#define JUDGE_THIN_ANYWHERE __host__ __device__
#else
#define JUDGE_THIN_ANYWHERE
#endif

namespace judge_thin::aten {

template <typename T> struct DefaultPtrTraits { using PtrType = T*; };
#ifdef __CUDACC__
template <typename T> struct RestrictPtrTraits { using PtrType = T* __restrict__; };
#endif

template <typename T, size_t N, template <typename> class Traits = DefaultPtrTraits, typename Index = int64_t>
class TensorAccessor {
 public:
  using PtrType = typename Traits<T>::PtrType;

  JUDGE_THIN_ANYWHERE TensorAccessor(PtrType data, const Index* sizes, const Index* strides)
      : data_(data), sizes_(sizes), strides_(strides) {}
  JUDGE_THIN_ANYWHERE Index size(Index axis) const { return sizes_[axis]; }
  JUDGE_THIN_ANYWHERE Index stride(Index axis) const { return strides_[axis]; }
  JUDGE_THIN_ANYWHERE PtrType data() const { return data_; }
  JUDGE_THIN_ANYWHERE decltype(auto) operator[](Index i) const {
    if constexpr (N == 1) {
      return static_cast<T&>(data_[strides_[0] * i]);
    } else {
      return TensorAccessor<T, N - 1, Traits, Index>(data_ + strides_[0] * i, sizes_ + 1, strides_ + 1);
    }
  }

 private:
  PtrType data_;
  const Index* sizes_;
  const Index* strides_;
};

template <typename T, size_t N, template <typename> class Traits = DefaultPtrTraits, typename Index = int64_t>
class GenericPackedTensorAccessor {
 public:
  using PtrType = typename Traits<T>::PtrType;

  template <typename Given>
  GenericPackedTensorAccessor(PtrType data, const Given* sizes, const Given* strides) : data_(data) {
    for (size_t axis = 0; axis < N; ++axis) sizes_[axis] = sizes[axis], strides_[axis] = strides[axis];
  }
  JUDGE_THIN_ANYWHERE Index size(Index axis) const { return sizes_[axis]; }
  JUDGE_THIN_ANYWHERE Index stride(Index axis) const { return strides_[axis]; }
  JUDGE_THIN_ANYWHERE PtrType data() const { return data_; }
  JUDGE_THIN_ANYWHERE decltype(auto) operator[](Index i) const {
    return TensorAccessor<T, N, Traits, Index>(data_, sizes_, strides_)[i];
  }

 private:
  PtrType data_;
  Index sizes_[N];
  Index strides_[N];
};

template <typename T, size_t N, template <typename> class Traits = DefaultPtrTraits>
using PackedTensorAccessor32 = GenericPackedTensorAccessor<T, N, Traits, int32_t>;
template <typename T, size_t N, template <typename> class Traits = DefaultPtrTraits>
using PackedTensorAccessor64 = GenericPackedTensorAccessor<T, N, Traits, int64_t>;

}  // namespace judge_thin::aten
