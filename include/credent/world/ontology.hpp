#pragma once

// OWL ontologies in RDF/XML and Turtle. Nothing but the file itself is ever opened: imports are
// listed, and not followed.

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "credent/world/concepts.hpp"

namespace credent {

/// Of a file after unpacking, and of its text after XML entities are expanded.
inline constexpr std::size_t max_ontology_bytes = std::size_t{256} << 20;

/// As the file states them, without reasoning.
struct OntologyCounts {
  /// Distinct ones.
  std::int64_t triples = 0;
  /// IRIs of type owl:Class.
  std::int64_t classes = 0;
  /// Distinct rdfs:subClassOf between two IRIs.
  std::int64_t subclass_edges = 0;
  /// IRIs with more than one such edge.
  std::int64_t multiple_parents = 0;
  std::int64_t object_properties = 0;
  std::int64_t datatype_properties = 0;
  std::int64_t individuals = 0;
  std::int64_t restrictions = 0;

  bool operator==(const OntologyCounts&) const = default;
};

struct Ontology {
  /// "RDF/XML" or "Turtle".
  std::string syntax;
  /// Empty if the file gives none.
  std::string iri;
  OntologyCounts counts;
  std::vector<std::string> imports;
  /// The namespaces that the file declares, by prefix.
  std::map<std::string, std::string> prefixes;
  /// Classes, whatever else a subclass edge names, and named individuals, sorted by IRI.
  ConceptModule module;
  /// What was left out of `module`, such as an edge that closes a cycle.
  std::vector<std::string> warnings;
};

/// Tells the syntax from the content. Throws InvalidArgument for any other syntax, by its name, for
/// a file that is broken or declares neither an ontology nor a class, and for external entities.
[[nodiscard]] Ontology read_ontology(const std::string& path);

}  // namespace credent
