// Hidden Markov chains through every engine, against the textbook recursions in logarithms.

#include <gtest/gtest.h>

#include <Eigen/Core>
#include <cmath>
#include <numbers>
#include <random>
#include <string>
#include <vector>

#include "credent/intent/network_batch.hpp"
#include "credent/intent/network_file.hpp"
#include "credent/intent/train.hpp"
#include "tests/intent/random_dynamic.hpp"
#include "tests/support/devices.hpp"

namespace credent::test {
namespace {

/// Logarithms reach 1e6 here, and each is rounded a few times in each of some dozen rows.
constexpr double logs_to = 1e-7;

double log_sum_of(const Eigen::ArrayXd& terms) {
  const double top = terms.maxCoeff();
  double sum = 0;
  for (const double term : terms) sum += std::exp(term - top);
  return std::isinf(top) ? top : top + std::log(sum);
}

/// State s reads s, with a deviation of 1.
struct PlainChain {
  Sequence transitions;

  [[nodiscard]] Network network() const {
    const auto size = static_cast<int>(transitions.rows());
    std::vector<std::string> states;
    std::vector<NodeDensity> densities;
    for (int s = 0; s < size; ++s) {
      states.push_back(std::to_string(s));
      densities.push_back(
          {GaussianMixture(Eigen::VectorXd::Ones(1), Eigen::MatrixXd::Constant(1, 1, s),
                           {Eigen::MatrixXd::Ones(1, 1)})});
    }
    NetworkBuilder builder;
    builder.add_discrete("stage", states, {{0, true}},
                         {transitions.data(), transitions.data() + transitions.size()},
                         std::vector(size, 1.0 / size));
    builder.add_continuous("reading", 1, {{0}}, densities);
    return builder.build();
  }

  struct Answers {
    Sequence filtered;
    Sequence smoothed;
    Eigen::MatrixXd moves;
    double log_likelihood;
    double best_path;
  };

