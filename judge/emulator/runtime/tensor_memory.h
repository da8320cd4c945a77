// Puts tensors into the emulated GPU's memory. Their storages are labelled cpu throughout.
#pragma once

#include <ATen/core/TensorBase.h>

namespace judge_emulator {
void label_memory_as_cpu(const at::TensorBase& tensor);
void move_to_device_memory(const at::TensorBase& tensor, bool keep_values);
}  // namespace judge_emulator
