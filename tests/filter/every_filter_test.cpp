// Each feature of system files, simulated and then run through every filter.

#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <numbers>
#include <optional>
#include <random>
#include <string>
#include <vector>

#include "credent/filter/filter_stream.hpp"
#include "credent/filter/simulate.hpp"
#include "credent/mixture/model.hpp"
#include "tests/io/scratch.hpp"
#include "tests/support/devices.hpp"

namespace credent {
namespace {

using Eigen::ArrayXd;
using Eigen::MatrixXd;
using Eigen::VectorXd;
using enum FilterMethod;

using std::numbers::pi;
constexpr int steps = 300;

double normal(double x, double deviation) {
  return std::exp(-0.5 * x * x / (deviation * deviation)) / (deviation * std::sqrt(2 * pi));
}

/// Of 5 degrees of freedom.
double student(double x, double scale) {
  return 8 / (3 * pi * std::sqrt(5) * scale) * std::pow(1 + x * x / (5 * scale * scale), -3);
}

/// "out" given "in": two equal components around in = ±1, of unit deviation there.
struct TwoLines {
  double offset;
  double slope;
  double left_deviation;
  double right_deviation;

  [[nodiscard]] double density(double out, double in) const {
    const double left = normal(in + 1, 1) / (normal(in + 1, 1) + normal(in - 1, 1));
    return left * normal(out + offset - slope * (in + 1), left_deviation) +
           (1 - left) * normal(out - offset - slope * (in - 1), right_deviation);
  }

