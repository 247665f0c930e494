#include "host/plot/track_panels.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "host/plot/axes.hpp"
#include "host/plot/density_panels.hpp"

namespace credent::plot {
namespace {

/// The deviations that hold 95% of a normal density, in one dimension and in two.
constexpr double band_reach = 1.959964;
constexpr double ellipse_reach = 2.447747;

constexpr Paint band_paint{.fill = "#bcd5ee"};
constexpr Paint ellipse_paint{
    .fill = "#7eaddc", .fill_opacity = 0.3, .stroke = "#7eaddc", .stroke_width = 0.8};
constexpr Paint mean_paint{.stroke = model_colour, .stroke_width = 1.3};
constexpr Paint truth_paint{.stroke = data_colour, .stroke_width = 1.1, .stroke_opacity = 0.9};

/// Far outside the panel a point is pulled in, so that its digits stay few.
Point track_pixel(const Box& box, double x_share, double y_share) {
  return box.at({std::clamp(x_share, -50.0, 50.0), std::clamp(y_share, -50.0, 50.0)});
}

/// The rows that have a value, in runs that end where an angle wraps.
std::vector<std::vector<std::size_t>> unbroken_runs(const std::vector<double>& values) {
  constexpr std::size_t most_runs = 400;
  const bool angle =
      std::ranges::none_of(values, [](double value) { return std::abs(value) > 3.1416; });
  std::vector<std::vector<std::size_t>> runs;
  double last = 0;
  for (std::size_t row = 0; row < values.size(); ++row) {
    if (std::isnan(values[row])) continue;
    const bool wraps = angle && std::abs(values[row] - last) > 5.5 && runs.size() < most_runs;
    if (runs.empty() || wraps) runs.emplace_back();
    runs.back().push_back(row);
    last = values[row];
  }
  return runs;
}

/// Of the points of each column of pixels, the highest and the lowest in their order, or one.
enum class Extreme { both, top, bottom };

Polyline by_pixel_column(const Polyline& points, Extreme extreme) {
  Polyline kept;
  for (auto first = points.begin(); first != points.end();) {
    const auto last = std::find_if(
        first, points.end(), [&](Point point) { return point.x >= std::floor(first->x) + 1; });
    const auto [top, bottom] = std::ranges::minmax_element(first, last, {}, &Point::y);
    if (extreme == Extreme::both) {
      kept.push_back(*std::min(top, bottom));
      if (top != bottom) kept.push_back(*std::max(top, bottom));
    } else {
      kept.push_back(extreme == Extreme::top ? *top : *bottom);
    }
    first = last;
  }
  return kept;
}

/// A single point stays visible as a dot.
void draw_trace(Svg& svg, Polyline points, const Paint& paint) {
  if (points.size() == 1) points.push_back(points[0]);
  svg.line(points, paint);
}

/// The points that lie at least `spacing` from the last one that was kept.
std::vector<std::size_t> spaced_rows(const Polyline& points, double spacing, std::size_t most) {
  for (;; spacing *= 1.3) {
    std::vector<std::size_t> rows;
    for (std::size_t row = 0; row < points.size() && rows.size() <= most; ++row) {
      const Point point = points[row];
      if (std::isnan(point.x + point.y)) continue;
      const Point last = rows.empty() ? Point{} : points[rows.back()];
      if (rows.empty() || std::hypot(point.x - last.x, point.y - last.y) >= spacing) {
        rows.push_back(row);
      }
    }
    if (rows.size() <= most) return rows;
  }
}

}  // namespace

Range series_range(const StateSeries& series) {
  std::vector<double> sorted = series.deviation;
  const auto usual = sorted.begin() + (std::ssize(sorted) - 1) * 9 / 10;
  std::ranges::nth_element(sorted, usual);
  Range range{series.mean[0], series.mean[0]};
  const auto cover = [&](double value) {
    if (!std::isnan(value)) range = {std::min(range.low, value), std::max(range.high, value)};
  };
  for (std::size_t row = 0; row < sorted.size(); ++row) {
    const double reach = band_reach * std::min(series.deviation[row], 2 * *usual);
    cover(series.mean[row] - reach);
    cover(series.mean[row] + reach);
  }
  for (const double value : series.truth) cover(value);
  return range.widened(range.width() > 0
                           ? std::max(0.04 * range.width(), 1e-12 * std::abs(range.low))
                           : std::max(1.0, 0.1 * std::abs(range.low)));
}

void draw_series(Svg& svg, const Box& box, const std::vector<double>& shares,
                 const StateSeries& series, Range range) {
  const auto trace = [&](const std::vector<std::size_t>& rows, const std::vector<double>& values,
                         double reach, Extreme extreme) {
    Polyline points;
    for (const std::size_t row : rows) {
      const double value = values[row] + reach * series.deviation[row];
      points.push_back(track_pixel(box, shares[row], range.share(value)));
    }
    return by_pixel_column(points, extreme);
  };
  svg.clipped(box, [&] {
    const auto runs = unbroken_runs(series.mean);
    for (const auto& rows : runs) {
      Polyline band = trace(rows, series.mean, band_reach, Extreme::top);
      const Polyline lower = trace(rows, series.mean, -band_reach, Extreme::bottom);
      band.insert(band.end(), lower.rbegin(), lower.rend());
      svg.region({&band, 1}, {.fill = band_paint.fill, .stroke = band_paint.fill});
    }
    for (const auto& rows : unbroken_runs(series.truth)) {
      draw_trace(svg, trace(rows, series.truth, 0, Extreme::both), truth_paint);
    }
    for (const auto& rows : runs) {
      draw_trace(svg, trace(rows, series.mean, 0, Extreme::both), mean_paint);
    }
  });
}

void draw_path_panel(Svg& svg, const Box& box, const StateSeries& x, const StateSeries& y,
                     const std::vector<double>& covariance) {
  Range x_range = series_range(x);
  Range y_range = series_range(y);
  const auto [fine, coarse] =
      std::minmax({x_range.width() / box.width, y_range.width() / box.height});
  if (coarse < 10 * fine) {
    x_range = x_range.widened((coarse * box.width - x_range.width()) / 2);
    y_range = y_range.widened((coarse * box.height - y_range.width()) / 2);
  }
  const auto pixel = [&](double u, double v) {
    return track_pixel(box, x_range.share(u), y_range.share(v));
  };
  const auto pixels = [&](const std::vector<double>& us, const std::vector<double>& vs) {
    Polyline points(std::min(us.size(), vs.size()));
    for (std::size_t row = 0; row < points.size(); ++row) points[row] = pixel(us[row], vs[row]);
    return points;
  };
  const auto draw_thinned = [&](const Polyline& points, const Paint& paint) {
    Polyline kept;
    for (const std::size_t row : spaced_rows(points, 1, 10'000)) kept.push_back(points[row]);
    draw_trace(svg, kept, paint);
  };
  const auto ellipse = [&](std::size_t row) {
    const double product = x.deviation[row] * y.deviation[row];
    const double share = covariance.empty() ? 0 : covariance[row] / product;
    const double phase = std::acos(std::isfinite(share) ? std::clamp(share, -1.0, 1.0) : 0);
    constexpr int corners = 40;
    Polyline outline;
    for (int corner = 0; corner < corners; ++corner) {
      const double angle = 2 * std::numbers::pi * corner / corners;
      outline.push_back(
          pixel(x.mean[row] + ellipse_reach * x.deviation[row] * std::cos(angle),
                y.mean[row] + ellipse_reach * y.deviation[row] * std::cos(angle - phase)));
    }
    return outline;
  };

  draw_x_axis(svg, box, {x_range, x.name});
  draw_y_axis(svg, box, {y_range, y.name});
  svg.clipped(box, [&] {
    const Polyline path = pixels(x.mean, y.mean);
    for (const std::size_t row : spaced_rows(path, 24, 80)) {
      const Polyline outline = ellipse(row);
      // One that fills the panel would only tint it.
      if (ellipse_reach * x.deviation[row] < x_range.width())
        svg.region({&outline, 1}, ellipse_paint);
    }
    draw_thinned(pixels(x.truth, y.truth), truth_paint);
    draw_thinned(path, mean_paint);
    svg.dots({path.data(), 1}, {.stroke = model_colour, .stroke_width = 7});
  });
  draw_frame(svg, box);
}

void draw_track_legend(Svg& svg, Point baseline, bool has_truth) {
  const TextStyle style{.colour = "#555"};
  const auto [x, y] = baseline;
  svg.line({{x, y - 4}, {x + 18, y - 4}}, mean_paint);
  svg.text({x + 23, y}, "estimate", style);
  svg.rectangle({x + 90, y - 10, 18, 11}, band_paint);
  svg.text({x + 113, y}, "95%", style);
  if (!has_truth) return;
  svg.line({{x + 156, y - 4}, {x + 174, y - 4}}, truth_paint);
  svg.text({x + 179, y}, "truth", style);
}

}  // namespace credent::plot
