#include "credent/world/fusion.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <numbers>
#include <random>
#include <string>

#include "credent/world/assessment.hpp"
#include "tests/filter/allocations.hpp"
#include "tests/support/rejection.hpp"
#include "tests/world/sample_beliefs.hpp"

namespace credent {
namespace {

class Fusion : public testing::Test {
 protected:
  Context context_{{.device = DeviceChoice::cpu, .threads = 1}};
};

double normal_density(double offset, double variance) {
  return std::exp(-offset * offset / (2 * variance)) / std::sqrt(2 * std::numbers::pi * variance);
}

TEST_F(Fusion, OfGaussiansAddsTheirInformation) {
  const Belief a = parse_belief(R"({"mean": [1, 2], "covariance": [[2, 1], [1, 2]]})");
  const Belief b = parse_belief(R"({"mean": [0, 0], "covariance": 1})");
  const Belief fused = fuse(context_, a, b);
  EXPECT_TRUE(fused.mean().isApprox(Eigen::Vector2d(1, 5) / 8, 1e-14));
  EXPECT_TRUE(fused.covariance().isApprox(Eigen::Matrix2d{{5, 1}, {1, 5}} / 8, 1e-14));
  EXPECT_NEAR(log_overlap(a, b), -11.0 / 16 - std::log(2 * std::numbers::pi * std::sqrt(8)), 1e-14);
}

TEST_F(Fusion, OfSmallGaussiansAllocatesNothingAndOfLabelsOnce) {
  const Belief a = parse_belief("[1, 2, 3]");
  const Belief red = Belief::label("red");
  const AttributeScheme scheme{.process_noise = {0.1}};
  const auto before = test::allocations();
  EXPECT_GT(log_likelihood_ratio(fuse(context_, aged(a, 1, scheme), a), a), 0);
  EXPECT_GT(log_likelihood_ratio(red, red), 0);
  EXPECT_EQ(test::allocations(), before);
  EXPECT_EQ(fuse(context_, red, red).likeliest(), "red");
  EXPECT_EQ(test::allocations(), before + 1);
  EXPECT_LE(sizeof(Belief), 112);
}

TEST_F(Fusion, OfLabelsIsBayesRuleOverTheVocabularyInAnyOrder) {
  const std::vector<Belief> seen = {parse_belief(R"({"a": 0.6})"), parse_belief(R"("b")"),
                                    parse_belief(R"({"a": 0.5, "c": 0.5})")};
  const AttributeScheme scheme{.labels = {"a", "b", "c", "d"}, .error_rate = 0.2};
  const auto noisy = [](double p) { return 0.8 * p + 0.05; };
  const double weights[] = {0.6 * noisy(0) * noisy(0.5), 0.4 / 3 * noisy(1) * noisy(0),
                            0.4 / 3 * noisy(0) * noisy(0.5), 0.4 / 3 * noisy(0) * noisy(0)};
  const double total = weights[0] + weights[1] + weights[2] + weights[3];
  for (const int second : {1, 2}) {
    const Belief fused =
        fuse(context_, fuse(context_, seen[0], seen[second], scheme), seen[3 - second], scheme);
    EXPECT_NEAR(fused.probability("a"), weights[0] / total, 1e-12);
    EXPECT_NEAR(fused.probability("b"), weights[1] / total, 1e-12);
    EXPECT_NEAR(fused.unlisted(), weights[3] / total, 1e-12);
  }
}

TEST_F(Fusion, SurvivesOneWrongLabelAndFollowsAChange) {
  const Belief red = Belief::label("red");
  const Belief blue = Belief::label("blue");
  EXPECT_EQ(fuse(context_, {}, red), red);
  EXPECT_EQ(fuse(context_, red, blue).probability("red"),
            fuse(context_, red, blue).probability("blue"));
  EXPECT_GT(fuse(context_, red, blue, {.error_rate = 0}).probability("blue"), 0.49);
  const Belief rounded = fuse(context_, {}, Belief::categorical({{"red", 0.99999994}}));
  EXPECT_NEAR(fuse(context_, rounded, blue).probability("blue"), 0.5, 0.01);
  Belief colour;
  for (int i = 0; i < 1000; ++i) colour = fuse(context_, colour, red);
  colour = fuse(context_, colour, blue);
  EXPECT_GT(colour.probability("red"), 0.999);
  for (int i = 0; i < 3; ++i) colour = fuse(context_, colour, blue);
  EXPECT_GT(colour.probability("blue"), 0.99);
}

TEST_F(Fusion, KeepsABoundedNumberOfLabelsAndStillLearnsANewOne) {
  Belief name;
  for (int i = 0; i < 2000; ++i) name = fuse(context_, name, Belief::label(std::to_string(i)));
  EXPECT_LE(name.labels().size(), 32);
  for (int i = 0; i < 4; ++i) name = fuse(context_, name, Belief::label("cup"));
  EXPECT_GT(name.probability("cup"), 0.99);
}

TEST_F(Fusion, TakesAContradictionForAChangeOfValue) {
  const Belief far = Belief::gaussian(1e6, 1e-6);
  for (const Belief& belief : test::every_kind()) {
    if (belief.dimension() == 0) continue;
    const Belief fused = fuse(context_, belief, far);
    EXPECT_NEAR(fused.mean()[0], 1e6, 1e-6);
    EXPECT_NEAR(fused.probability("cup"), belief.probability("cup"), 0.01);
    EXPECT_TRUE(std::isfinite(log_overlap(belief, far)));
    EXPECT_DOUBLE_EQ(log_likelihood_ratio(belief, far), std::log(0.01));
  }
}

TEST_F(Fusion, OfEveryPairOfKindsMatchesQuadrature) {
  const auto density_at = [](const Belief& belief, double x) {
    return std::exp(log_overlap(belief, Belief::gaussian(x, 1e-12)));
  };
  for (const Belief& a : test::every_kind()) {
    for (const Belief& b : test::every_kind()) {
      SCOPED_TRACE(std::string(belief_kind_name(a.kind())) + " " +
                   std::string(belief_kind_name(b.kind())));
      if (!comparable(a, b)) {
        EXPECT_NE(a.has_labels(), b.has_labels());
        EXPECT_REJECTED(fuse(context_, a, b), "but this attribute has");
        continue;
      }
      const Belief fused = fuse(context_, a, b);
      EXPECT_EQ(fused.has_labels(), a.has_labels() || b.has_labels());
      EXPECT_EQ(fused.dimension(), std::max(a.dimension(), b.dimension()));
      if (a.dimension() == 0 || b.dimension() == 0 || (a.has_labels() && b.has_labels())) continue;
      const Belief f = Belief::mixture(a.density());
      const Belief g = Belief::mixture(b.density());
      double mass = 0;
      double first = 0;
      double second = 0;
      for (int i = -600; i <= 800; ++i) {
        const double x = i * 0.01;
        const double product = 0.01 * density_at(f, x) * density_at(g, x);
        mass += product;
        first += product * x;
        second += product * x * x;
      }
      // Particles are weighed as points, and a joint belief's labels allow for errors.
      const bool sampled = a.kind() == BeliefKind::particles || b.kind() == BeliefKind::particles;
      const double tolerance = sampled ? 0.03 : a.has_labels() || b.has_labels() ? 0.003 : 1e-9;
      EXPECT_NEAR(log_overlap(a, b), std::log(mass), tolerance);
      EXPECT_NEAR(fused.mean()[0], first / mass, tolerance);
      EXPECT_NEAR(fused.covariance()(0, 0), second / mass - std::pow(first / mass, 2), tolerance);
    }
  }
}

TEST_F(Fusion, OfAJointBeliefCarriesEvidenceBetweenLabelAndNumber) {
  const AttributeScheme exact{.error_rate = 0};
  const Belief size = Belief::joint({{"cup", 0.5}, {"pot", 0.5}},
                                    {Belief::gaussian(1, 0.25), Belief::gaussian(3, 0.25)});
  const double cup = normal_density(0.5, 0.5);
  const double pot = normal_density(1.5, 0.5);
  EXPECT_NEAR(fuse(context_, size, Belief::gaussian(1.5, 0.25), exact).probability("cup"),
              cup / (cup + pot), 1e-6);
  EXPECT_NEAR(fuse(context_, size, Belief::label("pot"), exact).mean()[0], 3, 1e-6);
  EXPECT_NEAR(log_overlap(size, size, exact), std::log(normal_density(0, 0.5) / 2), 1e-6);
}

TEST_F(Fusion, OfParticlesNeitherSpreadsNorCollapsesOverManyUpdates) {
  std::mt19937 engine(3);
  std::normal_distribution<double> normal;
  Belief particles = test::particles_around({0}, 3, 256);
  Belief exact = Belief::gaussian(particles.mean(), particles.covariance());
  for (int step = 0; step < 200; ++step) {
    const Belief seen = Belief::gaussian(1 + normal(engine), 1);
    particles = fuse(context_, particles, seen);
    exact = fuse(context_, exact, seen);
  }
  EXPECT_EQ(particles.kind(), BeliefKind::particles);
  EXPECT_LE(particles.size(), 256);
  const double variance = exact.covariance()(0, 0);
  EXPECT_NEAR(particles.covariance()(0, 0) / variance, 1, 0.4);
  EXPECT_NEAR(particles.mean()[0], exact.mean()[0], std::sqrt(variance));

  const Belief sharp =
      fuse(context_, test::particles_around({0}, 3, 256), Belief::gaussian(1, 1e-8));
  EXPECT_NEAR(sharp.mean()[0], 1, 1e-5);
  EXPECT_NEAR(sharp.covariance()(0, 0), 1e-8, 1e-10);
}

TEST_F(Fusion, KeepsModesApartAndSizesBounded) {
  const Belief two = fuse(context_, {}, test::particles_around({-5, 5}, 0.1, 4000));
  EXPECT_LE(two.size(), 256);
  EXPECT_NEAR(probability_between(two, 0, 4.5, 5.5), 0.5, 1e-9);
  const Belief seen = parse_belief(R"({"means": [-1, 0, 1], "covariances": [1, 2, 3]})");
  Belief mixture;
  for (int i = 0; i < 20; ++i) mixture = fuse(context_, mixture, seen, {.max_components = 5});
  EXPECT_EQ(mixture.size(), 5);
}

TEST_F(Fusion, NeverFailsOnExtremeBeliefs) {
  std::mt19937 engine(5);
  std::vector<Belief> pool = test::every_kind();
  for (const char* text :
       {R"({"mean": 1e30, "variance": 1e-60})", R"({"mean": -1e30, "variance": 1e60})",
        R"({"mean": 0, "variance": 1e-60})", R"({"particles": [0]})", R"({"particles": [3, 3, 3]})",
        R"({"particles": [0, 1e9], "weights": [1, 0]})", R"({"cup": 0})",
        R"({"weights": [1, 0], "means": [0, 1e20], "covariances": [1e-30, 1e30]})"}) {
    pool.push_back(parse_belief(text));
  }
  const AttributeScheme scheme{.process_noise = {0.5}, .change_rate = 0.1};
  Belief belief;
  for (int step = 0; step < 1500; ++step) {
    const Belief& other = pool[engine() % pool.size()];
    if (!comparable(belief, other) || step % 6 == 0) belief = pool[engine() % pool.size()];
    if (!comparable(belief, other)) continue;
    SCOPED_TRACE(format_belief(belief).substr(0, 300) + format_belief(other).substr(0, 300));
    ASSERT_TRUE(std::isfinite(log_likelihood_ratio(belief, other, scheme)));
    const auto choice = engine() % 4;
    ASSERT_NO_THROW(belief = choice == 0   ? merge_beliefs(context_, belief, other, scheme)
                             : choice == 1 ? aged(belief, std::pow(10.0, engine() % 40), scheme)
                                           : fuse(context_, belief, other, scheme));
    const double known = assess(belief).bestimmtheit;
    ASSERT_TRUE(known >= 0 && known <= 1);
    ASSERT_EQ(parse_belief(format_belief(belief)), belief);
  }
}

TEST_F(Fusion, AgingAddsProcessNoiseAndForgetsLabels) {
  const AttributeScheme scheme{.process_noise = {0.25}, .change_rate = std::log(2)};
  for (const Belief& belief : test::every_kind()) {
    EXPECT_EQ(aged(belief, 0, scheme), belief);
    EXPECT_EQ(aged(belief, 100, {}), belief);
    const Belief older = aged(belief, 2, {.process_noise = {0.25}});
    EXPECT_EQ(older.kind(), belief.kind());
    if (belief.dimension() == 0) continue;
    EXPECT_NEAR(older.mean()[0], belief.mean()[0], 1e-12);
    EXPECT_NEAR(older.covariance()(0, 0), belief.covariance()(0, 0) + 0.5,
                belief.kind() == BeliefKind::particles ? 0.2 : 1e-12);
  }
  const Belief red = parse_belief(R"({"red": 0.9})");
  EXPECT_NEAR(aged(red, 1, scheme).probability("red"), 0.45 + 0.5 / 16, 1e-12);
  EXPECT_NEAR(aged(aged(red, 1, scheme), 2, scheme).probability("red"),
              aged(red, 3, scheme).probability("red"), 1e-12);
  EXPECT_NEAR(assess(aged(red, 1e9, scheme)).bestimmtheit, 0, 1e-9);
}

TEST_F(Fusion, MergingDoesNotCountEvidenceTwice) {
  const Belief merged = merge_beliefs(context_, Belief::gaussian(0, 1), Belief::gaussian(1, 1));
  EXPECT_NEAR(merged.mean()[0], 0.5, 1e-12);
  EXPECT_NEAR(merged.covariance()(0, 0), 1, 1e-12);
  const Belief sharp = merge_beliefs(context_, Belief::gaussian(0, 100), Belief::gaussian(1, 0.01));
  EXPECT_NEAR(sharp.covariance()(0, 0), 0.01, 1e-5);
  EXPECT_NEAR(
      merge_beliefs(context_, parse_belief(R"({"red": 0.8})"), parse_belief(R"({"red": 0.8001})"))
          .probability("red"),
      0.8, 1e-4);
}

TEST_F(Fusion, BlendingKeepsMomentsAndShares) {
  std::vector<Belief> parts;
  parts.reserve(100);
  for (int i = 0; i < 100; ++i) parts.push_back(Belief::gaussian(i, 1));
  const Belief blend = blend_beliefs(context_, parts, std::vector<double>(100, 2));
  EXPECT_LE(blend.size(), 8);
  EXPECT_NEAR(blend.mean()[0], 49.5, 1e-9);
  EXPECT_NEAR(blend.covariance()(0, 0), 1 + 9999.0 / 12, 1e-7);
  parts = {Belief::label("a"), {}, Belief::label("b")};
  EXPECT_NEAR(blend_beliefs(context_, parts, {{3, 5, 1}}, {.error_rate = 0}).probability("a"), 0.75,
              1e-6);
  parts = {Belief::joint({{"a", 1}}, {Belief::gaussian(0, 1)}), Belief::gaussian(4, 1)};
  EXPECT_NEAR(blend_beliefs(context_, parts, {{1, 1}}, {.error_rate = 0}).mean()[0], 2, 1e-6);
}

TEST_F(Fusion, LikelihoodRatioHasNoUnit) {
  const double metres =
      log_likelihood_ratio(Belief::gaussian(1, 0.04), Belief::gaussian(1.1, 0.01));
  EXPECT_NEAR(metres, std::log(normal_density(0.1, 0.05) * 10), 1e-12);
  EXPECT_NEAR(log_likelihood_ratio(Belief::gaussian(100, 400), Belief::gaussian(110, 100)), metres,
              1e-12);
  EXPECT_NEAR(log_background(Belief::gaussian(1, 1), {.lower = {0}, .upper = {4}}), -std::log(4),
              1e-12);
  EXPECT_NEAR(log_likelihood_ratio(parse_belief(R"({"x": 0.0625})"), Belief::label("red")), 0,
              1e-12);
}

TEST_F(Fusion, DistancesMatchClosedForms) {
  const Belief f = Belief::gaussian(0, 1);
  const Belief g = Belief::gaussian(1, 4);
  EXPECT_NEAR(value_distance(context_, f, g, ValueMetric::kl), 0.4431471806, 1e-9);
  EXPECT_NEAR(value_distance(context_, f, g, ValueMetric::l2), 0.3813776197, 1e-9);
  const Belief p = parse_belief(R"({"a": 0.5, "b": 0.5})");
  const Belief q = parse_belief(R"({"a": 0.25, "b": 0.75})");
  EXPECT_NEAR(value_distance(context_, p, q, ValueMetric::kl, {.error_rate = 0}),
              std::log(4.0 / 3) / 2, 1e-9);
  EXPECT_NEAR(value_distance(context_, p, q, ValueMetric::l2), 2 - 1 / std::sqrt(0.5 * 0.625),
              1e-9);
  EXPECT_NEAR(value_distance(context_, p, q, ValueMetric::weak), 1.0 / 3, 1e-9);
  const Belief h = Belief::gaussian(0.1, 0.0001);
  EXPECT_LT(
      value_distance(context_, Belief::gaussian(0, 0.0001), h, ValueMetric::weak, {.quantum = {1}}),
      0.1);
  for (const Belief& a : test::every_kind()) {
    for (const Belief& b : test::every_kind()) {
      if (a.blank() || b.blank() || !comparable(a, b)) continue;
      for (const auto metric : {ValueMetric::kl, ValueMetric::l2, ValueMetric::weak}) {
        const double found = value_distance(context_, a, b, metric);
        EXPECT_TRUE(std::isfinite(found));
        EXPECT_EQ(found > 0, a != b);
      }
    }
  }
}

}  // namespace
}  // namespace credent
