#pragma once

// What the equations of draws and of densities are both built from.

#include <Eigen/Core>
#include <span>
#include <vector>

#include "host/filter/equations/expression.hpp"
#include "host/filter/stage_equations.hpp"
#include "host/mixture/marginal_terms.hpp"

namespace credent {

/// A mixture about a centre, so that float32 holds it wherever it lies. Its means are multiples of
/// a grain, which hides their rounding errors from the particles.
struct CentredModel {
  explicit CentredModel(const GaussianMixture& joint);

  Eigen::VectorXd centre;
  /// The least conditional deviation of any component.
  Eigen::VectorXd narrowest;
  Eigen::VectorXd grain;
  GaussianMixture mixture;
};

class StageBuilder {
 public:
  using Expression = equations::Expression;
  using Expressions = std::vector<Expression>;

  /// Fills `stage`. Without a relation, it has no outputs.
  explicit StageBuilder(StageEquations& stage, const Relation* relation = nullptr);

  [[nodiscard]] Expression constant(double value) const { return zero_.constant(value); }
  [[nodiscard]] Expression value(int index) const;
  [[nodiscard]] Expression equation(int output) const { return zero_.at(equations_[output]); }
  /// Entry (i, j) of a term's own scale.
  [[nodiscard]] Expression scale(const NoiseTerm& term, int i, int j) const;
  /// The inputs of a term's model, less its centre.
  [[nodiscard]] Expressions inputs(const NoiseTerm& term, const CentredModel& model) const;

  /// Entry `position` of `numbers`; a constant if they are all the same.
  Expression lookup(const Eigen::Ref<const Eigen::VectorXd>& numbers, Expression position);
  /// These give the index of a table.
  int add_terms(const TermSet& terms);
  int add_marginal(const GaussianMixture& joint, const std::vector<int>& outputs);
  /// `log2_terms` or `pick_term`.
  Expression call(equations::Op op, int table, std::span<const Expression> point, Expression b = {},
                  Expression c = {});

 private:
  int add_numbers(const Eigen::Ref<const Eigen::VectorXd>& numbers, int count);

  StageEquations& stage_;
  Expression zero_;
  std::vector<equations::Node> equations_;
  std::vector<equations::Node> inputs_;
  std::vector<equations::Node> scale_;
};

}  // namespace credent
