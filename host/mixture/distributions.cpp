#include "host/mixture/distributions.hpp"

#include <fmt/core.h>

#include "credent/core/error.hpp"

namespace credent {

int dimension_of(const Distribution& distribution) {
  return std::visit([](const auto& value) { return value.dimension(); }, distribution);
}

Components parameters_of(const Distribution& distribution) {
  return std::visit([](const auto& value) { return components_of(value); }, distribution);
}

void check_pairs(std::span<const Distribution> f, std::span<const Distribution> g) {
  if (f.size() != g.size()) {
    throw InvalidArgument(fmt::format("cannot pair {} distributions with {}", f.size(), g.size()));
  }
  for (std::size_t i = 0; i < f.size(); ++i) {
    check_same_dimension(f[0], f[i]);
    check_same_dimension(f[i], g[i]);
  }
}

BlendMoments blend_moments(std::span<const Distribution* const> parts) {
  const Eigen::Index count = std::ssize(parts);
  const int d = dimension_of(*parts[0]);
  Eigen::MatrixXd means(count, d);
  Eigen::MatrixXd covariance = Eigen::MatrixXd::Zero(d, d);
  for (Eigen::Index n = 0; n < count; ++n) {
    check_same_dimension(*parts[0], *parts[n]);
    std::visit(
        [&](const auto& part) {
          means.row(n) = part.mean();
          covariance += part.covariance() / count;
        },
        *parts[n]);
  }
  const PointSet centres(means);
  return {centres.mean(), covariance + centres.covariance()};
}

}  // namespace credent
