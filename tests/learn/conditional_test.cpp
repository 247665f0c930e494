// The default method with inputs.

#include <Eigen/Cholesky>
#include <cmath>

#include "credent/learn/stream.hpp"
#include "credent/mixture/conditional.hpp"
#include "host/learn/conditional_refinement.hpp"
#include "host/learn/gaussian_process.hpp"
#include "tests/learn/data.hpp"
#include "tests/support/devices.hpp"

namespace credent::test {
namespace {

double normal_entropy(double deviation) { return std::log(deviation * std::sqrt(2 * M_PI * M_E)); }

/// y = x + sin x³ + noise of deviation 0.15, with |x| uniform from `low` to `high`.
Eigen::MatrixXd oscillating_rows(Eigen::Index count, double low, double high, unsigned seed) {
  Eigen::MatrixXd rows = normal_rows(count, 2, seed);
  for (auto row : rows.rowwise()) {
    const double uniform = std::erf(row[0] / std::sqrt(2));
    const double x = std::copysign(low, uniform) + (high - low) * uniform;
    row << x, x + std::sin(x * x * x) + 0.15 * row[1];
  }
  return rows;
}

/// Eight inputs, of which three have a smooth effect, and noise of deviation 0.1.
Eigen::MatrixXd smooth_rows(Eigen::Index count, unsigned seed) {
  Eigen::MatrixXd rows = normal_rows(count, 9, seed);
  const Eigen::ArrayXXd x = rows.leftCols(8).array().tanh();
  rows << x, (2 * x.col(0) * x.col(1)).sin() + x.col(2).square() + 0.1 * rows.col(8).array();
  return rows;
}

TEST(Conditional, ALinearLawTakesFewComponents) {
  const Eigen::MatrixXd mixing{{1, 0.5, 2, 1}, {0, 1, -1, 0}, {0, 0, 0.3, 0.1}, {0, 0, 0, 0.2}};
  const FitResult result = fit_rows(normal_rows(3000, 4) * mixing, {.given = 2});
  EXPECT_LE(result.mixture.size(), 3);
  // Here and below, the standard error of a score is under a third of its tolerance.
  EXPECT_NEAR(conditional_nll(result.mixture, normal_rows(20'000, 4, 2) * mixing, 2),
              normal_entropy(0.3) + normal_entropy(0.2), 0.03);
}

TEST(Conditional, FollowsAFastOscillation) {
  const FitResult result = fit_rows(oscillating_rows(1000, 0, 3, 1), {.given = 1});
  EXPECT_LT(conditional_nll(result.mixture, oscillating_rows(5000, 0, 3, 2), 1),
            normal_entropy(0.15) + 0.12);
  for (const char* part : {"splits", "local-linear", "tangents", "conditional lcd", "refined"}) {
    EXPECT_THAT(result.summary.candidates, testing::Contains(testing::Field(
                                               &CandidateReport::name, testing::HasSubstr(part))));
  }
}

TEST(Conditional, BendsBetweenFewPreciseRows) {
  const auto sine = [](Eigen::Index count, unsigned seed) {
    Eigen::MatrixXd rows = normal_rows(count, 2, seed);
    for (auto row : rows.rowwise()) {
      const double x = 14 * std::erf(row[0] / std::sqrt(2));
      row << x, 5 * std::sin(2 * x) + 0.01 * row[1];
    }
    return rows;
  };
  // Tangents at the rows alone are about four nats behind.
  EXPECT_LT(conditional_nll(fit_rows(sine(100, 1), {.given = 1}).mixture, sine(5000, 2), 1),
            normal_entropy(0.01) + 0.7);
}

TEST(Conditional, FindsASmoothLawAmongManyInputs) {
  const FitResult result = fit_rows(smooth_rows(600, 1), {.given = 8});
  const FitResult joint = fit_rows(smooth_rows(600, 1), {.given = 8, .method = FitMethod::em});
  const double score = conditional_nll(result.mixture, smooth_rows(5000, 2), 8);
  EXPECT_LT(score, normal_entropy(0.1) + 0.2);
  EXPECT_LT(score, conditional_nll(joint.mixture, smooth_rows(5000, 2), 8) - 0.3);
}

TEST(Conditional, KeepsTwoBranchesApart) {
  const auto branches = [](Eigen::Index count, unsigned seed) {
    Eigen::MatrixXd rows = wave_rows(count, seed);
    rows.col(1).array() += 4 * (normal_rows(count, 1, seed + 100).array() > 0).cast<double>();
    return rows;
  };
  EXPECT_LT(
      conditional_nll(fit_rows(branches(4000, 1), {.given = 1}).mixture, branches(9000, 2), 1),
      normal_entropy(0.1) + std::log(2) + 0.1);
}

TEST(Conditional, IntervalsCoverAsTheyShould) {
  const ConditionalMixture model(fit_rows(wave_rows(10'000), {.given = 1}).mixture, 1);
  const Eigen::MatrixXd below = cumulative(cpu(), model, wave_rows(20'000, 2));
  for (const double probability : {0.5, 0.9}) {
    EXPECT_NEAR(coverage(below, {}, probability)[0], probability, 0.03);
  }
}

TEST(Conditional, BridgesAGapInTheInputs) {
  constexpr int runs = 20;
  double total = 0;
  for (unsigned run = 0; run < runs; ++run) {
    const FitResult result = fit_rows(oscillating_rows(100, 0.5, 3, run), {.given = 1});
    EXPECT_THAT(result.summary.notes, has_note("gap"));
    total += conditional_nll(result.mixture, oscillating_rows(100, 0, 1, 100 + run), 1);
  }
  // The true density has −0.48; tangents to a process across the gap would have about 0.2.
  EXPECT_LT(total / runs, 0.05);
}

TEST(Conditional, FarFromTheRowsOnlyAWideUntiltedComponentRemains) {
  Eigen::MatrixXd rows = normal_rows(500, 3);
  rows.col(1) += 5 * rows.col(0);
  rows.col(2) = 0.1 * rows.col(2) + 3 * rows.col(0) + rows.col(1).cwiseAbs();
  const GaussianMixture mixture = fit_rows(rows, {.given = 2}).mixture;
  const Eigen::MatrixXd background = mixture.covariance(mixture.size() - 1);
  EXPECT_LT(background.row(2).head(2).norm(), 1e-9);
  EXPECT_GE(background(2, 2), PointSet(rows).covariance()(2, 2));
  for (int k = 0; k + 1 < mixture.size(); ++k) {
    const Eigen::MatrixXd wider = (background - mixture.covariance(k)).topLeftCorner(2, 2);
    EXPECT_EQ(wider.llt().info(), Eigen::Success) << k;
  }
}

TEST(Conditional, FollowsAShiftOrScalingOfAColumn) {
  const auto score = [](double scale, double shift) {
    const auto moved = [&](Eigen::MatrixXd rows) {
      return Eigen::MatrixXd(scale * rows.array() + shift);
    };
    return conditional_nll(fit_rows(moved(wave_rows(400)), {.given = 1}).mixture,
                           moved(wave_rows(2000, 2)), 1);
  };
  EXPECT_NEAR(score(1, 5e6), score(1, 0), 0.01);
  EXPECT_NEAR(score(1e-6, 0), score(1, 0) + std::log(1e-6), 0.01);
}

TEST(Conditional, GivesTheSameBitsOnAnyNumberOfThreads) {
  const PointSet data(oscillating_rows(300, 0.5, 3, 1));
  Context one({.device = DeviceChoice::cpu, .threads = 1});
  EXPECT_EQ(fit(one, data, {.given = 1}).mixture.means(),
            fit(cpu(), data, {.given = 1}).mixture.means());
}

TEST(Conditional, KeepsToTheComponentsAskedFor) {
  for (const int size : {1, 2, 5, 12}) {
    EXPECT_EQ(fit_rows(wave_rows(300), {.given = 1, .components = size}).mixture.size(), size);
    EXPECT_LE(fit_rows(wave_rows(300), {.given = 1, .max_components = size}).mixture.size(), size);
  }
}

TEST(Conditional, AwkwardDataGivesASoundModel) {
  Eigen::MatrixXd exact = normal_rows(200, 3);
  exact.col(2) = exact.col(0) - exact.col(1);
  Eigen::MatrixXd twins = normal_rows(200, 3);
  twins.col(1) = twins.col(0);
  Eigen::MatrixXd binary = normal_rows(200, 3);
  binary.leftCols(2) = binary.leftCols(2).array().sign();
  Eigen::MatrixXd wild = normal_rows(200, 3);
  wild(7, 0) = 1e12;
  for (const Eigen::MatrixXd& rows :
       {exact, twins, binary, wild, normal_rows(2, 3), normal_rows(5, 3), normal_rows(9, 3),
        Eigen::MatrixXd(normal_rows(4, 3).replicate(30, 1))}) {
    for (const CovarianceForm form : {CovarianceForm::full, CovarianceForm::diagonal}) {
      const FitResult result = fit_rows(rows, {.given = 2, .covariance = form});
      // Across a thin sheet, the margin that keeps covariances definite is a visible part.
      EXPECT_NEAR(conditional_nll(result.mixture, rows, 2), result.summary.training_nll, 0.02);
    }
  }
}

TEST(Conditional, ContinuesFromAnEarlierModel) {
  const GaussianMixture earlier = fit_rows(wave_rows(150), {.given = 1}).mixture;
  const GaussianMixture later = fit_rows(wave_rows(5000, 2), {.given = 1, .init = earlier}).mixture;
  EXPECT_EQ(later.size(), earlier.size());
  const Eigen::MatrixXd unseen = wave_rows(5000, 3);
  EXPECT_LT(conditional_nll(later, unseen, 1), conditional_nll(earlier, unseen, 1) - 0.05);
}

TEST(Conditional, ContinuingOnTheSameRowsDoesNoHarm) {
  const GaussianMixture earlier = fit_rows(smooth_rows(300, 1), {.given = 8}).mixture;
  const GaussianMixture later =
      fit_rows(smooth_rows(300, 1), {.given = 8, .init = earlier}).mixture;
  const Eigen::MatrixXd unseen = smooth_rows(3000, 2);
  EXPECT_LT(conditional_nll(later, unseen, 8), conditional_nll(earlier, unseen, 8) + 0.05);
}

/// Hands over all rows at once.
class Rows final : public RowSource {
 public:
  explicit Rows(Eigen::MatrixXd values) : chunk_(RowChunk{std::move(values)}) {}
  std::optional<RowChunk> next() override { return std::exchange(chunk_, std::nullopt); }

 private:
  std::optional<RowChunk> chunk_;
};

TEST(Conditional, LearnsWhereEveryRowLacksAnInput) {
  const auto with_idle_input = [](Eigen::Index count, unsigned seed) {
    Eigen::MatrixXd rows(count, 3);
    rows << normal_rows(count, 1, seed + 50), wave_rows(count, seed);
    return rows;
  };
  Eigen::MatrixXd rows = with_idle_input(1000, 1);
  rows.col(0) = (rows.col(1).array() > 0).select(NAN, rows.col(0));
  Rows source(rows);
  const GaussianMixture mixture = fit(cpu(), source, {.given = 2}).fit.mixture;
  // Without the incomplete rows, half the test rows would cost two nats more.
  EXPECT_LT(conditional_nll(mixture.marginal({1, 2}), wave_rows(3000, 2), 1),
            normal_entropy(0.1) + 0.15);
}

TEST(Conditional, RowsWithoutAnOutputChangeNothing) {
  Eigen::MatrixXd rows = wave_rows(1000);
  rows.col(1).tail(800).setConstant(NAN);
  Rows source(rows);
  const FitResult result = fit(cpu(), source, {.given = 1}).fit;
  EXPECT_THAT(result.summary.notes, has_note("800 rows without any output"));
  EXPECT_NEAR(result.summary.training_nll,
              fit_rows(rows.topRows(200), {.given = 1}).summary.training_nll, 1e-6);
}

class ConditionalOnDevice : public OnDevice {
 protected:
  /// Central differences are off by the step squared, and by rounding over the step.
  static void expect_gradient(const std::function<double(const Eigen::VectorXd&)>& value,
                              const Eigen::VectorXd& at, const Eigen::VectorXd& gradient) {
    for (Eigen::Index i = 0; i < at.size(); ++i) {
      const Eigen::VectorXd step = 1e-5 * Eigen::VectorXd::Unit(at.size(), i);
      EXPECT_NEAR(gradient[i], (value(at + step) - value(at - step)) / 2e-5, 1e-6 * gradient.norm())
          << i;
    }
  }
};
CREDENT_ON_EVERY_BACK_END(ConditionalOnDevice);

TEST_P(ConditionalOnDevice, LikelihoodGradientMatchesFiniteDifferences) {
  const PointSet data(smooth_rows(60, 1).rightCols(4));
  for (const CovarianceForm form : {CovarianceForm::full, CovarianceForm::diagonal}) {
    const FitOptions options{.given = 2,
                             .method = FitMethod::em,
                             .components = 2,
                             .covariance = form,
                             .precision = Precision::float64};
    std::vector<std::string> notes;
    const Frame frame(context(), data, options, notes);
    const Sample sample(context(), frame, frame.enter(data.points()), data.weights());
    SampleRows rows(sample);
    const ConditionalObjective objective(rows, frame.enter(fit(cpu(), data, options).mixture), 3);
    const Eigen::VectorXd at = normal_rows(objective.parameters().size(), 1);
    Eigen::VectorXd gradient(at.size());
    Eigen::VectorXd unused(at.size());
    objective(at, gradient);
    expect_gradient([&](const Eigen::VectorXd& x) { return objective(x, unused); }, at, gradient);
  }
}

TEST_P(ConditionalOnDevice, GaussianProcessMatchesItsDefinition) {
  const Eigen::MatrixXd inputs = normal_rows(37, 3);
  const Eigen::MatrixXd outputs =
      inputs.leftCols(2).array().sin() + 0.1 * normal_rows(37, 2, 2).array();
  const auto process_at = [&](const Eigen::VectorXd& logs) {
    return GaussianProcess(context(), inputs, outputs,
                           {logs.head(3).array().exp(), std::exp(logs[3])});
  };
  const Eigen::Vector4d logs(0, 0.5, 1, -2);
  const GaussianProcess process = process_at(logs);
  expect_gradient([&](const Eigen::VectorXd& x) { return process_at(x).loss(); }, logs,
                  process.loss_gradient());

  // The last point, predicted from the others by the textbook formula.
  const Eigen::MatrixXd& scaled = process.scaled_inputs();
  const Eigen::MatrixXd matrix =
      Eigen::MatrixXd::NullaryExpr(37, 37, [&](Eigen::Index i, Eigen::Index j) {
        return std::exp(-(scaled.row(i) - scaled.row(j)).squaredNorm() / 2) +
               (i == j ? std::exp(-2) : 0);
      });
  const Eigen::RowVectorXd predicted =
      matrix.row(36).head(36) * matrix.topLeftCorner(36, 36).llt().solve(outputs.topRows(36));
  // The process adds a noise of 1e-8.
  EXPECT_LT((process.left_out_residuals().row(36) - (outputs.row(36) - predicted)).norm(), 1e-6);
}

TEST_P(ConditionalOnDevice, DefaultFitAgreesWithTheCpu) {
  const PointSet data(wave_rows(60));
  const FitOptions options{.given = 1, .max_components = 8, .validation = {.folds = 2}};
  // Rounding differs between devices, and may end an iteration a step earlier.
  EXPECT_NEAR(fit(context(), data, options).summary.training_nll,
              fit(cpu(), data, options).summary.training_nll, 0.02);
}

}  // namespace
}  // namespace credent::test
