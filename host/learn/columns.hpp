#pragma once

#include <Eigen/Core>
#include <cstdint>
#include <span>
#include <vector>

#include "credent/kernels/context.hpp"

namespace credent {

/// How finely one column is recorded, judged by its distinct values.
struct ColumnScale {
  /// The step to which values are rounded; without one, the least difference between two of them.
  double resolution = 0;
  /// Whether many neighbouring values are one `resolution` apart.
  bool rounded = false;
  /// The deviation of a normal column that is as crowded as this one typically is. Outliers and
  /// the distance between clusters do not inflate it.
  double local_deviation = 0;
  /// The median of the distinct values.
  double middle = 0;
};

/// `column` holds at least two different values.
[[nodiscard]] ColumnScale measure_column(const Eigen::Ref<const Eigen::VectorXd>& column);

/// Of which none is NaN. For thousands it is five times as fast as a sort that compares.
void sort_numbers(std::vector<double>& values);

/// Sorts `keys` on the device and returns the position each came from. Equal keys keep their order.
[[nodiscard]] std::vector<std::int64_t> sort_keys(Context& context, std::span<std::uint64_t> keys);

}  // namespace credent
