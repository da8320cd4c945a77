#include "status.h"

#include <atomic>
#include <cstdio>
#include <mutex>

namespace judge_emulator {
namespace {
std::mutex lock;
std::atomic<cudaError_t> fault = cudaSuccess, refusal = cudaSuccess;
std::string fault_text, fault_trace, refusal_text;
}  // namespace

bool note_fault(cudaError_t error, const std::string& message) {
  std::lock_guard held(lock);
  if (fault) return false;
  fault_text = message, fault = error;
  return true;
}

void note_trace(const Trace& trace) { fault_trace = trace.text(); }

void note_needs_gpu(const std::string& construct) { note_fault(cudaErrorNotSupported, construct); }
const char* fault_message() { return fault ? fault_text.c_str() : nullptr; }
cudaError_t status() { return fault; }

cudaError_t refuse(cudaError_t error, const std::string& why) {
  std::lock_guard held(lock);
  // An entry that reads the error learns only its code.
  if (why != refusal_text) std::fprintf(stderr, "%s: %s\n", cudaGetErrorString(error), why.c_str());
  refusal_text = why;
  return refusal = error;
}

}  // namespace judge_emulator

using namespace judge_emulator;

cudaError_t cudaPeekAtLastError() { return fault ? fault : refusal; }
cudaError_t cudaGetLastError() { return fault ? fault.load() : refusal.exchange(cudaSuccess); }

const char* cudaGetErrorString(cudaError_t error) {
#define EACH(name, value, text) if (error == name) return text;
  JUDGE_EMULATOR_ERRORS(EACH)
#undef EACH
  return "unrecognized error code";
}

const char* cudaGetErrorName(cudaError_t error) {
#define EACH(name, value, text) if (error == name) return #name;
  JUDGE_EMULATOR_ERRORS(EACH)
#undef EACH
  return "unrecognized error code";
}

// For device.py.
extern "C" {
int judge_emulator_fault() { return fault; }
const char* judge_emulator_fault_text() { return fault_text.c_str(); }
const char* judge_emulator_fault_trace() { return fault_trace.c_str(); }
int judge_emulator_take_refusal() { return refusal.exchange(cudaSuccess); }
const char* judge_emulator_refusal_text() { return refusal_text.c_str(); }
const char* judge_emulator_error_text(int error) { return cudaGetErrorString(cudaError_t(error)); }
void judge_emulator_kernel_failed(const char* message) { note_fault(cudaErrorLaunchFailure, message); }
void judge_emulator_needs_gpu(const char* construct) { note_needs_gpu(construct); }
}
