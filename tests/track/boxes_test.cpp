#include <gtest/gtest.h>

#include <cmath>
#include <functional>

#include "credent/core/error.hpp"
#include "credent/track/box_tracker.hpp"
#include "credent/track/score.hpp"
#include "tests/track/scenes.hpp"

namespace credent {
namespace {

struct BoxVideo {
  int frames = 60;
  double height = 100;
  /// Of a camera that swings from side to side, in heights.
  double swing = 0;
  /// From a score between 0.8 and 1 to the detector's own.
  std::function<double(double)> scale = std::identity();
};

/// Four people walk side by side, and each is missed in one frame of twelve.
TrackScore track_walkers(const BoxVideo& video) {
  Context context({.device = DeviceChoice::cpu, .threads = 1});
  BoxTracker tracker(context);
  TrackScorer scorer({.boxes = true});
  Draws draws(5);
  for (int frame = 0; frame < video.frames; ++frame) {
    ObjectFrame truth{.ids = {1, 2, 3, 4}, .values = Eigen::MatrixXd(4, 4)};
    std::vector<int> detected;
    for (int i = 0; i < 4; ++i) {
      truth.values.row(i) << 1.5 * i + 0.03 * frame + video.swing * std::sin(frame / 8.0), 0.1 * i,
          0.4, 1;
      if ((frame + 3 * i) % 12 != 11) detected.push_back(i);
    }
    truth.values *= video.height;
    Eigen::MatrixXd boxes = truth.values(detected, Eigen::all);
    Eigen::VectorXd scores(boxes.rows());
    for (int i = 0; i < boxes.rows(); ++i) {
      boxes.row(i) += 0.02 * video.height * draws.normals(1, 4);
      scores[i] = video.scale(0.9 + 0.1 * std::sin(frame + 2.0 * i));
    }
    const std::vector<TrackedBox>& tracks = tracker.step(boxes, scores);
    ObjectFrame found{.values = Eigen::MatrixXd(tracks.size(), 4)};
    for (const TrackedBox& track : tracks) {
      found.values.row(std::ssize(found.ids)) = track.box;
      found.ids.push_back(track.id);
    }
    scorer.add(truth, found);
  }
  return scorer.score();
}

TEST(BoxTracker, EmulatedSizeVideoKeepsItsIdentities) {
  const TrackScore score = track_walkers({.frames = 14});
  EXPECT_EQ(score.truth_rows, 56);
  EXPECT_EQ(score.switches, 0);
  EXPECT_GT(score.idf1, 0.9);
}

TEST(BoxTracker, FollowsTinyAndLargeBoxesUnderASwingingCamera) {
  for (const double height : {6.0, 900.0}) {
    const TrackScore score = track_walkers({.height = height, .swing = 1.5});
    EXPECT_EQ(score.switches, 0) << height;
    EXPECT_GT(score.mota, 0.85) << height;
  }
}

TEST(BoxTracker, TakesScoresOnAnyScale) {
  for (const auto& [offset, factor] : {std::pair(0.0, 0.1),
                                       {0.0, 100.0},
                                       {-5.0, 3.0},
                                       {0.1, 0.0},
                                       {0.0, 0.0},
                                       {1.0, 0.0},
                                       {-1.0, 0.0}}) {
    const auto scale = [a = offset, b = factor](double score) { return a + b * score; };
    EXPECT_GT(track_walkers({.scale = scale}).mota, 0.9) << offset << ' ' << factor;
  }
}

ObjectFrame points_on_a_line(std::vector<std::int64_t> ids, const std::vector<double>& places) {
  return {.ids = std::move(ids), .values = Eigen::VectorXd::Map(places.data(), std::ssize(places))};
}

TEST(TrackScorer, EmulatedSizeRunHasTheScoresCountedByHand) {
  TrackScorer scorer({.cutoff = 1});
  scorer.add(points_on_a_line({1, 2}, {0, 10}), points_on_a_line({7, 8}, {0.5, 10}));
  // The match with 7 holds, although 9 is closer.
  scorer.add(points_on_a_line({1, 2}, {0, 10}), points_on_a_line({7, 9}, {0.5, 0}));
  scorer.add(points_on_a_line({1, 2}, {0, 10}), points_on_a_line({7, 9}, {0, 10}));
  EXPECT_THROW(scorer.add(points_on_a_line({1, 1}, {0, 1}), {}), InvalidArgument);
  const TrackScore score = scorer.score();
  EXPECT_EQ(score.false_positives, 1);
  EXPECT_EQ(score.false_negatives, 1);
  EXPECT_EQ(score.switches, 1);
  EXPECT_EQ(score.fragmentations, 1);
  EXPECT_DOUBLE_EQ(score.mota, 0.5);
  EXPECT_DOUBLE_EQ(score.idf1, 2.0 * (3 + 1) / 12);
  EXPECT_DOUBLE_EQ(score.gospa.distance, (0.5 + 1 + 0) / 3);
}

TEST(Gospa, MatchesTheNearestHoweverFarTheCutoffIs) {
  const Eigen::Vector3d truth(0, 10, 20);
  const Eigen::Vector3d found(22, 1, 12);
  for (const double cutoff : {50.0, 1e12, 1e100}) {
    EXPECT_NEAR(gospa(truth, found, cutoff, 2).distance, 3, 1e-12) << cutoff;
    EXPECT_NEAR(gospa(found, truth, cutoff, 1).distance, 5, 1e-12) << cutoff;
  }
}

}  // namespace
}  // namespace credent
