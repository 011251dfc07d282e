// CUDA C++ to a cubin. NVRTC needs neither a GPU nor a driver.
#include "../addon/backends.h"
#include "../addon/library.h"

namespace lanegate::cuda {
namespace {

#define NVRTC_FUNCTION(name, ...) int (*name)(__VA_ARGS__) = library[#name]

struct Nvrtc {
  Library library;
  NVRTC_FUNCTION(nvrtcVersion, int*, int*);
  NVRTC_FUNCTION(nvrtcCreateProgram, void**, const char*, const char*, int, const char* const*, const char* const*);
  NVRTC_FUNCTION(nvrtcAddNameExpression, void*, const char*);
  NVRTC_FUNCTION(nvrtcGetLoweredName, void*, const char*, const char**);
  NVRTC_FUNCTION(nvrtcCompileProgram, void*, int, const char* const*);
  NVRTC_FUNCTION(nvrtcGetProgramLogSize, void*, size_t*);
  NVRTC_FUNCTION(nvrtcGetProgramLog, void*, char*);
  NVRTC_FUNCTION(nvrtcGetCUBINSize, void*, size_t*);
  NVRTC_FUNCTION(nvrtcGetCUBIN, void*, char*);
  NVRTC_FUNCTION(nvrtcDestroyProgram, void**);

  explicit Nvrtc(const std::string& path) : library(path, "compiler_unavailable") {}
};

#undef NVRTC_FUNCTION

std::unique_ptr<Nvrtc> nvrtc;

}  // namespace

std::string open_compiler(const std::vector<std::string>& libraries) {
  for (size_t i = 0; i + 1 < libraries.size(); i++) Library(libraries[i], "compiler_unavailable");
  nvrtc = std::make_unique<Nvrtc>(libraries.back());
  int major = 0, minor = 0;
  nvrtc->nvrtcVersion(&major, &minor);
  return std::to_string(major) + "." + std::to_string(minor);
}

Compiled compile(const std::string& text, const std::string& path, const std::vector<std::string>& flags,
                 const std::vector<Header>& headers, const std::string& name) {
  std::vector<const char*> options, header_names, header_texts;
  for (const std::string& flag : flags) options.push_back(flag.c_str());
  for (const Header& header : headers) {
    header_names.push_back(header.name.c_str());
    header_texts.push_back(header.text.c_str());
  }
  void* program = nullptr;
  if (!nvrtc || nvrtc->nvrtcCreateProgram(&program, text.c_str(), path.c_str(), headers.size(), header_texts.data(),
                                          header_names.data())) {
    throw Failure("compiler_unavailable", "NVRTC could not create a program");
  }
  auto read = [&](auto get_size, auto get) {
    size_t size = 0;
    get_size(program, &size);
    std::string data(size, '\0');
    if (size) get(program, data.data());
    return data;
  };
  Compiled compiled;
  if (!name.empty()) nvrtc->nvrtcAddNameExpression(program, name.c_str());
  compiled.ok = nvrtc->nvrtcCompileProgram(program, options.size(), options.data()) == 0;
  compiled.log = read(nvrtc->nvrtcGetProgramLogSize, nvrtc->nvrtcGetProgramLog).c_str();
  if (compiled.ok) compiled.binary = read(nvrtc->nvrtcGetCUBINSize, nvrtc->nvrtcGetCUBIN);
  const char* symbol = nullptr;
  if (compiled.ok && nvrtc->nvrtcGetLoweredName(program, name.c_str(), &symbol) == 0) compiled.symbol = symbol;
  nvrtc->nvrtcDestroyProgram(&program);
  return compiled;
}

}  // namespace lanegate::cuda
