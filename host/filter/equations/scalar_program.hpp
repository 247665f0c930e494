#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "host/filter/program.hpp"

namespace credent::equations {

/// Computes some expressions in float64, one point at a time and without allocating. Copies share
/// the code and have registers of their own.
class ScalarProgram {
 public:
  ScalarProgram(const Graph& graph, std::span<const Node> roots);

  /// Runs all that does not depend on the state, and writes those of the results.
  void set_values(const double* values, double* results);
  /// Runs the rest, and writes the other results.
  void set_state(const double* state, double* results);

 private:
  struct Code;
  std::shared_ptr<const Code> code_;
  std::vector<double> registers_;
};

}  // namespace credent::equations
