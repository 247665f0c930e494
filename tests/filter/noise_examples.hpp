#pragma once

// Distributions that both the simulator and the particles must draw from.

#include <gtest/gtest.h>

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <numbers>

#include "credent/mixture/model.hpp"

namespace credent::test {

/// The largest gap between the distribution function of `draws` and `cumulative`, times √n. By
/// Kolmogorov's law it exceeds 2 with probability 0.0007.
template <class Cumulative>
double misfit(Eigen::ArrayXd draws, const Cumulative& cumulative) {
  std::sort(draws.begin(), draws.end());
  const auto n = static_cast<double>(draws.size());
  double gap = 0;
  for (int i = 0; i < n; ++i) gap = std::max(gap, std::abs(cumulative(draws[i]) - (i + 0.5) / n));
  return draws.allFinite() ? gap * std::sqrt(n) : n;
}

inline double normal_cumulative(double x) { return std::erfc(-x / std::numbers::sqrt2) / 2; }

/// Two outputs given u, in three tilted components about `centre`.
inline Model three_lines(double centre = 0) {
  const Eigen::MatrixXd means{{-1, 1, 0}, {0.5, -2, 1}, {1.5, 0, -1}};
  return {{"u", "v", "w"},
          {"u"},
          {Eigen::VectorXd{{0.3, 0.5, 0.2}},
           means.array() + centre,
           {Eigen::MatrixXd{{1, 0.5, 0.1}, {0.5, 1, 0.3}, {0.1, 0.3, 0.5}},
            Eigen::MatrixXd{{0.5, -0.3, 0}, {-0.3, 0.6, -0.1}, {0, -0.1, 0.4}},
            Eigen::MatrixXd{{0.3, 0, 0.2}, {0, 0.4, 0}, {0.2, 0, 0.7}}}}};
}

/// The prior and every later state have the same distribution.
inline constexpr const char* every_family = R"(states: [a, b, flat, heavy, cauchy, mixed, exact]
prior: &all
  - {on: [a, b], mean: [1, 2], covariance: [[4, 3], [3, 3.25]]}
  - {on: flat, lower: -1, upper: 3}
  - {on: heavy, deviation: 3, degrees: 2}
  - {on: cauchy, deviation: 1, degrees: 1}
  - on: mixed
    scale: 2
    mixture: [{weight: 3, deviation: 1}, {weight: 1, mean: 4, deviation: 0.5}]
  - {mean: 5, deviation: 0}
transition:
  equations: {a: 0, b: 0, flat: 0, heavy: 0, cauchy: 0, mixed: 0, exact: 0}
  noise: *all)";

/// `x` has a row for each draw.
inline void expect_every_family(const Eigen::MatrixXd& x) {
  const Eigen::ArrayXd a = (x.col(0).array() - 1) / 2;
  EXPECT_LT(misfit(a, normal_cumulative), 2);
  EXPECT_LT(misfit(x.col(1).array() - 2 - 1.5 * a, normal_cumulative), 2);
  EXPECT_LT(misfit(x.col(2), [](double v) { return (v + 1) / 4; }), 2);
  EXPECT_LT(misfit(x.col(3) / 3, [](double v) { return 0.5 + v / std::sqrt(8 + 4 * v * v); }), 2);
  EXPECT_LT(misfit(x.col(4), [](double v) { return 0.5 + std::atan(v) / std::numbers::pi; }), 2);
  EXPECT_LT(misfit(x.col(5) / 2,
                   [](double v) {
                     return 0.75 * normal_cumulative(v) + 0.25 * normal_cumulative((v - 4) / 0.5);
                   }),
            2);
  EXPECT_TRUE((x.col(6).array() == 5).all());
}

}  // namespace credent::test
