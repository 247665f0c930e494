#include "host/mixture/term_blocks.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

#include "host/core/widest.hpp"
#include "kernels/args/common.hpp"

namespace credent {

TermBlocks::TermBlocks(const TermSet& full) : size_(full.size()), dimension_(full.dimension()) {
  const int fields = kernels::field_count(dimension_, false);
  fields_.resize(kernels::padded(size_, lanes) / lanes * fields);
  Field* field = fields_.data();
  for (int first = 0; first < size_; first += lanes) {
    for (int f = 0; f < fields; ++f, ++field) {
      for (int lane = 0; lane < lanes; ++lane) {
        field->values[lane] = full.records()(f, std::min(first + lane, size_ - 1));
      }
    }
  }
}

/// Its fields lie `TermBlocks::lanes` apart.
const double* SingleRow::record(int k) const {
  const std::size_t fields = kernels::field_count(terms_.dimension_, false);
  return &terms_.fields_[k / TermBlocks::lanes * fields].values[k % TermBlocks::lanes];
}

/// By modified Gram-Schmidt. A column of the factor is zero above its diagonal, and stays so.
template <class R>
void SingleRow::fit_terms(int first) {
  using V = typename R::Type;
  constexpr std::ptrdiff_t step = TermBlocks::lanes;
  const int d = terms_.dimension_;
  const auto count = static_cast<int>(missing_.size());
  const double* mean = record(first) + step;
  const double* factor = mean + d * step;

  alignas(64) V offset[max_dimension];
  alignas(64) V z[max_dimension];
  for (int i = 0; i < d; ++i) {
    offset[i] = std::isnan(cells_[i]) ? V{} : cells_[i] - R::at(mean + i * step);
    const double* row = factor + kernels::triangle(i) * step;
    V even = i % 2 == 0 ? R::at(row + i * step) * offset[i] : V{};
    V odd = {};
    for (int j = 0; j < i; j += 2) {
      even += R::at(row + j * step) * offset[j];
      odd += R::at(row + (j + 1) * step) * offset[j + 1];
    }
    z[i] = even + odd;
  }

  alignas(64) V inverses[max_dimension];
  const auto column = [&](int a) { return &R::at(columns_.data()->values.data()) + a * d; };
  // Takes the part along column a out of `target`, and notes its size as `entry` of the triangle.
  const auto remove = [&](int a, V* target, int entry) {
    const V* along = column(a);
    V part = {};
    for (int i = missing_[a]; i < d; ++i) part += along[i] * target[i];
    part *= inverses[a];
    for (int i = missing_[a]; i < d; ++i) target[i] -= part * along[i];
    if (with_expectations_) R::at(&fits_(first, count + entry)) = part;
  };
  for (int a = 0; a < count; ++a) {
    const int j = missing_[a];
    V* own = column(a);
    for (int i = j; i < d; ++i) own[i] = R::at(factor + (kernels::triangle(i) + j) * step);
    for (int b = 0; b < a; ++b) remove(b, own, kernels::triangle(a) + b);
    V length = {};
    for (int i = j; i < d; ++i) length += own[i] * own[i];
    R::at(&fits_(first, a)) = length;
    inverses[a] = 1 / length;
    remove(a, z, kernels::triangle(a) + a);
  }
  V term = R::at(record(first));
  for (int i = 0; i < d; ++i) term -= z[i] * z[i];
  R::at(&shares_[first]) = term;
}

double SingleRow::visit(const Cells& cells) {
  const int size = terms_.size_;
  missing_.clear();
  for (int j = terms_.dimension_ - 1; j >= 0; --j) {
    cells_[j] = cells[j];
    if (std::isnan(cells[j])) missing_.push_back(j);
  }
  const auto count = static_cast<int>(missing_.size());
  shares_.resize(kernels::padded(size, TermBlocks::lanes));
  fits_.resize(shares_.size(), count + (with_expectations_ ? kernels::triangle(count) : 0));
  columns_.resize(missing_.size() * terms_.dimension_);
  with_widest([&]<class R>(R) {
    for (int first = 0; first < size; first += R::lanes) fit_terms<R>(first);
  });

  double top = -std::numeric_limits<double>::infinity();
  for (int k = 0; k < size; ++k) {
    const auto lengths = fits_.row(k).head(count);
    const double product = lengths.prod();
    shares_[k] -= (std::isnormal(product) ? std::log2(product) : lengths.array().log2().sum()) / 2;
    top = std::max(top, shares_[k]);
  }
  constexpr double negligible = -60;
  auto terms = shares_.head(size);
  for (double& term : terms) term = term - top > negligible ? std::exp2(term - top) : 0;
  const double sum = terms.sum();
  terms *= 1 / sum;
  // The integral of 2^(−x²) is the root of this.
  constexpr double squared_unit = std::numbers::pi / std::numbers::ln2;
  return top * std::numbers::ln2 + std::log(sum) + count * std::log(squared_unit) / 2;
}

void SingleRow::expect(int k, Eigen::Ref<Eigen::VectorXd> offset, Eigen::MatrixXd& covariance) {
  const auto count = static_cast<int>(missing_.size());
  const double* mean = record(k) + TermBlocks::lanes;
  for (std::ptrdiff_t j = 0; j < terms_.dimension_; ++j) {
    offset[j] = cells_[j] - mean[j * TermBlocks::lanes];
  }
  for (const int j : missing_) offset[j] = 0;
  // The missing cells are this unit upper triangle times independent coefficients.
  inverse_.setIdentity(count, count);
  covariance.setZero(count, count);
  for (int a = 0; a < count; ++a) {
    const auto fit = fits_.row(k).segment(count + kernels::triangle(a), a + 1);
    for (int b = 0; b < a; ++b) {
      for (int i = 0; i <= b; ++i) inverse_(i, a) -= inverse_(i, b) * fit[b];
    }
    const double variance = 1 / (2 * std::numbers::ln2 * fits_(k, a));
    for (int b = 0; b <= a; ++b) {
      offset[missing_[b]] -= inverse_(b, a) * fit[a];
      for (int i = 0; i <= a; ++i) covariance(i, b) += variance * inverse_(b, a) * inverse_(i, a);
    }
  }
}

}  // namespace credent