  [[nodiscard]] Answers answers(const Sequence& rows) const {
    const Eigen::Index size = transitions.rows();
    const Eigen::Index count = rows.rows();
    const Eigen::ArrayXXd logs = transitions.unaryExpr([](double p) { return std::log(p); });
    const auto read = [&](Eigen::Index t) -> Eigen::ArrayXd {
      if (std::isnan(rows(t, 1))) return Eigen::ArrayXd::Zero(size);
      return -(Eigen::ArrayXd::LinSpaced(size, 0, static_cast<double>(size - 1)) - rows(t, 1))
                     .square() /
                 2 -
             std::log(2 * std::numbers::pi) / 2;
    };
    Eigen::ArrayXXd forward(size, count);
    Eigen::ArrayXXd backward = Eigen::ArrayXXd::Zero(size, count);
    forward.col(0) = read(0) - std::log(size);
    Eigen::ArrayXXd best = forward;
    for (Eigen::Index t = 1; t < count; ++t) {
      for (Eigen::Index j = 0; j < size; ++j) {
        forward(j, t) = log_sum_of(forward.col(t - 1) + logs.col(j)) + read(t)[j];
        best(j, t) = (best.col(t - 1) + logs.col(j)).maxCoeff() + read(t)[j];
        backward(j, count - 1 - t) =
            log_sum_of(logs.row(j).transpose() + read(count - t) + backward.col(count - t));
      }
    }
    Answers all{Sequence(count, size), Sequence(count, size), Eigen::MatrixXd::Zero(size, size),
                log_sum_of(forward.col(count - 1)), best.col(count - 1).maxCoeff()};
    for (Eigen::Index t = 0; t < count; ++t) {
      for (Eigen::Index j = 0; j < size; ++j) {
        all.filtered(t, j) = std::exp(forward(j, t) - log_sum_of(forward.col(t)));
        all.smoothed(t, j) = std::exp(forward(j, t) + backward(j, t) - all.log_likelihood);
        const double later = read(t)[j] + backward(j, t) - all.log_likelihood;
        for (Eigen::Index i = 0; t > 0 && i < size; ++i) {
          all.moves(i, j) += std::exp(forward(i, t - 1) + logs(i, j) + later);
        }
      }
    }
    return all;
  }
};

/// It never goes back.
PlainChain one_way_chain(int size) {
  Sequence table = 0.9 * Sequence::Identity(size, size);
  table.diagonal(1).setConstant(0.1);
  table(size - 1, size - 1) = 1;
  return {table};
}

PlainChain dense_chain(int size) {
  std::mt19937_64 engine(size);
  Sequence table(size, size);
  for (double& cell : table.reshaped()) cell = 1 + static_cast<double>(engine() % 100);
  table.diagonal() *= size;
  return {table.array().colwise() / table.rowwise().sum().array()};
}

Sequence rows_reading(const std::vector<double>& readings) {
  Sequence rows = Sequence::Constant(std::ssize(readings), 2, NAN);
  rows.col(1) = Eigen::VectorXd::Map(readings.data(), std::ssize(readings));
  return rows;
}

/// Outliers that later ones undo wholly, partly and not at all, and evidence that only adds up.
std::vector<Sequence> hard_sequences() {
  std::vector<double> slow(24, 60);
  slow.resize(50, -60);
  return {rows_reading({0, 1000, 0.2, NAN, -1000, 0.4, 0, 1}),
          rows_reading({0, 1000, 0, -800, 0, 1}), rows_reading({1, 1500, -1, 0, 0}),
          rows_reading({0, -900, 2, NAN, NAN, NAN, 1000, 1}), rows_reading(slow)};
}

void expect_near(const Sequence& actual, const Sequence& expected) {
  ASSERT_EQ(actual.rows(), expected.rows());
  EXPECT_LT((actual - expected).cwiseAbs().maxCoeff<Eigen::PropagateNaN>(), logs_to);
}

void expect_textbook_results(const PlainChain& chain, const Sequence& rows) {
  Context context({.device = DeviceChoice::cpu});
  const Network network = chain.network();
  const PlainChain::Answers expected = chain.answers(rows);
  NetworkFilter online(context, network);
  Sequence found = expected.filtered;
  for (Eigen::Index t = 0; t < rows.rows(); ++t) {
    online.step(row_of(rows, t));
    std::ranges::copy(online.probabilities(0), found.row(t).data());
  }
  EXPECT_NEAR(online.belief().log_likelihood, expected.log_likelihood, logs_to);
  expect_near(found, expected.filtered);

  NetworkSmoother smoother(context, network);
  EXPECT_NEAR(smoother.filter(rows).log_likelihood, expected.log_likelihood, logs_to);
  expect_near(smoother.filter(rows).probabilities, expected.filtered);
  expect_near(smoother.smooth(rows).probabilities, expected.smoothed);
  EXPECT_NEAR(smoother.most_likely(rows).log_probability, expected.best_path, logs_to);
  smoother.visit(rows, [&](std::int64_t t, const SlicePosterior& posterior) {
    std::ranges::copy(posterior.marginal(0), found.row(t).data());
  });
  expect_near(found, expected.smoothed);

  const std::vector<double> table =
      train(context, network, {&rows, 1}, {.iterations = 1}).network.table(0);
  const Eigen::ArrayXXd counts =
      expected.moves.array() + (chain.transitions.array() > 0).cast<double>();
  for (Eigen::Index i = 0; i < counts.rows(); ++i) {
    if (expected.moves.row(i).sum() < 1e-6) continue;
    expect_near(Sequence::Map(&table[i * counts.cols()], 1, counts.cols()),
                counts.row(i) / counts.row(i).sum());
  }
}

TEST(Chains, AreExactAfterWildOutliers) {
  for (const int size : {2, 3, 7}) {
    for (const Sequence& rows : hard_sequences()) {
      SCOPED_TRACE(testing::Message() << size << " states: " << rows.col(1).transpose());
      expect_textbook_results(one_way_chain(size), rows);
      expect_textbook_results(dense_chain(size), rows);
    }
  }
}

TEST(Chains, AreExactWithAnyNumberOfStates) {
  for (const int size : {4, 5, 9, 17, 26, 41}) {
    SCOPED_TRACE(size);
    for (const PlainChain& chain : {one_way_chain(size), dense_chain(size)}) {
      Sequence rows = sample_sequence(chain.network(), 70, size);
      rows.col(0).setConstant(NAN);
      expect_textbook_results(chain, rows);
    }
  }
}

TEST(Chains, KeepFaintStatesAcrossGaps) {
  Context context;
  const PlainChain chain = one_way_chain(3);
  const Sequence sparse = rows_reading({0, 1000, -1000, 0});
  Sequence full = Sequence::Constant(33, 2, NAN);
  const std::vector<int> times = {0, 1, 31, 32};
  full(times, Eigen::all) = sparse;
  const PlainChain::Answers expected = chain.answers(full);
  NetworkSmoother smoother(context, chain.network());
  const std::vector<double> slices = {1, 1, 30, 1};
  const SequenceBeliefs jumped = smoother.smooth(sparse, slices);
  EXPECT_NEAR(jumped.log_likelihood, expected.log_likelihood, logs_to);
  expect_near(jumped.probabilities, expected.smoothed(times, Eigen::all));
  const StatePath path = smoother.most_likely(sparse, slices);
  Sequence fixed = sparse;
  fixed.col(0) = path.states.cast<double>();
  EXPECT_NEAR(path.log_probability, smoother.filter(fixed, slices).log_likelihood, logs_to);
  EXPECT_GT(path.log_probability, expected.log_likelihood - std::log(81));
}

TEST(Chains, AnOutlierOfASensorWithTwoParentsCannotReviveAnImpossibleState) {
  Context context;
  const Network network = parse_network(R"(nodes:
    a: {states: [p, q], parents: previous a, table: [[1, 0], [0, 1]], initial: [1, 0]}
    b: {states: [p, q], table: [0.5, 0.5]}
    x: {parents: [a, b], density: [{deviation: 1}, {deviation: 1}, {mean: 1000, deviation: 1}, {mean: 1000, deviation: 1}]})");
  EXPECT_NEAR(NetworkFilter(context, network).step(std::vector<double>{NAN, NAN, 1000}),
              -5e5 - std::log(2 * std::numbers::pi) / 2, logs_to);
}

TEST(Chains, AreDrawnAcrossBlocksAndRestarts) {
  NetworkSampler sampler(parse_network(R"(nodes:
    hand: {states: [a, b, c], parents: previous hand, table: [[0, 1, 0], [0, 0, 1], [1, 0, 0]], initial: [0, 1, 0]}
    echo: {states: [a, b, c], parents: previous hand, table: [[1, 0, 0], [0, 1, 0], [0, 0, 1]], initial: [0, 0, 1]})"),
                         1);
  for (const int length : {1, 1023, 1024, 2, 3000, 5}) {
    for (int t = 0; t < length; ++t) {
      const std::span<const double> row = sampler.next();
      ASSERT_EQ(row[0], (t + 1) % 3);
      ASSERT_EQ(row[1], t == 0 ? 2 : t % 3);
    }
    sampler.restart();
  }
}

class ManyChains : public OnDevice {};
CREDENT_ON_EVERY_DEVICE(ManyChains);

TEST_P(ManyChains, AreExactAfterWildOutliers) {
  const std::vector<Sequence> hard = hard_sequences();
  std::vector<Sequence> sequences;
  sequences.reserve(16);
  for (int i = 0; i < 16; ++i) sequences.push_back(hard[i % 4]);
  for (const PlainChain& chain : {one_way_chain(3), dense_chain(4)}) {
    const auto filtered = filter_sequences(context(), chain.network(), sequences);
    const auto smoothed = smooth_sequences(context(), chain.network(), sequences);
    for (int i = 0; i < 4; ++i) {
      const PlainChain::Answers expected = chain.answers(sequences[i]);
      EXPECT_NEAR(filtered[i].log_likelihood, expected.log_likelihood, logs_to);
      expect_near(filtered[i].probabilities, expected.filtered);
      expect_near(smoothed[i].probabilities, expected.smoothed);
    }
  }
}

}  // namespace
}  // namespace credent::test
