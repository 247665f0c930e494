// Draws of missing cells and of outputs.

#include <cmath>
#include <limits>
#include <numbers>
#include <utility>
#include <vector>

#include "credent/mixture/conditional.hpp"
#include "host/mixture/checks.hpp"
#include "host/mixture/gated_terms.hpp"
#include "host/mixture/marginal_terms.hpp"
#include "host/mixture/model_terms.hpp"
#include "host/mixture/patterns.hpp"

namespace credent {
namespace {

Eigen::MatrixXd standard_normals(Context& context, Eigen::Index count, Eigen::Index d,
                                 const SampleOptions& options) {
  return sample(context,
                GaussianMixture::from_factors(Eigen::VectorXd::Zero(1), Eigen::MatrixXd::Zero(1, d),
                                              Eigen::MatrixXd::Identity(d, d)),
                count, options);
}

/// Rows and their draws. At first each cell of `result` is a standard normal number: a missing
/// cell's is its noise, and that of the first observed cell picks the component.
class Completion {
 public:
  Completion(Context& context, const ModelTerms& model,
             const Eigen::Ref<const Eigen::MatrixXd>& rows, const SampleOptions& options)
      : context_(context),
        model_(model),
        rows_(rows),
        result_(standard_normals(context, rows.rows(), rows.cols(), options)) {
    for_each_pattern(context, rows, [&](Pattern& pattern) {
      if (pattern.observed.empty()) {
        result_(pattern.rows, Eigen::all) = sample(context, model.joint(), pattern.rows.back() + 1,
                                                   options)(pattern.rows, Eigen::all);
        return;
      }
      if (is_rare(pattern, rows.cols())) pattern.rows = draw_singly(pattern);
      if (!pattern.rows.empty()) draw(pattern);
    });
  }

  [[nodiscard]] Eigen::MatrixXd take() { return std::move(result_); }

 private:
  /// Returns the rows that lie so far out that they need the kernel.
  std::vector<Eigen::Index> draw_singly(const Pattern& pattern) {
    context_.poll();
    SingleRow row(model_.blocks());
    TermSet one(1, model_.joint().dimension(), /*diagonal=*/false);
    std::vector<Eigen::Index> far;
    for (const Eigen::Index i : pattern.rows) {
      if (!(row.visit(rows_.row(i)) > -1e3)) {
        far.push_back(i);
        continue;
      }
      const auto shares = row.shares();
      const double target = level(pattern, i);
      int k = 0;
      double passed = 0;
      for (int next = 0; next < shares.size() && passed < target; passed += shares[next++]) {
        if (shares[next] > 0) k = next;
      }
      one.records() = model_.full().records().col(k);
      fill(pattern, i, k, MarginalTerms(one, pattern.observed), 0);
    }
    return far;
  }

  [[nodiscard]] double level(const Pattern& pattern, Eigen::Index i) const {
    return std::erfc(result_(i, pattern.observed[0]) / std::numbers::sqrt2) / 2;
  }

  /// Draws row i from component k, which is term `term` of `marginal`.
  void fill(const Pattern& pattern, Eigen::Index i, int k, const MarginalTerms& marginal,
            int term) {
    const auto mean = model_.joint().means().row(k);
    Eigen::Matrix<double, Eigen::Dynamic, 1, 0, max_dimension> offset(mean.size());
    for (const int j : marginal.dropped()) offset[j] = 0;
    for (const int j : pattern.observed) offset[j] = (result_(i, j) = rows_(i, j)) - mean[j];
    for (int m = 0; m < std::ssize(marginal.dropped()); ++m) {
      const int j = marginal.dropped()[m];
      offset[j] =
          marginal.slopes(term, m).dot(offset) + marginal.deviation(term, m) * result_(i, j);
      result_(i, j) = mean[j] + offset[j];
    }
  }

  void draw(const Pattern& pattern) {
    if (std::ssize(pattern.observed) == rows_.cols()) {
      result_(Piece(pattern.rows), Eigen::all) = cells_of(rows_, pattern.rows, pattern.observed);
      return;
    }
    const MarginalTerms marginal(model_.full(), pattern.observed);
    const GatedTerms terms(context_, marginal.terms(), marginal.terms().dimension());
    for_each_piece(context_, pattern.rows, marginal.terms().size(), [&](Piece piece, double* room) {
      Eigen::VectorXd levels(piece.size());
      for (Eigen::Index n = 0; n < levels.size(); ++n) levels[n] = level(pattern, piece[n]);
      const Eigen::VectorXd picks =
          terms.pick(cells_of(rows_, piece, pattern.observed), levels, room);
      for (Eigen::Index n = 0; n < picks.size(); ++n) {
        if (std::isnan(picks[n])) {
          result_.row(piece[n]) = rows_.row(piece[n]);
        } else {
          fill(pattern, piece[n], static_cast<int>(picks[n]), marginal, static_cast<int>(picks[n]));
        }
      }
    });
  }

  Context& context_;
  const ModelTerms& model_;
  const Eigen::Ref<const Eigen::MatrixXd>& rows_;
  Eigen::MatrixXd result_;
};

}  // namespace

Eigen::MatrixXd complete(Context& context, const GaussianMixture& mixture,
                         const Eigen::Ref<const Eigen::MatrixXd>& rows,
                         const SampleOptions& options) {
  return complete(context, ConditionalMixture(mixture, 0), rows, options);
}

Eigen::MatrixXd complete(Context& context, const ConditionalMixture& model,
                         const Eigen::Ref<const Eigen::MatrixXd>& rows,
                         const SampleOptions& options) {
  check_columns(rows, model.joint().dimension());
  return Completion(context, model.terms(), rows, options).take();
}

Eigen::MatrixXd sample(Context& context, const ConditionalMixture& model,
                       const Eigen::Ref<const Eigen::MatrixXd>& inputs,
                       const SampleOptions& options) {
  check_columns(inputs, model.inputs());
  Eigen::MatrixXd rows = Eigen::MatrixXd::Constant(inputs.rows(), model.joint().dimension(),
                                                   std::numeric_limits<double>::quiet_NaN());
  rows.leftCols(model.inputs()) = inputs;
  return complete(context, model, rows, options).rightCols(model.outputs());
}

}  // namespace credent
