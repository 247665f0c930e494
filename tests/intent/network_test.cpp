#include "credent/intent/network.hpp"

#include <gtest/gtest.h>

#include <cmath>

#include "credent/intent/sequences.hpp"
#include "tests/support/rejection.hpp"

namespace credent {
namespace {

using ::testing::DoubleNear;
using ::testing::ElementsAre;
using ::testing::Pointwise;
using Kind = NodeParameters::Kind;

GaussianMixture scalar_normal(double mean, double deviation) {
  return {Eigen::VectorXd::Ones(1),
          Eigen::MatrixXd::Constant(1, 1, mean),
          {Eigen::MatrixXd::Constant(1, 1, deviation * deviation)}};
}

Network coin(std::vector<double> table) {
  NetworkBuilder builder;
  builder.add_discrete("coin", {"heads", "tails"}, {}, std::move(table));
  return builder.build();
}

/// mode -> x -> y and x -> side, with mode following itself.
Network all_kinds() {
  NetworkBuilder builder;
  builder.add_discrete("mode", {"a", "b"}, {{0, true}}, {0.9, 0.1, 0.3, 0.7}, {0, 1});
  builder.add_continuous("x", 1, {{0}}, {{scalar_normal(-1, 1)}, {scalar_normal(3, 0.5)}});
  builder.add_continuous("y", 1, {{1}},
                         {{scalar_normal(1, 0.1), Eigen::MatrixXd::Constant(1, 1, 2)}});
  const int gate = builder.add_parameters(
      {Kind::gate, {0.5, 0.5}, {{scalar_normal(-1, 1)}, {scalar_normal(1, 1)}}});
  builder.add_node({"side", builder.add_domain({{"left", "right"}}), {{1}}, gate});
  return builder.build();
}

TEST(Network, OrdersParentsFirstAndFindsNames) {
  NetworkBuilder builder;
  builder.add_discrete("wet", {"no", "yes"}, {{1}}, {1, 0, 0.2, 0.8});
  builder.add_discrete("rain", {"no", "yes"}, {{0, true}}, {0.5, 0.5, 0.5, 0.5}, {1, 0});
  const Network network = builder.build();
  EXPECT_THAT(std::vector(network.order().begin(), network.order().end()), ElementsAre(1, 0));
  EXPECT_EQ(network.children(1)[0], 0);
  EXPECT_TRUE(network.children(0).empty());
  EXPECT_EQ(network.carried()[0], 0);
  EXPECT_EQ(network.domain_index(0), network.domain_index(1));
  EXPECT_EQ(network.find("rain"), 1);
  EXPECT_EQ(network.find("snow"), -1);
  EXPECT_REJECTED(network.node("rein"), "\"rain\"");
  EXPECT_REJECTED(network.state(0, "damp"), "node \"wet\": it has no state \"damp\"");
}

TEST(Network, NamesTheNodesOfACycle) {
  NetworkBuilder builder;
  for (int i = 0; i < 3; ++i)
    builder.add_discrete(std::string(1, 'a' + i), {"s"}, {{(i + 2) % 3}}, {1});
  EXPECT_REJECTED(builder.build(), R"("a" -> "b" -> "c" -> "a")");
}

TEST(Network, RescalesRoundedRowsAndRefusesOthers) {
  EXPECT_THAT(coin({0.33, 0.66}).table(0), Pointwise(DoubleNear(1e-15), {1 / 3.0, 2 / 3.0}));
  EXPECT_REJECTED(coin({0.5, 0.45}), "node \"coin\": its row sums to 0.95");
  EXPECT_REJECTED(coin({1.5, -0.5}), "no probability");
  EXPECT_REJECTED(coin({NAN, 1}), "no probability");
  EXPECT_REJECTED(coin({1}), "it has 1 probabilities");
  EXPECT_REJECTED(coin({1, 0}).with_parameters({{Kind::density}}), "needs a table");
}

TEST(Network, TurnsRatesIntoTheTransitionsOfOneStep) {
  for (const double step : {1e-3, 0.7, 500.0}) {
    NetworkBuilder builder;
    builder.add_node({"door",
                      builder.add_domain({{"shut", "open"}}),
                      {{0, true}},
                      builder.add_parameters({.rates = {-2, 2, 3, -3}}),
                      builder.add_parameters({.probabilities = {1, 0}})});
    const double moved = -std::expm1(-5 * step);
    EXPECT_THAT(
        builder.build({.step_seconds = step}).table(0),
        Pointwise(DoubleNear(1e-14), {1 - 0.4 * moved, 0.4 * moved, 0.6 * moved, 1 - 0.6 * moved}));
  }
}

TEST(NetworkSampler, FollowsEveryKindOfParameters) {
  const Sequence drawn = sample_sequence(all_kinds(), 40'000, 1);
  const Eigen::ArrayXd mode = drawn.col(0);
  const Eigen::ArrayXd x = drawn.col(1);
  const Eigen::ArrayXd noise = drawn.col(2).array() - 2 * x;
  const Eigen::ArrayXd surprise = drawn.col(3).array() - 1 / (1 + (-2 * x).exp());
  // Tolerances are about four standard errors.
  EXPECT_EQ(mode[0], 1);
  EXPECT_NEAR(mode.mean(), 0.25, 0.02);
  EXPECT_NEAR((mode * x).sum() / mode.sum(), 3, 0.02);
  EXPECT_NEAR(noise.mean(), 1, 0.002);
  EXPECT_NEAR(std::sqrt((noise - 1).square().mean()), 0.1, 0.002);
  EXPECT_NEAR(surprise.mean(), 0, 0.006);
  EXPECT_NEAR((surprise * x).mean(), 0, 0.006);
  EXPECT_TRUE(sample_sequence(all_kinds(), 5, 1) == drawn.topRows(5));
}

TEST(Unroll, JoinsSlicesAndStartsWithTheInitialParameters) {
  const Network network = unroll(all_kinds(), 3);
  ASSERT_EQ(network.size(), 12);
  EXPECT_FALSE(network.dynamic());
  EXPECT_THAT(network.table(network.node("mode@0")), ElementsAre(0, 1));
  EXPECT_EQ(network.parents(network.node("mode@2"))[0].node, network.node("mode@1"));
  EXPECT_EQ(network.parameters_index(1), network.parameters_index(9));
  EXPECT_REJECTED(unroll(network, 1'000'000), "unrolls to");
}

}  // namespace
}  // namespace credent
