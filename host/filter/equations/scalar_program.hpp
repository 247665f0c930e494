#pragma once

#include <memory>
#include <span>
#include <vector>

#include "host/filter/program.hpp"

namespace credent::equations {

/// Computes some expressions, one point at a time and without allocating. Copies share the code and
/// have registers of their own. T is double, or long double for sums and products with more digits.
template <class T>
class BasicScalarProgram {
 public:
  BasicScalarProgram(const Graph& graph, std::span<const Node> roots);

  /// Runs all that does not depend on the state, and writes those of the results.
  void set_values(const double* values, T* results);
  /// The same for `results` that hold those of an earlier call, whose constants stay.
  void change_values(const double* values, T* results);
  /// Runs the rest, and writes the other results.
  void set_state(const double* state, T* results);

  /// Readies `set_states` for that many points.
  void reserve_points(int points);
  /// `set_state` at many points, in vector registers and for T = double. They are the rows of
  /// matrices by columns, and a multiple of `vectors::most_lanes`. Writes all results.
  void set_states(const double* states, int points, double* results);

 private:
  struct Code;
  std::shared_ptr<const Code> code_;
  std::vector<T> registers_;
  /// For `set_states`: `width_` numbers for each register.
  std::vector<double> lanes_;
  int width_ = 0;
  bool lanes_current_ = false;
};

using ScalarProgram = BasicScalarProgram<double>;

/// Remembers the values that some expressions read, to tell when they change.
class ValueWatch {
 public:
  ValueWatch(const Graph& graph, std::span<const Node> roots)
      : used_(graph.leaves(Op::value, roots)), values_(used_.empty() ? 0 : used_.back() + 1) {}

  /// True at the first call too.
  bool changed(const double* values) {
    bool changed = !started_;
    started_ = true;
    for (const int i : used_) {
      changed |= values_[i] != values[i];
      values_[i] = values[i];
    }
    return changed;
  }

  /// Their positions, ascending.
  [[nodiscard]] const std::vector<int>& used() const { return used_; }
  [[nodiscard]] const double* values() const { return values_.data(); }

 private:
  std::vector<int> used_;
  std::vector<double> values_;
  bool started_ = false;
};

}  // namespace credent::equations
