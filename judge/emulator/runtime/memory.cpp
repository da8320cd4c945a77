#include "memory.h"

#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <deque>
#include <map>
#include <mutex>

#include "judge_emulator/engine.h"
#include "status.h"

namespace judge_emulator {
namespace {

size_t alignment = 16;
constexpr size_t kFrontMargin = 256, kSmallestGuard = 1 << 24, kUnreachable = size_t(1) << 34;
constexpr size_t kKeptBytes = 1 << 29, kKeptCount = 512;

struct Allocation {
  char* pages;
  size_t capacity, guard;
  char* start = nullptr;
  size_t bytes = 0;
  bool live = false;
  Owner owner = Owner::tensor;
  Margin before, after;
};

// Never destroyed, since tensors outlive this library's statics.
struct Heap {
  std::mutex lock;
  std::map<const char*, Allocation> by_guard_start;
  // Freed memory stays readable until it is used again, as under PyTorch's own allocator.
  std::deque<Allocation*> kept;
  size_t kept_bytes = 0;
}& heap = *new Heap;

Allocation* around(const void* address) {
  const char* at = static_cast<const char*>(address);
  auto after = heap.by_guard_start.upper_bound(at);
  if (after == heap.by_guard_start.begin()) return nullptr;
  Allocation& found = std::prev(after)->second;
  return at < found.pages + found.capacity + found.guard ? &found : nullptr;
}

Allocation* reuse_or_map(size_t capacity) {
  auto same = std::find_if(heap.kept.begin(), heap.kept.end(), [&](Allocation* each) { return each->capacity == capacity; });
  if (same != heap.kept.end()) {
    Allocation* found = *same;
    heap.kept.erase(same);
    heap.kept_bytes -= capacity;
    return found;
  }
  const size_t guard = std::max(kSmallestGuard, 4 * capacity);
  char* pages = map_guarded(capacity, guard);
  if (!pages) return nullptr;
  madvise(pages, capacity, MADV_HUGEPAGE);
  return &heap.by_guard_start.emplace(pages - guard, Allocation{pages, capacity, guard}).first->second;
}

void unmap_oldest() {
  const Allocation oldest = *heap.kept.front();
  heap.kept.pop_front();
  heap.kept_bytes -= oldest.capacity;
  heap.by_guard_start.erase(oldest.pages - oldest.guard);
  munmap(oldest.pages - oldest.guard, oldest.capacity + 2 * oldest.guard);
}

}  // namespace

unsigned char filling = kPoison;

size_t whole_pages(size_t bytes) {
  static const size_t page = sysconf(_SC_PAGESIZE);
  return (bytes + page - 1) / page * page;
}

char* map_guarded(size_t bytes, size_t guard_bytes) {
  void* mapped = mmap(nullptr, bytes + 2 * guard_bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (mapped == MAP_FAILED) return nullptr;
  char* pages = static_cast<char*>(mapped) + guard_bytes;
  if (!bytes || !mprotect(pages, bytes, PROT_READ | PROT_WRITE)) return pages;
  munmap(mapped, bytes + 2 * guard_bytes);
  return nullptr;
}

void* allocate(size_t bytes, Owner owner) {
  if (bytes > gpu.totalGlobalMem) return nullptr;
  const size_t padded = (bytes + alignment - 1) / alignment * alignment;
  std::lock_guard held(heap.lock);
  Allocation* made = reuse_or_map(whole_pages(padded));
  if (!made) return note_needs_gpu("this much memory"), nullptr;
  made->start = made->pages + made->capacity - padded;
  made->bytes = bytes, made->live = true, made->owner = owner;
  std::memset(made->pages, kPoison, made->capacity);
  if (filling != kPoison) std::memset(made->start, filling, bytes);
  const size_t front = std::min<size_t>(kFrontMargin, made->start - made->pages);
  made->before = Margin(made->start - front, front);
  made->after = Margin(made->start + bytes, padded - bytes);
  return made->start;
}

bool release(void* start, Owner owner) {
  std::lock_guard held(heap.lock);
  Allocation* found = around(start);
  if (!found || !found->live || found->start != start || found->owner != owner) return false;
  found->live = false;
  heap.kept.push_back(found);
  heap.kept_bytes += found->capacity;
  while (heap.kept.size() > kKeptCount || (heap.kept.size() > 1 && heap.kept_bytes > kKeptBytes)) unmap_oldest();
  return true;
}

bool is_device_address(const void* address) {
  std::lock_guard held(heap.lock);
  return around(address);
}

bool fits_its_allocation(const void* address, size_t bytes) {
  std::lock_guard held(heap.lock);
  const Allocation* found = around(address);
  if (!found) return true;
  const size_t offset = static_cast<const char*>(address) - found->start;
  return offset <= found->bytes && bytes <= found->bytes - offset;
}

void* unreachable_address() {
  static char* const middle = map_guarded(0, kUnreachable);
  return middle;
}

void* as_seen_from_gpu(const volatile void* given) {
  void* address = const_cast<void*>(given);
  // __device__ variables lie in the extension's own image.
  Dl_info image;
  return !address || is_device_address(address) || dladdr(address, &image) ? address : unreachable_address();
}

std::string describe_address(const void* address) {
  const char* at = static_cast<const char*>(address);
  if (size_t(at) < kSmallestGuard << 6) return "through a null pointer";
  if (size_t(at - static_cast<char*>(unreachable_address())) + kUnreachable < 2 * kUnreachable) {
    return "through a pointer to host memory. Is each tensor on the GPU?";
  }
  std::lock_guard held(heap.lock);
  const Allocation* found = around(address);
  if (!found) return "far from any tensor";
  const std::string what = (found->owner == Owner::tensor ? "a tensor of " : "an allocation of ") + with_commas(found->bytes) + " bytes";
  if (at < found->start) return with_commas(found->start - at) + " bytes before the start of " + what;
  return (size_t(at - found->start) < found->bytes ? "in " : "past the end of ") + what + ", at byte " + with_commas(at - found->start);
}

const void* damaged_margin() {
  std::lock_guard held(heap.lock);
  for (const auto& [_, each] : heap.by_guard_start) {
    for (const Margin* margin : {&each.after, &each.before}) {
      if (const char* at = margin->damage()) return at;
    }
  }
  return nullptr;
}

Margin::Margin(char* start, size_t bytes) : start_(start), bytes_(bytes) {
  static std::atomic<unsigned> made = 0;
  low_byte_ = 0xf0 + made++ % 15;
  for (size_t i = 0; i < bytes; ++i) start[i] = size_t(start + i) % 2 ? kPoison : low_byte_;
}

const char* Margin::damage() const {
  const auto is_intact = [&](size_t i) { return static_cast<unsigned char>(start_[i]) == (size_t(start_ + i) % 2 ? kPoison : low_byte_); };
  if (bytes_ > 2 && is_intact(0) && is_intact(1) && !std::memcmp(start_, start_ + 2, bytes_ - 2)) return nullptr;
  for (size_t i = 0; i < bytes_; ++i) {
    if (!is_intact(i)) return start_ + i;
  }
  return nullptr;
}

std::string with_commas(size_t number) {
  std::string text = std::to_string(number);
  for (int at = int(text.size()) - 3; at > 0; at -= 3) text.insert(at, ",");
  return text;
}

}  // namespace judge_emulator

using namespace judge_emulator;

extern "C" {
void judge_emulator_align(size_t bytes) { alignment = bytes; }
bool judge_emulator_is_device_address(const void* address) { return is_device_address(address); }

// Says where the first access lies that is in no allocation, or gives null. A read may reach into the padding.
const char* judge_emulator_stray_access(const char* const* addresses, size_t count, size_t bytes, bool writes) {
  thread_local std::string place;
  std::unique_lock held(heap.lock);
  const char *start = nullptr, *end = nullptr;
  for (const char* const* at = addresses; at < addresses + count; ++at) {
    const auto fits = [&] { return start <= *at && *at < end && bytes <= size_t(end - *at); };
    if (fits()) continue;
    if (const Allocation* found = around(*at)) start = found->start, end = writes ? start + found->bytes : found->pages + found->capacity;
    if (fits()) continue;
    held.unlock();
    return (place = describe_address(*at)).c_str();
  }
  return nullptr;
}
}
