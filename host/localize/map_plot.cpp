#include "credent/localize/map_plot.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <limits>
#include <utility>
#include <vector>

#include "host/localize/files/image.hpp"
#include "host/plot/axes.hpp"
#include "host/plot/heading.hpp"

namespace credent {
namespace {

using plot::Box;
using plot::Point;
using plot::Range;

constexpr plot::Paint path_paint{.stroke = "#1f6fb4", .stroke_width = 1.2, .stroke_opacity = 0.85};
constexpr plot::Paint lost_paint{.stroke = "#d62728", .stroke_width = 4, .stroke_opacity = 0.8};
constexpr plot::Paint particle_paint{.stroke = "#f08c00", .stroke_width = 3, .stroke_opacity = 0.6};
constexpr plot::Paint robot_paint{.stroke = "#13795b", .stroke_width = 2};

/// A part of the world and where it is drawn.
struct MapView {
  Range x;
  Range y;
  Box box;

  /// Points far outside stay near enough for any viewer.
  [[nodiscard]] Point pixel(const Pose& pose) const {
    return box.at({std::clamp(x.share(pose.x), -1e3, 1e3), std::clamp(y.share(pose.y), -1e3, 1e3)});
  }
};

template <class Visit>
void for_each_known_cell(const OccupancyMap& map, const Visit& visit) {
  const Pose& origin = map.origin();
  const Pose step = compose({0, 0, origin.heading}, {map.resolution(), 0, 0});
  for (int row = 0; row < map.height(); ++row) {
    for (int column = 0; column < map.width(); ++column) {
      if (map.at(column, row) == OccupancyMap::unknown) continue;
      visit(map.at(column, row), origin.x + (column + 0.5) * step.x - (row + 0.5) * step.y,
            origin.y + (column + 0.5) * step.y + (row + 0.5) * step.x);
    }
  }
}

/// Fits the known cells, at one scale for both axes, into 900 x 700 pixels from `corner`.
MapView overview_of(const OccupancyMap& map, Point corner) {
  constexpr double far = std::numeric_limits<double>::infinity();
  Range x{far, -far};
  Range y{far, -far};
  const auto cover = [&](std::int8_t /*cell*/, double east, double north) {
    x = {std::min(x.low, east), std::max(x.high, east)};
    y = {std::min(y.low, north), std::max(y.high, north)};
  };
  for_each_known_cell(map, cover);
  if (x.low == far) cover(0, map.origin().x, map.origin().y);
  const double side = std::max(x.width(), y.width()) + 2 * map.resolution();
  const auto padded = [&](const Range& range) {
    return range.widened(std::max(map.resolution() + side / 50, (side / 2 - range.width()) / 2));
  };
  x = padded(x);
  y = padded(y);
  const double scale = std::min(900 / x.width(), 700 / y.width());
  return {x, y, {corner.x, corner.y, scale * x.width(), scale * y.width()}};
}

/// Two points of the image to a pixel. Walls thinner than a point still show.
void draw_cells(plot::Svg& svg, const MapView& view, const OccupancyMap& map) {
  const auto points = [](double pixels) { return pixels >= 1 ? static_cast<int>(2 * pixels) : 1; };
  const int width = points(view.box.width);
  const int height = points(view.box.height);
  std::vector<std::int8_t> values;
  const double spacing = view.x.width() / width;
  const Pose step = between({0, 0, map.origin().heading}, {spacing / map.resolution(), 0, 0});
  for (int row = 0; row < height; ++row) {
    const Pose first = between(map.origin(), {view.x.low + spacing / 2,
                                              view.y.low + view.y.width() * (row + 0.5) / height});
    for (int column = 0; column < width; ++column) {
      const double x = first.x / map.resolution() + column * step.x;
      const double y = first.y / map.resolution() + column * step.y;
      const bool inside = x >= 0 && x < map.width() && y >= 0 && y < map.height();
      values.push_back(inside ? map.at(static_cast<int>(x), static_cast<int>(y))
                              : OccupancyMap::unknown);
    }
  }
  for_each_known_cell(map, [&](std::int8_t cell, double east, double north) {
    if (cell != OccupancyMap::occupied) return;
    const double column = view.x.share(east) * width;
    const double row = view.y.share(north) * height;
    if (!(column >= 0 && column < width && row >= 0 && row < height)) return;
    values[static_cast<std::size_t>(row) * width + static_cast<std::size_t>(column)] = cell;
  });
  const auto shade = [](std::int8_t cell) {
    const int grey = cell == OccupancyMap::unknown ? 224 : 255 - 2 * cell;
    return std::array{static_cast<std::uint8_t>(grey), std::uint8_t{255}};
  };
  svg.image(view.box,
            map_image::write_png({width, height, 1, {}, std::move(values)}, shade, false));
}

void draw_way(plot::Svg& svg, const MapView& view, std::span<const Waypoint> path) {
  const auto distance = [&](std::size_t i) {
    return std::hypot(path[i].pose.x - path[i - 1].pose.x, path[i].pose.y - path[i - 1].pose.y);
  };
  plot::Polyline line;
  std::vector<Point> lost;
  const auto extend = [](std::vector<Point>& points, Point next) {
    if (points.empty() || std::hypot(next.x - points.back().x, next.y - points.back().y) > 1) {
      points.push_back(next);
    }
  };
  for (std::size_t i = 0; i < path.size(); ++i) {
    const bool jumps = i > 0 && distance(i) > 2 + (i > 1 ? 2 * distance(i - 1) : 0);
    if (path[i].lost || jumps) svg.line(std::exchange(line, {}), path_paint);
    extend(path[i].lost ? lost : line, view.pixel(path[i].pose));
  }
  svg.line(line, path_paint);
  svg.dots(lost, lost_paint);
}

/// An arrowhead around `centre`.
void draw_robot(plot::Svg& svg, Point centre, double heading) {
  plot::Polyline outline;
  for (const Pose& corner : {Pose{16, 0}, Pose{-9, 9}, Pose{-4, 0}, Pose{-9, -9}, Pose{16, 0}}) {
    const Pose turned = compose({0, 0, heading}, corner);
    outline.push_back({centre.x + turned.x, centre.y - turned.y});
  }
  svg.line(outline, robot_paint);
}

void draw_map_legend(plot::Svg& svg, Point at) {
  const auto label = [&](std::string_view words) {
    svg.text({at.x + 30, at.y}, words, {});
    at.x += 54 + plot::text_width(static_cast<double>(words.size()), 12);
  };
  svg.line({{at.x, at.y - 4}, {at.x + 24, at.y - 4}}, path_paint);
  label("path");
  svg.dots(std::array{Point{at.x + 20, at.y - 4}}, lost_paint);
  label("lost");
  svg.dots(std::array{Point{at.x + 20, at.y - 4}}, particle_paint);
  label("last particles");
  draw_robot(svg, {at.x + 8, at.y - 4}, 0);
  label("last pose");
}

}  // namespace

std::string map_plot(const OccupancyMap& map, std::span<const Waypoint> path,
                     std::span<const Pose> particles, const std::string& title) {
  const DensityPlotOptions heading{.title = title};
  const double top = plot::heading_height(heading, true);
  std::vector<MapView> views{overview_of(map, {plot::y_axis_width, top})};
  if (!path.empty()) {
    const Pose& end = path.back().pose;
    const double reach = 30 * map.resolution();
    views.push_back({{end.x - reach, end.x + reach},
                     {end.y - reach, end.y + reach},
                     {views[0].box.right() + plot::y_axis_width + 8, top, 320, 320}});
  }
  const double right = views.back().box.right();
  const double bottom = std::max(views.front().box.bottom(), views.back().box.bottom());
  plot::Svg svg(right + plot::margin, bottom + plot::x_axis_height);
  const std::string caption =
      fmt::format("{} poses, {} lost; cells of {:g} m, grey where unknown", path.size(),
                  std::ranges::count(path, true, &Waypoint::lost), map.resolution());
  draw_map_legend(svg, plot::draw_heading(svg, heading, caption, right));
  for (const MapView& view : views) {
    plot::draw_x_axis(svg, view.box, {view.x, "x (m)"});
    plot::draw_y_axis(svg, view.box, {view.y, "y (m)"});
    draw_cells(svg, view, map);
    svg.clipped(view.box, [&] {
      draw_way(svg, view, path);
      std::vector<Point> dots;
      for (const Pose& particle : particles) dots.push_back(view.pixel(particle));
      svg.dots(dots, particle_paint);
      if (!path.empty()) draw_robot(svg, view.pixel(path.back().pose), path.back().pose.heading);
    });
    plot::draw_frame(svg, view.box);
  }
  return svg.document();
}

}  // namespace credent
