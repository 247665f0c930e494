#include "host/filter/particles/tempering.hpp"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <random>
#include <vector>

#include "host/filter/particles/innovations.hpp"

namespace credent {
namespace {

constexpr std::int64_t most_tempered = 10'000;
constexpr int most_stages = 100;
constexpr int moves_per_stage = 3;
/// The effective share of the particles that a stage keeps. The first goes as far as the predicted
/// particles can, since only they know the belief's shape.
constexpr double first_stage_share = 0.02;
constexpr double later_stage_share = 0.4;
/// Draws from the normal belief that may fit better than every particle, outside a gap.
constexpr double most_better_share = 0.01;
constexpr double best_acceptance = 0.3;

/// e^(power · log-likelihood), over that of the best.
Eigen::ArrayXd powered(const Eigen::ArrayXd& log_likelihoods, double power) {
  const Eigen::ArrayXd exponents = power * (log_likelihoods - log_likelihoods.maxCoeff());
  return (exponents > -100).select(exponents.exp(), 0.0);
}

/// The largest power up to `left` that keeps `share` of the possible particles effective.
double next_power(const Eigen::ArrayXd& log_likelihoods, double left, double share) {
  const double wanted = share * static_cast<double>(log_likelihoods.isFinite().count());
  const auto bearable = [&](double power) {
    const Eigen::ArrayXd weights = powered(log_likelihoods, power);
    return weights.sum() * weights.sum() >= wanted * weights.square().sum();
  };
  if (bearable(left)) return left;
  double halvings = 128;
  for (double step = 64; step > 0.1; step /= 2) {
    if (bearable(left * std::exp2(step - halvings))) halvings -= step;
  }
  return left * std::exp2(-halvings);
}

class Tempering {
 public:
  Tempering(const ParticleSet& particles, const ParticleStage& sensor,
            std::span<const double> values, std::span<const double> measured)
      : set_(particles),
        sensor_(sensor),
        values_(values),
        measured_(measured),
        random_(set_.draw_word()) {
    gaussian_of(set_.summary().estimate, prior_);
    set_.resample(Resampling::systematic, std::min(set_.count(), most_tempered));
    points_ = set_.deviations().points();
    centre_ = set_.summary().offset;
    origin_ = set_.origin();
    fits_ = fits_at(points_);
  }

  bool in_a_gap() {
    const Eigen::ArrayXd normal = fits_at(draws(prior_.factor));
    return !fits_.isFinite().any() ||
           (normal > fits_.maxCoeff()).cast<double>().mean() > most_better_share;
  }

  /// Gives the log-likelihood.
  double run() {
    double log_likelihood = 0;
    double done = 0;
    for (int stage = 1; done < 1; ++stage) {
      const double share = stage == 1 ? first_stage_share : later_stage_share;
      const double left = 1 - done;
      const double power = stage == most_stages ? left : next_power(fits_, left, share);
      const Eigen::ArrayXd weights = powered(fits_, power);
      log_likelihood += power * fits_.maxCoeff() + std::log(weights.mean());
      done = power == left ? 1 : done + power;
      resample(weights);
      move(done);
    }
    return log_likelihood;
  }

  const ParticleSet& result(std::int64_t count) {
    settle();
    if (set_.count() < count) set_.resample(Resampling::systematic, count);
    return set_;
  }

 private:
  void place(const Eigen::MatrixXd& points) {
    set_.place(points.rowwise() + (centre_ + (origin_ - set_.origin())).transpose());
  }

  /// Lets the origin and its grain follow the points as they draw together.
  void settle() {
    place(points_);
    (void)set_.weigh(nullptr, {}, {});
    set_.accept();
  }

