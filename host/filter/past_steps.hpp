#pragma once

#include <Eigen/Core>
#include <memory>
#include <span>

#include "host/filter/gaussian_steps.hpp"

namespace credent {

/// What a smoother remembers of its predictions. Copies share their common past, and successive
/// steps their matrices if those are the same.
class PastSteps {
 public:
  /// A prediction, and the belief that it started from.
  void add(const FactoredGaussian& filtered, const Linearisation& next);

  /// Entry k of `estimates`, which are one more than the steps, becomes the state after k of them.
  void smooth(const FactoredGaussian& last, std::span<Estimate> estimates) const;

 private:
  struct Stretch;
  /// Only a stretch that no copy shares grows.
  std::shared_ptr<Stretch> latest_;
};

}  // namespace credent
