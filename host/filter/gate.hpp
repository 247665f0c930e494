#pragma once

#include <vector>

namespace credent {

/// The value that a χ² variable exceeds with probability `tail`, which lies in (0, 1).
[[nodiscard]] double chi_square_limit(double tail, int degrees);

/// How far a measurement may lie from its prediction.
class Gate {
 public:
  /// Admits everything.
  Gate() = default;
  /// Leaves out correct measurements of up to `most_entries` with probability `tail`. Throws
  /// InvalidArgument unless 0 ≤ `tail` < 1.
  Gate(double tail, int most_entries);

  /// Makes it serve at least that many entries.
  void extend(int most_entries);

  /// The largest squared Mahalanobis distance for one or more entries; infinite without a gate.
  [[nodiscard]] double limit(int entries) const;

 private:
  double tail_ = 0;
  std::vector<double> limits_;
};

}  // namespace credent
