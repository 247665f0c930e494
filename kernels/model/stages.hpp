#pragma once

// Runs the model that the build names in CREDENT_MODEL_HEADER and CREDENT_MODEL_TYPE on one pack.

#include CREDENT_MODEL_HEADER
#include "kernels/body/particle_pack.hpp"
#include "kernels/model/compiled_model.hpp"
#include "kernels/model/value.hpp"

namespace credent::kernels::CREDENT_TARGET::CREDENT_MODEL_NAME {

using Model = ::CREDENT_MODEL_TYPE;

inline constexpr int sensors = sizeof(Model::outputs) / sizeof(int);
template <class M>
concept HasMap = requires(const Value<Pack<>>* x, const double* values) {
  M::log_map(x, values);
};
inline constexpr int first_value = 2 * Model::states;
inline constexpr int first_measured = first_value + Model::values;

template <class V, class Base>
struct Noise {
  PackNoise<V> source;

  CREDENT_FN Value<V, Base> normal(int draw) const { return Value<V, Base>(source.normal(draw)); }
  CREDENT_FN Value<V, Base> uniform(int draw) const { return Value<V, Base>(source.uniform(draw)); }
};

/// Fills `x` by the prior, or moves it by the transition.
template <int Stage, class V, class Base>
CREDENT_FN void move(Value<V, Base>* x, const double* constants, const NoiseKey& key,
                     std::int64_t item) {
  const Noise<V, Base> noise{PackNoise<V>(key, item)};
  if constexpr (Stage == prior_stage) {
    Model::prior(x, constants + first_value, noise);
  } else {
    Model::transition(x, constants + first_value, noise);
  }
}

template <int Stage, class V, class M = Model>
CREDENT_FN void run_pack(const ParticlePass& pass, const double* constants, const NoiseKey& key,
                         std::int64_t item) {
  Value<V> x[M::states];
  CREDENT_UNROLL
  for (int i = 0; i < M::states; ++i) {
    const float* offsets = pass.states + i * pass.stride + item;
    x[i] = {constants[i], constants[M::states + i],
            Stage == prior_stage ? V(0.0F) : load_pack<V>(offsets)};
  }
  if constexpr (Stage < map_stage) {
    move<Stage>(x, constants, key, item);
    CREDENT_UNROLL
    for (int i = 0; i < M::states; ++i)
      store_pack(x[i].offset(), pass.states + i * pass.stride + item);
  } else if constexpr (Stage == map_stage) {
    const Value<V> factor = M::log_map(x, constants + first_value);
    store_pack(factor.lanes(), pass.log_likelihoods + item);
  } else {
    const Value<V> likelihood =
        M::log_likelihood(Stage, x, constants + first_value, constants + first_measured);
    store_pack(likelihood.lanes(), pass.log_likelihoods + item);
  }
}

template <int Number>
struct StageNumber {
  static constexpr int value = Number;
};

/// Calls `action` with the `StageNumber` of `stage`, so that each stage is compiled on its own.
template <int Stage = prior_stage, class Action>
void with_stage(int stage, const Action& action) {
  if constexpr (Stage != map_stage || HasMap<Model>) {
    if (stage == Stage) return action(StageNumber<Stage>{});
  }
  if constexpr (Stage + 1 < sensors) with_stage<Stage + 1>(stage, action);
}

}  // namespace credent::kernels::CREDENT_TARGET::CREDENT_MODEL_NAME
