#include "host/filter/particles/store.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>

#include "credent/core/error.hpp"
#include "host/core/memory_use.hpp"

namespace credent {
namespace {

using kernels::particle_chunk;
using kernels::particle_tile;

/// A filter of fixed size needs a few for each sensor.
constexpr std::size_t most_recordings = 512;
/// Keeps the states of one particle in different sets of a cache.
constexpr int stride_skew = 64;

std::int64_t tiles_for(std::int64_t count) { return (count + particle_tile - 1) / particle_tile; }

/// The system would grant too much, and end the process once the particles reach it. A GPU refuses.
std::int64_t affordable_tiles(const Context& context, int dimension, std::int64_t capacity) {
  constexpr std::int64_t not_worth_asking = 1 << 26;
  // Two copies each of the states, the weights and their running sums.
  const std::int64_t bytes = capacity * 2 * (dimension + 2) * std::int64_t{sizeof(float)};
  if (bytes > not_worth_asking && context.device_kind() == "cpu" && bytes > offered_memory()) {
    throw InvalidArgument(fmt::format(
        "{} particles need {:.1f} GB of memory, but {:.1f} GB are free; use fewer", capacity,
        1e-9 * static_cast<double>(bytes), 1e-9 * static_cast<double>(offered_memory())));
  }
  return tiles_for(capacity);
}

kernels::SlotRule slot_rule(Resampling scheme) {
  if (scheme == Resampling::stratified) return kernels::SlotRule::stratified;
  return scheme == Resampling::residual ? kernels::SlotRule::residual
                                        : kernels::SlotRule::multinomial;
}

}  // namespace

ParticleStore::LadderMemory::LadderMemory(kernels::Device& device, std::int64_t tiles)
    : running(device, tiles * particle_tile), starts(device, tiles + 1) {}

kernels::Ladder ParticleStore::LadderMemory::of(std::int64_t tiles) const {
  return {running.data(), starts.data(), tiles};
}

ParticleStore::ParticleStore(Context& context, int dimension, std::uint64_t angles,
                             std::int64_t capacity, std::size_t constant_bytes)
    : context_(context),
      device_(context.device()),
      records_(context.device_kind() != "cpu"),
      dimension_(dimension),
      angles_(angles),
      fields_(kernels::WeightFields{dimension}.size(angles != 0)),
      tiles_(affordable_tiles(context, dimension, capacity)),
      stride_(tiles_ * particle_tile + stride_skew),
      states_{kernels::Buffer<float>(device_, dimension * stride_),
              kernels::Buffer<float>(device_, dimension * stride_)},
      log_weights_{kernels::Buffer<float>(device_, stride_),
                   kernels::Buffer<float>(device_, stride_)},
      ladders_{LadderMemory(device_, tiles_), LadderMemory(device_, tiles_)},
      plan_(device_, tiles_ + 1),
      tile_fields_(device_, 2 * tiles_ * fields_),
      factors_(device_, tiles_),
      best_(device_, 1),
      constants_(device_, constant_bytes),
      device_totals_(device_, std::size_t{2} * fields_),
      totals_(device_totals_.size()) {}

void ParticleStore::run(const Pass& pass, const PassConstants& constants) {
  if (pass.resample && pass.scheme == Resampling::residual && !split_) {
    split_.emplace(device_, 2 * tiles_);
  }
  const kernels::Exchange exchange{constants_.data(), constants.bytes(), device_totals_.data(),
                                   (pass.summarise ? 2 : 1) * sizeof(double) * fields_};
  if (!records_) {
    device_.copy_in(exchange.input, constants.data(), exchange.input_bytes);
    launch(pass);
    device_.copy_out(totals_.data(), exchange.output, exchange.output_bytes);
    return;
  }
  auto known = std::find_if(recordings_.begin(), recordings_.end(),
                            [&](const auto& entry) { return entry.first == pass; });
  if (known == recordings_.end()) {
    if (recordings_.size() == most_recordings) recordings_.clear();
    auto recording = device_.record(exchange, [&] { launch(pass); });
    known = recordings_.emplace(recordings_.end(), pass, std::move(recording));
  }
  known->second->replay(constants.data(), totals_.data());
}

void ParticleStore::launch(const Pass& pass) {
  if (pass.resample) plan_resampling(pass);
  const std::int64_t count = tiles_for(pass.count) * particle_tile;
  const auto in_chunks = [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t first = begin * particle_chunk; begin < end;
         ++begin, first += particle_chunk) {
      launch_range(pass, first, std::min<std::int64_t>(particle_chunk, count - first));
    }
  };
  if (records_) {
    launch_range(pass, 0, count);
  } else {
    context_.for_each((count + particle_chunk - 1) / particle_chunk, 2, std::cref(in_chunks));
  }
  if (pass.summarise) launch_totals(pass, false);
  if (pass.weigh) launch_totals(pass, true);
}

void ParticleStore::plan_resampling(const Pass& pass) {
  const kernels::Ladder ladder = ladders_[pass.weights].of(tiles_for(pass.source_count));
  if (pass.scheme == Resampling::systematic) {
    device_.run(kernels::PlanSlots<double>{ladder, pass.count, parameters_at<double>(pass.resample),
                                           plan_.data()});
  } else if (split_ && pass.scheme == Resampling::residual) {
    device_.run(kernels::SplitWeights<double>{ladder, pass.count, split_->running.data()});
    device_.run(kernels::ScanTiles<double>{split_->of(2 * ladder.tiles)});
  }
}

