#include "credent/intent/inference.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "tests/filter/allocations.hpp"
#include "tests/support/rejection.hpp"

namespace credent {
namespace {

using Numbers = std::vector<double>;
using testing::DoubleNear;
using testing::Pointwise;

std::vector<std::string> state_names(int count) {
  std::vector<std::string> names;
  names.reserve(count);
  for (int s = 0; s < count; ++s) names.push_back("s" + std::to_string(s));
  return names;
}

Numbers copy_of(std::span<const double> numbers) { return {numbers.begin(), numbers.end()}; }

/// A small network with loops, trees, actions and zeros, and evidence that is possible.
struct RandomCase {
  explicit RandomCase(unsigned seed, bool many_states = false) : random(seed) {
    NetworkBuilder builder;
    const int size = many_states ? 4 : 2 + below(8);
    for (int node = 0; node < size; ++node) {
      states.push_back(many_states ? 7 + below(20) : below(12) == 0 ? 1 : 2 + below(2));
      std::vector<Parent> parents;
      int rows = 1;
      for (int draws = node == 0 ? 0 : below(4); draws > 0; --draws) {
        const Parent parent = {below(node)};
        if (std::ranges::count(parents, parent) > 0) continue;
        parents.push_back(parent);
        rows *= states[parent.node];
      }
      NodeDefinition definition = {"n" + std::to_string(node),
                                   builder.add_domain({state_names(states[node])}), parents};
      const bool action = parents.size() == 1 && rows > 1 && below(2) == 0;
      if (action) definition.active_in = {below(rows)};
      definition.parameters = builder.add_parameters(
          {action ? NodeParameters::Kind::action : NodeParameters::Kind::table,
           table(action ? 2 : rows, states[node])});
      builder.add_node(definition);
    }
    network = builder.build();
    std::vector<int> truth;
    for (int node = 0; node < size; ++node) {
      const Numbers whole = network->table(node);
      truth.push_back(0);
      const auto row = whole.begin() + entry(node, truth);
      truth.back() = std::discrete_distribution<int>(row, row + states[node])(random);
      hard.push_back(below(3) == 0 ? truth.back() : -1);
      soft.push_back(below(4) == 0 ? table(1, states[node]) : Numbers());
      if (!soft.back().empty()) soft.back()[truth.back()] += 2;
    }
  }

  int below(int bound) { return static_cast<int>(random() % bound); }

  Numbers table(int rows, int count) {
    Numbers result;
    for (int row = 0; row < rows; ++row) {
      Numbers weights(count);
      for (double& weight : weights) weight = below(4) == 0 ? 0 : 1 + below(20);
      weights[below(count)] += 1;
      const double sum = std::accumulate(weights.begin(), weights.end(), 0.0);
      for (const double weight : weights) result.push_back(weight / sum);
    }
    return result;
  }

  [[nodiscard]] int entry(int node, const std::vector<int>& values) const {
    int row = 0;
    for (const Parent& parent : network->parents(node)) {
      row = row * states[parent.node] + values[parent.node];
    }
    return row * states[node] + values[node];
  }

  void enter(Inference& inference) const {
    for (int node = 0; node < network->size(); ++node) {
      if (hard[node] >= 0) inference.observe(node, hard[node]);
      if (!soft[node].empty()) inference.weigh(node, soft[node]);
    }
  }

