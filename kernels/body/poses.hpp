#pragma once

// Where a robot's particles start, and how they move.

#include <cstdint>

#include "kernels/args/poses.hpp"
#include "kernels/body/lane_maths.hpp"
#include "kernels/body/particle_pack.hpp"
#include "kernels/body/shape.hpp"

namespace credent::kernels::CREDENT_TARGET {

using PoseShape = Shape<pose_states, true, false>;

/// A map over packs of particles. `Own::on_pack(args, item)` does the work.
template <class Own>
struct PoseBody {
  static constexpr Pattern pattern = Pattern::map;
  static constexpr int parts = Pack<>::parts;

  template <class Args>
  static Extent extent(const Args& args) {
    return {1, args.pass.count, pose_states, false, 1};
  }

  template <class V, class Args>
  CREDENT_FN static void apply(const Args& args, PoseShape /*shape*/, int /*outer*/,
                               std::int64_t item) {
    Own::on_pack(args, args.pass.first + pack_item<V>(item / V::size));
  }
};

/// One pack of particles, and the frame of each.
struct PosePack {
  using V = Pack<>;
  V x;
  V y;
  V heading;
  V sine;
  V cosine;

  CREDENT_FN PosePack(const ParticlePass& pass, std::int64_t item)
      : x(load_pack<V>(pass.states + item)),
        y(load_pack<V>(pass.states + pass.stride + item)),
        heading(load_pack<V>(pass.states + 2 * pass.stride + item)) {
    sincos(heading, sine, cosine);
  }

  /// Of a point that is given in the particle's frame.
  CREDENT_FN V x_of(const V& ahead, const V& left) const {
    return fma(cosine, ahead, fma(sine, -left, x));
  }
  CREDENT_FN V y_of(const V& ahead, const V& left) const {
    return fma(sine, ahead, fma(cosine, left, y));
  }
};

CREDENT_FN void store_poses(const Pack<> (&states)[pose_states], const ParticlePass& pass,
                            std::int64_t item) {
  CREDENT_UNROLL
  for (int i = 0; i < pose_states; ++i) store_pack(states[i], pass.states + i * pass.stride + item);
}

/// Adds the Gaussian's deviations from its mean to the first three states.
CREDENT_FN void add_pose_noise(const PoseGaussian& gaussian, const PackNoise<Pack<>>& noise,
                               Pack<> (&states)[pose_states]) {
  CREDENT_UNROLL_ON_GPU
  for (int j = 0; j < 3; ++j) {
    const Pack<> z = noise.normal(j);
    CREDENT_UNROLL
    for (int i = 0; i < 3; ++i) states[i] = fma(z, gaussian.factor[i][j], states[i]);
  }
}

template <>
struct Body<ScatterPoses<float>> : PoseBody<Body<ScatterPoses<float>>> {
  using V = Pack<>;

  CREDENT_FN static void on_pack(const ScatterPoses<float>& args, std::int64_t item) {
    const auto& constants = *static_cast<const ScatterConstants*>(args.pass.constants);
    const PackNoise<V> noise(*args.pass.key, item);
    const float* mean = constants.pose.mean;
    V states[pose_states] = {mean[0], mean[1], mean[2], 1.0F};
    const std::uint64_t step = constants.cells_per_particle;
    if (step == 0) {
      add_pose_noise(constants.pose, noise, states);
    } else {
      alignas(16) float shifts[V::size];
      alignas(16) float columns[V::size];
      alignas(16) float rows[V::size];
      (noise.uniform(3) * 0x1p23F).store(shifts);
      CREDENT_UNROLL_ON_GPU
      for (int lane = 0; lane < V::size; ++lane) {
        const std::uint64_t particle = item + lane / V::Part::size * 16 + lane % V::Part::size;
        const std::uint64_t place =
            (particle * step + static_cast<std::uint32_t>(shifts[lane]) * (step >> 23)) >> 32;
        const std::uint32_t cell = args.cells[place < args.count ? place : args.count - 1];
        columns[lane] = static_cast<float>(cell & 0xffff);
        rows[lane] = static_cast<float>(cell >> 16);
      }
      states[0] = V::load(columns) + (noise.uniform(0) - 0.5F);
      states[1] = V::load(rows) + (noise.uniform(1) - 0.5F);
      states[2] = (noise.uniform(2) - 0.5F) * 6.28318531F;
    }
    store_poses(states, args.pass, item);
  }
};

template <>
struct Body<DrivePoses<float>> : PoseBody<Body<DrivePoses<float>>> {
  using V = Pack<>;

  CREDENT_FN static void on_pack(const DrivePoses<float>& args, std::int64_t item) {
    const ParticlePass& pass = args.pass;
    const auto& constants = *static_cast<const DriveConstants*>(pass.constants);
    const PackNoise<V> noise(*pass.key, item);
    const V chance = if_less(load_pack<V>(pass.states + 3 * pass.stride + item), 0.0F,
                             V(constants.keep_reversing), constants.start_reversing);
    const V sign = if_less(noise.uniform(3), chance, V(-1.0F), 1.0F);
    const float* mean = constants.step.mean;
    V step[pose_states] = {sign * mean[0], sign * mean[1], mean[2], sign};
    add_pose_noise(constants.step, noise, step);
    const PosePack from(pass, item);
    const V states[pose_states] = {from.x_of(step[0], step[1]), from.y_of(step[0], step[1]),
                                   wrap(from.heading + step[2]), sign};
    store_poses(states, pass, item);
  }
};

}  // namespace credent::kernels::CREDENT_TARGET
