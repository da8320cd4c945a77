// The emulated GPU's errors.
#pragma once

#include <string>

#include "judge_emulator/runtime_api.h"
#include "trace.h"

namespace judge_emulator {

// The first of these two ends the GPU's work for good, whatever the entry catches or clears.
bool note_fault(cudaError_t error, const std::string& message);  // True if it is the first.
void note_needs_gpu(const std::string& construct);
void note_trace(const Trace& trace);  // Where the first fault happened.
const char* fault_message();  // Null if there is none.

cudaError_t refuse(cudaError_t error, const std::string& why);  // Stands until cudaGetLastError reads it.

}  // namespace judge_emulator
