#pragma once

#include <algorithm>

namespace credent {

/// Searches for a count that meets an error bound while one fewer does not. It doubles from `least`
/// and then bisects, so it tries no count above twice the answer.
class FewestSearch {
 public:
  /// `enough`, which is no less than `least`, is known to meet the bound.
  FewestSearch(int least, int enough) : too_few_(least - 1), enough_(enough), next_(least) {}

  [[nodiscard]] bool done() const { return too_few_ + 1 == enough_; }
  /// The count to try.
  [[nodiscard]] int next() const { return next_; }
  /// The fewest so far that meet the bound.
  [[nodiscard]] int enough() const { return enough_; }

  void record(bool next_meets_bound) {
    (next_meets_bound ? enough_ : too_few_) = next_;
    next_ = too_few_ + std::min(too_few_, (enough_ - too_few_) / 2);
  }

 private:
  int too_few_;
  int enough_;
  int next_;
};

}  // namespace credent
