#pragma once

// Beliefs, schemes and assessments as JSON and YAML. Readers throw InvalidArgument with the cause,
// and from YAML with the place. What a writer gives, its reader takes back bit for bit.

#include <nlohmann/json_fwd.hpp>
#include <string>

#include "credent/world/assessment.hpp"

namespace credent {

namespace system_file {
struct Entry;
}

inline constexpr int max_attributes = 256;

/// Checks it against `scheme`. `null` is a blank belief.
[[nodiscard]] Belief read_belief(const nlohmann::json& value, const AttributeScheme& scheme = {});
[[nodiscard]] Belief read_belief(const system_file::Entry& entry,
                                 const AttributeScheme& scheme = {});
[[nodiscard]] nlohmann::json belief_json(const Belief& belief);

/// An object of names and beliefs. Those that are `null` are left out. Errors name the attribute.
[[nodiscard]] Attributes read_attributes(const nlohmann::json& value, const Scheme& scheme = {});
[[nodiscard]] Attributes read_attributes(const system_file::Entry& entry,
                                         const Scheme& scheme = {});
[[nodiscard]] nlohmann::json attributes_json(const Attributes& attributes);

/// {NAME: {unit, range: [lo, hi] or [[lo, hi], ...], quantum, deviation, process_noise, labels,
/// change_rate, error_rate, max_labels, max_components, max_particles}}
[[nodiscard]] Scheme read_scheme(const nlohmann::json& value);
[[nodiscard]] Scheme read_scheme(const system_file::Entry& entry);
[[nodiscard]] nlohmann::json scheme_json(const Scheme& scheme);

/// {attributes: {NAME: WEIGHT or {weight, minimum}} or [NAME, ...], threshold}
[[nodiscard]] Task read_task(const nlohmann::json& value);
[[nodiscard]] Task read_task(const system_file::Entry& entry);
[[nodiscard]] nlohmann::json task_json(const Task& task);

/// {bestimmtheit, entropy, sufficient, attributes: {NAME: {bestimmtheit, entropy, max_entropy,
/// information, weight, minimum, observed}}}
[[nodiscard]] nlohmann::json assessment_json(const RepresentativeAssessment& assessment);
/// {bestimmtheit, entropy, sufficient, representatives: [{id, weight, and the above}],
/// next: [{id, attribute, bestimmtheit, shortfall, gain}]}
[[nodiscard]] nlohmann::json assessment_json(const GroupAssessment& assessment);

/// A YAML tree as JSON. Scalars that read as a number or as true or false become such.
[[nodiscard]] nlohmann::json entry_json(const system_file::Entry& entry);

}  // namespace credent
