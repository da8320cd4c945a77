#include "tensor_memory.h"

#include <ATen/CPUGeneratorImpl.h>
#include <ATen/detail/CUDAHooksInterface.h>
#include <c10/core/impl/DeviceGuardImplInterface.h>

#include <cstring>

#include "memory.h"

namespace judge_emulator {
namespace {

const c10::Device kGpu(c10::kCUDA, 0), kCpu(c10::kCPU);

void free_tensor(void* start) { release(start, Owner::tensor); }

struct Allocator : c10::Allocator {
  c10::DataPtr allocate(size_t bytes) override {
    void* start = bytes ? judge_emulator::allocate(bytes, Owner::tensor) : nullptr;
    TORCH_CHECK_WITH(OutOfMemoryError, start || !bytes, "CUDA out of memory. Tried to allocate ", with_commas(bytes), " bytes");
    return {start, start, &free_tensor, kCpu};
  }
  void copy_data(void* to, const void* from, size_t bytes) const override { std::memcpy(to, from, bytes); }
}& allocator = *new Allocator;

// Not derived from torch's NoOpDeviceGuardImpl, which is final in older versions.
struct DeviceGuard : c10::impl::DeviceGuardImplInterface {
  c10::DeviceType type() const override { return c10::kCUDA; }
  c10::DeviceIndex deviceCount() const noexcept override { return 1; }
  void setDevice(c10::Device) const override {}
  void uncheckedSetDevice(c10::Device) const noexcept override {}
  c10::Device exchangeDevice(c10::Device) const override { return kGpu; }
  c10::Device getDevice() const override { return kGpu; }
  // Autograd needs no events as long as it sees only one stream.
  c10::Stream getStream(c10::Device) const noexcept override { return c10::Stream(c10::Stream::DEFAULT, kGpu); }
  c10::Stream getDefaultStream(c10::Device device) const override { return getStream(device); }
  c10::Stream getNewStream(c10::Device device, int) const override { return getStream(device); }
  c10::Stream exchangeStream(c10::Stream) const noexcept override { return getStream(kGpu); }
  bool queryStream(const c10::Stream&) const override { return true; }
  void synchronizeStream(const c10::Stream&) const override {}
};

struct Hooks : at::CUDAHooksInterface {
  void init() const override {}
  // Torch 2.6 has nothing for these two to override.
  virtual bool isBuilt() const { return true; }
  virtual bool isAvailable() const { return true; }
  bool hasCUDA() const override { return true; }
  bool hasPrimaryContext(c10::DeviceIndex) const override { return true; }
  c10::DeviceIndex deviceCount() const override { return 1; }
  c10::DeviceIndex getCurrentDevice() const override { return 0; }
  c10::Device getDeviceFromPtr(void*) const override { return kGpu; }
  bool isPinnedPtr(const void* address) const override { return is_device_address(address); }
  c10::Allocator* getPinnedMemoryAllocator() const override { return &allocator; }
  const at::Generator& getDefaultGenerator(c10::DeviceIndex) const override { return at::detail::getDefaultCPUGenerator(); }
  at::Generator getNewGenerator(c10::DeviceIndex) const override { return at::detail::createCPUGenerator(); }
};
static_assert(sizeof(Hooks) == sizeof(at::CUDAHooksInterface));

}  // namespace

void label_memory_as_cpu(const at::TensorBase& tensor) {
  if (tensor.has_storage()) tensor.storage().unsafeGetStorageImpl()->_mutable_data_ptr_no_checks().unsafe_set_device(kCpu);
}

void move_to_device_memory(const at::TensorBase& tensor, bool keep_values) {
  if (!tensor.has_storage()) return;
  c10::StorageImpl& storage = *tensor.storage().unsafeGetStorageImpl();
  // One that cannot be resized is borrowed, as by from_blob.
  if (storage.allocator() == &allocator || !storage.resizable()) return;
  c10::DataPtr moved = allocator.allocate(storage.nbytes());
  if (keep_values && storage.nbytes()) std::memcpy(moved.get(), storage.data(), storage.nbytes());
  storage.set_data_ptr_noswap(std::move(moved));
  storage.set_allocator(&allocator);
}

}  // namespace judge_emulator

extern "C" void judge_emulator_install() {
  using namespace judge_emulator;
  c10::impl::device_guard_impl_registry[size_t(c10::kCUDA)] = new DeviceGuard;
  // Torch chose its hooks at import and has no way to change them, so these take the same place.
  new (const_cast<at::CUDAHooksInterface*>(&at::detail::getCUDAHooks())) Hooks;
}
