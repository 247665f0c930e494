// Networks, and inference in one slice.

#include "tools/python/bindings/network.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "credent/core/error.hpp"
#include "credent/intent/inference.hpp"
#include "credent/intent/kitchen.hpp"
#include "credent/intent/network_file.hpp"
#include "credent/intent/sequences.hpp"
#include "credent/io/output_file.hpp"
#include "host/intent/online/table_columns.hpp"
#include "host/io/memory.hpp"
#include "tools/python/bindings/engine.hpp"
#include "tools/python/bindings/gil.hpp"
#include "tools/python/bindings/mixture.hpp"
#include "tools/python/bindings/module.hpp"

namespace credent::python {
namespace {

int node_named(const Network& network, nb::handle name) {
  return network.node(parsed<std::string>("a node's name", name));
}

/// As in a table's cell.
int state_named(const Network& network, int node, const std::string& name) {
  const int state = online::find_state(network.domain(node), name);
  return state >= 0 ? state : network.state(node, name);
}

Network make_kitchen(const nb::dict& given) {
  KitchenOptions options;
  Options(given)
      .read("nodes", options.nodes)
      .read("intentions", options.intentions)
      .read("situations", options.situations)
      .read("components", options.components)
      .read("unstructured", options.unstructured)
      .read("independent_actions", options.independent_actions)
      .finish();
  const WithoutGil without_gil;
  return kitchen_network(options);
}

void save_network(const Network& network, nb::handle path) {
  const auto name = parsed<std::string>("the path", path);
  const WithoutGil without_gil;
  OutputFile file(name);
  file.write(format_network(network, network_format_of(name)));
  file.commit();
}

nb::dict describe_network(const Network& network) {
  std::vector<std::string> names(network.size());
  for (int node = 0; node < network.size(); ++node) names[node] = network.name(node);
  return Fields()
      .set("name", network.settings().name)
      .set("nodes", names)
      .set("target", network.target())
      .set("dynamic", network.dynamic())
      .set("step_seconds", network.settings().step_seconds)
      .done();
}

/// For each cell of a row, its column and its node, which is -1 for a classifier.
nb::tuple row_layout(const Network& network) {
  std::vector<std::string> names;
  std::vector<int> nodes;
  for (int node = 0; node < network.size(); ++node) {
    for (std::string& name : network.columns(node)) names.push_back(std::move(name));
    nodes.resize(names.size(), node);
  }
  for (const Classifier& classifier : network.settings().classifiers) {
    names.insert(names.end(), classifier.columns.begin(), classifier.columns.end());
  }
  nodes.resize(names.size(), -1);
  return nb::make_tuple(names, nodes);
}

nb::list parents_of(const Network& network, int node) {
  nb::list parents;
  for (const Parent& one : network.parents(node)) {
    parents.append(nb::make_tuple(one.node, one.previous));
  }
  return parents;
}

nb::object table_of(const Network& network, int node, bool initial) {
  const auto kind = (initial ? network.initial_parameters(node) : network.parameters(node)).kind;
  if (kind == NodeParameters::Kind::table || kind == NodeParameters::Kind::action) {
    return from_span(network.table(node, initial));
  }
  throw InvalidArgument(
      fmt::format("\"{}\" has no table: it or a parent is continuous", network.name(node)));
}

nb::object draw_slices(const Network& network, nb::handle slices, nb::handle seed) {
  const auto count = parsed<int>("slices", slices);
  if (count < 0) throw InvalidArgument("the number of slices cannot be negative");
  NetworkSampler sampler(network, parsed<std::uint64_t>("seed", seed));
  Eigen::MatrixXd columns(count, value_offsets(network).back());
  io::prefer_huge_pages(columns.data(), columns.size());
  // Rows are turned into columns a few at a time, which keeps both in the cache.
  Sequence rows(std::min<Eigen::Index>(count, std::max<Eigen::Index>(8, 2048 / columns.cols())),
                columns.cols());
  Engine().run([&](Context& context) {
    for (Eigen::Index first = 0; first < count; first += rows.rows()) {
      context.report("sampling", static_cast<double>(first) / count);
      const Eigen::Index size = std::min(rows.rows(), count - first);
      for (Eigen::Index i = 0; i < size; ++i) std::ranges::copy(sampler.next(), rows.row(i).data());
      columns.middleRows(first, size) = rows.topRows(size);
    }
  });
  return adopt(std::move(columns));
}

class HeldInference {
 public:
  HeldInference(const Network& network, const nb::dict& given) {
    InferenceOptions options;
    Options keywords(given);
    if (const nb::handle names = keywords.take("observed")) {
      options.observed = nodes_named(network, "observed", names);
    }
    if (const nb::handle names = keywords.take("query")) {
      options.query = nodes_named(network, "query", names);
    }
    keywords.read("components", options.components)
        .read("memory_limit", options.memory_limit)
        .finish();
    for (int node = 0; node < network.size() && !options.query; ++node) queries_.push_back(node);
    if (options.query) queries_ = *options.query;
    engine_.run([&](Context&) { inference_.emplace(network, options); });
  }

