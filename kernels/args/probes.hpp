#pragma once

// The kernels that convolve Gaussians with probe functions ψ. A covariance of zero is a point mass.

#include <cstdint>

#include "kernels/args/common.hpp"

namespace credent::kernels {

/// The most factors that a polynomial probe has.
inline constexpr int probe_factors = 6;

enum class ProbeKind : std::uint8_t {
  /// exp(−½ (x − μ)ᵀ E⁻¹ (x − μ)). The fields are ½ ln det E, μ and the lower triangle of E.
  bell,
  /// 1 where lower ≤ x < upper, and 0 elsewhere. The fields are lower and upper, which may be
  /// infinite. The Gaussians count as axis-aligned.
  box,
  /// A product of `probe_factors` factors b + aᵀx. The fields are b and a of each in turn.
  polynomial
};

template <class T>
struct ProbeFields {
  /// Field f of probe l is fields[f * padded(count) + l]. Padding repeats a valid probe.
  const T* fields;
  int count;
  ProbeKind kind;
};

/// out[g · padded(probes.count) + l] = Σₖ weightₖ ∫ Nₖ ψₗ dx, over the g-th `group` of Gaussians,
/// which have full covariances.
template <class T>
struct ProbeResponses {
  Gaussians<T> gaussians;
  ProbeFields<T> probes;
  int group;
  T* out;
};

/// For each Gaussian k, Σₗ sharesₗ ∫ Nₖ ψₗ dx and its derivatives by the mean and the covariance:
/// `field_count` numbers. The matrix is the lower triangle of the symmetric gradient.
template <class T>
struct ProbeSlopes {
  Gaussians<T> gaussians;
  ProbeFields<T> probes;
  /// Zero in the padding.
  const T* shares;
  double* out;
};

CREDENT_KERNEL_FAMILY(ProbeKernels, List<ProbeResponses<double>, ProbeSlopes<double>>);

}  // namespace credent::kernels
