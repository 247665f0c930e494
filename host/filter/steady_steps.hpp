#pragma once

// The covariance of a linear model with constant matrices converges, whatever is measured. These
// notice when it has, and then move only the mean, in quadratic time instead of cubic. They do not
// allocate. Results depend on what they remember in the last digits, so copy them with the belief.

#include <Eigen/Core>
#include <cmath>
#include <limits>
#include <span>
#include <vector>

#include "host/filter/gaussian_steps.hpp"
#include "host/filter/step_sizes.hpp"

namespace credent {

/// The factor that a step has come to start from each time, and the one that it then leaves.
class Settling {
 public:
  /// With no states it never settles. `shaping` values decide the step's matrices.
  Settling(int states, int shaping);

  /// For when the matrices change.
  void forget() {
    settled_ = false;
    trace_ = std::numeric_limits<double>::quiet_NaN();
  }
  /// Forgets unless the values at these positions are those of the last call.
  void follow(const std::vector<int>& positions, const double* values) {
    for (std::size_t i = 0; i < shaping_.size(); ++i) {
      if (shaping_[i] != values[positions[i]]) forget();
      shaping_[i] = values[positions[i]];
    }
  }

  /// Whether a step from `factor` leaves `result()`, to rounding.
  [[nodiscard]] bool holds_at(const Eigen::MatrixXd& factor) const {
    return settled_ && is_near(factor, 0, 0) && is_start(factor);
  }
  [[nodiscard]] const Eigen::MatrixXd& result() const { return result_; }

 protected:
  /// Before a full step: whether it is worth remembering, by `settle`.
  [[nodiscard]] bool looks_settled(const Eigen::MatrixXd& factor);
  void settle(const Eigen::MatrixXd& result);

 private:
  /// A factor has settled if a step changes it by less than this, 64 roundings, in deviations.
  static constexpr double settled_change = 0x1p-46;

  [[nodiscard]] bool is_near(const Eigen::MatrixXd& factor, Eigen::Index i, Eigen::Index j) const {
    return std::abs(factor(i, j) - start_(i, j)) <= settled_change * start_(i, i);
  }
  [[nodiscard]] bool is_start(const Eigen::MatrixXd& factor) const;

  Eigen::MatrixXd start_, result_;
  std::vector<double> shaping_;
  bool settled_ = false;
  double trace_ = std::numeric_limits<double>::quiet_NaN();
  /// Full steps until the next may be remembered.
  int pause_ = 0;
};

class SteadyPrediction : public Settling {
 public:
  using Settling::Settling;

  /// `predict_gaussian`.
  [[nodiscard]] bool predict(const Linearisation& next, FactoredGaussian& belief);
  /// The same from the mean of `next`, if it `holds_at` the belief's factor.
  [[nodiscard]] bool repeat(const Eigen::VectorXd& next, FactoredGaussian& belief) const;
};

class SteadyUpdate : public Settling {
 public:
  SteadyUpdate(int states, int outputs, int shaping);

  /// `update_gaussian`.
  void update(const Linearisation& reading, std::span<const double> measured, const Gate& gate,
              FactoredGaussian& belief, Innovation& innovation);
  /// The same from the mean of `reading`, if it `holds_at` the belief's factor. False, with the
  /// belief unchanged, for any measurement but a whole one that is used.
  [[nodiscard]] bool repeat(const Eigen::VectorXd& expected, std::span<const double> measured,
                            const Gate& gate, FactoredGaussian& belief,
                            Innovation& innovation) const;

  /// The squared distance of `measured`, and the `shift` of the mean. NaN if it needs a full step.
  template <class S>
  [[nodiscard]] double correct(S sizes, const double* expected, const double* measured,
                               double* residual, double* shift) const {
    const int m = sizes.outputs();
    for (int i = 0; i < m; ++i) {
      if (!(std::abs(measured[i]) < largest_[i])) return std::numeric_limits<double>::quiet_NaN();
      residual[i] = kernels::square_root::wrapped_if(angles_, i, measured[i] - expected[i]);
    }
    double whitened[S::most_outputs];
    times_vector<S>(sizes.states(), m, gain_.to_shift.data(), residual, shift);
    times_vector<S>(m, m, gain_.to_whitened.data(), residual, whitened);
    double distance = 0;
    for (int i = 0; i < m; ++i) distance += whitened[i] * whitened[i];
    return distance;
  }
  [[nodiscard]] double log_likelihood(double squared_distance) const {
    return -(gain_.log_determinant + squared_distance) / 2;
  }

 private:
  Gain gain_;
  /// From these sizes on, a measurement would lose its noise in rounding.
  Eigen::VectorXd largest_;
  AngleMask angles_ = 0;
};

/// It watches the later factor. Call `forget` when the filtered one or the transition changes.
class SteadySmoothing : public Settling {
 public:
  explicit SteadySmoothing(int states);

  /// `smooth_gaussian`.
  void smooth(const Linearisation& next, const FactoredGaussian& later, FactoredGaussian& belief);

  /// Smooths `mean` alone, from which `next` was predicted, if it `holds_at` the later factor.
  /// False, with `mean` unchanged, if that needs a full step.
  template <class S>
  [[nodiscard]] bool repeat(S sizes, AngleMask angles, const double* next, const double* later,
                            double* mean) const {
    using kernels::square_root::wrapped_if;
    const int n = sizes.states();
    double residual[S::most_states];
    double shift[S::most_states];
    for (int i = 0; i < n; ++i) {
      if (!(std::abs(later[i]) < largest_[i])) return false;
      residual[i] = wrapped_if(angles, i, later[i] - next[i]);
    }
    times_vector<S>(n, n, gain_.to_shift.data(), residual, shift);
    for (int i = 0; i < n; ++i) mean[i] = wrapped_if(angles, i, mean[i] + shift[i]);
    return true;
  }

 private:
  Gain gain_;
  Eigen::VectorXd largest_;
};

}  // namespace credent
