// Calls LANEGATE_ENTRY with the arguments that `slots` points to, and returns what went wrong, or null.
// The compiler makes the call, so references, returned objects and any number of arguments need no care of ours.
#include <exception>
#include <string>
#include <type_traits>
#include <utility>

#define LANEGATE_EXPORT extern "C" __attribute__((visibility("default")))

namespace lanegate_glue {

template <class Work>
const char* attempt(Work work) {
  static std::string failure;
  try {
    work();
    return nullptr;
  } catch (const std::exception& error) {
    failure = error.what();
    return failure.c_str();
  }
}

template <class Result, class... Parameters, std::size_t... at>
void spread(Result (*function)(Parameters...), void** slots, std::index_sequence<at...>) {
  static_cast<void>(function(*static_cast<std::remove_reference_t<Parameters>*>(slots[at])...));
}

template <class Result, class... Parameters>
void call(Result (*function)(Parameters...), void** slots) {
  spread(function, slots, std::index_sequence_for<Parameters...>{});
}

}  // namespace lanegate_glue

#ifdef __CUDACC__
// `geometry` is the grid, the block and the bytes of shared memory of a kernel, or null for a host function.
LANEGATE_EXPORT const char* lanegate_call(void** slots, const unsigned* geometry, cudaStream_t stream) {
  if (const unsigned* g = geometry) {
    auto kernel = reinterpret_cast<const void*>(&LANEGATE_ENTRY);
    if (g[6] > 48 << 10) cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, g[6]);
    cudaLaunchKernel(kernel, dim3(g[0], g[1], g[2]), dim3(g[3], g[4], g[5]), slots, g[6], stream);
  } else if (const char* failure = lanegate_glue::attempt([&] { lanegate_glue::call(&LANEGATE_ENTRY, slots); })) {
    return failure;
  }
  cudaError_t error = cudaGetLastError();
  return error == cudaSuccess ? nullptr : cudaGetErrorString(error);
}
#else
LANEGATE_EXPORT const char* lanegate_call(void** slots) {
  return lanegate_glue::attempt([&] { lanegate_glue::call(&LANEGATE_ENTRY, slots); });
}
#endif
