#pragma once

#include <optional>

#include "credent/learn/stream.hpp"
#include "host/mixture/foreign_rows.hpp"

namespace credent {

/// The `fit` of a stream, for rows that lie on the device. Only the sample, the columns' extremes
/// and the sums of each block come to the host.
///
/// Gives nothing where the host must see every row: for a missing, infinite or huge cell, fewer
/// than two rows, a checkpoint or a cluster.
[[nodiscard]] std::optional<StreamResult> fit_in_place(Context& context, ForeignRows rows,
                                                       const FitOptions& options = {},
                                                       const StreamOptions& stream = {});

}  // namespace credent
