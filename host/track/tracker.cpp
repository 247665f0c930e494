#include "credent/track/tracker.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "credent/core/error.hpp"
#include "host/track/hypotheses.hpp"
#include "host/track/scan_pairs.hpp"

namespace credent {
namespace {

void check_chance(const char* name, double value) {
  if (value >= 0 && value <= 1) return;
  throw InvalidArgument(fmt::format("{} is {}, but must lie from 0 to 1", name, value));
}

}  // namespace

class Tracker::State {
 public:
  State(Context& context, const TrackModel& model, const TrackerOptions& options)
      : method_(options.method),
        least_branch_(options.least_branch),
        detection_probability_(options.detection_probability),
        kinematics_(model),
        appearance_(model.attributes),
        life_(options),
        pairs_(context, options, kinematics_.measured()),
        reducer_(context, options, kinematics_.states()),
        clutter_(kinematics_.measured()),
        next_clutter_(clutter_) {
    if (!(least_branch_ >= 0 && least_branch_ <= 0.01)) {
      throw InvalidArgument("least_branch must lie from 0 to 0.01");
    }
  }

  void read(const Detections& detections) {
    kinematics_.read(detections, scan_);
    ScanPairs::check(detections);
    appearance_.read(detections.attributes, scan_.size());
  }

  void advance(double time) {
    if (!std::isfinite(time)) throw InvalidArgument("the time of a scan is not finite");
    const double elapsed = time - time_.value_or(time);
    if (elapsed < 0) {
      throw InvalidArgument(
          fmt::format("a scan at {} follows one at {}; sort the scans by time", time, *time_));
    }
    if (elapsed > 0 && !targets_.empty()) kinematics_.set_elapsed(elapsed);
    for (FollowedTarget& target : targets_) {
      prefetch_after(target, targets_);
      if (!time_) target.track.first_time = target.track.last_hit_time = time;
      target.detection_probability = detection_probability_;
      if (elapsed == 0) continue;
      life_.age(elapsed, target);
      for (TrackHypothesis& hypothesis : target.hypotheses) {
        if (!kinematics_.predict(target.scale, hypothesis.belief)) target.track.existence = 0;
      }
    }
    time_ = time;
    waiting_ = false;
  }

  std::span<TrackForecast> forecast() {
    forecasts_.resize(targets_.size());
    for (std::size_t t = 0; t < targets_.size(); ++t) {
      forecasts_[t].track = shown(targets_[t]);
      forecasts_[t].detection_probability = detection_probability_;
    }
    waiting_ = true;
    return forecasts_;
  }

  /// All are checked before any is applied.
  void take_edits() {
    if (!waiting_) throw InvalidArgument("an update needs a predict before it");
    std::size_t edits = 0;
    for (std::size_t t = 0; t < forecasts_.size(); ++t) {
      check_chance("a forecast's existence", forecasts_[t].track.existence);
      check_chance("a forecast's detection probability", forecasts_[t].detection_probability);
      const Estimate& edited = forecasts_[t].track.estimate;
      const Estimate& own = targets_[t].track.estimate;
      check_shape("a forecast's mean", edited.mean, own.mean.size(), 1);
      check_shape("a forecast's covariance", edited.covariance, own.mean.size(), own.mean.size());
      if (edited.mean == own.mean && edited.covariance == own.covariance) continue;
      if (edits == moved_.size()) moved_.emplace_back();
      moved_[edits].first = t;
      kinematics_.set(edited, moved_[edits++].second);
    }
    for (const auto& [t, to] : std::span(moved_).first(edits)) {
      FollowedTarget& target = targets_[t];
      if (target.hypotheses.size() == 1) {
        target.hypotheses.front().belief = to;
      } else {
        change_moments(factored(target.track.estimate), to, target.hypotheses);
      }
      target.track.estimate = forecasts_[t].track.estimate;
    }
    for (std::size_t t = 0; t < forecasts_.size(); ++t) {
      targets_[t].track.existence = forecasts_[t].track.existence;
      targets_[t].detection_probability = forecasts_[t].detection_probability;
    }
  }

  /// Follows `read` and `advance`.
  const std::vector<Track>& absorb(const Detections& detections, const PairEvidence& evidence) {
    next_clutter_ = clutter_;
    next_clutter_.see(scan_);
    pairs_.weigh_rows(detections, next_clutter_, life_);
    pairs_.gate(targets_, scan_, kinematics_);
    pairs_.add_evidence(targets_, appearance_, evidence, static_cast<int>(forecasts_.size()));
    const Association& association = pairs_.associate(targets_);

    waiting_ = false;
    for (int t = 0; t < std::ssize(targets_); ++t) update_target(t, association);
    if (method_ == TrackMethod::pda || method_ == TrackMethod::ipda) count_shared_hits();
    remove_ended();
    double unexplained = 0;
    for (int row = 0; row < scan_.size(); ++row) {
      unexplained += association.unexplained[row];
      const double existence = life_.birth(pairs_.fresh(row), association.unexplained[row]);
      if (existence > 0) start_target(row, existence, association.unexplained[row]);
    }
    std::swap(clutter_, next_clutter_);
    clutter_.count(unexplained);
    appearance_.remember();

    ++summary_.scans;
    summary_.detections += scan_.size();
    summary_.propagated += association.propagated;
    summary_.unconverged += association.unconverged;
    pairs_.count(summary_);
    for (FollowedTarget& target : targets_) {
      if (target.track.id == 0 && life_.confirms(target.track)) {
        target.track.id = ++summary_.confirmed;
      }
    }
    publish();
    if (method_ == TrackMethod::mht) reducer_.bound(targets_, summary_);
    return tracks_;
  }

