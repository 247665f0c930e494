#include "credent/track/association.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "tests/filter/allocations.hpp"
#include "tests/solve/draws.hpp"
#include "tests/support/rejection.hpp"

namespace credent {
namespace {

struct GatedScan {
  std::vector<TrackChance> tracks;
  int detections = 0;
  std::vector<GatedPair> pairs;
};

GatedScan random_scan(Draws& draws, int tracks, int detections, double share) {
  GatedScan scan{{}, detections, {}};
  for (int t = 0; t < tracks; ++t) {
    scan.tracks.push_back({std::min(1.3 * draws.uniform(), 1.0), 0.5 + 0.49 * draws.uniform()});
  }
  for (int d = 0; d < detections; ++d) {
    for (int t = 0; t < tracks; ++t) {
      if (draws.uniform() < share) scan.pairs.push_back({t, d, 1 + 2 * draws.normal()});
    }
  }
  return scan;
}

/// Visits every event, in which each track is absent, present but missed, or in one of its pairs.
struct Enumeration {
  static constexpr int absent = -2;
  static constexpr int unseen = -1;

  explicit Enumeration(const GatedScan& given)
      : scan(given),
        pairs(scan.pairs.size()),
        missed(scan.tracks.size()),
        existence(scan.tracks.size()),
        unexplained(scan.detections) {
    visit(1, 0);
    for (auto* sums : {&pairs, &missed, &existence, &unexplained}) {
      for (double& sum : *sums) sum /= total;
    }
  }

  void visit(double weight, int taken) {
    const std::size_t t = event.size();
    if (t == scan.tracks.size()) return count(weight, taken);
    const auto choose = [&](int choice, double factor, int bit) {
      event.push_back(choice);
      visit(weight * factor, taken | bit);
      event.pop_back();
    };
    const double r = scan.tracks[t].existence;
    const double p = scan.tracks[t].detection_probability;
    choose(absent, 1 - r, 0);
    choose(unseen, r * (1 - p), 0);
    for (int i = 0; i < std::ssize(scan.pairs); ++i) {
      const GatedPair& pair = scan.pairs[i];
      if (pair.track != static_cast<int>(t) || (taken >> pair.detection & 1) != 0) continue;
      choose(i, r * p * std::exp(pair.log_ratio), 1 << pair.detection);
    }
  }

  void count(double weight, int taken) {
    total += weight;
    for (std::size_t t = 0; t < event.size(); ++t) {
      (event[t] >= 0 ? pairs[event[t]] : missed[t]) += weight;
      if (event[t] != absent) existence[t] += weight;
    }
    for (int d = 0; d < scan.detections; ++d) unexplained[d] += (taken >> d & 1) != 0 ? 0 : weight;
  }

