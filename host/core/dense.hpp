#pragma once

// Products and factorisations of matrices with tens to thousands of rows. Eigen's own are held to
// the baseline instruction set, and take five times as long as these with AVX-512.

#include <Eigen/Core>
#include <span>

namespace credent::dense {

/// A matrix in memory, a block of one, or the transpose of either.
struct Operand {
  template <class Stored>
  Operand(const Stored& matrix)  // NOLINT(google-explicit-constructor)
      : data(matrix.data()),
        rows(matrix.rows()),
        columns(matrix.cols()),
        row_stride(matrix.rowStride()),
        column_stride(matrix.colStride()) {}

  [[nodiscard]] double operator()(Eigen::Index row, Eigen::Index column) const {
    return data[row * row_stride + column * column_stride];
  }

  const double* data;
  Eigen::Index rows;
  Eigen::Index columns;
  Eigen::Index row_stride;
  Eigen::Index column_stride;
};

using Input = const Eigen::Ref<const Eigen::MatrixXd>&;

/// `out` += `scale` · `a` `b`.
void add_product(Eigen::Ref<Eigen::MatrixXd> out, double scale, const Operand& a, const Operand& b);
[[nodiscard]] Eigen::MatrixXd product(const Operand& a, const Operand& b);
/// `out` += `scale` · `a` `a`ᵀ in the lower triangle. Entries above it may change too.
void add_square(Eigen::Ref<Eigen::MatrixXd> out, double scale, const Operand& a);
/// `out` += Σ `weights`[i] · column `chosen`[i] of `matrix`; without `chosen`, column i.
void add_columns(Eigen::Ref<Eigen::VectorXd> out, Input matrix,
                 const Eigen::Ref<const Eigen::VectorXd>& weights,
                 std::span<const Eigen::Index> chosen = {});

/// Replaces the lower triangle by its Cholesky factor, and may change the upper one. False unless
/// the matrix is positive definite.
[[nodiscard]] bool factorise(Eigen::Ref<Eigen::MatrixXd> matrix);

// These read only the lower triangle L of `factor`.

/// Replaces each row bᵀ of `rows` by (L⁻¹b)ᵀ.
void solve_rows(Input factor, Eigen::Ref<Eigen::MatrixXd> rows);
/// L⁻¹b.
[[nodiscard]] Eigen::VectorXd forward_solve(Input factor, Eigen::VectorXd b);
/// L⁻ᵀb.
[[nodiscard]] Eigen::VectorXd back_solve(Input factor, Eigen::VectorXd b);
/// Replaces the whole of `factor` by (L Lᵀ)⁻¹.
void invert_from_factor(Eigen::MatrixXd& factor);
/// Copies the lower triangle over the upper one.
void mirror(Eigen::Ref<Eigen::MatrixXd> matrix);

}  // namespace credent::dense
