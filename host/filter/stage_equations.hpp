#pragma once

// What each stage of the particle filter computes for one particle, as a graph: a draw from a
// relation, the log density of a measurement, or the logarithm of the map.

#include <Eigen/Core>
#include <vector>

#include "host/filter/definition.hpp"
#include "host/filter/equations/lane_program.hpp"
#include "host/mixture/term_set.hpp"

namespace credent {

/// The values of a stage's graph are the system's, then these. Those from `origin` on change at
/// every step.
struct StageValues {
  StageValues(const SystemDefinition& system, int outputs);

  /// For each output: 1 if it was measured, else 0.
  int present;
  int origin;
  int grain;
  /// Zero where it is missing.
  int measured;
  int end;
};

/// The terms of a mixture that has several outputs, any of which may be missing. They are the
/// first of a stage's constants.
class MarginalTable {
 public:
  /// The last dimensions of `joint` are `outputs`.
  MarginalTable(const GaussianMixture& joint, std::vector<int> outputs);

  [[nodiscard]] int size() const { return static_cast<int>(records_.size()); }
  /// `present` has a 1 or 0 for each output of the sensor. A missing one must be given as 0, and
  /// then adds nothing.
  void write(const double* present, float* target);

 private:
  GaussianMixture joint_;
  std::vector<int> outputs_;
  std::vector<double> present_;
  TermSet terms_;
  Eigen::VectorXd mean_;
  Eigen::MatrixXd covariance_;
  Eigen::VectorXf records_;
};

struct StageEquations {
  StageValues values;
  equations::Graph graph;
  /// The new states, or else one logarithm.
  std::vector<equations::Node> results;
  bool moves = false;
  /// `StageOutputs::log_peak`, if it is known.
  equations::Node log_peak = equations::no_node;

  std::vector<equations::LaneTable> tables;
  /// What the tables in `Space::tables` hold.
  std::vector<float> numbers;
  std::vector<MarginalTable> marginals;
};

/// For the prior or the transition.
[[nodiscard]] StageEquations draw_equations(const SystemDefinition& system,
                                            const Relation& relation);
/// Throws InvalidArgument for a sensor without noise, which has no density.
[[nodiscard]] StageEquations sensor_equations(const SystemDefinition& system, const Sensor& sensor);
[[nodiscard]] StageEquations map_equations(const SystemDefinition& system);

}  // namespace credent
