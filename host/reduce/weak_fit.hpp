#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "host/mixture/weak_terms.hpp"
#include "host/reduce/descent.hpp"

namespace credent {

/// What the direct optimiser minimises for a target: WSD / WSD₀ + ISD / ISD₀, where ₀ marks the
/// value at the start. Without the second term, which points do not have, components would collapse
/// below the blur. The result is the best point at which neither distance is above its start, be it
/// plain or normalised.
class WeakFit {
 public:
  /// `target` and `parameters` are in the frame of `smoothing`.
  WeakFit(Components target, const Smoothing& smoothing, Parametrisation parameters,
          int iterations);

  /// Runs all fits to their end, with one launch per step for all. They have one dimension.
  static void run(Context& context, std::span<WeakFit* const> fits);

  /// Whether the result differs from the start.
  [[nodiscard]] bool improved() const { return improved_; }
  [[nodiscard]] const Parametrisation& result() const { return descent_.parameters(); }
  /// The normalised weak distance of the result, unless even the start could not be evaluated.
  [[nodiscard]] std::optional<double> error() const { return error_; }
  [[nodiscard]] const MinimiseSummary& summary() const { return descent_.minimiser().summary(); }

 private:
  void advance(WeakTerms& terms, std::int64_t index);

  Components target_;
  std::vector<Smoothing> smoothings_;
  Descent descent_;
  std::vector<SquaredGap> start_gaps_;
  Eigen::VectorXd best_;
  double best_value_;
  bool improved_ = false;
  std::optional<double> error_;
};

}  // namespace credent
