#pragma once

#include <Eigen/Core>
#include <functional>
#include <span>
#include <vector>

#include "credent/core/executor.hpp"

namespace credent {

/// The rows that have values in the same columns, and NaN in the others. Both lists ascend.
struct Pattern {
  std::vector<int> observed;
  std::vector<Eigen::Index> rows;

  /// The observed columns before column `end`.
  [[nodiscard]] std::vector<int> observed_before(int end) const;
};

/// Twice as fast as Eigen's indexing.
[[nodiscard]] Eigen::MatrixXd cells_of(const Eigen::Ref<const Eigen::MatrixXd>& table,
                                       std::span<const Eigen::Index> rows,
                                       const std::vector<int>& columns);

/// In order of first appearance. Throws InvalidArgument for an infinite value.
[[nodiscard]] std::vector<Pattern> group_by_pattern(const Eigen::Ref<const Eigen::MatrixXd>& rows);

/// Calls `work` for each pattern of `rows`, on the executor's threads.
void for_each_pattern(Executor& executor, const Eigen::Ref<const Eigen::MatrixXd>& rows,
                      const std::function<void(Pattern&)>& work);

}  // namespace credent