  [[nodiscard]] Model model() const {
    const auto covariance = [&](double deviation) {
      return MatrixXd{{1, slope}, {slope, slope * slope + deviation * deviation}};
    };
    return {{"in", "out"},
            {"in"},
            {VectorXd{{0.5, 0.5}},
             MatrixXd{{-1, -offset}, {1, offset}},
             {covariance(left_deviation), covariance(right_deviation)}}};
  }
};

/// A run's means and deviations have a row for each step.
struct Track {
  MatrixXd means;
  MatrixXd deviations;
  double log_likelihood = 0;
  FilterSummary summary;
};

class EveryFilter : public test::InScratchFolder,
                    public testing::WithParamInterface<test::TestDevice> {
 protected:
  void SetUp() override {
    InScratchFolder::SetUp();
    try {
      context_.emplace(GetParam().options);
    } catch (const Error& error) {
      GTEST_SKIP() << GetParam().name << " is absent: " << error.what();
    }
  }

  /// Times are uneven if `uneven`, and some repeat.
  void simulate(const std::string& text, bool uneven = false) {
    system_.emplace(parse_system(text));
    Simulator simulator(*system_, {.seed = 1});
    columns_ = simulator.columns();
    Table times{{system_->time_column()}, MatrixXd::Zero(steps, 1)};
    for (int i = 1; i < steps; ++i) {
      times.values(i, 0) = times.values(i - 1, 0) + (uneven ? 0.4 * (i * i % 5) : 1);
    }
    rows_ = simulator.next(times);
  }

  /// Empties a fifth of the cells in the last `count` columns.
  void drop_readings(int count) {
    std::mt19937 engine(1);
    for (double& cell : rows_.rightCols(count).reshaped()) {
      if (engine() % 5 == 0) cell = std::numeric_limits<double>::quiet_NaN();
    }
  }

  Track run(FilterMethod method) {
    FilterOptions options{.method = method};
    options.particles.count = 20'000;
    FilterStream stream(*system_, make_filter(*context_, *system_, options),
                        match_rows(*system_, columns_));
    Track track{MatrixXd(steps, system_->dimension()), MatrixXd(steps, system_->dimension())};
    for (int i = 0; i < steps; ++i) {
      const VectorXd row = rows_.row(i);
      stream.push({row.data(), columns_.size()});
      track.means.row(i) = stream.filter().estimate().mean;
      track.deviations.row(i) = stream.filter().estimate().covariance.diagonal().cwiseSqrt();
    }
    track.summary = stream.summary();
    track.log_likelihood = track.summary.log_likelihood;
    return track;
  }

  /// `tolerance` is a root mean square, in the reference's deviations and in nats for each step.
  void expect_near(FilterMethod method, const Track& reference, double tolerance) {
    SCOPED_TRACE(static_cast<int>(method));
    const Track track = run(method);
    const auto size = [&](const MatrixXd& gaps) {
      return std::sqrt(gaps.cwiseQuotient(reference.deviations).squaredNorm() / gaps.size());
    };
    const auto wrapped = [](double gap) { return std::remainder(gap, 2 * pi); };
    MatrixXd gaps = track.means - reference.means;
    for (int j = 0; j < gaps.cols(); ++j) {
      if (system_->angles()[j]) gaps.col(j) = gaps.col(j).unaryExpr(wrapped);
    }
    EXPECT_LT(size(gaps), tolerance);
    EXPECT_LT(size(track.deviations - reference.deviations), tolerance);
    EXPECT_NEAR(track.log_likelihood, reference.log_likelihood, tolerance * std::sqrt(steps));
    EXPECT_EQ(track.summary.unexplained, 0);
  }

  /// The errors are as large as it says. About 100 of them are independent, so ±3 standard errors.
  Track expect_honest(FilterMethod method) {
    Track track = run(method);
    const Accuracy& accuracy = track.summary.accuracy.value();
    EXPECT_NEAR(accuracy.nees / accuracy.expected_nees, 1, 0.4) << static_cast<int>(method);
    return track;
  }

  /// For a linear Gaussian system. Particles have Monte Carlo error.
  void expect_all_like_kalman() {
    const Track reference = expect_honest(kalman);
    for (const FilterMethod method : {ekf, ukf, mixture}) expect_near(method, reference, 1e-6);
    expect_near(particle, reference, 0.1);
  }

  /// The exact filter of one state with a standard normal prior, on cells of 0.02. The densities
  /// take the new state and the old one, or a row and the state.
  [[nodiscard]] Track grid(const std::function<double(double, double)>& transition,
                           const std::function<double(const VectorXd&, double)>& likelihood) const {
    const ArrayXd x = ArrayXd::LinSpaced(701, -7, 7);
    const MatrixXd moves = MatrixXd::NullaryExpr(
        x.size(), x.size(),
        [&](Eigen::Index i, Eigen::Index j) { return 0.02 * transition(x[i], x[j]); });
    ArrayXd mass = x.unaryExpr([](double value) { return 0.02 * normal(value, 1); });
    Track track{MatrixXd(steps, 1), MatrixXd(steps, 1)};
    for (int i = 0; i < steps; ++i) {
      if (i > 0) mass = (moves * mass.matrix()).eval();
      const VectorXd row = rows_.row(i);
      mass *= x.unaryExpr([&](double value) { return likelihood(row, value); });
      track.log_likelihood += std::log(mass.sum());
      mass /= mass.sum();
      track.means(i) = (mass * x).sum();
      track.deviations(i) = std::sqrt((mass * (x - track.means(i)).square()).sum());
    }
    return track;
  }

  /// `exact` filters follow the grid. The others, which know two moments of the noise, are honest.
  void expect_like_grid(const Track& reference, const std::vector<FilterMethod>& exact,
                        const std::vector<FilterMethod>& others) {
    for (const FilterMethod method : exact) expect_near(method, reference, 0.05);
    for (const FilterMethod method : others) expect_honest(method);
  }

  /// x' = x / 2 + `motion`, and z = x + `error`.
  static std::string one_state(const std::string& motion, const std::string& error) {
    return "states: [x]\nprior: {deviation: 1}\ntransition: {equations: {x: x / 2}, noise: " +
           motion + "}\nsensors: {s: {equations: {z: x}, noise: " + error + "}}\n";
  }

 private:
  std::optional<Context> context_;
  std::optional<System> system_;
  std::vector<std::string> columns_;
  MatrixXd rows_;
};
CREDENT_ON_DEVICES(EveryFilter, (std::vector<test::TestDevice>{test::every_back_end().front(),
                                                               test::cuda_device()}));

TEST_P(EveryFilter, TakesParametersControlsAndUnevenTimes) {
  simulate(R"(states: [height, rate]
parameters: {drag: 0.5, q: drag / 4}
controls: {thrust: 1}
time: stamp
max_dt: 0.5
prior: {mean: [100, 0], deviation: 1}
transition:
  equations: {height: height + rate * dt, rate: rate + (thrust - drag * rate + sin(t)) * dt}
  noise: {factor: [[q * dt], [2 * q * sqrt(dt)]]}
sensors: {altimeter: {equations: {z: height + thrust}, noise: {deviation: 1}}}
simulate: {thrust: 3 * cos(t / 5)})",
           true);
  expect_all_like_kalman();
}

TEST_P(EveryFilter, TakesSeveralSensorsWithCorrelatedAndMissingEntries) {
  simulate(R"(states: [x, y]
columns: [quality]
prior: {covariance: [[1, 0.5], [0.5, 1]]}
transition:
  equations: {x: 0.8 * x + 0.3 * y, y: 0.7 * y}
  noise: {covariance: [[0.3, -0.2], [-0.2, 0.3]]}
sensors:
  both: {equations: {a: x, b: y}, noise: {mean: [1, -1], covariance: [[1, 0.8], [0.8, 2]]}}
  sum: {equations: {c: x + y}, noise: {deviation: 1 / quality}}
  gap: {equations: {d: x - y}, noise: {variance: 4}}
simulate: {quality: 1 + sin(t) / 2})");
  drop_readings(4);
  expect_all_like_kalman();
}

TEST_P(EveryFilter, TakesLandmarksWithADriftingBiasEach) {
  simulate(R"(states: [x]
landmarks: {anchor: {east: {x: 50, side: 1}, west: {x: -50, side: -1}}}
prior: {deviation: 1}
transition: {noise: {variance: 0.2 * dt}}
sensors:
  radio:
    equations: {range: anchor.side * (anchor.x - x)}
    noise: {deviation: 0.5}
    bias: {deviation: 0.7, time: 3, per: anchor})",
           true);
  expect_all_like_kalman();
}

