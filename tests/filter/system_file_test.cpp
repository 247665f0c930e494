#include <gmock/gmock.h>

#include <cmath>
#include <string>

#include "credent/filter/system.hpp"
#include "credent/mixture/model.hpp"
#include "host/filter/definition.hpp"
#include "tests/io/scratch.hpp"
#include "tests/support/rejection.hpp"

namespace credent {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;
using testing::ElementsAre;

const std::string walk = R"(states: [x, y]
prior: {deviation: 1}
transition: {noise: {deviation: 1}}
)";

std::string with_noise(const std::string& noise) {
  return "states: [x, y]\nprior: {deviation: 1}\ntransition:\n  noise: " + noise + "\n";
}

struct Moments {
  VectorXd mean;
  MatrixXd jacobian;
  MatrixXd covariance;
};

Moments moments_of(const Relation& relation, const VectorXd& values, const VectorXd& x) {
  Evaluator evaluator(relation);
  evaluator.set_values(values.data());
  const MatrixXd& factor = evaluator.noise_factor(x.data());
  EXPECT_TRUE(factor.isLowerTriangular(0));
  return {evaluator.mean(x.data()), evaluator.jacobian(x.data()),
          factor.lazyProduct(factor.transpose())};
}

Moments noise_of(const std::string& noise) {
  const System system = parse_system(with_noise(noise));
  return moments_of(system.transition(), system.initial_values(), VectorXd{{2, 0}});
}

/// Equal but for a few roundings.
void expect_close(const MatrixXd& actual, const MatrixXd& expected, double tolerance = 1e-13) {
  ASSERT_EQ(actual.size(), expected.size());
  EXPECT_LE((actual - expected).norm(), tolerance) << actual << "\nshould be\n" << expected;
}

class SystemFile : public test::InScratchFolder {
 protected:
  /// Two tilted components of v given u.
  static Model two_lines() {
    return {{"v", "u"},
            {"u"},
            {VectorXd{{0.4, 0.6}},
             MatrixXd{{1, -1}, {-2, 1}},
             {MatrixXd{{1, 0.5}, {0.5, 1}}, MatrixXd{{0.5, -0.3}, {-0.3, 0.6}}}}};
  }
};

TEST_F(SystemFile, ConstantVelocityIsLinearAtAnyStep) {
  const System system = load_system(CREDENT_EXAMPLES "/constant-velocity.yaml", {{"q", 3}});
  EXPECT_THAT(system.states(), ElementsAre("x", "vx", "y", "vy"));
  const Relation& transition = system.transition();
  EXPECT_TRUE(transition.linear() && transition.gaussian());
  EXPECT_FALSE(transition.noise_depends_on_state());
  const Moments step = moments_of(transition, VectorXd{{7, 2}}, VectorXd{{1, 2, 3, 4}});
  expect_close(step.mean, VectorXd{{5, 2, 11, 4}});
  expect_close(step.jacobian, MatrixXd{{1, 2, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 2}, {0, 0, 0, 1}});
  expect_close(step.covariance, MatrixXd{{8, 6, 0, 0}, {6, 6, 0, 0}, {0, 0, 8, 6}, {0, 0, 6, 6}});
  EXPECT_REJECTED(load_system(CREDENT_EXAMPLES "/constant-velocity.yaml", {{"sigam", 3}}),
                  R"(did you mean "sigma"?)");
}

TEST_F(SystemFile, AnEvaluatorNoticesOnlyTheValuesThatItReads) {
  Evaluator evaluator(parse_system(with_noise("{variance: dt}")).transition());
  const VectorXd x{{0, 0}};
  EXPECT_TRUE(evaluator.set_values(VectorXd{{0, 4}}.data()));
  EXPECT_EQ(evaluator.noise_factor(x.data())(0, 0), 2);
  EXPECT_FALSE(evaluator.set_values(VectorXd{{1, 4}}.data()));
  EXPECT_TRUE(evaluator.set_values(VectorXd{{1, 9}}.data()));
  EXPECT_EQ(evaluator.noise_factor(x.data())(0, 0), 3);
}

