#include "host/mixture/batch_steps.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>

#include "credent/core/error.hpp"
#include "host/mixture/checks.hpp"

namespace credent {
namespace {

/// ln Σ exp of each segment. Long ones are summed in pieces, so that they too fill a device.
kernels::Buffer<double> segment_log_sums(kernels::Device& device, const double* values,
                                         const std::vector<int>& starts) {
  constexpr int piece = 64;
  std::vector<int> piece_starts;
  std::vector<int> first_pieces{0};
  for (std::size_t segment = 0; segment + 1 < starts.size(); ++segment) {
    for (int i = starts[segment]; i < starts[segment + 1]; i += piece) piece_starts.push_back(i);
    first_pieces.push_back(static_cast<int>(piece_starts.size()));
  }
  piece_starts.push_back(starts.back());
  const kernels::Buffer<int> device_starts(device, piece_starts);
  kernels::Buffer<double> sums(device, kernels::padded(first_pieces.back()));
  device.run(kernels::SegmentLogSums<double>{values, device_starts.data(), first_pieces.back(),
                                             sums.data()});
  if (piece_starts.size() == starts.size()) return sums;
  return segment_log_sums(device, sums.data(), first_pieces);
}

}  // namespace

std::vector<std::int64_t> sizes_of(const BatchStorage& batch, int factor) {
  std::vector<std::int64_t> sizes(batch.mixtures());
  for (int m = 0; m < batch.mixtures(); ++m) sizes[m] = std::int64_t{factor} * batch.components(m);
  return sizes;
}

ScaledBatch normalised(BatchStorage&& batch) {
  kernels::Device& device = batch.device();
  const kernels::Buffer<double> totals =
      segment_log_sums(device, batch.in().log_weights(), batch.offsets());
  device.run(kernels::ShiftLogWeights<double>{totals.data(), batch.out()});
  Eigen::VectorXd log_constants(batch.mixtures());
  totals.download(std::span(log_constants.data(), log_constants.size()));
  return {MixtureBatch(std::move(batch)), std::move(log_constants)};
}

void check_not_zero(double log_size) {
  if (std::isfinite(log_size)) return;
  throw InvalidArgument("the result is zero in float64: its factors lie too far apart");
}

ScaledMixture normalised_on_host(MixtureArrays&& arrays) {
  const double heaviest = arrays.log_weights.maxCoeff();
  check_not_zero(heaviest);
  GaussianMixture mixture = std::move(arrays).mixture();
  const double log_constant = heaviest - mixture.log_weights().maxCoeff();
  return {std::move(mixture), log_constant};
}

int tile_size(Context& context, int dimension) {
  const std::int64_t bytes = context.device_kind() == "cpu" ? 1 << 18 : max_batch_bytes;
  return std::max(kernels::row_padding,
                  static_cast<int>(bytes / 8 / kernels::field_count(dimension, false)));
}

void check_values(const Eigen::MatrixXd& values, int mixtures, int columns) {
  if (values.rows() != mixtures || values.cols() != columns) {
    throw InvalidArgument(fmt::format("{} values for each of {} mixtures, but {} for {} are needed",
                                      values.cols(), values.rows(), columns, mixtures));
  }
  check_finite(values, "the values for mixture");
}

kernels::Buffer<double> upload_values(const BatchStorage& batch, const Eigen::MatrixXd& values,
                                      int columns) {
  check_values(values, batch.mixtures(), columns);
  return {batch.device(), std::span(values.data(), values.size())};
}

DeviceModels::DeviceModels(kernels::Device& device, const std::vector<Regression>& models)
    : view_{nullptr, static_cast<int>(models.size()), static_cast<int>(models[0].slope.cols()),
            static_cast<int>(models[0].slope.rows())},
      fields_(device, view_.size()) {
  std::vector<double> fields(fields_.size());
  kernels::LinearModels<double> host{fields.data(), view_.count, view_.inputs, view_.outputs};
  for (const Regression& model : models) {
    *host.log_weights() = model.log_weight;
    for (int k = 0; k < host.inputs; ++k) *host.origins(k) = model.origin[k];
    for (int r = 0; r < host.outputs; ++r) {
      *host.means(r) = model.mean[r];
      for (int k = 0; k < host.inputs; ++k) *host.slopes(r, k) = model.slope(r, k);
      for (int c = 0; c <= r; ++c) *host.lower(r, c) = model.noise_factor(r, c);
    }
    ++host.fields;
  }
  fields_.upload(fields);
  view_.fields = fields_.data();
}

BatchStorage DeviceModels::map(const BatchStorage& batch, const int* chosen) const {
  BatchStorage result(batch.device(), view_.outputs, sizes_of(batch));
  batch.device().run(kernels::MixtureMap<double>{batch.in(), view_, chosen, result.out()});
  return result;
}

Regression decorrelated(Regression model) {
  const Eigen::VectorXd deviations = model.noise_factor.diagonal();
  Eigen::MatrixXd unmixing = Eigen::MatrixXd::Identity(deviations.size(), deviations.size());
  for (Eigen::Index r = 0; r < deviations.size(); ++r) {
    for (Eigen::Index c = 0; c < r; ++c) {
      const double regression = model.noise_factor(r, c) / deviations[c];
      unmixing.row(r) -= regression * unmixing.row(c);
      model.slope.row(r) -= regression * model.slope.row(c);
    }
  }
  model.noise_factor = std::move(unmixing);
  model.noise_factor.diagonal() = deviations;
  return model;
}

}  // namespace credent
