#pragma once

#include <span>
#include <vector>

#include "credent/filter/filter.hpp"
#include "host/filter/linearise.hpp"

namespace credent {

/// Without the correlations if rounding has left the covariance indefinite.
void gaussian_of(const Estimate& estimate, FactoredGaussian& gaussian);

/// What a system's relations say on the host about particles, from their moments. Allocates
/// nothing.
class SystemObserver {
 public:
  SystemObserver(const System& system, const FilterOptions& options);

  /// Fills in residuals, deviations and their distance, and tells whether the gate shuts them out.
  [[nodiscard]] bool compare(int sensor, std::span<const double> measured, const double* values,
                             const Estimate& predicted, Innovation& innovation);

  /// The volume of the compared readings that the belief predicts, over that of the sensor's noise.
  [[nodiscard]] double sharpness(int sensor, const double* values, const double* state,
                                 const Innovation& innovation);

  /// Whether a learned model of that sensor, or of the transition for -1, is out of its range.
  [[nodiscard]] bool outside_training(int sensor, const double* values, const double* state);

 private:
  System system_;
  Gate gate_;
  Evaluator transition_;
  std::vector<Lineariser> sensors_;
  /// Apart from the linearisers' own, which must see each change of the values.
  std::vector<Evaluator> ranges_;
  FactoredGaussian belief_;
};

}  // namespace credent