TEST_F(SystemFile, TimePassesInWholeStepsUnlessTheTransitionMentionsDt) {
  const System whole = parse_system(walk + "dt: 0.5");
  EXPECT_EQ(whole.steps(0).count, 0);
  EXPECT_EQ(whole.steps(1.51).count, 3);
  EXPECT_EQ(whole.steps(1.51).dt, 0.5);
  EXPECT_REJECTED(whole.steps(0.7), "whole steps of dt = 0.5");
  EXPECT_REJECTED(whole.steps(-1), "cannot predict");
  EXPECT_REJECTED(whole.steps(1e9), "check the unit of time");

  EXPECT_EQ(parse_system("{states: x, prior: {variance: 1}, transition: {}}").steps(0.7).dt, 0.7);

  const std::string continuous = with_noise("{variance: 0 * dt}");
  EXPECT_EQ(parse_system(continuous).steps(70.5).dt, 70.5);
  const Steps split = parse_system(continuous + "max_dt: 2").steps(5);
  EXPECT_EQ(split.count, 3);
  EXPECT_EQ(split.dt, 5.0 / 3);
}

TEST_F(SystemFile, EveryFamilyOfNoiseHasItsMoments) {
  expect_close(noise_of("{deviation: {y: 3 * x}}").covariance, MatrixXd{{0, 0}, {0, 36}});
  expect_close(noise_of("{on: [y, x], covariance: [[4, 1], [1, x]]}").covariance,
               MatrixXd{{2, 1}, {1, 4}});
  expect_close(noise_of("{factor: [0.1, 0.3]}").covariance, MatrixXd{{0.01, 0.03}, {0.03, 0.09}});
  expect_close(noise_of("{covariance: [[0, 0], [0, 2]]}").covariance, MatrixXd{{0, 0}, {0, 2}});
  const Moments mixed = noise_of("[{on: y, lower: 1, upper: 7}, {variance: 2, degrees: 4}]");
  expect_close(mixed.mean, VectorXd{{2, 4}});
  expect_close(mixed.covariance, MatrixXd{{4, 0}, {0, 3}});
  const Moments mixture =
      noise_of("{on: x, scale: 2, mixture: [{weight: 3, variance: 1}, {mean: 4, variance: 5}]}");
  expect_close(mixture.mean, VectorXd{{4, 0}});
  expect_close(mixture.covariance, MatrixXd{{20, 0}, {0, 0}});
  EXPECT_TRUE(std::isnan(noise_of("{variance: 1 - x}").covariance(0, 0)));
}

TEST_F(SystemFile, APriorMayBeAMixtureOfSomeStatesAndExactInOthers) {
  const System system = parse_system(R"(states: [x, y]
prior:
  - {on: y, mixture: [{mean: -1, deviation: 1}, {mean: 3, deviation: 1}]}
  - {mean: 5, deviation: 0}
transition: {})");
  expect_close(system.prior().means(), MatrixXd{{5, -1}, {5, 3}});
  expect_close(system.prior_mean(), VectorXd{{5, 1}});
  expect_close(system.prior_factor(), MatrixXd{{0, 0}, {0, std::sqrt(5)}});
}

TEST_F(SystemFile, ALearnedErrorHasTheMomentsOfItsPrediction) {
  save("error.json", format_model(two_lines()));
  const System system = parse_system(walk + R"(columns: [gain]
sensors:
  radio:
    equations: {r: x * y}
    noise: {model: error.json, inputs: {u: x^2 - gain}, scale: 1 + y^2})");
  const Relation& radio = *system.sensors()[0].relation;
  EXPECT_THAT(system.sensors()[0].inputs, ElementsAre(0));
  EXPECT_FALSE(radio.linear() || radio.gaussian());
  const VectorXd values{{0, 1, 0.5}};
  const Moments moments = moments_of(radio, values, VectorXd{{0.8, 1}});

  Context context({.device = DeviceChoice::cpu, .threads = 1});
  const Prediction error = predict(context, conditional(two_lines()), MatrixXd{{0.14}})[0];
  EXPECT_NEAR(moments.mean[0], 0.8 + 2 * error.mean[0], 1e-12);
  EXPECT_NEAR(std::sqrt(moments.covariance(0, 0)), 2 * error.deviation[0], 1e-12);
  for (int j = 0; j < 2; ++j) {
    const VectorXd step = 1e-6 * VectorXd::Unit(2, j);
    const double rise = moments_of(radio, values, VectorXd{{0.8, 1}} + step).mean[0] -
                        moments_of(radio, values, VectorXd{{0.8, 1}} - step).mean[0];
    // Rounding over the step of 1e-6.
    EXPECT_NEAR(moments.jacobian(0, j), rise / 2e-6, 1e-8);
  }

  Evaluator evaluator(radio);
  evaluator.set_values(values.data());
  EXPECT_FALSE(evaluator.outside_training(VectorXd{{1.5, 0}}.data()));
  EXPECT_TRUE(evaluator.outside_training(VectorXd{{2.5, 0}}.data()));
}

