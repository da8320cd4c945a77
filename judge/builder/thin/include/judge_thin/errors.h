// Raises torch's own exceptions. Messages are formatted by the runtime, which spares entries <sstream>.
#pragma once

#include <iosfwd>

#include "judge_thin/tensor.h"

#define JUDGE_THIN_CORE_PRINTABLE(_) _(IntArrayRef) _(ScalarType) _(TypeMeta) _(Device) _(DeviceType) _(MemoryFormat) _(const Scalar&)

namespace judge_thin::core {
#define JUDGE_THIN_EACH(type) std::ostream& operator<<(std::ostream& out, type value);
JUDGE_THIN_CORE_PRINTABLE(JUDGE_THIN_EACH)
#undef JUDGE_THIN_EACH
}  // namespace judge_thin::core

namespace judge_thin::aten {
::std::ostream& operator<<(::std::ostream& out, const Tensor& value);
}

namespace judge_thin::internal {

#define JUDGE_THIN_PLAIN_PRINTABLE(_)                                                                              \
  _(const char*) _(const void*) _(bool) _(char) _(signed char) _(unsigned char) _(short) _(unsigned short) _(int)  \
  _(unsigned) _(long) _(unsigned long) _(long long) _(unsigned long long) _(float) _(double)
#define JUDGE_THIN_EACH(type) void print(std::ostream& out, type value);
JUDGE_THIN_PLAIN_PRINTABLE(JUDGE_THIN_EACH)
#undef JUDGE_THIN_EACH

class Message {
 public:
  Message();
  Message(const Message&) = delete;
  ~Message();
  std::string text() const;

  template <typename T>
  void add(const T& part) {
    using Plain = std::decay_t<T>;
    if constexpr (std::is_arithmetic_v<Plain> || std::is_pointer_v<Plain> ||
                  (std::is_enum_v<Plain> && std::is_convertible_v<Plain, int>)) {
      print(*out_, part);
    } else if constexpr (std::is_same_v<Plain, std::vector<int64_t>>) {
      add_spaced(part);
    } else {
      *out_ << part;
    }
  }
  void add(const std::string& part);
  void add(std::string_view part);

 private:
  void add_spaced(const std::vector<int64_t>& part);
  std::ostream* out_;
};

enum class Failure { runtime, value, type, index, not_implemented };
[[noreturn]] void raise(Failure kind, const char* function, const char* file, int line, const std::string& message);
void warn(const char* function, const char* file, int line, const std::string& message);

}  // namespace judge_thin::internal

namespace judge_thin::core {
template <typename... Parts>
std::string str(const Parts&... parts) {
  internal::Message message;
  (message.add(parts), ...);
  return message.text();
}
}  // namespace judge_thin::core

namespace judge_thin::internal {
template <typename... Parts>
std::string message_or(const char* otherwise, const Parts&... parts) {
  return sizeof...(Parts) ? core::str(parts...) : otherwise;
}
}  // namespace judge_thin::internal
