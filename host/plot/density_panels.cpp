#include "host/plot/density_panels.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "credent/mixture/evaluate.hpp"
#include "host/plot/contour.hpp"
#include "host/plot/ticks.hpp"
#include "host/plot/view.hpp"

namespace credent::plot {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

constexpr double pixels_per_cell = 1.5;
constexpr double unseen_pixels = 0.05;
/// Nodes beyond each edge of a view, so that the outline along that edge is clipped away.
constexpr Index overhang = 2;
constexpr std::array<std::string_view, 4> shades{"#e6eff8", "#c9ddf1", "#a5c6e7", "#7eaddc"};

void draw_dots(Svg& svg, const DensityScene& scene, int x_column, int y_column, const Box& box) {
  const Range x_range = scene.ranges[x_column];
  const Range y_range = scene.ranges[y_column];
  std::vector<Point> dots;
  for (const Index row : scene.rows) {
    const double x = scene.data->points()(row, x_column);
    const double y = scene.data->points()(row, y_column);
    if (x_range.contains(x) && y_range.contains(y)) {
      dots.push_back(box.at({x_range.share(x), y_range.share(y)}));
    }
  }
  if (dots.empty()) return;
  // Crowded dots are smaller and fainter.
  const double room = box.width / std::sqrt(static_cast<double>(dots.size()));
  svg.dots(dots, {.stroke = data_colour,
                  .stroke_width = std::clamp(1.2 + room / 8, 1.5, 5.0),
                  .stroke_opacity = std::min(0.15 + room / 30, 0.8)});
}

}  // namespace

Regions pair_regions(const DensityScene& scene, int x_column, int y_column, const Box& box) {
  const PanelGrid grid(box);
  const GaussianMixture pair = in_unit_cube(scene, {x_column, y_column}, grid.spacing());
  const VectorXd values = log_density(scene.context, pair, grid.nodes(grid.line()));
  const MatrixXd log_masses = values.reshaped(grid.line().size(), grid.line().size()).array() +
                              2 * std::log(grid.spacing());
  Regions regions;
  for (const std::optional<double> level : highest_density_levels(log_masses, probabilities)) {
    regions.push_back(level ? grid.outlines(log_masses, *level) : std::vector<Polyline>());
  }
  return regions;
}

VectorXd marginal_curve(const DensityScene& scene, int column, const Box& box) {
  const VectorXd positions = VectorXd::LinSpaced(std::lround(box.width) + 1, 0, 1);
  const GaussianMixture marginal = in_unit_cube(scene, {column}, positions[1]);
  return log_density(scene.context, marginal, positions).array().exp();
}

DensityScene DensityScene::of(Context& context, const GaussianMixture& mixture,
                              const PointSet* data, int columns,
                              const DensityPlotOptions& options) {
  DensityScene scene{context,         mixture, data, {}, view_ranges(mixture, data, columns),
                     options.overlays};
  if (data != nullptr) scene.rows = rows_to_draw(*data, options.max_points);
  for (const Overlay& overlay : options.overlays) {
    const std::vector<Range> own = view_ranges(overlay.mixture, data, columns);
    for (int i = 0; i < columns; ++i) scene.ranges[i] = joined(scene.ranges[i], own[i]);
  }
  return scene;
}

GaussianMixture in_unit_cube(const DensityScene& scene, const std::vector<int>& columns,
                             double spacing) {
  VectorXd scale(columns.size());
  VectorXd shift(columns.size());
  for (Index i = 0; i < scale.size(); ++i) {
    scale[i] = 1 / scene.ranges[columns[i]].width();
    shift[i] = scene.ranges[columns[i]].share(0);
  }
  const GaussianMixture sharp =
      scene.mixture.marginal(columns).transformed(scale.asDiagonal(), shift);
  std::vector<MatrixXd> covariances;
  for (int k = 0; k < sharp.size(); ++k) {
    MatrixXd& covariance = covariances.emplace_back(sharp.covariance(k));
    // The factor keeps a needle far longer than the view positive definite.
    covariance.diagonal() = covariance.diagonal().array() * (1 + 1e-12) + 0.5 * spacing * spacing;
  }
  return {sharp.weights(), sharp.means(), covariances};
}

PanelGrid::PanelGrid(const Box& box)
    : box_(box),
      cells_(std::lround(box.width / pixels_per_cell)),
      line_(VectorXd::LinSpaced(cells_ + 1 + 2 * overhang, -overhang * spacing(),
                                1 + overhang * spacing())) {}

MatrixXd PanelGrid::nodes(const VectorXd& heights) const {
  MatrixXd grid(line_.size() * heights.size(), 2);
  grid << line_.replicate(heights.size(), 1),
      heights.transpose().replicate(line_.size(), 1).reshaped();
  return grid;
}

std::vector<Polyline> PanelGrid::outlines(const MatrixXd& values, double level) const {
  std::vector<Polyline> result = contour(values, level);
  for (Polyline& outline : result) {
    for (Point& point : outline) {
      point = box_.at({(point.x - overhang) * spacing(), (point.y - overhang) * spacing()});
    }
    outline = thinned(outline, unseen_pixels);
  }
  return result;
}

