// What `credent filter` promises of every method.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <sstream>

#include "tests/cli/estimates.hpp"

namespace credent::test {
namespace {

using ::testing::Contains;
using ::testing::DoubleNear;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;
using ::testing::Pointwise;

class EveryMethod : public Program, public ::testing::WithParamInterface<std::string> {
 protected:
  /// A boat among three anchors, all moved by `shift` metres.
  static std::string boat(double shift = 0) {
    const std::string sensor =
        GetParam() == "kalman"
            ? "equations: {a: anchor.x - x, b: anchor.y - y}, noise: {deviation: 0.3}"
            : "equations: {a: 'hypot(anchor.x - x, anchor.y - y)'}, noise: {mixture: ["
              "{weight: 0.8, mean: 0, deviation: 0.2}, {weight: 0.2, mean: 0.5, deviation: 0.5}]}";
    return save(fmt::format("boat{}.yaml", shift),
                fmt::format(R"(
states: [x, y]
controls: [u]
dt: 0.25
landmarks: {{anchor: {{west: {{x: {1}, y: {0}}}, east: {{x: {2}, y: {1}}}, 7: {{x: {0}, y: {2}}}}}}}
prior: {{mean: {0}, deviation: 0.5}}
transition: {{equations: {{x: x + u * dt}}, noise: {{variance: 0.02 * dt}}}}
sensors: {{radio: {{{3}}}}}
simulate: {{u: cos(t)}}
)",
                            shift, shift - 20, shift + 30, sensor));
  }

  /// With the header first.
  static std::vector<std::string> simulated_lines(int rows) {
    std::istringstream text(run(fmt::format("simulate {} -n {}", boat(), rows)).out);
    std::vector<std::string> lines;
    for (std::string line; std::getline(text, line);) lines.push_back(line + '\n');
    return lines;
  }

  static std::string save_lines(const std::string& path, const std::vector<std::string>& lines) {
    std::string text;
    for (const std::string& line : lines) text += line;
    return save(path, text);
  }

