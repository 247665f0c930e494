#include "host/intent/online/written_action.hpp"

#include <algorithm>
#include <span>

namespace credent::online {

std::optional<WrittenAction> as_action(const Network& network, int node) {
  // Shorter tables are summed as quickly as they stand.
  constexpr int least_rows = 5;
  const NodeParameters& written = network.parameters(node);
  if (written.kind != NodeParameters::Kind::table || network.parents(node).size() != 1) return {};
  const std::size_t states = network.domain(node).size();
  const auto rows = static_cast<int>(written.probabilities.size() / states);
  if (rows < least_rows) return {};
  const auto row = [&](int r) {
    return std::span(written.probabilities).subspan(r * states, states);
  };
  std::vector<int> common;
  std::vector<int> rare;
  for (int r = 0; r < rows; ++r) {
    if (std::ranges::equal(row(r), row(0))) {
      common.push_back(r);
    } else if (rare.empty() || std::ranges::equal(row(r), row(rare[0]))) {
      rare.push_back(r);
    } else {
      return {};
    }
  }
  if (rare.empty()) return {};
  if (rare.size() > common.size()) rare.swap(common);
  WrittenAction action{{.kind = NodeParameters::Kind::action}, rare};
  for (const int r : {common[0], rare[0]}) {
    action.parameters.probabilities.insert(action.parameters.probabilities.end(), row(r).begin(),
                                           row(r).end());
  }
  return action;
}

}  // namespace credent::online
