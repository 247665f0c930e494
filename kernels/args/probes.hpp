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

/// One set of probes for each of several distributions.
template <class T>
struct ProbeFields {
  /// Field f of probe l in set s is fields[s * set_stride + f * padded(count) + l]. Padding repeats
  /// a valid probe.
  const T* fields;
  /// In each set.
  int count;
  ProbeKind kind;
  /// Zero where all sets are the same.
  std::int64_t set_stride;
  /// Gaussian k meets the set `sets[k]`.
  const int* sets;
};

/// out[g · padded(probes.count) + l] = Σₖ weightₖ ∫ Nₖ ψₗ dx, over k from starts[g] up to
/// starts[g + 1]. The Gaussians have full covariances.
template <class T>
struct ProbeResponses {
  Gaussians<T> gaussians;
  ProbeFields<T> probes;
  const int* starts;
  int groups;
  T* out;
};

/// For each Gaussian k, Σₗ sharesₗ ∫ Nₖ ψₗ dx and its derivatives by the mean and the covariance:
/// `field_count` numbers. The matrix is the lower triangle of the symmetric gradient.
template <class T>
struct ProbeSlopes {
  Gaussians<T> gaussians;
  ProbeFields<T> probes;
  /// Those of set s start at s · padded(probes.count). Zero in the padding.
  const T* shares;
  double* out;
};

CREDENT_KERNEL_FAMILY(ProbeKernels, List<ProbeResponses<double>, ProbeSlopes<double>>);

}  // namespace credent::kernels
