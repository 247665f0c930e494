#include "credent/track/score.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "credent/core/error.hpp"
#include "credent/solve/assignment.hpp"
#include "host/track/box_index.hpp"
#include "host/track/boxes/overlap.hpp"

namespace credent {
namespace {

using ScoredRows = Eigen::Ref<const Eigen::MatrixXd>;
/// Rows are true objects and columns tracks. Until they are priced, the costs are distances.
using ClosePairs = std::vector<AssignmentCost>;

void check_metric(double cutoff, double order) {
  if (!(cutoff > 0 && std::isfinite(cutoff))) throw InvalidArgument("the cutoff must be positive");
  if (!(order >= 1 && std::isfinite(std::pow(cutoff, order)) && std::isfinite(order))) {
    throw InvalidArgument("GOSPA's order must be at least 1, and keep cutoff^order finite");
  }
}

void check_rows(const ScoredRows& truth, const ScoredRows& tracks, bool are_boxes) {
  for (const ScoredRows* rows : {&truth, &tracks}) {
    if (rows->rows() == 0) continue;
    if (!rows->allFinite()) throw InvalidArgument("the values to be scored must be finite");
    if (are_boxes ? rows->cols() != 4 : rows->cols() == 0) {
      throw InvalidArgument(are_boxes ? "a box is its left, top, width and height"
                                      : "a point needs a coordinate");
    }
  }
  if (truth.rows() > 0 && tracks.rows() > 0 && truth.cols() != tracks.cols()) {
    throw InvalidArgument(fmt::format("the truth has {} coordinates, but the tracks have {}",
                                      truth.cols(), tracks.cols()));
  }
}

void check_ids(const ObjectFrame& frame, const char* owner) {
  if (std::ssize(frame.ids) != frame.values.rows() ||
      (!frame.roles.empty() && frame.roles.size() != frame.ids.size())) {
    throw InvalidArgument(fmt::format("a frame of the {} needs one id and role per row", owner));
  }
  std::vector<std::int64_t> ids = frame.ids;
  std::ranges::sort(ids);
  if (const auto twice = std::ranges::adjacent_find(ids); twice != ids.end()) {
    throw InvalidArgument(fmt::format("id {} is twice in a frame of the {}", *twice, owner));
  }
}

/// A column for each row: the corners of a box, or of what lies within `reach` of a point.
Eigen::MatrixXd corners_of(const ScoredRows& rows, double reach, bool are_boxes) {
  // Further axes would only repeat the work of the distance.
  const Eigen::Index axes = are_boxes ? 2 : std::min<Eigen::Index>(rows.cols(), 4);
  Eigen::MatrixXd corners(2 * axes, rows.rows());
  for (Eigen::Index i = 0; i < rows.rows(); ++i) {
    for (Eigen::Index k = 0; k < axes; ++k) {
      corners(k, i) = rows(i, k) - (are_boxes ? 0 : reach);
      corners(axes + k, i) = rows(i, k) + (are_boxes ? rows(i, 2 + k) : reach);
    }
  }
  return corners;
}

/// Those within the cutoff.
ClosePairs close_pairs(const ScoredRows& truth, const ScoredRows& tracks, double cutoff,
                       bool are_boxes) {
  ClosePairs pairs;
  if (tracks.rows() == 0 || truth.rows() == 0) return pairs;
  const double limit = cutoff * (1 + 4 * std::numeric_limits<double>::epsilon());
  const Eigen::MatrixXd objects = corners_of(truth, 0.5001 * limit, are_boxes);
  const Eigen::MatrixXd estimates = corners_of(tracks, 0.5001 * limit, are_boxes);
  BoxIndex index;
  index.build({estimates.data(), static_cast<std::size_t>(estimates.size())},
              static_cast<int>(estimates.rows() / 2), truth.rows());
  const Eigen::MatrixXd first = truth.transpose();
  const Eigen::MatrixXd second = tracks.transpose();
  std::vector<std::int32_t> near;
  pairs.reserve(truth.rows());
  for (int object = 0; object < truth.rows(); ++object) {
    const auto own = first.col(object);
    const std::ptrdiff_t before = std::ssize(pairs);
    near.clear();
    index.find(objects.col(object).data(), near);
    for (const int track : near) {
      const auto other = second.col(track);
      const double distance = are_boxes
                                  ? 1 - intersection_over_union(boxes::Edges::from_corner(own),
                                                                boxes::Edges::from_corner(other))
                                  : (own - other).norm();
      if (distance <= limit) pairs.push_back({object, track, distance});
    }
    // Ties between matches then do not depend on the index.
    std::ranges::sort(pairs.begin() + before, pairs.end(), {}, [&](const AssignmentCost& pair) {
      return std::pair(second(0, pair.column), pair.column);
    });
  }
  return pairs;
}

/// The pairs that have no row or column in common, and the greatest sum of `worth`.
template <class Worth>
ClosePairs best_pairs(Eigen::Index rows, Eigen::Index columns, ClosePairs pairs,
                      const Worth& worth) {
  ClosePairs priced = pairs;
  for (AssignmentCost& pair : priced) pair.cost = -worth(pair);
  AssignmentSolver solver;
  const Assignment& best = solver.solve(static_cast<int>(rows), static_cast<int>(columns), priced,
                                        AssignmentGoal::least_cost);
  std::erase_if(
      pairs, [&](const AssignmentCost& pair) { return best.column_of[pair.row] != pair.column; });
  return pairs;
}

Gospa gospa_of(Eigen::Index objects, Eigen::Index estimates, const ClosePairs& close, double cutoff,
               double order) {
  const auto share = [&](const AssignmentCost& pair) {
    const double part = pair.cost / cutoff;
    return order == 2 ? part * part : std::pow(part, order);
  };
  // A pair saves 1, beside which the shares of a far cutoff would round away. Any saving above all
  // shares together chooses the same pairs.
  const auto farthest = std::ranges::max_element(close, {}, &AssignmentCost::cost);
  const double largest = farthest == close.end() ? 0 : share(*farthest);
  const auto most = static_cast<double>(std::min(objects, estimates));
  const double saving = largest > 0 ? std::min(1.0, (most + 1) * largest) : 1;
  const ClosePairs chosen = best_pairs(
      objects, estimates, close, [&](const AssignmentCost& pair) { return saving - share(pair); });
  double located = 0;
  for (const AssignmentCost& pair : chosen) located += share(pair);
  const double missed = static_cast<double>(objects - std::ssize(chosen)) / 2;
  const double spurious = static_cast<double>(estimates - std::ssize(chosen)) / 2;
  const double unit = std::pow(cutoff, order);
  return {cutoff * std::pow(located + missed + spurious, 1 / order), unit * located, unit * missed,
          unit * spurious};
}

/// From 1 to 1/2 at the cutoff. For boxes at the usual cutoff it is the IoU.
double closeness(const AssignmentCost& pair, double cutoff) { return 1 - pair.cost / (2 * cutoff); }

ObjectFrame rows_kept(const ObjectFrame& frame, const std::vector<bool>& kept) {
  ObjectFrame rest;
  std::vector<int> rows;
  for (int row = 0; row < std::ssize(kept); ++row) {
    if (!kept[row]) continue;
    rows.push_back(row);
    rest.ids.push_back(frame.ids[row]);
  }
  rest.values = frame.values(rows, Eigen::all);
  return rest;
}

double ratio_or_nan(double part, std::int64_t whole) {
  return whole > 0 ? part / static_cast<double>(whole) : std::numeric_limits<double>::quiet_NaN();
}

}  // namespace

Gospa gospa(const Eigen::Ref<const Eigen::MatrixXd>& truth,
            const Eigen::Ref<const Eigen::MatrixXd>& estimates, double cutoff, double order) {
  check_metric(cutoff, order);
  check_rows(truth, estimates, false);
  return gospa_of(truth.rows(), estimates.rows(), close_pairs(truth, estimates, cutoff, false),
                  cutoff, order);
}

TrackScorer::TrackScorer(const TrackScoreOptions& options) : options_(options) {
  sums_.cutoff = options.cutoff.value_or(options.boxes ? 0.5 : 5);
  check_metric(sums_.cutoff, options.order);
  if (options.boxes && sums_.cutoff > 0.999) {
    throw InvalidArgument("the cutoff of boxes is 1 - IoU, and at most 0.999");
  }
}

void TrackScorer::add(const ObjectFrame& truth, const ObjectFrame& tracks) {
  check_ids(truth, "truth");
  check_ids(tracks, "tracks");
  check_rows(truth.values, tracks.values, options_.boxes);
  const auto is_scored = [](TruthRole role) { return role == TruthRole::scored; };
  if (std::ranges::all_of(truth.roles, is_scored)) return add_scored(truth, tracks);

  std::vector<bool> objects(truth.ids.size());
  std::transform(truth.roles.begin(), truth.roles.end(), objects.begin(), is_scored);
  std::vector<bool> counted(tracks.ids.size(), true);
  for (const AssignmentCost& pair :
       best_pairs(truth.values.rows(), tracks.values.rows(),
                  close_pairs(truth.values, tracks.values, sums_.cutoff, options_.boxes),
                  [&](const AssignmentCost& own) { return closeness(own, sums_.cutoff); })) {
    counted[pair.column] = truth.roles[pair.row] != TruthRole::distractor;
  }
  add_scored(rows_kept(truth, objects), rows_kept(tracks, counted));
}

void TrackScorer::add_scored(const ObjectFrame& truth, const ObjectFrame& tracks) {
  const Eigen::Index objects = truth.values.rows();
  const Eigen::Index estimates = tracks.values.rows();
  const ClosePairs close = close_pairs(truth.values, tracks.values, sums_.cutoff, options_.boxes);
  if (objects > 0 && estimates > 0) ++round_;
  std::vector<History*> histories;
  for (const std::int64_t id : truth.ids) ++histories.emplace_back(&objects_[id])->rows;
  for (const AssignmentCost& pair : close) {
    ++together_[{truth.ids[pair.row], tracks.ids[pair.column]}];
  }

  const ClosePairs matches = best_pairs(objects, estimates, close, [&](const AssignmentCost& pair) {
    const History& past = *histories[pair.row];
    const bool goes_on =
        past.matches > 0 && past.round == round_ - 1 && past.track == tracks.ids[pair.column];
    return (goes_on ? 1000 : 0) + closeness(pair, sums_.cutoff);
  });
  for (const AssignmentCost& pair : matches) {
    History& past = *histories[pair.row];
    if (past.matches++ > 0) {
      sums_.switches += past.track != tracks.ids[pair.column];
      sums_.fragmentations += past.round != round_ - 1;
    }
    past.track = tracks.ids[pair.column];
    past.round = round_;
    sums_.motp += options_.boxes ? 1 - pair.cost : pair.cost;
  }

  ++sums_.frames;
  sums_.truth_rows += objects;
  sums_.track_rows += estimates;
  sums_.false_negatives += objects - std::ssize(matches);
  sums_.false_positives += estimates - std::ssize(matches);
  const Gospa own = gospa_of(objects, estimates, close, sums_.cutoff, options_.order);
  sums_.gospa.distance += own.distance;
  sums_.gospa.localisation += own.localisation;
  sums_.gospa.missed += own.missed;
  sums_.gospa.spurious += own.spurious;
}

TrackScore TrackScorer::score() const {
  TrackScore score = sums_;
  score.objects = std::ssize(objects_);
  for (const auto& [id, past] : objects_) {
    score.mostly_tracked += 5 * past.matches > 4 * past.rows;
    score.mostly_lost += 5 * past.matches < past.rows;
  }
  const std::int64_t errors = score.false_positives + score.false_negatives + score.switches;
  score.mota = 1 - ratio_or_nan(static_cast<double>(errors), score.truth_rows);
  score.motp = ratio_or_nan(score.motp, score.truth_rows - score.false_negatives);
  Gospa& mean = score.gospa;
  for (double* part : {&mean.distance, &mean.localisation, &mean.missed, &mean.spurious}) {
    *part = ratio_or_nan(*part, score.frames);
  }

  std::unordered_map<std::int64_t, int> rows;
  std::unordered_map<std::int64_t, int> columns;
  ClosePairs pairs;
  for (const auto& [ids, frames] : together_) {
    pairs.push_back({rows.try_emplace(ids.first, std::ssize(rows)).first->second,
                     columns.try_emplace(ids.second, std::ssize(columns)).first->second,
                     static_cast<double>(frames)});
  }
  double agreed = 0;
  for (const AssignmentCost& pair :
       best_pairs(std::ssize(rows), std::ssize(columns), pairs,
                  [](const AssignmentCost& own) { return own.cost; })) {
    agreed += pair.cost;
  }
  score.idf1 = ratio_or_nan(2 * agreed, score.truth_rows + score.track_rows);
  return score;
}

TrackScore score_tracks(std::span<const ObjectFrame> truth, std::span<const ObjectFrame> tracks,
                        const TrackScoreOptions& options) {
  double least_step = std::numeric_limits<double>::infinity();
  for (const std::span<const ObjectFrame> run : {truth, tracks}) {
    for (std::size_t i = 0; i < run.size(); ++i) {
      if (!std::isfinite(run[i].time) || (i > 0 && run[i].time <= run[i - 1].time)) {
        throw InvalidArgument("the times of the frames must be finite and ascend");
      }
      if (i > 0) least_step = std::min(least_step, run[i].time - run[i - 1].time);
    }
  }
  const double slack = std::isfinite(least_step) ? 1e-3 * std::min(least_step, 1.0) : 1e-6;
  TrackScorer scorer(options);
  const ObjectFrame none;
  while (!truth.empty() || !tracks.empty()) {
    const bool has_truth =
        tracks.empty() || (!truth.empty() && truth[0].time <= tracks[0].time + slack);
    const bool has_tracks =
        truth.empty() || (!tracks.empty() && tracks[0].time <= truth[0].time + slack);
    scorer.add(has_truth ? truth[0] : none, has_tracks ? tracks[0] : none);
    truth = truth.subspan(has_truth ? 1 : 0);
    tracks = tracks.subspan(has_tracks ? 1 : 0);
  }
  return scorer.score();
}

}  // namespace credent
