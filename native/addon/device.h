// What a backend implements. Ranges and argument kinds are checked before they get here.
#pragma once
#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

namespace lanegate {

// `code` is one of the NativeError codes.
struct Failure : std::runtime_error {
  const char* code;
  Failure(const char* code, const std::string& message) : std::runtime_error(message), code(code) {}
};

// Whatever JavaScript holds a handle to.
struct Object : std::enable_shared_from_this<Object> {
  virtual ~Object() = default;
  template <class T>
  std::shared_ptr<T> self() {
    return std::static_pointer_cast<T>(shared_from_this());
  }
};

constexpr int64_t UNKNOWN = -1;
constexpr size_t FENCE_BYTES = 2 << 20;
using Dims = std::array<uint32_t, 3>;

// An empty string stands for what the driver does not tell.
struct DeviceInfo {
  std::string name, kind, uuid, pci_address, driver_version, architecture;
  int64_t compute_units = 0, memory_bytes = 0, cache_bytes = UNKNOWN;
};

struct Memory : Object {
  size_t bytes = 0;
  virtual void upload(size_t offset, const void* data, size_t length) = 0;
  virtual void download(size_t offset, void* data, size_t length) = 0;
  virtual void fill(size_t offset, size_t length, uint16_t word) = 0;
};

struct Kernel : Object {
  std::string entry;
  int64_t registers = UNKNOWN, spill_bytes = UNKNOWN, shared_bytes = UNKNOWN;
  uint64_t launches = 0;
};

struct Argument {
  enum Kind { MEMORY, HOST, I32, F32 } kind = I32;
  std::shared_ptr<Memory> memory;
  void* host = nullptr;
  size_t offset = 0, bytes = 0;
  int32_t i32 = 0;
  float f32 = 0;
  bool is_pointer() const { return kind == MEMORY || kind == HOST; }
};

struct Launch {
  std::shared_ptr<Kernel> kernel;
  std::vector<Argument> args;
  Dims grid{1, 1, 1}, block{1, 1, 1};
  uint32_t dimensions = 1, shared_bytes = 0, alignment_bytes = 1;
  bool dependent = false;
};

struct Issued {
  std::string entry;
  Dims grid, block;
};

struct Cycle : Object {
  virtual double time_ms(uint32_t cycles) = 0;
  virtual std::vector<Issued> issued() = 0;
};

struct Device : Object {
  virtual std::shared_ptr<Memory> allocate(size_t bytes) = 0;
  // Nothing on either side of it can be read. `bytes` is a multiple of FENCE_BYTES.
  virtual std::shared_ptr<Memory> allocate_fenced(size_t) {
    throw Failure("unsupported", "This device cannot fence a buffer");
  }
  // An empty binary stands for the addon's own kernels.
  virtual std::shared_ptr<Kernel> load(const std::string& binary, const std::string& symbol) = 0;
  virtual std::shared_ptr<Cycle> record(std::vector<Launch> launches, bool graph) = 0;
  virtual void set_profiling(bool) {}
};

struct Parameter {
  std::string name, type;
};

struct Compiled {
  bool ok = false;
  std::string binary, log, symbol;
  std::optional<std::vector<Parameter>> parameters;
};

inline std::string uuid_text(const unsigned char* bytes) {
  std::string text;
  for (int i = 0; i < 16; i++) {
    if (i == 4 || i == 6 || i == 8 || i == 10) text += '-';
    text += "0123456789abcdef"[bytes[i] >> 4];
    text += "0123456789abcdef"[bytes[i] & 15];
  }
  return text;
}

}  // namespace lanegate
