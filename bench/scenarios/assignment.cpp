#include "credent/solve/assignment.hpp"

#include <cmath>

#include "bench/scenarios/scenarios.hpp"
#include "bench/scenarios/timing.hpp"
#include "credent/io/table.hpp"

namespace credent::bench {

nlohmann::json time_assignment(const std::vector<std::string>& words) {
  Executor executor(1);
  const Eigen::MatrixXd table = read_table(executor, std::vector{words[0]}).values;
  double cost = 0;
  if (words[1] == "matrix") {
    const auto size = static_cast<Eigen::Index>(std::sqrt(table.size()));
    const Eigen::MatrixXd costs = table.reshaped(size, size);
    const double seconds = best_seconds([&] { cost = solve_assignment(costs).cost; });
    return {{"seconds", seconds}, {"cost", cost}};
  }
  std::vector<AssignmentCost> pairs;
  for (const auto& row : table.rowwise()) {
    pairs.push_back({static_cast<int>(row[0]), static_cast<int>(row[1]), row[2]});
  }
  const int size = static_cast<int>(table.leftCols(2).maxCoeff()) + 1;
  const double seconds =
      best_seconds([&] { cost = AssignmentSolver().solve(size, size, pairs).cost; });
  return {{"seconds", seconds}, {"cost", cost}};
}

}  // namespace credent::bench
