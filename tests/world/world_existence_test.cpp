#include <cmath>

#include "credent/localize/map_file.hpp"
#include "tests/io/scratch.hpp"
#include "tests/world/world_log.hpp"

namespace credent::test {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

const std::string cup = R"(, "colour": "red", "size": {"mean": [0.08, 0.1], "deviation": 0.005})";
const std::string box = R"(, "colour": "blue", "size": {"mean": [0.3, 0.2], "deviation": 0.005})";

TEST(WorldExistence, CrossesEachThresholdWhenTheHalfLifeSays) {
  LoggedWorld world("existence: {half_life: 100, reconfirmation: 0.4, deletion: 0.1}");
  world.feed(seen(1000, 0, 0));
  world.feed(seen(1050, 5, 0));
  EXPECT_DOUBLE_EQ(world.find({1}, 1200.0)->existence, 0.2);
  world.feed(tick(2000));
  EXPECT_THAT(world.news(),
              ElementsAre("created 1", "created 2", "needs_reconfirmation 1",
                          "needs_reconfirmation 2", "deleted 1 aged", "deleted 2 aged"));
  const std::array times = {1000.0, 1050.0, 1100.0, 1150.0, 1300.0, 1350.0};
  for (int i = 0; i < 6; ++i) {
    EXPECT_NEAR(world.events[i].time, times[i], 1e-9);
    EXPECT_EQ(world.events[i].id, i + 1);
  }
}

TEST(WorldExistence, AnObservationReconfirms) {
  LoggedWorld world("existence: {half_life: 100}");
  world.feed(seen(0, 0, 0));
  world.feed(tick(100));
  EXPECT_EQ(world.at(1).status, RepresentativeStatus::needs_reconfirmation);
  EXPECT_EQ(world.assess().next.at(0).attribute, "existence");
  world.feed(seen(100, 0, 0));
  EXPECT_EQ(world.at(1).status, RepresentativeStatus::confirmed);
  EXPECT_DOUBLE_EQ(world.at(1).existence, 1 - 0.6 * 0.2);
}

TEST(WorldExistence, ADoubtfulObservationStaysOutsideTheScene) {
  LoggedWorld world;
  const auto doubtful = [](double time, double x) {
    return stamped(time, detection(x, 0), R"(, "confidence": 0.4)");
  };
  world.feed(doubtful(0, 0));
  world.feed(doubtful(0, 5));
  EXPECT_THAT(world.ids(), IsEmpty());
  EXPECT_THAT(world.ids(R"({"tentative": true})"), ElementsAre(1, 2));
  world.feed(doubtful(0.1, 0));
  world.feed(tick(60));
  EXPECT_THAT(world.news(), ElementsAre("created 1"));
  EXPECT_EQ(world.status().tentative, 0);
}

TEST(WorldExistence, AgesByTypeContextAndPlace) {
  LoggedWorld world(R"(
places: {shelf: {region: {min: [9, -1], max: [11, 1]}}}
aging:
  - {place: shelf, half_life: never}
  - {type: cup, context: party, half_life: 10}
  - {type: cup, half_life: 100}
)");
  const std::string is_cup = R"(, "type": "cup")";
  world.feed(scan(0, {detection(0, 0, is_cup), detection(10, 0, is_cup), detection(5, 0)}));
  world.feed(R"({"time": 100, "context": "party"})");
  world.feed(tick(110));
  EXPECT_DOUBLE_EQ(world.at(1).existence, 0.2);
  EXPECT_DOUBLE_EQ(world.at(2).existence, 0.8);
  EXPECT_DOUBLE_EQ(world.at(3).existence, 0.8 * std::exp2(-110.0 / 3600));
}

TEST(WorldExistence, AttributesAgeOnDemand) {
  LoggedWorld world("scheme: {temperature: {process_noise: 0.5}}");
  world.feed(seen(0, 0, 0, R"(, "temperature": {"mean": 60, "variance": 1})"));
  world.feed(tick(10));
  EXPECT_DOUBLE_EQ(find_attribute(world.at(1).attributes, "temperature")->covariance()(0, 0), 6);
}

TEST(WorldExistence, APositionAgesByItsSchemeToo) {
  for (const std::string motion : {"", "motion: [{speed: 2}]"}) {
    LoggedWorld world("scheme: {position: {process_noise: 0.5}}\n" + motion);
    world.feed(seen(0, 0, 0));
    world.feed(tick(10));
    EXPECT_DOUBLE_EQ(find_attribute(world.at(1).attributes, "position")->covariance()(0, 0), 5.01);
  }
}

TEST(WorldExistence, ALookThatSawNothingCountsOnlyWhereItLooked) {
  LoggedWorld world("existence: {half_life: never}");
  world.feed(scan(0, {detection(0, 0), detection(3, 0), detection(20, 0)}, ""));
  const std::string look =
      R"({"view": {"centre": [0, 0], "radius": 5}, "detection_probability": 0.5,)"
      R"("hidden": [{"polygon": [[2, -1], [4, -1], [3, 2]]}]})";
  world.feed(stamped(-1, look));
  world.feed(stamped(1, look));
  EXPECT_DOUBLE_EQ(world.at(1).existence, 0.4 / 0.6);
  static_cast<void>(world.news());
  for (int i = 2; i < 8; ++i) world.feed(stamped(i, look));
  EXPECT_THAT(world.news(), ElementsAre("needs_reconfirmation 1", "deleted 1 missed"));
  EXPECT_EQ(world.at(2).existence, 0.8);
  EXPECT_EQ(world.at(3).existence, 0.8);
}

TEST(WorldExistence, RecognisesWhatReturnsAndNotWhatIsOther) {
  LoggedWorld world;
  for (int i = 0; i < 5; ++i) world.feed(scan(i, {detection(0, 0, cup)}));
  for (int i = 5; i < 12; ++i) world.feed(scan(i, {}));
  EXPECT_THAT(world.news(), ElementsAre("created 1", "needs_reconfirmation 1", "deleted 1 missed"));
  EXPECT_THAT(world.feed(scan(20, {detection(0, 0, box), detection(4, 4, cup)})),
              ElementsAre(2, 1));
  EXPECT_THAT(world.news(), ElementsAre("created 2", "created 1 returned"));
  EXPECT_EQ(world.at(1).observations, 6);
  EXPECT_EQ(mean_of(world.at(1)), Eigen::Vector2d(4, 4));
}

TEST(WorldExistence, WhatWasMovedUnseenKeepsItsId) {
  LoggedWorld world;
  for (int i = 0; i < 5; ++i) world.feed(scan(i, {detection(0, 0, cup), detection(2, 0, box)}));
  for (int i = 30; i < 36; ++i) world.feed(scan(i, {detection(5, 5, cup), detection(2, 0, box)}));
  EXPECT_THAT(world.ids(), ElementsAre(1, 2));
  EXPECT_EQ(mean_of(world.at(1)), Eigen::Vector2d(5, 5));
}

TEST(WorldExistence, ATwinOfWhatIsStillThereIsAnother) {
  LoggedWorld world;
  world.feed(seen(0, 0, 0, cup));
  world.feed(seen(10, 5, 0, cup));
  world.feed(tick(3000));
  EXPECT_THAT(world.ids(), ElementsAre(1, 2));
}

TEST(WorldExistence, ANameBringsBackItsRepresentative) {
  LoggedWorld world("existence: {half_life: 1}");
  world.feed(named(0, "Anna", 0, 0));
  world.feed(named(100, "Anna", 7, 0));
  EXPECT_THAT(world.news(), ElementsAre("created 1", "needs_reconfirmation 1", "deleted 1 aged",
                                        "created 1 returned"));
}

TEST(WorldExistence, ACrowdedSceneDropsWhatIsNearestToFading) {
  LoggedWorld world("existence: {max_representatives: 2}");
  for (const double x : {0, 5, 0, 10}) world.feed(seen(world.status().records, x, 0));
  EXPECT_THAT(world.ids(), ElementsAre(1, 3));
}

TEST(WorldClock, OneAbsurdStampLeavesTheSceneAlone) {
  for (const double absurd : {9e10, 1.8e9 + 1e5, 0.0}) {
    for (const int place : {0, 5}) {
      LoggedWorld world;
      for (int i = 0; i < 12; ++i) {
        if (i == place) world.feed(seen(absurd, 50, 0));
        world.feed(seen(1.8e9 + i, 2.0 * (i % 4), 0));
      }
      const Scene scene =
          world.scene(parse_scene_query(R"({"region": {"min": [-1], "max": [9]}})"));
      EXPECT_EQ(scene.count, 4) << absurd << " at " << place;
      for (const Representative& each : scene.representatives) EXPECT_EQ(each.observations, 3);
      EXPECT_NEAR(*world.status().time, 1.8e9 + 11, 1e-4);
    }
  }
}

TEST(WorldClock, ALongPauseIsBelievedAndLosesNoObservation) {
  LoggedWorld world;
  world.feed(seen(0, 0, 0));
  for (int i = 0; i < 3; ++i) world.feed(seen(1e6 + i, 5.0 + 5 * i, 0));
  EXPECT_THAT(world.ids(), ElementsAre(2, 3, 4));
  EXPECT_EQ(world.status().time, 1e6 + 2);
  world.feed(R"({"time": 2e6, "clock": "set"})");
  EXPECT_THAT(world.ids(), IsEmpty());
}

TEST(WorldClock, ASparseLogGoesOn) {
  LoggedWorld world("existence: {half_life: never}");
  for (int day = 0; day < 10; ++day) world.feed(seen(86400.0 * day, 0, 0));
  EXPECT_EQ(world.status().time, 86400.0 * 8);
}

TEST(WorldClock, AnotherClockInBetweenAgesNothing) {
  LoggedWorld world;
  for (const double start : {1.8e9, 5.0, 1.8e9 + 10}) {
    for (int i = 0; i < 5; ++i) world.feed(seen(start + i, start < 10 ? 5 : 0, 0));
    EXPECT_NEAR(*world.status().time, start + 4, 1e-6);
  }
  EXPECT_THAT(world.news(), ElementsAre("created 1", "created 2"));
}

using WorldTopology = InScratchFolder;

TEST_F(WorldTopology, IsAPriorAndBlocksTheView) {
  // Ten metres square, with a wall from x = 5 to 6.
  std::vector<std::int8_t> cells(100, OccupancyMap::free);
  for (int row = 0; row < 10; ++row) cells[10 * row + 5] = OccupancyMap::occupied;
  save_map(OccupancyMap(10, 10, 1, {}, cells), "map.yaml");
  LoggedWorld world(
      "map: map.yaml\nplaces: {mirror: {region: {min: [0, 8], max: [2, 10]}, prior: 0}}");
  EXPECT_THAT(world.feed(scan(
                  0, {detection(3, 5), detection(8, 5), detection(5.5, 2), detection(1, 9)}, "")),
              ElementsAre(1, 2, 3, 0));
  EXPECT_THAT(world.ids(), ElementsAre(1, 2));

  std::filesystem::remove("map.yaml");
  World loaded = World::load(world.save());
  for (int i = 1; i < 5; ++i) {
    loaded.apply(
        stamped(i, R"({"view": {"origin": [1, 5], "direction": [1, 0], "angle": 1, "range": 9}})"));
  }
  EXPECT_THAT(ids_of(loaded.scene()), ElementsAre(2));
}

TEST(SceneRegion, KnowsHowFarAPointIsInside) {
  const auto depth = [](const char* json, double x, double y, double z) {
    return parse_region(json).depth({x, y, z}, 3);
  };
  EXPECT_DOUBLE_EQ(depth(R"({"min": [0, 0], "max": [4, 3]})", 1, 2.5, 99), 0.5);
  EXPECT_DOUBLE_EQ(depth(R"({"centre": [0, 0, 0], "radius": 2})", 0, 3, 4), -3);
  const char* corner =
      R"({"polygon": [[0,0], [4,0], [4,2], [2,2], [2,4], [0,4]], "height": [0, 2]})";
  EXPECT_DOUBLE_EQ(depth(corner, 3, 3.5, 1), -1);
  EXPECT_DOUBLE_EQ(depth(corner, 1, 3, 1.75), 0.25);
  const char* cone = R"({"origin": [0, 0], "direction": [0, 2], "angle": 1, "range": 9})";
  EXPECT_DOUBLE_EQ(depth(cone, 0, 2, 0), 2 * std::sin(0.5));
  EXPECT_DOUBLE_EQ(depth(cone, 0, -2, 0), -2);
}

}  // namespace
}  // namespace credent::test
