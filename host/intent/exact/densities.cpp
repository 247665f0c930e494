#include "host/intent/exact/densities.hpp"

#include <algorithm>
#include <cmath>

#include "host/intent/exact/slice.hpp"

namespace credent::exact {

PointDensities::PointDensities(const Network& network) {
  std::size_t most = 1;
  for (const NodeParameters& parameters : network.all_parameters()) {
    for (const NodeDensity& density : parameters.densities) {
      most = std::max<std::size_t>(most, density.mixture.dimension());
    }
  }
  point_.resize(most);
  residuals_.resize(most);
  factor_.resize(most * most);
  present_.resize(most);
}

double PointDensities::component(const GaussianMixture& mixture, int k,
                                 std::span<const double> point) {
  int count = 0;
  for (int i = 0; i < static_cast<int>(point.size()); ++i) {
    if (!std::isnan(point[i])) present_[count++] = i;
  }
  const auto whole = mixture.covariance_factor(k);
  const double* factor = whole.data();
  int stride = mixture.dimension();
  if (count > 0 && present_[count - 1] != count - 1) {
    for (int j = 0; j < count; ++j) {
      for (int i = j; i < count; ++i) {
        factor_[i + j * count] = whole.row(present_[i]).dot(whole.row(present_[j]));
      }
    }
    factorise(factor_.data(), count);
    factor = factor_.data();
    stride = count;
  }
  double result = mixture.log_weights()[k];
  for (int i = 0; i < count; ++i) {
    double residual = point[present_[i]] - mixture.means()(k, present_[i]);
    for (int j = 0; j < i; ++j) residual -= factor[i + j * stride] * residuals_[j];
    const double deviation = factor[i + i * stride];
    residuals_[i] = residual / deviation;
    result -= 0.5 * residuals_[i] * residuals_[i] + std::log(deviation) + log_root_two_pi;
  }
  return result;
}

double PointDensities::mixture(const GaussianMixture& mixture, std::span<const double> point) {
  LogSum sum;
  for (int k = 0; k < mixture.size(); ++k) sum.add(component(mixture, k, point));
  return sum.value();
}

double PointDensities::conditional(const NodeDensity& density, std::span<const double> x,
                                   std::span<const double> y) {
  if (std::all_of(y.begin(), y.end(), [](double value) { return std::isnan(value); })) return 0;
  if (density.joint) {
    std::copy(y.begin(), y.end(), std::copy(x.begin(), x.end(), point_.begin()));
    const double joint = mixture(density.mixture, {point_.data(), x.size() + y.size()});
    return joint == impossible ? joint : joint - mixture(density.mixture, x);
  }
  for (std::size_t i = 0; i < y.size(); ++i) {
    point_[i] = y[i];
    for (Eigen::Index j = 0; j < density.gain.cols(); ++j) point_[i] -= density.gain(i, j) * x[j];
  }
  return mixture(density.mixture, {point_.data(), y.size()});
}

double PointDensities::gate(const NodeParameters& parameters, std::int64_t row, int states,
                            int state, std::span<const double> x) {
  LogSum all;
  double own = impossible;
  for (int s = 0; s < states; ++s) {
    const std::int64_t entry = row * states + s;
    const double term =
        std::log(parameters.probabilities[entry]) + mixture(parameters.densities[entry].mixture, x);
    all.add(term);
    if (s == state) own = term;
  }
  return own == impossible ? own : own - all.value();
}

void factorise(double* matrix, int size) {
  for (int j = 0; j < size; ++j) {
    double* column = matrix + j * size;
    const double least = std::max(column[j] * 1e-16, 1e-300);
    for (int k = 0; k < j; ++k) {
      const double* earlier = matrix + k * size;
      for (int i = j; i < size; ++i) column[i] -= earlier[i] * earlier[j];
    }
    column[j] = std::sqrt(std::max(column[j], least));
    for (int i = j + 1; i < size; ++i) column[i] /= column[j];
  }
}

}  // namespace credent::exact
