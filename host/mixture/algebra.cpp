#include "credent/mixture/algebra.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "credent/core/error.hpp"
#include "host/mixture/batch_steps.hpp"
#include "host/mixture/checks.hpp"

namespace credent {
namespace {

ScaledMixture only_mixture(const ScaledBatch& batch) {
  check_not_zero(batch.log_constants[0]);
  return {batch.mixtures.mixture(0), batch.log_constants[0]};
}

/// Moves `dimensions` to the front.
MixtureBatch with_leading(Context& context, const MixtureBatch& f, std::vector<int> dimensions) {
  const int d = f.dimension();
  for (int i = 0; i < d; ++i) {
    if (std::ranges::count(dimensions, i) == 0) dimensions.push_back(i);
  }
  if (std::ranges::is_sorted(dimensions)) return f;
  Eigen::MatrixXd permutation = Eigen::MatrixXd::Zero(d, d);
  for (int i = 0; i < d; ++i) permutation(i, dimensions[i]) = 1;
  return affine_map(context, f, permutation, Eigen::VectorXd::Zero(d));
}

}  // namespace

MixtureBatch affine_map(Context& context, const MixtureBatch& f, const Eigen::MatrixXd& matrix,
                        const Eigen::VectorXd& shift) {
  if (matrix.cols() != f.dimension() || matrix.rows() != shift.size()) {
    throw InvalidArgument(fmt::format("a {} x {} matrix and a shift of {} cannot map {} dimensions",
                                      matrix.rows(), matrix.cols(), shift.size(), f.dimension()));
  }
  check_dimension(matrix.rows());
  check_finite(matrix, "the matrix's row");
  check_finite(shift, "the shift's row");
  const Regression model{0, Eigen::VectorXd::Zero(matrix.cols()), shift, matrix,
                         Eigen::MatrixXd::Zero(shift.size(), shift.size())};
  return MixtureBatch(DeviceModels(context.device(), {model}).map(f.storage(context)));
}

GaussianMixture affine_map(Context& context, const GaussianMixture& f,
                           const Eigen::MatrixXd& matrix, const Eigen::VectorXd& shift) {
  return affine_map(context, MixtureBatch(context, f), matrix, shift).mixture(0);
}

ScaledBatch condition(Context& context, const MixtureBatch& f, const std::vector<int>& dimensions,
                      const Eigen::MatrixXd& values) {
  const auto given = static_cast<int>(dimensions.size());
  if (given < 1 || given >= f.dimension()) {
    throw InvalidArgument(fmt::format("cannot condition on {} of {} dimensions; give some, not all",
                                      given, f.dimension()));
  }
  check_selection(dimensions, f.dimension());
  const MixtureBatch ordered = with_leading(context, f, dimensions);
  const BatchStorage& in = ordered.storage(context);
  const kernels::Buffer<double> device_values = upload_values(in, values, given);
  BatchStorage result(in.device(), in.dimension() - given, sizes_of(in));
  in.device().run(kernels::MixtureCondition<double>{in.in(), device_values.data(), result.out()});
  return normalised(std::move(result));
}

ScaledMixture condition(Context& context, const GaussianMixture& f,
                        const std::vector<int>& dimensions, const Eigen::VectorXd& values) {
  return only_mixture(condition(context, MixtureBatch(context, f), dimensions, values.transpose()));
}

GaussianMixture propagate(Context& context, const GaussianMixture& prior,
                          const ConditionalMixture& model) {
  return propagate(context, MixtureBatch(context, prior), model).mixture(0);
}

ScaledMixture observe(Context& context, const GaussianMixture& prior,
                      const ConditionalMixture& model, const Eigen::VectorXd& outputs) {
  return only_mixture(observe(context, MixtureBatch(context, prior), model, outputs.transpose()));
}

}  // namespace credent
