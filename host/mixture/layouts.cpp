#include "host/mixture/layouts.hpp"

#include "host/mixture/small_matrix.hpp"
#include "kernels/args/common.hpp"

namespace credent {

Eigen::MatrixXd gaussian_fields(const GaussianMixture& mixture, bool diagonal) {
  const int count = mixture.size();
  const int d = mixture.dimension();
  Eigen::MatrixXd fields(kernels::padded(count), kernels::field_count(d, diagonal));
  fields.col(0).head(count) = mixture.weights();
  fields.block(0, 1, count, d) = mixture.means();
  Eigen::MatrixXd covariance(d, d);
  for (int k = 0; k < count; ++k) {
    const auto factor = mixture.covariance_factor(k);
    if (diagonal) {
      fields.row(k).tail(d) = factor.rowwise().squaredNorm();
      continue;
    }
    small::gram(d, factor.data(), covariance.data());
    int field = 1 + d;
    for (int i = 0; i < d; ++i) {
      for (int j = 0; j <= i; ++j) fields(k, field++) = covariance(j, i);
    }
  }
  fields.bottomRows(fields.rows() - count).rowwise() = fields.row(0);
  fields.col(0).tail(fields.rows() - count).setZero();
  return fields;
}

Eigen::MatrixXd width_nodes(const Quadrature& widths) {
  Eigen::MatrixXd nodes(2, widths.nodes.size());
  nodes.row(0) = 0.5 / widths.nodes.array().square();
  nodes.row(1) = widths.weights;
  return nodes;
}

Eigen::MatrixXd sample_records(const GaussianMixture& mixture) {
  const int d = mixture.dimension();
  const Eigen::VectorXd weights = mixture.weights();
  Eigen::MatrixXd records =
      Eigen::MatrixXd::Zero(kernels::record_stride(d, false), (weights.array() > 0).count());
  double before = 0;
  for (int k = 0, column = 0; k < mixture.size(); ++k) {
    if (weights[k] == 0) continue;
    double* field = records.col(column++).data();
    *field++ = before;
    for (int i = 0; i < d; ++i) *field++ = mixture.means()(k, i);
    for (int j = 0; j < d; ++j) {
      for (int i = j; i < d; ++i) *field++ = mixture.covariance_factor(k)(i, j);
    }
    before += weights[k];
  }
  return records;
}

}  // namespace credent
