#include "credent/intent/train.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <random>

#include "credent/intent/kitchen.hpp"
#include "credent/intent/network_file.hpp"
#include "credent/intent/network_smoother.hpp"
#include "credent/kernels/context.hpp"
#include "tests/support/rejection.hpp"

namespace credent {
namespace {

using ::testing::DoubleNear;
using ::testing::HasSubstr;
using ::testing::Pointwise;

const char* const true_chain = R"(nodes:
  s: {states: [a, b], parents: previous s, table: [[0.9, 0.1], [0.2, 0.8]]}
  v:
    columns: [x, y]
    parents: s
    density:
      a: {mean: [0, 0], covariance: [[1, 0.8], [0.8, 1]]}
      b: {mean: [4, -1], deviation: [1, 0.5]})";
const char* const blank_chain =
    "nodes: {s: {states: [a, b], parents: previous s}, v: {columns: [x, y], parents: s}}";

TrainResult trained(const std::string& text, const std::vector<Sequence>& sequences,
                    const TrainOptions& options = {}, int threads = 1) {
  ContextOptions setup;
  setup.threads = threads;
  Context context(setup);
  return train(context, parse_network(text), sequences, options);
}

/// Sequences of unequal length, with this share of each column's cells missing.
std::vector<Sequence> drawn(const Network& network, int slices,
                            const std::vector<double>& missing = {}) {
  std::mt19937_64 engine(1);
  std::vector<Sequence> sequences;
  for (const int length : {slices / 2, 1, slices / 3, slices / 6}) {
    Sequence& sequence = sequences.emplace_back(sample_sequence(network, length, engine()));
    for (int column = 0; column < std::ssize(missing); ++column) {
      for (double& cell : sequence.col(column))
        cell = engine() % 1000 < 1000 * missing[column] ? NAN : cell;
    }
  }
  return sequences;
}

void expect_never_falls(const TrainSummary& summary) {
  for (std::size_t i = 1; i < summary.history.size(); ++i)
    EXPECT_GE(summary.history[i], summary.history[i - 1] - 1e-6) << i;
}

TEST(Train, CountsLabelledSequencesWithoutJoiningThem) {
  const Sequence first{{0, 1}, {0, 2}, {0, 6}, {1, 10}};
  const Sequence second{{1, 12}, {1, 14}};
  const auto [network, summary] = trained(
      "nodes: {s: {states: [a, b], parents: previous s}, x: {parents: s}}", {first, second});
  EXPECT_THAT(network.table(0), Pointwise(DoubleNear(1e-15), {3 / 5.0, 2 / 5.0, 1 / 3.0, 2 / 3.0}));
  EXPECT_NEAR(network.parameters(1).densities[0].mixture.means()(0, 0), 3, 1e-12);
  EXPECT_NEAR(network.parameters(1).densities[0].mixture.covariance(0)(0, 0), 14 / 3.0, 1e-12);
  EXPECT_FALSE(summary.inferred);
  Context context;
  NetworkSmoother smoother(context, network);
  EXPECT_NEAR(summary.log_likelihood,
              smoother.filter(first).log_likelihood + smoother.filter(second).log_likelihood, 1e-9);
}

// Tolerances from here on are about four standard errors.
TEST(Train, RecoversAChainWithMostLabelsAndManyCellsMissing) {
  const auto [network, summary] =
      trained(blank_chain, drawn(parse_network(true_chain), 6000, {0.98, 0.3, 0.3}),
              {.pseudo_count = 0, .starts = 1});
  EXPECT_THAT(network.table(0), Pointwise(DoubleNear(0.04), {0.9, 0.1, 0.2, 0.8}));
  EXPECT_NEAR(network.parameters(1).densities[0].mixture.covariance(0)(0, 1), 0.8, 0.1);
  EXPECT_NEAR(network.parameters(1).densities[1].mixture.covariance(0)(1, 1), 0.25, 0.04);
  EXPECT_EQ(summary.stop_reason, StopReason::converged);
  expect_never_falls(summary);
}

TEST(Train, FindsStatesWithoutAnyLabelOnAnyNumberOfThreads) {
  const std::vector<Sequence> sequences = drawn(parse_network(true_chain), 1500, {1});
  const TrainSummary summary = trained(blank_chain, sequences).summary;
  EXPECT_GT(summary.log_likelihood,
            trained(true_chain, sequences, {.iterations = 1}).summary.history[0]);
  EXPECT_EQ(trained(blank_chain, sequences, {}, 3).summary.history, summary.history);
}

/// Hidden numbers, which change nothing, rule the shortcut for chains out.
void expect_same_without_chain(const std::string& text, std::vector<Sequence> sequences) {
  const std::vector<double> history = trained(text, sequences, {.iterations = 3}).summary.history;
  for (Sequence& sequence : sequences) {
    sequence.conservativeResize(Eigen::NoChange, sequence.cols() + 2);
    sequence.rightCols(2).setConstant(NAN);
  }
  const std::string spare = R"(
  spare: {density: {deviation: 1}}
  echo: {parents: spare, density: {gain: 1, deviation: 1}})";
  EXPECT_THAT(trained(text + spare, sequences, {.iterations = 3}).summary.history,
              Pointwise(DoubleNear(1e-8), history));
}

