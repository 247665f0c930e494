// The particle filter, on system files.

#include <cstdlib>
#include <fstream>
#include <numbers>
#include <sstream>
#include <string>

#include "tests/filter/allocations.hpp"
#include "tests/filter/particle_fixture.hpp"
#include "tests/support/rejection.hpp"

namespace credent::test {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;
using std::numbers::pi;

System constant_velocity() {
  return parse_system(R"(
states: [x, vx, y, vy]
prior: {mean: [0, 1, 0, 1], deviation: [2, 0.5, 2, 0.5]}
transition: {equations: {x: x + vx, y: y + vy}, noise: {deviation: [0.2, 0.3, 0.2, 0.3]}}
sensors: {position: {equations: {px: x, py: y}, noise: {deviation: 1}}}
)");
}

Values values_of(const System& system) {
  return {system.initial_values().begin(), system.initial_values().end()};
}

/// The emulator compiles each stage of a system, which takes seconds.
class SystemParticles : public WithParticles {
 protected:
  std::unique_ptr<ParticleFilter> start(const System& system, const ParticleOptions& options,
                                        std::uint64_t seed = 0) {
    return make_particle_filter(context(), system, {.seed = seed, .particles = options});
  }
};
CREDENT_ON_DEVICES(SystemParticles, (std::vector<TestDevice>{{"Cpu", {.device = DeviceChoice::cpu}},
                                                             cuda_device()}));

class ShiftedParticles : public SystemParticles {};
CREDENT_ON_EVERY_DEVICE(ShiftedParticles);

TEST_P(ShiftedParticles, MoveByUnderAMillimetreAfterFiveMillionMetres) {
  const auto drive = [&](double shift) {
    const System system = parse_system(R"(
states: [x, y, heading]
angles: [heading, bearing]
parameters: {shift: 0}
landmarks: {post: {1: {x: shift + 1.7, y: shift + 4.3}, 2: {x: shift - 3.1, y: shift + 0.6}}}
prior: {mean: [shift + 0.1, shift - 0.2, 0], deviation: 0.2}
transition:
  equations: {x: x + 0.1 * cos(heading), y: y + 0.1 * sin(heading), heading: heading + 0.05}
  noise: {deviation: 0.02}
sensors:
  camera:
    equations:
      range: hypot(post.x - x, post.y - y)
      bearing: atan2(post.y - y, post.x - x) - heading
    noise: {deviation: [0.1, 0.05]}
)",
                                       "system", {{"shift", shift}});
    const auto filter = start(system, {.count = count(5000)});
    Values values = values_of(system);
    Eigen::Vector3d pose(0, 0, 0);
    MatrixXd means(3, emulated() ? 10 : 300);
    for (Eigen::Index n = 0; n < means.cols(); ++n) {
      pose += Eigen::Vector3d(0.1 * std::cos(pose[2]), 0.1 * std::sin(pose[2]), 0.05);
      system.landmarks()[0].select(static_cast<int>(n % 2), values.data());
      const Eigen::Vector2d post =
          n % 2 == 0 ? Eigen::Vector2d(1.7, 4.3) : Eigen::Vector2d(-3.1, 0.6);
      const Eigen::Vector2d sight = post - pose.head<2>();
      const Eigen::Vector2d reading(sight.norm(), std::atan2(sight[1], sight[0]) - pose[2]);
      means.col(n) = follow(*filter, reading, values) - Eigen::Vector3d(shift, shift, 0);
    }
    EXPECT_GT(filter->resamplings(), 1);
    EXPECT_LT((means.rightCols(1).topRows(2) - pose.head<2>()).norm(), 0.1);
    return means;
  };
  EXPECT_LT((drive(5e6) - drive(0)).cwiseAbs().maxCoeff(), 1e-3);
}

TEST_P(SystemParticles, FollowKalmanFromAPriorFarWiderThanTheSensor) {
  const auto drive = [&](double width, double shift, FilterMethod method) {
    const System system = parse_system(R"(
states: [x, y, vx, vy]
parameters: {width: 1, shift: 0}
prior: {mean: [shift, shift, 0, 0], deviation: [width, width, 5, 5]}
transition: {equations: {x: x + vx, y: y + vy}, noise: {deviation: 0.3}}
sensors: {position: {equations: {px: x - shift, py: y - shift}, noise: {deviation: 1}}}
)",
                                       "system", {{"width", width}, {"shift", shift}});
    auto filter = make_filter(context(), system, {.method = method});
    follow(*filter, curved_track(10).array() + 0.7 * width, values_of(system));
    return filter;
  };
  for (const double width : {1e2, 1e4, 1e6}) {
    const auto exact = drive(width, 0, FilterMethod::kalman);
    const auto filter = drive(width, 0, FilterMethod::particle);
    const Estimate& found = filter->estimate();
    EXPECT_NEAR(filter->log_likelihood(), exact->log_likelihood(), 1.5) << width;
    EXPECT_LT((found.mean - exact->estimate().mean).norm(), 0.2) << width;
    EXPECT_NEAR(found.covariance.trace() / exact->estimate().covariance.trace(), 1, 0.25) << width;
  }
  const VectorXd moved = drive(1e3, 5e6, FilterMethod::particle)->estimate().mean -
                         drive(1e3, 0, FilterMethod::particle)->estimate().mean;
  EXPECT_LT((moved - Eigen::Vector4d(5e6, 5e6, 0, 0)).norm(), 1e-3);
}

