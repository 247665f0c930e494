// The mixture filter on learned models.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <optional>
#include <random>
#include <string>
#include <vector>

#include "credent/learn/fit.hpp"
#include "credent/mixture/model.hpp"
#include "tests/filter/grid_filter.hpp"
#include "tests/filter/linear_examples.hpp"
#include "tests/io/scratch.hpp"
#include "tests/support/devices.hpp"

namespace credent::test {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;

/// One component of a model with one input and one output.
struct Tangent {
  double weight, centre, width, value, slope, noise;
};

GaussianMixture joint_of_tangents(const std::vector<Tangent>& tangents) {
  VectorXd log_weights(tangents.size());
  MatrixXd means(tangents.size(), 2);
  MatrixXd factors(2, 2 * tangents.size());
  for (int k = 0; k < log_weights.size(); ++k) {
    const auto [weight, centre, width, value, slope, noise] = tangents[k];
    log_weights[k] = std::log(weight);
    means.row(k) << centre, value;
    factors.middleCols(2 * k, 2) << width, 0, slope * width, noise;
  }
  return GaussianMixture::from_factors(log_weights, means, factors);
}

class LearnedMixture : public InScratchFolder {
 protected:
  /// Saves a model of `output` given x, as `output`.json.
  static GridLaw save_model(const std::string& output, const GaussianMixture& joint) {
    save(output + ".json", format_model({{"x", output}, {"x"}, joint}));
    return law_of(joint);
  }

  /// Learns `law` with normal `noise` from inputs that are uniform within ±`range`.
  static void learn(const std::string& output, double (*law)(double), double noise, double range,
                    int count) {
    std::mt19937_64 random(1);
    MatrixXd rows = noise * normal_matrix(random, count, 2);
    for (auto row : rows.rowwise()) {
      row[0] = std::uniform_real_distribution(-range, range)(random);
      row[1] += law(row[0]);
    }
    save_model(output, fit(one_thread(), PointSet(rows), {.given = 1}).mixture);
  }

  static std::string both_learned(double mean, double deviation) {
    return fmt::format(
        "states: [x]\nprior: {{mean: {}, deviation: {}}}\ntransition: {{model: next.json}}\n"
        "sensors: {{s: {{model: y.json}}}}",
        mean, deviation);
  }

