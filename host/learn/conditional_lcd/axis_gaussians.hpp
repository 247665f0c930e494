#pragma once

// Axis-aligned Gaussians, and the matrices of their pairs on the device.

#include <Eigen/Core>

#include "credent/mixture/gaussian_mixture.hpp"
#include "host/mixture/device_rows.hpp"
#include "kernels/args/density.hpp"

namespace credent {

/// One Gaussian per row. A variance of zero makes it a point.
struct AxisGaussians {
  Eigen::MatrixXd means;
  Eigen::MatrixXd variances;

  [[nodiscard]] static AxisGaussians points(const Eigen::MatrixXd& positions);

  [[nodiscard]] int size() const { return static_cast<int>(means.rows()); }
  [[nodiscard]] int dimension() const { return static_cast<int>(means.cols()); }
  /// The factors over the first `inputs` dimensions, and over the rest.
  [[nodiscard]] AxisGaussians gates(int inputs) const;
  [[nodiscard]] AxisGaussians outputs(int inputs) const;
  /// ln ∫ exp(−z²/2) dx of each: its integral when its height is one.
  [[nodiscard]] Eigen::VectorXd log_volumes() const;
  [[nodiscard]] GaussianMixture mixture(Eigen::VectorXd log_weights) const;
};

/// A column-major matrix in device memory.
class DeviceMatrix {
 public:
  DeviceMatrix(Context& context, Eigen::Index rows, Eigen::Index columns);
  DeviceMatrix(Context& context, const Eigen::MatrixXd& values);

  /// exp(`log_scale` − ½ Δᵀ S⁻¹ Δ − ½ ln det S) for each pair, where S, the sum of the two
  /// covariances, is positive.
  [[nodiscard]] static DeviceMatrix overlaps(Context& context, const AxisGaussians& rows,
                                             const AxisGaussians& columns, double log_scale);

  /// The transpose of this matrix times `other`.
  [[nodiscard]] DeviceMatrix transposed_times(const DeviceMatrix& other) const;
  /// The same with itself, in about half the time.
  [[nodiscard]] Eigen::MatrixXd gram() const;
  [[nodiscard]] Eigen::MatrixXd download() const;

 private:
  /// Writes the transpose of this matrix's columns from `first` on, times `count` of those of
  /// `other` from `first` on, to the same rows and columns of `result`.
  void multiply(const DeviceMatrix& other, Eigen::Index first, Eigen::Index count,
                DeviceMatrix& result) const;
  [[nodiscard]] Eigen::Index stride() const { return kernels::padded(rows_); }

  Context* context_;
  Eigen::Index rows_;
  Eigen::Index columns_;
  kernels::Buffer<double> values_;
};

/// exp(−t) of `kernels::Widths` for each pair, at the width `b`.
[[nodiscard]] DeviceMatrix closeness(Context& context, const AxisGaussians& rows,
                                     AxisGaussians columns, double b);

/// Entry (d, i) of `values` times `scales`[i] is gate i, with a height of one, at point d, times
/// that point's factor.
struct GateValues {
  /// `factors` lie in (0, 1].
  GateValues(Context& context, const Eigen::MatrixXd& points, const Eigen::VectorXd& factors,
             const AxisGaussians& gates);

  Eigen::VectorXd scales;
  DeviceMatrix values;
};

/// |a − b|² for each row a of `rows` and b of `columns`.
[[nodiscard]] Eigen::MatrixXd squared_distances(Context& context, const Eigen::MatrixXd& rows,
                                                const Eigen::MatrixXd& columns);

}  // namespace credent
