// RDF 1.1 Turtle, by recursive descent. Serd 0.30 would be nearly as fast, but misreads valid
// files: an escape after a quote in a long string, and the labels _:b1 and _:B1 together.

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cstring>
#include <utility>

#include "credent/core/error.hpp"
#include "host/intent/files/published.hpp"
#include "host/io/cell.hpp"
#include "host/world/concepts/rdf_triples.hpp"

namespace credent {
namespace {

/// Sets of bytes. All beyond ASCII count as letters.
class TurtleBytes {
 public:
  /// The letters and digits, and `others`.
  constexpr explicit TurtleBytes(std::string_view others) {
    for (int byte = 0; byte < 256; ++byte) {
      members_[byte] =
          byte > 127 || (byte >= '0' && byte <= '9') || ((byte | 32) >= 'a' && (byte | 32) <= 'z');
    }
    for (const char other : others) members_[static_cast<unsigned char>(other)] = true;
  }
  constexpr bool operator()(char byte) const { return members_[static_cast<unsigned char>(byte)]; }

 private:
  std::array<bool, 256> members_{};
};

constexpr TurtleBytes in_turtle_word("_-.");
constexpr TurtleBytes in_turtle_local_name("_-.:%");
constexpr TurtleBytes in_turtle_language("_-");
constexpr TurtleBytes in_turtle_iri("!#$%&'()*+,-./:;=?@[]_~\x7F");

bool is_turtle_digit(char byte) { return byte >= '0' && byte <= '9'; }

/// The text holds no NUL but the one that ends it, at which every loop stops.
class TurtleReader {
 public:
  TurtleReader(const OntologyText& file, TripleSet& triples)
      : file_(file), triples_(triples), at_(file.text.c_str()) {}

  void run() {
    try {
      while (next() != 0) statement();
    } catch (const InvalidArgument& error) {
      const auto line = 1 + std::count(file_.text.c_str(), at_, '\n');
      throw InvalidArgument(
          fmt::format("{}:{}: not valid Turtle: {}", file_.name, line, error.what()));
    }
  }

 private:
  static constexpr int most_depth = 1000;

  [[noreturn]] void expected(std::string_view what) const {
    const std::string_view rest = at_;
    throw InvalidArgument(fmt::format(
        "expected {}, but found {}", what,
        rest.empty() ? "the end" : io::quote(rest.substr(0, rest.find_first_of("\r\n", 1)))));
  }

  /// The first byte after blanks and comments.
  char next() {
    for (;; ++at_) {
      if (*at_ == '#') take([](char byte) { return byte != '\n' && byte != '\r' && byte != 0; });
      if (*at_ != ' ' && (*at_ < '\t' || *at_ > '\r')) return *at_;
    }
  }

  bool accept(char sign) {
    if (next() != sign) return false;
    ++at_;
    return true;
  }

  void expect(char sign) {
    if (!accept(sign)) expected(fmt::format("'{}'", sign));
  }

  template <class Belongs>
  std::string_view take(const Belongs& belongs) {
    const char* end = at_;
    while (belongs(*end)) ++end;
    return {std::exchange(at_, end), end};
  }

  /// A dot at the end of a name ends the statement.
  std::string_view name(const TurtleBytes& belongs) {
    std::string_view run = take(belongs);
    for (; run.ends_with('.'); --at_) run.remove_suffix(1);
    return run;
  }

  /// Takes it in any letter case, unless it starts a longer name.
  bool keyword(std::string_view word) {
    if ((*at_ | 32) != word[0]) return false;
    const char* start = at_;
    if (network_file::same_letters(name(in_turtle_word), word) && *at_ != ':') return true;
    at_ = start;
    return false;
  }

