#include "trace.h"

#include <dlfcn.h>
#include <unwind.h>

#include <iterator>

namespace judge_emulator {

void Trace::capture() {
  count = 0;
  const auto add = [](_Unwind_Context* frame, void* given) {
    Trace& trace = *static_cast<Trace*>(given);
    int was_interrupted = 0;
    const uintptr_t address = _Unwind_GetIPInfo(frame, &was_interrupted);
    // A return address lies just after its call, perhaps on the next line.
    if (address) trace.addresses[trace.count++] = address - !was_interrupted;
    return trace.count < std::size(trace.addresses) ? _URC_NO_REASON : _URC_END_OF_STACK;
  };
  _Unwind_Backtrace(add, this);
}

std::string Trace::text() const {
  std::string lines;
  for (const uintptr_t* at = addresses; at < addresses + count; ++at) {
    Dl_info library;
    if (!dladdr(reinterpret_cast<void*>(*at), &library)) continue;
    lines += std::to_string(*at - uintptr_t(library.dli_fbase)) + " " + library.dli_fname + "\n";
  }
  return lines;
}

}  // namespace judge_emulator
