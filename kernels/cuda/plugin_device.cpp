#include "kernels/cuda/plugin_device.hpp"
#include "kernels/args/all.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include "credent/core/error.hpp"

namespace credent::kernels {
namespace {

/// The library stays loaded, since the CUDA runtime inside it has threads and exit handlers.
const Plugin& load(const std::string& path) {
  // Without a slash, dlopen would search the library path instead of the working directory.
  const std::string file = path.find('/') == std::string::npos ? "./" + path : path;
  void* library = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) {
    throw DeviceError(fmt::format("cannot load the CUDA plug-in: {}", dlerror()));
  }
  const auto entry = reinterpret_cast<decltype(&credent_plugin)>(dlsym(library, "credent_plugin"));
  if (entry == nullptr) throw DeviceError(fmt::format("{} is not a credent plug-in", path));
  const Plugin& plugin = *entry();
  if (plugin.version != plugin_version || plugin.kernel_hash != plugin_kernel_hash) {
    throw DeviceError(fmt::format(
        "{} belongs to another version of credent (interface {}.{:x}, not {}.{:x}); rebuild it",
        path, plugin.version, plugin.kernel_hash, plugin_version, plugin_kernel_hash));
  }
  return plugin;
}

}  // namespace

PluginDevice::PluginDevice(const std::string& path) : plugin_(load(path)) {
  check(plugin_.open(&gpu_));
}

void PluginDevice::check(PluginError error) {
  if (error != nullptr) throw DeviceError(error);
}

void* PluginDevice::allocate(std::size_t bytes) {
  void* memory = nullptr;
  check(plugin_.allocate(gpu_, bytes, &memory));
  return memory;
}

class PluginDevice::Graph final : public Recording {
 public:
  Graph(PluginDevice& device, const Exchange& exchange) : device_(device) {
    check(device_.plugin_.begin_recording(device_.gpu_, &exchange, &graph_));
  }
  Graph(const Graph&) = delete;
  Graph& operator=(const Graph&) = delete;
  ~Graph() override { device_.plugin_.release_graph(device_.gpu_, graph_); }

  void finish() { check(device_.plugin_.end_recording(device_.gpu_, graph_)); }
  void replay(const void* input, void* output) override {
    check(device_.plugin_.replay(device_.gpu_, graph_, input, output));
  }

 private:
  PluginDevice& device_;
  void* graph_ = nullptr;
};

std::unique_ptr<Recording> PluginDevice::record(const Exchange& exchange,
                                                const std::function<void()>& work) {
  auto graph = std::make_unique<Graph>(*this, exchange);
  work();
  graph->finish();
  return graph;
}

bool PluginDevice::cholesky(double* matrix, std::int64_t size) {
  bool positive_definite = false;
  check(plugin_.cholesky(gpu_, matrix, size, &positive_definite));
  return positive_definite;
}

}  // namespace credent::kernels
