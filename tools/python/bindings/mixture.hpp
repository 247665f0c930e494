#pragma once

#include <optional>
#include <vector>

#include "credent/mixture/model.hpp"
#include "credent/mixture/rows.hpp"
#include "tools/python/bindings/options.hpp"

namespace credent::python {

/// A model whose inputs come first, and its forms for evaluation. Those are made on first use,
/// which needs the GIL.
class HeldModel {
 public:
  /// Throws InvalidArgument for names that do not fit. Without any they are x0, x1, ...
  explicit HeldModel(Model model);

  [[nodiscard]] const Model& model() const { return model_; }
  /// Throws InvalidArgument, naming `operation`, if the model has inputs.
  [[nodiscard]] const GaussianMixture& density(const char* operation) const;
  [[nodiscard]] const ConditionalMixture& conditional() const;
  [[nodiscard]] const RowScorer& scorer() const;
  /// One for each component, without its weight.
  [[nodiscard]] const std::vector<RowScorer>& component_scorers() const;

 private:
  Model model_;
  mutable std::optional<ConditionalMixture> conditional_;
  mutable std::optional<RowScorer> scorer_;
  mutable std::vector<RowScorer> component_scorers_;
};

}  // namespace credent::python
