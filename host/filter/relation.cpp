#include "host/filter/relation.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "credent/filter/system.hpp"
#include "host/filter/equations/expression.hpp"
#include "host/filter/equations/scalar_program.hpp"
#include "host/filter/gated_model.hpp"

namespace credent {
namespace {

using equations::Dependence;
using equations::Expression;
using equations::Graph;
using equations::Node;
using equations::Op;
using equations::ScalarProgram;

/// A program and the matrix that it fills.
template <class Matrix>
struct Quantity {
  ScalarProgram program;
  Matrix result;
  bool varies;
  bool started = false;
  bool current = false;

  Quantity(const Graph& graph, const std::vector<Node>& roots, int rows)
      : program(graph, roots),
        result(rows, std::ssize(roots) / rows),
        varies(std::ranges::any_of(roots, [&](Node root) { return graph.varies(root); })) {}

  void follow(const double* values) {
    if (current) return;
    started ? program.change_values(values, result.data())
            : program.set_values(values, result.data());
    started = current = true;
  }

  const Matrix& at(const double* values, const double* x) {
    follow(values);
    if (varies) program.set_state(x, result.data());
    return result;
  }
};

/// A model whose moments no formula gives. Programs read them as further states, from `first` on:
/// the mean, its slope, the factor, and the inputs at which they hold.
struct NumericTerm {
  GatedModel model;
  int first_input;
  int first;
  int first_slope;
  int first_factor;
  int first_given;
  int end;
};

struct InputRange {
  double lowest = std::numeric_limits<double>::infinity();
  double highest = -std::numeric_limits<double>::infinity();
};

/// A model file does not hold its data's range, but its components cover it. The background is a
/// light component that is the widest.
std::vector<InputRange> training_ranges(const std::vector<NoiseTerm>& noise) {
  std::vector<InputRange> ranges;
  for (const NoiseTerm& term : noise) {
    for (int j = 0; term.model && j < term.model->inputs(); ++j) {
      const GaussianMixture& joint = term.model->joint();
      Eigen::VectorXd deviations(joint.size());
      for (int k = 0; k < joint.size(); ++k)
        deviations[k] = joint.covariance_factor(k).row(j).norm();
      int widest = 0;
      deviations.maxCoeff(&widest);
      InputRange& range = ranges.emplace_back();
      for (int k = 0; k < joint.size(); ++k) {
        if (k == widest && joint.log_weights()[k] < std::log(0.1)) continue;
        range.lowest = std::min(range.lowest, joint.means()(k, j) - 3 * deviations[k]);
        range.highest = std::max(range.highest, joint.means()(k, j) + 3 * deviations[k]);
      }
    }
  }
  return ranges;
}

/// The first two moments of a relation, as expressions.
class MomentBuilder {
 public:
  MomentBuilder(Graph& graph, const Relation::Parts& parts)
      : mean(graph.import(*parts.graph, parts.equations)),
        inputs(graph.import(*parts.graph, parts.inputs)),
        scale(graph.import(*parts.graph, parts.scale)),
        factor(scale),
        expressions(mean),
        extended_states(parts.states),
        zero_{&graph, Graph::zero},
        states_(parts.states),
        outputs_(static_cast<int>(parts.equations.size())),
        tangent_(outputs_, Graph::zero) {
    expressions.insert(expressions.end(), inputs.begin(), inputs.end());
    for (const NoiseTerm& term : parts.noise) add(term);
  }

  std::vector<Node> jacobian() {
    std::vector<Node> roots = mean;
    for (int i = 0; i < outputs_; ++i) roots[i] = (zero_.at(mean[i]) + zero_.at(tangent_[i])).node;
    return equations::jacobian(*zero_.graph, roots, states_);
  }

  std::vector<Node> mean;
  std::vector<Node> inputs;
  std::vector<Node> scale;
  std::vector<Node> factor;
  std::vector<Node> expressions;
  std::vector<NumericTerm> numeric;
  int extended_states;

 private:
  void add(const NoiseTerm& term) {
    if (term.family == NoiseFamily::uniform) widen(term, std::sqrt(1.0 / 3));
    if (term.family == NoiseFamily::student && term.degrees > 2) {
      widen(term, std::sqrt(term.degrees / (term.degrees - 2)));
    }
    if (term.family != NoiseFamily::mixture) return;
    if (term.model->inputs() > 0 && term.model->joint().size() > 1) return add_numeric(term);

    const LinearMoments line = linear_moments(*term.model);
    for (int i = 0; i < line.mean.size(); ++i) {
      Expression value = zero_.constant(line.mean[i]);
      for (int j = 0; j < line.centre.size(); ++j) {
        value = value + line.slope(i, j) * (input(term, j) - line.centre[j]);
      }
      add_scaled(mean, term.outputs[i], value);
      for (int j = 0; j <= i; ++j) set_factor(term, i, j, zero_.constant(line.factor(i, j)));
    }
  }

