#include "host/intent/select/chain.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdint>

namespace credent {
namespace {

constexpr double most_chain_states = 1024;
constexpr double most_chain_terms = 1 << 24;

/// The carried nodes and their ancestors in the slice, parents first.
std::vector<int> chain_nodes(const Network& network) {
  std::vector<char> needed(network.size());
  for (const int node : network.carried()) needed[node] = 1;
  std::vector<int> nodes;
  const std::span<const int> order = network.order();
  for (auto node = order.rbegin(); node != order.rend(); ++node) {
    if (!needed[*node]) continue;
    nodes.push_back(*node);
    for (const Parent& parent : network.parents(*node)) needed[parent.node] = 1;
  }
  std::ranges::reverse(nodes);
  return nodes;
}

double combinations_of(const Network& network, std::span<const int> nodes) {
  double count = 1;
  for (const int node : nodes) count *= network.domain(node).size();
  return count;
}

/// Sums over the states of the chain's nodes in one slice.
class SliceEnumeration {
 public:
  SliceEnumeration(const Network& network, bool initial)
      : network_(network),
        initial_(initial),
        nodes_(chain_nodes(network)),
        before_(network.size()),
        now_(network.size()) {
    for (const int node : nodes_) tables_.push_back(network.table(node, initial));
  }

  /// Adds the probabilities of the chain's states after `state` to `out`.
  void add_successors(int state, double* out) {
    const std::span<const int> carried = network_.carried();
    for (auto node = carried.rbegin(); node != carried.rend(); ++node) {
      before_[*node] = state % network_.domain(*node).size();
      state /= network_.domain(*node).size();
    }
    visit(0, 1, out);
  }

  /// In the state of the last `add_successors`.
  [[nodiscard]] int state_before(int node) const { return before_[node]; }

 private:
  void visit(std::size_t position, double probability, double* out) {
    if (position == nodes_.size()) {
      int state = 0;
      for (const int node : network_.carried()) {
        state = state * network_.domain(node).size() + now_[node];
      }
      out[state] += probability;
      return;
    }
    const int node = nodes_[position];
    std::int64_t row = 0;
    for (const Parent& parent : network_.parents(node)) {
      if (parent.previous && initial_) continue;
      row = row * network_.domain(parent.node).size() +
            (parent.previous ? before_ : now_)[parent.node];
    }
    const int states = network_.domain(node).size();
    for (now_[node] = 0; now_[node] < states; ++now_[node]) {
      const double own = tables_[position][row * states + now_[node]];
      if (own > 0) visit(position + 1, probability * own, out);
    }
  }

  const Network& network_;
  bool initial_;
  std::vector<int> nodes_;
  std::vector<std::vector<double>> tables_;
  std::vector<int> before_;
  std::vector<int> now_;
};

}  // namespace

std::string chain_obstacle(const Network& network) {
  if (network.target() < 0) return "the network names no target";
  if (!std::ranges::binary_search(network.carried(), network.target())) {
    return fmt::format("\"{}\" has no arc to the next slice", network.name(network.target()));
  }
  const std::vector<int> nodes = chain_nodes(network);
  for (const int node : nodes) {
    if (network.discrete(node)) continue;
    return fmt::format("the next slice depends on the continuous node \"{}\"", network.name(node));
  }
  const double states = combinations_of(network, network.carried());
  if (states > most_chain_states || states * combinations_of(network, nodes) > most_chain_terms) {
    return fmt::format(
        "the nodes with arcs to the next slice and their ancestors have too many combinations "
        "({:.3g}; at most {} are carried)",
        combinations_of(network, nodes), most_chain_states);
  }
  return {};
}

TargetChain target_chain(const Network& network) {
  const auto states = static_cast<int>(combinations_of(network, network.carried()));
  TargetChain chain{Eigen::MatrixXd::Zero(states, states),
                    Eigen::VectorXd::Zero(states),
                    {},
                    network.domain(network.target()).size()};
  SliceEnumeration(network, true).add_successors(0, chain.initial.data());
  SliceEnumeration later(network, false);
  for (int state = 0; state < states; ++state) {
    later.add_successors(state, chain.successors.col(state).data());
    chain.target_of.push_back(later.state_before(network.target()));
  }
  return chain;
}

void TargetChain::marginal(std::span<const double> belief, std::span<double> probabilities) const {
  std::ranges::fill(probabilities, 0.0);
  for (int state = 0; state < size(); ++state) probabilities[target_of[state]] += belief[state];
}

void TargetChain::predict(std::span<const double> belief, std::span<const char> kept,
                          std::span<double> next) const {
  // Nearer to zero, products become subnormal and slow.
  constexpr double negligible = 1e-200;
  Eigen::Map<Eigen::VectorXd> sum(next.data(), size());
  sum.setZero();
  for (int state = 0; state < size(); ++state) {
    if (belief[state] < negligible || !(kept.empty() || kept[target_of[state]])) continue;
    sum += belief[state] * successors.col(state);
  }
}

Eigen::MatrixXd TargetChain::flow() const {
  // Half steps converge on periodic chains too. One that mixes more slowly than the limit allows
  // is judged by where it gets to from its start.
  const int most_steps = std::clamp((1 << 26) / (size() * size()), 64, 4096);
  Eigen::VectorXd stationary = initial;
  Eigen::VectorXd next(size());
  const auto count = static_cast<std::size_t>(size());
  for (int step = 0; step < most_steps; ++step) {
    predict({stationary.data(), count}, {}, {next.data(), count});
    if ((next - stationary).lpNorm<1>() < 1e-9) break;
    stationary = (stationary + next) / 2;
  }
  Eigen::MatrixXd result = Eigen::MatrixXd::Zero(targets, targets);
  for (int from = 0; from < size(); ++from) {
    for (int to = 0; to < size(); ++to) {
      result(target_of[to], target_of[from]) += stationary[from] * successors(to, from);
    }
  }
  return result;
}

}  // namespace credent
