#include "kernels/cuda/graph.hpp"

#include <cstring>

namespace credent::kernels::gpu {

Graph::Graph(Stream& stream, const Exchange& exchange) : stream_(stream), exchange_(exchange) {
  void* pinned = nullptr;
  check(cudaMallocHost(&pinned, exchange.input_bytes + exchange.output_bytes), "pinning memory");
  pinned_.reset(pinned);
  capturing_ = create_stream();
  // Stream itself refuses what cannot be recorded. The relaxed mode restricts no other thread, and
  // lets a launcher from elsewhere start its own runtime.
  check(cudaStreamBeginCapture(capturing_.get(), cudaStreamCaptureModeRelaxed), "recording");
  check(cudaMemcpyAsync(exchange.input, pinned, exchange.input_bytes, cudaMemcpyHostToDevice,
                        capturing_.get()),
        "recording");
  stream_.divert(capturing_.get());
}

Graph::~Graph() {
  Owner<cudaGraph_t> abandoned{nullptr, cudaGraphDestroy};
  if (capturing_ && end_capture(abandoned) != cudaSuccess) cudaGetLastError();
}

void* Graph::pinned_output() const {
  return static_cast<char*>(pinned_.get()) + exchange_.input_bytes;
}

cudaError_t Graph::end_capture(Owner<cudaGraph_t>& graph) {
  stream_.divert(nullptr);
  cudaGraph_t captured = nullptr;
  const cudaError_t status = cudaStreamEndCapture(capturing_.get(), &captured);
  graph.reset(captured);
  capturing_.reset();
  return status;
}

void Graph::finish() {
  check(cudaMemcpyAsync(pinned_output(), exchange_.output, exchange_.output_bytes,
                        cudaMemcpyDeviceToHost, capturing_.get()),
        "recording");
  Owner<cudaGraph_t> graph{nullptr, cudaGraphDestroy};
  check(end_capture(graph), "recording");
  cudaGraphExec_t executable = nullptr;
  check(cudaGraphInstantiateWithFlags(&executable, graph.get(), 0), "recording");
  executable_.reset(executable);
}

void Graph::replay(const void* input, void* output) {
  std::memcpy(pinned_.get(), input, exchange_.input_bytes);
  check(cudaGraphLaunch(executable_.get(), stream_.handle()), "launching a graph");
  stream_.synchronise();
  std::memcpy(output, pinned_output(), exchange_.output_bytes);
}

}  // namespace credent::kernels::gpu
