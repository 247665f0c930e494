#include "host/learn/kernel_centres.hpp"

#include <cmath>

#include "host/learn/kmeans.hpp"
#include "host/learn/thinning.hpp"

namespace credent {

PointSet kernel_centres(const Sample& sample, int most, std::uint64_t seed) {
  constexpr int most_kmeans_centres = 4096;
  Random random(seed, 3);
  if (sample.size() <= most || most > most_kmeans_centres) {
    const Thinning thinning(sample.weights(), most, random);
    return PointSet(sample.gather(thinning.rows).first, thinning.weights);
  }
  return kmeans_centres(sample, most, random);
}

GaussianMixture place_kernels(const Frame& frame, const PointSet& centres, double bandwidth) {
  const int d = frame.dimension();
  Eigen::MatrixXd factor = bandwidth * bandwidth * Eigen::MatrixXd::Identity(d, d);
  frame.floor_and_factorise(factor);
  return kernel_mixture(centres.points(), centres.weights(), factor);
}

double rule_of_thumb(const Sample& sample) {
  const double d = sample.dimension();
  return std::pow(4 / ((d + 2) * sample.count()), 1 / (d + 4));
}

}  // namespace credent
