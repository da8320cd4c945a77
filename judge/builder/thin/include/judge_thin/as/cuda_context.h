// Stands for <ATen/cuda/CUDAContext.h>.
#pragma once

#ifdef JUDGE_THIN_NAMES_CUBLAS
#include <cublasLt.h>
#include <cublas_v2.h>
#endif
#ifdef JUDGE_THIN_NAMES_HALVES  // Torch's header has these by way of cuBLAS.
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#endif

#include "judge_thin/as/cuda_stream.h"

namespace at::cuda {
using namespace ::judge_thin::cuda_context;
}

#define AT_CUDA_CHECK(call) C10_CUDA_CHECK(call)
