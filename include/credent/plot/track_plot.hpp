#pragma once

#include <string>
#include <vector>

#include "credent/io/table.hpp"

namespace credent {

struct TrackPlotOptions {
  std::string title;
  /// The states to draw over time; by default the first `max_states`.
  std::vector<std::string> states;
  int max_states = 8;
  /// The two states of the path. By default x and y, and no path if there are none.
  std::vector<std::string> path;
};

/// An SVG document of a table of estimates as `filter_table` writes it: a state is a column beside
/// one named STATE_deviation, and the time is the first column without another role. Each state is
/// drawn over time with a band that holds 95% of a normal belief, and with true_STATE if that is
/// there. The path has 95% ellipses, which are tilted if the table has A_B_covariance. Cells may be
/// NaN, and the document's size hardly grows with the rows. Throws InvalidArgument, starting with
/// `source`, when the table has no state or lacks one that is named.
[[nodiscard]] std::string track_plot(const Table& table, const std::string& source,
                                     const TrackPlotOptions& options = {});

}  // namespace credent
