// Stands for <torch/extension.h>.
#pragma once

// Python.h brings this, and with it the float overloads of exp() and others in the global namespace.
#include <math.h>

#include "judge_thin/as/torch.h"
#include "judge_thin/binding.h"

namespace pybind11 {
using ::judge_thin::binding::arg;
using module_ = ::judge_thin::binding::Module;
using module = module_;
using ::judge_thin::binding::none;
}  // namespace pybind11
namespace py = pybind11;

namespace judge_thin::binding {
template <> struct Caster<Object> {
  static Object cast(const Object& object) { return object; }
};
}  // namespace judge_thin::binding

namespace torch {
template <typename Function>
::judge_thin::binding::Wrapped<Function> wrap_pybind_function(Function function) { return {function}; }
}  // namespace torch

#define JUDGE_THIN_MODULE(name, variable)                                              \
  static void judge_thin_fill_##name(::pybind11::module_&);                            \
  extern "C" __attribute__((visibility("default"))) void* PyInit_##name() {            \
    return ::pybind11::module_::create(#name, &judge_thin_fill_##name);                \
  }                                                                                    \
  void judge_thin_fill_##name(::pybind11::module_& variable)
#define PYBIND11_MODULE(name, variable) JUDGE_THIN_MODULE(name, variable)