  void add_numeric(const NoiseTerm& term) {
    const int given = term.model->inputs();
    const int size = term.model->outputs();
    const int first = extended_states;
    const int first_slope = first + size;
    const int first_factor = first_slope + size * given;
    const int first_given = first_factor + size * size;
    extended_states = first_given + given;
    numeric.push_back({GatedModel(*term.model), term.first_input, first, first_slope, first_factor,
                       first_given, extended_states});

    const auto known = [&](int index) { return zero_.at(zero_.graph->leaf(Op::state, index)); };
    for (int i = 0; i < size; ++i) {
      add_scaled(mean, term.outputs[i], known(first + i));
      for (int j = 0; j < given; ++j) {
        add_scaled(tangent_, term.outputs[i],
                   known(first_slope + i + j * size) * (input(term, j) - known(first_given + j)));
      }
      for (int j = 0; j <= i; ++j) set_factor(term, i, j, known(first_factor + i + j * size));
    }
  }

  void widen(const NoiseTerm& term, double ratio) {
    for (const int j : term.outputs) {
      for (const int i : term.outputs) {
        factor[i + j * outputs_] = (ratio * zero_.at(scale[i + j * outputs_])).node;
      }
    }
  }

  [[nodiscard]] Expression input(const NoiseTerm& term, int j) const {
    return zero_.at(inputs[term.first_input + j]);
  }
  [[nodiscard]] Expression scale_of(int output) const {
    return zero_.at(scale[output + output * outputs_]);
  }
  void add_scaled(std::vector<Node>& sums, int output, Expression value) const {
    sums[output] = (zero_.at(sums[output]) + scale_of(output) * value).node;
  }
  void set_factor(const NoiseTerm& term, int i, int j, Expression value) {
    factor[term.outputs[i] + term.outputs[j] * outputs_] = (scale_of(term.outputs[i]) * value).node;
  }

  Expression zero_;
  int states_;
  int outputs_;
  /// Zero in value, with the derivative that the numeric terms add to the mean.
  std::vector<Node> tangent_;
};

}  // namespace

/// What each evaluator starts as a copy of.
struct Relation::Compiled {
  Quantity<Eigen::VectorXd> mean;
  Quantity<Eigen::MatrixXd> jacobian;
  Quantity<Eigen::MatrixXd> factor;
  Quantity<Eigen::VectorXd> expressions;
  Quantity<Eigen::MatrixXd> expressions_jacobian;
  Quantity<Eigen::MatrixXd> scale;
  std::vector<NumericTerm> numeric;
  /// A copy of `expressions` for the learned models, which must not disturb a caller's result.
  Quantity<Eigen::VectorXd> inputs;
  std::vector<InputRange> ranges;

  int states;
  equations::ValueWatch watch;
  /// The state and the numeric terms' moments there; current unless it starts with NaN.
  std::vector<double> extended;

