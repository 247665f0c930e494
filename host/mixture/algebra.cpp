#include "credent/mixture/algebra.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "credent/core/error.hpp"
#include "host/mixture/batch_steps.hpp"
#include "host/mixture/checks.hpp"
#include "host/mixture/device_conditional.hpp"

namespace credent {
namespace {

void check_combinable(int f, int g) {
  if (f == g) return;
  throw InvalidArgument(fmt::format("cannot combine mixtures of {} and of {} dimensions", f, g));
}

template <template <class> class Kernel>
BatchStorage combine_pairs(const BatchStorage& f, const BatchStorage& g) {
  check_combinable(f.dimension(), g.dimension());
  if (f.mixtures() != g.mixtures() && f.mixtures() != 1 && g.mixtures() != 1) {
    throw InvalidArgument(fmt::format("cannot pair {} mixtures with {}; give as many, or one",
                                      f.mixtures(), g.mixtures()));
  }
  std::vector<std::int64_t> sizes(std::max(f.mixtures(), g.mixtures()));
  for (int m = 0; m < std::ssize(sizes); ++m) {
    sizes[m] = std::int64_t{f.components(f.mixtures() > 1 ? m : 0)} *
               g.components(g.mixtures() > 1 ? m : 0);
  }
  BatchStorage result(f.device(), f.dimension(), sizes);
  f.device().run(Kernel<double>{{f.in(), g.in(), result.out()}});
  return result;
}

void check_not_zero(double log_size) {
  if (std::isfinite(log_size)) return;
  throw InvalidArgument("the result is zero in float64: its factors lie too far apart");
}

/// The same from the host to the host. A CPU takes as many components of f at a time as leave the
/// result in its cache until it is unpacked.
template <template <class> class Kernel>
ScaledMixture combine_pairs(Context& context, const GaussianMixture& f, const GaussianMixture& g) {
  constexpr int cached_numbers = 1 << 15;
  const int d = f.dimension();
  check_combinable(d, g.dimension());
  check_batch_size(d, std::int64_t{f.size()} * g.size());
  const int rows = context.device_kind() == "cpu"
                       ? std::max(1, cached_numbers / kernels::field_count(d, false) / g.size())
                       : f.size();
  std::vector<int> starts;
  for (int i = 0; i < f.size(); i += rows) starts.push_back(i);
  starts.push_back(f.size());
  const kernels::Buffer<int> device_starts(context.device(), starts);
  const MixtureBatch left(context, f);
  const MixtureBatch right(context, g);
  MixtureArrays arrays(d, Eigen::Index{f.size()} * g.size());
  context.for_each(std::ssize(starts) - 1, 1, [&](std::int64_t begin, std::int64_t end) {
    std::vector<double> copy;
    for (std::int64_t tile = begin; tile < end; ++tile) {
      kernels::MixturesIn part = left.storage(context).in();
      part.offsets = device_starts.data() + tile;
      const std::int64_t size = std::int64_t{starts[tile + 1] - starts[tile]} * g.size();
      BatchStorage result(context.device(), d, {&size, 1});
      context.device().run(Kernel<double>{{part, right.storage(context).in(), result.out()}});
      arrays.unpack(result.on_host(copy), 0, result.components(),
                    Eigen::Index{starts[tile]} * g.size());
    }
  });
  const double heaviest = arrays.log_weights.maxCoeff();
  check_not_zero(heaviest);
  GaussianMixture mixture = std::move(arrays).mixture();
  const double log_constant = heaviest - mixture.log_weights().maxCoeff();
  return {std::move(mixture), log_constant};
}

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

ScaledBatch multiply(Context& context, const MixtureBatch& f, const MixtureBatch& g) {
  return normalised(combine_pairs<kernels::MixtureProduct>(f.storage(context), g.storage(context)));
}

ScaledMixture multiply(Context& context, const GaussianMixture& f, const GaussianMixture& g) {
  return combine_pairs<kernels::MixtureProduct>(context, f, g);
}

MixtureBatch convolve(Context& context, const MixtureBatch& f, const MixtureBatch& g) {
  return MixtureBatch(
      combine_pairs<kernels::MixtureConvolution>(f.storage(context), g.storage(context)));
}

GaussianMixture convolve(Context& context, const GaussianMixture& f, const GaussianMixture& g) {
  return combine_pairs<kernels::MixtureConvolution>(context, f, g).mixture;
}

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

MixtureBatch propagate(Context& context, const MixtureBatch& prior,
                       const ConditionalMixture& model) {
  return DeviceConditional(context, model, prior.dimension()).propagate(prior).result.mixtures;
}

GaussianMixture propagate(Context& context, const GaussianMixture& prior,
                          const ConditionalMixture& model) {
  return propagate(context, MixtureBatch(context, prior), model).mixture(0);
}

ScaledBatch observe(Context& context, const MixtureBatch& prior, const ConditionalMixture& model,
                    const Eigen::MatrixXd& outputs) {
  return DeviceConditional(context, model, prior.dimension()).observe(prior, outputs).result;
}

ScaledMixture observe(Context& context, const GaussianMixture& prior,
                      const ConditionalMixture& model, const Eigen::VectorXd& outputs) {
  return only_mixture(observe(context, MixtureBatch(context, prior), model, outputs.transpose()));
}

}  // namespace credent
