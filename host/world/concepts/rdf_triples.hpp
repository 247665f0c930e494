#pragma once

// The triples of RDF files, with each term as a number, and the readers that fill them.

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "host/world/concepts/owl_syntax.hpp"

namespace credent {

/// Relative IRIs do not depend on where a file lies.
inline constexpr std::string_view first_rdf_base = "file:///ontology";

/// Terms are numbered in the order in which they first occur. Texts are valid until the next term.
class TripleSet {
 public:
  using Triple = std::array<int, 3>;
  enum class Kind : char { iri, literal, blank };

  /// The names of blank nodes hold within one file. Its size bounds the text of the terms that
  /// follow, beyond which they throw InvalidArgument.
  void start_file(std::size_t bytes);

  int iri(std::string_view space, std::string_view name = {});
  /// Of a `reference` that may be relative.
  int resolved_iri(std::string_view base, std::string_view reference);
  /// With a `datatype`, which is a term or −1, the `language` does not count.
  int literal(std::string_view text, int datatype, std::string_view language);
  int blank(std::string_view name);
  int new_blank();

  void add(int subject, int predicate, int object) {
    triples_.push_back({subject, predicate, object});
  }
  /// The first declaration of a prefix counts.
  void declare(std::string_view prefix, std::string_view iri) { prefixes_.emplace(prefix, iri); }

  /// Sorted.
  [[nodiscard]] std::vector<Triple> distinct() const;
  [[nodiscard]] const std::map<std::string, std::string>& prefixes() const { return prefixes_; }
  [[nodiscard]] int terms() const { return static_cast<int>(terms_.size()); }
  [[nodiscard]] bool is(int term, Kind kind) const { return terms_[term].kind == kind; }
  [[nodiscard]] bool is_iri(int term) const { return is(term, Kind::iri); }
  [[nodiscard]] std::string_view text(int term) const {
    return {texts_.data() + terms_[term].start, terms_[term].size};
  }
  /// Of a literal, in lower case.
  [[nodiscard]] std::string_view language(int term) const;

 private:
  struct Term {
    std::size_t start;
    std::size_t size;
    Kind kind;
    /// A literal's datatype or language as a term, a blank node's file, or −1.
    int qualifier;
  };
  struct Slot {
    std::uint32_t hash = 0;
    int term = -1;
  };

  int number(Kind kind, int qualifier, std::string_view text);
  void grow();

  int files_ = 0;
  std::size_t budget_ = 1 << 20;
  std::string joined_;
  std::string texts_;
  std::vector<Term> terms_;
  /// An open hash table, at most half full.
  std::vector<Slot> slots_;
  std::vector<Triple> triples_;
  std::map<std::string, std::string> prefixes_;
};

/// Both throw InvalidArgument with the line of the first error, and open nothing. The first also
/// refuses other kinds of XML by name, external entities, and entities that expand too far.
void read_rdf_xml(const OntologyText& file, TripleSet& triples);
void read_turtle(const OntologyText& file, TripleSet& triples);

}  // namespace credent
