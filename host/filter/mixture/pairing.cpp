#include "host/filter/mixture/pairing.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace credent {
namespace {

/// Copies `rows` × `columns` entries between matrices, faster than Eigen does small blocks.
void copy_block(const Eigen::MatrixXd& from, int from_row, int from_column, int rows, int columns,
                Eigen::MatrixXd& to, int to_row, int to_column) {
  for (int j = 0; j < columns; ++j) {
    for (int i = 0; i < rows; ++i)
      to(to_row + i, to_column + j) = from(from_row + i, from_column + j);
  }
}

}  // namespace

Pairing::Pairing(const Relation& relation, const MixedRelation& mixed,
                 const SigmaPoints& sigma_points)
    : mixed_(&mixed),
      lineariser_(mixed.smooth.value(), points_unless_linear(mixed.smooth.value(), sigma_points)),
      whole_(relation),
      output_angles_(angle_mask(relation.angles())),
      tried_(mixed.components.size()),
      scaled_noise_(relation.outputs(), relation.outputs()) {
  std::iota(tried_.begin(), tried_.end(), 0);
}

void Pairing::add_hypotheses(const WeightedGaussian& piece, int index, const double* values,
                             std::span<const double> measured, double& top,
                             Pool<Hypothesis>& hypotheses) {
  find_joint(piece, lineariser_.near(piece, values), measured);
  const int rival = mixed_->gates ? mixed_->gates->find_near(given_, tried_) : 0;
  whole_.set_values(values);
  const Eigen::MatrixXd& scale = whole_.scale(piece.mean.data());
  for (const int k : tried_) {
    const Linearisation& outputs =
        mixed_->components.size() > 1 ? with_component(k, scale) : outputs_;
    Hypothesis& one = hypotheses.add();
    bool kept = measured.empty() ? append_outputs(outputs, one) : observe(outputs, measured, one);
    one.label = k;
    one.piece = index;
    one.misfit = one.widening = 0;
    one.log_weight = piece.log_weight + mixed_->log_weights[k] + one.log_likelihood;
    if (kept && mixed_->gates) {
      const GateShares& gates = *mixed_->gates;
      const auto matters = [&](int beside) {
        one.rough_log_weight = one.log_weight + gates.rough_log_share(one, k, beside);
        return one.rough_log_weight >= top + GateShares::negligible;
      };
      // A measurement moves the inputs, mostly to where the background alone outweighs the gate.
      kept = measured.empty()
                 ? matters(rival)
                 : one.log_weight >= top + GateShares::negligible && matters(gates.widest()) &&
                       matters(gates.strongest_among(tried_, one));
      if (kept) top = std::max(top, one.rough_log_weight);
    }
    if (!kept) hypotheses.shorten(hypotheses.size() - 1);
  }
}

bool Pairing::observe(const Linearisation& outputs, std::span<const double> measured,
                      Hypothesis& hypothesis) {
  static_cast<FactoredGaussian&>(hypothesis) = given_;
  update_gaussian(outputs, measured, Gate(), hypothesis, innovation_);
  hypothesis.log_likelihood = innovation_.log_likelihood;
  hypothesis.squared_distance = innovation_.squared_distance;
  return innovation_.outcome == UpdateOutcome::used;
}

Eigen::VectorXd Pairing::across_gates(const FactoredGaussian& piece, const double* values) {
  const Eigen::MatrixXd& spread = lineariser_.near(piece, values).spread;
  Eigen::VectorXd direction = Eigen::VectorXd::Unit(piece.mean.size(), 0);
  double widest = 0;
  for (int i = 0; i < mixed_->inputs; ++i) {
    const double length = spread.row(i).norm();
    if (!(length / mixed_->resolutions[i] > widest)) continue;
    widest = length / mixed_->resolutions[i];
    direction = spread.row(i).transpose() / length;
  }
  return direction;
}

