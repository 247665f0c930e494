// Hugin's NET language, for discrete chance nodes with tables.

#include <fmt/core.h>

#include <utility>

#include "host/intent/files/published.hpp"
#include "host/intent/files/tokens.hpp"
#include "host/io/cell.hpp"

namespace credent::network_file {
namespace {

class HuginReader {
 public:
  explicit HuginReader(const Source& source) : source_(source), tokens_(source, "{}();=|,", '%') {}

  Network read() {
    bool in_class = false;
    while (!tokens_.at_end() && !(in_class && tokens_.at('}'))) {
      if (tokens_.accept("net")) {
        read_attributes([&](std::string_view key) {
          if (same_letters(key, "name")) network_.name = tokens_.word("a name");
        });
      } else if (!in_class && tokens_.accept("class")) {
        in_class = true;
        network_.name = tokens_.word("a name");
        tokens_.expect('{');
      } else if (tokens_.accept("potential")) {
        read_potential();
      } else {
        read_declaration(in_class);
      }
    }
    if (in_class) tokens_.expect('}');
    if (!tokens_.at_end()) tokens_.fail("only a file with one class can be read");
    return network_.build(source_);
  }

 private:
  void skip_value() {
    while (!tokens_.accept(';') && !tokens_.at('}')) {
      if (tokens_.at_end()) tokens_.unexpected("\";\"");
      tokens_.skip();
    }
  }

  /// `read_value(key)` may read the start of a value.
  template <class Reader>
  void read_attributes(const Reader& read_value) {
    tokens_.expect('{');
    while (!tokens_.accept('}')) {
      const std::string key = tokens_.word("an attribute or \"}\"");
      tokens_.expect('=');
      read_value(key);
      skip_value();
    }
  }

  void read_declaration(bool in_class) {
    const std::size_t offset = tokens_.offset();
    std::string kind = tokens_.word("\"node\" or \"potential\"");
    if (in_class && tokens_.accept('=')) return skip_value();
    if (same_letters(kind, "discrete")) kind = tokens_.word("\"node\"");
    if (same_letters(kind, "continuous")) tokens_.accept("node");
    PublishedVariable variable{offset, tokens_.word("a name")};
    if (!same_letters(kind, "node")) {
      fail_at(source_, offset,
              fmt::format("node {}: only discrete chance nodes can be read, not {}",
                          io::quote(variable.name), io::quote(kind)));
    }
    read_attributes([&](std::string_view key) {
      if (!same_letters(key, "states")) return;
      tokens_.expect('(');
      while (!tokens_.accept(')')) {
        if (tokens_.accept(',')) continue;
        // States need no label, and are then known by their position.
        std::string label = tokens_.word("a state");
        // aGrUM writes an interval as [0;1.5[ without quotes.
        if (label.starts_with('[') && tokens_.accept(';')) label += ';' + tokens_.word("a bound");
        variable.states.push_back(label.empty() ? std::to_string(variable.states.size()) : label);
      }
    });
    network_.variables.push_back(std::move(variable));
  }

  void read_potential() {
    PublishedTable table{tokens_.offset()};
    tokens_.expect('(');
    table.node = tokens_.word("a node");
    if (tokens_.accept('|')) {
      while (!tokens_.at(')')) {
        if (!tokens_.accept(',')) table.parents.push_back(tokens_.word("a parent"));
      }
    }
    tokens_.expect(')');
    read_attributes([&](std::string_view key) {
      if (!same_letters(key, "data")) return;
      while (!tokens_.at(';') && !tokens_.at('}')) {
        if (tokens_.accept('(') || tokens_.accept(')') || tokens_.accept(',')) continue;
        table.cells.push_back(tokens_.probability("a probability", table.node));
      }
    });
    network_.tables.push_back(std::move(table));
  }

  const Source& source_;
  Tokens tokens_;
  PublishedNetwork network_;
};

}  // namespace

Network read_hugin(const Source& source) { return HuginReader(source).read(); }

}  // namespace credent::network_file
