// Each instruction set's algebra, against the textbook formulas in covariance form.

#include "host/filter/vectors/vector_steps.hpp"

#include <Eigen/Cholesky>
#include <cmath>
#include <memory>
#include <random>
#include <vector>

#include "host/core/loop_choice.hpp"
#include "tests/filter/linear_examples.hpp"

CREDENT_DECLARE_ALL_LOOPS(credent::vectors::Steps, filter_steps)

namespace credent::test {
namespace {

using Eigen::MatrixXd;

/// Entries are about 1, and the matrices' condition numbers stay below 1e4.
constexpr double algebra_tolerance = 1e-10;
/// Around the ends of registers, and of groups of them.
constexpr int awkward_sizes[] = {1, 2, 3, 7, 8, 9, 17, 33, 40, 64};

MatrixXd product_of(const MatrixXd& a, const MatrixXd& b) { return a.lazyProduct(b); }
MatrixXd squared(const MatrixXd& a) { return product_of(a, a.transpose()); }

/// The parameter is the number of lanes.
class VectorSteps : public testing::TestWithParam<int> {
 protected:
  void SetUp() override {
    if (GetParam() > widest_lanes()) GTEST_SKIP() << "this processor has no such registers";
  }
  MatrixXd dense(int rows, int columns) {
    return normal_matrix(random_, rows, columns) / std::sqrt(columns);
  }
  MatrixXd lower(int size) {
    MatrixXd matrix = dense(size, size).triangularView<Eigen::Lower>();
    matrix.diagonal().setOnes();
    return matrix;
  }

  const vectors::Steps& steps_ = CREDENT_LOOPS_OF(GetParam(), filter_steps);
  std::mt19937_64 random_{1};
};
INSTANTIATE_TEST_SUITE_P(, VectorSteps, testing::Values(8, 4, 2));

TEST_P(VectorSteps, MultiplyAndWiden) {
  using enum vectors::Right;
  for (const int rows : awkward_sizes) {
    for (const int n : awkward_sizes) {
      SCOPED_TRACE(testing::Message() << rows << " x " << n);
      const MatrixXd left = this->dense(rows, n);
      const MatrixXd right = this->lower(n);
      MatrixXd out(rows, n);
      steps_.multiply(rows, n, n, left.data(), right.data(), lower, out.data());
      EXPECT_LT(gap(out, product_of(left, right)), algebra_tolerance);
      steps_.multiply(rows, n, n, left.data(), right.data(), lower_transposed, out.data());
      EXPECT_LT(gap(out, product_of(left, right.transpose())), algebra_tolerance);
      steps_.multiply(rows, n, 1, left.data(), right.data(), dense, out.data());
      EXPECT_LT(gap(out.col(0), product_of(left, right.col(0))), algebra_tolerance);

      MatrixXd factor = this->lower(rows);
      factor.col(rows / 2).setZero();
      const MatrixXd sum = squared(factor) + squared(left);
      steps_.widen(rows, n, left.data(), factor.data(), factor.data());
      EXPECT_LT(gap(squared(factor), sum), algebra_tolerance);
      EXPECT_TRUE(factor.isLowerTriangular(0));
    }
  }
}

TEST_P(VectorSteps, ConditionOnTheOutputsThatArePresent) {
  const auto given = std::make_unique<vectors::Conditioned>();
  for (const int n : awkward_sizes) {
    for (const int m : awkward_sizes) {
      SCOPED_TRACE(testing::Message() << n << " states, " << m << " outputs");
      const MatrixXd factor = lower(n);
      const MatrixXd spread = dense(m, n);
      const MatrixXd noise = lower(m);
      MatrixXd values = with_gaps(random_, m, 1);
      values(m - 1) = 1;
      std::vector<int> present;
      for (int i = 0; i < m; ++i) {
        if (!std::isnan(values(i))) present.push_back(i);
      }
      const MatrixXd all = squared(spread) + squared(noise);
      const Eigen::LLT<MatrixXd> solver(MatrixXd(all(present, present)));
      const MatrixXd cross = product_of(spread(present, Eigen::all), factor.transpose());
      const MatrixXd gain = solver.solve(cross).transpose();
      const MatrixXd residual = values(present, Eigen::all);

      steps_.condition({n, m, factor.data(), spread.data(), noise.data(), values.data(), true},
                       *given);
      EXPECT_NEAR(given->variances[m - 1], all(m - 1, m - 1), algebra_tolerance);
      MatrixXd shift(n, 1);
      EXPECT_NEAR(steps_.correct(*given, values.data(), shift.data()),
                  product_of(residual.transpose(), solver.solve(residual))(0), algebra_tolerance);
      EXPECT_LT(gap(shift, product_of(gain, residual)), algebra_tolerance);
      MatrixXd posterior(n, n);
      steps_.posterior(*given, posterior.data());
      EXPECT_LT(gap(squared(posterior), squared(factor) - product_of(gain, cross)),
                algebra_tolerance);
      EXPECT_TRUE(posterior.isLowerTriangular(0));
      MatrixXd to_shift(n, m);
      steps_.gain(*given, to_shift.data(), nullptr);
      EXPECT_LT(gap(to_shift(Eigen::all, present), gain), algebra_tolerance);
    }
  }
}

TEST_P(VectorSteps, DrawOneSequenceOfStandardNormalNumbers) {
  constexpr int count = 1 << 14;
  Eigen::VectorXd whole(count);
  Eigen::VectorXd part(64);
  steps_.normals(5, 0, count, whole.data());
  vectors::steps().normals(5, 96, 64, part.data());
  EXPECT_LT(gap(part, whole.segment(96, 64)), 1e-13);
  // Four standard errors.
  const double error = 4 / std::sqrt(count);
  EXPECT_NEAR(whole.mean(), 0, error);
  EXPECT_NEAR(whole.squaredNorm() / count, 1, std::sqrt(2) * error);
  for (const int lag : {1, 8, 16, 32}) {
    EXPECT_NEAR(whole.head(count - lag).dot(whole.tail(count - lag)) / count, 0, error);
  }
}

}  // namespace
}  // namespace credent::test
