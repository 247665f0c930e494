#pragma once

// A hybrid dynamic Bayesian network: one time slice, with arcs from the slice before. Nodes are
// numbered from 0 as they were declared. What many nodes have in common, their domain and their
// parameters, is stored once, so a node takes about 70 bytes.

#include <Eigen/Core>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "credent/mixture/gaussian_mixture.hpp"

namespace credent {

/// The most nodes that a file or `unroll` may give.
inline constexpr int max_network_nodes = 10'000'000;

/// The values of a node: named states, or a vector of real numbers.
struct Domain {
  /// Empty for a continuous node.
  std::vector<std::string> states;
  /// The names of a continuous node's numbers in data files. Empty for a single number that is
  /// named like its node.
  std::vector<std::string> columns;

  [[nodiscard]] bool discrete() const { return !states.empty(); }
  /// The number of states, or of real numbers.
  [[nodiscard]] int size() const {
    return static_cast<int>(discrete() ? states.size() : columns.empty() ? 1 : columns.size());
  }
  /// The position of a state, or -1.
  [[nodiscard]] int find(std::string_view state) const;
};

struct Parent {
  int node = 0;
  /// Whether the arc comes from the slice before.
  bool previous = false;

  friend bool operator==(const Parent&, const Parent&) = default;
};

/// A density of a node's numbers y, given those of its continuous parents x, which are joined in
/// the order of the parents.
struct NodeDensity {
  /// Unless `joint`: y = gain · x + a draw from `mixture`.
  GaussianMixture mixture;
  /// size(y) × size(x), or empty without continuous parents or if `joint`.
  Eigen::MatrixXd gain = {};
  /// Whether `mixture` is over (x, y) and divided by its marginal over x, as
  /// `ConditionalMixture(mixture, size(x))` and the conditional models of `credent fit` are.
  bool joint = false;
};

/// The distribution of a node given its parents. Nodes that use the same one are tied. A *row* is
/// a combination of the states of the discrete parents, counted with the last parent fastest;
/// there is one row without any. S is the number of the node's states.
struct NodeParameters {
  enum class Kind : std::uint8_t {
    /// Discrete node, discrete parents: P(s | row) = probabilities[row · S + s].
    table,
    /// Discrete node whose one parent is discrete, of any size. `probabilities` has two rows: the
    /// second holds in the parent's states `Network::active_in(node)`, the first in all others.
    /// The parent is an intention, or lists the permitted combinations of actions.
    action,
    /// Discrete node with continuous parents x: P(s | row, x) is probabilities[row · S + s] times
    /// densities[row · S + s].mixture at x, divided by the sum of that over s.
    gate,
    /// Continuous node, any parents: densities[row].
    density,
  };

  Kind kind = Kind::table;
  /// Each row sums to one within rounding: the builder rescales rows that are near.
  std::vector<double> probabilities = {};
  std::vector<NodeDensity> densities = {};
  /// Optional, for a table whose only parent is its own node in the slice before: S × S changes
  /// per second, row by row, each row summing to zero. The builder then sets `probabilities` to
  /// exp(rates · step_seconds).
  std::vector<double> rates = {};
  /// Its name in a file, if it has one.
  std::string name = {};
  /// Training leaves it as it is.
  bool fixed = false;
  /// The file gave only its form; the numbers are stand-ins until it is trained.
  bool untrained = false;
  /// Training keeps the covariances of `densities` diagonal.
  bool diagonal = false;
};

/// An instance of a fragment: nodes `first` to `first + count - 1`, nested instances included.
struct Fragment {
  /// Such as "take(cup)". The names of its nodes start with this and a dot.
  std::string name;
  int first = 0;
  int count = 0;
};

/// Intentions that belong together, as a candidate for submodel selection.
struct Situation {
  std::string name;
  /// States of `Network::target()`.
  std::vector<int> states;
  /// Positions in `Network::fragments()`. Empty: those whose likelihood depends on `states`.
  std::vector<int> fragments = {};
};

/// Soft evidence on a discrete node: columns that hold a classifier's probability of each state.
struct Classifier {
  int node = 0;
  std::vector<std::string> columns;
  /// The share of each state in the classifier's training data, all positive. Its outputs divided
  /// by these are likelihoods.
  std::vector<double> prior;
};

/// What a network has besides nodes and parameters.
struct NetworkSettings {
  std::string name;
  /// The discrete node to recognise and score, usually the intention; -1 for none.
  int target = -1;
  /// The time between slices. 0: every row of data is one slice, whatever its time.
  double step_seconds = 0;
  std::vector<Fragment> fragments;
  std::vector<Situation> situations;
  std::vector<Classifier> classifiers;
};

struct NetworkGraph;

/// An immutable value that is cheap to copy, and always sound: see `NetworkBuilder::build`.
class Network {
 public:
  [[nodiscard]] int size() const;
  [[nodiscard]] std::string_view name(int node) const;
  /// The node of that name, or -1. Takes constant time.
  [[nodiscard]] int find(std::string_view name) const;
  /// As `find`, but throws InvalidArgument with the nearest name.
  [[nodiscard]] int node(std::string_view name) const;
  /// The position of a state. Throws InvalidArgument, naming the node and its states.
  [[nodiscard]] int state(int node, std::string_view name) const;

