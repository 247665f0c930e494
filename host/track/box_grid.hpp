#pragma once

// Finds the boxes that overlap a given one, in constant time, among boxes that are small and lie
// evenly. `BoxTree` serves all others.

#include <array>
#include <cstdint>
#include <span>
#include <vector>

namespace credent {

/// A box is its lower corner followed by its upper corner. Cells divide the first three axes, and
/// hold the boxes whose lower corner lies in them.
class BoxGrid {
 public:
  /// False unless a cell is wider than the boxes, and holds few of them.
  [[nodiscard]] bool build(std::span<const double> boxes, int dimension);
  /// Appends the positions of those that overlap `box`.
  void find(const double* box, std::vector<std::int32_t>& found) const;

 private:
  struct Axis {
    double origin = 0;
    /// Of the widest box.
    double width = 0;
    double cells_per_unit = 0;
    int cells = 1;

    [[nodiscard]] int cell(double place) const;
  };

  [[nodiscard]] bool divide(std::span<const double> boxes);

  int dimension_ = 0;
  int divided_ = 0;
  std::array<Axis, 3> axes_;
  /// Where each cell's boxes start in `order_` and `sorted_`. The first axis counts fastest.
  std::vector<std::int32_t> starts_;
  std::vector<std::int32_t> order_;
  std::vector<double> sorted_;
  std::vector<std::int32_t> cell_of_;
};

}  // namespace credent
