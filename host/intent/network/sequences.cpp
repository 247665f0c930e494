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

/// The random numbers of a block of slices, made together to fill the lanes. In the order of the
/// network, each node takes a normal one for each of its numbers, and then a uniform one.
class BlockNoise {
 public:
  BlockNoise(const Network& network, std::uint64_t seed)
      : random_(seed, 0), first_normal_(network.size()), order_(network.order()) {
    for (const int node : order_) {
      widths_.push_back(network.discrete(node) ? 0 : network.domain(node).size());
      first_normal_[node] = std::exchange(row_normals_, row_normals_ + widths_.back());
    }
    constexpr int block_numbers = 2048;
    slices_ = std::max(1, block_numbers / (row_normals_ + network.size()));
    uniforms_.resize(widths_.size() * slices_);
    normals_.resize(static_cast<std::size_t>(row_normals_) * slices_ + exact::widest_vector);
    turns_.resize(normals_.size());
  }

  [[nodiscard]] int slices() const { return slices_; }

  void renew() {
    Random random = random_;
    int normals = 0;
    for (int slice = 0; slice < slices_; ++slice) {
      for (std::size_t place = 0; place < order_.size(); ++place) {
        for (int i = 0; i < widths_[place]; ++i, ++normals) {
          normals_[normals] = random.uniform();
          turns_[normals] = random.uniform();
        }
        uniforms_[order_[place] * slices_ + slice] = random.uniform();
      }
    }
    random_ = random;
    std::fill(normals_.begin() + normals, normals_.end(), 0);
    exact::point_loops().make_normal(normals_.data(), turns_.data(), normals);
  }

  [[nodiscard]] double uniform(int node, int slice) const {
    return uniforms_[node * slices_ + slice];
  }
  [[nodiscard]] const double* normals(int node, int slice) const {
    return &normals_[slice * row_normals_ + first_normal_[node]];
  }

 private:
  Random random_;
  std::vector<int> first_normal_;
  std::span<const int> order_;
  std::vector<int> widths_;
  int row_normals_ = 0;
  int slices_;
  std::vector<double> uniforms_;
  std::vector<double> normals_;
  std::vector<double> turns_;
};

inline int choose_state(std::span<const double> probabilities, double uniform) {
  const int last = static_cast<int>(probabilities.size()) - 1;
  int chosen = 0;
  if (last < 16) {
    // Counting beats a branch that cannot be foreseen.
    for (int state = 0; state < last; ++state) {
      uniform -= probabilities[state];
      chosen += uniform >= 0 ? 1 : 0;
    }
  } else {
    for (; chosen < last && uniform >= probabilities[chosen]; ++chosen) {
      uniform -= probabilities[chosen];
    }
  }
  while (chosen > 0 && !(probabilities[chosen] > 0)) --chosen;
  return chosen;
}

}  // namespace

// Only the carried nodes and their ancestors have to be drawn slice by slice. Each other node is
// drawn for many slices in a row, whose draws do not wait for each other.
struct NetworkSampler::State {
  State(Network whole, std::uint64_t seed) : network(std::move(whole)), noise(network, seed) {
    for (const NodeParameters& parameters : all_parameters) {
      diagonals.push_back(std::ranges::all_of(
          parameters.densities, [](const NodeDensity& own) { return own.mixture.axis_aligned(); }));
    }
    std::vector<bool> is_recurrent(network.size());
    for (const int node : network.carried()) is_recurrent[node] = true;
    const std::span<const int> order = network.order();
    for (auto node = order.rbegin(); node != order.rend(); ++node) {
      if (!is_recurrent[*node]) continue;
      for (const Parent& parent : network.parents(*node)) is_recurrent[parent.node] = true;
    }
    for (const int node : order) (is_recurrent[node] ? recurrent : others).push_back(node);
  }

  Network network;
  BlockNoise noise;
  const std::vector<NodeParameters>& all_parameters = network.all_parameters();
  /// By parameters: whether no density has correlations.
  std::vector<bool> diagonals;
  std::vector<int> recurrent;
  std::vector<int> others;
  /// The slice before the block, and then the block's.
  Sequence rows = Sequence::Zero(noise.slices() + 1, value_offsets(network).back());
  /// Slices of the block: the next to be given, the first not yet drawn, and one that starts a
  /// sequence or -1.
  int next = noise.slices();
  int drawn = next;
  int first = next;
  /// How many to draw at once. It starts small, since a restart discards them.
  int batch = 1;
  /// For each of the network's parameters, one per row of a continuous node.
  std::vector<std::vector<GatedModel>> models{all_parameters.size()};
  ParentValues parents{network};
  exact::PointDensities points{network};
  std::vector<double> shares;
  std::vector<int> table_rows;

