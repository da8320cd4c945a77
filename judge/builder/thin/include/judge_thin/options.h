// Dtypes, devices and TensorOptions. The runtime checks that the enumerators have torch's values.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>

namespace c10 {
struct Half;
struct BFloat16;
struct Float8_e5m2;
struct Float8_e4m3fn;
}  // namespace c10

// The element types that tensors can be read as: (C++ type, ScalarType, its value).
#define JUDGE_THIN_ELEMENTS(_)                                                                                       \
  _(uint8_t, Byte, 0) _(int8_t, Char, 1) _(int16_t, Short, 2) _(int, Int, 3) _(int64_t, Long, 4)                     \
  _(::c10::Half, Half, 5) _(float, Float, 6) _(double, Double, 7) _(bool, Bool, 11) _(::c10::BFloat16, BFloat16, 15) \
  _(::c10::Float8_e5m2, Float8_e5m2, 23) _(::c10::Float8_e4m3fn, Float8_e4m3fn, 24)                                  \
  _(uint16_t, UInt16, 27) _(uint32_t, UInt32, 28) _(uint64_t, UInt64, 29)
#define JUDGE_THIN_SCALAR_TYPES(_) JUDGE_THIN_ELEMENTS(_) _(void, ComplexHalf, 8) _(void, ComplexFloat, 9) _(void, ComplexDouble, 10)

namespace judge_thin::core {

#define JUDGE_THIN_EACH(type, name, value) name = value,
enum class ScalarType : int8_t { JUDGE_THIN_SCALAR_TYPES(JUDGE_THIN_EACH) };
#undef JUDGE_THIN_EACH
#define JUDGE_THIN_EACH(type, name, value) constexpr ScalarType k##name = ScalarType::name;
JUDGE_THIN_SCALAR_TYPES(JUDGE_THIN_EACH)
#undef JUDGE_THIN_EACH

template <typename T> struct CppTypeToScalarType;
#define JUDGE_THIN_EACH(type, name, value) \
  template <> struct CppTypeToScalarType<type> : std::integral_constant<ScalarType, ScalarType::name> {};
JUDGE_THIN_ELEMENTS(JUDGE_THIN_EACH)
#undef JUDGE_THIN_EACH

const char* toString(ScalarType type);
size_t elementSize(ScalarType type);
bool isFloatingType(ScalarType type);
bool isIntegralType(ScalarType type, bool includeBool);
ScalarType promoteTypes(ScalarType a, ScalarType b);

// What Tensor::dtype() returns. As in torch, it compares with a ScalarType but is not one.
class TypeMeta {
 public:
  static TypeMeta fromScalarType(ScalarType type) { return TypeMeta(type); }
  ScalarType toScalarType() const { return type_; }
  size_t itemsize() const { return elementSize(type_); }
  std::string_view name() const;

 private:
  explicit TypeMeta(ScalarType type) : type_(type) {}
  ScalarType type_;
};

inline ScalarType typeMetaToScalarType(TypeMeta meta) { return meta.toScalarType(); }
inline bool operator==(TypeMeta a, TypeMeta b) { return a.toScalarType() == b.toScalarType(); }
inline bool operator==(TypeMeta a, ScalarType b) { return a.toScalarType() == b; }
inline bool operator==(ScalarType a, TypeMeta b) { return a == b.toScalarType(); }
inline bool operator!=(TypeMeta a, TypeMeta b) { return !(a == b); }
inline bool operator!=(TypeMeta a, ScalarType b) { return !(a == b); }
inline bool operator!=(ScalarType a, TypeMeta b) { return !(a == b); }

enum class DeviceType : int8_t { CPU = 0, CUDA = 1 };
constexpr DeviceType kCPU = DeviceType::CPU, kCUDA = DeviceType::CUDA;
using DeviceIndex = int8_t;

class Device {
 public:
  Device(DeviceType type, DeviceIndex index = -1);
  Device(const std::string& name);
  DeviceType type() const { return type_; }
  DeviceIndex index() const { return index_; }
  bool has_index() const { return index_ != -1; }
  bool is_cpu() const { return type_ == kCPU; }
  bool is_cuda() const { return type_ == kCUDA; }
  std::string str() const;
  bool operator==(const Device& other) const { return type_ == other.type_ && index_ == other.index_; }
  bool operator!=(const Device& other) const { return !(*this == other); }

 private:
  DeviceType type_;
  DeviceIndex index_;
};

enum class Layout : int8_t { Strided = 0 };
constexpr Layout kStrided = Layout::Strided;
enum class MemoryFormat : int8_t { Contiguous = 0, Preserve = 1, ChannelsLast = 2, ChannelsLast3d = 3 };

class TensorOptions {
 public:
  struct Chosen {
    std::optional<ScalarType> dtype;
    std::optional<Device> device;
    std::optional<Layout> layout;
    std::optional<bool> requires_grad, pinned_memory;
    std::optional<MemoryFormat> memory_format;
  } judge_thin_chosen;

  TensorOptions() {}
  TensorOptions(ScalarType type) { judge_thin_chosen.dtype = type; }
  TensorOptions(TypeMeta type) { judge_thin_chosen.dtype = type.toScalarType(); }
  TensorOptions(Layout layout) { judge_thin_chosen.layout = layout; }
  TensorOptions(MemoryFormat format) { judge_thin_chosen.memory_format = format; }
  template <typename... Args, typename = std::enable_if_t<std::is_constructible_v<Device, Args&&...>>>
  TensorOptions(Args&&... args) { judge_thin_chosen.device = Device(static_cast<Args&&>(args)...); }

  TensorOptions dtype(std::optional<ScalarType> type) const { return with(&Chosen::dtype, type); }
  TensorOptions dtype(TypeMeta type) const { return dtype(type.toScalarType()); }
  TensorOptions device(std::optional<Device> device) const { return with(&Chosen::device, device); }
  template <typename... Args>
  TensorOptions device(Args&&... args) const {
    return with(&Chosen::device, std::optional<Device>(std::in_place, static_cast<Args&&>(args)...));
  }
  TensorOptions layout(std::optional<Layout> layout) const { return with(&Chosen::layout, layout); }
  TensorOptions requires_grad(std::optional<bool> on) const { return with(&Chosen::requires_grad, on); }
  TensorOptions pinned_memory(std::optional<bool> on) const { return with(&Chosen::pinned_memory, on); }
  TensorOptions memory_format(std::optional<MemoryFormat> format) const { return with(&Chosen::memory_format, format); }

  TypeMeta dtype() const;
  Device device() const { return judge_thin_chosen.device.value_or(Device(kCPU)); }
  bool requires_grad() const { return judge_thin_chosen.requires_grad.value_or(false); }

 private:
  template <typename T>
  TensorOptions with(T Chosen::*field, T value) const {
    TensorOptions changed = *this;
    changed.judge_thin_chosen.*field = value;
    return changed;
  }
};

inline TensorOptions dtype(ScalarType type) { return type; }
inline TensorOptions dtype(TypeMeta type) { return type; }
template <typename T> TensorOptions dtype() { return CppTypeToScalarType<T>::value; }
inline TensorOptions device(Device device) { return device; }
inline TensorOptions layout(Layout layout) { return layout; }
inline TensorOptions memory_format(MemoryFormat format) { return format; }
inline TensorOptions requires_grad(bool on = true) { return TensorOptions().requires_grad(on); }

}  // namespace judge_thin::core
