#pragma once

// What is settled about a file before it is read as RDF.

#include <span>
#include <string>
#include <string_view>

#include "credent/world/ontology.hpp"

namespace credent {

inline constexpr std::string_view rdf_namespace = "http://www.w3.org/1999/02/22-rdf-syntax-ns#";
inline constexpr std::string_view rdfs_namespace = "http://www.w3.org/2000/01/rdf-schema#";
inline constexpr std::string_view owl_namespace = "http://www.w3.org/2002/07/owl#";

struct OntologyText {
  /// For messages.
  std::string name;
  std::string text;
};

/// Unpacked, and turned into UTF-8 if it is UTF-16.
[[nodiscard]] OntologyText read_ontology_text(const std::string& path);

/// "XML", "Turtle", the name of a syntax that is not read, or nothing if it looks like none.
[[nodiscard]] std::string_view syntax_of(std::string_view text);

/// "Turtle", or "RDF/XML" for any XML. Throws InvalidArgument for another syntax.
[[nodiscard]] std::string_view require_readable_syntax(const OntologyText& file);
/// The cause with which a file in that syntax is refused.
[[nodiscard]] std::string unread_syntax(std::string_view syntax);

/// `read_ontology` and `load_concepts`, for a file that has been read.
[[nodiscard]] Ontology import_owl(const OntologyText& file);
void load_concepts(ConceptBase& base, const OntologyText& file);

/// The union of several files, which may declare the same classes. The first one names it.
[[nodiscard]] Ontology import_owl(std::span<const OntologyText> files);

}  // namespace credent
