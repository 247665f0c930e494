#include "credent/mixture/probes.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <cstdint>
#include <limits>
#include <numbers>
#include <vector>

#include "host/mixture/probe_families.hpp"
#include "tests/mixture/examples.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/rejection.hpp"

namespace credent::test {
namespace {

using Eigen::MatrixXd;
using Eigen::Vector2d;
using Eigen::VectorXd;

constexpr ProbeFamily probe_families[] = {ProbeFamily::gaussian, ProbeFamily::cells,
                                          ProbeFamily::moments, ProbeFamily::segments,
                                          ProbeFamily::windows};

class Probing : public OnDevice {};
CREDENT_ON_EVERY_BACK_END(Probing);

TEST_P(Probing, GaussianProbesHaveTheirOwnWeightsAndCovariances) {
  const GaussianMixture f = random_mixture(3, 5, 1);
  const GaussianMixture bells = random_mixture(3, 4, 2);
  const VectorXd actual = responses(context(), f, GaussianProbes{components_of(bells)});
  for (int l = 0; l < bells.size(); ++l) {
    const double expected = bells.weights()[l] * plain_overlap(f, bells.subset({l}));
    EXPECT_NEAR(actual[l], expected, 1e-13 * expected);  // rounding
  }
}

TEST_P(Probing, CellsCountEachPointOnceThoughItLiesOnAnEdge) {
  const PointSet points(MatrixXd{{0, 0}, {1, 0}, {1, 5}, {1.5, 0.5}, {2, 0}},
                        column({1, 2, 3, 4, 10}));
  const VectorXd masses =
      responses(context(), points, cell_probes({column({0, 1, 2}), column({0, 5, 9})}));
  EXPECT_TRUE(masses.isApprox(column({1, 0, 6, 3}) / 20, 1e-15)) << masses;
}

TEST_P(Probing, SegmentsGiveTheOrthantProbabilitiesOfTiltedGaussians) {
  const auto orthant = [&](const MatrixXd& covariance) {
    const VectorXd mean = VectorXd::Constant(covariance.rows(), 5e6);
    return responses(context(), normal(mean, covariance), segment_probes(mean.transpose()))[0];
  };
  constexpr double pi = std::numbers::pi;
  // Sheppard's formula, and its kin for three dimensions; the grid aims at 1e-9.
  for (const double rho : {0.0, 0.5, -0.9, 0.999}) {
    EXPECT_NEAR(orthant(MatrixXd{{4, 200 * rho}, {200 * rho, 1e4}}),
                0.25 + std::asin(rho) / (2 * pi), 2e-9);
  }
  EXPECT_NEAR(orthant(MatrixXd{{1, 0.3, -0.2}, {0.3, 1, 0.4}, {-0.2, 0.4, 1}}),
              0.125 + (std::asin(0.3) + std::asin(-0.2) + std::asin(0.4)) / (4 * pi), 2e-9);
  // Past the grid's budget, the stated accuracy is 1e-3.
  EXPECT_NEAR(orthant(MatrixXd{{1, 1 - 1e-13}, {1 - 1e-13, 1}}), 0.5, 1e-3);
  const MatrixXd halves = 0.5 * (MatrixXd::Identity(7, 7).array() + 1);
  EXPECT_NEAR(orthant(halves), 1.0 / 8, 2e-9);
  MatrixXd pairs = MatrixXd::Identity(6, 6);
  for (int i = 0; i < 6; i += 2) pairs(i, i + 1) = pairs(i + 1, i) = std::sin(0.2 * (i + 1));
  EXPECT_NEAR(orthant(pairs), (0.25 + 0.1 / pi) * (0.25 + 0.3 / pi) * (0.25 + 0.5 / pi), 1e-3);
}

TEST_P(Probing, WindowsHoldTheMassNearTheirCentres) {
  const VectorXd masses =
      responses(context(), normal(1, 4), window_probes(column({1, 3}), column({2})));
  EXPECT_NEAR(masses[0], std::erf(1 / std::numbers::sqrt2), 1e-13);  // the kernel's normal tail
  EXPECT_NEAR(masses[1], std::erf(std::numbers::sqrt2) / 2, 1e-13);
}

TEST_P(Probing, PolynomialsGiveTheMoments) {
  const VectorXd line =
      responses(context(), normal(5e6 + 1, 4), moment_probes(6, column({5e6}), column({1})));
  EXPECT_TRUE(line.isApprox(column({1, 1, 5, 13, 73, 281, 1741}), 1e-14)) << line;
  const PolynomialProbes mixed{Eigen::MatrixXi{{1, 1}, {2, 2}, {3, 1}}, Vector2d(0, 0),
                               Vector2d(1, 2)};
  const VectorXd plane =
      responses(context(), normal(Vector2d(0, 0), MatrixXd{{1, 1}, {1, 8}}), mixed);
  EXPECT_TRUE(plane.isApprox(column({0.5, 2.5, 1.5}), 1e-14)) << plane;
  EXPECT_EQ(moment_probes(4, VectorXd::Zero(3), VectorXd::Ones(3))
                .powers.rowwise()
                .sum()
                .cwiseEqual(4)
                .count(),
            15);
}

TEST_P(Probing, GaussianProbesTendToTheClosedForm) {
  const GaussianMixture f = line_mixture({0.3, 0.7}, {0, 1}, {0.04, 0.09});
  const PointSet g(column({0, 1}), column({0.3, 0.7}));
  const Probes probes =
      place_probes(context(), {f, g}, {.count = 8192}, WeakOptions::isotropic(0.02, 1, 4));
  const WeakDistance result = probe_distance(context(), f, g, probes);
  // Monte Carlo, with a standard error of about 1.3%.
  EXPECT_NEAR(result.distance / 0.01348176587, 1, 0.04);
  EXPECT_NEAR(result.normalised / 0.4565806488, 1, 0.04);
}

TEST_P(Probing, GradientsMatchFiniteDifferences) {
  const GaussianMixture f = random_mixture(2, 3, 3);
  const GaussianMixture g = two_blobs();
  const Components start = components_of(g);
  Components step = zeros_like(start);
  step.log_weights << 0.3 * 0.75, -0.3 * 0.25;  // keeps the sum of the weights
  step.means << 0.4, -0.7, 0.2, 0.9;
  step.covariances << 0.5, -0.3, 0.1, 0.2, -0.3, 0.8, 0.2, -0.4;
  for (const ProbeFamily family : probe_families) {
    const Probes probes = place_probes(context(), {f, g}, {.family = family, .count = 36});
    const Components gradient = probe_distance(context(), f, g, probes, WithGradient::yes).gradient;
    const auto difference = [&](double weights, double means, double covariances) {
      const auto at = [&](double h) {
        const GaussianMixture near(
            (start.log_weights + h * weights * step.log_weights).array().exp(),
            start.means + h * means * step.means,
            {start.covariance(0) + h * covariances * step.covariance(0),
             start.covariance(1) + h * covariances * step.covariance(1)});
        return probe_distance(context(), f, near, probes).distance;
      };
      return (at(1e-4) - at(-1e-4)) / 2e-4;
    };
    // The boxes' quadrature error of 1e-9, over the step.
    const auto expect = [&](double actual, double expected) {
      EXPECT_NEAR(actual, expected, 1e-4 * std::abs(expected)) << static_cast<int>(family);
    };
    expect(gradient.log_weights.dot(step.log_weights), difference(1, 0, 0));
    expect(gradient.means.cwiseProduct(step.means).sum(), difference(0, 1, 0));
    expect(gradient.covariances.cwiseProduct(step.covariances).sum(), difference(0, 0, 1));
  }
}

TEST_P(Probing, ManyPairsTakeTheLaunchesOfOne) {
  const std::vector<Distribution> f = {two_blobs(), random_points(2, 70, 1),
                                       random_mixture(2, 5, 2)};
  const std::vector<Distribution> g = {random_points(2, 3, 3), two_blobs(),
                                       random_mixture(2, 1, 4)};
  const Probes probes = place_probes(context(), f, {.count = 20});
  const std::int64_t before = context().launches();
  const std::vector<WeakDistance> all = probe_distances(context(), f, g, probes, WithGradient::yes);
  EXPECT_EQ(context().launches() - before, 3);
  for (int i = 0; i < 3; ++i) {
    const WeakDistance alone = probe_distance(context(), f[i], g[i], probes, WithGradient::yes);
    EXPECT_EQ(all[i].distance, alone.distance);
    EXPECT_TRUE(all[i].gradient.means.isApprox(alone.gradient.means, 1e-13));  // rounding
  }
}

TEST_P(Probing, PlacedProbesIgnoreShiftsAndUnits) {
  const GaussianMixture f = random_mixture(2, 3, 4);
  const PointSet g = random_points(2, 20, 5);
  for (const ProbeFamily family : probe_families) {
    const auto normalised = [&](double scale, double shift) {
      const std::vector<Distribution> sides = {moved(f, scale, shift), moved(g, scale, shift)};
      const Probes probes = place_probes(context(), sides, {.family = family, .count = 49});
      return probe_distance(context(), sides[0], sides[1], probes).normalised;
    };
    const double expected = normalised(1, 0);
    EXPECT_GT(expected, 0.01);
    EXPECT_NEAR(normalised(1, 5e6), expected, 1e-7);  // the shift rounds to 1e-9
    EXPECT_NEAR(normalised(1e-100, 0), expected, 1e-9);
  }
}

TEST(SharedBells, GiveWhatProbesWithTheirOwnCovariancesGive) {
  Context context({.device = DeviceChoice::cpu});
  for (const int d : {1, 3, 11}) {
    const std::vector<Distribution> sides = {random_mixture(d, 5, 1), random_points(d, 1100, 2)};
    const Probes shared = place_compact_probes(context, sides, {.count = 70}, {});
    const Probes apart = place_probes(context, sides, {.count = 70});
    for (const int moving : {0, 1}) {
      const auto on = [&](const Probes& probes) {
        return probe_distance(context, sides[1 - moving], sides[moving], probes, WithGradient::yes);
      };
      const WeakDistance actual = on(shared);
      const WeakDistance expected = on(apart);
      constexpr double error = 1e-11;  // rounding, after a difference of sums
      EXPECT_NEAR(actual.distance / expected.distance, 1, error);
      EXPECT_TRUE(actual.gradient.log_weights.isApprox(expected.gradient.log_weights, error));
      EXPECT_TRUE(actual.gradient.means.isApprox(expected.gradient.means, error));
      EXPECT_TRUE(actual.gradient.covariances.isApprox(expected.gradient.covariances, error));
    }
  }
}

TEST(MomentDistance, IsThatOfThePolynomialProbes) {
  Context context({.device = DeviceChoice::cpu});
  for (const int d : {1, 2, 6}) {
    const Distribution f = random_mixture(d, 67, 1);
    const Distribution g = random_points(d, 9, 2);
    const ProbeOptions options{.family = ProbeFamily::moments};
    const WeakDistance expected =
        probe_distance(context, f, g, place_probes(context, {f, g}, options));
    const DistanceResult actual =
        distance(context, f, g, {.metric = Metric::wsd, .probes = options});
    EXPECT_NEAR(actual.distance / expected.distance, 1, 1e-12);  // rounding
    EXPECT_NEAR(actual.normalised, expected.normalised, 1e-12);
  }
}

TEST(ProbeSets, AreRejectedWithTheirCause) {
  Context context;
  const GaussianMixture f = normal(0, 1);
  EXPECT_REJECTED(responses(context, f, cell_probes({column({0, 2, 1})})),
                  "probe 1 needs lower bounds");
  EXPECT_REJECTED(responses(context, two_blobs(), segment_probes(column({0}))),
                  "have 2 dimensions");
  EXPECT_REJECTED(
      responses(context, f, segment_probes(column({std::numeric_limits<double>::quiet_NaN()}))),
      "probe 0");
  EXPECT_REJECTED(responses(context, f, GaussianProbes{{column({0}), column({0}), column({-1})}}),
                  "positive definite");
  EXPECT_REJECTED(
      responses(context, f, PolynomialProbes{Eigen::MatrixXi{{7}}, column({0}), column({1})}),
      "six at most");
  EXPECT_REJECTED(place_probes(context, {ball(30, 0, 1)}, {.family = ProbeFamily::cells}),
                  "the limit is");
  EXPECT_REJECTED(place_probes(context, {f, two_blobs()}), "1 dimensions with 2");
}

}  // namespace
}  // namespace credent::test
