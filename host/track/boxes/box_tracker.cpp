#include "credent/track/box_tracker.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>

#include "credent/core/error.hpp"
#include "host/track/box_index.hpp"
#include "host/track/boxes/camera.hpp"
#include "host/track/boxes/credibility.hpp"
#include "host/track/boxes/overlap.hpp"

namespace credent {
namespace {

using boxes::Edges;

/// A walker at 25 frames a second, in heights per frame.
constexpr double walking_pace = 0.03;

/// How one of centre, width and height behaves, in heights and in frames at the walking pace.
struct BoxEntry {
  /// The deviation of a detection with the best score.
  double noise;
  /// Deviations of the change in one frame: of the entry itself, and of its rate.
  double drift;
  double acceleration;
  /// The deviation of a new target's rate.
  double speed;
  /// The share of the rate that is lost in a frame.
  double drag;
};

constexpr std::array<BoxEntry, 4> box_entries{{{0.04, 0.01, 0.0035, 0.1, 0},
                                               {0.08, 0.01, 0.001, 0.015, 0.02},
                                               {0.12, 0.015, 0.0002, 0.0016, 0.05},
                                               {0.09, 0.008, 0.0005, 0.004, 0.05}}};

/// A frame lasts `*pace / walking_pace` of those in which the entries are given.
TrackModel box_model(const double* pace) {
  TrackModel model;
  model.motion = [pace](double, Eigen::MatrixXd& transition, Eigen::MatrixXd& covariance) {
    const double length = *pace / walking_pace;
    for (int k = 0; k < 4; ++k) {
      const BoxEntry& entry = box_entries[k];
      const double change = entry.acceleration * entry.acceleration * length * length * length;
      transition(k, k) = transition(k, k + 4) = 1;
      transition(k + 4, k + 4) = std::exp(-entry.drag * length);
      covariance(k, k) = change / 3 + entry.drift * entry.drift * length;
      covariance(k, k + 4) = covariance(k + 4, k) = change / 2;
      covariance(k + 4, k + 4) = change;
    }
  };
  model.observation = Eigen::MatrixXd::Identity(4, 8);
  model.birth = {Eigen::VectorXd::Zero(8), Eigen::MatrixXd::Zero(8, 8)};
  for (int k = 0; k < 4; ++k) {
    model.birth.covariance(k, k) = box_entries[k].noise * box_entries[k].noise;
    model.birth.covariance(k + 4, k + 4) = box_entries[k].speed * box_entries[k].speed;
  }
  model.observation_covariance = model.birth.covariance.topLeftCorner(4, 4);
  model.scale_entry = 3;
  return model;
}

const BoxTrackerOptions& checked(const BoxTrackerOptions& options) {
  if (options.pace && !(*options.pace > 0 && *options.pace <= 10)) {
    throw InvalidArgument("pace must be above 0 and at most 10 heights per frame");
  }
  if (!(options.report_probability >= 0 && options.report_probability <= 1)) {
    throw InvalidArgument("report_probability must be from 0 to 1");
  }
  return options;
}

void check_boxes(const Eigen::Ref<const Eigen::MatrixXd>& rows) {
  if (rows.rows() > 0 && rows.cols() != 4) {
    throw InvalidArgument("a box is its left, top, width and height");
  }
  for (const auto& box : rows.rowwise()) {
    const auto size = box.tail<2>().array();
    if ((box.array().abs() <= 1e12).all() && (size >= 1e-9 && size <= 1e9).all()) continue;
    throw InvalidArgument(
        fmt::format("the box {}, {}, {}, {} needs a width and height from 1e-9 to 1e9, and a "
                    "corner within 1e12",
                    box[0], box[1], box[2], box[3]));
  }
}

/// The boxes that are in view, and may hide others.
class Occluders {
 public:
  /// Of the tracks that `track_of` gives for `items`.
  template <class Items, class TrackOf>
  void set(const Items& items, const TrackOf& track_of) {
    corners_.clear();
    for (const auto& item : items) {
      const Track& track = std::invoke(track_of, item);
      if (!boxes::is_in_view(track)) continue;
      for (const double corner : Edges::from_centre(track.estimate.mean).corners()) {
        corners_.push_back(corner);
      }
    }
    index_.build(corners_, 2, std::ssize(items));
  }

