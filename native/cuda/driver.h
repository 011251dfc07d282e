// The part of CUDA's driver API that we call, declared here so that building needs no toolkit.
#pragma once
#include "../addon/library.h"

namespace lanegate::cuda {

using Handle = void*;
using Pointer = unsigned long long;

constexpr int ERROR_INVALID_VALUE = 1, ERROR_OUT_OF_MEMORY = 2, ERROR_NO_DEVICE = 100;
constexpr int DEVICE_MULTIPROCESSORS = 16, DEVICE_L2_BYTES = 38, DEVICE_MAJOR = 75, DEVICE_MINOR = 76;
constexpr int FUNCTION_SHARED_BYTES = 1, FUNCTION_LOCAL_BYTES = 3, FUNCTION_REGISTERS = 4,
              FUNCTION_MAX_DYNAMIC_SHARED_BYTES = 8;
constexpr int STREAM_NON_BLOCKING = 1, CAPTURE_THREAD_LOCAL = 1, LAUNCH_PROGRAMMATIC_SERIALIZATION = 6;

struct LaunchAttribute {
  int id;
  alignas(8) int value[16];
};

struct LaunchConfig {
  Dims grid, block;
  unsigned shared_bytes;
  Handle stream;
  const LaunchAttribute* attributes;
  unsigned attribute_count;
};

struct AllocationProperties {
  int type = 1 /* pinned */, handle_types = 0, location_type = 1 /* a device */, device = 0;
  void* windows_attributes = nullptr;
  uint64_t flags = 0;
};

struct Access {
  int location_type = 1 /* a device */, device = 0, flags = 3 /* read and write */;
};

struct KernelNode {
  Handle function;
  Dims grid, block;
  unsigned shared_bytes;
  void *parameters, *extra, *kernel, *context;
};

#define CUDA_FUNCTION(name, ...) int (*name)(__VA_ARGS__) = library[#name]
#define NEWER_CUDA_FUNCTION(name, ...) int (*name)(__VA_ARGS__) = library.optional(#name)

struct Driver {
  Library library{"libcuda.so.1", "backend_unavailable"};
  CUDA_FUNCTION(cuInit, unsigned);
  CUDA_FUNCTION(cuGetErrorName, int, const char**);
  CUDA_FUNCTION(cuGetErrorString, int, const char**);
  CUDA_FUNCTION(cuDriverGetVersion, int*);
  CUDA_FUNCTION(cuDeviceGetCount, int*);
  CUDA_FUNCTION(cuDeviceGet, int*, int);
  CUDA_FUNCTION(cuDeviceGetName, char*, int, int);
  CUDA_FUNCTION(cuDeviceGetUuid_v2, unsigned char*, int);
  CUDA_FUNCTION(cuDeviceGetPCIBusId, char*, int, int);
  CUDA_FUNCTION(cuDeviceGetAttribute, int*, int, int);
  CUDA_FUNCTION(cuDeviceTotalMem_v2, size_t*, int);
  CUDA_FUNCTION(cuDevicePrimaryCtxRetain, Handle*, int);
  CUDA_FUNCTION(cuDevicePrimaryCtxRelease_v2, int);
  CUDA_FUNCTION(cuCtxSetCurrent, Handle);
  CUDA_FUNCTION(cuStreamCreate, Handle*, unsigned);
  CUDA_FUNCTION(cuStreamDestroy_v2, Handle);
  CUDA_FUNCTION(cuStreamSynchronize, Handle);
  CUDA_FUNCTION(cuStreamBeginCapture_v2, Handle, int);
  CUDA_FUNCTION(cuStreamEndCapture, Handle, Handle*);
  CUDA_FUNCTION(cuMemAlloc_v2, Pointer*, size_t);
  CUDA_FUNCTION(cuMemFree_v2, Pointer);
  CUDA_FUNCTION(cuMemAddressReserve, Pointer*, size_t, size_t, Pointer, uint64_t);
  CUDA_FUNCTION(cuMemAddressFree, Pointer, size_t);
  CUDA_FUNCTION(cuMemCreate, uint64_t*, size_t, const AllocationProperties*, uint64_t);
  CUDA_FUNCTION(cuMemRelease, uint64_t);
  CUDA_FUNCTION(cuMemMap, Pointer, size_t, size_t, uint64_t, uint64_t);
  CUDA_FUNCTION(cuMemUnmap, Pointer, size_t);
  CUDA_FUNCTION(cuMemSetAccess, Pointer, size_t, const Access*, size_t);
  CUDA_FUNCTION(cuMemcpyHtoDAsync_v2, Pointer, const void*, size_t, Handle);
  CUDA_FUNCTION(cuMemcpyDtoHAsync_v2, void*, Pointer, size_t, Handle);
  CUDA_FUNCTION(cuMemsetD16Async, Pointer, unsigned short, size_t, Handle);
  CUDA_FUNCTION(cuModuleLoadData, Handle*, const void*);
  CUDA_FUNCTION(cuModuleUnload, Handle);
  CUDA_FUNCTION(cuModuleGetFunction, Handle*, Handle, const char*);
  CUDA_FUNCTION(cuFuncGetAttribute, int*, int, Handle);
  CUDA_FUNCTION(cuFuncSetAttribute, Handle, int, int);
  CUDA_FUNCTION(cuLaunchKernelEx, const LaunchConfig*, Handle, void**, void**);
  CUDA_FUNCTION(cuEventCreate, Handle*, unsigned);
  CUDA_FUNCTION(cuEventDestroy_v2, Handle);
  CUDA_FUNCTION(cuEventRecord, Handle, Handle);
  CUDA_FUNCTION(cuEventElapsedTime, float*, Handle, Handle);
  CUDA_FUNCTION(cuGraphInstantiateWithFlags, Handle*, Handle, unsigned long long);
  CUDA_FUNCTION(cuGraphUpload, Handle, Handle);
  CUDA_FUNCTION(cuGraphLaunch, Handle, Handle);
  CUDA_FUNCTION(cuGraphExecDestroy, Handle);
  CUDA_FUNCTION(cuGraphDestroy, Handle);
  CUDA_FUNCTION(cuGraphGetNodes, Handle, Handle*, size_t*);
  CUDA_FUNCTION(cuGraphKernelNodeGetParams_v2, Handle, KernelNode*);
  CUDA_FUNCTION(cuProfilerStart);
  CUDA_FUNCTION(cuProfilerStop);
  NEWER_CUDA_FUNCTION(cuFuncGetParamInfo, Handle, size_t, size_t*, size_t*);

  void check(int result, const std::string& action, const char* code = "device_fault") const {
    if (result == 0) return;
    const char *name = nullptr, *meaning = nullptr;
    cuGetErrorName(result, &name);
    cuGetErrorString(result, &meaning);
    throw Failure(result == ERROR_OUT_OF_MEMORY ? "out_of_memory" : code,
                  "CUDA could not " + action + ": " + (meaning ? meaning : "unknown error") + " (" +
                      (name ? name : std::to_string(result)) + ")");
  }
};

#undef CUDA_FUNCTION
#undef NEWER_CUDA_FUNCTION

inline const Driver& api() {
  static const Driver driver;
  return driver;
}

}  // namespace lanegate::cuda
