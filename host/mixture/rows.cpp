#include "credent/mixture/rows.hpp"

#include <cmath>
#include <limits>
#include <numbers>

#include "host/mixture/checks.hpp"
#include "host/mixture/device_rows.hpp"
#include "host/mixture/marginal_terms.hpp"
#include "host/mixture/patterns.hpp"

namespace credent {
namespace {

/// The base-2 logarithm of a sum of powers of two.
class RunningLog2 {
 public:
  void add(double exponent) {
    constexpr double below_rounding = -60;
    const double gap = exponent - top_;
    if (gap > 0) {
      sum_ = gap > -below_rounding ? 1 : 1 + sum_ * std::exp2(-gap);
      top_ = exponent;
    } else if (gap > below_rounding) {
      sum_ += std::exp2(gap);
    }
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
      records_(full_terms(model.joint()).records()),
      gate_peaks_(Eigen::VectorXd::Zero(records_.cols())) {
  if (inputs_ > 0) gate_peaks_ = TermSet(model.joint().leading(inputs_)).records().row(0);
}

std::optional<double> RowScorer::log_density(std::span<const double> row) const {
  if (std::ssize(row) != dimension_) return std::nullopt;
  RunningLog2 joint;
  RunningLog2 gates;
  double offset[max_dimension];
  for (Eigen::Index k = 0; k < records_.cols(); ++k) {
    const double* record = records_.col(k).data();
    const double* factor = record + 1 + dimension_;
    double squares = 0;
    for (int i = 0; i < dimension_; ++i) {
      offset[i] = row[i] - record[1 + i];
      double z = 0;
      for (int j = 0; j <= i; ++j) z += *factor++ * offset[j];
      squares += z * z;
      if (i + 1 == inputs_) gates.add(gate_peaks_[k] - squares);
    }
    joint.add(record[0] - squares);
  }
  // The difference of the two sums loses digits in proportion to their size.
  constexpr double far = 1e3;
  const double below = inputs_ > 0 ? gates.value() : 0;
  const double result = (joint.value() - below) * std::numbers::ln2;
  if (below > -far && std::abs(result) < 1e100) return result;
  return std::nullopt;
}

std::vector<int> likeliest_components(Context& context, const GaussianMixture& mixture,
                                      const Eigen::Ref<const Eigen::MatrixXd>& rows) {
  check_columns(rows, mixture.dimension());
  int heaviest = 0;
  mixture.log_weights().maxCoeff(&heaviest);
  std::vector<int> components(rows.rows(), heaviest);
  for_each_pattern(context, rows, [&](const Pattern& pattern) {
    if (pattern.observed.empty()) return;
    const DeviceRows known(context, rows(pattern.rows, pattern.observed), Eigen::VectorXd(),
                           Precision::float64);
    const BestTerms best = known.best_terms(TermSet(mixture.marginal(pattern.observed)));
    for (std::size_t i = 0; i < pattern.rows.size(); ++i) {
      components[pattern.rows[i]] = best.index[i];
    }
  });
  return components;
}

}  // namespace credent
