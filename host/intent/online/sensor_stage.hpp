#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "host/intent/online/message_writer.hpp"

namespace credent::online {

/// Turns one row into likelihoods on the core: those of the trees, from the kernels, and those of
/// the core's own classifiers.
class SensorStage {
 public:
  /// Core nodes that have a likelihood on their combinations; perhaps none.
  struct Anchor {
    std::vector<int> nodes;
    int first = 0;
    int size = 0;
    /// The message of all inactive actions, and how many of them are impossible.
    double common = 0;
    int zeros = 0;
  };

  /// The references must last. Submodel 0 measures every node.
  SensorStage(kernels::Device& device, const Network& network, const Forest& forest,
              const RowCells& cells);

  [[nodiscard]] const std::vector<Anchor>& anchors() const { return anchors_; }

  void add_submodel(const std::vector<bool>& measured);

  /// For an empty row or one with classifiers. Returns the natural logarithm of a common factor;
  /// minus infinity if the row is invalid or impossible.
  double measure(std::span<const double> row, int submodel);
  /// Natural logarithms, of which the largest is 0.
  [[nodiscard]] std::span<const double> log_likelihoods(const Anchor& anchor) const {
    return std::span(messages_).subspan(anchor.first, anchor.size);
  }

 private:
  struct TreeResult {
    int anchor;
    /// In the kernel's output.
    int out;
    /// Of an action, the end of its states in `Submodel::active`; otherwise -1.
    int active_end;
  };

  struct Submodel {
    DeviceCode code;
    kernels::Buffer<kernels::TreeTask> tasks;
    std::int64_t task_count;
    int effort;
    std::vector<TreeResult> results;
    std::vector<int> active;
    /// Those of the core that are measured, and their anchors.
    std::vector<std::pair<int, int>> classifiers;
    int out_size;
    Passage out;
  };

  int anchor_of(const std::vector<int>& nodes);
  void add_trees(Submodel& submodel, std::span<const double> row);
  [[nodiscard]] bool add_classifier(int classifier, const Anchor& anchor,
                                    std::span<const double> row);
  [[nodiscard]] double normalise(const Anchor& anchor);

  kernels::Device& device_;
  const Network& network_;
  const Forest& forest_;
  const RowCells& cells_;
  std::map<std::vector<int>, int> anchor_numbers_;
  std::vector<Anchor> anchors_;
  std::vector<Submodel> submodels_;
  Passage row_;
  /// For each combination of each anchor: its message, and the anchor's zeros that do not apply.
  std::vector<double> messages_;
  std::vector<int> lifted_zeros_;
};

}  // namespace credent::online
