// The command `ontology`, which checks and converts prior knowledge and matches things to it.

#include "credent/world/ontology.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "credent/core/error.hpp"
#include "credent/world/matching.hpp"
#include "host/world/belief/formats.hpp"
#include "host/world/concepts/owl_syntax.hpp"
#include "tools/cli/session.hpp"
#include "tools/cli/terminal.hpp"

namespace credent::cli {
namespace {

class OntologyCommand final : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.file("FILE", path_, "OWL in RDF/XML or Turtle, or a concept file in YAML");
    arguments.option("--concept NAME", name_,
                     "Describe this concept: its kin and what it inherits");
    arguments.option("--match JSON", attributes_, "Match a thing with these attributes");
    arguments.option("--matching YAML", matching_, "Options for that, like '{confidence: 0.9}'");
    arguments.flag("--yaml", yaml_, "Write all concepts as one concept file");
  }

  void run(Session& session) override {
    session.protect({path_});
    if (matching_ && !attributes_) throw InvalidArgument("--matching needs --match");
    Report report;
    ConceptBase base;
    // Standard input can be read only once.
    const OntologyText file = read_ontology_text(path_);
    if (syntax_of(file.text).empty()) {
      load_concepts(base, file);
      count_concepts(base, report);
    } else {
      Ontology ontology = import_owl(file);
      report_ontology(session, ontology, report);
      base.load(std::move(ontology.module));
    }
    if (name_ || attributes_) report.text.clear();
    if (name_) describe(base, report);
    if (attributes_) report_match(session, base, report);
    const std::string& output = session.options().output;
    if (yaml_ || output.ends_with(".yaml") || output.ends_with(".yml")) {
      const std::string text = format_concepts(
          {base.empty() ? "concepts" : base.concepts().back().module, base.concepts()});
      if (session.embeds_product()) {
        report.fields["yaml"] = text;
      } else {
        session.product().write(text);
      }
    }
    session.finish(report);
  }

 private:
  /// Each field on a line, and each item of a list on its own.
  static std::string as_lines(const Json& fields) {
    std::vector<std::vector<std::string>> lines;
    for (const auto& field : fields.items()) {
      std::string key = field.key();
      for (const Json& item :
           field.value().is_array() ? field.value() : Json::array({field.value()})) {
        lines.push_back({std::exchange(key, ""),
                         printable(item.is_string() ? item.get<std::string>() : item.dump())});
      }
    }
    return align("<<", lines);
  }

  static void report_ontology(Session& session, const Ontology& ontology, Report& report) {
    const OntologyCounts& counts = ontology.counts;
    report.fields = {{"syntax", ontology.syntax},
                     {"iri", ontology.iri},
                     {"triples", counts.triples},
                     {"classes", counts.classes},
                     {"subclass_edges", counts.subclass_edges},
                     {"multiple_parents", counts.multiple_parents},
                     {"object_properties", counts.object_properties},
                     {"datatype_properties", counts.datatype_properties},
                     {"individuals", counts.individuals},
                     {"restrictions", counts.restrictions},
                     {"imports", ontology.imports}};
    report.text = as_lines(report.fields);
    for (const std::string& warning : ontology.warnings) session.note(warning);
    if (!ontology.imports.empty()) {
      session.note(count_of(std::ssize(ontology.imports), "import") +
                   " not followed; a side file can list local copies under \"ontology\"");
    }
  }

  static void count_concepts(const ConceptBase& base, Report& report) {
    OntologyCounts counts;
    int described = 0;
    for (const Concept& each : base.concepts()) {
      described += each.attributes.empty() ? 0 : 1;
      counts.individuals += each.kind == ConceptKind::individual ? 1 : 0;
      if (each.kind != ConceptKind::general) continue;
      ++counts.classes;
      counts.subclass_edges += std::ssize(each.parents);
      counts.multiple_parents += each.parents.size() > 1 ? 1 : 0;
    }
    report.fields = {{"syntax", "YAML"},
                     {"classes", counts.classes},
                     {"subclass_edges", counts.subclass_edges},
                     {"multiple_parents", counts.multiple_parents},
                     {"individuals", counts.individuals},
                     {"with_attributes", described},
                     {"modules", base.modules()},
                     {"hierarchies", base.hierarchies()}};
    report.text = as_lines(report.fields);
  }

  void describe(const ConceptBase& base, Report& report) const {
    Json fields = Json::parse(format_concept(base.inherited(*name_)));
    fields["ancestors"] = base.ancestors(*name_);
    fields["descendants"] = base.descendants(*name_);
    report.text += as_lines(fields);
    report.fields["concept"] = std::move(fields);
  }

  void report_match(Session& session, const ConceptBase& base, Report& report) const {
    const MatchOptions options = parse_match_options(matching_.value_or(""));
    check_match_names(base, options);
    const Attributes attributes = read_attributes(JsonParser().parse(*attributes_));
    Json fields = Json::parse(format_match(match(session.context(), base, attributes, options)));
    Json inferred = Json::object();
    for (const auto& [name, belief] :
         infer_attributes(session.context(), base, attributes, options)) {
      inferred[name] = Json::parse(format_belief(belief));
    }
    fields["inferred"] = std::move(inferred);
    report.text += as_lines(fields);
    report.fields["match"] = std::move(fields);
  }

  std::string path_;
  std::optional<std::string> name_;
  std::optional<std::string> attributes_;
  std::optional<std::string> matching_;
  bool yaml_ = false;
};

}  // namespace

std::unique_ptr<Command> ontology_command() { return std::make_unique<OntologyCommand>(); }

}  // namespace credent::cli
