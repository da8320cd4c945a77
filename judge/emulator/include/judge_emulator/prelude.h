// What nvcc gives every CUDA source without an #include.
#pragma once

#define __CUDACC__ 1
#define __CUDACC_VER_MAJOR__ 13
#define __CUDACC_VER_MINOR__ 0
// These stay in the text, for translate.py to find.
#define __global__ __global__
#define __device__ __device__
#define __host__ __host__
#define __shared__ __shared__

#include <assert.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include <new>

#include "judge_emulator/atomics.h"
#include "judge_emulator/intrinsics.h"
#include "judge_emulator/math_functions.h"
#include "judge_emulator/warps.h"

// Host code needs this header of torch's as it is outside device code.
#if __has_include(<c10/util/TypeIndex.h>)
#include <c10/util/TypeIndex.h>
#endif
#ifndef JUDGE_EMULATOR_HOST_PASS
#define __CUDA_ARCH__ 900
#endif
