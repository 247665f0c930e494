#pragma once

// The Markov chain of a network's carried nodes, without its sensors.

#include <Eigen/Core>
#include <span>
#include <string>
#include <vector>

#include "credent/intent/network.hpp"

namespace credent {

/// Its states are the combinations of `Network::carried()`, with the last node fastest.
struct TargetChain {
  /// Column i holds the probabilities of the states after state i.
  Eigen::MatrixXd successors;
  Eigen::VectorXd initial;
  /// The target's state in each.
  std::vector<int> target_of;
  int targets = 0;

  [[nodiscard]] int size() const { return static_cast<int>(target_of.size()); }
  /// Writes the target's probabilities.
  void marginal(std::span<const double> belief, std::span<double> probabilities) const;
  /// Writes the belief one slice later. `kept`, unless empty, first rules out the states of the
  /// target where it is 0; what remains is not rescaled.
  void predict(std::span<const double> belief, std::span<const char> kept,
               std::span<double> next) const;
  /// Entry (j, i) is the long-run share of steps in which the target goes from i to j.
  [[nodiscard]] Eigen::MatrixXd flow() const;
};

/// Why the network has no such chain; empty if it has.
[[nodiscard]] std::string chain_obstacle(const Network& network);

[[nodiscard]] TargetChain target_chain(const Network& network);

}  // namespace credent
