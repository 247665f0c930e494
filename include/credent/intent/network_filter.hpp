#pragma once

// Follows a dynamic network through time. docs/reference/inference.md describes the method.
//
// A *row* holds the measurements of one slice: the values of all nodes as in a `Sequence`, with NaN
// for each that was not measured. The probabilities of the network's classifiers may follow, one
// classifier after the other.

#include <Eigen/Core>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "credent/intent/network.hpp"
#include "credent/intent/selection.hpp"

namespace credent {

class Context;

struct NetworkFilterOptions {
  /// The nodes whose beliefs are wanted. By default the target, or without one the discrete nodes
  /// that are carried across slices. A node inside a fragment makes that fragment slower.
  std::vector<int> watch = {};
  /// Gaussians that a carried continuous node keeps for each combination of the carried states.
  /// More stay exact for longer, and cost more.
  int components = 4;
  /// A single row goes to a GPU only if the network has at least this many nodes. A smaller one is
  /// done on the host before a launch would return.
  int device_nodes = 20'000;
  /// A network that needs more is refused. 0: the memory that is available.
  std::int64_t memory_limit = 0;
  /// Only `NetworkFilter` selects submodels.
  SelectionOptions selection = {};
};

/// The nodes that `options` watch in `network`. Throws InvalidArgument if there are none.
[[nodiscard]] std::vector<int> watched_nodes(const Network& network,
                                             const NetworkFilterOptions& options = {});

/// The cells of a row with classifiers.
[[nodiscard]] int row_width(const Network& network);

/// All that the rows so far say about the present.
struct NetworkBelief {
  /// Rows taken. Before the first, all else is meaningless.
  std::int64_t steps = 0;
  /// Of all rows.
  double log_likelihood = 0;
  /// The probabilities of the states of the watched discrete nodes, one node after the other.
  std::vector<double> marginals;
  /// One for each watched continuous node; empty if that was measured.
  std::vector<std::optional<GaussianMixture>> densities;
  /// Whether a mixture was ever reduced, integrated or split into independent nodes.
  bool approximate = false;
  SelectionRecord selection;

  /// The probability of each combination of the discrete nodes of `Network::carried`, the last
  /// fastest.
  std::vector<double> joint;
  /// Whether some of those are too small for float64, yet may matter again. The next step then goes
  /// by `log_joint`, their logarithms, which are otherwise meaningless.
  bool faint = false;
  std::vector<double> log_joint;
  /// The numbers of the continuous ones, NaN where hidden.
  std::vector<double> numbers;
  /// For each of those that has hidden numbers, their density in each combination.
  std::vector<std::vector<GaussianMixture>> hidden;
};

/// An online filter, exact unless it selects submodels. A step allocates nothing, unless a
/// continuous node that is watched or carried is hidden. It keeps a reference to its context, and
/// serves one thread at a time.
class NetworkFilter {
 public:
  /// Throws InvalidArgument for an untrained network, unsound options, or one too wide for memory.
  NetworkFilter(Context& context, const Network& network, const NetworkFilterOptions& options = {});
  NetworkFilter(NetworkFilter&&) noexcept;
  NetworkFilter& operator=(NetworkFilter&&) noexcept;
  ~NetworkFilter();

  [[nodiscard]] const Network& network() const;
  [[nodiscard]] const std::vector<int>& watched() const;
  /// Whether all arcs across slices have rates, so that any time may pass between two rows.
  [[nodiscard]] bool continuous_time() const;
  [[nodiscard]] const SelectionPlan& selection() const;

  /// Takes a row that lies `slices` after the last one, and returns the logarithm of its likelihood
  /// given those before. An empty row measures nothing. `slices` is whole and positive, or in
  /// continuous time any number from 0 on; the first row ignores it. Throws InvalidArgument, naming
  /// the node, for a value that is invalid or impossible, and then keeps its belief.
  double step(std::span<const double> row, double slices = 1);
  /// The same from any belief of this filter to another, which leaves its own alone.
  double step(const NetworkBelief& before, std::span<const double> row, double slices,
              NetworkBelief& after);

  [[nodiscard]] const NetworkBelief& belief() const;
  /// The probability of each state of a watched discrete node, now or in another belief.
  [[nodiscard]] std::span<const double> probabilities(int node) const;
  [[nodiscard]] std::span<const double> probabilities(const NetworkBelief& belief, int node) const;
  /// The belief so many slices ahead, valid until the next prediction.
  const NetworkBelief& predict(double slices = 1);
  /// Starts a new sequence.
  void restart();

  /// Entry (i, j) is the probability of combination j of `NetworkBelief::joint` a slice after i.
  /// Throws InvalidArgument if a continuous node is carried.
  [[nodiscard]] Eigen::MatrixXd transition_matrix();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace credent
