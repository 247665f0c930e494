#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

#include "credent/core/error.hpp"
#include "host/filter/gated_model.hpp"
#include "host/filter/stage_builder.hpp"
#include "host/io/cell.hpp"

namespace credent {
namespace {

using equations::Expression;
using equations::Graph;
using equations::Node;
using equations::Op;

constexpr double impossible = -std::numeric_limits<double>::infinity();
constexpr double log_root_two_pi = 0.91893853320467274;

class DensityBuilder : StageBuilder {
 public:
  DensityBuilder(StageEquations& stage, const Sensor& sensor)
      : StageBuilder(stage, sensor.relation.get()),
        stage_(stage),
        sensor_(sensor),
        peak_(constant(0)) {
    Expression total = constant(0);
    bool heavy_tailed = false;
    for (const NoiseTerm& term : sensor.relation->noise()) {
      for (int i = 0; i < std::ssize(term.outputs); ++i) {
        if (scale(term, i, i).node != Graph::zero) continue;
        throw InvalidArgument(fmt::format(
            "the particle filter needs noise in every measurement, but {} of sensor {} has none of "
            "its own; add some, or use a Kalman filter",
            io::quote(sensor.columns[term.outputs[i]]), io::quote(sensor.name)));
      }
      total = total + log_density(term);
      heavy_tailed = heavy_tailed || term.family == NoiseFamily::student;
    }
    stage.results = {total.node};
    if (!heavy_tailed) stage.log_peak = peak_.node;
  }

 private:
  /// A sensor with one output runs only when that is present.
  [[nodiscard]] Expression present(int output) const {
    return sensor_.columns.size() == 1 ? constant(1) : value(stage_.values.present + output);
  }

  /// Zero where the output is missing, whatever `x` is there.
  [[nodiscard]] Expression masked(int output, Expression x) const {
    return stage_.graph.dependence(x.node) == equations::Dependence::affine
               ? present(output) * x
               : select(present(output), x, constant(0));
  }

  /// The measurement less its equation and less `middle`.
  [[nodiscard]] Expression residual(int output, Expression middle) const {
    const Expression gap = value(stage_.values.measured + output) - equation(output) - middle;
    return masked(output, sensor_.angles[output] ? apply(Op::wrap, gap) : gap);
  }

  /// A term's scale of one output, or 1 where that is missing.
  [[nodiscard]] Expression own_scale(const NoiseTerm& term, int i) const {
    return select(present(term.outputs[i]), scale(term, i, i), constant(1));
  }

  Expression log_density(const NoiseTerm& term) {
    if (term.family == NoiseFamily::uniform) return uniform(term);
    if (term.family == NoiseFamily::mixture) {
      return term.model->joint().size() == 1 ? one_component(term) : mixture(term);
    }
    const auto size = static_cast<int>(term.outputs.size());
    std::vector<Node> factor;
    for (int j = 0; j < size; ++j) {
      for (int i = 0; i < size; ++i) factor.push_back(scale(term, i, j).node);
    }
    return elliptical(term, Expressions(size, constant(0)), factor);
  }

  /// The factor of the outputs that are present, with the identity for the others.
  std::vector<Node> marginal_factor(const NoiseTerm& term, std::vector<Node> factor) {
    const auto size = static_cast<int>(term.outputs.size());
    const bool diagonal = std::ranges::count(factor, Graph::zero) == size * (size - 1);
    if (!diagonal) factor = equations::outer_square(stage_.graph, factor, size);
    for (int j = 0; j < size; ++j) {
      for (int i = j; i < size; ++i) {
        const Expression both = present(term.outputs[i]) * present(term.outputs[j]);
        Node& entry = factor[i + j * size];
        entry = select(both, both.at(entry), constant(i == j ? 1 : 0)).node;
      }
    }
    return diagonal ? factor : equations::cholesky(stage_.graph, factor, size);
  }

  /// Normal or Student-t.
  Expression elliptical(const NoiseTerm& term, const Expressions& middle,
                        const std::vector<Node>& whole_factor) {
    const auto size = static_cast<int>(term.outputs.size());
    const std::vector<Node> factor = marginal_factor(term, whole_factor);
    Expressions whitened;
    Expression square = constant(0);
    Expression height = constant(0);
    Expression count = constant(0);
    for (int i = 0; i < size; ++i) {
      Expression rest = residual(term.outputs[i], middle[i]);
      for (int j = 0; j < i; ++j) rest = rest - rest.at(factor[i + j * size]) * whitened[j];
      const Expression pivot = rest.at(factor[i + i * size]);
      whitened.push_back(rest / pivot);
      square = square + whitened[i] * whitened[i];
      height = height - apply(Op::log, pivot);
      count = count + present(term.outputs[i]);
    }
    if (term.family != NoiseFamily::student) {
      height = height - log_root_two_pi * count;
      peak_ = peak_ + height;
      return height - 0.5 * square;
    }
    const double degrees = term.degrees;
    int sign = 0;
    for (int n = 1; n <= size; ++n) {
      const double norm = lgamma_r((degrees + n) / 2, &sign) - lgamma_r(degrees / 2, &sign) -
                          n * std::log(degrees * std::numbers::pi) / 2;
      height = height + norm * apply(Op::equal, count, constant(n));
    }
    return height - 0.5 * (degrees + count) * apply(Op::log, 1 + square / degrees);
  }

