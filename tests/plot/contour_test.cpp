#include "host/plot/contour.hpp"

#include <gtest/gtest.h>

#include <array>
#include <cmath>
#include <numbers>

#include "tests/solve/draws.hpp"

namespace credent::plot {
namespace {

using Eigen::MatrixXd;

/// The distance from the centre of an 81 × 81 grid.
MatrixXd radii() {
  return MatrixXd::NullaryExpr(81, 81, [](auto i, auto j) { return std::hypot(i - 40, j - 40); });
}

/// By the shoelace formula; holes count as negative.
double area(const std::vector<Polyline>& outlines) {
  double sum = 0;
  for (const Polyline& outline : outlines) {
    Point previous = outline.back();
    for (const Point point : outline) {
      sum += previous.x * point.y - previous.y * point.x;
      previous = point;
    }
  }
  return sum / 2;
}

TEST(Contour, OutlinesARingAndItsHole) {
  const auto outlines = contour(-(radii().array() - 20).abs(), -10.5);
  EXPECT_EQ(outlines.size(), 2);
  // Chords about one cell long miss under one cell of each circle.
  EXPECT_NEAR(area(outlines), std::numbers::pi * (30.5 * 30.5 - 9.5 * 9.5), 1);
}

TEST(Contour, FollowsTheEdgeOfTheGrid) {
  EXPECT_EQ(area(contour(MatrixXd::Ones(4, 6), 0)), 3 * 5);
  EXPECT_TRUE(contour(MatrixXd::Ones(4, 6), 1).empty());
}

TEST(Contour, JoinsASaddleOnlyWhenItsCentreIsInside) {
  EXPECT_EQ(contour(MatrixXd::Identity(2, 2), 0.4).size(), 1);
  EXPECT_EQ(contour(MatrixXd::Identity(2, 2), 0.6).size(), 2);
}

TEST(Contour, SplitsTheGridBetweenARegionAndItsComplement) {
  for (int seed = 0; seed < 20; ++seed) {
    const MatrixXd noise = Draws(seed).normals(12, 9);
    EXPECT_NEAR(area(contour(noise, 0.3)) + area(contour(-noise, -0.3)), 11 * 8, 1e-10);
  }
}

TEST(Contour, ThinningKeepsTheAreaToWithinItsTolerance) {
  const Polyline circle = contour(-radii(), -30).at(0);
  const Polyline thin = thinned(circle, 0.05);
  EXPECT_LT(thin.size(), circle.size() / 2);
  EXPECT_NEAR(area({thin}), area({circle}), 0.05 * 60 * std::numbers::pi);
}

TEST(HighestDensityLevels, MatchTheCirclesOfANormalDensity) {
  const double variance = 64;
  const double log_peak = -std::log(2 * std::numbers::pi * variance);
  const MatrixXd log_masses = log_peak - radii().array().square() / (2 * variance);
  const std::array probabilities{0.5, 0.95, 0.9999999};
  const auto levels = highest_density_levels(log_masses, probabilities);
  // The circle that holds p lies at 1 − p of the peak. Rings of cells differ by up to 0.05.
  EXPECT_NEAR(levels[0].value_or(0), log_peak + std::log(0.5), 0.05);
  EXPECT_NEAR(levels[1].value_or(0), log_peak + std::log(0.05), 0.05);
  EXPECT_FALSE(levels[2].has_value());
}

}  // namespace
}  // namespace credent::plot
