#include "credent/filter/simulate.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <optional>
#include <random>
#include <utility>

#include "credent/core/error.hpp"
#include "credent/io/column_names.hpp"
#include "host/filter/definition.hpp"
#include "host/filter/equations/scalar_program.hpp"
#include "host/filter/gated_model.hpp"
#include "host/io/cell.hpp"

namespace credent {
namespace {

/// Draws the outputs of one relation.
class Sampler {
 public:
  explicit Sampler(const Relation& relation)
      : relation_(relation),
        evaluator_(relation),
        unit_(relation.outputs()),
        drawn_(relation.outputs()),
        noise_(Eigen::VectorXd::Zero(relation.outputs())),
        outputs_(relation.outputs()) {
    for (const NoiseTerm& term : relation.noise()) {
      if (term.model) models_.emplace_back(*term.model);
    }
  }

  const Eigen::VectorXd& draw(const Eigen::VectorXd& values, const Eigen::VectorXd& x,
                              std::mt19937_64& engine) {
    evaluator_.set_values(values.data());
    const Eigen::VectorXd& expressions = evaluator_.expressions(x.data());
    auto model = models_.begin();
    for (const NoiseTerm& term : relation_.noise()) {
      const auto size = std::ssize(term.outputs);
      for (double& number : unit_.head(size)) {
        number = term.family == NoiseFamily::uniform ? 2 * uniform_(engine) - 1 : normal_(engine);
      }
      drawn_ = unit_;
      if (term.family == NoiseFamily::student) {
        drawn_.head(size) *= std::sqrt(term.degrees / std::chi_squared_distribution(term.degrees)(engine));
      } else if (term.model) {
        model->condition(expressions.data() + relation_.outputs() + term.first_input);
        (model++)->draw(uniform_(engine), unit_.data(), drawn_.data());
      }
      for (int i = 0; i < size; ++i) noise_[term.outputs[i]] = drawn_[i];
    }
    outputs_ = expressions.head(outputs_.size()) + evaluator_.scale(x.data()).lazyProduct(noise_);
    for (int i = 0; i < outputs_.size(); ++i) {
      if (relation_.angles()[i]) outputs_[i] = std::remainder(outputs_[i], 2 * std::numbers::pi);
    }
    return outputs_;
  }

 private:
  const Relation& relation_;
  Evaluator evaluator_;
  std::vector<GatedModel> models_;
  std::normal_distribution<> normal_;
  std::uniform_real_distribution<> uniform_;
  /// One term's standard numbers and what they become, then those of all terms.
  Eigen::VectorXd unit_;
  Eigen::VectorXd drawn_;
  Eigen::VectorXd noise_;
  Eigen::VectorXd outputs_;
};

/// Tells whether the map, if any, rules a state out.
class MapTest {
 public:
  explicit MapTest(const SystemDefinition& system) : raster_(system.raster) {
    if (system.map) program_.emplace(*system.graph, std::span(&*system.map, 1));
    if (raster_) program_.emplace(*system.graph, raster_->coordinates);
    if (program_) program_->set_values(system.initial_values.data(), results_);
  }

  bool allows(const Eigen::VectorXd& x) {
    if (!program_) return true;
    program_->set_state(x.data(), results_);
    if (!raster_) return results_[0] > 0;
    const auto cell = [&](int axis) {
      return std::floor((results_[axis] - raster_->origin[axis]) / raster_->resolution[axis]);
    };
    const Eigen::MatrixXd& cells = raster_->cells;
    return cell(0) >= 0 && cell(0) < cells.rows() && cell(1) >= 0 && cell(1) < cells.cols() &&
           cells(static_cast<int>(cell(0)), static_cast<int>(cell(1))) > 0;
  }

 private:
  const std::optional<Raster>& raster_;
  std::optional<equations::ScalarProgram> program_;
  double results_[2] = {};
};

}  // namespace

struct Simulator::State {
  State(const System& simulated, const SimulateOptions& options)
      : system(simulated),
        engine(options.seed),
        prior(*system.definition().prior),
        transition(system.transition()),
        map(system.definition()),
        input_program(*system.definition().graph, system.definition().simulated_inputs),
        inputs(system.inputs().size()),
        values(system.initial_values()),
        x(Eigen::VectorXd::Zero(system.dimension())),
        columns(system.truth_columns()) {
    columns.insert(columns.begin(), system.time_column());
    for (const InputColumn& input : system.inputs()) columns.push_back(input.name);
    labels.resize(columns.size());
    for (const Landmarks& set : system.landmarks()) {
      columns.push_back(set.column);
      const bool text = std::ranges::any_of(set.numbers, [](double id) { return std::isnan(id); });
      labels.push_back(text ? set.ids : std::vector<std::string>{});
    }
    for (const Sensor& sensor : system.sensors()) {
      sensors.emplace_back(*sensor.relation);
      columns.insert(columns.end(), sensor.columns.begin(), sensor.columns.end());
    }
    labels.resize(columns.size());
    row.resize(std::ssize(columns));
  }

  /// Dividing by a whole rate gives 0.3 where multiplying by 0.1 does not.
  [[nodiscard]] double regular_time() const {
    const double rate = 1 / system.dt();
    const auto steps = static_cast<double>(regular_steps);
    return regular_start + (rate == std::round(rate) ? steps / rate : steps * system.dt());
  }

