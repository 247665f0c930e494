#include "host/mixture/device_conditional.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numbers>
#include <numeric>
#include <span>
#include <utility>

#include "credent/core/error.hpp"
#include "host/mixture/term_set.hpp"

namespace credent {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;

/// Pairs whose rough mass lies this far below the largest are left out: ln 1e-10.
constexpr double negligible_log_mass = -23;

/// The digits of `n` in `base`, mirrored at the point.
double radical_inverse(int n, int base) {
  double value = 0;
  for (double unit = 1.0 / base; n > 0; n /= base, unit /= base) value += n % base * unit;
  return value;
}

kernels::Buffer<double> upload_matrix(kernels::Device& device, const MatrixXd& values) {
  return {device, std::span(values.data(), values.size())};
}

VectorXd download_head(const kernels::Buffer<double>& buffer, int count) {
  VectorXd values(count);
  buffer.download(std::span(values.data(), values.size()));
  return values;
}

/// exp(log weight), relative to the largest weight of each mixture; 0 for NaN.
VectorXd relative_weights(const BatchStorage& batch, VectorXd& log_tops) {
  VectorXd weights = download_head(batch.fields(), batch.components());
  log_tops.setConstant(batch.mixtures(), std::numeric_limits<double>::lowest());
  for (int m = 0; m < batch.mixtures(); ++m) {
    auto own = weights.segment(batch.offsets()[m], batch.components(m));
    for (const double log_weight : own) log_tops[m] = std::fmax(log_tops[m], log_weight);
    for (double& weight : own) weight = std::fmax(0.0, std::exp(weight - log_tops[m]));
  }
  return weights;
}

/// The outputs of each component as a function of x.
std::vector<Regression> regressions_of(const ConditionalMixture& model, int dimension,
                                        const MatrixXd& direct) {
  const GaussianMixture& joint = model.joint();
  const int inputs = model.inputs();
  const int outputs = model.outputs();
  if (inputs > dimension) {
    throw InvalidArgument(fmt::format("the model has {} inputs, but the prior only {} dimensions",
                                      inputs, dimension));
  }
  std::vector<Regression> regressions;
  regressions.reserve(joint.size());
  for (int k = 0; k < joint.size(); ++k) {
    const auto factor = joint.covariance_factor(k);
    // With inputs, the weights are part of the gates.
    Regression& regression = regressions.emplace_back(Regression{
        inputs > 0 ? 0 : joint.log_weights()[k], VectorXd::Zero(dimension),
        joint.means().row(k).tail(outputs).transpose(), MatrixXd::Zero(outputs, dimension),
        factor.bottomRightCorner(outputs, outputs)});
    for (int c = inputs - 1; c >= 0; --c) {
      regression.origin[c] = joint.means()(k, c);
      auto slope = regression.slope.col(c);
      slope = factor.col(c).tail(outputs);
      for (int m = c + 1; m < inputs; ++m) slope -= regression.slope.col(m) * factor(m, c);
      slope /= factor(c, c);
    }
    if (direct.size() == 0) continue;
    regression.slope += direct;
    regression.mean += direct.lazyProduct(regression.origin);
  }
  return regressions;
}

std::vector<Regression> all_carrying(std::vector<Regression> models, int carried) {
  for (Regression& model : models) {
    const Eigen::Index own = model.mean.size();
    const Eigen::Index all = carried + own;
    Regression longer{model.log_weight, model.origin, VectorXd(all),
                       MatrixXd::Zero(all, model.origin.size()), MatrixXd::Zero(all, all)};
    longer.mean << model.origin.tail(carried), model.mean;
    longer.slope.topRightCorner(carried, carried).setIdentity();
    longer.slope.bottomRows(own) = model.slope;
    longer.noise_factor.bottomRightCorner(own, own) = model.noise_factor;
    model = std::move(longer);
  }
  return models;
}

std::vector<Regression> all_decorrelated(std::vector<Regression> models) {
  for (Regression& model : models) model = decorrelated(std::move(model));
  return models;
}

}  // namespace

