// Stands for <torch/library.h>.
#pragma once

#include "judge_thin/as/aten.h"
#include "judge_thin/library.h"

namespace c10 {
using ::judge_thin::library::DispatchKey;
}

namespace torch {
using ::judge_thin::library::Library;
}

#define JUDGE_THIN_LIBRARY_NAMED(name, kind, space, key, variable)                                               \
  static void name(::torch::Library&);                                                                           \
  static const ::torch::Library C10_CONCATENATE(name, _)(::torch::Library::kind, #space, key, &name, __FILE__, __LINE__); \
  void name(::torch::Library& variable)
#define JUDGE_THIN_LIBRARY(...) JUDGE_THIN_LIBRARY_NAMED(C10_ANONYMOUS_VARIABLE(judge_thin_library_), __VA_ARGS__)

#define TORCH_LIBRARY(space, variable) JUDGE_THIN_LIBRARY_NAMED(judge_thin_library_##space, DEF, space, ::std::nullopt, variable)
#define TORCH_LIBRARY_FRAGMENT(space, variable) JUDGE_THIN_LIBRARY(FRAGMENT, space, ::std::nullopt, variable)
#define TORCH_LIBRARY_IMPL(space, key, variable) JUDGE_THIN_LIBRARY(IMPL, space, ::c10::DispatchKey::key, variable)
#define TORCH_FN(function) (function)
