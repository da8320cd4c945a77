// Views of arrays. Their constructors are those of torch's, so that the same overloads win.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <type_traits>
#include <vector>

namespace judge_thin::internal {
void check_index(size_t index, size_t length);
void check_slice(size_t start, size_t count, size_t length);
void check_not_empty(size_t length);
}  // namespace judge_thin::internal

namespace judge_thin::core {

template <typename T>
class ArrayRef {
 public:
  using value_type = T;
  using iterator = const T*;
  using const_iterator = const T*;
  using size_type = size_t;

  constexpr ArrayRef() {}
  constexpr ArrayRef(const T& one) : first_(&one), count_(1) {}
  constexpr ArrayRef(const T* first, size_t count) : first_(first), count_(count) {}
  constexpr ArrayRef(const T* first, const T* last) : first_(first), count_(last - first) {}
  template <typename Allocator>
  ArrayRef(const std::vector<T, Allocator>& all) : first_(all.data()), count_(all.size()) {}
  template <size_t N>
  constexpr ArrayRef(const std::array<T, N>& all) : first_(all.data()), count_(N) {}
  template <size_t N>
  constexpr ArrayRef(const T (&all)[N]) : first_(all), count_(N) {}
  constexpr ArrayRef(const std::initializer_list<T>& all) : first_(std::data(all)), count_(all.size()) {}

  // Assigning a temporary would leave the view dangling.
  template <typename U>
  std::enable_if_t<std::is_same_v<U, T>, ArrayRef>& operator=(U&&) = delete;
  template <typename U>
  std::enable_if_t<std::is_same_v<U, T>, ArrayRef>& operator=(std::initializer_list<U>) = delete;

  constexpr const T* data() const { return first_; }
  constexpr size_t size() const { return count_; }
  constexpr bool empty() const { return count_ == 0; }
  constexpr const T* begin() const { return first_; }
  constexpr const T* end() const { return first_ + count_; }
  constexpr auto rbegin() const { return std::reverse_iterator<const T*>(end()); }
  constexpr auto rend() const { return std::reverse_iterator<const T*>(begin()); }
  constexpr const T& operator[](size_t index) const { return first_[index]; }
  const T& at(size_t index) const { return internal::check_index(index, count_), first_[index]; }
  const T& front() const { return internal::check_not_empty(count_), first_[0]; }
  const T& back() const { return internal::check_not_empty(count_), first_[count_ - 1]; }
  ArrayRef slice(size_t start, size_t count) const {
    internal::check_slice(start, count, count_);
    return ArrayRef(first_ + start, count);
  }
  ArrayRef slice(size_t start) const { return slice(start, start <= count_ ? count_ - start : 0); }
  std::vector<T> vec() const { return std::vector<T>(begin(), end()); }
  constexpr bool equals(ArrayRef other) const {
    for (size_t i = 0; i < count_ && i < other.count_; ++i) {
      if (!(first_[i] == other.first_[i])) return false;
    }
    return count_ == other.count_;
  }

 private:
  const T* first_ = nullptr;
  size_t count_ = 0;
};

template <typename T> bool operator==(ArrayRef<T> a, ArrayRef<T> b) { return a.equals(b); }
template <typename T> bool operator!=(ArrayRef<T> a, ArrayRef<T> b) { return !a.equals(b); }
template <typename T> bool operator==(const std::vector<T>& a, ArrayRef<T> b) { return b.equals(a); }
template <typename T> bool operator!=(const std::vector<T>& a, ArrayRef<T> b) { return !b.equals(a); }
template <typename T> bool operator==(ArrayRef<T> a, const std::vector<T>& b) { return a.equals(b); }
template <typename T> bool operator!=(ArrayRef<T> a, const std::vector<T>& b) { return !a.equals(b); }

using IntArrayRef = ArrayRef<int64_t>;

class OptionalIntArrayRef {
 public:
  constexpr OptionalIntArrayRef() = default;
  constexpr OptionalIntArrayRef(std::nullopt_t) {}
  constexpr OptionalIntArrayRef(const std::optional<IntArrayRef>& view) : view_(view) {}
  constexpr OptionalIntArrayRef(const int64_t& one) : view_(one) {}
  template <typename U = IntArrayRef,
            std::enable_if_t<!std::is_same_v<std::decay_t<U>, OptionalIntArrayRef> &&
                                 std::is_convertible_v<U&&, IntArrayRef> && !std::is_convertible_v<U&&, int64_t>,
                             bool> = false>
  constexpr OptionalIntArrayRef(U&& all) : view_(static_cast<U&&>(all)) {}
  constexpr OptionalIntArrayRef(const std::initializer_list<int64_t>& all) : view_(IntArrayRef(all)) {}

  constexpr bool has_value() const { return view_.has_value(); }
  constexpr const IntArrayRef& value() const { return view_.value(); }

 private:
  std::optional<IntArrayRef> view_;
};

}  // namespace judge_thin::core
