#pragma once

#include <Eigen/Core>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "credent/filter/system.hpp"
#include "credent/io/input_file.hpp"
#include "credent/io/table.hpp"

namespace credent {

struct SimulateOptions {
  std::uint64_t seed = 0;
};

/// Draws a run of a system as the table that a filter reads: the time, the true states, the
/// controls and other columns, a landmark of each set, and a reading of every sensor. Landmarks
/// take turns. A state that the map rules out is drawn again.
class Simulator {
 public:
  explicit Simulator(const System& system, const SimulateOptions& options = {});
  ~Simulator();

  [[nodiscard]] const std::vector<std::string>& columns() const;
  /// For each column, the texts that its numbers stand for. Only those of landmarks with ids that
  /// are not all numbers have any.
  [[nodiscard]] const std::vector<std::vector<std::string>>& labels() const;

  /// The next rows, `dt()` apart. Throws InvalidArgument, naming row and column, when a value is
  /// not finite, and when the map leaves no way on.
  [[nodiscard]] Eigen::MatrixXd next(std::int64_t rows);

  /// One row for each of `given`, whose time, controls, other columns and landmarks replace the
  /// simulated ones. NaN holds a control, and otherwise makes NaN of the readings that need the
  /// cell. Also throws if it has none of them, a time that goes back, or an unknown landmark.
  [[nodiscard]] Eigen::MatrixXd next(const Table& given);

  /// The same for the rows of a file or a pipe, which `take` gets in pieces. Returns what the user
  /// should know of how it was read.
  [[nodiscard]] std::vector<std::string> follow(
      Executor& executor, InputFile& file, const TextFormat& format,
      const std::function<void(const Eigen::MatrixXd&)>& take);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace credent
