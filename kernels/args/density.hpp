#pragma once

// The kernels that evaluate, fit, compare and sample densities.

#include <cstdint>

#include "kernels/args/common.hpp"

namespace credent::kernels {

/// A quadrature rule for the LCD's integral over kernel widths b. The gap between two Gaussians,
/// with Δ the difference of their means and S the sum of their covariances, is
/// Σ weight · (1 − exp(−t)), where t = ½ Δᵀ (S + 2b² I)⁻¹ Δ + ½ ln det(I + S / 2b²).
template <class T>
struct Widths {
  /// 1 / 2b² and the weight of each node, interleaved.
  const T* nodes;
  int count;
};

/// out[i] = ln Σₖ termₖ(row i).
template <class T>
struct LogDensity {
  Rows<T> rows;
  Terms<T> terms;
  T* out;
};

/// The largest term at each row: its index, the first of equals, and its base-2 logarithm.
template <class T>
struct BestTerm {
  Rows<T> rows;
  Terms<T> terms;
  /// Stored as T, so there can be at most 2^24 terms.
  T* index;
  T* log2_value;
};

/// For each term, the sums over rows of r · (1, Δ, ΔΔᵀ), where Δ = x − μ and r is the row's weight
/// times the term. With `normalise`, r is divided by the sum of all terms, which makes this one
/// pass of EM; without it, every s is at most 0. An r below the row's weight times T's rounding
/// error may be left out.
template <class T>
struct Moments {
  Rows<T> rows;
  Terms<T> terms;
  /// Rows and terms are each cut into this many equal, independent problems. Each has a multiple
  /// of `row_padding` rows.
  int batches;
  bool normalise;
  /// Per batch: `field_count` sums for each of its terms, then Σ weight · ln Σ terms (0 without
  /// `normalise`).
  double* out;
};

/// out[k] = Σᵢ weightᵢ · (1 − termₖ(row i)), accurate where the term is close to 1. Every s is at
/// most 0. With one term per kernel width, this is the gap between a Gaussian and the data.
template <class T>
struct RowGaps {
  Rows<T> rows;
  Terms<T> terms;
  double* out;
};

/// out[k] = Σᵢ weightᵢ · (1 − E₂(|centre k − row i|²)), with E₂ the exponential integral. On
/// coordinates divided by 2 b_max, this is the gap between point masses in units of b_max² / 2.
template <class T>
struct PointGaps {
  Rows<T> rows;
  Rows<T> centres;
  int centre_count;
  /// A bound on the squared distances; a small one saves work.
  T reach;
  double* out;
};

/// out[(i − first) · padded(right.count) + j] for `count` Gaussians i of `left` and every j of
/// `right`, which have the same form. With widths it is their gap. With none it is their overlap
/// exp(log_scale − ½ Δᵀ S⁻¹ Δ − ½ ln det S), which must stay below 2^60.
template <class T>
struct PairMatrix {
  Gaussians<T> left;
  Gaussians<T> right;
  int first;
  int count;
  Widths<T> widths;
  T log_scale;
  T* out;
  /// Entries with j > i may be left unwritten.
  bool symmetric = false;
};

/// The same for Gaussians that all have one round covariance. out[i · points.count + j] is
/// Σ weight · 2^x over the nodes, or Σ weight · (1 − 2^x) with `gaps`, where
/// x = s − a |point i − point j|² and s ≤ 0.
template <class T>
struct RoundPairs {
  Rows<T> points;
  int count;
  /// s, a and the weight of each.
  const T* nodes;
  int node_count;
  bool gaps;
  T* out;
};

/// For each Gaussian i, Σⱼ weightⱼ · gap(i, j) and its derivatives by the mean and the covariance
/// of i alone: `field_count` numbers. The matrix is the lower triangle of the symmetric gradient.
template <class T>
struct PairGradient {
  Gaussians<T> gaussians;
  Widths<T> widths;
  double* out;
};

/// Draws `first` to `first + count` of a mixture. Draw n uses Philox4x32-10 with `seed` as its key
/// and (n low, n high, block, 0) as its counter. A block gives two uniform numbers, from words 0-1
/// and 2-3. Block 0 picks the component; block 1 + j gives normals 2j and 2j + 1 by Box-Muller.
template <class T>
struct Sample {
  /// Per component, `record_stride(dimension, false)` apart: the total weight of the components
  /// before it, its mean and its lower Cholesky factor, column by column. No weight is zero.
  const T* records;
  int components;
  int dimension;
  std::uint64_t seed;
  std::int64_t first;
  /// A multiple of `row_padding`.
  std::int64_t count;
  /// Coordinate j of draw i goes to out[j * count + i].
  T* out;
};

/// The logarithm of a conditional density at each row. Each term is split after its first `given`
/// coordinates: with its s they form its gate, and the others, with s = `peaks[k]`, its density.
/// out[i] = ln (Σ gate · density / Σ gate). This kernel and those below lose no digits far from
/// the gates, and give NaN where all of those overflow.
template <class T>
struct ConditionalDensity {
  Rows<T> rows;
  Terms<T> terms;
  int given;
  const T* peaks;
  T* out;
};

/// The numbers of `room` that the next kernels need for each row and term. They keep there the
/// terms whose gates matter, in a layout of their own.
inline constexpr int room_fields = 3;

/// Of a mixture on a line. Its sharpness is Σ share / deviation⁶, which bounds its derivatives. The
/// last two fields are for `SliceValues`.
enum SliceField : std::uint8_t {
  slice_mean,
  slice_variance,
  slice_sharpness,
  slice_unit,
  slice_terms,
  slice_fields
};

/// out[field · rows.count + i], for the distribution of the terms' last coordinate given the
/// others, which `rows` holds. A term's s belongs to its gate, and its last coordinate counts as a
/// normalised Gaussian.
template <class T>
struct Slice {
  Rows<T> rows;
  Terms<T> terms;
  T* room;
  T* out;
};

/// At y: the mass below y, and the density with its two derivatives.
enum LineField : std::uint8_t { line_below, line_density, line_slope, line_curvature, line_fields };

/// out[(p · line_fields + field) · rows.count + i] at y = at[p · rows.count + i], once `slice` has
/// run. The results are arbitrary where y is NaN.
template <class T>
struct SliceValues {
  Slice<T> slice;
  int points;
  const T* at;
  T* out;
};

/// For each row, the term at which the running total reaches `levels[i]` times the sum of all.
template <class T>
struct PickTerm {
  Rows<T> rows;
  Terms<T> terms;
  const T* levels;
  T* room;
  T* index;
};

CREDENT_KERNEL_FAMILY(
    DensityKernels,
    InBothPrecisions<LogDensity, BestTerm, Moments, RowGaps, PointGaps, PairMatrix, PairGradient,
                     Sample>::With<RoundPairs<double>, ConditionalDensity<double>, Slice<double>,
                                   SliceValues<double>, PickTerm<double>>);

}  // namespace credent::kernels