  static Json filter(const std::string& arguments, const std::string& before = "") {
    return json("filter --method " + GetParam() + " " + arguments, before);
  }
};

INSTANTIATE_TEST_SUITE_P(, EveryMethod,
                         ::testing::Values("kalman", "ekf", "ukf", "mixture", "particle"),
                         [](const auto& method) { return method.param; });

TEST_P(EveryMethod, IsHonestOnItsOwnModelAndWarnsOfNothing) {
  const Json report = filter(boat() + " " + save_lines("t.csv", simulated_lines(2000)));
  EXPECT_THAT(report["warnings"], IsEmpty());
  // Errors last some twenty rows, so these are about three standard errors.
  EXPECT_NEAR(report["nees"], 2, 0.5);
  EXPECT_NEAR(report["coverage"], 0.9, 0.06);
}

TEST_P(EveryMethod, GivesLateRowsFromAPipeTheBitsOfASortedFile) {
  std::vector<std::string> lines = simulated_lines(200);
  const Json sorted = filter(boat() + " " + save_lines("t.csv", lines));
  for (auto line = lines.begin() + 1; line + 8 < lines.end(); line += 11) {
    std::rotate(line, line + 1, line + 2 + (line - lines.begin()) % 7);
  }
  const Json late = filter(boat() + " - --horizon 1.75", "cat " + save_lines("l.csv", lines) + "|");
  EXPECT_EQ(late["replayed"], 18);
  EXPECT_EQ(late["values"].back(), sorted["values"].back());
  for (const char* field : {"log_likelihood", "innovations", "rmse", "nll", "nees"}) {
    EXPECT_EQ(late[field], sorted[field]) << field;
  }
}

TEST_P(EveryMethod, MovesWithItsCoordinatesAndItsClock) {
  std::vector<std::string> lines = simulated_lines(300);
  const Json home = filter(boat() + " " + save_lines("t.csv", lines));
  for (std::size_t i = 1; i < lines.size(); ++i) {
    lines[i].replace(0, lines[i].find(','), fmt::format("{}", 1.7e9 + std::stod(lines[i])));
  }
  constexpr double shift = 5e6;
  const Json away = filter(boat(shift) + " " + save_lines("t.csv", lines));
  for (const char* state : {"x", "y"}) {
    std::vector<double> back = column(away, state);
    for (double& value : back) value -= shift;
    EXPECT_THAT(back, Pointwise(DoubleNear(1e-3), column(home, state)));
  }
}

TEST_P(EveryMethod, TakesTheCellsThatAreThere) {
  save("pair.yaml", R"(
states: [x]
prior: {mean: 0, variance: 1}
transition: {noise: {variance: 0.5}}
sensors: {pair: {equations: {a: x, b: x}, noise: {covariance: [[1, 0.5], [0.5, 2]]}}}
)");
  const Json report = filter("pair.yaml " + save("t.csv", "a,b\n2,\n,\n,1\n"));
  // For 10,000 particles, four standard errors.
  const double tolerance = GetParam() == "particle" ? 0.04 : 1e-9;
  EXPECT_THAT(column(report, "x"), Pointwise(DoubleNear(tolerance), {1, 1, 1}));
  EXPECT_THAT(column(report, "x_deviation"),
              Pointwise(DoubleNear(tolerance), {std::sqrt(0.5), 1.0, std::sqrt(6.0 / 7)}));
  EXPECT_EQ(report["used"], 2);
}

TEST_P(EveryMethod, SurvivesAWildReading) {
  save("level.yaml", R"(
states: [x]
prior: {mean: 0, deviation: 1}
transition: {noise: {deviation: 0.1}}
sensors: {meter: {equations: {y: x}, noise: {deviation: 0.5}}}
)");
  const std::vector<double> without =
      column(filter("level.yaml " + save("t.csv", "y\n1\nNA\n2\n")), "x");
  const auto expect_left_out = [&](const std::string& reading, const std::string& option,
                                   const std::string& flag) {
    const Json report =
        filter("level.yaml " + save("t.csv", "y\n1\n" + reading + "\n2\n") + option);
    EXPECT_EQ(column(report, flag), (std::vector<double>{0, 1, 0})) << reading;
    // Particles that are weighted in vain may be resampled at another time.
    EXPECT_THAT(column(report, "x"), Pointwise(DoubleNear(0.03), without)) << reading;
  };
  expect_left_out("4", " --gate 0.001", "gated");
  expect_left_out(GetParam() == "particle" ? "50" : "1e200", "", "unexplained");
}

TEST_P(EveryMethod, CoversTheTruthOnceADriftingBiasIsDeclared) {
  const auto system = [](const std::string& bias) {
    return save("s.yaml",
                "states: [x]\nprior: {mean: 0, deviation: 0.2}\n"
                "transition: {equations: {x: 0.9 * x}, noise: {deviation: 0.1}}\n"
                "sensors: {meter: {equations: {y: x}, noise: {deviation: 0.1}" +
                    bias + "}}");
  };
  json("simulate -n 4000 -o t.csv " + system(", bias: {deviation: 0.5, time: 50}"));
  const Json declared = filter("s.yaml t.csv -o /dev/null");
  EXPECT_GE(declared["coverage"], 0.85);
  EXPECT_THAT(declared["warnings"], IsEmpty());
  const Json undeclared = filter(system("") + " t.csv -o /dev/null");
  EXPECT_LT(undeclared["coverage"], 0.5);
  EXPECT_THAT(undeclared["warnings"], Contains(HasSubstr("may have a bias")));
}

TEST_P(EveryMethod, CountsStepsOutsideTheTrainingRange) {
  if (GetParam() == "kalman") return;
  json("fit data.csv --given x -o meter.json");
  save("s.yaml", R"(
states: [x]
controls: [u]
prior: {mean: 5, deviation: 0.01}
transition: {equations: {x: u}, noise: {deviation: 0.01}}
sensors: {meter: {model: meter.json}}
)");
  const Json report = filter("s.yaml " + save("t.csv", "u,y\n5,0\n20,0\n20,0\n-5,0\n0,0\n"));
  EXPECT_EQ(report["outside_training"], 2);
  EXPECT_THAT(report["warnings"], Contains(HasSubstr("outside its training range at 2 steps")));
}

TEST_P(EveryMethod, ObeysAMapOrSaysThatItCannot) {
  save("s.yaml",
       "{states: [x], prior: {deviation: 1}, transition: {noise: {deviation: 0}}, map: x > 0}");
  const Json report = filter("s.yaml " + save("t.csv", "t\n0\n"));
  const auto says_so = Contains(HasSubstr("map is ignored"));
  if (GetParam() != "particle") {
    EXPECT_THAT(report["notes"], says_so);
    return;
  }
  EXPECT_THAT(report["notes"], Not(says_so));
  // The mean of half a normal density, within four standard errors.
  EXPECT_NEAR(column(report, "x")[0], 0.798, 0.035);
}

}  // namespace
}  // namespace credent::test
