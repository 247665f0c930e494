// The mixture filter on written equations, and the choice among the filters.

#include <fmt/format.h>

#include <cmath>
#include <cstdlib>
#include <filesystem>
#include <numbers>
#include <random>
#include <string>
#include <vector>

#include "credent/io/table.hpp"
#include "tests/filter/grid_filter.hpp"
#include "tests/filter/linear_examples.hpp"
#include "tests/support/rejection.hpp"

namespace credent::test {
namespace {

using Eigen::MatrixXd;
using std::numbers::pi;

std::string scalar_system(const std::string& prior, const std::string& transition,
                          const std::string& sensor) {
  return fmt::format("states: [x]\nprior: {{{}}}\ntransition: {{{}}}\nsensors: {{s: {{{}}}}}",
                     prior, transition, sensor);
}

const std::string unit_prior = "mean: 0, deviation: 1";
const std::string random_walk = "equations: {x: x}, noise: {deviation: 0.3}";
const std::string direct_sensor = "equations: {y: x}, noise: {deviation: 0.5}";
const std::string two_modes = "mixture: [{mean: -5, deviation: 0.5}, {mean: 5, deviation: 0.5}]";

double walk(double x, double next) { return normal_density(next, x, 0.3); }
double unit_normal(double x) { return normal_density(x, 0, 1); }

/// Both filters take the readings, and must stay that close in total variation and log-likelihood.
void expect_like_grid(const MixtureRun& run, GridFilter grid, const GridLaw& transition,
                      const GridLaw& sensor, const std::vector<double>& readings, double most) {
  for (const double y : readings) {
    EXPECT_NEAR(run.update({y}).log_likelihood, grid.update(sensor, y), 2 * most) << y;
    EXPECT_LT(grid.total_variation(*run.filter), most) << y;
    run.predict();
    grid.predict(transition);
    EXPECT_LT(grid.total_variation(*run.filter), most) << y;
  }
}

TEST(MixtureFilter, ReproducesTheNileSeries) {
  const char* folder = std::getenv("CREDENT_DATA");
  const std::string path = std::string(folder != nullptr ? folder : "") + "/filter/series/nile.csv";
  if (!std::filesystem::exists(path)) GTEST_SKIP() << "CREDENT_DATA has no nile.csv";
  Eigen::VectorXd volume = read_table(one_thread(), {path}).values.col(1);
  const auto log_likelihood = [&] {
    const MixtureRun run(scalar_system("mean: 0, variance: 1e7",
                                       "equations: {x: x}, noise: {variance: 1469.1}",
                                       "equations: {y: x}, noise: {variance: 15099}"));
    for (const double y : volume) {
      run.update({y});
      run.predict();
    }
    return run.filter->log_likelihood();
  };
  EXPECT_NEAR(log_likelihood(), -641.5855784594, 1e-9);
  volume.segment(20, 20).setConstant(missing);
  volume.segment(60, 20).setConstant(missing);
  EXPECT_NEAR(log_likelihood(), -389.6269775256, 1e-9);
}

TEST(MixtureFilter, IsKalmanOnALinearSystemWithGapsBiasesAndAGate) {
  const MixtureRun run(R"(
states: [x, v]
prior: {mean: [1, 0], deviation: [2, 0]}
transition: {equations: {x: x + v}, noise: {covariance: [[0.3, 0.1], [0.1, 0.2]]}}
sensors:
  s:
    equations: {a: x, b: x - v}
    noise: {covariance: [[1, 0.5], [0.5, 2]]}
    bias: {deviation: 0.4, time: 10}
)",
                       {.gate = 0.01});
  const auto kalman =
      make_filter(one_thread(), run.system, {.method = FilterMethod::kalman, .gate = 0.01});
  std::mt19937_64 random(1);
  const MatrixXd rows = 2.5 * with_gaps(random, 60, 2);
  int gated = 0;
  for (const auto row : rows.rowwise()) {
    const std::vector<double> y(row.begin(), row.end());
    const Innovation& ours = run.update(y);
    const Innovation& theirs = kalman->update(0, y, run.values);
    ASSERT_EQ(ours.outcome, theirs.outcome);
    gated += ours.outcome == UpdateOutcome::gated ? 1 : 0;
    EXPECT_NEAR(ours.squared_distance, theirs.squared_distance, 1e-9);
    EXPECT_LT(gap(ours.deviation, theirs.deviation), 1e-11);
    EXPECT_EQ(std::isnan(ours.residual[0]), std::isnan(y[0]));
    run.predict();
    kalman->predict(run.values);
  }
  EXPECT_GT(gated, 0);
  EXPECT_NEAR(run.filter->log_likelihood(), kalman->log_likelihood(), 1e-9);
  EXPECT_LT(gap(run.filter->estimate().mean, kalman->estimate().mean), 1e-10);
  EXPECT_LT(gap(run.filter->estimate().covariance, kalman->estimate().covariance), 1e-11);
  const std::vector<double> state{0.5, missing, 0, missing};
  EXPECT_NEAR(run.filter->log_density(state), kalman->log_density(state), 1e-9);
}

TEST(MixtureFilter, IsExactForMixturesUntilItHasToReduce) {
  const std::string text = scalar_system(
      two_modes, random_walk,
      "equations: {y: x}, noise: {mixture: [{weight: 3, deviation: 2}, {mean: 9, deviation: 1}]}");
  const GridFilter grid(-12, 12, 400, [](double x) {
    return (normal_density(x, -5, 0.5) + normal_density(x, 5, 0.5)) / 2;
  });
  const GridLaw sensor = [](double x, double y) {
    return 0.75 * normal_density(y, x, 2) + 0.25 * normal_density(y, x + 9, 1);
  };
  expect_like_grid(MixtureRun(text), grid, walk, sensor, {4, 3.5, 5, 4.4}, 1e-9);
  const MixtureRun small(text, {.mixture = {.components = 4}});
  expect_like_grid(small, grid, walk, sensor, {4, 3.5, 5, 4.4, 3, 6, 4, 13}, 0.01);
  EXPECT_LE(small.filter->mixture().size(), 4);
}

TEST(MixtureFilter, FindsBothRootsOfASquare) {
  const std::string text =
      scalar_system("mean: 0.5, deviation: 2",
                    "equations: {x: 0.5 * x + 25 * x / (1 + x^2)}, noise: {deviation: 1}",
                    "equations: {y: x^2 / 20}, noise: {deviation: 0.3}");
  expect_like_grid(
      MixtureRun(text), {-20, 20, 1000, [](double x) { return normal_density(x, 0.5, 2); }},
      [](double x, double next) { return normal_density(next, x / 2 + 25 * x / (1 + x * x), 1); },
      [](double x, double y) { return normal_density(y, x * x / 20, 0.3); }, {0.2, 6, 3, 2.2},
      0.04);
  const MixtureRun unsplit(text, {.mixture = {.tolerance = 1}});
  unsplit.predict();
  EXPECT_EQ(unsplit.filter->mixture().size(), 1);
}

TEST(MixtureFilter, KeepsItsModesWhileATailDiverges) {
  const MixtureRun run(scalar_system("mean: 0.4, deviation: 0.8",
                                     "equations: {x: 2 * x - x^3 / 2}, noise: {deviation: 0.175}",
                                     direct_sensor));
  GridFilter grid(-4, 4, 400, [](double x) { return normal_density(x, 0.4, 0.8); });
  for (int t = 0; t < 10; ++t) {
    run.predict();
    grid.predict(
        [](double x, double y) { return normal_density(y, 2 * x - x * x * x / 2, 0.175); });
    // The tail holds under 2%, and is dropped when it overflows.
    EXPECT_LT(grid.total_variation(*run.filter), 0.04) << t;
  }
}

TEST(MixtureFilter, FollowsStudentUniformAndStateDependentNoise) {
  const GridFilter grid(-8, 8, 400, unit_normal);
  const auto with = [](const std::string& sensor) {
    return MixtureRun(scalar_system(unit_prior, random_walk, sensor));
  };
  expect_like_grid(
      with("equations: {y: x}, noise: {deviation: 0.5, degrees: 2}"), grid, walk,
      [](double x, double y) { return 2 * std::pow(2 + 4 * (y - x) * (y - x), -1.5); },
      {0.3, 9, 0.5, -2}, 0.03);
  // The edges are blurred by 0.13.
  expect_like_grid(
      with("equations: {y: x}, noise: {lower: -1, upper: 1}"), grid, walk,
      [](double x, double y) { return std::abs(y - x) < 1 ? 0.5 : 0; }, {0.4, 0.8, 0.2}, 0.08);
  expect_like_grid(
      with("equations: {y: 0}, noise: {deviation: exp(x / 2)}"), grid, walk,
      [](double x, double y) { return normal_density(y, 0, std::exp(x / 2)); }, {2.5, 0.1, -3, 1},
      0.05);
}

TEST(MixtureFilter, MergesModesAcrossHalfATurn) {
  const MixtureRun run(R"(
states: [heading]
angles: [heading, compass]
prior: {mixture: [{mean: 3.1, deviation: 0.1}, {mean: -3.1, deviation: 0.1}]}
transition: {equations: {heading: heading + 0.1}}
sensors: {s: {equations: {compass: heading}, noise: {deviation: 0.1}}}
)",
                       {.mixture = {.components = 1}});
  const double variance = 0.01 + std::pow(pi - 3.1, 2);
  run.predict();
  EXPECT_NEAR(run.filter->estimate().mean[0], 0.1 - pi, 1e-12);
  EXPECT_NEAR(run.filter->estimate().covariance(0, 0), variance, 1e-12);
  EXPECT_NEAR(run.update({3}).residual[0], 2.9 - pi, 1e-12);
  EXPECT_NEAR(run.filter->estimate().mean[0], pi + 0.1 + (2.9 - pi) * variance / (variance + 0.01),
              1e-12);
}

