#include "host/mixture/model_terms.hpp"

#include <algorithm>
#include <utility>

#include "host/core/dense.hpp"
#include "host/mixture/device_rows.hpp"
#include "host/mixture/marginal_terms.hpp"
#include "host/mixture/small_matrix.hpp"
#include "host/mixture/support.hpp"

namespace credent {

MappedTerms::MappedTerms(const GaussianMixture& mixture, Precision precision)
    : precision_(precision), terms_(choose_terms(mixture)) {}

TermSet MappedTerms::choose_terms(const GaussianMixture& mixture) {
  const int d = mixture.dimension();
  int heaviest = 0;
  mixture.log_weights().maxCoeff(&heaviest);
  centre_ = mixture.means().row(heaviest);
  if (d > 2 && mixture.size() >= 16 && shares_covariance(mixture) && !mixture.axis_aligned()) {
    map_ = small::lower_inverse(mixture.covariance_factor(0));
    whitens_ = true;
    const Eigen::MatrixXd means = enter(mixture.means());
    // Coordinates that are mapped far from the centre lose digits which their differences have.
    if (means.cwiseAbs().maxCoeff() < (precision_ == Precision::float32 ? 1e2 : 1e4)) {
      const Eigen::MatrixXd identity = Eigen::MatrixXd::Identity(d, d);
      TermSet terms(mixture.size(), d, /*diagonal=*/true);
      for (int k = 0; k < mixture.size(); ++k) {
        terms.set(k, mixture.log_weights()[k], means.row(k).transpose(), identity);
      }
      return terms;
    }
    map_ = Eigen::MatrixXd();
    whitens_ = false;
  }
  if (precision_ != Precision::float32) return TermSet(mixture);
  map_ = mixture.covariance_factor(heaviest).rowwise().norm().cwiseInverse().asDiagonal();
  return TermSet(mixture.transformed(map_, -map_.diagonal().cwiseProduct(centre_.transpose())));
}

Eigen::MatrixXd MappedTerms::enter(Eigen::MatrixXd points) const {
  if (!maps()) return points;
  points.rowwise() -= centre_;
  if (whitens_) return dense::product(points, map_.transpose());
  points = points * map_.diagonal().asDiagonal();
  return points;
}

double MappedTerms::log_jacobian(int first) const {
  return maps() ? map_.diagonal().tail(map_.rows() - first).array().log().sum() : 0;
}

Eigen::VectorXd MappedTerms::log_density(Context& context,
                                         const Eigen::Ref<const Eigen::MatrixXd>& points) const {
  // Pieces stay in the caches of a CPU, and are long enough to fill a GPU.
  const Eigen::Index piece = context.device_kind() == "cpu" ? 1 << 11 : 1 << 22;
  const double jacobian = log_jacobian();
  Eigen::VectorXd result(points.rows());
  context.for_each(kernels::padded(points.rows(), piece) / piece, 1, [&](auto begin, auto end) {
    for (Eigen::Index first = begin * piece; first < end * piece; first += piece) {
      context.poll();
      const auto own = points.middleRows(first, std::min(piece, points.rows() - first));
      const DeviceRows rows = maps()
                                  ? DeviceRows(context, enter(own), Eigen::VectorXd(), precision_)
                                  : DeviceRows(context, own, Eigen::VectorXd(), precision_);
      result.segment(first, own.rows()) = rows.log_density(terms_).array() + jacobian;
    }
  });
  return result;
}

ModelTerms::ModelTerms(GaussianMixture joint, int inputs)
    : joint_(std::move(joint)), inputs_(inputs) {}

const TermSet& ModelTerms::full() const {
  return full_.get([&] { return full_terms(joint_); });
}

const MappedTerms& ModelTerms::mapped(Precision precision) const {
  return (precision == Precision::float32 ? float32_ : float64_).get([&] {
    return MappedTerms(joint_, precision);
  });
}

const TermBlocks& ModelTerms::blocks() const {
  return blocks_.get([&] { return TermBlocks(full()); });
}

const MappedTerms& ModelTerms::float32_gates() const {
  return float32_gates_.get(
      [&] { return MappedTerms(joint_.leading(inputs_), Precision::float32); });
}

const TermBlocks& ModelTerms::gate_blocks() const {
  return gate_blocks_.get([&] { return TermBlocks(full_terms(joint_.leading(inputs_))); });
}

}  // namespace credent
