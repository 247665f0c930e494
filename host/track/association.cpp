#include "credent/track/association.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "credent/core/error.hpp"
#include "credent/solve/assignment.hpp"
#include "host/track/marginals.hpp"

namespace credent {
namespace {

constexpr double largest_log_ratio = 600;
/// Even a certain track is missed this often, so that every scan has a possible event.
constexpr double least_miss = 1e-12;

double miss_of(const TrackChance& track) {
  return std::max(1 - track.existence * track.detection_probability, least_miss);
}

}  // namespace

class Associator::Work {
 public:
  explicit Work(const AssociationOptions& options) : marginals_(options) {}

  const Association& joint(std::span<const TrackChance> tracks, int detections,
                           std::span<const GatedPair> pairs) {
    weigh(tracks, detections, pairs);
    marginals_.find(static_cast<int>(tracks.size()), detections, pairs, weights_, result_);
    return summarise(tracks, pairs);
  }

  const Association& apart(std::span<const TrackChance> tracks, int detections,
                           std::span<const GatedPair> pairs) {
    weigh(tracks, detections, pairs);
    totals_.assign(tracks.size(), 1);
    for (std::size_t p = 0; p < pairs.size(); ++p) totals_[pairs[p].track] += weights_[p];
    for (std::size_t p = 0; p < pairs.size(); ++p) {
      result_.pairs[p] = weights_[p] / totals_[pairs[p].track];
    }
    summarise(tracks, pairs);
    // The tracks' claims on a detection are independent here, so they may sum to more than 1.
    std::ranges::fill(result_.unexplained, 1);
    for (std::size_t p = 0; p < pairs.size(); ++p) {
      result_.unexplained[pairs[p].detection] *= 1 - result_.pairs[p];
    }
    return result_;
  }

  const Association& best(std::span<const TrackChance> tracks, int detections,
                          std::span<const GatedPair> pairs) {
    weigh(tracks, detections, pairs);
    costs_.clear();
    for (std::size_t p = 0; p < pairs.size(); ++p) {
      if (weights_[p] <= 1) continue;
      costs_.push_back({pairs[p].track, pairs[p].detection, -std::log(weights_[p])});
    }
    const Assignment& chosen = solver_.solve(static_cast<int>(tracks.size()), detections, costs_,
                                             AssignmentGoal::least_cost);
    for (std::size_t p = 0; p < pairs.size(); ++p) {
      result_.pairs[p] = chosen.column_of[pairs[p].track] == pairs[p].detection ? 1 : 0;
    }
    return summarise(tracks, pairs);
  }

 private:
  /// Each pair's weight relative to its track and its detection both staying alone.
  void weigh(std::span<const TrackChance> tracks, int detections,
             std::span<const GatedPair> pairs) {
    if (detections < 0) throw InvalidArgument("the number of detections is negative");
    for (std::size_t t = 0; t < tracks.size(); ++t) {
      const auto [existence, probability] = tracks[t];
      if (existence >= 0 && existence <= 1 && probability >= 0 && probability <= 1) continue;
      throw InvalidArgument(fmt::format(
          "track {} has the existence {} and the detection probability {}; both must lie from 0 "
          "to 1",
          t, existence, probability));
    }
    weights_.resize(pairs.size());
    for (std::size_t p = 0; p < pairs.size(); ++p) {
      const auto [track, detection, log_ratio] = pairs[p];
      if (track < 0 || track >= std::ssize(tracks) || detection < 0 || detection >= detections) {
        throw InvalidArgument(
            fmt::format("pair {} joins track {} of {} and detection {} of {}; both count from 0", p,
                        track, tracks.size(), detection, detections));
      }
      if (std::isnan(log_ratio)) {
        throw InvalidArgument(fmt::format(
            "the likelihood ratio of track {} and detection {} is NaN", track, detection));
      }
      const TrackChance& chance = tracks[track];
      weights_[p] = chance.existence * chance.detection_probability / miss_of(chance) *
                    std::exp(std::min(log_ratio, largest_log_ratio));
    }
    result_.pairs.assign(pairs.size(), 0);
    result_.unexplained.assign(detections, 1);
    result_.propagated = result_.unconverged = 0;
  }

  /// Derives everything from the probabilities of the pairs.
  const Association& summarise(std::span<const TrackChance> tracks,
                               std::span<const GatedPair> pairs) {
    result_.missed.assign(tracks.size(), 1);
    result_.detection_of.assign(tracks.size(), -1);
    result_.track_of.assign(result_.unexplained.size(), -1);
    totals_.assign(result_.unexplained.size(), 0.5);
    for (std::size_t p = 0; p < pairs.size(); ++p) {
      const int track = pairs[p].track;
      const int detection = pairs[p].detection;
      const double probability = result_.pairs[p] = std::min(result_.pairs[p], 1.0);
      result_.missed[track] = std::max(result_.missed[track] - probability, 0.0);
      result_.unexplained[detection] = std::max(result_.unexplained[detection] - probability, 0.0);
      if (probability > 0.5) result_.detection_of[track] = detection;
      if (probability > totals_[detection]) {
        totals_[detection] = probability;
        result_.track_of[detection] = track;
      }
    }
    result_.existence.resize(tracks.size());
    for (std::size_t t = 0; t < tracks.size(); ++t) {
      const TrackChance& track = tracks[t];
      const double unseen = track.existence * (1 - track.detection_probability) / miss_of(track);
      const double missed = result_.missed[t];
      result_.existence[t] = track.existence == 1 ? 1 : std::min(1 - missed + missed * unseen, 1.0);
    }
    return result_;
  }

  JointMarginals marginals_;
  AssignmentSolver solver_;
  std::vector<AssignmentCost> costs_;
  std::vector<double> weights_;
  std::vector<double> totals_;
  Association result_;
};

Associator::Associator(const AssociationOptions& options) {
  if (options.exact_events < 0 || options.iterations < 1 || !(options.tolerance >= 0)) {
    throw InvalidArgument(
        "association needs at least 1 for iterations, and at least 0 for exact_events and "
        "tolerance");
  }
  work_ = std::make_unique<Work>(options);
}
Associator::Associator(Associator&& other) noexcept = default;
Associator& Associator::operator=(Associator&& other) noexcept = default;
Associator::~Associator() = default;

const Association& Associator::joint(std::span<const TrackChance> tracks, int detections,
                                     std::span<const GatedPair> pairs) {
  return work_->joint(tracks, detections, pairs);
}

const Association& Associator::apart(std::span<const TrackChance> tracks, int detections,
                                     std::span<const GatedPair> pairs) {
  return work_->apart(tracks, detections, pairs);
}

const Association& Associator::best(std::span<const TrackChance> tracks, int detections,
                                    std::span<const GatedPair> pairs) {
  return work_->best(tracks, detections, pairs);
}

}  // namespace credent
