#include "credent/mixture/rows.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <numeric>

#include "host/mixture/checks.hpp"
#include "host/mixture/device_rows.hpp"
#include "host/mixture/gated_terms.hpp"
#include "host/mixture/marginal_terms.hpp"
#include "host/mixture/model_terms.hpp"
#include "host/mixture/patterns.hpp"

namespace credent {
namespace {

/// A row whose gates lie this many powers of two down would lose digits.
constexpr double far_below = -1e3;

/// A sum of powers of two, held relative to the largest.
class RunningLog2 {
 public:
  /// Returns the new term's share of the sum so far.
  double add(double exponent) {
    constexpr double below_rounding = -60;
    const double gap = exponent - top_;
    if (!(gap > below_rounding)) return 0;
    const double term = gap > 0 ? 1 : std::exp2(gap);
    if (gap > 0) {
      sum_ = gap > -below_rounding ? 0 : sum_ * std::exp2(-gap);
      top_ = exponent;
    }
    return term / (sum_ += term);
  }
  [[nodiscard]] double value() const { return top_ + std::log2(sum_); }

 private:
  double top_ = -std::numeric_limits<double>::infinity();
  double sum_ = 0;
};

}  // namespace

RowScorer::RowScorer(const ConditionalMixture& model)
    : inputs_(model.inputs()),
      dimension_(model.joint().dimension()),
      records_(model.terms().full().records()),
      gate_peaks_(Eigen::VectorXd::Zero(records_.cols())) {
  if (inputs_ > 0) gate_peaks_ = TermSet(model.joint().leading(inputs_)).records().row(0);
}

inline double RowScorer::squares(Eigen::Index k, std::span<const double> row, int first,
                                 double* offset) const {
  const double* record = records_.col(k).data();
  const double* factor = record + 1 + dimension_ + kernels::triangle(first);
  double sum = 0;
  for (int i = first; i < std::ssize(row); ++i) {
    offset[i] = row[i] - record[1 + i];
    double z = 0;
    for (int j = 0; j <= i; ++j) z += *factor++ * offset[j];
    sum += z * z;
  }
  return sum;
}

std::optional<double> RowScorer::log_density(std::span<const double> row) const {
  if (std::ssize(row) != dimension_) return std::nullopt;
  RunningLog2 joint;
  RunningLog2 gates;
  double offset[max_dimension];
  for (Eigen::Index k = 0; k < records_.cols(); ++k) {
    const double of_inputs = squares(k, row.first(inputs_), 0, offset);
    if (inputs_ > 0) gates.add(gate_peaks_[k] - of_inputs);
    joint.add(records_(0, k) - of_inputs - squares(k, row, inputs_, offset));
  }
  const double below = inputs_ > 0 ? gates.value() : 0;
  const double result = (joint.value() - below) * std::numbers::ln2;
  if (below > far_below && std::abs(result) < 1e100) return result;
  return std::nullopt;
}

bool RowScorer::predict(std::span<const double> inputs, std::span<double> means) const {
  if (std::ssize(inputs) != inputs_ || std::ssize(means) != dimension_ - inputs_) return false;
  std::ranges::fill(means, 0);
  RunningLog2 gates;
  double offset[max_dimension];
  for (Eigen::Index k = 0; k < records_.cols(); ++k) {
    const double share = gates.add(gate_peaks_[k] - squares(k, inputs, 0, offset));
    // Each output lies where its row of the inverse factor gives zero.
    for (int i = inputs_; share > 0 && i < dimension_; ++i) {
      const double* factor = &records_(1 + dimension_ + kernels::triangle(i), k);
      offset[i] = -std::inner_product(factor, factor + i, offset, 0.0) / factor[i];
      double& mean = means[i - inputs_];
      mean += share * (records_(1 + i, k) + offset[i] - mean);
    }
  }
  return inputs_ > 0 && gates.value() > far_below;
}

std::vector<int> likeliest_components(Context& context, const GaussianMixture& mixture,
                                      const Eigen::Ref<const Eigen::MatrixXd>& rows) {
  check_columns(rows, mixture.dimension());
  int heaviest = 0;
  mixture.log_weights().maxCoeff(&heaviest);
  std::vector<int> components(rows.rows(), heaviest);
  const ModelTerms model(mixture, 0);
  for_each_pattern(context, rows, [&](const Pattern& pattern) {
    if (pattern.observed.empty()) return;
    if (is_rare(pattern, rows.cols())) {
      context.poll();
      SingleRow row(model.blocks());
      for (const Eigen::Index i : pattern.rows) {
        if (std::isfinite(row.visit(rows.row(i)))) row.shares().maxCoeff(&components[i]);
      }
      return;
    }
    const MarginalTerms marginal(model.full(), pattern.observed);
    for_each_piece(context, pattern.rows, 0, [&](Piece piece, double* /*room*/) {
      const DeviceRows known(context, cells_of(rows, piece, pattern.observed), Eigen::VectorXd(),
                             Precision::float64);
      const std::vector<int> best = known.best_terms(marginal.terms()).index;
      for (std::size_t i = 0; i < piece.size(); ++i) components[piece[i]] = best[i];
    });
  });
  return components;
}

}  // namespace credent