TEST_F(SystemFile, AModelOfOneComponentIsLinearAndMayMoveSomeStates) {
  Model line = two_lines();
  line.mixture = line.mixture.subset({0});
  save("line.json", format_model(line));
  const System system = parse_system(R"(states: [u, v]
prior: {deviation: 1}
transition: {model: line.json, equations: {u: 2 * u}, noise: {variance: 3}}
sensors: {gauge: {model: line.json, inputs: {u: v}}})");
  EXPECT_TRUE(system.transition().linear() && system.transition().gaussian());
  const Moments step = moments_of(system.transition(), system.initial_values(), VectorXd{{3, 9}});
  expect_close(step.mean, VectorXd{{6, 3}});
  expect_close(step.jacobian, MatrixXd{{2, 0}, {0.5, 0}});
  expect_close(step.covariance, MatrixXd{{3, 0}, {0, 0.75}});
  EXPECT_THAT(system.sensors()[0].columns, ElementsAre("v"));
  EXPECT_THAT(system.truth_columns(), ElementsAre("u", "true_v"));
}

TEST_F(SystemFile, EachLandmarkMayHaveADriftingBias) {
  save("anchors.csv", "name,x,note\nnorth,10,mast\n7,20,roof\n");
  const System system = parse_system(walk + R"(landmarks: {anchor: anchors.csv}
sensors:
  radio:
    equations: {range: anchor.x - x}
    noise: {deviation: 0}
    bias: {deviation: 3, time: 2, per: anchor})");
  EXPECT_THAT(system.states(), ElementsAre("x", "y", "range_bias_north", "range_bias_7"));
  EXPECT_THAT(system.sensors()[0].landmarks, ElementsAre(0));
  const Landmarks& anchors = system.landmarks()[0];
  EXPECT_EQ(anchors.find("north"), 0);
  EXPECT_EQ(anchors.find("7.0"), 1);
  EXPECT_EQ(anchors.find(8), -1);

  VectorXd values = system.initial_values();
  anchors.select(1, values.data());
  const VectorXd x{{1, 0, 100, 200}};
  EXPECT_TRUE(system.sensors()[0].relation->linear());
  expect_close(moments_of(*system.sensors()[0].relation, values, x).mean, VectorXd{{219}});
  const Moments step = moments_of(system.transition(), values, x);
  EXPECT_NEAR(step.jacobian(3, 3), std::exp(-0.5), 1e-15);
  EXPECT_NEAR(9 * std::exp(-1) + step.covariance(3, 3), 9, 1e-14);
  EXPECT_EQ(system.prior_factor()(3, 3), 3);
}

TEST_F(SystemFile, LandmarksComeFromListsAndFromTablesWithoutNames) {
  save("posts.txt", "# id x y error\n6 1.5 2.5 0.1\n7 3.5 4.5 0.1\n");
  const System system = parse_system(walk + R"(landmarks:
  post: {table: posts.txt, columns: [id, x, y]}
  mast: {a: {x: 1, y: 2}, b: {y: 4, x: 3}})");
  expect_close(system.landmarks()[0].table, MatrixXd{{1.5, 2.5}, {3.5, 4.5}});
  EXPECT_THAT(system.landmarks()[0].ids, ElementsAre("6", "7"));
  expect_close(system.landmarks()[1].table, MatrixXd{{1, 2}, {3, 4}});
  EXPECT_REJECTED(parse_system(walk + "landmarks: {post: {1: {x: 0}, 1.0: {x: 1}}}"),
                  "two landmarks have the id");
  EXPECT_REJECTED(parse_system(walk + "landmarks: {post: {1: {x: 0}, 2: {y: 1}}}"),
                  R"(the key "x" is missing)");
}

