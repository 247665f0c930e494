#pragma once

#include <string>
#include <vector>

#include "host/plot/geometry.hpp"
#include "host/plot/svg.hpp"

namespace credent::plot {

/// One state in the order of time.
struct StateSeries {
  std::string name;
  std::vector<double> mean;
  std::vector<double> deviation;
  /// NaN where it is unknown; empty if it is nowhere known.
  std::vector<double> truth;
};

/// Shows means, truth and bands, but not the few widest of those, such as a vague prior's.
[[nodiscard]] Range series_range(const StateSeries& series);

/// `shares` are the rows' places along the panel, ascending from 0 to 1.
void draw_series(Svg& svg, const Box& box, const std::vector<double>& shares,
                 const StateSeries& series, Range range);

/// With its axes, which have one scale unless that would flatten the path. `covariance` may be
/// empty.
void draw_path_panel(Svg& svg, const Box& box, const StateSeries& x, const StateSeries& y,
                     const std::vector<double>& covariance);

void draw_track_legend(Svg& svg, Point baseline, bool has_truth);

}  // namespace credent::plot
