#include "host/world/concepts/owl_syntax.hpp"

#include <fmt/core.h>
#include <iconv.h>

#include <algorithm>
#include <cstdint>

#include "credent/core/error.hpp"
#include "credent/io/input_file.hpp"
#include "host/intent/files/published.hpp"
#include "host/io/cell.hpp"

namespace credent {
namespace {

constexpr std::string_view text_blanks = " \t\r\n";

std::string_view after_blanks(std::string_view text) {
  return text.substr(std::min(text.find_first_not_of(text_blanks), text.size()));
}

void convert_utf16(OntologyText& file) {
  std::string converted(2 * file.text.size(), '\0');
  char* in = file.text.data();
  char* out = converted.data();
  std::size_t in_left = file.text.size();
  std::size_t out_left = converted.size();
  iconv_t converter = iconv_open("UTF-8", "UTF-16");
  if (reinterpret_cast<std::intptr_t>(converter) != -1) {
    iconv(converter, &in, &in_left, &out, &out_left);
    iconv_close(converter);
  }
  if (in_left > 0) {
    throw InvalidArgument(fmt::format("{}: cannot read this UTF-16; save it as UTF-8", file.name));
  }
  converted.resize(converted.size() - out_left);
  // The declaration would name the old encoding.
  if (const std::size_t end = converted.find("?>");
      converted.starts_with("<?xml") && end != io::npos) {
    converted.erase(0, end + 2);
  }
  file.text = std::move(converted);
}

}  // namespace

OntologyText read_ontology_text(const std::string& path) {
  InputFile input(path);
  OntologyText file{input.name(), {}};
  const auto refuse_beyond_limit = [&](std::size_t bytes) {
    if (bytes <= max_ontology_bytes) return;
    throw InvalidArgument(
        fmt::format("{}: an ontology has at most {} MiB", file.name, max_ontology_bytes >> 20));
  };
  refuse_beyond_limit(input.size());
  const std::size_t piece =
      input.size() > 0 ? std::max<std::size_t>(input.size() + 1, 1 << 12) : 1 << 20;
  while (input.read(piece, file.text)) refuse_beyond_limit(file.text.size());
  if (file.text.starts_with("\xFF\xFE") || file.text.starts_with("\xFE\xFF")) convert_utf16(file);
  if (file.text.find('\0') != io::npos) {
    throw InvalidArgument(fmt::format(
        "{}: this is binary, not text; save it as RDF/XML, Turtle or YAML in UTF-8", file.name));
  }
  // XML allows nothing before its declaration, but editors leave empty lines there.
  if (const std::string_view rest = after_blanks(file.text); rest.starts_with("<?xml")) {
    file.text.erase(0, file.text.size() - rest.size());
  }
  return file;
}

std::string_view syntax_of(std::string_view text) {
  constexpr std::string_view obo = "the OBO format";
  // Comments start with '#', and in OBO with '!'.
  for (text = after_blanks(text); text.starts_with('#') || text.starts_with('!');) {
    text = after_blanks(text.substr(std::min(text.find_first_of("\r\n"), text.size())));
  }
  const auto holds = [&](std::string_view part) { return text.find(part) != io::npos; };
  if (text.starts_with('<')) {
    // An IRI holds no blank, and an element with a namespace does.
    const std::size_t end = text.find_first_of(" \t\r\n>");
    const bool is_iri = end != io::npos && text[end] == '>' && !text.starts_with("<!") &&
                        !text.starts_with("<html") && !text.starts_with("<Ontology>");
    return is_iri ? "Turtle" : "XML";
  }
  if (text.starts_with("format-version:") || text.starts_with("[Term]")) return obo;
  if (text.starts_with('{') || text.starts_with('[')) {
    if (holds("\"@id\"") || holds("\"@context\"") || holds("\"@graph\"")) return "JSON-LD";
    if (holds("\"graphs\"") && !holds("\"concepts\"")) return "OBO Graphs JSON";
    if (holds("\"uri\"") && holds(rdf_namespace)) return "RDF/JSON";
    return text.starts_with('[') && holds("<") ? "Turtle" : "";
  }
  if (text.starts_with('(')) return "the KRSS syntax";
  if (text.starts_with("\\documentclass")) return "LaTeX";
  const std::string_view word = text.substr(0, text.find_first_of(" \t\r\n(:<"));
  const std::string_view rest = after_blanks(text.substr(word.size()));
  if (word == "Prefix" || word == "Ontology" || word == "Class" || word == "Declaration") {
    if (rest.starts_with('(')) return "OWL's functional syntax";
    if (text.substr(word.size()).starts_with(':')) return "OWL's Manchester syntax";
  }
  for (const std::string_view start : {"@prefix", "@base", "prefix", "base", "_"}) {
    const bool is_yaml_key =
        start[0] != '@' && start != "_" && text.substr(word.size()).starts_with(':');
    if (network_file::same_letters(word, start) && !is_yaml_key) return "Turtle";
  }
  // Last, since a literal may hold any line.
  return holds("\n[Term]") ? obo : "";
}

std::string_view require_readable_syntax(const OntologyText& file) {
  const std::string_view syntax = syntax_of(file.text);
  if (syntax == "Turtle") return syntax;
  if (syntax.empty()) {
    throw InvalidArgument(fmt::format("{}: this is {}", file.name,
                                      file.text.empty() ? "empty" : "neither RDF/XML nor Turtle"));
  }
  if (syntax == "XML") return "RDF/XML";
  throw InvalidArgument(fmt::format("{}: {}", file.name, unread_syntax(syntax)));
}

std::string unread_syntax(std::string_view syntax) {
  return fmt::format(
      "this is {}, which credent does not read; save it as RDF/XML or Turtle (in Protégé: File, "
      "Save as)",
      syntax);
}

}  // namespace credent
