#pragma once

#include <Eigen/Core>
#include <vector>

namespace credent {

/// The row of each column in the cheapest assignment. All costs are finite, and there are no more
/// columns than rows.
[[nodiscard]] std::vector<int> assign_all_columns(const Eigen::Ref<const Eigen::MatrixXd>& costs);

}  // namespace credent
