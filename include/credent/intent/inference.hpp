#pragma once

// Exact inference in one slice of a network. docs/reference/inference.md describes the method.

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "credent/intent/network.hpp"

namespace credent {

/// What is known in advance about the questions. The less is left open, the less work each takes.
struct InferenceOptions {
  /// Nodes that have a state or all their numbers in every pass. They cut the loops that they lie
  /// on, and keep their continuous neighbours apart.
  std::vector<int> observed = {};
  /// The further nodes that may get evidence; by default all. Evidence on others is refused, but
  /// not looked for in a row of values, where they must be NaN.
  std::optional<std::vector<int>> evidence = {};
  /// The nodes whose marginals and families are wanted; by default all.
  std::optional<std::vector<int>> query = {};
  /// Sets of discrete nodes, for `weigh_joint` and `joint`. Their combinations of states are
  /// counted with the last node fastest.
  std::vector<std::vector<int>> joints = {};
  /// Disjoint sets of nodes, for `skip`. Each holds all descendants of its nodes, and none of them
  /// has several parents or a continuous one.
  std::vector<std::vector<int>> parts = {};
  /// Gaussians that a message about hidden continuous nodes may have before it is reduced. More
  /// stay exact for longer, and reduction takes time in their square.
  int components = 64;
  /// A network that needs more is refused. 0: the memory that is available.
  std::int64_t memory_limit = 0;
  /// Integrates over a gate's hidden inputs with about an eighth of the points, to five digits, or
  /// to two if there are more than three such numbers.
  bool coarse = false;
};

struct InferenceSummary {
  /// ln of the probability of the states times the density of the numbers observed, with soft
  /// evidence as given.
  double log_evidence = 0;
  /// How many messages were reduced to `InferenceOptions::components`. If none, results are exact.
  int reductions = 0;
  /// Whether a hidden continuous node was the input of a gate or of a conditional mixture. That has
  /// no closed form: weights, means and covariances of the components come from quadrature.
  bool integrated = false;
};

/// The work that a network was compiled to.
struct InferenceSize {
  /// Nodes in trees, which need no junction tree.
  int tree_nodes = 0;
  /// Combinations of states in the largest clique, and multiplications on the way to the root.
  double largest_clique = 0;
  double multiplications = 0;
  std::int64_t bytes = 0;
};

/// A compiled network with its evidence and results. Only construction, copying, densities,
/// `action_family` and errors allocate. Copies share what was compiled, and may run on different
/// threads; one object serves one thread, even for its results.
///
/// A network with arcs across slices is taken in its first slice; see `unroll` for more.
class Inference {
 public:
  /// Throws InvalidArgument for an untrained network, unsound options, or tables of more than
  /// `memory_limit`, with their size and before they are allocated.
  explicit Inference(Network network, const InferenceOptions& options = {});
  Inference(const Inference& other);
  Inference(Inference&&) noexcept;
  Inference& operator=(Inference&&) noexcept;
  ~Inference();

  [[nodiscard]] const Network& network() const;
  [[nodiscard]] const InferenceSize& size() const;

  // Evidence stays until it is replaced or forgotten. Each call throws InvalidArgument, naming the
  // node, for a value that does not fit it.

  void observe(int node, int state);
  /// The numbers of a continuous node, of which NaN are missing.
  void observe(int node, std::span<const double> numbers);
  /// Soft evidence: a likelihood for each state, at any scale. It holds besides an observed state.
  void weigh(int node, std::span<const double> likelihoods);
  /// The same in logarithms, which cannot underflow.
  void weigh_logs(int node, std::span<const double> log_likelihoods);
  /// A factor on the combinations of `InferenceOptions::joints[joint]`; empty for none.
  void weigh_joint(int joint, std::span<const double> weights);
  void weigh_joint_logs(int joint, std::span<const double> log_weights);
  /// Puts `mixture` in place of one row of a continuous node that has children, no continuous
  /// parents, and was not compiled as `observed`. It must have no more components than the largest
  /// of the node's own, and stays through `forget`.
  void replace_density(int node, std::int64_t row, const GaussianMixture& mixture);
  void forget(int node);
  /// All evidence, the weights of joints included.
  void forget();
  /// Passes over `InferenceOptions::parts[part]` as if it had no evidence, at no cost. Its nodes
  /// then have no marginals.
  void skip(int part, bool skipped = true);

  /// The pass towards the roots. Returns `log_evidence`; minus infinity if that is impossible.
  double collect();
  /// The same with `values`, a row of a `Sequence`, in place of what was given to `observe`. It is
  /// read where it lies, and must last as long as results are asked for.
  double collect(std::span<const double> values);
  /// The pass back, after `collect`. Throws InvalidArgument for impossible evidence, naming the
  /// first node, parents first, whose evidence cannot hold with that before it.
  InferenceSummary distribute();
  /// Both passes.
  InferenceSummary run();

  // Results of the last `distribute`, for the nodes of `InferenceOptions::query`.

  /// The probability of each state of a discrete node.
  [[nodiscard]] std::span<const double> marginal(int node) const;
  /// The probability of each combination of `InferenceOptions::joints[joint]`.
  [[nodiscard]] std::span<const double> joint(int joint) const;
  /// Whether one of those may be too small for its digits to be right, or to differ from zero.
  [[nodiscard]] bool is_faint(int joint) const;
  /// Writes their logarithms, which are right however small. This takes both passes again, slowly.
  void joint_logs(int joint, std::span<double> logs);
  /// Writes the probability of each row of the node's discrete parents and state of its own, the
  /// state fastest. For a continuous node, that of each row.
  void family(int node, std::span<double> probabilities) const;
  /// The same of an action, by the two rows of its parameters. Unless it has a descendant with
  /// several parents, the time does not grow with its parent's states.
  void action_family(int node, std::span<double> probabilities) const;
  /// The density of the numbers of a continuous node that were not observed, given a `row` of its
  /// discrete parents unless that is -1. Throws InvalidArgument if all were observed.
  [[nodiscard]] GaussianMixture density(int node, std::int64_t row = -1) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace credent
