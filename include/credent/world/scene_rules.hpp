#pragma once

#include <string>
#include <vector>

#include "credent/world/intentions.hpp"
#include "credent/world/relations.hpp"
#include "credent/world/situations.hpp"

namespace credent {

/// The sections `relations`, `situations` and `intentions` of a world's configuration.
struct SceneRules {
  std::vector<RelationType> relations;
  std::vector<SituationRule> situations;
  IntentionOptions intentions;
};

/// Reads those sections of a YAML text, and leaves its others alone. Throws InvalidArgument with
/// `source`, the line and the cause.
[[nodiscard]] SceneRules parse_scene_rules(const std::string& text,
                                           const std::string& source = "rules");

}  // namespace credent
