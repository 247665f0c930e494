#include "host/filter/gaussian_steps.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <type_traits>

#include "host/filter/step_sizes.hpp"

namespace credent {
namespace {

namespace root = kernels::square_root;

static_assert(max_states == 64 && max_sensor_outputs == 64, "an AngleMask has 64 bits");
constexpr double rounding = std::numeric_limits<double>::epsilon();
/// Up to this many states, unrolled predictions are faster than those in vector registers.
constexpr int most_unrolled = 6;

/// Reads a matrix whose number of rows the compiler may know.
auto entries(const double* data, int rows) {
  return [=](int i, int j) { return data[i + j * rows]; };
}

auto writer(double* data, int rows) {
  return [=](int i, int j, double value) { data[i + j * rows] = value; };
}

template <class S>
root::JointFactor<double, S> joint_of(S sizes, const Linearisation& outputs) {
  return {sizes, entries(outputs.spread.data(), sizes.outputs()),
          entries(outputs.noise.data(), sizes.outputs())};
}

/// ln det 2πS from the conditional variances of S, with as few logarithms as their range allows.
class LogDeterminant {
 public:
  void add(double variance) {
    const double product = product_ * (2 * std::numbers::pi * variance);
    if (product > 1e-300 && product < 1e300) {
      product_ = product;
    } else {
      rest_ += std::log(2 * std::numbers::pi * variance);
    }
  }
  [[nodiscard]] double value() const { return rest_ + std::log(product_); }

 private:
  double product_ = 1;
  double rest_ = 0;
};

/// A state given the outputs that are no NaN in `values`. One that holds only rounding errors gets
/// stand-in noise, or is left out.
template <class S>
class Conditioning {
 public:
  Conditioning(S sizes, const Linearisation& outputs, const double* factor, const double* values,
               bool stands_in)
      : sizes_(sizes), joint_(joint_of(sizes, outputs)) {
    double least[S::most_outputs];
    for (int i = 0; i < sizes.outputs(); ++i) {
      variances_[i] = joint_.output_variance(i);
      if (stands_in) joint_.observe(i, values[i], std::isnan(values[i]) ? 0 : 1);
      least[i] = std::pow(root::stand_in_noise, 2) * variances_[i] +
                 std::pow(root::negligible_noise * values[i], 2);
    }
    joint_.condition(entries(factor, sizes.states()), stands_in ? nullptr : least);
  }

  [[nodiscard]] double variance(int i) const { return variances_[i]; }
  [[nodiscard]] double conditional_variance(int i) const { return joint_.conditional_variance(i); }
  double correct(double* residual, double* shift) { return joint_.correct(residual, shift); }
  void posterior(double* factor) { joint_.posterior(writer(factor, sizes_.states())); }

  /// The shifts by the columns of a lower triangular matrix. Only `posterior` may follow.
  void pass(const double* lower, double* shifts) {
    const int n = sizes_.states();
    for (int j = 0; j < n; ++j) {
      double residual[S::most_outputs];
      std::copy_n(lower + j * n, n, residual);
      correct(residual, shifts + j * n);
    }
  }

 private:
  S sizes_;
  root::JointFactor<double, S> joint_;
  double variances_[S::most_outputs];
};

template <>
class Conditioning<AnyStepSizes> {
 public:
  Conditioning(AnyStepSizes sizes, const Linearisation& outputs, const double* factor,
               const double* values, bool stands_in)
      : Conditioning({sizes.states(), sizes.outputs(), factor, outputs.spread.data(),
                      outputs.noise.data(), values, stands_in}) {}
  explicit Conditioning(const vectors::Joint& joint) { steps_.condition(joint, given_); }

  [[nodiscard]] double variance(int i) const { return given_.variances[i]; }
  [[nodiscard]] double conditional_variance(int i) const { return given_.conditional_variances[i]; }
  double correct(double* residual, double* shift) {
    return steps_.correct(given_, residual, shift);
  }
  void posterior(double* factor) { steps_.posterior(given_, factor); }
  void gain(double* to_shift, double* to_whitened) { steps_.gain(given_, to_shift, to_whitened); }

