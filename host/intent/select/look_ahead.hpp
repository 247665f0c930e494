#pragma once

// The cost of a sequence of submodels, for the search.

#include <span>
#include <vector>

#include "credent/solve/branch_and_bound.hpp"
#include "host/intent/select/submodels.hpp"

namespace credent {

/// A state is the belief that the submodels so far predict for a stage, followed by its marginal
/// over the target. A submodel restricts it to its states and rescales it. One that has none of
/// that belief's probability deviates by 1, and goes on from the full model's prediction.
class LookAhead : public StagedProblem {
 public:
  /// `submodels` must outlive this.
  LookAhead(const Submodels& submodels, const SelectionOptions& options);

  [[nodiscard]] int state_size() const { return chain().size() + chain().targets; }
  /// Predicts with the full model from the belief of the slice before. Returns the first state.
  std::span<const double> start(std::span<const double> belief);

  void step_costs(int stage, int previous, std::span<const double> state,
                  std::span<double> costs) const override;
  void advance(int stage, int choice, std::span<const double> state,
               std::span<double> next) const override;
  [[nodiscard]] double least_cost(int stage) const override;

 private:
  [[nodiscard]] const TargetChain& chain() const { return submodels_->chain; }
  [[nodiscard]] std::span<const double> full_state(int stage) const;
  [[nodiscard]] std::span<const double> marginal_of(std::span<const double> state) const {
    return state.subspan(chain().size());
  }
  [[nodiscard]] double mass(int submodel, std::span<const double> marginal) const;
  [[nodiscard]] double deviation(int submodel, std::span<const double> p,
                                 std::span<const double> q) const;
  void predict(std::span<const double> belief, std::span<const char> kept,
               std::span<double> state) const;

  const Submodels* submodels_;
  SelectionOptions options_;
  /// The full model's state at each stage.
  std::vector<double> predicted_;
};

}  // namespace credent
