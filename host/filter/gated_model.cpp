#include "host/filter/gated_model.hpp"

#include <Eigen/Cholesky>
#include <cmath>

namespace credent {

GatedModel::GatedModel(const ConditionalMixture& model)
    : joint_(std::make_shared<const GaussianMixture>(model.joint())),
      inputs_(model.inputs()),
      outputs_(model.outputs()),
      log_heights_(joint_->log_weights()),
      shares_(joint_->size()),
      whitened_(inputs_, joint_->size()),
      means_(outputs_, joint_->size()),
      gap_(outputs_),
      row_(inputs_) {
  for (int k = 0; k < joint_->size(); ++k) {
    for (int i = 0; i < inputs_; ++i)
      log_heights_[k] -= std::log(joint_->covariance_factor(k)(i, i));
  }
}

void GatedModel::condition(const double* inputs) {
  for (int k = 0; k < joint_->size(); ++k) {
    const auto factor = joint_->covariance_factor(k);
    const auto predicted = [&](int i, int known) {
      double value = joint_->means()(k, i);
      for (int j = 0; j < known; ++j) value += factor(i, j) * whitened_(j, k);
      return value;
    };
    shares_[k] = log_heights_[k];
    for (int i = 0; i < inputs_; ++i) {
      whitened_(i, k) = (inputs[i] - predicted(i, i)) / factor(i, i);
      shares_[k] -= 0.5 * whitened_(i, k) * whitened_(i, k);
    }
    for (int i = 0; i < outputs_; ++i) means_(i, k) = predicted(inputs_ + i, inputs_);
  }
  const double highest = shares_.maxCoeff();
  for (double& share : shares_) share = share < highest - 50 ? 0 : std::exp(share - highest);
  shares_ /= shares_.sum();
}

void GatedModel::moments(double* mean, double* slope, double* factor) {
  Eigen::Map<Eigen::VectorXd> centre(mean, outputs_);
  Eigen::Map<Eigen::MatrixXd> derivative(slope, outputs_, inputs_);
  Eigen::Map<Eigen::MatrixXd> covariance(factor, outputs_, outputs_);
  centre = means_.lazyProduct(shares_);
  derivative.setZero();
  covariance.setZero();
  for (int k = 0; k < joint_->size(); ++k) {
    if (shares_[k] == 0) continue;
    const auto lower = joint_->covariance_factor(k);
    gap_ = means_.col(k) - centre;
    for (int i = 0; i < outputs_; ++i) {
      // By the whitened inputs z, the component's mean moves along L₂₁ and its log share along −z.
      for (int j = inputs_ - 1; j >= 0; --j) {
        double value = lower(inputs_ + i, j) - gap_[i] * whitened_(j, k);
        for (int l = j + 1; l < inputs_; ++l) value -= row_[l] * lower(l, j);
        row_[j] = value / lower(j, j);
        derivative(i, j) += shares_[k] * row_[j];
      }
      for (int j = 0; j <= i; ++j) {
        double value = gap_[i] * gap_[j];
        for (int l = inputs_; l <= inputs_ + j; ++l) {
          value += lower(inputs_ + i, l) * lower(inputs_ + j, l);
        }
        covariance(i, j) += shares_[k] * value;
      }
    }
  }
  const Eigen::LLT<Eigen::Ref<Eigen::MatrixXd>> in_place(covariance);
}

void GatedModel::draw(double uniform, const double* normals, double* outputs) const {
  int chosen = 0;
  for (int k = 0; k < joint_->size() && uniform >= 0; ++k) {
    if (shares_[k] > 0) chosen = k;
    uniform -= shares_[k];
  }
  const auto lower = joint_->covariance_factor(chosen);
  for (int i = 0; i < outputs_; ++i) {
    outputs[i] = means_(i, chosen);
    for (int j = 0; j <= i; ++j) outputs[i] += lower(inputs_ + i, inputs_ + j) * normals[j];
  }
}

LinearMoments linear_moments(const ConditionalMixture& model) {
  const int outputs = model.outputs();
  LinearMoments line{model.joint().mean().head(model.inputs()), Eigen::VectorXd(outputs),
                     Eigen::MatrixXd(outputs, model.inputs()), Eigen::MatrixXd(outputs, outputs)};
  GatedModel gated(model);
  gated.condition(line.centre.data());
  gated.moments(line.mean.data(), line.slope.data(), line.factor.data());
  return line;
}

}  // namespace credent
