#pragma once

#include <cmath>
#include <random>
#include <vector>

#include "credent/world/scheme.hpp"

namespace credent::test {

/// Standard normal draws, each scaled by `deviation` and moved by a centre, in turn.
inline Belief particles_around(const std::vector<double>& centres, double deviation, int count) {
  std::mt19937 engine(7);
  std::normal_distribution<double> normal;
  Eigen::MatrixXd points(1, count);
  for (int i = 0; i < count; ++i)
    points(i) = centres[i % centres.size()] + deviation * normal(engine);
  return Belief::particles(points);
}

/// One of every kind, and all near each other. Their numbers have one dimension.
inline std::vector<Belief> every_kind() {
  return {
      Belief(),
      parse_belief(R"({"cup": 0.7, "pot": 0.2})"),
      Belief::gaussian(0.3, 0.5),
      parse_belief(R"({"weights": [3, 7], "means": [0, 1], "covariances": [0.04, 0.09]})"),
      particles_around({0.5}, 0.7, 200),
      parse_belief(R"({"joint": {"cup": {"probability": 0.4, "value": {"mean": 0, "variance": 1}},
              "jug": {"probability": 0.6, "value": {"means": [1, 2], "covariances": [1, 1]}}}})")};
}

}  // namespace credent::test
