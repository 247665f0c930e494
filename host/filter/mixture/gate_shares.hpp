#pragma once

// A learned model's component k applies with the share πₖ(z): its gate at the inputs z, divided by
// the sum of all gates. Every Gaussian here has z as its leading entries.

#include <Eigen/Core>
#include <span>
#include <vector>

#include "host/filter/mixture/gaussian_sum.hpp"

namespace credent {

/// A piece of the belief, paired with the noise's component `label`.
struct Hypothesis : WeightedGaussian {
  int piece = 0;
  /// Of the measurement. The weight includes the likelihood.
  double log_likelihood = 0;
  double squared_distance = 0;
  /// Its part of the weight of all hypotheses.
  double share = 0;
  /// A guess at the weight after `GateShares::weigh`.
  double rough_log_weight = 0;
  /// Roughly the total variation that `GateShares::weigh` lost by keeping only two moments.
  double misfit = 0;
  /// The share by which it raised a deviation, as a background does that takes over in a tail.
  double widening = 0;
};

class GateShares {
 public:
  /// Shares and weights that lie this far below the largest are left out: ln 1e-7.
  static constexpr double negligible = -16.1;

  explicit GateShares(const GaussianMixture& gates);

  /// Lists the gates that may have a share in `gaussian`, ascending, and returns the strongest at
  /// its mean.
  int find_near(const FactoredGaussian& gaussian, std::vector<int>& near) const;
  [[nodiscard]] int strongest_among(std::span<const int> near, const FactoredGaussian& at) const;
  [[nodiscard]] int widest() const { return widest_; }

  /// Roughly ln ∫ πₖ · `gaussian`, if `rival` is the strongest gate at its mean. Any other rival
  /// gives more.
  [[nodiscard]] double rough_log_share(const FactoredGaussian& gaussian, int gate, int rival) const;

  /// Multiplies each hypothesis by the share of its gate, and keeps the weight, mean and
  /// covariance. `near` is ascending and holds their gates, and all others that matter. Less care
  /// is taken with those whose rough weight is below `light`.
  void weigh(Context& context, std::span<Hypothesis> hypotheses, std::span<const int> near,
             double light) const;

 private:
  void weigh_by(const Eigen::MatrixXd& rule, kernels::Device& device,
                std::span<Hypothesis* const> hypotheses, std::span<const int> near) const;
  template <class Size>
  [[nodiscard]] double log_gate(Size q, int gate, const double* z) const;
  template <class Size>
  [[nodiscard]] int strongest(Size q, std::span<const int> among, const double* z) const;
  /// With gate `rival` in place of all others. Without `Volume`, it errs upwards and is faster.
  template <bool Volume, class Size>
  [[nodiscard]] double guess(Size q, const FactoredGaussian& gaussian, int gate, int rival) const;

  int inputs_;
  int widest_ = 0;
  std::vector<int> all_;
  /// A column for each gate: ln of its height, its mean, and the inverse of its factor.
  Eigen::MatrixXd table_;
  /// The same as the kernels read it.
  Eigen::MatrixXd records_;
  Eigen::MatrixXd points_;
};

}  // namespace credent
