#include "host/mixture/fourth_moments.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/args/common.hpp"

namespace credent {
namespace {

using Eigen::Index;
using kernels::triangle;

/// With a coordinate of 1 after the others, every monomial has four factors, and by Isserlis'
/// theorem E abce = E ab E ce + E ac E be + E ae E bc − 2 μa μb μc μe. The columns are pairs of
/// coordinates, and the rows components, times the root of their weight.
void add_fourth_moments(int n, const Eigen::ArrayXXd& second, const Eigen::ArrayXXd& of_means,
                        double* out) {
  const auto pair = [&](int high, int low) { return second.col(triangle(high) + low); };
  for (int a = 0; a < n; ++a) {
    for (int b = 0; b <= a; ++b) {
      for (int c = 0; c <= b; ++c) {
        for (int e = 0; e <= c; ++e) {
          *out++ += (pair(a, b) * pair(c, e) + pair(a, c) * pair(b, e) + pair(a, e) * pair(b, c) -
                     2 * of_means.col(triangle(a) + b) * of_means.col(triangle(c) + e))
                        .sum();
        }
      }
    }
  }
}

}  // namespace

Eigen::VectorXd moments_to_fourth(Executor& executor, const Components& f,
                                  const Eigen::VectorXd& centre, const Eigen::VectorXd& scale) {
  constexpr Index run = 64;
  const int d = f.dimension();
  const int n = d + 1;
  Eigen::VectorXd moments = Eigen::VectorXd::Zero(Index{n} * (n + 1) * (n + 2) * (n + 3) / 24);
  const Eigen::VectorXd shrink = scale.cwiseInverse();
  Eigen::VectorXd mean = Eigen::VectorXd::Ones(n);
  Eigen::ArrayXXd second;
  Eigen::ArrayXXd of_means;
  for (Index first = 0; first < f.size(); first += run) {
    executor.poll();
    second.setZero(std::min(run, f.size() - first), triangle(n));
    of_means = second;
    for (Index row = 0; row < second.rows(); ++row) {
      const Index k = first + row;
      const double root = std::exp(f.log_weights[k] / 2);
      for (int i = 0; i < n && root > 0; ++i) {
        if (i < d) mean[i] = (f.means(k, i) - centre[i]) * shrink[i];
        for (int j = 0; j <= i; ++j) {
          const bool varies = i < d && !f.are_points();
          const double covariance =
              varies ? f.covariances(j, k * d + i) * shrink[i] * shrink[j] : 0;
          of_means(row, triangle(i) + j) = root * mean[i] * mean[j];
          second(row, triangle(i) + j) = root * (mean[i] * mean[j] + covariance);
        }
      }
    }
    add_fourth_moments(n, second, of_means, moments.data());
  }
  return moments;
}

}  // namespace credent
