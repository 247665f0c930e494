#include "tests/world/concept_fixtures.hpp"

namespace credent::test {
namespace {

using ::testing::ElementsAre;

class ConceptLearning : public ::testing::Test {
 protected:
  Match offer(const Attributes& attributes) {
    Match found = match(concept_context(), base_, attributes);
    learner_.offer(++things_, attributes, found);
    return found;
  }
  std::vector<LearnedConcept> learn() { return learner_.learn(concept_context(), base_); }

  ConceptBase base_;
  ConceptLearner learner_;
  std::int64_t things_ = 0;
  std::mt19937_64 random_{1};
};

TEST_F(ConceptLearning, FindsTheKindsAmongStrays) {
  const Eigen::Vector3d kinds[] = {{100, 100, 20}, {30, 30, 200}, {250, 60, 60}};
  for (int i = 0; i < 18; ++i) {
    EXPECT_EQ(offer(measured_size(random_, kinds[i % 3], 2)).outcome, MatchOutcome::unknown);
  }
  offer(measured_size(random_, {300, 300, 300}, 2));
  offer(measured_size(random_, {20, 250, 130}, 2));
  ASSERT_TRUE(learner_.due());
  const std::vector<LearnedConcept> learned = learn();
  ASSERT_EQ(learned.size(), 3);
  for (const LearnedConcept& each : learned) {
    EXPECT_EQ(each.members.size(), 6);
    EXPECT_GT(each.saving, 0);
    for (const std::int64_t member : each.members) EXPECT_EQ(member % 3, each.members[0] % 3);
    EXPECT_EQ(offer(measured_size(random_, kinds[(each.members[0] - 1) % 3], 2)).id, each.id);
  }
  EXPECT_EQ(learner_.examples(), 2);
  EXPECT_FALSE(learner_.due());
  EXPECT_TRUE(learn().empty());
}

TEST_F(ConceptLearning, LearnsNothingFromThingsWithNothingInCommon) {
  std::uniform_real_distribution<double> side(10, 400);
  for (int i = 0; i < 60; ++i) {
    offer(measured_size(random_, {side(random_), side(random_), side(random_)}, 2));
  }
  EXPECT_TRUE(learn().empty());
}

TEST_F(ConceptLearning, PlacesAConceptBelowThatOfItsDummy) {
  base_ = kitchen_concepts();
  const auto stein = [](double height) {
    return thing(R"({"shape": "cylinder", "handle": true, "radius": 0.042, "colour": "grey",
                     "position": [1, 2], "height": )" +
                 std::to_string(height) + "}");
  };
  for (const double height : {0.171, 0.175, 0.168}) EXPECT_EQ(offer(stein(height)).id, "cup");
  const std::vector<LearnedConcept> learned = learn();
  ASSERT_EQ(learned.size(), 1);
  EXPECT_THAT(learned[0].members, ElementsAre(1, 2, 3));
  EXPECT_THAT(base_.ancestors("learned-1", "is_a"), ElementsAre("cup", "vessel"));
  EXPECT_EQ(find_attribute(base_.at("learned-1").attributes, "position"), nullptr);
  EXPECT_EQ(offer(stein(0.173)).id, "learned-1");
}

TEST_F(ConceptLearning, AsksMoreOfACostlierConcept) {
  learner_ = ConceptLearner({.concept_weight = 5});
  for (int i = 0; i < 3; ++i) offer(measured_size(random_, {100, 50, 20}, 2));
  EXPECT_TRUE(learn().empty());
  for (int i = 0; i < 12; ++i) offer(measured_size(random_, {100, 50, 20}, 2));
  EXPECT_EQ(learn().size(), 1);
  EXPECT_REJECTED(ConceptLearner({.min_examples = 1}), "min_examples");
}

TEST_F(ConceptLearning, KeepsTheLatestExamplesAndGoesOnFromASavedState) {
  learner_ = ConceptLearner({.max_examples = 5});
  for (int i = 0; i < 9; ++i) offer(measured_size(random_, {100, 50, 20}, 2));
  learner_.forget(6);
  std::string bytes;
  StateWriter writer(bytes);
  learner_.save(writer);
  ConceptLearner restored({.max_examples = 5});
  StateReader reader(bytes);
  restored.load(reader);
  ConceptBase other;
  EXPECT_TRUE(restored.due());
  EXPECT_THAT(restored.learn(concept_context(), other).at(0).members, ElementsAre(5, 7, 8, 9));
  learn();
  EXPECT_EQ(other.concepts(), base_.concepts());
}

}  // namespace
}  // namespace credent::test