TEST_P(EveryFilter, TakesAnglesAcrossTheirSeam) {
  simulate(R"(states: [heading]
angles: [heading, compass]
prior: {mean: pi, deviation: 0.2}
transition: {equations: {heading: heading + 0.5}, noise: {deviation: 0.2}}
sensors: {needle: {equations: {compass: heading - 2}, noise: {deviation: 0.3}}})");
  expect_all_like_kalman();
}

TEST_P(EveryFilter, TakesRangesAndBearings) {
  simulate(R"(states: [x, y, heading]
angles: [heading, bearing]
controls: {v: 0.5, w: 0.25}
landmarks: {post: {a: {x: 0, y: 20}, b: {x: 20, y: -10}, c: {x: -20, y: -10}}}
prior: {deviation: 0.05}
transition:
  equations: {x: x + v * cos(heading), y: y + v * sin(heading), heading: heading + w}
  noise: {deviation: [0.1, 0.1, 0.02]}
sensors:
  camera:
    equations:
      range: hypot(post.x - x, post.y - y)
      bearing: atan2(post.y - y, post.x - x) - heading
    noise: {deviation: [0.3, 0.05]})");
  const Track reference = expect_honest(ukf);
  for (const FilterMethod method : {ekf, mixture, particle}) expect_near(method, reference, 0.1);
}

TEST_P(EveryFilter, TakesACovarianceThatDependsOnTheState) {
  simulate(R"(states: [x, y]
prior: {mean: 10, deviation: 0.5}
transition:
  equations: {x: 10 + 0.9 * (x - 10), y: 10 + 0.9 * (y - 10)}
  noise: {covariance: [[x / 50, y / 100], [y / 100, 0.2]]}
sensors:
  s: {equations: {a: x, b: y}, noise: {covariance: [[x / 20, -y / 50], [-y / 50, y / 20]]}})");
  drop_readings(2);
  // Only particles learn from the size of the noise.
  const Track reference = expect_honest(particle);
  for (const FilterMethod method : {ekf, ukf, mixture}) expect_near(method, reference, 0.15);
}

