#include "host/track/gating.hpp"

#include <gtest/gtest.h>

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>
#include <iterator>
#include <map>
#include <numbers>
#include <utility>
#include <vector>

#include "tests/support/devices.hpp"
#include "tests/support/rejection.hpp"
#include "tests/track/scenes.hpp"

namespace credent {
namespace {

class PairGating : public test::OnDevice {};
CREDENT_ON_EVERY_DEVICE(PairGating);

TEST_P(PairGating, FindsWhatAllPairsFindWithAndWithoutTheKernel) {
  constexpr int count = 26;
  constexpr double limit = 12;
  Draws draws(1);
  for (const int d : {1, 2, 4, 5}) {
    std::vector<Eigen::VectorXd> means;
    std::vector<Eigen::MatrixXd> roots;
    for (int i = 0; i < 2 * count; ++i) {
      means.emplace_back(20.0 / d * draws.normals(d));
      roots.emplace_back(std::exp(draws.normal()) * draws.normals(d, d + 1));
    }
    std::map<std::pair<int, int>, double> expected;
    for (int p = 0; p < count; ++p) {
      for (int q = count; q < 2 * count; ++q) {
        const Eigen::LLT<Eigen::MatrixXd> sum(roots[p] * roots[p].transpose() +
                                              roots[q] * roots[q].transpose());
        const double distance = sum.matrixL().solve(means[p] - means[q]).squaredNorm();
        if (distance > limit) continue;
        expected[{p, q - count}] = -(distance + d * std::log(2 * std::numbers::pi)) / 2 -
                                   sum.matrixLLT().diagonal().array().log().sum();
      }
    }
    ASSERT_GT(expected.size(), count);
    for (const int least_launch : {1, 1000}) {
      PairGate gate(context(), d, limit, least_launch);
      for (int i = 0; i < count; ++i) {
        gate.add_prediction(means[i], roots[i]);
        gate.add_detection(means[count + i], roots[count + i]);
      }
      const auto launches = context().launches();
      const std::vector<GateHit>& hits = gate.find();
      EXPECT_EQ(context().launches() - launches, least_launch == 1 ? 1 : 0);
      ASSERT_EQ(hits.size(), expected.size());
      for (const GateHit& hit : hits) {
        // The sums' condition numbers stay below 1e4.
        EXPECT_NEAR(hit.log_likelihood, expected.at({hit.prediction, hit.detection}), 1e-10);
      }
    }
  }
}

TEST(TrackGating, AGridFindsTheBoxesThatOverlapAndDeclinesUnevenOnes) {
  Draws draws(2);
  for (const int d : {1, 2, 3, 5}) {
    // Whole numbers, so that many only touch.
    const auto box_within = [&](int width) {
      std::vector<double> box(2 * d);
      for (int k = 0; k < d; ++k) {
        box[k] = std::floor(draws.uniform() * (k == 0 ? 2000 / (d * d * d) : 40));
        box[d + k] = box[k] + std::floor(draws.uniform() * width);
      }
      return box;
    };
    std::vector<double> boxes;
    for (int i = 0; i < 200; ++i) std::ranges::copy(box_within(4), std::back_inserter(boxes));
    BoxGrid grid;
    ASSERT_TRUE(grid.build(boxes, d));
    for (int trial = 0; trial < 100; ++trial) {
      const std::vector<double> box = box_within(30);
      std::vector<std::int32_t> expected;
      for (int i = 0; i < 200; ++i) {
        if (boxes_overlap(box.data(), &boxes[2 * d * i], d)) expected.push_back(i);
      }
      std::vector<std::int32_t> found;
      grid.find(box.data(), found);
      std::ranges::sort(found);
      ASSERT_EQ(found, expected);
    }
    boxes[0] = boxes[d] = 1e9;
    EXPECT_FALSE(grid.build(boxes, d));
  }
}

TEST(TrackGating, ASmallSceneLaunchesNothingAndALargeOneExaminesFewPairs) {
  Context context({.device = DeviceChoice::cpu, .threads = 1});
  for (const int targets : {5, 5000}) {
    const test::PlaneScene scene{targets, 50 * std::sqrt(targets), targets};
    test::PlaneSimulation simulation(scene, 1);
    Tracker tracker(context, scene.model());
    for (int scan = 0; scan < 10; ++scan) tracker.step(scan, simulation.next());
    EXPECT_EQ(context.launches(), targets == 5 ? 0 : 9);
    EXPECT_LT(tracker.summary().examined_pairs, 2 * tracker.summary().detections);
    EXPECT_NEAR(std::ssize(tracker.tracks()), targets, 0.03 * targets);
  }
}

TEST(TrackGating, RefusesTooManyPairs) {
  Context context({.device = DeviceChoice::cpu, .threads = 1});
  Tracker tracker(context, constant_velocity_model(1), {.initial_existence = 0.1});
  const Detections heap{Eigen::MatrixXd::Zero(4200, 1)};
  tracker.step(0, heap);
  EXPECT_REJECTED(tracker.step(1, heap), "more than 16777216 pairs");
  EXPECT_TRUE(tracker.step(2, {}).empty());
}

}  // namespace
}  // namespace credent
