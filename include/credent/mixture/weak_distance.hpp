#pragma once

// The weak distance between distributions of Gaussians or point masses, in closed form:
//
//   d(f, g) = ∫ (N(μ; ω, W) ∫ (f(x) − g(x)) N(μ; x, E) dx)² dμ

#include <span>
#include <vector>

#include "credent/kernels/context.hpp"
#include "credent/mixture/components.hpp"
#include "credent/mixture/distance.hpp"
#include "credent/mixture/weak_options.hpp"

namespace credent {

struct WeakDistance {
  double distance = 0;
  /// sqrt(d(f, g) / (d(f, 0) + d(0, g))), from 0 to 1.
  double normalised = 0;
  /// The blur and window that were used, at full size.
  WeakOptions options;
  /// Of `distance` by the parameters of g, at that blur and window; empty unless asked for.
  Components gradient;
};

enum class WithGradient { no, yes };

/// What `options` leaves open is chosen from the even blend of f and g. Throws InvalidArgument
/// when the dimensions differ, for options that do not fit, and for point masses without blur.
[[nodiscard]] WeakDistance weak_distance(Context& context, const Distribution& f,
                                         const Distribution& g, const WeakOptions& options = {},
                                         WithGradient gradient = WithGradient::no);

/// The same for each pair f[i], g[i], in one launch. All have one dimension, and any sizes.
[[nodiscard]] std::vector<WeakDistance> weak_distances(Context& context,
                                                       std::span<const Distribution> f,
                                                       std::span<const Distribution> g,
                                                       const WeakOptions& options = {},
                                                       WithGradient gradient = WithGradient::no);

}  // namespace credent
