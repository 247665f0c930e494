#include "credent/filter/simulate.hpp"

#include <gmock/gmock.h>

#include <cmath>
#include <limits>
#include <numbers>
#include <string>

#include "credent/mixture/model.hpp"
#include "tests/filter/noise_examples.hpp"
#include "tests/io/scratch.hpp"
#include "tests/support/rejection.hpp"

namespace credent {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;
using testing::ElementsAre;

constexpr double empty_cell = std::numeric_limits<double>::quiet_NaN();

class Simulation : public test::InScratchFolder {
 protected:
  /// It has no noise.
  const System cart_ = parse_system(R"(states: [x]
dt: 0.1
controls: {v: 3}
columns: [gain]
landmarks: {post: {7: {x: 10}, 9: {x: 20}}}
prior: {mean: 1, deviation: 0}
transition: {equations: {x: x + v * dt}}
sensors:
  tape: {equations: {gap: post.x - x}, noise: {deviation: 0}}
  meter: {equations: {x: gain * x}, noise: {deviation: 0}}
simulate: {v: 10 * x, gain: 1 + t})");
};

TEST_F(Simulation, FollowsEquationsControlsAndLandmarks) {
  Simulator simulator(cart_);
  EXPECT_THAT(simulator.columns(), ElementsAre("t", "true_x", "v", "gain", "post", "gap", "x"));
  const MatrixXd rows = simulator.next(4);
  const MatrixXd expected{{0, 1, 10, 1, 7, 9, 1},
                          {0.1, 2, 20, 1.1, 9, 18, 2.2},
                          {0.2, 4, 40, 1.2, 7, 6, 4.8},
                          {0.3, 8, 80, 1.3, 9, 12, 10.4}};
  EXPECT_LT((rows - expected).norm(), 1e-13) << rows;
  EXPECT_EQ(rows(3, 0), 0.3);
}

TEST_F(Simulation, TakesWhatATableGives) {
  Simulator simulator(cart_);
  const MatrixXd rows = simulator.next(Table{{"POST", "v", "t", "gain"},
                                             MatrixXd{{9, empty_cell, 100, 2},
                                                      {empty_cell, -1, 102, 2},
                                                      {7, empty_cell, 102, empty_cell},
                                                      {7, 0, 105, 1}}});
  // -99 stands for an empty cell.
  EXPECT_EQ(MatrixXd(rows.array().isNaN().select(-99, rows)),
            (MatrixXd{{100, 1, 3, 2, 9, 19, 2},
                      {102, 7, -1, 2, -99, -99, 14},
                      {102, 7, -1, -99, 7, 3, -99},
                      {105, 4, 0, 1, 7, 6, 4}}));
  EXPECT_EQ(simulator.next(1)(0, 0), 105.1);
  EXPECT_REJECTED(simulator.next(Table{{"t"}, MatrixXd{{3}}}), "row 6 of the simulation: its time");
  EXPECT_REJECTED(simulator.next(Table{{"post"}, MatrixXd{{8}}}), R"("8" is not among)");
  EXPECT_REJECTED(simulator.next(Table{{"z"}, MatrixXd{{8}}}), "none of the columns");
}

TEST_F(Simulation, DependsOnTheSeedButNotOnThePieces) {
  const System system = load_system(CREDENT_EXAMPLES "/growth.yaml");
  const MatrixXd whole = Simulator(system, {.seed = 3}).next(10);
  Simulator pieces(system, {.seed = 3});
  EXPECT_EQ(pieces.next(3), whole.topRows(3));
  EXPECT_EQ(pieces.next(7), whole.bottomRows(7));
  EXPECT_NE(Simulator(system, {.seed = 4}).next(10), whole);
}

TEST_F(Simulation, DrawsEveryFamilyOfNoise) {
  test::expect_every_family(Simulator(parse_system(test::every_family)).next(16'000).rightCols(7));
}

TEST_F(Simulation, DrawsFromALearnedModel) {
  const Model lines = test::three_lines();
  save("lines.json", format_model(lines));
  const MatrixXd rows = Simulator(parse_system(R"(states: [u]
prior: {deviation: 1}
transition: {equations: {u: 0}, noise: {deviation: 1}}
sensors: {both: {model: lines.json}})"))
                            .next(4'000)
                            .rightCols(3);
  Context context({.device = DeviceChoice::cpu, .threads = 1});
  const auto identity = [](double p) { return p; };
  for (const int given : {1, 2}) {
    EXPECT_LT(test::misfit(cumulative(context, {lines.mixture, given}, rows).col(0), identity), 2);
  }
}

TEST_F(Simulation, ABiasHasItsDeviationAndCorrelationTime) {
  const Eigen::ArrayXd z = Simulator(parse_system(R"(states: [x]
dt: 0.5
prior: {deviation: 0}
transition: {}
sensors: {s: {equations: {z: x}, noise: {deviation: 0}, bias: {deviation: 3, time: 2}}})"))
                               .next(40'000)
                               .col(3);
  // About 1e4 independent draws, so four standard errors.
  EXPECT_NEAR(z.square().mean() / 9, 1, 0.06);
  EXPECT_NEAR((z.head(39'996) * z.tail(39'996)).mean() / z.square().mean(), std::exp(-1), 0.04);
}

TEST_F(Simulation, WrapsAnglesAndKeepsToTheMap) {
  const std::string walk =
      "states: [x, a]\nangles: [a]\nprior: {deviation: 1}\ntransition: {noise: {deviation: 1}}\n";
  const MatrixXd rows = Simulator(parse_system(walk + "map: 0 < x < 2")).next(500);
  EXPECT_GT(rows.col(1).minCoeff(), 0);
  EXPECT_THAT(rows.col(1).maxCoeff(), testing::DoubleNear(1.95, 0.05));
  EXPECT_THAT(rows.col(2).cwiseAbs().maxCoeff(), testing::DoubleNear(std::numbers::pi - 0.1, 0.1));
  EXPECT_REJECTED(Simulator(parse_system(walk + "map: x > 100")).next(1), "the map ruled out");
}

TEST_F(Simulation, NamesWhatDiverges) {
  EXPECT_REJECTED(Simulator(parse_system("{states: x, prior: {mean: 1e100, deviation: 0}, "
                                         "transition: {equations: {x: x^2}}}"))
                      .next(5),
                  R"(row 3 of the simulation: "x" is infinite)");
}

}  // namespace
}  // namespace credent
