#include "host/mixture/lcd.hpp"

#include <cmath>
#include <functional>
#include <numbers>

#include "credent/mixture/evaluate.hpp"
#include "tests/mixture/examples.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/rejection.hpp"

namespace credent::test {
namespace {

using Eigen::MatrixXd;

class Lcd : public OnDevice {
 protected:
  double lcd(const Distribution& f, const Distribution& g, std::optional<double> b_max = {}) {
    return distance(context(), f, g, {.b_max = b_max}).distance;
  }

  /// Both rules reach ten digits, of gaps that are larger than the distance.
  void expect_plain(const Distribution& f, const Distribution& g, double b_max) {
    EXPECT_NEAR(lcd(f, g, b_max) / plain_lcd(f, g, b_max), 1, 1e-8) << "b_max " << b_max;
  }
};
CREDENT_ON_EVERY_DEVICE(Lcd);

TEST_P(Lcd, MatchesQuadratureInThirtyDigits) {
  constexpr double tolerance = 1e-10;  // The values have thirteen digits, the rule ten.
  const PointSet origin(column({0}));
  const PointSet pair(column({-1, 1}));
  EXPECT_NEAR(lcd(origin, PointSet(column({1})), 10), 2.842793694120, tolerance);
  EXPECT_NEAR(lcd(normal(0, 1), origin, 10), 0.3054914871719, tolerance);
  EXPECT_NEAR(lcd(normal(0, 1), pair, 10), 0.08574468036859, tolerance);
  EXPECT_NEAR(lcd(normal(0, 1), pair, 1000), 0.08574469362150, tolerance);
  EXPECT_NEAR(lcd(two_blobs(), PointSet(MatrixXd{{0, 1}, {2, -1}}), 10), 2.679050533204, tolerance);
  const MatrixXd tilted{{2, 0.5, 0}, {0.5, 1, 0}, {0, 0, 0.25}};
  EXPECT_NEAR(lcd(ball(3, 0, 1), normal(column({1, 0, -1}), tilted), 5), 5.642382870254, tolerance);
  EXPECT_GT(context().launches(), 0);
}

TEST_P(Lcd, MatchesPlainLoopsForEveryKindOfPair) {
  for (const auto& [d, b_max] : {std::pair{1, 0.3}, {2, 1e4}, {4, 2.0}, {5, 30.0}}) {
    const Distribution tilted = random_mixture(d, 3, 1);
    const Distribution aligned = random_mixture(d, 2, 2, true);
    const Distribution points = random_points(d, 4, 3);
    expect_plain(tilted, aligned, b_max);
    expect_plain(aligned, points, b_max);
    expect_plain(points, tilted, b_max);
    expect_plain(points, random_points(d, 3, 4), b_max);
  }
}

TEST_P(Lcd, MatchesPlainLoopsOnColumnsOfVeryDifferentUnits) {
  const Eigen::VectorXd units = column({1e-3, 1, 1e3, 30, 0.1, 1});
  const auto scaled = [&](int seed) {
    return random_mixture(6, 2, seed).transformed(units.asDiagonal(), 0 * units);
  };
  expect_plain(scaled(1), scaled(2), 1e4);
  expect_plain(scaled(1), PointSet(random_points(6, 3, 3).points() * units.asDiagonal()), 1e4);
}

TEST_P(Lcd, AColumnFarWiderThanTheKernelCostsTheOthersNoDigits) {
  const auto widened = [&](double unit) {
    const Eigen::VectorXd units = column({1e-3, 1e-3, 1, 1, 1, 1, 1, 1, unit});
    const auto scaled = [&](int seed) {
      return random_mixture(9, 2, seed).transformed(units.asDiagonal(), 0 * units);
    };
    return lcd(scaled(1), scaled(2), 3);
  };
  // There the distance falls in proportion to the column's unit. It is a tiny part of the gaps.
  EXPECT_NEAR(1e3 * widened(1e7) / widened(1e4), 1, 1e-4);
}

TEST_P(Lcd, ResolvesComponentsOfVeryDifferentWidths) {
  expect_plain(line_mixture({1, 1, 1}, {0, 0.01, 3}, {1e-10, 1e-4, 100}), normal(1, 1), 300);
  expect_plain(normal(0, 1e-30), PointSet(column({1e-3, 0})), 1);
}

TEST_P(Lcd, IsSymmetricAndZeroOnlyForEqualArguments) {
  const std::vector<Distribution> all = {two_blobs(), random_mixture(2, 3, 1, true),
                                         random_points(2, 70, 2), PointSet(MatrixXd{{1, 2}})};
  for (std::size_t i = 0; i < all.size(); ++i) {
    const DistanceResult own = distance(context(), all[i], Distribution(all[i]));
    EXPECT_EQ(own.distance, 0);
    EXPECT_EQ(own.normalised, 0);
    for (std::size_t j = 0; j < i; ++j) {
      // Only the order of the additions differs.
      EXPECT_NEAR(lcd(all[i], all[j]) / lcd(all[j], all[i]), 1, 1e-12);
    }
  }
}

TEST_P(Lcd, IgnoresAShiftAndGrowsWithTheSquareOfTheScale) {
  const auto lcds = [&](double scale, double shift) -> Eigen::ArrayXd {
    const Distribution f = moved(two_blobs(), scale, shift);
    const Distribution points = moved(PointSet(MatrixXd{{0, 1}, {2, -1}}), scale, shift);
    return column({lcd(f, moved(ball(2, 1, 1), scale, shift)), lcd(f, points),
                   lcd(points, moved(PointSet(MatrixXd{{1, 1}}), scale, shift))});
  };
  const Eigen::ArrayXd expected = lcds(1, 0);
  for (const auto& [scale, shift] :
       {std::pair{1.0, 1e12}, {1e-6, 0.0}, {1e-90, 0.0}, {1e90, 0.0}}) {
    // Whole numbers shift exactly, and only the default b_max is rounded.
    EXPECT_LT((lcds(scale, shift) / expected / (scale * scale) - 1).abs().maxCoeff(),
              shift == 0 ? 1e-12 : 1e-4)
        << "scale " << scale << ", shift " << shift;
  }
  EXPECT_EQ(lcd(moved(two_blobs(), 1, 1e12), ball(2, 1e12, 1), 10),
            lcd(two_blobs(), ball(2, 0, 1), 10));
}

TEST_P(Lcd, AFarPointCostsTheOthersNoDigits) {
  expect_plain(PointSet(column({-1e30, 0.1, 0.2})), PointSet(column({0.15, 0.3})), 1);
}

TEST_P(Lcd, TakesItsDefaultWidthFromWhatHasWeight) {
  const PointSet points(column({-1, 8, 1e6}), column({1, 1, 0}));
  const GaussianMixture mixture = line_mixture({1, 0}, {0, -1e6}, {4, 1e-12});
  const DistanceResult result = distance(context(), mixture, points);
  EXPECT_DOUBLE_EQ(result.b_max.value_or(0), 10 * (3.5 + 4.5));
  EXPECT_NEAR(result.distance / lcd(normal(0, 4), PointSet(column({-1, 8}))), 1, 1e-12);
}

TEST_P(Lcd, ALightBroadComponentBarelyWidensTheDefault) {
  const GaussianMixture with_background = line_mixture({0.999, 0.001}, {0, 0}, {49, 900});
  EXPECT_NEAR(distance(context(), with_background, normal(0, 49)).b_max.value_or(0),
              10 * std::sqrt(0.999 * 49 + 0.9), 1e-12);
}

TEST_P(Lcd, IsNormalisedByTheNormsOfItsArguments) {
  const PointSet origin(column({0}));
  // A point's squared norm is √π B² / 2.
  const DistanceResult near = distance(context(), origin, PointSet(column({1})), {.b_max = 10});
  EXPECT_NEAR(near.normalised, std::sqrt(near.distance / (100 * std::sqrt(std::numbers::pi))),
              1e-15);
  EXPECT_NEAR(distance(context(), origin, normal(1e6, 1), {.b_max = 1}).normalised, 1, 1e-10);
}

TEST_P(Lcd, RejectsBadArguments) {
  EXPECT_REJECTED(lcd(two_blobs(), normal(0, 1)), "cannot compare 2 dimensions with 1");
  for (const double b_max : {0.0, -1.0, HUGE_VAL, std::nan("")}) {
    EXPECT_REJECTED(lcd(normal(0, 1), normal(1, 1), b_max), "b_max is");
  }
}

TEST_P(Lcd, MatricesHoldThePairsOfTheMeans) {
  const GaussianMixture tilted = random_mixture(3, 5, 1);
  const GaussianMixture round(tilted.weights(), tilted.means(),
                              std::vector<MatrixXd>(5, 0.3 * MatrixXd::Identity(3, 3)));
  const Quadrature widths = geometric_widths(0.1, 3, 4);
  for (const GaussianMixture& mixture : {tilted, round}) {
    const MatrixXd gaps = gap_matrix(context(), mixture, widths);
    const MatrixXd overlaps = overlap_matrix(context(), mixture);
    EXPECT_NEAR(overlaps.maxCoeff(), 1, 1e-14);
    for (const auto& [i, j] : {std::pair{0, 0}, {4, 1}, {2, 3}}) {
      // The same sums in another order, and a closed form.
      const GaussianMixture f = mixture.subset({i});
      const GaussianMixture g = mixture.subset({j});
      EXPECT_NEAR(gaps(i, j), mean_gap(context(), g, f, widths), 1e-13);
      EXPECT_NEAR(overlaps(i, j), plain_overlap(f, g) / std::exp(log_peak_overlap(mixture)), 1e-13);
    }
  }
}

/// Compares `gap_gradient` with central differences of the value.
void expect_gradient(Context& context, int d, bool diagonal) {
  SCOPED_TRACE(testing::Message() << d << " dimensions, diagonal " << diagonal);
  const GaussianMixture mixture = random_mixture(d, 3, 1, diagonal);
  const PointSet data = random_points(d, 70, 2);
  const DeviceRows rows(context, data.points(), 7 * data.weights(), Precision::float64);
  const Quadrature widths = geometric_widths(0.3, 3, 2);
  const GapGradient gradient = gap_gradient(rows, mixture, widths, diagonal);

  Eigen::VectorXd weights = mixture.weights();
  MatrixXd means = mixture.means();
  std::vector<MatrixXd> covariances = {mixture.covariance(0), mixture.covariance(1),
                                       mixture.covariance(2)};
  // The weights stand outside, since a mixture would normalise them.
  const auto value = [&] {
    const GaussianMixture f(weights, means, covariances);
    return weights.dot(2 * data_gaps(rows, f, widths) - gap_matrix(context, f, widths) * weights);
  };
  // This step leaves errors of about 1e-10, from rounding and from the third derivative alike.
  constexpr double step = 1e-5;
  constexpr double tolerance = 1e-8;
  const auto slope = [&](const std::function<void(double)>& nudge) {
    nudge(step);
    const double above = value();
    nudge(-2 * step);
    const double below = value();
    nudge(step);
    return (above - below) / (2 * step);
  };

  EXPECT_NEAR(gradient.value, value(), 1e-13);
  const int k = d % 3;
  EXPECT_NEAR(gradient.weights[k], slope([&](double h) { weights[k] += h; }), tolerance);
  for (int i = 0; i < d; ++i) {
    EXPECT_NEAR(gradient.means(k, i), slope([&](double h) { means(k, i) += h; }), tolerance);
    for (int j = diagonal ? i : 0; j <= i; ++j) {
      const double expected = slope([&](double h) {
        covariances[k](i, j) += h / 2;
        covariances[k](j, i) += h / 2;
      });
      EXPECT_NEAR(gradient.covariances[k](i, j), expected, tolerance);
      EXPECT_NEAR(gradient.covariances[k](j, i), expected, tolerance);
    }
  }
}

TEST_P(Lcd, GradientMatchesFiniteDifferences) {
  for (const int d : {1, 3, 5}) {
    expect_gradient(context(), d, false);
    expect_gradient(context(), d, true);
  }
}

/// Sizes that an emulated GPU would take too long for.
class LargeLcd : public Lcd {};
CREDENT_ON_DEVICES(LargeLcd, std::vector({every_back_end().front(), cuda_device()}));

TEST_P(LargeLcd, MatchesPlainLoopsInSixtyFourDimensions) {
  const Distribution f = random_mixture(max_dimension, 2, 1);
  const Distribution points = random_points(max_dimension, 2, 2);
  expect_plain(f, random_mixture(max_dimension, 2, 3), 100);
  expect_plain(f, points, 10);
  expect_plain(points, random_points(max_dimension, 2, 4), 5);
}

/// `count` copies of the items 0 to `items` − 1, sorted so that no tile resembles another.
std::vector<int> copies(int items, int count) {
  std::vector<int> indices(std::size_t{1} * items * count);
  for (int i = 0; i < items * count; ++i) indices[i] = i / count;
  return indices;
}

TEST_P(LargeLcd, CopiesOfEachPointOrComponentChangeNothing) {
  const PointSet few = random_points(2, 7, 1);
  const std::vector<int> rows = copies(7, 2500);
  const Distribution many = PointSet(few.points()(rows, Eigen::all), few.weights()(rows));
  const Distribution other = random_points(2, 5, 2);
  // Sums of 3e8 terms round differently from sums of 49.
  constexpr double tolerance = 1e-10;
  EXPECT_NEAR(lcd(many, other) / lcd(few, other), 1, tolerance);
  EXPECT_NEAR(lcd(two_blobs(), many) / lcd(two_blobs(), few), 1, tolerance);

  const GaussianMixture mixture = random_mixture(2, 7, 3);
  const GaussianMixture crowd = mixture.subset(copies(7, 310));
  const Quadrature widths = geometric_widths(0.3, 3, 2);
  EXPECT_NEAR(mean_gap(context(), crowd, crowd, widths),
              mean_gap(context(), mixture, mixture, widths), tolerance);
}

TEST_P(LargeLcd, FallsAsOneOverTheSizeOfASample) {
  // On average n draws lie at π G(f, f) / n from their own density.
  constexpr int count = 10'000;
  const GaussianMixture f = two_blobs();
  const double average = std::numbers::pi * mean_gap(context(), f, f, accurate_widths(0.5, 10));
  const double scaled = count * lcd(f, PointSet(sample(context(), f, count)), 10) / average;
  // The ratio is a mean of χ² variables.
  EXPECT_GT(scaled, 0.05);
  EXPECT_LT(scaled, 6);
}

TEST(LcdProgress, CanBeCancelledBetweenTiles) {
  const auto until_midway = [](const Progress& progress) { return progress.fraction < 0.3; };
  Context context({.device = DeviceChoice::cpu, .progress = until_midway});
  EXPECT_THROW((void)distance(context, random_points(1, 9000, 1), normal(0, 1)), Cancelled);
}

TEST(GaussLegendre, IsExactUpToTwiceItsOrder) {
  for (const int count : {1, 2, 7, 160}) {
    const Quadrature rule = gauss_legendre(count);
    for (const int power : {0, count, 2 * count - 1}) {
      const double integral = rule.weights.dot(rule.nodes.array().pow(power).matrix());
      EXPECT_NEAR(integral, 1.0 / (power + 1), 1e-14) << count << " nodes";  // rounding only
    }
  }
}

}  // namespace
}  // namespace credent::test
