#pragma once

#include "credent/mixture/gaussian_mixture.hpp"
#include "host/learn/gaussian_process.hpp"

namespace credent {

/// At most `most` tangents to a process of one input, over its scaled input and its outputs. They
/// lie between the points too, as close as the curvature demands, and their noise includes the
/// process's own doubt.
[[nodiscard]] GaussianMixture curve_tangents(const GaussianProcess& process, int most);

}  // namespace credent
