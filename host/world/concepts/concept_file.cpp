// Concept files in YAML, with the files that they include and the ontology that they annotate.

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "credent/core/error.hpp"
#include "host/filter/system_file/document.hpp"
#include "host/intent/files/yaml_text.hpp"
#include "host/io/cell.hpp"
#include "host/io/utf8.hpp"
#include "host/world/belief/formats.hpp"
#include "host/world/concepts/concept_fields.hpp"
#include "host/world/concepts/graph.hpp"
#include "host/world/concepts/owl_syntax.hpp"

namespace credent {
namespace {

using system_file::Entry;

constexpr std::string_view concept_format = "credent-concepts";
constexpr std::size_t max_concept_file_bytes = std::size_t{64} << 20;
constexpr std::size_t max_include_depth = 16;

system_file::Source concept_source(std::string_view text, const std::string& name) {
  if (text.size() > max_concept_file_bytes) {
    throw InvalidArgument(
        fmt::format("{}: a concept file has at most {} MiB", name, max_concept_file_bytes >> 20));
  }
  return {name, io::as_utf8(system_file::plain_text(text, max_concept_file_bytes)),
          max_concept_file_bytes};
}

void check_concept_format(const Entry& root) {
  if (const Entry* format = root.find("format");
      format != nullptr && format->text != concept_format) {
    format->fail(fmt::format("expected the format {}", concept_format));
  }
  if (const Entry* version = root.find("version"); version != nullptr && version->text != "1") {
    version->fail(fmt::format("this program reads version 1 of {}, not {}", concept_format,
                              io::quote(version->text)));
  }
  root.expect_keys({"format", "version", "module", "include", "ontology", "concepts"});
  if (root.find("concepts") == nullptr && root.find("include") == nullptr &&
      root.find("ontology") == nullptr) {
    root.fail("this is no concept file: it has no key \"concepts\", \"include\" or \"ontology\"");
  }
}

void describe_concept(const Entry& key, const Entry& definition, const Scheme& scheme,
                      Concept& described) {
  definition.expect_keys({"label", "kind", "is_a", "prior", "attributes", "traits", "aging"});
  if (definition.is(Entry::Kind::empty)) return;
  read_as_json(definition, key,
               [&](const JsonValue& value) { read_concept_fields(value, scheme, described); });
}

std::vector<Concept> listed_concepts(const Entry* listed, const Scheme& scheme) {
  if (listed == nullptr) return {};
  listed->expect_mapping("of ids to concepts");
  std::vector<Concept> concepts(listed->size());
  for (int i = 0; i < listed->size(); ++i) {
    concepts[i].id = listed->keys[i].text;
    describe_concept(listed->keys[i], listed->items[i], scheme, concepts[i]);
  }
  return concepts;
}

/// The ontology's concepts, with what the side file says of them, and then those that it adds.
std::vector<Concept> annotated_concepts(const Ontology& ontology, const Entry* listed,
                                        const Scheme& scheme) {
  std::vector<Concept> concepts = ontology.module.concepts;
  if (listed == nullptr) return concepts;
  listed->expect_mapping("of names to concepts");
  const ConceptGraph imported(scheme, concepts, 0);
  const auto expanded = [&](const std::string& name) {
    const std::size_t colon = name.find(':');
    const auto prefix = ontology.prefixes.find(name.substr(0, colon));
    if (colon == io::npos || prefix == ontology.prefixes.end()) return name;
    return prefix->second + name.substr(colon + 1);
  };
  std::set<int> annotated;
  for (int i = 0; i < listed->size(); ++i) {
    const Entry& key = listed->keys[i];
    const Entry& definition = listed->items[i];
    const std::string name = expanded(key.text);
    int node = imported.find(name);
    // A name that is neither found nor placed in the hierarchy is most likely misspelled.
    if (node < 0 && definition.find("is_a") == nullptr && definition.find("kind") == nullptr) {
      try {
        node = imported.at(name);
      } catch (const InvalidArgument& error) {
        key.fail(fmt::format("{} (to add a concept, give it is_a or kind)", error.what()));
      }
    }
    if (node >= 0 && !annotated.insert(node).second) key.fail("this concept is described twice");
    if (node < 0) concepts.emplace_back().id = name;
    Concept& described = node < 0 ? concepts.back() : concepts[node];
    describe_concept(key, definition, scheme, described);
    for (ConceptParent& parent : described.parents) parent.id = expanded(parent.id);
  }
  return concepts;
}

std::string module_name_in(const Entry& root, const std::string& otherwise) {
  const Entry* name = root.find("module");
  return name == nullptr ? otherwise : name->scalar("the module's name");
}

std::string path_named_by(const Entry& entry) {
  const std::filesystem::path folder = std::filesystem::path(entry.source->path).parent_path();
  return (folder.empty() ? "." : folder) / entry.scalar("the path of a file");
}

class ConceptFiles {
 public:
  explicit ConceptFiles(const Scheme& scheme) : scheme_(scheme) {}

  void read(const std::string& path) { read(read_ontology_text(path)); }

  void read(const OntologyText& file) {
    const std::string& path = file.name;
    std::error_code ignored;
    const std::string identity = std::filesystem::weakly_canonical(path, ignored);
    if (std::ranges::count(open_, identity) > 0) {
      throw InvalidArgument(fmt::format("{}: this file includes itself", path));
    }
    if (open_.size() == max_include_depth) {
      throw InvalidArgument(fmt::format("{}: includes nest more than {} deep", path, open_.size()));
    }
    if (!seen_.insert(identity).second) return;
    open_.push_back(identity);
    ConceptModule module = syntax_of(file.text).empty() ? read_yaml(file) : import_owl(file).module;
    open_.pop_back();
    if (std::ranges::count(modules_, module.name, &ConceptModule::name) > 0) {
      throw InvalidArgument(fmt::format("{}: another file is also the module {}; set \"module\"",
                                        file.name, io::quote(module.name)));
    }
    modules_.push_back(std::move(module));
  }

