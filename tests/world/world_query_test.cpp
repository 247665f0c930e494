#include "tests/world/world_log.hpp"

namespace credent::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

const std::string knowledge = R"(
scheme:
  height: {range: [0, 1], quantum: 0.005}
concepts:
  Cylinder: {attributes: {shape: cylinder}}
  Pen:
    is_a: Cylinder
    attributes: {height: {mean: 0.14, deviation: 0.01}, sound: silent, mass: {mean: 0.01, deviation: 0.002}}
    aging: {half_life: 50}
  Can:
    is_a: Cylinder
    attributes: {height: {mean: 0.3, deviation: 0.02}, sound: silent}
  Book: {attributes: {shape: box, height: {mean: 0.03, deviation: 0.01}}}
)";

std::string shaped(const char* shape, double height) {
  return fmt::format(R"(, "shape": "{}", "height": {{"mean": {}, "deviation": 0.005}})", shape,
                     height);
}

TEST(WorldQuery, APageHasTheRelationsOfItsRepresentatives) {
  LoggedWorld world("relations: {near: {geometry: near, distance: 1.2}}");
  for (int i = 0; i < 40; ++i) world.feed(seen(0, i, 0, "", 0.01));
  world.feed(R"({"relation": "likes", "subject": 30, "object": 6})");
  std::vector<SceneRelation> expected = world.scene().relations;
  std::erase_if(expected, [](const SceneRelation& r) {
    return (r.subject < 5 || r.subject > 7) && (r.object < 5 || r.object > 7);
  });
  EXPECT_EQ(expected.size(), 5);
  EXPECT_EQ(world.scene({.after = 4, .limit = 3}).relations, expected);
}

TEST(WorldConcepts, DescendsAsAttributesComeAndStepsBackOnAContradiction) {
  LoggedWorld world(knowledge);
  world.feed(seen(0, 0, 0, R"(, "shape": "cylinder")"));
  world.feed(seen(1, 0, 0, shaped("cylinder", 0.14)));
  EXPECT_THAT(world.news(), ElementsAre("created 1", "classified 1 Cylinder", "classified 1 Pen"));
  EXPECT_NEAR(find_attribute(world.at(1).inferred, "mass")->mean()[0], 0.01, 1e-9);
  EXPECT_DOUBLE_EQ(world.find({1}, 51.0)->existence, world.at(1).existence / 2);
  for (int i = 2; i < 8; ++i) world.feed(seen(i, 0, 0, R"(, "sound": "music", "mass": 0.2)"));
  EXPECT_THAT(world.news(), ElementsAre("classified 1 contradiction Cylinder"));
}

TEST(WorldConcepts, AnswersByTypeAndLevel) {
  LoggedWorld world(knowledge);
  world.feed(
      scan(0, {detection(0, 0, shaped("cylinder", 0.14)), detection(2, 0, shaped("box", 0.03)),
               detection(4, 0, shaped("cylinder", 0.3))}));
  EXPECT_THAT(world.ids(R"({"type": "Cylinder"})"), ElementsAre(1, 3));
  EXPECT_THAT(world.ids(R"({"type": "Cylinder", "region": {"min": [1], "max": [9]}})"),
              ElementsAre(3));
  EXPECT_THAT(world.ids(R"({"after": 1, "limit": 1})"), ElementsAre(2));
  const auto pen_at = [&](int level) {
    const Representative pen = world.scene({.level = level}).representatives.at(0);
    return fmt::format("{} {}", pen.type, pen.attributes.size());
  };
  EXPECT_EQ(pen_at(0), " 1");
  EXPECT_EQ(pen_at(1), "Cylinder 2");
  EXPECT_EQ(pen_at(9), "Pen 3");
}

TEST(WorldConcepts, AddedOnesClassifyWhatIsThere) {
  LoggedWorld world;
  world.feed(seen(0, 0, 0, shaped("box", 0.03)));
  world.feed(R"({"concepts": {"Book": {"attributes": {"shape": "box", "height": 0.03}}}})");
  world.feed(R"({"concepts": "concepts: {Ball: {attributes: {shape: sphere}}}"})");
  EXPECT_THAT(world.news(), ElementsAre("created 1", "classified 1 Book"));
  EXPECT_EQ(world.status().concepts, 2);
}

TEST(WorldConcepts, ALabelTeachesOne) {
  LoggedWorld world(knowledge);
  world.feed(seen(0, 0, 0, shaped("cone", 0.7)));
  world.feed(R"({"entity": 1, "label": "<b>mine</b>", "type": "Pylon"})");
  world.feed(seen(1, 5, 0, shaped("cone", 0.72)));
  EXPECT_THAT(world.ids(R"({"type": "Pylon"})"), ElementsAre(1, 2));
  EXPECT_THAT(world.ids(R"({"label": "<b>mine</b>"})"), ElementsAre(1));
}