TEST(MixtureFilter, GatesWhatLiesBetweenItsModesAndSurvivesTheUndefined) {
  const MixtureRun run(scalar_system(two_modes, random_walk, direct_sensor), {.gate = 1e-3});
  const Innovation& between = run.update({0});
  EXPECT_EQ(between.outcome, UpdateOutcome::gated);
  EXPECT_NEAR(between.deviation[0], std::sqrt(25.5), 1e-12);
  EXPECT_EQ(run.filter->log_likelihood(), 0);
  EXPECT_EQ(run.update({missing}).outcome, UpdateOutcome::missing);
  EXPECT_EQ(run.update({1e300}).outcome, UpdateOutcome::unexplained);
  EXPECT_EQ(run.filter->mixture().size(), 2);
  EXPECT_EQ(run.update({-6}).outcome, UpdateOutcome::used);
  EXPECT_NEAR(run.filter->estimate().mean[0], -5.5, 1e-12);

  const MixtureRun roots(
      scalar_system(two_modes, "equations: {x: log(-x)}",
                    "equations: {a: sqrt(x), b: sqrt(-x)}, noise: {deviation: 1}"));
  EXPECT_EQ(roots.update({2, 2}).outcome, UpdateOutcome::unexplained);
  EXPECT_EQ(roots.update({2, missing}).outcome, UpdateOutcome::used);
  EXPECT_REJECTED(roots.predict(), "not finite near the state");
  EXPECT_NEAR(roots.filter->estimate().mean[0], 5, 0.1);
}

