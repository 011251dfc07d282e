// The part of OpenCL 1.2 that we call, declared here so that building needs no headers.
#pragma once
#include "../addon/library.h"

namespace lanegate::opencl {

using Handle = void*;

constexpr int DEVICE_NOT_FOUND = -1, ALLOCATION_FAILURE = -4, OUT_OF_HOST_MEMORY = -6, PLATFORM_NOT_FOUND = -1001;
constexpr uint64_t TYPE_CPU = 2, TYPE_GPU = 4, TYPE_ALL = 0xFFFFFFFF, QUEUE_PROFILING = 2, MEMORY_READ_WRITE = 1;
constexpr unsigned PLATFORM_NAME = 0x0902, DEVICE_TYPE = 0x1000, DEVICE_COMPUTE_UNITS = 0x1002,
                   DEVICE_CACHE_BYTES = 0x101E, DEVICE_MEMORY_BYTES = 0x101F, DEVICE_NAME = 0x102B,
                   DRIVER_VERSION = 0x102D, DEVICE_EXTENSIONS = 0x1030, DEVICE_UUID_KHR = 0x106A,
                   DEVICE_PCI_BUS_INFO_KHR = 0x410F, PROGRAM_BINARY_SIZES = 0x1165, PROGRAM_BINARIES = 0x1166,
                   PROGRAM_BUILD_LOG = 0x1183, KERNEL_ARGUMENT_COUNT = 0x1191, KERNEL_LOCAL_BYTES = 0x11B2,
                   KERNEL_SPILL_BYTES_INTEL = 0x4109, BUFFER_REGION = 0x1220, COMMAND_START = 0x1282,
                   COMMAND_END = 0x1283, ARGUMENT_SPACE = 0x1196, ARGUMENT_TYPE = 0x1198, ARGUMENT_NAME = 0x119A,
                   SPACE_LOCAL = 0x119C, KERNEL_REGISTERS_INTEL = 0x425B;

inline void check(int result, const std::string& action, const char* code = "device_fault") {
  if (result == 0) return;
  constexpr struct {
    int result;
    const char* name;
  } NAMES[] = {{-4, "CL_MEM_OBJECT_ALLOCATION_FAILURE"},
               {-5, "CL_OUT_OF_RESOURCES"},
               {-6, "CL_OUT_OF_HOST_MEMORY"},
               {-11, "CL_BUILD_PROGRAM_FAILURE"},
               {-13, "CL_MISALIGNED_SUB_BUFFER_OFFSET"},
               {-30, "CL_INVALID_VALUE"},
               {-36, "CL_INVALID_COMMAND_QUEUE"},
               {-38, "CL_INVALID_MEM_OBJECT"},
               {-42, "CL_INVALID_BINARY"},
               {-43, "CL_INVALID_BUILD_OPTIONS"},
               {-46, "CL_INVALID_KERNEL_NAME"},
               {-50, "CL_INVALID_ARG_VALUE"},
               {-51, "CL_INVALID_ARG_SIZE"},
               {-54, "CL_INVALID_WORK_GROUP_SIZE"},
               {-55, "CL_INVALID_WORK_ITEM_SIZE"},
               {-61, "CL_INVALID_BUFFER_SIZE"},
               {-63, "CL_INVALID_GLOBAL_WORK_SIZE"}};
  std::string name = "error " + std::to_string(result);
  for (const auto& known : NAMES) {
    if (known.result == result) name = known.name;
  }
  bool exhausted = result == ALLOCATION_FAILURE || result == OUT_OF_HOST_MEMORY;
  throw Failure(exhausted ? "out_of_memory" : code, "OpenCL could not " + action + ": " + name);
}

#define CL_FUNCTION(result, name, ...) result (*name)(__VA_ARGS__) = library[#name]

struct Loader {
  Library library;
  CL_FUNCTION(int, clGetPlatformIDs, unsigned, Handle*, unsigned*);
  CL_FUNCTION(int, clGetPlatformInfo, Handle, unsigned, size_t, void*, size_t*);
  CL_FUNCTION(int, clGetDeviceIDs, Handle, uint64_t, unsigned, Handle*, unsigned*);
  CL_FUNCTION(int, clGetDeviceInfo, Handle, unsigned, size_t, void*, size_t*);
  CL_FUNCTION(Handle, clCreateContext, const intptr_t*, unsigned, const Handle*, void*, void*, int*);
  CL_FUNCTION(Handle, clCreateCommandQueue, Handle, Handle, uint64_t, int*);
  CL_FUNCTION(Handle, clCreateBuffer, Handle, uint64_t, size_t, void*, int*);
  CL_FUNCTION(Handle, clCreateSubBuffer, Handle, uint64_t, unsigned, const void*, int*);
  CL_FUNCTION(Handle, clCreateProgramWithSource, Handle, unsigned, const char**, const size_t*, int*);
  CL_FUNCTION(Handle, clCreateProgramWithBinary, Handle, unsigned, const Handle*, const size_t*, const char**, int*,
              int*);
  CL_FUNCTION(int, clBuildProgram, Handle, unsigned, const Handle*, const char*, void*, void*);
  CL_FUNCTION(int, clGetProgramInfo, Handle, unsigned, size_t, void*, size_t*);
  CL_FUNCTION(int, clGetProgramBuildInfo, Handle, Handle, unsigned, size_t, void*, size_t*);
  CL_FUNCTION(Handle, clCreateKernel, Handle, const char*, int*);
  CL_FUNCTION(int, clGetKernelInfo, Handle, unsigned, size_t, void*, size_t*);
  CL_FUNCTION(int, clGetKernelArgInfo, Handle, unsigned, unsigned, size_t, void*, size_t*);
  CL_FUNCTION(int, clGetKernelWorkGroupInfo, Handle, Handle, unsigned, size_t, void*, size_t*);
  CL_FUNCTION(int, clSetKernelArg, Handle, unsigned, size_t, const void*);
  CL_FUNCTION(int, clEnqueueWriteBuffer, Handle, Handle, unsigned, size_t, size_t, const void*, unsigned, const Handle*,
              Handle*);
  CL_FUNCTION(int, clEnqueueReadBuffer, Handle, Handle, unsigned, size_t, size_t, void*, unsigned, const Handle*,
              Handle*);
  CL_FUNCTION(int, clEnqueueFillBuffer, Handle, Handle, const void*, size_t, size_t, size_t, unsigned, const Handle*,
              Handle*);
  CL_FUNCTION(int, clEnqueueNDRangeKernel, Handle, Handle, unsigned, const size_t*, const size_t*, const size_t*,
              unsigned, const Handle*, Handle*);
  CL_FUNCTION(int, clFinish, Handle);
  CL_FUNCTION(int, clGetEventProfilingInfo, Handle, unsigned, size_t, void*, size_t*);
  CL_FUNCTION(int, clReleaseContext, Handle);
  CL_FUNCTION(int, clReleaseCommandQueue, Handle);
  CL_FUNCTION(int, clReleaseMemObject, Handle);
  CL_FUNCTION(int, clReleaseProgram, Handle);
  CL_FUNCTION(int, clReleaseKernel, Handle);
  CL_FUNCTION(int, clReleaseEvent, Handle);

  explicit Loader(const std::string& path) : library(path, "backend_unavailable") {}
};

#undef CL_FUNCTION

using Owned = std::unique_ptr<void, int (*)(Handle)>;

// Calls one of the functions that return an object, and put their result code in a last argument.
template <class Create, class... Arguments>
Owned create(int (*release)(Handle), const std::string& action, const char* code, Create function,
             Arguments... arguments) {
  int result = 0;
  Owned object(function(arguments..., &result), release);
  check(result, action, code);
  return object;
}

// Calls one of the functions that take a size, a place for the answer, and a place for its size.
template <class Query, class... Arguments>
std::string query_text(Query query, Arguments... arguments) {
  size_t size = 0;
  if (query(arguments..., 0, nullptr, &size) != 0) return "";
  std::string text(size, '\0');
  query(arguments..., size, text.data(), nullptr);
  return text.c_str();
}

template <class Number, class Query, class... Arguments>
int64_t query_number(Query query, Arguments... arguments) {
  Number number = 0;
  return query(arguments..., sizeof number, &number, nullptr) == 0 ? static_cast<int64_t>(number) : UNKNOWN;
}

}  // namespace lanegate::opencl
