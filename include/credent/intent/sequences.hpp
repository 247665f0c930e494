#pragma once

// A network over several slices: drawing its values, and writing it out as one static network.

#include <Eigen/Core>
#include <cstdint>
#include <vector>

#include "credent/intent/network.hpp"

namespace credent {

/// The values of all nodes, a row per slice. A discrete node takes one column, which holds the
/// position of its state, and a continuous node one for each number. NaN is a missing value.
using Sequence = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

/// Each node's first column in a `Sequence`, and lastly the number of columns.
[[nodiscard]] std::vector<int> value_offsets(const Network& network);

/// Draws slice after slice.
class NetworkSampler {
 public:
  /// Throws InvalidArgument for an untrained network.
  NetworkSampler(Network network, std::uint64_t seed);
  NetworkSampler(NetworkSampler&&) noexcept;
  NetworkSampler& operator=(NetworkSampler&&) noexcept;
  ~NetworkSampler();

  /// One row of a `Sequence`, valid until the next call.
  std::span<const double> next();
  /// Makes the next slice the first of a new sequence.
  void restart();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

[[nodiscard]] Sequence sample_sequence(const Network& network, int slices, std::uint64_t seed);

/// The static network of `slices` slices, with the same `all_parameters()`. Node n of slice t is
/// number t · network.size() + n, and is named NAME@t.
[[nodiscard]] Network unroll(const Network& network, int slices);

}  // namespace credent
