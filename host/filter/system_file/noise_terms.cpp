// The members of RelationReader that read one term of noise.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "credent/io/column_names.hpp"
#include "host/filter/system_file/relation_reader.hpp"
#include "host/io/cell.hpp"
#include "kernels/args/program.hpp"

namespace credent::system_file {
namespace {

/// For each of `outputs`, how many of them are lower.
std::vector<int> ranks_of(const std::vector<int>& outputs) {
  std::vector<int> ranks;
  ranks.reserve(outputs.size());
  for (const int output : outputs) {
    ranks.push_back(static_cast<int>(
        std::ranges::count_if(outputs, [&](int other) { return other < output; })));
  }
  return ranks;
}

/// The diagonal matrix of `entries`, which belong to `outputs`, in the order of those sorted.
std::vector<Node> sorted_diagonal(const std::vector<Node>& entries,
                                  const std::vector<int>& outputs) {
  const std::vector<int> ranks = ranks_of(outputs);
  std::vector<Node> matrix(entries.size() * entries.size(), Graph::zero);
  for (std::size_t i = 0; i < entries.size(); ++i) {
    matrix[ranks[i] * (entries.size() + 1)] = entries[i];
  }
  return matrix;
}

void refuse_negative(const Graph& graph, const std::vector<Node>& nodes, const Entry& entry,
                     std::string_view message) {
  for (const Node node : nodes) {
    if (graph.constant_of(node).value_or(0) < 0) entry.fail(message);
  }
}

bool all_finite(const Graph& graph, const std::vector<Node>& nodes) {
  return std::ranges::all_of(
      nodes, [&](Node node) { return std::isfinite(graph.constant_of(node).value_or(0)); });
}

/// Refuses a matrix whose constants show that it is no covariance.
void check_covariance(const Graph& graph, const std::vector<Node>& matrix, int size,
                      const Entry& entry) {
  const auto at = [&](int i, int j) { return graph.constant_of(matrix[i + j * size]); };
  for (int j = 0; j < size; ++j) {
    for (int i = j + 1; i < size; ++i) {
      const double below = at(i, j).value_or(0);
      const double above = at(j, i).value_or(0);
      if (at(i, j).has_value() != at(j, i).has_value() ||
          std::abs(below - above) > 1e-6 * std::abs(below)) {
        entry.fail("the covariance is not symmetric");
      }
    }
  }
}

/// Whether the constant entries of `factor` · `factor`ᵀ are those of `matrix`. A zero pivot hides
/// whatever stands below it.
bool reproduces(Graph& graph, const std::vector<Node>& factor, const std::vector<Node>& matrix,
                int size) {
  const auto constant = [&](Node node) { return graph.constant_of(node).has_value(); };
  if (!std::ranges::all_of(factor, constant) || !std::ranges::all_of(matrix, constant)) return true;
  const std::vector<Node> square = equations::outer_square(graph, factor, size);
  const auto at = [&](int i, int j) { return graph[matrix[i + j * size]].number; };
  for (int j = 0; j < size; ++j) {
    for (int i = j; i < size; ++i) {
      const double error = std::abs(graph[square[i + j * size]].number - at(i, j));
      if (error > 1e-3 * std::sqrt(at(i, i)) * std::sqrt(at(j, j))) return false;
    }
  }
  return true;
}

}  // namespace

RelationReader::Term RelationReader::read_term(const Entry& entry) {
  entry.expect_keys({"deviation", "variance", "covariance", "factor", "mean", "degrees", "lower",
                     "upper", "mixture", "model", "inputs", "outputs", "scale", "on"});
  const std::vector<int> outputs = outputs_on(entry, uncovered());
  if (outputs.empty()) {
    entry.fail("all outputs already have noise or a model; say what each entry is \"on\"");
  }
  if (entry.find("lower") != nullptr || entry.find("upper") != nullptr) {
    return read_uniform(entry, outputs);
  }
  Term term;
  if (entry.find("model") != nullptr) {
    entry.expect_keys({"model", "inputs", "outputs", "mean", "scale", "on"});
    term = read_learned(entry, outputs);
  } else {
    term = entry.find("mixture") != nullptr ? read_mixture(entry, outputs)
                                            : read_normal(entry, outputs);
  }
  if (const Entry* mean = entry.find("mean")) {
    const std::vector<Node> means = vector(*mean, term.noise.outputs, usage_, false);
    for (std::size_t i = 0; i < means.size(); ++i) add_to(term.noise.outputs[i], means[i]);
  }
  return term;
}

RelationReader::Term RelationReader::read_normal(const Entry& entry,
                                                 const std::vector<int>& outputs) {
  entry.expect_keys({"deviation", "variance", "covariance", "factor", "mean", "degrees", "on"});
  // Assigned apart: GCC 12 destroys a nested aggregate twice if a later initialiser throws.
  Term term{{.outputs = outputs}};
  term.scale = read_spread(entry, outputs, usage_);
  if (const Entry* degrees = entry.find("degrees")) {
    term.noise.family = NoiseFamily::student;
    term.noise.degrees = scope_.number(*degrees);
    if (term.noise.degrees < 1 || term.noise.degrees > 1e4) {
      degrees->fail("the degrees of freedom must be from 1 to 10000; for normal noise, give none");
    }
  }
  return term;
}

RelationReader::Term RelationReader::read_uniform(const Entry& entry,
                                                  const std::vector<int>& outputs) {
  entry.expect_keys({"lower", "upper", "on"});
  const std::vector<Node> lower = vector(entry.at("lower"), outputs, usage_, true);
  const std::vector<Node> upper = vector(entry.at("upper"), outputs, usage_, true);
  std::vector<Node> radii;
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    const Expression low = 0.5 * scope_.at(lower[i]);
    const Expression high = 0.5 * scope_.at(upper[i]);
    refuse_negative(scope_.graph(), {(high - low).node}, entry, "\"lower\" is above \"upper\"");
    radii.push_back(apply(Op::abs, high - low).node);
    add_to(outputs[i], (low + high).node);
  }
  return {{NoiseFamily::uniform, outputs}, sorted_diagonal(radii, outputs)};
}

