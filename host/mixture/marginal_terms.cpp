#include "host/mixture/marginal_terms.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "kernels/args/common.hpp"

namespace credent {
namespace {

/// Rotates column `j` of a packed lower triangle out of the rows below row j, which stay
/// triangular, and into `carry`, which starts as row j. That leaves |A x|² as it was.
void rotate_out(double* triangle, int j, Eigen::Ref<Eigen::VectorXd> carry) {
  carry.setZero();
  std::copy_n(triangle + kernels::triangle(j), j + 1, carry.data());
  for (int i = j + 1; i < carry.size(); ++i) {
    double* row = triangle + kernels::triangle(i);
    if (row[j] == 0) continue;
    const double tangent = row[j] / carry[j];
    const double cosine = 1 / std::sqrt(1 + tangent * tangent);
    const double sine = tangent * cosine;
    for (int c = 0; c <= i; ++c) {
      const double own = row[c];
      row[c] = cosine * own - sine * carry[c];
      carry[c] = cosine * carry[c] + sine * own;
    }
    row[j] = 0;
  }
}

}  // namespace

TermSet full_terms(const GaussianMixture& mixture) {
  TermSet terms(mixture.size(), mixture.dimension(), /*diagonal=*/false);
  for (int k = 0; k < mixture.size(); ++k) {
    terms.set(k, mixture.log_weights()[k], mixture.means().row(k).transpose(),
              mixture.covariance_factor(k));
  }
  return terms;
}

MarginalTerms::MarginalTerms(const TermSet& full, const std::vector<int>& kept) : full_(&full) {
  const int d = full.dimension();
  if (std::ssize(kept) == d) return;
  TermSet& terms = terms_.emplace(full.size(), static_cast<int>(kept.size()), /*diagonal=*/false);
  for (int j = d - 1; j >= 0; --j) {
    if (!std::ranges::binary_search(kept, j)) dropped_.push_back(j);
  }
  const auto count = std::ssize(dropped_);
  regressions_.resize(1 + d, full.size() * count);

  const double deviation_per_width = std::sqrt(std::numbers::log2e / 2);
  const double root_two_pi = std::sqrt(2 * std::numbers::pi);
  std::vector<double> record(full.records().rows());
  for (int k = 0; k < full.size(); ++k) {
    std::copy_n(full.records().col(k).data(), record.size(), record.data());
    double* triangle = record.data() + 1 + d;
    for (auto m = count - 1; m >= 0; --m) {
      auto regression = regressions_.col(k * count + m);
      rotate_out(triangle, dropped_[m], regression.tail(d));
      const double width = 1 / std::exchange(regression[1 + dropped_[m]], 0);
      regression.tail(d) *= -width;
      regression[0] = deviation_per_width * width;
      record[0] += std::log2(root_two_pi * regression[0]);
    }
    double* field = terms.records().col(k).data();
    *field++ = record[0];
    for (const int i : kept) *field++ = record[1 + i];
    for (std::size_t i = 0; i < kept.size(); ++i) {
      for (std::size_t j = 0; j <= i; ++j)
        *field++ = triangle[kernels::triangle(kept[i]) + kept[j]];
    }
  }
}

}  // namespace credent
