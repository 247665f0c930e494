#include <gtest/gtest.h>

#include <cmath>

#include "credent/core/error.hpp"
#include "tests/world/staged_scene.hpp"

namespace credent {
namespace {

using test::StagedScene;

const std::string table_rules = R"(
relations:
  on: {geometry: on, object: table}
situations:
  forgotten:
    subject: table
    when: {after: laid, for: 5, within: 8}
  laid:
    subject: table
    when: {relation: on, from: [cup, {attribute: colour, is: red}], at_least: 2}
    delay: 1
    linger: 2
    next: {stale: 3, forgotten: 1}
  stale:
    when: [{during: laid, for: 10}, {not: {attribute: heat, above: 30}}]
)";

void put_table(StagedScene& scene, int id, double x) {
  scene.put(id, "table", {x, 0, 0.5}, {1, 1, 1});
}

void put_cup(StagedScene& scene, int id, double x, double red) {
  scene.put(id, "cup", {x, 0, 1}).values["colour=red"] = red;
}

TEST(Situations, BeginAndEndWithRelationsAttributesAndTime) {
  for (const bool reload : {false, true}) {
    StagedScene scene(table_rules);
    const auto advance = [&](double time) {
      if (reload) scene.situations.load(scene.situations.save());
      return scene.advance(time);
    };
    put_table(scene, 1, 0);
    put_cup(scene, 2, 0.1, 0.9);
    put_cup(scene, 3, 0.2, 0.1);
    EXPECT_EQ(advance(0), "");
    put_cup(scene, 3, 0.2, 0.8);
    EXPECT_EQ(advance(1), "");
    EXPECT_EQ(advance(2), "+laid:1");
    const SceneSituation laid = scene.situations.current().at(0);
    EXPECT_NEAR(laid.probability, 0.72, 1e-9);
    EXPECT_EQ(laid.participants, (std::vector<std::int64_t>{2, 3}));
    EXPECT_EQ(laid.next.at(0).name, "stale");
    EXPECT_EQ(laid.next[0].probability, 0.75);
    EXPECT_TRUE(std::isnan(laid.next[0].seconds));

    put_cup(scene, 3, 0.2, 0.5);
    EXPECT_EQ(advance(11.9), "");
    EXPECT_EQ(advance(12), "+stale:1");
    EXPECT_EQ(scene.situations.current()[0].next[0].probability, 0.8);
    EXPECT_EQ(scene.situations.current()[0].next[0].seconds, 10);
    scene.remove(3);
    EXPECT_EQ(advance(13), "");
    EXPECT_EQ(advance(15), "-laid:1 -stale:1");
    EXPECT_EQ(advance(19), "");
    EXPECT_EQ(advance(20), "+forgotten:1");
    EXPECT_EQ(advance(23), "-forgotten:1");
  }
}

TEST(Situations, OneThatRecursIsItsOwnNextOnlyIfDeclaredSo) {
  for (const std::string next : {"cold", "hot"}) {
    StagedScene scene("situations:\n  hot: {when: {attribute: heat, above: 60}, next: " + next +
                      "}\n  cold: {when: {attribute: heat, below: 0}}");
    for (int time = 0; time < 5; ++time) {
      scene.put(1, "pot", {0, 0, 0}).values["heat"] = time % 2 == 0 ? 90 : 20;
      scene.advance(time);
    }
    const std::vector<NextSituation> expected = scene.situations.current().at(0).next;
    ASSERT_EQ(expected.size(), 1);
    EXPECT_EQ(expected[0].name, next);
    EXPECT_EQ(expected[0].probability, 1);
  }
}

TEST(Situations, EndAtOnceWithTheirSubjectAndLeaveNothingBehind) {
  StagedScene scene(table_rules);
  put_table(scene, 1, 0);
  put_cup(scene, 2, 0.1, 1);
  put_cup(scene, 3, 0.2, 1);
  scene.advance(0);
  const std::size_t while_waiting = scene.situations.save().size();
  EXPECT_EQ(scene.advance(1), "+laid:1");
  scene.remove(1);
  EXPECT_EQ(scene.advance(2), "-laid:1");
  scene.advance(3);
  EXPECT_LT(scene.situations.save().size(), while_waiting);
  EXPECT_EQ(scene.situations.save(), SituationEngine(scene.rules.situations).save());
}

TEST(Situations, SeeChangesSeveralRelationsAway) {
  StagedScene scene(R"(
situations:
  hot: {when: {attribute: heat, above: 60}}
  in_danger:
    subject: person
    when: {relation: part_of, from: {relation: holds, to: {any: [knife, {during: hot}]}}}
)");
  scene.put(1, "person", {0, 0, 0});
  scene.put(2, "hand", {0, 0, 0});
  scene.put(3, "pot", {0, 0, 0});
  scene.relations.observe({"part_of", 2, 1});
  scene.relations.observe({"holds", 2, 3});
  EXPECT_EQ(scene.advance(0), "");
  scene.put(3, "pot", {0, 0, 0}).values["heat"] = 90;
  EXPECT_EQ(scene.advance(1), "+hot:3 +in_danger:1");
  scene.relations.observe({"holds", 2, 3, 0, 2});
  EXPECT_EQ(scene.advance(2), "-in_danger:1");
}

TEST(Situations, AChangeCostsTheSameInALargerScene) {
  const auto questions = [](int tables) {
    StagedScene scene(table_rules);
    for (int i = 0; i < tables; ++i) {
      put_table(scene, 2 * i + 1, 3 * i);
      put_cup(scene, 2 * i + 2, 3 * i, 1);
    }
    scene.advance(0);
    scene.questions = 0;
    put_cup(scene, 2, 0.3, 1);
    scene.advance(1);
    return scene.questions;
  };
  EXPECT_EQ(questions(2000), questions(2));
}

TEST(SceneRules, NameTheLineAndCause) {
  const std::pair<std::string, std::string> cases[] = {
      {"relations:\n  on: {geometry: ontop}", "ontop"},
      {"relations:\n  on: {distance: -1}", "distance"},
      {"relations:\n  part_of: {geometry: near}", "different types"},
      {"situations:\n  a: {subject: cup}", "when"},
      {"situations:\n  a: {when: {during: b}}\n  b: {when: cup}", "declared after"},
      {"situations:\n  a: {when: cup, next: c}", "no situation"},
      {"situations:\n  a: {when: {attribute: heat}}", "above"},
      {"situations:\n  a: {when: {relation: on, at_least: 1e9}}", "whole numbers"},
      {"situations:\n  a: {when: {relaton: on}}", "relaton"},
      {"intentions:\n  features: {gap: {measure: gap}}", "measures"},
      {"intentions:\n  reach: 0", "positive"},
  };
  for (const auto& [text, cause] : cases) {
    try {
      (void)parse_scene_rules(text, "rules.yaml");
      ADD_FAILURE() << text;
    } catch (const InvalidArgument& error) {
      const std::string message = error.what();
      EXPECT_TRUE(message.starts_with("rules.yaml:2")) << message;
      EXPECT_NE(message.find(cause), std::string::npos) << message;
    }
  }
}

}  // namespace
}  // namespace credent
