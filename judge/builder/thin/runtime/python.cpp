// Python modules, functions and conversions, by way of the real pybind11.
#include <torch/csrc/Exceptions.h>
#include <torch/csrc/utils/pybind.h>

#include <map>

#include "bridge.h"
#include "judge_thin/binding.h"

namespace judge_thin::binding {
namespace {

static_assert(sizeof(Object) == sizeof(py::object));
py::object& held(const Object& object) { return *reinterpret_cast<py::object*>(const_cast<Object*>(&object)); }
Object holding(py::object object) {
  Object made;
  held(made) = std::move(object);
  return made;
}

// Python's arguments in the overload's order, or false if their number or names do not fit.
bool arrange(const Overload& overload, const py::args& positional, const py::kwargs& keywords, Objects& arranged) {
  size_t keywords_used = 0;
  for (size_t i = 0; i < overload.arity; ++i) {
    const arg* name = overload.named ? &overload.names[i] : nullptr;
    if (i < positional.size()) {
      arranged.push_back(holding(positional[i]));
    } else if (name && keywords.contains(name->name)) {
      arranged.push_back(holding(keywords[name->name]));
      ++keywords_used;
    } else if (name && name->has_fallback) {
      arranged.push_back(name->fallback);
    } else {
      return false;
    }
  }
  return positional.size() <= overload.arity && keywords_used == keywords.size();
}

bool invoke(const Overload& overload, const Objects& arguments, bool convert, Object& result) {
  if (!overload.wrapped) return overload.invoke(overload.function, arguments.data(), convert, result);
  HANDLE_TH_ERRORS
  return overload.invoke(overload.function, arguments.data(), convert, result);
  END_HANDLE_TH_ERRORS_PYBIND
}

py::object call(const std::string& name, const std::vector<Overload>& overloads, py::args positional, py::kwargs keywords) {
  // As in pybind11, an overload that needs no conversion goes before one that does.
  for (int convert = overloads.size() == 1; convert <= 1; ++convert) {
    for (const Overload& overload : overloads) {
      Objects arguments;
      Object result;
      if (arrange(overload, positional, keywords, arguments) && invoke(overload, arguments, convert, result)) {
        return held(result);
      }
    }
  }
  std::vector<std::string> given;
  for (py::handle argument : positional) given.push_back(Py_TYPE(argument.ptr())->tp_name);
  for (auto [keyword, value] : keywords) given.push_back(std::string(py::str(keyword)) + "=" + Py_TYPE(value.ptr())->tp_name);
  TORCH_CHECK_TYPE(false, name, "(): incompatible function arguments. It takes ", overloads[0].arity,
                   ", and was invoked with (", c10::Join(", ", given), ")");
}

struct RealModule {
  py::module_ module;
  std::map<std::string, std::vector<Overload>> functions;
};

}  // namespace

Object::Object(const Object& other) { held(*this) = held(other); }
Object& Object::operator=(const Object& other) { return held(*this) = held(other), *this; }
Object::~Object() { held(*this).dec_ref(); }

Object none() { return holding(py::none()); }
bool is_none(const Object& object) { return held(object).is_none(); }

bool items_of(const Object& object, bool convert, bool any_sequence, Objects& items) {
  py::detail::make_caster<std::vector<py::object>> caster;
  if (any_sequence && !py::isinstance<py::sequence>(held(object))) return false;
  if (!caster.load(any_sequence ? py::object(py::list(held(object))) : held(object), convert)) return false;
  for (const py::object& item : static_cast<std::vector<py::object>&>(caster)) items.push_back(holding(item));
  return true;
}

bool sizes_of(const Object& object, std::vector<int64_t>& sizes) {
  py::detail::make_caster<at::IntArrayRef> caster;
  if (!caster.load(held(object), true)) return false;
  sizes = static_cast<at::IntArrayRef&>(caster).vec();
  return true;
}

Object collect(const Objects& items, bool as_tuple) {
  py::list list;
  for (const Object& item : items) list.append(held(item));
  return holding(as_tuple ? py::object(py::tuple(list)) : py::object(list));
}

#define EACH(type)                                                                             \
  bool Caster<type>::load(const Object& object, bool convert) {                                \
    using Real = std::decay_t<decltype(unwrap(value))>;                                          \
    py::detail::make_caster<Real> caster;                                                      \
    return caster.load(held(object), convert) && (value = wrap(py::detail::cast_op<Real>(caster)), true); \
  }                                                                                            \
  Object Caster<type>::cast(const type& value) { return holding(py::cast(unwrap(value))); }
JUDGE_THIN_BOUND_TYPES(EACH)

void Module::define(const char* name, const Overload& overload) {
  auto& self = *static_cast<RealModule*>(real_);
  auto& [kept_name, overloads] = *self.functions.try_emplace(name).first;
  overloads.push_back(overload);
  if (overloads.size() > 1) return;
  auto function = [name = &kept_name, overloads = &overloads](py::args positional, py::kwargs keywords) {
    return call(*name, *overloads, std::move(positional), std::move(keywords));
  };
  self.module.def(name, function, overload.doc);
}

void Module::set_doc(const char* text) { static_cast<RealModule*>(real_)->module.doc() = text; }

void* Module::create(const char* name, void (*fill)(Module&)) {
  HANDLE_TH_ERRORS
  auto* definition = new PyModuleDef{PyModuleDef_HEAD_INIT, name, nullptr, -1};
  PyObject* made = PyModule_Create(definition);
  if (!made) return nullptr;
  Module module;
  module.real_ = new RealModule{py::reinterpret_borrow<py::module_>(made), {}};
  fill(module);
  return made;
  END_HANDLE_TH_ERRORS
}

}  // namespace judge_thin::binding
