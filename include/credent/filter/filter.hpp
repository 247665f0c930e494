#pragma once

#include <Eigen/Core>
#include <cstdint>
#include <memory>
#include <span>

#include "credent/filter/particle_options.hpp"
#include "credent/filter/system.hpp"
#include "credent/kernels/context.hpp"

namespace credent {

/// The mean and covariance of a belief. Angles have a circular mean in (−π, π].
struct Estimate {
  Eigen::VectorXd mean;
  Eigen::MatrixXd covariance;
};

enum class UpdateOutcome {
  used,
  /// Every entry of the measurement was missing.
  missing,
  /// It lay outside the gate, and the belief is unchanged.
  gated,
  /// No part of the belief could have produced it, and the belief is unchanged.
  unexplained
};

/// How one measurement compares with its prediction.
struct Innovation {
  UpdateOutcome outcome = UpdateOutcome::missing;
  /// ln p(measurement | earlier ones); 0 unless it was used.
  double log_likelihood = 0;
  /// Measured minus predicted, for each of the sensor's outputs: wrapped for angles, NaN if
  /// missing.
  Eigen::VectorXd residual;
  /// The predicted standard deviation of each residual.
  Eigen::VectorXd deviation;
  /// The squared Mahalanobis length of the residuals that are present.
  double squared_distance = 0;
};

/// A belief about a system's state, which starts as its prior. `values` always holds the system's
/// values for that step: time, elapsed time, controls, columns and the landmark's fields.
class Filter {
 public:
  virtual ~Filter() = default;

  /// Applies the transition once.
  virtual void predict(std::span<const double> values) = 0;
  /// Takes in one reading of the sensor with that index; NaN marks a missing entry. The result is
  /// valid until the next call. Throws InvalidArgument for an unknown sensor or a wrong size.
  virtual const Innovation& update(int sensor, std::span<const double> measured,
                                   std::span<const double> values) = 0;

  /// Valid until the next call.
  [[nodiscard]] virtual const Estimate& estimate() = 0;
  /// The belief's density at `state`, or for particles that of their `estimate`. An entry that is
  /// NaN is integrated out.
  [[nodiscard]] virtual double log_density(std::span<const double> state) = 0;
  /// The sum over all updates so far.
  [[nodiscard]] virtual double log_likelihood() const = 0;
  /// Steps at which the belief's mean lay outside the range that a learned model was trained on.
  [[nodiscard]] virtual std::int64_t steps_outside_training() const = 0;

  /// An independent copy, which goes on exactly as this one would, random numbers included.
  [[nodiscard]] virtual std::unique_ptr<Filter> clone() const = 0;
  /// Becomes such a copy of `other`, a relative by `clone`, reusing its own memory.
  virtual void assign(const Filter& other) = 0;
};

enum class FilterMethod { automatic, kalman, ekf, ukf, mixture, particle };

/// The unscented transform of n states: its points lie α √(n + κ) deviations from the mean.
struct SigmaPoints {
  /// From 1e-4 to 1. Small values follow the equations near the mean only, and lose digits.
  double alpha = 1;
  /// At least 0. How much curvature widens the result; 2 is right for a Gaussian belief.
  double beta = 2;
  /// At least 0.
  double kappa = 0;
};

inline constexpr int max_filter_components = 1024;

struct MixtureOptions {
  /// The most components that the belief keeps. More hold more modes, and a step takes between
  /// linear and quadratic time in them. An axis-aligned transition raises this to its own count.
  int components = 32;
  /// A component is split where treating it as one Gaussian would err by about this much in total
  /// variation. Less is slower, and 1 never splits.
  double tolerance = 0.02;
};

struct FilterOptions {
  /// `automatic` chooses by the system's equations and noise.
  FilterMethod method = FilterMethod::automatic;
  /// A measurement is left out when a correct one would lie further from its prediction with less
  /// than this probability. 0 keeps all; a gate resists outliers, but can lock out a lost filter.
  double gate = 0;
  std::uint64_t seed = 0;
  /// For `ukf`, and for each component of `mixture`.
  SigmaPoints sigma_points;
  /// For `particle`.
  ParticleOptions particles;
  /// For `mixture`.
  MixtureOptions mixture;
};

/// What `automatic` stands for. `smoothing` leaves only `kalman` and `ukf` to choose from.
[[nodiscard]] FilterMethod choose_method(const System& system, bool smoothing = false);

/// `context` must outlive the filter. Throws InvalidArgument for an option out of range, or a
/// method that cannot run this system.
[[nodiscard]] std::unique_ptr<Filter> make_filter(Context& context, const System& system,
                                                  const FilterOptions& options = {});

}  // namespace credent
