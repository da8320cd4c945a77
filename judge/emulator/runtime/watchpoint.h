// Finds the instruction behind a write into a margin, which does not fault and shows only after the launch.
//
// The launch runs again with the damaged byte's page read-only. Each write to that page then faults and is let through
// as a single step, until one reaches the byte.
#pragma once

#include <signal.h>

#include "grid.h"
#include "trace.h"

namespace judge_emulator {

// Empty if the write does not recur within two seconds, or the processor cannot make single steps.
Trace trace_stray_write(const Grid& failed);

void watch(void* byte);  // For the calling thread.
bool step_through_watched_page(const siginfo_t& fault, void* context);  // False if the fault has another cause.

}  // namespace judge_emulator
