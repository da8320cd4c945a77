// What the compiler's sanitizers call. Their own libraries are not linked: the emulator wants only the calls.
#include "judge_emulator/atomics.h"
#include "worker.h"

using judge_emulator::Worker;

namespace {
// Inlined, so that the return address is in the kernel.
__attribute__((always_inline)) inline void volatile_access(const void* address, bool is_read) {
  if (Worker* worker = Worker::running()) worker->keep_in_step(address, is_read, __builtin_return_address(0));
}
}  // namespace

extern "C" {

// -fsanitize=alignment
void __ubsan_handle_type_mismatch_v1(void*, const void* address) { judge_emulator::check_alignment(address); }

// -fsanitize=thread, which is on only for sources with volatile accesses.
#define ACCESSES(kind, bytes)                                                                      \
  void __tsan_##kind##read##bytes(void*) {}                                                        \
  void __tsan_##kind##write##bytes(void*) {}                                                       \
  void __tsan_##kind##volatile_read##bytes(void* address) { volatile_access(address, true); }      \
  void __tsan_##kind##volatile_write##bytes(void* address) { volatile_access(address, false); }
#define EACH(bytes) ACCESSES(, bytes) ACCESSES(unaligned_, bytes)
EACH(1) EACH(2) EACH(4) EACH(8) EACH(16)
#undef EACH
void __tsan_init() {}
void __tsan_func_entry(void*) {}
void __tsan_func_exit() {}
void __tsan_read_range(void*, size_t) {}
void __tsan_write_range(void*, size_t) {}
void __tsan_vptr_read(void*) {}
void __tsan_vptr_update(void*, void*) {}
void* __tsan_memcpy(void* to, const void* from, size_t bytes) { return __builtin_memcpy(to, from, bytes); }
void* __tsan_memmove(void* to, const void* from, size_t bytes) { return __builtin_memmove(to, from, bytes); }
void* __tsan_memset(void* to, int value, size_t bytes) { return __builtin_memset(to, value, bytes); }

#define CHANGE(bits, name, builtin) \
  uint##bits##_t __tsan_atomic##bits##_##name(uint##bits##_t* at, uint##bits##_t value) { return builtin(at, value, __ATOMIC_SEQ_CST); }
#define SWAP(bits, strength)                                                                                       \
  int __tsan_atomic##bits##_compare_exchange_##strength(uint##bits##_t* at, uint##bits##_t* expected, uint##bits##_t value) { \
    return __atomic_compare_exchange_n(at, expected, value, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);            \
  }
#define EACH(bits)                                                                                                 \
  uint##bits##_t __tsan_atomic##bits##_load(uint##bits##_t* at) { return __atomic_load_n(at, __ATOMIC_SEQ_CST); }  \
  CHANGE(bits, store, __atomic_exchange_n) CHANGE(bits, exchange, __atomic_exchange_n)                             \
  CHANGE(bits, fetch_add, __atomic_fetch_add) CHANGE(bits, fetch_sub, __atomic_fetch_sub)                          \
  CHANGE(bits, fetch_and, __atomic_fetch_and) CHANGE(bits, fetch_or, __atomic_fetch_or)                            \
  CHANGE(bits, fetch_xor, __atomic_fetch_xor) SWAP(bits, strong) SWAP(bits, weak)
EACH(8) EACH(16) EACH(32) EACH(64)
void __tsan_atomic_thread_fence() { __atomic_thread_fence(__ATOMIC_SEQ_CST); }
void __tsan_atomic_signal_fence() {}

}
