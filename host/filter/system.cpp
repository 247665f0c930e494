#include "credent/filter/system.hpp"

#include <fmt/format.h>
#include <strings.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "credent/core/error.hpp"
#include "host/filter/definition.hpp"
#include "host/io/cell.hpp"

namespace credent {

int Landmarks::find(std::string_view id) const {
  const auto found = std::find(ids.begin(), ids.end(), id);
  if (found != ids.end()) return static_cast<int>(found - ids.begin());
  double number = 0;
  if (io::read_cell(id, {}, number) == io::CellKind::number) return find(number);
  // As `write_csv_rows` guards an id that a spreadsheet would run.
  if (id.starts_with('\'') && io::needs_apostrophe(id.substr(1))) return find(id.substr(1));
  const auto same = [&](const std::string& known) {
    return known.size() == id.size() && strncasecmp(known.data(), id.data(), id.size()) == 0;
  };
  if (std::ranges::count_if(ids, same) != 1) return -1;
  return static_cast<int>(std::ranges::find_if(ids, same) - ids.begin());
}

int Landmarks::find(double id) const {
  const auto found = std::find(numbers.begin(), numbers.end(), id);
  return found == numbers.end() ? -1 : static_cast<int>(found - numbers.begin());
}

void Landmarks::select(int position, double* values) const {
  values[first_value] = position;
  Eigen::RowVectorXd::Map(values + first_value + 1, table.cols()) = table.row(position);
}

System::System(std::shared_ptr<const SystemDefinition> definition)
    : definition_(std::move(definition)) {}

const std::vector<std::string>& System::states() const { return definition_->states; }
const std::vector<bool>& System::angles() const { return definition_->angles; }
const std::vector<std::string>& System::truth_columns() const { return definition_->truth_columns; }
const std::string& System::time_column() const { return definition_->time_column; }
double System::dt() const { return definition_->dt; }
const std::vector<InputColumn>& System::inputs() const { return definition_->inputs; }
const std::vector<Landmarks>& System::landmarks() const { return definition_->landmarks; }
const std::vector<Sensor>& System::sensors() const { return definition_->sensors; }
const Eigen::VectorXd& System::initial_values() const { return definition_->initial_values; }
const Eigen::VectorXd& System::prior_mean() const { return definition_->prior_mean; }
const Eigen::MatrixXd& System::prior_factor() const { return definition_->prior_factor; }
const GaussianMixture& System::prior() const { return *definition_->prior_mixture; }
bool System::has_map() const { return definition_->map || definition_->raster; }
const Relation& System::transition() const { return *definition_->transition; }

Steps System::steps(double elapsed) const {
  constexpr double most_steps = 1e8;
  const SystemDefinition& system = *definition_;
  if (!(elapsed >= 0) || std::isinf(elapsed)) {
    throw InvalidArgument(fmt::format("cannot predict over a time of {}", elapsed));
  }
  if (elapsed == 0) return {0, system.dt};
  if (system.continuous ? elapsed <= system.max_dt : elapsed == system.dt) return {1, elapsed};

  const double ratio = elapsed / (system.continuous ? system.max_dt : system.dt);
  if (ratio > most_steps) {
    throw InvalidArgument(
        fmt::format("a gap of {} takes {:.3g} steps, and the limit is {:g}; check the unit of time",
                    elapsed, ratio, most_steps));
  }
  if (system.continuous) {
    // The allowance keeps the rounding of time stamps from adding a step.
    const double count = std::ceil(ratio - 1e-4);
    return {static_cast<std::int64_t>(count), elapsed / count};
  }
  const double count = std::round(ratio);
  if (std::abs(ratio - count) > 0.1) {
    throw InvalidArgument(fmt::format(
        "a time of {:g} has passed, but the transition takes whole steps of dt = {}; set dt in the "
        "system file, or write the transition in terms of dt",
        elapsed, system.dt));
  }
  return {static_cast<std::int64_t>(count), system.dt};
}

}  // namespace credent
