#pragma once

// The nodes outside the trees, as factors for junction trees.

#include <span>
#include <vector>

#include "host/intent/exact/densities.hpp"
#include "host/intent/exact/group.hpp"
#include "host/intent/exact/junction_tree.hpp"

namespace credent::exact {

class Core {
 public:
  struct Workspace {
    Arena arena;
    std::vector<Group::Workspace> groups;
    /// By slot from the core's first: e^`Pass::below`.
    std::vector<double> likelihoods;
    std::vector<double> inputs;
    /// The logarithm of the scales that were taken out of the factors.
    double constant = 0;
  };

  /// Throws InvalidArgument if it needs more than `options.memory_limit` besides `other_bytes`.
  /// `slice` must outlive the core.
  Core(const Slice& slice, const InferenceOptions& options, std::int64_t other_bytes);

  [[nodiscard]] const InferenceSize& size() const { return size_; }
  [[nodiscard]] Workspace workspace() const;
  [[nodiscard]] int joint_count() const { return static_cast<int>(joints_.size()); }
  [[nodiscard]] std::size_t joint_size(int joint) const;

  /// After `Forest::collect`. Returns the log evidence that this adds.
  double collect(Pass& pass, Workspace& work, PointDensities& densities) const;
  void distribute(Pass& pass, Workspace& work, PointDensities& densities) const;

  /// The family of a node, or the combinations of a joint.
  void family(int node, const Pass& pass, const Workspace& work, std::span<double> out) const;
  void joint(int joint, const Pass& pass, const Workspace& work, std::span<double> out) const;
  /// The same in logarithms, from both passes in them.
  void joint_logs(int joint, Pass& pass, Workspace& work, PointDensities& densities,
                  std::span<double> out) const;
  /// Whether no product of the factors' entries came near underflow in the last pass.
  [[nodiscard]] bool stayed_in_range(const Workspace& work) const;
  /// The position of a node's group, or -1.
  [[nodiscard]] int group_of(int node) const;
  [[nodiscard]] const Group& group(int position) const { return groups_[position]; }

 private:
  enum class Source : std::uint8_t { table, point, group, joint };

  /// A node that is always observed, and so picks a part of a table.
  struct Cut {
    int column;
    std::int64_t stride;
  };

  /// The part of a whole table, such as a node's family, that its cuts pick.
  struct Factor {
    Source source;
    /// A node, or the position of a group or joint.
    int owner;
    /// The variables of the whole table.
    Scope whole;
    TreeTable table = {};
    bool informed = true;
    std::vector<Cut> cuts = {};
    /// With cuts: each entry's position in the whole table, after that of the first.
    std::vector<std::int64_t> picks = {};
    /// For `table`: the whole. That of an action is kept in `expanded`.
    const double* probabilities = nullptr;
    std::vector<double> expanded = {};

    [[nodiscard]] std::int64_t first_pick(const double* values) const;
    [[nodiscard]] std::int64_t pick(std::int64_t entry) const {
      return cuts.empty() ? entry : picks[entry];
    }
    [[nodiscard]] std::span<double> in(std::vector<double>& arena) const;
    [[nodiscard]] std::span<const double> in(const std::vector<double>& arena) const;
  };

  int add_factor(Source source, int owner, Scope whole);
  void add_factors(const InferenceOptions& options);
  void plan_trees(std::int64_t other_bytes, std::int64_t memory_limit);
  void fill_factor(Factor& factor) const;

  void load_table(const Factor& factor, const Pass& pass, Workspace& work) const;
  void load_point(const Factor& factor, const Pass& pass, Workspace& work,
                  PointDensities& densities) const;
  void load_joint(const Factor& factor, const Pass& pass, Workspace& work) const;
  void load(Pass& pass, Workspace& work, PointDensities& densities) const;
  double collect_tree(const JunctionTree& tree, Pass& pass, Workspace& work,
                      PointDensities& densities) const;
  void write_whole(const Factor& factor, const Pass& pass, const Workspace& work,
                   std::span<double> out, double zero = 0) const;
  void write_marginal(int node, Pass& pass, const Workspace& work) const;

  const Slice& slice_;
  std::vector<int> nodes_;
  /// By node; empty if all are in trees.
  std::vector<int> factor_of_;
  std::vector<Factor> factors_;
  /// Those that are in a tree.
  std::vector<int> used_;
  /// The factor of each. Those of the groups are the first of all.
  std::vector<int> joints_;
  std::vector<Group> groups_;
  std::vector<JunctionTree> trees_;
  double inputs_end_ = 1;
  double arena_size_ = 1;
  int first_slot_;
  InferenceSize size_;
};

}  // namespace credent::exact
