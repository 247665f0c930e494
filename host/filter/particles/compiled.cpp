// The particle filter on a C++ model.

#include <fmt/core.h>

#include <algorithm>
#include <memory>
#include <utility>

#include "credent/core/error.hpp"
#include "host/filter/particles/bootstrap.hpp"
#include "host/filter/step_checks.hpp"
#include "kernels/cuda/plugin_device.hpp"
#include "kernels/model/compiled_model.hpp"

namespace credent {
namespace {

class CompiledStage final : public ParticleStage {
 public:
  CompiledStage(Context& context, const CompiledModel& model, int stage)
      : model_(model),
        stage_(stage),
        gpu_(dynamic_cast<kernels::PluginDevice*>(&context.device())) {
    for (const CompiledModel::OnCpu* set = model.on_cpu; set->instruction_set != nullptr; ++set) {
      if (context.device_name() == set->instruction_set) on_cpu_ = set->run;
    }
    if (gpu_ != nullptr ? model.on_gpu == nullptr : on_cpu_ == nullptr) {
      throw DeviceError(fmt::format(
          "{} was not built for {}; build it with credent's CUDA plug-in, or use the CPU",
          model.name, context.device_name()));
    }
  }

  [[nodiscard]] std::size_t constant_bytes() const override {
    const int measured = stage_ < 0 ? 0 : model_.outputs[stage_];
    return sizeof(double) * (2 * model_.states + model_.values + measured);
  }

  void prepare(const StageInputs& inputs, StageOutputs& outputs) const override {
    auto* const constants = static_cast<double*>(outputs.constants);
    double* end = constants;
    for (const auto part : {inputs.origin, inputs.grain, inputs.values, inputs.measurement}) {
      end = std::copy(part.begin(), part.end(), end);
    }
    if (stage_ < map_stage) model_.advance(stage_, constants, outputs.origin.data());
    if (stage_ >= 0 && model_.log_peak != nullptr) {
      outputs.log_peak = model_.log_peak(stage_, inputs.values.data());
    }
  }

  void run(const kernels::ParticlePass& pass) const override {
    const ModelLaunch launch{stage_, pass};
    gpu_ != nullptr ? gpu_->run_external(model_.on_gpu, &launch) : on_cpu_(launch);
  }

 private:
  CompiledModel model_;
  int stage_;
  kernels::PluginDevice* gpu_;
  void (*on_cpu_)(const ModelLaunch&) = nullptr;
};

}  // namespace

ParticleModel make_compiled_model(Context& context, const CompiledModel& model) {
  const auto stage = [&](int number) {
    return std::make_shared<CompiledStage>(context, model, number);
  };
  ParticleModel stages{model.states, model.angles, stage(prior_stage), stage(transition_stage)};
  if (model.has_map) stages.map = stage(map_stage);
  for (int sensor = 0; sensor < model.sensors; ++sensor) stages.sensors.push_back(stage(sensor));
  return stages;
}

std::unique_ptr<ParticleFilter> make_particle_filter(Context& context, const CompiledModel& model,
                                                     std::span<const double> values,
                                                     const FilterOptions& options) {
  check_size("the array of values", values.size(), model.values);
  return make_bootstrap_filter(
      context,
      {make_compiled_model(context, model), values, {model.outputs, model.outputs + model.sensors}},
      options);
}

}  // namespace credent
