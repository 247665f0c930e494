#pragma once

// What relations, situations and intentions may know of a scene. Entities go by the ids of their
// representatives.

#include <Eigen/Core>
#include <cstdint>
#include <optional>
#include <string_view>

namespace credent {

/// Where an entity was when it was last observed, in metres. The third axis points up, and is zero
/// throughout in a scene of two dimensions.
struct Placement {
  /// Of that observation, in seconds.
  double time = 0;
  /// Of the entity's centre.
  Eigen::Vector3d position = Eigen::Vector3d::Zero();
  /// Of the position, along each axis.
  Eigen::Vector3d variance = Eigen::Vector3d::Zero();
  /// Zero if unknown.
  Eigen::Vector3d velocity = Eigen::Vector3d::Zero();
  /// The sides of the box around it, along the axes. Zero if unknown.
  Eigen::Vector3d size = Eigen::Vector3d::Zero();
};

/// A scene, read-only. For an entity that it does not contain, every answer is false, empty or 0.
class SceneView {
 public:
  virtual ~SceneView() = default;

  /// Whether the entity is believed to exist: confirmed, and not deleted or merged since.
  [[nodiscard]] virtual bool contains(std::int64_t id) const = 0;
  /// Empty without a position.
  [[nodiscard]] virtual std::optional<Placement> placement(std::int64_t id) const = 0;
  /// The probability that it is of this type, or of a more special one.
  [[nodiscard]] virtual double is_a(std::int64_t id, std::string_view type) const = 0;
  /// The probability of a value of a categorical attribute; 0 without the attribute.
  [[nodiscard]] virtual double probability_of(std::int64_t id, std::string_view attribute,
                                              std::string_view value) const = 0;
  /// The probability that number `index` of an attribute lies between `low` and `high`, which may
  /// be infinite; 0 without that number.
  [[nodiscard]] virtual double probability_between(std::int64_t id, std::string_view attribute,
                                                   int index, double low, double high) const = 0;
};

}  // namespace credent
