#pragma once

#include <memory>
#include <span>
#include <vector>

#include "credent/intent/selection.hpp"
#include "host/intent/online/slice_engine.hpp"

namespace credent {

/// A filter's step with the submodel that a `SubmodelSelector` chooses. All that a choice depends
/// on is in the belief, so a replay chooses alike. The references must last.
class SelectingStep {
 public:
  SelectingStep(Context& context, online::SliceEngine& engine, const NetworkFilterOptions& options);

  [[nodiscard]] const SelectionPlan& plan() const { return selector_.plan(); }

  /// As `SliceEngine::step`.
  double operator()(const NetworkBelief& before, std::span<const double> row, double slices,
                    NetworkBelief& after);

 private:
  struct Compiled {
    /// With merged combinations, if that shortens their list; otherwise null.
    std::unique_ptr<online::SliceEngine> merged;
    /// Its number in `merged`, or else in the filter's engine.
    int number = 0;
    /// Where a row has the combination, if they are merged.
    std::size_t combination_cell = 0;
  };

  /// Whether the row gives a combination that the submodel has merged.
  [[nodiscard]] bool gives_combination(int submodel, std::span<const double> row) const;

  Context& context_;
  online::SliceEngine& engine_;
  SubmodelSelector selector_;
  std::vector<Compiled> compiled_;
};

}  // namespace credent
