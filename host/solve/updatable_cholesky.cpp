#include "host/solve/updatable_cholesky.hpp"

#include <algorithm>
#include <cmath>

#include "host/core/dense.hpp"
#include "host/core/widest.hpp"

namespace credent {

void UpdatableCholesky::forward_solve_rows(Eigen::MatrixXd& rows) const {
  dense::solve_rows(factor(), rows);
}

Eigen::VectorXd UpdatableCholesky::forward_solve(const Eigen::VectorXd& b) const {
  return dense::forward_solve(factor(), b);
}

Eigen::VectorXd UpdatableCholesky::back_solve(const Eigen::VectorXd& b) const {
  return dense::back_solve(factor(), b);
}

void UpdatableCholesky::append(const Eigen::MatrixXd& rows) {
  lower_.block(size_, 0, rows.rows(), rows.cols()) = rows;
  size_ += rows.rows();
}

void UpdatableCholesky::remove(Eigen::Index position, Eigen::Matrix2Xd& solved) {
  for (Eigen::Index column = 0; column <= position; ++column) {
    double* const values = lower_.col(column).data();
    std::copy(values + position + 1, values + size_, values + position);
  }
  --size_;
  // Without that row, each later column has one entry above the diagonal. The column on the left
  // has already moved up; the one on the right moves as the two are rotated.
  with_widest([&](auto) {
    const Eigen::Index size = size_;
    for (Eigen::Index column = position; column < size; ++column) {
      double* __restrict const left = lower_.col(column).data();
      double* __restrict const right = lower_.col(column + 1).data();
      const double radius =
          std::sqrt(left[column] * left[column] + right[column + 1] * right[column + 1]);
      const double cosine = left[column] / radius;
      const double sine = right[column + 1] / radius;
      const auto rotate = [&](double a, double b, double& first, double& second) {
        first = cosine * a + sine * b;
        second = cosine * b - sine * a;
      };
#pragma GCC ivdep
      for (Eigen::Index row = column; row < size; ++row) {
        rotate(left[row], right[row + 1], left[row], right[row]);
      }
      for (const int row : {0, 1}) {
        double* pair = &solved(row, column);
        rotate(pair[0], pair[2], pair[0], pair[2]);
      }
    }
  });
  solved.conservativeResize(Eigen::NoChange, size_);
}

}  // namespace credent
