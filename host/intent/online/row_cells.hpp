#pragma once

#include <span>
#include <vector>

#include "credent/intent/network.hpp"

namespace credent::online {

/// Where things lie in a row of measurements.
struct RowCells {
  explicit RowCells(const Network& network);

  /// Each node's first cell, and lastly the end of the values.
  std::vector<int> values;
  /// Each classifier's first cell, and lastly the end of the row.
  std::vector<int> classifiers;

  /// Whether a row of that width has the classifiers' cells. Throws InvalidArgument if it is
  /// neither that nor the width of the values.
  [[nodiscard]] bool has_classifiers(std::int64_t width) const;
};

/// The number of combinations of the states of discrete nodes; at most 2^62.
[[nodiscard]] std::int64_t count_combinations(const Network& network, std::span<const int> nodes);

[[nodiscard]] std::vector<int> discrete_among(const Network& network, std::span<const int> nodes);

/// The discrete nodes that are carried, and then the other discrete ones of `watched`.
[[nodiscard]] std::vector<int> path_nodes(const Network& network, std::span<const int> watched);

/// Whether every node with a parent in the slice before has rates.
[[nodiscard]] bool has_continuous_time(const Network& network);

}  // namespace credent::online
