// The CPU as a device: guarded memory, users' shared libraries, and built-in kernels spread over a pool.
#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>

#include "../addon/backends.h"
#include "kernels/table.h"
#include "pool.h"

namespace lanegate::cpu {
namespace {

// Handing a part to a spinning thread costs about as much as reading this.
constexpr size_t MIN_BYTES_PER_THREAD = 32 << 10;
// A launch too large for the cores' own caches is dealt out in pieces, so that a slow thread takes fewer.
constexpr size_t PIECE_BYTES = 1 << 20, MIN_PIECES_PER_THREAD = 3;
constexpr size_t HUGE_PAGE_BYTES = 2 << 20;

// Inaccessible pages lie on both sides, so a wild kernel crashes instead of corrupting the process that judges it.
struct HostMemory final : Memory {
  char *mapping, *data;
  size_t mapped_bytes;

  explicit HostMemory(size_t length) {
    bytes = length;
    size_t fence = length >= HUGE_PAGE_BYTES ? HUGE_PAGE_BYTES : sysconf(_SC_PAGESIZE);
    size_t usable = (length + fence - 1) / fence * fence;
    mapped_bytes = usable + 3 * fence;
    mapping = static_cast<char*>(mmap(nullptr, mapped_bytes, PROT_NONE, MAP_PRIVATE | MAP_ANON, -1, 0));
    if (mapping == MAP_FAILED) throw exhausted();
    data = mapping + 2 * fence - reinterpret_cast<uintptr_t>(mapping) % fence;
    if (mprotect(data, usable, PROT_READ | PROT_WRITE) != 0) {
      munmap(mapping, mapped_bytes);
      throw exhausted();
    }
#ifdef MADV_HUGEPAGE
    // With small pages, which of them collide in the cache is luck, and differs between two arms' processes.
    madvise(data, usable, MADV_HUGEPAGE);
#endif
  }

  ~HostMemory() override { munmap(mapping, mapped_bytes); }

  Failure exhausted() const {
    return Failure("out_of_memory", "Cannot allocate " + std::to_string(bytes) + " bytes on the CPU");
  }
  void upload(size_t offset, const void* from, size_t length) override { memcpy(data + offset, from, length); }
  void download(size_t offset, void* to, size_t length) override { memcpy(to, data + offset, length); }
  void fill(size_t offset, size_t length, uint16_t word) override {
    std::fill_n(reinterpret_cast<uint16_t*>(data + offset), length / 2, word);
  }
};

// On x86-64 and Arm64, integers and floats take their registers independently, and the caller clears the stack. So one
// type calls any C function of up to that many pointers, integers and floats, however they are mixed.
using Word = intptr_t;
using AnyFunction = void (*)(Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, float,
                             float, float, float, float, float, float, float);

struct CpuKernel final : Kernel {
  Builtin builtin;
  AnyFunction function = nullptr;
};

// Loads from memory, so the bytes that the caller hashed are the bytes that run. The library stays loaded, since it
// may have started threads, and the descriptor stays open, since the loader tells libraries apart by path.
void* open_library(const std::string& binary) {
#ifdef __linux__
  int descriptor = memfd_create("kernel", MFD_CLOEXEC);
  std::string path = "/proc/self/fd/" + std::to_string(descriptor);
#else
  std::string path = "/tmp/lanegate-kernel-XXXXXX";
  int descriptor = mkstemp(path.data());
#endif
  if (descriptor < 0 || write(descriptor, binary.data(), binary.size()) != static_cast<ssize_t>(binary.size())) {
    throw Failure("device_fault", std::string("Cannot stage the library for loading: ") + strerror(errno));
  }
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
#ifndef __linux__
  unlink(path.c_str());
#endif
  if (library) return library;
  std::string reason = dlerror();
  close(descriptor);
  if (reason.rfind(path + ": ", 0) == 0) reason.erase(0, path.size() + 2);
  throw Failure("load_failed", "Cannot load the library: " + reason);
}

struct Step {
  CpuKernel* kernel;
  Call call{};
  int64_t groups;
  unsigned parts = 1;
  int64_t pieces = 1;

