// Concepts, matching and ontologies. Attributes, concepts and options come as JSON text.

#include <utility>

#include "credent/io/output_file.hpp"
#include "credent/world/concept_learning.hpp"
#include "credent/world/ontology.hpp"
#include "host/world/state_bytes.hpp"
#include "tools/python/bindings/beliefs.hpp"
#include "tools/python/bindings/engine.hpp"
#include "tools/python/bindings/module.hpp"

namespace credent::python {
namespace {

using Text = const std::string&;
using Names = std::vector<std::string>;

nb::object text_object(std::string_view text) {
  return nb::steal(PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "replace"));
}

class HeldConcepts {
 public:
  explicit HeldConcepts(Text scheme) : base_(scheme_from(scheme)) {}

  void load_file(nb::handle path) {
    const auto name = parsed<std::string>("the path", path);
    engine_.run([&](Context&) { load_concepts(base_, name); });
  }
  void load_text(Text text, Text name) {
    engine_.run([&](Context&) {
      ConceptModule module = parse_concepts(text, base_.scheme(), name);
      module.name = name;
      base_.load(std::move(module));
    });
  }
  void unload(Text module) {
    engine_.run([&](Context&) { base_.unload(module); });
  }
  void add(Text json) {
    engine_.run([&](Context&) { base_.add(parse_concept(json, base_.scheme())); });
  }
  void write(nb::handle path) {
    const auto name = parsed<std::string>("the path", path);
    engine_.run([&](Context&) {
      OutputFile file(name);
      file.write(format_concepts({"concepts", base_.concepts()}));
      file.commit();
    });
  }

  Names ids() {
    return engine_.compute([&](Context&) {
      Names all;
      for (const Concept& one : base_.concepts()) all.push_back(one.id);
      return all;
    });
  }
  Names modules() {
    return engine_.compute([&](Context&) { return base_.modules(); });
  }
  Names hierarchies() {
    return engine_.compute([&](Context&) { return base_.hierarchies(); });
  }
  bool has(Text name) {
    return engine_.compute([&](Context&) { return base_.find(name) != nullptr; });
  }
  std::string describe(Text name, bool inherited) {
    return engine_.compute([&](Context&) {
      return format_concept(inherited ? base_.inherited(name) : base_.at(name));
    });
  }
  bool is_a(Text name, Text ancestor, Text hierarchy) {
    return engine_.compute([&](Context&) { return base_.is_a(name, ancestor, hierarchy); });
  }
  Names relatives(Text name, Text hierarchy, bool above) {
    return engine_.compute([&](Context&) {
      return above ? base_.ancestors(name, hierarchy) : base_.descendants(name, hierarchy);
    });
  }

  /// The fields of Python's `Match`.
  nb::tuple matched(Text thing, Text options, Text within) {
    const Match found = engine_.compute([&](Context& context) {
      return match(context, base_, read(thing), matching(options), within);
    });
    nb::list candidates;
    for (const MatchCandidate& candidate : found.candidates) {
      nb::dict fields;
      fields[concept_key_] = text_object(candidate.id);
      fields[probability_key_] = candidate.probability;
      if (candidate.dummy) fields["dummy"] = true;
      if (candidate.distance > 0) fields["distance"] = candidate.distance;
      candidates.append(fields);
    }
    return nb::make_tuple(text_object(match_outcome_name(found.outcome)),
                          found.id.empty() ? nb::none() : text_object(found.id), found.probability,
                          found.novelty, candidates);
  }
  double probability(Text thing, Text options, Text name) {
    return engine_.compute([&](Context& context) {
      return concept_probability(context, base_, read(thing), name, matching(options));
    });
  }
  double distance(Text thing, Text options, Text name) {
    return engine_.compute([&](Context& context) {
      return concept_distance(context, base_, read(thing), name, matching(options));
    });
  }
  nb::dict infer(Text thing, Text options, Text within, nb::handle belief_type) {
    return attributes_dict(engine_.compute([&](Context& context) {
      return infer_attributes(context, base_, read(thing), matching(options), within);
    }),
                           belief_type);
  }

