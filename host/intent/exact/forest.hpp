#pragma once

// The trees that hang from the rest of a network, or make up all of it. Messages are logarithms, so
// no number of children underflows. Nodes of one height and form are taken together, and their
// exponentials and logarithms in vectors.

#include <span>
#include <vector>

#include "host/intent/exact/densities.hpp"
#include "host/intent/exact/slice.hpp"

namespace credent::exact {

class Forest {
 public:
  struct Workspace {
    std::vector<double> logs;
    std::vector<double> likelihoods;
    std::vector<double> peaks;
    std::vector<double> sums;
    std::vector<int> targets;
  };

  /// Assigns the slots of all nodes. `slice` must outlive the forest.
  Forest(Slice& slice, int parts);

  [[nodiscard]] int size() const { return static_cast<int>(items_.size()); }
  [[nodiscard]] std::int64_t bytes() const;
  [[nodiscard]] Workspace workspace() const;

  /// Sets `Pass::below`, and returns the sum of the constants that it leaves out.
  double collect(Pass& pass, Workspace& work, PointDensities& densities) const;
  /// Sets the marginals in the trees from those of the nodes that they hang from.
  void distribute(Pass& pass, Workspace& work) const;
  /// With `by_activity`, as `Inference::action_family`.
  void family(int node, const Pass& pass, Workspace& work, std::span<double> probabilities,
              bool by_activity = false) const;

 private:
  enum class Form : std::uint8_t { table, action, gaussian, mixture, vector };

  struct Item {
    int column;
    /// The parent's slot.
    int parent;
    /// Where its parameters start in `numbers_`; for `vector`, the node.
    int numbers;
    /// Where its parent's active states start in `active_`. The next item's start ends them.
    int active;
  };

  /// Nodes that are alike, and of which none descends from another.
  struct Batch {
    Form form;
    bool leaves;
    bool informed;
    bool wanted;
    int states;
    /// Of the parameters.
    int rows;
    int parent_states;
    /// With padding.
    int components;
    int first = 0;
    int count = 0;
    int slot = 0;
  };

  /// A part, or lastly the nodes outside all parts. Its leaves have the slots before `inner_slot`.
  struct Section {
    int first_batch = 0;
    int end_batch = 0;
    int inner_slot = 0;
    int end_slot = 0;
  };

  [[nodiscard]] Batch batch_for(int node) const;
  [[nodiscard]] int store_parameters(int node, const Batch& batch);
  [[nodiscard]] std::span<const int> active(int item) const;

  // `Two` is 2 where states and rows are known to be, and otherwise 0.
  template <int Two>
  double weigh_states(const Batch& batch, const Pass& pass, Workspace& work) const;
  template <int Two>
  double send_up(const Batch& batch, Pass& pass, Workspace& work) const;
  template <int Two>
  void send_observed(const Batch& batch, Pass& pass) const;
  template <int Two>
  void send_gaussians(const Batch& batch, Pass& pass) const;
  template <int Two>
  double collect_batch(const Batch& batch, Pass& pass, Workspace& work,
                       PointDensities& densities) const;
  template <int Two>
  void send_down(const Batch& batch, Pass& pass, Workspace& work) const;
  double send_action(int item, int parent_states, double off, double on, Pass& pass) const;
  void send_mixtures(const Batch& batch, Pass& pass, Workspace& work) const;
  void send_vectors(const Batch& batch, Pass& pass, PointDensities& densities) const;

  const Slice& slice_;
  const VectorLoops& loops_ = vector_loops();
  std::vector<Item> items_;
  std::vector<Batch> batches_;
  std::vector<Section> sections_;
  std::vector<double> numbers_;
  std::vector<int> active_;
  /// The most numbers that a batch puts in an array of the workspace.
  int room_ = 0;
};

}  // namespace credent::exact
