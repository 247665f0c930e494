#pragma once

#include <Eigen/Core>
#include <vector>

#include "credent/mixture/gaussian_mixture.hpp"
#include "credent/mixture/point_set.hpp"
#include "host/plot/geometry.hpp"

namespace credent::plot {

[[nodiscard]] Range joined(Range a, Range b);

/// One row from each of `count` slices of equal weight, so a heavy row repeats. The place within a
/// slice follows the golden ratio, as a fixed stride could lock onto a period of the data.
[[nodiscard]] std::vector<Eigen::Index> stratified_rows(const Eigen::VectorXd& weights,
                                                        Eigen::Index count);

/// The rows to draw, ascending: all that have weight, or a sample by weight of at most `limit`.
[[nodiscard]] std::vector<Eigen::Index> rows_to_draw(const PointSet& data, Eigen::Index limit);

/// For each of the first `columns`, a range that shows the bulk of `mixture` and of `data`, which
/// may be null. Tails are cut where they would squeeze the rest: at either end, up to two rows or
/// 1% of the weight, whichever is more.
[[nodiscard]] std::vector<Range> view_ranges(const GaussianMixture& mixture, const PointSet* data,
                                             int columns);

}  // namespace credent::plot
