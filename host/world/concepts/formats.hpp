#pragma once

// Concepts and matches in a log, a configuration file and a saved state. Readers throw
// InvalidArgument with the cause, and from YAML with the place.

#include <string>
#include <vector>

#include "credent/world/concept_learning.hpp"
#include "host/world/json.hpp"

namespace credent {

namespace system_file {
struct Entry;
}

/// {id, label, kind, is_a, prior, attributes, traits, aging, module}. It can name no file.
[[nodiscard]] Concept read_concept(const JsonValue& value, const Scheme& scheme = {});
void write_json(JsonWriter& json, const Concept& described);
void write_json(JsonWriter& json, const Match& found);

/// A configuration's `concepts`: a file, a list of files, or a mapping of ids to concepts. Files
/// are relative to the folder of the entry's source.
[[nodiscard]] std::vector<ConceptModule> read_concepts(const system_file::Entry& entry,
                                                       const Scheme& scheme = {});
/// The keys are the options' names.
[[nodiscard]] MatchOptions read_match_options(const system_file::Entry& entry);
[[nodiscard]] ConceptLearningOptions read_learning_options(const system_file::Entry& entry);

void save(StateWriter& state, const Match& found);
[[nodiscard]] Match load_match(StateReader& state);

}  // namespace credent
