#pragma once

// The probability of each pair in a random matching that weighs the product of its pairs' weights.

#include <span>
#include <vector>

#include "credent/track/association.hpp"

namespace credent {

/// Tracks and detections are both nodes of one graph, in which the tracks come first.
class JointMarginals {
 public:
  explicit JointMarginals(const AssociationOptions& options) : options_(options) {}

  /// Sets `result.pairs`, which arrive as zeros, and counts the clusters.
  void find(int tracks, int detections, std::span<const GatedPair> pairs,
            std::span<const double> weights, Association& result);

 private:
  struct Link {
    int pair;
    int other;
  };

  void connect(int tracks, int detections, std::span<const GatedPair> pairs);
  [[nodiscard]] std::span<const Link> links_of(int node) const;
  /// Lists the tracks and detections that can be reached from `track`.
  void collect(int track);
  [[nodiscard]] double most_events(std::span<const int> side) const;

  /// False if the weights overflow in `Real`. `sums` has an entry for each pair.
  template <class Real>
  bool enumerate(std::span<const int> side, std::vector<Real>& sums,
                 std::vector<double>& marginals);
  /// The weight of all choices for `rest`, after choices that weigh `before`.
  template <class Real>
  Real sum_events(std::span<const int> rest, Real before, Real* sums);

  /// Gives each link 1 plus the terms of the node's other links. Subtracting its own from the whole
  /// sum would leave only rounding errors where it dominates.
  template <class Take>
  void with_others(int node, const std::vector<double>& terms, const Take& take);
  /// Renews the messages of the nodes that have news. False if none has.
  bool send(std::span<const int> side, const std::vector<double>& received,
            std::vector<double>& sent);
  /// False if it ran out of iterations.
  bool propagate(std::vector<double>& marginals);

  AssociationOptions options_;
  std::span<const double> weights_;
  std::vector<int> starts_;
  std::vector<Link> links_;
  std::vector<char> visited_;
  std::vector<int> tracks_;
  std::vector<int> detections_;

  std::vector<char> taken_;
  std::vector<double> sums_;
  std::vector<long double> wide_sums_;

  /// For each pair, the messages to its detection and to its track.
  std::vector<double> claims_;
  std::vector<double> offers_;
  /// For each node, by what share its messages may have gone out of date.
  std::vector<double> changes_;
  std::vector<double> others_;
};

}  // namespace credent
