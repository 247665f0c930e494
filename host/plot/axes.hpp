#pragma once

#include <string>

#include "host/plot/geometry.hpp"
#include "host/plot/svg.hpp"

namespace credent::plot {

struct Axis {
  Range range;
  std::string name;
  /// Panels that share the axis of a neighbour draw only its grid lines.
  bool labelled = true;
  /// For a y axis whose values grow towards the bottom, as in a picture.
  bool downward = false;

  /// Where a value lies along the panel, from 0 at the left or the bottom.
  [[nodiscard]] double share(double value) const {
    return downward ? 1 - range.share(value) : range.share(value);
  }
};

/// Pixels that labelled axes take beside and below their panel.
inline constexpr double y_axis_width = 88;
inline constexpr double x_axis_height = 60;

void draw_x_axis(Svg& svg, const Box& panel, const Axis& axis);
void draw_y_axis(Svg& svg, const Box& panel, const Axis& axis);
void draw_frame(Svg& svg, const Box& panel);

}  // namespace credent::plot
