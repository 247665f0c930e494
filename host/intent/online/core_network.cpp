#include "host/intent/online/core_network.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <string>
#include <unordered_map>
#include <utility>

namespace credent::online {
namespace {

/// Beside it, the square of any measured number is lost in rounding.
constexpr double flat_deviation = 1e30;

/// `hidden`, if any, in the numbers that are NaN, and flat in the others.
GaussianMixture flat_around(const GaussianMixture* hidden, std::span<const double> numbers) {
  const auto size = static_cast<int>(numbers.size());
  const int count = hidden == nullptr ? 1 : hidden->size();
  Eigen::MatrixXd means = Eigen::MatrixXd::Zero(count, size);
  Eigen::MatrixXd factors =
      (Eigen::MatrixXd::Identity(size, size) * flat_deviation).eval().replicate(1, count);
  if (hidden == nullptr)
    return GaussianMixture::from_factors(Eigen::VectorXd::Zero(1), means, factors);
  std::vector<int> places;
  for (int i = 0; i < size; ++i) {
    if (std::isnan(numbers[i])) places.push_back(i);
  }
  for (int k = 0; k < count; ++k) {
    for (int i = 0; i < std::ssize(places); ++i) {
      means(k, places[i]) = hidden->means()(k, i);
      for (int j = 0; j <= i; ++j) {
        factors(places[i], k * size + places[j]) = hidden->covariance_factor(k)(i, j);
      }
    }
  }
  return GaussianMixture::from_factors(hidden->log_weights(), means, factors);
}

NetworkBuilder add_core(const CoreNetwork& slice, bool first) {
  const Network& network = slice.network;
  NetworkBuilder builder;
  std::unordered_map<int, int> added;
  for (const int node : slice.core) {
    const std::span<const int> active = network.active_in(node);
    NodeDefinition definition{std::string(network.name(node)),
                              builder.add_domain(network.domain(node))};
    for (const Parent& parent : network.parents(node)) {
      if (parent.previous && first) continue;
      definition.parents.push_back(
          {parent.previous ? slice.previous(parent.node) : slice.now(parent.node)});
    }
    const int index =
        first ? network.initial_parameters_index(node) : network.parameters_index(node);
    const NodeParameters& own = network.all_parameters()[index];
    const auto [known, is_new] = added.try_emplace(index, 0);
    if (is_new) {
      NodeParameters parameters{own.kind, own.probabilities, own.densities};
      const int size = network.domain(node).size();
      if (slice.timeless && !own.rates.empty()) {
        Eigen::Map<Eigen::MatrixXd>(parameters.probabilities.data(), size, size).setIdentity();
      }
      known->second = builder.add_parameters(std::move(parameters));
    }
    definition.parameters = known->second;
    if (own.kind == NodeParameters::Kind::action) {
      definition.active_in.assign(active.begin(), active.end());
    }
    builder.add_node(definition);
  }
  return builder;
}

}  // namespace

Network CoreNetwork::first_slice() const { return add_core(*this, true).build(); }

Network CoreNetwork::later_slice(const NetworkBelief& before) const {
  NetworkBuilder builder = add_core(*this, false);
  std::vector<Parent> states;
  for (const int node : network.carried()) {
    if (network.discrete(node)) states.push_back({previous(node)});
  }
  std::span<const double> numbers = before.numbers;
  auto hidden = before.hidden.begin();
  for (const int node : network.carried()) {
    const Domain& domain = network.domain(node);
    std::string name = std::string(network.name(node)) + " in the slice before";
    if (domain.discrete()) {
      builder.add_discrete(std::move(name), domain.states, {},
                           std::vector(domain.size(), 1.0 / domain.size()));
      continue;
    }
    const std::span<const double> own = numbers.first(domain.size());
    numbers = numbers.subspan(domain.size());
    std::vector<NodeDensity> densities;
    for (const GaussianMixture& mixture : *hidden)
      densities.push_back({flat_around(&mixture, own)});
    if (hidden->empty()) densities.push_back({flat_around(nullptr, own)});
    builder.add_continuous(std::move(name), domain.size(),
                           hidden->empty() ? std::vector<Parent>() : states, std::move(densities));
    ++hidden;
  }
  return builder.build();
}

void CoreNetwork::load_hidden(const NetworkBelief& before, Inference& inference) const {
  std::span<const double> numbers = before.numbers;
  auto hidden = before.hidden.begin();
  for (const int node : network.carried()) {
    if (network.discrete(node)) continue;
    const std::span<const double> own = numbers.first(network.domain(node).size());
    numbers = numbers.subspan(own.size());
    for (std::int64_t row = 0; row < std::ssize(*hidden); ++row) {
      const GaussianMixture& mixture = (*hidden)[row];
      if (mixture.dimension() == std::ssize(own)) {
        inference.replace_density(previous(node), row, mixture);
      } else {
        inference.replace_density(previous(node), row, flat_around(&mixture, own));
      }
    }
    ++hidden;
  }
}

int CoreNetwork::now(int node) const {
  return static_cast<int>(std::ranges::lower_bound(core, node) - core.begin());
}

int CoreNetwork::previous(int node) const {
  const std::span<const int> carried = network.carried();
  return static_cast<int>(std::ssize(core) +
                          (std::ranges::lower_bound(carried, node) - carried.begin()));
}

double CoreNetwork::log_flat_density() {
  return -std::log(flat_deviation * std::sqrt(2 * std::numbers::pi));
}

}  // namespace credent::online