TEST_F(SystemFile, ALandmarkTableMayBeSavedInManyWays) {
  const auto with_table = [](const std::string& text, const std::string& entry = "posts.csv") {
    save("posts.csv", text);
    return parse_system(walk + "landmarks: {post: " + entry + "}\nsensors: {s: {equations: " +
                        "{a: post.x, b: post.y}, noise: {deviation: 1}}}");
  };
  const auto seventh = [](const System& system) {
    VectorXd values = system.initial_values();
    system.landmarks()[0].select(std::max(system.landmarks()[0].find("7"), 0), values.data());
    return moments_of(*system.sensors()[0].relation, values, VectorXd::Zero(2)).mean;
  };
  const VectorXd expected{{3.5, 4}};
  for (const char* text : {"\xEF\xBB\xBFPosts;;\r\nID;X;Y\r\n6;1,5;2\r\n;;\r\n7;3,5;4\r\n",
                           "x,y,name\n1.5,2,a\n3.5,4,7\n0,0,b\n", "y,x,post\n2,1.5,6\n4,3.5,7\n",
                           ",id,x,y\n0,6,1.5,2\n1,7,3.5,4\n", ",x,y\n6,1.5,2\n7,3.5,4\n",
                           ",name,x,y\n0,a,1.5,2\n1,7,3.5,4\n2,b,0,0\n"}) {
    EXPECT_EQ(seventh(with_table(text)), expected) << text;
  }
  for (const char* text : {"a 1.5 2\n7 3.5 4\n", "y,n,x\n2,6,1.5\n4,7,3.5\n"}) {
    EXPECT_EQ(seventh(with_table(text, "{table: posts.csv, columns: [n, x, y]}")), expected)
        << text;
  }
  EXPECT_REJECTED(with_table("id,x,y\n6,1,2\n7,3 m,4\n8,5,6\n"),
                  R"(posts.csv:3: column "x": "3 m")");
  EXPECT_REJECTED(with_table("id,x,y\n6,1,\n7,3,4\n"), R"(landmark "6" has no value for "y")");
  EXPECT_REJECTED(with_table("id,x,y\n6,1,2\n,3,4\n"), R"(landmark 2 has no value for "id")");
  EXPECT_EQ(seventh(with_table("id,x,y,height\n6,1.5,2,9\n7,3.5,4,\n")), expected);
  EXPECT_REJECTED(with_table("id,east,y\n6,1,2\n"), R"(the fields are "post.east", "post.y")");
}

TEST_F(SystemFile, MayBePastedFromAPage) {
  EXPECT_EQ(
      parse_system("states: x\rprior:\r\u00A0mean:\u00A01\u22123\r variance: 1\rtransition: {}")
          .prior_mean()[0],
      -2);
  EXPECT_REJECTED(parse_system(walk + "define:\n\ta: 1\n\tb: 2\n"),
                  ":5:1: YAML indents with spaces");
}

TEST_F(SystemFile, ErrorsNameLineAndColumn) {
  EXPECT_REJECTED(parse_system("\xEF\xBB\xBFstates: [x]\r\nprior: {deviation: z}\r\n"),
                  ":2:20: unknown");
  EXPECT_REJECTED(parse_system(walk + "map: ! x > 0"), ":4:6: YAML tags are not supported");
  EXPECT_REJECTED(parse_system(walk + "define:\n  speed: 1\n  θ: 2 * sped", "a.yaml"),
                  R"(a.yaml:6:10: unknown name "sped"; did you mean "speed"?)");
  EXPECT_REJECTED(parse_system(walk + "define: {a: \"x + z\"}"), "system:4:18: unknown name");
  EXPECT_REJECTED(parse_system(walk + "define:\n  a: >\n    x +\n    y * z\n"),
                  ":7:9: unknown name");
  EXPECT_REJECTED(parse_system(walk + "sensor: {}"),
                  R"(:4:1: unexpected key "sensor"; did you mean "sensors"?)");
  EXPECT_REJECTED(parse_system(walk + "states: [z]"), R"(:4:1: "states" is given twice)");
  EXPECT_REJECTED(parse_system(walk + "dt:\ntime: s"), ":4:1: expected a number or an equation");
  EXPECT_REJECTED(parse_system(walk + "define: {a: hypot(x, y)}"), "put quotes around");
  EXPECT_REJECTED(parse_system(walk + "define: [a"), "not valid YAML");
}