  /// The largest share of `box` that a nearer one hides.
  [[nodiscard]] double hidden_share(const Edges& box) {
    near_.clear();
    index_.find(box.corners().data(), near_);
    double share = 0;
    for (const std::size_t i : near_) {
      const Edges other{corners_[4 * i], corners_[4 * i + 1], corners_[4 * i + 2],
                        corners_[4 * i + 3]};
      if (other.bottom > box.bottom) share = std::max(share, share_within(box, other));
    }
    return share;
  }

 private:
  std::vector<double> corners_;
  BoxIndex index_;
  std::vector<std::int32_t> near_;
};

}  // namespace

TrackerOptions box_tracker_defaults() {
  TrackerOptions options;
  options.detection_probability = 0.92;
  options.least_branch = 0.01;
  options.initial_existence = 0.03;
  options.survival = 0.993;
  options.occlusion = 0.07;
  options.reappearance = 0.2;
  options.confirm_existence = 0.8;
  options.delete_existence = 0.01;
  // Optimising hypotheses of eight dimensions would not keep up with a video.
  options.reduction.method = ReduceMethod::runnalls;
  return options;
}

class BoxTracker::State {
 public:
  State(Context& context, const BoxTrackerOptions& options)
      : options_(checked(options)),
        pace_(options.pace.value_or(walking_pace)),
        tracker_(context, box_model(&pace_), tracker_options(options)),
        credibility_(options.score_scale) {}

  const std::vector<TrackedBox>& step(const Eigen::Ref<const Eigen::MatrixXd>& rows,
                                      const Eigen::VectorXd& scores) {
    check_boxes(rows);
    describe(rows, credibility_.judge(scores, rows.rows()));
    const std::span<TrackForecast> forecasts = tracker_.predict(++frames_);
    if (options_.camera) camera_.follow(forecasts, measured_);
    foresee(forecasts);
    const std::vector<Track>& tracks = tracker_.update(detections_);
    if (!options_.pace) learn_pace(tracks);
    report(tracks);
    return reported_;
  }

  [[nodiscard]] const Tracker& tracker() const { return tracker_; }
  [[nodiscard]] double pace() const { return pace_; }

 private:
  /// A score may confirm a track at once, except where there is no existence.
  static TrackerOptions tracker_options(const BoxTrackerOptions& options) {
    TrackerOptions own = options.tracker;
    if (!own.confirm_hits && own.method != TrackMethod::pda) own.confirm_hits = 1;
    // Unlikely branches are what hypotheses are for.
    if (own.method == TrackMethod::mht) own.least_branch /= 10;
    return own;
  }

  void describe(const Eigen::Ref<const Eigen::MatrixXd>& rows, Eigen::VectorXd probabilities) {
    const Eigen::Index count = rows.rows();
    measured_.resize(count);
    detections_.positions.resize(count, 4);
    detections_.covariances.setZero(4, 4 * count);
    detections_.clutter_densities.resize(count);
    for (Eigen::Index i = 0; i < count; ++i) {
      const auto box = rows.row(i);
      const double squared_height = box[3] * box[3];
      const double scale = squared_height * credibility_.looseness(probabilities[i]);
      boxes::Measured& own = measured_[i];
      own.mean << box[0] + box[2] / 2, box[1] + box[3] / 2, box[2], box[3];
      for (int k = 0; k < 4; ++k) {
        own.variance[k] = scale * box_entries[k].noise * box_entries[k].noise;
        detections_.covariances(k, 4 * i + k) = own.variance[k];
      }
      detections_.positions.row(i) = own.mean;
      detections_.clutter_densities[i] =
          options_.tracker.clutter_density.value_or(1) / (squared_height * squared_height);
      picture_ = picture_.around(Edges::from_corner(box));
    }
    // Later a detection without a track is mostly false. In the first scan all targets are new.
    if (tracker_.summary().detections == 0) {
      constexpr double odds = 20;
      probabilities = odds * probabilities.array() / (1 + (odds - 1) * probabilities.array());
    }
    detections_.scores = std::move(probabilities);
  }

