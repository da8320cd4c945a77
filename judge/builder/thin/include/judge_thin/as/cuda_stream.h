// Stands for <c10/cuda/CUDAStream.h>.
#pragma once

#include "judge_thin/as/cuda_exception.h"

namespace c10::cuda {
using namespace ::judge_thin::cuda;
}
