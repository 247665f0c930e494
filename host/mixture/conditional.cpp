#include "credent/mixture/conditional.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <memory>
#include <optional>

#include "credent/core/error.hpp"
#include "host/mixture/checks.hpp"
#include "host/mixture/gated_terms.hpp"
#include "host/mixture/marginal_terms.hpp"
#include "host/mixture/model_terms.hpp"
#include "host/mixture/output_line.hpp"
#include "host/mixture/patterns.hpp"
#include "host/mixture/support.hpp"

namespace credent {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

constexpr double no_value = std::numeric_limits<double>::quiet_NaN();

/// The kernels saturate near the end of float64's range.
VectorXd without_overflow(const VectorXd& scores) {
  return (scores.array().abs() < 1e300).select(scores, no_value);
}

/// Fills in the complete `rows` that lie near the gates, as the difference of two log-densities in
/// float32, and returns the others.
std::vector<Index> score_near_rows(Context& context, const ConditionalMixture& model,
                                   const MatrixXd& points, const std::vector<Index>& rows,
                                   VectorXd& scores) {
  const MappedTerms& gates = model.terms().float32_gates();
  const VectorXd below = gates.log_density(context, points.leftCols(model.inputs()));
  scores(Piece(rows)) =
      model.terms().mapped(Precision::float32).log_density(context, points) - below;
  // Each loses 1e-7 of its distance from the highest peak.
  constexpr double most_nats = 100;
  const double least =
      gates.terms().records().row(0).maxCoeff() * std::log(2) + gates.log_jacobian() - most_nats;
  std::vector<Index> far;
  for (Index i = 0; i < below.size(); ++i) {
    if (!(below[i] > least)) far.push_back(rows[i]);
  }
  return far;
}

/// The same for rows of a rare pattern, in float64.
std::vector<Index> score_single_rows(const ConditionalMixture& model,
                                     const Eigen::Ref<const MatrixXd>& table,
                                     const std::vector<Index>& rows, VectorXd& scores) {
  constexpr double far_below = -1e3;
  SingleRow joint(model.terms().blocks());
  std::optional<SingleRow> gates;
  if (model.inputs() > 0) gates.emplace(model.terms().gate_blocks());
  std::vector<Index> far;
  for (const Index i : rows) {
    const double below = gates ? gates->visit(table.row(i)) : 0;
    scores[i] = joint.visit(table.row(i)) - below;
    if (!(below > far_below && std::isfinite(scores[i]))) far.push_back(i);
  }
  return far;
}

void score_complete_rows(Context& context, const ConditionalMixture& model,
                         const Eigen::Ref<const MatrixXd>& table, Pattern& pattern,
                         Precision precision, VectorXd& scores) {
  if (model.inputs() == 0) {
    scores(Piece(pattern.rows)) = model.terms().mapped(precision).log_density(
        context, cells_of(table, pattern.rows, pattern.observed));
    return;
  }
  if (precision == Precision::float32) {
    pattern.rows = score_near_rows(context, model, cells_of(table, pattern.rows, pattern.observed),
                                   pattern.rows, scores);
    if (pattern.rows.empty()) return;
  }
  const MappedTerms& mapped = model.terms().mapped(Precision::float64);
  const GatedTerms terms(context, mapped.terms(), model.inputs());
  const double jacobian = mapped.log_jacobian(model.inputs());
  for_each_piece(context, pattern.rows, 0, [&](Piece piece, double* /*room*/) {
    scores(piece) =
        terms.log_density(mapped.enter(cells_of(table, piece, pattern.observed))).array() +
        jacobian;
  });
}

}  // namespace

ConditionalMixture::ConditionalMixture(const GaussianMixture& joint, int inputs)
    : terms_(std::make_shared<ModelTerms>(support(joint), inputs)),
      joint_(&terms_->joint()),
      inputs_(inputs) {
  if (inputs < 0 || inputs >= joint.dimension()) {
    throw InvalidArgument(fmt::format("a mixture of {} dimensions has 0 to {} inputs, not {}",
                                      joint.dimension(), joint.dimension() - 1, inputs));
  }
}

VectorXd log_density(Context& context, const ConditionalMixture& model,
                     const Eigen::Ref<const MatrixXd>& rows, Precision precision) {
  check_columns(rows, model.joint().dimension());
  if (model.inputs() == 0 && std::isfinite((rows * 0).sum())) {
    return without_overflow(model.terms().mapped(precision).log_density(context, rows));
  }
  VectorXd scores = VectorXd::Zero(rows.rows());
  for_each_pattern(context, rows, [&](Pattern& pattern) {
    const auto given = static_cast<int>(pattern.observed_before(model.inputs()).size());
    if (given == std::ssize(pattern.observed)) return;
    if (std::ssize(pattern.observed) == rows.cols()) {
      return score_complete_rows(context, model, rows, pattern, precision, scores);
    }
    if (is_rare(pattern, rows.cols())) {
      context.poll();
      pattern.rows = score_single_rows(model, rows, pattern.rows, scores);
      if (pattern.rows.empty()) return;
    }
    const GatedTerms terms(context, MarginalTerms(model.terms().full(), pattern.observed).terms(),
                           given);
    for_each_piece(context, pattern.rows, 0, [&](Piece piece, double* /*room*/) {
      scores(piece) = terms.log_density(cells_of(rows, piece, pattern.observed));
    });
  });
  return without_overflow(scores);
}

MatrixXd cumulative(Context& context, const ConditionalMixture& model,
                    const Eigen::Ref<const MatrixXd>& rows) {
  check_columns(rows, model.joint().dimension());
  const TermSet& full = model.terms().full();
  MatrixXd result = MatrixXd::Constant(rows.rows(), model.outputs(), no_value);
  for_each_pattern(context, rows, [&](const Pattern& pattern) {
    for (const int column : pattern.observed) {
      if (column < model.inputs()) continue;
      const std::vector<int> inputs = pattern.observed_before(model.inputs());
      std::vector<int> kept = inputs;
      kept.push_back(column);
      const GatedTerms terms(context, MarginalTerms(full, kept).terms(),
                             static_cast<int>(inputs.size()));
      for_each_piece(context, pattern.rows, full.size(), [&](Piece piece, double* room) {
        result.col(column - model.inputs())(piece) =
            OutputLine(terms, cells_of(rows, piece, inputs), room)
                .cumulative(rows.col(column)(piece));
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
