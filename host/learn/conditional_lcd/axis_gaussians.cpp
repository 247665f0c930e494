#include "host/learn/conditional_lcd/axis_gaussians.hpp"

#include <cmath>
#include <numbers>
#include "kernels/args/density.hpp"

namespace credent {
namespace {

using kernels::Buffer;

/// As `kernels::Gaussians::fields`.
Buffer<double> upload(Context& context, const AxisGaussians& gaussians) {
  const int count = gaussians.size();
  const int d = gaussians.dimension();
  Eigen::MatrixXd fields = Eigen::MatrixXd::Ones(kernels::padded(count), 1 + 2 * d);
  fields.block(0, 1, count, d) = gaussians.means;
  fields.block(0, 1 + d, count, d) = gaussians.variances;
  return {context.device(), std::span(fields.data(), fields.size())};
}

Eigen::MatrixXd with_column(const Eigen::MatrixXd& matrix, const Eigen::VectorXd& column) {
  Eigen::MatrixXd wider(matrix.rows(), matrix.cols() + 1);
  wider << matrix, column;
  return wider;
}

Eigen::ArrayXd half_log_determinants(const AxisGaussians& gaussians) {
  return 0.5 * gaussians.variances.array().log().rowwise().sum();
}

/// The factors enter through one more coordinate u, with exp(−u²/2) = factor, which saves a pass
/// over the matrix.
DeviceMatrix scaled_gates(Context& context, const Eigen::MatrixXd& points,
                          const Eigen::VectorXd& factors, const AxisGaussians& gates) {
  const Eigen::VectorXd offsets = (-2 * factors.array().log()).max(0).sqrt();
  const AxisGaussians extended{with_column(gates.means, Eigen::VectorXd::Zero(gates.size())),
                               with_column(gates.variances, Eigen::VectorXd::Ones(gates.size()))};
  return DeviceMatrix::overlaps(context, AxisGaussians::points(with_column(points, offsets)),
                                extended, half_log_determinants(gates).minCoeff());
}

}  // namespace

AxisGaussians AxisGaussians::points(const Eigen::MatrixXd& positions) {
  return {positions, Eigen::MatrixXd::Zero(positions.rows(), positions.cols())};
}

AxisGaussians AxisGaussians::gates(int inputs) const {
  return {means.leftCols(inputs), variances.leftCols(inputs)};
}

AxisGaussians AxisGaussians::outputs(int inputs) const {
  return {means.rightCols(dimension() - inputs), variances.rightCols(dimension() - inputs)};
}

Eigen::VectorXd AxisGaussians::log_volumes() const {
  return half_log_determinants(*this) + 0.5 * dimension() * std::log(2 * std::numbers::pi);
}

GaussianMixture AxisGaussians::mixture(Eigen::VectorXd log_weights) const {
  const Eigen::Index d = dimension();
  Eigen::MatrixXd factors = Eigen::MatrixXd::Zero(d, d * size());
  for (int k = 0; k < size(); ++k) {
    for (Eigen::Index j = 0; j < d; ++j) factors(j, k * d + j) = std::sqrt(variances(k, j));
  }
  return GaussianMixture::from_factors(std::move(log_weights), means, std::move(factors));
}

DeviceMatrix::DeviceMatrix(Context& context, Eigen::Index rows, Eigen::Index columns)
    : context_(&context),
      rows_(rows),
      columns_(columns),
      values_(context.device(), kernels::padded(rows) * columns) {}

DeviceMatrix::DeviceMatrix(Context& context, const Eigen::MatrixXd& values)
    : DeviceMatrix(context, values.rows(), values.cols()) {
  Eigen::MatrixXd padded = Eigen::MatrixXd::Zero(stride(), columns_);
  padded.topRows(rows_) = values;
  values_.upload(std::span(padded.data(), padded.size()));
}

DeviceMatrix DeviceMatrix::overlaps(Context& context, const AxisGaussians& rows,
                                    const AxisGaussians& columns, double log_scale) {
  DeviceMatrix result(context, rows.size(), columns.size());
  const Buffer<double> left = upload(context, columns);
  const Buffer<double> right = upload(context, rows);
  context.device().run(
      kernels::PairMatrix<double>{.left = {left.data(), columns.size(), columns.dimension(), true},
                                  .right = {right.data(), rows.size(), rows.dimension(), true},
                                  .first = 0,
                                  .count = columns.size(),
                                  .widths = {left.data(), 0},
                                  .log_scale = log_scale,
                                  .out = result.values_.data()});
  return result;
}

void DeviceMatrix::multiply(const DeviceMatrix& other, Eigen::Index first, Eigen::Index count,
                            DeviceMatrix& result) const {
  context_->poll();
  context_->device().multiply({.a = values_.data() + first * stride(),
                               .a_stride = stride(),
                               .transpose_a = true,
                               .b = other.values_.data() + first * other.stride(),
                               .b_stride = other.stride(),
                               .c = result.values_.data() + first * result.stride() + first,
                               .c_stride = result.stride(),
                               .rows = columns_ - first,
                               .columns = count,
                               .inner = rows_});
}

DeviceMatrix DeviceMatrix::transposed_times(const DeviceMatrix& other) const {
  DeviceMatrix result(*context_, columns_, other.columns_);
  multiply(other, 0, other.columns_, result);
  return result;
}

Eigen::MatrixXd DeviceMatrix::gram() const {
  const Eigen::Index panel = std::max<Eigen::Index>(32, columns_ / 8);
  DeviceMatrix lower(*context_, columns_, columns_);
  for (Eigen::Index first = 0; first < columns_; first += panel) {
    multiply(*this, first, std::min(panel, columns_ - first), lower);
  }
  return lower.download().selfadjointView<Eigen::Lower>();
}

Eigen::MatrixXd DeviceMatrix::download() const {
  Eigen::MatrixXd padded(stride(), columns_);
  values_.download(std::span(padded.data(), padded.size()));
  return padded.topRows(rows_);
}

DeviceMatrix closeness(Context& context, const AxisGaussians& rows, AxisGaussians columns,
                       double b) {
  const double spread = 2 * b * b;
  columns.variances.array() += spread;
  return DeviceMatrix::overlaps(context, rows, columns, 0.5 * rows.dimension() * std::log(spread));
}

GateValues::GateValues(Context& context, const Eigen::MatrixXd& points,
                       const Eigen::VectorXd& factors, const AxisGaussians& gates)
    : scales(half_log_determinants(gates)), values(scaled_gates(context, points, factors, gates)) {
  scales = (scales.array() - scales.minCoeff()).exp();
}

Eigen::MatrixXd squared_distances(Context& context, const Eigen::MatrixXd& rows,
                                  const Eigen::MatrixXd& columns) {
  Eigen::MatrixXd squares = -2 * DeviceMatrix(context, rows.transpose())
                                     .transposed_times(DeviceMatrix(context, columns.transpose()))
                                     .download();
  squares.colwise() += rows.rowwise().squaredNorm();
  squares.rowwise() += columns.rowwise().squaredNorm().transpose();
  return squares.cwiseMax(0);
}

}  // namespace credent
