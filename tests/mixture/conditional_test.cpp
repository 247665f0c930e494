#include "credent/mixture/conditional.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "credent/mixture/rows.hpp"
#include "tests/mixture/examples.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/rejection.hpp"

namespace credent::test {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;

constexpr double missing = std::numeric_limits<double>::quiet_NaN();
const double log_root_two_pi = std::log(2 * std::numbers::pi) / 2;

/// Of the cells among the first `columns` that are there.
double observed_log_density(const GaussianMixture& mixture, const VectorXd& row, int columns) {
  std::vector<int> observed;
  for (int j = 0; j < columns; ++j) {
    if (!std::isnan(row[j])) observed.push_back(j);
  }
  return observed.empty() ? 0 : plain_log_density(mixture.marginal(observed), row(observed));
}

/// Row i lacks the cells whose bits are set in i.
MatrixXd with_every_pattern(MatrixXd rows) {
  for (Eigen::Index i = 0; i < rows.rows(); ++i) {
    for (int j = 0; j < rows.cols(); ++j) rows(i, j) = (i >> j & 1) != 0 ? missing : rows(i, j);
  }
  return rows;
}

/// The density of one output at some inputs, on a fine grid, by plain loops.
struct Curve {
  Curve(const GaussianMixture& mixture, const VectorXd& inputs, int output) {
    std::vector<int> kept;
    for (int j = 0; j < inputs.size(); ++j) {
      if (!std::isnan(inputs[j])) kept.push_back(j);
    }
    VectorXd point(kept.size() + 1);
    point.head(kept.size()) = inputs(kept);
    kept.push_back(static_cast<int>(inputs.size()) + output);
    const GaussianMixture marginal = mixture.marginal(kept);
    masses = positions.unaryExpr([&](double y) {
      point[point.size() - 1] = y;
      return std::exp(plain_log_density(marginal, point));
    });
    masses /= masses.sum();
  }

  [[nodiscard]] double below(double y) const {
    return masses.dot(((y - positions.array()) / step + 0.5).max(0).min(1).matrix());
  }

