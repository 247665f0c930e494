#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "credent/filter/system.hpp"
#include "credent/io/column_names.hpp"
#include "credent/io/input_file.hpp"
#include "host/filter/definition.hpp"
#include "host/filter/system_file/relation_reader.hpp"
#include "host/filter/system_file/tables.hpp"
#include "host/io/cell.hpp"

namespace credent {
namespace system_file {
namespace {

/// Sensors, and likewise controls and columns, and landmark sets.
constexpr int max_declared = 256;

/// The prior's terms, multiplied out.
GaussianMixture prior_as_mixture(const Relation& prior) {
  constexpr double most_entries = 1e7;
  Evaluator evaluator(prior);
  evaluator.set_values(nullptr);
  const int size = prior.outputs();
  const Eigen::VectorXd x = Eigen::VectorXd::Zero(size);
  const Eigen::MatrixXd& scale = evaluator.scale(x.data());
  double count = 1;
  for (const NoiseTerm& term : prior.noise()) count *= term.model ? term.model->joint().size() : 1;
  if (count * size * size > most_entries) {
    throw InvalidArgument(fmt::format("the prior's mixtures multiply to {} components", count));
  }

  const auto components = static_cast<int>(count);
  Eigen::VectorXd log_weights = Eigen::VectorXd::Zero(components);
  Eigen::MatrixXd means = evaluator.expressions(x.data()).transpose().replicate(components, 1);
  Eigen::MatrixXd factors = evaluator.noise_factor(x.data()).replicate(1, components);
  for (int k = 0; k < components; ++k) {
    int rest = k;
    for (const NoiseTerm& term : prior.noise()) {
      if (!term.model) continue;
      const GaussianMixture& part = term.model->joint();
      const int own = rest % part.size();
      rest /= part.size();
      log_weights[k] += part.log_weights()[own];
      for (int i = 0; i < part.dimension(); ++i) {
        const int row = term.outputs[i];
        means(k, row) += scale(row, row) * part.means()(own, i);
        for (int j = 0; j <= i; ++j) {
          factors(row, k * size + term.outputs[j]) =
              scale(row, row) * part.covariance_factor(own)(i, j);
        }
      }
    }
    for (int i = 0; i < size; ++i) {
      double& pivot = factors(i, k * size + i);
      if (pivot == 0) pivot = std::max(1e-6 * factors.block(i, k * size, 1, size).norm(), 1e-9);
    }
  }
  return GaussianMixture::from_factors(log_weights, means, factors);
}

class Loader {
 public:
  Loader(const Entry& root, const Parameters& overrides) : root_(root) {
    root.expect_keys({"states", "angles", "parameters", "controls", "columns", "landmarks", "time",
                      "dt", "max_dt", "define", "prior", "transition", "sensors", "map",
                      "simulate"});
    read_parameters(overrides);
    read_time();
    read_states();
    read_inputs("controls", true);
    read_inputs("columns", false);
    for_each_of("landmarks", max_declared, [&](const Entry& column, const Entry& entry) {
      add_column(column, column.text);
      system_.landmarks.push_back(read_landmarks(scope_, column, entry, std::ssize(values_)));
      values_.resize(values_.size() + 1 + system_.landmarks.back().fields.size());
    });
    for_each_of("define", equations::max_nodes, [&](const Entry& name, const Entry& entry) {
      scope_.declare(name, scope_.parse(entry, {}));
    });
    prior_.read_noise(root.at("prior"));
    read_transition();
    for_each_of("sensors", max_declared,
                [&](const Entry& name, const Entry& entry) { read_sensor(name, entry); });
    read_angles();
    read_map();
    read_simulation();
    blaming(root, [&] { compile(); });
    for (const Sensor& sensor : system_.sensors) {
      for (const int set : sensor.landmarks) check_fields(sensor, set);
    }
  }

  SystemDefinition take() { return std::move(system_); }

