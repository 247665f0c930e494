#include <cmath>

#include "host/filter/gated_model.hpp"
#include "host/filter/stage_builder.hpp"

namespace credent {
namespace {

using equations::Expression;
using equations::Op;

class DrawBuilder : StageBuilder {
 public:
  DrawBuilder(StageEquations& stage, const Relation& relation)
      : StageBuilder(stage, &relation), graph_(stage.graph) {
    Expressions results;
    for (int i = 0; i < relation.outputs(); ++i) results.push_back(equation(i));
    for (const NoiseTerm& term : relation.noise()) {
      const Expressions noise = draw(term);
      for (int j = 0; j < std::ssize(noise); ++j) {
        for (int i = j; i < std::ssize(noise); ++i) {
          results[term.outputs[i]] = results[term.outputs[i]] + scale(term, i, j) * noise[j];
        }
      }
    }
    for (const Expression& result : results) stage.results.push_back(result.node);
  }

 private:
  Expression normal() { return {&graph_, graph_.leaf(Op::normal_draw, draws_++)}; }
  /// Strictly between 0 and 1.
  Expression uniform() {
    return Expression{&graph_, graph_.leaf(Op::uniform_draw, draws_++)} + 0x1p-24;
  }

  Expressions draw(const NoiseTerm& term) {
    if (term.family == NoiseFamily::mixture) return draw_mixture(term);
    const Expression stretch = term.family == NoiseFamily::student
                                   ? apply(Op::sqrt, term.degrees / 2 / gamma(term.degrees / 2))
                                   : constant(1);
    Expressions noise;
    for (std::size_t i = 0; i < term.outputs.size(); ++i) {
      noise.push_back(term.family == NoiseFamily::uniform ? 2 * uniform() - 1 : stretch * normal());
    }
    return noise;
  }

  /// Marsaglia and Tsang's (2000) method at `shape` + 1, scaled back. It accepts 97% of its tries
  /// or more, so after three at most one draw in 50,000 falls back on the middle.
  Expression gamma(double shape) {
    const double d = shape + 2.0 / 3;
    Expression chosen = constant(1);
    for (int attempt = 0; attempt < 3; ++attempt) {
      const Expression x = normal();
      const Expression root = 1 + x / std::sqrt(9 * d);
      const Expression v = root * root * root;
      // A negative v gives NaN, and is refused.
      const Expression bound = 0.5 * (x * x) + d * (1 - v + apply(Op::log, v));
      chosen = select(apply(Op::log, uniform()) < bound, v, chosen);
    }
    return d * chosen * apply(Op::exp, apply(Op::log, uniform()) / shape);
  }

  /// The component that each particle draws from, by its share of the density at `inputs`.
  Expression pick(const GaussianMixture& mixture, const Expressions& inputs) {
    if (inputs.empty()) {
      TermSet weights(mixture.size(), 1, false);
      for (int k = 0; k < mixture.size(); ++k) {
        weights.set_peak(k, mixture.log_weights()[k], Eigen::VectorXd::Zero(1),
                         Eigen::MatrixXd::Ones(1, 1));
      }
      return call(Op::pick_term, add_terms(weights), {{constant(0)}}, constant(0), uniform());
    }
    const int gates = add_terms(full_terms(mixture.leading(static_cast<int>(inputs.size()))));
    const Expression total = call(Op::log2_terms, gates, inputs);
    return call(Op::pick_term, gates, inputs, total, uniform());
  }

  Expressions draw_mixture(const NoiseTerm& term) {
    const CentredModel model(term.model->joint());
    const GaussianMixture& mixture = model.mixture;
    const int given = term.model->inputs();
    const int size = term.model->outputs();
    Expressions gaps = inputs(term, model);
    const Expression component = pick(mixture, gaps);
    for (int j = 0; j < given; ++j) gaps[j] = gaps[j] - lookup(mixture.means().col(j), component);

    // One row per component, with its matrices by columns.
    Eigen::MatrixXd slopes(mixture.size(), size * given);
    Eigen::MatrixXd factors(mixture.size(), size * size);
    for (int k = 0; k < mixture.size(); ++k) {
      const LinearMoments line = linear_moments({mixture.subset({k}), given});
      slopes.row(k) = line.slope.reshaped();
      factors.row(k) = line.factor.reshaped();
    }
    Expressions normals;
    Expressions noise;
    for (int i = 0; i < size; ++i) {
      normals.push_back(normal());
      Expression sum = lookup(mixture.means().col(given + i), component) + model.centre[given + i];
      for (int j = 0; j < given; ++j)
        sum = sum + lookup(slopes.col(i + j * size), component) * gaps[j];
      for (int j = 0; j <= i; ++j)
        sum = sum + lookup(factors.col(i + j * size), component) * normals[j];
      noise.push_back(sum);
    }
    return noise;
  }

  equations::Graph& graph_;
  int draws_ = 0;
};

}  // namespace

StageEquations draw_equations(const SystemDefinition& system, const Relation& relation) {
  StageEquations stage{.values = {system, 0}, .moves = true};
  const DrawBuilder builder(stage, relation);
  return stage;
}

}  // namespace credent
