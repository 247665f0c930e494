#include "host/mixture/small_matrix.hpp"

namespace credent::small {

Eigen::MatrixXd times(const Eigen::MatrixXd& a, const Eigen::MatrixXd& b) {
  Eigen::MatrixXd result(a.rows(), b.cols());
  multiply(a.rows(), a.cols(), b.cols(), a.data(), b.data(), result.data());
  return result;
}

Eigen::MatrixXd congruent(const Eigen::MatrixXd& map, const Eigen::MatrixXd& symmetric) {
  return times(times(map, symmetric), map.transpose()).selfadjointView<Eigen::Lower>();
}

Eigen::MatrixXd lower_factor(Eigen::MatrixXd symmetric) {
  factorise(static_cast<int>(symmetric.rows()), symmetric.data());
  return symmetric;
}

Eigen::MatrixXd lower_inverse(const Eigen::MatrixXd& factor) {
  const auto n = static_cast<int>(factor.rows());
  Eigen::MatrixXd result = Eigen::MatrixXd::Identity(n, n);
  solve(n, n, factor.data(), result.data());
  return result;
}

}  // namespace credent::small