  static constexpr double step = 0.02;
  VectorXd positions = VectorXd::LinSpaced(1501, -15, 15);
  VectorXd masses;
};

/// Two parallel lines, y = x ± 3, behind one and the same gate.
ConditionalMixture two_lines() {
  const MatrixXd factors{{1, 0, 1, 0}, {1, 0.5, 1, 0.25}};
  return {GaussianMixture::from_factors(column({std::log(0.75), std::log(0.25)}),
                                        MatrixXd{{0, -3}, {0, 3}}, factors),
          1};
}

class Conditional : public OnDevice {};
CREDENT_ON_EVERY_BACK_END(Conditional);

TEST_P(Conditional, LogDensityIsTheRatioOfMarginalsForEveryPattern) {
  for (const auto& [d, inputs] : {std::pair{2, 1}, {4, 0}, {4, 2}, {6, 3}}) {
    const GaussianMixture mixture = random_mixture(d, 5, 1, /*diagonal=*/inputs == 2);
    const MatrixXd rows = with_every_pattern(random_points(d, 1 << d, 2).points());
    const VectorXd scores = log_density(context(), {mixture, inputs}, rows);
    for (Eigen::Index i = 0; i < rows.rows(); ++i) {
      EXPECT_NEAR(scores[i],
                  observed_log_density(mixture, rows.row(i), d) -
                      observed_log_density(mixture, rows.row(i), inputs),
                  1e-11);
    }
  }
}

TEST_P(Conditional, RareAndCommonPatternsOfGapsAgree) {
  // Thin components, in which a missing cell's stand-in lies far out.
  const int d = 11;
  MatrixXd shear = 1e-4 * MatrixXd::Identity(d, d);
  shear.col(0).setOnes();
  const ConditionalMixture model(random_mixture(d, 19, 2).transformed(shear, VectorXd::Ones(d)), 4);
  MatrixXd row = sample(context(), model.joint(), 1);
  for (const int gap : {9, 0, 3, 10, 5}) {
    row(0, gap) = missing;
    const MatrixXd many = row.replicate(64, 1);
    // The factors have a condition of 1e4, which the plain loops square.
    const double score = log_density(context(), model, row)[0];
    EXPECT_NEAR(score,
                observed_log_density(model.joint(), row.row(0), d) -
                    observed_log_density(model.joint(), row.row(0), 4),
                1e-5);
    EXPECT_NEAR(score, log_density(context(), model, many)[0], 1e-9);
    EXPECT_EQ(complete(context(), model, row), complete(context(), model, many).topRows(1));
    EXPECT_EQ(likeliest_components(context(), model.joint(), row)[0],
              likeliest_components(context(), model.joint(), many)[0]);
  }
}

TEST_P(Conditional, ScoresComponentsOfOneCovariance) {
  const int count = 40;
  const MatrixXd covariance = random_mixture(5, 1, 3).covariance(0);
  MatrixXd means = random_points(5, count, 4).points();
  const MatrixXd rows = random_points(5, 7, 5).points();
  // The second time, the heaviest lies so far away that mapping about it would lose all digits.
  for (const double first : {0.0, 1e15}) {
    means(0, 0) = first;
    const GaussianMixture kernels(VectorXd::LinSpaced(count, 2, 1), means,
                                  std::vector(count, covariance));
    for (const int inputs : {0, 3}) {
      const VectorXd scores = log_density(context(), {kernels, inputs}, rows);
      for (Eigen::Index i = 0; i < rows.rows(); ++i) {
        EXPECT_NEAR(scores[i],
                    observed_log_density(kernels, rows.row(i), 5) -
                        observed_log_density(kernels, rows.row(i), inputs),
                    1e-11);
      }
      if (first > 0) continue;
      const VectorXd rough = log_density(context(), {kernels, inputs}, rows, Precision::float32);
      EXPECT_LT((rough - scores).cwiseAbs().maxCoeff(), 1e-4);
    }
  }
}

TEST_P(Conditional, FindsEveryModeWithEnoughMassOnItsSlopes) {
  int checked = 0;
  for (int seed = 0; seed < 12; ++seed) {
    const MatrixXd draws = random_points(2, 6, seed).points();
    const GaussianMixture mixture = GaussianMixture::from_factors(
        VectorXd::Zero(6), 1.5 * draws.col(0), 0.3 + 0.2 * draws.col(1).transpose().array().sin());
    const Curve curve(mixture, VectorXd(), 0);
    const MatrixXd modes = predict(context(), {mixture, 0}, MatrixXd(1, 0), {{}, 6})[0].modes;
    const VectorXd& mass = curve.masses;
    for (Eigen::Index top = 1; top + 1 < mass.size(); ++top) {
      Eigen::Index low = top;
      Eigen::Index high = top;
      while (low > 0 && mass[low - 1] < mass[low]) --low;
      while (high + 1 < mass.size() && mass[high + 1] < mass[high]) ++high;
      if (std::min(mass.segment(low, top - low).sum(), mass.segment(top + 1, high - top).sum()) <
          0.04)
        continue;
      EXPECT_TRUE(((modes.array() - curve.positions[top]).abs() < Curve::step).any()) << seed;
      ++checked;
    }
  }
  EXPECT_GT(checked, 24);
}

TEST_P(Conditional, KeepsItsDigitsFarFromTheData) {
  const ConditionalMixture level(ball(2, 0, 1), 1);
  for (const Precision precision : {Precision::float64, Precision::float32}) {
    const VectorXd scores = log_density(
        context(), level, MatrixXd{{1, 6}, {1e8, 6}, {1e100, 6}, {1e200, 6}}, precision);
    for (int i = 0; i < 3; ++i) {
      const bool rough = precision == Precision::float32 && i == 0;
      EXPECT_NEAR(scores[i], -18 - log_root_two_pi, rough ? 1e-5 : 1e-12);
    }
    EXPECT_TRUE(std::isnan(scores[3]));
  }
  // Equal gates leave the weights to decide. An input of 1e9 rounds the output to 1e-7.
  const MatrixXd rows{{0, 3.25}, {1e9, 1e9 + 3.25}};
  const VectorXd scores = log_density(context(), two_lines(), rows);
  EXPECT_NEAR(scores[1], scores[0], 1e-5);
  const Prediction far = predict(context(), two_lines(), rows.leftCols(1), {{0.375}})[0];
  EXPECT_NEAR(far.mean[1], 1e9 - 1.5, 1e-5);
  EXPECT_NEAR(far.deviation[1], far.deviation[0], 1e-5);
  EXPECT_NEAR(far.quantiles(1, 0), 1e9 - 3, 1e-5);
}

TEST_P(Conditional, PredictionsAgreeWithQuadrature) {
  const ConditionalMixture model(random_mixture(4, 12, 3), 2);
  const MatrixXd inputs = with_every_pattern(random_points(2, 5, 4).points());
  const PredictOptions options{.quantiles = {1e-6, 0.05, 0.5, 0.999}, .modes = 1};
  const std::vector<Prediction> predictions = predict(context(), model, inputs, options);
  for (int output = 0; output < 2; ++output) {
    const Prediction& own = predictions[output];
    for (Eigen::Index i = 0; i < inputs.rows(); ++i) {
      const Curve curve(model.joint(), inputs.row(i), output);
      const double mean = curve.masses.dot(curve.positions);
      EXPECT_NEAR(own.mean[i], mean, 1e-10);
      EXPECT_NEAR(std::pow(own.deviation[i], 2),
                  curve.masses.dot(curve.positions.cwiseAbs2()) - mean * mean, 1e-9);
      // The grid's distribution function errs by the square of its step.
      EXPECT_NEAR(curve.below(own.quantiles(i, 1)), 0.05, 1e-4);
      Eigen::Index top = 0;
      curve.masses.maxCoeff(&top);
      EXPECT_NEAR(own.modes(i, 0), curve.positions[top], Curve::step);
    }
    for (int q = 0; q < 4; ++q) {
      MatrixXd rows(inputs.rows(), 4);
      rows << inputs, own.quantiles.col(q).replicate(1, 2);
      const VectorXd below = cumulative(context(), model, rows).col(output);
      EXPECT_LT((below.array() / options.quantiles[q] - 1).abs().maxCoeff(), 1e-7);
    }
  }
}

TEST_P(Conditional, FindsModesAndQuantilesAcrossAGap) {
  // The spike is the highest mode, though it has the least weight.
  const ConditionalMixture model(line_mixture({0.5, 0.4, 0.1}, {-1e3, 1e3, 7}, {1, 4, 1e-8}), 0);
  const Prediction own = predict(context(), model, MatrixXd(1, 0), {{0.25, 0.55, 0.8}, 4})[0];
  EXPECT_LT((own.quantiles - MatrixXd{{-1e3, 7, 1e3}}).norm(), 1e-8);
  EXPECT_LT((own.modes.leftCols(3) - MatrixXd{{7, -1e3, 1e3}}).norm(), 1e-8);
  EXPECT_TRUE(std::isnan(own.modes(0, 3)));
}

TEST_P(Conditional, LeavingOutDistantGatesChangesNothing) {
  const int count = 40;
  MatrixXd means(count, 2);
  means << VectorXd::LinSpaced(count, 0, 100), VectorXd::LinSpaced(count, 0, 20).array().sin();
  const ConditionalMixture chain(
      {VectorXd::Ones(count), means, std::vector(count, MatrixXd{{2, 0.2}, {0.2, 0.1}})}, 1);
  MatrixXd rows(600, 2);
  rows.col(0) = VectorXd::LinSpaced(600, 120, -20);
  rows.col(1) = predict(context(), chain, rows.leftCols(1), {{0.3}})[0].quantiles;
  EXPECT_LT((cumulative(context(), chain, rows).array() - 0.3).abs().maxCoeff(), 1e-10);
}

TEST_P(Conditional, DrawsAreCalibratedAndComeInPieces) {
  const ConditionalMixture model(random_mixture(4, 4, 5), 2);
  MatrixXd rows(4000, 4);
  rows.leftCols(2) = with_every_pattern(random_points(2, 4000, 6).points());
  rows.rightCols(2) = sample(context(), model, rows.leftCols(2), {.seed = 7});
  const MatrixXd below = cumulative(context(), model, rows);
  // Four standard errors. The second output must also follow the first.
  EXPECT_LT((coverage(below, {}, 0.5).array() - 0.5).abs().maxCoeff(), 0.032);
  EXPECT_LT((below.colwise().mean().array() - 0.5).abs().maxCoeff(), 0.019);
  EXPECT_NEAR(coverage(cumulative(context(), {model.joint(), 3}, rows), {}, 0.9)[0], 0.9, 0.019);
  EXPECT_EQ(sample(context(), model, rows.block(101, 0, 9, 2), {.seed = 7, .first = 101}),
            rows.block(101, 2, 9, 2));
}

TEST_P(Conditional, CompletingKeepsTheObservedCellsAndTheDistribution) {
  const GaussianMixture mixture = random_mixture(3, 4, 8);
  const MatrixXd rows = with_every_pattern(sample(context(), mixture, 4000, {.seed = 1}));
  const MatrixXd completed = complete(context(), mixture, rows, {.seed = 2});
  EXPECT_EQ((completed.array() == rows.array()).count(), 6000);
  // A tenth is about four standard errors of a variance.
  EXPECT_TRUE(PointSet(completed).covariance().isApprox(mixture.covariance(), 0.1));
}

TEST(ConditionalMixture, GivesTheSameBitsAtAnyThreadCount) {
  const ConditionalMixture model(random_mixture(3, 20, 1), 2);
  const auto quantiles = [&](int threads) {
    Context context({.device = DeviceChoice::cpu, .threads = threads});
    return predict(context, model, with_every_pattern(random_points(2, 3000, 2).points()),
                   {{0.9}})[0]
        .quantiles;
  };
  EXPECT_EQ(quantiles(1), quantiles(3));
}

TEST(ConditionalMixture, CoverageCountsWeightAndPassesOverMissingOutputs) {
  EXPECT_EQ(coverage(column({0.1, 0.4, missing}), column({1, 3, 9}), 0.5)[0], 0.75);
}

TEST(ConditionalMixture, RejectsBadArguments) {
  Context context({.device = DeviceChoice::cpu});
  EXPECT_REJECTED(ConditionalMixture(two_blobs(), 2), "has 0 to 1 inputs, not 2");
  EXPECT_REJECTED(predict(context, two_lines(), MatrixXd::Zero(1, 2)), "have 2 columns");
  EXPECT_REJECTED(predict(context, two_lines(), column({0}), {{95}}), "not 95");
  EXPECT_REJECTED(predict(context, two_lines(), column({0}), {.modes = -1}), "not -1");
  EXPECT_REJECTED(sample(context, two_lines(), column({0, HUGE_VAL})), "row 1");
}

}  // namespace
}  // namespace credent::test
