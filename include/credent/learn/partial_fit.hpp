#pragma once

#include <Eigen/Core>
#include <cstdint>
#include <optional>

#include "credent/learn/stream.hpp"

namespace credent {

/// What a density that learns batch by batch carries from one to the next. To go on from another
/// fit, fill in all but `rows`, `weights` and `halvings`: draws from `mixture` then stand for its
/// rows.
struct FitMemory {
  /// The latest result, and its training NLL.
  std::optional<GaussianMixture> mixture;
  double nll = 0;
  /// The rows so far, the sum of their weights, and their number when the model was last chosen.
  std::int64_t seen = 0;
  double total_weight = 0;
  std::int64_t chosen_at = 0;
  /// A random share 2^−halvings of them, in their order.
  Eigen::MatrixXd rows;
  Eigen::VectorXd weights;
  int halvings = 0;
};

/// The most rows that a `FitMemory` keeps.
inline constexpr std::int64_t max_remembered_rows = 1 << 17;

/// Adds `batch` to `memory` and fits the rows there, so that time and memory are bounded. Where EM
/// can, it goes on from the latest result, and the model is chosen afresh only when the rows have
/// doubled or the batch is unlike them. Throws as `fit` does, and then leaves `memory` as it was.
[[nodiscard]] StreamResult partial_fit(Context& context, FitMemory& memory, const RowChunk& batch,
                                       const FitOptions& options = {});

}  // namespace credent
