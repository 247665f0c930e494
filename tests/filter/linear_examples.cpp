#include "tests/filter/linear_examples.hpp"

#include <Eigen/Cholesky>
#include <cmath>
#include <numbers>
#include <vector>

namespace credent::test {

using Eigen::Index;
using Eigen::MatrixXd;

namespace {

MatrixXd times(const MatrixXd& a, const MatrixXd& b) { return a.lazyProduct(b); }

MatrixXd random_covariance(std::mt19937_64& random, int size, int rank) {
  const MatrixXd factor = normal_matrix(random, size, rank) / std::sqrt(rank);
  return times(factor, factor.transpose());
}

}  // namespace

MatrixXd normal_matrix(std::mt19937_64& random, Index rows, Index columns) {
  std::normal_distribution<double> normal;
  MatrixXd values(rows, columns);
  for (Index i = 0; i < values.size(); ++i) values(i) = normal(random);
  return values;
}

MatrixXd with_gaps(std::mt19937_64& random, Index rows, Index columns) {
  MatrixXd values = normal_matrix(random, rows, columns);
  for (Index i = 0; i < values.size(); ++i) {
    if (random() % 5 == 0) values(i) = missing;
  }
  return values;
}

LinearModel random_model(std::mt19937_64& random, int states, int measured) {
  return {normal_matrix(random, states, states) * (0.8 / std::sqrt(states)),
          random_covariance(random, states, (states + 1) / 2),
          normal_matrix(random, measured, states) / std::sqrt(states),
          random_covariance(random, measured, measured + 3), normal_matrix(random, states, 2)};
}

Estimate random_prior(std::mt19937_64& random, int states) {
  return {normal_matrix(random, states, 1), random_covariance(random, states, states + 3)};
}

LinearModel constant_velocity(double dt, double measurement_variance) {
  LinearModel model{MatrixXd::Identity(4, 4), MatrixXd::Zero(4, 4), MatrixXd::Zero(2, 4),
                    measurement_variance * MatrixXd::Identity(2, 2)};
  for (const Index x : {0, 2}) {
    model.transition(x, x + 1) = dt;
    model.transition_covariance.block(x, x, 2, 2) << dt * dt * dt / 3, dt * dt / 2, dt * dt / 2, dt;
    model.observation(x / 2, x) = 1;
  }
  return model;
}

KalmanTrack dense_posterior(const LinearModel& model, const Estimate& prior,
                            const MatrixXd& measured, const MatrixXd& controls) {
  const Index n = prior.mean.size();
  const Index m = measured.cols();
  const Index steps = measured.rows();
  MatrixXd mean(steps * n, 1);
  MatrixXd covariance(steps * n, steps * n);
  MatrixXd observation = MatrixXd::Zero(steps * m, steps * n);
  MatrixXd noise = MatrixXd::Zero(steps * m, steps * m);
  mean.topRows(n) = prior.mean;
  covariance.topLeftCorner(n, n) = prior.covariance;
  for (Index t = 0; t < steps; ++t) {
    observation.block(t * m, t * n, m, n) = model.observation;
    noise.block(t * m, t * m, m, m) = model.observation_covariance;
    if (t == 0) continue;
    const Index at = t * n;
    mean.middleRows(at, n) = times(model.transition, mean.middleRows(at - n, n));
    if (controls.size() > 0) {
      mean.middleRows(at, n) += times(model.control, controls.row(t - 1).transpose());
    }
    const MatrixXd cross = times(model.transition, covariance.block(at - n, 0, n, at));
    covariance.block(at, 0, n, at) = cross;
    covariance.block(0, at, at, n) = cross.transpose();
    covariance.block(at, at, n, n) =
        times(cross.rightCols(n), model.transition.transpose()) + model.transition_covariance;
  }

  const MatrixXd all = measured.transpose().reshaped();
  std::vector<Index> present;
  for (Index i = 0; i < all.size(); ++i) {
    if (!std::isnan(all(i))) present.push_back(i);
  }
  const MatrixXd seen = observation(present, Eigen::all);
  const MatrixXd residual = all(present, Eigen::all) - times(seen, mean);
  const MatrixXd cross = times(seen, covariance);
  const Eigen::LLT<MatrixXd> solver(
      MatrixXd(times(cross, seen.transpose()) + noise(present, present)));
  const MatrixXd weights = solver.solve(residual);
  mean += times(cross.transpose(), weights);
  covariance -= times(cross.transpose(), solver.solve(cross));

  KalmanTrack track{mean.reshaped(n, steps).transpose(), MatrixXd(n, steps * n)};
  for (Index t = 0; t < steps; ++t) {
    track.covariances.middleCols(t * n, n) = covariance.block(t * n, t * n, n, n);
  }
  for (Index i = 0; i < residual.size(); ++i) {
    track.log_likelihood -= residual(i) * weights(i) / 2 +
                            std::log(std::sqrt(2 * std::numbers::pi) * solver.matrixLLT()(i, i));
  }
  return track;
}

double gap(const MatrixXd& a, const MatrixXd& b) {
  if (a.rows() != b.rows() || a.cols() != b.cols()) return missing;
  return (a - b).cwiseAbs().maxCoeff<Eigen::PropagateNaN>();
}

testing::AssertionResult positive_definite(const MatrixXd& covariance) {
  if (covariance.allFinite() && covariance == covariance.transpose() &&
      Eigen::LLT<MatrixXd>(covariance).info() == Eigen::Success) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << "not positive definite:\n" << covariance;
}

}  // namespace credent::test