TEST(MixtureFilter, GoesOnFromACopy) {
  const std::string text =
      scalar_system(unit_prior, random_walk, "equations: {y: x^2}, noise: {deviation: 0.2}");
  const MixtureRun run(text);
  const auto early = run.filter->clone();
  run.update({1});
  const auto late = run.filter->clone();
  early->assign(*run.filter);
  for (Filter* filter : {early.get(), late.get(), static_cast<Filter*>(run.filter.get())}) {
    filter->predict(run.values);
    filter->update(0, std::vector{0.8}, run.values);
  }
  for (Filter* copy : {early.get(), late.get()}) {
    EXPECT_EQ(copy->log_likelihood(), run.filter->log_likelihood());
    EXPECT_EQ(copy->estimate().covariance, run.filter->estimate().covariance);
  }
  EXPECT_REJECTED(early->assign(*MixtureRun(text).filter), "a relative by clone");
}

TEST(MixtureFilter, StaysPositiveDefiniteOverAMillionNoiseFreeStepsAndAGap) {
  const auto follow = [](const std::string& noise, int steps) {
    MixtureRun run(fmt::format(R"(
states: [x, v]
prior: {{mean: 0, deviation: 1}}
transition: {{equations: {{x: x + v * dt}}, noise: {}}}
sensors: {{s: {{equations: {{y: x}}, noise: {{deviation: 0}}}}}}
)",
                               noise),
                   {.mixture = {.components = 3}});
    for (int t = 0; t < steps; ++t) {
      run.values[dt_value] = t % (steps / 10) == 50 ? 1e7 : 0.5;
      run.predict();
      ASSERT_EQ(run.update({100.0 + t % 7}).outcome, UpdateOutcome::used) << t;
      if (t % 50 < 2) {
        ASSERT_TRUE(positive_definite(run.filter->estimate().covariance)) << t;
      }
    }
    EXPECT_NEAR(run.filter->estimate().mean[0], 100.0 + (steps - 1) % 7, 1e-9);
  };
  follow("{covariance: [[dt^3/3, dt^2/2], [dt^2/2, dt]]}", 1'000'000);
  // Each of these steps ends in a reduction of nearly singular components.
  follow("[{on: x, variance: dt}, {on: v, mixture: [{deviation: 1}, {deviation: 4}]}]", 100'000);
}

