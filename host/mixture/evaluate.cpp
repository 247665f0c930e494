#include "credent/mixture/evaluate.hpp"

#include <algorithm>

#include "credent/core/error.hpp"
#include "host/mixture/checks.hpp"
#include "host/mixture/device_rows.hpp"
#include "host/mixture/layouts.hpp"
#include "kernels/args/density.hpp"

namespace credent {

Eigen::VectorXd log_density(Context& context, const GaussianMixture& mixture,
                            const Eigen::Ref<const Eigen::MatrixXd>& points, Precision precision) {
  check_columns(points, mixture.dimension());
  check_finite(points, "row");

  // Centring and scaling in float64 leaves float32 its digits for what varies.
  Eigen::RowVectorXd centre = Eigen::RowVectorXd::Zero(points.cols());
  Eigen::VectorXd scale = Eigen::VectorXd::Ones(points.cols());
  if (precision == Precision::float32) {
    Eigen::Index heaviest = 0;
    mixture.log_weights().maxCoeff(&heaviest);
    centre = mixture.means().row(heaviest);
    scale = mixture.covariance_factor(static_cast<int>(heaviest)).rowwise().norm().cwiseInverse();
  }
  const TermSet terms(
      mixture.transformed(scale.asDiagonal(), -scale.cwiseProduct(centre.transpose())));
  const double log_jacobian = scale.array().log().sum();

  // Pieces stay in the caches of a CPU, and are long enough to fill a GPU.
  const Eigen::Index piece = context.device_kind() == "cpu" ? 1 << 13 : 1 << 22;
  Eigen::VectorXd result(points.rows());
  context.for_each(kernels::padded(points.rows(), piece) / piece, 1, [&](auto begin, auto end) {
    Eigen::MatrixXd standardised;
    for (Eigen::Index first = begin * piece; first < end * piece; first += piece) {
      context.poll();
      const Eigen::Index count = std::min(piece, points.rows() - first);
      standardised = (points.middleRows(first, count).rowwise() - centre) * scale.asDiagonal();
      const DeviceRows rows(context, standardised, Eigen::VectorXd(), precision);
      result.segment(first, count) = rows.log_density(terms).array() + log_jacobian;
    }
  });
  return result;
}

Eigen::MatrixXd sample(Context& context, const GaussianMixture& mixture, std::int64_t count,
                       const SampleOptions& options) {
  if (count < 0 || options.first < 0) {
    throw InvalidArgument("the number of draws and the first draw cannot be negative");
  }
  const int d = mixture.dimension();
  Eigen::MatrixXd result(count, d);
  if (count == 0) return result;

  const Eigen::MatrixXd records = sample_records(mixture);
  const auto components = static_cast<int>(records.cols());
  kernels::Device& device = context.device();
  const kernels::Buffer<double> on_device(device, std::span(records.data(), records.size()));
  const std::int64_t piece = kernels::padded(std::min<std::int64_t>(count, (1 << 22) / d));
  const kernels::Buffer<double> out(device, piece * d);
  for (std::int64_t first = 0; first < count; first += piece) {
    context.poll();
    const std::int64_t wanted = std::min(piece, count - first);
    const std::int64_t drawn = kernels::padded(wanted);
    device.run(kernels::Sample<double>{on_device.data(), components, d, options.seed,
                                       options.first + first, drawn, out.data()});
    for (int j = 0; j < d; ++j) out.download(std::span(&result(first, j), wanted), j * drawn);
  }
  return result;
}

}  // namespace credent
