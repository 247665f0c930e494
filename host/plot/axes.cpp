#include "host/plot/axes.hpp"

#include <algorithm>
#include <utility>

#include "host/plot/ticks.hpp"

namespace credent::plot {
namespace {

constexpr Paint grid_paint{.stroke = "#ececec"};
constexpr Paint frame_paint{.stroke = "#999"};
constexpr double tick_length = 4;
/// Pixels that a label may reach past its panel without meeting one of the next.
constexpr double max_overhang = 6;
constexpr double label_size = 11;
constexpr double name_size = 13;
constexpr std::string_view label_colour = "#555";

double label_width(const Tick& tick) {
  const auto is_ascii = [](char byte) { return static_cast<unsigned char>(byte) < 0x80; };
  const bool has_minus = !is_ascii(tick.label.front());
  return text_width(std::ranges::count_if(tick.label, is_ascii) + (has_minus ? 1 : 0), label_size);
}

/// Ticks far enough apart for the eye, and further where labels side by side would touch.
Ticks fitting_ticks(Range range, double pixels, bool side_by_side) {
  const auto touch = [&](const Ticks& ticks) {
    const auto& marks = ticks.marks;
    if (!side_by_side || marks.size() < 3) return false;
    const double widest = std::max(label_width(marks.front()), label_width(marks.back()));
    const double spacing = pixels * (marks[1].value - marks[0].value) / range.width();
    return widest + text_width(1, label_size) > spacing;
  };
  double intervals = std::max(5.0, pixels / 55);
  Ticks ticks = choose_ticks(range, intervals);
  while (touch(ticks)) {
    intervals /= 1.2;
    Ticks sparser = choose_ticks(range, intervals);
    if (sparser.marks.size() < 2) break;  // One mark gives no scale.
    ticks = std::move(sparser);
  }
  return ticks;
}

/// The name, and one `line` further the note on how to read the labels.
void draw_name(Svg& svg, Point baseline, Point line, const Axis& axis, const Ticks& ticks,
               double room) {
  const bool upright = line.x != 0;
  svg.text(baseline, axis.name,
           {.size = name_size, .anchor = "middle", .upright = upright, .max_width = room});
  svg.text({baseline.x + line.x, baseline.y + line.y}, ticks.note,
           {.size = label_size, .colour = label_colour, .anchor = "middle", .upright = upright});
}

}  // namespace

void draw_x_axis(Svg& svg, const Box& panel, const Axis& axis) {
  const Ticks ticks = fitting_ticks(axis.range, panel.width, true);
  for (const Tick& tick : ticks.marks) {
    const Point foot = panel.at({axis.range.share(tick.value), 0});
    svg.line({foot, {foot.x, panel.top}}, grid_paint);
    if (!axis.labelled) continue;
    svg.line({foot, {foot.x, foot.y + tick_length}}, frame_paint);
    const double to_edge = std::min(foot.x - panel.left, panel.right() - foot.x);
    const double overhang = label_width(tick) / 2 - to_edge;
    if (overhang > max_overhang && ticks.marks.size() > 2) continue;
    svg.text({foot.x, foot.y + 17}, tick.label, {label_size, label_colour, "middle"});
  }
  if (!axis.labelled) return;
  draw_name(svg, {panel.at({0.5, 0}).x, panel.bottom() + 36}, {0, 15}, axis, ticks, panel.width);
}

void draw_y_axis(Svg& svg, const Box& panel, const Axis& axis) {
  const Ticks ticks = fitting_ticks(axis.range, panel.height, false);
  for (const Tick& tick : ticks.marks) {
    const Point foot = panel.at({0, axis.share(tick.value)});
    svg.line({foot, {panel.right(), foot.y}}, grid_paint);
    if (!axis.labelled) continue;
    svg.line({foot, {foot.x - tick_length, foot.y}}, frame_paint);
    svg.text({foot.x - 7, foot.y + 4}, tick.label, {label_size, label_colour, "end"});
  }
  if (!axis.labelled) return;
  draw_name(svg, {panel.left - 68, panel.at({0, 0.5}).y}, {14, 0}, axis, ticks, panel.height);
}

void draw_frame(Svg& svg, const Box& panel) { svg.rectangle(panel, frame_paint); }

}  // namespace credent::plot
