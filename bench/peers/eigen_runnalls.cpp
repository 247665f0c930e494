// eigen_runnalls COMPONENTS COUNT: Runnalls' reduction in four dimensions, in Eigen with matrices
// of fixed size. It caches the cost of every pair and the cheapest of every row. COMPONENTS holds
// raw float64 values: the weight, mean and covariance of each.

#include <Eigen/LU>
#include <array>
#include <cmath>
#include <fstream>
#include <limits>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "bench/scenarios/timing.hpp"

namespace {

struct Component {
  double weight;
  Eigen::Vector4d mean;
  Eigen::Matrix4d covariance;
  /// The weight times the logarithm of the covariance's determinant.
  double entropy = weight * std::log(covariance.determinant());
};

Component merge(const Component& a, const Component& b) {
  const double weight = a.weight + b.weight;
  const double p = a.weight / weight;
  const double q = b.weight / weight;
  const Eigen::Vector4d gap = a.mean - b.mean;
  return {weight, p * a.mean + q * b.mean,
          p * a.covariance + q * b.covariance + p * q * gap * gap.transpose()};
}

std::vector<double> weights_after_runnalls(std::vector<Component> all, int count) {
  constexpr double gone = std::numeric_limits<double>::infinity();
  const auto size = static_cast<int>(all.size());
  // The pair i < j is at (i, j).
  Eigen::MatrixXd costs = Eigen::MatrixXd::Constant(size, size, gone);
  Eigen::VectorXd lowest = Eigen::VectorXd::Constant(size, gone);
  std::vector<int> partner(size, -1);
  const auto price = [&](int i, int j) {
    costs(i, j) = merge(all[i], all[j]).entropy - all[i].entropy - all[j].entropy;
  };
  const auto find_partner = [&](int j) { lowest[j] = costs.col(j).head(j).minCoeff(&partner[j]); };
  for (int j = 1; j < size; ++j) {
    for (int i = 0; i < j; ++i) price(i, j);
    find_partner(j);
  }
  for (int left = size; left > count; --left) {
    int b = 0;
    lowest.minCoeff(&b);
    const int a = partner[b];
    all[a] = merge(all[a], all[b]);
    all[b].weight = 0;
    lowest[b] = gone;
    for (int k = 0; k < size; ++k) {
      if (all[k].weight == 0 || k == a) continue;
      k < a ? price(k, a) : price(a, k);
      costs(b, k) = gone;
      if (partner[k] == a || partner[k] == b || costs(a, k) < lowest[k]) find_partner(k);
    }
    costs(b, a) = gone;
    if (a > 0) find_partner(a);
  }
  std::vector<double> weights;
  for (const Component& component : all) {
    if (component.weight > 0) weights.push_back(component.weight);
  }
  return weights;
}

nlohmann::json time_runnalls(const std::vector<std::string>& arguments) {
  std::ifstream file(arguments[0], std::ios::binary);
  std::vector<Component> all;
  for (std::array<double, 21> raw{}; file.read(reinterpret_cast<char*>(&raw), sizeof(raw));) {
    all.push_back({raw[0], Eigen::Vector4d(&raw[1]), Eigen::Matrix4d(&raw[5])});
  }
  std::vector<double> weights;
  const double seconds = credent::bench::best_seconds(
      [&] { weights = weights_after_runnalls(all, std::stoi(arguments[1])); });
  return {{"seconds", seconds}, {"weights", weights}};
}

}  // namespace

int main(int argc, char** argv) {
  return credent::bench::run_scenario(argc, argv, {"COMPONENTS", "COUNT"}, time_runnalls);
}
