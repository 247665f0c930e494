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
  /// The output is the last dimension of `terms`, and `inputs` has the others.
  OutputLine(Context& context, const TermSet& terms, Eigen::MatrixXd inputs);

  [[nodiscard]] const Eigen::VectorXd& mean() const { return mean_; }
  [[nodiscard]] const Eigen::VectorXd& deviation() const { return deviation_; }
  [[nodiscard]] Eigen::VectorXd quantile(double probability) const;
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
  };

  /// The fields of `kernels::ConditionalLine` at each guess.
  [[nodiscard]] Eigen::MatrixXd evaluate(const std::vector<Search>& searches) const;
  template <class Step>
  [[nodiscard]] std::vector<Search> solve(std::vector<Search> searches, const Step& step) const;
  [[nodiscard]] std::vector<Search> bracket_modes() const;

  GatedTerms terms_;
  Eigen::MatrixXd inputs_;
  Eigen::VectorXd mean_;
  Eigen::VectorXd deviation_;
};

}  // namespace credent
