#include "host/track/position_steps.hpp"

#include <algorithm>
#include <cmath>
#include <type_traits>

#include "kernels/args/gating.hpp"

namespace credent::position_steps {
namespace {

/// Of an entry's variance, what must be left when the entries before it are known.
constexpr double least_own_share = 1e-4;

/// A square matrix on the stack, of `Fixed` rows or with 0 of any number that may occur.
template <int Fixed>
class Lower {
 public:
  static constexpr int capacity = Fixed > 0 ? Fixed : 2 * kernels::most_gated_entries;

  explicit Lower(int size) : size_(size) {}

  [[nodiscard]] int size() const { return Fixed > 0 ? Fixed : size_; }
  /// For i ≥ j.
  double& operator()(int i, int j) { return entries_[i * size() + j]; }

  /// Sets each entry to `entry(i, j)`.
  template <class Entry>
  void fill(const Entry& entry) {
    for (int i = 0; i < size(); ++i) {
      for (int j = 0; j <= i; ++j) (*this)(i, j) = entry(i, j);
    }
  }

  /// To L·Lᵀ, for a lower triangular L that is stored by columns.
  void set_square_of(const double* factor) {
    fill([&](int i, int j) {
      double sum = factor[i] * factor[j];
      for (int k = 1; k <= j; ++k) sum += factor[i + k * size()] * factor[j + k * size()];
      return sum;
    });
  }

  /// Turns a symmetric matrix into its Cholesky factor. Roots come last, since nothing waits for
  /// them then.
  [[nodiscard]] bool factorise() {
    Lower& own = *this;
    double precision[capacity];
    bool is_sound = true;
    for (int i = 0; i < size(); ++i) {
      double scaled[capacity];
      double rest = own(i, i);
      for (int j = 0; j < i; ++j) {
        scaled[j] = own(i, j);
        for (int k = 0; k < j; ++k) scaled[j] -= scaled[k] * own(j, k);
        own(i, j) = scaled[j] * precision[j];
        rest -= own(i, j) * scaled[j];
      }
      is_sound &= rest > least_own_share * own(i, i) + 1e-100 && rest < 1e100;
      own(i, i) = rest;
      precision[i] = 1 / rest;
    }
    if (!is_sound) return false;
    for (int j = 0; j < size(); ++j) {
      own(j, j) = std::sqrt(own(j, j));
      for (int i = j + 1; i < size(); ++i) own(i, j) *= own(j, j);
    }
    return true;
  }

  void store(double* factor) {
    for (int j = 0; j < size(); ++j) {
      for (int i = j; i < size(); ++i) factor[i + j * size()] = (*this)(i, j);
    }
  }

  /// Solves `lower` · this = `right`, for two lower triangular matrices.
  template <class Left, class Right>
  void set_quotient(const Left& lower, const Right& right) {
    for (int i = 0; i < size(); ++i) {
      const double inverse = 1 / lower(i, i);
      for (int j = 0; j <= i; ++j) {
        double rest = right(i, j);
        for (int k = j; k < i; ++k) rest -= lower(i, k) * (*this)(k, j);
        (*this)(i, j) = rest * inverse;
      }
    }
  }