  const GatedScan& scan;
  std::vector<int> event;
  double total = 0;
  std::vector<double> pairs;
  std::vector<double> missed;
  std::vector<double> existence;
  std::vector<double> unexplained;
};

void expect_marginals(const Association& found, const Enumeration& expected, double tolerance) {
  const auto near = testing::DoubleNear(tolerance);
  EXPECT_THAT(found.pairs, testing::Pointwise(near, expected.pairs));
  EXPECT_THAT(found.missed, testing::Pointwise(near, expected.missed));
  EXPECT_THAT(found.existence, testing::Pointwise(near, expected.existence));
  EXPECT_THAT(found.unexplained, testing::Pointwise(near, expected.unexplained));
}

TEST(Jipda, MatchesEnumeration) {
  Draws draws(1);
  Associator associator;
  for (int trial = 0; trial < 600; ++trial) {
    const GatedScan scan = random_scan(draws, trial % 6, trial / 6 % 5, draws.uniform());
    const Association& found = associator.joint(scan.tracks, scan.detections, scan.pairs);
    ASSERT_EQ(found.propagated, 0);
    expect_marginals(found, Enumeration(scan), 1e-12);  // the rounding of some thousand terms
  }
}

TEST(Jipda, PropagationIsExactWithoutLoops) {
  Draws draws(2);
  Associator associator({.exact_events = 0, .tolerance = 1e-14});
  for (int trial = 0; trial < 30; ++trial) {
    GatedScan scan = random_scan(draws, 5, 6, 0);
    for (int t = 0; t < 5; ++t) {
      scan.pairs.push_back({t, static_cast<int>(draws.uniform() * (t + 1)), 3 * draws.normal()});
      scan.pairs.push_back({t, t + 1, 3 * draws.normal()});
    }
    const Association& found = associator.joint(scan.tracks, scan.detections, scan.pairs);
    EXPECT_EQ(found.propagated, 1);
    EXPECT_EQ(found.unconverged, 0);
    expect_marginals(found, Enumeration(scan), 1e-12);
  }
}

// Williams and Lau (2014) report mean largest errors of a few hundredths for such clusters.
TEST(Jipda, PropagationIsCloseToEnumerationWithLoops) {
  Draws draws(3);
  Associator associator({.exact_events = 0});
  double largest_errors = 0;
  for (int trial = 0; trial < 40; ++trial) {
    const GatedScan scan = random_scan(draws, 6, 6, 0.6);
    const Association& found = associator.joint(scan.tracks, scan.detections, scan.pairs);
    const Enumeration expected(scan);
    double largest = 0;
    for (std::size_t p = 0; p < scan.pairs.size(); ++p) {
      largest = std::max(largest, std::abs(found.pairs[p] - expected.pairs[p]));
    }
    largest_errors += largest;
  }
  RecordProperty("mean_largest_error", std::to_string(largest_errors / 40));
  EXPECT_LT(largest_errors / 40, 0.06);
}

TEST(Jipda, SurvivesRatiosThatOverflowAsProducts) {
  const std::vector<TrackChance> tracks(3, {1, 1});
  std::vector<GatedPair> pairs;
  for (int t = 0; t < 3; ++t) {
    for (int d = 0; d < 3; ++d) pairs.push_back({t, d, d == (t + 1) % 3 ? 590.0 : 560.0});
  }
  pairs[0].log_ratio = -std::numeric_limits<double>::infinity();
  for (const int exact_events : {4096, 0}) {
    Associator associator({.exact_events = exact_events});
    const Association& found = associator.joint(tracks, 3, pairs);
    EXPECT_THAT(found.detection_of, testing::ElementsAre(1, 2, 0));
    EXPECT_THAT(found.track_of, testing::ElementsAre(2, 0, 1));
    EXPECT_NEAR(found.pairs[1], 1, 1e-9);
    EXPECT_EQ(found.pairs[0], 0);
  }
}

TEST(Ipda, TreatsEachTrackAsIfItWereAlone) {
  Draws draws(4);
  const GatedScan scan = random_scan(draws, 4, 5, 1);
  Associator associator;
  const Association& found = associator.apart(scan.tracks, 5, scan.pairs);
  for (int t = 0; t < 4; ++t) {
    GatedScan own{{scan.tracks[t]}, 5, {}};
    for (int d = 0; d < 5; ++d) own.pairs.push_back({0, d, scan.pairs[4 * d + t].log_ratio});
    const Enumeration expected(own);
    EXPECT_NEAR(found.existence[t], expected.existence[0], 1e-14);
    for (int d = 0; d < 5; ++d) EXPECT_NEAR(found.pairs[4 * d + t], expected.pairs[d], 1e-14);
  }
}

TEST(NearestNeighbour, GivesUpTheBestPairForTheBestEvent) {
  const std::vector<TrackChance> tracks{{1, 0.9}, {1, 0.9}, {0.5, 0.8}};
  const std::vector<GatedPair> pairs{{0, 0, 5}, {0, 1, 4}, {1, 0, 4}, {2, 2, 0.3}};
  Associator associator;
  const Association& found = associator.best(tracks, 3, pairs);
  // The last pair weighs 0.4 · e^0.3 = 0.54, and its miss 0.6.
  EXPECT_THAT(found.pairs, testing::ElementsAre(0, 1, 1, 0));
  EXPECT_THAT(found.detection_of, testing::ElementsAre(1, 0, -1));
  EXPECT_THAT(found.unexplained, testing::ElementsAre(0, 0, 1));
  EXPECT_NEAR(found.existence[2], 0.1 / 0.6, 1e-15);
}

TEST(Associating, AllocatesNothingOnceWarm) {
  Draws draws(5);
  const std::vector<GatedScan> scans{random_scan(draws, 30, 30, 0.2), random_scan(draws, 3, 1, 1),
                                     random_scan(draws, 4, 4, 0.7)};
  Associator associator;
  const auto all = [&] {
    for (const GatedScan& scan : scans) {
      associator.joint(scan.tracks, scan.detections, scan.pairs);
      associator.apart(scan.tracks, scan.detections, scan.pairs);
      associator.best(scan.tracks, scan.detections, scan.pairs);
    }
  };
  all();
  const auto before = test::allocations();
  all();
  EXPECT_EQ(test::allocations(), before);
}

TEST(Associating, NamesBadInput) {
  Associator associator;
  const std::vector<TrackChance> tracks(1);
  const std::vector<TrackChance> unsure{{1.5, 0.9}};
  const std::vector<GatedPair> outside{{0, 1, 0}};
  const std::vector<GatedPair> undefined{{0, 0, std::nan("")}};
  EXPECT_REJECTED(associator.joint(unsure, 0, {}), "existence 1.5");
  EXPECT_REJECTED(associator.best(tracks, 1, outside), "detection 1 of 1");
  EXPECT_REJECTED(associator.apart(tracks, 1, undefined), "NaN");
  EXPECT_REJECTED(Associator({.iterations = 0}), "iterations");
}

}  // namespace
}  // namespace credent
