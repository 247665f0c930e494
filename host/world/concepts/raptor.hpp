#pragma once

// Raptor 2, loaded when first needed. It brings libcurl, libxml2 and ICU, which credent should not
// have to ship, and its development package displaces that of libcurl.

#include <functional>
#include <string_view>

#include "host/world/concepts/owl_syntax.hpp"

namespace credent {

/// Valid during the call that it is passed to.
struct RdfTerm {
  enum class Kind : char { iri = 'i', literal = 'l', blank = 'b' };

  Kind kind = Kind::iri;
  std::string_view text;
  std::string_view datatype;
  std::string_view language;
};

struct RdfHandlers {
  std::function<void(const RdfTerm& subject, const RdfTerm& predicate, const RdfTerm& object)>
      triple;
  std::function<void(std::string_view prefix, std::string_view iri)> prefix;
};

/// `syntax` is "RDF/XML" or "Turtle". Throws InvalidArgument at the first error, and Error if the
/// library is absent. Calls take turns.
void parse_rdf(const OntologyText& file, std::string_view syntax, const RdfHandlers& handlers);

}  // namespace credent
