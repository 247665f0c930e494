#include "host/mixture/small_matrix.hpp"

#include <gtest/gtest.h>

#include <cmath>

#include "tests/mixture/examples.hpp"

namespace credent::test {
namespace {

using Eigen::MatrixXd;
using small::Transpose;

/// Of sums over up to 70 products, on well-conditioned matrices.
constexpr double dense_rounding = 1e-13;
/// Each way in which registers and their tiles can fail to fit.
constexpr int awkward_sizes[] = {1, 3, 4, 5, 7, 8, 9, 13, 22, 40};

MatrixXd any_matrix(int rows, int columns) {
  return MatrixXd::NullaryExpr(
      rows, columns, [](auto i, auto j) { return std::sin(1.0 + i * i + 7 * j * (i + j)); });
}

MatrixXd any_factor(int n) { return random_mixture(n, 1, n).covariance_factor(0); }

TEST(SmallMatrix, MultipliesAnyShapeEitherWayRound) {
  for (const int rows : {2, 5, 8, 13, 66, 70}) {
    for (const int columns : awkward_sizes) {
      const MatrixXd a = any_matrix(rows, 6);
      const MatrixXd b = any_matrix(6, columns);
      const MatrixXd a_turned = a.transpose();
      const MatrixXd b_turned = b.transpose();
      MatrixXd first(rows, columns);
      MatrixXd second(rows, columns);
      small::multiply<Transpose::first>(rows, 6, columns, a_turned.data(), b.data(), first.data());
      small::multiply<Transpose::second>(rows, 6, columns, a.data(), b_turned.data(),
                                         second.data());
      for (const MatrixXd& product : {small::times(a, b), first, second}) {
        EXPECT_TRUE(product.isApprox(a.lazyProduct(b), dense_rounding)) << rows << " " << columns;
      }
    }
  }
}

TEST(SmallMatrix, SquaresFactorisesAndInverts) {
  for (const int n : awkward_sizes) {
    const MatrixXd factor = any_factor(n);
    MatrixXd square(n, n);
    small::gram(n, factor.data(), square.data());
    EXPECT_TRUE(square.isApprox(factor.lazyProduct(factor.transpose()), dense_rounding)) << n;
    EXPECT_EQ(square, square.transpose());
    EXPECT_TRUE(small::lower_factor(square).isApprox(factor, dense_rounding)) << n;
    EXPECT_TRUE(small::lower_inverse(factor).lazyProduct(factor).isIdentity(dense_rounding)) << n;
    square(n / 2, n / 2) = 0;
    EXPECT_FALSE(small::lower_factor(square).allFinite());
  }
}

TEST(SmallMatrix, TriangularisesWithoutChangingTheSquare) {
  for (const int rows : awkward_sizes) {
    const MatrixXd original = any_matrix(rows, rows + 3);
    MatrixXd matrix = original;
    small::wide::triangularise(rows, rows + 3, matrix.data());
    const MatrixXd factor = matrix.leftCols(rows);
    EXPECT_TRUE(factor.isLowerTriangular(0) && factor.diagonal().minCoeff() > 0);
    EXPECT_TRUE(factor.lazyProduct(factor.transpose())
                    .isApprox(original.lazyProduct(original.transpose()), dense_rounding));
  }
}

}  // namespace
}  // namespace credent::test
