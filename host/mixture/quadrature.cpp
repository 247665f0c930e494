#include "host/mixture/quadrature.hpp"

#include <cmath>
#include <numbers>

namespace credent {

Quadrature gauss_legendre(int count) {
  const int half = (count + 1) / 2;
  Eigen::ArrayXd x(half);
  for (int i = 0; i < half; ++i) x[i] = -std::cos(std::numbers::pi * (i + 0.75) / (count + 0.5));
  // Newton's method on the Legendre polynomial, for the lower half of its roots at once. This start
  // converges within five steps.
  Eigen::ArrayXd value(half);
  Eigen::ArrayXd previous(half);
  Eigen::ArrayXd slope(half);
  for (int step = 0; step < 5; ++step) {
    value.setOnes();
    previous.setZero();
    for (int n = 1; n <= count; ++n) {
      previous = x * value + (n - 1.0) / n * (x * value - previous);
      previous.swap(value);
    }
    slope = count * (x * value - previous) / (x * x - 1);
    x -= value / slope;
  }
  Quadrature rule{Eigen::VectorXd(count), Eigen::VectorXd(count)};
  for (int i = 0; i < half; ++i) {
    rule.nodes[count - 1 - i] = (1 - x[i]) / 2;
    rule.nodes[i] = (1 + x[i]) / 2;
    rule.weights[i] = rule.weights[count - 1 - i] = 1 / ((1 - x[i] * x[i]) * slope[i] * slope[i]);
  }
  return rule;
}

}  // namespace credent