  void statement() {
    if (accept('@')) {
      const std::string_view word = take(in_turtle_language);
      if (word != "prefix" && word != "base") throw InvalidArgument("expected @prefix or @base");
      directive(word == "prefix");
      return expect('.');
    }
    if (keyword("prefix")) return directive(true);
    if (keyword("base")) return directive(false);
    const bool may_stand_alone = *at_ == '[';
    const int subject = node();
    if (!may_stand_alone || next() != '.') properties(subject);
    expect('.');
  }

  void directive(bool is_prefix) {
    next();
    const std::string_view prefix = is_prefix ? name(in_turtle_word) : "";
    if (is_prefix) expect(':');
    if (next() != '<') expected("an IRI in angle brackets");
    const std::string_view whole = triples_.text(iri());
    (is_prefix ? spaces_[prefix] : base_) = whole;
    if (is_prefix) triples_.declare(prefix, whole);
  }

  void properties(int subject) {
    while (true) {
      const int predicate = next() == 'a' && keyword("a") ? type_ : iri();
      do {
        triples_.add(subject, predicate, object());
      } while (accept(','));
      if (next() != ';') return;
      while (next() == ';') ++at_;
      if (*at_ == '.' || *at_ == ']') return;
    }
  }

  int object() {
    const char first = next();
    if (first == '"' || first == '\'') return literal();
    if (is_turtle_digit(first) || first == '+' || first == '-' || first == '.') return number();
    if (keyword("true")) return typed("true", "boolean");
    return keyword("false") ? typed("false", "boolean") : node();
  }

  int node() {
    if (at_[0] == '_' && at_[1] == ':') {
      at_ += 2;
      return triples_.blank(name(in_turtle_word));
    }
    if (*at_ != '[' && *at_ != '(') return iri();
    if (++depth_ > most_depth) throw InvalidArgument("its brackets nest more than 1000 deep");
    const int inner = *at_++ == '[' ? described_blank() : collection();
    --depth_;
    return inner;
  }

  int described_blank() {
    const int blank = triples_.new_blank();
    if (next() != ']') properties(blank);
    expect(']');
    return blank;
  }

  /// A chain of cells, each the rdf:rest of the one before.
  int collection() {
    const auto new_cell = [&] { return accept(')') ? nil_ : triples_.new_blank(); };
    const int head = new_cell();
    for (int cell = head; cell != nil_;) {
      triples_.add(cell, first_, object());
      const int later = new_cell();
      triples_.add(cell, rest_, later);
      cell = later;
    }
    return head;
  }

  int iri() {
    if (!accept('<')) return prefixed_name();
    const std::string_view reference = unescaped([&] { return take(in_turtle_iri); });
    if (*at_ != '>') expected("'>' at the end of an IRI");
    ++at_;
    if (reference.data() == text_.data() && !std::ranges::all_of(reference, in_turtle_iri)) {
      throw InvalidArgument("an escape stands for a character that no IRI may hold");
    }
    return triples_.resolved_iri(base_, reference);
  }

  int prefixed_name() {
    const std::string_view prefix = name(in_turtle_word);
    if (*at_ != ':') {
      at_ = prefix.data();
      expected("an IRI or a prefixed name");
    }
    ++at_;
    const auto space = spaces_.find(prefix);
    if (space == spaces_.end()) {
      throw InvalidArgument(fmt::format("the prefix {} is not declared", io::quote(prefix)));
    }
    if (*at_ == '.') return triples_.iri(space->second);
    return triples_.iri(space->second, unescaped([&] {
                          const std::string_view run = take(in_turtle_local_name);
                          if (*at_ == '\\' || !run.ends_with('.')) return run;
                          at_ = run.data();
                          return name(in_turtle_local_name);
                        }));
  }

