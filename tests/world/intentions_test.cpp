#include <gtest/gtest.h>

#include <cmath>

#include "credent/core/error.hpp"
#include "credent/intent/network_file.hpp"
#include "credent/intent/network_filter.hpp"
#include "credent/intent/sequences.hpp"
#include "credent/kernels/context.hpp"
#include "tests/world/staged_scene.hpp"

namespace credent {
namespace {

const std::string reaching = R"yaml(
target: intention
step_seconds: 0.5
nodes:
  intention:
    states: [unknown, first, second]
    parents: [previous intention]
    table: [[0.8, 0.1, 0.1], [0.2, 0.8, 0], [0.2, 0, 0.8]]
    actions: {first: [take(cup)], second: [take(cup#2)]}
  take: {fragment: take, for: {object: [cup, cup#2]}, bind: {cause: intention}}
  # A hidden number that is carried, so that a belief has mixtures to save.
  drift:
    parents: [intention, previous drift]
    initial: {otherwise: {deviation: 1}}
    density: {unknown: {gain: [[0.9]], deviation: 1}, otherwise: {gain: [[0.5]], deviation: 0.3}}
fragments:
  take:
    active:
      states: [no, yes]
      parents: [cause]
      action: {inactive: [0.99, 0.01], active: [0.1, 0.9]}
    distance:
      parents: [active]
      density: {no: {mean: 1, deviation: 0.6}, yes: {mean: 0.3, deviation: 0.3}}
    closing_speed:
      parents: [active]
      density: {no: {mean: 0, deviation: 0.2}, yes: {mean: 0.4, deviation: 0.3}}
    held: {states: [no, yes], parents: [active], table: [[0.99, 0.01], [0.6, 0.4]]}
)yaml";

/// A person, 1, whose hand is 2.
struct Reacher : test::StagedScene {
  IntentionBridge bridge{parse_network(reaching)};

  std::vector<IntentionRow> see(double time, double x, double speed) {
    now = time;
    put(1, "person", {0, 0, 1});
    put(2, "hand", {x, 0, 1}).placement.velocity.x() = speed;
    return wait(time);
  }
  std::vector<IntentionRow> wait(double time) {
    return bridge.update(*this, relations, time, std::exchange(changed, {}));
  }
};

TEST(IntentionBridge, MeasuresFeaturesAndBindsObjectsAsTheyComeAndGo) {
  Reacher scene;
  EXPECT_EQ(scene.bridge.columns().at(4), "take(cup#2).closing_speed");
  EXPECT_TRUE(std::isnan(scene.see(0, 0.1, 0).at(0).features[0]));
  EXPECT_TRUE(scene.see(0.4, 0.1, 0).empty());

  scene.put(3, "cup", {0.9, 0, 1});
  scene.put(9, "cup", {50, 0, 1});
  std::vector<double> features = scene.see(0.5, 0.1, 0.5).at(0).features;
  EXPECT_NEAR(features[0], 0.8, 1e-12);
  EXPECT_NEAR(features[1], 0.5, 1e-12);
  EXPECT_TRUE(std::isnan(features[3]));

  // A nearer cup takes the free slot, and leaves the first its own.
  scene.put(4, "cup", {0.2, 0, 1});
  features = scene.see(1, 0.25, 0.5).at(0).features;
  EXPECT_NEAR(features[0], 0.65, 1e-12);
  EXPECT_NEAR(features[4], -0.5, 1e-12);
  EXPECT_EQ(features[5], 0);
  scene.remove(3);
  features = scene.see(1.5, 0.25, 0).at(0).features;
  EXPECT_TRUE(std::isnan(features[0]));
  EXPECT_EQ(features[5], 1);
  // The hand is hidden.
  EXPECT_TRUE(std::isnan(scene.wait(2.5).at(0).features[3]));
  scene.remove(1);
  EXPECT_TRUE(scene.wait(3).empty());
}

TEST(IntentionBridge, AHandServesItsWholeRatherThanTheNearestPerson) {
  Reacher scene;
  scene.put(3, "cup", {0.9, 0, 1});
  scene.put(5, "person", {1, 0, 1});
  EXPECT_TRUE(std::isnan(scene.see(0, 0.7, 0).at(0).features[0]));
  scene.relations.observe({"part_of", 2, 1});
  scene.bridge.label({1, 0.1, 0}, "second");
  EXPECT_THROW(scene.bridge.label({0, 0, 0}, "third"), InvalidArgument);
  const std::vector<IntentionRow> rows = scene.see(0.5, 0.7, 0);
  EXPECT_NEAR(rows.at(0).features[0], 0.2, 1e-12);
  EXPECT_TRUE(std::isnan(rows.at(1).features[0]));
  EXPECT_EQ(rows[0].label, -1);
  EXPECT_EQ(rows[1].label, 2);
}

TEST(IntentionBridge, EqualsTheFilterOnItsFeaturesAndSurvivesSavingExactly) {
  const Network network = parse_network(reaching);
  Context context;
  NetworkFilter filter(context, network);
  Reacher scene;
  Reacher reloaded;
  scene.put(3, "cup", {0.9, 0, 1});
  reloaded.put(3, "cup", {0.9, 0, 1});
  double before = -0.5;
  for (const double time : {0.0, 0.5, 1.0, 2.5, 3.0, 3.5}) {
    const IntentionRow row = scene.see(time, time / 4, 0.25).at(0);
    std::vector<double> cells(row_width(network), NAN);
    for (std::size_t column = 0; column < row.features.size(); ++column) {
      cells[value_offsets(network)[network.node(scene.bridge.columns()[column])]] =
          row.features[column];
    }
    filter.step(cells, (time - std::exchange(before, time)) / 0.5);
    EXPECT_NEAR(row.probabilities.at(1), filter.probabilities(network.target())[1], 1e-12);

    EXPECT_EQ(reloaded.see(time, time / 4, 0.25).at(0).probabilities, row.probabilities);
    const std::string state = reloaded.bridge.save();
    reloaded.bridge = IntentionBridge(network);
    reloaded.bridge.load(state);
  }
  EXPECT_GT(filter.probabilities(network.target())[1], 0.5);
  EXPECT_EQ(scene.bridge.save(), reloaded.bridge.save());
}

TEST(IntentionBridge, RefusesANetworkThatFeaturesCannotFeed) {
  const std::string head = "target: a\nnodes:\n  a: {states: [x, y]}\n";
  for (const char* node : {"  other: {parents: [a]}", "  distance: {parents: [a]}",
                           "  speed: {states: [slow, fast], parents: [a]}"}) {
    EXPECT_THROW(IntentionBridge(parse_network(head + node)), InvalidArgument) << node;
  }
  const SceneRules rules =
      parse_scene_rules("intentions: {features: {other: {measure: speed, from: person}}}");
  const IntentionBridge bridge(parse_network(head + "  other: {parents: [a]}"), rules.intentions);
  EXPECT_EQ(bridge.columns(), std::vector<std::string>{"other"});
}

}  // namespace
}  // namespace credent