  static constexpr Tangent step{1, 0, 1, 0.2, 0.9, 0.3};
  static constexpr Tangent reading{1, 0.5, 1, 1, 2, 0.5};
};

TEST_F(LearnedMixture, OfOneComponentIsKalmanWhateverThePriorsWidth) {
  // Two equal halves take the way of any model with several components.
  for (const std::size_t copies : {1, 2}) {
    save_model("next", joint_of_tangents(std::vector(copies, step)));
    save_model("y", joint_of_tangents(std::vector(copies, reading)));
    for (const double width : {1e-3, 1.0, 30.0, 1e4}) {
      const MixtureRun run(both_learned(0.7, width));
      double mean = 0.7;
      double variance = width * width;
      double log_likelihood = 0;
      for (const double y : {1.5, 3.0, -2.0, 0.4}) {
        run.predict();
        run.update({y});
        mean = 0.2 + 0.9 * mean;
        variance = 0.81 * variance + 0.09;
        const double spread = 4 * variance + 0.25;
        log_likelihood += std::log(normal_density(y, 2 * mean, std::sqrt(spread)));
        mean += 2 * variance / spread * (y - 2 * mean);
        variance *= 0.25 / spread;
        EXPECT_NEAR(run.filter->estimate().mean[0], mean, 1e-6) << width;
        EXPECT_NEAR(run.filter->estimate().covariance(0, 0), variance, 1e-6) << width;
      }
      EXPECT_NEAR(run.filter->log_likelihood(), log_likelihood, 1e-6) << width;
    }
  }
}

TEST_F(LearnedMixture, WithABackgroundFollowsAGridFilter) {
  const GridLaw transition = save_model("next", joint_of_tangents({step, {0.01, 0, 3, 0, 0, 1.5}}));
  const GridLaw sensor = save_model("y", joint_of_tangents({reading, {0.01, 0, 3, 1, 0, 3}}));
  double worst = 0;
  for (const double width : {0.2, 1.0, 3.0, 10.0}) {
    for (const bool predicts_first : {false, true}) {
      const MixtureRun run(both_learned(1, width));
      const double reach = 8 + 4 * width;
      GridFilter grid(-reach, reach, 600, [&](double x) { return normal_density(x, 1, width); });
      for (const double y : {3.0, 6.5, -1.0}) {
        if (predicts_first || y != 3) {
          run.predict();
          grid.predict(transition);
          worst = std::max(worst, grid.total_variation(*run.filter));
        }
        // The second reading is a surprise of five deviations, which magnifies errors in the tails.
        EXPECT_NEAR(run.update({y}).log_likelihood, grid.update(sensor, y), 0.1) << width;
        worst = std::max(worst, grid.total_variation(*run.filter));
      }
    }
  }
  fmt::print("largest total variation: {:.4f}\n", worst);
  EXPECT_LT(worst, 0.05);
}

TEST_F(LearnedMixture, AxisAlignedKeepsTheModelsComponents) {
  std::vector<Tangent> cells;
  for (int k = -20; k <= 20; ++k)
    cells.push_back({1, 0.15 * k, 0.15, std::sin(0.3 * k) + k * 0.01, 0, 0.2});
  const GridLaw law = save_model("next", joint_of_tangents(cells));
  save_model("y", joint_of_tangents(cells));
  const MixtureRun run(both_learned(0, 1), {.mixture = {.components = 2}});
  GridFilter grid(-6, 6, 200, [](double x) { return normal_density(x, 0, 1); });
  run.predict();
  grid.predict(law);
  const GaussianMixture belief = run.filter->mixture();
  ASSERT_EQ(belief.size(), 41);
  for (int k = 0; k < 41; ++k) EXPECT_NEAR(belief.means()(k, 0), cells[k].value, 1e-14);
  for (const double y : {0.8, 0.9, -0.2}) {
    EXPECT_NEAR(run.update({y}).log_likelihood, grid.update(law, y), 0.01);
    run.predict();
    grid.predict(law);
    EXPECT_LE(run.filter->mixture().size(), 41);
    EXPECT_LT(grid.total_variation(*run.filter), 0.01);
  }
}

TEST_F(LearnedMixture, ErrorsOfEquationsMayBeSeveralScaledAndMissing) {
  const GridLaw error = save_model(
      "e",
      joint_of_tangents({{1, 0, 1, 0, 0.1, 0.2}, {1, 3, 1, 1, -0.2, 0.4}, {1, 2, 2, -1, 0, 1}}));
  MixtureRun run(R"(
states: [x]
columns: [power]
prior: {mean: 1, deviation: 0.6}
transition: {equations: {x: x}}
sensors:
  s:
    equations: {a: 2 * x, b: x, c: sqrt(x - 100)}
    noise:
      - {on: a, model: e.json, inputs: {x: x^2}, scale: 1.5}
      - {on: b, model: e.json, inputs: {x: power}}
      - {on: c, deviation: 1}
)");
  run.values[run.system.inputs()[0].value] = 2.5;
  GridFilter grid(-3, 5, 400, [](double x) { return normal_density(x, 1, 0.6); });
  const GridLaw a = [&](double x, double y) { return error(x * x, (y - 2 * x) / 1.5) / 1.5; };
  const GridLaw b = [&](double x, double y) { return error(2.5, y - x); };
  EXPECT_NEAR(run.update({missing, 2.2, missing}).log_likelihood, grid.update(b, 2.2), 0.01);
  EXPECT_LT(grid.total_variation(*run.filter), 0.01);
  const double first = grid.update(a, 3.6);
  EXPECT_NEAR(run.update({3.6, 2, missing}).log_likelihood, first + grid.update(b, 2), 0.02);
  EXPECT_LT(grid.total_variation(*run.filter), 0.02);
}

TEST_F(LearnedMixture, CountsStepsOutsideItsRange) {
  save_model("next", joint_of_tangents({{1, 0, 1, 2, 1, 0.1}, {1, 1, 1, 3, 1, 0.1}}));
  save_model("y", joint_of_tangents({reading}));
  const MixtureRun run(both_learned(1, 0.1));
  for (int t = 0; t < 4; ++t) run.predict();
  // Those from 5 and 7. The update belongs to the last.
  run.update({18});
  EXPECT_EQ(run.filter->steps_outside_training(), 2);
}

TEST_F(LearnedMixture, PredictsTheCubicSystemFourTimes) {
  const auto cubic = [](double x) { return 2 * x - 0.5 * x * x * x; };
  learn("next", cubic, 0.175, 3, 1000);
  const MixtureRun run(
      "states: [x]\nprior: {mean: 0.4, deviation: 0.8}\ntransition: {model: next.json}");
  GridFilter grid(-4, 4, 400, [](double x) { return normal_density(x, 0.4, 0.8); });
  for (int t = 1; t <= 4; ++t) {
    run.predict();
    grid.predict([&](double x, double next) { return normal_density(next, cubic(x), 0.175); });
    EXPECT_LT(grid.total_variation(*run.filter), 0.1) << t;
  }
}

TEST_F(LearnedMixture, FiltersKitagawasProcessFromAHundredRows) {
  const auto growth = [](double x) { return x / 2 + 25 * x / (1 + x * x); };
  const auto sine = [](double x) { return 5 * std::sin(2 * x); };
  learn("next", growth, 0.2, 10, 100);
  learn("y", sine, 0.01, 14, 100);
  std::mt19937_64 random(2);
  const MatrixXd noise = normal_matrix(random, 200, 3);
  double nll = 0;
  for (int trial = 0; trial < 200; ++trial) {
    const double start = -10 + trial * 20.0 / 199;
    const double state = growth(start + 0.5 * noise(trial, 0)) + 0.2 * noise(trial, 1);
    const MixtureRun run(both_learned(start, 0.5));
    run.predict();
    run.update({sine(state) + 0.01 * noise(trial, 2)});
    nll -= run.filter->log_density(std::vector{state}) / 200;
  }
  // The exact filter has about -3.9, and the standard error is 0.1.
  EXPECT_LT(nll, -3.3);
}

class LearnedRanges : public LearnedMixture, public testing::WithParamInterface<TestDevice> {};
CREDENT_ON_EVERY_DEVICE(LearnedRanges);

TEST_P(LearnedRanges, AreUnmovedByAShiftOfFiveThousandKilometres) {
  std::optional<Context> context;
  try {
    context.emplace(GetParam().options);
  } catch (const Error& error) {
    GTEST_SKIP() << error.what();
  }
  save_model("e", joint_of_tangents({{2, 3, 2, 0, 0.01, 0.05}, {1, 6, 2, 0.3, 0.05, 0.2}}));
  const int steps = GetParam().name == "Emulated" ? 3 : 60;
  const auto track = [&](double shift, Context& on) {
    const MixtureRun run(fmt::format(R"yaml(
states: [x, y, heading]
angles: [heading]
parameters: {{shift: {}}}
define: {{east: "hypot(shift + 4 - x, shift - y)", north: "hypot(shift - x, shift + 6 - y)"}}
prior: {{mean: [shift, shift, 3], deviation: [0.3, 0.2, 0.1]}}
transition:
  equations: {{x: x + 0.2 * cos(heading), y: y + 0.2 * sin(heading), heading: heading + 0.1}}
  noise: {{deviation: [0.02, 0.02, 0.01]}}
sensors:
  radio:
    equations: {{a: east, b: north}}
    noise: [{{on: a, model: e.json, inputs: {{x: east}}}}, {{on: b, deviation: 0.1}}]
)yaml",
                                     shift),
                         {.mixture = {.components = 8}}, on);
    std::mt19937_64 random(3);
    MatrixXd means = 0.05 * normal_matrix(random, steps, 2);
    Eigen::RowVector2d truth(0, 0);
    for (int t = 0; t < steps; ++t) {
      run.update({means(t, 0) + std::hypot(4 - truth[0], truth[1]),
                  means(t, 1) + std::hypot(truth[0], 6 - truth[1])});
      means.row(t) = run.filter->estimate().mean.head(2).array() - shift;
      EXPECT_LT(gap(means.row(t), truth), 0.4) << t;
      run.predict();
      truth += 0.2 * Eigen::RowVector2d(std::cos(3 + 0.1 * t), std::sin(3 + 0.1 * t));
    }
    return means;
  };
  const double moved = gap(track(5e6, *context), track(0, one_thread()));
  fmt::print("moved by {:.2g} m\n", moved);
  EXPECT_LT(moved, 1e-3);
}

}  // namespace
}  // namespace credent::test