  int literal() {
    const char quote = *at_;
    const auto at_three_quotes = [&] {
      return at_[0] == quote && at_[1] == quote && at_[2] == quote;
    };
    const bool is_long = at_three_quotes();
    const int quotes = is_long ? 3 : 1;
    at_ += quotes;
    const std::array<char, 5> stops = {quote, '\\', is_long ? '\0' : '\n', '\r', '\0'};
    std::string_view text = unescaped([&] {
      const char* start = at_;
      at_ += std::strcspn(at_, stops.data());
      while (is_long && *at_ == quote && !at_three_quotes())
        at_ += 1 + std::strcspn(at_ + 1, stops.data());
      return std::string_view(start, at_);
    });
    if (*at_ != quote) expected("the quote that ends a string");
    at_ += quotes;
    if (text.data() == text_.data()) text = literal_ = text_;
    const std::string_view language = accept('@') ? take(in_turtle_language) : "";
    if (!accept('^')) return triples_.literal(text, -1, language);
    expect('^');
    return triples_.literal(text, iri(), language);
  }

  int number() {
    const char* start = at_;
    const auto after_sign = [](const char* at) { return at + (*at == '+' || *at == '-' ? 1 : 0); };
    const auto is_exponent = [&](const char* at) {
      return (*at | 32) == 'e' && is_turtle_digit(*after_sign(at + 1));
    };
    at_ = after_sign(at_);
    std::size_t digits = take(is_turtle_digit).size();
    std::string_view type = "integer";
    if (*at_ == '.' && (is_turtle_digit(at_[1]) || is_exponent(at_ + 1))) {
      ++at_;
      digits += take(is_turtle_digit).size();
      type = "decimal";
    }
    if (digits == 0) expected("an object");
    if (is_exponent(at_)) {
      at_ = after_sign(at_ + 1);
      take(is_turtle_digit);
      type = "double";
    }
    return typed({start, at_}, type);
  }

  int typed(std::string_view text, std::string_view type) {
    return triples_.literal(text, triples_.iri("http://www.w3.org/2001/XMLSchema#", type), {});
  }

  /// Joins the runs that `run` takes with the escapes between them, if there are any, in `text_`.
  template <class Run>
  std::string_view unescaped(const Run& run) {
    const std::string_view first = run();
    if (*at_ != '\\') return first;
    for (text_ = first; *at_ == '\\'; text_ += run()) add_escape();
    return text_;
  }

  void add_escape() {
    constexpr std::string_view written = "tbnrf\"'\\_~.-!$&()*+,;=/?#@%";
    constexpr std::string_view controls = "\t\b\n\r\f";
    if (const std::size_t found = written.find(at_[1]); found != io::npos) {
      text_ += found < controls.size() ? controls[found] : at_[1];
      at_ += 2;
      return;
    }
    const std::size_t digits = at_[1] == 'u' ? 4 : 8;
    std::uint32_t code = 0;
    if ((at_[1] | 32) != 'u' || strnlen(at_ + 2, digits) < digits ||
        std::from_chars(at_ + 2, at_ + 2 + digits, code, 16).ptr != at_ + 2 + digits ||
        code > 0x10FFFF) {
      expected("an escape such as \\n or \\u00E9");
    }
    at_ += 2 + digits;
    const int more = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
    text_ += static_cast<char>((more == 0 ? 0 : 0xFF80 >> more) | code >> 6 * more);
    for (int i = more - 1; i >= 0; --i) text_ += static_cast<char>(0x80 | (code >> 6 * i & 0x3F));
  }

  const OntologyText& file_;
  TripleSet& triples_;
  const int type_ = triples_.iri(rdf_namespace, "type");
  const int first_ = triples_.iri(rdf_namespace, "first");
  const int rest_ = triples_.iri(rdf_namespace, "rest");
  const int nil_ = triples_.iri(rdf_namespace, "nil");
  const char* at_;
  int depth_ = 0;
  std::string base_{first_rdf_base};
  std::map<std::string_view, std::string> spaces_;
  std::string text_;
  /// Keeps a string while its datatype is read.
  std::string literal_;
};

}  // namespace

void read_turtle(const OntologyText& file, TripleSet& triples) {
  triples.start_file(file.text.size());
  TurtleReader(file, triples).run();
}

}  // namespace credent
