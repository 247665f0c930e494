#include "host/intent/network/values.hpp"

#include <algorithm>
#include <utility>

#include "credent/intent/sequences.hpp"

namespace credent {

ParentValues::ParentValues(const Network& network) : network_(network) {
  const std::vector<int> offsets = value_offsets(network);
  const auto is_action = [&](int index) {
    return network.all_parameters()[index].kind == NodeParameters::Kind::action;
  };
  auto layout = std::make_shared<Layout>();
  layout->nodes.reserve(network.size());
  layout->links.reserve(network.size());
  std::size_t most = 0;
  for (int number = 0; number < network.size(); ++number) {
    const int later = network.parameters_index(number);
    const int first = network.initial_parameters_index(number);
    const int width = offsets[number + 1] - offsets[number];
    const auto first_link = static_cast<int>(layout->links.size());
    std::size_t numbers = width;
    for (const Parent& parent : network.parents(number)) {
      const Domain& domain = network.domain(parent.node);
      layout->links.push_back(
          {offsets[parent.node], domain.size(), parent.previous, domain.discrete()});
      numbers += domain.discrete() ? 0 : domain.size();
    }
    most = std::max(most, numbers);
    layout->nodes.push_back({offsets[number],
                             width,
                             static_cast<int>(network.domain(number).states.size()),
                             std::cmp_greater(numbers, width),
                             {later, first},
                             {is_action(later), is_action(first)},
                             first_link,
                             static_cast<int>(layout->links.size())});
  }
  numbers_.resize(most);
  layout_ = std::move(layout);
}

void ParentValues::gather_rows(int number, const double* now, std::int64_t stride,
                               std::span<int> rows) const {
  const Node& own = node(number);
  std::ranges::fill(rows, 0);
  for (int i = own.first_link; i < own.end_link; ++i) {
    const Link link = layout_->links[i];
    if (!link.discrete) continue;
    const double* values = now + link.column - (link.previous ? stride : 0);
    for (std::int64_t t = 0; t < std::ssize(rows); ++t) {
      const double value = values[t * stride];
      rows[t] =
          rows[t] < 0 || std::isnan(value) ? -1 : rows[t] * link.size + static_cast<int>(value);
    }
  }
  if (!own.is_action[0]) return;
  for (int& row : rows) row = row < 0 ? row : action_row(number, row);
}

int ParentValues::action_row(int number, std::int64_t state) const {
  return std::ranges::binary_search(network_.active_in(number), state) ? 1 : 0;
}

std::int64_t stored_row(const Network& network, int node, const NodeParameters& parameters,
                        std::int64_t row) {
  if (parameters.kind != NodeParameters::Kind::action) return row;
  return std::ranges::binary_search(network.active_in(node), row) ? 1 : 0;
}

}  // namespace credent
