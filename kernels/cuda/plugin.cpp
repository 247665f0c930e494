// The plug-in's side of the interface.

#include "kernels/cuda/plugin.hpp"
#include "kernels/args/all.hpp"

#include <array>
#include <cstdio>

#include "credent/core/error.hpp"
#include "kernels/cuda/dense.hpp"
#include "kernels/cuda/graph.hpp"
#include "kernels/cuda/launch.hpp"
#include "kernels/cuda/sort_scan.hpp"
#include "kernels/cuda/totals.hpp"

namespace credent::kernels::gpu {
namespace {

struct Gpu {
  Stream stream;
  Dense dense{stream};

  Gpu() {
    const cudaError_t status = probe_kernels();
    if (status == cudaErrorNoKernelImageForDevice || status == cudaErrorInvalidDeviceFunction ||
        status == cudaErrorUnsupportedPtxVersion) {
      cudaGetLastError();
      throw DeviceError("the plug-in has no kernels for " + stream.name() + " (" +
                        cudaGetErrorString(status) + "); add its compute capability, " +
                        stream.compute_capability() +
                        ", to CREDENT_CUDA_ARCHITECTURES and rebuild");
    }
    check(status, "loading the kernels");
  }
};

/// No string, since a static Context is closed after its thread's objects have been destroyed.
PluginError kept(const char* text) {
  thread_local std::array<char, 4096> message;
  std::snprintf(message.data(), message.size(), "%s", text);
  return message.data();
}

template <class Work>
PluginError guarded(const Work& work) noexcept {
  try {
    work();
    return nullptr;
  } catch (const std::exception& error) {
    return kept(error.what());
  }
}

template <class Work>
PluginError on(void* gpu, const Work& work) noexcept {
  return guarded([&] {
    const Selection selection;
    work(*static_cast<Gpu*>(gpu));
  });
}

/// Also where the GPU has failed and cannot be selected.
template <class T>
void destroy(void* object) {
  std::unique_ptr<T> owner(static_cast<T*>(object));
  guarded([&] {
    const Selection selection;
    owner.reset();
  });
}

PluginError open(void** gpu) {
  return guarded([&] {
    require_driver_and_gpu();
    const Selection selection;
    *gpu = new Gpu;
  });
}

PluginError synchronise(void* gpu) {
  return on(gpu, [](Gpu& g) { g.stream.synchronise(); });
}

void close(void* gpu) {
  synchronise(gpu);
  destroy<Gpu>(gpu);
}

const char* name(void* gpu) { return static_cast<Gpu*>(gpu)->stream.name().c_str(); }

PluginError allocate(void* gpu, std::size_t bytes, void** memory) {
  return on(gpu, [&](Gpu& g) { *memory = g.stream.allocate(bytes); });
}

void release(void* gpu, void* memory) {
  on(gpu, [&](Gpu& g) { g.stream.release(memory); });
}

template <cudaMemcpyKind Kind>
PluginError copy(void* gpu, void* target, const void* source, std::size_t bytes) {
  return on(gpu, [&](Gpu& g) { g.stream.copy(target, source, bytes, Kind); });
}

PluginError begin_recording(void* gpu, const Exchange* exchange, void** graph) {
  return on(gpu, [&](Gpu& g) { *graph = new Graph(g.stream, *exchange); });
}

PluginError end_recording(void* gpu, void* graph) {
  return on(gpu, [&](Gpu&) { static_cast<Graph*>(graph)->finish(); });
}

PluginError replay(void* gpu, void* graph, const void* input, void* output) {
  return on(gpu, [&](Gpu&) { static_cast<Graph*>(graph)->replay(input, output); });
}

void release_graph(void* /*gpu*/, void* graph) { destroy<Graph>(graph); }

template <class Wanted, template <class> class Kernel, class T>
constexpr bool computes_in(const Kernel<T>* /*unused*/) {
  return std::is_same_v<T, Wanted>;
}

template <class Family, class T, class... Args>
void launch_in(List<Args...> /*unused*/, Stream& stream, int kernel, const void* args) {
  if constexpr ((computes_in<T>(static_cast<const Args*>(nullptr)) || ...)) {
    if (!in_family<Family>(kernel)) return;
    launch_if<Family, T, true>(stream, kernel, args);
    launch_if<Family, T, false>(stream, kernel, args);
  }
}

template <class... Family>
void select_family(List<Family...> /*unused*/, Stream& stream, int kernel, const void* args) {
  (launch_in<Family, float>(typename Family::Kernels{}, stream, kernel, args), ...);
  (launch_in<Family, double>(typename Family::Kernels{}, stream, kernel, args), ...);
}

PluginError launch_kernel(void* gpu, int kernel, const void* args) {
  return on(gpu, [&](Gpu& g) { select_family(Families{}, g.stream, kernel, args); });
}

PluginError launch_external(void* gpu, ExternalLauncher launcher, const void* args) {
  return on(gpu, [&](Gpu& g) {
    check(static_cast<cudaError_t>(launcher(g.stream.handle(), args)),
          "running an external launcher");
  });
}

PluginError sort(void* gpu, std::uint64_t* keys, std::int64_t* values, std::int64_t count) {
  return on(gpu, [&](Gpu& g) { sort_by_key(g.stream, keys, values, count); });
}

PluginError scan(void* gpu, std::uint64_t* values, std::int64_t count) {
  return on(gpu, [&](Gpu& g) { inclusive_scan(g.stream, values, count); });
}

PluginError multiply(void* gpu, const Product* product) {
  return on(gpu, [&](Gpu& g) { g.dense.multiply(*product); });
}

PluginError cholesky(void* gpu, double* matrix, std::int64_t size, bool* positive_definite) {
  return on(gpu, [&](Gpu& g) { *positive_definite = g.dense.cholesky(matrix, size); });
}

constexpr Plugin table{.version = plugin_version,
                       .kernel_hash = plugin_kernel_hash,
                       .open = open,
                       .close = close,
                       .name = name,
                       .allocate = allocate,
                       .release = release,
                       .copy_in = copy<cudaMemcpyHostToDevice>,
                       .copy_out = copy<cudaMemcpyDeviceToHost>,
                       .copy_within = copy<cudaMemcpyDeviceToDevice>,
                       .synchronise = synchronise,
                       .begin_recording = begin_recording,
                       .end_recording = end_recording,
                       .replay = replay,
                       .release_graph = release_graph,
                       .launch = launch_kernel,
                       .launch_external = launch_external,
                       .sort_by_key = sort,
                       .inclusive_scan = scan,
                       .multiply = multiply,
                       .cholesky = cholesky};

}  // namespace
}  // namespace credent::kernels::gpu

const credent::kernels::Plugin* credent::kernels::credent_plugin() { return &gpu::table; }
