#include "credent/world/assessment.hpp"

#include <gtest/gtest.h>

#include <cmath>

#include "credent/world/fusion.hpp"
#include "tests/support/rejection.hpp"
#include "tests/world/sample_beliefs.hpp"

namespace credent {
namespace {

struct BinnedRow {
  double lower, upper, mean, quantum;
  double max_entropy, entropy, information, bestimmtheit;
};

/// The deviation is one quantum, and a sixth attribute has a single bin.
double mean_bestimmtheit(const std::vector<BinnedRow>& rows, BinConvention convention) {
  double sum = assess(Belief::gaussian(0.02, 0.01),
                      {.lower = {0}, .upper = {0.1}, .quantum = {0.1}}, convention)
                   .bestimmtheit;
  EXPECT_EQ(sum, 1);
  for (const BinnedRow& row : rows) {
    const BeliefAssessment found =
        assess(Belief::gaussian(row.mean, row.quantum * row.quantum),
               {.lower = {row.lower}, .upper = {row.upper}, .quantum = {row.quantum}}, convention);
    EXPECT_NEAR(found.max_entropy, row.max_entropy, 1e-4);
    EXPECT_NEAR(found.entropy, row.entropy, 1e-4);
    EXPECT_NEAR(found.information, row.information, 1e-4);
    EXPECT_NEAR(found.bestimmtheit, row.bestimmtheit, 1e-4);
    sum += found.bestimmtheit;
  }
  return sum / 6;
}

TEST(Bestimmtheit, ReproducesBelkinsTable45) {
  EXPECT_NEAR(mean_bestimmtheit({{0, 0.8, 0.02, 0.05, 2.7726, 0.8763, 0.9410, 0.6840},
                                 {0, 0.48, 0.05, 0.09, 1.7426, 0.9339, 0.2559, 0.4641},
                                 {0.01, 0.8, 0.18, 0.05, 2.7713, 1.4562, 1.3028, 0.4745},
                                 {0.01, 1.5, 0.08, 0.05, 3.4005, 1.2278, 1.8926, 0.6389},
                                 {0.01, 0.48, 0.10, 0.05, 2.2797, 1.3299, 0.8303, 0.4166}},
                                BinConvention::truncated),
              0.613, 5e-4);
}

TEST(Bestimmtheit, MatchesTheRenormalisedTable) {
  EXPECT_NEAR(mean_bestimmtheit({{0, 0.8, 0.02, 0.05, std::log(16), 0.9145, 1.8581, 0.6702},
                                 {0, 0.48, 0.05, 0.09, std::log(6), 0.9725, 0.7015, 0.4573},
                                 {0.01, 0.8, 0.18, 0.05, std::log(16), 1.4564, 1.3036, 0.4747},
                                 {0.01, 1.5, 0.10, 0.06, std::log(25), 1.2773, 1.9349, 0.6032},
                                 {0.01, 0.48, 0.08, 0.09, std::log(6), 1.0535, 0.5995, 0.4121}},
                                BinConvention::renormalised),
              0.603, 5e-4);
}

TEST(Bestimmtheit, ShortCutsAgreeWithASumOverEveryBin) {
  const AttributeScheme scheme{.lower = {0}, .upper = {20}, .quantum = {0.001}};
  for (const char* text :
       {R"({"mean": 10, "deviation": 0.001})", R"({"mean": 10, "deviation": 0.5})",
        R"({"mean": 1, "deviation": 3})", R"({"mean": 3.0003, "deviation": 0.0002})",
        R"({"mean": 5, "deviation": 1000})",
        R"({"means": [3, 3.5, 19], "covariances": [1e-6, 1, 4]})"}) {
    const Belief belief = parse_belief(text);
    const double total = probability_between(belief, 0, 0, 20);
    double entropy = 0;
    for (int bin = 0; bin < 20000; ++bin) {
      const double mass = probability_between(belief, 0, bin * 0.001, (bin + 1) * 0.001) / total;
      if (mass > 0) entropy -= mass * std::log(mass);
    }
    EXPECT_NEAR(assess(belief, scheme).entropy, entropy, 1e-4) << text;
  }
}

TEST(Bestimmtheit, WithoutASchemeFallsWithTheDeviationWhereverTheMeanIs) {
  double last = 1.01;
  for (double deviation = 1e-3; deviation < 2; deviation *= 2) {
    const double found = assess(Belief::gaussian(0, deviation * deviation)).bestimmtheit;
    EXPECT_LT(found, last);
    EXPECT_NEAR(assess(Belief::gaussian(1234.567, deviation * deviation)).bestimmtheit, found,
                1e-12);
    last = found;
  }
  EXPECT_EQ(assess(Belief::gaussian(0, 1e60)).bestimmtheit, 0);
  EXPECT_EQ(assess(Belief::gaussian(1e30, 1e-60)).bestimmtheit, 1);
  EXPECT_EQ(assess(Belief()).bestimmtheit, 0);
}

TEST(Bestimmtheit, CountsLabelsAndCases) {
  const AttributeScheme four{.labels = {"a", "b", "c", "d"}};
  EXPECT_EQ(assess(Belief::label("a"), four).bestimmtheit, 1);
  EXPECT_NEAR(assess(parse_belief(R"({"a": 0.5, "b": 0.5})"), four).bestimmtheit, 0.5, 1e-12);
  EXPECT_NEAR(assess(parse_belief(R"({"a": 0.25})"), four).bestimmtheit, 0, 1e-12);
  EXPECT_NEAR(assess(parse_belief(R"({"true": 0.5})")).bestimmtheit, 0, 1e-12);
  const Belief near = Belief::gaussian(0, 0.01);
  const Belief joint = Belief::joint({{"a", 0.5}, {"b", 0.5}}, {near, Belief::gaussian(9, 0.01)});
  EXPECT_NEAR(assess(joint).entropy, std::log(2) + assess(near).entropy, 1e-12);
  // 2000 draws, smoothed cell by cell.
  EXPECT_NEAR(assess(test::particles_around({0, 9}, 0.1, 2000)).entropy, assess(joint).entropy,
              0.1);
}

TEST(Bestimmtheit, AMinimumStopsOtherAttributesFromMakingUpForOne) {
  const Attributes cup = {{"colour", Belief::label("red")}, {"type", Belief::label("cup")}};
  EXPECT_EQ(assess(cup).bestimmtheit, 1);
  Task task{{{"colour", 6}, {"type", 3}, {"position", 1}}, 0.8};
  EXPECT_NEAR(assess(cup, {}, task).bestimmtheit, 0.9, 1e-12);
  EXPECT_TRUE(assess(cup, {}, task).sufficient);
  task.demands[2].minimum = 0.5;
  EXPECT_FALSE(assess(cup, {}, task).sufficient);
  EXPECT_FALSE(assess(cup, {}, task).attributes[2].observed);
  EXPECT_REJECTED(assess(cup, {}, {{{"a"}, {"a"}}}), "twice");
  EXPECT_REJECTED(assess(cup, {}, {{{"a", 0}}}), "every weight");
}

TEST(Bestimmtheit, RanksWhatIsBelowItsMinimumFirstAndThenByGain) {
  const Task task{{{"colour", 9}, {"type", 1, 0.9}}};
  const Belief vague = parse_belief(R"({"a": 0.5, "b": 0.5})");
  const Belief sure = Belief::label("a");
  const std::vector<GroupMember> members = {
      {1, 1, assess({{"colour", vague}, {"type", vague}}, {}, task)},
      {2, 3, assess({{"type", sure}}, {}, task)}};
  const GroupAssessment group = assess(members);
  EXPECT_NEAR(group.bestimmtheit, 0.25 * 0.75 + 0.75 * 0.1, 1e-12);
  EXPECT_FALSE(group.sufficient);
  ASSERT_EQ(group.next.size(), 3);
  EXPECT_EQ(group.next[0].attribute, "type");
  EXPECT_NEAR(group.next[0].shortfall, 0.15, 1e-12);
  EXPECT_EQ(group.next[1].id, 2);
  EXPECT_NEAR(group.next[1].gain, 0.75 * 0.9, 1e-12);
  EXPECT_EQ(assess(members, 1).next.size(), 1);
}

}  // namespace
}  // namespace credent
