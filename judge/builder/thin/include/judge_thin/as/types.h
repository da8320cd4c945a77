// Stands for <torch/types.h>.
#pragma once

#include "judge_thin/as/aten.h"

namespace torch {

using namespace ::at;
using ::judge_thin::variable::from_blob;
using ::judge_thin::variable::tensor;
#include "judge_thin/factory_names.inc"

using Dtype = ScalarType;
constexpr Dtype kUInt8 = kByte, kInt8 = kChar, kInt16 = kShort, kInt32 = kInt, kInt64 = kLong;
constexpr Dtype kFloat16 = kHalf, kFloat32 = kFloat, kFloat64 = kDouble;
constexpr Dtype kU8 = kByte, kI8 = kChar, kI16 = kShort, kI32 = kInt, kI64 = kLong;
constexpr Dtype kF16 = kHalf, kF32 = kFloat, kF64 = kDouble;

}  // namespace torch
