#include "host/mixture/overlap_records.hpp"

#include <algorithm>
#include <limits>
#include <numbers>
#include <vector>

#include "host/mixture/small_matrix.hpp"
#include "kernels/args/weak.hpp"

namespace credent {
namespace {

using kernels::overlap_block;
using small::Transpose;

/// Stands in for the logarithm of a weight of zero.
constexpr double weightless = -1e300;

double log2_weight(double log_weight) {
  return std::max(weightless, log_weight * std::numbers::log2e);
}

/// An entry of component k's covariance. A few roundings on the diagonal keep a nearly singular
/// matrix positive definite.
template <class Size>
double covariance_entry(Size d, const Components& components, Eigen::Index k, int i, int j) {
  if (components.are_points()) return 0;
  const double entry = components.covariances.data()[(k * d + j) * d + i];
  return i == j ? entry * (1 + 2 * d * std::numeric_limits<double>::epsilon()) : entry;
}

/// Room for `count` matrices of d × d that lasts until the thread's next call.
double* matrices(int d, int count) {
  thread_local std::vector<double> room;
  room.resize(std::max<std::size_t>(room.size(), std::size_t{1} * d * d * count));
  return room.data();
}

/// D of component k.
template <class Size>
void blurred(Size d, const Components& components, Eigen::Index k, const Smoothing& smoothing,
             double* out) {
  for (int j = 0; j < d; ++j) {
    for (int i = 0; i < d; ++i) {
      out[j * d + i] = covariance_entry(d, components, k, i, j) + smoothing.blur.data()[j * d + i];
    }
  }
}

/// Leaves `factor`⁻¹ (mean − ω) in `offset` and returns its squared length.
template <class Size>
double window_offset(Size d, const Components& components, Eigen::Index k,
                     const Smoothing& smoothing, const double* factor, double* offset) {
  for (int i = 0; i < d; ++i) offset[i] = components.means(k, i) - smoothing.window_mean[i];
  small::solve(d, small::Constant<1>{}, factor, offset);
  double square = 0;
  for (int i = 0; i < d; ++i) square += offset[i] * offset[i];
  return square;
}

template <class Size>
void write_right_in(Size d, const Components& components, const Smoothing& smoothing,
                    double log_unit, double* out) {
  const int area = d * d;
  double* spread = matrices(d, 6);
  double* factor = spread + area;
  double* gain = factor + area;
  double* window = gain + area;
  double* offset = window + area;
  double* shift = offset + area;
  const bool windowed = smoothing.window_mean.size() > 0;
  double log_determinant = 0;
  for (Eigen::Index k = 0; k < components.size(); ++k) {
    if (k == 0 || !components.are_points()) {
      blurred(d, components, k, smoothing, windowed ? gain : spread);
      if (windowed) {
        std::copy_n(smoothing.half_window.data(), area, window);
        for (int i = 0; i < area; ++i) factor[i] = gain[i] + window[i];
        small::factorise(d, factor);
        small::solve(d, d, factor, gain);
        small::solve(d, d, factor, window);
        small::multiply<Transpose::first>(d, d, d, gain, window, spread);
        log_determinant = small::log_determinant(d, factor);
      }
    }
    double log_weight = components.log_weights[k] - log_unit - log_determinant;
    if (windowed) {
      log_weight -= window_offset(d, components, k, smoothing, factor, offset) / 2;
      small::multiply<Transpose::first>(d, d, small::Constant<1>{}, gain, offset, shift);
    }
    *out++ = log2_weight(log_weight);
    for (int i = 0; i < d; ++i) *out++ = components.means(k, i) - (windowed ? shift[i] : 0);
    if (components.are_points()) continue;
    for (int i = 0; i < d; ++i) {
      for (int j = 0; j <= i; ++j) *out++ = spread[j * d + i] + smoothing.blur.data()[j * d + i];
    }
  }
}

}  // namespace

std::int64_t record_size(const Components& components) {
  return kernels::padded(components.size(), overlap_block) *
         kernels::overlap_fields(components.dimension(), components.are_points());
}

void write_left(const Components& components, double* out) {
  const int d = components.dimension();
  const int fields = kernels::overlap_fields(d, components.are_points());
  for (Eigen::Index n = 0; n < kernels::padded(components.size(), overlap_block); ++n) {
    const Eigen::Index k = std::min(n, components.size() - 1);  // padding repeats the last
    double* field = out + n / overlap_block * overlap_block * fields + n % overlap_block;
    *field = log2_weight(components.log_weights[k]);
    for (int i = 0; i < d; ++i) *(field += overlap_block) = components.means(k, i);
    if (components.are_points()) continue;
    for (int i = 0; i < d; ++i) {
      for (int j = 0; j <= i; ++j) {
        *(field += overlap_block) = covariance_entry(d, components, k, i, j);
      }
    }
  }
}

void write_right(const Components& components, const Smoothing& smoothing, double log_unit,
                 double* out) {
  small::with_size(components.dimension(),
                   [&](auto d) { write_right_in(d, components, smoothing, log_unit, out); });
}

void invert_right(int dimension, std::int64_t count, const double* records, double* out) {
  const int d = dimension;
  double* factor = matrices(d, 2);
  double* inverse = factor + d * d;
  for (std::int64_t k = 0; k < count; ++k) {
    double* log2_own = out;
    out = std::copy_n(records, 1 + d, out);
    records += 1 + d;
    for (int i = 0; i < d; ++i) {
      for (int j = 0; j <= i; ++j) factor[j * d + i] = factor[i * d + j] = *records++;
    }
    small::factorise(d, factor);
    Eigen::MatrixXd::Map(inverse, d, d).setIdentity();
    small::solve(d, d, factor, inverse);
    *log2_own -= small::log_determinant(d, factor) * std::numbers::log2e;
    for (int i = 0; i < d; ++i) {
      for (int j = 0; j <= i; ++j) *out++ = inverse[j * d + i];
    }
  }
}

double log_largest_overlap(const Components& components, const Smoothing& smoothing) {
  const int d = components.dimension();
  const int area = d * d;
  double* own = matrices(d, 3);
  double* factor = own + area;
  double* offset = factor + area;
  const bool windowed = smoothing.window_mean.size() > 0;
  double largest = -std::numeric_limits<double>::infinity();
  double log_determinant = 0;
  // With a window the overlap is w² exp(−(m − ω)ᵀ (D + W)⁻¹ (m − ω)) / sqrt(det D · det(D + W)).
  for (Eigen::Index k = 0; k < components.size(); ++k) {
    if (k == 0 || !components.are_points()) {
      blurred(d, components, k, smoothing, own);
      log_determinant = 0;
      if (windowed) {
        for (int i = 0; i < area; ++i) factor[i] = own[i] + 2 * smoothing.half_window.data()[i];
        small::factorise(d, factor);
        log_determinant = small::log_determinant(d, factor);
      }
      small::factorise(d, own);
      log_determinant += small::log_determinant(d, own);
    }
    const double square = windowed ? window_offset(d, components, k, smoothing, factor, offset) : 0;
    largest = std::max(largest, 2 * components.log_weights[k] - square - log_determinant);
  }
  return largest;
}

}  // namespace credent