TEST(MixtureFilter, NamesWhatIsWrong) {
  const std::string text = scalar_system(unit_prior, random_walk, direct_sensor);
  EXPECT_REJECTED(MixtureRun(text, {.mixture = {.components = 0}}), "from 1 to 1024 components");
  EXPECT_REJECTED(MixtureRun(text, {.mixture = {.tolerance = 0}}), "tolerance is 0");
  EXPECT_REJECTED(MixtureRun(text, {.gate = 1}), "the gate is 1");
  EXPECT_REJECTED(MixtureRun(text).update({1, 2}), "has 2 entries, but needs 1");
  EXPECT_REJECTED(MixtureRun(text).filter->predict({}), "the array of values has 0 entries");

  std::vector<std::string> equations;
  std::vector<std::string> terms;
  for (int i = 0; i < 14; ++i) {
    equations.push_back(fmt::format("y{}: x", i));
    terms.push_back(fmt::format("{{on: y{}, {}}}", i, two_modes));
  }
  const std::string many =
      scalar_system(unit_prior, random_walk,
                    fmt::format("equations: {{{}}}, noise: [{}]", fmt::join(equations, ", "),
                                fmt::join(terms, ", ")));
  EXPECT_REJECTED(MixtureRun{many}, "sensor \"s\": its mixtures multiply to 16384 components");
  EXPECT_EQ(choose_method(parse_system(many)), FilterMethod::particle);
}

// The UKF is still tens of metres off after these readings.
TEST(ChooseMethod, FindsATagByItsRangesFromAWidePrior) {
  const std::string text = R"(
states: [x, y, vx, vy]
prior: {mean: [15, 15, 0, 0], deviation: [100, 100, 1, 1]}
transition: {equations: {x: x + vx / 10, y: y + vy / 10}, noise: {deviation: [0, 0, 0.1, 0.1]}}
sensors:
  radio:
    equations:
      a: hypot(x, y)
      b: hypot(x - 30, y)
      c: hypot(x, y - 30)
    noise: {deviation: 0.1}
)";
  ASSERT_EQ(choose_method(parse_system(text)), FilterMethod::mixture);
  const MixtureRun run(text);
  for (int round = 0; round < 100; ++round) {
    run.update({std::hypot(70, 40), missing, missing});
    run.update({missing, std::hypot(40, 40), missing});
    run.update({missing, missing, std::hypot(70, 70)});
    if (round == 3) {
      EXPECT_LT((run.filter->estimate().mean.head(2) - Eigen::Vector2d(70, -40)).norm(), 0.5);
    }
    run.predict();
  }
  EXPECT_EQ(run.filter->mixture().size(), 1) << "components that have grown alike are merged";
}

TEST(ChooseMethod, TakesTheCheapestFilterThatSuitsTheSystem) {
  const auto chosen = [](const std::string& text, bool smoothing = false) {
    return choose_method(parse_system(text), smoothing);
  };
  const auto seen_by = [](const std::string& sensor) {
    return scalar_system(unit_prior, random_walk, sensor);
  };
  const std::string curved = seen_by("equations: {y: x^2}, noise: {deviation: 1}");
  const std::string modes = scalar_system(two_modes, random_walk, direct_sensor);
  EXPECT_EQ(chosen(seen_by(direct_sensor)), FilterMethod::kalman);
  EXPECT_EQ(chosen(curved), FilterMethod::mixture);
  const std::string rest = curved.substr(curved.find('\n'));
  EXPECT_EQ(chosen("states: [x, v, w]" + rest), FilterMethod::mixture);
  EXPECT_EQ(chosen("states: [x, a, b, c, d, e, f, g, h, i, j, k, l]" + rest), FilterMethod::ukf);
  EXPECT_EQ(chosen(modes), FilterMethod::mixture);
  EXPECT_EQ(chosen(seen_by("equations: {y: x}, noise: {deviation: 1, degrees: 3}")),
            FilterMethod::mixture);
  EXPECT_EQ(chosen(seen_by("equations: {y: 0}, noise: {deviation: exp(x)}")),
            FilterMethod::particle);
  EXPECT_EQ(chosen(seen_by(direct_sensor) + "\nmap: x > 0"), FilterMethod::particle);
  EXPECT_EQ(chosen(curved, true), FilterMethod::ukf);
  EXPECT_EQ(chosen(modes, true), FilterMethod::kalman);
}

}  // namespace
}  // namespace credent::test
