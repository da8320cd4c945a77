// Stands for <cuda_runtime.h>. All work is done when its call returns, so streams and events have nothing to do.
#pragma once

#include <cstddef>
#include <cstdint>

#include "judge_emulator/vector_types.h"

#ifndef __CUDACC__
#define __global__
#define __device__
#define __host__
#define __shared__
#endif
#define __constant__
#define __managed__
#define __grid_constant__
#define __forceinline__ inline
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __builtin_align__(bytes) __align__(bytes)
#define CUDA_VERSION 13000
#define CUDART_VERSION CUDA_VERSION

// (name, value, text)
#define JUDGE_EMULATOR_ERRORS(_)                                                                             \
  _(cudaSuccess, 0, "no error") _(cudaErrorInvalidValue, 1, "invalid argument")                              \
  _(cudaErrorMemoryAllocation, 2, "out of memory")                                                           \
  _(cudaErrorInvalidConfiguration, 9, "invalid configuration argument")                                      \
  _(cudaErrorInvalidDevice, 101, "invalid device ordinal") _(cudaErrorNotReady, 600, "device not ready")     \
  _(cudaErrorIllegalAddress, 700, "an illegal memory access was encountered")                                \
  _(cudaErrorLaunchOutOfResources, 701, "too many resources requested for launch")                           \
  _(cudaErrorMisalignedAddress, 716, "misaligned address")                                                   \
  _(cudaErrorLaunchFailure, 719, "unspecified launch failure")                                               \
  _(cudaErrorNotSupported, 801, "operation not supported") _(cudaErrorUnknown, 999, "unknown error")
#define JUDGE_EMULATOR_EACH(name, value, text) name = value,
enum cudaError { JUDGE_EMULATOR_ERRORS(JUDGE_EMULATOR_EACH) };
#undef JUDGE_EMULATOR_EACH
using cudaError_t = cudaError;

// An H100's: (attribute, field of cudaDeviceProp, type, value)
#define JUDGE_EMULATOR_PROPERTIES(_)                                                                         \
  _(ComputeCapabilityMajor, major, int, 9) _(ComputeCapabilityMinor, minor, int, 0)                          \
  _(MultiProcessorCount, multiProcessorCount, int, 132) _(WarpSize, warpSize, int, 32)                       \
  _(MaxThreadsPerBlock, maxThreadsPerBlock, int, 1024)                                                       \
  _(MaxThreadsPerMultiProcessor, maxThreadsPerMultiProcessor, int, 2048)                                     \
  _(MaxBlocksPerMultiprocessor, maxBlocksPerMultiProcessor, int, 32)                                         \
  _(MaxSharedMemoryPerBlock, sharedMemPerBlock, size_t, 49152)                                               \
  _(MaxSharedMemoryPerBlockOptin, sharedMemPerBlockOptin, size_t, 232448)                                    \
  _(MaxSharedMemoryPerMultiprocessor, sharedMemPerMultiprocessor, size_t, 233472)                            \
  _(MaxRegistersPerBlock, regsPerBlock, int, 65536) _(TotalConstantMemory, totalConstMem, size_t, 65536)     \
  _(MaxRegistersPerMultiprocessor, regsPerMultiprocessor, int, 65536)                                        \
  _(L2CacheSize, l2CacheSize, int, 52428800) _(GlobalMemoryBusWidth, memoryBusWidth, int, 5120)              \
  _(CooperativeLaunch, cooperativeLaunch, int, 1) _(UnifiedAddressing, unifiedAddressing, int, 1)

struct cudaDeviceProp {
  char name[256] = "Emulated GPU";
  size_t totalGlobalMem = size_t(80) << 30;
  int maxThreadsDim[3] = {1024, 1024, 64};
  int maxGridSize[3] = {2147483647, 65535, 65535};
#define JUDGE_EMULATOR_EACH(attribute, field, type, value) type field = value;
  JUDGE_EMULATOR_PROPERTIES(JUDGE_EMULATOR_EACH)
#undef JUDGE_EMULATOR_EACH
};

enum cudaDeviceAttr {
  cudaDevAttrMaxBlockDimX, cudaDevAttrMaxBlockDimY, cudaDevAttrMaxBlockDimZ,
  cudaDevAttrMaxGridDimX, cudaDevAttrMaxGridDimY, cudaDevAttrMaxGridDimZ,
#define JUDGE_EMULATOR_EACH(attribute, field, type, value) cudaDevAttr##attribute,
  JUDGE_EMULATOR_PROPERTIES(JUDGE_EMULATOR_EACH)
#undef JUDGE_EMULATOR_EACH
};

