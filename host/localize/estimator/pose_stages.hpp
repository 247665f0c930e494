#pragma once

#include <cstddef>
#include <cstdint>

#include "host/filter/particle_model.hpp"
#include "host/localize/estimator/returns.hpp"
#include "kernels/args/poses.hpp"
#include "kernels/device.hpp"

namespace credent {

/// One of the pose kernels as a stage of a pass, whose caller writes the constants.
template <class Kernel>
class PoseStage final : public ParticleStage {
 public:
  PoseStage(kernels::Device& device, const Kernel& kernel, std::size_t constant_bytes)
      : device_(device), kernel_(kernel), constant_bytes_(constant_bytes) {}

  [[nodiscard]] std::size_t constant_bytes() const override { return constant_bytes_; }
  void prepare(const StageInputs& /*inputs*/, StageOutputs& /*outputs*/) const override {}
  void run(const kernels::ParticlePass& pass) const override {
    Kernel kernel = kernel_;
    kernel.pass = pass;
    device_.run(kernel);
  }

 private:
  kernels::Device& device_;
  Kernel kernel_;
  std::size_t constant_bytes_;
};

/// A scan as a search first sees it.
struct Blur {
  /// How far a particle may be from the pose that it stands for, in cells and radians.
  double position;
  double heading;
  /// How many beams the scan weighs.
  double weight;
};

/// The map on the device, the stages that use it, and their constants for a scan.
class PoseStages {
 public:
  /// Returns that a blurred scan uses, and the look-ups that it takes in all.
  static constexpr int blurred_returns = 40;
  static constexpr int blurred_lookups = 64;

  /// Throws InvalidArgument if the tables would be too large.
  PoseStages(kernels::Device& device, const Grid& grid, const ErrorModel& errors,
             const LaserOptions& options);

  [[nodiscard]] const ParticleStage& scatter() const { return scatter_; }
  [[nodiscard]] const ParticleStage& drive() const { return drive_; }
  /// The chosen model, and the one for blurred scans. Their constants are equally long.
  [[nodiscard]] const ParticleStage& laser() const;
  [[nodiscard]] const ParticleStage& field() const { return field_; }

  void write(const Returns& returns, void* constants) const;
  void write(const Returns& returns, const Blur& blur, void* constants) const;

 private:
  /// In the order of the layers. Each blurred field is twice as wide as the last. A layer or a
  /// table for each band of ranges follows them.
  enum Layer { clearance, free_space, finest_blur, first_band = finest_blur + 4 };

  [[nodiscard]] std::uint32_t start_of(int layer) const;
  [[nodiscard]] std::vector<std::uint8_t> tables() const;

  const Grid& grid_;
  const ErrorModel& errors_;
  bool casts_rays_;
  double independent_beams_;
  kernels::Buffer<std::uint8_t> bytes_;
  kernels::Buffer<std::uint32_t> free_cells_;
  PoseStage<kernels::ScatterPoses<float>> scatter_;
  PoseStage<kernels::DrivePoses<float>> drive_;
  PoseStage<kernels::WeighByField<float>> field_;
  PoseStage<kernels::WeighByRays<float>> rays_;
};

}  // namespace credent
