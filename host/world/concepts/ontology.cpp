// From the triples of an OWL file to concepts.

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

#include "credent/core/error.hpp"
#include "host/world/concepts/rdf_triples.hpp"

namespace credent {
namespace {

/// What the file says of one term.
struct OwlEntity {
  bool is_class = false;
  bool is_individual = false;
  std::vector<int> parents;
  std::vector<int> types;
  int label = -1;
  enum class Visit : char { waiting, open, done } visit = Visit::waiting;
};

class OwlImport {
 public:
  Ontology run(std::span<const OntologyText> files) {
    for (const OntologyText& each : files) {
      const std::string_view syntax = require_readable_syntax(each);
      if (result_.syntax.empty()) result_.syntax = syntax;
      syntax == "Turtle" ? read_turtle(each, triples_) : read_rdf_xml(each, triples_);
    }
    result_.prefixes = triples_.prefixes();
    entities_.resize(triples_.terms());
    const OntologyText& file = files.front();
    for (const TripleSet::Triple& triple : triples_.distinct()) take(triple);
    std::ranges::sort(result_.imports);
    make_concepts();
    result_.module.name = std::filesystem::path(file.name).stem();
    if (result_.module.concepts.empty()) {
      if (!has_header_) {
        throw InvalidArgument(fmt::format("{}: this {} declares no ontology and no class",
                                          file.name, result_.syntax));
      }
      result_.warnings.emplace_back("the ontology declares no class");
    }
    return std::move(result_);
  }

 private:
  void take(const TripleSet::Triple& triple) {
    const auto [subject, predicate, object] = triple;
    OntologyCounts& counts = result_.counts;
    ++counts.triples;
    if (predicate == type_) {
      counts.restrictions += object == restriction_ ? 1 : 0;
      has_header_ = has_header_ || object == ontology_;
    }
    if (predicate == imports_) result_.imports.emplace_back(triples_.text(object));
    if (!triples_.is_iri(subject)) return;
    if (predicate == type_) take_type(subject, object);
    if (predicate == subclass_ && triples_.is_iri(object)) {
      entities_[object].is_class = true;
      OwlEntity& child = entities_[subject];
      child.is_class = true;
      child.parents.push_back(object);
      ++counts.subclass_edges;
      counts.multiple_parents += child.parents.size() == 2 ? 1 : 0;
    }
    if (predicate == label_ && triples_.is(object, TripleSet::Kind::literal)) {
      const auto rank = [&](int label) {
        const std::string_view language = triples_.language(label);
        return std::pair(!language.empty() && !language.starts_with("en"), triples_.text(label));
      };
      int& label = entities_[subject].label;
      if (label < 0 || rank(object) < rank(label)) label = object;
    }
  }

  void take_type(int subject, int type) {
    OntologyCounts& counts = result_.counts;
    counts.classes += type == class_ ? 1 : 0;
    counts.individuals += type == individual_ ? 1 : 0;
    counts.object_properties += type == object_property_ ? 1 : 0;
    counts.datatype_properties += type == datatype_property_ ? 1 : 0;
    if (type == ontology_ && result_.iri.empty()) result_.iri = triples_.text(subject);
    if (type == class_ || type == rdfs_class_) entities_[subject].is_class = true;
    if (type == individual_) entities_[subject].is_individual = true;
    const std::string_view name = triples_.text(type);
    if (triples_.is_iri(type) && !name.starts_with(owl_namespace) &&
        !name.starts_with(rdf_namespace) && !name.starts_with(rdfs_namespace)) {
      entities_[subject].types.push_back(type);
    }
  }

  void make_concepts() {
    // Before OWL 2, having a class was all that marked an individual.
    const auto is_class = [&](int term) { return entities_[term].is_class; };
    for (OwlEntity& entity : entities_) {
      entity.is_individual = entity.is_individual || std::ranges::any_of(entity.types, is_class);
    }
    // The class of an individual may be declared in an import.
    std::vector<int> types;
    for (const OwlEntity& entity : entities_) {
      if (!entity.is_individual || entity.is_class) continue;
      types.insert(types.end(), entity.types.begin(), entity.types.end());
    }
    for (const int type : types) entities_[type].is_class = true;

    const auto by_iri = [&](int term) { return triples_.text(term); };
    std::vector<int> terms;
    for (int term = 0; term < triples_.terms(); ++term) {
      OwlEntity& entity = entities_[term];
      if (!entity.is_class && !entity.is_individual) continue;
      if (!entity.is_class) entity.parents = entity.types;
      std::ranges::sort(entity.parents, {}, by_iri);
      terms.push_back(term);
    }
    std::ranges::sort(terms, {}, by_iri);
    for (const int term : terms) cut_cycles(term);
    result_.module.concepts.reserve(terms.size());
    for (const int term : terms) {
      const OwlEntity& entity = entities_[term];
      Concept& made = result_.module.concepts.emplace_back();
      made.id = triples_.text(term);
      made.kind = entity.is_class ? ConceptKind::general : ConceptKind::individual;
      if (entity.label >= 0) made.label = triples_.text(entity.label);
      for (const int parent : entity.parents) {
        if (parent >= 0) made.parents.push_back({std::string(triples_.text(parent))});
      }
    }
  }

  /// In OWL a cycle says that its classes are equivalent. The edge that closes it becomes -1.
  void cut_cycles(int start) {
    using Visit = OwlEntity::Visit;
    constexpr std::size_t most_warnings = 20;
    if (entities_[start].visit != Visit::waiting) return;
    std::vector<std::pair<int, std::size_t>> path = {{start, 0}};
    while (!path.empty()) {
      const int term = path.back().first;
      const std::size_t next = path.back().second++;
      OwlEntity& entity = entities_[term];
      entity.visit = next == entity.parents.size() ? Visit::done : Visit::open;
      if (entity.visit == Visit::done) {
        path.pop_back();
        continue;
      }
      int& parent = entity.parents[next];
      if (entities_[parent].visit == Visit::waiting) path.emplace_back(parent, 0);
      if (entities_[parent].visit != Visit::open) continue;
      if (result_.warnings.size() < most_warnings) {
        result_.warnings.push_back(
            fmt::format("that <{}> is a subclass of <{}> closes a cycle, and is left out",
                        triples_.text(term), triples_.text(parent)));
      }
      parent = -1;
    }
  }

  TripleSet triples_;
  const int type_ = triples_.iri(rdf_namespace, "type");
  const int subclass_ = triples_.iri(rdfs_namespace, "subClassOf");
  const int label_ = triples_.iri(rdfs_namespace, "label");
  const int rdfs_class_ = triples_.iri(rdfs_namespace, "Class");
  const int class_ = triples_.iri(owl_namespace, "Class");
  const int individual_ = triples_.iri(owl_namespace, "NamedIndividual");
  const int object_property_ = triples_.iri(owl_namespace, "ObjectProperty");
  const int datatype_property_ = triples_.iri(owl_namespace, "DatatypeProperty");
  const int restriction_ = triples_.iri(owl_namespace, "Restriction");
  const int ontology_ = triples_.iri(owl_namespace, "Ontology");
  const int imports_ = triples_.iri(owl_namespace, "imports");
  /// By term.
  std::vector<OwlEntity> entities_;
  bool has_header_ = false;
  Ontology result_;
};

}  // namespace

Ontology import_owl(std::span<const OntologyText> files) { return OwlImport().run(files); }

Ontology import_owl(const OntologyText& file) { return import_owl(std::span(&file, 1)); }

Ontology read_ontology(const std::string& path) { return import_owl(read_ontology_text(path)); }

}  // namespace credent
