// Stands for <c10/cuda/CUDAException.h>.
#pragma once

#include <cuda.h>
#include <cuda_runtime_api.h>

#include "judge_thin/as/aten.h"
#include "judge_thin/cuda.h"

#define C10_CUDA_CHECK(call)                                  \
  do {                                                        \
    const cudaError_t judge_thin_status = call;               \
    ::judge_thin::internal::check_cuda(judge_thin_status);    \
  } while (0)
#define C10_CUDA_KERNEL_LAUNCH_CHECK() C10_CUDA_CHECK(cudaGetLastError())
