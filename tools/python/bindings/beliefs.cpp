// The world model's beliefs. Schemes and tasks come as JSON text.

#include "tools/python/bindings/beliefs.hpp"

#include "credent/world/fusion.hpp"
#include "host/world/belief/formats.hpp"
#include "tools/python/bindings/engine.hpp"
#include "tools/python/bindings/mixture.hpp"
#include "tools/python/bindings/module.hpp"

namespace credent::python {
namespace {

using Text = const std::string&;

/// Valid until the next call.
const JsonValue& json_tree(Text json) {
  thread_local JsonParser parser;
  return parser.parse(json);
}

AttributeScheme one_scheme(Text json) { return read_attribute_scheme(json_tree(json)); }

/// For a function of a context, two beliefs and a scheme.
template <auto Combine>
Belief combined(const Belief& a, const Belief& b, Text scheme) {
  return Engine().compute(
      [&](Context& context) { return Combine(context, a, b, one_scheme(scheme)); });
}

template <auto Compare>
double compared(const Belief& a, const Belief& b, Text scheme) {
  return Compare(a, b, one_scheme(scheme));
}

Belief blended(const std::vector<Belief>& parts, nb::handle given, Text scheme) {
  const Numbers shares(given, "shares");
  return Engine().compute([&](Context& context) {
    return blend_beliefs(context, parts, shares.span(), one_scheme(scheme));
  });
}

double distance_between(const Belief& a, const Belief& b, nb::handle word, Text scheme) {
  const auto metric = static_cast<ValueMetric>(find_word("metric", word, {"kl", "l2", "weak"}));
  return Engine().compute(
      [&](Context& context) { return value_distance(context, a, b, metric, one_scheme(scheme)); });
}

nb::tuple assessed(const Belief& belief, Text scheme) {
  const BeliefAssessment found = assess(belief, one_scheme(scheme));
  return nb::make_tuple(found.bestimmtheit, found.entropy, found.max_entropy, found.information);
}

nb::object assessed_group(const std::vector<std::string>& things, nb::handle weights, Text scheme,
                          Text task, nb::handle requests) {
  const Numbers shares(weights, "weights");
  if (shares.span().size() != things.size()) throw InvalidArgument("each thing needs one weight");
  const Scheme declared = scheme_from(scheme);
  const Task demands = task_from(task);
  std::vector<GroupMember> members;
  for (std::int64_t i = 0; i < std::ssize(things); ++i) {
    members.push_back(
        {i, shares.span()[i], assess(attributes_from(things[i], declared), declared, demands)});
  }
  return values_of(assess(std::move(members), parsed<int>("requests", requests)));
}

}  // namespace

Scheme scheme_from(Text json) { return read_scheme(json_tree(json)); }

Task task_from(Text json) { return read_task(json_tree(json)); }

Attributes attributes_from(Text json, const Scheme& scheme) {
  return read_attributes(json_tree(json), scheme);
}

nb::dict attributes_dict(Attributes attributes, nb::handle wrapper) {
  nb::dict beliefs;
  auto* type = reinterpret_cast<PyTypeObject*>(wrapper.ptr());
  for (auto& entry : attributes) {
    const nb::object wrapped = nb::steal(type->tp_alloc(type, 0));
    if (!wrapped) throw nb::python_error();
    nb::setattr(wrapped, shared_text("_belief"), nb::cast(std::move(entry.belief)));
    // It can be in no cycle, so the collector need not visit it.
    PyObject_GC_UnTrack(wrapped.ptr());
    beliefs[shared_text(entry.name)] = wrapped;
  }
  return beliefs;
}

nb::dict shares_dict(std::span<const LabelShare> shares) {
  nb::dict probabilities;
  for (const auto& [label, probability] : shares) probabilities[shared_text(label)] = probability;
  return probabilities;
}

void bind_beliefs(nb::module_& module) {
  module.def("plain_json", plain_json, nb::arg().none());
  module.def("assess", assessed_group);
  nb::class_<Belief>(module, "Belief")
      .def_static("parse",
                  [](Text json, Text scheme) { return parse_belief(json, one_scheme(scheme)); })
      .def_static("blend", blended)
      .def("format", format_belief)
      .def("kind", [](const Belief& own) { return std::string(belief_kind_name(own.kind())); })
      .def("probabilities", [](const Belief& own) { return shares_dict(own.labels()); })
      .def("likeliest", [](const Belief& own) { return std::string(own.likeliest()); })
      .def("cases",
           [](const Belief& own) { return std::vector(own.cases().begin(), own.cases().end()); })
      .def("mean", [](const Belief& own) { return own.mean(); })
      .def("covariance", [](const Belief& own) { return own.covariance(); })
      .def("density",
           [](const Belief& own) {
             return HeldModel({{}, {}, own.density()});
           })
      .def("equals", [](const Belief& own, const Belief& other) { return own == other; })
      .def("fuse", combined<fuse>)
      .def("merge", combined<merge_beliefs>)
      .def("aged",
           [](const Belief& own, nb::handle seconds, Text scheme) {
             return aged(own, parsed<double>("seconds", seconds), one_scheme(scheme));
           })
      .def("log_overlap", compared<log_overlap>)
      .def("log_likelihood_ratio", compared<log_likelihood_ratio>)
      .def("between",
           [](const Belief& own, nb::handle dimension, nb::handle lower, nb::handle upper) {
             return probability_between(own, parsed<int>("dimension", dimension),
                                        parsed<double>("lower", lower),
                                        parsed<double>("upper", upper));
           })
      .def("distance", distance_between)
      .def("assess", assessed);
}

}  // namespace credent::python
