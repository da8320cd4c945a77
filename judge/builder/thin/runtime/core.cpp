// Scalars, devices, messages, guards and threads.
#include <ATen/Parallel.h>
#include <ATen/core/Formatting.h>
#include <c10/core/DeviceGuard.h>
#include <c10/core/GradMode.h>

#include <sstream>

#include "bridge.h"
#include "judge_thin/threads.h"

namespace judge_thin::core {

const char* toString(ScalarType type) { return c10::toString(unwrap(type)); }
size_t elementSize(ScalarType type) { return c10::elementSize(unwrap(type)); }
bool isFloatingType(ScalarType type) { return c10::isFloatingType(unwrap(type)); }
bool isIntegralType(ScalarType type, bool includeBool) { return c10::isIntegralType(unwrap(type), includeBool); }
ScalarType promoteTypes(ScalarType a, ScalarType b) { return wrap(c10::promoteTypes(unwrap(a), unwrap(b))); }
std::string_view TypeMeta::name() const { return unwrap(*this).name(); }
TypeMeta TensorOptions::dtype() const { return wrap(unwrap(*this).dtype()); }
int64_t maybe_wrap_dim(int64_t axis, int64_t rank) { return c10::maybe_wrap_dim(axis, rank); }

Device::Device(DeviceType type, DeviceIndex index) : type_(type), index_(index) { unwrap(*this); }
Device::Device(const std::string& name) : Device(wrap(c10::Device(name))) {}
std::string Device::str() const { return unwrap(*this).str(); }

#define EACH(type, name, value)                                                \
  Scalar::Scalar(type number) { new (real_) c10::Scalar(number); }             \
  type Scalar::to##name() const { return unwrap(*this).to##name(); }             \
  template <> type Scalar::to<type>() const { return to##name(); }
JUDGE_THIN_ELEMENTS(EACH)
#undef EACH
bool Scalar::isFloatingPoint() const { return unwrap(*this).isFloatingPoint(); }
bool Scalar::isIntegral(bool includeBool) const { return unwrap(*this).isIntegral(includeBool); }
bool Scalar::isBoolean() const { return unwrap(*this).isBoolean(); }

#define EACH(type) std::ostream& operator<<(std::ostream& out, type value) { return out << unwrap(value); }
JUDGE_THIN_CORE_PRINTABLE(EACH)
#undef EACH

OptionalDeviceGuard::OptionalDeviceGuard(std::optional<Device> device) : real_(new c10::OptionalDeviceGuard(unwrap(device))) {}
OptionalDeviceGuard::~OptionalDeviceGuard() { delete static_cast<c10::OptionalDeviceGuard*>(real_); }
NoGradGuard::NoGradGuard() : was_enabled_(c10::GradMode::is_enabled()) { c10::GradMode::set_enabled(false); }
NoGradGuard::~NoGradGuard() { c10::GradMode::set_enabled(was_enabled_); }

}  // namespace judge_thin::core

std::ostream& judge_thin::aten::operator<<(::std::ostream& out, const Tensor& value) { return out << unwrap(value); }
int judge_thin::parallel::get_num_threads() { return at::get_num_threads(); }

namespace judge_thin::internal {

void check_index(size_t index, size_t length) {
  TORCH_CHECK(index < length, "ArrayRef: invalid index Index = ", index, "; Length = ", length);
}
void check_slice(size_t start, size_t count, size_t length) {
  TORCH_CHECK(start + count <= length, "ArrayRef: invalid slice, N = ", start, "; M = ", count, "; size = ", length);
}
void check_not_empty(size_t length) { TORCH_CHECK(length, "ArrayRef: attempted to access an element of an empty list"); }

#define EACH(type) void print(std::ostream& out, type value) { out << value; }
JUDGE_THIN_PLAIN_PRINTABLE(EACH)
#undef EACH

Message::Message() : out_(new std::ostringstream) {}
Message::~Message() { delete out_; }
std::string Message::text() const { return static_cast<std::ostringstream*>(out_)->str(); }
void Message::add(const std::string& part) { *out_ << part; }
void Message::add(std::string_view part) { *out_ << part; }
void Message::add_spaced(const std::vector<int64_t>& part) { *out_ << c10::Join(" ", part); }

void raise(Failure kind, const char* function, const char* file, int line, const std::string& message) {
  const c10::SourceLocation place{function, file, static_cast<uint32_t>(line)};
  switch (kind) {
    case Failure::value: throw c10::ValueError(place, message);
    case Failure::type: throw c10::TypeError(place, message);
    case Failure::index: throw c10::IndexError(place, message);
    case Failure::not_implemented: throw c10::NotImplementedError(place, message);
    default: throw c10::Error(place, message);
  }
}

void warn(const char* function, const char* file, int line, const std::string& message) {
  c10::warn(c10::Warning(c10::UserWarning(), {function, file, static_cast<uint32_t>(line)}, message, false));
}

void parallel_for(int64_t begin, int64_t end, int64_t grain, void (*run)(const void*, int64_t, int64_t), const void* body) {
  at::parallel_for(begin, end, grain, [&](int64_t from, int64_t to) { run(body, from, to); });
}

}  // namespace judge_thin::internal
