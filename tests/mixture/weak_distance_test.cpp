#include "credent/mixture/weak_distance.hpp"

#include <Eigen/Cholesky>
#include <cmath>
#include <numbers>
#include <utility>
#include <vector>

#include "tests/mixture/examples.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/rejection.hpp"

namespace credent::test {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;

class Weak : public OnDevice {};
CREDENT_ON_EVERY_DEVICE(Weak);

Components arrays_of(const Distribution& side) {
  return std::visit([](const auto& value) { return components_of(value); }, side);
}

/// ⟨f,g⟩ by the formula in 2d dimensions, which the library does not use.
double plain_product(const Components& f, const Components& g, const WeakOptions& options) {
  const int d = f.dimension();
  const auto log_determinant = [](const Eigen::LLT<MatrixXd>& factor) {
    return factor.matrixLLT().diagonal().array().log().sum();
  };
  double sum = 0;
  for (Eigen::Index i = 0; i < f.size(); ++i) {
    for (Eigen::Index j = 0; j < g.size(); ++j) {
      MatrixXd joint = (options.window_variance / 2).replicate(2, 2);
      joint.topLeftCorner(d, d) += options.blur;
      joint.bottomRightCorner(d, d) += options.blur;
      if (!f.are_points()) joint.topLeftCorner(d, d) += f.covariance(i);
      if (!g.are_points()) joint.bottomRightCorner(d, d) += g.covariance(j);
      VectorXd offset(2 * d);
      offset << f.means.row(i).transpose(), g.means.row(j).transpose();
      offset -= options.window_mean.replicate(2, 1);
      const Eigen::LLT<MatrixXd> factor(joint);
      sum += std::exp(f.log_weights[i] + g.log_weights[j] - offset.dot(factor.solve(offset)) / 2 -
                      log_determinant(factor) - d * std::log(2 * std::numbers::pi));
    }
  }
  return sum * std::pow(4 * std::numbers::pi, -0.5 * d) /
         std::exp(log_determinant(Eigen::LLT<MatrixXd>(options.window_variance)));
}

double plain_weak(const Components& f, const Components& g, const WeakOptions& options) {
  return plain_product(f, f, options) - 2 * plain_product(f, g, options) +
         plain_product(g, g, options);
}

/// A blur and a window that are tilted against each other, and off centre.
WeakOptions tilted(int d) {
  const GaussianMixture shapes = random_mixture(d, 2, 77);
  return {0.3 * shapes.covariance(0), VectorXd::LinSpaced(d, 0.4, 0.9), 6 * shapes.covariance(1)};
}

std::vector<std::pair<Distribution, Distribution>> every_mix(int d) {
  return {{random_mixture(d, 11, 1), random_mixture(d, 3, 2)},
          {random_mixture(d, 3, 3), random_points(d, 9, 4)},
          {random_points(d, 10, 5), random_mixture(d, 2, 6)},
          {random_points(d, 17, 7), random_points(d, 5, 8)}};
}

TEST_P(Weak, MatchesValuesFromQuadrature) {
  const WeakOptions options = WeakOptions::isotropic(0.02, 1, 4);
  const GaussianMixture f = line_mixture({0.3, 0.7}, {0, 1}, {0.04, 0.09});
  // The values have ten digits.
  const DistanceResult merged =
      distance(context(), f, normal(0.7, 0.285), {.metric = Metric::wsd, .weak = options});
  EXPECT_NEAR(merged.distance, 0.002635092541, 1e-12);
  EXPECT_NEAR(merged.normalised, 0.2582605886, 1e-10);
  const WeakDistance points =
      weak_distance(context(), f, PointSet(column({0, 1}), column({0.3, 0.7})), options);
  EXPECT_NEAR(points.distance, 0.01348176587, 1e-11);
  EXPECT_NEAR(points.normalised, 0.4565806488, 1e-10);
  const DistanceResult isd = distance(context(), f, normal(0.7, 0.285), {.metric = Metric::isd});
  EXPECT_NEAR(isd.distance, 0.1195403142, 1e-10);
  EXPECT_NEAR(isd.normalised, 0.3258224058, 1e-10);
  // Without blur, and under a window that is flat to 1e-12, it is the ISD.
  EXPECT_NEAR(weak_distance(context(), f, normal(0.7, 0.285), WeakOptions::isotropic(0, 1, 1e12))
                  .normalised,
              0.3258224058, 1e-10);
}

TEST_P(Weak, MatchesThePlainFormulaForEveryMix) {
  for (const int d : {1, 2, 3, 4, 6}) {
    for (const auto& [f, g] : every_mix(d)) {
      const double expected = plain_weak(arrays_of(f), arrays_of(g), tilted(d));
      // Rounding, after a cancellation of at most two digits.
      EXPECT_NEAR(weak_distance(context(), f, g, tilted(d)).distance / expected, 1, 1e-11) << d;
      EXPECT_EQ(weak_distance(context(), f, f).distance, 0);
    }
  }
}

TEST_P(Weak, HasTheGradientOfFiniteDifferences) {
  for (const int d : {1, 2, 5}) {
    for (const auto& [f, g] : every_mix(d)) {
      const WeakOptions options = tilted(d);
      const WeakDistance result = weak_distance(context(), f, g, options, WithGradient::yes);
      const Components fixed = arrays_of(f);
      Components moving = arrays_of(g);
      // Central differences err by about step², and by rounding over step.
      const auto expect_slope = [&](double actual, double& entry, double& mirrored) {
        constexpr double step = 1e-5;
        const auto at = [&](double change) {
          entry += change / 2;
          mirrored += change / 2;
          const double value =
              plain_product(moving, moving, options) - 2 * plain_product(fixed, moving, options);
          entry -= change / 2;
          mirrored -= change / 2;
          return value;
        };
        EXPECT_NEAR(actual, (at(step) - at(-step)) / (2 * step), 1e-7 * result.distance) << d;
      };
      const Eigen::Index k = moving.size() - 1;
      expect_slope(result.gradient.log_weights[k], moving.log_weights[k], moving.log_weights[k]);
      for (int i = 0; i < d; ++i) {
        expect_slope(result.gradient.means(k, i), moving.means(k, i), moving.means(k, i));
        for (int j = 0; j < d && !moving.are_points(); ++j) {
          expect_slope(result.gradient.covariance(k)(i, j), moving.covariances(i, k * d + j),
                       moving.covariances(j, k * d + i));
        }
      }
    }
  }
}

TEST_P(Weak, TakesManyPairsInOneLaunch) {
  std::vector<Distribution> f;
  std::vector<Distribution> g;
  for (int i = 0; i < 40; ++i) {
    f.emplace_back(random_mixture(2, 1 + i % 11, i));
    g.push_back(every_mix(2)[i % 4].second);
  }
  const std::int64_t before = context().launches();
  const std::vector<WeakDistance> all = weak_distances(context(), f, g, {}, WithGradient::yes);
  EXPECT_EQ(context().launches() - before, 1);
  for (const int i : {0, 13, 39}) {
    const WeakDistance one = weak_distance(context(), f[i], g[i], {}, WithGradient::yes);
    EXPECT_EQ(all[i].distance, one.distance);
    EXPECT_EQ(all[i].gradient.means, one.gradient.means);
  }
}

TEST_P(Weak, TakesHalfOfASideWithItself) {
  const Distribution f = random_mixture(5, 19, 1);
  const Distribution g = random_points(5, 27, 2);
  const double expected = plain_weak(arrays_of(f), arrays_of(g), tilted(5));
  EXPECT_NEAR(weak_distance(context(), g, f, tilted(5)).distance / expected, 1, 1e-11);  // rounding
  EXPECT_EQ(weak_distance(context(), g, g).distance, 0);
}

TEST_P(Weak, AddsUpTheSlicesOfALargeSet) {
  const PointSet few = random_points(2, 3, 1);
  const PointSet distinct = random_points(2, 13, 2);
  const PointSet many(distinct.points().replicate(41, 1), distinct.weights().replicate(41, 1));
  const WeakDistance sliced = weak_distance(context(), many, few, {}, WithGradient::yes);
  const WeakDistance whole = weak_distance(context(), distinct, few, {}, WithGradient::yes);
  EXPECT_NEAR(sliced.distance / whole.distance, 1, 1e-12);  // rounding
  EXPECT_TRUE(sliced.gradient.means.isApprox(whole.gradient.means, 1e-12));
}

TEST_P(Weak, ChoosesScalesThatIgnoreOriginAndUnits) {
  const GaussianMixture f = random_mixture(3, 5, 1);
  const PointSet g = random_points(3, 7, 2);
  const double expected = weak_distance(context(), f, g).normalised;
  EXPECT_NEAR(weak_distance(context(), g, f).normalised, expected, 1e-13);
  const MatrixXd units = column({1e-9, 1, 3e12}).asDiagonal();
  const VectorXd shift = column({0, 5e6, -1e13});
  const PointSet far((g.points() * units).rowwise() + shift.transpose(), g.weights());
  // A mean near 5e6 is itself rounded by 1e-9.
  EXPECT_NEAR(weak_distance(context(), f.transformed(units, shift), far).normalised, expected,
              1e-8);
}

TEST_P(Weak, CopesWithExtremes) {
  const GaussianMixture f = line_mixture({1, 1}, {0, 1}, {1, 2});
  const GaussianMixture padded = line_mixture({1, 0, 1, 1e-300}, {0, 9e9, 1, 2}, {1, 1e-30, 2, 1});
  EXPECT_LT(weak_distance(context(), f, padded).normalised, 1e-7);  // the root of rounding
  // Far out in the window's tail the distance underflows, but not its normalised value.
  const WeakDistance tail =
      weak_distance(context(), normal(0, 1), normal(0.01, 1), WeakOptions::isotropic(0, 100, 1));
  const double ratio = std::exp((100 * 100 - 99.99 * 99.99) / 4);
  EXPECT_NEAR(tail.normalised,
              std::sqrt(1 - 2 * ratio * std::exp(-0.005 * 0.005 / 2) / (1 + ratio * ratio)), 1e-9);
  // A constant column, and one that repeats another, add nothing.
  MatrixXd flat(3, 3);
  flat << 1, 7, 2, 2, 7, 4, 4, 7, 8;
  const double singular =
      weak_distance(context(), PointSet(flat), PointSet(flat.topRows(2))).normalised;
  EXPECT_GT(singular, 0.1);
  EXPECT_LT(singular, 1);
  // In 64 dimensions the determinants leave float64.
  const double wide = weak_distance(context(), ball(64, 0, 1e-12), ball(64, 1e-7, 1e-12),
                                    WeakOptions::isotropic(1e-12, 0, 1))
                          .normalised;
  EXPECT_NEAR(wide, std::sqrt(1 - std::exp(-64 * 1e-14 / 8e-12)), 1e-9);
}

TEST(WeakOptions, NameWhatDoesNotFit) {
  Context context({.device = DeviceChoice::cpu});
  const GaussianMixture f = two_blobs();
  const auto with = [&](const WeakOptions& options) {
    return weak_distance(context, f, random_points(2, 3, 1), options);
  };
  EXPECT_REJECTED(with({.blur = column({1, 2, 3})}), "the blur has 3 numbers for 2 dimensions");
  EXPECT_REJECTED(with({.blur = column({-1})}), "the blur must be positive");
  EXPECT_REJECTED(with({.blur = column({0})}), "point masses need a blur");
  EXPECT_REJECTED(with({.window_variance = column({1, 0})}), "window's variance must be positive");
  EXPECT_REJECTED(with({.window_mean = column({1e30})}), "the window holds no mass");
  EXPECT_REJECTED(weak_distance(context, f, normal(0, 1)), "cannot compare 2 dimensions with 1");
  EXPECT_REJECTED(distance(context, f, f, {.weak = {.blur = column({1})}}), "the metric wsd");
}

}  // namespace
}  // namespace credent::test
