// The functions that JavaScript sees. src/addon/exports.ts gives their types.
#include "backends.h"
#include "values.h"

namespace lanegate {
namespace {

using Arguments = const Value*;
constexpr size_t MAX_ARGUMENTS = 5;

#ifdef __clang__
constexpr const char* COMPILER = __VERSION__;
#else
constexpr const char* COMPILER = "GCC " __VERSION__;
#endif

Argument parse_argument(Value value) {
  Argument argument;
  if (!value["memory"].is_absent()) {
    argument.kind = Argument::MEMORY;
    argument.memory = value["memory"].object<Memory>();
    argument.offset = value["offset"].size();
    argument.bytes = value["bytes"].size();
  } else if (!value["host"].is_absent()) {
    Value::Bytes bytes = value["host"].bytes();
    argument.kind = Argument::HOST;
    argument.host = bytes.data;
    argument.bytes = bytes.length;
  } else if (!value["i32"].is_absent()) {
    argument.i32 = static_cast<int32_t>(value["i32"].number());
  } else {
    argument.kind = Argument::F32;
    argument.f32 = static_cast<float>(value["f32"].number());
  }
  return argument;
}

Launch parse_launch(Value value) {
  Launch launch;
  launch.kernel = value["kernel"].object<Kernel>();
  launch.shared_bytes = value["sharedBytes"].size();
  launch.alignment_bytes = value["alignmentBytes"].size();
  launch.dependent = value["dependent"].boolean();
  for (auto [key, dims] : {std::pair{"grid", &launch.grid}, std::pair{"block", &launch.block}}) {
    std::vector<Value> sizes = value[key].items();
    for (uint32_t i = 0; i < sizes.size() && i < 3; i++) {
      (*dims)[i] = sizes[i].size();
      if (i >= launch.dimensions) launch.dimensions = i + 1;
    }
  }
  for (Value item : value["args"].items()) {
    Argument argument = parse_argument(item);
    if ((reinterpret_cast<uintptr_t>(argument.host) + argument.offset) % launch.alignment_bytes != 0) {
      throw Failure("bad_argument", "Argument " + std::to_string(launch.args.size() + 1) + " of " +
                                        launch.kernel->entry + " must start at a multiple of " +
                                        std::to_string(launch.alignment_bytes) + " bytes");
    }
    launch.args.push_back(std::move(argument));
  }
  return launch;
}

napi_value device_list(Make make, const std::vector<DeviceInfo>& devices) {
  return make.array(devices, [&](const DeviceInfo& info) {
    return make.object({{"name", make.string(info.name)},
                        {"kind", make.string(info.kind)},
                        {"uuid", make.known(info.uuid)},
                        {"pciAddress", make.known(info.pci_address)},
                        {"driverVersion", make.known(info.driver_version)},
                        {"architecture", make.string(info.architecture)},
                        {"computeUnits", make.known(info.compute_units)},
                        {"memoryBytes", make.known(info.memory_bytes)},
                        {"cacheBytes", make.known(info.cache_bytes)}});
  });
}

napi_value compiled_value(Make make, const Compiled& compiled) {
  auto parameter = [&](const Parameter& each) {
    return make.object({{"name", make.string(each.name)}, {"type", make.string(each.type)}});
  };
  return make.object({{"binary", compiled.ok ? make.bytes(compiled.binary) : make.null()},
                      {"log", make.string(compiled.log)},
                      {"symbol", make.known(compiled.symbol)},
                      {"parameters", compiled.parameters ? make.array(*compiled.parameters, parameter) : make.null()}});
}

struct Export {
  const char* name;
  napi_value (*body)(Make, Arguments);
};

const Export EXPORTS[] = {
    {"builtWith", [](Make make, Arguments) { return make.string(COMPILER); }},
    {"instructionSet", [](Make make, Arguments) { return make.string(cpu::instruction_set()); }},
    {"listCuda", [](Make make, Arguments) { return device_list(make, cuda::list()); }},
    {"listOpencl", [](Make make, Arguments in) { return device_list(make, opencl::list(in[0].string())); }},
    {"openCpu", [](Make make, Arguments in) { return make.handle(cpu::open(in[0].size())); }},
    {"openCuda", [](Make make, Arguments in) { return make.handle(cuda::open(in[0].size())); }},
    {"openOpencl", [](Make make, Arguments in) { return make.handle(opencl::open(in[0].size())); }},
    {"openNvrtc", [](Make make, Arguments in) { return make.string(cuda::open_compiler(in[0].strings())); }},
    {"compileCuda",
     [](Make make, Arguments in) {
       std::vector<cuda::Header> headers;
       for (Value header : in[3].items()) headers.push_back({header["name"].string(), header["text"].string()});
       return compiled_value(make,
                             cuda::compile(in[0].string(), in[1].string(), in[2].strings(), headers, in[4].string()));
     }},
    {"compileOpencl",
     [](Make make, Arguments in) {
       return compiled_value(make, opencl::compile(in[0].size(), in[1].string(), in[2].string(), in[3].string()));
     }},
    {"allocate", [](Make make, Arguments in) { return make.handle(in[0].object<Device>()->allocate(in[1].size())); }},
    {"allocateFenced",
     [](Make make, Arguments in) { return make.handle(in[0].object<Device>()->allocate_fenced(in[1].size())); }},
    {"upload",
     [](Make make, Arguments in) {
       Value::Bytes bytes = in[2].bytes();
       in[0].object<Memory>()->upload(in[1].size(), bytes.data, bytes.length);
       return make.null();
     }},
    {"download",
     [](Make make, Arguments in) {
       Value::Bytes bytes = in[2].bytes();
       in[0].object<Memory>()->download(in[1].size(), bytes.data, bytes.length);
       return make.null();
     }},
    {"fill",
     [](Make make, Arguments in) {
       in[0].object<Memory>()->fill(in[1].size(), in[2].size(), in[3].size());
       return make.null();
     }},
    {"load",
     [](Make make, Arguments in) {
       auto kernel = in[0].object<Device>()->load(in[1].bytes().copy(), in[2].string());
       kernel->entry = in[3].string();
       return make.object({{"handle", make.handle(kernel)},
                           {"registers", make.known(kernel->registers)},
                           {"spillBytes", make.known(kernel->spill_bytes)},
                           {"sharedBytes", make.known(kernel->shared_bytes)}});
     }},
    {"launchCount", [](Make make, Arguments in) { return make.number(in[0].object<Kernel>()->launches); }},
    {"record",
     [](Make make, Arguments in) {
       std::vector<Launch> launches;
       for (Value launch : in[1].items()) launches.push_back(parse_launch(launch));
       return make.handle(in[0].object<Device>()->record(std::move(launches), in[2].boolean()));
     }},
    {"time", [](Make make, Arguments in) { return make.number(in[0].object<Cycle>()->time_ms(in[1].size())); }},
    {"issued",
     [](Make make, Arguments in) {
       auto dims = [&](const Dims& sizes) {
         return make.array(sizes, [&](uint32_t size) { return make.number(size); });
       };
       return make.array(in[0].object<Cycle>()->issued(), [&](const Issued& launch) {
         return make.object(
             {{"entry", make.string(launch.entry)}, {"grid", dims(launch.grid)}, {"block", dims(launch.block)}});
       });
     }},
    {"setProfiling",
     [](Make make, Arguments in) {
       in[0].object<Device>()->set_profiling(in[1].boolean());
       return make.null();
     }},
    {"release",
     [](Make make, Arguments in) {
       in[0].handle().reset();
       return make.null();
     }},
    {"moveToCpu",
     [](Make make, Arguments in) {
       host::move_to_cpu(in[0].size());
       return make.null();
     }},
    {"startCounters", [](Make make, Arguments) { return make.handle(host::start_counters()); }},
    {"readCounters",
     [](Make make, Arguments in) {
       return make.array(in[0].object<host::Counters>()->read(), [&](int64_t count) { return make.known(count); });
     }},
};

napi_value call_export(napi_env env, napi_callback_info info) {
  size_t count = MAX_ARGUMENTS;
  napi_value raw[MAX_ARGUMENTS];
  void* data;
  napi_get_cb_info(env, info, &count, raw, nullptr, &data);
  Value values[MAX_ARGUMENTS];
  for (size_t i = 0; i < MAX_ARGUMENTS; i++) values[i] = {env, raw[i]};
  try {
    return static_cast<const Export*>(data)->body(Make{env}, values);
  } catch (const Failure& failure) {
    napi_throw_error(env, failure.code, failure.what());
  } catch (const std::bad_alloc&) {
    napi_throw_error(env, "out_of_memory", "The host is out of memory");
  } catch (const std::exception& error) {
    napi_throw_error(env, "device_fault", error.what());
  }
  return nullptr;
}

}  // namespace
}  // namespace lanegate

NAPI_MODULE_INIT() {
  for (const auto& entry : lanegate::EXPORTS) {
    napi_value function;
    napi_create_function(env, entry.name, NAPI_AUTO_LENGTH, lanegate::call_export,
                         const_cast<lanegate::Export*>(&entry), &function);
    napi_set_named_property(env, exports, entry.name, function);
  }
  return exports;
}
