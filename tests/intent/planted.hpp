#pragma once

// A network with known situations, for the tests of selection.

#include <cmath>
#include <string>
#include <vector>

#include "credent/intent/network.hpp"

namespace credent::test {

/// Intention i belongs to situation i % `situations`. Node 0 is the intention; each action is
/// followed by its sensor.
struct Planted {
  int intentions = 12;
  int situations = 3;
  int actions_per_intention = 3;
  double stay = 0.85;
  /// The probability of going to another situation.
  double leave = 0.02;
  /// Makes the probabilities within each kind uneven.
  int seed = 0;

  /// Row i holds the probabilities after intention i.
  [[nodiscard]] std::vector<double> transitions() const {
    std::vector<double> table;
    for (int from = 0; from < intentions; ++from) {
      std::vector<double> row(intentions);
      double sums[2] = {0, 0};
      const auto kind = [&](int to) { return to % situations == from % situations ? 0 : 1; };
      for (int to = 0; to < intentions; ++to) {
        if (to != from) sums[kind(to)] += row[to] = 1.5 + std::sin(seed + 7.0 * from + to * to);
      }
      for (int to = 0; to < intentions; ++to) {
        const double share = kind(to) == 0 ? 1 - stay - leave : leave;
        table.push_back(to == from ? stay : share * row[to] / sums[kind(to)]);
      }
    }
    return table;
  }

  [[nodiscard]] Network network() const {
    NetworkBuilder builder;
    std::vector<std::string> names(intentions);
    for (int i = 0; i < intentions; ++i) names[i] = "i" + std::to_string(i);
    builder.add_discrete("intention", names, {{0, true}}, transitions(),
                         std::vector<double>(intentions, 1.0 / intentions));
    const int flag = builder.add_domain({{"no", "yes"}, {}});
    const int number = builder.add_domain({});
    const int action = builder.add_parameters(
        {.kind = NodeParameters::Kind::action, .probabilities = {0.97, 0.03, 0.2, 0.8}});
    const int sensor = builder.add_parameters(
        {.kind = NodeParameters::Kind::density, .densities = {{around(0)}, {around(3)}}});
    NetworkSettings settings;
    settings.target = 0;
    for (int a = 0; a < intentions * actions_per_intention; ++a) {
      const std::string name = "act" + std::to_string(a);
      const int top = builder.add_node({name + ".on", flag, {{0}}, action, -1, {a % intentions}});
      builder.add_node({name + ".seen", number, {{top}}, sensor});
      settings.fragments.push_back({name, top, 2});
    }
    return builder.build(settings);
  }

 private:
  static GaussianMixture around(double mean) {
    return GaussianMixture::from_factors(Eigen::VectorXd::Zero(1),
                                         Eigen::MatrixXd::Constant(1, 1, mean),
                                         Eigen::MatrixXd::Identity(1, 1));
  }
};

}  // namespace credent::test