  [[nodiscard]] const Domain& domain(int node) const;
  [[nodiscard]] int domain_index(int node) const;
  [[nodiscard]] bool discrete(int node) const { return domain(node).discrete(); }
  /// The names of a continuous node's numbers in data files, or the name of a discrete node.
  [[nodiscard]] std::vector<std::string> columns(int node) const;

  [[nodiscard]] std::span<const Parent> parents(int node) const;
  /// The children in the same slice, ascending.
  [[nodiscard]] std::span<const int> children(int node) const;
  /// All nodes, each after its parents in the same slice.
  [[nodiscard]] std::span<const int> order() const;
  /// The nodes with a child in the next slice, ascending.
  [[nodiscard]] std::span<const int> carried() const;
  [[nodiscard]] bool dynamic() const { return !carried().empty(); }

  /// The distribution given all of `parents(node)`.
  [[nodiscard]] const NodeParameters& parameters(int node) const;
  /// The distribution in the first slice, given those parents that are not `previous`. It is
  /// `parameters(node)` for a node without the others.
  [[nodiscard]] const NodeParameters& initial_parameters(int node) const;
  /// Their positions in `all_parameters()`.
  [[nodiscard]] int parameters_index(int node) const;
  [[nodiscard]] int initial_parameters_index(int node) const;
  [[nodiscard]] const std::vector<NodeParameters>& all_parameters() const;
  /// For parameters of kind `action`, ascending; otherwise empty.
  [[nodiscard]] std::span<const int> active_in(int node) const;
  /// The full table of a node of kind `table` or `action`: rows × states.
  [[nodiscard]] std::vector<double> table(int node, bool initial = false) const;

  [[nodiscard]] const NetworkSettings& settings() const;
  [[nodiscard]] int target() const { return settings().target; }
  [[nodiscard]] const std::vector<Fragment>& fragments() const { return settings().fragments; }
  [[nodiscard]] const std::vector<Situation>& situations() const { return settings().situations; }

  /// The same graph, shared, with another `all_parameters()` or `settings()`. Checked as in
  /// `NetworkBuilder::build`.
  [[nodiscard]] Network with_parameters(std::vector<NodeParameters> parameters) const;
  [[nodiscard]] Network with_settings(NetworkSettings settings) const;

  /// Throws InvalidArgument, naming a node, if any parameters are `untrained`.
  void require_trained() const;

 private:
  friend class NetworkBuilder;
  Network() = default;

  std::shared_ptr<const NetworkGraph> graph_;
  std::shared_ptr<const std::vector<NodeParameters>> parameters_;
  std::shared_ptr<const NetworkSettings> settings_;
};

/// One node, for `NetworkBuilder::add_node`.
struct NodeDefinition {
  std::string name;
  /// From `add_domain`.
  int domain = 0;
  /// They may be nodes that are added later.
  std::vector<Parent> parents = {};
  /// From `add_parameters`.
  int parameters = 0;
  /// Needed if and only if a parent is `previous`.
  int initial_parameters = -1;
  /// For parameters of kind `action`.
  std::vector<int> active_in = {};
};

/// Each `add_` function returns the position of what it added.
class NetworkBuilder {
 public:
  NetworkBuilder();
  NetworkBuilder(NetworkBuilder&&) noexcept;
  NetworkBuilder& operator=(NetworkBuilder&&) noexcept;
  ~NetworkBuilder();

  /// Equal domains get the same position.
  int add_domain(Domain domain);
  int add_parameters(NodeParameters parameters);
  int add_node(const NodeDefinition& node);

  /// A discrete node with a table of its own, and `initial` for the first slice if a parent is
  /// `previous`.
  int add_discrete(std::string name, std::vector<std::string> states, std::vector<Parent> parents,
                   std::vector<double> table, std::vector<double> initial = {});
  /// A continuous node with densities of its own, one for each row. With several numbers, its
  /// columns are NAME.0, NAME.1 and so on.
  int add_continuous(std::string name, int size, std::vector<Parent> parents,
                     std::vector<NodeDensity> densities, std::vector<NodeDensity> initial = {});

  [[nodiscard]] int size() const;

  /// Empties the builder. Throws InvalidArgument, naming the node, for a repeated name, state or
  /// parent, a cycle within the slice, parameters that do not fit the node and its parents, a
  /// negative probability, or a row that does not sum to about one.
  [[nodiscard]] Network build(NetworkSettings settings = {});

 private:
  struct Draft;
  std::unique_ptr<Draft> draft_;
};

}  // namespace credent
