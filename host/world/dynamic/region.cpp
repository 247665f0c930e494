#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "credent/core/error.hpp"
#include "host/world/dynamic/region_json.hpp"

namespace credent {
namespace {

int region_dimension(const SceneRegion::Point& a, const SceneRegion::Point& b) {
  if (a.size() < 1 || a.size() > 3 || a.size() != b.size()) {
    throw InvalidArgument("a region's points need the same one to three coordinates");
  }
  if (!(a.cwiseAbs().array() <= 1e30).all() || !(b.cwiseAbs().array() <= 1e30).all()) {
    throw InvalidArgument("a region's coordinates must be finite, and at most 1e30 in size");
  }
  return static_cast<int>(a.size());
}

double share_below(double depth, double deviation) {
  return 0.5 * std::erfc(-depth / (std::numbers::sqrt2 * std::max(deviation, 1e-300)));
}

}  // namespace

SceneRegion SceneRegion::box(const Point& min, const Point& max) {
  SceneRegion region;
  region.dimension_ = region_dimension(min, max);
  if ((min.array() >= max.array()).any()) {
    throw InvalidArgument("a box needs \"min\" below \"max\" on every axis");
  }
  region.lower_.head(min.size()) = min;
  region.upper_.head(max.size()) = max;
  return region;
}

SceneRegion SceneRegion::sphere(const Point& centre, double radius) {
  if (!(radius > 0 && radius <= 1e30)) throw InvalidArgument("a radius or range must be positive");
  SceneRegion region;
  region.shape_ = Shape::sphere;
  const int n = region.dimension_ = region_dimension(centre, centre);
  region.centre_.head(n) = centre;
  region.radius_ = radius;
  region.lower_.head(n) = centre.array() - radius;
  region.upper_.head(n) = centre.array() + radius;
  return region;
}

SceneRegion SceneRegion::polygon(std::vector<Eigen::Vector2d> corners, double bottom, double top) {
  if (corners.size() < 3 || corners.size() > max_corners) {
    throw InvalidArgument(fmt::format("a polygon has 3 to {} corners", max_corners));
  }
  Eigen::Vector3d min(1e30, 1e30, bottom);
  Eigen::Vector3d max(-1e30, -1e30, top);
  for (const Eigen::Vector2d& corner : corners) {
    region_dimension(corner, corner);
    min.head<2>() = min.head<2>().cwiseMin(corner);
    max.head<2>() = max.head<2>().cwiseMax(corner);
  }
  if (!(min.array() < max.array()).all()) throw InvalidArgument("the polygon has no inside");
  SceneRegion region = box(min, max);
  region.shape_ = Shape::polygon;
  region.corners_ = std::move(corners);
  return region;
}

SceneRegion SceneRegion::cone(const Point& origin, const Point& direction, double angle,
                              double range) {
  const int n = region_dimension(origin, direction);
  if (!(direction.norm() > 0)) throw InvalidArgument("a cone's direction cannot be zero");
  if (!(angle > 0 && angle <= 6.3)) {
    throw InvalidArgument("a cone's angle is in radians, above 0 and at most 2 pi");
  }
  SceneRegion region = sphere(origin, range);
  region.shape_ = Shape::cone;
  region.direction_.head(n) = direction.normalized();
  region.half_angle_ = angle / 2;
  return region;
}

double SceneRegion::polygon_depth(const Eigen::Vector2d& point) const {
  bool inside = false;
  double nearest = 1e300;
  Eigen::Vector2d from = corners_.back() - point;
  for (const Eigen::Vector2d& corner : corners_) {
    const Eigen::Vector2d to = corner - point;
    const Eigen::Vector2d side = to - from;
    const double along = -from.dot(side) / std::max(side.squaredNorm(), 1e-300);
    nearest = std::min(nearest, (from + std::clamp(along, 0.0, 1.0) * side).squaredNorm());
    if ((from.y() > 0) != (to.y() > 0) && from.x() - from.y() * side.x() / side.y() > 0) {
      inside = !inside;
    }
    from = to;
  }
  return inside ? std::sqrt(nearest) : -std::sqrt(nearest);
}

double SceneRegion::depth(const Eigen::Vector3d& point, int dimension) const {
  const int n = std::min(dimension, dimension_);
  if (shape_ == Shape::box || shape_ == Shape::polygon) {
    const double in_box = (point - lower_).cwiseMin(upper_ - point).head(n).minCoeff();
    return shape_ == Shape::box ? in_box : std::min(in_box, polygon_depth(point.head<2>()));
  }
  const double distance = (point - centre_).head(n).norm();
  if (shape_ == Shape::sphere || half_angle_ > 3.14 || distance == 0) return radius_ - distance;
  const double along = (point - centre_).head(n).dot(direction_.head(n));
  const double spare = half_angle_ - std::acos(std::clamp(along / distance, -1.0, 1.0));
  const double right_angle = std::numbers::pi / 2;
  return std::min(radius_ - distance,
                  distance * std::sin(std::clamp(spare, -right_angle, right_angle)));
}

double SceneRegion::share(const Eigen::Vector3d& point, double deviation, int dimension) const {
  const double inside = depth(point, dimension);
  if (std::abs(inside) > 6 * deviation) return inside > 0 ? 1 : 0;
  double in_box = 1;
  for (int i = 0; i < std::min(dimension, dimension_); ++i) {
    in_box *=
        share_below(upper_[i] - point[i], deviation) - share_below(lower_[i] - point[i], deviation);
  }
  return std::min(in_box, share_below(inside, deviation));
}

SceneRegion parse_region(std::string_view json) {
  JsonParser parser;
  return dynamic::read_region(parser.parse(json));
}

namespace dynamic {

Eigen::VectorXd read_point(const JsonValue& value) {
  const std::span<const JsonValue> items = value.as_array();
  if (items.empty() || items.size() > 3) value.fail("expected one to three coordinates");
  Eigen::VectorXd point(items.size());
  std::ranges::transform(items, point.begin(), &JsonValue::as_number);
  return point;
}

SceneRegion read_region(const JsonValue& value) {
  if (value.find("min") != nullptr) {
    value.expect_keys({"min", "max"});
    return SceneRegion::box(read_point(value.at("min")), read_point(value.at("max")));
  }
  if (value.find("radius") != nullptr) {
    const std::string_view centre = value.find("center") != nullptr ? "center" : "centre";
    value.expect_keys({centre, "radius"});
    return SceneRegion::sphere(read_point(value.at(centre)), value.at("radius").as_number());
  }
  if (value.find("origin") != nullptr) {
    value.expect_keys({"origin", "direction", "angle", "range"});
    return SceneRegion::cone(read_point(value.at("origin")), read_point(value.at("direction")),
                             value.at("angle").as_number(), value.at("range").as_number());
  }
  if (value.find("polygon") == nullptr) {
    value.fail(
        "a region is an object with min and max, centre and radius, polygon, or origin, "
        "direction, angle and range");
  }
  value.expect_keys({"polygon", "height"});
  const auto pair = [](const JsonValue& numbers) -> Eigen::Vector2d {
    if (numbers.as_array().size() != 2) numbers.fail("expected two numbers");
    return read_point(numbers);
  };
  std::vector<Eigen::Vector2d> corners;
  for (const JsonValue& corner : value.at("polygon").as_array()) corners.push_back(pair(corner));
  const JsonValue* height = value.find("height");
  if (height == nullptr) return SceneRegion::polygon(std::move(corners));
  return SceneRegion::polygon(std::move(corners), pair(*height).x(), pair(*height).y());
}

}  // namespace dynamic
}  // namespace credent