  /// Compares with the sum over all combinations of states.
  void check(const InferenceOptions& options) {
    Inference inference(*network, options);
    enter(inference);
    const int size = network->size();
    const std::vector<int> joint = options.joints.empty() ? std::vector<int>() : options.joints[0];
    int combinations = 1;
    for (const int node : joint) combinations *= states[node];
    Numbers weights(combinations, 1);
    if (!joint.empty()) {
      for (double& weight : weights) weight = 0.5 + below(5);
      inference.weigh_joint(0, weights);
    }
    std::vector<Numbers> tables;
    std::vector<Numbers> families;
    for (int node = 0; node < size; ++node) {
      tables.push_back(network->table(node));
      families.emplace_back(tables.back().size());
    }
    Numbers joint_sums(combinations);
    double total = 0;
    std::vector<int> values(size);
    for (int carry = 0; carry < size;) {
      int combination = 0;
      for (const int node : joint) combination = combination * states[node] + values[node];
      double p = weights[combination];
      for (int node = 0; node < size; ++node) {
        p *= hard[node] < 0 || hard[node] == values[node] ? tables[node][entry(node, values)] : 0;
        p *= soft[node].empty() ? 1 : soft[node][values[node]];
      }
      total += p;
      joint_sums[combination] += p;
      for (int node = 0; node < size; ++node) families[node][entry(node, values)] += p;
      for (carry = 0; carry < size && ++values[carry] == states[carry];) values[carry++] = 0;
    }
    // Sums of a few thousand products, and vector exponentials good to a few units in 1e-16.
    const auto near = [&](Numbers sums) {
      for (double& sum : sums) sum /= total;
      return Pointwise(DoubleNear(1e-12), sums);
    };
    ASSERT_NEAR(inference.run().log_evidence, std::log(total), 1e-12);
    if (!joint.empty()) {
      ASSERT_THAT(copy_of(inference.joint(0)), near(joint_sums));
    }
    for (int node = 0; node < size; ++node) {
      if (options.query && std::ranges::count(*options.query, node) == 0) continue;
      Numbers family(families[node].size());
      inference.family(node, family);
      ASSERT_THAT(family, near(families[node])) << node;
      Numbers marginal(states[node]);
      for (std::size_t i = 0; i < family.size(); ++i)
        marginal[i % states[node]] += families[node][i];
      ASSERT_THAT(copy_of(inference.marginal(node)), near(marginal)) << node;
    }
  }

