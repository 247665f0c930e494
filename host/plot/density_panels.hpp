#pragma once

#include <Eigen/Core>
#include <array>
#include <span>
#include <string_view>
#include <vector>

#include "credent/kernels/context.hpp"
#include "credent/mixture/gaussian_mixture.hpp"
#include "credent/mixture/point_set.hpp"
#include "credent/plot/density_plot.hpp"
#include "host/plot/geometry.hpp"
#include "host/plot/svg.hpp"

namespace credent::plot {

inline constexpr std::string_view model_colour = "#17569e";
inline constexpr std::string_view data_colour = "#d9660b";
inline constexpr std::array<std::string_view, max_overlays> overlay_colours{
    "#c2185b", "#1b8a4b", "#7b3fb5", "#8a6d00", "#0097a7", "#222222", "#e57373"};
/// Outermost first, which is the order of drawing.
inline constexpr std::array probabilities{0.95, 0.75, 0.5, 0.25};

/// What the panels of one picture share.
struct DensityScene {
  Context& context;
  const GaussianMixture& mixture;
  /// Null without data.
  const PointSet* data;
  /// The rows that get a dot.
  std::vector<Eigen::Index> rows;
  /// One for each column that is drawn.
  std::vector<Range> ranges;
  std::span<const Overlay> overlays;

  /// Of the first `columns`, with ranges that show the data and every model.
  [[nodiscard]] static DensityScene of(Context& context, const GaussianMixture& mixture,
                                       const PointSet* data, int columns,
                                       const DensityPlotOptions& options);
  /// The same view of one overlay alone.
  [[nodiscard]] DensityScene overlay(std::size_t index) const {
    return {context, overlays[index].mixture, nullptr, {}, ranges};
  }
};

/// The marginal of `columns` where their ranges span the unit cube, blurred so that no component
/// slips between samples `spacing` apart.
[[nodiscard]] GaussianMixture in_unit_cube(const DensityScene& scene,
                                           const std::vector<int>& columns, double spacing);

/// Where a square panel samples a density, in the unit square and a little beyond.
class PanelGrid {
 public:
  explicit PanelGrid(const Box& box);

  [[nodiscard]] double spacing() const { return 1.0 / static_cast<double>(cells_); }
  /// The positions along either side.
  [[nodiscard]] const Eigen::VectorXd& line() const { return line_; }
  /// The points of `line` at each of `heights` in turn.
  [[nodiscard]] Eigen::MatrixXd nodes(const Eigen::VectorXd& heights) const;
  /// In pixels, around the nodes whose `values` exceed `level`.
  [[nodiscard]] std::vector<Polyline> outlines(const Eigen::MatrixXd& values, double level) const;

 private:
  Box box_;
  Eigen::Index cells_;
  Eigen::VectorXd line_;
};

/// The marginal density of one column, as a curve over a histogram of the data.
class MarginalPanel {
 public:
  MarginalPanel(const DensityScene& scene, int column, const Box& box);

  /// What the height of the box covers, in probability per unit of the column.
  [[nodiscard]] Range density_range() const { return {0, top_ / range_.width()}; }
  void draw(Svg& svg) const;

 private:
  void count_rows(const PointSet& data, int column);

  Box box_;
  Range range_;
  /// Densities per width of the range, like `top_`. Those of a curve are evenly spaced.
  Eigen::VectorXd curve_;
  std::vector<Eigen::VectorXd> overlay_curves_;
  Eigen::VectorXd bars_;
  double top_ = 0;
  /// The first bar, which may start before the range.
  Range first_bin_;
};

/// The highest-density regions of two columns, over the dots of the data.
void draw_pair_panel(Svg& svg, const DensityScene& scene, int x_column, int y_column,
                     const Box& box);

/// The outlines for each of `probabilities`.
using Regions = std::vector<std::vector<Polyline>>;

/// The highest-density regions of two columns, in pixels.
[[nodiscard]] Regions pair_regions(const DensityScene& scene, int x_column, int y_column,
                                   const Box& box);

/// The density of one column at each pixel across `box`, per width of its range.
[[nodiscard]] Eigen::VectorXd marginal_curve(const DensityScene& scene, int column, const Box& box);

/// Shades `regions`, over the dots of two columns.
void draw_regions(Svg& svg, const DensityScene& scene, int x_column, int y_column, const Box& box,
                  const Regions& regions);

/// Outlines the 50 and 95% `regions` of the overlay with that index.
void draw_overlay(Svg& svg, const Box& box, const Regions& regions, std::size_t index);

/// One line that explains the shades of pair panels.
void draw_region_legend(Svg& svg, Point baseline, std::string_view words);

}  // namespace credent::plot
