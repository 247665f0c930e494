#pragma once

// What a mixture says of single rows.

#include <Eigen/Core>
#include <optional>
#include <span>
#include <vector>

#include "credent/mixture/conditional.hpp"

namespace credent {

/// A density that is prepared for one row at a time, on the calling thread. For a row or two it is
/// far faster than a launch, and it allocates nothing.
class RowScorer {
 public:
  explicit RowScorer(const ConditionalMixture& model);

  /// As `log_density` of conditional.hpp, up to rounding. Gives nothing for a row that needs that
  /// function: one of the wrong size, with a missing cell, or far from every gate.
  [[nodiscard]] std::optional<double> log_density(std::span<const double> row) const;
  /// Writes the mean of each output at a row of inputs, or returns false for such a row.
  [[nodiscard]] bool predict(std::span<const double> inputs, std::span<double> means) const;

 private:
  /// Sets the offsets of `row` from term k, and returns the squares of those from `first` on.
  [[nodiscard]] double squares(Eigen::Index k, std::span<const double> row, int first,
                               double* offset) const;

  int inputs_;
  int dimension_;
  Eigen::MatrixXd records_;
  /// The base-2 logarithm of the height of each gate.
  Eigen::VectorXd gate_peaks_;
};

/// For each row, the component that most probably gave it. NaN marks a missing cell. Throws
/// InvalidArgument for the wrong number of columns or an infinite value.
[[nodiscard]] std::vector<int> likeliest_components(Context& context,
                                                    const GaussianMixture& mixture,
                                                    const Eigen::Ref<const Eigen::MatrixXd>& rows);

}  // namespace credent
