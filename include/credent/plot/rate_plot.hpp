#pragma once

#include <span>
#include <string>

namespace credent {

struct PlottedRate {
  /// Neighbours of one group stand under its heading.
  std::string group;
  std::string name;
  /// Above zero.
  double rate = 1;
  /// Written behind the bar.
  std::string label;
  /// An earlier rate, drawn as a mark; 0 for none.
  double before = 0;
  /// Draws the bar in a warning colour.
  bool regressed = false;
};

/// An SVG document with a bar for each rate, on one logarithmic axis.
[[nodiscard]] std::string plot_rates(std::span<const PlottedRate> rates);

}  // namespace credent
