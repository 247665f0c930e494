// Each scene of the simulated kitchen, from raw detections, under the example's configuration.

#include <gtest/gtest.h>

#include <algorithm>
#include <functional>
#include <map>
#include <sstream>

#include "credent/core/error.hpp"
#include "credent/intent/label_scores.hpp"
#include "credent/world/kitchen_simulator.hpp"
#include "credent/world/world.hpp"

namespace credent {
namespace {

using Names = std::vector<std::string>;

struct KitchenRun {
  explicit KitchenRun(const KitchenSceneOptions& options)
      : kitchen(options), world(config(options)) {}

  static WorldConfig config(const KitchenSceneOptions& options) {
    WorldConfig config = load_world_config(CREDENT_EXAMPLES "/world/kitchen.yaml");
    if (options.scene == KitchenScene::intentions) {
      config.intention_file = CREDENT_EXAMPLES "/world/intentions.yaml";
    }
    return config;
  }

  bool step() {
    if (!kitchen.step()) return false;
    std::istringstream lines(kitchen.log());
    for (std::string line; std::getline(lines, line);) {
      const WorldChanges& changes = world.apply(line);
      for (const WorldEvent& event : changes.events) {
        if (event.kind == WorldEventKind::situation_begun) begun.push_back(event.name);
      }
      rows.insert(rows.end(), changes.intentions.begin(), changes.intentions.end());
    }
    return true;
  }
  void until(const std::function<bool()>& done) {
    while (step()) {
      if (done()) return;
    }
    FAIL() << "the scene ended first";
  }
  void wait(double seconds) {
    const double end = kitchen.time() + seconds;
    until([&] { return kitchen.time() >= end; });
  }
  void finish() {
    while (step()) {
    }
  }

  [[nodiscard]] const KitchenThing& truth(const std::string& type) const {
    return *std::ranges::find(kitchen.things(), type, &KitchenThing::type);
  }
  /// Of the confirmed representatives, sorted, with "?" for an unknown one. What was carried out of
  /// sight cannot be refuted, and so only ages until it needs reconfirmation.
  [[nodiscard]] Names types() const {
    Names names;
    for (const Representative& each : world.scene().representatives) {
      if (each.status != RepresentativeStatus::confirmed) continue;
      names.push_back(each.type.empty() ? "?" : each.type);
    }
    std::ranges::sort(names);
    return names;
  }
  /// Those within 5 cm, which is over three times the noise of a single detection.
  [[nodiscard]] std::vector<Representative> at(const KitchenThing& thing) const {
    return world.scene({.region = SceneRegion::sphere(thing.position(), 0.05)}).representatives;
  }