void ParticleStore::launch_range(const Pass& pass, std::int64_t first, std::int64_t count) {
  const kernels::ParticleRange range{
      states_[pass.states].data(), stride_, first, count, dimension_, angles_};
  if (pass.resample) {
    const float* source = states_[1 - pass.states].data();
    kernels::Ladder ladder = ladders_[pass.weights].of(tiles_for(pass.source_count));
    if (split_ && pass.scheme == Resampling::residual) ladder = split_->of(2 * ladder.tiles);
    if (pass.scheme == Resampling::systematic) {
      device_.run(kernels::ResampleSystematic<float>{range, source, ladder, plan_.data()});
    } else {
      device_.run(kernels::ResampleAtRandom<double>{range, source, ladder, pass.count,
                                                    slot_rule(pass.scheme), key_at(pass.resample)});
    }
  }
  if (pass.recentre) {
    device_.run(kernels::MoveParticles<float>{range, parameters_at<float>(pass.recentre), nullptr});
  }
  if (pass.jitter) {
    device_.run(kernels::MoveParticles<float>{range, parameters_at<float>(pass.jitter),
                                              key_at(pass.jitter)});
  }

  float* new_weights = log_weights_[1 - pass.weights].data();
  const float* old_weights = pass.weighted ? log_weights_[pass.weights].data() : nullptr;
  const auto run_stage = [&](const ParticleStage& stage, const Pass::Place& place) {
    stage.run({range.states, stride_, new_weights, first, count, key_at(place),
               parameters_at<void>(place)});
  };
  if (pass.move) run_stage(*pass.mover, pass.move);
  if (pass.summarise) {
    device_.run(kernels::WeighTiles<float>{range, pass.count, old_weights,
                                           parameters_at<float>(pass.summarise), false, nullptr,
                                           nullptr, tile_fields(false)});
  }
  if (pass.sense) run_stage(*pass.sensor, pass.sense);
  if (pass.weigh) {
    device_.run(kernels::WeighTiles<float>{
        range, pass.count, old_weights, parameters_at<float>(pass.weigh), pass.sense.has_value(),
        new_weights, ladders_[1 - pass.weights].running.data(), tile_fields(true)});
  }
}

void ParticleStore::launch_totals(const Pass& pass, bool weighed) {
  const std::int64_t tiles = tiles_for(pass.count);
  const kernels::TileFields fields = tile_fields(weighed);
  const kernels::Ladder ladder =
      weighed ? ladders_[1 - pass.weights].of(tiles) : kernels::Ladder{nullptr, nullptr, tiles};
  static_assert(kernels::WeightFields::peak == 0);
  device_.run(kernels::ScanTiles<double>{ladder, fields.values, factors_.data(), best_.data()});
  device_.run(kernels::TotalTiles<double>{fields, tiles, dimension_, angles_, factors_.data(),
                                          best_.data(),
                                          device_totals_.data() + (weighed ? 0 : fields_)});
}

const kernels::NoiseKey* ParticleStore::key_at(const Pass::Place& place) const {
  return reinterpret_cast<const kernels::NoiseKey*>(constants_.data()) + place.value_or(0);
}

template <class T>
const T* ParticleStore::parameters_at(const Pass::Place& place) const {
  return static_cast<const T*>(static_cast<const void*>(key_at(place) + 1));
}

kernels::TileFields ParticleStore::tile_fields(bool weighed) const {
  return {tile_fields_.data() + (weighed ? 0 : tiles_ * fields_), tiles_};
}

void ParticleStore::copy(const ParticleStore& other, const Pass& next) {
  const auto take = [&](auto& own, const auto& theirs) {
    device_.copy_within(own.data(), theirs.data(), own.size() * sizeof(*own.data()));
  };
  const int states = next.resample ? 1 - next.states : next.states;
  take(states_[states], other.states_[states]);
  if (next.weighted) take(log_weights_[next.weights], other.log_weights_[next.weights]);
  if (next.weighted || next.resample) {
    take(ladders_[next.weights].running, other.ladders_[next.weights].running);
    take(ladders_[next.weights].starts, other.ladders_[next.weights].starts);
  }
}

Eigen::MatrixXf ParticleStore::download_states(const Pass& pass) const {
  Eigen::MatrixXf states(pass.count, dimension_);
  download_states(pass, states);
  return states;
}

void ParticleStore::download_states(const Pass& pass, Eigen::Ref<Eigen::MatrixXf> states) const {
  for (int i = 0; i < states.cols(); ++i) {
    states_[pass.states].download(std::span(&states(0, i), pass.count), i * stride_);
  }
}

Eigen::VectorXf ParticleStore::download_log_weights(const Pass& pass) const {
  Eigen::VectorXf values = Eigen::VectorXf::Zero(pass.count);
  if (pass.weighted) log_weights_[pass.weights].download(std::span(values.data(), pass.count));
  return values;
}

void ParticleStore::upload_states(const Pass& pass, const Eigen::MatrixXf& states) {
  for (int i = 0; i < dimension_; ++i) {
    states_[pass.states].upload(std::span(&states(0, i), pass.count), i * stride_);
  }
}

}  // namespace credent