enum cudaMemcpyKind {
  cudaMemcpyHostToHost, cudaMemcpyHostToDevice, cudaMemcpyDeviceToHost, cudaMemcpyDeviceToDevice, cudaMemcpyDefault
};
enum cudaFuncAttribute { cudaFuncAttributeMaxDynamicSharedMemorySize, cudaFuncAttributePreferredSharedMemoryCarveout };
enum cudaFuncCache { cudaFuncCachePreferNone, cudaFuncCachePreferShared, cudaFuncCachePreferL1, cudaFuncCachePreferEqual };
enum { cudaSharedmemCarveoutDefault = -1, cudaSharedmemCarveoutMaxL1 = 0, cudaSharedmemCarveoutMaxShared = 100 };
enum cudaLimit { cudaLimitStackSize, cudaLimitPrintfFifoSize, cudaLimitMallocHeapSize, cudaLimitPersistingL2CacheSize };
enum { cudaStreamDefault, cudaStreamNonBlocking };
enum { cudaEventDefault, cudaEventBlockingSync, cudaEventDisableTiming };
enum { cudaHostAllocDefault, cudaHostAllocPortable, cudaHostAllocMapped };

using cudaStream_t = struct CUstream_st*;
using cudaEvent_t = struct CUevent_st*;
#define cudaStreamLegacy ((cudaStream_t)1)
#define cudaStreamPerThread ((cudaStream_t)2)

namespace judge_emulator {
inline constexpr cudaDeviceProp gpu;
cudaError_t status();  // A kernel's fault, which every later call returns.
cudaError_t outside_symbol();
cudaError_t allow_shared(const void* kernel, int bytes);
int resident_blocks(size_t threads, size_t shared_bytes);  // On one multiprocessor.
void* new_handle();

template <typename T, typename V> cudaError_t give(T* out, V value) { return *out = value, status(); }
}  // namespace judge_emulator

cudaError_t cudaGetLastError();
cudaError_t cudaPeekAtLastError();
const char* cudaGetErrorString(cudaError_t error);
const char* cudaGetErrorName(cudaError_t error);

cudaError_t cudaMalloc(void** pointer, size_t bytes);
cudaError_t cudaMallocManaged(void** pointer, size_t bytes, unsigned flags = 1);
cudaError_t cudaFree(void* pointer);
cudaError_t cudaMemcpy(void* to, const void* from, size_t bytes, cudaMemcpyKind kind);
cudaError_t cudaMemcpy2D(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width, size_t height,
                         cudaMemcpyKind kind);
cudaError_t cudaMemset(void* to, int value, size_t bytes);
cudaError_t cudaSetDevice(int device);
cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device);

template <typename T> cudaError_t cudaMalloc(T** pointer, size_t bytes) { return cudaMalloc((void**)pointer, bytes); }
template <typename T> cudaError_t cudaMallocAsync(T** pointer, size_t bytes, cudaStream_t) { return cudaMalloc(pointer, bytes); }
template <typename T> cudaError_t cudaMallocManaged(T** pointer, size_t bytes, unsigned flags = 1) {
  return cudaMallocManaged((void**)pointer, bytes, flags);
}
template <typename T> cudaError_t cudaMallocHost(T** pointer, size_t bytes) { return cudaMallocManaged(pointer, bytes); }
template <typename T> cudaError_t cudaHostAlloc(T** pointer, size_t bytes, unsigned) { return cudaMallocManaged(pointer, bytes); }
template <typename T> cudaError_t cudaHostGetDevicePointer(T** pointer, void* host, unsigned) { return judge_emulator::give(pointer, (T*)host); }
template <typename T> cudaError_t cudaMallocPitch(T** pointer, size_t* pitch, size_t width, size_t height) {
  return cudaMalloc(pointer, (*pitch = (width + 511) / 512 * 512) * height);
}
inline cudaError_t cudaFreeAsync(void* pointer, cudaStream_t) { return cudaFree(pointer); }
inline cudaError_t cudaFreeHost(void* pointer) { return cudaFree(pointer); }
inline cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind kind, cudaStream_t = 0) {
  return cudaMemcpy(to, from, bytes, kind);
}
inline cudaError_t cudaMemcpy2DAsync(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width,
                                     size_t height, cudaMemcpyKind kind, cudaStream_t = 0) {
  return cudaMemcpy2D(to, to_pitch, from, from_pitch, width, height, kind);
}
inline cudaError_t cudaMemsetAsync(void* to, int value, size_t bytes, cudaStream_t = 0) { return cudaMemset(to, value, bytes); }
inline cudaError_t cudaMemGetInfo(size_t* free, size_t* total) {
  return judge_emulator::give(free, *total = judge_emulator::gpu.totalGlobalMem);
}

