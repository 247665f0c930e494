#include "host/intent/online/message_writer.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <utility>

namespace credent::online {
namespace {

using kernels::MessageStep;
using StepKind = MessageStep::Kind;

constexpr double zero_message = -1e308;

double message_of(double probability) {
  return probability > 0 ? std::log2(probability) : zero_message;
}

/// In the layout of `kernels::density_fields`.
void append_record(const GaussianMixture& mixture, int k, double log2_weight, bool diagonal,
                   std::vector<double>& fields) {
  const int d = mixture.dimension();
  const Eigen::MatrixXd factor = mixture.covariance_factor(k);
  const Eigen::MatrixXd scaled =
      factor.triangularView<Eigen::Lower>().solve(Eigen::MatrixXd::Identity(d, d)) *
      std::sqrt(std::numbers::log2e / 2);
  fields.push_back(log2_weight - factor.diagonal().array().log().sum() * std::numbers::log2e -
                   d * std::log2(2 * std::numbers::pi) / 2);
  for (int i = 0; i < d; ++i) fields.push_back(mixture.means()(k, i));
  for (int i = 0; i < d; ++i) {
    for (int j = diagonal ? i : 0; j <= i; ++j) fields.push_back(scaled(i, j));
  }
  if (d == 1) return;
  fields.push_back(log2_weight);
  const Eigen::MatrixXd covariance = mixture.covariance(k);
  for (int i = 0; i < d; ++i) {
    for (int j = 0; j <= i; ++j) fields.push_back(covariance(i, j));
  }
}

}  // namespace

Forest::Forest(const Network& network, std::span<const int> kept, int most_nodes)
    : in_tree(network.size(), true) {
  // The writer recurses, and a deep tree needs many slots.
  constexpr int most_height = 64;
  for (const int node : kept) in_tree[node] = false;
  for (const int node : network.carried()) in_tree[node] = false;
  std::vector<int> sizes(network.size(), 1);
  std::vector<int> heights(network.size(), 1);
  const std::span<const int> order = network.order();
  for (auto next = order.rbegin(); next != order.rend(); ++next) {
    const int node = *next;
    const std::span<const Parent> parents = network.parents(node);
    const bool plain = std::ranges::all_of(parents, [&](const Parent& parent) {
      return !parent.previous && network.discrete(parent.node);
    });
    if (!plain || sizes[node] > most_nodes || heights[node] > most_height) in_tree[node] = false;
    for (const Parent& parent : parents) {
      if (!in_tree[node] || parents.size() > 1) in_tree[parent.node] = false;
      sizes[parent.node] += in_tree[node] ? sizes[node] : 0;
      heights[parent.node] = std::max(heights[parent.node], heights[node] + 1);
    }
  }
  for (int node = 0; node < network.size(); ++node) {
    const std::span<const Parent> parents = network.parents(node);
    if (!in_tree[node]) {
      core.push_back(node);
    } else if (parents.empty() || !in_tree[parents[0].node]) {
      roots.push_back(node);
    }
    // Inside a small tree an action would keep it from sharing a task with others of its form.
    if (in_tree[node] && parents.size() == 1 &&
        (!in_tree[parents[0].node] || sizes[parents[0].node] > small_tree_nodes)) {
      if (auto action = as_action(network, node)) written_actions.emplace(node, *std::move(action));
    }
  }
}

MessageWriter::MessageWriter(const Network& network, const Forest& forest, const RowCells& cells,
                             std::vector<bool> measured)
    : network_(network),
      forest_(forest),
      cells_(cells),
      measured_(std::move(measured)),
      informs_(measured_.empty() ? std::vector(network.size(), true) : measured_) {
  const std::span<const int> order = network.order();
  for (auto node = order.rbegin(); node != order.rend(); ++node) {
    if (!informs_[*node] || !forest.in_tree[*node]) continue;
    for (const Parent& parent : network.parents(*node)) informs_[parent.node] = true;
  }
  const std::vector<Classifier>& classifiers = network.settings().classifiers;
  for (int i = 0; i < std::ssize(classifiers); ++i) classifiers_[classifiers[i].node].push_back(i);
}

const NodeParameters& MessageWriter::parameters_of(int node) const {
  const auto found = forest_.written_actions.find(node);
  return found == forest_.written_actions.end() ? network_.parameters(node)
                                                : found->second.parameters;
}

bool MessageWriter::is_action(int node) const {
  return parameters_of(node).kind == NodeParameters::Kind::action;
}

std::span<const int> MessageWriter::active_in(int node) const {
  const auto found = forest_.written_actions.find(node);
  return found == forest_.written_actions.end() ? network_.active_in(node)
                                                : found->second.active_in;
}

int MessageWriter::message_size(int node) const {
  const NodeParameters& parameters = parameters_of(node);
  return static_cast<int>(network_.discrete(node)
                              ? parameters.probabilities.size() / network_.domain(node).size()
                              : parameters.densities.size());
}

void MessageWriter::clear(int target, int size) {
  append({StepKind::clear, target, size}, target + size);
}

void MessageWriter::send(int node, int target, int free) {
  // Looking a state up takes a selection for each, which beats logarithms only for few.
  constexpr int most_leaf_states = 32;
  const bool leaf =
      !network_.discrete(node) || (network_.domain(node).size() <= most_leaf_states &&
                                   senders(node).empty() && !classifiers_.contains(node));
  if (!leaf) gather(node, free);
  MessageStep step = encoded(node, leaf);
  step.target = target;
  step.source = free;
  if (leaf) step.column = column(cells_.values[node]);
  if (step.kind != StepKind::density) return append(step, free);
  code_.effort += step.size * step.count * step.dimension;
  append(step, free + kernels::density_slots(step.dimension, step.count));
}

void MessageWriter::gather(int node, int target) {
  const int size = network_.domain(node).size();
  const std::vector<int> children = senders(node);
  const bool has_actions =
      std::ranges::any_of(children, [&](int child) { return is_action(child); });
  const int free = target + (has_actions ? 2 * size + 2 : size);
  clear(target, free - target);
  for (const int child : children) {
    if (!is_action(child)) {
      send(child, target, free);
      continue;
    }
    clear(free, 2);
    send(child, free, free + 2);
    const std::span<const int> active = active_in(child);
    append({StepKind::activate, target, size, free, static_cast<int>(active.size()), 0,
            static_cast<int>(code_.indices.size())},
           free);
    code_.indices.insert(code_.indices.end(), active.begin(), active.end());
  }
  if (has_actions) append({StepKind::settle, target, size}, free);
  if (!measured(node)) return;
  append({StepKind::observe, target, size, 0, 0, 0, 0, column(cells_.values[node])}, free);
  const auto own = classifiers_.find(node);
  if (own == classifiers_.end()) return;
  for (const int classifier : own->second) {
    append({StepKind::weigh, target, size, 0, 0, static_cast<int>(code_.parameters.size()), 0,
            column(cells_.classifiers[classifier])},
           free);
    for (const double prior : network_.settings().classifiers[classifier].prior) {
      code_.parameters.push_back(-std::log2(prior));
    }
  }
}

void MessageWriter::spread(int source, std::span<const int> states) {
  const auto size = static_cast<int>(states.size());
  append({StepKind::sparse_sum, 0, size, source, 0, static_cast<int>(code_.parameters.size()),
          static_cast<int>(code_.indices.size())},
         size);
  code_.parameters.resize(code_.parameters.size() + size);
  for (int start = 0; start <= size; ++start) code_.indices.push_back(start);
  code_.indices.insert(code_.indices.end(), states.begin(), states.end());
}

MessageCode MessageWriter::take() {
  ++program_;
  return std::exchange(code_, {});
}

std::vector<int> MessageWriter::senders(int node) const {
  std::vector<int> children;
  for (const int child : network_.children(node)) {
    if (forest_.in_tree[child] && informs_[child] && network_.parents(child).size() == 1) {
      children.push_back(child);
    }
  }
  return children;
}

MessageStep MessageWriter::encoded(int node, bool leaf) {
  const int size = network_.domain(node).size();
  const std::int64_t key =
      (std::int64_t{network_.parameters_index(node)} << 32) + 4 * size + 2 * is_action(node) + leaf;
  const auto [found, is_new] = encodings_.try_emplace(key);
  Encoding& encoding = found->second;
  if (is_new) {
    encoding = network_.discrete(node) ? encode_table(parameters_of(node), size, leaf)
                                       : encode_densities(network_.parameters(node));
    encoding.step.size = message_size(node);
  }
  if (std::exchange(encoding.program, program_) == program_) return encoding.step;
  encoding.step.parameters = static_cast<int>(code_.parameters.size());
  encoding.step.indices = static_cast<int>(code_.indices.size());
  code_.parameters.insert(code_.parameters.end(), encoding.parameters.begin(),
                          encoding.parameters.end());
  code_.indices.insert(code_.indices.end(), encoding.indices.begin(), encoding.indices.end());
  return encoding.step;
}

int MessageWriter::column(int cell) {
  code_.columns.push_back(cell);
  return static_cast<int>(code_.columns.size()) - 1;
}

void MessageWriter::append(const MessageStep& step, int slots) {
  code_.steps.push_back(step);
  code_.slots = std::max(code_.slots, slots);
  ++code_.effort;
}

MessageWriter::Encoding MessageWriter::encode_densities(const NodeParameters& parameters) {
  Encoding encoding;
  MessageStep& step = encoding.step;
  step.kind = StepKind::density;
  step.dimension = parameters.densities[0].mixture.dimension();
  step.diagonal = 1;
  for (const NodeDensity& density : parameters.densities) {
    step.count = std::max(step.count, density.mixture.size());
    if (!density.mixture.axis_aligned()) step.diagonal = 0;
  }
  for (const NodeDensity& density : parameters.densities) {
    const GaussianMixture& mixture = density.mixture;
    for (int k = 0; k < step.count; ++k) {
      const bool padding = k >= mixture.size();
      const double weight = padding ? zero_message : mixture.log_weights()[k] * std::numbers::log2e;
      append_record(mixture, padding ? 0 : k, std::max(weight, zero_message), step.diagonal != 0,
                    encoding.parameters);
    }
  }
  return encoding;
}

MessageWriter::Encoding MessageWriter::encode_table(const NodeParameters& parameters, int states,
                                                    bool leaf) {
  // Far above what the kernels' exponential saturates at.
  constexpr double least_dense_entry = 0x1p-400;
  const std::vector<double>& table = parameters.probabilities;
  Encoding encoding;
  encoding.step.count = states;
  if (leaf) {
    encoding.step.kind = StepKind::look_up;
    for (const double entry : table) encoding.parameters.push_back(message_of(entry));
  } else if (*std::ranges::min_element(table) >= least_dense_entry) {
    encoding.step.kind = StepKind::dense_sum;
    encoding.parameters = table;
  } else {
    encoding.step.kind = StepKind::sparse_sum;
    std::vector<int> sources;
    for (int i = 0; i < std::ssize(table); ++i) {
      if (i % states == 0) encoding.indices.push_back(static_cast<int>(sources.size()));
      if (table[i] == 0) continue;
      sources.push_back(i % states);
      encoding.parameters.push_back(std::log2(table[i]));
    }
    encoding.indices.push_back(static_cast<int>(sources.size()));
    encoding.indices.insert(encoding.indices.end(), sources.begin(), sources.end());
  }
  return encoding;
}

}  // namespace credent::online
