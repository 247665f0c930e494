#include "host/serve/plugin.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include <filesystem>

#include "kernels/cuda/discovery.hpp"

namespace credent {
namespace {

const ServicePlugin& load_service_plugin() {
  namespace fs = std::filesystem;
  constexpr const char* name = "libcredent_service.so";
  std::error_code unreadable;
  fs::path path =
      fs::canonical("/proc/self/exe", unreadable).parent_path().parent_path() / "lib" / name;
  // find_package(credent) adds the prefix's lib to these for a program that is installed elsewhere.
  for (const fs::path& folder : kernels::loader_folders()) {
    if (fs::exists(path, unreadable)) break;
    if (folder.is_absolute() && fs::exists(folder / name, unreadable)) path = folder / name;
  }
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  void* entry = library != nullptr ? dlsym(library, "credent_service_plugin") : nullptr;
  if (entry == nullptr) throw Error(fmt::format("cannot load the service plug-in: {}", dlerror()));
  const ServicePlugin& plugin = *reinterpret_cast<decltype(&credent_service_plugin)>(entry)();
  if (std::string_view(plugin.version) != CREDENT_VERSION) {
    throw Error(fmt::format("{} belongs to credent {}, not {}", path.string(), plugin.version,
                            CREDENT_VERSION));
  }
  return plugin;
}

}  // namespace

const ServicePlugin& service_plugin() {
  static const ServicePlugin& plugin = load_service_plugin();
  return plugin;
}

}  // namespace credent