  void pass(const double* lower, double* shifts) {
    const int n = given_.states;
    double to_shift[max_states * max_states];
    gain(to_shift, nullptr);
    steps_.multiply(n, n, n, to_shift, lower, vectors::Right::lower, shifts);
  }

 private:
  const vectors::Steps& steps_ = vectors::steps();
  vectors::Conditioned given_;
};

/// Makes the lower triangle of `wide`, which may be `factor`, that of the widened factor.
template <class S>
[[gnu::flatten]] void widen_sized(S sizes, const double* columns, const double* factor,
                                  double* wide) {
  const int rows = sizes.outputs();
  if constexpr (std::is_same_v<S, AnyStepSizes>) {
    vectors::steps().widen(rows, sizes.states(), columns, factor, wide);
  } else {
    root::JointFactor<double, S>(sizes, entries(columns, rows), entries(factor, rows))
        .marginalise(writer(wide, rows));
  }
}

template <class S>
[[gnu::flatten]] bool predict_sized(S sizes, const Linearisation& next, FactoredGaussian& belief) {
  const int n = sizes.states();
  double factor[S::most_states * S::most_states];
  widen_sized(sizes, next.spread.data(), next.noise.data(), factor);
  // Whatever is not finite in a row reaches its diagonal.
  double zero_if_finite = 0;
  for (int i = 0; i < n; ++i) zero_if_finite += 0 * (factor[i + i * n] + next.mean[i]);
  if (std::isnan(zero_if_finite)) return false;

  const auto put = writer(belief.factor.data(), n);
  for (int j = 0; j < n; ++j) {
    belief.mean[j] = root::wrapped_if(belief.angles, j, next.mean[j]);
    for (int i = j; S::fixed && i < n; ++i) put(i, j, factor[i + j * n]);
  }
  if (!S::fixed) std::copy_n(factor, n * n, belief.factor.data());
  return true;
}

template <class S>
[[gnu::flatten]] void update_sized(S sizes, const Linearisation& reading, const double* measured,
                                   const Gate& gate, FactoredGaussian& belief,
                                   Innovation& innovation) {
  Conditioning<S> given(sizes, reading, belief.factor.data(), measured, true);
  double residual[S::most_outputs];
  LogDeterminant log_determinant;
  int present = 0;
  for (int i = 0; i < sizes.outputs(); ++i) {
    residual[i] = root::wrapped_if(reading.angles, i, measured[i] - reading.mean[i]);
    innovation.residual[i] = residual[i];
    innovation.deviation[i] = std::sqrt(given.variance(i));
    if (std::isnan(measured[i])) {
      residual[i] = 0;
    } else {
      ++present;
      log_determinant.add(given.conditional_variance(i));
    }
  }
  innovation.outcome = UpdateOutcome::missing;
  innovation.log_likelihood = 0;
  innovation.squared_distance = 0;
  if (present == 0) return;

  double shift[S::most_states];
  innovation.squared_distance = given.correct(residual, shift);
  const double log_likelihood = -(log_determinant.value() + innovation.squared_distance) / 2;
  if (!std::isfinite(log_likelihood)) {
    innovation.outcome = UpdateOutcome::unexplained;
  } else if (innovation.squared_distance > gate.limit(present)) {
    innovation.outcome = UpdateOutcome::gated;
  } else {
    innovation.outcome = UpdateOutcome::used;
    innovation.log_likelihood = log_likelihood;
    for (int i = 0; i < sizes.states(); ++i) {
      belief.mean[i] = root::wrapped_if(belief.angles, i, belief.mean[i] + shift[i]);
    }
    given.posterior(belief.factor.data());
  }
}

// The later state is a measurement of this one whose value is itself uncertain, so its mean and
// each column of its factor pass through the same gain.
template <class S>
[[gnu::flatten]] void smooth_sized(S sizes, const Linearisation& next,
                                   const FactoredGaussian& later, FactoredGaussian& belief) {
  const int n = sizes.states();
  // A direction that holds only rounding errors tells nothing. Giving it stand-in noise instead
  // would add up over the steps, and blur states that have no noise at all.
  Conditioning<S> given(sizes, next, belief.factor.data(), later.mean.data(), false);
  double residual[S::most_states];
  for (int i = 0; i < n; ++i) {
    residual[i] = root::wrapped_if(belief.angles, i, later.mean[i] - next.mean[i]);
  }
  double shift[S::most_states];
  given.correct(residual, shift);
  for (int i = 0; i < n; ++i) {
    belief.mean[i] = root::wrapped_if(belief.angles, i, belief.mean[i] + shift[i]);
  }
  double passed[S::most_states * S::most_states];
  given.pass(later.factor.data(), passed);
  given.posterior(belief.factor.data());
  widen_sized(sizes, passed, belief.factor.data(), belief.factor.data());
}

/// By substitution. NaN if an entry is missing, or has no deviation of its own but for rounding.
double plain_log_density(const FactoredGaussian& belief, const double* state, double* residual) {
  const auto n = static_cast<int>(belief.mean.size());
  LogDeterminant log_determinant;
  double distance = 0;
  for (int i = 0; i < n; ++i) {
    double rest = residual[i];
    double scale = std::abs(state[i]) + 1e-80;
    for (int j = 0; j < i; ++j) {
      rest -= belief.factor(i, j) * residual[j];
      scale += std::abs(belief.factor(i, j));
    }
    const double own = belief.factor(i, i);
    if (!(own > 0x1p-32 * scale)) return std::numeric_limits<double>::quiet_NaN();
    residual[i] = rest * (1 / own);
    distance += residual[i] * residual[i];
    log_determinant.add(own * own);
  }
  return -(log_determinant.value() + distance) / 2;
}

/// A square matrix on the stack.
struct Square {
  explicit Square(int size) : matrix(storage, size, size) {}

