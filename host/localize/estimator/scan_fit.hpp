#pragma once

namespace credent {

/// How the returns of a scan fall on the map, seen from one pose.
struct ScanFit {
  /// Those that end at an obstacle, that went through a wall, and all others, which may have met a
  /// person or left the mapped area.
  int explained = 0;
  int through = 0;
  int others = 0;

  [[nodiscard]] int beams() const { return explained + through + others; }
  /// From 0 to 1, with the others counted as this much of a beam.
  [[nodiscard]] double share(double other = 0.5) const {
    return explained / (explained + through + other * others);
  }
};

}  // namespace credent