TEST(WorldConcepts, AnUnknownKindIsLearned) {
  LoggedWorld world(knowledge);
  world.feed(seen(0, 0, 0, shaped("cone", 0.7)));
  EXPECT_THAT(world.ids(R"({"type": "unknown"})"), ElementsAre(1));
  for (int i = 1; i < 6; ++i) world.feed(seen(i, 3.0 * i, 0, shaped("cone", 0.7 + 0.003 * i)));
  EXPECT_EQ(world.ids(R"({"type": "learned-1"})").size(), 6);
}

TEST(WorldQueries, RanksWhatToObserveNext) {
  LoggedWorld world("tasks: {grasp: {attributes: {position: 1, height: {minimum: 0.5}}}}");
  world.feed(scan(0, {detection(0, 0, shaped("box", 0.03)), detection(2, 0)}));
  const GroupAssessment group = world.assess({.task = "grasp"});
  EXPECT_FALSE(group.sufficient);
  EXPECT_EQ(group.next.at(0).id, 2);
  EXPECT_EQ(group.next.at(0).attribute, "height");
  EXPECT_REJECTED(world.assess({.task = "juggle"}), "juggle");
}

TEST(WorldQueries, FollowsRelationsAndSituationsAndTheirPast) {
  LoggedWorld world(R"(
relations: {near: {geometry: near, distance: 1}}
situations: {company: {subject: person, when: {relation: near, to: person}}}
)");
  const std::string person = R"(, "class": "person")";
  world.feed(named(0, "Anna", 0, 0, person));
  world.feed(named(0, "Ben", 9, 0, person));
  world.feed(named(0, "hand", 0, 5));
  world.feed(R"({"time": 1, "relation": "part_of", "subject": "hand", "object": 1})");
  world.feed(named(10, "Ben", 0.3, 0));
  EXPECT_THAT(world.ids(R"({"relation": "near", "object": "Ben"})"), ElementsAre(1));
  EXPECT_THAT(world.ids(R"({"relation": "part_of", "object": "Anna"})"), ElementsAre(3));
  EXPECT_THAT(world.at(1).parts, ElementsAre(3));
  EXPECT_EQ(world.at(1).assembly.value().size.y(), 5);
  EXPECT_EQ(world.situations().size(), 2);
  static_cast<void>(world.news());
  world.feed(named(20, "Ben", 9, 0));
  EXPECT_THAT(world.news(), ElementsAre("situation_ended 1 company", "situation_ended 2 company"));

  for (const auto [time, relations, situations] :
       {std::array{0, 0, 0}, {5, 1, 0}, {15, 2, 2}, {20, 1, 0}}) {
    const Scene then = world.scene({.time = time});
    EXPECT_EQ(then.relations.size(), relations) << time;
    EXPECT_EQ(then.situations.size(), situations) << time;
  }
  EXPECT_THAT(world.ids(R"({"time": 15, "relation": "near", "object": "Anna"})"), ElementsAre(2));
}

TEST(WorldHistory, GivesTheSceneAsItWas) {
  LoggedWorld world("existence: {half_life: 8}\nhistory: {interval: 0}");
  Noise noise;
  std::vector<std::string> scenes;
  for (int i = 0; i < 300; ++i) {
    world.feed(seen(0.5 * i, 3.0 * noise.below(30) + noise.normal(0.1), 0,
                    fmt::format(R"(, "colour": {{"c{}": 0.6}})", noise.below(3))));
    Scene scene = world.scene();
    scene.last_event = 0;
    scenes.push_back(format_json(scene));
  }
  for (int i = 0; i < 300; i += 7) {
    Scene scene = world.scene({.time = 0.5 * i});
    scene.last_event = 0;
    ASSERT_EQ(format_json(scene), scenes[i]);
  }
  EXPECT_THAT(world.ids(R"({"time": -1})"), IsEmpty());
}

TEST(WorldHistory, KeepsToItsLimits) {
  for (const char* limit : {"history: {seconds: 50}", "history: {megabytes: 0.1}"}) {
    LoggedWorld world(limit);
    std::size_t early = 0;
    for (int i = 0; i < 8000; ++i) {
      world.feed(seen(0.5 * i, 3.0 * (i % 5), 0));
      if (i < 2000 && i % 20 == 0) early = std::max(early, world.save().size());
    }
    EXPECT_LT(world.save().size(), 1.1 * early);
    EXPECT_REJECTED(world.scene({.time = 100}), "the history begins at");
    EXPECT_EQ(world.scene({.time = world.status().history_from}).count, 5);
  }
}

TEST(WorldJson, WritesEventsAndRepresentatives) {
  LoggedWorld world;
  world.feed(named(12.5, "a \\\"cup\\\"", 1, 2));
  std::string line;
  append_json(line, world.events.at(0));
  EXPECT_EQ(line, R"({"id":1,"event":"created","time":12.5,"representative":1,"existence":0.8,)"
                  R"("position":[1,2]})");
  EXPECT_THAT(format_json(world.scene()),
              HasSubstr(R"("representatives":[{"id":1,"entity":"a \"cup\"","label":null,)"));
}

}  // namespace
}  // namespace credent::test
