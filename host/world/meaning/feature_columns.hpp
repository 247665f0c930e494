#pragma once

// Which feature fills which column of a network, and which objects that needs.

#include <string>
#include <vector>

#include "credent/world/intentions.hpp"

namespace credent::meaning {

struct FeatureColumn {
  FeatureRule rule;
  /// Its position in the filter's row.
  int cell = 0;
  /// Positions in `FeatureLayout::slot_types`, or -1.
  int first = -1;
  int second = -1;
  /// Whether the node's first state is the one that means yes.
  bool reversed = false;
};

/// A *slot* is an argument of fragments, such as "cup" or "cup#2". A person's slot is bound to one
/// object of its type, or to none.
struct FeatureLayout {
  std::vector<FeatureColumn> columns;
  std::vector<std::string> names;
  std::vector<std::vector<std::string>> states;
  /// The types of the slots, each once, and each slot's position among them.
  std::vector<std::string> types;
  std::vector<int> slot_types;
};

/// In the order of `FeatureMeasure`.
[[nodiscard]] const std::vector<std::string>& measure_names();

/// Both throw InvalidArgument.
void check_intention_options(const IntentionOptions& options);
[[nodiscard]] FeatureLayout lay_out_features(const Network& network,
                                             const IntentionOptions& options);

}  // namespace credent::meaning