  nb::list learn(const Names& things, const nb::dict& given) {
    ConceptLearningOptions options;
    Options(given)
        .read("min_examples", options.min_examples)
        .read("concept_weight", options.concept_weight)
        .read("max_examples", options.max_examples)
        .read("max_concepts", options.max_concepts)
        .finish();
    nb::list learned;
    for (const LearnedConcept& one : engine_.compute([&](Context& context) {
           ConceptLearner learner(options);
           for (std::int64_t i = 0; i < std::ssize(things); ++i) {
             const Attributes thing = read(things[i]);
             learner.offer(i, thing, match(context, base_, thing));
           }
           return learner.learn(context, base_);
         })) {
      learned.append(nb::make_tuple(one.id, one.members, one.saving));
    }
    return learned;
  }

  nb::bytes state() {
    std::string bytes;
    StateWriter writer(bytes);
    engine_.run([&](Context&) { base_.save(writer); });
    return nb::bytes(bytes.data(), bytes.size());
  }
  void restore(const nb::bytes& bytes) {
    StateReader reader({bytes.c_str(), bytes.size()});
    engine_.run([&](Context&) { base_.load(reader); });
  }

 private:
  [[nodiscard]] Attributes read(Text thing) const { return attributes_from(thing, base_.scheme()); }

  /// Calls mostly repeat the last one's options, which take longer to read than to apply.
  const MatchOptions& matching(Text json) {
    if (json != options_text_) {
      options_ = parse_match_options(json);
      options_text_ = json;
    }
    if (json != "{}") check_match_names(base_, options_);
    return options_;
  }

  ConceptBase base_;
  std::string options_text_ = "{}";
  MatchOptions options_;
  nb::str concept_key_{"concept"};
  nb::str probability_key_{"probability"};
  Engine engine_;
};

nb::dict ontology_fields(nb::handle path) {
  const auto name = parsed<std::string>("the path", path);
  const Ontology ontology = Engine().compute([&](Context&) { return read_ontology(name); });
  const OntologyCounts& counts = ontology.counts;
  return Fields()
      .set("syntax", ontology.syntax)
      .set("iri", ontology.iri)
      .set("triples", counts.triples)
      .set("classes", counts.classes)
      .set("subclass_edges", counts.subclass_edges)
      .set("multiple_parents", counts.multiple_parents)
      .set("object_properties", counts.object_properties)
      .set("datatype_properties", counts.datatype_properties)
      .set("individuals", counts.individuals)
      .set("restrictions", counts.restrictions)
      .set("imports", ontology.imports)
      .set("warnings", ontology.warnings)
      .done();
}

}  // namespace

void bind_concepts(nb::module_& module) {
  module.def("read_ontology", ontology_fields);
  nb::class_<HeldConcepts>(module, "Concepts")
      .def(nb::init<Text>())
      .def("load_file", &HeldConcepts::load_file)
      .def("load_text", &HeldConcepts::load_text)
      .def("unload", &HeldConcepts::unload)
      .def("add", &HeldConcepts::add)
      .def("write", &HeldConcepts::write)
      .def("ids", &HeldConcepts::ids)
      .def("modules", &HeldConcepts::modules)
      .def("hierarchies", &HeldConcepts::hierarchies)
      .def("has", &HeldConcepts::has)
      .def("describe", &HeldConcepts::describe)
      .def("is_a", &HeldConcepts::is_a)
      .def("relatives", &HeldConcepts::relatives)
      .def("match", &HeldConcepts::matched)
      .def("probability", &HeldConcepts::probability)
      .def("distance", &HeldConcepts::distance)
      .def("infer", &HeldConcepts::infer)
      .def("learn", &HeldConcepts::learn)
      .def("state", &HeldConcepts::state)
      .def("restore", &HeldConcepts::restore);
}

}  // namespace credent::python
