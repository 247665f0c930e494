#include <array>
#include <fstream>
#include <limits>

#include "tests/world/concept_fixtures.hpp"

namespace credent::test {
namespace {

const std::string a_mug = R"({"shape": "cylinder", "handle": true, "radius": 0.04, "height": 0.1})";

TEST(Matching, ReproducesBelkinsTable414) {
  constexpr double inf = std::numeric_limits<double>::infinity();
  // The attribute sets of table 4.10, and the value distances of table 4.11, by concept and thing.
  constexpr int described[] = {4, 5, 6};
  constexpr int observed[] = {5, 4, 5, 6};
  using Table = std::array<std::array<std::vector<double>, 4>, 3>;
  const Table kl = {
      {{{{inf, inf, .56}, {0, .13, .68, 37.93}, {0, inf, .92, 40.93}, {0, inf, .66, 50.3}}},
       {{{inf, .98, 3.79},
         {0, 1.85, 35.1, 39.8},
         {0, 1.49, .6, 37.8, 0},
         {0, 1.65, 12.88, 40.93, 0}}},
       {{{inf, inf, 98.3},
         {0, inf, 60.39, 48.85},
         {0, inf, 94.89, 41.45, 0},
         {0, -.02, 10.39, 37.82, 0, 0}}}}};
  const Table l2 = {
      {{{{2, .34, .47}, {0, .01, .61, .73}, {0, .48, .82, .87}, {0, .58, .61, 1.07}}},
       {{{2, .18, .56}, {0, .69, 2, .71}, {0, .3, .22, .8, 0}, {0, .4, 1.93, .95, 0}}},
       {{{2, .32, 1.52}, {0, .86, 1.82, .8}, {0, .23, 1.95, .84, 0}, {0, 0, .76, .91, 0, 0}}}}};
  constexpr double tanimoto_kl[3][4] = {
      {.6369, .1828, .4089, .4626}, {.6892, .4403, .1984, .3515}, {.8125, .5417, .3833, .1678}};
  constexpr double sorensen_l2[3][4] = {
      {.3730, .0936, .2017, .2499}, {.3982, .2454, .0755, .1917}, {.4940, .2989, .1784, .0731}};
  for (int c = 0; c < 3; ++c) {
    for (int r = 0; r < 4; ++r) {
      const auto distance = [&](const std::vector<double>& values, StructureMetric metric) {
        return combined_distance(
            structural_distance(observed[r], described[c], static_cast<int>(values.size()), metric),
            values);
      };
      EXPECT_NEAR(distance(kl[c][r], StructureMetric::tanimoto), tanimoto_kl[c][r], 1e-4);
      EXPECT_NEAR(distance(l2[c][r], StructureMetric::sorensen), sorensen_l2[c][r], 1e-4);
    }
  }
  EXPECT_EQ(combined_distance(0, {}), 0.5);
}

TEST(Matching, MeasuresTheDistanceToAConcept) {
  const ConceptBase base = concepts_of("{c: {attributes: {x: {mean: 1, variance: 4}, y: 0}}}");
  const Attributes seen = thing(R"({"x": {"mean": 0, "variance": 1}, "z": 1, "position": [0, 0]})");
  const auto distance = [&](StructureMetric structure, ValueMetric value) {
    return concept_distance(concept_context(), base, seen, "c",
                            {.structure = structure, .value = value});
  };
  // KL and normalised L2 of N(0, 1) and N(1, 4), in closed form.
  EXPECT_NEAR(distance(StructureMetric::tanimoto, ValueMetric::kl),
              (2.0 / 3 + 1 - std::exp2(-0.4431471806)) / 2, 1e-9);
  EXPECT_NEAR(distance(StructureMetric::sorensen, ValueMetric::l2),
              (0.5 + 1 - std::exp2(-0.3813776197)) / 2, 1e-9);
}

TEST(Matching, ByDistanceNamesTheBreakfastButNotTheBread) {
  const ConceptBase base = kitchen_concepts();
  for (const ValueMetric value : {ValueMetric::kl, ValueMetric::l2, ValueMetric::weak}) {
    for (const StructureMetric structure : {StructureMetric::tanimoto, StructureMetric::sorensen}) {
      const MatchOptions options{
          .method = MatchMethod::distance, .structure = structure, .value = value};
      for (const char* id : {"cucumber", "tea cup", "kettle", "Alex's mug"}) {
        const Match found = match(concept_context(), base, base.inherited(id).attributes, options);
        EXPECT_EQ(found.id, id);
        EXPECT_NEAR(found.candidates[0].distance, 0, 1e-12);
      }
      const Match cup = match(concept_context(), base, base.inherited("cup").attributes,
                              {.method = MatchMethod::distance,
                               .structure = structure,
                               .value = value,
                               .threshold = 0.1});
      EXPECT_EQ(cup.id, "cup");
      EXPECT_EQ(cup.outcome, MatchOutcome::general);
      EXPECT_EQ(
          matched(base,
                  R"({"shape": "complex", "colour": "brown", "dx": 0.2, "dy": 0.1, "height": 0.5})",
                  options)
              .outcome,
          MatchOutcome::unknown);
    }
  }
}

TEST(Matching, GivesBayesPosterior) {
  const ConceptBase base = concepts_of(R"({
    a: {prior: 3, attributes: {x: {mean: 0, variance: 3}}},
    b: {attributes: {x: {mean: 2, variance: 8}}},
    rest: {kind: dummy, attributes: {x: {mean: 0, variance: 99}}}})");
  const double a = 0.95 * 0.75 * std::exp(-1.0 / 8) / 2;
  const double b = 0.95 * 0.25 * std::exp(-1.0 / 18) / 3;
  const double unknown = 0.05 * std::exp(-1.0 / 200) / 10;
  const Match found = matched(base, R"({"x": {"mean": 1, "variance": 1}})");
  EXPECT_EQ(found.id, "a");
  EXPECT_NEAR(found.probability, a / (a + b + unknown), 1e-12);
  EXPECT_NEAR(found.novelty, unknown / (a + b + unknown), 1e-12);
}

TEST(Matching, StepsBackOnContradictionAndOnDoubt) {
  const ConceptBase base = kitchen_concepts();
  EXPECT_EQ(matched(base, a_mug).id, "mug");
  EXPECT_EQ(matched(base, a_mug).outcome, MatchOutcome::matched);
  EXPECT_EQ(matched(base, R"({"handle": true, "height": 0.105, "colour": "red"})").id,
            "Alex's mug");

  const Match tall =
      matched(base, R"({"shape": "cylinder", "handle": true, "radius": 0.04, "height": 0.17})");
  EXPECT_EQ(tall.id, "cup");
  EXPECT_EQ(tall.outcome, MatchOutcome::general);
  EXPECT_GT(tall.novelty, 0.9);

  const std::string between =
      R"({"shape": "cylinder", "handle": true, "radius": 0.04, "height": 0.079})";
  const Match doubtful = matched(base, between, {.confidence = 0.9});
  EXPECT_EQ(doubtful.id, "cup");
  EXPECT_GT(doubtful.probability, 0.95);
  EXPECT_LT(doubtful.novelty, 0.5);
  EXPECT_DOUBLE_EQ(concept_probability(concept_context(), base, thing(between), "cup"),
                   doubtful.probability);

  EXPECT_EQ(matched(base, R"({"shape": "box", "radius": 0.2, "height": 0.4})").outcome,
            MatchOutcome::unknown);
  EXPECT_EQ(matched(base, R"({"smell": "none"})").outcome, MatchOutcome::unknown);
  EXPECT_EQ(matched(base, R"({"position": [1, 2]})"), Match{});
  EXPECT_EQ(matched(base, R"({"height": "low", "shape": "ball"})").id, "apple");
}

TEST(Matching, SearchesOneHierarchy) {
  const ConceptBase base = kitchen_concepts();
  const std::string rod = R"({"shape": "cylinder", "radius": 0.15, "height": 0.5})";
  EXPECT_EQ(matched(base, rod).outcome, MatchOutcome::unknown);
  EXPECT_EQ(matched(base, rod, {.hierarchy = "geometry"}).id, "cylinder");
  EXPECT_REJECTED(check_match_names(base, {.hierarchy = "shape"}), "no hierarchy \"shape\"");
}

TEST(Matching, TakesADetectorsLabelAndAUsersWord) {
  const ConceptBase base = kitchen_concepts();
  EXPECT_EQ(matched(base, R"({"type": {"kettle": 0.8}})").id, "kettle");
  EXPECT_EQ(matched(base, R"({"type": "food", "shape": "ball"})").id, "apple");
  EXPECT_EQ(matched(base, R"({"type": "vessel"})", {.confidence = 0.9}).id, "vessel");
  EXPECT_EQ(
      matched(base, R"({"type": {"kettle": 0.8}, "height": 0.06, "radius": 0.04, "handle": true})")
          .id,
      "tea cup");
  const Match told = matched(base, a_mug, {}, "food");
  EXPECT_EQ(told.id, "cucumber");
  EXPECT_EQ(matched(base, R"({"height": 2})", {}, "food").id, "food");
  EXPECT_EQ(matched(base, "{}", {}, "kettle").id, "kettle");
  EXPECT_REJECTED(matched(base, a_mug, {}, "spoon"), "no concept");
}

TEST(Matching, MinimisesRisk) {
  const ConceptBase base = concepts_of(R"({drink: {},
    water: {is_a: drink, prior: 6, attributes: {colour: clear}},
    vodka: {is_a: drink, prior: 3, attributes: {colour: clear}},
    acid: {prior: 1, attributes: {colour: clear}}})");
  const auto decided = [&](const std::string& more) {
    return matched(base, R"({"colour": "clear"})",
                   parse_match_options("{decision: minimum_risk, unknown_prior: 0, " + more + "}"));
  };
  EXPECT_EQ(decided("vague_loss: 1").id, "water");
  EXPECT_NEAR(decided("vague_loss: 1").risk, 0.4, 1e-12);
  EXPECT_EQ(decided("vague_loss: 0.3").id, "drink");
  EXPECT_NEAR(decided("vague_loss: 0.3").risk, 0.9 * 0.3 + 0.1, 1e-12);
  EXPECT_EQ(decided("losses: [{actual: acid, loss: 100}]").id, "acid");
  EXPECT_EQ(decided("losses: [{actual: acid, loss: 100}, {decided: unknown, loss: 0.5}]").outcome,
            MatchOutcome::unknown);
  EXPECT_REJECTED(decided("confidence: 2"), "confidence must be from 0 to 1");
}