  /// Gives the probabilities of the discrete queries end to end, the densities, the log-evidence
  /// and whether those are approximate.
  nb::tuple run(const nb::dict& hard, const nb::dict& soft) {
    const Network& network = inference_->network();
    std::vector<Finding> findings;
    for (const auto [name, value] : hard) findings.push_back(hard_finding(name, value));
    for (const auto [name, value] : soft) {
      const int node = node_named(network, name);
      findings.push_back({node, -1, numbers_of(node, value), true});
    }
    const Answer answer = engine_.compute([&](Context&) { return answer_to(findings); });
    nb::dict densities;
    for (const auto& [node, density] : answer.densities) {
      densities[nb::int_(node)] = from_density(network, node, density);
    }
    return nb::make_tuple(from_span(answer.probabilities), densities, answer.summary.log_evidence,
                          answer.summary.reductions > 0 || answer.summary.integrated);
  }

  [[nodiscard]] std::vector<int> queries() const { return queries_; }

 private:
  struct Finding {
    int node;
    int state;
    std::vector<double> numbers = {};
    bool soft = false;
  };

  struct Answer {
    InferenceSummary summary;
    std::vector<double> probabilities = {};
    std::vector<std::pair<int, GaussianMixture>> densities = {};
  };

  [[nodiscard]] std::vector<double> numbers_of(int node, nb::handle value) const {
    if (PyFloat_Check(value.ptr())) return {PyFloat_AsDouble(value.ptr())};
    const std::string name =
        fmt::format("the evidence on \"{}\"", inference_->network().name(node));
    const Numbers numbers(value, name.c_str());
    return {numbers.span().begin(), numbers.span().end()};
  }

  [[nodiscard]] Finding hard_finding(nb::handle name, nb::handle value) const {
    const Network& network = inference_->network();
    const int node = node_named(network, name);
    if (network.discrete(node)) return {node, state_named(network, node, nb::str(value).c_str())};
    return {node, -1, numbers_of(node, value)};
  }

  Answer answer_to(const std::vector<Finding>& findings) {
    const Network& network = inference_->network();
    std::vector<bool> known(network.size());
    inference_->forget();
    for (const Finding& finding : findings) {
      if (finding.soft) {
        inference_->weigh(finding.node, finding.numbers);
      } else if (finding.state >= 0) {
        inference_->observe(finding.node, finding.state);
      } else {
        inference_->observe(finding.node, finding.numbers);
        known[finding.node] =
            std::ranges::none_of(finding.numbers, [](double x) { return std::isnan(x); });
      }
    }
    Answer answer{inference_->run()};
    for (const int node : queries_) {
      if (network.discrete(node)) {
        const std::span<const double> marginal = inference_->marginal(node);
        answer.probabilities.insert(answer.probabilities.end(), marginal.begin(), marginal.end());
      } else if (!known[node]) {
        answer.densities.emplace_back(node, inference_->density(node));
      }
    }
    return answer;
  }

  Engine engine_;
  std::vector<int> queries_;
  std::optional<Inference> inference_;
};

}  // namespace

std::vector<int> nodes_named(const Network& network, const char* option, nb::handle names) {
  std::vector<int> nodes;
  for (const std::string& name : parsed<std::vector<std::string>>(option, names)) {
    nodes.push_back(network.node(name));
  }
  return nodes;
}

nb::object from_span(std::span<const double> values) {
  return from_vector(Eigen::VectorXd::Map(values.data(), std::ssize(values)));
}

nb::object from_density(const Network& network, int node, GaussianMixture density) {
  std::vector<std::string> names = network.columns(node);
  if (std::ssize(names) != density.dimension()) names.clear();
  return nb::cast(HeldModel({std::move(names), {}, std::move(density)}));
}

void bind_network(nb::module_& module) {
  nb::class_<Network>(module, "Network")
      .def_static("load",
                  [](nb::handle path) {
                    const auto name = parsed<std::string>("the path", path);
                    const WithoutGil without_gil;
                    return read_network(name);
                  })
      .def_static("parse",
                  [](const std::string& text) {
                    const WithoutGil without_gil;
                    return parse_network(text);
                  })
      .def_static("kitchen", make_kitchen)
      .def("save", save_network)
      .def("text",
           [](const Network& network, nb::handle format) {
             const auto chosen = parsed<NetworkFormat>("format", format);
             const WithoutGil without_gil;
             return format_network(network, chosen);
           })
      .def("describe", describe_network)
      .def("layout", row_layout)
      .def("node", node_named)
      .def("state", state_named)
      .def("states", [](const Network& network, int node) { return network.domain(node).states; })
      .def("parents", parents_of)
      .def("table", table_of)
      .def("sample", draw_slices)
      .def("unroll", [](const Network& network, nb::handle slices) {
        const auto count = parsed<int>("slices", slices);
        const WithoutGil without_gil;
        return unroll(network, count);
      });
  nb::class_<HeldInference>(module, "Inference")
      .def(nb::init<const Network&, const nb::dict&>())
      .def("queries", &HeldInference::queries)
      .def("run", &HeldInference::run);
}

}  // namespace credent::python