MatrixXd normal_points(int dimension) {
  // A line gets the trapezoidal rule, and a space mirrored Halton points.
  constexpr std::array primes{2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41, 43, 47, 53};
  static_assert(primes.size() == kernels::max_gate_inputs);
  const int half = dimension == 1 ? 16 : 16 * std::min(dimension + 1, 6);
  VectorXd weights = VectorXd::Ones(half);
  MatrixXd points(dimension, half);
  for (int n = 0; n < half; ++n) {
    if (dimension == 1) {
      points(0, n) = (n + 0.5) * 0.28;
      weights[n] = std::exp(-points(0, n) * points(0, n) / 2);
      continue;
    }
    for (int i = 0; i < dimension; ++i) {
      const int pair = i / 2 * 2;
      const double tail = pair == 0 ? (n + 0.5) / half : radical_inverse(n + 1, primes[pair]);
      const double turn = radical_inverse(n + 1, pair == 0 ? 2 : primes[pair + 1]);
      const double angle = (pair == 0 ? 1 : 2) * std::numbers::pi * turn;
      points(i, n) =
          std::sqrt(-2 * std::log(tail)) * (i == pair ? std::cos(angle) : std::sin(angle));
    }
  }
  weights /= weights.sum();
  for (int i = 0; i < dimension; ++i) {
    const auto overlap = [&](int j) {
      return points.row(i).cwiseProduct(points.row(j)).dot(weights);
    };
    for (int j = 0; j < i; ++j) points.row(i) -= overlap(j) * points.row(j);
    points.row(i) /= std::sqrt(overlap(i));
  }
  MatrixXd rule(1 + dimension, 2 * half);
  rule << weights.transpose() / 2, weights.transpose() / 2, points, -points;
  return rule;
}

DeviceConditional::DeviceConditional(Context& context, const ConditionalMixture& model,
                                     int dimension, const MatrixXd& direct, int carried)
    : DeviceConditional(context, model, regressions_of(model, dimension, direct), carried) {}

DeviceConditional::DeviceConditional(Context& context, const ConditionalMixture& model,
                                     const std::vector<Regression>& regressions, int carried)
    : context_(&context),
      inputs_(model.inputs()),
      size_(model.joint().size()),
      maps_(context.device(), all_carrying(regressions, carried)),
      likelihoods_(context.device(), all_decorrelated(regressions)) {
  const GaussianMixture& joint = model.joint();
  if (carried == 0 &&
      std::ranges::all_of(regressions, [](const auto& one) { return one.slope.isZero(0); })) {
    std::vector<int> outputs(model.outputs());
    std::iota(outputs.begin(), outputs.end(), inputs_);
    outputs_ = joint.marginal(outputs);
  }
  if (inputs_ == 0 || size_ == 1) return;
  if (inputs_ > kernels::max_gate_inputs) {
    throw InvalidArgument(fmt::format(
        "the model has {} inputs, but a mixture can pass through at most {}; fit it with fewer",
        inputs_, kernels::max_gate_inputs));
  }
  TermSet gates(size_, inputs_, false);
  for (int k = 0; k < size_; ++k) {
    gates.set(k, joint.log_weights()[k], joint.means().row(k).head(inputs_).transpose(),
              joint.covariance_factor(k).topLeftCorner(inputs_, inputs_));
  }
  gates_ = upload_matrix(context.device(), gates.records());
  points_ = upload_matrix(context.device(), normal_points(inputs_));
}

DeviceConditional::Pushed DeviceConditional::propagate(const MixtureBatch& prior) const {
  const Products all = products(prior.storage(*context_), nullptr);
  if (outputs_) return {summed_by_gate(all, *outputs_), VectorXd::Zero(all.misfits.size())};
  const int* chosen = all.device_pairs ? all.device_pairs->data() : nullptr;
  return {normalised(maps_.map(all.storage, chosen)), all.misfits};
}

