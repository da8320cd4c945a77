// Stands for <cuda_fp16.h>.
#pragma once

#include "judge_emulator/float16.h"
#include "judge_emulator/runtime_api.h"

#define JE_ONE __half
#define JE_NAME half
#define JE_FRACTION 10
#ifndef __CUDA_NO_HALF_CONVERSIONS__
#define JE_CONVERSIONS
#endif
#ifndef __CUDA_NO_HALF_OPERATORS__
#define JE_OPERATORS
#endif
#ifndef __CUDA_NO_HALF2_OPERATORS__
#define JE_PAIR_OPERATORS
#endif
#include "judge_emulator/float16_type.inc"

using half = __half;
using half2 = __half2;
using nv_half = __half;
using __nv_half = __half;

#define CUDART_ZERO_FP16 __ushort_as_half(0)
#define CUDART_ONE_FP16 __ushort_as_half(0x3c00)
#define CUDART_MAX_NORMAL_FP16 __ushort_as_half(0x7bff)
#define CUDART_INF_FP16 __ushort_as_half(0x7c00)
#define CUDART_NAN_FP16 __ushort_as_half(0x7fff)
