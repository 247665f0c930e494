#include "credent/intent/network_batch.hpp"

#include <gtest/gtest.h>

#include <cmath>

#include "tests/filter/allocations.hpp"
#include "tests/intent/random_dynamic.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/rejection.hpp"

namespace credent::test {
namespace {

/// The kernels and the junction tree add in different orders.
constexpr double same_to = 1e-10;

class ManyPeople : public OnDevice {};
CREDENT_ON_EVERY_DEVICE(ManyPeople);

TEST_P(ManyPeople, EachIsFilteredAsIfAlone) {
  constexpr int people = 5;
  for (const DynamicForm form : {DynamicForm::chain, DynamicForm::hybrid}) {
    const Network network = random_dynamic(4, form);
    NetworkBatch batch(context(), network, people);
    EXPECT_EQ(batch.on_device(), form == DynamicForm::chain);
    NetworkFilter filter(context(), network);
    std::vector<NetworkBelief> beliefs(people, filter.belief());
    Sequence rows(people, row_width(network));
    for (int t = 0; t < 3; ++t) {
      for (int i = 0; i < people; ++i) rows.row(i) = random_rows(network, 3, i).row(t);
      if (t == 1) rows(3, 0) = 7;
      if (t == 2) {
        batch.restart(1);
        beliefs[1] = filter.belief();
        rows.row(1) = random_rows(network, 1, 9);
      }
      batch.step(rows);
      for (int i = 0; i < people; ++i) {
        const bool invalid = t == 1 && i == 3;
        const double expected = filter.step(
            beliefs[i], invalid ? std::span<const double>() : row_of(rows, i), 1, beliefs[i]);
        EXPECT_EQ(std::isinf(batch.log_likelihoods()[i]), invalid);
        EXPECT_NEAR(invalid ? 0 : batch.log_likelihoods()[i], expected, same_to);
        EXPECT_LT(distance(row_of(batch.probabilities(), i), beliefs[i].marginals), same_to);
      }
    }
  }
}

TEST_P(ManyPeople, SequencesOfUnequalLengthMatchOneAtATime) {
  const Network network = random_dynamic(5, DynamicForm::chain);
  const NetworkFilterOptions options{.watch = {2, 0}};
  std::vector<Sequence> sequences;
  sequences.reserve(18);
  for (int i = 0; i < 18; ++i) sequences.push_back(random_rows(network, i == 7 ? 1 : 3 + i % 2, i));
  const auto filtered = filter_sequences(context(), network, sequences, options);
  const auto smoothed = smooth_sequences(context(), network, sequences, options);
  NetworkSmoother alone(context(), network, options);
  for (const int i : {0, 7, 17}) {
    const SequenceBeliefs expected = alone.smooth(sequences[i]);
    EXPECT_NEAR(smoothed[i].log_likelihood, expected.log_likelihood, same_to);
    EXPECT_TRUE(smoothed[i].probabilities.isApprox(expected.probabilities, same_to));
    EXPECT_TRUE(
        filtered[i].probabilities.isApprox(alone.filter(sequences[i]).probabilities, same_to));
  }
  sequences[4](1, 2) = 5;
  EXPECT_REJECTED(filter_sequences(context(), network, sequences), "sequence 5: row 2: ");
}

TEST(NetworkBatch, AStepAllocatesNothing) {
  Context context({.device = DeviceChoice::cpu, .threads = 1});
  const Network network = random_dynamic(4, DynamicForm::chain);
  const Sequence rows = random_rows(network, 70, 1);
  NetworkBatch batch(context, network, 70);
  batch.step(rows);
  const std::int64_t before = allocations();
  batch.step(rows);
  EXPECT_EQ(allocations(), before);
}

TEST(NetworkSmoother, ALongSequenceMatchesTheOnlineFilterAcrossLaunches) {
  Context context;
  const Network network = random_dynamic(6, DynamicForm::chain);
  const Sequence rows = random_rows(network, 5000, 6).leftCols(value_offsets(network).back());
  const SequenceBeliefs whole = NetworkSmoother(context, network).filter(rows);
  NetworkFilter filter(context, network);
  for (int t = 0; t < rows.rows(); ++t) {
    filter.step(row_of(rows, t));
    ASSERT_LT(distance(row_of(whole.probabilities, t), filter.probabilities(1)), same_to);
  }
  EXPECT_NEAR(whole.log_likelihood, filter.belief().log_likelihood, 5000 * same_to);
}

}  // namespace
}  // namespace credent::test
