#include "host/filter/gaussian_steps.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

#include "kernels/body/square_root.hpp"

namespace credent {
namespace {

namespace root = kernels::square_root;

static_assert(max_states == 64 && max_sensor_outputs == 64, "an AngleMask has 64 bits");
using AnySizes = root::Sizes<max_states, max_sensor_outputs, false>;
constexpr double rounding = std::numeric_limits<double>::epsilon();

/// Unrolling makes a step of these sizes up to twice as fast.
template <int States = 1, class Action>
auto with_square_sizes(int states, const Action& action) {
  if constexpr (States <= 6) {
    if (states == States) return action(root::Sizes<States, States, true>{});
    return with_square_sizes<States + 1>(states, action);
  } else {
    // A box and its rates.
    if (states == 8) return action(root::Sizes<8, 8, true>{});
    return action(AnySizes{states, states});
  }
}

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

/// Conditions `joint` on the entries of `residual` that are no NaN, and sets the others to 0.
/// Returns ln det 2πS of their covariance S.
template <class S>
double condition_on(S sizes, const double* factor, const double* measured, double* residual,
                    root::JointFactor<double, S>& joint) {
  for (int i = 0; i < sizes.outputs(); ++i) {
    const bool present = !std::isnan(measured[i]);
    joint.observe(i, measured[i], present ? 1 : 0);
    if (!present) residual[i] = 0;
  }
  joint.condition(entries(factor, sizes.states()));
  double log_determinant = 0;
  for (int i = 0; i < sizes.outputs(); ++i) {
    if (std::isnan(measured[i])) continue;
    log_determinant += std::log(2 * std::numbers::pi * joint.conditional_variance(i));
  }
  return log_determinant;
}

template <class S>
[[gnu::flatten]] bool predict_sized(S sizes, const Linearisation& next, FactoredGaussian& belief) {
  const int n = sizes.states();
  double factor[S::most_states * S::most_states];
  joint_of(sizes, next).marginalise(writer(factor, n));
  // Whatever is not finite in a row reaches its diagonal.
  double zero_if_finite = 0;
  for (int i = 0; i < n; ++i) zero_if_finite += 0 * (factor[i + i * n] + next.mean[i]);
  if (std::isnan(zero_if_finite)) return false;

  const auto put = writer(belief.factor.data(), n);
  for (int j = 0; j < n; ++j) {
    belief.mean[j] = root::wrapped_if(belief.angles, j, next.mean[j]);
    for (int i = j; i < n; ++i) put(i, j, factor[i + j * n]);
  }
  return true;
}

template <class S>
[[gnu::flatten]] void update_sized(S sizes, const Linearisation& reading, const double* measured,
                                   const Gate& gate, FactoredGaussian& belief,
                                   Innovation& innovation) {
  auto joint = joint_of(sizes, reading);
  double residual[S::most_outputs];
  int present = 0;
  for (int i = 0; i < sizes.outputs(); ++i) {
    present += std::isnan(measured[i]) ? 0 : 1;
    residual[i] = root::wrapped_if(reading.angles, i, measured[i] - reading.mean[i]);
    innovation.residual[i] = residual[i];
    innovation.deviation[i] = std::sqrt(joint.output_variance(i));
  }
  innovation.outcome = UpdateOutcome::missing;
  innovation.log_likelihood = 0;
  innovation.squared_distance = 0;
  if (present == 0) return;

  const double log_determinant =
      condition_on(sizes, belief.factor.data(), measured, residual, joint);
  double shift[S::most_states];
  innovation.squared_distance = joint.correct(residual, shift);
  const double log_likelihood = -(log_determinant + innovation.squared_distance) / 2;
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
    joint.posterior(writer(belief.factor.data(), sizes.states()));
  }
}

/// A square matrix on the stack.
struct Square {
  explicit Square(int size) : matrix(storage, size, size) {}

  double storage[max_states * max_states];
  Eigen::Map<Eigen::MatrixXd> matrix;
};

template <class S>
[[gnu::flatten]] void widen_sized(S sizes, const double* columns, double* factor) {
  const int rows = sizes.outputs();
  root::JointFactor<double, S>(sizes, entries(columns, rows), entries(factor, rows))
      .marginalise(writer(factor, rows));
}

void widen(int rows, int count, const double* columns, double* factor) {
  if (rows != count) return widen_sized(AnySizes{count, rows}, columns, factor);
  with_square_sizes(rows, [&](auto sizes) { widen_sized(sizes, columns, factor); });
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
      double rest = covariance(i, j);
      for (int k = 0; k < j; ++k) rest -= lower(i, k) * lower(j, k);
      if (i == j && !(rest > 1e-2 * covariance(j, j) && rest > 1e-100 && rest < 1e100)) {
        return false;
      }
      put(i, j, i == j ? std::sqrt(rest) : rest / lower(j, j));
    }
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
    const auto lower = entries(factor.data(), n);
    for (int i = 0; i < outputs; ++i) {
      if constexpr (decltype(sizes)::most_states < 8) {
        for (int j = 0; j < n; ++j) {
          spread(i, j) = root::times_lower<double>(jacobian, lower, n, i, j);
        }
      } else {
        // The matrices of larger models are mostly zero.
        double row[decltype(sizes)::most_states];
        for (int k = 0; k < n; ++k) {
          const double entry = jacobian(i, k);
          row[k] = entry * lower(k, k);
          if (entry == 0) continue;
          for (int j = 0; j < k; ++j) row[j] += entry * lower(k, j);
        }
        for (int j = 0; j < n; ++j) spread(i, j) = row[j];
      }
    }
  });
}

