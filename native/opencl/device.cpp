// An OpenCL device: one in-order queue, timed from the start of the first launch to the end of the last.
#include <cstdio>

#include "../addon/backends.h"
#include "loader.h"

namespace lanegate::opencl {
namespace {

const Loader* cl = nullptr;
std::vector<Handle> known_devices;

struct Context {
  Handle device;
  Owned context, queue;

  explicit Context(size_t index)
      : device(known_devices.at(index)),
        context(create(cl->clReleaseContext, "open the device", "device_fault", cl->clCreateContext, nullptr, 1,
                       &device, nullptr, nullptr)),
        queue(create(cl->clReleaseCommandQueue, "create a queue", "device_fault", cl->clCreateCommandQueue,
                     context.get(), device, QUEUE_PROFILING)) {}

  void finish(int result, const char* action) const {
    check(result, action);
    check(cl->clFinish(queue.get()), action);
  }

  bool has(const char* extension) const {
    return query_text(cl->clGetDeviceInfo, device, DEVICE_EXTENSIONS).find(extension) != std::string::npos;
  }
};

struct ClMemory final : Memory {
  std::shared_ptr<Context> on;
  Owned buffer;

  ClMemory(std::shared_ptr<Context> context, size_t length)
      : on(std::move(context)),
        buffer(create(cl->clReleaseMemObject, "allocate " + std::to_string(length) + " bytes", "out_of_memory",
                      cl->clCreateBuffer, on->context.get(), MEMORY_READ_WRITE, length, nullptr)) {
    bytes = length;
  }

  void upload(size_t offset, const void* data, size_t length) override {
    on->finish(cl->clEnqueueWriteBuffer(on->queue.get(), buffer.get(), true, offset, length, data, 0, nullptr, nullptr),
               "copy to the device");
  }

  void download(size_t offset, void* data, size_t length) override {
    on->finish(cl->clEnqueueReadBuffer(on->queue.get(), buffer.get(), true, offset, length, data, 0, nullptr, nullptr),
               "copy from the device");
  }

  void fill(size_t offset, size_t length, uint16_t word) override {
    on->finish(
        cl->clEnqueueFillBuffer(on->queue.get(), buffer.get(), &word, sizeof word, offset, length, 0, nullptr, nullptr),
        "fill a buffer");
  }
};

struct ClKernel final : Kernel {
  std::shared_ptr<Context> on;
  Owned program{nullptr, cl->clReleaseProgram};
  std::string symbol;

  Owned instance() const {
    return create(cl->clReleaseKernel, "find the kernel " + symbol, "no_such_kernel", cl->clCreateKernel, program.get(),
                  symbol.c_str());
  }
};

// Each launch has a kernel object of its own, so that no argument is set inside the timer.
class Step {
 public:
  explicit Step(const Launch& launch)
      : kernel_(static_cast<ClKernel*>(launch.kernel.get())),
        instance_(kernel_->instance()),
        dimensions_(launch.dimensions) {
    int64_t count = query_number<unsigned>(cl->clGetKernelInfo, instance_.get(), KERNEL_ARGUMENT_COUNT);
    if (count != static_cast<int64_t>(launch.args.size())) {
      throw Failure("bad_argument", kernel_->entry + " takes " + std::to_string(count) + " arguments, but is given " +
                                        std::to_string(launch.args.size()));
    }
    for (unsigned i = 0; i < launch.args.size(); i++) set(i, launch.args[i]);
    for (int i = 0; i < 3; i++) {
      local_[i] = launch.block[i];
      global_[i] = local_[i] * launch.grid[i];
    }
  }

  void issue(Handle queue, Handle* event) const {
    int result =
        cl->clEnqueueNDRangeKernel(queue, instance_.get(), dimensions_, nullptr, global_, local_, 0, nullptr, event);
    if (result != 0) {
      cl->clFinish(queue);
      check(result, "launch " + kernel_->entry);
    }
    kernel_->launches++;
  }

 private:
  void set(unsigned index, const Argument& argument) {
    std::string action = "pass argument " + std::to_string(index + 1) + " to " + kernel_->entry;
    if (argument.kind != Argument::MEMORY) {
      const void* value = argument.kind == Argument::I32 ? static_cast<const void*>(&argument.i32) : &argument.f32;
      return check(cl->clSetKernelArg(instance_.get(), index, 4, value), action, "bad_argument");
    }
    Handle buffer = static_cast<ClMemory&>(*argument.memory).buffer.get();
    if (argument.offset != 0) {
      size_t region[2] = {argument.offset, argument.bytes};
      slices_.push_back(create(cl->clReleaseMemObject, action, "bad_argument", cl->clCreateSubBuffer, buffer, 0,
                               BUFFER_REGION, region));
      buffer = slices_.back().get();
    }
    check(cl->clSetKernelArg(instance_.get(), index, sizeof buffer, &buffer), action, "bad_argument");
  }