 private:
  int size_;
  double entries_[capacity * capacity];
};

template <int M>
[[gnu::flatten]] bool predict_sized(int given, const double* transition, const double* noise,
                                    double scale, FactoredGaussian& belief) {
  const int m = M > 0 ? M : given;
  const int n = 2 * m;
  const auto step = [&](int i) { return transition[i + (m + i) * n]; };
  const auto fading = [&](int i) { return transition[(m + i) * (n + 1)]; };
  Lower<2 * M> old(n);
  Lower<2 * M> next(n);
  old.set_square_of(belief.factor.data());
  next.fill([&](int i, int j) { return scale * scale * noise[i + j * n]; });
  bool is_sound = true;
  double zero_if_finite = 0;
  double* mean = belief.mean.data();
  for (int i = 0; i < m; ++i) {
    for (int j = 0; j < m; ++j) {
      const double rates = old(m + std::max(i, j), m + std::min(i, j));
      const double rate_with_moved = old(m + i, j) + step(j) * rates;
      next(m + i, j) += fading(i) * rate_with_moved;
      if (j > i) continue;
      next(m + i, m + j) += fading(i) * fading(j) * rates;
      next(i, j) += old(i, j) + step(j) * old(m + j, i) + step(i) * rate_with_moved;
    }
    is_sound &= next(i, i) > least_own_share * old(i, i);
    zero_if_finite += 0 * (mean[i] + step(i) * mean[m + i]) * (fading(i) * mean[m + i]);
  }
  if (!is_sound || std::isnan(zero_if_finite) || !next.factorise()) return false;
  next.store(belief.factor.data());
  for (int i = 0; i < m; ++i) {
    mean[i] += step(i) * mean[m + i];
    mean[m + i] *= fading(i);
  }
  return true;
}

/// In x = μ + L·u, the positions depend on the first m entries of u alone, and so a detection says
/// nothing of the others. This is the posterior of those m, which were standard normal.
template <int M>
class WhitePosterior {
 public:
  WhitePosterior(int m, const FactoredGaussian& belief)
      : root(m), belief_(belief), ratio_(m), information_(m) {}

  /// Sets `root`, the factor of the covariance, for detections whose noise has that factor.
  [[nodiscard]] bool set_noise(const double* noise) {
    const int m = root.size();
    if (noise_ != nullptr && std::equal(noise, noise + m * m, noise_)) return true;
    noise_ = noise;
    const double* factor = belief_.factor.data();
    ratio_.set_quotient([&](int i, int j) { return noise[i + j * m]; },
                        [&](int i, int j) { return factor[i + j * 2 * m]; });
    // In reverse order, so that the inverse of its factor becomes a lower factor of its inverse.
    information_.fill([&](int i, int j) {
      double sum = i == j ? 1 : 0;
      for (int k = m - 1 - j; k < m; ++k) sum += ratio_(k, m - 1 - i) * ratio_(k, m - 1 - j);
      return sum;
    });
    if (!information_.factorise()) return false;
    root.set_quotient([&](int i, int j) { return information_(m - 1 - j, m - 1 - i); },
                      [](int i, int j) { return i == j ? 1.0 : 0.0; });
    return true;
  }

  /// Sets `mean` for a detection there.
  void set_position(const double* position) {
    const int m = root.size();
    for (int i = 0; i < m; ++i) {
      mean[i] = position[i] - belief_.mean[i];
      for (int k = 0; k < i; ++k) mean[i] -= noise_[i + k * m] * mean[k];
      mean[i] /= noise_[i + i * m];
    }
    for (Lower<M>* transposed : {&ratio_, &root}) {
      for (int j = 0; j < m; ++j) {
        mean[j] *= (*transposed)(j, j);
        for (int i = j + 1; i < m; ++i) mean[j] += (*transposed)(i, j) * mean[i];
      }
    }
    for (int i = m - 1; i >= 0; --i) {
      mean[i] *= root(i, i);
      for (int k = 0; k < i; ++k) mean[i] += root(i, k) * mean[k];
    }
  }

  double mean[Lower<M>::capacity];
  Lower<M> root;

