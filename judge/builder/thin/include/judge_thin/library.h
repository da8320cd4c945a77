// Registers functions as operators. The runtime gives torch's dispatcher a boxed kernel for each.
#pragma once

#include <utility>

#include "judge_thin/tensor.h"

// What an operator can take and give: (type, its name in a schema). Any other gets the stock build.
#define JUDGE_THIN_OPERAND_TYPES(_)                                                                      \
  _(aten::Tensor, "Tensor") _(int64_t, "int") _(double, "float") _(bool, "bool") _(std::string, "str")   \
  _(std::vector<aten::Tensor>, "Tensor[]") _(std::vector<int64_t>, "int[]")
#define JUDGE_THIN_DISPATCH_KEYS(_) _(CPU) _(CUDA) _(Meta) _(CompositeExplicitAutograd) _(CompositeImplicitAutograd)

namespace judge_thin::library {

#define JUDGE_THIN_EACH(name) name,
enum class DispatchKey { JUDGE_THIN_DISPATCH_KEYS(JUDGE_THIN_EACH) };
#undef JUDGE_THIN_EACH

// One call's arguments and results.
class Operands {
 public:
  bool is_none(size_t position) const;
#define JUDGE_THIN_EACH(type, name)              \
  void read(size_t position, type& value) const; \
  void give(const type& value);
  JUDGE_THIN_OPERAND_TYPES(JUDGE_THIN_EACH)
#undef JUDGE_THIN_EACH
  template <typename T> void read(size_t position, std::optional<T>& value) const {
    if (!is_none(position)) read(position, value.emplace());
  }
  template <typename... T> void give(const std::tuple<T...>& values) {
    std::apply([this](const auto&... each) { (give(each), ...); }, values);
  }
  void *arguments, *results;
};

template <typename T> struct Operand;
#define JUDGE_THIN_EACH(type, name) \
  template <> struct Operand<type> { using Held = type; static std::string schema() { return name; } };
JUDGE_THIN_OPERAND_TYPES(JUDGE_THIN_EACH)
#undef JUDGE_THIN_EACH
template <> struct Operand<core::IntArrayRef> : Operand<std::vector<int64_t>> {};
template <typename T> struct Operand<std::optional<T>> {
  using Held = std::optional<T>;
  static std::string schema() { return Operand<T>::schema() + "?"; }
};

// Names them as torch does when it infers a schema.
template <typename... T> std::string schema_of() {
  std::string text;
  int position = 0;
  ((text += (position ? ", " : "") + Operand<std::decay_t<T>>::schema() + " _" + std::to_string(position), ++position), ...);
  return "(" + text + ")";
}
template <typename T> struct Results { static std::string schema() { return schema_of<T>(); } };
template <> struct Results<void> { static std::string schema() { return "()"; } };
template <typename... T> struct Results<std::tuple<T...>> { static std::string schema() { return schema_of<T...>(); } };

struct Kernel {
  template <typename Result, typename... Args>
  Kernel(Result (*given)(Args...))
      : function(reinterpret_cast<void (*)()>(given)),
        invoke(&call<Result, Args...>),
        signature(schema_of<Args...>() + " -> " + Results<Result>::schema()) {}

  void (*function)();
  void (*invoke)(void (*function)(), Operands& operands);
  std::string signature;

 private:
  template <typename Result, typename... Args> static void call(void (*function)(), Operands& operands) {
    std::tuple<typename Operand<std::decay_t<Args>>::Held...> held;
    size_t next = 0;
    std::apply([&](auto&... each) { (operands.read(next++, each), ...); }, held);
    const auto typed = reinterpret_cast<Result (*)(Args...)>(function);
    if constexpr (std::is_void_v<Result>) std::apply(typed, held);
    else operands.give(std::apply(typed, held));
  }
};

class Library {
 public:
  enum Kind { DEF, IMPL, FRAGMENT };
  // A library is never unloaded, so what it registers lives for good.
  Library(Kind kind, const char* space, std::optional<DispatchKey> key, void (*fill)(Library&), const char* file, int line);

  Library& def(const char* schema);
  Library& def(const char* name_or_schema, const Kernel& kernel);
  Library& impl(const char* name, const Kernel& kernel) { return add(name, std::nullopt, kernel); }
  Library& impl(const char* name, DispatchKey key, const Kernel& kernel) { return add(name, key, kernel); }
  Library& impl(const char* name, core::DeviceType type, const Kernel& kernel) {
    return add(name, type == core::kCUDA ? DispatchKey::CUDA : DispatchKey::CPU, kernel);
  }

 private:
  Library& add(const char* name, std::optional<DispatchKey> key, const Kernel& kernel);
  void* real_;
};

}  // namespace judge_thin::library
