#pragma once

// The particles' device memory, and the launches of one pass over them.

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "credent/filter/particle_options.hpp"
#include "credent/kernels/context.hpp"
#include "host/filter/particle_model.hpp"
#include "kernels/args/particles.hpp"
#include "kernels/device.hpp"

namespace credent {

/// The parameters of a pass's parts, as they go to the device: for each a `NoiseKey`, then its own.
class PassConstants {
 public:
  /// Where a part's key starts, in units of 16 bytes.
  using Place = std::optional<int>;

  explicit PassConstants(std::size_t bytes) : units_(bytes / sizeof(Unit) + 2 * most_parts) {}

  /// Adds a part, and returns the room for its `bytes`.
  void* add(Place& place, const kernels::NoiseKey& key, std::size_t bytes) {
    place = used_;
    units_[used_].key = key;
    used_ += 1 + static_cast<int>((bytes + sizeof(Unit) - 1) / sizeof(Unit));
    return &units_[*place + 1];
  }
  /// Takes back the last part.
  void remove(Place& place) { used_ = std::exchange(place, std::nullopt).value_or(used_); }
  void clear() { used_ = 0; }

  [[nodiscard]] const void* data() const { return units_.data(); }
  [[nodiscard]] std::size_t bytes() const { return used_ * sizeof(Unit); }
  [[nodiscard]] std::size_t capacity() const { return units_.size() * sizeof(Unit); }

 private:
  struct alignas(16) Unit {
    kernels::NoiseKey key;
  };
  static constexpr std::size_t most_parts = 8;

  std::vector<Unit> units_;
  int used_ = 0;
};

/// All that fixes a pass's launches. Its parts run in this order, each if it has a place.
struct Pass {
  using Place = PassConstants::Place;

  /// After any resampling: how many particles there are, and which copy of the states holds them.
  std::int64_t count = 0;
  int states = 0;
  /// Which copy of the weights is the latest, and whether it still applies or all are equal.
  int weights = 0;
  bool weighted = false;

  /// From the other copy of the states. Its parameter is the shift of `PlanSlots`.
  Place resample;
  Resampling scheme = Resampling::systematic;
  std::int64_t source_count = 0;
  /// The `numbers` of `MoveParticles`, without and with noise.
  Place recentre;
  Place jitter;
  /// The prior or the transition.
  Place move;
  const ParticleStage* mover = nullptr;
  /// The `levels` of `WeighTiles`, to sum up the particles as they then are.
  Place summarise;
  /// The same for the weights times the sensor's likelihoods, if any, which go to the other copy.
  Place weigh;
  Place sense;
  const ParticleStage* sensor = nullptr;

  bool operator==(const Pass&) const = default;
};

class ParticleStore {
 public:
  ParticleStore(Context& context, int dimension, std::uint64_t angles, std::int64_t capacity,
                std::size_t constant_bytes);

  /// Allocates nothing, except for the first residual resampling, and on a GPU the first time that
  /// it meets this `pass`.
  void run(const Pass& pass, const PassConstants& constants);
  /// The `WeightFields` from the last pass's `summarise` and `weigh`.
  [[nodiscard]] const double* summarised() const { return totals_.data() + fields_; }
  [[nodiscard]] const double* weighed() const { return totals_.data(); }

  /// Takes over all that `next`, which has not yet run, would read in `other`.
  void copy(const ParticleStore& other, const Pass& next);

  /// One column for each state, or for as many of the first as `states` has room for.
  [[nodiscard]] Eigen::MatrixXf download_states(const Pass& pass) const;
  void download_states(const Pass& pass, Eigen::Ref<Eigen::MatrixXf> states) const;
  [[nodiscard]] Eigen::VectorXf download_log_weights(const Pass& pass) const;
  void upload_states(const Pass& pass, const Eigen::MatrixXf& states);

 private:
  struct LadderMemory {
    LadderMemory(kernels::Device& device, std::int64_t tiles);
    [[nodiscard]] kernels::Ladder of(std::int64_t tiles) const;

    kernels::Buffer<std::uint32_t> running;
    kernels::Buffer<std::uint64_t> starts;
  };

  void launch(const Pass& pass);
  void plan_resampling(const Pass& pass);
  void launch_range(const Pass& pass, std::int64_t first, std::int64_t count);
  void launch_totals(const Pass& pass, bool weighed);

  [[nodiscard]] const kernels::NoiseKey* key_at(const Pass::Place& place) const;
  template <class T>
  [[nodiscard]] const T* parameters_at(const Pass::Place& place) const;
  [[nodiscard]] kernels::TileFields tile_fields(bool weighed) const;

  Context& context_;
  kernels::Device& device_;
  bool records_;
  int dimension_;
  std::uint64_t angles_;
  int fields_;
  std::int64_t tiles_;
  std::int64_t stride_;

  std::array<kernels::Buffer<float>, 2> states_;
  std::array<kernels::Buffer<float>, 2> log_weights_;
  std::array<LadderMemory, 2> ladders_;
  /// For residual resampling.
  std::optional<LadderMemory> split_;
  kernels::Buffer<kernels::TileSlots> plan_;
  kernels::Buffer<float> tile_fields_;
  kernels::Buffer<double> factors_;
  kernels::Buffer<std::int64_t> best_;
  kernels::Buffer<std::byte> constants_;
  kernels::Buffer<double> device_totals_;
  std::vector<double> totals_;
  std::vector<std::pair<Pass, std::unique_ptr<kernels::Recording>>> recordings_;
};

}  // namespace credent
