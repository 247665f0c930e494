#pragma once

// XML from a stranger, by Expat: nothing else is opened, and entities and nesting are bounded.

#include <string_view>

#include "host/world/concepts/owl_syntax.hpp"

namespace credent {

/// Of the depth, the attributes of an element, and the namespaces in scope.
inline constexpr int most_xml_at_once = 1000;

/// Names come as they are written, with their prefixes.
class XmlListener {
 public:
  virtual ~XmlListener() = default;
  /// `attributes` are names and values in turn, up to a null pointer.
  virtual void open(std::string_view name, const char** attributes) = 0;
  virtual void close(std::string_view name) = 0;
  /// A run of text may come in pieces.
  virtual void text(std::string_view piece) = 0;
};

/// Throws InvalidArgument with the line, which it also adds to those that `listener` throws.
void read_xml_events(const OntologyText& file, XmlListener& listener);

}  // namespace credent
