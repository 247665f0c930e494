#pragma once

#include <optional>
#include <vector>

#include "host/filter/equations/lane_program.hpp"
#include "host/filter/equations/scalar_program.hpp"
#include "host/filter/particle_model.hpp"
#include "host/filter/stage_equations.hpp"

namespace credent {

/// A stage's equations, divided between the host and the particles. It knows no device, and
/// `prepare` serves one thread at a time.
class StageProgram {
 public:
  explicit StageProgram(StageEquations stage);

  [[nodiscard]] kernels::LaneCode code() const { return lanes_->code(); }
  /// What `ProgramData::tables` must hold.
  [[nodiscard]] const std::vector<float>& tables() const { return tables_; }
  /// How many float32 numbers `prepare` writes.
  [[nodiscard]] std::size_t constants() const { return first_scalar_ + lanes_->constants().size(); }

  void prepare(const StageInputs& inputs, StageOutputs& outputs);

 private:
  StageValues layout_;
  std::vector<float> tables_;
  std::vector<MarginalTable> marginals_;
  int first_scalar_ = 0;
  std::optional<equations::LaneProgram> lanes_;

  /// The host's programs take all that changes at every step as their state.
  std::vector<double> values_;
  std::optional<equations::ValueWatch> watch_;
  std::optional<equations::ScalarProgram> scalar_program_;
  std::optional<equations::BasicScalarProgram<long double>> base_program_;
  /// The particles' constants, then the peak.
  std::vector<double> scalars_;
  std::vector<long double> bases_;
};

}  // namespace credent
