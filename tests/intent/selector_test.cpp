#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <random>

#include "credent/core/error.hpp"
#include "credent/intent/selection.hpp"
#include "tests/intent/planted.hpp"

namespace credent {
namespace {

using test::Planted;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;
using Vector = Eigen::ArrayXd;

constexpr SelectionOptions forced{.mode = SelectionMode::on};

/// The cheapest cost over all sequences, straight from the definitions.
struct SubmodelEnumeration {
  Eigen::MatrixXd successors;
  SelectionOptions options;
  std::vector<Submodel> submodels;

  static double entropy(const Vector& p) {
    return -(p > 0).select(p * p.log() / std::log(2.0), 0).sum();
  }

  [[nodiscard]] double cheapest(const Vector& p_before, const Vector& q_before, int previous,
                                int steps) const {
    if (steps == 0) return 0;
    const Vector p = successors * p_before.matrix();
    double best = std::numeric_limits<double>::infinity();
    for (int m = 0; m < std::ssize(submodels); ++m) {
      Vector inside = Vector::Zero(p.size());
      for (const int state : submodels[m].states) inside[state] = 1;
      Vector q = (successors * q_before.matrix()).array() * inside;
      q /= q.sum();
      double cost = options.model_cost * submodels[m].work +
                    (previous >= 0 && previous != m ? options.switch_penalty : 0);
      if (options.criterion == SelectionCriterion::total_variation) {
        cost += (p - q).abs().sum() / 2;
      } else if (options.criterion == SelectionCriterion::jensen_shannon) {
        cost += entropy((p + q) / 2) - (entropy(p) + entropy(q)) / 2;
      } else {
        for (int i = 0; i < p.size(); ++i) {
          const Vector row = successors.col(i);
          cost += p_before[i] * (row - row * inside / (row * inside).sum()).abs().sum() / 2;
        }
      }
      best = std::min(best, cost + cheapest(p, q, m, steps - 1));
    }
    return best;
  }
};

std::vector<double> certain_of(int state) {
  std::vector<double> belief(12);
  belief[state] = 1;
  return belief;
}

TEST(SubmodelSelector, MatchesEnumerationUnderEveryCriterion) {
  std::mt19937 random(8);
  std::uniform_real_distribution<double> uniform;
  for (int seed = 0; seed < 300; ++seed) {
    const Planted planted{.stay = 0.6, .leave = 0.01 + 0.2 * uniform(random), .seed = seed};
    const SelectionOptions options{.mode = SelectionMode::on,
                                   .criterion = static_cast<SelectionCriterion>(seed % 3),
                                   .look_ahead = 1 + seed % 4,
                                   .switch_penalty = 0.2 * uniform(random),
                                   .model_cost = uniform(random),
                                   .budget = 0.35 + 0.3 * uniform(random)};
    SubmodelSelector selector(planted.network(), options);
    Vector belief = Vector::NullaryExpr(12, [&] { return std::pow(uniform(random), 12); });
    belief /= belief.sum();
    const int previous = seed % (selector.full() + 2) - 1;
    const SubmodelEnumeration all{Eigen::MatrixXd::Map(planted.transitions().data(), 12, 12),
                                  options, selector.plan().submodels};
    // Both sum a few dozen terms of order one.
    EXPECT_NEAR(selector.choose({belief.data(), 12}, previous).cost,
                all.cheapest(belief, belief, previous, options.look_ahead), 1e-12)
        << seed;
  }
}

TEST(SubmodelSelector, FindsPlantedSituationsWithTheirSensors) {
  for (int seed = 0; seed < 20; ++seed) {
    const SubmodelSelector selector(Planted{.seed = seed}.network(), forced);
    ASSERT_EQ(selector.full(), 3);
    for (int s = 0; s < 3; ++s) {
      EXPECT_THAT(selector.plan().submodels[s].states, ElementsAre(s, s + 3, s + 6, s + 9));
      EXPECT_TRUE(selector.evaluated(s)[0]);
      for (int node = 1; node < 73; ++node) {
        EXPECT_EQ(selector.evaluated(s)[node] != 0, (node - 1) / 2 % 3 == s);
      }
    }
  }
}

TEST(SubmodelSelector, SpendsSpareBudgetOnLikelySuccessors) {
  const SubmodelSelector selector(Planted().network(), {.mode = SelectionMode::on, .budget = 0.55});
  ASSERT_EQ(selector.full(), 3);
  for (int s = 0; s < 3; ++s) {
    EXPECT_EQ(selector.plan().submodels[s].states.size(), 5U);
    EXPECT_LE(selector.plan().submodels[s].work, 0.55);
  }
}

TEST(SubmodelSelector, TakesTheLikelySituationOrInDoubtTheFullModel) {
  SubmodelSelector selector(Planted().network(), forced);
  EXPECT_THAT(selector.choose(certain_of(4), -1).submodels, ElementsAre(1, 1));
  EXPECT_EQ(selector.choose(std::vector<double>(12, 1.0 / 12), 1).submodels[0], selector.full());
  EXPECT_FALSE(selector.doubts(certain_of(4), 1));
  EXPECT_TRUE(selector.doubts(certain_of(5), 1));

  SubmodelSelector stubborn(Planted().network(), {.mode = SelectionMode::on, .switch_penalty = 5});
  EXPECT_EQ(stubborn.choose(certain_of(4), 0).submodels[0], 0);
  SubmodelSelector lavish(Planted().network(), {.mode = SelectionMode::on, .model_cost = 0});
  EXPECT_EQ(lavish.choose(certain_of(4), -1).submodels[0], lavish.full());
}

TEST(SubmodelSelector, CountsMissingSensorsOfGivenSituationsInTheHmmDistance) {
  const Network plain = Planted().network();
  NetworkSettings settings = plain.settings();
  settings.situations = {{"blind", {0, 3, 6, 9}, {0}}, {"seeing", {0, 3, 6, 9}}};
  const Network network = plain.with_settings(settings);
  SubmodelSelector by_belief(network, forced);
  EXPECT_EQ(std::ranges::count(by_belief.evaluated(0), 1), 3);
  EXPECT_EQ(by_belief.plan().submodels[by_belief.choose(certain_of(3), -1).submodels[0]].name,
            "blind");
  SubmodelSelector by_bound(
      network, {.mode = SelectionMode::on, .criterion = SelectionCriterion::hmm_distance});
  EXPECT_EQ(by_bound.choose(certain_of(3), -1).submodels[0], 1);
}

TEST(SubmodelSelector, SearchesALongHorizonAlikeOnThreads) {
  Executor executor(2);
  SubmodelSelector serial(Planted().network(), {.mode = SelectionMode::on, .look_ahead = 11});
  SubmodelSelector parallel = serial;
  const SubmodelChoice choice = serial.choose(certain_of(2), 0);
  EXPECT_TRUE(
      std::ranges::equal(choice.submodels, parallel.choose(certain_of(2), 0, &executor).submodels));
  // The tree has 1.4 million inner nodes.
  EXPECT_LT(choice.expansions, 2000);
}

TEST(SubmodelSelector, IsOnByDefaultOnlyForLargeNetworksWithSituations) {
  EXPECT_TRUE(SubmodelSelector(Planted{.actions_per_intention = 2000}.network()).plan().active);
  EXPECT_EQ(SubmodelSelector(Planted().network()).plan().reason, "the network is small");
  // Eight of the eleven other intentions lie outside, so that none is preferred.
  const Planted unstructured{.actions_per_intention = 2000, .leave = 0.15 * 8 / 11};
  const SubmodelSelector selector(unstructured.network());
  EXPECT_FALSE(selector.plan().active);
  EXPECT_EQ(selector.plan().reason, "the intentions do not keep to situations");
}

TEST(SubmodelSelector, SaysWhyItCannotSelect) {
  const auto refuses = [](const Network& network, const SelectionOptions& options,
                          const char* cause) {
    EXPECT_THAT([&] { const SubmodelSelector selector(network, options); },
                ThrowsMessage<InvalidArgument>(HasSubstr(cause)));
  };
  const Network network = Planted().network();
  refuses(network, {.look_ahead = 0}, "look-ahead");
  refuses(network, {.switch_penalty = -1}, "switch penalty");
  refuses(network, {.model_cost = std::nan("")}, "model cost");
  refuses(network, {.budget = 2}, "budget");
  refuses(network, {.mode = SelectionMode::on, .look_ahead = 16}, "too many");
  refuses(network, {.mode = SelectionMode::on, .situations = SituationSource::given},
          "no situations");
  refuses(network.with_settings({}), forced, "no target");
  refuses(Planted{.actions_per_intention = 0}.network(), forced, "no tree of sensors");
}

}  // namespace
}  // namespace credent
