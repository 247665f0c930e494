#include "host/reduce/greedy.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

#include "credent/mixture/distance.hpp"
#include "tests/reduce/examples.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/rejection.hpp"

namespace credent::test {
namespace {

using kernels::GreedyRule;

/// The same steps, and then some tens of roundings of numbers near one.
constexpr double same_steps = 1e-11;

GaussianMixture reduced_by(Context& context, const GaussianMixture& mixture, GreedyRule rule,
                           std::int64_t count) {
  return GreedyReduction(context, MixtureBatch(context, mixture), rule).at({&count, 1}).mixture(0);
}

class GreedyKernel : public OnDevice {
 protected:
  [[nodiscard]] static bool emulated() { return GetParam().name == "Emulated"; }
};
CREDENT_ON_EVERY_DEVICE(GreedyKernel);

TEST_P(GreedyKernel, TakesTheStepsOfThePlainMethods) {
  for (const GreedyRule rule : {GreedyRule::prune, GreedyRule::west, GreedyRule::salmond,
                                GreedyRule::runnalls, GreedyRule::williams}) {
    for (const int d : {1, 2, 3, 4, 6}) {
      // With up to 16 components, Williams has every pair in view.
      const int size = rule == GreedyRule::williams ? 16 - 2 * d + 2 : 45 - 4 * d;
      const GaussianMixture mixture = scattered(d, size, d);
      EXPECT_LT(
          largest_gap(reduced_by(context(), mixture, rule, 3), reduced_plainly(mixture, rule, 3)),
          same_steps)
          << "rule " << static_cast<int>(rule) << " in " << d << " dimensions";
    }
  }
}

TEST_P(GreedyKernel, TakesMixturesOfAnySizesInOneLaunch) {
  std::vector<GaussianMixture> mixtures;
  std::vector<std::int64_t> counts;
  for (int m = 0; m < (emulated() ? 4 : 300); ++m) {
    mixtures.push_back(scattered(2, 1 + m * 7 % 23, m));
    counts.push_back(std::min(mixtures.back().size(), 1 + m % 5));
  }
  for (const GreedyRule rule : {GreedyRule::runnalls, GreedyRule::williams}) {
    const std::int64_t before = context().launches();
    const std::vector<GaussianMixture> together =
        GreedyReduction(context(), MixtureBatch(context(), mixtures), rule).at(counts).mixtures();
    EXPECT_EQ(context().launches() - before, 1);
    for (std::size_t m = 0; m < mixtures.size(); ++m) {
      EXPECT_EQ(largest_gap(together[m], reduced_by(context(), mixtures[m], rule, counts[m])), 0);
    }
  }
}

TEST_P(GreedyKernel, ALargeMixtureInStagesMatchesOneLaunch) {
  for (const GreedyRule rule : {GreedyRule::runnalls, GreedyRule::williams}) {
    const int size = rule == GreedyRule::williams ? 50 : 270;
    const std::vector<GaussianMixture> pair = {scattered(4, size, 1), scattered(4, 1, 2)};
    GreedyReduction staged(context(), MixtureBatch(context(), pair[0]), rule);
    Context plain({.device = DeviceChoice::cpu});
    GreedyReduction whole(plain, MixtureBatch(plain, pair), rule);
    // Further on, and then back again.
    for (const std::int64_t count : {size - 4, emulated() ? size - 8 : 3, size - 2}) {
      const std::vector<std::int64_t> counts = {count, 1};
      EXPECT_LT(largest_gap(staged.at({&count, 1}).mixture(0), whole.at(counts).mixture(0)),
                same_steps);
    }
    EXPECT_GT(staged.scans(), 0);
  }
}

TEST(GreedyKernels, RunnallsFindsEveryCheapestPairOfALargerMixture) {
  Context context({.device = DeviceChoice::cpu});
  const GaussianMixture mixture = scattered(2, 150, 5);
  EXPECT_LT(largest_gap(reduced_by(context, mixture, GreedyRule::runnalls, 10),
                        reduced_plainly(mixture, GreedyRule::runnalls, 10)),
            same_steps);
}

TEST(GreedyKernels, WilliamsLosesLittleByKeepingFewPairsInView) {
  Context context({.device = DeviceChoice::cpu});
  double log_ratio = 0;
  for (int seed = 0; seed < 3; ++seed) {
    const GaussianMixture mixture = scattered(1 + seed % 2, 26, seed);
    const auto error = [&](const GaussianMixture& reduced) {
      return distance(context, mixture, reduced, {.metric = Metric::isd}).normalised;
    };
    log_ratio += std::log(error(reduced_by(context, mixture, GreedyRule::williams, 6)) /
                          error(reduced_plainly(mixture, GreedyRule::williams, 6)));
  }
  EXPECT_LT(std::exp(log_ratio / 3), 1.03);
}

TEST(GreedyKernels, RunnallsOrdersMergesThatRoundingWouldHide) {
  Context context({.device = DeviceChoice::cpu});
  // Each is 1e40 times as heavy as the last, so they go in that order, and the rest stay untouched.
  const GaussianMixture mixture = with_spread_weights(scattered(2, 8, 3), 280);
  EXPECT_LT(largest_gap(reduced_by(context, mixture, GreedyRule::runnalls, 4),
                        mixture.subset({7, 6, 5, 4})),
            same_steps);
}

/// Narrow components around wide and heavy ones, which all of them would sooner join.
GaussianMixture around_hubs(int count, int hubs) {
  std::vector<double> weights(count, 1);
  std::vector<double> means(count);
  std::vector<double> variances(count, 1e-30);
  for (int k = 0; k < count; ++k) means[k] = std::sin(k);
  for (int k = 0; k < hubs; ++k) {
    weights[k] = 10;
    means[k] = 2 * k - 1;
    variances[k] = 1 + k;
  }
  return line_mixture(weights, means, variances);
}

TEST(GreedyKernels, SearchAFewTimesPerMergeWhateverTheNeighbours) {
  Context context({.device = DeviceChoice::cpu});
  constexpr int size = 2000;
  const std::int64_t count = 5;
  const GaussianMixture usual = scattered(4, size, 1);
  const GaussianMixture identical = usual.subset(std::vector<int>(size, 0));
  int example = 0;
  for (const GaussianMixture& mixture :
       {usual, with_spread_weights(usual, 300), with_spread_weights(usual, 3000), identical,
        identical.reweighted(usual.weights()), around_hubs(size, 1), around_hubs(size, 2),
        scattered(12, size / 4, 1)}) {
    for (const GreedyRule rule : {GreedyRule::west, GreedyRule::salmond, GreedyRule::runnalls}) {
      GreedyReduction reduction(context, MixtureBatch(context, mixture), rule);
      EXPECT_EQ(reduction.at({&count, 1}).components(0), count);
      EXPECT_GE(reduction.scans(), mixture.size() - count);
      EXPECT_LT(reduction.scans(), 4 * mixture.size())
          << "example " << example << ", rule " << static_cast<int>(rule);
    }
    ++example;
  }
}

TEST(GreedyKernels, GiveTheSameBitsOnAnyNumberOfThreads) {
  Context one({.device = DeviceChoice::cpu, .threads = 1});
  Context three({.device = DeviceChoice::cpu, .threads = 3});
  for (const GreedyRule rule : {GreedyRule::runnalls, GreedyRule::williams}) {
    const GaussianMixture mixture = scattered(24, rule == GreedyRule::williams ? 40 : 400, 1);
    EXPECT_EQ(largest_gap(reduced_by(one, mixture, rule, 30), reduced_by(three, mixture, rule, 30)),
              0);
  }
}

TEST(GreedyKernels, ALongReductionCanBeCancelled) {
  Context context({.device = DeviceChoice::cpu, .progress = [](const Progress&) { return false; }});
  EXPECT_THROW(reduced_by(context, scattered(4, 8000, 1), GreedyRule::runnalls, 5), Cancelled);
}

TEST(GreedyKernels, RefuseWorkBeyondTheMemoryLimit) {
  Context context({.device = DeviceChoice::cpu});
  const GaussianMixture many = scattered(4, 1, 1).subset(std::vector<int>(800'000, 0));
  EXPECT_REJECTED(reduced_by(context, many, GreedyRule::williams, 5), "cheaper method first");
}

}  // namespace
}  // namespace credent::test