TEST_P(EveryFilter, TakesADeviationThatDependsOnTheState) {
  simulate(one_state("{deviation: 0.5 + tanh(x) / 5}", "{variance: 0.3 + x^2 / 8}"));
  expect_like_grid(
      grid([](double next, double x) { return normal(next - x / 2, 0.5 + std::tanh(x) / 5); },
           [](const VectorXd& row, double x) {
             return normal(row[2] - x, std::sqrt(0.3 + x * x / 8));
           }),
      {particle}, {ekf, ukf, mixture});
}

TEST_P(EveryFilter, TakesStudentNoise) {
  simulate(one_state("{deviation: 0.4, degrees: 5}", "{deviation: 0.6, degrees: 5}"));
  expect_like_grid(grid([](double next, double x) { return student(next - x / 2, 0.4); },
                        [](const VectorXd& row, double x) { return student(row[2] - x, 0.6); }),
                   {particle}, {kalman, ekf, ukf, mixture});
}

TEST_P(EveryFilter, TakesUniformNoise) {
  simulate(one_state("{lower: -1, upper: 1}", "{lower: 0, upper: 2}"));
  // The share of a cell that lies within 1 of zero, over the width 2.
  const auto box = [](double gap) {
    return std::clamp((1.01 - std::abs(gap)) / 0.02, 0.0, 1.0) / 2;
  };
  expect_like_grid(grid([&](double next, double x) { return box(next - x / 2); },
                        [&](const VectorXd& row, double x) { return box(row[2] - x - 1); }),
                   {particle}, {kalman, ekf, ukf, mixture});
}

TEST_P(EveryFilter, TakesMixturesOfNoise) {
  simulate(
      one_state("{mixture: [{mean: -0.5, deviation: 0.3}, {mean: 0.5, deviation: 0.3}]}",
                "{scale: 2, mixture: [{weight: 3, deviation: 0.2}, {mean: 1, deviation: 0.5}]}"));
  expect_like_grid(
      grid(
          [](double next, double x) {
            return (normal(next - x / 2 + 0.5, 0.3) + normal(next - x / 2 - 0.5, 0.3)) / 2;
          },
          [](const VectorXd& row, double x) {
            return 0.75 * normal(row[2] - x, 0.4) + 0.25 * normal(row[2] - x - 2, 1);
          }),
      {mixture, particle}, {kalman, ekf, ukf});
}

TEST_P(EveryFilter, TakesLearnedModels) {
  const TwoLines motion{0.7, 0.3, 0.4, 0.6};
  const TwoLines sensor{1, 0.7, 0.7, 0.5};
  save("motion.json", format_model(motion.model()));
  save("sensor.json", format_model(sensor.model()));
  simulate(R"(states: [x]
prior: {deviation: 1}
transition: {model: motion.json, inputs: {in: x}}
sensors: {s: {model: sensor.json, inputs: {in: x}, outputs: {out: z}}})");
  expect_like_grid(grid([&](double next, double x) { return motion.density(next, x); },
                        [&](const VectorXd& row, double x) { return sensor.density(row[2], x); }),
                   {mixture, particle}, {ekf, ukf});
}

TEST_P(EveryFilter, TakesALearnedErrorOfColumnsControlsAndStates) {
  const TwoLines error{0.3, 0.1, 0.3, 0.7};
  save("error.json", format_model(error.model()));
  simulate(one_state("{model: error.json, inputs: {in: load - x}}",
                     "{model: error.json, inputs: {in: 2 * power + x / 2}}") +
           "controls: {load: 0.5}\ncolumns: [power]\nsimulate: {power: sin(t)}");
  expect_like_grid(grid([&](double next, double x) { return error.density(next - x / 2, 0.5 - x); },
                        [&](const VectorXd& row, double x) {
                          return error.density(row[4] - x, 2 * row[3] + x / 2);
                        }),
                   {mixture, particle}, {ekf, ukf});
}

}  // namespace
}  // namespace credent