void widen_factor(const Eigen::MatrixXd& columns, Eigen::MatrixXd& factor) {
  widen(static_cast<int>(columns.rows()), static_cast<int>(columns.cols()), columns.data(),
        factor.data());
}

bool predict_gaussian(const Linearisation& next, FactoredGaussian& belief) {
  return with_square_sizes(static_cast<int>(belief.mean.size()),
                           [&](auto sizes) { return predict_sized(sizes, next, belief); });
}

void update_gaussian(const Linearisation& reading, std::span<const double> measured,
                     const Gate& gate, FactoredGaussian& belief, Innovation& innovation) {
  const auto states = static_cast<int>(belief.mean.size());
  const auto outputs = static_cast<int>(measured.size());
  innovation.residual.resize(outputs);
  innovation.deviation.resize(outputs);
  root::with_sizes<AnySizes, root::Sizes<6, 3, true>, root::Sizes<8, 4, true>>(
      states, outputs,
      [&](auto sizes) { update_sized(sizes, reading, measured.data(), gate, belief, innovation); });
}

// The later state is a measurement of this one whose value is itself uncertain, so its mean and
// each column of its factor pass through the same gain.
void smooth_gaussian(const Linearisation& next, const FactoredGaussian& later,
                     FactoredGaussian& belief) {
  const auto n = static_cast<int>(belief.mean.size());
  auto joint = joint_of(AnySizes{n, n}, next);
  double residual[max_states];
  double least[max_states];
  for (int i = 0; i < n; ++i) {
    residual[i] = root::wrapped_if(belief.angles, i, later.mean[i] - next.mean[i]);
    // A direction that holds only rounding errors tells nothing. Giving it stand-in noise instead
    // would add up over the steps, and blur states that have no noise at all.
    least[i] = std::pow(root::stand_in_noise, 2) * joint.output_variance(i) +
               std::pow(root::negligible_noise * later.mean[i], 2);
  }
  joint.condition(entries(belief.factor.data(), n), least);

  double shift[max_states];
  joint.correct(residual, shift);
  for (int i = 0; i < n; ++i) {
    belief.mean[i] = root::wrapped_if(belief.angles, i, belief.mean[i] + shift[i]);
  }
  Square passed(n);
  for (int j = 0; j < n; ++j) {
    std::copy_n(&later.factor(0, j), n, residual);
    joint.correct(residual, &passed.matrix(0, j));
  }
  joint.posterior(writer(belief.factor.data(), n));
  widen(n, n, passed.storage, belief.factor.data());
}

double gaussian_log_density(const FactoredGaussian& belief, std::span<const double> state) {
  const auto n = static_cast<int>(belief.mean.size());
  const AnySizes sizes{n, n};
  root::JointFactor<double, AnySizes> joint(sizes, belief.factor, [](int, int) { return 0.0; });
  double residual[max_states];
  for (int i = 0; i < n; ++i) {
    residual[i] = root::wrapped_if(belief.angles, i, state[i] - belief.mean[i]);
  }
  const double log_determinant =
      condition_on(sizes, belief.factor.data(), state.data(), residual, joint);
  double shift[max_states];
  return -(log_determinant + joint.correct(residual, shift)) / 2;
}

void covariance_of(const Eigen::Ref<const Eigen::MatrixXd>& factor,
                   Eigen::Ref<Eigen::MatrixXd> covariance) {
  with_square_sizes(static_cast<int>(factor.rows()), [&](auto sizes) {
    const int n = sizes.states();
    bool nearly_singular = false;
    for (int i = 0; i < n; ++i) {
      for (int j = 0; j <= i; ++j) {
        double sum = i == j ? root::least_variance : 0;
        for (int k = 0; k <= j; ++k) sum += factor(i, k) * factor(j, k);
        covariance(i, j) = covariance(j, i) = sum;
      }
      nearly_singular |= factor(i, i) * factor(i, i) < 1e-8 * covariance(i, i);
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
  if (with_square_sizes(n, [&](auto sizes) { return plain_factor(sizes, covariance, factor); })) {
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
