#pragma once

#include "host/learn/em.hpp"

namespace credent {

/// k-means on a bounded random part of the rows, as a mixture with each cell's weight, mean and
/// covariance. It has fewer than `count` components only when there are fewer distinct rows.
[[nodiscard]] GaussianMixture kmeans(const Sample& sample, int count, Random random,
                                     const Regularisation& regularisation = {});
/// The same cells without their covariances.
[[nodiscard]] PointSet kmeans_centres(const Sample& sample, int count, Random random);

/// `centres` (one per row) as weighted components with the same covariance, given by its
/// lower Cholesky factor.
[[nodiscard]] GaussianMixture kernel_mixture(Eigen::MatrixXd centres,
                                             const Eigen::VectorXd& weights,
                                             const Eigen::MatrixXd& factor);

}  // namespace credent
