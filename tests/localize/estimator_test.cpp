#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <random>
#include <vector>

#include "host/localize/estimator/grid.hpp"
#include "host/localize/estimator/modes.hpp"
#include "host/localize/estimator/motion.hpp"
#include "host/localize/estimator/particle_count.hpp"

namespace credent {
namespace {

TEST(Grid, HasTheExactDistanceToTheNearestObstacle) {
  std::mt19937 random(3);
  for (const unsigned sparseness : {3, 40, 600, 100'000}) {
    std::vector<std::int8_t> cells(300 * 7, OccupancyMap::free);
    std::vector<Pose> obstacles;
    const auto map = [&] { return OccupancyMap(300, 7, 1, {}, cells); };
    for (int cell = 0; cell < 300 * 7; ++cell) {
      if (cell > 0 && random() % sparseness != 0) continue;
      cells[cell] = OccupancyMap::occupied;
      const int row = cell / 300;
      obstacles.push_back({cell % 300 + 0.5, row + 0.5, 0});
    }
    const Grid grid(map(), 0.1);
    for (int cell = 0; cell < grid.width() * grid.height(); ++cell) {
      const int row = cell / grid.width();
      const Pose at = grid.to_world({1.0 * (cell % grid.width()), 1.0 * row, 0});
      double least = Grid::farthest * Grid::farthest;
      for (const Pose& other : obstacles) {
        least = std::min(least, std::pow(at.x - other.x, 2) + std::pow(at.y - other.y, 2));
      }
      ASSERT_EQ(grid.squared_distances()[cell], least) << cell;
      ASSERT_EQ(grid.clearances()[cell], std::floor(std::sqrt(least))) << cell;
    }
  }
}

TEST(Grid, MeasuresItsWallsAcrossAndAtMostTwiceTheToleranceAlong) {
  std::vector<std::int8_t> cells(10 * 5, OccupancyMap::free);
  std::fill_n(cells.begin() + 30, 20, OccupancyMap::occupied);
  EXPECT_DOUBLE_EQ(Grid({10, 5, 0.05, {}, cells}, 0.1).wall_thickness(), (10 * 2 + 2 * 4) / 12.0);
}

TEST(PoseBins, JoinsAModeAcrossTheHalfTurnAndKeepsAWideOneWhole) {
  std::mt19937 random(4);
  std::normal_distribution<float> normal;
  PoseSample sample(sample_size, 3);
  for (int i = 0; i < sample_size; ++i) {
    const bool wide = i % 4 != 0;
    sample.row(i) << (wide ? 500 + 30 * normal(random) : normal(random)),
        (wide ? 30.0F : 1.0F) * normal(random),
        std::remainder(3.14F + 0.1F * normal(random), 2 * std::numbers::pi_v<float>);
  }
  std::vector<Mode> modes;
  PoseBins().find_modes(sample, 5, modes);
  // Within about four standard errors.
  EXPECT_NEAR(modes[0].weight, 0.75, 0.01);
  EXPECT_NEAR(std::sqrt(modes[0].covariance(0, 0)), 30, 3);
  EXPECT_EQ(modes[1].weight, 0.25);
  EXPECT_NEAR(std::abs(modes[1].mean.heading), 3.14, 0.025);
  EXPECT_NEAR(std::sqrt(modes[1].covariance(2, 2)), 0.1, 0.02);
}

TEST(PoseBins, EstimatesBinsThatTheSampleMisses) {
  std::mt19937 random(5);
  PoseSample sample(sample_size, 3);
  for (auto row : sample.rowwise()) {
    row << static_cast<float>(random() % 100), static_cast<float>(random() % 50), 0;
  }
  // About 85 bins are hit twice, so the estimate is uncertain by a ninth.
  EXPECT_NEAR(PoseBins().occupied(sample, 1, 1), 5000, 1500);
}

TEST(ParticleCount, FollowsTheQuantilesOfChiSquare) {
  // The 99% quantiles at 10 and 100 degrees of freedom, over twice the divergence.
  EXPECT_NEAR(kld_count(11), 23.209 / 0.04, 2);
  EXPECT_NEAR(kld_count(101), 135.807 / 0.04, 2);
}

TEST(ParticleCount, LearnsHowManyFitIntoTheTime) {
  ParticleBudget budget(100'000, 1e-9);
  EXPECT_EQ(budget.allow(5000, {}), 6144);
  EXPECT_EQ(budget.allow(1e9, {}), 100'000);
  for (int scan = 0; scan < 30; ++scan) budget.record(1000, 1e-4);
  EXPECT_EQ(budget.allow(1e9, 0.002), 16'384);
  EXPECT_EQ(budget.allow(1e9, -1), 1024);
}

TEST(OdometryHistory, KeepsTheLatestReadingsAndFollowsAClockThatWasSetBack) {
  OdometryHistory history;
  EXPECT_FALSE(history.at(0));
  for (int n = 0; n < 10'000; ++n) EXPECT_TRUE(history.add({1.0 * n, {2.0 * n, 0, 0}}));
  EXPECT_EQ(history.at(6000.5).value().x, 12'001);
  EXPECT_TRUE(history.add({9999, {7, 0, 0}}));
  EXPECT_EQ(history.at(9999).value().x, 7);
  EXPECT_FALSE(history.add({1, {10, 0, 0}}));
  EXPECT_TRUE(history.add({2, {20, 0, 0}}));
  EXPECT_EQ(history.at(1.5).value().x, 15);
}

}  // namespace
}  // namespace credent