  /// What is behind another box is rarely detected, so its miss says little.
  void foresee(std::span<TrackForecast> forecasts) {
    in_view_.set(forecasts, &TrackForecast::track);
    for (TrackForecast& forecast : forecasts) {
      const Edges box = Edges::from_centre(forecast.track.estimate.mean);
      forecast.detection_probability *= 1 - 0.95 * in_view_.hidden_share(box);
      if (box.area() == 0) forecast.track.existence = 0;
    }
  }

  /// The root mean square speed of the settled tracks, over their last 500 detections or so.
  void learn_pace(const std::vector<Track>& tracks) {
    constexpr double fading = 0.998;
    for (const Track& track : tracks) {
      if (track.misses > 0 || track.hits < 5) continue;
      const Eigen::VectorXd& state = track.estimate.mean;
      const double squared = state.segment<2>(4).squaredNorm() / (state[3] * state[3]);
      squared_speeds_ = fading * squared_speeds_ + std::min(squared, 1.0);
      speeds_ = fading * speeds_ + 1;
    }
    pace_ = std::clamp(std::sqrt(squared_speeds_ / speeds_), 0.4 * walking_pace, 8 * walking_pace);
  }

  /// Whether a track without a detection is probably where it is predicted.
  [[nodiscard]] bool is_dependable(const Track& track, const Edges& box) {
    if (track.hits < 4 || share_within(box, picture_) < 0.9) return false;
    if (track.misses > 1 && in_view_.hidden_share(box) < 1.0 / 3) return false;
    // A shift by a third of the width leaves an IoU of one half.
    const double reach = track.estimate.mean[2] / 3;
    const double fits = std::erf(reach / std::sqrt(2 * track.estimate.covariance(0, 0)));
    return track.existence * fits > options_.report_probability;
  }

  void report(const std::vector<Track>& tracks) {
    in_view_.set(tracks, std::identity());
    reported_.clear();
    for (const Track& track : tracks) {
      const Edges whole = Edges::from_centre(track.estimate.mean);
      const Edges box = whole.within(picture_);
      if (box.area() == 0 || (track.misses > 0 && !is_dependable(track, whole))) continue;
      reported_.push_back({track.id,
                           {box.left, box.top, box.right - box.left, box.bottom - box.top},
                           track.existence,
                           track.detection});
    }
  }

  BoxTrackerOptions options_;
  double pace_;
  Tracker tracker_;
  boxes::Credibility credibility_;
  boxes::Camera camera_;
  double frames_ = 0;
  /// Both fade. At first some detections at the walking pace are assumed.
  double speeds_ = 20;
  double squared_speeds_ = speeds_ * walking_pace * walking_pace;
  /// Around all detections so far.
  Edges picture_{HUGE_VAL, HUGE_VAL, -HUGE_VAL, -HUGE_VAL};
  std::vector<boxes::Measured> measured_;
  Detections detections_;
  Occluders in_view_;
  std::vector<TrackedBox> reported_;
};

BoxTracker::BoxTracker(Context& context, const BoxTrackerOptions& options)
    : state_(std::make_unique<State>(context, options)) {}
BoxTracker::BoxTracker(BoxTracker&& other) noexcept = default;
BoxTracker& BoxTracker::operator=(BoxTracker&& other) noexcept = default;
BoxTracker::~BoxTracker() = default;

const std::vector<TrackedBox>& BoxTracker::step(const Eigen::Ref<const Eigen::MatrixXd>& boxes,
                                                const Eigen::VectorXd& scores) {
  return state_->step(boxes, scores);
}

const Tracker& BoxTracker::tracker() const { return state_->tracker(); }

double BoxTracker::pace() const { return state_->pace(); }

}  // namespace credent
