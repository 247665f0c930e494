#include "host/intent/exact/block_density.hpp"

#include <cmath>

#include "host/intent/exact/densities.hpp"
#include "host/mixture/small_matrix.hpp"

namespace credent::exact {

void BlockDensity::add(const GaussianMixture& mixture, double log_weight) {
  for (int k = 0; k < mixture.size(); ++k, ++size_) {
    const Eigen::MatrixXd factor =
        mixture.covariance_factor(k).topLeftCorner(dimension_, dimension_);
    records_.push_back(log_weight + mixture.log_weights()[k] - dimension_ * log_root_two_pi -
                       small::log_determinant(dimension_, factor.data()));
    for (int i = 0; i < dimension_; ++i) records_.push_back(mixture.means()(k, i));
    const Eigen::MatrixXd inverse = small::lower_inverse(factor);
    for (int i = 0; i < dimension_; ++i) {
      for (int j = diagonal_ ? i : 0; j <= i; ++j) {
        records_.push_back(inverse(i, j) * std::sqrt(0.5));
      }
    }
  }
}

}  // namespace credent::exact