RelationReader::Term RelationReader::read_mixture(const Entry& entry,
                                                  const std::vector<int>& outputs) {
  entry.expect_keys({"mixture", "mean", "scale", "on"});
  const std::span<const Entry> components = entry.at("mixture").each();
  if (components.empty()) entry.at("mixture").fail("expected a list of components");
  const Usage usage{0, "a mixture's components are constant, though its \"scale\" may vary"};
  const std::vector<int> ranks = ranks_of(outputs);
  const auto size = std::ssize(outputs);
  if (std::ssize(components) * size * size > equations::max_nodes) {
    entry.at("mixture").fail("this mixture is too large to be written here; use a model file");
  }
  Eigen::VectorXd log_weights(components.size());
  Eigen::MatrixXd means = Eigen::MatrixXd::Zero(log_weights.size(), size);
  Eigen::MatrixXd factors(size, size * log_weights.size());
  for (int k = 0; k < log_weights.size(); ++k) {
    const Entry& component = components[k];
    component.expect_keys({"weight", "mean", "deviation", "variance", "covariance"});
    const Entry* weight = component.find("weight");
    log_weights[k] = weight != nullptr ? std::log(scope_.positive(*weight)) : 0;
    if (const Entry* mean = component.find("mean")) {
      const std::vector<Node> nodes = vector(*mean, outputs, usage, false);
      for (int i = 0; i < size; ++i) means(k, ranks[i]) = scope_.graph()[nodes[i]].number;
    }
    const std::vector<Node> factor = read_spread(component, outputs, usage);
    for (int i = 0; i < size * size; ++i) {
      factors(i % size, k * size + i / size) = scope_.graph()[factor[i]].number;
    }
    if (factors.middleCols(k * size, size).diagonal().minCoeff() == 0) {
      component.fail("a mixture's component needs a positive definite covariance");
    }
  }
  Term term{{NoiseFamily::mixture, outputs}};
  term.scale = read_scale(entry, outputs);
  blaming(entry, [&] {
    term.noise.model.emplace(GaussianMixture::from_factors(log_weights, means, factors), 0);
  });
  return term;
}

RelationReader::Term RelationReader::read_learned(const Entry& entry,
                                                  const std::vector<int>& open) {
  const Entry& file = entry.at("model");
  const std::string path = path_of(file);
  const Model model = blaming(file, [&] { return read_model(path); });
  if (role_ == Role::prior && !model.given.empty()) {
    file.fail("the prior must be a plain density, but this model was fitted with --given");
  }
  if (model.mixture.dimension() > kernels::max_term_dimension) {
    file.fail(fmt::format("a model here has at most {} columns", kernels::max_term_dimension));
  }
  const std::vector<int> order = inputs_first(model);
  const auto given = std::ssize(model.given);
  std::vector<std::string> inputs;
  std::vector<std::string> modelled;
  for (int i = 0; i < std::ssize(order); ++i) {
    (i < given ? inputs : modelled).push_back(model.columns[order[i]]);
  }

  Term term{{.family = NoiseFamily::mixture, .file = path, .input_names = inputs}};
  const Entry* bound = entry.find("inputs");
  if (bound != nullptr) {
    bound->expect_mapping("from the model's given columns to expressions");
    for (const Entry& key : bound->keys) {
      static_cast<void>(key.position_in(inputs, "the model's given columns"));
    }
  }
  for (const std::string& name : inputs) {
    const Entry* expression = bound != nullptr ? bound->find(name) : nullptr;
    if (expression == nullptr && !scope_.knows(name)) {
      file.fail(
          fmt::format("the model is given {}, which is no name here; add \"inputs\" with an "
                      "expression for it",
                      io::quote(name)));
    }
    const Entry same{file.source, file.offset, Entry::Kind::scalar, name};
    term.inputs.push_back(scope_.parse(expression != nullptr ? *expression : same, usage_).node);
  }

  term.noise.outputs = bind_outputs(entry, modelled, open);
  term.scale = read_scale(entry, term.noise.outputs);
  std::vector<int> sorted = order;
  const std::vector<int> ranks = ranks_of(term.noise.outputs);
  for (std::size_t i = 0; i < ranks.size(); ++i) sorted[given + ranks[i]] = order[given + i];
  term.noise.model.emplace(model.mixture.marginal(sorted), given);
  return term;
}

