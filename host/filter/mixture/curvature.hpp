#pragma once

#include <Eigen/Core>
#include <span>

#include "host/filter/gaussian_steps.hpp"
#include "host/filter/mixture/mixed_relation.hpp"

namespace credent {

/// Tells how far a relation is from linear, with constant noise, over the width of a Gaussian.
class Curvature {
 public:
  struct Bend {
    /// While it is small, roughly the total variation that a linearisation loses. It grows with the
    /// square of the width.
    double misfit = 0;
    /// The column of the Gaussian's factor along which that is worst.
    int column = 0;
  };

  /// `mixed` is that of `relation`, and must outlive this.
  Curvature(const Relation& relation, const MixedRelation& mixed);

  /// In an update, which has a `measured`, a bend counts beside the noise. In a prediction it
  /// counts beside the whole spread of the outputs.
  [[nodiscard]] Bend over(const FactoredGaussian& gaussian, const double* values,
                          std::span<const double> measured);

 private:
  /// The deviation of each output's noise, of all kinds.
  void find_deviations(const double* x, Eigen::VectorXd& deviations);
  void find_yardstick(const FactoredGaussian& gaussian, std::span<const double> measured);
  [[nodiscard]] bool is_missing(int row, std::span<const double> measured) const;

  const MixedRelation* mixed_;
  Evaluator smooth_;
  Evaluator whole_;
  AngleMask angles_;
  /// The lower triangular factor by which changes of the outputs are measured.
  Eigen::MatrixXd yardstick_;
  Eigen::MatrixXd tangent_, floors_;
  Eigen::VectorXd centre_, point_, change_, deviations_, other_deviations_;
};

}  // namespace credent
