// An NVIDIA card through the driver API. All work goes to one stream, which is the one that the events time.
#include <algorithm>

#include "../addon/backends.h"
#include "driver.h"

namespace lanegate::cuda {
namespace {

constexpr unsigned DEFAULT_DYNAMIC_SHARED_BYTES = 48 << 10;

// Keeps the stream busy for about 100 µs, which is longer than the host takes to queue a graph.
constexpr const char* LEAD_PTX = R"(.version 6.0
.target sm_50
.address_size 64
.visible .entry lead() {
  .reg .u64 now, end;
  .reg .pred early;
  mov.u64 end, %clock64;
  add.u64 end, end, 200000;
again:
  mov.u64 now, %clock64;
  setp.lt.u64 early, now, end;
  @early bra again;
  ret;
})";

struct Context {
  int device = 0;
  Handle context = nullptr, stream = nullptr, start = nullptr, stop = nullptr, lead_module = nullptr, lead = nullptr;

  explicit Context(int index) {
    api().check(api().cuDeviceGet(&device, index), "find the device");
    api().check(api().cuDevicePrimaryCtxRetain(&context, device), "open the device");
    api().check(enter().cuStreamCreate(&stream, STREAM_NON_BLOCKING), "create a stream");
    for (Handle* event : {&start, &stop}) api().check(api().cuEventCreate(event, 0), "create an event");
  }

  ~Context() {
    for (Handle event : {start, stop}) enter().cuEventDestroy_v2(event);
    if (lead_module) api().cuModuleUnload(lead_module);
    api().cuStreamDestroy_v2(stream);
    api().cuDevicePrimaryCtxRelease_v2(device);
  }

  const Driver& enter() const {
    api().cuCtxSetCurrent(context);
    return api();
  }

  // Work that is queued behind this starts without waiting for the host, so the host's delay is not timed.
  void hold_stream() {
    if (!lead) {
      api().check(api().cuModuleLoadData(&lead_module, LEAD_PTX), "load the timer");
      api().check(api().cuModuleGetFunction(&lead, lead_module, "lead"), "load the timer");
    }
    LaunchConfig config{{1, 1, 1}, {1, 1, 1}, 0, stream, nullptr, 0};
    api().check(api().cuLaunchKernelEx(&config, lead, nullptr, nullptr), "start the timer");
  }

  void finish(int result, const char* action) const {
    api().check(result, action);
    api().check(api().cuStreamSynchronize(stream), action);
  }
};

struct CudaMemory final : Memory {
  std::shared_ptr<Context> on;
  Pointer pointer = 0, reserved = 0;

  CudaMemory(std::shared_ptr<Context> context, size_t length, bool fenced) : on(std::move(context)) {
    bytes = length;
    std::string action = "allocate " + std::to_string(length) + " bytes";
    if (fenced) map_between_fences(action);
    else api().check(on->enter().cuMemAlloc_v2(&pointer, length), action);
  }

  ~CudaMemory() override {
    if (reserved) {
      on->enter().cuMemUnmap(pointer, bytes);
      api().cuMemAddressFree(reserved, bytes + 2 * FENCE_BYTES);
    } else {
      on->enter().cuMemFree_v2(pointer);
    }
  }

  // Only the middle of the reserved addresses gets memory.
  void map_between_fences(const std::string& action) {
    const Driver& cu = on->enter();
    AllocationProperties properties;
    Access access;
    properties.device = access.device = on->device;
    uint64_t handle = 0;
    cu.check(cu.cuMemAddressReserve(&reserved, bytes + 2 * FENCE_BYTES, FENCE_BYTES, 0, 0), action, "unsupported");
    pointer = reserved + FENCE_BYTES;
    cu.check(cu.cuMemCreate(&handle, bytes, &properties, 0), action, "unsupported");
    int mapped = cu.cuMemMap(pointer, bytes, 0, handle, 0);
    cu.cuMemRelease(handle);
    cu.check(mapped, action);
    cu.check(cu.cuMemSetAccess(pointer, bytes, &access, 1), action);
  }

  void upload(size_t offset, const void* data, size_t length) override {
    on->finish(on->enter().cuMemcpyHtoDAsync_v2(pointer + offset, data, length, on->stream), "copy to the device");
  }

  void download(size_t offset, void* data, size_t length) override {
    on->finish(on->enter().cuMemcpyDtoHAsync_v2(data, pointer + offset, length, on->stream), "copy from the device");
  }

  void fill(size_t offset, size_t length, uint16_t word) override {
    on->finish(on->enter().cuMemsetD16Async(pointer + offset, word, length / 2, on->stream), "fill a buffer");
  }
};

struct CudaKernel final : Kernel {
  std::shared_ptr<Context> on;
  Handle module = nullptr, function = nullptr;

