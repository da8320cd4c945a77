// One worker's shared memory. Each variable lies by itself, between margins.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "judge_emulator/engine.h"
#include "memory.h"

namespace judge_emulator {

// A place in or beside a shared variable, in terms that hold for every worker.
struct SharedByte {
  std::string variable;
  size_t variable_bytes;
  ptrdiff_t offset;
};

class SharedMemory {
 public:
  Shared& add(const char* name, size_t bytes, bool at_file_scope);
  void* dynamic() const { return dynamic_.data; }

  void begin_launch(size_t dynamic_bytes);
  void begin_block();
  size_t refresh(Shared& variable);  // Returns the static bytes that this launch has declared so far.
  const void* damaged_margin() const;
  std::optional<SharedByte> locate(const void* address) const;
  std::string describe(const void* address) const;  // Empty if it is near no variable.
  void watch_when_made(const SharedByte& byte) { watched_ = byte; }

 private:
  struct Variable : Shared {
    Variable(std::string name, size_t capacity, size_t lead = 0);  // It starts `lead` bytes into a page.
    void fence();
    std::string name;
    size_t capacity, bytes;
    Margin before, after;
  };

  bool is_watched(const std::string& name, size_t bytes) const;
  size_t lead_of_watched() const;

  std::optional<SharedByte> watched_;
  Variable dynamic_{"the dynamic shared memory", gpu.sharedMemPerBlockOptin};
  std::vector<std::unique_ptr<Variable>> all_;
  std::vector<Variable*> at_file_scope_, declared_;
  size_t declared_bytes_ = 0;
};

}  // namespace judge_emulator