TEST(Train, LearnsAFewHiddenNodesAsItDoesAny) {
  const std::string text = std::string(true_chain) + R"(
  c: {states: [p, q, r], parents: [previous c, s], table: [[0.3, 0.6, 0.1], [0.5, 0.5, 0], [0.2, 0.2, 0.6], [0.1, 0.8, 0.1], [0.4, 0.3, 0.3], [0.7, 0.1, 0.2]]}
  d: {states: [u, w], parents: [s, c], table: [[0.9, 0.1], [0.6, 0.4], [0.2, 0.8], [0.5, 0.5], [0.3, 0.7], [0.4, 0.6]]}
  e: {states: [u, w], parents: c, active_in: [q], action: {inactive: [0.8, 0.2], active: [0.1, 0.9]}}
  f: {parents: e, covariance: diagonal, density: [{mixture: [{mean: -1, deviation: 1}, {mean: 2, deviation: 1}]}, {mean: 5, deviation: 1}]})";
  expect_same_without_chain(text, drawn(parse_network(text), 600, {0.9, 0.2, 0, 1, 0.2, 0, 0.1}));
}

TEST(Train, LearnsHiddenActionsInTreesAndInTheCore) {
  const std::string text = R"(nodes:
  goal: {states: [p, q, r], parents: previous goal, table: [[0.8, 0.1, 0.1], [0.1, 0.8, 0.1], [0.2, 0.2, 0.6]]}
  e: {states: [u, w], parents: goal, active_in: [q], action: {inactive: [0.8, 0.2], active: [0.1, 0.9]}}
  f: {states: [u, w], parents: goal, active_in: [p, r], action: {inactive: [0.7, 0.3], active: [0.2, 0.8]}}
  x: {parents: e, density: [{deviation: 1}, {mean: 3, deviation: 1}]}
  y: {parents: [f, goal], density: {u: {otherwise: {deviation: 1}}, w: {otherwise: {mean: 3, deviation: 1}}}})";
  expect_same_without_chain(text, drawn(parse_network(text), 600, {0.5, 1, 1, 0.1, 0.1}));
}

TEST(Train, ReportsTheLikelihoodOfVectorsWithMissingNumbers) {
  const std::string text = R"(nodes:
    x: {density: {deviation: 2}}
    v: {columns: [a, b], parents: x, density: {joint: true, mixture: [
        {mean: [-1, 0, 1], covariance: [[1, 0.3, 0.2], [0.3, 1, 0.5], [0.2, 0.5, 2]]}, {mean: [2, 3, 0], deviation: 1}]}}
    w: {columns: [c, d], parents: x, density: {gain: [[1], [-2]], covariance: [[1, 0.6], [0.6, 1]]}})";
  const Sequence rows = drawn(parse_network(text), 600, {0, 0.3, 0.3, 0.3, 0.3})[0];
  const auto [network, summary] = trained(text, {rows}, {.iterations = 2});
  Context context;
  NetworkFilter filter(context, network, {.watch = {0}});
  for (const auto row : rows.rowwise()) filter.step({row.data(), 5});
  EXPECT_NEAR(summary.log_likelihood, filter.belief().log_likelihood, 1e-9);
}