  ~CudaKernel() override {
    if (module) on->enter().cuModuleUnload(module);
  }

  int attribute(int which) const {
    int value = 0;
    api().check(api().cuFuncGetAttribute(&value, which, function), "describe the kernel");
    return value;
  }

  // The driver would read past the arguments of a kernel that wants more than it is given.
  void check_signature(const std::vector<Argument>& args) const {
    if (!api().cuFuncGetParamInfo) return;
    size_t count = 0, offset, bytes;
    for (; api().cuFuncGetParamInfo(function, count, &offset, &bytes) == 0; count++) {
      if (count < args.size() && bytes != (args[count].is_pointer() ? 8 : 4)) {
        throw Failure("bad_argument", "Parameter " + std::to_string(count + 1) + " of " + entry + " must be " +
                                          (args[count].is_pointer() ? "a pointer" : "a 32-bit number"));
      }
    }
    if (count != args.size()) {
      throw Failure("bad_argument", entry + " takes " + std::to_string(count) + " arguments, but is given " +
                                        std::to_string(args.size()));
    }
  }
};

class Step {
 public:
  CudaKernel* kernel;

  Step(const Launch& launch, Handle stream)
      : kernel(static_cast<CudaKernel*>(launch.kernel.get())), values_(launch.args.size()) {
    static const LaunchAttribute DEPENDENT{LAUNCH_PROGRAMMATIC_SERIALIZATION, {1}};
    kernel->check_signature(launch.args);
    config_ = {launch.grid, launch.block, launch.shared_bytes, stream, &DEPENDENT, launch.dependent ? 1u : 0u};
    if (launch.shared_bytes > DEFAULT_DYNAMIC_SHARED_BYTES) {
      api().check(api().cuFuncSetAttribute(kernel->function, FUNCTION_MAX_DYNAMIC_SHARED_BYTES, launch.shared_bytes),
                  "give the kernel its shared memory", "unsupported");
    }
    for (size_t i = 0; i < values_.size(); i++) {
      const Argument& argument = launch.args[i];
      if (argument.kind == Argument::MEMORY)
        values_[i].pointer = static_cast<CudaMemory&>(*argument.memory).pointer + argument.offset;
      else if (argument.kind == Argument::I32) values_[i].i32 = argument.i32;
      else values_[i].f32 = argument.f32;
      parameters_.push_back(&values_[i]);
    }
  }

  Step(Step&&) = default;

  void issue() {
    int result = api().cuLaunchKernelEx(&config_, kernel->function, parameters_.data(), nullptr);
    if (result == 0) return;
    if (result == ERROR_INVALID_VALUE)
      api().check(result, "launch " + kernel->entry + " with this grid, block and shared memory", "unsupported");
    api().check(result, "launch " + kernel->entry);
  }

 private:
  union Scalar {
    Pointer pointer;
    int32_t i32;
    float f32;
  };
  LaunchConfig config_;
  std::vector<Scalar> values_;
  std::vector<void*> parameters_;
};

struct CudaCycle final : Cycle {
  std::shared_ptr<Context> on;
  std::vector<Launch> launches;
  std::vector<Step> steps;
  Handle graph = nullptr, executable = nullptr;

  ~CudaCycle() override {
    if (executable) on->enter().cuGraphExecDestroy(executable);
    if (graph) on->enter().cuGraphDestroy(graph);
  }

  void capture() {
    if (graph) return;
    api().check(on->enter().cuStreamBeginCapture_v2(on->stream, CAPTURE_THREAD_LOCAL), "begin a graph");
    try {
      for (Step& step : steps) step.issue();
    } catch (...) {
      api().cuStreamEndCapture(on->stream, &graph);
      throw;
    }
    api().check(api().cuStreamEndCapture(on->stream, &graph), "capture a graph");
  }

  void instantiate() {
    capture();
    api().check(api().cuGraphInstantiateWithFlags(&executable, graph, 0), "instantiate a graph");
    on->finish(api().cuGraphUpload(executable, on->stream), "upload a graph");
  }

  double time_ms(uint32_t cycles) override {
    const Driver& cu = on->enter();
    if (executable) on->hold_stream();
    cu.check(cu.cuEventRecord(on->start, on->stream), "start the timer");
    for (uint32_t cycle = 0; cycle < cycles; cycle++) {
      if (executable) {
        if (int result = cu.cuGraphLaunch(executable, on->stream)) cu.check(result, "replay the graph");
      } else {
        for (Step& step : steps) step.issue();
      }
    }
    on->finish(cu.cuEventRecord(on->stop, on->stream), "run the kernels");
    for (Step& step : steps) step.kernel->launches += cycles;
    float elapsed_ms = 0;
    cu.check(cu.cuEventElapsedTime(&elapsed_ms, on->start, on->stop), "read the timer");
    return elapsed_ms;
  }