  void move(Sampler& sampler) {
    constexpr int most_tries = 100'000;
    for (int tries = 0; tries < most_tries; ++tries) {
      const Eigen::VectorXd& next = sampler.draw(values, x, engine);
      if (next.allFinite() && !map.allows(next)) continue;
      x = next;
      return;
    }
    throw InvalidArgument(fmt::format("the map ruled out {} draws of the state", most_tries));
  }

  void advance(double time) {
    if (std::isnan(time)) throw InvalidArgument("it has no time");
    const double start = values[time_value];
    const Steps steps = rows == 0 ? Steps{} : system.steps(time - start);
    if (rows == 0) move(prior);
    for (std::int64_t step = 1; step <= steps.count; ++step) {
      values[time_value] = step == steps.count ? time : start + static_cast<double>(step) * steps.dt;
      values[dt_value] = steps.dt;
      move(transition);
    }
    values[time_value] = time;
  }

  /// `given(i)` is the value of input i, or nothing.
  template <class Given>
  void fill_row(double time, const Given& given) {
    advance(time);
    double* cell = row.data();
    *cell++ = time;
    cell = std::copy(x.begin(), x.end(), cell);
    double* input_cell = std::exchange(cell, cell + inputs.size());
    for (const Landmarks& set : system.landmarks()) {
      const auto position = static_cast<int>(rows % std::ssize(set.ids));
      set.select(position, values.data());
      const double id = labels[cell - row.data()].empty() ? set.numbers[position] : position;
      *cell++ = id;
    }
    input_program.set_values(values.data(), inputs.data());
    input_program.set_state(x.data(), inputs.data());
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      const InputColumn& input = system.inputs()[i];
      const std::optional<double> value = given(i);
      if (!(value && std::isnan(*value) && input.control)) values[input.value] = value.value_or(inputs[i]);
      *input_cell++ = values[input.value];
    }
    for (Sampler& sensor : sensors) cell = std::ranges::copy(sensor.draw(values, x, engine), cell).out;

    const auto bad = std::find_if_not(row.begin(), row.end(), [](double v) { return std::isfinite(v); });
    if (bad == row.end()) return;
    throw InvalidArgument(fmt::format(
        "{} is {}: the system diverges, an equation left its domain, or a value is missing",
        io::quote(columns[bad - row.begin()]), std::isnan(*bad) ? "no number" : "infinite"));
  }

  template <class Given>
  const Eigen::RowVectorXd& next_row(double time, const Given& given) {
    try {
      fill_row(time, given);
    } catch (const InvalidArgument& error) {
      throw InvalidArgument(fmt::format("row {} of the simulation: {}", rows + 1, error.what()));
    }
    ++rows;
    return row;
  }

  System system;
  std::mt19937_64 engine;
  Sampler prior;
  Sampler transition;
  std::vector<Sampler> sensors;
  MapTest map;
  equations::ScalarProgram input_program;
  std::vector<double> inputs;
  Eigen::VectorXd values;
  Eigen::VectorXd x;
  std::vector<std::string> columns;
  std::vector<std::vector<std::string>> labels;
  Eigen::RowVectorXd row;
  std::int64_t rows = 0;
  /// Rows without a time of their own count from the last that had one.
  double regular_start = 0;
  std::int64_t regular_steps = 0;
};

Simulator::Simulator(const System& system, const SimulateOptions& options)
    : state_(std::make_unique<State>(system, options)) {}
Simulator::~Simulator() = default;

const std::vector<std::string>& Simulator::columns() const { return state_->columns; }
const std::vector<std::vector<std::string>>& Simulator::labels() const { return state_->labels; }

Eigen::MatrixXd Simulator::next(std::int64_t rows) {
  if (rows < 0) throw InvalidArgument(fmt::format("cannot simulate {} rows", rows));
  State& s = *state_;
  Eigen::MatrixXd table(rows, s.row.size());
  for (std::int64_t i = 0; i < rows; ++i, ++s.regular_steps) {
    table.row(i) = s.next_row(s.regular_time(), [](std::size_t) { return std::optional<double>(); });
  }
  return table;
}

Eigen::MatrixXd Simulator::next(const Table& given) {
  State& s = *state_;
  std::vector<std::string> names{s.system.time_column()};
  for (const InputColumn& input : s.system.inputs()) names.push_back(input.name);
  std::vector<std::optional<int>> positions;
  positions.reserve(names.size());
  for (const std::string& name : names) positions.push_back(find_column(given.columns, name, "the table"));
  if (std::ranges::count(positions, std::optional<int>()) == std::ssize(positions)) {
    throw InvalidArgument(fmt::format("the table has none of the columns {}", list_names(names)));
  }

  Eigen::MatrixXd table(given.values.rows(), s.row.size());
  for (std::int64_t i = 0; i < table.rows(); ++i, ++s.regular_steps) {
    if (positions[0]) {
      s.regular_start = given.values(i, *positions[0]);
      s.regular_steps = 0;
    }
    table.row(i) = s.next_row(s.regular_time(), [&](std::size_t input) {
      const std::optional<int>& position = positions[1 + input];
      return position ? std::optional(given.values(i, *position)) : std::nullopt;
    });
  }
  return table;
}

}  // namespace credent