TEST(Train, LearnsMixturesGainsGatesAndConditionalMixtures) {
  const Network truth = parse_network(R"(nodes:
    x: {density: {mixture: [{weight: 3, mean: -1, deviation: 1}, {mean: 5, deviation: 1}]}}
    y: {parents: x, density: {gain: 2, mean: 1000, deviation: 0.1}}
    side: {states: [l, r], parents: x, gate: {l: {share: 3, mean: -1, deviation: 1}, r: {mean: 5, deviation: 1}}}
    z: {parents: x, density: {joint: true, mixture: [{weight: 3, mean: [-1, 3], deviation: 1}, {mean: [5, -3], deviation: 1}]}})");
  const std::vector<Sequence> sequences = drawn(truth, 4000);
  const auto [network, summary] = trained(
      "nodes: {x: {components: 2}, y: {parents: x}, side: {states: [l, r], parents: x},"
      " z: {parents: x, joint: true, components: 2}}",
      sequences);
  EXPECT_NEAR(network.parameters(0).densities[0].mixture.weights().maxCoeff(), 0.75, 0.03);
  EXPECT_NEAR(network.parameters(1).densities[0].gain(0, 0), 2, 0.003);
  EXPECT_NEAR(network.parameters(1).densities[0].mixture.covariance_factor(0)(0, 0), 0.1, 0.005);
  EXPECT_NEAR(network.parameters(2).densities[1].mixture.means()(0, 0), 5, 0.13);
  EXPECT_NEAR(summary.log_likelihood, trained(format_network(truth), sequences).summary.history[0],
              25);
}

TEST(Train, PoolsTiedFragmentsWhoseInnerNodesAreHidden) {
  const Network truth = kitchen_network({.nodes = 79, .intentions = 4, .situations = 2});
  std::vector<double> missing;
  missing.reserve(truth.size());
  for (int node = 0; node < truth.size(); ++node)
    missing.push_back(node != truth.target() && !truth.children(node).empty());
  std::vector<NodeParameters> start = truth.all_parameters();
  const int distance = truth.parameters_index(truth.node("take(cup_1).distance"));
  start[distance].densities[1].mixture = start[distance].densities[1].mixture.transformed(
      Eigen::MatrixXd::Constant(1, 1, 3), Eigen::VectorXd::Zero(1));
  start[0].fixed = true;
  Context context;
  const auto [network, summary] =
      train(context, truth.with_parameters(start), drawn(truth, 600, missing),
            {.pseudo_count = 0, .iterations = 8});
  const GaussianMixture& near =
      network.parameters(network.node("take(pot_1).distance")).densities[1].mixture;
  EXPECT_NEAR(near.means()(0, 0), 0.15, 0.012);
  EXPECT_NEAR(near.covariance_factor(0)(0, 0), 0.06, 0.01);
  EXPECT_EQ(network.table(0), truth.table(0));
  expect_never_falls(summary);
}

TEST(Train, LearnsRatesFromIrregularTimes) {
  const auto text = [](const std::string& rates) {
    return "step_seconds: 0.1\nnodes: {s: {states: [a, b], parents: previous s, rates: " + rates +
           "}}";
  };
  const Network truth = parse_network(text("[[-1, 1], [2, -2]]"));
  const Sequence all = sample_sequence(truth, 12'000, 1);
  std::vector<double> times;
  std::vector<int> kept;
  for (int slice = 0; slice < all.rows(); slice += 1 + slice % 3) {
    times.push_back(0.1 * slice);
    kept.push_back(slice);
  }
  const Sequence sequence = on_slices(truth, times, all(kept, Eigen::all));
  EXPECT_EQ(sequence.rows(), kept.back() + 1);
  EXPECT_THAT(trained(text("[[-5, 5], [5, -5]]"), {sequence}).network.parameters(0).rates,
              Pointwise(DoubleNear(0.35), {-1, 1, 2, -2}));
}

TEST(Train, KeepsZerosAndSurvivesConstantAndScarceData) {
  const auto [network, summary] = trained(
      "nodes: {s: {states: [a, b, c], table: [0.5, 0.5, 0]}, x: {parents: s, components: 3}}",
      {Sequence{{0, 7}, {0, 7}, {1, 7}}});
  EXPECT_THAT(network.table(0), Pointwise(DoubleNear(1e-15), {0.6, 0.4, 0.0}));
  EXPECT_TRUE(std::isfinite(summary.log_likelihood));
  EXPECT_THAT(summary.notes.at(0),
              HasSubstr("node \"x\": the data show nothing of 1 of its 3 rows"));
}

TEST(Train, NamesTheNodeItCannotLearn) {
  EXPECT_REJECTED(trained(blank_chain, {Sequence{{0, 1, NAN}}}),
                  "node \"v\": the data never hold some of its numbers");
  EXPECT_REJECTED(trained(blank_chain, {Sequence{{2, 1, 1}}}),
                  "node \"s\" cannot have the value 2");
  EXPECT_REJECTED(trained(blank_chain, {}), "no values");
  EXPECT_REJECTED(trained(blank_chain, {Sequence{{0, 1, 1}}}, {.starts = 0}), "starts");
}

}  // namespace
}  // namespace credent
