// Stands for <cuda_bf16.h>.
#pragma once

#include "judge_emulator/cuda_fp16.h"

#define JE_ONE __nv_bfloat16
#define JE_NAME bfloat16
#define JE_FRACTION 7
#ifndef __CUDA_NO_BFLOAT16_CONVERSIONS__
#define JE_CONVERSIONS
#endif
#ifndef __CUDA_NO_BFLOAT16_OPERATORS__
#define JE_OPERATORS
#endif
#ifndef __CUDA_NO_BFLOAT162_OPERATORS__
#define JE_PAIR_OPERATORS
#endif
#include "judge_emulator/float16_type.inc"

using nv_bfloat16 = __nv_bfloat16;
using nv_bfloat162 = __nv_bfloat162;

#define CUDART_ZERO_BF16 __ushort_as_bfloat16(0)
#define CUDART_ONE_BF16 __ushort_as_bfloat16(0x3f80)
#define CUDART_MAX_NORMAL_BF16 __ushort_as_bfloat16(0x7f7f)
#define CUDART_INF_BF16 __ushort_as_bfloat16(0x7f80)
#define CUDART_NAN_BF16 __ushort_as_bfloat16(0x7fff)