  const double* extend(const double* x) {
    if (numeric.empty()) return x;
    if (std::equal(x, x + states, extended.begin())) return extended.data();
    std::copy_n(x, states, extended.begin());
    const double* given = inputs.at(watch.values(), x).data() + mean.result.size();
    for (NumericTerm& term : numeric) {
      term.model.condition(given + term.first_input);
      term.model.moments(&extended[term.first], &extended[term.first_slope],
                         &extended[term.first_factor]);
      std::copy_n(given + term.first_input, term.end - term.first_given,
                  &extended[term.first_given]);
    }
    return extended.data();
  }
};

Relation::Relation(Parts parts) : parts_(std::move(parts)) {
  constexpr double unset = std::numeric_limits<double>::quiet_NaN();
  Graph graph;
  MomentBuilder moments(graph, parts_);
  const auto most = [&](const std::vector<Node>& nodes) {
    Dependence dependence = Dependence::none;
    for (const Node node : nodes) dependence = std::max(dependence, graph.dependence(node));
    return dependence;
  };
  // A numeric term whose inputs are the same for every state is a constant.
  bool gated = false;
  for (const NoiseTerm& term : parts_.noise) {
    if (!term.model || term.model->joint().size() == 1) continue;
    for (int j = 0; j < term.model->inputs(); ++j) {
      gated = gated || graph.varies(moments.inputs[term.first_input + j]);
    }
  }
  const bool scale_varies = most(moments.scale) != Dependence::none;
  linear_expressions_ = most(moments.expressions) != Dependence::nonlinear;
  linear_ = !gated && most(moments.mean) != Dependence::nonlinear;
  noise_depends_on_state_ = gated || scale_varies;

  std::vector<Node> all = moments.expressions;
  all.insert(all.end(), moments.scale.begin(), moments.scale.end());
  const equations::ValueWatch watch(graph, all);
  used_values_ = watch.used();

  const std::vector<Node> jacobian = moments.jacobian();
  const std::vector<Node> slopes = equations::jacobian(graph, moments.expressions, states());
  std::vector<Node> shapes = jacobian;
  shapes.insert(shapes.end(), moments.factor.begin(), moments.factor.end());
  shaping_values_ = moments.numeric.empty() ? graph.leaves(Op::value, shapes) : used_values_;
  operations_ = graph.size();
  const int rows = outputs() + inputs();
  const Quantity<Eigen::VectorXd> expressions(graph, moments.expressions, rows);
  compiled_ = std::make_shared<const Compiled>(
      Compiled{{graph, moments.mean, outputs()},
               {graph, jacobian, outputs()},
               {graph, moments.factor, outputs()},
               expressions,
               {graph, slopes, rows},
               {graph, moments.scale, outputs()},
               std::move(moments.numeric),
               expressions,
               training_ranges(parts_.noise),
               states(),
               watch,
               std::vector<double>(moments.extended_states, unset)});
}

bool Relation::gaussian() const {
  return std::ranges::all_of(noise(), [](const NoiseTerm& term) {
    return term.family == NoiseFamily::normal || (term.model && term.model->joint().size() == 1);
  });
}

struct Evaluator::State : Relation::Compiled {};

Evaluator::Evaluator(const Relation& relation)
    : state_(std::make_unique<State>(State{*relation.compiled_})) {}
Evaluator::Evaluator(const Evaluator& other) : state_(std::make_unique<State>(*other.state_)) {}
Evaluator::Evaluator(Evaluator&& other) noexcept = default;
Evaluator::~Evaluator() = default;

Evaluator& Evaluator::operator=(Evaluator other) noexcept {
  state_.swap(other.state_);
  return *this;
}

bool Evaluator::set_values(const double* values) {
  State& s = *state_;
  if (!s.watch.changed(values)) return false;
  s.mean.current = s.jacobian.current = s.factor.current = s.expressions.current = false;
  s.expressions_jacobian.current = s.scale.current = s.inputs.current = false;
  s.extended[0] = std::numeric_limits<double>::quiet_NaN();
  return true;
}

const Eigen::VectorXd& Evaluator::mean(const double* x) {
  return state_->mean.at(state_->watch.values(), state_->extend(x));
}

void Evaluator::reserve_points(int points) {
  if (state_->numeric.empty()) state_->mean.program.reserve_points(points);
}

void Evaluator::means(const Eigen::MatrixXd& points, int count, Eigen::MatrixXd& results) {
  State& s = *state_;
  if (s.numeric.empty()) {
    s.mean.follow(s.watch.values());
    return s.mean.program.set_states(points.data(), static_cast<int>(points.rows()),
                                     results.data());
  }
  double x[max_states];
  for (int k = 0; k < count; ++k) {
    for (int i = 0; i < s.states; ++i) x[i] = points(k, i);
    results.row(k) = mean(x);
  }
}

const Eigen::MatrixXd& Evaluator::jacobian(const double* x) {
  return state_->jacobian.at(state_->watch.values(), state_->extend(x));
}

const Eigen::MatrixXd& Evaluator::noise_factor(const double* x) {
  return state_->factor.at(state_->watch.values(), state_->extend(x));
}

bool Evaluator::outside_training(const double* x) {
  if (state_->ranges.empty()) return false;
  const double* input =
      state_->inputs.at(state_->watch.values(), x).data() + state_->mean.result.size();
  return std::ranges::any_of(state_->ranges, [&](const InputRange& range) {
    const double value = *input++;
    return value < range.lowest || value > range.highest;
  });
}

const Eigen::VectorXd& Evaluator::expressions(const double* x) {
  return state_->expressions.at(state_->watch.values(), x);
}

const Eigen::MatrixXd& Evaluator::expressions_jacobian(const double* x) {
  return state_->expressions_jacobian.at(state_->watch.values(), x);
}

const Eigen::MatrixXd& Evaluator::scale(const double* x) {
  return state_->scale.at(state_->watch.values(), x);
}

}  // namespace credent
