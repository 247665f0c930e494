#pragma once

#include "kernels/cuda/stream.hpp"
#include "kernels/device.hpp"

namespace credent::kernels::gpu {

/// A CUDA graph of a copy in, launches, and a copy out, through pinned memory of its own.
class Graph {
 public:
  /// From here to `finish`, what the calling thread launches on `stream` is recorded instead.
  Graph(Stream& stream, const Exchange& exchange);
  Graph(const Graph&) = delete;
  Graph& operator=(const Graph&) = delete;
  ~Graph();

  void finish();
  /// Runs in order with the stream's other work, and waits.
  void replay(const void* input, void* output);

 private:
  [[nodiscard]] void* pinned_output() const;
  cudaError_t end_capture(Owner<cudaGraph_t>& graph);

  Stream& stream_;
  Exchange exchange_;
  Owner<void*> pinned_{nullptr, cudaFreeHost};
  /// Null once the recording has ended.
  Owner<cudaStream_t> capturing_{nullptr, cudaStreamDestroy};
  Owner<cudaGraphExec_t> executable_{nullptr, cudaGraphExecDestroy};
};

}  // namespace credent::kernels::gpu
