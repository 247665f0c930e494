#pragma once

// Components as the kernel `Overlaps` reads them. The right one of a pair takes up the window and
// both blurs, so the left one enters as it is and its gradient needs no chain rule:
//
//   ∫ N(μ; a, A + E) N(μ; b, B + E) N(μ; ω, V) dμ = N(b; ω, D + V) · N(a; y, A + S),
//   D = B + E,   y = b − D (D + V)⁻¹ (b − ω),   S = D (D + V)⁻¹ V + E.
//
// Powers of 2π are left out. Points must be in the `WeakFrame` that the smoothing comes from.

#include <cstdint>

#include "host/mixture/weak_frame.hpp"

namespace credent {

/// The numbers that either side takes, which is a whole number of blocks.
[[nodiscard]] std::int64_t record_size(const Components& components);

void write_left(const Components& components, double* out);

/// The overlaps will come out in units of exp(`log_unit`).
void write_right(const Components& components, const Smoothing& smoothing, double log_unit,
                 double* out);

/// Copies `count` right Gaussians into the form in which left points meet them.
void invert_right(int dimension, std::int64_t count, const double* records, double* out);

/// The logarithm of the largest overlap of a weighted component with itself, to within a factor of
/// 2^(d/2). No overlap of two exceeds it.
[[nodiscard]] double log_largest_overlap(const Components& components, const Smoothing& smoothing);

}  // namespace credent
