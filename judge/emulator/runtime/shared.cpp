#include "shared.h"

#include <algorithm>
#include <cstring>

#include "watchpoint.h"

namespace judge_emulator {
namespace {
// A GPU lets a kernel read a little past a shared array, and many do so and drop the value.
const size_t kMarginBytes = whole_pages(16 << 10), kGuardBytes = 1 << 22;
}

SharedMemory::Variable::Variable(std::string name, size_t capacity, size_t lead) : Shared{}, name(name), capacity(capacity), bytes(capacity) {
  data = map_guarded(whole_pages(lead + capacity) + 2 * kMarginBytes, kGuardBytes) + kMarginBytes + lead;
}

void SharedMemory::Variable::fence() {
  before = Margin(static_cast<char*>(data) - kMarginBytes, kMarginBytes);
  after = Margin(static_cast<char*>(data) + bytes, kMarginBytes);
}

Shared& SharedMemory::add(const char* name, size_t bytes, bool at_file_scope) {
  const std::string title = std::string("the shared variable ") + name;
  Variable& made = *all_.emplace_back(new Variable(title, bytes, is_watched(title, bytes) ? lead_of_watched() : 0));
  made.fence();
  std::memset(made.data, filling, bytes);
  if (is_watched(title, bytes)) watch(static_cast<char*>(made.data) + watched_->offset);
  if (at_file_scope) at_file_scope_.push_back(&made);
  return made;
}

void SharedMemory::begin_launch(size_t dynamic_bytes) {
  const bool watches = is_watched(dynamic_.name, dynamic_bytes);
  if (watches) dynamic_ = Variable(dynamic_.name, dynamic_.capacity, lead_of_watched());
  if (dynamic_bytes != dynamic_.bytes || !dynamic_.block) dynamic_.bytes = dynamic_bytes, dynamic_.block = 1, dynamic_.fence();
  if (watches) watch(static_cast<char*>(dynamic_.data) + watched_->offset);
  declared_.clear();
  declared_bytes_ = 0;
}

void SharedMemory::begin_block() {
  std::memset(dynamic_.data, filling, dynamic_.bytes);
  for (Variable* variable : at_file_scope_) std::memset(variable->data, filling, variable->bytes);
}

size_t SharedMemory::refresh(Shared& shared) {
  Variable& variable = static_cast<Variable&>(shared);
  variable.block = cursor.block;
  std::memset(variable.data, filling, variable.bytes);
  if (std::find(declared_.begin(), declared_.end(), &variable) == declared_.end()) {
    declared_.push_back(&variable);
    declared_bytes_ += variable.bytes;
  }
  return declared_bytes_;
}

const void* SharedMemory::damaged_margin() const {
  std::vector<const Variable*> used{&dynamic_};
  for (const auto* list : {&declared_, &at_file_scope_}) used.insert(used.end(), list->begin(), list->end());
  for (const Variable* variable : used) {
    for (const Margin* margin : {&variable->after, &variable->before}) {
      if (const char* at = margin->damage()) return at;
    }
  }
  return nullptr;
}

std::optional<SharedByte> SharedMemory::locate(const void* address) const {
  std::vector<const Variable*> variables{&dynamic_};
  for (const auto& variable : all_) variables.push_back(variable.get());
  for (const Variable* variable : variables) {
    const ptrdiff_t offset = static_cast<const char*>(address) - static_cast<char*>(variable->data);
    if (offset < -ptrdiff_t(kGuardBytes) || offset >= ptrdiff_t(variable->capacity + kGuardBytes)) continue;
    return SharedByte{variable->name, variable->bytes, offset};
  }
  return std::nullopt;
}

std::string SharedMemory::describe(const void* address) const {
  const std::optional<SharedByte> byte = locate(address);
  if (!byte) return "";
  const std::string what = byte->variable + " (" + with_commas(byte->variable_bytes) + " bytes)";
  if (byte->offset < 0) return with_commas(-byte->offset) + " bytes before the start of " + what;
  return (size_t(byte->offset) < byte->variable_bytes ? "in " : "past the end of ") + what + ", at byte " + with_commas(byte->offset);
}

bool SharedMemory::is_watched(const std::string& name, size_t bytes) const {
  return watched_ && watched_->variable == name && watched_->variable_bytes == bytes;
}

// Puts the watched byte at the start of a page, since each write to that page is slow.
size_t SharedMemory::lead_of_watched() const {
  constexpr size_t kWidestVector = 16;
  const size_t before = std::max<ptrdiff_t>(watched_->offset, 0) / kWidestVector * kWidestVector;
  return whole_pages(before) - before;
}

}  // namespace judge_emulator
