#include "credent/localize/localizer.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <numbers>
#include <optional>
#include <random>
#include <vector>

#include "tests/filter/allocations.hpp"
#include "tests/localize/robot.hpp"
#include "tests/support/rejection.hpp"

namespace credent::test {
namespace {

using bench::FloorPlan;
using testing::HasSubstr;

constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

class LocalizerTest : public testing::Test {
 protected:
  Context context_{{.device = DeviceChoice::cpu, .threads = 1}};
};

TEST_F(LocalizerTest, NeedsFewParticlesForAKnownPose) {
  Robot robot = started(context_);
  EXPECT_LT(robot.circle(130), within_a_cell);
  const Localization& estimate = robot.localizer.estimate();
  EXPECT_LE(estimate.particles, 6144);
  EXPECT_GT(estimate.effective_size, 100);
  EXPECT_GT(estimate.fit, 0.95);
  EXPECT_EQ(estimate.beams, 100);
  EXPECT_EQ(robot.localizer.counts().lost_scans, 0);
  EXPECT_EQ(robot.localizer.counts().searches, 0);
  // A long step is an uncertain one.
  EXPECT_GT(robot.move_to(in_first_room(150)).particles, 30'000);
  EXPECT_LT(miss(estimate.pose, robot.truth), within_a_cell);
}

TEST_F(LocalizerTest, KeepsAFixedCountAndYieldsToABudget) {
  Robot fixed = started(context_, {.particles = 5001, .fixed_count = true});
  EXPECT_LT(fixed.circle(10), within_a_cell);
  EXPECT_EQ(fixed.localizer.estimate().particles, 5001);
  Robot hurried = started(context_, {.budget = 1e-6});
  EXPECT_LT(hurried.circle(10), within_a_cell);
  EXPECT_EQ(hurried.localizer.estimate().particles, 1024);
  EXPECT_EQ(started(context_, {.particles = 1}).move_to(in_first_room(1)).particles, 1);
}

TEST_F(LocalizerTest, GivesTheSamePosesOnAnyNumberOfThreads) {
  Context several({.device = DeviceChoice::cpu, .threads = 2});
  Robot one{Localizer(context_, flat.map(), {.particles = 30'000}), in_first_room(0)};
  Robot two{Localizer(several, flat.map(), {.particles = 30'000}), in_first_room(0)};
  for (int step = 0; step < 8; ++step) {
    EXPECT_EQ(one.move_to(in_first_room(step)).pose, two.move_to(in_first_room(step)).pose);
  }
}

TEST_F(LocalizerTest, SpreadsAsTheMotionModelSays) {
  const auto after_a_metre = [&](Drive drive) {
    Localizer localizer(context_, flat.map(),
                        {.start = Pose{1, 1, 0},
                         .start_covariance = Eigen::Matrix3d::Zero(),
                         .fixed_count = true,
                         .motion = {.drive = drive}});
    localizer.update({0, 0, 0}, {});
    const Localization& estimate = localizer.update({1, 0, 0}, {});
    EXPECT_LT(miss(estimate.pose, {2, 1, 0}), 0.002);
    return estimate.covariance;
  };
  // Each has the variance of a cell too, and 100,000 draws are within 2%.
  const Eigen::Matrix3d cell = Eigen::Vector3d(1, 1, 1.0 / 16).asDiagonal() * (0.05 * 0.05 / 12);
  const Eigen::Matrix3d sliding = Eigen::Vector3d(0.0144, 0.0144, 0.0049).asDiagonal();
  const Eigen::Matrix3d rolling{{0.0144, 0, 0}, {0, 0.0049 * 1.25, 0.00245}, {0, 0.00245, 0.0049}};
  EXPECT_TRUE(after_a_metre(Drive::omnidirectional).isApprox(sliding + cell, 0.02));
  EXPECT_TRUE(after_a_metre(Drive::differential).isApprox(rolling + cell, 0.02));
}

TEST_F(LocalizerTest, FollowsARobotThatSlidesSideways) {
  Robot robot = started(context_, {.motion = {.drive = Drive::omnidirectional}});
  const auto sliding = [](double step) {
    return Pose{in_first_room(step).x, in_first_room(step).y, in_first_room(0).heading};
  };
  EXPECT_LT(robot.circle(60, sliding), within_a_cell);
}

TEST_F(LocalizerTest, FollowsARobotThatBacksWhileItsOdometryGoesForward) {
  Localizer localizer(context_, flat.map(), {.start = Pose{5, 1, 0}, .search = false});
  for (int step = 0; step <= 25; ++step) {
    localizer.update({0.12 * step, 0, 0}, flat.scan({5 - 0.12 * step, 1, 0}));
  }
  EXPECT_LT(miss(localizer.estimate().pose, {2, 1, 0}), within_a_cell);
}

TEST_F(LocalizerTest, TrustsSteadyOdometryAlongAFeaturelessCorridor) {
  const FloorPlan corridor{{{0, 0, 60, 2}}};
  Localizer localizer(context_, corridor.map(),
                      {.start = Pose{10, 1, 0}, .particles = 10'000, .fixed_count = true});
  Scan view = corridor.scan({30, 1, 0});
  view.range_max = 5;
  for (int step = 0; step <= 200; ++step) localizer.update({0.1 * step, 0, 0}, view);
  // The cloud is then 0.45 m long, and its mean wanders by a fraction of that.
  EXPECT_NEAR(localizer.estimate().pose.x, 30, 0.2);
  EXPECT_EQ(localizer.counts().lost_scans, 0);
}

TEST_F(LocalizerTest, AllowsForALaserThatIsOffCentreAndUpsideDown) {
  const Pose mount{0.4, -0.25, 0.7};
  for (const BeamModel model : {BeamModel::likelihood_field, BeamModel::ray_cast}) {
    Robot robot =
        started(context_, {.laser = {.mount = mount, .upside_down = true, .model = model}});
    robot.sense = [&](const Pose& pose) {
      Scan scan = flat.scan(compose(pose, mount));
      scan.angle_min = -scan.angle_min;
      scan.angle_increment = -scan.angle_increment;
      return scan;
    };
    EXPECT_LT(robot.circle(20), within_a_cell);
    EXPECT_GT(robot.localizer.estimate().fit, 0.9);
  }
}

TEST_F(LocalizerTest, TakesEachScansOwnAnglesAndLimits) {
  std::mt19937 random(1);
  Robot robot = started(context_);
  robot.sense = [&](const Pose& pose) {
    Scan scan{.range_min = 0.3, .range_max = 3.0 + random() % 4};
    scan.angles.resize(40 + random() % 300);
    for (double& angle : scan.angles) {
      angle = static_cast<double>(random() % 6283) / 1000;
      const double range = std::min(flat.range(compose(pose, {0, 0, angle})), scan.range_max);
      scan.ranges.push_back(random() % 4 == 0 ? 0.2F : static_cast<float>(range));
    }
    return scan;
  };
  EXPECT_LT(robot.circle(40), within_a_cell);
  EXPECT_GT(robot.localizer.estimate().fit, 0.95);
}

TEST_F(LocalizerTest, InterpolatesOdometryToTheScansStamp) {
  const Pose start{3, 1, 3};
  Localizer localizer(context_, flat.map(),
                      {.start = start,
                       .start_covariance = Eigen::Matrix3d::Zero(),
                       .particles = 100,
                       .motion = {Drive::differential, 0, 0, 0, 0, 0, 0}});
  const auto moved_at = [&](double time) {
    const Pose step = between(start, localizer.update(Scan{.time = 1.7e9 + time}).pose);
    return compose({0, 0, 3}, step);
  };
  localizer.add_odometry({1.7e9, {0, 0, 3}});
  localizer.add_odometry({1.7e9 + 1, {1, 0.4, -3}});
  const double turn = 2 * std::numbers::pi - 6;
  EXPECT_LT(miss(moved_at(0), {0, 0, 3}), 1e-4);
  EXPECT_LT(miss(moved_at(0.25), {0.25, 0.1, 3 + turn / 4}), 1e-4);
  EXPECT_LT(miss(moved_at(1.5), {1.5, 0.6, 3 + 1.5 * turn}), 1e-4);
  EXPECT_LT(miss(moved_at(100), {2, 0.8, 3 + 2 * turn}), 1e-4);
  // A stamp from another clock takes the latest reading.
  EXPECT_LT(miss(moved_at(-1.7e9), {1, 0.4, -3}), 1e-4);
  EXPECT_EQ(localizer.counts().backward_stamps, 1);
}

TEST_F(LocalizerTest, CorrectsRangesByALearnedModel) {
  // A laser that reads 0.1 m and 8% too long, and one that reads 0.3 m too long.
  const Eigen::Matrix2d joint{{4, 0.296}, {0.296, 0.0228}};
  const Model sloped{{"range", "error"},
                     {"range"},
                     {Eigen::VectorXd::Ones(1), Eigen::RowVector2d(4, 0.414), {joint}}};
  const Model shifted{{"error"},
                      {},
                      {Eigen::VectorXd::Ones(1),
                       Eigen::MatrixXd::Constant(1, 1, 0.325),
                       {Eigen::MatrixXd::Constant(1, 1, 0.001)}}};
  for (const Model& errors : {sloped, shifted}) {
    const auto worst_miss = [&](const LaserOptions& laser) {
      Robot robot = started(context_, {.particles = 2000, .search = false, .laser = laser});
      robot.sense = [&](const Pose& pose) {
        Scan scan = flat.scan(pose);
        for (float& range : scan.ranges)
          range += errors.given.empty() ? 0.3F : 0.1F + 0.08F * range;
        return scan;
      };
      return robot.circle(15);
    };
    EXPECT_GT(worst_miss({}), 0.15);
    EXPECT_LT(worst_miss({.range_errors = errors}), within_a_cell);
    EXPECT_LT(worst_miss({.model = BeamModel::ray_cast, .range_errors = errors}), within_a_cell);
  }
}

TEST_F(LocalizerTest, FindsItselfAndIsLostUntilThen) {
  Robot robot{Localizer(context_, flat.map()), in_second_room(0)};
  EXPECT_TRUE(robot.localizer.estimate().lost);
  EXPECT_GT(robot.localizer.estimate().covariance(0, 0), 20);
  EXPECT_TRUE(robot.move_to(in_second_room(0)).lost);
  EXPECT_LT(robot.circle(10, in_second_room), within_a_cell);
  EXPECT_FALSE(robot.localizer.estimate().lost);
}

TEST_F(LocalizerTest, RecoversFromAKidnappingEvenIfItThenStandsStill) {
  for (const bool search : {true, false}) {
    Robot robot = started(context_, {.search = search});
    for (int scan = 0; scan < 30; ++scan) robot.move_to(robot.truth);
    robot.truth = in_second_room(40);
    int lost = 0;
    for (int scan = 0; scan < 10; ++scan) lost += robot.move_to(robot.truth).lost ? 1 : 0;
    EXPECT_GT(lost, 0);
    for (int scan = 0; scan < 20; ++scan) robot.move_to(robot.truth);
    EXPECT_EQ(miss(robot.localizer.estimate().pose, robot.truth) < within_a_cell, search);
    EXPECT_EQ(robot.localizer.estimate().lost, !search);
    EXPECT_EQ(robot.localizer.counts().recoveries, search ? 1 : 0);
  }
}

TEST_F(LocalizerTest, StaysWhereItIsWhenPeopleHideHalfTheScan) {
  Robot robot = started(context_);
  robot.sense = [](const Pose& pose) {
    Scan scan = flat.scan(pose);
    for (std::size_t beam = 0; beam < scan.ranges.size(); ++beam) {
      if (beam / 12 % 2 == 1) scan.ranges[beam] = std::min(scan.ranges[beam], 0.6F);
    }
    return scan;
  };
  EXPECT_LT(robot.circle(130), 2 * within_a_cell);
  EXPECT_EQ(robot.localizer.counts().lost_scans, 0);
}

TEST_F(LocalizerTest, DoesNotTakeACrateInAnOpenHallForAWall) {
  const FloorPlan hall{{{0, 0, 30, 20}}};
  const FloorPlan crate{{{13, 11.5, 15, 12.5}}};
  Robot robot{Localizer(context_, hall.map(0.1), {.start = Pose{11, 10, 0}, .particles = 20'000}),
              {11, 10, 0}};
  robot.sense = [&](const Pose& pose) { return crate.scan(pose); };
  for (int step = 0; step < 50; ++step) robot.move_to({11 + 0.1 * step, 10, 0});
  // The odometry's own error is 0.7 m by now.
  EXPECT_LT(miss(robot.localizer.estimate().pose, robot.truth), 1);
  EXPECT_EQ(robot.localizer.counts().recoveries, 0);
}

TEST_F(LocalizerTest, IsLostOnceTheOdometryAloneLeavesThePoseVague) {
  const FloorPlan hall{{{0, 0, 30, 20}}};
  Localizer localizer(context_, hall.map(0.1), {.start = Pose{2, 10, 0}, .particles = 2000});
  for (int step = 0; step < 150; ++step) {
    const Localization& estimate = localizer.update({0.1 * step, 0, 0}, {});
    const double variance = estimate.covariance(0, 0) + estimate.covariance(1, 1);
    if (std::abs(variance - 1) > 0.01) {
      EXPECT_EQ(estimate.lost, variance > 1) << step;
    }
  }
  EXPECT_TRUE(localizer.estimate().lost);
}

TEST_F(LocalizerTest, IsLostIfAllRangesAreLongerThanTheMap) {
  Robot robot = started(context_);
  robot.sense = [](const Pose& pose) {
    Scan scan = flat.scan(pose);
    for (float& range : scan.ranges) range *= 1000;
    return scan;
  };
  robot.circle(3);
  EXPECT_TRUE(robot.localizer.estimate().lost);
  EXPECT_EQ(robot.localizer.estimate().fit, 0);
}

TEST_F(LocalizerTest, KeepsTwoLikeRoomsApartAsModes) {
  const FloorPlan twins{{{0, 0, 7, 5}, {5.6, 3.6, 7, 5}, {7, 0, 14, 5}, {12.6, 3.6, 14, 5}}};
  for (std::uint64_t seed = 0; seed < 8; ++seed) {
    Robot robot{Localizer(context_, twins.map(), {.seed = seed}), in_first_room(-15)};
    robot.sense = [&](const Pose& pose) { return twins.scan(pose); };
    for (int step = -15; step < 15; ++step) robot.move_to(in_first_room(step));
    const Localization& estimate = robot.localizer.estimate();
    const GaussianMixture modes = robot.localizer.modes();
    ASSERT_EQ(modes.size(), 2);
    EXPECT_EQ(estimate.modes, 2);
    EXPECT_TRUE(estimate.lost) << estimate.mode_weight;
    EXPECT_NEAR(modes.weights()[0], estimate.mode_weight, 1e-12);
    EXPECT_EQ(modes.means()(0, 0), estimate.pose.x);
    EXPECT_NEAR(modes.means().col(0).minCoeff(), robot.truth.x, within_a_cell);
    EXPECT_NEAR(modes.means().col(0).maxCoeff(), robot.truth.x + 7, within_a_cell);
    EXPECT_LT(estimate.covariance(0, 0), 0.01);
  }
}

TEST_F(LocalizerTest, ResetsAtAnyTime) {
  Robot robot = started(context_, {.search = false});
  robot.circle(5);
  robot.truth = in_second_room(0);
  const Eigen::Matrix3d covariance{{0.09, 0.03, 0}, {0.03, 0.04, 0}, {0, 0, 0.01}};
  robot.localizer.reset(compose(robot.truth, {0.2, 0.1, 0.05}), covariance);
  EXPECT_TRUE(robot.localizer.estimate().covariance.isApprox(covariance, 0.02));
  EXPECT_EQ(robot.localizer.particles().size(), 1024U);
  EXPECT_LT(robot.circle(10, in_second_room), within_a_cell);

  const Pose before = robot.localizer.estimate().pose;
  EXPECT_THAT(test::rejection_of([&] { robot.localizer.reset({30, 1, 0}); }), HasSubstr("outside"));
  EXPECT_THAT(test::rejection_of([&] {
                robot.localizer.reset({1, 1, 0}, -covariance);
              }),
              HasSubstr("positive"));
  EXPECT_EQ(robot.localizer.estimate().pose, before);
  EXPECT_LT(miss(robot.move_to(in_second_room(10)).pose, in_second_room(10)), within_a_cell);
  robot.localizer.reset();
  EXPECT_TRUE(robot.localizer.estimate().lost);
}

TEST_F(LocalizerTest, KeepsItsCovarianceWhileParkedForTenMinutes) {
  std::mt19937 random(2);
  std::normal_distribution<float> noise(0, 0.02F);
  Robot robot = started(context_);
  robot.circle(20);
  const Eigen::Vector3d moving = robot.localizer.estimate().covariance.diagonal();
  const Scan view = flat.scan(robot.truth);
  robot.sense = [&](const Pose&) {
    Scan scan = view;
    for (float& range : scan.ranges) range += noise(random);
    return scan;
  };
  for (int scan = 0; scan < 6000; ++scan) robot.move_to(robot.truth);
  const Localization& estimate = robot.localizer.estimate();
  EXPECT_GT(estimate.covariance.diagonal().cwiseQuotient(moving).minCoeff(), 0.6);
  EXPECT_LT(estimate.covariance.diagonal().cwiseQuotient(moving).maxCoeff(), 1.5);
  EXPECT_LT(miss(estimate.pose, robot.truth), within_a_cell);
  EXPECT_EQ(robot.localizer.counts().lost_scans, 0);
}

TEST_F(LocalizerTest, GivesTheSameResultsWhereverTheMapsOriginIs) {
  for (const Pose& frame : {Pose{5e6, -5e6, 0}, Pose{-5e6, 5e6, 0.6}}) {
    // A turned frame draws other numbers for the start, but none for a search.
    const auto start = frame.heading == 0 ? std::optional(in_first_room(0)) : std::nullopt;
    Robot near{Localizer(context_, flat.map(), {.start = start}), in_first_room(0)};
    Robot far{Localizer(context_, flat.map(0.05, frame),
                        {.start = start ? std::optional(compose(frame, *start)) : start}),
              near.truth};
    const double cosine = std::cos(frame.heading);
    const double sine = std::sin(frame.heading);
    const Eigen::Matrix3d turn{{cosine, -sine, 0}, {sine, cosine, 0}, {0, 0, 1}};
    for (int step = 0; step < 60; ++step) {
      const Localization& own = near.move_to(in_first_room(step));
      const Localization& other = far.move_to(in_first_room(step));
      // A float64 at 5e6 has steps of 1e-9.
      ASSERT_LT(miss(compose(frame, own.pose), other.pose), 1e-8);
      ASSERT_TRUE(other.covariance.isApprox(turn * own.covariance * turn.transpose(), 1e-9));
    }
  }
}

TEST_F(LocalizerTest, SurvivesAndCountsBadInput) {
  Robot robot = started(context_);
  const std::vector<float> bad = {NAN, INFINITY, -INFINITY, 0, -1};
  robot.sense = [&](const Pose& pose) {
    Scan scan = flat.scan(pose);
    std::copy(bad.begin(), bad.end(), scan.ranges.begin() + 50);
    scan.ranges[0] = 3e38F;
    return scan;
  };
  EXPECT_LT(robot.circle(10), within_a_cell);
  const LocalizerCounts& counts = robot.localizer.counts();
  EXPECT_EQ(counts.no_returns, 50);

  robot.localizer.update(robot.odometry, {.ranges = bad});
  robot.localizer.update({not_a_number, 0, 0}, {.time = -1});
  robot.localizer.update({1e300, -1e300, 0}, {.time = not_a_number});
  robot.localizer.update(robot.odometry, {});
  robot.localizer.add_odometry({not_a_number, {}});
  EXPECT_THAT(test::rejection_of([&] { robot.localizer.update({.angles = {1}, .ranges = bad}); }),
              HasSubstr("1 angles but 5 ranges"));
  EXPECT_THAT(
      test::rejection_of([&] { robot.localizer.update({.angle_min = NAN, .ranges = bad}); }),
      HasSubstr("angle"));
  EXPECT_LT(miss(robot.move_to(in_first_room(10)).pose, in_first_room(10)), within_a_cell);
  EXPECT_EQ(counts.scans, 15);
  EXPECT_EQ(counts.empty_scans, 4);
  EXPECT_EQ(counts.backward_stamps, 1);
  EXPECT_EQ(counts.bad_odometry, 4);
}

TEST_F(LocalizerTest, CountsParticlesThatLeaveTheMapAndComesBack) {
  Localizer localizer(context_, flat.map(), {.start = Pose{16, 4, 0}, .particles = 20'000});
  for (int metre = 0; metre <= 30; ++metre) localizer.update({1.0 * metre, 0, 0}, {});
  const Localization& estimate = localizer.estimate();
  EXPECT_EQ(estimate.particles_off_map, estimate.particles);
  EXPECT_EQ(estimate.modes, 1);
  EXPECT_TRUE(estimate.lost);
  EXPECT_GT(localizer.counts().particles_off_map, 25 * 2048);
  for (int scan = 0; scan < 20; ++scan) localizer.update({30, 0, 0}, flat.scan(in_first_room(0)));
  EXPECT_LT(miss(estimate.pose, in_first_room(0)), within_a_cell);
  EXPECT_EQ(estimate.particles_off_map, 0);
}

TEST_F(LocalizerTest, RefusesABadStartMapOrOption) {
  const auto refusal = [&](const LocalizerOptions& options, const OccupancyMap& map = flat.map()) {
    return test::rejection_of([&] { const Localizer localizer(context_, map, options); });
  };
  EXPECT_THAT(refusal({}, {2, 1, 0.05, {}, {-1, 100}}), HasSubstr("no free cells"));
  EXPECT_THAT(refusal({.start = Pose{-0.03, 1, 0}}), HasSubstr("outside the map"));
  EXPECT_THAT(refusal({.start = Pose{1, 5.03, 0}}), HasSubstr("outside the map"));
  EXPECT_THAT(refusal({.start = Pose{1, 1, not_a_number}}), HasSubstr("not finite"));
  EXPECT_THAT(refusal({.particles = 0}), HasSubstr("particles is 0"));
  EXPECT_THAT(refusal({.fixed_count = true, .budget = 1}), HasSubstr("budget"));
  EXPECT_THAT(refusal({.lost_fit = not_a_number}), HasSubstr("lost_fit"));
  EXPECT_THAT(refusal({.motion = {.reversal = 0.6}}), HasSubstr("reversal"));
  EXPECT_THAT(refusal({.laser = {.beams = 0}}), HasSubstr("beams"));
  const Model joint{
      {"range", "error"},
      {},
      {Eigen::VectorXd::Ones(1), Eigen::RowVector2d(4, 0), {Eigen::Matrix2d::Identity()}}};
  EXPECT_THAT(refusal({.laser = {.range_errors = joint}}), HasSubstr("given the range"));
}

TEST_F(LocalizerTest, StaysFiniteOnOddMaps) {
  for (const double side : {1e-4, 0.05, 50.0}) {
    for (const BeamModel model : {BeamModel::likelihood_field, BeamModel::ray_cast}) {
      Localizer localizer(context_, {1, 1, side, {}, {0}},
                          {.particles = 500, .laser = {.model = model}});
      for (int scan = 0; scan < 12; ++scan) {
        const Localization& estimate =
            localizer.update({0.01 * scan, 0, 0}, {.ranges = {0.001F, 0.5F, 20}});
        ASSERT_TRUE(is_finite(estimate.pose) && estimate.covariance.allFinite());
        ASSERT_TRUE(estimate.lost);
      }
      EXPECT_GE(localizer.modes().size(), 1);
    }
  }
}

TEST_F(LocalizerTest, AllocatesNothingWhileItSearchesFollowsAndRecovers) {
  std::vector<Scan> scans;
  for (int step = 0; step < 50; ++step) {
    scans.push_back(flat.scan(step < 20 ? in_first_room(step) : in_second_room(step)));
    scans.back().time = step;
  }
  scans[15].ranges.clear();
  for (const BeamModel model : {BeamModel::likelihood_field, BeamModel::ray_cast}) {
    Localizer localizer(context_, flat.map(),
                        {.particles = 20'000, .laser = {.model = model, .beams = 30}});
    const std::int64_t before = test::allocations();
    for (const Scan& scan : scans) {
      localizer.add_odometry({scan.time, in_first_room(scan.time)});
      localizer.update(scan);
    }
    EXPECT_EQ(test::allocations(), before);
    EXPECT_EQ(localizer.counts().recoveries, 1);
  }
}

}  // namespace
}  // namespace credent::test
