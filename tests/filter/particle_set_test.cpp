// The separate steps of a particle filter.

#include "host/filter/particles/particle_set.hpp"

#include "growth_model.hpp"
#include "host/filter/particles/bootstrap.hpp"
#include "tests/filter/particle_fixture.hpp"
#include "tests/support/rejection.hpp"

namespace credent::test {
namespace {

using Eigen::ArrayXd;
using Eigen::MatrixXd;

class Resample : public WithParticles {
 protected:
  static constexpr int size = 1500;
  static constexpr double spacing = 1.0 / 128;

  /// Particles on a grid of x from 0, weighted by a measurement of x² / 20.
  ParticleSet weighted() {
    ParticleSet set(context(), make_compiled_model(context(), here(growth_model())), time_, size,
                    3 * size, 1);
    set.replace(ArrayXd::LinSpaced(size, 0, (size - 1) * spacing) - set.summary().estimate.mean[0]);
    (void)set.weigh(set.model().sensors[0].get(), time_, Values{2});
    set.accept();
    return set;
  }

  static ArrayXd weights() {
    const ArrayXd x = ArrayXd::LinSpaced(size, 0, (size - 1) * spacing);
    const ArrayXd likelihood = (-(2 - x.square() / 20).square() / 2).exp();
    return likelihood / likelihood.sum();
  }

  /// How often each particle of the grid occurs.
  static ArrayXd copies_in(ParticleSet& set) {
    const PointSet deviations = set.deviations();
    ArrayXd copies = ArrayXd::Zero(size);
    for (const double deviation : deviations.points().col(0)) {
      copies[std::lround((deviation + set.summary().estimate.mean[0]) / spacing)] += 1;
    }
    return copies;
  }

 private:
  Values time_{0};
};
CREDENT_ON_EVERY_DEVICE(Resample);

TEST_P(Resample, GivesEachParticleItsDueAtAnyCount) {
  // Integer weights are within 2^-22 of the heaviest, which is due up to eight copies.
  constexpr double slack = 1e-3;
  for (const int slots : {1, 700, size, 3 * size}) {
    const ArrayXd due = weights() * slots;
    const auto resampled = [&](Resampling scheme) {
      ParticleSet set = weighted();
      set.resample(scheme, slots);
      ArrayXd copies = copies_in(set);
      EXPECT_EQ(copies.sum(), slots);
      EXPECT_NEAR(set.summary().effective_size, slots, 1e-9 * slots);
      return copies;
    };
    EXPECT_LT((resampled(Resampling::systematic) - due).abs().maxCoeff(), 1 + slack);
    EXPECT_LT((resampled(Resampling::stratified) - due).abs().maxCoeff(), 2 + slack);
    EXPECT_GE((resampled(Resampling::residual) - (due - slack).floor()).minCoeff(), 0);
    EXPECT_GE(resampled(Resampling::multinomial).minCoeff(), 0);
  }
  EXPECT_REJECTED(weighted().resample(Resampling::systematic, 3 * size + 1), "capacity");
}

TEST_P(Resample, IsUnbiasedAndAsNoisyAsTheoryHasIt) {
  const int trials = emulated() ? 8 : 200;
  const ArrayXd due = weights() * size;
  const ArrayXd fraction = due - due.floor();
  const double least = (fraction * (1 - fraction)).sum();
  ParticleSet start = weighted();
  ParticleSet set = start;
  const auto summed_variance = [&](Resampling scheme) {
    ArrayXd total = ArrayXd::Zero(size);
    double squares = 0;
    for (int trial = 0; trial < trials; ++trial) {
      (void)start.draw_word();
      set = start;
      set.resample(scheme, size);
      const ArrayXd copies = copies_in(set);
      total += copies;
      squares += (copies - due).square().sum();
    }
    // Six deviations of the noisiest scheme, whose counts are about Poisson, and two for its tail.
    EXPECT_TRUE(((total - trials * due).abs() <= 6 * (trials * due).sqrt() + 2).all());
    return squares / trials;
  };
  // Each is a mean of 1,500 squares in each of at least eight trials.
  EXPECT_NEAR(summed_variance(Resampling::systematic) / least, 1, 0.1);
  EXPECT_NEAR(summed_variance(Resampling::residual) / fraction.sum(), 1, 0.1);
  EXPECT_NEAR(summed_variance(Resampling::multinomial) / size, 1, 0.1);
  const double stratified = summed_variance(Resampling::stratified);
  EXPECT_GT(stratified, least);
  EXPECT_LT(stratified, fraction.sum());
}

TEST_P(Resample, KeepsParticlesOfEqualWeight) {
  for (const Resampling scheme :
       {Resampling::systematic, Resampling::stratified, Resampling::residual}) {
    ParticleSet set = weighted();
    set.resample(Resampling::systematic, size);
    const ArrayXd before = copies_in(set);
    set.resample(scheme, size);
    EXPECT_TRUE((copies_in(set) == before).all());
  }
}

TEST(ParticleSmoothing, KeepsTheCovarianceWithAKernelOfOneQuantumOrATenth) {
  const MatrixXd covariance{{400, 3, 0}, {3, 0.04, 0}, {0, 0, 0}};
  ParticleSmoothing smoothing(3);
  const auto kernel_for = [&](const Eigen::VectorXd& quantum) {
    smoothing.choose(covariance, quantum);
    MatrixXd kernel = smoothing.spread * smoothing.spread.transpose();
    const MatrixXd kept = smoothing.shrink * covariance * smoothing.shrink.transpose() + kernel;
    EXPECT_TRUE(kept.isApprox(covariance, 1e-12));
    return kernel;
  };
  EXPECT_TRUE(kernel_for({}).isApprox(covariance / 10, 1e-12));
  const MatrixXd fine = Eigen::Vector3d(0.25, 1e-4, 0).asDiagonal();
  EXPECT_TRUE(kernel_for(Eigen::Vector3d(0.5, 0.01, 1)).isApprox(fine, 1e-12));
}

}  // namespace
}  // namespace credent::test