TEST(Matching, InfersWhatWasNotObserved) {
  const ConceptBase base = concepts_of(R"({
    football: {prior: 3, attributes: {size: 0.22, mass: {mean: 0.43, deviation: 0.01}, hide: leather}},
    volleyball: {attributes: {size: 0.22, mass: {mean: 0.27, deviation: 0.01}, valve: true}}})");
  const Attributes inferred = infer_attributes(concept_context(), base, thing(R"({"size": 0.22})"));
  ASSERT_EQ(inferred.size(), 2);
  EXPECT_EQ(inferred[0].belief.likeliest(), "leather");
  EXPECT_EQ(inferred[1].belief.size(), 2);
  EXPECT_NEAR(inferred[1].belief.mean()[0], 0.75 * 0.43 + 0.25 * 0.27, 1e-12);
  EXPECT_TRUE(infer_attributes(concept_context(), base, thing(R"({"size": 5})")).empty());
}

/// Of any kind that has two numbers.
Belief random_pair(std::mt19937_64& random) {
  std::uniform_real_distribution<double> uniform;
  const Eigen::Vector2d centre{30 * uniform(random), 3 * uniform(random)};
  const auto gaussian = [&](double correlation) {
    const Eigen::Vector2d deviation{0.1 + uniform(random), 0.01 + 0.1 * uniform(random)};
    Eigen::Matrix2d covariance = deviation * deviation.transpose();
    covariance(0, 1) = covariance(1, 0) *= correlation;
    return Belief::gaussian(centre + deviation * uniform(random) * 4, covariance);
  };
  switch (random() % 8) {
    case 0:
      return gaussian(1.98 * uniform(random) - 0.99);
    case 1:
      return blend_beliefs(concept_context(), std::array{gaussian(0.9), gaussian(0)},
                           std::array{1.0, 2.0});
    case 2:
      return Belief::joint({{"a", 0.3}, {"b", 0.6}}, {gaussian(0), gaussian(-0.5)});
    case 3:
      return Belief::particles(
          Eigen::Matrix<double, 2, 4>::NullaryExpr([&] { return uniform(random); })
              .eval()
              .colwise() +
          centre);
    default:
      return gaussian(0);
  }
}

