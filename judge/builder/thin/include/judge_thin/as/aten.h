// Stands for <ATen/ATen.h>: gives the thin types torch's names.
#pragma once

// Not only <cstdlib>: this one decides whether a global abs() of a float truncates.
#include <stdlib.h>

#include <cassert>
#include <climits>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <limits>
#include <stdexcept>
#include <utility>
#ifdef __CUDACC__
#include <cfloat>  // Torch has it by way of Thrust.
#endif

#include <torch/headeronly/macros/Macros.h>

// The heavier headers that torch brings along, as far as this source needs them.
#include "judge_thin/wanted.inc"

#include "judge_thin/errors.h"
#include "judge_thin/functions.h"
#include "judge_thin/threads.h"

namespace c10 {
using namespace ::judge_thin::core;
using ::std::make_optional;
using ::std::nullopt;
using ::std::nullopt_t;
using ::std::optional;
using ::std::string_view;
}  // namespace c10

namespace at {
using namespace ::c10;
using namespace ::judge_thin::aten;
}  // namespace at

#define JUDGE_THIN_RAISE(kind, message) \
  ::judge_thin::internal::raise(::judge_thin::internal::Failure::kind, __func__, __FILE__, __LINE__, message)
#define JUDGE_THIN_CHECK(kind, condition, ...)                                                                       \
  if (!(condition)) {                                                                                                \
    JUDGE_THIN_RAISE(kind, ::judge_thin::internal::message_or("Expected " #condition " to be true, but got false.",  \
                                                              ##__VA_ARGS__));                                       \
  }

#define TORCH_CHECK(condition, ...) JUDGE_THIN_CHECK(runtime, condition, ##__VA_ARGS__)
#define TORCH_CHECK_VALUE(condition, ...) JUDGE_THIN_CHECK(value, condition, ##__VA_ARGS__)
#define TORCH_CHECK_TYPE(condition, ...) JUDGE_THIN_CHECK(type, condition, ##__VA_ARGS__)
#define TORCH_CHECK_INDEX(condition, ...) JUDGE_THIN_CHECK(index, condition, ##__VA_ARGS__)
#define TORCH_CHECK_NOT_IMPLEMENTED(condition, ...) JUDGE_THIN_CHECK(not_implemented, condition, ##__VA_ARGS__)
#define TORCH_INTERNAL_ASSERT(condition, ...) \
  JUDGE_THIN_CHECK(runtime, condition, #condition " INTERNAL ASSERT FAILED. ", ##__VA_ARGS__)
#define AT_ASSERT(...) do { TORCH_INTERNAL_ASSERT(__VA_ARGS__) } while (false)
#define AT_ASSERTM(...) AT_ASSERT(__VA_ARGS__)
#define AT_ERROR(...) do { JUDGE_THIN_RAISE(runtime, ::c10::str(__VA_ARGS__)); } while (false)
#define TORCH_WARN(...) ::judge_thin::internal::warn(__func__, __FILE__, __LINE__, ::c10::str(__VA_ARGS__));

#include "judge_thin/dispatch.h"
