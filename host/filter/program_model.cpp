#include "host/filter/program_model.hpp"

#include <memory>
#include <mutex>
#include <optional>
#include <utility>

#include "host/filter/stage_program.hpp"
#include "kernels/device.hpp"

namespace credent {
namespace {

class ProgramStage final : public ParticleStage {
 public:
  ProgramStage(kernels::Device& device, StageEquations equations)
      : device_(device), program_(std::move(equations)) {
    if (!program_.tables().empty()) tables_.emplace(device, std::span(program_.tables()));
    run({});  // a GPU compiles now, before any recording
  }

  [[nodiscard]] std::size_t constant_bytes() const override {
    return program_.constants() * sizeof(float);
  }

  void prepare(const StageInputs& inputs, StageOutputs& outputs) const override {
    const std::lock_guard lock(mutex_);
    program_.prepare(inputs, outputs);
  }

  void run(const kernels::ParticlePass& pass) const override {
    device_.run(
        kernels::RunProgram<float>{program_.code(), {pass, tables_ ? tables_->data() : nullptr}});
  }

 private:
  kernels::Device& device_;
  mutable std::mutex mutex_;
  mutable StageProgram program_;
  std::optional<kernels::Buffer<float>> tables_;
};

}  // namespace

ParticleModel make_program_model(Context& context, const System& system) {
  const SystemDefinition& definition = system.definition();
  const auto stage = [&](StageEquations equations) {
    return std::make_shared<const ProgramStage>(context.device(), std::move(equations));
  };
  ParticleModel model{.dimension = system.dimension()};
  for (int j = 0; j < model.dimension; ++j) {
    if (system.angles()[j]) model.angles |= std::uint64_t{1} << j;
  }
  for (const Sensor& sensor : system.sensors()) {
    model.sensors.push_back(stage(sensor_equations(definition, sensor)));
  }
  model.prior = stage(draw_equations(definition, *definition.prior));
  model.transition = stage(draw_equations(definition, *definition.transition));
  if (system.has_map()) model.map = stage(map_equations(definition));
  return model;
}

}  // namespace credent
