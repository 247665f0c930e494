#include "host/filter/particles/tempering.hpp"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <random>
#include <vector>

#include "host/filter/particles/innovations.hpp"
#include "host/filter/vectors/vector_steps.hpp"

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

/// `points` · `lower`ᵀ.
Eigen::MatrixXd times_transposed(const double* points, Eigen::Index count,
                                 const Eigen::MatrixXd& lower) {
  const auto n = static_cast<int>(lower.rows());
  Eigen::MatrixXd product(count, n);
  vectors::steps().multiply(static_cast<int>(count), n, n, points, lower.data(),
                            vectors::Right::lower_transposed, product.data());
  return product;
}

/// The inverse of a lower triangular factor, with a row of zeros for each deviation that is 0.
Eigen::MatrixXd whitening_by(const Eigen::MatrixXd& factor) {
  Eigen::MatrixXd inverse = Eigen::MatrixXd::Zero(factor.rows(), factor.rows());
  for (Eigen::Index i = 0; i < factor.rows(); ++i) {
    if (!(factor(i, i) > 0)) continue;
    for (Eigen::Index k = 0; k < i; ++k) inverse.row(i) -= factor(i, k) * inverse.row(k);
    inverse(i, i) = 1;
    inverse.row(i) /= factor(i, i);
  }
  return inverse;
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
    whitening_ = whitening_by(prior_.factor);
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
    normals_.resize((points_.size() / vectors::normal_block + 1) * vectors::normal_block);
    vectors::steps().normals(random_(), 0, static_cast<int>(normals_.size()), normals_.data());
    return times_transposed(normals_.data(), points_.rows(), factor);
  }

  Eigen::ArrayXd log_prior(const Eigen::MatrixXd& points) const {
    const Eigen::MatrixXd whitened = times_transposed(points.data(), points.rows(), whitening_);
    Eigen::ArrayXd sums = Eigen::ArrayXd::Zero(points.rows());
    for (Eigen::Index i = 0; i < points.cols(); ++i) sums -= whitened.col(i).array().square();
    return sums / 2;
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
    const Eigen::MatrixXd across = centred.transpose();
    const auto d = static_cast<int>(across.rows());
    Eigen::MatrixXd squares(d, d);
    vectors::steps().multiply(d, static_cast<int>(across.cols()), d, across.data(), centred.data(),
                              vectors::Right::dense, squares.data());
    gaussian_of({centre_, squares / points_.rows()}, cloud);
    Eigen::ArrayXd priors = log_prior(points_);
    for (int sweep = 0; sweep < moves_per_stage; ++sweep) {
      const Eigen::MatrixXd proposed = points_ + draws(stride_ * cloud.factor);
      const Eigen::ArrayXd fits = fits_at(proposed);
      const Eigen::ArrayXd new_priors = log_prior(proposed);
      const Eigen::ArrayXd gains = power * (fits - fits_) + new_priors - priors;
      double accepted = 0;
      for (Eigen::Index n = 0; n < gains.size(); ++n) {
        if (!(std::log(uniform_(random_)) < gains[n])) continue;
        points_.row(n) = proposed.row(n);
        fits_[n] = fits[n];
        priors[n] = new_priors[n];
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
  Eigen::VectorXd normals_;
  std::uniform_real_distribution<double> uniform_;
  FactoredGaussian prior_;
  Eigen::MatrixXd whitening_;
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