  Step(const Launch& launch, unsigned threads)
      : kernel(static_cast<CpuKernel*>(launch.kernel.get())),
        groups(int64_t(launch.grid[0]) * launch.grid[1] * launch.grid[2]) {
    call.block = launch.block[0];
    call.prefetch_bytes = kernel->builtin.prefetch_bytes;
    std::string signature;
    size_t words = 0, floats = 0, bytes = 0;
    for (const Argument& argument : launch.args) {
      if (argument.kind == Argument::F32 ? floats == MAX_FLOATS : words == MAX_WORDS) {
        throw Failure("bad_argument", kernel->entry + " is given too many arguments");
      }
      if (argument.kind == Argument::F32) call.floats[floats++] = argument.f32;
      else if (argument.kind == Argument::I32) call.words[words++] = argument.i32;
      else if (argument.kind == Argument::HOST) call.words[words++] = reinterpret_cast<Word>(argument.host);
      else
        call.words[words++] = reinterpret_cast<Word>(static_cast<HostMemory&>(*argument.memory).data + argument.offset);
      signature += argument.is_pointer() ? 'p' : argument.kind == Argument::I32 ? 'i' : 'f';
      bytes += argument.bytes;
    }
    if (kernel->function) return;
    if (signature != kernel->builtin.signature)
      throw Failure("bad_argument", kernel->entry + " is given the wrong arguments");
    parts = std::clamp<int64_t>(bytes / MIN_BYTES_PER_THREAD, 1, std::min<int64_t>(threads, groups));
    bool dealt = parts > 1 && bytes / PIECE_BYTES >= MIN_PIECES_PER_THREAD * parts;
    pieces = dealt ? std::min<int64_t>(bytes / PIECE_BYTES, groups) : parts;
  }

  struct Work {
    const Step& step;
    std::atomic<int64_t> next_piece;
  };

  static void run_part(void* context, unsigned part) {
    auto& [step, next_piece] = *static_cast<Work*>(context);
    const bool dealt = step.pieces > step.parts;
    for (int64_t piece = part; piece < step.pieces; piece = dealt ? next_piece++ : step.pieces) {
      step.kernel->builtin.groups(step.call, step.groups * piece / step.pieces,
                                  step.groups * (piece + 1) / step.pieces);
    }
  }

  void run(Pool& pool) const {
    kernel->launches++;
    const auto& w = call.words;
    const auto& f = call.floats;
    if (kernel->function) {
      kernel->function(w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7], w[8], w[9], w[10], w[11], w[12], w[13], f[0],
                       f[1], f[2], f[3], f[4], f[5], f[6], f[7]);
    } else if (parts == 1) {
      kernel->builtin.groups(call, 0, groups);
    } else {
      Work work{*this, parts};
      pool.run(run_part, &work, parts);
    }
  }
};

struct CpuCycle final : Cycle {
  std::shared_ptr<Pool> pool;
  std::vector<Launch> launches;
  std::vector<Step> steps;

  double time_ms(uint32_t cycles) override {
    auto start = std::chrono::steady_clock::now();
    for (uint32_t cycle = 0; cycle < cycles; cycle++) {
      for (const Step& step : steps) step.run(*pool);
    }
    return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
  }

  std::vector<Issued> issued() override {
    std::vector<Issued> all;
    for (const Launch& launch : launches) {
      bool plain_call = static_cast<CpuKernel&>(*launch.kernel).function;
      all.push_back(
          {launch.kernel->entry, plain_call ? Dims{1, 1, 1} : launch.grid, plain_call ? Dims{1, 1, 1} : launch.block});
    }
    return all;
  }
};

struct CpuDevice final : Device {
  unsigned threads;
  std::shared_ptr<Pool> pool = std::make_shared<Pool>();

  explicit CpuDevice(unsigned threads) : threads(threads) {}

  std::shared_ptr<Memory> allocate(size_t bytes) override { return std::make_shared<HostMemory>(bytes); }
  std::shared_ptr<Memory> allocate_fenced(size_t bytes) override { return allocate(bytes); }

  std::shared_ptr<Kernel> load(const std::string& binary, const std::string& symbol) override {
    auto kernel = std::make_shared<CpuKernel>();
    if (binary.empty()) kernel->builtin = find_builtin(symbol);
    else kernel->function = reinterpret_cast<AnyFunction>(dlsym(open_library(binary), symbol.c_str()));
    if (!kernel->function && !kernel->builtin.groups)
      throw Failure("no_such_kernel", "The library exports no function " + symbol);
    return kernel;
  }

  std::shared_ptr<Cycle> record(std::vector<Launch> launches, bool) override {
    auto cycle = std::make_shared<CpuCycle>();
    cycle->pool = pool;
    for (const Launch& launch : launches) pool->reserve(cycle->steps.emplace_back(launch, threads).parts);
    cycle->launches = std::move(launches);
    return cycle;
  }
};

}  // namespace

const char* instruction_set() {
  return widest_vector_bits() == 512 ? "avx512" : widest_vector_bits() == 256 ? "avx2" : "portable";
}

std::shared_ptr<Device> open(unsigned threads) { return std::make_shared<CpuDevice>(threads); }

}  // namespace lanegate::cpu
