#pragma once

// Seeded dynamic networks with coupled chains, and their answers from the unrolled network.

#include <cstdint>
#include <span>
#include <vector>

#include "credent/intent/inference.hpp"
#include "credent/intent/sequences.hpp"

namespace credent::test {

enum class DynamicForm {
  /// Apart from trees of sensors, all is discrete.
  chain,
  /// Also a hidden continuous node with a child, and a gate on a measured one.
  hybrid,
  /// Also a measured continuous node that depends on its last value.
  autoregressive,
};

/// Nodes 0 to 2 are chains, coupled within and across slices. On them hang tied and untied trees,
/// actions, mixtures in one and three dimensions, tables with zeros and two classifiers.
[[nodiscard]] Network random_dynamic(std::uint64_t seed, DynamicForm form, double step_seconds = 0);

/// Sampled rows with classifiers, in which sensors are often missing and other nodes mostly.
[[nodiscard]] Sequence random_rows(const Network& network, int slices, std::uint64_t seed);

/// The unrolled network with the evidence of the first `seen` rows.
[[nodiscard]] Inference unrolled(const Network& network, const Sequence& rows, int seen);

[[nodiscard]] std::span<const double> row_of(const Sequence& rows, Eigen::Index row);

/// The largest difference between entries; infinity if the sizes differ or one is NaN.
[[nodiscard]] double distance(std::span<const double> a, std::span<const double> b);

}  // namespace credent::test
