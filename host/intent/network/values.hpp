#pragma once

// Reading a node's family from rows of a `Sequence`.

#include <cstdint>
#include <span>
#include <vector>

#include "credent/intent/network.hpp"

namespace credent {

/// The values of a node's parents.
struct ParentValues {
  /// In the node's parameters; -1 if a discrete parent is missing.
  std::int64_t row = 0;
  /// The numbers of the continuous parents.
  std::vector<double> inputs;

  /// `offsets` are `value_offsets(network)`. `before` is null in the first slice.
  void gather(const Network& network, std::span<const int> offsets, int node, const double* before,
              const double* now);
};

/// The row of `parameters` that holds in a row of the node's full table.
[[nodiscard]] std::int64_t stored_row(const Network& network, int node,
                                      const NodeParameters& parameters, std::int64_t row);

}  // namespace credent
