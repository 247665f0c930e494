#include "credent/intent/sequences.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "credent/core/error.hpp"
#include "host/filter/gated_model.hpp"
#include "host/intent/exact/densities.hpp"
#include "host/intent/network/values.hpp"
#include "host/learn/random.hpp"

namespace credent {

std::vector<int> value_offsets(const Network& network) {
  std::vector<int> offsets(network.size() + 1);
  for (int node = 0; node < network.size(); ++node) {
    offsets[node + 1] = offsets[node] + (network.discrete(node) ? 1 : network.domain(node).size());
  }
  return offsets;
}

struct NetworkSampler::State {
  Network network;
  Random random;
  std::vector<int> offsets = value_offsets(network);
  std::vector<double> now = std::vector<double>(offsets.back());
  std::vector<double> before = now;
  bool first = true;
  /// For each of the network's parameters, one per row of a continuous node.
  std::vector<std::vector<GatedModel>> models{network.all_parameters().size()};
  ParentValues parents;
  exact::PointDensities points{network};
  std::vector<double> scratch;

  int choose(std::span<const double> probabilities) {
    double rest = random.uniform();
    int chosen = 0;
    for (int state = 0; state < std::ssize(probabilities) && rest >= 0; ++state) {
      if (probabilities[state] > 0) chosen = state;
      rest -= probabilities[state];
    }
    return chosen;
  }

  double normal() {
    const double radius = std::sqrt(-2 * std::log(1 - random.uniform()));
    return radius * std::cos(2 * std::numbers::pi * random.uniform());
  }

  void draw_numbers(int index, double* values) {
    const std::vector<NodeDensity>& densities = network.all_parameters()[index].densities;
    const int inputs = static_cast<int>(parents.inputs.size());
    for (std::size_t row = models[index].size(); row < densities.size(); ++row) {
      models[index].emplace_back(
          ConditionalMixture(densities[row].mixture, densities[row].joint ? inputs : 0));
    }
    GatedModel& model = models[index][parents.row];
    model.condition(parents.inputs.data());
    for (double& number : scratch) number = normal();
    model.draw(random.uniform(), scratch.data(), values);
    const Eigen::MatrixXd& gain = densities[parents.row].gain;
    for (int j = 0; j < gain.cols(); ++j) {
      for (int i = 0; i < gain.rows(); ++i) values[i] += gain(i, j) * parents.inputs[j];
    }
  }

  void draw(int node) {
    const int index =
        first ? network.initial_parameters_index(node) : network.parameters_index(node);
    const NodeParameters& parameters = network.all_parameters()[index];
    const std::size_t size = network.domain(node).size();
    double* values = &now[offsets[node]];
    parents.gather(network, offsets, node, first ? nullptr : before.data(), now.data());
    if (parameters.densities.empty()) {
      *values = choose({&parameters.probabilities[parents.row * size], size});
      return;
    }
    scratch.resize(size);
    if (parameters.kind == NodeParameters::Kind::gate) {
      const auto states = static_cast<int>(size);
      for (int s = 0; s < states; ++s) {
        scratch[s] = std::exp(points.gate(parameters, parents.row, states, s, parents.inputs));
      }
      *values = choose(scratch);
    } else {
      draw_numbers(index, values);
    }
  }
};

NetworkSampler::NetworkSampler(Network network, std::uint64_t seed) {
  network.require_trained();
  state_ = std::make_unique<State>(State{std::move(network), Random(seed, 0)});
}
NetworkSampler::NetworkSampler(NetworkSampler&&) noexcept = default;
NetworkSampler& NetworkSampler::operator=(NetworkSampler&&) noexcept = default;
NetworkSampler::~NetworkSampler() = default;

std::span<const double> NetworkSampler::next() {
  state_->now.swap(state_->before);
  for (const int node : state_->network.order()) state_->draw(node);
  state_->first = false;
  return state_->now;
}

void NetworkSampler::restart() { state_->first = true; }

Sequence sample_sequence(const Network& network, int slices, std::uint64_t seed) {
  if (slices < 0) throw InvalidArgument("the number of slices cannot be negative");
  NetworkSampler sampler(network, seed);
  Sequence sequence(slices, value_offsets(network).back());
  for (int slice = 0; slice < slices; ++slice) {
    std::ranges::copy(sampler.next(), sequence.row(slice).data());
  }
  return sequence;
}

Network unroll(const Network& network, int slices) {
  if (slices < 1 || std::int64_t{slices} * network.size() > max_network_nodes) {
    throw InvalidArgument(fmt::format("a network of {} nodes unrolls to between 1 and {} slices",
                                      network.size(), max_network_nodes / network.size()));
  }
  NetworkBuilder builder;
  for (NodeParameters parameters : network.all_parameters()) {
    parameters.rates.clear();
    builder.add_parameters(std::move(parameters));
  }
  for (int slice = 0; slice < slices; ++slice) {
    for (int node = 0; node < network.size(); ++node) {
      Domain domain = network.domain(node);
      for (std::string& column : domain.columns) column += fmt::format("@{}", slice);
      NodeDefinition copy{fmt::format("{}@{}", network.name(node), slice),
                          builder.add_domain(std::move(domain))};
      for (const Parent& parent : network.parents(node)) {
        const int source = parent.previous ? slice - 1 : slice;
        if (source >= 0) copy.parents.push_back({source * network.size() + parent.node});
      }
      copy.parameters =
          slice > 0 ? network.parameters_index(node) : network.initial_parameters_index(node);
      if (network.all_parameters()[copy.parameters].kind == NodeParameters::Kind::action) {
        copy.active_in.assign(network.active_in(node).begin(), network.active_in(node).end());
      }
      builder.add_node(copy);
    }
  }
  return builder.build({.name = network.settings().name});
}

}  // namespace credent
