// The emulated GPU's memory. Each allocation ends at pages that fault, and starts out poisoned.
#pragma once

#include <cstddef>
#include <string>

namespace judge_emulator {

constexpr unsigned char kPoison = 0xff;  // NaN in every floating-point type.
extern unsigned char filling;            // What new memory holds: the poison, unless a call is varied.

enum class Owner { tensor, program };
void* allocate(size_t bytes, Owner owner);  // Null if a GPU would have no room.
bool release(void* start, Owner owner);     // False if that owner has no allocation there.
bool is_device_address(const void* address);
bool fits_its_allocation(const void* address, size_t bytes);  // True of any host address.

void* unreachable_address();  // Stands for host memory in a kernel.
std::string describe_address(const void* address);
const void* damaged_margin();  // A write beside an allocation that was too near to fault.

// The bytes on each side of a variable. Neighbours have different NaNs, so copying one margin into another shows.
class Margin {
 public:
  Margin() = default;
  Margin(char* start, size_t bytes);
  const char* damage() const;

 private:
  char* start_ = nullptr;
  size_t bytes_ = 0;
  unsigned char low_byte_ = 0;
};

char* map_guarded(size_t bytes, size_t guard_bytes);  // Null on failure.
size_t whole_pages(size_t bytes);
std::string with_commas(size_t number);

}  // namespace judge_emulator
