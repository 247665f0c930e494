#pragma once

#include <Eigen/Core>
#include <cstdint>
#include <string_view>
#include <vector>

namespace credent {

/// A part of space. Coordinates that a region does not give are free, so that a box or a circle of
/// two coordinates reaches from floor to ceiling. In JSON and YAML it is one of
///
///     {"min": [0, 0], "max": [4, 3]}
///     {"centre": [1, 2], "radius": 0.5}
///     {"polygon": [[0, 0], [4, 0], [0, 3]], "height": [0, 2.5]}          height is optional
///     {"origin": [0, 0, 1.5], "direction": [1, 0, 0], "angle": 1.0, "range": 4}
///
/// The last is a sensor's cone, with its whole opening angle in radians.
class SceneRegion {
 public:
  static constexpr int max_corners = 256;
  using Point = Eigen::Ref<const Eigen::VectorXd>;

  /// Each throws InvalidArgument for sizes that do not match, or a region without an inside.
  [[nodiscard]] static SceneRegion box(const Point& min, const Point& max);
  [[nodiscard]] static SceneRegion sphere(const Point& centre, double radius);
  [[nodiscard]] static SceneRegion polygon(std::vector<Eigen::Vector2d> corners,
                                           double bottom = -1e30, double top = 1e30);
  [[nodiscard]] static SceneRegion cone(const Point& origin, const Point& direction, double angle,
                                        double range);

  /// How far a point of `dimension` coordinates is inside the border; negative outside.
  [[nodiscard]] double depth(const Eigen::Vector3d& point, int dimension) const;
  /// Roughly, the probability that a point with this deviation on each axis is inside.
  [[nodiscard]] double share(const Eigen::Vector3d& point, double deviation, int dimension) const;

  /// The corners of a box around it.
  [[nodiscard]] const Eigen::Vector3d& lower() const { return lower_; }
  [[nodiscard]] const Eigen::Vector3d& upper() const { return upper_; }
  /// The apex of a cone; otherwise null.
  [[nodiscard]] const Eigen::Vector3d* origin() const {
    return shape_ == Shape::cone ? &centre_ : nullptr;
  }

 private:
  enum class Shape : std::uint8_t { box, sphere, polygon, cone };

  SceneRegion() = default;
  [[nodiscard]] double polygon_depth(const Eigen::Vector2d& point) const;

  Shape shape_ = Shape::box;
  int dimension_ = 0;
  Eigen::Vector3d lower_ = Eigen::Vector3d::Constant(-1e30);
  Eigen::Vector3d upper_ = Eigen::Vector3d::Constant(1e30);
  Eigen::Vector3d centre_ = Eigen::Vector3d::Zero();
  Eigen::Vector3d direction_ = Eigen::Vector3d::Zero();
  double radius_ = 0;
  double half_angle_ = 0;
  std::vector<Eigen::Vector2d> corners_;
};

/// From JSON text. Throws InvalidArgument.
[[nodiscard]] SceneRegion parse_region(std::string_view json);

}  // namespace credent
