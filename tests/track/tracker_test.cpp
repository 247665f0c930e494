#include "credent/track/tracker.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <string>
#include <vector>

#include "tests/support/rejection.hpp"
#include "tests/track/scenes.hpp"

namespace credent {
namespace {

using test::PlaneScene;
using test::PlaneSimulation;

Context& one_core() {
  static Context context({.device = DeviceChoice::cpu, .threads = 1});
  return context;
}

Detections detections_at(const std::vector<double>& places) {
  return {Eigen::Map<const Eigen::VectorXd>(places.data(), std::ssize(places))};
}

/// A random walk on the line with Q = R = 1.
TrackModel walk_model() {
  const Eigen::MatrixXd one = Eigen::MatrixXd::Ones(1, 1);
  return track_model(LinearModel{one, one, one, one}, {Eigen::VectorXd::Zero(1), one});
}

Estimate on_line(double mean, double variance) {
  return {Eigen::VectorXd::Constant(1, mean), Eigen::MatrixXd::Constant(1, 1, variance)};
}

double bell(double x, double variance) {
  return std::exp(-x * x / (2 * variance)) / std::sqrt(2 * std::numbers::pi * variance);
}

std::string method_name(const testing::TestParamInfo<TrackMethod>& tested) {
  const char* names[] = {"Gnn", "Pda", "Ipda", "Jipda", "Mht"};
  return names[static_cast<int>(tested.param)];
}

class EveryTrackMethod : public testing::TestWithParam<TrackMethod> {
 protected:
  [[nodiscard]] static TrackerOptions options() { return {.method = GetParam()}; }
};
INSTANTIATE_TEST_SUITE_P(, EveryTrackMethod,
                         testing::Values(TrackMethod::gnn, TrackMethod::pda, TrackMethod::ipda,
                                         TrackMethod::jipda, TrackMethod::mht),
                         method_name);

TEST_P(EveryTrackMethod, IsAKalmanFilterWithoutClutterAtIrregularTimes) {
  const TrackModel model = constant_velocity_model(3, 0.5, 0.3);
  TrackerOptions exact = options();
  exact.gate = 0;
  exact.clutter_density = 1e-30;
  Tracker tracker(one_core(), model, exact);
  const Estimate prior{Eigen::VectorXd::Ones(6), Eigen::MatrixXd::Identity(6, 6)};
  tracker.add(prior);
  KalmanFilter filter(
      {prior.covariance, prior.covariance, model.observation, model.observation_covariance}, prior);
  Draws draws(1);
  double time = 5;
  for (int scan = 0; scan < 20; ++scan) {
    if (scan % 4 > 0) {
      const double elapsed = 0.01 + draws.uniform();
      time += elapsed;
      Eigen::MatrixXd transition = Eigen::MatrixXd::Identity(6, 6);
      transition.diagonal(3).setConstant(elapsed);
      Eigen::MatrixXd noise = Eigen::MatrixXd::Zero(6, 6);
      noise.diagonal().head(3).setConstant(std::pow(elapsed, 3) / 3);
      noise.diagonal().tail(3).setConstant(elapsed);
      noise.diagonal(3) = noise.diagonal(-3).setConstant(elapsed * elapsed / 2);
      filter.set_transition(transition, 0.09 * noise);
      filter.predict();
    }
    const Eigen::MatrixXd root = draws.normals(3, 5);
    const Detections detections{filter.mean().head(3).transpose() + draws.normals(1, 3),
                                root * root.transpose()};
    filter.set_observation(model.observation, detections.covariances);
    filter.update(detections.positions.transpose());
    const std::vector<Track>& tracks = tracker.step(time, detections);
    ASSERT_EQ(tracks.size(), 1);
    EXPECT_TRUE(tracks[0].estimate.mean.isApprox(filter.mean(), 1e-9));
    EXPECT_TRUE(tracks[0].estimate.covariance.isApprox(filter.estimate().covariance, 1e-9));
    EXPECT_EQ(tracks[0].detection, 0);
    EXPECT_EQ(tracks[0].first_time, 5);
  }
}

TEST_P(EveryTrackMethod, FindsTargetsInClutterWithDefaultsAndDropsThemWhenTheyLeave) {
  const PlaneScene scene{.targets = 10, .clutter = 30};
  PlaneSimulation simulation(scene, 2);
  Tracker tracker(one_core(), scene.model(), options());
  int found = 0;
  int reported = 0;
  for (int scan = 0; scan < 60; ++scan) {
    for (const Track& track : tracker.step(scan, simulation.next())) {
      if (scan < 20 || track.existence < 0.3) continue;
      const auto gaps =
          simulation.states().leftCols(2).rowwise() - track.estimate.mean.head(2).transpose();
      found += gaps.rowwise().norm().minCoeff() < 4 ? 1 : 0;
      ++reported;
    }
  }
  EXPECT_NEAR(found, 400, 12);
  EXPECT_LE(reported - found, 12);
  EXPECT_LE(tracker.summary().confirmed, 13);
  // The targets spread a little beyond the clutter's square.
  EXPECT_NEAR(tracker.summary().clutter_density * 400 * 400, 30, 6);
  for (int scan = 60; scan < 67; ++scan) tracker.step(scan, {});
  EXPECT_TRUE(tracker.tracks().empty());
  EXPECT_TRUE(tracker.tentative().empty());
}

TEST_P(EveryTrackMethod, DoesNotDependOnUnitsOrOrigin) {
  const PlaneScene scene{.targets = 4, .side = 60, .clutter = 3};
  TrackerOptions quick = options();
  quick.reduction.method = ReduceMethod::runnalls;
  Tracker plain(one_core(), scene.model(), quick);
  // Millimetres for metres, and milliseconds for seconds.
  Tracker other(one_core(), constant_velocity_model(2, 1e3, 0.1 / std::sqrt(1e3), 1), quick);
  PlaneSimulation simulation(scene, 3);
  for (int scan = 0; scan < 15; ++scan) {
    const Detections detections = simulation.next();
    plain.step(scan, detections);
    other.step(1e3 * scan + 1e12, {1e3 * detections.positions.array() + 5e9});
  }
  ASSERT_GE(plain.tracks().size(), 3);
  ASSERT_EQ(plain.tracks().size(), other.tracks().size());
  for (std::size_t t = 0; t < plain.tracks().size(); ++t) {
    EXPECT_NEAR(plain.tracks()[t].estimate.mean[0],
                (other.tracks()[t].estimate.mean[0] - 5e9) / 1e3, 1e-5);
  }
}

// A state in reverse order takes the general square-root steps.
TEST_P(EveryTrackMethod, DoesNotDependOnTheOrderOfTheState) {
  for (const int d : {1, 2, 3, 4, 6}) {
    const TrackModel model = constant_velocity_model(d, 1, 0.3, 2);
    TrackModel reversed = model;
    reversed.observation = model.observation.rowwise().reverse();
    reversed.birth.covariance = model.birth.covariance.reverse();
    reversed.motion = [&](double elapsed, Eigen::MatrixXd& transition, Eigen::MatrixXd& noise) {
      model.motion(elapsed, transition, noise);
      transition.reverseInPlace();
      noise.reverseInPlace();
    };
    TrackerOptions own = options();
    own.reduction.method = ReduceMethod::prune;
    Tracker first(one_core(), model, own);
    Tracker second(one_core(), reversed, own);
    Draws draws(d);
    for (Tracker* tracker : {&first, &second}) {
      tracker->add({Eigen::VectorXd::Zero(2 * d), Eigen::MatrixXd::Identity(2 * d, 2 * d)});
    }
    for (int scan = 0; scan < 6; ++scan) {
      Detections seen{draws.normals(3, d), Eigen::MatrixXd(d, 3 * d)};
      for (int row = 0; row < 3; ++row) {
        const Eigen::MatrixXd root = draws.normals(d, d + 2);
        seen.covariances.middleCols(row * d, d) = root.lazyProduct(root.transpose());
      }
      const Estimate one = first.step(0.7 * scan, seen).at(0).estimate;
      const Estimate other = second.step(0.7 * scan, seen).at(0).estimate;
      // The quick steps may lose four digits each.
      ASSERT_LT((one.mean - other.mean.reverse()).norm(), 1e-10);
      ASSERT_LT((one.covariance - other.covariance.reverse()).norm(), 1e-10);
    }
  }
}

TEST(Tracking, TwoPositionsGiveASpeedThatWasUnknown) {
  Tracker tracker(one_core(), constant_velocity_model(1, 1, 0, 1e9),
                  {.method = TrackMethod::gnn, .clutter_density = 1e-30});
  tracker.step(0, detections_at({0}));
  const Estimate found = tracker.step(1, detections_at({5})).at(0).estimate;
  // Of the 16 digits, the speed's deviation takes nine.
  EXPECT_NEAR(found.mean[1], 5, 1e-5);
  EXPECT_NEAR(found.covariance(1, 1), 2, 1e-5);
}

TEST_P(EveryTrackMethod, FollowsTargetsThatCannotMove) {
  Tracker tracker(one_core(), constant_velocity_model(2, 1, 0, 0), options());
  PlaneSimulation simulation(
      {.targets = 2, .side = 60, .clutter = 5, .acceleration = 0, .speed = 0}, 4);
  for (int scan = 0; scan < 40; ++scan) tracker.step(scan, simulation.next());
  for (const auto state : simulation.states().rowwise()) {
    EXPECT_TRUE(std::ranges::any_of(tracker.tracks(), [&](const Track& track) {
      return (track.estimate.mean - state.transpose()).norm() < 1;
    }));
  }
}

TEST_P(EveryTrackMethod, StaysFiniteThroughLongGapsRepeatsAndWildValues) {
  for (int seed = 0; seed < 40; ++seed) {
    Draws draws(seed);
    const auto scale = [&](double orders) {
      return std::pow(10, orders * (2 * draws.uniform() - 1));
    };
    TrackerOptions wild = options();
    wild.detection_probability = seed % 2 == 0 ? 1 : 0.5;
    wild.gate = seed % 3 == 0 ? 0 : 1e-3;
    wild.reduction = {.components = 3, .iterations = 5};
    Tracker tracker(one_core(), constant_velocity_model(2, scale(4), seed % 5 * scale(4)), wild);
    double time = 0;
    for (int scan = 0; scan < 25; ++scan) {
      time += draws.uniform() < 0.2 ? scale(9) : scan % 2;
      Eigen::MatrixXd places = draws.normals(static_cast<int>(4 * draws.uniform()), 2);
      places *= draws.uniform() < 0.1 ? scale(30) : scan % 3;
      for (const Track& track : tracker.step(time, {places})) {
        ASSERT_TRUE(track.estimate.mean.allFinite() && track.estimate.covariance.allFinite());
        ASSERT_TRUE(track.existence > 0 && track.existence <= 1) << track.existence;
      }
    }
  }
}

// Two tracks and two detections have seven joint events.
TEST(Tracking, OneJipdaStepMatchesTheEventsWrittenOut) {
  constexpr double p = 0.8;
  constexpr double density = 0.05;
  const double r[] = {0.9, 0.6};
  const double x[] = {0, 2};
  const double z[] = {0.5, 1.2};
  const auto w = [&](int t, int d) { return r[t] * p * bell(z[d] - x[t], 4) / density; };
  const double miss[] = {1 - r[0] * p, 1 - r[1] * p};
  const double takes[] = {w(0, 0) * (miss[1] + w(1, 1)), w(0, 1) * (miss[1] + w(1, 0))};
  const double other = miss[1] + w(1, 0) + w(1, 1);
  const double total = takes[0] + takes[1] + miss[0] * other;
  const double unseen = r[0] * (1 - p) * other;
  const double exists = takes[0] + takes[1] + unseen;
  const double mean = 0.75 * (takes[0] * z[0] + takes[1] * z[1]) / exists;
  const double square = (takes[0] * (0.75 + std::pow(0.75 * z[0], 2)) +
                         takes[1] * (0.75 + std::pow(0.75 * z[1], 2)) + unseen * 3) /
                        exists;

  for (const TrackMethod method : {TrackMethod::jipda, TrackMethod::mht}) {
    Tracker tracker(
        one_core(), walk_model(),
        {.method = method, .detection_probability = p, .gate = 0, .clutter_density = density});
    for (int t = 0; t < 2; ++t) tracker.add(on_line(x[t], 3), r[t]);
    const Track track = tracker.step(0, detections_at({z[0], z[1]})).at(0);
    EXPECT_NEAR(track.existence, exists / total, 1e-13);
    EXPECT_NEAR(track.probability, takes[0] / total, 1e-13);
    EXPECT_NEAR(track.estimate.mean[0], mean, 1e-13);
    EXPECT_NEAR(track.estimate.covariance(0, 0), square - mean * mean, 1e-13);
    EXPECT_EQ(tracker.hypotheses(1).size(), method == TrackMethod::mht ? 3 : 1);
  }
}

TEST(Tracking, UnreducedHypothesesAreBayesRuleOnAGrid) {
  TrackerOptions options{.method = TrackMethod::mht, .gate = 0, .clutter_density = 0.1};
  options.initial_existence = 0;
  options.survival = 1;
  options.reduction.components = 100;
  Tracker tracker(one_core(), walk_model(), options);
  tracker.add(on_line(0, 4));
  const Eigen::ArrayXd grid = Eigen::ArrayXd::LinSpaced(301, -20, 20);
  const auto bells = [&](double mean, double variance) {
    return grid.unaryExpr([=](double x) { return bell(x - mean, variance); }).eval();
  };
  Eigen::ArrayXd density = bells(0, 4);
  const std::vector<std::vector<double>> scans{{-2, 3}, {-3, 2.5}, {0, 4}};
  for (int scan = 0; scan < 3; ++scan) {
    const Eigen::ArrayXd before = density;
    for (int i = 0; i < grid.size() && scan > 0; ++i)
      density[i] = (before * bells(grid[i], 1)).sum();
    density *= 0.1 + 0.9 / 0.1 * (bells(scans[scan][0], 1) + bells(scans[scan][1], 1));
    density /= density.sum();
    tracker.step(scan, detections_at(scans[scan]));
  }
  const double mean = (density * grid).sum();
  // Branches below 1e-8 are left out.
  EXPECT_NEAR(tracker.tracks()[0].estimate.mean[0], mean, 1e-6);
  EXPECT_NEAR(tracker.hypotheses(1).covariance()(0, 0), (density * (grid - mean).square()).sum(),
              1e-5);
  EXPECT_GT(tracker.hypotheses(1).size(), 20);
}

TEST(Tracking, EveryReductionBoundsTheHypothesesAndKeepsTheTarget) {
  const PlaneScene scene{.side = 60, .clutter = 30, .speed = 0.3};
  for (const ReduceMethod method :
       {ReduceMethod::automatic, ReduceMethod::prune, ReduceMethod::west, ReduceMethod::salmond,
        ReduceMethod::runnalls, ReduceMethod::williams, ReduceMethod::wc, ReduceMethod::wd}) {
    int seen = 0;
    TrackerOptions options{.method = TrackMethod::mht, .initial_existence = 0, .survival = 1};
    options.reduction = {.method = method, .components = 4, .probes = {.count = 64}};
    options.on_reduction = [&](const GaussianMixture& before, const GaussianMixture& after) {
      seen += before.size() > 4 && after.size() <= 4 ? 1 : 0;
    };
    PlaneSimulation simulation(scene, 5);
    Tracker tracker(one_core(), scene.model(), options);
    tracker.add({simulation.states().row(0), Eigen::MatrixXd::Identity(4, 4)});
    for (int scan = 0; scan < 12; ++scan) tracker.step(scan, simulation.next());
    EXPECT_GE(seen, 8);
    EXPECT_EQ(seen, tracker.summary().reductions);
    EXPECT_LE(tracker.hypotheses(1).size(), 4);
    EXPECT_LT((tracker.tracks()[0].estimate.mean - simulation.states().row(0).transpose()).norm(),
              3);
  }
}

TEST(Tracking, ALinearModelTakesWholePeriods) {
  Tracker tracker(one_core(), walk_model());
  tracker.add(on_line(0, 2));
  tracker.step(0, {});
  EXPECT_NEAR(tracker.step(12.9, {}).at(0).estimate.covariance(0, 0), 15, 1e-12);
}

TEST(Tracking, LifetimeAgesByTimeAndOcclusionBridgesMisses) {
  Tracker timed(one_core(), walk_model(), {.lifetime = 10});
  timed.add(on_line(0, 1));
  timed.step(0, detections_at({0}));
  EXPECT_NEAR(timed.predict(5)[0].track.existence, std::exp(-0.5), 1e-15);

  for (const double occlusion : {0.0, 0.05}) {
    Tracker tracker(one_core(), constant_velocity_model(1, 1, 0.01), {.occlusion = occlusion});
    for (int scan = 0; scan < 50; ++scan) {
      tracker.step(scan, scan >= 20 && scan < 40 ? Detections{} : detections_at({3.0 * scan}));
    }
    ASSERT_EQ(tracker.tracks().size(), 1);
    EXPECT_EQ(tracker.tracks()[0].id, occlusion > 0 ? 1 : 2);
  }
}

TEST(Tracking, ScoresWeighABirth) {
  Tracker tracker(one_core(), walk_model(), {.initial_existence = 0.1});
  Detections scan = detections_at({0, 100, 200, 300});
  scan.scores = Eigen::Vector4d(0.9, std::nan(""), 0, 1);
  tracker.step(0, scan);
  const std::vector<Track> born = tracker.tentative();
  ASSERT_EQ(born.size(), 3);
  EXPECT_NEAR(born[0].existence, 0.5, 1e-15);
  EXPECT_NEAR(born[1].existence, 0.1, 1e-15);
  EXPECT_NEAR(born[2].existence, 1000 / 1000.9, 1e-15);
}

TEST(Tracking, NoiseScalesWithTheSize) {
  TrackModel model = constant_velocity_model(2, 0.05, 0.01, 0.1);
  model.scale_entry = 1;
  Tracker tracker(one_core(), model, {.method = TrackMethod::gnn});
  for (int scan = 0; scan < 10; ++scan) {
    tracker.step(scan, {(Eigen::Matrix2d() << 0, 10, 1000, 100).finished()});
  }
  const std::vector<Track>& tracks = tracker.tracks();
  ASSERT_EQ(tracks.size(), 2);
  EXPECT_TRUE(tracks[1].estimate.covariance.isApprox(100 * tracks[0].estimate.covariance, 1e-12));
  EXPECT_REJECTED(tracker.step(10, {Eigen::RowVector2d(1, 0)}), "size is not positive");
}

TEST(Tracking, ForecastsCanBeEdited) {
  Tracker tracker(one_core(), walk_model(), {.method = TrackMethod::mht, .clutter_density = 0.01});
  tracker.add(on_line(0, 4));
  tracker.step(0, detections_at({-2, 2}));
  EXPECT_REJECTED(tracker.update({}), "needs a predict");

  TrackForecast& forecast = tracker.predict(1)[0];
  forecast.detection_probability = 2;
  EXPECT_REJECTED(tracker.update({}), "detection probability is 2");
  forecast.detection_probability = 0;
  forecast.track.existence = 0.7;
  forecast.track.estimate = on_line(50, 9);
  const Track unseen = tracker.update({}).at(0);
  EXPECT_NEAR(unseen.existence, 0.7, 1e-15);
  EXPECT_NEAR(unseen.estimate.mean[0], 50, 1e-12);
  EXPECT_NEAR(unseen.estimate.covariance(0, 0), 9, 1e-12);
  EXPECT_EQ(tracker.hypotheses(1).size(), 3);

  tracker.predict(2);
  const auto evidence = [](int, int row) { return row == 0 ? -20.0 : 0.0; };
  EXPECT_EQ(tracker.update(detections_at({50, 55}), evidence).at(0).detection, 1);
}

TEST(Tracking, ABadScanChangesNothing) {
  const PlaneScene scene{.targets = 3, .clutter = 3};
  PlaneSimulation simulation(scene, 6);
  Tracker tracker(one_core(), scene.model());
  Tracker undisturbed(one_core(), scene.model());
  for (int scan = 0; scan < 10; ++scan) {
    const Detections good = simulation.next();
    tracker.step(scan, good);
    undisturbed.step(scan, good);
    const Eigen::MatrixXd one = Eigen::MatrixXd::Ones(1, 2);
    const Eigen::VectorXd two = Eigen::VectorXd::Constant(1, 2);
    EXPECT_REJECTED(tracker.step(scan - 0.5, good), "sort the scans by time");
    EXPECT_REJECTED(tracker.step(std::nan(""), good), "time");
    EXPECT_REJECTED(tracker.step(99, {one.transpose()}), "must be 2 × 2");
    EXPECT_REJECTED(tracker.step(99, {one * std::nan("")}), "detection 0: its position");
    EXPECT_REJECTED(tracker.step(99, {one, Eigen::MatrixXd::Ones(2, 2)}), "positive definite");
    EXPECT_REJECTED(tracker.step(99, {.positions = one, .scores = two}), "score is 2");
    EXPECT_REJECTED(tracker.step(99, {.positions = one, .attributes = one}), "attributes");
    EXPECT_REJECTED(tracker.step(99, {.positions = one, .clutter_densities = -two}), "density");
    EXPECT_REJECTED(tracker.step(1e200, good), "transition covariance");
  }
  ASSERT_EQ(tracker.tracks().size(), 3);
  EXPECT_EQ(tracker.tracks()[2].estimate.mean, undisturbed.tracks().at(2).estimate.mean);
  EXPECT_EQ(tracker.tracks()[2].existence, undisturbed.tracks().at(2).existence);
}

TEST(Tracking, NamesABadModelOrOption) {
  const auto with = [](const TrackerOptions& options) {
    return Tracker(one_core(), walk_model(), options);
  };
  EXPECT_REJECTED(with({.detection_probability = 0}), "detection_probability is 0");
  EXPECT_REJECTED(with({.gate = 1}), "gate");
  EXPECT_REJECTED(with({.delete_existence = 0.99}), "below confirm_existence");
  EXPECT_REJECTED(with({.reduction = {.components = 0}}), "component");
  EXPECT_REJECTED(with({}).hypotheses(1), "no confirmed track");
  EXPECT_REJECTED(Tracker(one_core(), {}), "no motion");
  EXPECT_REJECTED(Tracker(one_core(), constant_velocity_model(17)), "at most 16");
  EXPECT_REJECTED(Tracker(one_core(), constant_velocity_model(2, 0)), "must be positive");
  EXPECT_REJECTED(constant_velocity_model(2, 1, -1), "acceleration is negative");
  TrackModel repeated = constant_velocity_model(2);
  repeated.observation.row(1) = repeated.observation.row(0);
  EXPECT_REJECTED(Tracker(one_core(), repeated), "not independent");
}

TEST(TrackAttributes, ColourOrSizeRemovesNineTenthsOfTheIdentitySwitches) {
  for (const TrackMethod method : {TrackMethod::gnn, TrackMethod::jipda, TrackMethod::mht}) {
    const auto switches = [&](const std::vector<TrackAttribute>& attributes, int column) {
      return test::identity_switches(one_core(), method, attributes, column, 100, 1);
    };
    const int blind = switches({}, 0);
    EXPECT_GT(blind, 60);
    EXPECT_LE(switches({{"colour", TrackAttributeKind::histogram, 8}}, 0), blind / 10);
    EXPECT_LE(switches({{"size", TrackAttributeKind::number, 1}}, 8), blind / 10);
    // A class tells less, since one reading in fifteen names a wrong one.
    EXPECT_LE(switches({{"class", TrackAttributeKind::label, 3}}, 9), blind / 5);
  }
}

TEST(TrackAttributes, AreAveragedWhereObservedAndSayNothingIfAllShareThem) {
  TrackModel model = walk_model();
  model.attributes = {{"colour", TrackAttributeKind::histogram, 2},
                      {"size", TrackAttributeKind::number, 1},
                      {"class", TrackAttributeKind::label, 2}};
  Tracker tracker(one_core(), model, {.method = TrackMethod::gnn});
  Tracker blind(one_core(), walk_model(), {.method = TrackMethod::gnn});
  Detections scan = detections_at({0});
  scan.attributes.resize(1, 5);
  for (int step = 0; step < 10; ++step) {
    scan.attributes << 30, 10, step % 2 == 0 ? std::nan("") : 2.0, 0, 0;
    tracker.step(step, scan);
    blind.step(step, {scan.positions});
  }
  const Track& track = tracker.tracks().at(0);
  EXPECT_TRUE(track.attributes.head(3).isApprox(Eigen::Vector3d(0.75, 0.25, 2), 1e-12));
  EXPECT_TRUE(std::isnan(track.attributes[3]));
  EXPECT_NEAR(track.existence, blind.tracks().at(0).existence, 1e-4);

  scan.attributes(0, 1) = -1;
  EXPECT_REJECTED(tracker.step(10, scan), "detection 0: attribute \"colour\" is negative");
  model.attributes[2].noise = 2;
  EXPECT_REJECTED(Tracker(one_core(), model), "attribute \"class\"");
}

}  // namespace
}  // namespace credent