  std::int64_t add(const Estimate& state, double existence) {
    check_chance("the existence", existence);
    const FactoredGaussian belief = factored(state);
    FollowedTarget& target = new_target(existence);
    target.hypotheses.front().belief = belief;
    target.scale = kinematics_.scale_of(state.mean);
    target.track.id = ++summary_.confirmed;
    tracks_.push_back(shown(target));
    return target.track.id;
  }

  [[nodiscard]] std::vector<Track> tentative() {
    std::vector<Track> result;
    for (FollowedTarget& target : targets_) {
      if (target.track.id == 0) result.push_back(shown(target));
    }
    return result;
  }

  [[nodiscard]] GaussianMixture hypotheses(std::int64_t id) const {
    for (const FollowedTarget& target : targets_) {
      if (id > 0 && target.track.id == id) return mixture_of(target.hypotheses);
    }
    throw InvalidArgument(fmt::format("there is no confirmed track with the id {}", id));
  }

  [[nodiscard]] const std::vector<Track>& tracks() const { return tracks_; }
  [[nodiscard]] const TrackerSummary& summary() const { return summary_; }

 private:
  [[nodiscard]] FactoredGaussian factored(const Estimate& estimate) const {
    return factored_prior(estimate, kinematics_.states(), 0);
  }

  const Track& shown(FollowedTarget& target) {
    kinematics_.moments(target.hypotheses, target.track.estimate);
    appearance_.describe(target.appearance, target.track.attributes);
    return target.track;
  }

  void update_target(int index, const Association& association) {
    FollowedTarget& target = targets_[index];
    prefetch_after(target, targets_);
    Track& track = target.track;
    track.existence = association.existence[index];
    track.detection = -1;
    track.probability = 0;
    const bool hit = association.missed[index] < 0.5;
    // The state is what it would be if the target exists. An assignment takes that for certain.
    const double given = method_ == TrackMethod::gnn ? 1 : std::max(track.existence, 1e-300);
    double detected = 0;
    double scale = 0;
    shares_.clear();
    for (int pair = pairs_.first_pair(index); pair < pairs_.first_pair(index + 1); ++pair) {
      const int row = pairs_.pairs()[pair].detection;
      const double probability = association.pairs[pair];
      if (hit && probability > track.probability) {
        track.detection = row;
        track.probability = probability;
      }
      shares_.push_back({row, probability / given});
      detected += probability / given;
      scale += probability / given * (scan_.scales[row] - target.scale);
    }
    track.misses = hit ? 0 : track.misses + 1;
    if (hit) {
      ++track.hits;
      track.last_hit_time = *time_;
    }
    // The track ends here, so its state no longer matters.
    if (life_.ends(target)) return;

    target.scale += scale;
    LifeCycle::observe(detected, pairs_.chance(target), target);
    if (!appearance_.empty()) {
      if (track.id > 0 && track.probability > 0.5) {
        appearance_.learn(track.detection, target.appearance);
      }
      appearance_.update(shares_, target.appearance);
    }
    if (detected <= least_branch_) return;
    if (method_ == TrackMethod::mht) return branch(index, 1 - detected);
    std::erase_if(shares_, [&](const RowShare& each) { return each.share <= least_branch_; });
    const double missed = 1 - detected > least_branch_ ? 1 - detected : 0;
    if (!kinematics_.update_merged(scan_, shares_, missed, target.hypotheses.front().belief)) {
      track.existence = 0;
    }
  }

  /// Gives each hypothesis a child for the miss and for each detection in its gate.
  void branch(int index, double missed) {
    FollowedTarget& target = targets_[index];
    std::size_t count = 0;
    double total = 0;
    const auto add_child = [&](double weight, const TrackHypothesis& parent) -> FactoredGaussian& {
      if (count == children_.size()) children_.emplace_back();
      TrackHypothesis& child = children_[count++];
      child.weight = weight;
      total += weight;
      return child.belief = parent.belief;
    };
    for (const TrackHypothesis& parent : target.hypotheses) {
      if (missed * parent.weight > least_branch_) add_child(missed * parent.weight, parent);
    }
    for (const auto& [parent, pair, part] : pairs_.branches(index)) {
      const auto [row, share] = shares_[pair - pairs_.first_pair(index)];
      if (share * part <= least_branch_) continue;
      kinematics_.update(scan_, row, add_child(share * part, target.hypotheses[parent]));
    }
    if (count == 0) return;
    const auto children = std::span(children_).first(count);
    for (TrackHypothesis& child : children) child.weight /= total;
    // Swapping keeps the memory of both.
    target.hypotheses.resize(count);
    std::ranges::swap_ranges(children, target.hypotheses);
  }