TEST_F(SystemFile, MistakesAreRefused) {
  EXPECT_REJECTED(parse_system(""), R"(the key "states" is missing)");
  EXPECT_REJECTED(parse_system("t,x\n1,2\n"), "expected a mapping");
  EXPECT_REJECTED(parse_system(walk + "---\n" + walk), "a file holds one");
  EXPECT_REJECTED(parse_system(walk + "parameters: {x: 1}"), "already taken");
  EXPECT_REJECTED(parse_system(walk + "controls: [2fast]"), "cannot be a name");
  EXPECT_REJECTED(parse_system(walk + "angles: [z]"), "not among the states and measured columns");
  EXPECT_REJECTED(parse_system(walk + "max_dt: 1"), "does not mention dt");
  EXPECT_REJECTED(parse_system(walk + "map: x < t"), "only states and parameters");
  EXPECT_REJECTED(parse_system(walk + "sensors: {s: {equations: {z: x}}}"),
                  R"(no "noise" for "z")");
  EXPECT_REJECTED(parse_system(walk + "sensors: {s: {model: absent.json}}"), ":4:22: absent.json");
  EXPECT_REJECTED(parse_system(with_noise("{deviation: c}") + "columns: [c]"), "sees controls");
  EXPECT_REJECTED(noise_of("0.1"), R"(with keys among "deviation")");
  EXPECT_REJECTED(noise_of("{variance: [1, 2, 3]}"), R"(expected 2 entries, for "x", "y", not 3)");
  EXPECT_REJECTED(noise_of("{variance: -1}"), "cannot be negative");
  EXPECT_REJECTED(noise_of("{variance: 1, deviation: 1}"), "not both");
  EXPECT_REJECTED(noise_of("{covariance: [1, 1]}"), "a list of 2 rows");
  EXPECT_REJECTED(noise_of("{covariance: [[1, 0.5], [0, 1]]}"), "not symmetric");
  EXPECT_REJECTED(noise_of("{covariance: [[1, 2], [2, 1]]}"), "not positive semi-definite");
  EXPECT_REJECTED(noise_of("{covariance: [[0, 1], [1, 1]]}"), "not positive semi-definite");
  EXPECT_REJECTED(noise_of("{lower: 1, upper: 0}"), R"("lower" is above "upper")");
  EXPECT_REJECTED(noise_of("[{on: x, variance: 1}, {on: x, variance: 1}]"), "already has noise");
}

TEST_F(SystemFile, AliasesWorkWithinLimits) {
  EXPECT_EQ(parse_system("states: x\nprior: &same {variance: 4}\ntransition: {noise: *same}")
                .prior_factor()(0, 0),
            2);
  std::string bomb = "a0: &a0 [x, x, x, x, x, x, x, x, x]\n";
  for (int i = 1; i < 10; ++i) {
    bomb += "a" + std::to_string(i) + ": &a" + std::to_string(i) + " [";
    for (int j = 0; j < 9; ++j) bomb += "*a" + std::to_string(i - 1) + ",";
    bomb += "]\n";
  }
  EXPECT_REJECTED(parse_system(bomb), "too many entries");
  EXPECT_REJECTED(parse_system("states: &a [*a]"), "something that contains it");
  EXPECT_REJECTED(parse_system("states: " + std::string(5'000, '[')), "nest more than 16 deep");
  EXPECT_REJECTED(parse_system(std::string((1 << 20) + 1, '#')), "at most 1048576 bytes");
}

TEST_F(SystemFile, ASmallFileCannotAskForEndlessWork) {
  const auto repeated = [](int count, const std::string& before, const std::string& after) {
    std::string text;
    for (int i = 0; i < count; ++i) text.append(before).append(std::to_string(i)).append(after);
    return text;
  };
  const std::string sum = "define:\n  a: &a 0" + repeated(1'000, " + x^1.", "") + "\n";
  EXPECT_REJECTED(parse_system(walk + sum + repeated(1'000, "  b", ": *a\n")), "too many entries");
  EXPECT_REJECTED(parse_system(walk + sum + "sensors:\n" +
                               [] {
                                 std::string sensors;
                                 for (int i = 0; i < 256; ++i) {
                                   const std::string name = "s" + std::to_string(i);
                                   sensors.append("  " + name).append(": {equations: {" + name);
                                   sensors += ": a}, noise: {variance: 1}}\n";
                                 }
                                 return sensors;
                               }()),
                  "take over 1000000 operations");
  EXPECT_REJECTED(
      parse_system(walk + "landmarks: {post: {1: {" + repeated(257, "f", ": 0, ") + "}}}"),
      "at most 256 fields");
  EXPECT_REJECTED(parse_system("states: [" + repeated(65, "x", ", ") + "]"), "at most 64 states");
  EXPECT_REJECTED(
      parse_system("states: [" + repeated(40, "x", ", ") + "]\ntransition: {}\nprior:\n" +
                   repeated(40, "- {on: x", ", mixture: [{variance: 1}, {variance: 2}]}\n")),
      "multiply to");
}

}  // namespace
}  // namespace credent
