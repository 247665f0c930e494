#include "host/core/dense.hpp"

#include <gtest/gtest.h>

#include <Eigen/Cholesky>
#include <limits>
#include <vector>

#include "tests/solve/draws.hpp"

namespace credent {
namespace {

using Eigen::MatrixXd;

/// Sums of up to 200 numbers of about one, in another order.
constexpr double reordered = 1e-12;

TEST(Dense, ProductsMatchPlainOnesAtAwkwardSizes) {
  Draws draws(1);
  for (const int rows : {0, 1, 16, 19, 141}) {
    for (const int columns : {1, 8, 11}) {
      for (const int depth : {0, 1, 37, 200}) {
        const MatrixXd a = draws.normals(rows, depth);
        const MatrixXd b = draws.normals(columns, depth);
        MatrixXd out = draws.normals(rows + 3, columns);
        MatrixXd expected = out;
        expected.middleRows(1, rows) -= a.lazyProduct(b.transpose());
        dense::add_product(out.middleRows(1, rows), -1, a, b.transpose());
        EXPECT_LT((out - expected).cwiseAbs().maxCoeff(), reordered);

        const MatrixXd stored_across = a.transpose();
        out.middleRows(1, rows) +=
            dense::product(stored_across.transpose(), MatrixXd(b.transpose()));
        expected.middleRows(1, rows) += a.lazyProduct(b.transpose());
        EXPECT_LT((out - expected).cwiseAbs().maxCoeff(), reordered);
      }
    }
  }
}

TEST(Dense, AddsChosenColumns) {
  Draws draws(2);
  const MatrixXd matrix = draws.normals(21, 9);
  const std::vector<Eigen::Index> chosen{8, 0, 3, 3, 5, 1};
  const Eigen::VectorXd weights = draws.normals(6, 1);
  Eigen::VectorXd sum = Eigen::VectorXd::Zero(21);
  dense::add_columns(sum, matrix, weights, chosen);
  EXPECT_LT((sum - matrix(Eigen::all, chosen).lazyProduct(weights)).norm(), reordered);
}

TEST(Dense, FactorisesSolvesAndInvertsFromTheLowerTriangle) {
  Draws draws(3);
  for (const int size : {1, 8, 9, 47, 150, 277}) {
    const MatrixXd root = draws.normals(size, 2 * size);
    const MatrixXd identity = MatrixXd::Identity(size, size);
    const MatrixXd matrix = root * root.transpose() / size + identity;
    const MatrixXd expected = matrix.llt().matrixL();
    MatrixXd factor = matrix;
    factor.triangularView<Eigen::StrictlyUpper>().setConstant(
        std::numeric_limits<double>::quiet_NaN());
    ASSERT_TRUE(dense::factorise(factor));
    EXPECT_LT((MatrixXd(factor.triangularView<Eigen::Lower>()) - expected).norm(), reordered);

    const MatrixXd rows = draws.normals(11, size);
    MatrixXd solved = rows;
    dense::solve_rows(factor, solved);
    EXPECT_LT((solved * expected.transpose() - rows).norm(), reordered);
    const Eigen::VectorXd b = rows.row(0);
    EXPECT_LT((expected * dense::forward_solve(factor, b) - b).norm(), reordered);
    EXPECT_LT((expected.transpose() * dense::back_solve(factor, b) - b).norm(), reordered);
    dense::invert_from_factor(factor);
    EXPECT_LT((factor * matrix - identity).norm(), reordered);
  }
}

TEST(Dense, RefusesAMatrixThatIsNotDefinite) {
  MatrixXd matrix = MatrixXd::Identity(30, 30);
  matrix(29, 3) = 1.5;
  EXPECT_FALSE(dense::factorise(matrix));
}

}  // namespace
}  // namespace credent