TEST(Matching, PruningLosesNothingOfTheExhaustiveSum) {
  std::mt19937_64 random(1);
  const Scheme scheme = parse_scheme("pair: {range: [-10, 50]}");
  ConceptBase base(scheme);
  const auto described = [&] {
    Attributes attributes;
    if (random() % 3 > 0)
      attributes.push_back({"colour", Belief::label(std::to_string(random() % 5))});
    if (attributes.empty() || random() % 20 > 0)
      attributes.push_back({"pair", random_pair(random)});
    return attributes;
  };
  constexpr int count = 400;
  for (int i = 0; i < count; ++i)
    base.add({.id = std::to_string(i), .prior = 1 + i % 2, .attributes = described()});
  for (int trial = 0; trial < 100; ++trial) {
    const Attributes seen = described();
    std::vector<double> weights;
    double total = 0.05;
    for (const Concept& each : base.concepts()) {
      double weight = 0.95 * each.prior.value_or(0) / (1.5 * count);
      for (const auto& [name, belief] : seen) {
        const Belief* expected = find_attribute(each.attributes, name);
        if (expected == nullptr) continue;
        weight *= std::exp(
            log_overlap(*expected, belief, scheme[name]) -
            log_background(expected->has_labels() ? belief : belief.continuous(), scheme[name]));
      }
      total += weights.emplace_back(weight);
    }
    const Match found = match(concept_context(), base, seen, {.candidates = count + 1});
    double listed = 0;
    for (const MatchCandidate& candidate : found.candidates) {
      const double exact = (candidate.dummy ? 0.05 : weights[std::stoi(candidate.id)]) / total;
      // At most `count` branches of 1e-7 each are left out.
      EXPECT_NEAR(candidate.probability, exact, count * 1e-7);
      listed += exact;
    }
    EXPECT_NEAR(listed, 1, count * 1e-7);
  }
}

