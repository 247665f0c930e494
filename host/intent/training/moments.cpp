#include "host/intent/training/moments.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "host/mixture/small_matrix.hpp"

namespace credent::training {
namespace {

const double half_log_two_pi = 0.5 * std::log(2 * std::numbers::pi);
/// A component's share of a point below which it is not worth adding.
constexpr double negligible_share = 1e-12;

/// The Cholesky factor, with each number's variance given those before it at least its floor.
Eigen::MatrixXd floored_factor(const Eigen::MatrixXd& covariance, const Eigen::VectorXd& floors) {
  Eigen::MatrixXd factor = Eigen::MatrixXd::Zero(covariance.rows(), covariance.cols());
  for (int j = 0; j < factor.cols(); ++j) {
    for (int i = j; i < factor.rows(); ++i) {
      double rest = covariance(i, j);
      for (int k = 0; k < j; ++k) rest -= factor(i, k) * factor(j, k);
      factor(i, j) = i == j ? std::sqrt(std::max(rest, floors[j])) : rest / factor(j, j);
    }
  }
  return factor;
}

struct Gaussian {
  double count;
  Eigen::VectorXd mean;
  Eigen::MatrixXd covariance;
};

Gaussian gaussian_of(const Eigen::MatrixXd& sums, const Eigen::VectorXd& centre) {
  const Eigen::Index size = centre.size();
  Gaussian result{sums(0, 0), sums.col(0).tail(size) / sums(0, 0), Eigen::MatrixXd(size, size)};
  for (int j = 0; j < size; ++j) {
    for (int i = j; i < size; ++i) {
      result.covariance(i, j) = result.covariance(j, i) =
          sums(i + 1, j + 1) / result.count - result.mean[i] * result.mean[j];
    }
  }
  result.mean += centre;
  return result;
}

}  // namespace

DensityMoments::DensityMoments(const NodeDensity& density, const PointScale& scale)
    : density_(&density),
      scale_(&scale),
      sums_(density.mixture.size(),
            Eigen::MatrixXd::Zero(scale.centre.size() + 1, scale.centre.size() + 1)),
      log_heights_(density.mixture.log_weights()),
      target_(density.mixture.dimension()),
      whitened_(target_.size()),
      shares_(density.mixture.size()),
      extended_(Eigen::VectorXd::Ones(scale.centre.size() + 1)) {
  const int size = density.mixture.dimension();
  for (int k = 0; k < shares_.size(); ++k) {
    log_heights_[k] -= size * half_log_two_pi +
                       small::log_determinant(size, density.mixture.covariance_factor(k).data());
  }
}

void DensityMoments::score_complete() {
  const GaussianMixture& mixture = density_->mixture;
  for (int k = 0; k < mixture.size(); ++k) {
    whitened_ = target_ - mixture.means().row(k).transpose();
    small::solve(mixture.dimension(), 1, mixture.covariance_factor(k).data(), whitened_.data());
    shares_[k] = log_heights_[k] - 0.5 * whitened_.squaredNorm();
  }
}

void DensityMoments::score_incomplete() {
  const int size = static_cast<int>(target_.size());
  std::vector<int> order(size);
  std::iota(order.begin(), order.end(), 0);
  const auto known = std::stable_partition(order.begin(), order.end(),
                                           [&](int i) { return !std::isnan(target_[i]); }) -
                     order.begin();
  const GaussianMixture sorted = density_->mixture.marginal(order);
  fills_.assign(sorted.size(), target_);
  spreads_.assign(sorted.size(), Eigen::MatrixXd::Zero(size, size));
  for (int k = 0; k < sorted.size(); ++k) {
    const auto factor = sorted.covariance_factor(k);
    shares_[k] = sorted.log_weights()[k];
    for (int i = 0; i < size; ++i) {
      double expected = sorted.means()(k, i);
      for (int j = 0; j < i && j < known; ++j) expected += factor(i, j) * whitened_[j];
      if (i < known) {
        whitened_[i] = (target_[order[i]] - expected) / factor(i, i);
        shares_[k] -= 0.5 * whitened_[i] * whitened_[i] + std::log(factor(i, i)) + half_log_two_pi;
        continue;
      }
      fills_[k][order[i]] = expected;
      for (auto j = known; j < size; ++j) {
        for (auto l = known; l < size; ++l)
          spreads_[k](order[i], order[j]) += factor(i, l) * factor(j, l);
      }
    }
  }
}

double DensityMoments::add(std::span<const double> point, double weight) {
  const Eigen::MatrixXd& gain = density_->gain;
  const Eigen::Index size = target_.size();
  const Eigen::Index inputs = gain.cols();
  const auto explained = [&](Eigen::Index i) {
    double sum = 0;
    for (int j = 0; j < inputs; ++j) sum += gain(i, j) * point[j];
    return sum;
  };
  for (int i = 0; i < size; ++i) target_[i] = point[inputs + i] - explained(i);
  const bool complete = !target_.hasNaN();
  complete ? score_complete() : score_incomplete();

  const double highest = shares_.maxCoeff();
  for (double& share : shares_) share = share < highest - 50 ? 0 : std::exp(share - highest);
  const double total = shares_.sum();
  std::vector<double> filled;
  for (int k = 0; k < shares_.size(); ++k) {
    const double share = shares_[k] / total;
    if (share < negligible_share) continue;
    if (!complete) {
      filled.assign(point.begin(), point.end());
      for (int i = 0; i < size; ++i) filled[inputs + i] = fills_[k][i] + explained(i);
      sums_[k].bottomRightCorner(size, size) += weight * share * spreads_[k];
    }
    add_to(k, complete ? point : std::span<const double>(filled), weight * share);
  }
  return highest + std::log(total);
}

void DensityMoments::add_to(int component, std::span<const double> point, double weight) {
  const Eigen::Index size = extended_.size();
  for (int i = 1; i < size; ++i) extended_[i] = point[i - 1] - scale_->centre[i - 1];
  for (int j = 0; j < size; ++j) {
    double* column = sums_[component].col(j).data();
    const double factor = weight * extended_[j];
    for (int i = j; i < size; ++i) column[i] += factor * extended_[i];
  }
}

void DensityMoments::merge(const DensityMoments& other) {
  for (std::size_t k = 0; k < sums_.size(); ++k) sums_[k] += other.sums_[k];
}

double DensityMoments::count() const {
  double total = 0;
  for (const Eigen::MatrixXd& sums : sums_) total += sums(0, 0);
  return total;
}

NodeDensity DensityMoments::maximise(bool diagonal, double variance_floor) const {
  constexpr double least_count = 1e-9;
  if (!(count() > least_count)) return *density_;
  const int size = static_cast<int>(target_.size());
  const int inputs = static_cast<int>(density_->gain.cols());
  // Noise beside a gain may be far smaller than the numbers themselves.
  const Eigen::VectorXd least = (inputs > 0 || density_->joint ? 1e-12 : 1e-6) * scale_->variance;

  Eigen::MatrixXd total = Eigen::MatrixXd::Zero(extended_.size(), extended_.size());
  Eigen::MatrixXd within = Eigen::MatrixXd::Zero(inputs + size, inputs + size);
  for (const Eigen::MatrixXd& sums : sums_) {
    total += sums;
    if (sums(0, 0) > 0)
      within += sums(0, 0) / count() * gaussian_of(sums, scale_->centre).covariance;
  }

  // From a point to the numbers that the mixture is over. All components have one gain.
  Eigen::MatrixXd map = Eigen::MatrixXd::Zero(size, inputs + size);
  map.rightCols(size).setIdentity();
  if (inputs > 0) {
    const Eigen::MatrixXd factor = floored_factor(within, least);
    map.leftCols(inputs) =
        -small::times(factor.bottomLeftCorner(size, inputs),
                      small::lower_inverse(factor.topLeftCorner(inputs, inputs)));
  }
  const auto covariance_of = [&](const Gaussian& gaussian) {
    Eigen::MatrixXd covariance = small::congruent(map, gaussian.covariance);
    if (diagonal) covariance = Eigen::VectorXd(covariance.diagonal()).asDiagonal();
    return covariance;
  };

  // Too few points for a covariance are topped up with the spread of all.
  const Gaussian whole = gaussian_of(total, scale_->centre);
  const double lacking = std::max(0.0, 1 - whole.count / (inputs + size + 2));
  const Eigen::VectorXd lowest = least.tail(size) + lacking * scale_->variance.tail(size);
  const Eigen::VectorXd floors = lowest.cwiseMax(
      variance_floor * floored_factor(covariance_of(whole), lowest).diagonal().cwiseAbs2());

  Eigen::VectorXd log_weights(components());
  Eigen::MatrixXd means(components(), size);
  Eigen::MatrixXd factors(size, size * components());
  for (int k = 0; k < components(); ++k) {
    const Gaussian part =
        sums_[k](0, 0) > least_count ? gaussian_of(sums_[k], scale_->centre) : whole;
    log_weights[k] = std::log(std::max(sums_[k](0, 0), least_count * whole.count));
    means.row(k) = small::times(map, part.mean).transpose();
    factors.middleCols(k * size, size) = floored_factor(covariance_of(part), floors);
  }
  return {GaussianMixture::from_factors(log_weights, means, factors),
          inputs > 0 ? Eigen::MatrixXd(-map.leftCols(inputs)) : Eigen::MatrixXd(), density_->joint};
}

}  // namespace credent::training
