#include "kernels/cuda/discovery.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include <fstream>
#include <span>

#include "credent/core/error.hpp"
#include "kernels/cuda/plugin_device.hpp"

namespace credent::kernels {
namespace {

namespace fs = std::filesystem;

std::string first_word(const fs::path& file) {
  std::string word;
  std::ifstream(file) >> word;
  return word;
}

bool gpu_installed(const fs::path& root) {
  std::error_code unreadable;
  // The driver's marks: on a PC, on a Jetson (two generations) and under WSL.
  for (const char* mark :
       {"dev/nvidiactl", "dev/nvgpu", "dev/nvhost-gpu", "usr/lib/wsl/lib/libcuda.so.1"}) {
    if (fs::exists(root / mark, unreadable)) return true;
  }
  // A card without a driver still shows on the bus, as one of NVIDIA's display controllers.
  for (fs::directory_iterator slot(root / "sys/bus/pci/devices", unreadable), end; slot != end;
       slot.increment(unreadable)) {
    if (first_word(slot->path() / "vendor") == "0x10de" &&
        first_word(slot->path() / "class").starts_with("0x03")) {
      return true;
    }
  }
  return false;
}

/// Inside a shared library, such as the Python module, the program is somebody else's.
fs::path installed_prefix(const fs::path& program) {
  std::error_code unreadable;
  Dl_info own{};
  if (dladdr(reinterpret_cast<const void*>(&installed_prefix), &own) != 0 &&
      fs::path(own.dli_fname).extension() == ".so") {
    return fs::absolute(own.dli_fname, unreadable).parent_path();
  }
  return fs::canonical(program, unreadable).parent_path().parent_path();
}

std::string installed_plugin(const Machine& machine) {
  constexpr const char* name = "libcredent_cuda.so";
  std::error_code unreadable;
  const fs::path prefix = installed_prefix(machine.program);
  const fs::path own = prefix / "lib" / name;
  if (!prefix.empty() && fs::exists(own, unreadable)) return own;
  // find_package(credent) adds the prefix's lib to these for a program that is installed elsewhere.
  for (const fs::path& folder : machine.library_folders) {
    if (folder.is_absolute() && fs::exists(folder / name, unreadable)) return folder / name;
  }
  throw DeviceError(
      fmt::format("this build has no CUDA plug-in ({}, or on the library path); install the CUDA "
                  "toolkit, 12.6 or later, and rebuild",
                  own.string()));
}

}  // namespace

std::vector<fs::path> loader_folders() {
  Dl_info symbol{};
  void* object = nullptr;
  Dl_serinfo size{};
  if (dladdr1(reinterpret_cast<void*>(&loader_folders), &symbol, &object, RTLD_DL_LINKMAP) == 0 ||
      dlinfo(object, RTLD_DI_SERINFOSIZE, &size) != 0) {
    return {};
  }
  // The entries and their text follow the first element, which says how much room there is.
  std::vector<Dl_serinfo> room(size.dls_size / sizeof(size) + 1, size);
  if (dlinfo(object, RTLD_DI_SERINFO, room.data()) != 0) return {};
  std::vector<fs::path> folders;
  for (const Dl_serpath& entry : std::span(&room[0].dls_serpath[0], size.dls_cnt)) {
    folders.emplace_back(entry.dls_name);
  }
  return folders;
}

GpuSearch find_gpu(const std::string& plugin, const Machine& machine) {
  if (plugin.empty() && !gpu_installed(machine.root)) {
    return {.problem = "no NVIDIA GPU is installed", .expected = false};
  }
  try {
    return {std::make_unique<PluginDevice>(plugin.empty() ? installed_plugin(machine) : plugin)};
  } catch (const DeviceError& error) {
    return {.problem = error.what()};
  }
}

}  // namespace credent::kernels
