#pragma once

#include <dlfcn.h>

#include <string>

#include "credent/core/error.hpp"

namespace credent::kernels::gpu {

/// A toolkit library in the major version of its headers. It stays loaded.
class Library {
 public:
  /// `no_memory` is the status with which it says that an allocation failed.
  Library(const std::string& name, int major, int no_memory)
      : file_("lib" + name + ".so." + std::to_string(major)), no_memory_(no_memory) {
#if defined(CREDENT_TOOLKIT_LIBRARY)
    file_ = CREDENT_TOOLKIT_LIBRARY;
#endif
    handle_ = dlopen(file_.c_str(), RTLD_NOW | RTLD_LOCAL);
    if (handle_ == nullptr) {
      throw DeviceError(std::string(dlerror()) +
                        "; install the CUDA toolkit's libraries or add them to LD_LIBRARY_PATH");
    }
  }

  template <class Function>
  [[nodiscard]] Function* find(const char* name) const {
    void* symbol = dlsym(handle_, name);
    if (symbol == nullptr) throw DeviceError(file_ + " has no " + name + "; update it");
    return reinterpret_cast<Function*>(symbol);
  }

  /// All of them use 0 for success.
  void check(int status, const char* function) const {
    if (status == 0) return;
    if (status == no_memory_) {
      throw DeviceError(std::string(function) + " is out of memory; free some, or use the CPU");
    }
    throw DeviceError(std::string(function) + " failed with status " + std::to_string(status));
  }

 private:
  std::string file_;
  int no_memory_;
  void* handle_;
};

// The library's header supplies the function's type, so the compiler checks the arguments.
#define CREDENT_FIND(library, function) (library).find<decltype(function)>(#function)
#define CREDENT_CALL(library, function, ...) \
  (library).check(CREDENT_FIND(library, function)(__VA_ARGS__), #function)

}  // namespace credent::kernels::gpu