  /// Tracks that do not compete can end up on one target. The oldest confirmed one keeps it.
  void count_shared_hits() {
    claimed_.assign(scan_.size(), 0);
    for (const bool confirmed : {true, false}) {
      for (FollowedTarget& target : targets_) {
        const Track& track = target.track;
        if ((track.id > 0) != confirmed || track.detection < 0 || life_.ends(target)) continue;
        target.shared = claimed_[track.detection] != 0 ? target.shared + 1 : 0;
        claimed_[track.detection] = 1;
      }
    }
  }

  /// Their memory serves new tracks.
  void remove_ended() {
    std::size_t kept = 0;
    for (FollowedTarget& target : targets_) {
      if (life_.ends(target)) {
        spare_.push_back(std::move(target));
      } else if (FollowedTarget& place = targets_[kept++]; &place != &target) {
        place = std::move(target);
      }
    }
    targets_.resize(kept);
  }

  FollowedTarget& new_target(double existence) {
    if (spare_.empty()) spare_.emplace_back();
    prefetch_after(spare_.back(), spare_, -1);
    FollowedTarget& target = targets_.emplace_back(std::move(spare_.back()));
    spare_.pop_back();
    const double now = time_.value_or(0);
    target.track = {.serial = ++summary_.started,
                    .estimate = std::move(target.track.estimate),
                    .existence = existence,
                    .first_time = now,
                    .last_hit_time = now,
                    .attributes = std::move(target.track.attributes)};
    target.hypotheses.resize(1);
    target.hypotheses.front().weight = 1;
    appearance_.clear(target.appearance);
    target.visible = 1;
    target.detection_probability = detection_probability_;
    target.shared = 0;
    return target;
  }

  void start_target(int row, double existence, double unexplained) {
    FollowedTarget& target = new_target(existence);
    target.track.detection = row;
    target.track.probability = unexplained;
    target.track.hits = 1;
    target.scale = scan_.scales[row];
    kinematics_.start(scan_, row, target.hypotheses.front().belief);
    const RowShare own{row, 1};
    appearance_.update({&own, 1}, target.appearance);
  }

  void publish() {
    confirmed_.clear();
    for (FollowedTarget& target : targets_) {
      if (target.track.id > 0) confirmed_.emplace_back(target.track.id, &target);
    }
    if (!std::ranges::is_sorted(confirmed_)) std::ranges::sort(confirmed_);
    tracks_.resize(confirmed_.size());
    for (std::size_t t = 0; t < confirmed_.size(); ++t) {
      prefetch_after(*confirmed_[t].second, targets_);
      tracks_[t] = shown(*confirmed_[t].second);
    }
  }

  TrackMethod method_;
  double least_branch_;
  double detection_probability_;
  Kinematics kinematics_;
  AppearanceModel appearance_;
  LifeCycle life_;
  ScanPairs pairs_;
  HypothesisReducer reducer_;
  ClutterEstimate clutter_;

  std::optional<double> time_;
  /// By serial.
  std::vector<FollowedTarget> targets_;
  std::vector<Track> tracks_;
  std::vector<TrackForecast> forecasts_;
  /// Whether the forecasts await their update.
  bool waiting_ = false;
  TrackerSummary summary_;

  // Kept only for their memory.
  ClutterEstimate next_clutter_;
  FactoredScan scan_;
  std::vector<FollowedTarget> spare_;
  std::vector<RowShare> shares_;
  std::vector<TrackHypothesis> children_;
  std::vector<std::pair<std::size_t, FactoredGaussian>> moved_;
  std::vector<char> claimed_;
  std::vector<std::pair<std::int64_t, FollowedTarget*>> confirmed_;
};

Tracker::Tracker(Context& context, const TrackModel& model, const TrackerOptions& options)
    : state_(std::make_unique<State>(context, model, options)) {}
Tracker::Tracker(Tracker&& other) noexcept = default;
Tracker& Tracker::operator=(Tracker&& other) noexcept = default;
Tracker::~Tracker() = default;

const std::vector<Track>& Tracker::step(double time, const Detections& detections) {
  state_->read(detections);
  state_->advance(time);
  return state_->absorb(detections, {});
}

std::span<TrackForecast> Tracker::predict(double time) {
  state_->advance(time);
  return state_->forecast();
}

const std::vector<Track>& Tracker::update(const Detections& detections,
                                          const PairEvidence& evidence) {
  state_->read(detections);
  state_->take_edits();
  return state_->absorb(detections, evidence);
}

std::int64_t Tracker::add(const Estimate& state, double existence) {
  return state_->add(state, existence);
}

const std::vector<Track>& Tracker::tracks() const { return state_->tracks(); }
std::vector<Track> Tracker::tentative() const { return state_->tentative(); }
GaussianMixture Tracker::hypotheses(std::int64_t id) const { return state_->hypotheses(id); }
const TrackerSummary& Tracker::summary() const { return state_->summary(); }

}  // namespace credent
