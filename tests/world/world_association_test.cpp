#include <cmath>
#include <numbers>

#include "tests/world/world_log.hpp"

namespace credent::test {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

const std::string minimal =
    R"({"time": 12.5, "attributes": {"position": {"mean": [1.0, 2.0], )"
    R"("covariance": [[0.01, 0], [0, 0.01]]}, "colour": {"red": 0.9, "blue": 0.1}}})";
const std::string red = R"(, "colour": {"red": 0.98, "blue": 0.02})";
const std::string blue = R"(, "colour": {"red": 0.02, "blue": 0.98})";

TEST(WorldAssociation, OneMinimalObservationIsAScene) {
  LoggedWorld world;
  EXPECT_THAT(world.feed(minimal), ElementsAre(1));
  EXPECT_THAT(world.news(), ElementsAre("created 1"));
  const Representative thing = world.at(1);
  EXPECT_EQ(thing.existence, 0.8);
  EXPECT_EQ(mean_of(thing), Eigen::Vector2d(1, 2));
  EXPECT_EQ(find_attribute(thing.attributes, "position")->covariance(),
            0.01 * Eigen::Matrix2d::Identity());
  EXPECT_EQ(find_attribute(thing.attributes, "colour")->probability("red"), 0.9);
  EXPECT_EQ(thing.attributes.size(), 2);
}

TEST(WorldAssociation, RepeatingItSharpensOneRepresentative) {
  LoggedWorld world;
  for (int i = 0; i < 1000; ++i) world.feed(minimal);
  EXPECT_THAT(world.ids(), ElementsAre(1));
  EXPECT_NEAR(find_attribute(world.at(1).attributes, "position")->covariance()(0, 0), 1e-5, 1e-15);
  EXPECT_EQ(world.status().observations, 1000);
}

TEST(WorldAssociation, KeepsAStillSceneAtAnyOriginScaleAndRate) {
  for (const auto [start, origin, deviation, step] : {std::array{0.0, 0.0, 0.1, 0.01},
                                                      {1.8e9, 5e6, 0.1, 0.01},
                                                      {1.8e9, 5e6, 0.005, 0.3},
                                                      {-50.0, -3.0, 10.0, 1.0}}) {
    LoggedWorld world;
    Noise noise;
    for (int i = 0; i < 8000; ++i) {
      const int thing = noise.below(25);
      world.feed(seen(start + i * step,
                      origin + deviation * (thing % 5) * 12 + noise.normal(deviation),
                      origin + deviation * std::floor(thing / 5.0) * 12 + noise.normal(deviation),
                      "", deviation));
    }
    ASSERT_EQ(world.count(), 25) << deviation;
    double squared = 0;
    for (const Representative& thing : world.scene().representatives) {
      const Eigen::Array2d cells = (mean_of(thing).array() - origin) / (12 * deviation);
      squared += (12 * (cells - cells.round())).square().sum() / 50;
    }
    // In deviations. The mean of 320 observations would have 0.056, but at 5 mm the default
    // drift has the filter forget down to 0.29.
    EXPECT_LT(std::sqrt(squared), deviation < 0.01 ? 0.35 : 0.2) << deviation;
  }
}

TEST(WorldAssociation, FollowsWhatStartsToMoveAndStopsAgain) {
  for (const double deviation : {0.1, 0.03, 0.01}) {
    LoggedWorld world;
    Noise noise;
    const auto observe = [&](int i) {
      const double x = std::clamp(0.1 * (i - 30), 0.0, 6.0);
      world.feed(
          seen(0.1 * i, x + noise.normal(deviation), noise.normal(deviation), "", deviation));
    };
    for (int i = 0; i < 85; ++i) observe(i);
    ASSERT_THAT(world.ids(), ElementsAre(1)) << deviation;
    EXPECT_NEAR(mean_of(world.at(1), "velocity").x(), 1, 0.5);
    for (int i = 85; i < 160; ++i) observe(i);
    ASSERT_THAT(world.ids(), ElementsAre(1)) << deviation;
    EXPECT_NEAR(mean_of(world.at(1)).x(), 6, deviation);
    EXPECT_EQ(find_attribute(world.at(1).attributes, "velocity"), nullptr);
  }
}

constexpr const char* with_slow_trails = "motion: [{slow_trails: true}]";

TEST(WorldAssociation, KeepsTheRowThatASensorPassesAndPassesAgain) {
  Noise noise;
  for (const int looks : {1, 2, 5}) {
    for (const auto& [gap, beat] : {std::pair{0.5, 0.5}, {0.5, 1.0}, {1.0, 1.0}}) {
      LoggedWorld world;
      for (int i = 0; i < 24; ++i) {
        const double x = gap * std::min(i, 23 - i);
        for (int look = 0; look < looks; ++look) {
          world.feed(
              seen(beat * i + 0.05 * look, x + noise.normal(0.02), noise.normal(0.02), red, 0.02));
        }
      }
      EXPECT_EQ(world.count(), 12) << looks << " looks, " << gap << " m, " << beat << " s";
    }
  }
}

TEST(WorldAssociation, FollowsASlowTrailIfAskedTo) {
  Noise noise;
  for (const double deviation : {0.1, 0.03, 0.01}) {
    for (const double step : {0.5, 1.0}) {
      for (const double speed : {0.5, 1.0, 1.4}) {
        if (speed * step < 7 * deviation) continue;  // such steps may leave a stray behind
        // It stands, walks on a circle of 4 m past something blue, and stands again.
        LoggedWorld world(with_slow_trails);
        for (int i = 0; i < 60; ++i) {
          const double angle = speed * step * std::clamp(i - 10, 0, 40) / 4;
          world.feed(seen(step * i, 5, 1, blue));
          world.feed(seen(step * i, 4 * std::cos(angle) + noise.normal(deviation),
                          4 * std::sin(angle) + noise.normal(deviation), red, deviation));
        }
        EXPECT_THAT(world.ids(), ElementsAre(1, 2))
            << deviation << " m, " << step << " s, " << speed;
      }
    }
  }
}

TEST(WorldAssociation, ASlowRowStaysARowIfItsThingsDifferOrCannotMove) {
  LoggedWorld different(with_slow_trails);
  LoggedWorld fixed("motion: [{slow_trails: true, start_rate: 0}]");
  LoggedWorld far_apart(with_slow_trails);
  for (int i = 0; i < 20; ++i) {
    different.feed(seen(i, i, 0, i % 2 == 0 ? red : blue));
    fixed.feed(seen(i, i, 0));
    far_apart.feed(seen(i, 2.5 * i, 0));
  }
  for (const LoggedWorld* world : {&different, &fixed, &far_apart}) EXPECT_EQ(world->count(), 20);
}

TEST(WorldAssociation, WhatIsHiddenInAHandGoesWithIt) {
  LoggedWorld world("motion: [{type: hand, mobile: true, acceleration: 4}]");
  const auto along = [](int frame) { return 0.1 * std::min(frame, 20); };
  for (int i = 0; i < 35; ++i) {
    std::vector<std::string> found = {detection(along(i), 0.1, R"(, "type": "hand")", 0.01)};
    if (i < 16) found.push_back(detection(along(i), 0, R"(, "type": "cup")", 0.01));
    const std::string hidden = R"(, "hidden": [{"min": [1.55, -9], "max": [9, 9]}])";
    world.feed(scan(0.1 * i, found, std::string(whole_room) + hidden));
    // On its own course it would end 1.4 m off.
    ASSERT_NEAR(mean_of(World::load(world.save()).find({2}).value()).x(), along(i), 0.1) << i;
  }
  EXPECT_THAT(world.ids(R"({"region": {"centre": [2, 0], "radius": 0.3}})"), ElementsAre(1, 2));
  EXPECT_NEAR(mean_of(world.find({2}, 1.85).value()).x(), 1.8, 0.1);
}

TEST(WorldAssociation, TwoNeighboursSeenInTurnAreNoMover) {
  LoggedWorld world;
  for (int i = 0; i < 100; ++i) world.feed(seen(0.1 * i, 0.15 * (i % 2), 0, "", 0.005));
  EXPECT_THAT(world.news(), ElementsAre("created 1", "created 2"));
}

TEST(WorldAssociation, AGridSeenRowByRowIsNoMover) {
  for (const double spacing : {0.2, 0.5, 1.0}) {
    for (const double step : {0.001, 0.01}) {
      LoggedWorld world;
      for (int i = 0; i < 900; ++i) {
        const int row = i / 30;
        world.feed(seen(step * i, spacing * (i % 30), spacing * row, "", 0.01));
      }
      EXPECT_EQ(world.count(), 900) << spacing << " m, " << step << " s";
    }
  }
}

TEST(WorldAssociation, NeighboursThatNoiseBringsCloseDoNotSwallowTheirRow) {
  for (const double step : {0.01, 0.1, 1.0}) {
    LoggedWorld world;
    Noise noise;
    for (int i = 0; i < 1800; ++i) {
      const int row = i % 900 / 30;
      world.feed(seen(step * i, i % 30 + noise.normal(0.1), row + noise.normal(0.1), red));
    }
    EXPECT_NEAR(world.count(), 900, 30) << step << " s";
  }
}

TEST(WorldAssociation, FollowsAHandThatItsTypeMakesMobile) {
  LoggedWorld world("motion: [{type: hand, mobile: true, acceleration: 4}]");
  Noise noise;
  for (int i = 0; i < 600; ++i) {
    const double time = i / 15.0;
    world.feed(seen(time, 0.5 * std::sin(3 * time) + noise.normal(0.005),
                    0.3 * std::cos(2 * time) + noise.normal(0.005), R"(, "class": "hand")", 0.005));
  }
  EXPECT_THAT(world.news(), ElementsAre("created 1", "classified 1 hand"));
}

TEST(WorldAssociation, PredictsFromAnObservedVelocity) {
  LoggedWorld world;
  for (int i = 0; i < 5; ++i) {
    world.feed(seen(i, 3.0 * i, 0, R"(, "velocity": {"mean": [3, 0], "deviation": 0.1})"));
  }
  ASSERT_THAT(world.ids(), ElementsAre(1));
  EXPECT_NEAR(mean_of(*world.find({1}, 5.0)).x(), 15, 0.05);
}

TEST(WorldAssociation, AnEntityGivesOneDetectionInAScan) {
  LoggedWorld world;
  for (int i = 0; i < 50; ++i) {
    EXPECT_THAT(world.feed(scan(0.1 * i, {detection(0, 0), detection(0.1, 0)})), ElementsAre(1, 2));
  }
  EXPECT_THAT(world.news(), ElementsAre("created 1", "created 2"));
}

TEST(WorldAssociation, ColourDecidesWherePositionMisleads) {
  LoggedWorld world;
  world.feed(scan(0, {detection(0, 0, red), detection(0.2, 0, blue)}));
  EXPECT_THAT(world.feed(scan(1, {detection(0.08, 0, blue), detection(0.12, 0, red)})),
              ElementsAre(2, 1));
  EXPECT_THAT(world.feed(seen(2, 0.13, 0, red)), ElementsAre(1));
}

TEST(WorldAssociation, TracksPeopleInClutter) {
  LoggedWorld world("motion: [{mobile: true}]\nsensors: {default: {clutter: 0.025}}");
  Noise noise;
  for (int i = 0; i < 300; ++i) {
    std::vector<std::string> detections;
    for (int person = 0; person < 3; ++person) {
      const double angle = 0.02 * i + person * 2 * std::numbers::pi / 3;
      if (noise.uniform() > 0.9) continue;
      detections.push_back(detection(5 * std::cos(angle) + noise.normal(0.1),
                                     5 * std::sin(angle) + noise.normal(0.1)));
    }
    for (int k = 0; k < 10; ++k) {
      detections.push_back(detection(noise.uniform(20) - 10, noise.uniform(20) - 10));
    }
    world.feed(scan(0.1 * i, detections));
  }
  int lasting = 0;
  for (const Representative& each : world.scene().representatives)
    lasting += each.observations > 240;
  EXPECT_EQ(lasting, 3);
  EXPECT_LE(world.count(), 4);
}

TEST(WorldAssociation, ClutterThatLooksRealStaysOutsideTheScene) {
  LoggedWorld world("sensors: {default: {clutter: 0.1}}");
  Noise noise;
  const char* cup = R"(, "colour": "red", "size": {"mean": [0.08, 0.1], "deviation": 0.005})";
  for (int i = 0; i < 300; ++i) {
    std::vector<std::string> detections = {
        detection(noise.normal(0.03), noise.normal(0.03), cup, 0.03)};
    for (int k = 0; k < 10; ++k) {
      detections.push_back(detection(noise.uniform(10) - 5, noise.uniform(10) - 5, cup, 0.03));
    }
    world.feed(scan(0.1 * i, detections));
  }
  EXPECT_GT(world.at(1).observations, 290);
  // Of 3,000 false detections.
  EXPECT_LT(std::ranges::count(world.events, WorldEventKind::created, &WorldEvent::kind), 15);
}

TEST(WorldAssociation, ANameSettlesIt) {
  LoggedWorld world;
  world.feed(seen(0, 0, 0));
  EXPECT_THAT(world.feed(named(1, "key", 0, 0)), ElementsAre(1));
  EXPECT_THAT(world.feed(named(2, "coin", 0, 0)), ElementsAre(2));
  EXPECT_THAT(world.feed(named(3, "key", 500, 0)), ElementsAre(1));
  EXPECT_EQ(mean_of(*world.find({.name = "key"})), Eigen::Vector2d(500, 0));
  world.feed(R"({"time": 4, "entity": 2, "attributes": {"mass": 0.01}})");
  EXPECT_EQ(mean_of(world.at(2), "mass")[0], 0.01);
}

TEST(WorldAssociation, ARepresentativeStartsBlankAndGainsAttributes) {
  LoggedWorld world;
  world.feed(R"({"time": 0, "entity": "alarm", "attributes": {}})");
  EXPECT_THAT(world.at(1).attributes, IsEmpty());
  world.feed(R"({"time": 1, "entity": "alarm", "attributes": {"sound": "bell"}})");
  world.feed(named(2, "alarm", 3, 4));
  EXPECT_EQ(world.at(1).attributes.size(), 2);
}

TEST(WorldAssociation, AnObservationWithoutAPositionGoesWhereThatIsClear) {
  LoggedWorld world;
  world.feed(scan(0, {detection(0, 0, red), detection(2, 0, blue), detection(4, 0, blue)}));
  EXPECT_THAT(world.feed(R"({"time": 1, "attributes": {"colour": "red", "mass": 2}})"),
              ElementsAre(1));
  for (int i = 0; i < 20; ++i) {
    EXPECT_THAT(world.feed(R"({"time": 2, "attributes": {"sound": {"bell": 0.7}}})"),
                ElementsAre(4));
  }
  EXPECT_THAT(world.feed(R"({"time": 3, "attributes": {"colour": "blue"}})"), ElementsAre(5));
}

TEST(WorldAssociation, APositionMayHaveSeveralModes) {
  LoggedWorld world;
  world.feed(R"({"time": 0, "attributes": {"position": {"means": [[-3, 0], [3, 0]], )"
             R"("covariances": [[[0.04, 0], [0, 0.04]], [[0.04, 0], [0, 0.04]]]}}})");
  EXPECT_EQ(find_attribute(world.at(1).attributes, "position")->kind(), BeliefKind::mixture);
  EXPECT_THAT(world.feed(seen(1, 0, 0)), ElementsAre(2));
  EXPECT_THAT(world.feed(seen(2, 3.1, 0)), ElementsAre(1));
  EXPECT_NEAR(mean_of(world.at(1)).x(), 3.08, 1e-6);
}

TEST(WorldAssociation, LateObservationsCountAsIfOnTime) {
  const auto run = [](bool late) {
    LoggedWorld world("motion: [{mobile: true, acceleration: 0.3}]");
    Noise noise;
    std::vector<std::string> lines;
    lines.reserve(100);
    for (int i = 0; i < 100; ++i) {
      lines.push_back(seen(0.1 * i, 0.15 * i + noise.normal(0.02), noise.normal(0.02), "", 0.02));
    }
    for (int i = 10; late && i < 95; i += 5) std::rotate(&lines[i], &lines[i + 1], &lines[i + 5]);
    for (const std::string& line : lines) world.feed(line);
    EXPECT_THAT(world.news(), ElementsAre("created 1"));
    return mean_of(world.at(1));
  };
  // A late one is 0.6 m behind.
  EXPECT_LT((run(true) - run(false)).norm(), 0.005);
}

TEST(WorldAssociation, MergesADuplicate) {
  LoggedWorld world;
  Noise noise;
  world.feed(seen(0, 0, 0));
  world.feed(seen(1, 0.65, 0, R"(, "mass": 2)"));
  for (int i = 2; i < 100; ++i) world.feed(seen(i, 0.15 + noise.normal(0.1), noise.normal(0.1)));
  EXPECT_THAT(world.news(), ElementsAre("created 1", "created 2", "deleted 2 merged"));
  EXPECT_EQ(world.at(1).observations, 100);
  EXPECT_EQ(mean_of(world.at(1), "mass")[0], 2);
}

TEST(WorldAssociation, WhatOneScanSawApartIsNeverMerged) {
  LoggedWorld world;
  world.feed(scan(0, {detection(0, 0, "", 0.002), detection(0.03, 0, "", 0.002)}));
  for (int i = 1; i < 600; ++i) world.feed(seen(i, 0, 0, "", 0.002));
  EXPECT_THAT(world.ids(), ElementsAre(1, 2));
}

TEST(WorldAssociation, TheIndexFindsWhatALoopFinds) {
  LoggedWorld world;
  Noise noise;
  for (int i = 0; i < 2000; ++i) {
    const std::string thing = detection(noise.uniform(200) - 100, noise.uniform(200) - 100, "",
                                        std::pow(10, noise.uniform(4) - 3));
    world.feed(stamped(0.01 * i, thing, fmt::format(R"(, "entity": "{}")", noise.below(700))));
  }
  const Scene all = world.scene();
  for (int i = 0; i < 40; ++i) {
    const Eigen::Vector2d centre(noise.uniform(200) - 100, noise.uniform(200) - 100);
    const double radius = std::pow(10, noise.uniform(1.8));
    std::vector<std::int64_t> inside;
    for (const Representative& each : all.representatives) {
      if ((mean_of(each) - centre).norm() <= radius) inside.push_back(each.id);
    }
    EXPECT_EQ(ids_of(world.scene({.region = SceneRegion::sphere(centre, radius)})), inside);
  }
}

}  // namespace
}  // namespace credent::test
