// The Bayesian Interchange Format, versions 0.1 to 0.15, and the dialects of its common writers.

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "credent/core/error.hpp"
#include "host/intent/files/published.hpp"
#include "host/intent/files/tokens.hpp"
#include "host/intent/network/family.hpp"
#include "host/io/cell.hpp"

namespace credent::network_file {
namespace {

constexpr std::string_view bif_marks = "{}()[];,|";

class BifReader {
 public:
  explicit BifReader(const Source& source) : source_(source), tokens_(source, bif_marks) {}

  Network read() {
    // The format allows any text between blocks.
    while (!tokens_.at_end()) {
      if (tokens_.accept("network")) {
        read_header();
      } else if (tokens_.accept("variable")) {
        read_variable();
      } else if (tokens_.accept("probability")) {
        if (tokens_.at('(')) read_table();
      } else {
        tokens_.skip();
      }
    }
    return network_.build(source_);
  }

 private:
  void read_header() {
    const std::string name = tokens_.at_word() ? tokens_.word("a name") : "";
    if (!tokens_.accept('{')) return;
    network_.name = name;
    while (!tokens_.accept('}')) tokens_.skip_statement();
  }

  /// Names up to `close`. If there are commas, only they separate, so that a name may have spaces.
  std::vector<std::string> read_states(char close, std::size_t expected) {
    words_.clear();
    groups_.clear();
    bool continues = false;
    while (!tokens_.accept(close)) {
      if (tokens_.accept(',')) {
        continues = false;
        continue;
      }
      if (!std::exchange(continues, true)) groups_.push_back(words_.size());
      words_.push_back(tokens_.bracketed_word(close == ')' ? ",)" : ",", "a state"));
    }
    if (words_.size() == expected || (groups_.size() == 1 && expected != 1)) return words_;
    std::vector<std::string> joined;
    for (std::size_t i = 0; i < words_.size(); ++i) {
      if (std::ranges::binary_search(groups_, i)) {
        joined.push_back(words_[i]);
      } else {
        joined.back() += " " + words_[i];
      }
    }
    return joined;
  }

  void read_variable() {
    if (!tokens_.at_word() || tokens_.at("variable") || tokens_.at("network")) return;
    PublishedVariable variable{tokens_.offset(), tokens_.word("a name")};
    if (!tokens_.accept('{')) return;
    const std::string prefix = fmt::format("node {}: ", io::quote(variable.name));
    while (!tokens_.accept('}')) {
      if (!tokens_.accept("type")) {
        tokens_.skip_statement();
        continue;
      }
      if (!tokens_.accept("discrete")) tokens_.fail(prefix + "only discrete variables can be read");
      tokens_.expect('[');
      double count = 0;
      if (io::read_cell(tokens_.word("a number"), {}, count) != io::CellKind::number) count = 0;
      tokens_.expect(']');
      tokens_.accept("=");
      tokens_.expect('{');
      variable.states = read_states('}', static_cast<std::size_t>(std::clamp(count, 0.0, 1e9)));
      if (static_cast<double>(variable.states.size()) != count) {
        fail_at(source_, variable.offset,
                prefix + fmt::format("it lists {} states, not {}", variable.states.size(), count));
      }
      tokens_.accept(';');
    }
    network_.variables.push_back(std::move(variable));
  }

  std::vector<double> read_numbers(std::string_view node) {
    numbers_.clear();
    while (!tokens_.accept(';') && !tokens_.at('}')) {
      if (tokens_.accept(',') || tokens_.accept('|')) continue;
      numbers_.push_back(tokens_.probability("a probability or \";\"", node));
    }
    return numbers_;
  }

