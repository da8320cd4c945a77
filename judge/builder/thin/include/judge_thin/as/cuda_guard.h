// Stands for <c10/cuda/CUDAGuard.h>.
#pragma once

#include "judge_thin/as/cuda_stream.h"

namespace c10::cuda {
using namespace ::judge_thin::cuda::guards;
}
