#include "tests/world/world_log.hpp"

namespace credent::test {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

TEST(WorldLateRecords, DoNotUndoALaterChangeOfAValue) {
  LoggedWorld world;
  world.feed(named(10, "kettle", 0, 0, R"(, "temperature": 80)"));
  world.feed(named(5, "kettle", 0, 0, R"(, "temperature": 20)"));
  EXPECT_EQ(mean_of(world.at(1), "temperature")[0], 80);
}

TEST(WorldLateRecords, FromASlowSensorAreStillTheNewestOfTheirAttribute) {
  LoggedWorld world;
  world.feed(named(0, "kettle", 0, 0, R"(, "temperature": 20)"));
  world.feed(named(10, "kettle", 0, 0));
  World loaded = World::load(world.save());
  loaded.apply(named(8, "kettle", 0, 0, R"(, "temperature": 80)"));
  loaded.apply(named(4, "kettle", 0, 0, R"(, "temperature": 50)"));
  EXPECT_EQ(mean_of(*loaded.find({1}), "temperature")[0], 80);
}

TEST(WorldLateRecords, DoNotMoveAThingBack) {
  LoggedWorld world;
  world.feed(named(10, "key", 0, 0));
  world.feed(named(5, "key", 50, 0));
  world.feed(R"({"time": 6, "entity": "key", "attributes": {"position": )"
             R"({"particles": [[50, 0], [50.1, 0], [50, 0.1], [50.1, 0.1]]}}})");
  EXPECT_EQ(mean_of(world.at(1)), Eigen::Vector2d(0, 0));
}

TEST(WorldLateRecords, DoNotBringBackWhatALaterLookMissed) {
  for (const int kind : {0, 1, 2}) {
    const auto thing = [&](double time) {
      return kind == 0 ? named(time, "cup", 0, 0)
                       : seen(time, 0, 0, kind == 1 ? R"(, "colour": "red")" : "");
    };
    LoggedWorld world;
    world.feed(thing(0));
    world.feed(scan(5, {}));
    const double doubted = world.at(1).existence;
    world.feed(thing(1));
    EXPECT_EQ(world.at(1).existence, doubted);
    world.feed(scan(6, {}));
    EXPECT_THAT(world.feed(thing(2)), ElementsAre(0));
    EXPECT_THAT(world.ids(), IsEmpty()) << kind;
    world.feed(tick(8));
    world.feed(thing(7));
    EXPECT_EQ(world.count(), 1) << kind;
  }
}

TEST(WorldLateRecords, DoNotOverrideALaterReportOfARelation) {
  LoggedWorld world;
  world.feed(scan(0, {detection(0, 0), detection(5, 0)}));
  world.feed(R"({"time": 10, "relation": "holds", "subject": 1, "object": 2, "probability": 0})");
  world.feed(R"({"time": 5, "relation": "holds", "subject": 1, "object": 2})");
  world.feed(R"({"time": 6, "relation": "sees", "subject": 1, "object": 2})");
  const std::vector<SceneRelation> relations = world.scene().relations;
  ASSERT_EQ(relations.size(), 1);
  EXPECT_EQ(relations[0].type, "sees");
  EXPECT_EQ(relations[0].time, 6);
}

}  // namespace
}  // namespace credent::test
