// The operations of algebra.hpp that pass a mixture through a conditional model.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "credent/core/error.hpp"
#include "credent/mixture/algebra.hpp"
#include "host/mixture/batch_steps.hpp"
#include "host/mixture/normal_points.hpp"
#include "host/mixture/term_set.hpp"

namespace credent {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;

/// Pairs whose rough mass lies this far below the largest are left out: ln 1e-10.
constexpr double negligible_log_mass = -23;

kernels::Buffer<double> upload_matrix(kernels::Device& device, const MatrixXd& values) {
  return {device, std::span(values.data(), values.size())};
}

VectorXd download_head(const kernels::Buffer<double>& buffer, int count) {
  VectorXd values(count);
  buffer.download(std::span(values.data(), values.size()));
  return values;
}

/// exp(log weight), relative to the largest weight of each mixture; 0 for NaN.
VectorXd relative_weights(const BatchStorage& batch) {
  VectorXd weights = download_head(batch.fields(), batch.components());
  for (int m = 0; m < batch.mixtures(); ++m) {
    auto own = weights.segment(batch.offsets()[m], batch.components(m));
    double top = std::numeric_limits<double>::lowest();
    for (const double log_weight : own) top = std::fmax(top, log_weight);
    for (double& weight : own) weight = std::fmax(0.0, std::exp(weight - top));
  }
  return weights;
}

/// The outputs of each component as a function of x.
std::vector<Regression> regressions_of(const ConditionalMixture& model, int dimension) {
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
    Regression& regression = regressions.emplace_back(
        Regression{inputs > 0 ? 0 : joint.log_weights()[k], VectorXd::Zero(dimension),
                   joint.means().row(k).tail(outputs).transpose(),
                   MatrixXd::Zero(outputs, dimension), factor.bottomRightCorner(outputs, outputs)});
    for (int c = inputs - 1; c >= 0; --c) {
      regression.origin[c] = joint.means()(k, c);
      auto slope = regression.slope.col(c);
      slope = factor.col(c).tail(outputs);
      for (int m = c + 1; m < inputs; ++m) slope -= regression.slope.col(m) * factor(m, c);
      slope /= factor(c, c);
    }
  }
  return regressions;
}

std::vector<Regression> all_decorrelated(std::vector<Regression> models) {
  for (Regression& model : models) model = decorrelated(std::move(model));
  return models;
}

/// Products of a prior's components with a model's.
struct PairProducts {
  BatchStorage storage;
  /// The number of each one's pair, and on the device too if some were left out.
  std::vector<int> pairs;
  std::optional<kernels::Buffer<int>> device_pairs;
};

MatrixXd gate_records(const ConditionalMixture& model) {
  const GaussianMixture& joint = model.joint();
  const int inputs = model.inputs();
  if (inputs > kernels::max_gate_inputs) {
    throw InvalidArgument(fmt::format(
        "the model has {} inputs, but a mixture can pass through at most {}; fit it with fewer",
        inputs, kernels::max_gate_inputs));
  }
  TermSet gates(joint.size(), inputs, false);
  for (int k = 0; k < joint.size(); ++k) {
    gates.set(k, joint.log_weights()[k], joint.means().row(k).head(inputs).transpose(),
              joint.covariance_factor(k).topLeftCorner(inputs, inputs));
  }
  return gates.records();
}

/// Multiplies each of `bases` that matters by its gate's share.
PairProducts gated_products(const BatchStorage& bases, const ConditionalMixture& model) {
  kernels::Device& device = bases.device();
  const kernels::Buffer<double> gates = upload_matrix(device, gate_records(model));
  const kernels::Gated<double> gated{
      bases.in(), {gates.data(), model.joint().size(), false}, model.inputs()};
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

  PairProducts kept{BatchStorage(device, bases.dimension(), sizes), pairs,
                    kernels::Buffer<int>(device, pairs)};
  const MatrixXd rule = normal_points(model.inputs());
  const kernels::Buffer<double> points = upload_matrix(device, rule);
  device.run(kernels::GateMoments<double>{gated, kept.device_pairs->data(), points.data(),
                                          static_cast<int>(rule.cols()), kept.storage.out(),
                                          scratch.data()});
  return kept;
}

/// Without `outputs`, no likelihood enters.
PairProducts pair_products(const BatchStorage& prior, const ConditionalMixture& model,
                           const std::vector<Regression>& regressions, const double* outputs) {
  const int size = model.joint().size();
  const DeviceModels likelihoods(prior.device(), all_decorrelated(regressions));
  BatchStorage bases(prior.device(), prior.dimension(), sizes_of(prior, size));
  const int observed = outputs == nullptr ? 0 : model.outputs();
  prior.device().run(kernels::MixtureObservation<double>{prior.in(), likelihoods.view(), observed,
                                                         outputs, bases.out()});
  if (model.inputs() > 0 && size > 1) return gated_products(bases, model);
  // The shares of the gates are the same everywhere.
  std::vector<int> pairs(bases.components());
  std::iota(pairs.begin(), pairs.end(), 0);
  return {std::move(bases), std::move(pairs), std::nullopt};
}

/// The result of a model within whose components the outputs do not depend on the inputs.
MixtureBatch summed_by_gate(Context& context, const PairProducts& products,
                            const ConditionalMixture& model) {
  std::vector<int> dimensions(model.outputs());
  std::iota(dimensions.begin(), dimensions.end(), model.inputs());
  const GaussianMixture outputs = model.joint().marginal(dimensions);
  const BatchStorage& batch = products.storage;
  const VectorXd weights = relative_weights(batch);
  std::vector<GaussianMixture> mixtures;
  mixtures.reserve(batch.mixtures());
  for (int m = 0; m < batch.mixtures(); ++m) {
    VectorXd sums = VectorXd::Zero(outputs.size());
    for (int c = batch.offsets()[m]; c < batch.offsets()[m + 1]; ++c) {
      sums[products.pairs[c] % outputs.size()] += weights[c];
    }
    mixtures.push_back(outputs.reweighted(sums));
  }
  return {context, mixtures};
}

}  // namespace

MixtureBatch propagate(Context& context, const MixtureBatch& prior,
                       const ConditionalMixture& model) {
  const std::vector<Regression> regressions = regressions_of(model, prior.dimension());
  const PairProducts all = pair_products(prior.storage(context), model, regressions, nullptr);
  if (std::ranges::all_of(regressions, [](const auto& one) { return one.slope.isZero(0); })) {
    return summed_by_gate(context, all, model);
  }
  const int* chosen = all.device_pairs ? all.device_pairs->data() : nullptr;
  return normalised(DeviceModels(context.device(), regressions).map(all.storage, chosen)).mixtures;
}

ScaledBatch observe(Context& context, const MixtureBatch& prior, const ConditionalMixture& model,
                    const MatrixXd& outputs) {
  const BatchStorage& in = prior.storage(context);
  const std::vector<Regression> regressions = regressions_of(model, prior.dimension());
  const kernels::Buffer<double> values = upload_values(in, outputs, model.outputs());
  return normalised(pair_products(in, model, regressions, values.data()).storage);
}

}  // namespace credent
