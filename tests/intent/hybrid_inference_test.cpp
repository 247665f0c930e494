#include <gtest/gtest.h>

#include <cmath>
#include <functional>
#include <numbers>

#include "credent/intent/inference.hpp"
#include "tests/filter/allocations.hpp"
#include "tests/support/rejection.hpp"

namespace credent {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;
using Values = std::vector<double>;

/// The trapezoid rule below is exact to rounding for these smooth, quickly falling integrands, and
/// the engine's own grids settle to about 1e-10.
constexpr double quadrature_tolerance = 1e-9;

double normal(double x, double mean, double deviation) {
  return std::exp(-0.5 * std::pow((x - mean) / deviation, 2)) / deviation /
         std::sqrt(2 * std::numbers::pi);
}

double integral(const std::function<double(double)>& f) {
  double sum = 0;
  for (int i = -240; i <= 240; ++i) sum += 0.05 * f(0.05 * i);
  return sum;
}

/// A mixture in one dimension, as the tests evaluate it.
struct Bumps {
  struct Bump {
    double weight;
    double mean;
    double deviation;
  };
  std::vector<Bump> bumps;

  double operator()(double x) const {
    double sum = 0;
    for (const Bump& bump : bumps) sum += bump.weight * normal(x, bump.mean, bump.deviation);
    return sum;
  }

