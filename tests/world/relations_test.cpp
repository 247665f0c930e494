#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "credent/core/error.hpp"
#include "tests/world/staged_scene.hpp"

namespace credent {
namespace {

using test::StagedScene;

const std::string geometry_rules = R"(
relations:
  on: {geometry: on, network: space, unique: true}
  above: {geometry: above, network: space}
  inside: {geometry: inside, object: box}
  near: {geometry: near, distance: 0.3}
  holds: {lifetime: 2}
  owns: {fuse: true}
)";

TEST(Relations, FollowFromBoxes) {
  StagedScene scene(geometry_rules);
  scene.put(1, "table", {0, 0, 0.4}, {1.2, 0.8, 0.8});
  scene.put(2, "cup", {0.5, 0, 0.85}, {0.1, 0.1, 0.1});
  scene.put(3, "lamp", {0, 0, 2}, {0.3, 0.3, 0.2});
  scene.put(4, "box", {5, 0, 0.2}, {0.4, 0.4, 0.4});
  scene.put(5, "ball", {5, 0.1, 0.1}, {0.1, 0.1, 0.1});
  scene.advance(1);
  std::string found;
  for (const SceneRelation& r : scene.relations.find()) {
    found += std::to_string(r.subject) + r.type + std::to_string(r.object) + " ";
    EXPECT_TRUE(r.derived);
  }
  EXPECT_EQ(found, "2above1 3above1 5inside4 1near2 4near5 2on1 ");
  EXPECT_EQ(scene.relations.find({.network = "space"}).size(), 3);
  EXPECT_EQ(scene.relations.find({.type = "near", .subject = 2}).at(0).object, 1);
  EXPECT_EQ(scene.relations.find({.entity = 2}).size(), 3);

  scene.put(1, "table", {0, 9, 0.4}, {1.2, 0.8, 0.8});
  scene.remove(4);
  scene.advance(2);
  EXPECT_EQ(scene.relations.size(), 0);
}

TEST(Relations, ListPartsOnlySoManyLevelsDown) {
  RelationStore relations(std::vector<RelationType>{});
  for (int id = 2; id <= 100; ++id) relations.observe({"part_of", id, id - 1, 1, 0});
  EXPECT_EQ(relations.parts(1).size(), 32);
  EXPECT_EQ(relations.parts(90).size(), 10);
}

TEST(Relations, AreAsUncertainAsThePositions) {
  StagedScene scene(geometry_rules);
  // The gap is one joint deviation, 0.05, beyond the limit.
  scene.put(1, "cup", {0, 0, 0}, {0, 0, 0}, 0.03);
  scene.put(2, "cup", {0.35, 0, 0}, {0, 0, 0}, 0.04);
  scene.advance(0);
  EXPECT_NEAR(scene.relations.probability("near", 2, 1), 0.158655, 1e-6);
}

TEST(Relations, ReportsOverrideGeometryExpireAndFuse) {
  StagedScene scene(geometry_rules);
  RelationStore& relations = scene.relations;
  scene.put(1, "cup", {0, 0, 0});
  scene.put(2, "cup", {0.1, 0, 0});
  relations.observe({"near", 2, 1, 0.2, 1});
  relations.observe({"holds", 1, 2, 0.9, 1});
  relations.observe({"holds", 1, 2, 0.1, 0.5});
  relations.observe({"owns", 1, 2, 0.8, 1});
  relations.observe({"owns", 1, 2, 0.8, 1});
  relations.observe({"likes", 2, 1, 0.7, 1});
  scene.advance(2.9);
  EXPECT_EQ(relations.probability("near", 1, 2), 0.2);
  EXPECT_EQ(relations.probability("holds", 1, 2), 0.9);
  EXPECT_EQ(relations.probability("holds", 2, 1), 0);
  EXPECT_NEAR(relations.probability("owns", 1, 2), 16.0 / 17, 1e-12);
  EXPECT_EQ(relations.find({.network = "likes"}).size(), 1);
  scene.advance(3);
  EXPECT_EQ(relations.probability("holds", 1, 2), 0);
}

TEST(Relations, PartsHaveOneWholeAndNoCycles) {
  StagedScene scene;
  RelationStore& relations = scene.relations;
  scene.put(2, "arm", {0, 0, 1}, {0.2, 0.2, 0.2});
  scene.put(3, "hand", {1, 0, 1}, {0.2, 0.2, 0.2});
  relations.observe({"part_of", 2, 1, 0.9, 0});
  relations.observe({"part_of", 3, 2, 0.8, 0});
  ASSERT_EQ(relations.parts(1).size(), 2);
  EXPECT_NEAR(relations.parts(1)[1].probability, 0.72, 1e-12);
  EXPECT_TRUE(relations.assembly(scene, 1)->size.isApprox(Eigen::Vector3d(1.2, 0.2, 0.2)));

  const std::string before = relations.save();
  EXPECT_THROW(relations.observe({"part_of", 1, 3, 1, 1}), InvalidArgument);
  EXPECT_THROW(relations.observe({"new", 1, 1, 1, 1}), InvalidArgument);
  EXPECT_THROW(relations.observe({"new", 1, 2, NAN, 1}), InvalidArgument);
  EXPECT_EQ(relations.save(), before);

  relations.observe({"part_of", 3, 7, 0.9, 1});
  EXPECT_EQ(relations.whole(3), 7);
  EXPECT_NEAR(relations.probability("part_of", 3, 2), 0.1, 1e-12);
  relations.merge(7, 1);
  EXPECT_EQ(relations.whole(3), 1);
  EXPECT_TRUE(relations.find({.entity = 7, .min_probability = 0}).empty());
}

TEST(Relations, AreBounded) {
  RelationStore relations;
  for (int other = 2; other < 100; ++other) relations.observe({"saw", 1, other, 1, 1.0 * other});
  EXPECT_EQ(relations.size(), max_relations_per_subject);
  EXPECT_EQ(relations.objects("saw", 1).back().id, 99);
  for (int type = 2; type < max_relation_types; ++type) {
    relations.observe({std::to_string(type), 1, 2});
  }
  EXPECT_THROW(relations.observe({"one more", 1, 2}), InvalidArgument);
}

TEST(Relations, InACrowdAreThoseMadeAfreshAfterEveryChange) {
  const std::string rules = "relations: {near: {geometry: near, distance: 1, symmetric: false}}";
  std::mt19937 random(2);
  std::uniform_real_distribution<double> unit;
  StagedScene scene(rules);
  for (int step = 0; step < 300; ++step) {
    for (int change = 0; change <= step % 3; ++change) {
      const int id = 1 + static_cast<int>(random() % 70);
      Eigen::Vector3d position{2 * unit(random), 2 * unit(random), 0};
      if (scene.contains(id) && step % 4 != 0) {
        position = scene.things[id].placement.position + 0.02 * position;
      }
      scene.put(id, "cup", position, Eigen::Vector3d::Zero(), 0.05);
      if (step % 11 == 0) scene.remove(id);
    }
    scene.advance(step);
    StagedScene fresh(rules);
    fresh.things = scene.things;
    for (const auto& [id, thing] : fresh.things) fresh.changed.push_back(id);
    fresh.advance(step);
    ASSERT_EQ(scene.relations.size(), fresh.relations.size()) << step;
    for (const SceneRelation& r : fresh.relations.find({.min_probability = 0})) {
      ASSERT_NEAR(scene.relations.probability("near", r.subject, r.object), r.probability, 0.01);
    }
  }
  const auto full = std::ranges::count_if(scene.things, [&](const auto& thing) {
    return scene.relations.objects("near", thing.first).size() == max_relations_per_subject;
  });
  EXPECT_GT(full, 10);
  EXPECT_LT(full, std::ssize(scene.things) - 10);
}

TEST(Relations, KeptUpToDateEqualThoseMadeAfreshAndSurviveSaving) {
  std::mt19937 random(1);
  std::uniform_real_distribution<double> unit;
  StagedScene scene(geometry_rules);
  StagedScene reloaded(geometry_rules);
  for (int step = 0; step < 600; ++step) {
    const int id = 1 + static_cast<int>(random() % 40);
    const double side = id < 3 ? 6 : 0.5 * unit(random);
    const Eigen::Vector3d position{4 * unit(random) - 2, 4 * unit(random) - 2, 0.3 * unit(random)};
    for (StagedScene* each : {&scene, &reloaded}) {
      each->put(id, id % 3 == 0 ? "box" : "cup", position, {side, side, 0.1}, 0.05);
      if (step % 7 == 0) each->remove(id);
      each->advance(step);
    }
    if (step % 50 == 0) reloaded.relations.load(reloaded.relations.save());
  }
  EXPECT_EQ(scene.relations.save(), reloaded.relations.save());
  EXPECT_THROW(reloaded.relations.load(scene.relations.save().substr(0, 99)), InvalidArgument);

  StagedScene fresh(geometry_rules);
  fresh.things = scene.things;
  for (const auto& [id, thing] : fresh.things) fresh.changed.push_back(id);
  fresh.advance(600);
  const std::vector<SceneRelation> expected = fresh.relations.find({.min_probability = 0});
  ASSERT_GT(expected.size(), 50);
  EXPECT_EQ(scene.relations.size(), fresh.relations.size());
  for (const SceneRelation& r : expected) {
    // A change of less than 0.01 is not taken over.
    EXPECT_NEAR(scene.relations.probability(r.type, r.subject, r.object), r.probability, 0.01);
  }
}

}  // namespace
}  // namespace credent
