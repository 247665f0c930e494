#pragma once

// Relations and situations as replay, the server and Python show them.

#include <nlohmann/json_fwd.hpp>

#include "credent/world/situations.hpp"

namespace credent {

/// {"type", "network", "subject", "object", "probability", "time", "derived"}
void to_json(nlohmann::ordered_json& json, const SceneRelation& relation);
/// {"name", "probability", "seconds"}, the last null if unknown.
void to_json(nlohmann::ordered_json& json, const NextSituation& next);
/// {"name", "subject", "participants", "probability", "since", "next"}
void to_json(nlohmann::ordered_json& json, const SceneSituation& situation);

}  // namespace credent
