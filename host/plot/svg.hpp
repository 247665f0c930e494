#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "host/plot/geometry.hpp"

namespace credent::plot {

/// Colours are written as they are, so they must not come from the user.
struct Paint {
  std::string_view fill = "none";
  double fill_opacity = 1;
  std::string_view stroke = "none";
  double stroke_width = 1;
  double stroke_opacity = 1;
};

struct TextStyle {
  double size = 12;
  std::string_view colour = "#222";
  /// "start", "middle" or "end".
  std::string_view anchor = "start";
  /// Reads from bottom to top.
  bool upright = false;
  /// Longer text is cut with an ellipsis. No limit when 0.
  double max_width = 0;
};

/// About how many pixels `characters` take at a font size. The viewer chooses the font.
[[nodiscard]] constexpr double text_width(double characters, double size) {
  return 0.58 * size * characters;
}

/// A self-contained SVG document on white, drawn in pixels from back to front.
class Svg {
 public:
  Svg(double width, double height);

  void rectangle(const Box& box, const Paint& paint);
  void line(const Polyline& points, const Paint& paint);
  /// Closed outlines; one inside another is a hole.
  void region(std::span<const Polyline> outlines, const Paint& paint);
  /// Round dots with the colour and width of the stroke. They darken where they pile up.
  void dots(std::span<const Point> centres, const Paint& paint);
  /// The bytes of a PNG file, stretched over `box`.
  void image(const Box& box, std::string_view png);
  /// Any bytes stay text: markup is escaped, and what XML cannot hold becomes U+FFFD.
  void text(Point baseline, std::string_view content, const TextStyle& style);
  /// Hides whatever `draw` puts outside `box`.
  void clipped(const Box& box, const std::function<void()>& draw);

  [[nodiscard]] std::string document() const { return body_ + "</svg>\n"; }

 private:
  void path(std::string_view commands, const Paint& paint);

  std::string body_;
};

}  // namespace credent::plot
