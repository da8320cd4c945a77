// Binds functions to Python. The runtime has the real pybind11 convert each plain value, so its rules hold.
#pragma once

#include <utility>

#include "judge_thin/tensor.h"

#define JUDGE_THIN_BOUND_TYPES(_)                                                                                  \
  _(bool) _(signed char) _(unsigned char) _(short) _(unsigned short) _(int) _(unsigned) _(long) _(unsigned long)   \
  _(long long) _(unsigned long long) _(float) _(double) _(std::string) _(aten::Tensor) _(core::Scalar)             \
  _(core::ScalarType)

namespace judge_thin::binding {

// A counted reference to a Python object.
class Object {
 public:
  Object() = default;
  Object(const Object& other);
  Object& operator=(const Object& other);
  ~Object();

 private:
  void* real_ = nullptr;
};
using Objects = std::vector<Object>;

Object none();
bool is_none(const Object& object);
bool items_of(const Object& object, bool convert, bool any_sequence, Objects& items);
bool sizes_of(const Object& object, std::vector<int64_t>& sizes);
Object collect(const Objects& items, bool as_tuple);

// A type with no Caster fails to compile, and gets the stock build.
template <typename T> struct Caster;

#define JUDGE_THIN_EACH(type)                                     \
  template <> struct Caster<type> {                               \
    type value{};                                                 \
    bool load(const Object& object, bool convert);                \
    static Object cast(const type& value);                        \
  };
JUDGE_THIN_BOUND_TYPES(JUDGE_THIN_EACH)
#undef JUDGE_THIN_EACH

template <typename T> Object cast(const T& value) { return Caster<T>::cast(value); }
inline Object cast(const char* text) { return text ? cast(std::string(text)) : none(); }
inline Object cast(std::nullopt_t) { return none(); }
template <typename Range> Object cast_each(const Range& values, bool as_tuple) {
  Objects items;
  for (const auto& value : values) items.push_back(binding::cast(static_cast<const typename Range::value_type&>(value)));
  return collect(items, as_tuple);
}

// For what a container holds: a view would outlive the caster that backs it.
template <typename T> bool load_into(T& value, const Object& object, bool convert) {
  static_assert(!std::is_same_v<T, core::IntArrayRef>);
  Caster<T> caster;
  if (!caster.load(object, convert)) return false;
  value = std::move(caster.value);
  return true;
}

template <> struct Caster<core::IntArrayRef> {
  core::IntArrayRef value;
  std::vector<int64_t> sizes;
  bool load(const Object& object, bool) { return sizes_of(object, sizes) && (value = sizes, true); }
  static Object cast(core::IntArrayRef value) { return cast_each(value, true); }
};

template <typename T> struct Caster<std::optional<T>> {
  std::optional<T> value;
  bool load(const Object& object, bool convert) { return is_none(object) || load_into(value.emplace(), object, convert); }
  static Object cast(const std::optional<T>& value) { return value ? binding::cast(*value) : none(); }
};

template <typename T> struct Caster<std::vector<T>> {
  std::vector<T> value;
  bool load(const Object& object, bool convert) {
    Objects items;
    if (!items_of(object, convert, false, items)) return false;
    for (const Object& item : items) {
      T one{};
      if (!load_into(one, item, convert)) return false;
      value.push_back(std::move(one));
    }
    return true;
  }
  static Object cast(const std::vector<T>& value) { return cast_each(value, false); }
};

template <typename Tuple, bool is_array> struct FixedCaster {
  Tuple value{};
  bool load(const Object& object, bool convert) {
    Objects items;
    if (!items_of(object, convert, !is_array, items) || items.size() != std::tuple_size_v<Tuple>) return false;
    size_t next = 0;
    return std::apply([&](auto&... each) { return (load_into(each, items[next++], convert) && ...); }, value);
  }
  static Object cast(const Tuple& value) {
    return std::apply([](const auto&... each) { return collect(Objects{binding::cast(each)...}, !is_array); }, value);
  }
};
template <typename... T> struct Caster<std::tuple<T...>> : FixedCaster<std::tuple<T...>, false> {};
template <typename A, typename B> struct Caster<std::pair<A, B>> : FixedCaster<std::pair<A, B>, false> {};
template <typename T, size_t N> struct Caster<std::array<T, N>> : FixedCaster<std::array<T, N>, true> {};

struct arg {
  explicit arg(const char* name) : name(name) {}
  template <typename T> arg operator=(const T& value) const {
    arg with_default(name);
    with_default.fallback = binding::cast(value);
    with_default.has_fallback = true;
    return with_default;
  }
  const char* name;
  Object fallback;
  bool has_fallback = false;
};

struct Overload {
  // False if the arguments do not fit.
  bool (*invoke)(void* function, const Object* arguments, bool convert, Object& result);
  void* function;
  size_t arity;
  const char* doc;
  const arg* names;
  size_t named;
  bool wrapped;
};

template <size_t I, typename T> struct Slot : Caster<std::decay_t<T>> {};

template <typename Function, typename Indices, typename... Args> struct Invoker;
template <typename Function, size_t... I, typename... Args>
struct Invoker<Function, std::index_sequence<I...>, Args...> : Slot<I, Args>... {
  static constexpr size_t arity = sizeof...(Args);
  static bool invoke(void* function, const Object* arguments, bool convert, Object& result) {
    Invoker loaded;
    if (!(static_cast<Slot<I, Args>&>(loaded).load(arguments[I], convert) && ...)) return false;
    auto call = [&]() -> decltype(auto) {
      return (*static_cast<Function*>(function))(static_cast<Args&&>(static_cast<Slot<I, Args>&>(loaded).value)...);
    };
    if constexpr (std::is_void_v<decltype(call())>) {
      call();
      result = none();
    } else {
      result = binding::cast(call());
    }
    return true;
  }
};

template <typename Function, typename Result, typename... Args>
Invoker<Function, std::index_sequence_for<Args...>, Args...> invoker_of(Result (*)(Args...));
template <typename Function, typename Result, typename Lambda, typename... Args>
Invoker<Function, std::index_sequence_for<Args...>, Args...> invoker_of(Result (Lambda::*)(Args...) const);
template <typename Function> auto call_operator(Function function) {
  if constexpr (std::is_pointer_v<Function>) return function;
  else return &Function::operator();
}

// Torch's wrapper turns C++ warnings into Python's, and every standard exception into a RuntimeError.
template <typename Function> struct Wrapped { Function function; };

class Module {
 public:
  template <typename Function, typename... Extras>
  Module& def(const char* name, Function function, const Extras&... extras) { return bind(name, function, false, extras...); }
  template <typename Function, typename... Extras>
  Module& def(const char* name, Wrapped<Function> given, const Extras&... extras) { return bind(name, given.function, true, extras...); }

