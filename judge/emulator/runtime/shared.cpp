#include "shared.h"

#include <algorithm>
#include <cstring>

namespace judge_emulator {
namespace {
// A GPU lets a kernel read a little past a shared array, and many do so and drop the value.
const size_t kMarginBytes = whole_pages(16 << 10), kGuardBytes = 1 << 22;
}

SharedMemory::Variable::Variable(std::string name, size_t capacity) : Shared{}, name(name), capacity(capacity), bytes(capacity) {
  data = map_guarded(whole_pages(capacity) + 2 * kMarginBytes, kGuardBytes) + kMarginBytes;
}

void SharedMemory::Variable::fence() {
  before = Margin(static_cast<char*>(data) - kMarginBytes, kMarginBytes);
  after = Margin(static_cast<char*>(data) + bytes, kMarginBytes);
}

Shared& SharedMemory::add(const char* name, size_t bytes, bool at_file_scope) {
  Variable& made = *all_.emplace_back(new Variable(std::string("the shared variable ") + name, bytes));
  made.fence();
  std::memset(made.data, kPoison, bytes);
  if (at_file_scope) at_file_scope_.push_back(&made);
  return made;
}

void SharedMemory::begin_launch(size_t dynamic_bytes) {
  if (dynamic_bytes != dynamic_.bytes || !dynamic_.block) dynamic_.bytes = dynamic_bytes, dynamic_.block = 1, dynamic_.fence();
  declared_.clear();
  declared_bytes_ = 0;
}

void SharedMemory::begin_block() {
  std::memset(dynamic_.data, kPoison, dynamic_.bytes);
  for (Variable* variable : at_file_scope_) std::memset(variable->data, kPoison, variable->bytes);
}

size_t SharedMemory::refresh(Shared& shared) {
  Variable& variable = static_cast<Variable&>(shared);
  variable.block = cursor.block;
  std::memset(variable.data, kPoison, variable.bytes);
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

std::string SharedMemory::describe(const void* address) const {
  std::vector<const Variable*> variables{&dynamic_};
  for (const auto& variable : all_) variables.push_back(variable.get());
  for (const Variable* variable : variables) {
    const ptrdiff_t offset = static_cast<const char*>(address) - static_cast<char*>(variable->data);
    if (offset < -ptrdiff_t(kGuardBytes) || offset >= ptrdiff_t(variable->capacity + kGuardBytes)) continue;
    const std::string what = variable->name + " (" + with_commas(variable->bytes) + " bytes)";
    if (offset < 0) return with_commas(-offset) + " bytes before the start of " + what;
    return (size_t(offset) < variable->bytes ? "in " : "past the end of ") + what + ", at byte " + with_commas(offset);
  }
  return "";
}

}  // namespace judge_emulator
