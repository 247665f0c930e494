#include "host/intent/online/chain.hpp"

#include <algorithm>
#include <cmath>

namespace credent::online {

std::unique_ptr<Chain> Chain::compile(kernels::Device& device, const Network& network,
                                      const std::vector<int>& watched, int most_states) {
  network.require_trained();
  const Forest forest(network, watched, network.size());
  const bool discrete = discrete_among(network, forest.core).size() == forest.core.size();
  if (!discrete || count_combinations(network, forest.core) > most_states) return nullptr;
  return std::make_unique<Chain>(device, network, forest, watched);
}

Chain::Chain(kernels::Device& device, const Network& network, const Forest& forest,
             const std::vector<int>& watched)
    : device_(device),
      cells_(network),
      nodes_(forest.core),
      states_(enumerate(network)),
      initial_(Eigen::VectorXd::Ones(size())),
      transitions_(Eigen::MatrixXd::Ones(size(), size())),
      code_(device, write_code(network, forest)) {
  for (const int node : nodes_) {
    const std::vector<double> first = network.table(node, true);
    const std::vector<double> later = network.table(node);
    const int count = network.domain(node).size();
    const std::vector<int> starting = row_parts(network, node, false, true);
    const std::vector<int> now = row_parts(network, node, false);
    const std::vector<int> before = row_parts(network, node, true);
    for (int to = 0; to < size(); ++to) {
      const int own = state_of(node, to);
      initial_[to] *= first[starting[to] * count + own];
      for (int from = 0; from < size(); ++from) {
        transitions_(from, to) *= later[(before[from] + now[to]) * count + own];
      }
    }
  }
  for (int to = 0; to < size(); ++to) {
    for (int from = 0; from < size(); ++from) {
      if (transitions_(from, to) < kernels::least_prediction) continue;
      moves_.sources.push_back(from);
      moves_.probabilities.push_back(transitions_(from, to));
      moves_.log2_probabilities.push_back(std::log2(transitions_(from, to)));
    }
    moves_.starts.push_back(static_cast<int>(moves_.sources.size()));
  }
  for (const int node : watched) {
    for (int state = 0; state < size(); ++state) {
      targets_.push_back(marginal_count_ + state_of(node, state));
    }
    marginal_count_ += network.domain(node).size();
  }
}

int Chain::position(int node) const {
  return static_cast<int>(std::ranges::lower_bound(nodes_, node) - nodes_.begin());
}

int Chain::state_of(int node, int state) const { return states_(position(node), state); }

Eigen::MatrixXi Chain::enumerate(const Network& network) const {
  Eigen::MatrixXi states(nodes_.size(), count_combinations(network, nodes_));
  for (int state = 0; state < states.cols(); ++state) {
    int rest = state;
    for (Eigen::Index i = states.rows() - 1; i >= 0; --i) {
      states(i, state) = rest % network.domain(nodes_[i]).size();
      rest /= network.domain(nodes_[i]).size();
    }
  }
  return states;
}

std::vector<int> Chain::row_parts(const Network& network, int node, bool previous,
                                  bool initial) const {
  std::vector<int> rows(size());
  for (const Parent& parent : network.parents(node)) {
    if (parent.previous && initial) continue;
    const int count = network.domain(parent.node).size();
    const int own = position(parent.node);
    for (int state = 0; state < size(); ++state) {
      rows[state] = rows[state] * count + (parent.previous == previous ? states_(own, state) : 0);
    }
  }
  return rows;
}

MessageCode Chain::write_code(const Network& network, const Forest& forest) {
  MessageWriter writer(network, forest, cells_);
  std::vector<int> sources(size());
  if (nodes_.size() > 1) writer.clear(0, size());
  for (const int node : nodes_) {
    writer.gather(node, nodes_.size() > 1 ? size() : 0);
    for (int state = 0; state < size(); ++state) sources[state] = state_of(node, state);
    if (nodes_.size() > 1) writer.spread(size(), sources);
  }
  for (const int root : forest.roots) {
    if (network.parents(root).size() == 1) continue;
    const int rows = writer.message_size(root);
    writer.clear(size(), rows);
    writer.send(root, size(), size() + rows);
    writer.spread(size(), row_parts(network, root, false));
  }
  MessageCode code = writer.take();
  steps_ = static_cast<int>(code.steps.size());
  effort_ = code.effort;
  return code;
}

std::int64_t Chain::rows_per_launch() const {
  const std::int64_t numbers = device_.kind() == "cpu" ? 1 << 17 : 1 << 25;
  return kernels::padded(numbers / (cells_.classifiers.back() + 2 * size()) + 1);
}

void Chain::send(const double* rows, std::int64_t count, double* out, double* ratios,
                 double* largest) const {
  device_.run(kernels::RowMessages<double>{code_.program(), steps_, effort_, rows, count,
                                           cells_.classifiers.back(), size(), out, ratios,
                                           largest});
}

void Chain::write_marginals(const double* belief, std::int64_t stride, double* marginals) const {
  if (is_watched()) {
    for (int state = 0; state < size(); ++state)
      marginals[state] = std::max(belief[state * stride], 0.0);
    return;
  }
  std::fill_n(marginals, marginal_count_, 0);
  for (auto target = targets_.begin(); target != targets_.end();) {
    for (int state = 0; state < size(); ++state) {
      marginals[*target++] += std::max(belief[state * stride], 0.0);
    }
  }
}

}  // namespace credent::online