  struct Doc {
    Module& module;
    void operator=(const char* text) { module.set_doc(text); }
  };
  Doc doc() { return {*this}; }

  // Returns the new Python module, or null with a Python exception set.
  static void* create(const char* name, void (*fill)(Module&));

 private:
  template <typename Function, typename... Extras>
  Module& bind(const char* name, Function function, bool wrapped, const Extras&... extras) {
    using Bound = decltype(invoker_of<Function>(call_operator(function)));
    constexpr size_t named = (size_t{0} + ... + std::is_same_v<Extras, arg>);
    static_assert(named == 0 || named == Bound::arity, "name every argument, or none");
    // A module is never unloaded, so these live for good.
    Overload overload{&Bound::invoke, new Function(function), Bound::arity, "", nullptr, named, wrapped};
    if constexpr (named > 0) {
      auto* names = new std::vector<arg>;
      (note_name(*names, extras), ...);
      overload.names = names->data();
    }
    (note_doc(overload, extras), ...);
    define(name, overload);
    return *this;
  }

  static void note_name(std::vector<arg>& names, const arg& name) { names.push_back(name); }
  static void note_name(std::vector<arg>&, const char*) {}
  static void note_doc(Overload&, const arg&) {}
  static void note_doc(Overload& overload, const char* doc) { overload.doc = doc; }
  void define(const char* name, const Overload& overload);
  void set_doc(const char* text);
  void* real_;
};

}  // namespace judge_thin::binding
