#include "host/intent/network/values.hpp"

#include <algorithm>
#include <cmath>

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

}  // namespace credent