  ClKernel* kernel_;
  std::vector<Owned> slices_;
  Owned instance_;
  unsigned dimensions_;
  size_t global_[3], local_[3];
};

struct ClCycle final : Cycle {
  std::shared_ptr<Context> on;
  std::vector<Launch> launches;
  std::vector<Step> steps;

  double time_ms(uint32_t cycles) override {
    std::vector<Owned> events;
    size_t total = steps.size() * cycles;
    for (size_t i = 0; i < total; i++) {
      Handle event = nullptr;
      steps[i % steps.size()].issue(on->queue.get(), i == 0 || i == total - 1 ? &event : nullptr);
      if (event) events.emplace_back(event, cl->clReleaseEvent);
    }
    on->finish(0, "run the kernels");
    uint64_t start_ns = 0, end_ns = 0;
    check(cl->clGetEventProfilingInfo(events.front().get(), COMMAND_START, sizeof start_ns, &start_ns, nullptr),
          "read the timer");
    check(cl->clGetEventProfilingInfo(events.back().get(), COMMAND_END, sizeof end_ns, &end_ns, nullptr),
          "read the timer");
    return (end_ns - start_ns) / 1e6;
  }

  std::vector<Issued> issued() override {
    std::vector<Issued> all;
    for (const Launch& launch : launches) all.push_back({launch.kernel->entry, launch.grid, launch.block});
    return all;
  }
};

struct ClDevice final : Device {
  std::shared_ptr<Context> on;

  explicit ClDevice(size_t index) : on(std::make_shared<Context>(index)) {}

  std::shared_ptr<Memory> allocate(size_t bytes) override { return std::make_shared<ClMemory>(on, bytes); }

  std::shared_ptr<Kernel> load(const std::string& binary, const std::string& symbol) override {
    auto kernel = std::make_shared<ClKernel>();
    kernel->on = on;
    kernel->symbol = symbol;
    const char* data = binary.data();
    size_t size = binary.size();
    std::string action = "load the binary (is it for this device and driver?)";
    kernel->program = create(cl->clReleaseProgram, action, "load_failed", cl->clCreateProgramWithBinary,
                             on->context.get(), 1, &on->device, &size, &data, nullptr);
    check(cl->clBuildProgram(kernel->program.get(), 1, &on->device, "", nullptr, nullptr), action, "load_failed");
    Owned instance = kernel->instance();
    auto resource = [&](unsigned which) {
      return query_number<uint64_t>(cl->clGetKernelWorkGroupInfo, instance.get(), on->device, which);
    };
    kernel->shared_bytes = resource(KERNEL_LOCAL_BYTES);
    // PoCL lists the extension for the CPU too, and answers 0 for every kernel.
    bool is_gpu = query_number<uint64_t>(cl->clGetDeviceInfo, on->device, DEVICE_TYPE) & TYPE_GPU;
    if (is_gpu && on->has("cl_intel_required_subgroup_size")) {
      kernel->spill_bytes = resource(KERNEL_SPILL_BYTES_INTEL);
      kernel->registers =
          query_number<unsigned>(cl->clGetKernelWorkGroupInfo, instance.get(), on->device, KERNEL_REGISTERS_INTEL);
    }
    return kernel;
  }

