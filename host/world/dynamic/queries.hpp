#pragma once

// The answers of a `World` to questions about its scene. They throw as its members do.

#include "host/world/dynamic/model.hpp"

namespace credent::dynamic {

[[nodiscard]] Scene query_scene(const DynamicModel& model, const SceneQuery& query);
[[nodiscard]] std::vector<SceneRelation> query_relations(const DynamicModel& model,
                                                         const RelationQuery& query,
                                                         std::optional<double> stamp);
[[nodiscard]] std::vector<SceneSituation> query_situations(const DynamicModel& model,
                                                           std::optional<double> stamp);
[[nodiscard]] GroupAssessment query_assessment(const DynamicModel& model, const SceneQuery& query,
                                               int requests, const Task* task);

}  // namespace credent::dynamic
