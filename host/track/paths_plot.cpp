#include "credent/track/paths_plot.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "credent/core/error.hpp"
#include "host/plot/axes.hpp"
#include "host/plot/heading.hpp"

namespace credent {
namespace {

/// Time, then two coordinates.
using PathPoint = std::array<double, 3>;
/// By id: the runs of frames in which it is present.
using PathRuns = std::map<std::int64_t, std::vector<std::vector<PathPoint>>>;

constexpr std::array<std::string_view, 10> path_colours{"#17569e", "#d9660b", "#1b8a4b", "#c2185b",
                                                        "#7b3fb5", "#0097a7", "#8a6d00", "#e5484d",
                                                        "#5b7fe8", "#6b9e00"};
/// More ids than this would hide the paths.
constexpr std::size_t most_path_labels = 80;

PathRuns runs_of(const ObjectTable& table) {
  PathRuns paths;
  double previous = NAN;
  for (const ObjectFrame& frame : table.frames) {
    for (std::size_t i = 0; i < frame.ids.size(); ++i) {
      if (!frame.roles.empty() && frame.roles[i] != TruthRole::scored) continue;
      const auto row = frame.values.row(static_cast<Eigen::Index>(i));
      PathPoint point{frame.time, row[0], row.size() > 1 ? row[1] : 0};
      if (table.boxes) point = {frame.time, row[0] + row[2] / 2, row[1] + row[3]};
      if (!std::ranges::all_of(point, [](double own) { return std::abs(own) < 1e300; })) continue;
      auto& runs = paths[frame.ids[i]];
      if (runs.empty() || runs.back().back()[0] != previous) runs.emplace_back();
      runs.back().push_back(point);
    }
    previous = frame.time;
  }
  return paths;
}

plot::Range range_of(const PathRuns& tracks, const PathRuns& truth, int entry) {
  plot::Range range{HUGE_VAL, -HUGE_VAL};
  for (const PathRuns* paths : {&tracks, &truth}) {
    for (const auto& [id, runs] : *paths) {
      for (const auto& run : runs) {
        const auto [low, high] =
            std::ranges::minmax(run, {}, [&](const PathPoint& point) { return point[entry]; });
        range = {std::min(range.low, low[entry]), std::max(range.high, high[entry])};
      }
    }
  }
  const double least = 1e-9 * std::abs(range.low);
  return range.widened(std::max(least, range.width() > 0 ? 0.04 * range.width() : 1));
}

/// One entry of the points against the next.
class PathPanel {
 public:
  PathPanel(plot::Svg& svg, const plot::Box& box, int entry, plot::Axis across, plot::Axis up)
      : svg_(svg), box_(box), entry_(entry), across_(std::move(across)), up_(std::move(up)) {}

  void draw(const PathRuns& tracks, const PathRuns& truth) {
    draw_x_axis(svg_, box_, across_);
    draw_y_axis(svg_, box_, up_);
    for (const auto& [id, runs] : truth) {
      for (const auto& run : runs) draw_run(run, {.stroke = "#d2d2d2", .stroke_width = 4});
    }
    std::size_t count = 0;
    for (const auto& [id, runs] : tracks) {
      const std::string_view colour = path_colours[count++ % path_colours.size()];
      for (std::size_t k = 0; k < runs.size(); ++k) {
        draw_run(runs[k], {.stroke = colour, .stroke_width = 1.5});
        if (k == 0) continue;
        svg_.line({pixel(runs[k - 1].back()), pixel(runs[k].front())},
                  {.stroke = colour, .stroke_width = 0.7, .stroke_opacity = 0.5});
      }
      const plot::Point end = pixel(runs.back().back());
      svg_.dots({&end, 1}, {.stroke = colour, .stroke_width = 5});
      if (tracks.size() > most_path_labels) continue;
      svg_.text({end.x, end.y - 5}, std::to_string(id), {11, colour, "middle"});
    }
    draw_frame(svg_, box_);
  }

 private:
  [[nodiscard]] plot::Point pixel(const PathPoint& point) const {
    return box_.at({across_.range.share(point[entry_]), up_.share(point[entry_ + 1])});
  }

  /// Leaves out steps that are too short to see.
  void draw_run(const std::vector<PathPoint>& run, const plot::Paint& paint) {
    plot::Polyline line;
    for (const PathPoint& point : run) {
      const plot::Point at = pixel(point);
      if (line.empty() || std::hypot(at.x - line.back().x, at.y - line.back().y) >= 1.5) {
        line.push_back(at);
      }
    }
    line.size() > 1 ? svg_.line(line, paint) : svg_.dots(line, paint);
  }

  plot::Svg& svg_;
  plot::Box box_;
  int entry_;
  plot::Axis across_;
  plot::Axis up_;
};

}  // namespace

std::string paths_plot(const ObjectTable& tracks, const ObjectTable& truth,
                       const std::string& title) {
  if (!truth.frames.empty() &&
      (truth.boxes != tracks.boxes || truth.columns.size() != tracks.columns.size())) {
    throw InvalidArgument("the truth has other coordinates than the tracks");
  }
  const PathRuns paths = runs_of(tracks);
  const PathRuns true_paths = runs_of(truth);
  if (tracks.columns.empty() || (paths.empty() && true_paths.empty())) {
    throw InvalidArgument("there is no track to draw");
  }
  std::string words = fmt::format("{} track{}, with a dot at the end and thin where unseen",
                                  paths.size(), paths.size() == 1 ? "" : "s");
  if (!true_paths.empty()) words += fmt::format("; {} true in grey", true_paths.size());

  constexpr double side = 560;
  const bool has_paths = tracks.columns.size() > 1;
  const DensityPlotOptions heading{.title = title};
  const plot::Box left{plot::y_axis_width, plot::heading_height(heading, false),
                       has_paths ? side : 880, side};
  const plot::Box right{left.right() + plot::y_axis_width + 8, left.top, side, side};
  const double edge = (has_paths ? right : left).right();
  plot::Svg svg(edge + plot::margin, left.bottom() + plot::x_axis_height);
  draw_heading(svg, heading, words, edge);

  plot::Axis x{range_of(paths, true_paths, 1), tracks.boxes ? "middle" : tracks.columns[0]};
  PathPanel(svg, left, 0, {range_of(paths, true_paths, 0), tracks.time_name}, x)
      .draw(paths, true_paths);
  if (!has_paths) return svg.document();
  plot::Axis y{.range = range_of(paths, true_paths, 2),
               .name = tracks.boxes ? "lower edge" : tracks.columns[1],
               .downward = tracks.boxes};
  // One scale, unless that would flatten the paths.
  const double wider = std::max(x.range.width(), y.range.width());
  if (wider < 3 * std::min(x.range.width(), y.range.width())) {
    for (plot::Axis* axis : {&x, &y}) {
      axis->range = axis->range.widened((wider - axis->range.width()) / 2);
    }
  }
  PathPanel(svg, right, 1, x, y).draw(paths, true_paths);
  return svg.document();
}

}  // namespace credent
