#pragma once

// Reading a node's family from rows of a `Sequence`.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "credent/intent/network.hpp"

namespace credent {

/// The values of one node's parents after another's. Copies share what they know of the network.
class ParentValues {
 public:
  /// What reading a node takes, close together.
  struct Node {
    int column;
    int width;
    /// 0 for a continuous node.
    int states;
    /// Whether it has a continuous parent.
    bool has_inputs;
    /// Its parameters in later slices and in the first, and whether they are an action's.
    int index[2];
    bool is_action[2];
    int first_link;
    int end_link;
  };

  /// `network` must outlive it.
  explicit ParentValues(const Network& network);

  [[nodiscard]] const Node& node(int number) const { return layout_->nodes[number]; }

  /// `before` is null in the first slice.
  void gather(int number, const double* before, const double* now) {
    const Node& own = node(number);
    std::int64_t row = 0;
    double* end = numbers_.data();
    for (int i = own.first_link; i < own.end_link; ++i) {
      const Link& link = layout_->links[i];
      if (link.previous && before == nullptr) continue;
      const double* value = (link.previous ? before : now) + link.column;
      if (!link.discrete) {
        for (int j = 0; j < link.size; ++j) *end++ = value[j];
      } else if (row >= 0) {
        row = std::isnan(*value) ? -1 : row * link.size + static_cast<int>(*value);
      }
    }
    row_ = row >= 0 && own.is_action[before == nullptr] ? action_row(number, row) : row;
    inputs_ = end - numbers_.data();
  }

  /// Writes what `row` would be in slices other than the first, from `now` on and `stride` apart.
  void gather_rows(int number, const double* now, std::int64_t stride, std::span<int> rows) const;

  /// In the node's parameters; -1 if a discrete parent is missing.
  [[nodiscard]] std::int64_t row() const { return row_; }
  /// The numbers of the continuous parents.
  [[nodiscard]] std::span<const double> inputs() const { return {numbers_.data(), inputs_}; }
  /// Those followed by the node's `own`, valid as long as both are.
  [[nodiscard]] std::span<const double> joined_with(std::span<const double> own) {
    if (inputs_ == 0) return own;
    std::copy(own.begin(), own.end(), numbers_.data() + inputs_);
    return {numbers_.data(), inputs_ + own.size()};
  }

 private:
  struct Link {
    int column;
    int size;
    bool previous;
    bool discrete;
  };

  struct Layout {
    std::vector<Node> nodes;
    std::vector<Link> links;
  };

  [[nodiscard]] int action_row(int number, std::int64_t state) const;

  const Network& network_;
  std::shared_ptr<const Layout> layout_;
  std::vector<double> numbers_;
  std::size_t inputs_ = 0;
  std::int64_t row_ = 0;
};

/// The row of `parameters` that holds in a row of the node's full table.
[[nodiscard]] std::int64_t stored_row(const Network& network, int node,
                                      const NodeParameters& parameters, std::int64_t row);

}  // namespace credent