  std::shared_ptr<Cycle> record(std::vector<Launch> launches, bool) override {
    auto cycle = std::make_shared<ClCycle>();
    cycle->on = on;
    for (const Launch& launch : launches) cycle->steps.emplace_back(launch);
    cycle->launches = std::move(launches);
    return cycle;
  }
};

DeviceInfo describe(Handle platform, Handle device) {
  auto text = [&](unsigned which) { return query_text(cl->clGetDeviceInfo, device, which); };
  auto number = [&](unsigned which) { return query_number<uint64_t>(cl->clGetDeviceInfo, device, which); };
  DeviceInfo info;
  info.name = text(DEVICE_NAME);
  info.kind = number(DEVICE_TYPE) & TYPE_GPU ? "gpu" : number(DEVICE_TYPE) & TYPE_CPU ? "cpu" : "other";
  info.driver_version = text(DRIVER_VERSION);
  info.architecture = query_text(cl->clGetPlatformInfo, platform, PLATFORM_NAME);
  info.compute_units = query_number<unsigned>(cl->clGetDeviceInfo, device, DEVICE_COMPUTE_UNITS);
  info.memory_bytes = number(DEVICE_MEMORY_BYTES);
  if (number(DEVICE_CACHE_BYTES) > 0) info.cache_bytes = number(DEVICE_CACHE_BYTES);
  unsigned char uuid[16];
  if (info.kind != "cpu" && cl->clGetDeviceInfo(device, DEVICE_UUID_KHR, sizeof uuid, uuid, nullptr) == 0)
    info.uuid = uuid_text(uuid);
  unsigned pci[4];
  if (info.kind != "cpu" && cl->clGetDeviceInfo(device, DEVICE_PCI_BUS_INFO_KHR, sizeof pci, pci, nullptr) == 0) {
    char address[48];
    snprintf(address, sizeof address, "%04x:%02x:%02x.%x", pci[0], pci[1], pci[2], pci[3]);
    info.pci_address = address;
  }
  return info;
}

template <class Query, class... Arguments>
std::vector<Handle> query_handles(const char* action, int none, Query query, Arguments... arguments) {
  unsigned count = 0;
  int result = query(arguments..., 0, nullptr, &count);
  if (result == none) return {};
  check(result, action, "backend_unavailable");
  std::vector<Handle> handles(count);
  if (count) check(query(arguments..., count, handles.data(), nullptr), action, "backend_unavailable");
  return handles;
}

std::optional<std::vector<Parameter>> parameters_of(Handle program, const std::string& entry) {
  Owned kernel(cl->clCreateKernel(program, entry.c_str(), nullptr), cl->clReleaseKernel);
  if (!kernel) return std::nullopt;
  std::vector<Parameter> parameters;
  int64_t count = query_number<unsigned>(cl->clGetKernelInfo, kernel.get(), KERNEL_ARGUMENT_COUNT);
  for (unsigned i = 0; i < count; i++) {
    auto text = [&](unsigned which) { return query_text(cl->clGetKernelArgInfo, kernel.get(), i, which); };
    bool is_local = query_number<unsigned>(cl->clGetKernelArgInfo, kernel.get(), i, ARGUMENT_SPACE) == SPACE_LOCAL;
    parameters.push_back({text(ARGUMENT_NAME), (is_local ? "__local " : "") + text(ARGUMENT_TYPE)});
  }
  return parameters;
}

}  // namespace

// GPUs come first, so that device 0 is a card wherever there is one.
std::vector<DeviceInfo> list(const std::string& library) {
  if (!cl) cl = new Loader(library);
  std::vector<DeviceInfo> devices;
  known_devices.clear();
  size_t gpus = 0;
  for (Handle platform : query_handles("list its platforms", PLATFORM_NOT_FOUND, cl->clGetPlatformIDs)) {
    for (Handle device : query_handles("list its devices", DEVICE_NOT_FOUND, cl->clGetDeviceIDs, platform, TYPE_ALL)) {
      DeviceInfo info = describe(platform, device);
      size_t at = info.kind == "gpu" ? gpus++ : devices.size();
      devices.insert(devices.begin() + at, info);
      known_devices.insert(known_devices.begin() + at, device);
    }
  }
  return devices;
}

std::shared_ptr<Device> open(size_t index) { return std::make_shared<ClDevice>(index); }

Compiled compile(size_t index, const std::string& text, const std::string& flags, const std::string& entry) {
  Context on(index);
  const char* source = text.c_str();
  Owned program = create(cl->clReleaseProgram, "create a program", "device_fault", cl->clCreateProgramWithSource,
                         on.context.get(), 1, &source, nullptr);
  int result = cl->clBuildProgram(program.get(), 1, &on.device, flags.c_str(), nullptr, nullptr);
  Compiled compiled{result == 0, "",
                    query_text(cl->clGetProgramBuildInfo, program.get(), on.device, PROGRAM_BUILD_LOG)};
  if (compiled.log.empty()) check(result, "build the program", "compile_failed");
  if (!compiled.ok) return compiled;
  compiled.parameters = parameters_of(program.get(), entry);
  size_t size = 0;
  check(cl->clGetProgramInfo(program.get(), PROGRAM_BINARY_SIZES, sizeof size, &size, nullptr), "read the binary");
  compiled.binary.resize(size);
  char* data = compiled.binary.data();
  check(cl->clGetProgramInfo(program.get(), PROGRAM_BINARIES, sizeof data, &data, nullptr), "read the binary");
  return compiled;
}

}  // namespace lanegate::opencl