 private:
  const FactoredGaussian& belief_;
  const double* noise_ = nullptr;
  /// The positions' factor over that of the noise.
  Lower<M> ratio_;
  Lower<M> information_;
};

template <int M>
[[gnu::flatten]] bool update_sized(int given, const FactoredScan& scan,
                                   std::span<const RowShare> shares, double missed,
                                   FactoredGaussian& belief) {
  const int m = M > 0 ? M : given;
  const int n = 2 * m;
  WhitePosterior<M> one(m, belief);
  double total = missed;
  double mean[Lower<M>::capacity] = {};
  Lower<M> merged(m);
  merged.fill([&](int i, int j) { return i == j ? missed : 0; });
  // West's running moments, which subtract nothing large.
  for (const RowShare& each : shares) {
    const int row = each.row;
    const double share = each.share;
    if (!one.set_noise(scan.noise(row).data())) return false;
    one.set_position(scan.positions.col(row).data());
    const double part = share / (total + share);
    for (int i = 0; i < m; ++i) one.mean[i] -= mean[i];
    merged.fill([&](int i, int j) {
      double within = 0;
      for (int k = 0; k <= j; ++k) within += one.root(i, k) * one.root(j, k);
      return merged(i, j) + share * within + total * part * one.mean[i] * one.mean[j];
    });
    for (int i = 0; i < m; ++i) mean[i] += part * one.mean[i];
    total += share;
  }
  merged.fill([&, scale = 1 / total](int i, int j) { return merged(i, j) * scale; });
  if (!merged.factorise()) return false;

  double* factor = belief.factor.data();
  for (int j = 0; j < m; ++j) {
    for (int i = j; i < n; ++i) {
      belief.mean[i] += factor[i + j * n] * mean[j];
      double sum = factor[i + j * n] * merged(j, j);
      for (int k = j + 1; k < m && k <= i; ++k) sum += factor[i + k * n] * merged(k, j);
      factor[i + j * n] = sum;
    }
  }
  return true;
}

/// Calls `action` with the number of positions as a constant, or 0 for a large one.
template <class Action>
bool with_positions(const FactoredGaussian& belief, const Action& action) {
  const auto m = static_cast<int>(belief.mean.size() / 2);
  if (m == 1) return action(std::integral_constant<int, 1>(), m);
  if (m == 2) return action(std::integral_constant<int, 2>(), m);
  if (m == 3) return action(std::integral_constant<int, 3>(), m);
  if (m == 4) return action(std::integral_constant<int, 4>(), m);
  return action(std::integral_constant<int, 0>(), m);
}

}  // namespace

bool suits_observation(const Eigen::MatrixXd& observation) {
  return observation.cols() == 2 * observation.rows() && observation.isIdentity(0);
}

bool suits_transition(const Eigen::MatrixXd& transition) {
  const Eigen::Index m = transition.rows() / 2;
  return transition.leftCols(m).isIdentity(0) && transition.topRightCorner(m, m).isDiagonal(0) &&
         transition.bottomRightCorner(m, m).isDiagonal(0);
}

bool predict(const Eigen::MatrixXd& transition, const Eigen::MatrixXd& covariance, double scale,
             FactoredGaussian& belief) {
  return with_positions(belief, [&](auto fixed, int m) {
    return predict_sized<fixed.value>(m, transition.data(), covariance.data(), scale, belief);
  });
}

bool update(const FactoredScan& scan, std::span<const RowShare> shares, double missed,
            FactoredGaussian& belief) {
  return with_positions(belief, [&](auto fixed, int m) {
    return update_sized<fixed.value>(m, scan, shares, missed, belief);
  });
}

bool set(const Estimate& estimate, FactoredGaussian& belief) {
  return with_positions(belief, [&](auto fixed, int m) {
    Lower<2 * fixed.value> factor(2 * m);
    const double* covariance = estimate.covariance.data();
    const int n = factor.size();
    bool is_symmetric = true;
    factor.fill([&](int i, int j) {
      is_symmetric &= covariance[i + j * n] == covariance[j + i * n];
      return covariance[i + j * n];
    });
    if (!is_symmetric || !factor.factorise()) return false;
    factor.store(belief.factor.data());
    std::copy_n(estimate.mean.data(), n, belief.mean.data());
    return true;
  });
}

bool describe(const FactoredGaussian& belief, Estimate& estimate) {
  return with_positions(belief, [&](auto fixed, int m) {
    Lower<2 * fixed.value> square(2 * m);
    const double* factor = belief.factor.data();
    const int n = square.size();
    square.set_square_of(factor);
    for (int i = 0; i < n; ++i) {
      const double own = factor[i + i * n];
      if (!(own * own > least_own_share * square(i, i) + 1e-100)) return false;
    }
    estimate.mean.resize(n);
    estimate.covariance.resize(n, n);
    double* covariance = estimate.covariance.data();
    for (int i = 0; i < n; ++i) {
      estimate.mean[i] = belief.mean[i];
      for (int j = 0; j <= i; ++j) covariance[i + j * n] = covariance[j + i * n] = square(i, j);
    }
    return true;
  });
}

}  // namespace credent::position_steps
