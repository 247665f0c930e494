#include "host/intent/network/family.hpp"

#include <algorithm>

#include "host/io/cell.hpp"

namespace credent {

FamilyShape::FamilyShape(const Network& network, int node, bool initial)
    : FamilyShape(node, network.parents(node), initial,
                  [&](int member) -> const Domain& { return network.domain(member); }) {}

void FamilyShape::add_parent(const Domain& domain) {
  if (domain.discrete()) {
    given.push_back(&domain);
    rows = std::min(rows * domain.size(), max_table_size + 1);
  } else {
    inputs += domain.size();
  }
}

NodeParameters::Kind FamilyShape::kind() const {
  if (!own->discrete()) return NodeParameters::Kind::density;
  return inputs > 0 ? NodeParameters::Kind::gate : NodeParameters::Kind::table;
}

bool FamilyShape::reads_like(const FamilyShape& other) const {
  const bool both_continuous = !own->discrete() && !other.own->discrete();
  return given == other.given && inputs == other.inputs &&
         (both_continuous ? own->size() == other.own->size() : own == other.own);
}

std::vector<int> FamilyShape::states_in(std::int64_t row) const {
  std::vector<int> states(given.size());
  for (std::size_t i = given.size(); i-- > 0;) {
    states[i] = static_cast<int>(row % given[i]->size());
    row /= given[i]->size();
  }
  return states;
}

std::string FamilyShape::describe(std::int64_t row) const {
  const std::vector<int> states = states_in(row);
  std::string text;
  for (std::size_t i = 0; i < given.size(); ++i) {
    text += (i > 0 ? ", " : "") + io::quote(given[i]->states[states[i]]);
  }
  return text;
}

}  // namespace credent
