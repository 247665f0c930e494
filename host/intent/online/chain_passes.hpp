#pragma once

// One long sequence through a chain: the kernels find the likelihoods of many rows at once, and the
// host runs the recursions. Each gives nothing if a row is invalid or impossible.

#include <optional>

#include "credent/intent/network_smoother.hpp"
#include "host/intent/online/chain.hpp"

namespace credent::online {

/// The probabilities of the chain's own states. Smoothing adds the expected number of moves from i
/// to j to entry (i, j) of `moves`, unless that is empty.
[[nodiscard]] std::optional<SequenceBeliefs> chain_states(Context& context, const Chain& chain,
                                                          const NetworkSmoother::Rows& rows,
                                                          bool smooth, Eigen::MatrixXd& moves);

/// Those of the watched nodes.
[[nodiscard]] std::optional<SequenceBeliefs> chain_beliefs(Context& context, const Chain& chain,
                                                           const NetworkSmoother::Rows& rows,
                                                           bool smooth);

/// `nodes` are the chain's, in any order.
[[nodiscard]] std::optional<StatePath> chain_path(Context& context, const Chain& chain,
                                                  const NetworkSmoother::Rows& rows,
                                                  const std::vector<int>& nodes);

}  // namespace credent::online
