// Stands for <ATen/AccumulateType.h> and <ATen/OpMathType.h>.
#pragma once

#include "judge_thin/as/aten.h"

namespace at {

template <typename T>
using opmath_type = ::std::conditional_t<::std::is_same_v<T, Half> || ::std::is_same_v<T, BFloat16>, float, T>;

template <typename T, bool is_cuda>
using acc_type = ::std::conditional_t<
    ::std::is_integral_v<T> && CppTypeToScalarType<T>::value != kBool, int64_t,
    ::std::conditional_t<::std::is_same_v<T, float> && !is_cuda, double, opmath_type<T>>>;

}  // namespace at
