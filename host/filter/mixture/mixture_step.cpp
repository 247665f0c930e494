#include "host/filter/mixture/mixture_step.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <iterator>
#include <limits>

namespace credent {
namespace {

// The work of one step is bounded by these, for each component that the belief may have.
constexpr int pieces_per_component = 32;
constexpr int pairs_per_component = 512;
constexpr int most_rounds = 8;

/// Hypotheses below this share of the heaviest, ln 1e-3, are weighed with fewer points.
constexpr double light_log_share = -6.9;

/// A piece with less than this share of the result may have a misfit larger in proportion.
constexpr double full_share = 0.05;
constexpr double tail_emphasis = 3;
/// A split leaves between these shares of the width.
constexpr double least_shrink = 1.0 / 12;
constexpr double most_shrink = 0.55;
constexpr double gate_shrink = 1.0 / 3;

}  // namespace

MixtureStep::MixtureStep(Context& context, const Relation& relation, const FilterOptions& options)
    : context_(&context),
      options_(options.mixture),
      mixed_(std::make_shared<const MixedRelation>(relation)),
      pairing_(relation, *mixed_, options.sigma_points),
      curvature_(relation, *mixed_) {}

void MixtureStep::run(const GaussianSum& belief, const double* values,
                      std::span<const double> measured, GaussianSum& result) {
  pieces_.shorten(0);
  hypotheses_.shorten(0);
  tried_.clear();
  for (const WeightedGaussian& part : belief) add_piece(part);
  // Such a prediction needs only the masses under the gates, which are right for any width.
  const bool splits =
      !(measured.empty() && mixed_->forgets_state && mixed_->smooth.value().linear());
  for (int round = 1, first = 0; first < pieces_.size(); ++round) {
    pair_pieces(first, values, measured);
    first = pieces_.size();
    if (splits && round < most_rounds) split_pieces(values, measured);
  }
  collect(result);
}

double MixtureStep::support_within(double squared_distance) const {
  double heaviest = -std::numeric_limits<double>::infinity();
  for (const Piece& piece : pieces_) {
    if (!piece.split) heaviest = std::max(heaviest, piece.log_weight);
  }
  double support = 0;
  for (const Hypothesis& one : hypotheses_) {
    if (one.squared_distance > squared_distance) continue;
    support += std::exp(one.log_weight - one.log_likelihood - heaviest);
  }
  return support;
}

void MixtureStep::add_piece(const WeightedGaussian& part) {
  Piece& piece = pieces_.add();
  static_cast<WeightedGaussian&>(piece) = part;
  piece.split = false;
  piece.bend.reset();
}

void MixtureStep::pair_pieces(int first, const double* values, std::span<const double> measured) {
  const int first_hypothesis = hypotheses_.size();
  double top = -std::numeric_limits<double>::infinity();
  for (const Hypothesis& one : hypotheses_) top = std::max(top, one.rough_log_weight);
  for (int index = first; index < pieces_.size(); ++index) {
    Piece& piece = pieces_[index];
    pairing_.add_hypotheses(piece, index, values, measured, top, hypotheses_);
    piece.first_tried = static_cast<int>(tried_.size());
    tried_.insert(tried_.end(), pairing_.tried().begin(), pairing_.tried().end());
    piece.end_tried = static_cast<int>(tried_.size());
  }
  if (mixed_->gates) apply_gates(*mixed_->gates, first_hypothesis, top);
}

void MixtureStep::apply_gates(const GateShares& gates, int first, double top) {
  hypotheses_.remove_if(
      [&](const Hypothesis& one) {
        return !(one.rough_log_weight >= top + GateShares::negligible);
      },
      first);

  // Work grows with the gates that a launch holds. On a CPU, where launches cost little, pieces
  // therefore share one only while that adds few gates.
  const bool launches_are_cheap = context_->device_kind() == "cpu";
  for (int begin = first, end = first; begin < hypotheses_.size(); begin = end) {
    near_.clear();
    std::size_t most = 0;
    while (end < hypotheses_.size()) {
      const int index = hypotheses_[end].piece;
      const auto own =
          std::span(tried_).first(pieces_[index].end_tried).subspan(pieces_[index].first_tried);
      joined_.clear();
      std::ranges::set_union(near_, own, std::back_inserter(joined_));
      most = std::max(most, own.size() * 3 / 2 + 8);
      if (launches_are_cheap && joined_.size() > most) break;
      near_.swap(joined_);
      while (end < hypotheses_.size() && hypotheses_[end].piece == index) ++end;
    }
    gates.weigh(*context_, hypotheses_.from(begin).first(end - begin), near_,
                top + light_log_share);
  }
  hypotheses_.remove_if(
      [](const Hypothesis& one) { return !std::isfinite(one.log_weight + one.mean[0]); }, first);
}

void MixtureStep::split_pieces(const double* values, std::span<const double> measured) {
  const double total = log_total_weight(hypotheses_);
  for (Piece& piece : pieces_) piece.share = piece.gate_error = 0;
  for (Hypothesis& one : hypotheses_) {
    one.share = std::exp(one.log_weight - total);
    pieces_[one.piece].share += one.share;
  }
  for (const Hypothesis& one : hypotheses_) {
    Piece& piece = pieces_[one.piece];
    // A tail is light, but decides what a surprising measurement means. It counts by a root.
    piece.gate_error +=
        one.share * one.misfit + tail_emphasis * std::sqrt(one.share * piece.share) * one.widening;
  }
  const auto allowed = [&](const Piece& piece) {
    return options_.tolerance * std::max(1.0, full_share / piece.share);
  };
  wide_.clear();
  for (int index = 0; index < pieces_.size(); ++index) {
    Piece& piece = pieces_[index];
    if (!(allowed(piece) < 1)) continue;
    if (!piece.bend) piece.bend = curvature_.over(piece, values, measured);
    const double misfit = std::max(piece.bend->misfit, piece.gate_error / piece.share);
    if (misfit > allowed(piece)) wide_.emplace_back(piece.share * std::min(misfit, 1.0), index);
  }
  if (wide_.empty()) return;

  std::ranges::sort(wide_, std::greater{});
  int pieces_left = pieces_per_component * std::max(options_.components, 4) - pieces_.size();
  auto pairs_left = pairs_per_component * std::max(options_.components, 4) - std::ssize(tried_);
  for (const auto& [error, index] : wide_) {
    Piece& piece = pieces_[index];
    const Curvature::Bend bend = piece.bend.value();
    const bool bent = bend.misfit * piece.share > piece.gate_error;
    const double shrink =
        bent ? std::clamp(std::sqrt(0.7 * allowed(piece) / bend.misfit), least_shrink, most_shrink)
             : gate_shrink;
    const int count = split_count(shrink);
    // Narrower pieces meet fewer gates.
    const auto pairs = static_cast<int>(count * (mixed_->gates ? shrink : 1) *
                                        (piece.end_tried - piece.first_tried));
    if (count > pieces_left || pairs > pairs_left) continue;
    pieces_left -= count;
    pairs_left -= pairs;
    piece.split = true;
    split_gaussian(piece,
                   bent ? Eigen::VectorXd::Unit(piece.mean.size(), bend.column)
                        : pairing_.across_gates(piece, values),
                   shrink, parts_);
    for (const WeightedGaussian& part : parts_) add_piece(part);
  }
  hypotheses_.remove_if([&](const Hypothesis& one) { return pieces_[one.piece].split; });
}

void MixtureStep::collect(GaussianSum& result) {
  const int q = mixed_->inputs;
  result.shorten(0);
  for (const Hypothesis& one : hypotheses_) {
    const Eigen::Index n = one.mean.size() - q;
    WeightedGaussian& part = result.add();
    part.log_weight = one.log_weight;
    part.label = one.label;
    part.angles = one.angles >> q;
    part.mean = one.mean.tail(n);
    wrap_angles(part.angles, part.mean);
    part.factor = one.factor.bottomRightCorner(n, n);
    if (q == 0) continue;
    columns_ = one.factor.bottomLeftCorner(n, q);
    widen_factor(columns_, part.factor);
  }
}

}  // namespace credent
