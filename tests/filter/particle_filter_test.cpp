// The particle filter, on C++ models.

#include <limits>
#include <numbers>

#include "constant_velocity_model.hpp"
#include "rover_model.hpp"
#include "tests/filter/allocations.hpp"
#include "tests/filter/particle_fixture.hpp"
#include "tests/support/rejection.hpp"

namespace credent::test {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;
using std::numbers::pi;

constexpr double missing = std::numeric_limits<double>::quiet_NaN();
const Values unit_step = {1, 0, 0};
constexpr Resampling device_schemes[] = {Resampling::systematic, Resampling::stratified,
                                         Resampling::residual, Resampling::multinomial,
                                         Resampling::ldq};

/// The exact filter of the constant-velocity model, by the textbook's formulas.
struct PlainKalman {
  Estimate belief{Eigen::Vector4d(0, 1, 0, 1), Eigen::Vector4d(4, 0.25, 4, 0.25).asDiagonal()};
  double log_likelihood = 0;

  explicit PlainKalman(const MatrixXd& track) {
    const MatrixXd move{{1, 1, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 1}, {0, 0, 0, 1}};
    const MatrixXd noise{{2, 3, 0, 0}, {3, 6, 0, 0}, {0, 0, 2, 3}, {0, 0, 3, 6}};
    auto& [mean, covariance] = belief;
    for (Eigen::Index n = 0; n < track.cols(); ++n) {
      mean = move.lazyProduct(mean).eval();
      covariance = move.lazyProduct(covariance.lazyProduct(move.transpose()).eval()) + noise / 60;
      for (const Eigen::Index i : {0, 2}) {
        const VectorXd cross = covariance.col(i);
        const double variance = cross[i] + 1;
        const double residual = track(i / 2, n) - mean[i];
        log_likelihood -= (std::log(2 * pi * variance) + residual * residual / variance) / 2;
        mean += cross * residual / variance;
        covariance -= cross.lazyProduct(cross.transpose()) / variance;
      }
    }
  }
};

class Particles : public WithParticles {
 protected:
  std::unique_ptr<ParticleFilter> target(const ParticleOptions& options, std::uint64_t seed = 0,
                                         const Values& values = unit_step) {
    return make_particle_filter(context(), here(constant_velocity_model()), values,
                                {.seed = seed, .particles = options});
  }
  std::unique_ptr<ParticleFilter> rover(const Values& values) {
    return make_particle_filter(context(), here(rover_model()), values,
                                {.particles = {.count = count(20'000)}});
  }
};
CREDENT_ON_EVERY_DEVICE(Particles);

TEST_P(Particles, MatchTheKalmanFilterWithEveryScheme) {
  const MatrixXd track = curved_track(10);
  const PlainKalman exact(track);
  const std::int64_t size = count(40'000);
  // Deviations are below 1, and about a twentieth of the particles are effectively independent.
  const double error = 3 / std::sqrt(size / 20.0);
  for (const Resampling scheme : device_schemes) {
    const auto filter = target({.count = size, .resampling = scheme});
    follow(*filter, track, unit_step);
    EXPECT_GT(filter->resamplings(), 3);
    const Estimate& estimate = filter->estimate();
    EXPECT_LT((estimate.mean - exact.belief.mean).cwiseAbs().maxCoeff(), error);
    EXPECT_LT((estimate.covariance - exact.belief.covariance).cwiseAbs().maxCoeff(), error);
    EXPECT_NEAR(filter->log_likelihood(), exact.log_likelihood, 2 * error);
  }
}

TEST_P(Particles, ResampleOnlyBelowTheThreshold) {
  const MatrixXd track = curved_track(6);
  for (const double threshold : {0.0, 0.2, 1.0}) {
    const auto filter = target({.count = 1500, .threshold = threshold});
    int due = 0;
    for (Eigen::Index n = 0; n < track.cols(); ++n) {
      follow(*filter, track.col(n), unit_step);
      EXPECT_EQ(filter->resamplings(), due);
      due += filter->effective_size() < threshold * 1500 ? 1 : 0;
    }
    EXPECT_EQ(due == 0, threshold == 0);
    EXPECT_EQ(due == track.cols(), threshold == 1);
  }
}

TEST_P(Particles, RunTheSameWithOneThreadAndWhateverIsLookedAt) {
  const MatrixXd track = curved_track(6);
  ContextOptions serial_options = options();
  serial_options.threads = 1;
  Context serial(serial_options);
  for (const Resampling scheme : device_schemes) {
    const ParticleOptions own{.count = count(30'001), .resampling = scheme};
    const MatrixXd means = follow(*target(own, 5), track, unit_step);
    const auto watched = make_particle_filter(serial, here(constant_velocity_model()), unit_step,
                                              {.seed = 5, .particles = own});
    for (Eigen::Index n = 0; n < track.cols(); ++n) {
      watched->predict(unit_step);
      (void)watched->estimate();
      watched->update(0, std::span(&track(0, n), 2), unit_step);
      if (n == 2) (void)watched->particles();
      EXPECT_EQ(watched->estimate().mean, means.col(n));
    }
  }
  EXPECT_NE(target({.count = 100}, 1)->estimate().mean, target({.count = 100}, 2)->estimate().mean);
}

TEST_P(Particles, AreTheSameOnEveryDeviceThatFusesMultiplyAdds) {
  Context widest({.device = DeviceChoice::cpu});
  if (context().device_name() == "sse2" || widest.device_name() == "sse2") {
    GTEST_SKIP() << "SSE2 rounds each product";
  }
  const MatrixXd track = curved_track(8);
  for (const Resampling scheme : std::span(device_schemes).first(4)) {
    const ParticleOptions own{.count = count(10'000), .resampling = scheme};
    const auto ours = target(own);
    const auto theirs =
        make_particle_filter(widest, constant_velocity_model(), unit_step, {.particles = own});
    follow(*ours, track, unit_step);
    follow(*theirs, track, unit_step);
    // Each is a mean plus a distance from it, in float64.
    EXPECT_LT((ours->particles().points() - theirs->particles().points()).cwiseAbs().maxCoeff(),
              1e-12);
  }
}

TEST_P(Particles, ReplayExactlyFromACopyTakenAtAnyMoment) {
  const MatrixXd track = curved_track(8);
  for (const Resampling scheme : {Resampling::residual, Resampling::ldq}) {
    const auto filter = target({.count = count(5000), .resampling = scheme, .threshold = 0.8});
    const std::unique_ptr<Filter> reused = filter->clone();
    for (const bool after_prediction : {false, true}) {
      follow(*filter, track.leftCols(2), unit_step);
      if (after_prediction) filter->predict(unit_step);
      const std::unique_ptr<Filter> copy = filter->clone();
      reused->assign(*filter);
      const MatrixXd means = follow(*filter, track.middleCols(2, 2), unit_step);
      EXPECT_EQ(follow(*copy, track.middleCols(2, 2), unit_step), means);
      EXPECT_EQ(follow(*reused, track.middleCols(2, 2), unit_step), means);
      EXPECT_EQ(reused->log_likelihood(), filter->log_likelihood());
    }
    EXPECT_REJECTED(reused->assign(*target({.count = 10})), "relative");
  }
}

TEST_P(Particles, StepWithoutAllocatingAndOnAGpuAsOneGraph) {
  const MatrixXd track = curved_track(8);
  for (const Resampling scheme : device_schemes) {
    const auto start = target({.count = count(20'000), .resampling = scheme});
    const std::unique_ptr<Filter> filter = start->clone();
    follow(*filter, track, unit_step);  // records each kind of pass

    const std::int64_t launches = context().launches();
    const std::int64_t before = allocations();
    filter->assign(*start);
    for (Eigen::Index n = 0; n < track.cols(); ++n) {
      filter->predict(unit_step);
      filter->update(0, std::span(&track(0, n), 2), unit_step);
      (void)filter->estimate();
    }
    EXPECT_EQ(allocations(), before);
    EXPECT_EQ(context().launches() == launches, context().device_kind() == "cuda");
  }
}

TEST_P(Particles, DoNotDependOnHowFarTheyAreFromZero) {
  constexpr double shift = 5e6;
  const MatrixXd track = curved_track(emulated() ? 30 : 100);
  const ParticleOptions own{.count = count(10'000)};
  const Values near = {0.9, 0.3, -0.7};
  const Values far = {0.9, 0.3 + shift, -0.7 + shift};
  MatrixXd moved = follow(*target(own, 0, far), track.array() + shift, far);
  moved.row(0).array() -= shift;
  moved.row(2).array() -= shift;
  EXPECT_LT((moved - follow(*target(own, 0, near), track, near)).cwiseAbs().maxCoeff(), 1e-3);
}

TEST_P(Particles, DoNotDependOnHowFarTheirAnchorsAreFromZero) {
  const auto drive = [&](double shift) {
    Values values = {0.1 + shift, 0.2 + shift, 0, 0.3, 1.7 + shift, 4.3 + shift, -3.1 + shift};
    const auto filter = rover(values);
    MatrixXd readings(2, emulated() ? 15 : 60);
    Eigen::Vector3d pose(0, 0, 0);
    for (auto reading : readings.colwise()) {
      pose += Eigen::Vector3d(0.1 * std::cos(pose[2]), 0.1 * std::sin(pose[2]), 0.05);
      reading << std::hypot(1.7 - pose[0], 4.3 - pose[1]),
          std::atan2(4.3 - pose[1], 1.7 - pose[0]) - pose[2];
    }
    MatrixXd means = follow(*filter, readings, values);
    means.topRows(2).array() -= shift;
    EXPECT_GT(filter->resamplings(), 1);
    EXPECT_NEAR((means.rightCols(1).topRows(2) - Eigen::Vector2d(1.7, 4.3)).norm(),
                readings(0, readings.cols() - 1), 0.2);
    return means;
  };
  EXPECT_LT((drive(5e6) - drive(0)).cwiseAbs().maxCoeff(), 1e-3);
}

TEST_P(Particles, FlagAMeasurementThatNoneExplainsAndGoOn) {
  const MatrixXd track = curved_track(6);
  const auto filter = target({.count = count(5000), .threshold = 0});
  follow(*filter, track.leftCols(2), unit_step);
  const VectorXd mean = filter->estimate().mean;
  const double log_likelihood = filter->log_likelihood();
  for (const double wild : {40.0, 1e30, -std::numeric_limits<double>::infinity()}) {
    EXPECT_EQ(filter->update(0, Values{wild, 2}, unit_step).outcome, UpdateOutcome::unexplained);
  }
  EXPECT_EQ(filter->update(0, Values{missing, missing}, unit_step).outcome, UpdateOutcome::missing);
  EXPECT_EQ(filter->estimate().mean, mean);
  EXPECT_EQ(filter->log_likelihood(), log_likelihood);
  EXPECT_EQ(filter->update(0, Values{missing, 2}, unit_step).outcome, UpdateOutcome::used);
}

TEST_P(Particles, FindATargetAgainThatJumpedOutOfReach) {
  const auto filter = target({.count = count(5000)});
  int flagged = 0;
  for (int n = 1; n <= 150; ++n) {
    filter->predict(unit_step);
    const Values seen = {n + (n > 3 ? 40.0 : 0), 1.0 * n};
    flagged += filter->update(0, seen, unit_step).outcome == UpdateOutcome::unexplained ? 1 : 0;
  }
  EXPECT_GE(flagged, 5);
  EXPECT_NEAR(filter->estimate().mean[0], 190, 1);
}

TEST_P(Particles, AverageAnglesOnTheCircle) {
  const double error = 4 / std::sqrt(count(20'000));
  Values values = {0, 0, pi, 0.5, 0, 0, -9};
  const auto filter = rover(values);
  EXPECT_NEAR(std::abs(filter->estimate().mean[2]), pi, 0.5 * error);
  EXPECT_NEAR(filter->estimate().covariance(2, 2), 0.25, 0.5 * error);

  // A wide belief, weighted towards the far side of the circle from where it was centred.
  values[3] = 50;
  const auto lost = rover(values);
  lost->update(1, Values{0.02 + 2 * pi}, values);
  EXPECT_NEAR(lost->estimate().mean[2], 0.02, 0.5 * error);
  EXPECT_NEAR(lost->estimate().covariance(2, 2), 0.01, 0.1 * error);
  EXPECT_LE(filter->particles().points().col(2).cwiseAbs().maxCoeff(), pi);
}

TEST_P(Particles, StayOutOfWhatTheMapRulesOut) {
  // Heading west into a wall that cuts the prior, uniform from -1 to 1, in half.
  Values values = {0, 0, pi, 0.1, 0, 0, 0};
  const auto filter = rover(values);
  EXPECT_NEAR(filter->estimate().mean[0], 0.5, 2 / std::sqrt(count(20'000)));
  for (int n = 0; n < 5; ++n) filter->predict(values);
  EXPECT_GE(filter->particles().points().col(0).minCoeff(), -1e-4);  // the grain
  EXPECT_EQ(filter->log_likelihood(), 0);

  values.back() = 2;
  filter->predict(values);
  EXPECT_LT(filter->estimate().mean[0], 1) << "a map that leaves nothing is ignored";
  EXPECT_REJECTED(rover(values), "the map rules out all");
}

TEST_P(Particles, BecomeAMixtureWithTheirMoments) {
  const auto filter = target({.count = emulated() ? 60 : 3000}, 0, {1, 5e6, 0});
  follow(*filter, Eigen::Vector2d(5e6, 1), unit_step);
  const GaussianMixture mixture = filter->mixture(3);
  EXPECT_EQ(mixture.size(), 3);
  // The estimate's sums are float32.
  EXPECT_LT((mixture.mean() - filter->estimate().mean).cwiseAbs().maxCoeff(), 1e-5);
  EXPECT_LT((mixture.covariance() - filter->estimate().covariance).cwiseAbs().maxCoeff(), 1e-4);
}

TEST_P(Particles, KeepTheirMomentsThroughWeakResampling) {
  const auto filter = target({.count = 40, .resampling = Resampling::weak, .threshold = 1});
  follow(*filter, curved_track(1), unit_step);
  const Estimate before = filter->estimate();
  filter->predict(Values{0, 0, 0});
  EXPECT_EQ(filter->resamplings(), 1);
  EXPECT_NEAR(filter->effective_size(), 40, 1e-9);
  // The origin moves by up to a grain.
  EXPECT_LT((filter->estimate().mean - before.mean).cwiseAbs().maxCoeff(), 2e-4);
  EXPECT_LT((filter->estimate().covariance - before.covariance).cwiseAbs().maxCoeff(), 1e-4);
}

TEST_P(Particles, RefuseWhatIsOutOfRangeAndStayUsable) {
  EXPECT_REJECTED(target({.count = 0}), "particles must be from 1");
  EXPECT_REJECTED(target({.count = 50'000, .resampling = Resampling::weak}), "with weak");
  EXPECT_REJECTED(target({.threshold = missing}), "threshold");
  EXPECT_REJECTED(target({.quantum = Eigen::Vector2d(1, 1)}), "each of the 4 states");
  EXPECT_REJECTED(target({}, 0, {1, 0}), "has 2 entries, but needs 3");
  EXPECT_REJECTED(target({}, 0, {1, missing, 0}), "not finite");
  const auto filter = target({.count = 1});
  EXPECT_REJECTED(filter->update(1, Values{0, 0}, unit_step), "no sensor 1");
  EXPECT_REJECTED(filter->update(0, Values{0}, unit_step), "the measurement");
  EXPECT_REJECTED(filter->predict(Values{missing, 0, 0}), "not finite");
  EXPECT_REJECTED(filter->mixture(0), "components");
  EXPECT_EQ(follow(*filter, curved_track(3), unit_step),
            follow(*target({.count = 1}), curved_track(3), unit_step));
}

}  // namespace
}  // namespace credent::test
