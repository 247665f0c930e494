// Compiled once for each model and instruction set.

#include "kernels/model/stages.hpp"

namespace credent::kernels::CREDENT_TARGET::CREDENT_MODEL_NAME {
namespace {

constexpr int outputs_of(int stage) { return stage < 0 ? 0 : Model::outputs[stage]; }

template <int Stage>
void run_stage(const ParticlePass pass) {
  // Two calls of the generator in flight hide its latency; a larger state makes several anyway.
  using V = Pack<Model::states <= 4 && Stage == transition_stage ? 2 : 1>;
  // Local copies cannot alias the stores, so what all particles share is computed before the loop.
  constexpr int count = first_measured + outputs_of(Stage);
  double constants[count];
  __builtin_memcpy(constants, pass.constants, sizeof(constants));
  const NoiseKey key = *pass.key;
  for (std::int64_t n = pass.first / V::size; n < (pass.first + pass.count) / V::size; ++n) {
    run_pack<Stage, V>(pass, constants, key, pack_item<V>(n));
  }
}

}  // namespace

void run(const ModelLaunch& launch) {
  with_stage(launch.stage, [&](auto stage) { run_stage<decltype(stage)::value>(launch.pass); });
}

}  // namespace credent::kernels::CREDENT_TARGET::CREDENT_MODEL_NAME
