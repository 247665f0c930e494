#pragma once

// Algebra on the d × d matrices of one component, for loops that Eigen's run-time sizes would slow
// down tenfold. Matrices are dense and column-major. A size is an int, or a `Constant` that lets
// the compiler unroll.

#include <Eigen/Core>
#include <cmath>
#include <cstddef>
#include <type_traits>

#include "host/mixture/wide_matrix.hpp"

namespace credent::small {

template <int Size>
using Constant = std::integral_constant<int, Size>;

/// Calls `action` with `size`, as a `Constant` from one to four.
template <class Action>
auto with_size(int size, const Action& action) {
  if (size == 1) return action(Constant<1>{});
  if (size == 2) return action(Constant<2>{});
  if (size == 3) return action(Constant<3>{});
  if (size == 4) return action(Constant<4>{});
  return action(size);
}

/// `out` (rows × columns) = op(a) · op(b).
template <Transpose Which = Transpose::neither, class Rows, class Inner, class Columns>
void multiply(Rows rows, Inner inner, Columns columns, const double* a, const double* b,
              double* __restrict out) {
  if (rows >= wide::least_rows) return wide::multiply(Which, rows, inner, columns, a, b, out);
  for (std::ptrdiff_t j = 0; j < columns; ++j) {
    for (std::ptrdiff_t i = 0; i < rows; ++i) {
      double sum = 0;
      for (std::ptrdiff_t k = 0; k < inner; ++k) {
        sum += a[Which == Transpose::first ? i * inner + k : k * rows + i] *
               b[Which == Transpose::second ? k * columns + j : j * inner + k];
      }
      out[j * rows + i] = sum;
    }
  }
}

/// `out` = `factor` · `factor`ᵀ, for a lower triangular factor. It is symmetric to the bit.
template <class Size>
void gram(Size n, const double* factor, double* __restrict out) {
  if (n >= wide::least_rows) return wide::gram(n, factor, out);
  for (int j = 0; j < n; ++j) {
    for (int i = j; i < n; ++i) {
      double sum = 0;
      for (int k = 0; k <= j; ++k) sum += factor[k * n + i] * factor[k * n + j];
      out[j * n + i] = out[i * n + j] = sum;
    }
  }
}

/// Replaces a symmetric matrix by its lower Cholesky factor, which is not finite if there is none.
template <class Size>
void factorise(Size n, double* matrix) {
  if (n > 8) return wide::factorise(n, matrix);
  for (int j = 0; j < n; ++j) {
    double* column = matrix + j * n;
    for (int k = 0; k < j; ++k) {
      for (int i = j; i < n; ++i) column[i] -= matrix[k * n + i] * matrix[k * n + j];
      column[k] = 0;
    }
    column[j] = column[j] > 0 ? std::sqrt(column[j]) : std::nan("");
    const double scale = 1 / column[j];
    for (int i = j + 1; i < n; ++i) column[i] *= scale;
  }
}

/// Replaces `values` (n × columns) by `factor`⁻¹ · `values`, for a lower triangular factor.
template <class Size, class Columns>
void solve(Size n, Columns columns, const double* factor, double* __restrict values) {
  if (n > 8 && columns >= wide::least_rows) return wide::solve(n, columns, factor, values);
  for (int i = 0; i < n; ++i) {
    const double inverse = 1 / factor[i * n + i];
    for (std::ptrdiff_t j = 0; j < columns; ++j) {
      double value = values[j * n + i];
      for (int k = 0; k < i; ++k) value -= factor[k * n + i] * values[j * n + k];
      values[j * n + i] = value * inverse;
    }
  }
}

/// ln det of a triangular factor.
template <class Size>
double log_determinant(Size n, const double* factor) {
  double result = 0;
  for (int i = 0; i < n; i += 2) {
    result += std::log(factor[i * n + i] * (i + 1 < n ? factor[(i + 1) * n + i + 1] : 1));
  }
  return result;
}

// The same on values, for work outside inner loops.

[[nodiscard]] Eigen::MatrixXd times(const Eigen::MatrixXd& a, const Eigen::MatrixXd& b);
/// map · `symmetric` · mapᵀ.
[[nodiscard]] Eigen::MatrixXd congruent(const Eigen::MatrixXd& map,
                                        const Eigen::MatrixXd& symmetric);
/// The lower Cholesky factor, which is not finite if there is none.
[[nodiscard]] Eigen::MatrixXd lower_factor(Eigen::MatrixXd symmetric);
[[nodiscard]] Eigen::MatrixXd lower_inverse(const Eigen::MatrixXd& factor);

}  // namespace credent::small
