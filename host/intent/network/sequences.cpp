#include "credent/intent/sequences.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "credent/core/error.hpp"
#include "host/filter/gated_model.hpp"
#include "host/intent/exact/densities.hpp"
#include "host/intent/exact/point_loops.hpp"
#include "host/intent/exact/vector_loops.hpp"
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

namespace {

/// The random numbers of one slice after another. A node takes a uniform one, after a normal one
/// for each of its numbers. They are made for several slices at once, which fills the lanes.
class SliceNoise {
 public:
  SliceNoise(const Network& network, std::uint64_t seed) : random_(seed, 0) {
    constexpr int batch_numbers = 512;
    int normals = 0;
    for (const int node : network.order()) {
      widths_.push_back(network.discrete(node) ? 0 : network.domain(node).size());
      normals += widths_.back();
    }
    slices_ = std::max(1, batch_numbers / std::max(1, normals + network.size()));
    uniforms_.resize(widths_.size() * slices_);
    normals_.resize(static_cast<std::size_t>(normals) * slices_ + exact::widest_vector);
    turns_.resize(normals_.size());
  }

  void start_slice() {
    if (left_-- > 0) return;
    Random random = random_;
    int normals = 0;
    double* uniform = uniforms_.data();
    for (int slice = 0; slice < slices_; ++slice) {
      for (const int width : widths_) {
        for (int i = 0; i < width; ++i, ++normals) {
          normals_[normals] = random.uniform();
          turns_[normals] = random.uniform();
        }
        *uniform++ = random.uniform();
      }
    }
    random_ = random;
    std::fill(normals_.begin() + normals, normals_.end(), 0);
    exact::point_loops().make_normal(normals_.data(), turns_.data(), normals);
    left_ = slices_ - 1;
    next_uniform_ = uniforms_.data();
    next_normal_ = normals_.data();
  }

  double uniform() { return *next_uniform_++; }
  const double* normals(int count) { return std::exchange(next_normal_, next_normal_ + count); }

 private:
  Random random_;
  std::vector<int> widths_;
  int slices_;
  int left_ = 0;
  std::vector<double> uniforms_;
  std::vector<double> normals_;
  std::vector<double> turns_;
  const double* next_uniform_ = nullptr;
  const double* next_normal_ = nullptr;
};

int choose_state(std::span<const double> probabilities, double uniform) {
  // Counting beats a branch that cannot be foreseen, while the states are few.
  const bool few = probabilities.size() <= 16;
  int chosen = 0;
  for (std::size_t state = 0; state + 1 < probabilities.size() && (few || uniform >= 0); ++state) {
    uniform -= probabilities[state];
    chosen += uniform >= 0 ? 1 : 0;
  }
  while (chosen > 0 && !(probabilities[chosen] > 0)) --chosen;
  return chosen;
}

}  // namespace

struct NetworkSampler::State {
  State(Network whole, std::uint64_t seed) : network(std::move(whole)), noise(network, seed) {}

  Network network;
  SliceNoise noise;
  const std::vector<NodeParameters>& all_parameters = network.all_parameters();
  std::vector<double> now = std::vector<double>(value_offsets(network).back());
  std::vector<double> before = now;
  bool first = true;
  /// For each of the network's parameters, one per row of a continuous node.
  std::vector<std::vector<GatedModel>> models{all_parameters.size()};
  ParentValues parents{network};
  exact::PointDensities points{network};
  std::vector<double> shares;

  void draw_numbers(int index, int width, double* values) {
    const std::vector<NodeDensity>& densities = all_parameters[index].densities;
    const std::span<const double> inputs = parents.inputs();
    for (std::size_t row = models[index].size(); row < densities.size(); ++row) {
      const int given = densities[row].joint ? static_cast<int>(inputs.size()) : 0;
      models[index]
          .emplace_back(ConditionalMixture(densities[row].mixture, given))
          .condition(inputs.data());
    }
    const NodeDensity& density = densities[parents.row()];
    GatedModel& model = models[index][parents.row()];
    if (density.joint) model.condition(inputs.data());
    model.draw(noise.uniform(), noise.normals(width), values);
    for (int j = 0; j < density.gain.cols(); ++j) {
      for (int i = 0; i < width; ++i) values[i] += density.gain(i, j) * inputs[j];
    }
  }

  void draw(int node) {
    const ParentValues::Node& own = parents.node(node);
    const int index = own.index[first ? 1 : 0];
    const NodeParameters& parameters = all_parameters[index];
    double* values = &now[own.column];
    parents.gather(node, first ? nullptr : before.data(), now.data());
    if (own.states == 0) return draw_numbers(index, own.width, values);
    std::span<const double> row(&parameters.probabilities[parents.row() * own.states], own.states);
    if (parameters.kind == NodeParameters::Kind::gate) {
      shares.resize(own.states);
      for (int s = 0; s < own.states; ++s) {
        shares[s] =
            std::exp(points.gate(parameters, parents.row(), own.states, s, parents.inputs()));
      }
      row = shares;
    }
    *values = choose_state(row, noise.uniform());
  }
};

NetworkSampler::NetworkSampler(Network network, std::uint64_t seed) {
  network.require_trained();
  state_ = std::make_unique<State>(std::move(network), seed);
}
NetworkSampler::NetworkSampler(NetworkSampler&&) noexcept = default;
NetworkSampler& NetworkSampler::operator=(NetworkSampler&&) noexcept = default;
NetworkSampler::~NetworkSampler() = default;

std::span<const double> NetworkSampler::next() {
  state_->now.swap(state_->before);
  state_->noise.start_slice();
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