std::vector<int> RelationReader::bind_outputs(const Entry& entry,
                                              const std::vector<std::string>& modelled,
                                              const std::vector<int>& open) {
  const Entry& file = entry.at("model");
  const Entry* bound = entry.find("outputs");
  if (bound != nullptr) {
    bound->expect_mapping("from the model's columns to states or measured columns");
    for (const Entry& key : bound->keys) {
      static_cast<void>(key.position_in(modelled, "the columns that the model predicts"));
    }
  }
  const std::vector<std::string> names = names_of(open);
  std::vector<int> outputs;
  for (const std::string& name : modelled) {
    const Entry* target = bound != nullptr ? bound->find(name) : nullptr;
    if (open.empty()) {
      outputs.push_back(target != nullptr ? add_column(*target, target->scalar("a name"))
                                          : add_column(file, name));
    } else if (target != nullptr) {
      outputs.push_back(open[target->position_in(names, "what the model may predict")]);
    } else {
      const auto found = std::ranges::find(names, name);
      outputs.push_back(found == names.end() ? -1 : open[found - names.begin()]);
    }
    if (outputs.back() >= 0 && std::ranges::count(outputs, outputs.back()) > 1) {
      file.fail(
          fmt::format("two of the model's columns predict {}", io::quote(names_[outputs.back()])));
    }
  }
  std::vector<int> left = open;
  for (const int output : outputs) std::erase(left, output);
  const auto unmatched = std::ranges::count(outputs, -1);
  if (unmatched > 0 && unmatched != std::ssize(left)) {
    file.fail(fmt::format("the model predicts {}; add \"outputs\" to say which of {} each one is",
                          list_names(modelled), list_names(names)));
  }
  auto next = left.begin();
  for (int& output : outputs) output = output < 0 ? *next++ : output;
  return outputs;
}

std::vector<Node> RelationReader::read_scale(const Entry& entry, const std::vector<int>& outputs) {
  std::vector<Node> scales(outputs.size(), Graph::one);
  if (const Entry* scale = entry.find("scale")) {
    scales = vector(*scale, outputs, usage_, true);
    refuse_negative(scope_.graph(), scales, *scale, "a scale cannot be negative");
    for (Node& node : scales) node = scope_.graph().apply(Op::abs, node);
  }
  return sorted_diagonal(scales, outputs);
}

std::vector<Node> RelationReader::read_spread(const Entry& entry, const std::vector<int>& outputs,
                                              const Usage& usage) {
  std::string key;
  for (const char* known : {"deviation", "variance", "covariance", "factor"}) {
    if (entry.find(known) == nullptr) continue;
    if (!key.empty())
      entry.at(known).fail(fmt::format("give \"{}\" or \"{}\", not both", key, known));
    key = known;
  }
  if (key.empty()) entry.fail(R"(expected "deviation", "variance" or "covariance")");
  const Entry& spread = entry.at(key);
  Graph& graph = scope_.graph();

  if (key == "deviation" || key == "variance") {
    std::vector<Node> nodes = vector(spread, outputs, usage, role_ != Role::transition);
    refuse_negative(graph, nodes, spread, fmt::format("a {} cannot be negative", key));
    for (Node& node : nodes) node = graph.apply(key == "variance" ? Op::sqrt : Op::abs, node);
    return sorted_diagonal(nodes, outputs);
  }
  const auto size = static_cast<int>(outputs.size());
  std::vector<Node> matrix = read_matrix(spread, outputs, usage, key == "covariance");
  if (key == "factor") matrix = equations::outer_square(graph, matrix, size);
  check_covariance(graph, matrix, size, spread);
  std::vector<Node> factor = equations::cholesky(graph, matrix, size);
  if (!all_finite(graph, factor) || !reproduces(graph, factor, matrix, size)) {
    spread.fail("the covariance is not positive semi-definite");
  }
  return factor;
}

std::vector<Node> RelationReader::read_matrix(const Entry& entry, const std::vector<int>& outputs,
                                              const Usage& usage, bool square) {
  const std::size_t size = outputs.size();
  const std::span<const Entry> rows = entry.each();
  const std::size_t columns = square || rows.empty() ? size : rows[0].each().size();
  const auto fail = [&](const Entry& place) {
    place.fail(fmt::format("expected a list of {} rows, for {}, with {} entries each", size,
                           list_names(names_of(outputs)), columns));
  };
  if (rows.size() != size) fail(entry);
  const std::vector<int> ranks = ranks_of(outputs);
  std::vector<Node> matrix(size * columns);
  for (std::size_t i = 0; i < size; ++i) {
    const std::span<const Entry> row = rows[i].each();
    for (std::size_t j = 0; j < std::min(row.size(), columns); ++j) {
      matrix[ranks[i] + (square ? ranks[j] : j) * size] = scope_.parse(row[j], usage).node;
    }
    if (row.size() != columns) fail(rows[i]);
  }
  return matrix;
}

}  // namespace credent::system_file
