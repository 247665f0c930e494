#pragma once

// What a concept in a log and one in a concept file have in common.

#include <utility>

#include "host/world/concepts/formats.hpp"

namespace credent {

/// Sets what the object gives, but for `id` and `module`. Parents and aging are appended.
void read_concept_fields(const JsonValue& value, const Scheme& scheme, Concept& described);

/// The keys that `described` needs, besides `id`, `module` and `attributes`, each with its JSON.
[[nodiscard]] std::vector<std::pair<std::string_view, std::string>> concept_fields(
    const Concept& described);

}  // namespace credent
