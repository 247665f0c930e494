#pragma once

// Turns the truth of a stage into a frame of detections.

#include <string>

#include "host/world/json.hpp"
#include "host/world/kitchen/stage.hpp"

namespace credent::kitchen {

class Camera {
 public:
  /// `origin` is where the stage is in the kitchen.
  Camera(const KitchenSceneOptions& options, std::uint64_t number, Eigen::Vector3d origin)
      : options_(options), dice_(options.seed, 2 * number + 1), origin_(std::move(origin)) {}

  [[nodiscard]] const Eigen::Vector3d& origin() const { return origin_; }
  /// Appends a line of a log, and returns the number of its detections.
  int look(const Stage& stage, double time, std::string& log);

 private:
  void write_detection(JsonWriter& json, const KitchenThing& thing, Gaze gaze);

  KitchenSceneOptions options_;
  Dice dice_;
  Eigen::Vector3d origin_;
};

/// As an array, to a tenth of a millimetre.
void write_point(JsonWriter& json, const Eigen::Ref<const Eigen::VectorXd>& point);

}  // namespace credent::kitchen
