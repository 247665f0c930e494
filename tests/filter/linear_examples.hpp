#pragma once

// Linear models, and what a filter should make of them.

#include <gtest/gtest.h>

#include <Eigen/Core>
#include <limits>
#include <random>

#include "credent/filter/kalman.hpp"

namespace credent::test {

inline constexpr double missing = std::numeric_limits<double>::quiet_NaN();

/// Standard normal entries.
[[nodiscard]] Eigen::MatrixXd normal_matrix(std::mt19937_64& random, Eigen::Index rows,
                                            Eigen::Index columns);
/// The same with a fifth of them missing.
[[nodiscard]] Eigen::MatrixXd with_gaps(std::mt19937_64& random, Eigen::Index rows,
                                        Eigen::Index columns);
/// Dense, with correlated noise and two controls. Q has about half its full rank.
[[nodiscard]] LinearModel random_model(std::mt19937_64& random, int states, int measured);
[[nodiscard]] Estimate random_prior(std::mt19937_64& random, int states);
/// States x, vx, y, vy under white acceleration of density 1, with x and y measured.
[[nodiscard]] LinearModel constant_velocity(double dt, double measurement_variance);

/// The states of all steps given all of `measured`, from one dense Gaussian with no recursion.
[[nodiscard]] KalmanTrack dense_posterior(const LinearModel& model, const Estimate& prior,
                                          const Eigen::MatrixXd& measured,
                                          const Eigen::MatrixXd& controls = {});

/// The largest absolute difference, or NaN.
[[nodiscard]] double gap(const Eigen::MatrixXd& a, const Eigen::MatrixXd& b);
/// Exactly symmetric, finite, and with a Cholesky factorisation.
[[nodiscard]] testing::AssertionResult positive_definite(const Eigen::MatrixXd& covariance);

}  // namespace credent::test
