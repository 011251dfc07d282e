// The entry points of each backend, and of the helpers for the host process.
#pragma once
#include "device.h"

namespace lanegate {

namespace cpu {
// The widest instruction set that this processor and this build share.
const char* instruction_set();
std::shared_ptr<Device> open(unsigned threads);
}  // namespace cpu

namespace cuda {
std::vector<DeviceInfo> list();
std::shared_ptr<Device> open(int index);
// Loads the libraries in order; the last is NVRTC. Returns its version.
std::string open_compiler(const std::vector<std::string>& libraries);
struct Header {
  std::string name, text;
};
Compiled compile(const std::string& text, const std::string& path, const std::vector<std::string>& flags,
                 const std::vector<Header>& headers, const std::string& name);
}  // namespace cuda

namespace opencl {
std::vector<DeviceInfo> list(const std::string& library);
std::shared_ptr<Device> open(size_t index);
Compiled compile(size_t index, const std::string& text, const std::string& flags, const std::string& entry);
}  // namespace opencl

namespace host {
void move_to_cpu(unsigned turn);
struct Counters : Object {
  virtual std::vector<int64_t> read() = 0;
};
std::shared_ptr<Counters> start_counters();
}  // namespace host

}  // namespace lanegate
