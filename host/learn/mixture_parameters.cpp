#include "host/learn/mixture_parameters.hpp"

#include <cmath>

#include "kernels/args/common.hpp"

namespace credent {

MixtureParameters::MixtureParameters(GaussianMixture start, bool diagonal, Eigen::VectorXd stretch)
    : start_(std::move(start)),
      diagonal_(diagonal),
      per_component_(kernels::field_count(start_.dimension(), diagonal)),
      stretch_(std::move(stretch)) {}

Eigen::VectorXd MixtureParameters::stretches() const {
  return stretch_.transpose().replicate(per_component_, 1).reshaped();
}

bool MixtureParameters::valid(const Eigen::VectorXd& parameters) const {
  return parameters.cwiseProduct(stretches()).cwiseAbs().maxCoeff() <= 30;
}

GaussianMixture MixtureParameters::mixture(const Eigen::VectorXd& parameters) const {
  const Eigen::Index d = start_.dimension();
  Eigen::VectorXd log_weights = start_.log_weights();
  Eigen::MatrixXd means = start_.means();
  Eigen::MatrixXd factors = Eigen::MatrixXd::Zero(d, d * start_.size());
  for (int k = 0; k < start_.size(); ++k) {
    const auto base = start_.covariance_factor(k);
    const double* next = parameters.data() + k * per_component_;
    log_weights[k] += stretch_[k] * *next++;
    for (Eigen::Index i = 0; i < d; ++i)
      means.row(k) += stretch_[k] * *next++ * base.col(i).transpose();
    for (Eigen::Index i = 0; i < d; ++i) {
      for (Eigen::Index j = diagonal_ ? i : 0; j <= i; ++j) {
        const double entry = stretch_[k] * *next++;
        factors.col(k * d + j) += (i == j ? std::exp(entry) : entry) * base.col(i);
      }
    }
  }
  return GaussianMixture::from_factors(std::move(log_weights), std::move(means),
                                       std::move(factors));
}

void MixtureParameters::pull_back(const Eigen::VectorXd& parameters, int k, double by_log_weight,
                                  const Eigen::Ref<const Eigen::VectorXd>& by_mean,
                                  const Small& by_factor, Eigen::VectorXd& gradient) const {
  const Eigen::Index d = start_.dimension();
  const auto base = start_.covariance_factor(k);
  Eigen::Index next = k * per_component_;
  gradient[next++] = stretch_[k] * by_log_weight;
  for (Eigen::Index i = 0; i < d; ++i) gradient[next++] = stretch_[k] * base.col(i).dot(by_mean);
  for (Eigen::Index i = 0; i < d; ++i) {
    for (Eigen::Index j = diagonal_ ? i : 0; j <= i; ++j, ++next) {
      const double slope = i == j ? std::exp(stretch_[k] * parameters[next]) : 1;
      gradient[next] = stretch_[k] * slope * base.col(i).dot(by_factor.col(j));
    }
  }
}

}  // namespace credent
