// One worker's shared memory. Each variable lies by itself, between margins.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "judge_emulator/engine.h"
#include "memory.h"

namespace judge_emulator {

class SharedMemory {
 public:
  Shared& add(const char* name, size_t bytes, bool at_file_scope);
  void* dynamic() const { return dynamic_.data; }

  void begin_launch(size_t dynamic_bytes);
  void begin_block();
  size_t refresh(Shared& variable);  // Returns the static bytes that this launch has declared so far.
  const void* damaged_margin() const;
  std::string describe(const void* address) const;  // Empty if it is near no variable.

 private:
  struct Variable : Shared {
    Variable(std::string name, size_t capacity);
    void fence();
    std::string name;
    size_t capacity, bytes;
    Margin before, after;
  };

  Variable dynamic_{"the dynamic shared memory", gpu.sharedMemPerBlockOptin};
  std::vector<std::unique_ptr<Variable>> all_;
  std::vector<Variable*> at_file_scope_, declared_;
  size_t declared_bytes_ = 0;
};

}  // namespace judge_emulator