DeviceConditional::Pushed DeviceConditional::observe(const MixtureBatch& prior,
                                                     const MatrixXd& outputs) const {
  const BatchStorage& in = prior.storage(*context_);
  const kernels::Buffer<double> values = upload_values(in, outputs, likelihoods_.view().outputs);
  Products all = products(in, values.data());
  return {normalised(std::move(all.storage)), all.misfits};
}

DeviceConditional::Products DeviceConditional::products(const BatchStorage& prior,
                                                        const double* outputs) const {
  BatchStorage bases(prior.device(), prior.dimension(), sizes_of(prior, size_));
  const int observed = outputs == nullptr ? 0 : likelihoods_.view().outputs;
  prior.device().run(kernels::MixtureObservation<double>{prior.in(), likelihoods_.view(), observed,
                                                         outputs, bases.out()});
  if (gates_) return gated(bases);
  std::vector<int> pairs(bases.components());
  std::iota(pairs.begin(), pairs.end(), 0);
  return {std::move(bases), std::move(pairs), std::nullopt, VectorXd::Zero(prior.components())};
}

DeviceConditional::Products DeviceConditional::gated(const BatchStorage& bases) const {
  kernels::Device& device = bases.device();
  const kernels::Gated<double> gated{bases.in(), {gates_.value().data(), size_, false}, inputs_};
  const kernels::Buffer<double> scratch(device, kernels::padded(bases.components()));
  device.run(kernels::GateScreen<double>{gated, scratch.data()});
  const VectorXd rough = download_head(scratch, bases.components());
  std::vector<int> pairs;
  std::vector<std::int64_t> sizes(bases.mixtures());
  for (int m = 0; m < bases.mixtures(); ++m) {
    const int first = bases.offsets()[m];
    int best = first;
    for (int c = first; c < bases.offsets()[m + 1]; ++c) best = rough[c] > rough[best] ? c : best;
    for (int c = first; c < bases.offsets()[m + 1]; ++c) {
      if (c != best && !(rough[c] - rough[best] > negligible_log_mass)) continue;
      pairs.push_back(c);
      ++sizes[m];
    }
  }

  Products kept{BatchStorage(device, bases.dimension(), sizes), pairs,
                kernels::Buffer<int>(device, pairs), VectorXd::Zero(bases.components() / size_)};
  device.run(kernels::GateMoments<double>{gated, kept.device_pairs->data(), points_.value().data(),
                                          static_cast<int>(points_->size()) / (1 + inputs_),
                                          kept.storage.out(), scratch.data()});
  const VectorXd misfits = download_head(scratch, kept.storage.components());
  VectorXd log_tops;
  const VectorXd weights = relative_weights(kept.storage, log_tops);
  for (int m = 0; m < bases.mixtures(); ++m) {
    const int first = kept.storage.offsets()[m];
    const double total = weights.segment(first, sizes[m]).sum();
    for (int c = first; c < first + sizes[m]; ++c) {
      if (weights[c] > 0) kept.misfits[pairs[c] / size_] += weights[c] / total * misfits[c];
    }
  }
  return kept;
}

ScaledBatch DeviceConditional::summed_by_gate(const Products& products,
                                              const GaussianMixture& outputs) const {
  const BatchStorage& batch = products.storage;
  VectorXd log_constants;
  const VectorXd weights = relative_weights(batch, log_constants);
  std::vector<GaussianMixture> mixtures;
  mixtures.reserve(batch.mixtures());
  for (int m = 0; m < batch.mixtures(); ++m) {
    VectorXd sums = VectorXd::Zero(size_);
    for (int c = batch.offsets()[m]; c < batch.offsets()[m + 1]; ++c) {
      sums[products.pairs[c] % size_] += weights[c];
    }
    log_constants[m] += std::log(sums.sum());
    mixtures.push_back(outputs.reweighted(sums));
  }
  return {MixtureBatch(*context_, mixtures), std::move(log_constants)};
}

}  // namespace credent