 private:
  template <class Action>
  void for_each_of(const char* key, int most, const Action& action) {
    const Entry* section = root_.find(key);
    if (section == nullptr) return;
    section->expect_mapping("by name");
    if (section->size() > most) section->fail(fmt::format("at most {} are allowed", most));
    for (int i = 0; i < section->size(); ++i) action(section->keys[i], section->items[i]);
  }

  /// Each column of a table has one meaning.
  void add_column(const Entry& place, const std::string& name) {
    if (std::ranges::find(columns_, name) != columns_.end()) {
      place.fail(fmt::format("the column {} already has another use", io::quote(name)));
    }
    columns_.push_back(name);
  }

  void read_parameters(const Parameters& overrides) {
    std::vector<std::string> names;
    for_each_of("parameters", equations::max_nodes, [&](const Entry& name, const Entry& entry) {
      const auto given = overrides.find(name.text);
      const double written = scope_.number(entry);
      const double value = given != overrides.end() ? given->second : written;
      if (!std::isfinite(value)) name.fail(fmt::format("this cannot be set to {}", value));
      scope_.declare(name, {scope_.graph().constant(value)});
      names.push_back(name.text);
    });
    for (const auto& [name, value] : overrides) {
      if (std::ranges::find(names, name) != names.end()) continue;
      throw InvalidArgument(fmt::format("{}: there is no parameter {}{}", root_.source->path,
                                        io::quote(name), equations::suggestion(name, names)));
    }
  }

  void read_time() {
    if (const Entry* time = root_.find("time"))
      system_.time_column = time->scalar("a column's name");
    if (system_.time_column.empty()) root_.at("time").fail("a column needs a name");
    if (const Entry* dt = root_.find("dt")) system_.dt = scope_.positive(*dt);
    if (const Entry* most = root_.find("max_dt")) system_.max_dt = scope_.positive(*most);
    columns_ = {system_.time_column};
    values_ = {0, system_.dt};
  }

  Node add_state(const Entry& place, const std::string& name) {
    if (std::ssize(system_.states) == max_states) {
      place.fail(fmt::format("a system has at most {} states, biases included", max_states));
    }
    if (std::ranges::find(system_.states, name) != system_.states.end()) {
      place.fail(fmt::format("there is already a state {}", io::quote(name)));
    }
    system_.states.push_back(name);
    return scope_.graph().leaf(Op::state, prior_.add_output(name, Graph::zero));
  }

  void read_states() {
    for (const Entry& name : root_.at("states").each()) {
      const Node state = add_state(name, name.scalar("a state's name"));
      scope_.declare(name, {state, equations::mentions_state});
      transition_.add_output(name.text, state);
    }
    if (system_.states.empty()) root_.at("states").fail("a system needs at least one state");
  }

  void read_inputs(const char* key, bool control) {
    const Entry* section = root_.find(key);
    if (section == nullptr) return;
    if (section->size() > max_declared) {
      section->fail(fmt::format("at most {} are allowed", max_declared));
    }
    const bool valued = control && section->is(Entry::Kind::mapping);
    const std::span<const Entry> names = valued ? section->keys : section->each();
    for (std::size_t i = 0; i < names.size(); ++i) {
      const auto value = static_cast<int>(values_.size());
      scope_.declare(names[i], {scope_.graph().leaf(Op::value, value),
                                control ? equations::mentions_control : equations::mentions_row});
      add_column(names[i], names[i].text);
      values_.push_back(valued ? scope_.number(section->items[i]) : 0);
      system_.inputs.push_back({names[i].text, value, control});
      system_.simulated_inputs.push_back(scope_.graph().constant(values_.back()));
    }
  }

  void read_transition() {
    const Entry& entry = root_.at("transition");
    entry.expect_keys({"equations", "noise", "model", "inputs", "outputs"});
    scope_.take_mentions();
    transition_.read(entry);
    system_.continuous =
        (scope_.take_mentions() & equations::mentions_dt) != 0 || entry.size() == 0;
    if (!system_.continuous && root_.find("max_dt") != nullptr) {
      root_.at("max_dt").fail("this has no effect, since the transition does not mention dt");
    }
  }

