// The runtime calls on memory and on the device.
#include <algorithm>
#include <atomic>
#include <cstring>

#include "memory.h"
#include "status.h"

using namespace judge_emulator;

namespace {

cudaError_t check_range(const char* call, const void* address, size_t bytes) {
  if (status()) return status();
  if (address && fits_its_allocation(address, bytes)) return cudaSuccess;
  const char* last = static_cast<const char*>(address) + (address ? bytes - 1 : 0);
  return refuse(cudaErrorInvalidValue, call + (" of " + with_commas(bytes)) + " bytes reaches " + describe_address(last));
}

}  // namespace

cudaError_t judge_emulator::outside_symbol() { return refuse(cudaErrorInvalidValue, "a copy is larger than its symbol"); }

void* judge_emulator::new_handle() {
  static std::atomic<uintptr_t> made = 0;
  return reinterpret_cast<void*>(16 * ++made);
}

int judge_emulator::resident_blocks(size_t threads, size_t shared_bytes) {
  constexpr size_t kReservedBytes = 1024;
  const size_t by_threads = gpu.maxThreadsPerMultiProcessor / ((std::max<size_t>(threads, 1) + 31) / 32 * 32);
  return std::min({by_threads, gpu.sharedMemPerMultiprocessor / (shared_bytes + kReservedBytes), size_t(gpu.maxBlocksPerMultiProcessor)});
}

cudaError_t cudaMalloc(void** pointer, size_t bytes) {
  *pointer = bytes ? allocate(bytes, Owner::program) : nullptr;
  if (*pointer || !bytes) return status();
  return refuse(cudaErrorMemoryAllocation, "cudaMalloc of " + with_commas(bytes) + " bytes");
}

cudaError_t cudaMallocManaged(void** pointer, size_t bytes, unsigned) { return cudaMalloc(pointer, bytes); }

cudaError_t cudaFree(void* pointer) {
  if (!pointer || release(pointer, Owner::program)) return status();
  return refuse(cudaErrorInvalidValue, "cudaFree of memory that cudaMalloc did not give, or that is freed already");
}

cudaError_t cudaMemcpy(void* to, const void* from, size_t bytes, cudaMemcpyKind) {
  if (!bytes) return status();
  for (const void* address : {from, static_cast<const void*>(to)}) {
    if (const cudaError_t error = check_range("cudaMemcpy", address, bytes)) return error;
  }
  return std::memmove(to, from, bytes), cudaSuccess;
}

cudaError_t cudaMemcpy2D(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width, size_t height,
                         cudaMemcpyKind kind) {
  for (size_t row = 0; row < height; ++row) {
    const char* source = static_cast<const char*>(from) + row * from_pitch;
    if (const cudaError_t error = cudaMemcpy(static_cast<char*>(to) + row * to_pitch, source, width, kind)) return error;
  }
  return status();
}

cudaError_t cudaMemset(void* to, int value, size_t bytes) {
  if (!bytes) return status();
  if (const cudaError_t error = check_range("cudaMemset", to, bytes)) return error;
  return std::memset(to, value, bytes), cudaSuccess;
}

cudaError_t cudaSetDevice(int device) {
  return device ? refuse(cudaErrorInvalidDevice, "an entry sees one GPU, number 0") : status();
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int) {
#define EACH(name, field, type, number) if (attribute == cudaDevAttr##name) return give(value, number);
  JUDGE_EMULATOR_PROPERTIES(EACH)
#undef EACH
  if (attribute < cudaDevAttrMaxGridDimX) return give(value, gpu.maxThreadsDim[attribute - cudaDevAttrMaxBlockDimX]);
  return give(value, gpu.maxGridSize[attribute - cudaDevAttrMaxGridDimX]);
}
