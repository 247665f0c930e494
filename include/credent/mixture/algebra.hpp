#pragma once

// Operations that turn Gaussian mixtures into Gaussian mixtures. They work on logarithms of weights
// and on Cholesky factors, in float64, so no weight underflows and every covariance stays positive
// definite. Each throws InvalidArgument for sizes that do not match, a number that is not finite,
// or a result of more than `max_batch_bytes`.
//
// Each also takes batches, and then treats all their mixtures in the same few launches. Of two
// batches, mixture m meets mixture m; a batch of one meets them all.

#include <Eigen/Core>
#include <span>
#include <vector>

#include "credent/mixture/conditional.hpp"
#include "credent/mixture/mixture_batch.hpp"

namespace credent {

/// A function that is exp(`log_constant`) times the density `mixture`.
struct ScaledMixture {
  GaussianMixture mixture;
  double log_constant = 0;
};

struct ScaledBatch {
  MixtureBatch mixtures;
  /// Minus infinity where the constant's logarithm overflows; that mixture is then invalid.
  Eigen::VectorXd log_constants;
};

/// f(x) · g(x), whose constant is ∫ f g dx. Component i · g.size() + j comes from i and j.
[[nodiscard]] ScaledMixture multiply(Context& context, const GaussianMixture& f,
                                     const GaussianMixture& g);
[[nodiscard]] ScaledBatch multiply(Context& context, const MixtureBatch& f, const MixtureBatch& g);
/// Many products from the host to the host, paired as batches are.
[[nodiscard]] std::vector<ScaledMixture> multiply(Context& context,
                                                  std::span<const GaussianMixture> f,
                                                  std::span<const GaussianMixture> g);

/// The density of the sum of independent draws from f and g, in the same order of components.
[[nodiscard]] GaussianMixture convolve(Context& context, const GaussianMixture& f,
                                       const GaussianMixture& g);
[[nodiscard]] MixtureBatch convolve(Context& context, const MixtureBatch& f, const MixtureBatch& g);

/// The density of `matrix` · x + `shift`, for a matrix of any shape and rank. A direction in which
/// the result does not vary gets a deviation near the rounding error.
[[nodiscard]] GaussianMixture affine_map(Context& context, const GaussianMixture& f,
                                         const Eigen::MatrixXd& matrix,
                                         const Eigen::VectorXd& shift);
[[nodiscard]] MixtureBatch affine_map(Context& context, const MixtureBatch& f,
                                      const Eigen::MatrixXd& matrix, const Eigen::VectorXd& shift);

/// The density of the other dimensions, in their order, given `values` of the listed ones. The
/// constant is the density of those values. A batch takes one row of values per mixture.
[[nodiscard]] ScaledMixture condition(Context& context, const GaussianMixture& f,
                                      const std::vector<int>& dimensions,
                                      const Eigen::VectorXd& values);
[[nodiscard]] ScaledBatch condition(Context& context, const MixtureBatch& f,
                                    const std::vector<int>& dimensions,
                                    const Eigen::MatrixXd& values);

// The next two multiply each component of the prior by each gate's share of the model, and keep
// the mass, mean and covariance of that product. Pairs with under 1e-10 of the largest mass are
// left out. A model of one component gives exact results; one of several takes up to 16 inputs.
// The model's inputs are the prior's leading dimensions.

/// ∫ model(y | x) · prior(x) dx. If no component of the model is tilted, the result has exactly
/// the model's components.
[[nodiscard]] GaussianMixture propagate(Context& context, const GaussianMixture& prior,
                                        const ConditionalMixture& model);
[[nodiscard]] MixtureBatch propagate(Context& context, const MixtureBatch& prior,
                                     const ConditionalMixture& model);

/// model(`outputs` | x) · prior(x), whose constant is the density of those outputs. A batch takes
/// one row of outputs per mixture.
[[nodiscard]] ScaledMixture observe(Context& context, const GaussianMixture& prior,
                                    const ConditionalMixture& model,
                                    const Eigen::VectorXd& outputs);
[[nodiscard]] ScaledBatch observe(Context& context, const MixtureBatch& prior,
                                  const ConditionalMixture& model, const Eigen::MatrixXd& outputs);

}  // namespace credent