  std::mt19937 random;
  std::optional<Network> network;
  std::vector<int> states;
  std::vector<int> hard;
  std::vector<Numbers> soft;
};

TEST(Inference, MatchesEnumeration) {
  for (unsigned seed = 0; seed < 400 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    RandomCase(seed).check({});
  }
}

TEST(Inference, MatchesEnumerationWhereStepsAreMatrixProducts) {
  for (unsigned seed = 0; seed < 30; ++seed) {
    SCOPED_TRACE(seed);
    RandomCase(seed, true).check({});
  }
}

TEST(Inference, MatchesEnumerationWithWhatIsKnownInAdvance) {
  for (unsigned seed = 0; seed < 600 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    RandomCase drawn(seed);
    InferenceOptions options = {.evidence = std::vector<int>(), .query = std::vector<int>()};
    std::vector<int> joint;
    for (int node = 0; node < drawn.network->size(); ++node) {
      if (drawn.hard[node] >= 0 && drawn.below(3) > 0) options.observed.push_back(node);
      if (drawn.hard[node] >= 0 || !drawn.soft[node].empty()) options.evidence->push_back(node);
      if (drawn.below(2) == 0) options.query->push_back(node);
      if (drawn.below(6) == 0) joint.insert(joint.begin(), node);
    }
    if (!joint.empty()) options.joints = {joint};
    drawn.check(options);
  }
}

/// A root, an exact copy of it, and `count` sensors on each that are right nine times in ten.
Network twins(int count, bool second_parent) {
  NetworkBuilder builder;
  builder.add_discrete("root", state_names(2), {}, {0.3, 0.7});
  builder.add_discrete("copy", state_names(2), {{0}}, {1, 0, 0, 1});
  builder.add_discrete("idle", state_names(2), {}, {0.5, 0.5});
  for (int i = 0; i < 2 * count; ++i) {
    std::vector<Parent> parents = {{i / count}};
    Numbers table = {0.9, 0.1, 0.1, 0.9};
    if (second_parent) {
      parents.push_back({2});
      table = {0.9, 0.1, 0.9, 0.1, 0.1, 0.9, 0.1, 0.9};
    }
    builder.add_discrete("sensor" + std::to_string(i), state_names(2), parents, table);
  }
  return builder.build();
}

TEST(Inference, SurvivesEvidenceBeyondTheRangeOfFloat64) {
  constexpr int count = 1000;
  for (const bool loops : {false, true}) {
    Inference inference(twins(count, loops));
    // In conflict by 950 orders of magnitude each way, and then merely improbable.
    for (const bool conflict : {true, false}) {
      for (int i = 0; i < 2 * count; ++i) inference.observe(3 + i, conflict ? i / count : i % 2);
      EXPECT_NEAR(inference.run().log_evidence, count * std::log(0.09), 1e-9);
      EXPECT_NEAR(inference.marginal(0)[0], 0.3, 1e-9);
      EXPECT_NEAR(inference.marginal(1)[1], 0.7, 1e-9);
    }
    inference.forget();
    inference.weigh_logs(0, Numbers{0, -5000});
    inference.weigh_logs(1, Numbers{-5000, 0});
    EXPECT_NEAR(inference.run().log_evidence, -5000, 1e-9);
    EXPECT_NEAR(inference.marginal(1)[0], 0.3, 1e-9);
  }
}

TEST(Inference, SkipsPartsAndReadsRowsInPlace) {
  Inference inference(twins(2, false), {.parts = {{1, 5, 6}, {3}}});
  const Numbers row = {NAN, NAN, NAN, 0, 0, 1, 1};
  EXPECT_NEAR(inference.collect(row), 2 * std::log(0.09), 1e-14);
  inference.skip(0);
  EXPECT_NEAR(inference.collect(row), std::log(0.3 * 0.81 + 0.7 * 0.01), 1e-14);
  inference.distribute();
  EXPECT_NEAR(inference.marginal(0)[0], 0.243 / 0.25, 1e-14);
  EXPECT_REJECTED(inference.marginal(1), "\"copy\" was skipped");
  inference.skip(0, false);
  EXPECT_NEAR(inference.collect(row), 2 * std::log(0.09), 1e-14);
  EXPECT_REJECTED(Inference(twins(2, false), {.parts = {{1}}}), "lacks one of its children");
  EXPECT_REJECTED(Inference(twins(2, true), {.parts = {{3}}}), "not in a tree");
}

TEST(Inference, RunsWithoutAllocatingAndCopiesAreIndependent) {
  for (unsigned seed = 0; seed < 20; ++seed) {
    const RandomCase drawn(seed);
    const Inference original(*drawn.network);
    Inference copy = original;
    const std::int64_t before = test::allocations();
    drawn.enter(copy);
    copy.run();
    EXPECT_EQ(test::allocations(), before);
    EXPECT_NEAR(Inference(original).run().log_evidence, 0, 1e-14);
  }
}

TEST(Inference, NamesTheNodeOfImpossibleEvidenceAndCarriesOn) {
  for (const bool loops : {false, true}) {
    for (const std::vector<int>& observed : {std::vector<int>(), std::vector<int>{0, 1, 4}}) {
      Inference inference(twins(1, loops), {.observed = observed});
      inference.observe(0, 0);
      inference.observe(1, 1);
      inference.observe(4, 1);
      EXPECT_EQ(inference.collect(), -HUGE_VAL);
      EXPECT_REJECTED(inference.run(), "impossible: node \"copy\" cannot be \"s1\"");
      inference.observe(1, 0);
      EXPECT_NEAR(inference.run().log_evidence, std::log(0.03), 1e-14);
      inference.weigh(3, Numbers{0, 0});
      EXPECT_REJECTED(inference.run(), "node \"sensor0\" cannot be in any state");
    }
  }
}

TEST(Inference, RefusesEvidenceThatDoesNotFit) {
  Inference inference(twins(1, true), {.observed = {0}, .evidence = {{3}}, .query = {{1}}});
  EXPECT_REJECTED(inference.run(), "\"root\" was compiled as always observed");
  EXPECT_REJECTED(inference.observe(0, 2), "\"root\" has no state 2");
  EXPECT_REJECTED(inference.observe(9, 0), "no node 9");
  EXPECT_REJECTED(inference.observe(4, 0), "\"sensor1\" was not compiled to take evidence");
  EXPECT_REJECTED(inference.observe(3, Numbers{1}), "\"sensor0\" is discrete");
  EXPECT_REJECTED(inference.weigh(3, Numbers{1}), "\"sensor0\" takes 2 numbers, not 1");
  EXPECT_REJECTED(inference.weigh(3, Numbers{1, -1}), "likelihood of -1");
  EXPECT_REJECTED(inference.collect(Numbers{0.5, NAN, NAN, 0, NAN}), "\"root\" has no state 0.5");
  inference.observe(0, 1);
  EXPECT_REJECTED(inference.marginal(1), "call run() first");
  inference.run();
  EXPECT_REJECTED(inference.marginal(2), "\"idle\" was not compiled as a query");
}

/// Each node is the child of those above and to the left, and copies the first with some noise.
Network grid(int side) {
  NetworkBuilder builder;
  for (int node = 0; node < side * side; ++node) {
    std::vector<Parent> parents;
    if (node >= side) parents.push_back({node - side});
    if (node % side > 0) parents.push_back({node - 1});
    const std::vector<Numbers> tables = {
        {0.9, 0.1}, {0.9, 0.1, 0.2, 0.8}, {0.9, 0.1, 0.9, 0.1, 0.2, 0.8, 0.2, 0.8}};
    builder.add_discrete("n" + std::to_string(node), state_names(2), parents,
                         tables[parents.size()]);
  }
  return builder.build();
}

TEST(Inference, RefusesAWideNetworkWithItsSize) {
  EXPECT_THAT(test::rejection_of([] { Inference(grid(36)); }),
              testing::ContainsRegex("too wide.* would need [0-9.e+]+ (TB|bytes), with .* clique"));
  EXPECT_REJECTED(Inference(grid(70)), "would need more than");
  EXPECT_REJECTED(Inference(grid(12), {.memory_limit = 100'000}), "the limit is 100.0 kB");
}

TEST(Inference, LeavesOutBarrenNodesOfAWideNetwork) {
  Inference inference(grid(36), {.evidence = {{0}}, .query = {{3 * 36 + 3}}});
  inference.observe(0, 1);
  inference.run();
  // Six noisy copies away from the first node.
  EXPECT_NEAR(inference.marginal(3 * 36 + 3)[1], 1.0 / 3 + 2.0 / 3 * std::pow(0.7, 6), 1e-13);
}

TEST(Inference, CountsNoCombinationsOfIndependentActions) {
  constexpr int actions = 3000;
  NetworkBuilder builder;
  builder.add_discrete("intention", state_names(3), {}, {0.5, 0.3, 0.2});
  const int domain = builder.add_domain({{"no", "yes"}});
  const int tied = builder.add_parameters({NodeParameters::Kind::action, {0.99, 0.01, 0.2, 0.8}});
  for (int a = 0; a < actions; ++a) {
    builder.add_node({"action" + std::to_string(a), domain, {{0}}, tied, -1, {a % 3}});
  }
  Inference inference(builder.build());
  for (int a = 0; a < actions; ++a) inference.weigh(1 + a, Numbers{1, a == 1 ? 9.0 : 2.0});
  inference.run();
  EXPECT_EQ(inference.size().tree_nodes, 1 + actions);
  const double odds = (0.2 + 0.8 * 9) / (0.99 + 0.01 * 9) / ((0.2 + 0.8 * 2) / (0.99 + 0.01 * 2));
  EXPECT_NEAR(inference.marginal(0)[1], 0.3 * odds / (0.7 + 0.3 * odds), 1e-10);
}

}  // namespace
}  // namespace credent