  void read_sensor(const Entry& name, const Entry& entry) {
    entry.expect_keys({"equations", "noise", "model", "inputs", "outputs", "bias"});
    RelationReader& reader = readers_.emplace_back(scope_, Role::sensor);
    reader.read(entry);
    for (const std::string& column : reader.names()) add_column(name, column);
    system_.sensors.push_back({name.text, reader.names()});
    if (const Entry* biases = entry.find("bias")) {
      for (const Entry& bias : biases->each()) read_bias(bias, reader);
    }
  }

  void read_bias(const Entry& entry, RelationReader& sensor) {
    entry.expect_keys({"deviation", "time", "per", "on"});
    std::vector<int> outputs(sensor.names().size());
    std::iota(outputs.begin(), outputs.end(), 0);
    outputs = sensor.outputs_on(entry, outputs);
    const std::vector<Node> deviations =
        sensor.vector(entry.at("deviation"), outputs, constants_only, true);
    Expression kept = scope_.at(Graph::one);
    if (const Entry* time = entry.find("time")) {
      kept = apply(Op::exp,
                   scope_.at(scope_.graph().leaf(Op::value, dt_value)) / -scope_.positive(*time));
    }

    // Each bias has a suffix to its name, and a factor that is 1 in the rows where it applies.
    std::vector<std::pair<std::string, Expression>> cases{{"", scope_.at(Graph::one)}};
    if (const Entry* per = entry.find("per")) {
      std::vector<std::string> sets;
      for (const Landmarks& set : system_.landmarks) sets.push_back(set.column);
      const Landmarks& set = system_.landmarks[per->position_in(sets, "the landmarks")];
      const Expression current = scope_.at(scope_.graph().leaf(Op::value, set.first_value));
      cases.clear();
      for (int k = 0; k < std::min<int>(std::ssize(set.ids), max_states); ++k) {
        cases.emplace_back("_" + set.ids[k], apply(Op::equal, current, current.constant(k)));
      }
    }

    for (std::size_t i = 0; i < outputs.size(); ++i) {
      if (scope_.graph()[deviations[i]].number < 0) {
        entry.at("deviation").fail("a deviation cannot be negative");
      }
      const Expression drift = scope_.at(deviations[i]) * apply(Op::sqrt, 1 - kept * kept);
      for (const auto& [suffix, applies] : cases) {
        const std::string name = sensor.names()[outputs[i]] + "_bias" + suffix;
        const Expression bias = scope_.at(add_state(entry, name));
        const int state = transition_.add_output(name, (kept * bias).node);
        transition_.add_normal(state, drift.node);
        prior_.add_normal(state, deviations[i]);
        sensor.add_to(outputs[i], (applies * bias).node);
      }
    }
  }

  void read_angles() {
    std::vector<std::string> names = system_.states;
    for (const Sensor& sensor : system_.sensors) {
      names.insert(names.end(), sensor.columns.begin(), sensor.columns.end());
    }
    std::vector<bool> listed(names.size());
    if (const Entry* angles = root_.find("angles")) {
      for (const Entry& name : angles->each()) {
        listed[name.position_in(names, "the states and measured columns")] = true;
      }
    }
    const auto flags = [&](const std::vector<std::string>& some) {
      std::vector<bool> angles;
      angles.reserve(some.size());
      for (const std::string& name : some) {
        angles.push_back(listed[std::ranges::find(names, name) - names.begin()]);
      }
      return angles;
    };
    system_.angles = flags(system_.states);
    for (Sensor& sensor : system_.sensors) sensor.angles = flags(sensor.columns);
  }

  void read_map() {
    const Entry* map = root_.find("map");
    if (map == nullptr) return;
    const Usage usage{equations::mentions_state, "a map can use only states and parameters"};
    if (map->is(Entry::Kind::mapping)) {
      system_.raster = read_raster(scope_, *map, usage);
    } else {
      system_.map = scope_.parse(*map, usage).node;
      if (!scope_.graph().varies(*system_.map)) map->fail("the map does not depend on the state");
    }
  }

