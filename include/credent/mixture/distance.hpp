#pragma once

#include <cstdint>
#include <optional>
#include <variant>

#include "credent/kernels/context.hpp"
#include "credent/mixture/gaussian_mixture.hpp"
#include "credent/mixture/point_set.hpp"
#include "credent/mixture/probe_options.hpp"
#include "credent/mixture/weak_options.hpp"

namespace credent {

using Distribution = std::variant<GaussianMixture, PointSet>;

enum class Metric {
  /// Modified Cramér-von Mises distance, ∫₀ᴮ b¹⁻ᵈ ∫ (F(m, b) − G(m, b))² dm db, between the
  /// localised cumulative distributions under the kernel exp(−|x − m|² / 2b²). Takes point sets
  /// too.
  lcd,
  /// ∫ (f − g)² dx, in closed form.
  isd,
  /// Kullback-Leibler divergence ∫ f ln(f / g) dx, in nats.
  kl,
  /// Total variation ½ ∫ |f − g| dx, from 0 to 1.
  tv,
  /// The weak distance of weak_distance.hpp. Takes point sets too.
  wsd
};

struct DistanceOptions {
  Metric metric = Metric::lcd;
  /// Widest kernel of `lcd`, in the data's units; by default ten times the sum of the distance
  /// between the means and the larger root mean square spread. A small value is blind to how far
  /// apart two distant masses lie.
  std::optional<double> b_max;
  /// Draws for `kl` and `tv` where they have no closed form or quadrature. The standard error falls
  /// with the square root.
  std::int64_t samples = 1'000'000;
  std::uint64_t seed = 0;
  /// The blur and window of `wsd`.
  WeakOptions weak;
  /// With these, `wsd` is a sum over discrete probes; see probes.hpp.
  std::optional<ProbeOptions> probes;
};

struct DistanceResult {
  double distance = 0;
  /// From 0 for equal arguments to 1: sqrt(distance / (⟨f,f⟩ + ⟨g,g⟩)) for `lcd`, `isd` and
  /// `wsd`, sqrt(1 − exp(−distance)) for `kl`, which bounds the total variation, and `tv` itself.
  double normalised = 0;
  /// Of a Monte Carlo estimate; otherwise 0.
  double standard_error = 0;
  /// The widest kernel that `lcd` used.
  std::optional<double> b_max;
  /// The blur and window that `wsd` used.
  WeakOptions weak;
};

/// Throws InvalidArgument when the dimensions differ.
void check_same_dimension(const Distribution& f, const Distribution& g);

/// Throws InvalidArgument when the dimensions differ, for a point set under a metric that needs a
/// density, or when `kl` or `tv` would have to integrate a component that float64 cannot resolve.
[[nodiscard]] DistanceResult distance(Context& context, const Distribution& f,
                                      const Distribution& g, const DistanceOptions& options = {});

}  // namespace credent
