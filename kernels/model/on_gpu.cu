// Compiled once for each model.

#include <cuda_runtime.h>

#include "kernels/model/stages.hpp"

namespace credent::kernels::CREDENT_TARGET::CREDENT_MODEL_NAME {
namespace {

constexpr int block_size = 128;
static_assert(particle_tile % (block_size * Pack<>::size) == 0);

template <int Stage>
__global__ void __launch_bounds__(block_size) model_kernel(ParticlePass pass) {
  const std::int64_t pack = std::int64_t{blockIdx.x} * block_size + threadIdx.x;
  run_pack<Stage, Pack<>>(pass, static_cast<const double*>(pass.constants), *pass.key,
                          pass.first + pack_item<Pack<>>(pack));
}

}  // namespace

int enqueue(void* stream, const void* launch) {
  const ModelLaunch& wanted = *static_cast<const ModelLaunch*>(launch);
  cudaLaunchConfig_t config{};
  config.gridDim = {static_cast<unsigned>(wanted.pass.count / (block_size * Pack<>::size)), 1, 1};
  config.blockDim = {block_size, 1, 1};
  config.stream = static_cast<cudaStream_t>(stream);
  cudaError_t status = cudaErrorInvalidValue;
  with_stage(wanted.stage, [&](auto number) {
    status = cudaLaunchKernelEx(&config, model_kernel<decltype(number)::value>, wanted.pass);
  });
  return status;
}

}  // namespace credent::kernels::CREDENT_TARGET::CREDENT_MODEL_NAME
