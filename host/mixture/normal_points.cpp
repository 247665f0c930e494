#include "host/mixture/normal_points.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "kernels/args/algebra.hpp"

namespace credent {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;

/// The digits of `n` in `base`, mirrored at the point.
double radical_inverse(int n, int base) {
  double value = 0;
  for (double unit = 1.0 / base; n > 0; n /= base, unit /= base) value += n % base * unit;
  return value;
}

}  // namespace

MatrixXd normal_points(int dimension) {
  // A line gets the trapezoidal rule, and a space mirrored Halton points.
  constexpr std::array primes{2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41, 43, 47, 53};
  static_assert(primes.size() == kernels::max_gate_inputs);
  const int half = dimension == 1 ? 16 : 16 * std::min(dimension + 1, 6);
  VectorXd weights = VectorXd::Ones(half);
  MatrixXd points(dimension, half);
  for (int n = 0; n < half; ++n) {
    if (dimension == 1) {
      points(0, n) = (n + 0.5) * 0.28;
      weights[n] = std::exp(-points(0, n) * points(0, n) / 2);
      continue;
    }
    for (int i = 0; i < dimension; ++i) {
      const int pair = i / 2 * 2;
      const double tail = pair == 0 ? (n + 0.5) / half : radical_inverse(n + 1, primes[pair]);
      const double turn = radical_inverse(n + 1, pair == 0 ? 2 : primes[pair + 1]);
      const double angle = (pair == 0 ? 1 : 2) * std::numbers::pi * turn;
      points(i, n) =
          std::sqrt(-2 * std::log(tail)) * (i == pair ? std::cos(angle) : std::sin(angle));
    }
  }
  weights /= weights.sum();
  for (int i = 0; i < dimension; ++i) {
    const auto overlap = [&](int j) {
      return points.row(i).cwiseProduct(points.row(j)).dot(weights);
    };
    for (int j = 0; j < i; ++j) points.row(i) -= overlap(j) * points.row(j);
    points.row(i) /= std::sqrt(overlap(i));
  }
  MatrixXd rule(1 + dimension, 2 * half);
  rule << weights.transpose() / 2, weights.transpose() / 2, points, -points;
  return rule;
}

}  // namespace credent