  /// Added to `gains` times the continuous parents.
  [[nodiscard]] NodeDensity plus(const Values& gains = {}) const {
    VectorXd weights(bumps.size());
    MatrixXd means(bumps.size(), 1);
    std::vector<MatrixXd> covariances;
    for (int k = 0; k < weights.size(); ++k) {
      weights[k] = bumps[k].weight;
      means(k, 0) = bumps[k].mean;
      covariances.emplace_back(MatrixXd::Constant(1, 1, std::pow(bumps[k].deviation, 2)));
    }
    NodeDensity density = {GaussianMixture(weights, means, covariances)};
    if (!gains.empty()) density.gain = Eigen::RowVectorXd::Map(gains.data(), std::ssize(gains));
    return density;
  }
};

Bumps gaussian(double mean, double deviation) { return {{{1, mean, deviation}}}; }

const Bumps two_peaks = {{{0.4, -1, 0.5}, {0.6, 1.5, 0.8}}};
const Bumps with_outliers = {{{0.9, 0, 0.3}, {0.1, 0.5, 1.2}}};

double value_at(const GaussianMixture& mixture, double x) {
  double sum = 0;
  for (int k = 0; k < mixture.size(); ++k) {
    sum +=
        mixture.weights()[k] * normal(x, mixture.means()(k, 0), mixture.covariance_factor(k)(0, 0));
  }
  return sum;
}

void add_gate(NetworkBuilder& builder, const std::string& name, std::vector<Parent> parents,
              std::vector<NodeDensity> densities) {
  const int parameters =
      builder.add_parameters({NodeParameters::Kind::gate, {0.3, 0.7}, std::move(densities)});
  builder.add_node({name, builder.add_domain({{"near", "far"}}), std::move(parents), parameters});
}

double near_share(double x) {
  return 0.3 * normal(x, 0, 0.6) / (0.3 * normal(x, 0, 0.6) + 0.7 * two_peaks(x));
}

/// mode → x → z → y, and mode → y.
Network switching_chain() {
  NetworkBuilder builder;
  builder.add_discrete("mode", {"a", "b"}, {}, {0.25, 0.75});
  builder.add_continuous("x", 1, {{0}}, {two_peaks.plus(), gaussian(0.5, 1).plus()});
  builder.add_continuous("z", 1, {{1}}, {with_outliers.plus({0.8})});
  builder.add_continuous("y", 1, {{2}, {0}},
                         {with_outliers.plus({1}), gaussian(1, 0.4).plus({-0.5})});
  return builder.build();
}

TEST(HybridInference, MixtureMessagesMatchQuadrature) {
  const double y = 0.7;
  const auto with_x = [&](int mode, double x) {
    return (mode == 0 ? 0.25 * two_peaks(x) : 0.75 * normal(x, 0.5, 1)) * integral([&](double z) {
             return with_outliers(z - 0.8 * x) *
                    (mode == 0 ? with_outliers(y - z) : normal(y + 0.5 * z, 1, 0.4));
           });
  };
  const double first = integral([&](double x) { return with_x(0, x); });
  const double total = first + integral([&](double x) { return with_x(1, x); });
  Inference inference(switching_chain());
  inference.observe(3, Values{y});
  const InferenceSummary summary = inference.run();
  EXPECT_EQ(summary.reductions, 0);
  EXPECT_FALSE(summary.integrated);
  EXPECT_NEAR(summary.log_evidence, std::log(total), quadrature_tolerance);
  EXPECT_NEAR(inference.marginal(0)[0], first / total, quadrature_tolerance);
  for (const double x : {-1.0, 0.2, 1.7}) {
    EXPECT_NEAR(value_at(inference.density(1), x), (with_x(0, x) + with_x(1, x)) / total,
                quadrature_tolerance);
    EXPECT_NEAR(value_at(inference.density(1, 0), x), with_x(0, x) / first, quadrature_tolerance);
  }
  EXPECT_REJECTED(inference.density(3), "\"y\" is observed");
  EXPECT_REJECTED(inference.observe(3, Values{HUGE_VAL}), "\"y\": inf is not a finite number");
}

TEST(HybridInference, ManySensorsOfOneHiddenNumberTakeLittleMemory) {
  constexpr int sensors = 2000;
  NetworkBuilder builder;
  builder.add_continuous("x", 1, {}, {gaussian(0, 1).plus()});
  for (int i = 0; i < sensors; ++i) {
    builder.add_continuous("y" + std::to_string(i), 1, {{0}}, {gaussian(1, 2).plus({3})});
  }
  Inference inference(builder.build(), {.memory_limit = 1'000'000});
  for (int i = 2; i <= sensors; ++i) inference.observe(i, Values{4});
  inference.replace_density(0, 0, gaussian(5, 0.1).plus().mixture);
  inference.run();
  const double variance = 1 / (100 + (sensors - 1) * 9 / 4.0);
  const double mean = variance * (500 + (sensors - 1) * 9 / 4.0);
  EXPECT_NEAR(inference.density(0).mean()[0], mean, 1e-12);
  EXPECT_NEAR(inference.density(1).mean()[0], 1 + 3 * mean, 1e-12);
  EXPECT_NEAR(inference.density(1).covariance()(0, 0), 4 + 9 * variance, 1e-12);
  EXPECT_REJECTED(inference.replace_density(0, 0, two_peaks.plus().mixture), "cannot take");
  EXPECT_REJECTED(inference.replace_density(1, 0, gaussian(0, 1).plus().mixture), "cannot take");
}

TEST(HybridInference, CoarseIntegralsKeepTheirDigits) {
  // Both states' Gaussians differ in the first number alone, so the others integrate out.
  const double expected = integral([](double x) {
    return normal(x, 0.3, 1) * 0.3 / (0.3 + 0.7 * normal(x, 1, 1) / normal(x, 0, 1));
  });
  for (const auto& [size, tolerance] : {std::pair(1, 1e-5), {3, 1e-5}, {5, 1e-2}}) {
    const auto around = [size = size](double first) {
      MatrixXd mean = MatrixXd::Zero(1, size);
      mean(0, 0) = first;
      return NodeDensity{
          GaussianMixture(VectorXd::Ones(1), mean, {MatrixXd::Identity(size, size)})};
    };
    NetworkBuilder builder;
    builder.add_continuous("x", size, {}, {around(0.3)});
    add_gate(builder, "side", {{0}}, {around(0), around(1)});
    Inference inference(builder.build(), {.coarse = true});
    inference.run();
    EXPECT_NEAR(inference.marginal(1)[0], expected, tolerance);
  }
}

TEST(HybridInference, ObservedParentsGiveTheSameWhetherDeclaredOrNot) {
  const double first = 0.25 * two_peaks(0.4);
  const double second = 0.75 * normal(0.4, 0.5, 1);
  for (const std::vector<int>& observed : {std::vector<int>(), {1}, {2}, {1, 2}}) {
    Inference inference(switching_chain(), {.observed = observed});
    inference.observe(1, Values{0.4});
    inference.observe(2, Values{-0.2});
    EXPECT_NEAR(inference.run().log_evidence, std::log((first + second) * with_outliers(-0.52)),
                1e-13);
    EXPECT_NEAR(value_at(inference.density(3), 0.9),
                (first * with_outliers(1.1) + second * normal(0.8, 1, 0.4)) / (first + second),
                1e-13);
  }
}

TEST(HybridInference, LeavesOfEveryFormMatchTheirDensities) {
  NetworkBuilder builder;
  builder.add_discrete("mode", {"a", "b"}, {}, {0.25, 0.75});
  builder.add_continuous("plain", 1, {{0}}, {gaussian(0, 1).plus(), gaussian(1, 2).plus()});
  builder.add_continuous("mixed", 1, {{0}}, {two_peaks.plus(), gaussian(0, 1).plus()});
  const MatrixXd covariance{{1, 0.6}, {0.6, 4}};
  builder.add_continuous("pair", 2, {{0}},
                         {{GaussianMixture(VectorXd::Ones(1), MatrixXd{{0, 1}}, {covariance})},
                          {GaussianMixture(VectorXd::Ones(1), MatrixXd{{2, 0}}, {covariance})}});
  Inference inference(builder.build());
  inference.observe(1, Values{0.3});
  inference.observe(2, Values{1.1});
  inference.observe(3, Values{NAN, 3});
  const double a = 0.25 * normal(0.3, 0, 1) * two_peaks(1.1) * normal(3, 1, 2);
  const double b = 0.75 * normal(0.3, 1, 2) * normal(1.1, 0, 1) * normal(3, 0, 2);
  EXPECT_NEAR(inference.run().log_evidence, std::log(a + b), 1e-13);
  EXPECT_NEAR(inference.density(3).mean()[0], (a * 0.3 + b * 2.45) / (a + b), 1e-13);
  // A reading 1,000 deviations out is improbable, not impossible.
  inference.forget();
  inference.observe(2, Values{1000});
  EXPECT_NEAR(inference.run().log_evidence, std::log(0.75 * normal(0, 0, 1)) - 5e5, 1e-9);
}

TEST(HybridInference, GatesAndFittedConditionalsMatchQuadrature) {
  const GaussianMixture fitted(VectorXd{{0.5, 0.5}}, MatrixXd{{-1, 0}, {1, 2}},
                               {MatrixXd{{1, 0.5}, {0.5, 0.5}}, MatrixXd{{0.25, 0}, {0, 1}}});
  const auto fitted_at = [](double x, double y) {
    const double a = normal(x, -1, 1);
    const double b = normal(x, 1, 0.5);
    return (a * normal(y, 0.5 * (x + 1), 0.5) + b * normal(y, 2, 1)) / (a + b);
  };
  NetworkBuilder builder;
  builder.add_continuous("x", 1, {}, {two_peaks.plus()});
  add_gate(builder, "reach", {{0}}, {gaussian(0, 0.6).plus(), two_peaks.plus()});
  builder.add_discrete("grasp", {"no", "yes"}, {{1}}, {0.2, 0.8, 0.9, 0.1});
  builder.add_continuous("y", 1, {{0}}, {{.mixture = fitted, .joint = true}});
  const Network network = builder.build();
  const auto when_near = [&](double x) {
    return two_peaks(x) * fitted_at(x, 1.2) * near_share(x) * 0.8;
  };
  const auto joint = [&](double x) {
    return when_near(x) + two_peaks(x) * fitted_at(x, 1.2) * (1 - near_share(x)) * 0.1;
  };
  const double total = integral(joint);
  const double mean = integral([&](double x) { return x * joint(x); }) / total;

  Inference inference(network);
  inference.observe(2, 1);
  inference.observe(3, Values{1.2});
  const std::int64_t before = test::allocations();
  const InferenceSummary summary = inference.run();
  EXPECT_EQ(test::allocations(), before);
  EXPECT_TRUE(summary.integrated);
  EXPECT_NEAR(summary.log_evidence, std::log(total), quadrature_tolerance);
  EXPECT_NEAR(inference.marginal(1)[0], integral(when_near) / total, quadrature_tolerance);
  EXPECT_NEAR(inference.density(0).mean()[0], mean, quadrature_tolerance);
  EXPECT_NEAR(inference.density(0).covariance()(0, 0),
              integral([&](double x) { return (x - mean) * (x - mean) * joint(x); }) / total,
              quadrature_tolerance);

  for (const std::vector<int>& observed : {std::vector<int>(), {0}, {0, 2, 3}}) {
    Inference seen(network, {.observed = observed});
    seen.observe(0, Values{0.4});
    seen.observe(2, 1);
    seen.observe(3, Values{1.2});
    EXPECT_FALSE(seen.run().integrated);
    EXPECT_NEAR(seen.run().log_evidence, std::log(joint(0.4)), 1e-13);
    EXPECT_NEAR(seen.marginal(1)[0], when_near(0.4) / joint(0.4), 1e-13);
  }
}

TEST(HybridInference, GatesOfSeveralHiddenNumbersMatchQuadrature) {
  // Between two spherical Gaussians the gate is a logistic function of the sum of its inputs.
  for (const auto& [inputs, tolerance] : {std::pair(2, 1e-9), {3, 1e-8}, {5, 2e-3}}) {
    NetworkBuilder builder;
    std::vector<Parent> parents;
    parents.reserve(inputs);
    for (int i = 0; i < inputs; ++i) {
      parents.push_back(
          {builder.add_continuous("x" + std::to_string(i), 1, {}, {gaussian(0, 1).plus()})});
    }
    const auto around = [count = inputs](double centre) {
      return NodeDensity{GaussianMixture(VectorXd::Ones(1), MatrixXd::Constant(1, count, centre),
                                         {MatrixXd::Identity(count, count)})};
    };
    add_gate(builder, "side", parents, {around(0.5), around(-0.5)});
    Inference inference(builder.build());
    inference.observe(inputs, 0);
    const double root = std::sqrt(inputs);
    const auto joint = [&](double u) {
      return normal(u, 0, 1) * 0.3 / (0.3 + 0.7 * std::exp(-root * u));
    };
    const double total = integral(joint);
    EXPECT_NEAR(inference.run().log_evidence, std::log(total), tolerance);
    EXPECT_NEAR(inference.density(0).mean()[0],
                integral([&](double u) { return u / root * joint(u); }) / total, tolerance);
  }
}

TEST(HybridInference, ReducesGrowingMessagesAndSaysSo) {
  constexpr int sensors = 10;
  NetworkBuilder builder;
  builder.add_discrete("mode", {"a", "b"}, {}, {0.25, 0.75});
  builder.add_continuous("x", 1, {{0}}, {two_peaks.plus(), gaussian(0.5, 1).plus()});
  for (int i = 0; i < sensors; ++i) {
    builder.add_continuous("y" + std::to_string(i), 1, {{1}}, {with_outliers.plus({1})});
  }
  const Network network = builder.build();
  const auto likelihood = [](double x) {
    double product = 1;
    for (int i = 0; i < sensors; ++i) product *= with_outliers(std::sin(i) - x);
    return product;
  };
  const double first = integral([&](double x) { return 0.25 * two_peaks(x) * likelihood(x); });
  const double total =
      first + integral([&](double x) { return 0.75 * normal(x, 0.5, 1) * likelihood(x); });
  for (const auto& [components, tolerance] : {std::pair(1024, 1e-9), {64, 1e-4}, {8, 2e-2}}) {
    Inference inference(network, {.components = components});
    for (int i = 0; i < sensors; ++i) inference.observe(2 + i, Values{std::sin(i)});
    const std::int64_t before = test::allocations();
    const InferenceSummary summary = inference.run();
    EXPECT_EQ(test::allocations(), before);
    EXPECT_EQ(summary.reductions > 0, components < 1024);
    EXPECT_NEAR(summary.log_evidence, std::log(total), tolerance);
    EXPECT_NEAR(inference.marginal(0)[0], first / total, tolerance);
  }
}

TEST(HybridInference, FollowsALongSwitchingChainWithoutCountingItsPaths) {
  constexpr int steps = 30;
  const Values drifts = {-0.3, 0.4};
  const Values stays = {0.9, 0.1, 0.2, 0.8};
  NetworkBuilder builder;
  for (int t = 0; t < steps; ++t) {
    const std::string at = std::to_string(t);
    const int mode = t == 0 ? builder.add_discrete("mode0", {"a", "b"}, {}, {0.9, 0.1})
                            : builder.add_discrete("mode" + at, {"a", "b"}, {{3 * t - 3}}, stays);
    std::vector<Parent> parents = {{mode}};
    if (t > 0) parents.push_back({3 * t - 2});
    const Values gain(t > 0 ? 1 : 0, 0.9);
    builder.add_continuous(
        "x" + at, 1, parents,
        {gaussian(drifts[0], 0.3).plus(gain), gaussian(drifts[1], 0.3).plus(gain)});
    builder.add_continuous("y" + at, 1, {{mode + 1}}, {gaussian(0, 0.5).plus({1})});
  }
  Inference inference(builder.build());
  // The forward recursion on a grid, from mode a and x = 0.
  constexpr int cells = 101;
  MatrixXd mass = MatrixXd::Zero(cells, 2);
  mass(cells / 2, 0) = 1;
  const auto x = [](int cell) { return 0.1 * (cell - (cells - 1) / 2.0); };
  for (int t = 0; t < steps; ++t) {
    const double y = 1.5 * std::sin(0.3 * t);
    inference.observe(3 * t + 2, Values{y});
    const MatrixXd before = mass;
    for (int entry = 0; entry < 2 * cells; ++entry) {
      const int mode = entry % 2;
      const int to = entry / 2;
      double sum = 0;
      for (int from = 0; from < cells; ++from) {
        sum += (before(from, 0) * stays[mode] + before(from, 1) * stays[2 + mode]) *
               normal(x(to), 0.9 * x(from) + drifts[mode], 0.3);
      }
      mass(to, mode) = 0.1 * sum * normal(y, x(to), 0.5);
    }
  }
  const InferenceSummary summary = inference.run();
  EXPECT_GT(summary.reductions, 0);
  // What merging to 64 Gaussians per mode costs.
  EXPECT_NEAR(summary.log_evidence, std::log(mass.sum()), 1e-4);
  EXPECT_NEAR(inference.marginal(3 * steps - 3)[0], mass.col(0).sum() / mass.sum(), 1e-4);
}

}  // namespace
}  // namespace credent