  void read_table() {
    PublishedTable table{.offset = tokens_.offset(), .node_slowest = true};
    tokens_.expect('(');
    table.node = tokens_.word("a variable");
    while (!tokens_.accept(')')) {
      if (!tokens_.accept('|') && !tokens_.accept(','))
        table.parents.push_back(tokens_.word("a parent"));
    }
    tokens_.expect('{');
    while (!tokens_.accept('}')) {
      if (const std::size_t offset = tokens_.offset(); tokens_.accept('(')) {
        std::vector<std::string> states = read_states(')', table.parents.size());
        // GCC 11 leaks the earlier members of an aggregate whose initialiser throws.
        auto numbers = read_numbers(table.node);
        table.rows.push_back({offset, std::move(states), std::move(numbers)});
      } else if (tokens_.accept("table")) {
        table.cells = read_numbers(table.node);
      } else if (tokens_.accept("default")) {
        table.default_row = read_numbers(table.node);
      } else if (tokens_.at("property")) {
        tokens_.skip_statement();
      } else {
        tokens_.unexpected(
            fmt::format("a row, \"table\" or \"default\" for node {}", io::quote(table.node)));
      }
    }
    network_.tables.push_back(std::move(table));
  }

  const Source& source_;
  Tokens tokens_;
  PublishedNetwork network_;
  /// Kept between rows, so that each allocates only its result.
  std::vector<double> numbers_;
  std::vector<std::string> words_;
  std::vector<std::size_t> groups_;
};

/// Quoted only where it has to be, because several readers know no quotes.
std::string bif_name(std::string_view name) {
  const auto is_plain = [](char letter) {
    return static_cast<unsigned char>(letter) > ' ' && letter != '"' &&
           bif_marks.find(letter) == io::npos;
  };
  if (std::ranges::all_of(name, is_plain) && name.find("//") == io::npos &&
      name.find("/*") == io::npos && !same_letters(name, "variable") &&
      !same_letters(name, "network")) {
    return std::string(name);
  }
  return in_quotes(name);
}

void append_table(std::string& text, const Network& network, int node) {
  const FamilyShape shape(network, node, false);
  text += "probability ( " + bif_name(network.name(node));
  const char* separator = " | ";
  for (const Parent& parent : network.parents(node)) {
    text += std::exchange(separator, ", ") + bif_name(network.name(parent.node));
  }
  text += " ) {\n";
  const std::vector<double> cells = network.table(node);
  const std::size_t size = shape.own->size();
  for (std::int64_t row = 0; row < shape.rows; ++row) {
    std::vector<std::string> states;
    for (const int state : shape.states_in(row)) {
      states.push_back(bif_name(shape.given[states.size()]->states[state]));
    }
    text += states.empty() ? "  table" : fmt::format("  ({})", fmt::join(states, ", "));
    text += fmt::format(" {};\n", fmt::join(std::span(&cells[row * size], size), ", "));
  }
  text += "}\n";
}

}  // namespace

Network read_bif(const Source& source) { return BifReader(source).read(); }

std::string write_bif(const Network& network) {
  network.require_trained();
  const std::string& name = network.settings().name;
  std::string text = fmt::format("network {} {{\n}}\n", name.empty() ? "unknown" : bif_name(name));
  std::int64_t cells = 0;
  for (int node = 0; node < network.size(); ++node) {
    const auto refuse = [&](std::string_view cause) {
      throw InvalidArgument(fmt::format("node {}: {}", io::quote(network.name(node)), cause));
    };
    if (!network.discrete(node)) refuse("BIF holds no continuous nodes; write YAML");
    if (std::ranges::any_of(network.parents(node), &Parent::previous)) {
      refuse("BIF holds no arcs across slices; unroll the network, or write YAML");
    }
    cells += FamilyShape(network, node, false).rows * network.domain(node).size();
    if (cells > max_table_size / 8) refuse("the tables grow too large for BIF; write YAML");
    std::vector<std::string> states;
    for (const std::string& state : network.domain(node).states) states.push_back(bif_name(state));
    text += fmt::format("variable {} {{\n  type discrete [ {} ] {{ {} }};\n}}\n",
                        bif_name(network.name(node)), states.size(), fmt::join(states, ", "));
  }
  for (int node = 0; node < network.size(); ++node) append_table(text, network, node);
  return text;
}

}  // namespace credent::network_file
