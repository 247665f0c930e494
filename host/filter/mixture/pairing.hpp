#pragma once

#include <Eigen/Core>
#include <span>
#include <vector>

#include "host/filter/linearise.hpp"
#include "host/filter/mixture/mixed_relation.hpp"

namespace credent {

/// Pairs one Gaussian with the components of a relation's noise, each by a Kalman step.
class Pairing {
 public:
  /// `mixed` is that of `relation`, and must outlive this.
  Pairing(const Relation& relation, const MixedRelation& mixed, const SigmaPoints& sigma_points);

  /// Adds a hypothesis for each component that may apply and is defined. It holds the noise's
  /// inputs, and then the state given `measured`, or without that the outputs. Its weight lacks the
  /// share of its gate. With gates, `top` is the largest rough weight so far, and those that are
  /// negligible beside it are left out.
  void add_hypotheses(const WeightedGaussian& piece, int index, const double* values,
                      std::span<const double> measured, double& top, Pool<Hypothesis>& hypotheses);
  /// The components that the last call tried, ascending.
  [[nodiscard]] const std::vector<int>& tried() const { return tried_; }

  /// The direction of length one, in the columns of its factor, along which `piece` spans the most
  /// of an input.
  [[nodiscard]] Eigen::VectorXd across_gates(const FactoredGaussian& piece, const double* values);

 private:
  void find_joint(const FactoredGaussian& piece, const Linearisation& near,
                  std::span<const double> measured);
  const Linearisation& with_component(int k, const Eigen::MatrixXd& scale);
  // Both are false where the relation is undefined.
  [[nodiscard]] bool observe(const Linearisation& outputs, std::span<const double> measured,
                             Hypothesis& hypothesis);
  [[nodiscard]] bool append_outputs(const Linearisation& outputs, Hypothesis& hypothesis) const;

  const MixedRelation* mixed_;
  Lineariser lineariser_;
  Evaluator whole_;
  AngleMask output_angles_;
  std::vector<int> tried_;
  /// The noise's inputs, and in an update then the state.
  FactoredGaussian given_;
  /// The outputs as a function of that, without and with a component of the noise.
  Linearisation outputs_, paired_;
  Innovation innovation_;
  Eigen::MatrixXd columns_, joint_, scaled_noise_;
};

}  // namespace credent