  double storage[max_states * max_states];
  Eigen::Map<Eigen::MatrixXd> matrix;
};

void widen(int rows, int count, const double* columns, double* factor) {
  const auto sized = [&](auto sizes) { widen_sized(sizes, columns, factor, factor); };
  if (rows == count) return with_square_sizes<most_unrolled>(rows, sized);
  // The mixture filter's joints and merges.
  with_square_sizes(rows, [&](auto square) {
    with_square_sizes<5>(count, [&](auto wide) {
      if constexpr (decltype(square)::fixed && decltype(wide)::fixed) {
        sized(root::Sizes<decltype(wide)::most_states, decltype(square)::most_states, true>{});
      } else {
        sized(AnyStepSizes{count, rows});
      }
    });
  });
}

/// Cholesky's method without pivoting. It gives up unless each entry keeps so much variance of its
/// own that the order cannot matter.
template <class S>
bool plain_factor(S sizes, const Eigen::Ref<const Eigen::MatrixXd>& covariance,
                  Eigen::MatrixXd& factor) {
  const int n = sizes.states();
  double storage[S::most_states * S::most_states];
  const auto lower = entries(storage, n);
  const auto put = writer(storage, n);
  for (int j = 0; j < n; ++j) {
    for (int i = 0; i < j; ++i) put(i, j, 0);
    for (int i = j; i < n; ++i) {
      if (covariance(i, j) != covariance(j, i)) return false;
      put(i, j, covariance(i, j));
    }
    if (!S::fixed && j > 0) {
      double row[S::most_states];
      double known[S::most_states];
      for (int k = 0; k < j; ++k) row[k] = lower(j, k);
      times_vector<S>(n, j, storage, row, known);
      for (int i = j; i < n; ++i) put(i, j, lower(i, j) - known[i]);
    }
    for (int k = 0; S::fixed && k < j; ++k) {
      const double multiple = lower(j, k);
      for (int i = j; i < n; ++i) put(i, j, lower(i, j) - lower(i, k) * multiple);
    }
    const double rest = lower(j, j);
    if (!(rest > 1e-2 * covariance(j, j) && rest > 1e-100 && rest < 1e100)) return false;
    const double deviation = std::sqrt(rest);
    put(j, j, deviation);
    for (int i = j + 1; i < n; ++i) put(i, j, lower(i, j) / deviation);
  }
  factor.resize(n, n);
  std::copy_n(storage, n * n, factor.data());
  return true;
}

}  // namespace

AngleMask angle_mask(const std::vector<bool>& angles) {
  AngleMask mask = 0;
  for (std::size_t i = 0; i < angles.size(); ++i) mask |= AngleMask{angles[i]} << i;
  return mask;
}

void wrap_angles(AngleMask angles, Eigen::VectorXd& values) {
  for (int i = 0; i < values.size(); ++i) values[i] = root::wrapped_if(angles, i, values[i]);
}

void spread_of(const Eigen::MatrixXd& jacobian, const Eigen::MatrixXd& factor,
               Eigen::MatrixXd& spread) {
  const auto outputs = static_cast<int>(jacobian.rows());
  spread.resize(outputs, factor.rows());
  with_square_sizes(static_cast<int>(factor.rows()), [&](auto sizes) {
    const int n = sizes.states();
    if constexpr (decltype(sizes)::fixed) {
      const auto lower = entries(factor.data(), n);
      for (int i = 0; i < outputs; ++i) {
        for (int j = 0; j < n; ++j) {
          spread(i, j) = root::times_lower<double>(jacobian, lower, n, i, j);
        }
      }
    } else {
      vectors::steps().multiply(outputs, n, n, jacobian.data(), factor.data(),
                                vectors::Right::lower, spread.data());
    }
  });
}

void widen_factor(const Eigen::MatrixXd& columns, Eigen::MatrixXd& factor) {
  widen(static_cast<int>(columns.rows()), static_cast<int>(columns.cols()), columns.data(),
        factor.data());
}

bool predict_gaussian(const Linearisation& next, FactoredGaussian& belief) {
  return with_square_sizes<most_unrolled>(static_cast<int>(belief.mean.size()), [&](auto sizes) {
    return predict_sized(sizes, next, belief);
  });
}

void update_gaussian(const Linearisation& reading, std::span<const double> measured,
                     const Gate& gate, FactoredGaussian& belief, Innovation& innovation) {
  const auto states = static_cast<int>(belief.mean.size());
  const auto outputs = static_cast<int>(measured.size());
  innovation.residual.resize(outputs);
  innovation.deviation.resize(outputs);
  root::with_sizes<AnyStepSizes, root::Sizes<6, 3, true>>(states, outputs, [&](auto sizes) {
    update_sized(sizes, reading, measured.data(), gate, belief, innovation);
  });
}

void smooth_gaussian(const Linearisation& next, const FactoredGaussian& later,
                     FactoredGaussian& belief) {
  with_square_sizes(static_cast<int>(belief.mean.size()),
                    [&](auto sizes) { smooth_sized(sizes, next, later, belief); });
}

bool find_gain(const Linearisation& outputs, const Eigen::MatrixXd& factor, Gain& gain) {
  const AnyStepSizes sizes{static_cast<int>(factor.rows()), static_cast<int>(outputs.mean.size())};
  const double zeros[max_sensor_outputs] = {};
  Conditioning<AnyStepSizes> given(sizes, outputs, factor.data(), zeros, false);
  LogDeterminant log_determinant;
  for (int i = 0; i < sizes.outputs(); ++i) {
    if (!(given.conditional_variance(i) > 1e-6 * given.variance(i))) return false;
    gain.deviations[i] = std::sqrt(given.variance(i));
    log_determinant.add(given.conditional_variance(i));
  }
  gain.log_determinant = log_determinant.value();
  given.gain(gain.to_shift.data(), gain.to_whitened.data());
  return true;
}

double gaussian_log_density(const FactoredGaussian& belief, std::span<const double> state) {
  const auto n = static_cast<int>(belief.mean.size());
  double residual[max_states];
  const auto find_residual = [&] {
    for (int i = 0; i < n; ++i) {
      residual[i] = root::wrapped_if(belief.angles, i, state[i] - belief.mean[i]);
    }
  };
  find_residual();
  const double plain = plain_log_density(belief, state.data(), residual);
  if (!std::isnan(plain)) return plain;

  find_residual();
  Square no_noise(n);
  no_noise.matrix.setZero();
  const double* factor = belief.factor.data();
  Conditioning<AnyStepSizes> given({n, n, factor, factor, no_noise.storage, state.data(), true});
  LogDeterminant log_determinant;
  for (int i = 0; i < n; ++i) {
    if (!std::isnan(state[i])) log_determinant.add(given.conditional_variance(i));
  }
  double shift[max_states];
  return -(log_determinant.value() + given.correct(residual, shift)) / 2;
}

void covariance_of(const Eigen::Ref<const Eigen::MatrixXd>& factor,
                   Eigen::Ref<Eigen::MatrixXd> covariance) {
  with_square_sizes(static_cast<int>(factor.rows()), [&](auto sizes) {
    constexpr bool fixed = decltype(sizes)::fixed;
    const int n = sizes.states();
    const auto lower = entries(factor.data(), n);
    double* out = covariance.data();
    if (!fixed) {
      vectors::steps().multiply(n, n, n, factor.data(), factor.data(),
                                vectors::Right::lower_transposed, out);
    }
    bool nearly_singular = false;
    for (int i = 0; i < n; ++i) {
      for (int j = 0; fixed && j <= i; ++j) {
        double sum = lower(i, 0) * lower(j, 0);
        for (int k = 1; k <= j; ++k) sum += lower(i, k) * lower(j, k);
        out[i + j * n] = out[j + i * n] = sum;
      }
      out[i + i * n] += root::least_variance;
      nearly_singular |= lower(i, i) * lower(i, i) < 1e-8 * out[i + i * n];
    }
    // Each correlation is off by up to n roundings, so their matrix's eigenvalues by n², and a
    // reader's factorisation loses as much again.
    if (nearly_singular) covariance.diagonal() *= 1 + 2 * n * n * rounding;
  });
}

void estimate_of(const FactoredGaussian& belief, Estimate& estimate) {
  estimate.mean = belief.mean;
  estimate.covariance.resizeLike(belief.factor);
  covariance_of(belief.factor, estimate.covariance);
}

// Cholesky's method on the correlations, pivoting on the largest, which is stable at any rank.
bool factor_of(const Eigen::Ref<const Eigen::MatrixXd>& covariance, Eigen::MatrixXd& factor) {
  // Forgives a singular matrix that was typed or stored with seven digits.
  constexpr double tolerance = 1e-6;
  const auto n = static_cast<int>(covariance.rows());
  if (with_square_sizes<8>(n,
                           [&](auto sizes) { return plain_factor(sizes, covariance, factor); })) {
    return true;
  }
  double deviation[max_states];
  for (int i = 0; i < n; ++i) {
    deviation[i] = std::sqrt(covariance(i, i) == 0 ? root::least_variance : covariance(i, i));
  }
  Square rest(n);
  for (int j = 0; j < n; ++j) {
    for (int i = j; i < n; ++i) {
      const double scale = deviation[i] * deviation[j];
      if (!(std::abs(covariance(i, j) - covariance(j, i)) <= tolerance * scale)) return false;
      rest.matrix(i, j) = rest.matrix(j, i) = covariance(i, j) / scale;
    }
  }

  Square columns(n);
  columns.matrix.setZero();
  for (int k = 0; k < n; ++k) {
    Eigen::Index pivot = 0;
    const double largest = rest.matrix.diagonal().maxCoeff(&pivot);
    if (!(largest > 2 * n * rounding)) break;
    auto column = columns.matrix.col(k);
    column = rest.matrix.col(pivot) / std::sqrt(largest);
    for (int j = 0; j < n; ++j) rest.matrix.col(j) -= column[j] * column;
    for (int i = 0; i < n; ++i) column[i] *= deviation[i];
  }
  if (!(rest.matrix.array().abs() <= tolerance).all()) return false;
  factor.setZero(n, n);
  widen(n, n, columns.storage, factor.data());
  return true;
}

}  // namespace credent