  std::vector<Issued> issued() override {
    capture();
    size_t count = 0;
    api().check(on->enter().cuGraphGetNodes(graph, nullptr, &count), "count the graph's nodes");
    std::vector<Handle> nodes(count);
    api().check(api().cuGraphGetNodes(graph, nodes.data(), &count), "list the graph's nodes");
    std::vector<Issued> all;
    for (Handle handle : nodes) {
      KernelNode node{};
      api().check(api().cuGraphKernelNodeGetParams_v2(handle, &node), "read a graph node");
      auto step = std::find_if(steps.begin(), steps.end(),
                               [&](const Step& each) { return each.kernel->function == node.function; });
      all.push_back({step == steps.end() ? "unknown" : step->kernel->entry, node.grid, node.block});
    }
    return all;
  }
};

struct CudaDevice final : Device {
  std::shared_ptr<Context> on;

  explicit CudaDevice(int index) : on(std::make_shared<Context>(index)) {}

  std::shared_ptr<Memory> allocate(size_t bytes) override { return std::make_shared<CudaMemory>(on, bytes, false); }

  std::shared_ptr<Memory> allocate_fenced(size_t bytes) override {
    return std::make_shared<CudaMemory>(on, bytes, true);
  }

  std::shared_ptr<Kernel> load(const std::string& binary, const std::string& symbol) override {
    auto kernel = std::make_shared<CudaKernel>();
    kernel->on = on;
    api().check(on->enter().cuModuleLoadData(&kernel->module, binary.c_str()),
                "load the binary (is it for this card, and from a compiler no newer than the driver?)", "load_failed");
    api().check(api().cuModuleGetFunction(&kernel->function, kernel->module, symbol.c_str()),
                "find the kernel " + symbol, "no_such_kernel");
    kernel->registers = kernel->attribute(FUNCTION_REGISTERS);
    kernel->spill_bytes = kernel->attribute(FUNCTION_LOCAL_BYTES);
    kernel->shared_bytes = kernel->attribute(FUNCTION_SHARED_BYTES);
    return kernel;
  }

  std::shared_ptr<Cycle> record(std::vector<Launch> launches, bool graph) override {
    auto cycle = std::make_shared<CudaCycle>();
    cycle->on = on;
    on->enter();
    cycle->steps.reserve(launches.size());
    for (const Launch& launch : launches) cycle->steps.emplace_back(launch, on->stream);
    cycle->launches = std::move(launches);
    if (graph) cycle->instantiate();
    return cycle;
  }

  void set_profiling(bool active) override {
    api().check(active ? on->enter().cuProfilerStart() : on->enter().cuProfilerStop(), "switch the profiler");
  }
};

DeviceInfo describe(int index) {
  const Driver& cu = api();
  auto check = [&](int result) { cu.check(result, "describe the device", "backend_unavailable"); };
  int device = 0, version = 0;
  check(cu.cuDeviceGet(&device, index));
  auto attribute = [&](int which) {
    int value = 0;
    check(cu.cuDeviceGetAttribute(&value, which, device));
    return value;
  };
  char name[256] = "", pci_address[32] = "";
  unsigned char uuid[16];
  size_t memory_bytes = 0;
  check(cu.cuDeviceGetName(name, sizeof name, device));
  check(cu.cuDeviceTotalMem_v2(&memory_bytes, device));
  check(cu.cuDriverGetVersion(&version));
  cu.cuDeviceGetPCIBusId(pci_address, sizeof pci_address, device);
  return {name,
          "gpu",
          cu.cuDeviceGetUuid_v2(uuid, device) == 0 ? "GPU-" + uuid_text(uuid) : "",
          pci_address,
          "CUDA " + std::to_string(version / 1000) + "." + std::to_string(version % 1000 / 10),
          "sm_" + std::to_string(attribute(DEVICE_MAJOR) * 10 + attribute(DEVICE_MINOR)),
          attribute(DEVICE_MULTIPROCESSORS),
          static_cast<int64_t>(memory_bytes),
          attribute(DEVICE_L2_BYTES)};
}

}  // namespace

std::vector<DeviceInfo> list() {
  int result = api().cuInit(0), count = 0;
  if (result == ERROR_NO_DEVICE) return {};
  api().check(result, "start", "backend_unavailable");
  api().check(api().cuDeviceGetCount(&count), "count the devices", "backend_unavailable");
  std::vector<DeviceInfo> devices;
  for (int index = 0; index < count; index++) devices.push_back(describe(index));
  return devices;
}

std::shared_ptr<Device> open(int index) { return std::make_shared<CudaDevice>(index); }

}  // namespace lanegate::cuda
