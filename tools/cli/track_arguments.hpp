#pragma once

#include <optional>

#include "credent/track/track_table.hpp"
#include "tools/cli/arguments.hpp"

namespace credent::cli {

/// Declares how tables are read and tracked. What a `Tracker` takes is set for points and for
/// boxes, since the table decides later which it is.
void declare_track_options(Arguments& arguments, TrackTableOptions& options,
                           std::optional<ReduceMethod>& reduction);

}  // namespace credent::cli
