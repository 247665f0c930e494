#include "host/mixture/patterns.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <unordered_map>

#include "credent/core/error.hpp"
#include "host/mixture/checks.hpp"

namespace credent {

std::vector<int> Pattern::observed_before(int end) const {
  return {observed.begin(), std::ranges::lower_bound(observed, end)};
}

Eigen::MatrixXd cells_of(const Eigen::Ref<const Eigen::MatrixXd>& table,
                         std::span<const Eigen::Index> rows, const std::vector<int>& columns) {
  Eigen::MatrixXd cells(rows.size(), columns.size());
  double* out = cells.data();
  for (const int j : columns) {
    const double* column = table.col(j).data();
    for (const Eigen::Index row : rows) *out++ = column[row];
  }
  return cells;
}

std::vector<Pattern> group_by_pattern(const Eigen::Ref<const Eigen::MatrixXd>& rows) {
  if (rows.cols() > 0) check_dimension(rows.cols());
  std::vector<Pattern> patterns;
  if (rows.rows() > 0 && std::isfinite((rows * 0).sum())) {
    Pattern& whole = patterns.emplace_back(
        Pattern{std::vector<int>(rows.cols()), std::vector<Eigen::Index>(rows.rows())});
    std::iota(whole.observed.begin(), whole.observed.end(), 0);
    std::iota(whole.rows.begin(), whole.rows.end(), 0);
    return patterns;
  }
  std::unordered_map<std::uint64_t, std::size_t> positions;
  for (Eigen::Index i = 0; i < rows.rows(); ++i) {
    std::uint64_t mask = 0;
    for (int j = 0; j < rows.cols(); ++j) {
      if (std::isinf(rows(i, j))) {
        throw InvalidArgument(fmt::format("row {} holds a value that is not finite", i));
      }
      if (!std::isnan(rows(i, j))) mask |= std::uint64_t{1} << j;
    }
    const auto [entry, added] = positions.try_emplace(mask, patterns.size());
    if (added) {
      Pattern& pattern = patterns.emplace_back();
      for (int j = 0; j < rows.cols(); ++j) {
        if ((mask >> j & 1) != 0) pattern.observed.push_back(j);
      }
    }
    patterns[entry->second].rows.push_back(i);
  }
  return patterns;
}

void for_each_pattern(Executor& executor, const Eigen::Ref<const Eigen::MatrixXd>& rows,
                      const std::function<void(Pattern&)>& work) {
  std::vector<Pattern> patterns = group_by_pattern(rows);
  executor.for_each(std::ssize(patterns), 1, [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t i = begin; i < end; ++i) work(patterns[i]);
  });
}

}  // namespace credent
