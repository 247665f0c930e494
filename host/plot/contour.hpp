#pragma once

#include <Eigen/Core>
#include <optional>
#include <span>
#include <vector>

#include "host/plot/geometry.hpp"

namespace credent::plot {

/// The closed outlines of the region where `values` exceeds `level`, by marching squares. Entry
/// (i, j) lies at x = i, y = j. Where the region meets the edge of the grid, its outline follows
/// that edge. Values must not be NaN.
[[nodiscard]] std::vector<Polyline> contour(const Eigen::MatrixXd& values, double level);

/// For each probability, the logarithm of the cell mass above which the cells hold that much of
/// it. Absent where all the cells together hold less.
[[nodiscard]] std::vector<std::optional<double>> highest_density_levels(
    const Eigen::MatrixXd& log_masses, std::span<const double> probabilities);

/// Without the points that lie within `tolerance` of the line through those that are kept.
[[nodiscard]] Polyline thinned(const Polyline& points, double tolerance);

}  // namespace credent::plot
