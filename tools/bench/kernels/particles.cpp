#include "kernels/args/particles.hpp"

#include <cstdint>

#include "tools/bench/kernels/cases.hpp"

namespace credent::bench {
namespace {

using kernels::particle_tile;

std::int64_t particle_count(std::int64_t rows) { return kernels::padded(rows, particle_tile); }

/// Particles of the problem's dimension with uneven weights, taken through each kernel in turn so
/// that every one finds its input.
struct ParticleChain {
  kernels::WeighTiles<float> weigh;
  kernels::ScanTiles<double> scan;
  kernels::TotalTiles<double> total;
  kernels::PlanSlots<double> plan;
  kernels::ResampleSystematic<float> systematic;
  kernels::SplitWeights<double> split;
  kernels::ResampleAtRandom<double> at_random;
  kernels::MoveParticles<float> move;
};

template <class U, class T>
U* filled(Workload<T>& work, const Eigen::Matrix<U, Eigen::Dynamic, 1>& values) {
  U* memory = reinterpret_cast<U*>(work.allocate(values.size() * sizeof(U) / sizeof(T) + 1));
  work.device().copy_in(memory, values.data(), values.size() * sizeof(U));
  return memory;
}

template <class U, class T>
U* zeros(Workload<T>& work, std::int64_t count) {
  using Bytes = Eigen::Matrix<std::uint8_t, Eigen::Dynamic, 1>;
  return reinterpret_cast<U*>(filled<std::uint8_t>(work, Bytes::Zero(count * sizeof(U))));
}

template <class T>
ParticleChain particle_chain(Workload<T>& work) {
  const int d = work.dimension();
  const std::int64_t count = particle_count(work.rows().count);
  const std::int64_t tiles = count / particle_tile;
  const int fields = kernels::WeightFields{d}.size(false);
  const auto* key = zeros<kernels::NoiseKey>(work, 1);
  float* source = filled<float>(work, Eigen::VectorXf::Random(d * count));
  const kernels::ParticleRange target{zeros<float>(work, d * count), count, 0, count, d, 0};
  const kernels::Ladder ladder{zeros<std::uint32_t>(work, count),
                               zeros<std::uint64_t>(work, tiles + 1), tiles};
  const kernels::TileFields tile_fields{zeros<float>(work, fields * tiles), tiles};

  ParticleChain chain{};
  chain.weigh = {{source, count, 0, count, d, 0},
                 count,
                 filled<float>(work, 3 * Eigen::VectorXf::Random(count)),
                 zeros<float>(work, 1 + d),
                 false,
                 zeros<float>(work, count),
                 ladder.running,
                 tile_fields};
  chain.scan = {ladder, tile_fields.values, zeros<double>(work, tiles),
                zeros<std::int64_t>(work, 1)};
  chain.total = {
      tile_fields, tiles, d, 0, chain.scan.factors, chain.scan.best, zeros<double>(work, fields)};
  chain.plan = {ladder, count, zeros<double>(work, 1), zeros<kernels::TileSlots>(work, tiles + 1)};
  chain.systematic = {target, source, ladder, chain.plan.out};
  chain.split = {ladder, count, zeros<std::uint32_t>(work, 2 * count)};
  chain.at_random = {target, source, ladder, count, kernels::SlotRule::multinomial, key};
  chain.move = {target, zeros<float>(work, 2 * d + 2 * d * d), key};
  work.device().run(chain.weigh);
  work.device().run(chain.scan);
  work.device().run(chain.plan);
  return chain;
}

}  // namespace

template <auto Kernel>
struct OverParticles {
  static std::int64_t items(const Problem& problem) { return particle_count(problem.rows); }
  template <class T>
  static auto args(Workload<T>& work) {
    return particle_chain(work).*Kernel;
  }
};

template <>
struct Case<kernels::WeighTiles> : OverParticles<&ParticleChain::weigh> {
  static constexpr const char* name = "WeighTiles";
};

template <>
struct Case<kernels::ScanTiles> : OverParticles<&ParticleChain::scan> {
  static constexpr const char* name = "ScanTiles";
};

template <>
struct Case<kernels::TotalTiles> : OverParticles<&ParticleChain::total> {
  static constexpr const char* name = "TotalTiles";
};

template <>
struct Case<kernels::PlanSlots> : OverParticles<&ParticleChain::plan> {
  static constexpr const char* name = "PlanSlots";
};

template <>
struct Case<kernels::ResampleSystematic> : OverParticles<&ParticleChain::systematic> {
  static constexpr const char* name = "ResampleSystematic";
};

template <>
struct Case<kernels::SplitWeights> : OverParticles<&ParticleChain::split> {
  static constexpr const char* name = "SplitWeights";
};

template <>
struct Case<kernels::ResampleAtRandom> : OverParticles<&ParticleChain::at_random> {
  static constexpr const char* name = "ResampleAtRandom";
};

template <>
struct Case<kernels::MoveParticles> : OverParticles<&ParticleChain::move> {
  static constexpr const char* name = "MoveParticles";
};

template std::vector<KernelCase> family_cases<kernels::ParticleKernels>();

}  // namespace credent::bench