  /// Log-likelihoods, which are −∞ where the map rules a point out.
  Eigen::ArrayXd fits_at(const Eigen::MatrixXd& points) {
    place(points);
    Eigen::ArrayXd fits = set_.log_factors(sensor_, values_, measured_);
    if (const ParticleStage* map = set_.model().map.get()) {
      const Eigen::ArrayXd allowed = set_.log_factors(*map, values_, {});
      if (allowed.isFinite().any()) fits = allowed.isFinite().select(fits, -HUGE_VAL);
    }
    return fits.isFinite().select(fits, -HUGE_VAL);
  }

  Eigen::MatrixXd draws(const Eigen::MatrixXd& factor) {
    Eigen::MatrixXd normals(points_.rows(), points_.cols());
    for (double& normal : normals.reshaped()) normal = normal_(random_);
    return normals * factor.transpose();
  }

  Eigen::ArrayXd log_prior(const Eigen::MatrixXd& points) const {
    Eigen::MatrixXd whitened = Eigen::MatrixXd::Zero(points.rows(), points.cols());
    for (Eigen::Index i = 0; i < points.cols(); ++i) {
      if (!(prior_.factor(i, i) > 0)) continue;
      whitened.col(i) = (points.col(i) - whitened * prior_.factor.row(i).transpose()).eval() /
                        prior_.factor(i, i);
    }
    return -whitened.rowwise().squaredNorm().array() / 2;
  }

  void resample(const Eigen::ArrayXd& weights) {
    std::vector<Eigen::Index> picks;
    double due = uniform_(random_);
    const double mean = weights.mean();
    for (Eigen::Index n = 0; n < weights.size(); ++n) {
      for (due += weights[n] / mean; due >= 1; --due) picks.push_back(n);
    }
    picks.resize(weights.size(), picks.back());
    points_ = points_(picks, Eigen::all).eval();
    fits_ = fits_(picks).eval();
  }

  /// Keeps the distribution prior × likelihood^power, and parts the copies.
  void move(double power) {
    settle();
    fits_ = fits_at(points_);
    const Eigen::MatrixXd centred = points_.rowwise() - points_.colwise().mean();
    FactoredGaussian cloud;
    gaussian_of({centre_, centred.transpose() * centred / points_.rows()}, cloud);
    for (int sweep = 0; sweep < moves_per_stage; ++sweep) {
      const Eigen::MatrixXd proposed = points_ + draws(stride_ * cloud.factor);
      const Eigen::ArrayXd fits = fits_at(proposed);
      const Eigen::ArrayXd gains =
          power * (fits - fits_) + log_prior(proposed) - log_prior(points_);
      double accepted = 0;
      for (Eigen::Index n = 0; n < gains.size(); ++n) {
        if (!(std::log(uniform_(random_)) < gains[n])) continue;
        points_.row(n) = proposed.row(n);
        fits_[n] = fits[n];
        ++accepted;
      }
      const double rate = accepted / static_cast<double>(gains.size());
      stride_ *= std::clamp(rate / best_acceptance, 0.25, 1.5);
    }
  }

  ParticleSet set_;
  const ParticleStage& sensor_;
  std::span<const double> values_, measured_;
  std::mt19937_64 random_;
  std::normal_distribution<double> normal_;
  std::uniform_real_distribution<double> uniform_;
  FactoredGaussian prior_;
  /// One row each, from the predicted mean `origin_` + `centre_`. Those stay apart, so that large
  /// coordinates round nothing.
  Eigen::MatrixXd points_;
  Eigen::VectorXd origin_, centre_;
  Eigen::ArrayXd fits_;
  /// Of a move, in deviations of the points.
  double stride_ = 0.5;
};

}  // namespace

std::optional<double> update_by_tempering(ParticleSet& particles, const ParticleStage& sensor,
                                          std::span<const double> values,
                                          std::span<const double> measured) {
  Tempering tempering(particles, sensor, values, measured);
  if (tempering.in_a_gap()) return std::nullopt;
  const double log_likelihood = tempering.run();
  particles = tempering.result(particles.count());
  return log_likelihood;
}

}  // namespace credent