class Ycb : public ::testing::Test {
 protected:
  void SetUp() override {
    const std::string path = world_data("ycb_objects.csv");
    if (path.empty()) GTEST_SKIP() << "CREDENT_DATA has no world/ycb_objects.csv";
    std::ifstream file(path);
    std::string name;
    std::getline(file, name);
    double mass = 0;
    Eigen::Vector3d size;
    for (char comma = 0;
         std::getline(file >> std::ws, name, ',') &&
         file >> mass >> comma >> size[0] >> comma >> size[1] >> comma >> size[2];) {
      objects_.emplace_back(name, size);
    }
    ASSERT_EQ(objects_.size(), 60);
  }

  [[nodiscard]] ConceptBase without(std::string_view ending) const {
    ConceptBase base;
    for (const auto& [name, size] : objects_) {
      if (!name.ends_with(ending))
        base.add({.id = name, .attributes = {{"size", size_belief(size, 0.05 * size)}}});
    }
    return base;
  }

  std::vector<std::pair<std::string, Eigen::Vector3d>> objects_;
  std::mt19937_64 random_{1};
};

TEST_F(Ycb, IsRightMoreOftenThanNotAndKnowsHowOften) {
  const ConceptBase base = without("nothing");
  constexpr int trials = 18000;
  double correct = 0;
  double confidence = 0;
  for (int trial = 0; trial < trials; ++trial) {
    const auto& [name, size] = objects_[trial % objects_.size()];
    const Match found = match(concept_context(), base, measured_size(random_, size, 10),
                              {.confidence = 0, .unknown_prior = 0});
    correct += found.id == name ? 1 : 0;
    confidence += found.probability;
  }
  // No rule can expect more than 55% here, and 18,000 trials have a standard error of 0.4%.
  EXPECT_NEAR(correct / trials, 0.55, 0.008);
  EXPECT_NEAR(confidence / trials, correct / trials, 0.03);
}

TEST_F(Ycb, AMissingKindIsUnknownAndThenLearned) {
  for (const auto& [name, size] : objects_) {
    if (name != "plate" && name != "pitcher_base" && name != "hammer" && name != "cracker_box")
      continue;
    SCOPED_TRACE(name);
    ConceptBase base = without(name);
    ConceptLearner learner;
    for (int id = 0; id < 8; ++id) {
      const Attributes seen = measured_size(random_, size, 10);
      learner.offer(id, seen, match(concept_context(), base, seen));
    }
    // A hammer can pass for a spatula.
    EXPECT_GE(learner.examples(), 6);
    ASSERT_EQ(learner.learn(concept_context(), base).size(), 1);
    int recognised = 0;
    for (int trial = 0; trial < 200; ++trial) {
      recognised +=
          match(concept_context(), base, measured_size(random_, size, 10)).id == "learned-1" ? 1
                                                                                             : 0;
    }
    EXPECT_GE(recognised, 180);
  }
}

}  // namespace
}  // namespace credent::test
