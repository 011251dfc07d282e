// Drivers are loaded at run time, so one build works with or without them.
#pragma once
#include <dlfcn.h>

#include "device.h"

namespace lanegate {

// Never closed: drivers keep threads and exit handlers of their own.
class Library {
 public:
  Library(const std::string& path, const char* failure_code)
      : path_(path), code_(failure_code), handle_(dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL)) {
    if (!handle_) throw Failure(code_, dlerror());
  }

  // Each converts to the type of the function pointer that it initialises.
  struct Symbol {
    void* address;
    template <class Function>
    operator Function*() const {
      return reinterpret_cast<Function*>(address);
    }
  };

  Symbol optional(const char* name) const { return {dlsym(handle_, name)}; }

  Symbol operator[](const char* name) const {
    Symbol symbol = optional(name);
    if (!symbol.address) throw Failure(code_, path_ + " has no function " + name);
    return symbol;
  }

 private:
  std::string path_;
  const char* code_;
  void* handle_;
};

}  // namespace lanegate
