#pragma once

#include <Eigen/Core>
#include <optional>
#include <string>
#include <vector>

#include "host/filter/gated_model.hpp"
#include "host/filter/mixture/gate_shares.hpp"
#include "host/filter/relation.hpp"

namespace credent {

/// A relation taken apart as outputs = smooth(x) + scale(x) · e. All terms of several components
/// are multiplied out into the one mixture e, which is zero in the other outputs. Student-t and
/// uniform terms become mixtures too, as long as that leaves few components.
struct MixedRelation {
  /// The relation must have no `mixture_obstacle`.
  explicit MixedRelation(const Relation& relation);

  /// Of e.
  int inputs = 0;
  /// Gives those inputs, and then the outputs without e.
  std::optional<Relation> smooth;
  /// Each component's e at the inputs, and ln of its weight, which is 0 if there are gates.
  std::vector<LinearMoments> components;
  std::vector<double> log_weights;
  /// Absent without inputs.
  std::optional<GateShares> gates;
  /// For each output of `smooth`, a change that a typical component notices, before scaling.
  Eigen::VectorXd resolutions;
  bool scale_varies = false;
  /// Whether each component's outputs are independent of x, as in an axis-aligned model.
  bool forgets_state = false;
};

/// Why the mixture filter cannot run a relation, or nothing. An update carries the states along.
[[nodiscard]] std::string mixture_obstacle(const Relation& relation, bool update);

}  // namespace credent
