#include "host/world/concepts/owl_syntax.hpp"

#include <expat.h>
#include <fmt/core.h>
#include <iconv.h>

#include <algorithm>
#include <cstring>
#include <memory>
#include <new>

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

[[noreturn]] void refuse_syntax(const OntologyText& file, std::string_view syntax) {
  throw InvalidArgument(fmt::format(
      "{}: this is {}, which credent does not read; save it as RDF/XML or Turtle (in Protégé: "
      "File, Save as)",
      file.name, syntax));
}

/// A quick pass over XML, for what would cost Raptor too much time or memory. Expat opens nothing,
/// and itself bounds what entities expand to within one attribute.
class XmlSurvey {
 public:
  explicit XmlSurvey(const OntologyText& file)
      : file_(file),
        parser_(XML_ParserCreateNS(nullptr, '\0'), &XML_ParserFree),
        budget_(std::min(max_ontology_bytes, max_growth * file.text.size() + (1 << 20))) {
    if (!parser_) throw std::bad_alloc();
  }

  /// The root's namespace and name.
  std::string root() {
    XML_Parser parser = parser_.get();
    XML_SetUserData(parser, this);
    XML_SetStartDoctypeDeclHandler(parser, on_doctype);
    XML_SetEntityDeclHandler(parser, on_entity);
    XML_SetElementHandler(parser, on_element, [](void* self, const char*) { --of(self).depth_; });
    XML_SetNamespaceDeclHandler(parser, on_namespace,
                                [](void* self, const char*) { --of(self).namespaces_; });
    XML_SetCharacterDataHandler(parser, on_text);
    // The others receive comments and instructions, which an entity can hold too.
    XML_SetDefaultHandlerExpand(parser, on_text);
    // In pieces, since Expat copies what it is given.
    constexpr std::size_t piece = 1 << 16;
    auto status = XML_STATUS_OK;
    for (std::size_t at = 0; status == XML_STATUS_OK && at < file_.text.size(); at += piece) {
      const std::size_t size = std::min(piece, file_.text.size() - at);
      status = XML_Parse(parser, &file_.text[at], static_cast<int>(size),
                         at + size == file_.text.size() ? 1 : 0);
    }
    const XML_Error error = XML_GetErrorCode(parser);
    if (error == XML_ERROR_AMPLIFICATION_LIMIT_BREACH) problem_ = too_much;
    if (problem_.empty() && status == XML_STATUS_OK) return root_;
    throw InvalidArgument(fmt::format(
        "{}:{}: {}", file_.name, XML_GetCurrentLineNumber(parser),
        problem_.empty() ? fmt::format("not valid XML: {}", XML_ErrorString(error)) : problem_));
  }

 private:
  static constexpr std::size_t max_growth = 20;
  /// Raptor takes time in the square of depth, attributes and namespaces.
  static constexpr int most_at_once = 1000;
  static constexpr const char* too_much = "its XML entities expand to too much text";
  static constexpr const char* outside =
      "it refers to an external entity or DTD, and credent opens nothing but the file itself";

  static XmlSurvey& of(void* self) { return *static_cast<XmlSurvey*>(self); }

  void stop(const char* problem) {
    if (problem_.empty()) problem_ = problem;
    XML_StopParser(parser_.get(), XML_FALSE);
  }

  void spend(std::size_t bytes) {
    spent_ += bytes;
    if (spent_ > budget_) stop(too_much);
  }

  static void on_doctype(void* self, const char* /*name*/, const char* system_id,
                         const char* /*public_id*/, int /*has_subset*/) {
    if (system_id != nullptr) of(self).stop(outside);
  }

  static void on_entity(void* self, const char* /*name*/, int is_parameter, const char* value,
                        int /*length*/, const char* /*base*/, const char* /*system_id*/,
                        const char* /*public_id*/, const char* /*notation*/) {
    if (value == nullptr) of(self).stop(outside);
    if (is_parameter != 0) of(self).stop("XML parameter entities are not supported");
  }

  static void on_element(void* self, const char* tag, const char** attributes) {
    XmlSurvey& survey = of(self);
    if (survey.root_.empty()) survey.root_ = tag;
    if (++survey.depth_ > most_at_once) survey.stop("its elements nest more than 1000 deep");
    survey.spend(std::strlen(tag));
    int words = 0;
    for (; attributes[words] != nullptr; ++words) survey.spend(std::strlen(attributes[words]));
    if (words > 2 * most_at_once) survey.stop("an element has more than 1000 attributes");
  }

  static void on_namespace(void* self, const char* /*prefix*/, const char* iri) {
    if (++of(self).namespaces_ > most_at_once) of(self).stop("it has more than 1000 namespaces");
    of(self).spend(iri == nullptr ? 0 : std::strlen(iri));
  }

  static void on_text(void* self, const char* /*text*/, int size) { of(self).spend(size); }

  const OntologyText& file_;
  std::unique_ptr<XML_ParserStruct, decltype(&XML_ParserFree)> parser_;
  std::size_t budget_;
  std::size_t spent_ = 0;
  int depth_ = 0;
  int namespaces_ = 0;
  std::string root_;
  std::string problem_;
};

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
  while (input.read(1 << 20, file.text)) refuse_beyond_limit(file.text.size());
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
  if (syntax != "XML") refuse_syntax(file, syntax);
  const std::string root = XmlSurvey(file).root();
  if (root == fmt::format("{}RDF", rdf_namespace)) return "RDF/XML";
  if (root.ends_with("Ontology")) refuse_syntax(file, "OWL/XML");
  if (root.ends_with("TriX")) refuse_syntax(file, "TriX");
  if (root.ends_with("html")) refuse_syntax(file, "an HTML page");
  refuse_syntax(file, "XML with the root " + io::quote(root));
}

}  // namespace credent