  KitchenSimulator kitchen;
  World world;
  Names begun;
  std::vector<IntentionRow> rows;
};

class KitchenScenes : public testing::TestWithParam<std::uint64_t> {};
INSTANTIATE_TEST_SUITE_P(Seeds, KitchenScenes, testing::Range<std::uint64_t>(0, 3));

TEST_P(KitchenScenes, BreakfastHasItsObjectsAndSituationsInOrder) {
  KitchenRun run({.scene = KitchenScene::breakfast, .seed = GetParam()});
  run.until([&] { return run.truth("person").intention == "pour"; });
  EXPECT_EQ(run.types(),
            (Names{"?", "bread", "cucumber", "cup", "hand", "kettle", "person", "plate", "table"}));
  for (const char* type : {"plate", "cup", "bread", "kettle", "cucumber"}) {
    const std::vector<Representative> found = run.at(run.truth(type));
    ASSERT_EQ(found.size(), 1) << type;
    EXPECT_EQ(found[0].type, type);
  }
  EXPECT_EQ(run.world.relations({.type = "on"}).size(), 6);
  EXPECT_EQ(run.world.relations({.network = "body"}).size(), 1);
  ASSERT_EQ(run.world.situations().size(), 1);
  EXPECT_EQ(run.world.situations()[0].next.at(0).name, "breakfast");
  run.finish();
  EXPECT_EQ(run.begun, (Names{"table_bare", "table_laid", "breakfast", "table_bare"}));
  EXPECT_EQ(run.types(), Names{"table"});
}

TEST_P(KitchenScenes, MemoryGameRemembersTheCardsAndFindsTheChanges) {
  KitchenRun run({.scene = KitchenScene::memory, .seed = GetParam()});
  const auto card = [&](int number) { return run.kitchen.things()[3 + number]; };
  run.until([&] { return card(4).face_up; });
  run.until([&] { return !card(4).face_up; });
  const GroupAssessment asked = run.world.assess({.type = "card", .task = "memory"});
  EXPECT_FALSE(asked.sufficient);
  EXPECT_EQ(asked.next.at(0).id, run.at(card(5)).at(0).id);
  EXPECT_EQ(asked.next[0].attribute, "face");

  const KitchenThing bread_before = run.truth("bread");
  run.until([&] { return !run.truth("cup").present; });
  run.wait(5);
  EXPECT_NE(run.kitchen.log().find(R"("detections":[])"), std::string::npos);
  EXPECT_EQ(run.at(run.truth("cup")).size(), 1);
  EXPECT_TRUE(run.at(run.truth("kettle")).empty());

  run.finish();
  EXPECT_EQ(run.types(), (Names{"bread", "card", "card", "card", "card", "card", "card", "hand",
                                "kettle", "person", "table"}));
  EXPECT_TRUE(run.at(bread_before).empty());
  EXPECT_EQ(run.at(run.truth("bread")).at(0).type, "bread");
  for (int number = 0; number < 6; ++number) {
    const Representative found = run.at(card(number)).at(0);
    const Belief* face = find_attribute(found.attributes, "face");
    ASSERT_NE(face, nullptr);
    EXPECT_GT(face->probability(card(number).face), 0.99);
  }
  EXPECT_TRUE(run.world.assess({.type = "card", .task = "memory"}).sufficient);
}

TEST_P(KitchenScenes, WateringAsksForACloserLookFirst) {
  KitchenRun run({.scene = KitchenScene::watering, .seed = GetParam()});
  const SceneQuery plant{.type = "plant", .task = "water"};
  run.until([&] { return run.kitchen.time() > 9.5; });
  const GroupAssessment afar = run.world.assess(plant);
  ASSERT_EQ(afar.members.size(), 1);
  EXPECT_FALSE(afar.sufficient);
  std::map<std::string, double> shortfalls;
  for (const ObservationRequest& asked : afar.next) shortfalls[asked.attribute] = asked.shortfall;
  EXPECT_GT(shortfalls["position"], 0);
  EXPECT_GT(shortfalls["moisture"], 0);
  run.wait(5);
  EXPECT_TRUE(run.world.assess(plant).sufficient);
  run.finish();
  EXPECT_EQ(run.begun, (Names{"plant_dry", "watering", "plant_watered"}));
  EXPECT_EQ(run.types(), (Names{"can", "chest", "plant"}));
}

TEST_P(KitchenScenes, IntentionsAreRecognisedAndBecomeAnAttribute) {
  KitchenRun run({.scene = KitchenScene::intentions, .seconds = 120, .seed = GetParam()});
  const KitchenThing* person = nullptr;
  run.until([&] {
    person = &run.truth("person");
    return person->phase == "use" && person->intention != "unknown";
  });
  const Representative found = run.at(*person).at(0);
  const Belief* intention = find_attribute(found.attributes, "intention");
  ASSERT_NE(intention, nullptr);
  EXPECT_EQ(intention->likeliest(), person->intention);
  run.finish();
  LabelScores scores(5);
  for (const IntentionRow& row : run.rows) {
    if (row.label >= 0) scores.add(row.label, likeliest_state(row.probabilities));
  }
  EXPECT_GT(scores.rows(), 500);
  // Always saying "unknown" scores below 0.5.
  EXPECT_GT(scores.accuracy(), 0.75);
}

TEST(Kitchen, AWorldThatIsSavedAndLoadedGoesOnBitForBit) {
  const KitchenSceneOptions options{.scene = KitchenScene::intentions, .seconds = 30, .people = 2};
  KitchenRun straight(options);
  straight.finish();
  KitchenRun interrupted(options);
  for (int frame = 0; interrupted.step(); ++frame) {
    if (frame % 37 == 0) interrupted.world = World::load(interrupted.world.save());
  }
  EXPECT_TRUE(straight.world.save() == interrupted.world.save());
  ASSERT_EQ(straight.rows.size(), interrupted.rows.size());
  for (std::size_t i = 0; i < straight.rows.size(); ++i) {
    ASSERT_EQ(straight.rows[i].probabilities, interrupted.rows[i].probabilities);
  }
}

TEST(Kitchen, ScalesToManyObjects) {
  KitchenRun run({.scene = KitchenScene::memory, .seconds = 20, .objects = 500});
  run.finish();
  EXPECT_EQ(run.kitchen.things().size(), 502);
  // A few false detections of a table's last look have not been refuted yet.
  EXPECT_NEAR(run.world.status().representatives, 501, 5);
  EXPECT_NEAR(run.world.relations({.type = "on"}).size(), 449, 10);
}

TEST(Kitchen, TheSeedFixesTheLogAndTheCameraLeavesTheTruthAlone) {
  const auto played = [](std::uint64_t seed, double clutter) {
    KitchenSimulator kitchen(
        {.scene = KitchenScene::intentions, .seconds = 20, .clutter = clutter, .seed = seed});
    std::pair<std::string, std::string> text;
    while (kitchen.step()) {
      text.first += kitchen.log();
      text.second += kitchen.truth_line();
    }
    return text;
  };
  const auto first = played(1, 2);
  EXPECT_TRUE(first == played(1, 2));
  EXPECT_TRUE(first.second != played(2, 2).second);
  EXPECT_TRUE(first.first != played(1, 5).first);
  EXPECT_TRUE(first.second == played(1, 5).second);
  EXPECT_THROW(KitchenSimulator({.people = 0}), InvalidArgument);
  EXPECT_THROW(KitchenSimulator({.seconds = -1}), InvalidArgument);
}

}  // namespace
}  // namespace credent
