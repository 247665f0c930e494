#include "credent/mixture/conditional.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "credent/core/error.hpp"
#include "host/mixture/checks.hpp"
#include "host/mixture/gated_terms.hpp"
#include "host/mixture/marginal_terms.hpp"
#include "host/mixture/patterns.hpp"
#include "host/mixture/support.hpp"
#include "kernels/args/density.hpp"

namespace credent {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

constexpr double no_value = std::numeric_limits<double>::quiet_NaN();
/// Rows that stay in the caches of a CPU.
constexpr Index cached_rows = 4096;

/// The kernels saturate near the end of float64's range.
VectorXd without_overflow(const VectorXd& scores) {
  return (scores.array().abs() < 1e300).select(scores, no_value);
}

/// Fills in the complete `rows` that lie near the gates, as the difference of two log-densities in
/// float32, and returns the others.
std::vector<Index> score_near_rows(Context& context, const ConditionalMixture& model,
                                   const MatrixXd& points, const std::vector<Index>& rows,
                                   VectorXd& scores) {
  std::vector<int> inputs(model.inputs());
  std::iota(inputs.begin(), inputs.end(), 0);
  const GaussianMixture gates = model.joint().marginal(inputs);
  const VectorXd below =
      log_density(context, gates, points.leftCols(model.inputs()), Precision::float32);
  scores(rows) = log_density(context, model.joint(), points, Precision::float32) - below;
  // Each loses 1e-7 of its distance from the highest peak.
  constexpr double most_nats = 100;
  const double least = TermSet(gates).records().row(0).maxCoeff() * std::log(2) - most_nats;
  std::vector<Index> far;
  for (Index i = 0; i < below.size(); ++i) {
    if (!(below[i] > least)) far.push_back(rows[i]);
  }
  return far;
}

}  // namespace

ConditionalMixture::ConditionalMixture(const GaussianMixture& joint, int inputs)
    : joint_(support(joint)), inputs_(inputs) {
  if (inputs < 0 || inputs >= joint.dimension()) {
    throw InvalidArgument(fmt::format("a mixture of {} dimensions has 0 to {} inputs, not {}",
                                      joint.dimension(), joint.dimension() - 1, inputs));
  }
}

VectorXd log_density(Context& context, const ConditionalMixture& model,
                     const Eigen::Ref<const MatrixXd>& rows, Precision precision) {
  check_columns(rows, model.joint().dimension());
  if (model.inputs() == 0 && !rows.hasNaN()) {
    return without_overflow(log_density(context, model.joint(), rows, precision));
  }
  const TermSet full = full_terms(model.joint());
  VectorXd scores = VectorXd::Zero(rows.rows());
  for_each_pattern(context, rows, [&](Pattern& pattern) {
    const auto given = static_cast<int>(pattern.observed_before(model.inputs()).size());
    if (given == std::ssize(pattern.observed)) return;
    if (std::ssize(pattern.observed) == rows.cols()) {
      // The kernel of plain densities is faster.
      if (given == 0) {
        scores(pattern.rows) =
            log_density(context, model.joint(), rows(pattern.rows, Eigen::all), precision);
        return;
      }
      if (precision == Precision::float32) {
        pattern.rows =
            score_near_rows(context, model, rows(pattern.rows, Eigen::all), pattern.rows, scores);
      }
    }
    const GatedTerms terms(context, MarginalTerms(full, pattern.observed).terms(), given);
    for_each_piece(context, pattern.rows, cached_rows, [&](const std::vector<Index>& piece) {
      scores(piece) = terms.log_density(rows(piece, pattern.observed));
    });
  });
  return without_overflow(scores);
}

MatrixXd cumulative(Context& context, const ConditionalMixture& model,
                    const Eigen::Ref<const MatrixXd>& rows) {
  check_columns(rows, model.joint().dimension());
  const TermSet full = full_terms(model.joint());
  MatrixXd result = MatrixXd::Constant(rows.rows(), model.outputs(), no_value);
  for_each_pattern(context, rows, [&](const Pattern& pattern) {
    for (const int column : pattern.observed) {
      if (column < model.inputs()) continue;
      std::vector<int> kept = pattern.observed_before(model.inputs());
      kept.push_back(column);
      const GatedTerms terms(context, MarginalTerms(full, kept).terms(),
                             static_cast<int>(kept.size()) - 1);
      for_each_piece(context, pattern.rows, cached_rows, [&](const std::vector<Index>& piece) {
        result.col(column - model.inputs())(piece) =
            terms.line(rows(piece, kept)).col(kernels::line_below);
      });
    }
  });
  return result;
}

bool is_covered(double cumulative, double probability) {
  return std::abs(cumulative - 0.5) <= probability / 2;
}

VectorXd coverage(const MatrixXd& cumulative, const VectorXd& weights, double probability) {
  if (weights.size() > 0 && weights.size() != cumulative.rows()) {
    throw InvalidArgument(fmt::format("{} weights for {} rows", weights.size(), cumulative.rows()));
  }
  VectorXd shares(cumulative.cols());
  const auto weigh = [&](const auto& rows) {
    return weights.size() > 0 ? rows.select(weights, 0).sum() : static_cast<double>(rows.count());
  };
  for (Index j = 0; j < shares.size(); ++j) {
    const auto values = cumulative.col(j).array();
    const auto inside = [&](double value) { return is_covered(value, probability); };
    shares[j] = weigh(values.unaryExpr(inside)) / weigh(values.isFinite());
  }
  return shares;
}

}  // namespace credent
