#include "host/filter/mixture/gate_shares.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "host/mixture/normal_points.hpp"
#include "host/mixture/small_matrix.hpp"
#include "host/mixture/term_set.hpp"
#include "kernels/args/algebra.hpp"
#include "kernels/device.hpp"

namespace credent {
namespace {

constexpr int most_inputs = kernels::max_gate_inputs;

/// A Gaussian of at most this share of every gate's width needs few points.
constexpr double narrow_share = 0.5;

/// The Gauss-Hermite rule, in the layout of `normal_points`.
const Eigen::MatrixXd& six_points() {
  constexpr double weights[] = {0.40882846955602925, 0.088615746041914523, 0.0025557844020562465};
  constexpr double nodes[] = {0.61670659019259422, 1.8891758777537109, 3.3242574335521189};
  static const Eigen::MatrixXd rule =
      Eigen::MatrixXd::NullaryExpr(2, 6, [&](Eigen::Index row, Eigen::Index n) {
        return row == 0 ? weights[n % 3] : (n < 3 ? 1 : -1) * nodes[n % 3];
      });
  return rule;
}

/// Components in the kernels' layout, on the host.
struct HostFields {
  HostFields(int components, int dimension)
      : values(kernels::padded(components) * kernels::field_count(dimension, false)),
        view{values.data(), nullptr, 1, components, dimension} {}

  template <class Value>
  [[nodiscard]] kernels::MixtureFields<Value> in(const kernels::Buffer<double>& buffer) const {
    return {buffer.data(), nullptr, 1, view.components, view.dimension};
  }

