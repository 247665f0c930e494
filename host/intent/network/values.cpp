#include "host/intent/network/values.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace credent {

void ParentValues::gather(const Network& network, std::span<const int> offsets, int node,
                          const double* before, const double* now) {
  row = 0;
  inputs.clear();
  for (const Parent& parent : network.parents(node)) {
    if (parent.previous && before == nullptr) continue;
    const double* value = (parent.previous ? before : now) + offsets[parent.node];
    const Domain& domain = network.domain(parent.node);
    if (!domain.discrete()) {
      inputs.insert(inputs.end(), value, value + domain.size());
    } else if (row >= 0) {
      row = std::isnan(*value) ? -1 : row * domain.size() + static_cast<int>(*value);
    }
  }
  if (row < 0) return;
  row = stored_row(network, node,
                   before ? network.parameters(node) : network.initial_parameters(node), row);
}

std::int64_t stored_row(const Network& network, int node, const NodeParameters& parameters,
                        std::int64_t row) {
  if (parameters.kind != NodeParameters::Kind::action) return row;
  return std::ranges::binary_search(network.active_in(node), row) ? 1 : 0;
}

double log_density_at(const GaussianMixture& mixture, std::span<const double> point) {
  const int size = static_cast<int>(point.size());
  Eigen::VectorXd whitened(size);
  Eigen::VectorXd terms = mixture.log_weights();
  for (int k = 0; k < mixture.size(); ++k) {
    const auto factor = mixture.covariance_factor(k);
    for (int i = 0; i < size; ++i) {
      double gap = point[i] - mixture.means()(k, i);
      for (int j = 0; j < i; ++j) gap -= factor(i, j) * whitened[j];
      whitened[i] = gap / factor(i, i);
      terms[k] -= 0.5 * whitened[i] * whitened[i] + std::log(factor(i, i));
    }
  }
  const double highest = terms.maxCoeff();
  return highest + std::log((terms.array() - highest).exp().sum()) -
         0.5 * size * std::log(2 * std::numbers::pi);
}

void gate_probabilities(const NodeParameters& gate, std::int64_t row,
                        std::span<const double> inputs, std::span<double> probabilities) {
  std::size_t cell = row * probabilities.size();
  for (double& value : probabilities) {
    value =
        std::log(gate.probabilities[cell]) + log_density_at(gate.densities[cell].mixture, inputs);
    ++cell;
  }
  const double highest = *std::ranges::max_element(probabilities);
  double sum = 0;
  for (double& value : probabilities) sum += value = std::exp(value - highest);
  for (double& value : probabilities) value /= sum;
}

}  // namespace credent