TEST_P(SystemParticles, TakeASharpReadingWithinTheMapButNoneBetweenModes) {
  const auto read = [&](const std::string& prior, std::int64_t particles) {
    const System system = parse_system(
        "states: [x]\ntransition: {}\nsensors: {s: {equations: {y: x}, noise: {deviation: "
        "0.01}}}\n" +
        prior);
    auto filter = start(system, {.count = particles});
    filter->update(0, Values{0}, values_of(system));
    return filter;
  };
  // Half a normal distribution.
  const auto half = read("prior: {mean: 0, deviation: 1000}\nmap: x > 0", 30'000);
  EXPECT_NEAR(half->estimate().mean[0], 0.01 * std::sqrt(2 / pi), 1e-3);
  EXPECT_EQ(half->particles().size(), 30'000);
  const auto modes =
      read("prior: {mixture: [{mean: -5, deviation: 0.5}, {mean: 5, deviation: 0.5}]}", 10'000);
  EXPECT_EQ(modes->log_likelihood(), 0);
  EXPECT_NEAR(modes->estimate().covariance(0, 0), 25.25, 1);
}

TEST_P(SystemParticles, GiveTheLikelihoodOfStochasticVolatility) {
  const char* folder = std::getenv("CREDENT_DATA");
  std::ifstream file(std::string(folder != nullptr ? folder : "") +
                     "/filter/series/GBP_vs_USD_9798.txt");
  if (!file) GTEST_SKIP() << "CREDENT_DATA has no GBP_vs_USD_9798.txt";
  Values logs;
  for (std::string line; std::getline(file, line);) {
    std::istringstream cells(line);
    std::string word;
    if (double day = 0, rate = 0; cells >> day >> word >> word >> rate)
      logs.push_back(std::log(rate));
  }
  ASSERT_EQ(logs.size(), 751U);

  const System system = load_system(CREDENT_EXAMPLES "/volatility.yaml");
  const Values values = values_of(system);
  constexpr int seeds = 8;
  double total = 0;
  for (int seed = 0; seed < seeds; ++seed) {
    const auto filter = start(system, {.count = 100'000}, seed);
    for (std::size_t n = 1; n < logs.size(); ++n) {
      if (n > 1) filter->predict(values);
      filter->update(0, Values{100 * (logs[n] - logs[n - 1])}, values);
    }
    total += filter->log_likelihood();
  }
  // By quadrature on a grid. One run deviates by about 0.03.
  EXPECT_NEAR(total / seeds, -492.39943115, 0.05);
  RecordProperty("log_likelihood", std::to_string(total / seeds));
}

TEST_P(SystemParticles, HaveTheInnovationsAndTheGateOfTheKalmanFilter) {
  const System system = constant_velocity();
  const Values values = values_of(system);
  FilterOptions options{.method = FilterMethod::kalman, .gate = 1e-3};
  const auto exact = make_filter(context(), system, options);
  options.method = FilterMethod::particle;
  options.particles.count = 100'000;
  const auto filter = make_filter(context(), system, options);
  // Deviations are below 2.5, and about a twentieth of the particles are effectively independent.
  const double error = 0.05;

  MatrixXd track = curved_track(10);
  track(0, 6) += 9;
  for (Eigen::Index n = 0; n < track.cols(); ++n) {
    exact->predict(values);
    filter->predict(values);
    const Innovation& wanted = exact->update(0, std::span(&track(0, n), 2), values);
    const Innovation& found = filter->update(0, std::span(&track(0, n), 2), values);
    EXPECT_EQ(found.outcome, n == 6 ? UpdateOutcome::gated : UpdateOutcome::used);
    EXPECT_NEAR(found.log_likelihood, wanted.log_likelihood, error);
    EXPECT_LT((found.residual - wanted.residual).cwiseAbs().maxCoeff(), error);
    EXPECT_LT((found.deviation - wanted.deviation).cwiseAbs().maxCoeff(), error);
  }
  const VectorXd& mean = exact->estimate().mean;
  const std::span state(mean.data(), mean.size());
  EXPECT_NEAR(filter->log_density(state), exact->log_density(state), error);
}

TEST_P(SystemParticles, StepWithoutAllocating) {
  const System system = constant_velocity();
  const Values values = values_of(system);
  const MatrixXd track = curved_track(8);
  const auto first = start(system, {.count = 3000});
  const std::unique_ptr<Filter> filter = first->clone();
  follow(*filter, track, values);  // records each kind of pass
  const std::int64_t before = allocations();
  filter->assign(*first);
  for (Eigen::Index n = 0; n < track.cols(); ++n) {
    filter->predict(values);
    filter->update(0, std::span(&track(0, n), 2), values);
    (void)filter->estimate();
  }
  EXPECT_EQ(allocations(), before);
}

TEST_P(SystemParticles, LearnAConstantWithoutCollapsingOrSpreading) {
  const System system = parse_system(
      "{states: x, prior: {variance: 1}, transition: {}, "
      "sensors: {meter: {equations: {y: x}, noise: {variance: 1}}}}");
  const MatrixXd readings = curved_track(49).row(0) - VectorXd::LinSpaced(49, 0, 48).transpose();
  const auto learned = [&](const ParticleOptions& options) {
    const auto filter = start(system, options);
    follow(*filter, readings, values_of(system));
    return filter->estimate();
  };
  // A jitter of one quantum without shrinkage would leave a variance of 0.62. A few hundred points
  // have short tails, which each update turns into some error.
  for (const ParticleOptions& options :
       {ParticleOptions{20'000, Resampling::ldq, 1, VectorXd::Ones(1)},
        ParticleOptions{500, Resampling::weak, 1}}) {
    const Estimate estimate = learned(options);
    EXPECT_NEAR(estimate.mean[0], readings.sum() / 50, 0.02);
    EXPECT_NEAR(estimate.covariance(0, 0), 1.0 / 50, options.count > 500 ? 0.001 : 0.004);
  }
}

TEST_P(SystemParticles, KeepBothModesInAMixture) {
  const System system = parse_system(
      "{states: x, prior: {deviation: 3}, transition: {}, "
      "sensors: {meter: {equations: {y: x^2}, noise: {deviation: 1}}}}");
  const auto filter = start(system, {.count = 100'000, .quantum = VectorXd::Constant(1, 0.01)});
  filter->update(0, Values{9}, values_of(system));
  const GaussianMixture mixture = filter->mixture(2);
  ASSERT_EQ(mixture.size(), 2);
  for (int k = 0; k < 2; ++k) {
    // The slope of x² there is 6.
    EXPECT_NEAR(mixture.weights()[k], 0.5, 0.02);
    EXPECT_NEAR(std::abs(mixture.means()(k, 0)), 3, 0.05);
    EXPECT_NEAR(std::sqrt(mixture.covariance(k)(0, 0)), 1.0 / 6, 0.02);
  }
}

TEST_P(SystemParticles, DropThoseThatLeaveTheDomainOfAnEquation) {
  const System system = parse_system(
      "{states: x, prior: {lower: -3, upper: 1}, transition: {equations: {x: sqrt(x)}}}");
  // Too many for the cache, and with a last tile that is not full.
  const auto filter = start(system, {.count = 200'001});
  for (int n = 1; n <= 6; ++n) {
    filter->predict(values_of(system));
    // The mean of u^p is 1 / (1 + p), and a quarter of the particles are left.
    EXPECT_NEAR(filter->estimate().mean[0], 1 / (1 + std::ldexp(1.0, -n)), 0.005);
    if (n == 1) {
      EXPECT_NEAR(filter->effective_size(), 50'000, 1000);
    }
  }
  EXPECT_EQ(filter->resamplings(), 1);
}

TEST_P(SystemParticles, StayOnTheMap) {
  const auto walk = [](const std::string& map) {
    return parse_system(
        "states: x\nprior: {variance: 1}\ntransition: {noise: {variance: 1}}\nmap: " + map);
  };
  const System system = walk("x > 0");
  const auto filter = start(system, {.count = 100'000});
  // The mean of half a normal distribution, and of a walk from it that has stayed positive.
  EXPECT_NEAR(filter->estimate().mean[0], std::sqrt(2 / pi), 0.01);
  filter->predict(values_of(system));
  EXPECT_NEAR(filter->estimate().mean[0], 4 * (1 + std::sqrt(2.0)) / 3 / std::sqrt(2 * pi), 0.02);
  EXPECT_GT(filter->particles().points().minCoeff(), -1e-4);  // the grain
  EXPECT_REJECTED(start(walk("x > 50"), {}), "the map rules out all");
}

}  // namespace
}  // namespace credent::test
