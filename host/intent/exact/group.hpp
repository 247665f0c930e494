#pragma once

// Nodes that hidden continuous nodes join. For each combination on the boundary, a Gaussian mixture
// over all their numbers grows node by node, parents first: it branches on each discrete state and
// mixture component, and is conditioned on each observed number. Its mass is the group's factor in
// the junction tree.
//
// A continuous leaf's numbers matter to nothing after it. Where leaves are many, they take turns in
// the same dimensions, so that the mixture does not grow with them.
//
// A gate, and the weight of a conditional mixture's component, is a function of x that no mixture
// is. Components only note them, and take in all at once before a reduction or at the end.

#include <Eigen/Core>
#include <map>
#include <span>
#include <vector>

#include "host/intent/exact/block_density.hpp"
#include "host/intent/exact/gaussian_sum.hpp"
#include "host/intent/exact/grouping.hpp"
#include "host/intent/exact/tilt.hpp"

namespace credent::exact {

class Group {
 public:
  /// y = gain · x + noise.
  struct Linear {
    double log_weight;
    Eigen::MatrixXd gain;
    Eigen::VectorXd mean;
    Eigen::MatrixXd covariance;
  };

  struct Workspace {
    GaussianSum message;
    GaussianSum next;
    /// The final messages of all combinations, each normalised, and where each ends.
    GaussianSum results;
    std::vector<int> ends;
    SumReducer reducer;
    Tilt tilt;
    /// The posterior of each combination, and of each member's family.
    std::vector<double> shares;
    std::vector<double> families;
    /// Lines of points, for gates.
    std::vector<double> lines;
    std::vector<int> unknown;
    /// By member, row and component; empty for a member that keeps its own.
    std::vector<std::vector<std::vector<Linear>>> replaced;
  };

  /// Allocates nothing large. `slice` must outlive the group. The leaf `kept` takes no turns.
  Group(const Slice& slice, GroupShape shape, int components, int kept = -1);

  [[nodiscard]] const GroupShape& shape() const { return shape_; }
  /// Of a workspace.
  [[nodiscard]] double bytes() const;
  [[nodiscard]] Workspace workspace() const;

  /// As `Inference::replace_density`. Returns whether the node and mixture are such.
  [[nodiscard]] bool replace(int node, std::int64_t row, const GaussianMixture& mixture,
                             Workspace& work) const;
  /// Writes the logarithm of the factor for each combination on the boundary.
  void collect(Pass& pass, Workspace& work, double* logs) const;
  /// From the posterior of those combinations.
  void distribute(const double* posterior, Workspace& work) const;
  [[nodiscard]] std::span<const double> family(int node, const Workspace& work) const;
  /// Whether `density` needs a group in which the node is `kept`.
  [[nodiscard]] bool forgets(int node) const { return member_of(node).takes_turns; }
  [[nodiscard]] int components() const { return components_; }
  /// Of the node's unobserved numbers, given a row of its discrete parents unless that is -1.
  [[nodiscard]] GaussianMixture density(int node, std::int64_t row, const Pass& pass,
                                        Workspace& work) const;

 private:
  /// Every discrete node that the group mentions has a label for its state, and each member with
  /// gates another that is 1 + row · options + choice while that gate has not been taken in.
  struct Member {
    int node = 0;
    const NodeParameters* parameters = nullptr;
    /// The label of a discrete node, or the first dimension of a continuous one.
    int place = 0;
    int gate_label = -1;
    std::int64_t first_tally = 0;
    /// Whether its state is set before its turn.
    bool given = false;
    bool takes_turns = false;
    /// The most components that it turns one into.
    int options = 1;
    /// The least deviation in its gates.
    double finest = 0;
    std::vector<int> discrete_parents = {};
    std::vector<int> inputs = {};
    /// What later members depend on.
    std::vector<int> live_labels = {};
    std::vector<int> live_dimensions = {};
  };

  struct Sweep {
    Pass& pass;
    Workspace& work;
  };

  [[nodiscard]] static std::vector<Linear> linear_parts(const NodeDensity& density, int inputs);
  int place_of(int node);
  void add_member(int node);
  void add_gates(const Member& member);
  void plan_reductions();
  [[nodiscard]] const Member& member_of(int node) const;

  void start(std::int64_t combination, const Sweep& sweep) const;
  [[nodiscard]] std::int64_t row_of(const Member& member, const Component& component) const;
  void branch_states(const Member& member, const Component& from, const Sweep& sweep) const;
  void branch_components(const Member& member, const Component& from, const Sweep& sweep) const;
  void add_log_gate(const Member& member, const Component& component, const double* points,
                    int count, double* logs, const Sweep& sweep) const;
  void take_in(std::span<const int> gated, const Component& component, const Sweep& sweep) const;
  void take_in_gates(const Sweep& sweep) const;

  const Slice* slice_;
  GroupShape shape_;
  int components_;
  std::vector<Member> members_;
  /// Positions in `members_`.
  std::vector<int> gated_;
  /// By node: as `Member::place`, and the position in `members_`.
  std::map<int, int> places_;
  std::map<int, int> positions_;
  /// The nodes whose values are read, not summed over.
  std::vector<int> read_;
  /// By parameters, row and component.
  std::map<const NodeParameters*, std::vector<std::vector<Linear>>> linear_;
  /// By parameters and row: the Gaussians over the inputs, those of one choice after another's.
  std::map<const NodeParameters*, std::vector<BlockDensity>> gates_;
  /// The most that a gate takes of `Workspace::lines`.
  int gate_lines_ = 0;
  ComponentLayout layout_;
  double combinations_ = 1;
  /// The most components of a message, and of the last one.
  double capacity_ = 1;
  double final_capacity_ = 1;
};

}  // namespace credent::exact