MarginalPanel::MarginalPanel(const DensityScene& scene, int column, const Box& box)
    : box_(box),
      range_(scene.ranges[column]),
      curve_(marginal_curve(scene, column, box)),
      top_(curve_.maxCoeff()) {
  for (std::size_t i = 0; i < scene.overlays.size(); ++i) {
    overlay_curves_.push_back(marginal_curve(scene.overlay(i), column, box));
    top_ = std::max(top_, overlay_curves_.back().maxCoeff());
  }
  if (scene.data != nullptr) {
    count_rows(*scene.data, column);
    // A spike of the model leaves the panel rather than flatten the histogram.
    top_ = std::clamp(top_, bars_.maxCoeff(), 2.5 * bars_.maxCoeff());
  }
  top_ *= 1.06;
}

void MarginalPanel::count_rows(const PointSet& data, int column) {
  const double effective_rows = 1 / data.weights().squaredNorm();
  const double most_bins = std::clamp(6 * std::cbrt(effective_rows), 10.0, box_.width / 3);
  // Round edges give each bin the same number of a rounded column's possible values, provided that
  // values on an edge all fall to one side of it.
  const double width = round_step(range_.width() / most_bins);
  const double start = (std::floor(range_.low / width) - 1e-4) * width;
  first_bin_ = {start, start + width};
  bars_.setZero(static_cast<Index>(first_bin_.share(range_.high)) + 1);
  for (Index row = 0; row < data.size(); ++row) {
    const double bin = first_bin_.share(data.points()(row, column));
    if (bin >= 0 && bin < static_cast<double>(bars_.size())) {
      bars_[static_cast<Index>(bin)] += data.weights()[row];
    }
  }
  bars_ *= range_.width() / width;
}

void MarginalPanel::draw(Svg& svg) const {
  Polyline steps;
  for (Index bin = 0; bin <= bars_.size(); ++bin) {
    const double edge =
        range_.share(first_bin_.low + static_cast<double>(bin) * first_bin_.width());
    steps.push_back(box_.at({edge, bin > 0 ? bars_[bin - 1] / top_ : 0}));
    steps.push_back(box_.at({edge, bin < bars_.size() ? bars_[bin] / top_ : 0}));
  }
  const auto draw_curve = [&](const VectorXd& heights, std::string_view colour, double width) {
    Polyline curve;
    for (Index i = 0; i < heights.size(); ++i) {
      const double x = static_cast<double>(i) / static_cast<double>(heights.size() - 1);
      curve.push_back(box_.at({x, heights[i] / top_}));
    }
    svg.line(curve, {.stroke = colour, .stroke_width = width});
  };
  svg.clipped(box_, [&] {
    if (bars_.size() > 0) svg.region({&steps, 1}, {.fill = data_colour, .fill_opacity = 0.35});
    const double width = box_.width > 300 ? 2 : 1.4;
    draw_curve(curve_, model_colour, width);
    for (std::size_t i = 0; i < overlay_curves_.size(); ++i) {
      draw_curve(overlay_curves_[i], overlay_colours[i], 0.7 * width);
    }
  });
}

void draw_pair_panel(Svg& svg, const DensityScene& scene, int x_column, int y_column,
                     const Box& box) {
  draw_regions(svg, scene, x_column, y_column, box, pair_regions(scene, x_column, y_column, box));
  for (std::size_t i = 0; i < scene.overlays.size(); ++i) {
    draw_overlay(svg, box, pair_regions(scene.overlay(i), x_column, y_column, box), i);
  }
}

void draw_overlay(Svg& svg, const Box& box, const Regions& regions, std::size_t index) {
  svg.clipped(box, [&] {
    for (std::size_t i = 0; i < regions.size(); i += 2) {
      svg.region(regions[i],
                 {.stroke = overlay_colours[index], .stroke_width = box.width > 300 ? 1.6 : 1.1});
    }
  });
}

void draw_regions(Svg& svg, const DensityScene& scene, int x_column, int y_column, const Box& box,
                  const Regions& regions) {
  svg.clipped(box, [&] {
    for (std::size_t i = 0; i < regions.size(); ++i) svg.region(regions[i], {.fill = shades[i]});
    draw_dots(svg, scene, x_column, y_column, box);
    for (const auto& outlines : regions) {
      svg.region(outlines, {.stroke = model_colour, .stroke_width = box.width > 300 ? 1.1 : 0.7});
    }
  });
}

void draw_region_legend(Svg& svg, Point baseline, std::string_view words) {
  const TextStyle style{.colour = "#555"};
  for (std::size_t i = probabilities.size(); i-- > 0; baseline.x += 54) {
    svg.rectangle({baseline.x, baseline.y - 10, 14, 11},
                  {.fill = shades[i], .stroke = model_colour, .stroke_width = 0.7});
    svg.text({baseline.x + 18, baseline.y}, fmt::format("{:.0f}%", 100 * probabilities[i]), style);
  }
  svg.text(baseline, words, style);
}

}  // namespace credent::plot
