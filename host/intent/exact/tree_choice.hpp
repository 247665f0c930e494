#pragma once

// A node without evidence at or below it is barren: it changes no marginal but those of its
// descendants. Several junction trees, each without most barren nodes, can therefore be far smaller
// than one for all.

#include <vector>

#include "host/intent/exact/elimination.hpp"

namespace credent::exact {

struct FactorRole {
  const Scope* scope = nullptr;
  /// The factors that hold the distributions of its variables.
  std::vector<int> parents = {};
  /// It is not barren, and so is in every tree.
  bool informed = false;
  bool wanted = false;
};

struct TreeChoice {
  /// Ascending.
  std::vector<int> factors;
  Elimination elimination;
};

/// At least one tree, and every wanted factor in some.
[[nodiscard]] std::vector<TreeChoice> choose_trees(const std::vector<FactorRole>& factors,
                                                   const std::vector<int>& states);

}  // namespace credent::exact
