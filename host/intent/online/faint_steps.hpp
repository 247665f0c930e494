#pragma once

// The steps of one chain in which a state is too improbable for float64, yet may matter again. As
// in the kernels, such a *faint* probability is kept as its base-2 logarithm, which is negative.

#include <Eigen/Core>
#include <vector>

#include "host/intent/online/chain.hpp"

namespace credent::online {

class FaintSteps {
 public:
  /// `chain` must outlive it.
  explicit FaintSteps(const Chain& chain);

  /// From a row's `messages`, which lie `kernels::row_padding` apart, writes its `belief` and moves
  /// `predicted` on. Returns the base-2 logarithm of its likelihood, or minus infinity.
  double filter(const double* messages, double* predicted, double* belief);
  /// Turns a filtered `belief` into the smoothed one, from the next row's. Adds the expected moves
  /// to `moves`, unless that is empty.
  void smooth(double* belief, const double* later, Eigen::MatrixXd& moves);

 private:
  /// Without faint sources.
  [[nodiscard]] double plain_prediction(const double* belief, int state) const;
  /// Takes the belief from `logs_`.
  [[nodiscard]] double log2_prediction(int state) const;

  const Chain::Moves& moves_;
  std::vector<double> logs_;
  std::vector<double> smoothed_;
};

}  // namespace credent::online
