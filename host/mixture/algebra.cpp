#include "credent/mixture/algebra.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numbers>
#include <utility>
#include <vector>

#include "credent/core/error.hpp"
#include "host/mixture/batch_steps.hpp"
#include "host/mixture/checks.hpp"
#include "host/mixture/wide_matrix.hpp"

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

DeviceModels checked_map(Context& context, int dimension, const Eigen::MatrixXd& matrix,
                         const Eigen::VectorXd& shift) {
  if (matrix.cols() != dimension || matrix.rows() != shift.size()) {
    throw InvalidArgument(fmt::format("a {} x {} matrix and a shift of {} cannot map {} dimensions",
                                      matrix.rows(), matrix.cols(), shift.size(), dimension));
  }
  check_dimension(matrix.rows());
  check_finite(matrix, "the matrix's row");
  check_finite(shift, "the shift's row");
  const Regression model{0, Eigen::VectorXd::Zero(matrix.cols()), shift, matrix,
                         Eigen::MatrixXd::Zero(shift.size(), shift.size())};
  return {context.device(), {model}};
}

/// Returns how many are given.
int check_given(const std::vector<int>& dimensions, int dimension) {
  const auto given = static_cast<int>(dimensions.size());
  if (given < 1 || given >= dimension) {
    throw InvalidArgument(fmt::format("cannot condition on {} of {} dimensions; give some, not all",
                                      given, dimension));
  }
  check_selection(dimensions, dimension);
  return given;
}

/// The dimensions that have values, and the others. Both ascend.
struct KnownDimensions {
  std::vector<std::pair<int, double>> values;
  std::vector<int> rest;
};

/// Each known dimension takes O(d²), where reordering a batch takes O(d³).
void condition_components(const GaussianMixture& f, const KnownDimensions& known, int begin,
                          int end, MixtureArrays& out) {
  const int d = f.dimension();
  const Eigen::Index left = std::ssize(known.rest);
  const double half_log_two_pi = std::log(2 * std::numbers::pi) / 2;
  Eigen::MatrixXd factor(d, d);
  Eigen::VectorXd mean(d);
  for (int k = begin; k < end; ++k) {
    std::copy_n(f.covariance_factor(k).data(), d * d, factor.data());
    for (int i = 0; i < d; ++i) mean[i] = f.means()(k, i);
    double log_weight = f.log_weights()[k];
    for (const auto& [j, value] : known.values) {
      small::wide::isolate(d, j, factor.data());
      const double z = (value - mean[j]) / factor(j, j);
      log_weight -= z * z / 2 + std::log(factor(j, j)) + half_log_two_pi;
      for (int i = 0; i < d; ++i) mean[i] += z * std::exchange(factor(i, j), 0);
    }
    out.log_weights[k] = log_weight;
    for (int j = 0; j < left; ++j) {
      out.means(k, j) = mean[known.rest[j]];
      const double* from = &factor(0, known.rest[j]);
      double* to = &out.factors(0, k * left + j);
      for (int i = j; i < left; ++i) to[i] = from[known.rest[i]];
    }
  }
}

}  // namespace

MixtureBatch affine_map(Context& context, const MixtureBatch& f, const Eigen::MatrixXd& matrix,
                        const Eigen::VectorXd& shift) {
  return MixtureBatch(checked_map(context, f.dimension(), matrix, shift).map(f.storage(context)));
}

GaussianMixture affine_map(Context& context, const GaussianMixture& f,
                           const Eigen::MatrixXd& matrix, const Eigen::VectorXd& shift) {
  const DeviceModels model = checked_map(context, f.dimension(), matrix, shift);
  const auto outputs = static_cast<int>(shift.size());
  check_batch_size(outputs, f.size());
  const int tile = tile_size(context, std::max(outputs, f.dimension()));
  MixtureArrays arrays(outputs, f.size());
  context.for_each((f.size() - 1) / tile + 1, 1, [&](std::int64_t begin, std::int64_t end) {
    std::vector<double> copy;
    for (auto first = static_cast<int>(begin * tile); first < end * tile; first += tile) {
      const int count = std::min(tile, f.size() - first);
      const BatchStorage mapped = model.map(upload_components(context.device(), f, first, count));
      arrays.unpack(mapped.on_host(copy), 0, count, first);
    }
  });
  return std::move(arrays).mixture();
}

ScaledBatch condition(Context& context, const MixtureBatch& f, const std::vector<int>& dimensions,
                      const Eigen::MatrixXd& values) {
  const int given = check_given(dimensions, f.dimension());
  const MixtureBatch ordered = with_leading(context, f, dimensions);
  const BatchStorage& in = ordered.storage(context);
  const kernels::Buffer<double> device_values = upload_values(in, values, given);
  BatchStorage result(in.device(), in.dimension() - given, sizes_of(in));
  in.device().run(kernels::MixtureCondition<double>{in.in(), device_values.data(), result.out()});
  return normalised(std::move(result));
}

ScaledMixture condition(Context& context, const GaussianMixture& f,
                        const std::vector<int>& dimensions, const Eigen::VectorXd& values) {
  const int d = f.dimension();
  const int given = check_given(dimensions, d);
  check_values(values.transpose(), 1, given);
  KnownDimensions known;
  for (int j = 0; j < d; ++j) {
    const auto place = std::ranges::find(dimensions, j) - dimensions.begin();
    if (place < given) {
      known.values.emplace_back(j, values[place]);
    } else {
      known.rest.push_back(j);
    }
  }
  MixtureArrays arrays(d - given, f.size());
  context.for_each(f.size(), (1 << 16) / (d * d), [&](std::int64_t begin, std::int64_t end) {
    condition_components(f, known, static_cast<int>(begin), static_cast<int>(end), arrays);
  });
  return normalised_on_host(std::move(arrays));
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
