#pragma once

#include <optional>
#include <vector>

#include "host/learn/frame.hpp"
#include "host/mixture/device_rows.hpp"
#include "host/mixture/patterns.hpp"
#include "host/mixture/term_blocks.hpp"

namespace credent {

/// Rows with missing cells, and their exact E step. Rows that lack the same columns see the same
/// marginal of the mixture, so each such pattern is one launch, unless it is rare. All are in
/// float64.
class IncompleteRows {
 public:
  /// `rows` are in the data's units, with NaN for a missing cell; any number of a row's cells may
  /// be missing. `weights` has one entry per row and is taken as it is, or is empty for ones.
  IncompleteRows(Context& context, const Frame& frame,
                 const Eigen::Ref<const Eigen::MatrixXd>& rows,
                 const Eigen::Ref<const Eigen::VectorXd>& weights)
      : IncompleteRows(context, frame.centre(), frame.factor(), frame.diagonal(), rows, weights) {}
  /// The same for the frame whose point x is `centre` + `factor` · x in the data's units.
  IncompleteRows(Context& context, const Eigen::VectorXd& centre, const Eigen::MatrixXd& factor,
                 bool diagonal, const Eigen::Ref<const Eigen::MatrixXd>& rows,
                 const Eigen::Ref<const Eigen::VectorXd>& weights);

  /// The expected sums for a mixture in the frame, or in its leading columns. They add to those of
  /// complete rows under `terms_in`. The log-likelihood is that of the observed cells, in the
  /// frame's units.
  [[nodiscard]] MomentSums responsibilities(const GaussianMixture& mixture) const;

 private:
  struct Group {
    Pattern pattern;
    double total_weight = 0;
    /// The observed columns and the weights, if anything is observed.
    std::optional<DeviceRows> rows;
  };
  struct Totals;

  void add(const Group& group, const TermSet& terms, Totals& totals) const;
  void add_singles(Eigen::Index begin, Eigen::Index end, const TermBlocks& terms,
                   Totals& totals) const;

  Context* context_;
  /// From the frame to standardised columns, in which a pattern is a choice of coordinates.
  Eigen::MatrixXd factor_;
  bool diagonal_;
  std::vector<Group> groups_;
  /// The rows of rare patterns, one per column, with their weights as the last entry.
  Eigen::MatrixXd singles_;
};

/// `rows` with a seeded draw in each missing cell, from the conditional of the Gaussian that is
/// most likely given all observed cells. Draws keep to the rounding of their column. `weights` is
/// empty or has one positive entry per row. Of `options`, the seed and the column names count.
/// Throws InvalidArgument for a column without any value.
[[nodiscard]] Eigen::MatrixXd complete_rows(Context& context, const Eigen::MatrixXd& rows,
                                            const Eigen::VectorXd& weights,
                                            const FitOptions& options);
/// The same with draws from `guide`, which is in the data's units.
[[nodiscard]] Eigen::MatrixXd complete_rows_from(Context& context, const Eigen::MatrixXd& rows,
                                                 const GaussianMixture& guide,
                                                 const FitOptions& options);

}  // namespace credent
