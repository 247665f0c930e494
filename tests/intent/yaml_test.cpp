// Network files in YAML, and the kitchen.

#include <gtest/gtest.h>

#include <cmath>
#include <string>

#include "credent/intent/kitchen.hpp"
#include "credent/intent/network_file.hpp"
#include "credent/intent/sequences.hpp"
#include "credent/mixture/model.hpp"
#include "tests/io/scratch.hpp"
#include "tests/support/rejection.hpp"

namespace credent {
namespace {

using ::testing::DoubleEq;
using ::testing::ElementsAre;
using ::testing::Pointwise;

const std::string every_feature = R"yaml(
name: every feature
target: goal
step_seconds: 0.5
sets:
  things: [cup, pot]
nodes:
  mood:
    states: [calm, "rushed: very"]
    parents: [previous mood]
    rates: {calm: {"rushed: very": 0.2}, otherwise: {calm: 0.4}}
  goal:
    states: [drink, cook, rest]
    parents: [mood, previous goal]
    initial: {otherwise: [0.5, 0.5, 0]}
    table:
      calm: {rest: {rest: 0.8, otherwise: 0.2}, otherwise: [0.3, 0.3, 0.4]}
      "r*": [[1, 0, 0], [0, 1, 0], [0, 0, 1]]
    actions: {drink: [take(cup)], cook: ["take(*)"]}
    classifier: {columns: [a, b, c], prior: [0.2, 0.3, 0.5]}
  take: {fragment: take, for: {thing: things}, bind: {cause: goal}}
  hand:
    columns: [x, y]
    parents: [previous hand]
    initial: {mixture: [{weight: 3, mean: [0, 1], covariance: [[2, 1], [1, 2]]}, {deviation: 1}]}
    density: {gain: [[0.9, 0.1], [0, 0.5]], deviation: [0.1, 0.2]}
  side:
    states: [left, right]
    parents: [hand]
    gate: {left: {mean: [-1, 0], deviation: 1, share: 3}, right: {mean: [1, 0], deviation: 1}}
  echo:
    parents: [take(cup).look.distance]
    density: {joint: true, mean: [0, 0], covariance: [[1, 0.5], [0.5, 1]]}
    fixed: true
fragments:
  take:
    active: {states: [no, yes], parents: [cause], action: [[1, 0], [0.25, 0.75]]}
    look: {fragment: look}
  look:
    distance: {parents: [active], shared: reach}
shared:
  reach: {density: {no: {mean: 1, deviation: 0.3}, yes: {mean: 0.1, deviation: 0.1}}}
situations:
  busy: {states: [drink, cook], fragments: ["take(*)"]}
  idle: [rest]
)yaml";

Network with_edit(const std::string& from, const std::string& to) {
  return parse_network(
      std::string(every_feature).replace(every_feature.find(from), from.size(), to), "n.yaml");
}

void expect_every_feature(const Network& network) {
  const int cup = network.node("take(cup).active");
  const int pot = network.node("take(pot).active");
  EXPECT_EQ(network.size(), 9);
  EXPECT_EQ(network.target(), 1);
  EXPECT_THAT(network.parameters(0).rates, ElementsAre(-0.2, 0.2, 0.4, -0.4));
  EXPECT_THAT(network.table(0, true), ElementsAre(0.5, 0.5));
  EXPECT_THAT(network.table(1),
              Pointwise(DoubleEq(), std::vector<double>{0.3, 0.3, 0.4, 0.3, 0.3, 0.4, 0.1, 0.1, 0.8,
                                                        1, 0, 0, 0, 1, 0, 0, 0, 1}));
  EXPECT_THAT(network.table(cup), ElementsAre(0.25, 0.75, 0.25, 0.75, 1, 0));
  EXPECT_THAT(network.table(pot), ElementsAre(1, 0, 0.25, 0.75, 1, 0));
  EXPECT_EQ(network.parameters_index(cup), network.parameters_index(pot));
  EXPECT_EQ(network.parameters_index(cup + 1), network.parameters_index(pot + 1));
  EXPECT_EQ(network.parents(pot + 1)[0].node, pot);
  EXPECT_EQ(network.parameters(network.node("hand")).densities[0].gain(0, 1), 0.1);
  EXPECT_NEAR(network.initial_parameters(network.node("hand")).densities[0].mixture.weights()[0],
              0.75, 1e-15);
  EXPECT_THAT(network.parameters(network.node("side")).probabilities, ElementsAre(0.75, 0.25));
  EXPECT_TRUE(network.parameters(8).densities[0].joint && network.parameters(8).fixed);
  EXPECT_EQ(network.fragments()[3].name, "take(pot).look");
  EXPECT_THAT(network.situations()[0].fragments, ElementsAre(0, 2));
  EXPECT_THAT(network.settings().classifiers[0].prior, ElementsAre(0.2, 0.3, 0.5));
}

TEST(NetworkFile, ReadsEveryFeatureAndWritesItBack) {
  const Network network = parse_network(every_feature);
  expect_every_feature(network);
  const Network again = parse_network(format_network(network));
  expect_every_feature(again);
  EXPECT_TRUE(sample_sequence(again, 50, 3).isApprox(sample_sequence(network, 50, 3), 1e-12));
}

TEST(NetworkFile, NamesThePlaceAndNodeAtFault) {
  EXPECT_REJECTED(with_edit("{rest: 0.8", "{nap: 0.8"),
                  "n.yaml:17:21: node \"goal\": \"nap\" is none of the states");
  EXPECT_REJECTED(with_edit("rest: 0.8", "rest: 0.7"),
                  "node \"goal\": the row for \"calm\", \"rest\" sums to 0.9");
  EXPECT_REJECTED(with_edit("[mood, ", "[modd, "), "its parent \"modd\" does not exist");
  EXPECT_REJECTED(with_edit("[take(cup)]", "[take(pan)]"), "\"take(pan)\" is no action");
  EXPECT_REJECTED(with_edit("{fragment: look}", "{fragment: take}"), "contain itself");
  EXPECT_REJECTED(with_edit("deviation: 0.3", "deviation: -1"), "must be positive");
  EXPECT_REJECTED(with_edit("gate:", "table:"), "it needs \"gate\"");
  EXPECT_REJECTED(with_edit("gain: [[0.9, 0.1], [0, 0.5]], ", ""), "needs \"gain\"");
  EXPECT_REJECTED(with_edit("step_seconds: 0.5", ""), "rates need");
  EXPECT_REJECTED(parse_network("nodes: {a: {parents: b}, b: {parents: a}}"), "cycle");
  EXPECT_REJECTED(format_network(parse_network(every_feature), NetworkFormat::bif),
                  "node \"mood\"");
}

TEST(NetworkFile, RefusesTooManyNodesBeforeMakingThem) {
  EXPECT_REJECTED(
      parse_network(
          "sets: {s: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]}\nfragments: {f: {x: }}\n"
          "nodes: {n: {fragment: f, for: {a: s, b: s, c: s, d: s, e: s, f: s, g: s, h: s}}}"),
      "100000000 nodes");
}

TEST(NetworkFile, KeepsTheFormOfUntrainedNodes) {
  const std::string text =
      "nodes:\n  s: {states: [a, b], parents: previous s}\n"
      "  v: {columns: [x, y], parents: s, components: 3, covariance: diagonal}";
  const Network network = parse_network(format_network(parse_network(text)));
  EXPECT_TRUE(network.initial_parameters(0).untrained && network.parameters(1).diagonal);
  EXPECT_EQ(network.parameters(1).densities[1].mixture.size(), 3);
  EXPECT_REJECTED(network.require_trained(), "node \"s\": it has no parameters yet");
}

using NetworkFiles = test::InScratchFolder;

TEST_F(NetworkFiles, TakeAFittedModelWithItsColumnsInAnyOrder) {
  const GaussianMixture mixture(Eigen::VectorXd::Ones(1), Eigen::RowVector2d(5, 7),
                                {Eigen::Matrix2d::Identity()});
  const auto read_with = [&](std::vector<std::string> columns, std::vector<std::string> given) {
    save("m.json", format_model({std::move(columns), std::move(given), mixture}));
    return read_network(save("n.yaml",
                             "nodes:\n  x: {density: {deviation: 1}}\n  y: {parents: x, density: "
                             "{model: m.json}}"))
        .parameters(1)
        .densities[0];
  };
  EXPECT_TRUE(read_with({"y", "x"}, {"x"}).joint);
  EXPECT_EQ(read_with({"y", "x"}, {}).mixture.means()(0, 0), 7);
  EXPECT_EQ(read_with({"out", "in"}, {"in"}).mixture.means()(0, 0), 7);
  EXPECT_REJECTED(read_with({"y", "x"}, {"y"}), "node \"y\"");
}

TEST(Kitchen, HasTheNodesAskedForWithFewParameters) {
  for (const int nodes : {305, 611, 6000}) {
    for (const bool flag : {true, false}) {
      const Network network = kitchen_network({.nodes = nodes,
                                               .components = flag ? 1 : 4,
                                               .unstructured = !flag,
                                               .independent_actions = !flag});
      EXPECT_EQ(network.size(), nodes);
      EXPECT_LE(network.all_parameters().size(), 13);
      EXPECT_EQ(network.situations().size(), 4);
    }
  }
  EXPECT_REJECTED(kitchen_network({.nodes = 100}), "too few");
}

TEST(Kitchen, SurvivesSavingWithItsFragments) {
  const Network network = kitchen_network();
  const Network again = parse_network(format_network(network));
  EXPECT_EQ(again.fragments().size(), network.fragments().size());
  EXPECT_EQ(again.all_parameters().size(), network.all_parameters().size());
  EXPECT_TRUE(sample_sequence(again, 20, 1).isApprox(sample_sequence(network, 20, 1), 1e-12));
  // Bringing an object takes it too.
  EXPECT_EQ(network.active_in(network.node("take(cup_1).active")).size(), 4);
}

}  // namespace
}  // namespace credent
