#include "host/mixture/shared_bells.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "host/mixture/small_matrix.hpp"

namespace credent {

SharedBells::SharedBells(Context& context, Eigen::MatrixXd positions, Eigen::MatrixXd covariance)
    : context_(&context),
      positions_(std::move(positions)),
      covariance_(std::move(covariance)),
      whitening_(small::lower_inverse(small::lower_factor(covariance_))) {}

Eigen::MatrixXd SharedBells::whitened(const Eigen::MatrixXd& rows) const {
  return small::times(rows.rowwise() - positions_.row(0), whitening_.transpose());
}

Eigen::MatrixXd SharedBells::blurred_factor(const Components& f, Eigen::Index k) const {
  return small::lower_factor(f.covariance(k) + covariance_);
}

template <class Visit>
void SharedBells::for_each_run(const Components& f, const Visit& visit) const {
  constexpr Eigen::Index longest = 1024;
  const int d = f.dimension();
  const bool points = f.are_points();
  const Eigen::MatrixXd white = points ? whitened(positions_) : Eigen::MatrixXd();
  const Eigen::MatrixXd& positions = points ? white : positions_;
  const DeviceRows rows(*context_, positions, Eigen::VectorXd(), Precision::float64);
  const Eigen::MatrixXd identity = Eigen::MatrixXd::Identity(d, d);
  const double log_narrowness = small::log_determinant(d, whitening_.data());
  for (Eigen::Index first = 0; first < f.size(); first += longest) {
    context_->poll();
    TermSet terms(static_cast<int>(std::min(longest, f.size() - first)), d, points);
    Eigen::MatrixXd means = f.means.middleRows(first, terms.size());
    if (points) means = whitened(means);
    for (int k = 0; k < terms.size(); ++k) {
      const double log_weight = f.log_weights[first + k];
      if (points) {
        terms.set_peak(k, log_weight, means.row(k).transpose(), identity);
        continue;
      }
      const Eigen::MatrixXd factor = blurred_factor(f, first + k);
      terms.set_peak(k, log_weight - log_narrowness - small::log_determinant(d, factor.data()),
                     means.row(k).transpose(), factor);
    }
    // Eigen's own exp does not reach zero.
    const Eigen::VectorXd responses =
        rows.log_density(terms).unaryExpr([](double value) { return std::exp(value); });
    visit(first, terms, positions, responses);
  }
}

Eigen::VectorXd SharedBells::responses(const Components& f) const {
  Eigen::VectorXd totals = Eigen::VectorXd::Zero(positions_.rows());
  for_each_run(f, [&](Eigen::Index, const TermSet&, const Eigen::MatrixXd&,
                      const Eigen::VectorXd& responses) { totals += responses; });
  return totals;
}

void SharedBells::add_gradient(const Components& f, const Eigen::Ref<const Eigen::VectorXd>& shares,
                               Components& gradient) const {
  Eigen::MatrixXd second(f.dimension(), f.dimension());
  for_each_run(f, [&](Eigen::Index first, const TermSet& terms, const Eigen::MatrixXd& positions,
                      const Eigen::VectorXd& responses) {
    const MomentSums sums =
        DeviceRows(*context_, positions, shares.cwiseProduct(responses), Precision::float64)
            .responsibilities(terms);
    for (int k = 0; k < terms.size(); ++k) {
      gradient.log_weights[first + k] += sums.mass(k);
      if (f.are_points()) {
        gradient.means.row(first + k) += sums.first(k).transpose().lazyProduct(whitening_);
        continue;
      }
      const Eigen::MatrixXd inverse = small::lower_inverse(blurred_factor(f, first + k));
      gradient.means.row(first + k) +=
          small::times(inverse, sums.first(k)).transpose().lazyProduct(inverse);
      sums.second(k, second);
      second = small::congruent(inverse, second);
      second.diagonal().array() -= sums.mass(k);
      gradient.covariance(first + k) += small::congruent(inverse.transpose(), second) / 2;
    }
  });
}

}  // namespace credent
