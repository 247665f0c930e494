#pragma once

// Puts rows with time stamps on slices.

#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "host/intent/online/row_cells.hpp"

namespace credent::online {

/// The newest slice, as far as its rows have arrived.
struct OpenSlice {
  /// The time of the first row; NaN before it.
  double origin = std::numeric_limits<double>::quiet_NaN();
  /// In slices since then, and since the slice before.
  double position = 0;
  double gap = 1;
  std::vector<double> row;
  /// For each classifier, the end of its last batch.
  std::vector<double> covered;
  std::int64_t replaced = 0;
};

class SliceJoiner {
 public:
  explicit SliceJoiner(const Network& network);

  [[nodiscard]] OpenSlice start() const;
  [[nodiscard]] double slices_in(double seconds) const;
  /// Whether joining would change nothing: each row is the slice after the row before it.
  [[nodiscard]] bool leaves_alone(std::span<const double> times) const;

  /// For rows in the order of their times. Returns whether this one starts a slice.
  bool add(OpenSlice& slice, double time, std::span<const double> row,
           std::span<const double> window_starts) const;

 private:
  bool move_to(OpenSlice& slice, double time) const;
  /// Multiplies the slice's likelihood by the batch's, raised to the share of it that is new.
  void add_batch(OpenSlice& slice, std::size_t number, std::span<const double> row, double start,
                 double end) const;

  Network network_;
  RowCells cells_;
  double step_;
  bool continuous_;
};

}  // namespace credent::online
