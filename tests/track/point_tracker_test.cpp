#include "host/track/tables/point_tracker.hpp"

#include <gtest/gtest.h>

#include <cmath>

#include "tests/track/scenes.hpp"

namespace credent {
namespace {

struct TableUnits {
  double length = 1;
  double origin = 0;
  double period = 1;
  double start = 0;
};

struct UnaidedRun {
  TrackScore score;
  double noise = 0;
};

/// Walkers with a noise of 0.1, tracked without any option.
UnaidedRun track_unaided(const TableUnits& units, int targets, int clutter, int scans = 80) {
  Context context({.device = DeviceChoice::cpu, .threads = 1});
  tracking::PointTracker tracker(context, {}, 2, {});
  TrackScorer scorer({.cutoff = 1});
  Draws draws(3);
  ObjectFrame truth{.values = Eigen::MatrixXd(targets, 2)};
  Eigen::MatrixXd steps(targets, 2);
  for (int i = 0; i < targets; ++i) {
    truth.ids.push_back(i);
    truth.values.row(i) = 15 * draws.normals(1, 2);
    steps.row(i) = 0.2 * draws.normals(1, 2);
  }
  for (int scan = 0; scan < scans; ++scan) {
    truth.values += steps;
    Eigen::MatrixXd seen(targets + clutter, 2);
    for (int i = 0; i < seen.rows(); ++i) {
      seen.row(i) = (i < targets ? 0.1 : 20) * draws.normals(1, 2);
    }
    seen.topRows(targets) += truth.values;
    const std::vector<Track>& tracks = tracker.step(
        units.start + scan * units.period, {(units.length * seen).array() + units.origin}, {});
    ObjectFrame found{.values = Eigen::MatrixXd(tracks.size(), 2)};
    for (const Track& track : tracks) {
      found.values.row(std::ssize(found.ids)) =
          (track.estimate.mean.head(2).array() - units.origin) / units.length;
      found.ids.push_back(track.id);
    }
    scorer.add(truth, found);
  }
  return {scorer.score(), tracker.noise().value_or(NAN) / units.length};
}

TEST(PointTracker, NeedsNoOptionsInAnyUnits) {
  for (const TableUnits& units : {TableUnits{},
                                  {.length = 1e3},
                                  {.length = 1e-3},
                                  {.origin = 5e6},
                                  {.period = 0.2, .start = 1.7e9},
                                  {.period = 200, .start = 1.7e12},
                                  {.length = 1e3, .period = 2e8, .start = 1.7e18},
                                  {.period = 1e-4}}) {
    for (const auto& [targets, clutter] : {std::pair(1, 0), {1, 2}, {6, 3}, {6, 30}}) {
      SCOPED_TRACE(testing::Message() << units.length << ' ' << units.period << ' ' << clutter);
      const UnaidedRun run = track_unaided(units, targets, clutter);
      EXPECT_NEAR(run.noise, 0.1, 0.03);
      EXPECT_GT(run.score.mota, 0.85);
      EXPECT_GT(run.score.idf1, 0.85);
    }
  }
}

TEST(PointTracker, FindsNoNoiseInClutterAlone) {
  const UnaidedRun run = track_unaided({.length = 1e3}, 0, 20);
  EXPECT_TRUE(std::isnan(run.noise));
  EXPECT_EQ(run.score.track_rows, 0);
}

TEST(PointTracker, FollowsDetectionsWithoutNoise) {
  Context context({.device = DeviceChoice::cpu, .threads = 1});
  for (const double step : {0.0, 1e-3, 1e3}) {
    tracking::PointTracker tracker(context, {}, 2, {});
    for (int scan = 0; scan < 9; ++scan) {
      const auto& tracks = tracker.step(scan, {Eigen::MatrixXd::Constant(1, 2, scan * step)}, {});
      if (scan < 3) continue;
      ASSERT_EQ(tracks.size(), 1) << step << ' ' << scan;
      EXPECT_EQ(tracks[0].id, 1);
    }
  }
}

TEST(PointTracker, EmulatedSizeStartsOver) {
  EXPECT_NEAR(track_unaided({.length = 1e3}, 4, 1, 10).noise, 0.1, 0.05);
}

}  // namespace
}  // namespace credent