  void read_simulation() {
    std::vector<std::string> names;
    for (const InputColumn& input : system_.inputs) names.push_back(input.name);
    for_each_of("simulate", 2 * max_declared, [&](const Entry& name, const Entry& entry) {
      const Node node = scope_.parse(entry, {}).node;
      system_.simulated_inputs[name.position_in(names, "the controls and columns")] = node;
    });
  }

  void compile() {
    const auto size = static_cast<int>(system_.states.size());
    system_.graph = scope_.shared_graph();
    system_.initial_values = Eigen::VectorXd::Map(values_.data(), std::ssize(values_));
    system_.transition = transition_.finish(size, system_.angles);
    int operations = system_.transition->operations();
    for (std::size_t i = 0; i < readers_.size(); ++i) {
      system_.sensors[i].relation = readers_[i].finish(size, system_.sensors[i].angles);
      equations::check_operations(operations += system_.sensors[i].relation->operations());
      find_needs(system_.sensors[i]);
    }

    system_.prior = prior_.finish(size, system_.angles);
    system_.prior_mixture = prior_as_mixture(*system_.prior);
    Evaluator prior(*system_.prior);
    prior.set_values(nullptr);
    const Eigen::VectorXd x = Eigen::VectorXd::Zero(size);
    system_.prior_mean = prior.mean(x.data());
    system_.prior_factor = prior.noise_factor(x.data());

    for (const std::string& state : system_.states) {
      // Tables match names in any letter case.
      const auto taken = [&](const std::string& name) {
        return std::ranges::any_of(columns_, [&](const std::string& column) {
          return find_column({&column, 1}, name, "").has_value();
        });
      };
      std::string name = state;
      while (taken(name)) name.insert(0, "true_");
      columns_.push_back(name);
      system_.truth_columns.push_back(name);
    }
  }

  void find_needs(Sensor& sensor) const {
    const auto reads = [&](int first, std::int64_t count) {
      return std::ranges::any_of(sensor.relation->used_values(), [&](int value) {
        return value >= first && value < first + count;
      });
    };
    for (int i = 0; i < std::ssize(system_.landmarks); ++i) {
      const Landmarks& set = system_.landmarks[i];
      if (reads(set.first_value, 1 + set.table.cols())) sensor.landmarks.push_back(i);
    }
    for (int i = 0; i < std::ssize(system_.inputs); ++i) {
      const InputColumn& input = system_.inputs[i];
      if (!input.control && reads(input.value, 1)) sensor.inputs.push_back(i);
    }
  }

  /// A table may have empty cells only in the fields that no sensor reads.
  void check_fields(const Sensor& sensor, int index) const {
    const Landmarks& set = system_.landmarks[index];
    const Entry& place = root_.at("landmarks").items[index];
    for (const int value : sensor.relation->used_values()) {
      const int field = value - set.first_value - 1;
      if (field < 0 || field >= set.table.cols()) continue;
      for (int row = 0; row < set.table.rows(); ++row) {
        if (!std::isnan(set.table(row, field))) continue;
        place.fail(fmt::format("landmark {} has no value for {}, which sensor {} reads",
                               io::quote(set.ids[row]), io::quote(set.fields[field]),
                               io::quote(sensor.name)));
      }
    }
  }

  const Entry& root_;
  Scope scope_;
  RelationReader prior_{scope_, Role::prior};
  RelationReader transition_{scope_, Role::transition};
  std::vector<RelationReader> readers_;
  std::vector<std::string> columns_;
  std::vector<double> values_;
  SystemDefinition system_;
};

}  // namespace
}  // namespace system_file

System parse_system(const std::string& text, const std::string& path, const Parameters& overrides) {
  const system_file::Source source{path, system_file::plain_text(text)};
  const system_file::Entry root = system_file::read_document(source);
  return System(std::make_shared<SystemDefinition>(system_file::Loader(root, overrides).take()));
}

System load_system(const std::string& path, const Parameters& overrides) {
  InputFile file(path);
  std::string text;
  file.read(system_file::max_file_bytes + 1, text);
  return parse_system(text, file.name(), overrides);
}

}  // namespace credent
