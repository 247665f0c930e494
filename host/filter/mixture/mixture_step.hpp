#pragma once

#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "host/filter/mixture/curvature.hpp"
#include "host/filter/mixture/pairing.hpp"

namespace credent {

/// Takes a belief through one relation. Components that are too wide for the equations' curvature
/// or the model's gates are split and tried again, as far as they matter to the result.
class MixtureStep {
 public:
  /// The relation must have no `mixture_obstacle`. `context` must outlive this.
  MixtureStep(Context& context, const Relation& relation, const FilterOptions& options);

  /// Makes `result` the distribution of the state given `measured`, or without that of the outputs.
  /// Its weights sum to the likelihood, and it is empty if the relation is undefined everywhere.
  void run(const GaussianSum& belief, const double* values, std::span<const double> measured,
           GaussianSum& result);

  /// In the last run, the prior weight of the hypotheses that had the measurement within this
  /// squared distance, as a multiple of the heaviest piece of the belief.
  [[nodiscard]] double support_within(double squared_distance) const;

  [[nodiscard]] const MixedRelation& mixed() const { return *mixed_; }

 private:
  struct Piece : WeightedGaussian {
    bool split = false;
    /// Its part of the result's weight, and the misfit of its hypotheses times theirs.
    double share = 0;
    double gate_error = 0;
    std::optional<Curvature::Bend> bend;
    /// Its range in `tried_`.
    int first_tried = 0;
    int end_tried = 0;
  };

  void add_piece(const WeightedGaussian& part);
  /// Pairs the pieces from `first` on.
  void pair_pieces(int first, const double* values, std::span<const double> measured);
  /// Of the hypotheses from `first` on. `top` is the largest rough weight of all.
  void apply_gates(const GateShares& gates, int first, double top);
  void split_pieces(const double* values, std::span<const double> measured);
  void collect(GaussianSum& result);

  Context* context_;
  MixtureOptions options_;
  std::shared_ptr<const MixedRelation> mixed_;
  Pairing pairing_;
  Curvature curvature_;

  Pool<Piece> pieces_;
  Pool<Hypothesis> hypotheses_;
  GaussianSum parts_;
  std::vector<int> tried_, near_, joined_;
  /// The errors of the pieces that want splitting, and their numbers.
  std::vector<std::pair<double, int>> wide_;
  Eigen::MatrixXd columns_;
};

}  // namespace credent