template <typename T>
cudaError_t cudaMemcpyToSymbol(T& symbol, const void* from, size_t bytes, size_t offset = 0,
                               cudaMemcpyKind kind = cudaMemcpyHostToDevice) {
  if (offset + bytes > sizeof(T)) return judge_emulator::outside_symbol();
  return cudaMemcpy((char*)&symbol + offset, from, bytes, kind);
}
template <typename T>
cudaError_t cudaMemcpyFromSymbol(void* to, T& symbol, size_t bytes, size_t offset = 0,
                                 cudaMemcpyKind kind = cudaMemcpyDeviceToHost) {
  if (offset + bytes > sizeof(T)) return judge_emulator::outside_symbol();
  return cudaMemcpy(to, (const char*)&symbol + offset, bytes, kind);
}
template <typename T>
cudaError_t cudaMemcpyToSymbolAsync(T& symbol, const void* from, size_t bytes, size_t offset = 0,
                                    cudaMemcpyKind kind = cudaMemcpyHostToDevice, cudaStream_t = 0) {
  return cudaMemcpyToSymbol(symbol, from, bytes, offset, kind);
}
template <typename T>
cudaError_t cudaMemcpyFromSymbolAsync(void* to, T& symbol, size_t bytes, size_t offset = 0,
                                      cudaMemcpyKind kind = cudaMemcpyDeviceToHost, cudaStream_t = 0) {
  return cudaMemcpyFromSymbol(to, symbol, bytes, offset, kind);
}
template <typename T> cudaError_t cudaGetSymbolAddress(void** pointer, T& symbol) { return judge_emulator::give(pointer, (void*)&symbol); }

inline cudaError_t cudaGetDevice(int* device) { return judge_emulator::give(device, 0); }
inline cudaError_t cudaGetDeviceCount(int* count) { return judge_emulator::give(count, 1); }
inline cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int) { return judge_emulator::give(properties, judge_emulator::gpu); }
inline cudaError_t cudaRuntimeGetVersion(int* version) { return judge_emulator::give(version, CUDART_VERSION); }
inline cudaError_t cudaDriverGetVersion(int* version) { return cudaRuntimeGetVersion(version); }
inline cudaError_t cudaDeviceSynchronize() { return judge_emulator::status(); }
inline cudaError_t cudaDeviceSetLimit(cudaLimit, size_t) { return judge_emulator::status(); }
inline cudaError_t cudaDeviceGetStreamPriorityRange(int* least, int* greatest) { return *least = 0, judge_emulator::give(greatest, -5); }
inline cudaError_t cudaDeviceSetCacheConfig(cudaFuncCache) { return judge_emulator::status(); }

inline cudaError_t cudaStreamCreate(cudaStream_t* stream) { return judge_emulator::give(stream, cudaStream_t(judge_emulator::new_handle())); }
inline cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned) { return cudaStreamCreate(stream); }
inline cudaError_t cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned, int) { return cudaStreamCreate(stream); }
inline cudaError_t cudaStreamDestroy(cudaStream_t) { return judge_emulator::status(); }
inline cudaError_t cudaStreamSynchronize(cudaStream_t) { return judge_emulator::status(); }
inline cudaError_t cudaStreamQuery(cudaStream_t) { return judge_emulator::status(); }
inline cudaError_t cudaStreamWaitEvent(cudaStream_t, cudaEvent_t, unsigned = 0) { return judge_emulator::status(); }
inline cudaError_t cudaEventCreate(cudaEvent_t* event, unsigned = 0) { return judge_emulator::give(event, cudaEvent_t(judge_emulator::new_handle())); }
inline cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned) { return cudaEventCreate(event); }
inline cudaError_t cudaEventDestroy(cudaEvent_t) { return judge_emulator::status(); }
inline cudaError_t cudaEventRecord(cudaEvent_t, cudaStream_t = 0) { return judge_emulator::status(); }
inline cudaError_t cudaEventSynchronize(cudaEvent_t) { return judge_emulator::status(); }
inline cudaError_t cudaEventQuery(cudaEvent_t) { return judge_emulator::status(); }
inline cudaError_t cudaEventElapsedTime(float* ms, cudaEvent_t, cudaEvent_t) { return judge_emulator::give(ms, 1.f); }

template <typename Kernel> cudaError_t cudaFuncSetCacheConfig(Kernel*, cudaFuncCache) { return judge_emulator::status(); }
template <typename Kernel> cudaError_t cudaFuncSetAttribute(Kernel* kernel, cudaFuncAttribute attribute, int value) {
  if (attribute != cudaFuncAttributeMaxDynamicSharedMemorySize) return judge_emulator::status();
  return judge_emulator::allow_shared((const void*)kernel, value);
}
template <typename Kernel>
cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, Kernel, int threads, size_t shared_bytes) {
  return judge_emulator::give(blocks, judge_emulator::resident_blocks(threads, shared_bytes));
}
template <typename Kernel>
cudaError_t cudaOccupancyMaxPotentialBlockSize(int* blocks, int* threads, Kernel, size_t shared_bytes = 0, int limit = 0) {
  using namespace judge_emulator;
  *threads = limit > 0 && limit < gpu.maxThreadsPerBlock ? limit : gpu.maxThreadsPerBlock;
  return give(blocks, gpu.multiProcessorCount * resident_blocks(*threads, shared_bytes));
}