  [[nodiscard]] std::vector<ConceptModule> take() { return std::move(modules_); }

 private:
  ConceptModule read_yaml(const OntologyText& file) {
    const system_file::Source source = concept_source(file.text, file.name);
    const Entry root = system_file::read_document(source);
    check_concept_format(root);
    if (const Entry* included = root.find("include")) {
      for (const Entry& each : included->each()) read(path_named_by(each));
    }
    std::vector<OntologyText> ontologies;
    if (const Entry* named = root.find("ontology")) {
      for (const Entry& each : named->each()) {
        ontologies.push_back(read_ontology_text(path_named_by(each)));
      }
    }
    const Entry* listed = root.find("concepts");
    return {module_name_in(root, std::filesystem::path(file.name).stem()),
            ontologies.empty() ? listed_concepts(listed, scheme_)
                               : annotated_concepts(import_owl(ontologies), listed, scheme_)};
  }

  const Scheme& scheme_;
  std::vector<std::string> open_;
  std::set<std::string> seen_;
  std::vector<ConceptModule> modules_;
};

/// JSON is YAML, once the characters that a reader respells are escaped.
std::string escaped_for_yaml(std::string text) {
  constexpr std::pair<std::string_view, std::string_view> escapes[] = {
      {"\uFEFF", "\\ufeff"}, {"\u00A0", "\\u00a0"}, {"\u2212", "\\u2212"}, {"\u0085", "\\u0085"}};
  for (const auto& [letter, escape] : escapes) {
    for (std::size_t at = text.find(letter); at != io::npos; at = text.find(letter, at)) {
      text.replace(at, letter.size(), escape);
    }
  }
  return text;
}

/// YAML looks only so far ahead for the colon of a key, so a longer one starts with "?".
constexpr std::size_t longest_plain_key = 256;

std::string yaml_key(std::string_view indent, std::string_view name) {
  const std::string key = network_file::yaml_name(name);
  return key.size() <= longest_plain_key ? fmt::format("{}{}:", indent, key)
                                         : fmt::format("{0}? {1}\n{0}:", indent, key);
}

/// The same for the keys within JSON text.
std::string with_long_keys_marked(std::string_view json) {
  std::string text;
  for (std::size_t open = json.find('"'); open != std::string_view::npos; open = json.find('"')) {
    std::size_t end = open + 1;
    while (json[end] != '"') end += json[end] == '\\' ? 2 : 1;
    const std::string_view quoted = json.substr(open, end + 1 - open);
    text += json.substr(0, open);
    json.remove_prefix(end + 1);
    const bool marked = quoted.size() > longest_plain_key && json.starts_with(':');
    text += marked ? fmt::format("? {} : ", quoted) : std::string(quoted);
    if (marked) json.remove_prefix(1);
  }
  return text.append(json);
}

}  // namespace

std::vector<ConceptModule> read_concepts(const std::string& path, const Scheme& scheme) {
  ConceptFiles files(scheme);
  files.read(path);
  return files.take();
}

std::vector<ConceptModule> read_concepts(const Entry& entry, const Scheme& scheme) {
  if (entry.is(Entry::Kind::mapping)) return {{"configuration", listed_concepts(&entry, scheme)}};
  ConceptFiles files(scheme);
  for (const Entry& each : entry.each()) files.read(path_named_by(each));
  return files.take();
}

ConceptModule parse_concepts(std::string_view text, const Scheme& scheme, const std::string& name) {
  const system_file::Source source = concept_source(text, name);
  const Entry root = system_file::read_document(source);
  check_concept_format(root);
  for (const std::string_view key : {"include", "ontology"}) {
    if (const Entry* file = root.find(key)) file->fail("only a concept file can name other files");
  }
  return {module_name_in(root, name), listed_concepts(root.find("concepts"), scheme)};
}

void load_concepts(ConceptBase& base, const std::string& path) {
  load_concepts(base, read_ontology_text(path));
}

void load_concepts(ConceptBase& base, const OntologyText& file) {
  ConceptFiles files(base.scheme());
  files.read(file);
  ConceptBase extended = base;
  for (ConceptModule& module : files.take()) {
    try {
      extended.load(std::move(module));
    } catch (const InvalidArgument& error) {
      throw InvalidArgument(fmt::format("{}: {}", file.name, error.what()));
    }
  }
  base = std::move(extended);
}

std::string format_concepts(const ConceptModule& module) {
  std::string text = fmt::format("format: {}\nversion: 1\nmodule: {}\nconcepts:\n", concept_format,
                                 network_file::yaml_name(module.name));
  for (const Concept& each : module.concepts) {
    text += yaml_key("  ", each.id) + '\n';
    for (const auto& [key, json] : concept_fields(each)) {
      text += fmt::format("    {}: {}\n", key, with_long_keys_marked(json));
    }
    if (!each.attributes.empty()) text += "    attributes:\n";
    for (const auto& [name, belief] : each.attributes) {
      text += fmt::format("{} {}\n", yaml_key("      ", name),
                          with_long_keys_marked(format_belief(belief)));
    }
  }
  return escaped_for_yaml(std::move(text));
}

}  // namespace credent
