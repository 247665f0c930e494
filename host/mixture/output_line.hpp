#pragma once

#include <Eigen/Core>
#include <vector>

#include "host/mixture/gated_terms.hpp"
#include "kernels/args/density.hpp"

namespace credent {

/// The distribution of one output at some rows of inputs. Each step of a search is one launch for
/// all rows that have not yet converged.
class OutputLine {
 public:
  /// The output is the last dimension of `terms`, and `inputs` has the others. `room` is that of
  /// `for_each_piece`, and is in use while this lives.
  OutputLine(const GatedTerms& terms, const Eigen::MatrixXd& inputs, double* room);

  [[nodiscard]] const Eigen::VectorXd& mean() const { return mean_; }
  [[nodiscard]] const Eigen::VectorXd& deviation() const { return deviation_; }
  /// The probability below one value at each row.
  [[nodiscard]] Eigen::VectorXd cumulative(const Eigen::VectorXd& values) const;
  /// A column for each probability.
  [[nodiscard]] Eigen::MatrixXd quantiles(const std::vector<double>& probabilities) const;
  /// As `Prediction::modes`.
  [[nodiscard]] Eigen::MatrixXd modes(int count) const;

 private:
  /// A root of one row's function lies between `low` and `high`, and `at` is the next guess.
  struct Search {
    Eigen::Index row;
    double low;
    double high;
    double at;
    /// The density at the last guess.
    double density = 0;
    /// Which of the quantiles it is.
    int target = 0;
  };

  /// The fields of `kernels::SliceValues`, with a column for each guess.
  [[nodiscard]] Eigen::Matrix4Xd evaluate(const std::vector<Search>& searches) const;
  template <class Step>
  [[nodiscard]] std::vector<Search> solve(std::vector<Search> searches, const Step& step) const;
  [[nodiscard]] std::vector<Search> bracket_modes() const;

  Context* context_;
  kernels::Buffer<double> fields_;
  kernels::Slice<double> slice_;
  Eigen::VectorXd mean_;
  Eigen::VectorXd deviation_;
  Eigen::VectorXd sharpness_;
};

}  // namespace credent
