#pragma once

// Rows whose pattern of gaps is too rare to repay marginal terms and a launch of its own. They are
// evaluated one at a time on the host, with the vector lanes across the terms.

#include <Eigen/Core>
#include <array>
#include <vector>

#include "host/mixture/patterns.hpp"
#include "host/mixture/term_set.hpp"

namespace credent {

/// Whether `pattern`, in a table of so many columns, is such a one.
[[nodiscard]] inline bool is_rare(const Pattern& pattern, Eigen::Index columns) {
  return std::ssize(pattern.observed) < columns && std::ssize(pattern.rows) < 8 + 2 * columns;
}

class TermBlocks {
 public:
  /// `full` is not diagonal.
  explicit TermBlocks(const TermSet& full);

 private:
  friend class SingleRow;

  static constexpr int lanes = 8;
  /// One field of neighbouring terms.
  struct alignas(64) Field {
    std::array<double, lanes> values;
  };

  int size_;
  int dimension_;
  std::vector<Field> fields_;
};

/// The terms at one row after another. A term's missing coordinates are fitted by least squares,
/// and what remains of its squares belongs to its marginal.
class SingleRow {
 public:
  using Cells = Eigen::Ref<const Eigen::RowVectorXd, 0, Eigen::InnerStride<>>;

  /// `expect` needs `with_expectations`.
  explicit SingleRow(const TermBlocks& terms, bool with_expectations = false)
      : terms_(terms), with_expectations_(with_expectations) {}

  /// Evaluates the terms at the leading cells, of which NaN ones are marginalised. Returns the
  /// natural logarithm of their sum, which is not finite if they all overflow.
  double visit(const Cells& cells);

  /// Each term's share of that sum; 0 where it is lost in rounding.
  [[nodiscard]] auto shares() const { return shares_.head(terms_.size_); }
  /// The columns of the missing cells.
  [[nodiscard]] const std::vector<int>& missing() const { return missing_; }
  /// Under term k: the expected offset of the row from its mean, and the covariance of the missing
  /// cells.
  void expect(int k, Eigen::Ref<Eigen::VectorXd> offset, Eigen::MatrixXd& covariance);

 private:
  template <class R>
  void fit_terms(int first);
  [[nodiscard]] const double* record(int k) const;

  const TermBlocks& terms_;
  bool with_expectations_;
  std::array<double, max_dimension> cells_{};
  /// Descending.
  std::vector<int> missing_;
  Eigen::VectorXd shares_;
  /// With a row per term: the squared length of each orthogonalised column of its factor. For
  /// expectations, then a triangle of their coefficients, with the row's on its diagonal.
  Eigen::MatrixXd fits_;
  std::vector<TermBlocks::Field> columns_;
  Eigen::MatrixXd inverse_;
};

}  // namespace credent
