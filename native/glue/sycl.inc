// The queue and the memory of a SYCL kernel, for a worker that is not C++. Each function returns what went wrong, or null.
#include <algorithm>
#include <cstring>
#include <stdexcept>
#include <sycl/sycl.hpp>

namespace lanegate_glue {

inline bool has_uuid(const sycl::device& device, const unsigned char* uuid) {
  if (!device.has(sycl::aspect::ext_intel_device_info_uuid)) return false;
  return std::memcmp(device.get_info<sycl::ext::intel::info::device::uuid>().data(), uuid, 16) == 0;
}

// A card is listed once for each driver that serves it. PyTorch and llama.cpp use Level Zero.
inline sycl::device find_device(bool gpu, const unsigned char* uuid) {
  auto devices = sycl::device::get_devices(gpu ? sycl::info::device_type::gpu : sycl::info::device_type::cpu);
  std::stable_partition(devices.begin(), devices.end(), [](const sycl::device& device) {
    return device.get_backend() == sycl::backend::ext_oneapi_level_zero;
  });
  for (const sycl::device& device : devices) {
    if (!uuid || has_uuid(device, uuid)) return device;
  }
  throw std::runtime_error("SYCL does not list the device that PyTorch uses");
}

}  // namespace lanegate_glue

LANEGATE_EXPORT const char* lanegate_sycl_open(sycl::queue** queue, int gpu, const unsigned char* uuid) {
  return lanegate_glue::attempt([&] {
    auto rethrow = [](sycl::exception_list errors) {
      for (const std::exception_ptr& error : errors) std::rethrow_exception(error);
    };
    *queue = new sycl::queue(lanegate_glue::find_device(gpu, uuid), rethrow, sycl::property::queue::in_order{});
  });
}

LANEGATE_EXPORT const char* lanegate_sycl_allocate(sycl::queue* queue, void** memory, std::size_t bytes) {
  return lanegate_glue::attempt([&] {
    *memory = sycl::aligned_alloc_device(4096, bytes, *queue);
    if (!*memory) throw std::runtime_error("the device has no room for " + std::to_string(bytes) + " bytes");
  });
}

LANEGATE_EXPORT const char* lanegate_sycl_free(sycl::queue* queue, void* memory) {
  return lanegate_glue::attempt([&] { sycl::free(memory, *queue); });
}

LANEGATE_EXPORT const char* lanegate_sycl_copy(sycl::queue* queue, void* to, const void* from, std::size_t bytes) {
  return lanegate_glue::attempt([&] { queue->memcpy(to, from, bytes).wait_and_throw(); });
}

LANEGATE_EXPORT const char* lanegate_sycl_wait(sycl::queue* queue) {
  return lanegate_glue::attempt([&] { queue->wait_and_throw(); });
}