void Pairing::find_joint(const FactoredGaussian& piece, const Linearisation& near,
                         std::span<const double> measured) {
  const int q = mixed_->inputs;
  if (q == 0 && !measured.empty()) {
    given_ = piece;
    outputs_ = near;
    return;
  }
  const auto n = static_cast<int>(piece.mean.size());
  const auto m = static_cast<int>(near.mean.size()) - q;
  const int carried = measured.empty() ? 0 : n;
  const int given = q + carried;

  // The rows are the inputs, the carried states and the outputs.
  columns_.setZero(given + m, n);
  joint_.setZero(given + m, given + m);
  copy_block(near.spread, 0, 0, q, n, columns_, 0, 0);
  copy_block(near.noise, 0, 0, q, q, joint_, 0, 0);
  copy_block(piece.factor, 0, 0, carried, n, columns_, q, 0);
  for (int i = 0; i < m; ++i) {
    // A missing output may be undefined.
    if (!measured.empty() && std::isnan(measured[i])) continue;
    copy_block(near.spread, q + i, 0, 1, n, columns_, given + i, 0);
    copy_block(near.noise, q + i, 0, 1, q, joint_, given + i, 0);
    copy_block(near.noise, q + i, q, 1, m, joint_, given + i, given);
  }
  widen_factor(columns_, joint_);

  given_.mean.resize(given);
  for (int i = 0; i < given; ++i) given_.mean[i] = i < q ? near.mean[i] : piece.mean[i - q];
  given_.factor = joint_.topLeftCorner(given, given);
  given_.angles = carried > 0 ? piece.angles << q : 0;
  outputs_.mean = near.mean.tail(m);
  outputs_.spread = joint_.bottomLeftCorner(m, given);
  outputs_.noise = joint_.bottomRightCorner(m, m);
  outputs_.angles = output_angles_;
}

const Linearisation& Pairing::with_component(int k, const Eigen::MatrixXd& scale) {
  const LinearMoments& line = mixed_->components[k];
  const int q = mixed_->inputs;
  const auto m = static_cast<int>(line.mean.size());
  paired_ = outputs_;
  for (int r = 0; r < m; ++r) {
    // The scale of the other outputs may be undefined.
    const bool covered = line.factor(r, r) > 0;
    for (int j = 0; j < m; ++j) scaled_noise_(r, j) = 0;
    if (!covered) continue;
    for (int i = 0; i <= r; ++i) {
      const double ratio = scale(r, i);
      if (ratio == 0) continue;
      double mean = line.mean[i];
      for (int z = 0; z < q; ++z) {
        mean += line.slope(i, z) * (given_.mean[z] - line.centre[z]);
        for (int j = 0; j <= z; ++j) {
          paired_.spread(r, j) += ratio * line.slope(i, z) * given_.factor(z, j);
        }
      }
      paired_.mean[r] += ratio * mean;
      for (int j = 0; j <= i; ++j) scaled_noise_(r, j) += ratio * line.factor(i, j);
    }
  }
  widen_factor(scaled_noise_, paired_.noise);
  return paired_;
}

bool Pairing::append_outputs(const Linearisation& outputs, Hypothesis& hypothesis) const {
  const int q = mixed_->inputs;
  const auto m = static_cast<int>(outputs.mean.size());
  hypothesis.mean.resize(q + m);
  hypothesis.factor.setZero(q + m, q + m);
  hypothesis.log_likelihood = hypothesis.squared_distance = 0;
  hypothesis.angles = output_angles_ << q;
  copy_block(given_.factor, 0, 0, q, q, hypothesis.factor, 0, 0);
  copy_block(outputs.spread, 0, 0, m, q, hypothesis.factor, q, 0);
  copy_block(outputs.noise, 0, 0, m, m, hypothesis.factor, q, q);
  // Whatever is not finite in a row has reached its diagonal.
  double zero_if_finite = 0;
  for (int i = 0; i < q + m; ++i) {
    hypothesis.mean[i] = i < q ? given_.mean[i] : outputs.mean[i - q];
    zero_if_finite += 0 * (hypothesis.mean[i] + hypothesis.factor(i, i));
  }
  return zero_if_finite == 0;
}

}  // namespace credent
