#pragma once

#include <algorithm>
#include <array>

namespace credent::boxes {

/// A box by its edges.
struct Edges {
  double left = 0;
  double top = 0;
  double right = 0;
  double bottom = 0;

  /// From left, top, width and height.
  template <class Four>
  [[nodiscard]] static Edges from_corner(const Four& box) {
    return {box[0], box[1], box[0] + box[2], box[1] + box[3]};
  }
  /// From the centre, width and height.
  template <class Four>
  [[nodiscard]] static Edges from_centre(const Four& box) {
    return {box[0] - box[2] / 2, box[1] - box[3] / 2, box[0] + box[2] / 2, box[1] + box[3] / 2};
  }

  /// As a `BoxIndex` takes it.
  [[nodiscard]] std::array<double, 4> corners() const { return {left, top, right, bottom}; }
  /// 0 for a box that is inside out.
  [[nodiscard]] double area() const {
    return std::max(right - left, 0.0) * std::max(bottom - top, 0.0);
  }
  [[nodiscard]] Edges within(const Edges& other) const {
    return {std::max(left, other.left), std::max(top, other.top), std::min(right, other.right),
            std::min(bottom, other.bottom)};
  }
  [[nodiscard]] Edges around(const Edges& other) const {
    return {std::min(left, other.left), std::min(top, other.top), std::max(right, other.right),
            std::max(bottom, other.bottom)};
  }
};

/// The share of `box` that lies in `other`.
[[nodiscard]] inline double share_within(const Edges& box, const Edges& other) {
  const double both = box.within(other).area();
  return both > 0 ? both / box.area() : 0;
}

[[nodiscard]] inline double intersection_over_union(const Edges& a, const Edges& b) {
  const double both = a.within(b).area();
  return both > 0 ? both / (a.area() + b.area() - both) : 0;
}

}  // namespace credent::boxes
