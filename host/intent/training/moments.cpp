#include "host/intent/training/moments.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "host/intent/exact/densities.hpp"
#include "host/intent/exact/slice.hpp"
#include "host/mixture/small_matrix.hpp"

namespace credent::training {
namespace {

using exact::point_block;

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

DensityMoments::DensityMoments(const NodeDensity& density, const PointScale& scale, bool diagonal,
                               Sharing sharing)
    : density_(&density),
      scale_(&scale),
      diagonal_(diagonal),
      sharing_(sharing),
      sums_(density.mixture.size(),
            Eigen::MatrixXd::Zero(scale.centre.size() + 1, scale.centre.size() + 1)) {}

Eigen::Map<Eigen::ArrayXd> DensityMoments::line(Eigen::Index number, int count) {
  return {&lines_[number * point_block], count};
}

// The lines after the points: the components' terms, their total, the numbers that the mixture is
// over, and scratch.
void DensityMoments::prepare() {
  const GaussianMixture& mixture = density_->mixture;
  const int room = evaluates() ? components() + 1 + 2 * mixture.dimension() : 0;
  lines_.resize((1 + scale_->centre.size() + room) * point_block);
  if (!evaluates()) return;
  mixture_ = exact::BlockDensity(mixture.dimension(), mixture.axis_aligned());
  mixture_.add(mixture);
  if (!density_->joint || sharing_ != Sharing::scored) return;
  marginal_ = exact::BlockDensity(scale_->inputs);
  marginal_.add(mixture);
}

void DensityMoments::share_block(int count, Eigen::Index terms) {
  const Eigen::MatrixXd& gain = density_->gain;
  const int size = density_->mixture.dimension();
  auto totals = line(terms + components(), count);
  const Eigen::Index targets = gain.cols() > 0 ? terms + components() + 1 : 1;
  double* scratch = line(terms + components() + 1 + size, count).data();
  for (int i = 0; i < gain.rows(); ++i) {
    line(targets + i, count) = line(1 + gain.cols() + i, count);
    for (int j = 0; j < gain.cols(); ++j)
      line(targets + i, count) -= gain(i, j) * line(1 + j, count);
  }
  const auto evaluate = [&](const exact::BlockDensity& density) {
    density.log_terms(line(targets, count).data(), count, scratch, line(terms, count).data());
    exact::point_loops().log_sum(line(terms, count).data(), components(), count, totals.data());
    return (line(0, count) * totals).sum();
  };
  if (marginal_.size() > 0) log_likelihood_ -= evaluate(marginal_);
  log_likelihood_ += evaluate(mixture_);
  for (int k = 0; components() > 1 && k < components(); ++k) {
    auto shares = line(terms + k, count);
    shares -= totals;
    exact::vector_loops().exponentiate(shares.data(), shares.data(), count);
    shares *= line(0, count);
    line(terms + k, point_block).tail(point_block - count) = 0;
  }
}

void DensityMoments::add_block() {
  const int count = std::exchange(held_, 0);
  const auto size = static_cast<int>(scale_->centre.size());
  if (evaluates()) share_block(count, 1 + size);
  const bool shared = evaluates() && components() > 1;
  if (!shared) line(0, count) /= components();
  line(0, point_block).tail(point_block - count) = 0;
  for (int i = 0; i < size; ++i) line(1 + i, count) -= scale_->centre[i];
  for (int k = 0; k < components(); ++k) {
    exact::point_loops().add_moments(
        line(1, count).data(), size, diagonal_ && density_->gain.size() == 0,
        line(shared ? 1 + size + k : 0, count).data(), count, sums_[k].data());
  }
}

void DensityMoments::finish() {
  if (held_ > 0) add_block();
  lines_ = std::vector<double>();
  mixture_ = marginal_ = exact::BlockDensity();
  patterns_.clear();
}

const DensityMoments::Pattern& DensityMoments::pattern_of(const Eigen::VectorXd& target) {
  constexpr std::size_t most_kept = 64;
  const auto size = static_cast<int>(target.size());
  std::vector<bool> missing(size);
  for (int i = 0; i < size; ++i) missing[i] = std::isnan(target[i]);
  if (const auto kept = patterns_.find(missing); kept != patterns_.end()) return kept->second;
  if (patterns_.size() == most_kept) patterns_.clear();

  Pattern& pattern = patterns_[missing];
  std::vector<int>& order = pattern.order;
  order.resize(size);
  std::iota(order.begin(), order.end(), 0);
  const int known = pattern.known = static_cast<int>(
      std::stable_partition(order.begin(), order.end(), [&](int i) { return !missing[i]; }) -
      order.begin());
  const GaussianMixture sorted = density_->mixture.marginal(order);
  for (int k = 0; k < sorted.size(); ++k) {
    Completion own{sorted.log_weights()[k], sorted.means().row(k).transpose(),
                   sorted.covariance_factor(k), Eigen::MatrixXd::Zero(size, size)};
    for (int i = 0; i < known; ++i) {
      own.log_height -= std::log(own.factor(i, i)) + exact::log_root_two_pi;
    }
    for (int i = known; i < size; ++i) {
      for (int j = known; j < size; ++j) {
        for (int l = known; l < size; ++l) {
          own.spread(order[i], order[j]) += own.factor(i, l) * own.factor(j, l);
        }
      }
    }
    pattern.components.push_back(std::move(own));
  }
  return pattern;
}

void DensityMoments::add_incomplete(std::span<const double> point, double weight) {
  const Eigen::MatrixXd& gain = density_->gain;
  const int size = density_->mixture.dimension();
  const Eigen::Index inputs = gain.cols();
  Eigen::VectorXd target(size);
  const auto explained = [&](Eigen::Index i) {
    double sum = 0;
    for (int j = 0; j < inputs; ++j) sum += gain(i, j) * point[j];
    return sum;
  };
  for (int i = 0; i < size; ++i) target[i] = point[inputs + i] - explained(i);
  const Pattern& pattern = pattern_of(target);

  // For each component: ln of its share, the known numbers whitened, and the others' means.
  Eigen::MatrixXd found(1 + size, components());
  exact::LogSum total;
  exact::LogSum of_inputs;
  for (int k = 0; k < components(); ++k) {
    const Completion& own = pattern.components[k];
    double* numbers = &found(1, k);
    found(0, k) = own.log_height;
    double input_term = density_->mixture.log_weights()[k];
    for (int i = 0; i < size; ++i) {
      numbers[i] = own.mean[i];
      for (int j = 0; j < i && j < pattern.known; ++j) numbers[i] += own.factor(i, j) * numbers[j];
      if (i >= pattern.known) continue;
      numbers[i] = (target[pattern.order[i]] - numbers[i]) / own.factor(i, i);
      const double square = 0.5 * numbers[i] * numbers[i];
      found(0, k) -= square;
      if (density_->joint && i < scale_->inputs) {
        input_term -= square + std::log(own.factor(i, i)) + exact::log_root_two_pi;
      }
    }
    total.add(found(0, k));
    if (density_->joint) of_inputs.add(input_term);
  }
  log_likelihood_ += weight * (total.value() - (density_->joint ? of_inputs.value() : 0));

  Eigen::VectorXd extended = Eigen::VectorXd::Ones(1 + inputs + size);
  for (int i = 0; i < inputs + size; ++i) extended[1 + i] = point[i] - scale_->centre[i];
  for (int k = 0; k < components(); ++k) {
    const double share = std::exp(found(0, k) - total.value());
    if (share < negligible_share) continue;
    for (int i = pattern.known; i < size; ++i) {
      const int own = pattern.order[i];
      extended[1 + inputs + own] = found(1 + i, k) + explained(own) - scale_->centre[inputs + own];
    }
    sums_[k].bottomRightCorner(size, size) += weight * share * pattern.components[k].spread;
    for (Eigen::Index j = 0; j < extended.size(); ++j) {
      const double factor = weight * share * extended[j];
      for (Eigen::Index i = j; i < extended.size(); ++i) sums_[k](i, j) += factor * extended[i];
    }
  }
}

void DensityMoments::merge(const DensityMoments& other) {
  for (std::size_t k = 0; k < sums_.size(); ++k) sums_[k] += other.sums_[k];
  log_likelihood_ += other.log_likelihood_;
}

double DensityMoments::count() const {
  double total = 0;
  for (const Eigen::MatrixXd& sums : sums_) total += sums(0, 0);
  return total;
}

NodeDensity DensityMoments::maximise(double variance_floor) const {
  constexpr double least_count = 1e-9;
  if (!(count() > least_count)) return *density_;
  const int size = density_->mixture.dimension();
  const int inputs = static_cast<int>(density_->gain.cols());
  // Noise beside a gain may be far smaller than the numbers themselves.
  const Eigen::VectorXd least = (inputs > 0 || density_->joint ? 1e-12 : 1e-6) * scale_->variance;

  Eigen::MatrixXd total = Eigen::MatrixXd::Zero(inputs + size + 1, inputs + size + 1);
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
    if (diagonal_) covariance = Eigen::VectorXd(covariance.diagonal()).asDiagonal();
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
