#include "host/reduce/parametrisation.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "host/mixture/small_matrix.hpp"

namespace credent {
namespace {

using Eigen::Index;
using small::multiply;
using small::Transpose;

constexpr small::Constant<1> one_column;
/// Components lighter than this share of the heaviest are scaled no further.
constexpr double lightest_share = 1e-4;
/// The logarithms on T's diagonal level off here, so that no covariance collapses.
constexpr double largest_log_change = 7;

}  // namespace

Parametrisation::Parametrisation(StartingPoint start, Eigen::VectorXd mean, Eigen::MatrixXd root)
    : start_(std::move(start)),
      mean_(std::move(mean)),
      root_(std::move(root)),
      count_(start_.means.rows()) {
  const Index d = root_.rows();
  const auto r = static_cast<int>(root_.cols());
  const bool points = start_.factors.size() == 0;
  columns_ = points ? 1 : 1 + r;
  numbers_each_ = (start_.free_weights ? 1 : 0) + r + (points ? 0 : r * (r + 1) / 2);
  scales_ = start_.log_weights.unaryExpr([heaviest = start_.log_weights.maxCoeff()](double own) {
    return 1 / std::sqrt(std::max(std::exp(own - heaviest), lightest_share));
  });
  steps_ = points ? small::lower_factor(start_.blur) : start_.factors;
  for (Index first = 0; first < start_.factors.cols(); first += r) {
    const Eigen::MatrixXd factor = start_.factors.middleCols(first, r);
    steps_.middleCols(first, r) =
        small::lower_factor(small::times(factor, factor.transpose()) + start_.blur);
  }
  weights_ = by_log_weights_ = Eigen::VectorXd::Zero(count_);
  diagonal_slopes_.resize(r, count_);
  blocks_ = by_blocks_ = Eigen::MatrixXd::Zero(r, count_ * columns_);
  mapped_ = by_mapped_ = Eigen::MatrixXd::Zero(d, count_ * columns_);
  whitening_.resize(r, r);
  map_.resize(d, r);
  first_room_ = second_room_ = Eigen::MatrixXd::Zero(d, d + 1);
  components_ = {weights_, Eigen::MatrixXd(count_, d), start_.factors};
  move_to(Eigen::VectorXd::Zero(size()));
}

template <class Action>
void Parametrisation::with_sizes(const Action& action) {
  const auto d = static_cast<int>(root_.rows());
  const auto r = static_cast<int>(root_.cols());
  small::with_size(d == r ? d : 0, [&](auto size) {
    if constexpr (std::is_same_v<decltype(size), int>) {
      action(d, r, columns_);
    } else if (columns_ == 1) {
      action(size, size, one_column);
    } else {
      action(size, size, small::Constant<1 + decltype(size)::value>{});
    }
  });
}

template <class R, class C>
void Parametrisation::expand(R r, C c, const double* x) {
  Eigen::VectorXd& log_weights = components_.log_weights;
  for (Index k = 0; k < count_; ++k) {
    const double scale = scales_[k];
    log_weights[k] = start_.log_weights[k] + (start_.free_weights ? scale * *x++ : 0);
    double* block = blocks_.data() + k * c * r;
    multiply(r, r, one_column, steps_.data() + (c == 1 ? 0 : k * r * r), x, block);
    for (int i = 0; i < r; ++i) block[i] = start_.means(k, i) + scale * block[i];
    x += r;
    if (c == 1) continue;
    double* change = first_room_.data();
    for (int j = 0; j < r; ++j) {
      const double asked = scale * *x++;
      const double damping =
          1 / std::sqrt(1 + asked * asked * (1 / (largest_log_change * largest_log_change)));
      const double diagonal = std::exp(asked * damping);
      diagonal_slopes_(j, k) = diagonal * damping * damping * damping;
      for (int i = 0; i < r; ++i) change[j * r + i] = i < j ? 0 : i == j ? diagonal : scale * *x++;
    }
    multiply(r, r, r, start_.factors.data() + k * r * r, change, block + r);
  }
  log_weights.array() -= log_weights.maxCoeff();
  for (Index k = 0; k < count_; ++k) weights_[k] = std::exp(log_weights[k]);
  const double total = weights_.sum();
  weights_ *= 1 / total;
  log_weights.array() -= std::log(total);
}

template <class D, class R, class C>
void Parametrisation::match_moments(D d, R r, C c) {
  for (int i = 0; i < r; ++i) {
    double* offsets = blocks_.data() + i;
    double centre = 0;
    for (Index k = 0; k < count_; ++k) centre += weights_[k] * offsets[k * c * r];
    for (Index k = 0; k < count_; ++k) offsets[k * c * r] -= centre;
  }
  double* covariance = first_room_.data();
  double* weighted = by_blocks_.data();
  for (Index k = 0; k < count_; ++k) {
    for (Index i = k * c * r; i < (k + 1) * c * r; ++i) weighted[i] = weights_[k] * blocks_(i);
  }
  multiply<Transpose::second>(r, blocks_.cols(), r, weighted, blocks_.data(), covariance);
  small::factorise(r, covariance);
  whitening_.setIdentity();
  small::solve(r, r, covariance, whitening_.data());
  multiply(d, r, r, root_.data(), whitening_.data(), map_.data());
  multiply(d, r, blocks_.cols(), map_.data(), blocks_.data(), mapped_.data());
  for (Index k = 0; k < count_; ++k) {
    const double* block = mapped_.data() + k * c * d;
    for (int i = 0; i < d; ++i) components_.means(k, i) = mean_[i] + block[i];
    if (c == 1) continue;
    small::gram(d, block + d, components_.covariances.data() + k * d * d);
  }
}

/// With the covariance P = G Gᵀ before the map, H = G⁻¹ and the map A = B H, the gradient by P is
/// Hᵀ M H, where M mirrors the lower triangle of −½ Bᵀ Ā Hᵀ and Ā is the gradient by A.
template <class D, class R, class C>
void Parametrisation::pull_through_map(D d, R r, C c, const Components& gradient) {
  for (Index k = 0; k < count_; ++k) {
    double* by_block = by_mapped_.data() + k * c * d;
    for (int i = 0; i < d; ++i) by_block[i] = gradient.means(k, i);
    if (c == 1) continue;
    multiply(d, d, d, gradient.covariances.data() + k * d * d, mapped_.data() + (k * c + 1) * d,
             by_block + d);
    for (int i = 0; i < d * d; ++i) by_block[d + i] *= 2;
  }
  double* first = first_room_.data();
  double* second = second_room_.data();
  multiply<Transpose::second>(d, blocks_.cols(), r, by_mapped_.data(), blocks_.data(), first);
  multiply<Transpose::first>(r, d, r, root_.data(), first, second);
  multiply<Transpose::second>(r, r, r, second, whitening_.data(), first);
  for (int j = 0; j < r; ++j) {
    for (int i = j; i < r; ++i) first[j * r + i] = first[i * r + j] = -first[j * r + i] / 2;
  }
  multiply(r, r, r, first, whitening_.data(), second);
  double* by_covariance = first;
  multiply<Transpose::first>(r, r, r, whitening_.data(), second, by_covariance);

  multiply<Transpose::first>(r, d, blocks_.cols(), map_.data(), by_mapped_.data(),
                             by_blocks_.data());
  for (Index k = 0; k < count_; ++k) {
    const double* block = blocks_.data() + k * c * r;
    multiply(r, r, c, by_covariance, block, second);
    double by_weight = 0;
    for (int i = 0; i < r * c; ++i) {
      by_weight += second[i] * block[i];
      by_blocks_.data()[k * c * r + i] += 2 * weights_[k] * second[i];
    }
    by_log_weights_[k] = gradient.log_weights[k] + weights_[k] * by_weight;
  }
  // Every offset is taken from the weighted mean.
  for (int i = 0; i < r; ++i) {
    double* by_offsets = by_blocks_.data() + i;
    double by_centre = 0;
    for (Index k = 0; k < count_; ++k) by_centre -= by_offsets[k * c * r];
    for (Index k = 0; k < count_; ++k) {
      by_offsets[k * c * r] += weights_[k] * by_centre;
      by_log_weights_[k] += weights_[k] * by_centre * blocks_(i, k * c);
    }
  }
}

template <class R, class C>
void Parametrisation::pull_through_start(R r, C c, double* out) {
  const double by_all_weights = by_log_weights_.sum();
  for (Index k = 0; k < count_; ++k) {
    const double scale = scales_[k];
    if (start_.free_weights) *out++ = scale * (by_log_weights_[k] - weights_[k] * by_all_weights);
    const double* by_block = by_blocks_.data() + k * c * r;
    multiply<Transpose::first>(r, r, one_column, steps_.data() + (c == 1 ? 0 : k * r * r), by_block,
                               out);
    for (int i = 0; i < r; ++i) *out++ *= scale;
    if (c == 1) continue;
    double* by_change = first_room_.data();
    multiply<Transpose::first>(r, r, r, start_.factors.data() + k * r * r, by_block + r, by_change);
    for (int j = 0; j < r; ++j) {
      *out++ = scale * by_change[j * r + j] * diagonal_slopes_(j, k);
      for (int i = j + 1; i < r; ++i) *out++ = scale * by_change[j * r + i];
    }
  }
}

void Parametrisation::move_to(const Eigen::VectorXd& x) {
  with_sizes([&](auto d, auto r, auto c) {
    expand(r, c, x.data());
    match_moments(d, r, c);
  });
}

void Parametrisation::pull_back(const Components& gradient, Eigen::VectorXd& out) {
  out.resize(size());
  with_sizes([&](auto d, auto r, auto c) {
    pull_through_map(d, r, c, gradient);
    pull_through_start(r, c, out.data());
  });
}

GaussianMixture Parametrisation::mixture() const {
  const Index d = root_.rows();
  Eigen::MatrixXd factors(d, d * count_);
  for (Index k = 0; k < count_; ++k) {
    factors.middleCols(k * d, d) = mapped_.middleCols(k * columns_ + 1, d);
  }
  return GaussianMixture::from_factors(components_.log_weights, components_.means,
                                       std::move(factors));
}

Parametrisation parametrise(const GaussianMixture& start, const Eigen::MatrixXd& blur,
                            const Eigen::VectorXd& mean, const Eigen::MatrixXd& covariance) {
  return {{start.log_weights(), start.means().rowwise() - mean.transpose(),
           start.covariance_factors(), blur},
          mean,
          small::lower_factor(covariance)};
}

}  // namespace credent
