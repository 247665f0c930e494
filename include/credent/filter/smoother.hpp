#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "credent/filter/filter.hpp"

namespace credent {

/// A Kalman, extended or unscented filter that remembers each prediction, so that later
/// measurements can improve earlier estimates. Its memory grows by under 1 KB a step for four
/// states. Clones share their common past.
class Smoother : public Filter {
 public:
  /// Calls of `predict` so far.
  [[nodiscard]] virtual std::int64_t predictions() const = 0;
  /// The Rauch-Tung-Striebel estimates given all measurements so far. Entry k is the state after k
  /// predictions, so the last is `estimate()`. Filtering can go on afterwards.
  [[nodiscard]] virtual std::vector<Estimate> smooth() const = 0;
};

/// `automatic` is `kalman` where that can run, and otherwise `ukf`. Throws InvalidArgument for an
/// option out of range, for `mixture` and `particle`, and for `kalman` on a nonlinear system.
[[nodiscard]] std::unique_ptr<Smoother> make_smoother(const System& system,
                                                      const FilterOptions& options = {});

}  // namespace credent
