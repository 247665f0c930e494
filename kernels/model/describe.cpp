// Compiled once for each model, with the flags of the narrowest instruction set.

#include "kernels/model/stages.hpp"

#define CREDENT_TEXT_OF(name) #name
#define CREDENT_NAME_OF(name) CREDENT_TEXT_OF(name)

#if defined(__aarch64__)
#define CREDENT_FOR_EACH_SET(action) action(neon)
#else
#define CREDENT_FOR_EACH_SET(action) action(avx512) action(avx2) action(sse2)
#endif

#define CREDENT_DECLARE_RUN(set)                        \
  namespace credent::kernels::set::CREDENT_MODEL_NAME { \
  void run(const ModelLaunch& launch);                  \
  }
CREDENT_FOR_EACH_SET(CREDENT_DECLARE_RUN)

namespace credent::kernels::gpu::CREDENT_MODEL_NAME {
int enqueue(void* stream, const void* launch);
}

namespace credent::kernels::CREDENT_TARGET::CREDENT_MODEL_NAME {
namespace {

static_assert(Model::states >= 1 && Model::states <= 64, "a model has from 1 to 64 states");
static_assert(Model::values >= 0);

/// The compiler drops the work on offsets, whose results nothing reads.
void advance(int stage, const double* constants, long double* origin) {
  Value<Pack<>, long double> x[Model::states];
  CREDENT_UNROLL
  for (int i = 0; i < Model::states; ++i) x[i] = {constants[i], 0, 0.0F};
  stage == prior_stage ? move<prior_stage>(x, constants, {}, 0)
                       : move<transition_stage>(x, constants, {}, 0);
  CREDENT_UNROLL
  for (int i = 0; i < Model::states; ++i) origin[i] = x[i].base();
}

#define CREDENT_LIST_RUN(set) {#set, kernels::set::CREDENT_MODEL_NAME::run},
constexpr CompiledModel::OnCpu on_cpu[] = {CREDENT_FOR_EACH_SET(CREDENT_LIST_RUN){}};

template <class M>
constexpr CompiledModel description() {
  CompiledModel model{.name = CREDENT_NAME_OF(CREDENT_MODEL_NAME),
                      .states = M::states,
                      .values = M::values,
                      .sensors = sensors,
                      .outputs = M::outputs,
                      .has_map = HasMap<M>,
                      .advance = advance,
                      .on_cpu = on_cpu};
  if constexpr (requires { M::angles; }) model.angles = M::angles;
  if constexpr (requires { M::log_peak(0, nullptr); }) {
    model.log_peak = [](int sensor, const double* values) { return M::log_peak(sensor, values); };
  }
#if defined(CREDENT_MODEL_ON_GPU)
  model.on_gpu = gpu::CREDENT_MODEL_NAME::enqueue;
#endif
  return model;
}

}  // namespace
}  // namespace credent::kernels::CREDENT_TARGET::CREDENT_MODEL_NAME

const credent::CompiledModel& CREDENT_MODEL_NAME() {
  namespace own = credent::kernels::CREDENT_TARGET::CREDENT_MODEL_NAME;
  static constexpr credent::CompiledModel model = own::description<own::Model>();
  return model;
}
