#pragma once

// The weak distance over a discrete set of probe functions ψ (Belkin 2015, eq. 2.31):
//
//   d(f, g) = Σₗ (∫ (f(x) − g(x)) ψₗ(x) dx)²

#include <Eigen/Core>
#include <span>
#include <vector>

#include "credent/mixture/probe_options.hpp"
#include "credent/mixture/weak_distance.hpp"

namespace credent {

/// The cells of a histogram, given the rising edges of each dimension. The last varies fastest.
[[nodiscard]] BoxProbes cell_probes(const std::vector<Eigen::VectorXd>& edges);
/// Everything below each row of `corners`, which compares cumulative distributions there.
[[nodiscard]] BoxProbes segment_probes(const Eigen::MatrixXd& corners);
/// A box around each row of `centres`, with one half width per dimension.
[[nodiscard]] BoxProbes window_probes(const Eigen::MatrixXd& centres,
                                      const Eigen::VectorXd& half_widths);
/// Every monomial from degree 0 to `degree`.
[[nodiscard]] PolynomialProbes moment_probes(int degree, const Eigen::VectorXd& centre,
                                             const Eigen::VectorXd& scale);

/// Probes of one family, placed where `distributions` have their mass. What `weak` leaves open is
/// chosen from their even blend. Throws InvalidArgument for options that do not fit.
[[nodiscard]] Probes place_probes(Context& context, const std::vector<Distribution>& distributions,
                                  const ProbeOptions& options = {}, const WeakOptions& weak = {});

/// ∫ f ψₗ dx for each probe. Throws InvalidArgument, naming the probe, for one that is not valid,
/// and for differing dimensions or more than `max_probes`.
[[nodiscard]] Eigen::VectorXd responses(Context& context, const Distribution& f,
                                        const Probes& probes);

/// As `weak_distance`, whose result has no `options` here.
[[nodiscard]] WeakDistance probe_distance(Context& context, const Distribution& f,
                                          const Distribution& g, const Probes& probes,
                                          WithGradient gradient = WithGradient::no);

/// The same for each pair f[i], g[i], in the launches of one. All have one dimension, and any
/// sizes.
[[nodiscard]] std::vector<WeakDistance> probe_distances(Context& context,
                                                        std::span<const Distribution> f,
                                                        std::span<const Distribution> g,
                                                        const Probes& probes,
                                                        WithGradient gradient = WithGradient::no);

}  // namespace credent
