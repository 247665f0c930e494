#pragma once

// The interface between the program and a CUDA plug-in. Only C types cross it, and no exceptions.

#include <cstddef>
#include <cstdint>

#include "kernels/device.hpp"

namespace credent::kernels {

/// Raise it with any change to this table, or to the layout or meaning of a kernel's arguments.
inline constexpr std::uint32_t plugin_version = 5;

extern "C" {

/// Code compiled elsewhere, possibly with a CUDA runtime of its own. It enqueues kernels on
/// `stream`, a cudaStream_t of device 0's primary context, and returns a cudaError_t.
using ExternalLauncher = int (*)(void* stream, const void* args);

/// Null on success. Otherwise a message, valid until the calling thread's next failure.
using PluginError = const char*;

/// One entry for each member of `Device`, with the same meaning. All are thread-safe.
struct Plugin {
  /// These two stay first in every version.
  std::uint32_t version;
  std::uint32_t kernel_hash;

  PluginError (*open)(void** gpu);
  void (*close)(void* gpu);
  const char* (*name)(void* gpu);

  PluginError (*allocate)(void* gpu, std::size_t bytes, void** memory);
  void (*release)(void* gpu, void* memory);
  PluginError (*copy_in)(void* gpu, void* device, const void* host, std::size_t bytes);
  PluginError (*copy_out)(void* gpu, void* host, const void* device, std::size_t bytes);
  PluginError (*copy_within)(void* gpu, void* target, const void* source, std::size_t bytes);
  PluginError (*synchronise)(void* gpu);

  /// Until `end_recording`, the calling thread's launches go into the graph.
  PluginError (*begin_recording)(void* gpu, const Exchange* exchange, void** graph);
  PluginError (*end_recording)(void* gpu, void* graph);
  PluginError (*replay)(void* gpu, void* graph, const void* input, void* output);
  /// Also abandons a recording that has not ended.
  void (*release_graph)(void* gpu, void* graph);

  PluginError (*launch)(void* gpu, int kernel, const void* args);
  PluginError (*launch_external)(void* gpu, ExternalLauncher launcher, const void* args);

  PluginError (*sort_by_key)(void* gpu, std::uint64_t* keys, std::int64_t* values,
                             std::int64_t count);
  PluginError (*inclusive_scan)(void* gpu, std::uint64_t* values, std::int64_t count);
  PluginError (*multiply)(void* gpu, const Product* product);
  PluginError (*cholesky)(void* gpu, double* matrix, std::int64_t size, bool* positive_definite);
};

/// What a plug-in exports.
[[gnu::visibility("default")]] const Plugin* credent_plugin();
}

}  // namespace credent::kernels