  std::vector<double> values;
  kernels::MixturesOut view;
};

/// The kernel gets z = mean + factor · v and then v itself, so that the other states cost nothing
/// and a z that is known exactly needs no division.
void put_base(const Hypothesis& from, int q, int place, const kernels::MixturesOut& bases) {
  for (int i = 0; i < q; ++i) {
    bases.means(i)[place] = from.mean[i];
    for (int j = 0; j <= i; ++j) bases.factors(i, j)[place] = from.factor(i, j);
    bases.factors(q + i, i)[place] = 1;
  }
}

void take_moments(const kernels::MixturesOut& moments, int place, int q, Hypothesis& to) {
  to.log_weight += moments.log_weights()[place];
  for (int c = 0; c < q; ++c) {
    to.widening = std::max(to.widening, moments.factors(q + c, c)[place] - 1);
  }
  for (int r = 0; r < to.mean.size(); ++r) {
    for (int c = 0; c < q; ++c) {
      to.mean[r] += to.factor(r, c) * moments.means(q + c)[place];
      double entry = 0;
      for (int k = c; k < q; ++k) entry += to.factor(r, k) * moments.factors(q + k, c)[place];
      to.factor(r, c) = entry;
    }
  }
}

}  // namespace

GateShares::GateShares(const GaussianMixture& gates)
    : inputs_(gates.dimension()),
      all_(gates.size()),
      table_(1 + inputs_ + inputs_ * inputs_, gates.size()),
      points_(normal_points(inputs_)) {
  std::iota(all_.begin(), all_.end(), 0);
  TermSet terms(gates.size(), inputs_, false);
  for (const int k : all_) {
    const Eigen::MatrixXd factor = gates.covariance_factor(k);
    const Eigen::VectorXd mean = gates.means().row(k).transpose();
    table_(0, k) = gates.log_weights()[k] - small::log_determinant(inputs_, factor.data());
    std::copy_n(mean.data(), inputs_, &table_(1, k));
    std::copy_n(small::lower_inverse(factor).data(), factor.size(), &table_(1 + inputs_, k));
    if (table_(0, k) - gates.log_weights()[k] < table_(0, widest_) - gates.log_weights()[widest_]) {
      widest_ = k;
    }
    terms.set(k, gates.log_weights()[k], mean, factor);
  }
  records_ = terms.records();
}

template <class Size>
double GateShares::log_gate(Size q, int gate, const double* z) const {
  const double* record = table_.data() + gate * (1 + q + q * q);
  double value = record[0];
  for (int i = 0; i < q; ++i) {
    double whitened = 0;
    for (int j = 0; j <= i; ++j) whitened += record[1 + q + i + j * q] * (z[j] - record[1 + j]);
    value -= 0.5 * whitened * whitened;
  }
  return value;
}

template <class Size>
int GateShares::strongest(Size q, std::span<const int> among, const double* z) const {
  int best = among.front();
  double highest = -std::numeric_limits<double>::infinity();
  for (const int gate : among) {
    const double value = log_gate(q, gate, z);
    if (value > highest) best = gate;
    highest = std::max(highest, value);
  }
  return best;
}

// The share is looked at in two places: the Gaussian's mean, and that of its product with the gate.
template <bool Volume, class Size>
double GateShares::guess(Size q, const FactoredGaussian& gaussian, int gate, int rival) const {
  const auto log_share = [&](const double* z) {
    return std::min(0.0, log_gate(q, gate, z) - log_gate(q, rival, z));
  };
  // With z = mean + factor · v, the gate is exp(−½ |gap − slope · v|²).
  const double* record = table_.data() + gate * (1 + q + q * q);
  double precision[most_inputs * most_inputs];
  double v[most_inputs] = {};
  for (int j = 0; j < q; ++j) {
    for (int i = 0; i < q; ++i) precision[i + j * q] = i == j ? 1 : 0;
  }
  for (int i = 0; i < q; ++i) {
    double gap = 0;
    for (int j = 0; j <= i; ++j)
      gap += record[1 + q + i + j * q] * (record[1 + j] - gaussian.mean[j]);
    double slope[most_inputs];
    for (int j = 0; j <= i; ++j) {
      slope[j] = 0;
      for (int k = j; k <= i; ++k) slope[j] += record[1 + q + i + k * q] * gaussian.factor(k, j);
      v[j] += slope[j] * gap;
      for (int k = 0; k <= j; ++k) precision[j + k * q] += slope[j] * slope[k];
    }
  }
  // The system is solved as L D Lᵀ, which takes one division a row and no root.
  double determinant = 1;
  for (int j = 0; j < q; ++j) {
    const double inverse = 1 / precision[j + j * q];
    determinant *= precision[j + j * q];
    for (int i = q - 1; i > j; --i) {
      const double ratio = precision[i + j * q] * inverse;
      for (int k = j + 1; k <= i; ++k) precision[i + k * q] -= ratio * precision[k + j * q];
      v[i] -= ratio * v[j];
      precision[i + j * q] = ratio;
    }
    v[j] *= inverse;
  }
  double log_ratio = Volume ? -0.5 * std::log(determinant) : 0;
  for (int i = q - 1; i >= 0; --i) {
    for (int k = i + 1; k < q; ++k) v[i] -= precision[k + i * q] * v[k];
    log_ratio -= 0.5 * v[i] * v[i];
  }
  double z[most_inputs];
  for (int i = 0; i < q; ++i) {
    z[i] = gaussian.mean[i];
    for (int j = 0; j <= i; ++j) z[i] += gaussian.factor(i, j) * v[j];
  }
  // A Gaussian far wider than the gate can defeat the factorisation.
  if (!std::isfinite(log_ratio)) return 0;
  return std::max(log_share(gaussian.mean.data()), log_ratio + log_share(z));
}

int GateShares::find_near(const FactoredGaussian& gaussian, std::vector<int>& near) const {
  near.clear();
  const int rival = strongest_among(all_, gaussian);
  small::with_size(inputs_, [&](auto q) {
    for (const int gate : all_) {
      if (guess<false>(q, gaussian, gate, rival) > negligible) near.push_back(gate);
    }
  });
  return rival;
}

int GateShares::strongest_among(std::span<const int> near, const FactoredGaussian& at) const {
  return small::with_size(inputs_, [&](auto q) { return strongest(q, near, at.mean.data()); });
}

double GateShares::rough_log_share(const FactoredGaussian& gaussian, int gate, int rival) const {
  return small::with_size(inputs_, [&](auto q) { return guess<true>(q, gaussian, gate, rival); });
}

void GateShares::weigh(Context& context, std::span<Hypothesis> hypotheses,
                       std::span<const int> near, double light) const {
  double sharpest = 0;
  for (const int gate : near) sharpest = std::max(sharpest, table_(1 + inputs_, gate));
  std::vector<Hypothesis*> brief;
  std::vector<Hypothesis*> thorough;
  for (Hypothesis& one : hypotheses) {
    const bool easy = one.rough_log_weight < light || one.factor(0, 0) * sharpest < narrow_share;
    (inputs_ == 1 && easy ? brief : thorough).push_back(&one);
  }
  if (!brief.empty()) weigh_by(six_points(), context.device(), brief, near);
  if (!thorough.empty()) weigh_by(points_, context.device(), thorough, near);
}

void GateShares::weigh_by(const Eigen::MatrixXd& rule, kernels::Device& device,
                          std::span<Hypothesis* const> hypotheses,
                          std::span<const int> near) const {
  const auto count = static_cast<int>(hypotheses.size());
  const auto gates = static_cast<int>(near.size());
  // The kernel gives the base at place c the gate c modulo their count.
  std::vector<int> places(count);
  std::vector<int> taken(gates);
  for (int c = 0; c < count; ++c) {
    const auto gate = std::ranges::lower_bound(near, hypotheses[c]->label) - near.begin();
    places[c] = static_cast<int>(gate) + gates * taken[gate]++;
  }
  HostFields bases(*std::ranges::max_element(places) + 1, 2 * inputs_);
  for (int c = 0; c < count; ++c) put_base(*hypotheses[c], inputs_, places[c], bases.view);
  std::vector<double> records;
  for (const int gate : near) {
    records.insert(records.end(), &records_(0, gate), &records_(0, gate) + records_.rows());
  }

  HostFields moments(count, 2 * inputs_);
  const kernels::Buffer<double> device_bases(device, bases.values);
  const kernels::Buffer<double> device_records(device, records);
  const kernels::Buffer<double> points(device, std::span(rule.data(), rule.size()));
  const kernels::Buffer<int> chosen(device, places);
  const kernels::Buffer<double> device_moments(device, moments.values.size());
  const kernels::Buffer<double> device_misfits(device, kernels::padded(count));
  device.run(kernels::GateMoments<double>{
      {bases.in<const double>(device_bases), {device_records.data(), gates, false}, inputs_},
      chosen.data(),
      points.data(),
      static_cast<int>(rule.cols()),
      moments.in<double>(device_moments),
      device_misfits.data()});
  device_moments.download(moments.values);
  const std::vector<double> misfits = device_misfits.download();
  for (int c = 0; c < count; ++c) {
    take_moments(moments.view, c, inputs_, *hypotheses[c]);
    hypotheses[c]->misfit = misfits[c];
  }
}

}  // namespace credent
