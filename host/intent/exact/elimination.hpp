#pragma once

// The order in which variables are summed out, which is a triangulation of their graph.

#include <vector>

namespace credent::exact {

/// The variables of a table, the last one fastest.
using Scope = std::vector<int>;

struct Elimination {
  std::vector<int> order;
  /// The entries of all cliques together, and of the largest.
  double entries = 0;
  double largest = 0;
  /// Whether the search stopped at a clique that no memory could hold. `order` is then incomplete.
  bool abandoned = false;
};

/// The best of several greedy orders for the variables in `scopes`, each of which has
/// `states[variable]` states. If `thorough`, it tries more the more there is to gain. The same
/// arguments give the same order.
[[nodiscard]] Elimination eliminate(const std::vector<const Scope*>& scopes,
                                    const std::vector<int>& states, bool thorough);

}  // namespace credent::exact