  void draw_mixed(int index, double uniform, const double* normals, double* values) {
    const std::vector<NodeDensity>& densities = all_parameters[index].densities;
    const std::span<const double> inputs = parents.inputs();
    for (std::size_t row = models[index].size(); row < densities.size(); ++row) {
      const int given = densities[row].joint ? static_cast<int>(inputs.size()) : 0;
      models[index]
          .emplace_back(ConditionalMixture(densities[row].mixture, given))
          .condition(inputs.data());
    }
    GatedModel& model = models[index][parents.row()];
    if (densities[parents.row()].joint) model.condition(inputs.data());
    model.draw(uniform, normals, values);
  }

  void draw_numbers(int node, int slice, int index, double* values) {
    const NodeDensity& density = all_parameters[index].densities[parents.row()];
    const int width = parents.node(node).width;
    const double* normals = noise.normals(node, slice);
    if (density.joint || density.mixture.size() > 1) {
      draw_mixed(index, noise.uniform(node, slice), normals, values);
    } else {
      const double* mean = density.mixture.means().data();
      const double* factor = density.mixture.covariance_factors().data();
      const bool diagonal = diagonals[index];
      for (int i = 0; i < width; ++i) values[i] = mean[i] + factor[i * width + i] * normals[i];
      for (int j = 0; !diagonal && j < width; ++j) {
        for (int i = j + 1; i < width; ++i) values[i] += factor[j * width + i] * normals[j];
      }
    }
    for (int j = 0; j < density.gain.cols(); ++j) {
      for (int i = 0; i < width; ++i) values[i] += density.gain(i, j) * parents.inputs()[j];
    }
  }

  std::span<const double> gate_shares(const NodeParameters& parameters, int states) {
    shares.resize(states);
    for (int s = 0; s < states; ++s) {
      shares[s] = std::exp(points.gate(parameters, parents.row(), states, s, parents.inputs()));
    }
    return shares;
  }

  void draw(int node, int begin, int end) {
    const ParentValues::Node own = parents.node(node);
    for (int slice = begin; slice < end; ++slice) {
      const int index = own.index[slice == first ? 1 : 0];
      const NodeParameters& parameters = all_parameters[index];
      double* now = rows.data() + (slice + 1) * rows.cols();
      parents.gather(node, slice == first ? nullptr : now - rows.cols(), now);
      if (own.states == 0) {
        draw_numbers(node, slice, index, now + own.column);
        continue;
      }
      now[own.column] = choose_state(
          parameters.kind == NodeParameters::Kind::gate
              ? gate_shares(parameters, own.states)
              : std::span(&parameters.probabilities[parents.row() * own.states], own.states),
          noise.uniform(node, slice));
    }
  }

  /// In slices that start no sequence.
  void draw_from_table(int node, int begin, int end) {
    const ParentValues::Node own = parents.node(node);
    const double* table = all_parameters[own.index[0]].probabilities.data();
    const Eigen::Index stride = rows.cols();
    double* now = rows.data() + (begin + 1) * stride;
    table_rows.resize(end - begin);
    parents.gather_rows(node, now, stride, table_rows);
    for (int t = 0; t < end - begin; ++t) {
      now[t * stride + own.column] =
          choose_state({table + table_rows[t] * own.states, static_cast<std::size_t>(own.states)},
                       noise.uniform(node, begin + t));
    }
  }

  void draw_more() {
    if (next == noise.slices()) {
      noise.renew();
      rows.row(0) = rows.row(next);
      first = first == next ? 0 : -1;
      next = 0;
    }
    drawn = std::min(next + batch, noise.slices());
    batch = std::min(2 * batch, noise.slices());
    if (recurrent.size() == 1) draw(recurrent[0], next, drawn);
    for (int slice = next; recurrent.size() > 1 && slice < drawn; ++slice) {
      for (const int node : recurrent) draw(node, slice, slice + 1);
    }
    for (const int node : others) {
      const ParentValues::Node& own = parents.node(node);
      const bool is_table = own.states > 0 && !own.has_inputs;
      const int later = !is_table ? drawn : next == first ? next + 1 : next;
      draw(node, next, later);
      if (later < drawn) draw_from_table(node, later, drawn);
    }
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
  State& state = *state_;
  if (state.next == state.drawn) state.draw_more();
  return {state.rows.row(++state.next).data(), static_cast<std::size_t>(state.rows.cols())};
}

void NetworkSampler::restart() {
  state_->drawn = state_->first = state_->next;
  state_->batch = 1;
}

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
