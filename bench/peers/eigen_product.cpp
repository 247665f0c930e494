// eigen_product A B PIECES: the textbook product of two 4-D mixtures in Eigen, with matrices of
// fixed size. Each model is cut into PIECES equal mixtures, which are multiplied piece by piece.

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>
#include <fstream>
#include <limits>
#include <nlohmann/json.hpp>
#include <numbers>
#include <string>
#include <vector>

#include "bench/scenarios/timing.hpp"

namespace {

struct Gaussian {
  double log_weight;
  Eigen::Vector4d mean;
  Eigen::Matrix4d covariance;
};
using Mixture = std::vector<Gaussian>;

/// Returns the logarithm of the sum that it divides the weights by.
double normalise(Mixture& mixture) {
  double top = -std::numeric_limits<double>::infinity();
  for (const Gaussian& one : mixture) top = std::max(top, one.log_weight);
  double sum = 0;
  for (const Gaussian& one : mixture) sum += std::exp(one.log_weight - top);
  const double total = top + std::log(sum);
  for (Gaussian& one : mixture) one.log_weight -= total;
  return total;
}

std::vector<Mixture> read_pieces(const std::string& path, std::size_t count) {
  const auto model = nlohmann::json::parse(std::ifstream(path));
  const std::size_t size = model["weights"].size();
  std::vector<Mixture> pieces(count);
  for (std::size_t k = 0; k < size; ++k) {
    Gaussian& one = pieces[k * count / size].emplace_back();
    one.log_weight = std::log(model["weights"][k].get<double>());
    for (int i = 0; i < 4; ++i) {
      one.mean[i] = model["means"][k].at(i);
      for (int j = 0; j < 4; ++j) one.covariance(i, j) = model["covariances"][k][i][j];
    }
  }
  for (Mixture& piece : pieces) normalise(piece);
  return pieces;
}

Mixture products(const Mixture& f, const Mixture& g) {
  Mixture result;
  result.reserve(f.size() * g.size());
  for (const Gaussian& a : f) {
    for (const Gaussian& b : g) {
      const Eigen::LLT<Eigen::Matrix4d> sum(a.covariance + b.covariance);
      // Eigen unrolls the solve for a vector, but not that for a matrix.
      Eigen::Matrix4d spread;
      for (int j = 0; j < 4; ++j) spread.col(j) = sum.matrixL().solve(a.covariance.col(j));
      const Eigen::Vector4d gap = sum.matrixL().solve(b.mean - a.mean);
      const double scale =
          sum.matrixLLT().diagonal().prod() * 4 * std::numbers::pi * std::numbers::pi;
      result.push_back({a.log_weight + b.log_weight - gap.squaredNorm() / 2 - std::log(scale),
                        a.mean + spread.transpose() * gap,
                        a.covariance - spread.transpose() * spread});
    }
  }
  return result;
}

nlohmann::json time_products(const std::vector<std::string>& arguments) {
  const std::size_t count = std::stoul(arguments[2]);
  const std::vector<Mixture> f = read_pieces(arguments[0], count);
  const std::vector<Mixture> g = read_pieces(arguments[1], count);
  std::vector<Mixture> results;
  double log_constants = 0;
  const double seconds = credent::bench::best_seconds([&] {
    results.clear();
    log_constants = 0;
    for (std::size_t m = 0; m < count; ++m) {
      log_constants += normalise(results.emplace_back(products(f[m], g[m])));
    }
  });
  double squares = 0;
  for (const Gaussian& one : results.back()) {
    squares += std::exp(one.log_weight) * (one.mean.squaredNorm() + one.covariance.trace());
  }
  return {{"seconds", seconds}, {"log_constants", log_constants}, {"mean_square", squares}};
}

}  // namespace

int main(int argc, char** argv) {
  return credent::bench::run_scenario(argc, argv, {"A", "B", "PIECES"}, time_products);
}