  Expression uniform(const NoiseTerm& term) {
    Expression total = constant(0);
    for (int i = 0; i < std::ssize(term.outputs); ++i) {
      const Expression radius = own_scale(term, i);
      const Expression height =
          -apply(Op::log, radius) - std::numbers::ln2 * present(term.outputs[i]);
      const Expression distance = apply(Op::abs, residual(term.outputs[i], constant(0)));
      peak_ = peak_ + height;
      total = total + height +
              select(apply(Op::less_equal, distance, radius), constant(0), constant(impossible));
    }
    return total;
  }

  /// A ratio of two densities would lose its digits far from the training data.
  Expression one_component(const NoiseTerm& term) {
    const CentredModel model(term.model->joint());
    const Expressions given = inputs(term, model);
    const LinearMoments line = linear_moments(*term.model);
    Expressions middle;
    std::vector<Node> factor;
    for (int j = 0; j < line.mean.size(); ++j) {
      Expression sum = constant(line.mean[j]);
      for (int i = 0; i < std::ssize(given); ++i) sum = sum + line.slope(j, i) * given[i];
      middle.push_back(scale(term, j, j) * sum);
      for (int i = 0; i < line.mean.size(); ++i) {
        factor.push_back((scale(term, i, i) * line.factor(i, j)).node);
      }
    }
    return elliptical(term, middle, factor);
  }

  Expression mixture(const NoiseTerm& term) {
    const CentredModel model(term.model->joint());
    const int given = term.model->inputs();
    Expressions point = inputs(term, model);
    Expression log2_density = constant(0);
    if (given > 0) {
      log2_density =
          -call(Op::log2_terms, add_terms(full_terms(model.mixture.leading(given))), point);
    }
    Expression height = constant(0);
    for (int i = 0; i < std::ssize(term.outputs); ++i) {
      const int output = term.outputs[i];
      const Expression gap = residual(output, scale(term, i, i) * model.centre[given + i]);
      point.push_back(apply(Op::snap, gap / own_scale(term, i), constant(model.grain[given + i])));
      height = height - apply(Op::log, own_scale(term, i));
      peak_ = peak_ - present(output) * (std::log(model.narrowest[given + i]) + log_root_two_pi);
    }
    peak_ = peak_ + height;
    const int table = term.outputs.size() == 1 ? add_terms(full_terms(model.mixture))
                                               : add_marginal(model.mixture, term.outputs);
    log2_density = log2_density + call(Op::log2_terms, table, point);
    if (term.outputs.size() == 1) log2_density = masked(term.outputs[0], log2_density);
    return height + std::numbers::ln2 * log2_density;
  }

  StageEquations& stage_;
  const Sensor& sensor_;
  Expression peak_;
};

}  // namespace

StageEquations sensor_equations(const SystemDefinition& system, const Sensor& sensor) {
  StageEquations stage{.values = {system, static_cast<int>(sensor.columns.size())}};
  const DensityBuilder builder(stage, sensor);
  return stage;
}

StageEquations map_equations(const SystemDefinition& system) {
  StageEquations stage{.values = {system, 0}};
  StageBuilder builder(stage);
  const auto imported = [&](Node node) {
    return Expression{&stage.graph, stage.graph.import(*system.graph, {&node, 1})[0]};
  };
  if (system.map) {
    stage.results = {apply(Op::log, imported(*system.map)).node};
    return stage;
  }
  const Raster& raster = *system.raster;
  const double sides[] = {static_cast<double>(raster.cells.rows()),
                          static_cast<double>(raster.cells.cols())};
  Expression inside = builder.constant(1);
  Expression position = builder.constant(0);
  for (int axis = 0; axis < 2; ++axis) {
    const Expression cell =
        apply(Op::floor,
              (imported(raster.coordinates[axis]) - raster.origin[axis]) / raster.resolution[axis]);
    inside = inside * (-1 < cell) * (cell < sides[axis]);
    position = position + cell * (axis == 0 ? 1 : sides[0]);
  }
  const Eigen::VectorXd logs =
      raster.cells.reshaped().unaryExpr([](double x) { return std::log(x); });
  stage.results = {
      select(inside, builder.lookup(logs, position), builder.constant(impossible)).node};
  return stage;
}

}  // namespace credent
