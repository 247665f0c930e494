#include "host/track/scan_pairs.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "credent/core/error.hpp"

namespace credent {
namespace {

constexpr double largest_odds = 1e4;

double odds_of(double score) {
  return std::isnan(score) ? 1 : std::clamp(score / (1 - score), 1 / largest_odds, largest_odds);
}

}  // namespace

ScanPairs::ScanPairs(Context& context, const TrackerOptions& options, int measured)
    : method_(options.method),
      in_gate_(1 - options.gate),
      given_density_(options.clutter_density),
      gate_(context, measured, Gate(options.gate, measured).limit(measured)),
      associator_(options.association) {}

void ScanPairs::check(const Detections& detections) {
  const auto check_column = [&](const char* name, const Eigen::VectorXd& values, const char* rule,
                                const auto& valid) {
    if (values.size() == 0) return;
    if (values.size() != detections.positions.rows()) {
      check_shape(fmt::format("the {} column", name), values, detections.positions.rows(), 1);
    }
    for (Eigen::Index row = 0; row < values.size(); ++row) {
      if (valid(values[row])) continue;
      throw InvalidArgument(
          fmt::format("detection {}: its {} is {}, but must {}", row, name, values[row], rule));
    }
  };
  check_column("score", detections.scores, "lie from 0 to 1",
               [](double score) { return std::isnan(score) || (score >= 0 && score <= 1); });
  check_column("clutter density", detections.clutter_densities, "be positive",
               [](double density) { return density > 0 && std::isfinite(density); });
}

void ScanPairs::weigh_rows(const Detections& detections, const ClutterEstimate& clutter,
                           const LifeCycle& life) {
  const Eigen::Index count = detections.positions.rows();
  const double initial = life.initial_existence(clutter.rate());
  log_density_ = given_density_ ? std::log(*given_density_) : clutter.log_density();
  fresh_.assign(count, initial);
  // The association takes likelihoods given that the detection is in the gate.
  log_evidence_.assign(count, -log_density_ - std::log(in_gate_));
  for (Eigen::Index row = 0; row < detections.clutter_densities.size(); ++row) {
    log_evidence_[row] = -std::log(detections.clutter_densities[row] * in_gate_);
  }
  for (Eigen::Index row = 0; row < detections.scores.size(); ++row) {
    const double odds = odds_of(detections.scores[row]);
    const double gain = odds / (initial * odds + (1 - initial));
    fresh_[row] = std::min(initial * gain, 1.0);
    log_evidence_[row] += std::log(gain);
  }
}

void ScanPairs::gate(std::span<const FollowedTarget> targets, const FactoredScan& scan,
                     Kinematics& kinematics) {
  gate_.clear();
  for (int row = 0; row < scan.size(); ++row) {
    gate_.add_detection(scan.positions.col(row), scan.noise(row));
  }
  for (const FollowedTarget& target : targets) {
    prefetch_after(target, targets);
    for (const TrackHypothesis& hypothesis : target.hypotheses) {
      const auto [mean, root] = kinematics.expected(hypothesis.belief);
      gate_.add_prediction(mean, root);
    }
  }
  const std::span<const GateHit> hits = gate_.find();

  pair_of_row_.assign(scan.size(), -1);
  pairs_.clear();
  branches_.clear();
  first_pairs_.assign(1, 0);
  first_branches_.assign(1, 0);
  int first_hypothesis = 0;
  for (int track = 0; track < std::ssize(targets); ++track) {
    const int next = first_hypothesis + static_cast<int>(targets[track].hypotheses.size());
    const std::size_t first = branches_.size();
    std::size_t last = first;
    while (last < hits.size() && hits[last].prediction < next) ++last;
    add_track(track, targets[track], first_hypothesis, hits.subspan(first, last - first));
    first_pairs_.push_back(static_cast<int>(pairs_.size()));
    first_branches_.push_back(static_cast<int>(branches_.size()));
    first_hypothesis = next;
  }
}

void ScanPairs::add_track(int track, const FollowedTarget& target, int first_hypothesis,
                          std::span<const GateHit> hits) {
  if (target.hypotheses.size() == 1) {
    for (const GateHit& hit : hits) {
      branches_.push_back({0, static_cast<int>(pairs_.size()), 1});
      pairs_.push_back({track, hit.detection, hit.log_likelihood + log_evidence_[hit.detection]});
    }
    return;
  }
  // A pair's likelihood is a sum over hypotheses, taken relative to its largest term.
  const int first = first_pairs_.back();
  for (const GateHit& hit : hits) {
    const int hypothesis = hit.prediction - first_hypothesis;
    const double term =
        hit.log_likelihood + std::log(std::max(target.hypotheses[hypothesis].weight, 1e-300));
    int& pair = pair_of_row_[hit.detection];
    if (pair < first) {
      pair = static_cast<int>(pairs_.size());
      pairs_.push_back({track, hit.detection, term});
    }
    pairs_[pair].log_ratio = std::max(pairs_[pair].log_ratio, term);
    branches_.push_back({hypothesis, pair, term});
  }
  const auto own = std::span(branches_).last(hits.size());
  totals_.assign(pairs_.size() - first, 0);
  for (PairBranch& branch : own) {
    branch.share = std::exp(branch.share - pairs_[branch.pair].log_ratio);
    totals_[branch.pair - first] += branch.share;
  }
  for (PairBranch& branch : own) branch.share /= totals_[branch.pair - first];
  for (std::size_t i = 0; i < totals_.size(); ++i) {
    GatedPair& pair = pairs_[first + i];
    pair.log_ratio += std::log(totals_[i]) + log_evidence_[pair.detection];
  }
}

void ScanPairs::add_evidence(std::span<const FollowedTarget> targets, AppearanceModel& appearance,
                             const PairEvidence& evidence, int forecasts) {
  int compared = -1;
  for (auto& [track, row, log_ratio] : pairs_) {
    if (evidence && track < forecasts) log_ratio += evidence(track, row);
    if (appearance.empty()) continue;
    if (track != compared) appearance.compare_with(targets[track].appearance);
    compared = track;
    log_ratio += appearance.log_ratio(row);
  }
}

const Association& ScanPairs::associate(std::span<const FollowedTarget> targets) {
  chances_.clear();
  for (const FollowedTarget& target : targets) {
    // One hard choice must give a young track its detection, or it could never prove itself.
    const double least = method_ == TrackMethod::gnn ? 0.5 : 0;
    chances_.push_back({std::max(target.track.existence, least), target.visible * chance(target)});
  }
  const auto rows = static_cast<int>(fresh_.size());
  if (method_ == TrackMethod::pda || method_ == TrackMethod::ipda) {
    return associator_.apart(chances_, rows, pairs_);
  }
  if (method_ != TrackMethod::gnn) return associator_.joint(chances_, rows, pairs_);

  // The chosen detection may still be clutter, so existence follows from that pair alone.
  assigned_ = associator_.best(chances_, rows, pairs_);
  for (std::size_t t = 0; t < targets.size(); ++t) {
    chances_[t].existence = targets[t].track.existence;
  }
  chosen_.clear();
  for (std::size_t p = 0; p < pairs_.size(); ++p) {
    if (assigned_.pairs[p] == 1) chosen_.push_back(pairs_[p]);
  }
  assigned_.existence = associator_.apart(chances_, rows, chosen_).existence;
  return assigned_;
}

std::span<const PairBranch> ScanPairs::branches(int track) const {
  return {branches_.data() + first_branches_[track], branches_.data() + first_branches_[track + 1]};
}

double ScanPairs::chance(const FollowedTarget& target) const {
  return target.detection_probability * in_gate_;
}

void ScanPairs::count(TrackerSummary& summary) const {
  summary.examined_pairs += gate_.examined();
  summary.gated_pairs += std::ssize(branches_);
  summary.clutter_density = given_density_.value_or(std::exp(log_density_));
}

}  // namespace credent
