#pragma once

// Beliefs, schemes and assessments as JSON, YAML and saved state. Readers throw InvalidArgument
// with the cause, and from YAML with the place. What a writer gives, its reader takes back exactly.

#include <functional>
#include <string>

#include "credent/world/assessment.hpp"
#include "host/world/json.hpp"
#include "host/world/state_bytes.hpp"

namespace credent {

namespace system_file {
struct Entry;
}

inline constexpr int max_attributes = 256;

/// A string, or a number or truth value in its shortest spelling.
[[nodiscard]] std::string label_text(const JsonValue& value);

/// Checks it against `scheme`. `null` is a blank belief.
[[nodiscard]] Belief read_belief(const JsonValue& value, const AttributeScheme& scheme = {});
[[nodiscard]] Belief read_belief(const system_file::Entry& entry,
                                 const AttributeScheme& scheme = {});
void write_json(JsonWriter& json, const Belief& belief);
void save_belief(StateWriter& state, const Belief& belief);
[[nodiscard]] Belief load_belief(StateReader& state);

/// An object of names and beliefs. Those that are `null` are left out. Errors name the attribute.
[[nodiscard]] Attributes read_attributes(const JsonValue& value, const Scheme& scheme = {});
[[nodiscard]] Attributes read_attributes(const system_file::Entry& entry,
                                         const Scheme& scheme = {});
void write_json(JsonWriter& json, const Attributes& attributes);
void save_attributes(StateWriter& state, const Attributes& attributes);
[[nodiscard]] Attributes load_attributes(StateReader& state);

/// {NAME: {unit, range: [lo, hi] or [[lo, hi], ...], quantum, deviation, process_noise, labels,
/// change_rate, error_rate, max_labels, max_components, max_particles}}
[[nodiscard]] Scheme read_scheme(const JsonValue& value);
[[nodiscard]] AttributeScheme read_attribute_scheme(const JsonValue& value);
[[nodiscard]] Scheme read_scheme(const system_file::Entry& entry);
void write_json(JsonWriter& json, const Scheme& scheme);

/// {attributes: {NAME: WEIGHT or {weight, minimum}} or [NAME, ...], threshold}
[[nodiscard]] Task read_task(const JsonValue& value);
[[nodiscard]] Task read_task(const system_file::Entry& entry);
void write_json(JsonWriter& json, const Task& task);

/// {bestimmtheit, entropy, sufficient, attributes: {NAME: {bestimmtheit, entropy, max_entropy,
/// information, weight, minimum, observed}}}
void write_json(JsonWriter& json, const RepresentativeAssessment& assessment);
/// {bestimmtheit, entropy, sufficient, representatives: [{id, weight, and the above}],
/// next: [{id, attribute, bestimmtheit, shortfall, gain}]}
void write_json(JsonWriter& json, const GroupAssessment& assessment);

/// A YAML tree as JSON text. Scalars without quotes that read as a number or as true or false
/// become such.
[[nodiscard]] std::string entry_json(const system_file::Entry& entry);
/// Gives `read` the entry as JSON, and reports what that rejects at `place`, as about `attribute`
/// if there is one.
void read_as_json(const system_file::Entry& entry, const system_file::Entry& place,
                  const std::function<void(const JsonValue&)>& read,
                  std::string_view attribute = {});

}  // namespace credent
