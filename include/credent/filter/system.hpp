#pragma once

#include <Eigen/Core>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "credent/mixture/gaussian_mixture.hpp"

namespace credent {

class Relation;
struct SystemDefinition;

inline constexpr int max_states = 64;
/// Columns of one sensor.
inline constexpr int max_sensor_outputs = 64;

/// Equations read the state and one flat array of values, which is the same for all particles:
/// the time, the step, the controls, the other columns, and the current landmark of each set.
inline constexpr int time_value = 0;
inline constexpr int dt_value = 1;

/// A column of the table that equations read.
struct InputColumn {
  std::string name;
  /// Its place among the values.
  int value = 0;
  /// A control holds until the next row that gives it. Any other column counts for its row only.
  bool control = false;
};

/// Known things, such as anchors, of which a row names one.
struct Landmarks {
  /// The column that holds the id.
  std::string column;
  std::vector<std::string> ids;
  std::vector<std::string> fields;
  /// One row per id, one column per field.
  Eigen::MatrixXd table;
  /// Where the landmark's position in `ids` goes among the values. Its fields follow.
  int first_value = 0;

  /// The position of an id, or -1. Ids that are numbers match by value: "7" is "7.0".
  [[nodiscard]] int find(std::string_view id) const;
  [[nodiscard]] int find(double id) const;
  /// Makes the landmark at `position` the current one.
  void select(int position, double* values) const;

  /// `ids` as numbers; NaN for text.
  std::vector<double> numbers;
};

struct Sensor {
  std::string name;
  /// The columns that it measures, in the order of its relation's outputs.
  std::vector<std::string> columns;
  /// Whether each of them is an angle in radians.
  std::vector<bool> angles;
  /// What a row must give beside the measurement: positions in `System::landmarks()`, and those in
  /// `System::inputs()` that are no controls.
  std::vector<int> landmarks;
  std::vector<int> inputs;
  std::shared_ptr<const Relation> relation;
};

/// How the transition covers a span of time: `count` steps of `dt` each.
struct Steps {
  std::int64_t count = 0;
  double dt = 0;
};

/// A state-space model: prior, transition and sensors. Immutable, and cheap to copy.
class System {
 public:
  explicit System(std::shared_ptr<const SystemDefinition> definition);

  /// The declared states, then one for each drifting bias.
  [[nodiscard]] const std::vector<std::string>& states() const;
  [[nodiscard]] int dimension() const { return static_cast<int>(states().size()); }
  /// Whether each state is an angle in radians.
  [[nodiscard]] const std::vector<bool>& angles() const;
  /// The column that holds each true state in a simulated table: the state's name, with "true_" in
  /// front where another column has that name.
  [[nodiscard]] const std::vector<std::string>& truth_columns() const;

  [[nodiscard]] const std::string& time_column() const;
  /// The time between rows of a table that has no time column. Its first row is at time 0.
  [[nodiscard]] double dt() const;
  /// No step for no time. A transition that mentions dt takes one step, or equal ones of at most
  /// the file's `max_dt`; any other takes whole steps of `dt()`. For each, the caller sets the
  /// value dt, and t to the time at the step's end. Throws InvalidArgument for negative time, for
  /// time that is over a tenth of a step from whole steps, or for more than 1e8 steps.
  [[nodiscard]] Steps steps(double elapsed) const;

  [[nodiscard]] const std::vector<InputColumn>& inputs() const;
  [[nodiscard]] const std::vector<Landmarks>& landmarks() const;
  [[nodiscard]] const std::vector<Sensor>& sensors() const;
  /// The values before the first row: time 0, `dt()`, the controls' initial values, else zeros.
  [[nodiscard]] const Eigen::VectorXd& initial_values() const;

  /// The state at the first row's time, before that row's measurement: its mean, and the lower
  /// Cholesky factor of its covariance, which may be singular.
  [[nodiscard]] const Eigen::VectorXd& prior_mean() const;
  [[nodiscard]] const Eigen::MatrixXd& prior_factor() const;
  /// The same as a mixture. A uniform or Student-t part becomes a normal one with its moments, and
  /// a deviation of zero becomes tiny.
  [[nodiscard]] const GaussianMixture& prior() const;
  /// Whether the file has a `map`, which only the particle filter obeys.
  [[nodiscard]] bool has_map() const;

  [[nodiscard]] const Relation& transition() const;
  [[nodiscard]] const SystemDefinition& definition() const { return *definition_; }

 private:
  std::shared_ptr<const SystemDefinition> definition_;
};

/// Values that replace those of a file's `parameters`.
using Parameters = std::map<std::string, double>;

/// Reads a system file; "-" is standard input. The files that it names are found from its folder.
/// Throws InvalidArgument with file, line, column and cause.
[[nodiscard]] System load_system(const std::string& path, const Parameters& overrides = {});

/// The same from text. `path` stands in messages and gives the folder.
[[nodiscard]] System parse_system(const std::string& text, const std::string& path = "system",
                                  const Parameters& overrides = {});

}  // namespace credent
