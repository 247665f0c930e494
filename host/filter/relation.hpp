#pragma once

// The transition, each sensor and the prior are relations:
//
//   outputs = equations(x, values) + Σ over noise terms of scale(x, values) · e.
//
// The terms are independent and cover disjoint outputs; an output in none has no noise. A learned
// model that stands alone is a term beside equations that are zero.

#include <Eigen/Core>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "credent/mixture/conditional.hpp"
#include "host/filter/program.hpp"

namespace credent {

/// The distribution of e.
enum class NoiseFamily {
  /// Standard normal.
  normal,
  /// Multivariate Student-t with the identity as its scale matrix.
  student,
  /// Independent and uniform between -1 and 1; the scale is diagonal.
  uniform,
  /// `NoiseTerm::model` at the term's inputs; the scale is diagonal.
  mixture
};

struct NoiseTerm {
  NoiseFamily family = NoiseFamily::normal;
  /// The outputs of the relation that it covers, ascending.
  std::vector<int> outputs;
  /// Degrees of freedom of `student`.
  double degrees = 0;
  /// For `mixture`, written or learned: its inputs, if any, and then `outputs` in their order.
  std::optional<ConditionalMixture> model;
  /// The model's file and the names of its inputs, for messages.
  std::string file;
  std::vector<std::string> input_names;
  /// Where the model's inputs start among the relation's.
  int first_input = 0;
};

class Relation {
 public:
  struct Parts {
    std::shared_ptr<const equations::Graph> graph;
    int states = 0;
    /// One per output.
    std::vector<equations::Node> equations;
    std::vector<bool> angles;
    /// The inputs of all learned models, term after term.
    std::vector<equations::Node> inputs;
    /// Outputs × outputs by columns, lower triangular, and zero between terms.
    std::vector<equations::Node> scale;
    std::vector<NoiseTerm> noise;
  };

  explicit Relation(Parts parts);

  [[nodiscard]] int states() const { return parts_.states; }
  [[nodiscard]] int outputs() const { return static_cast<int>(parts_.equations.size()); }
  /// How many inputs its learned models have in all.
  [[nodiscard]] int inputs() const { return static_cast<int>(parts_.inputs.size()); }
  [[nodiscard]] const std::vector<bool>& angles() const { return parts_.angles; }
  [[nodiscard]] const std::vector<NoiseTerm>& noise() const { return parts_.noise; }
  [[nodiscard]] const Parts& parts() const { return parts_; }
  /// The size of its graph, with moments and derivatives.
  [[nodiscard]] int operations() const { return operations_; }

  /// Whether `Evaluator::mean` is affine in x, so that its Jacobian depends on the values only.
  [[nodiscard]] bool linear() const { return linear_; }
  /// The same for `Evaluator::expressions`.
  [[nodiscard]] bool linear_expressions() const { return linear_expressions_; }
  /// Whether `Evaluator::noise_factor` depends on x.
  [[nodiscard]] bool noise_depends_on_state() const { return noise_depends_on_state_; }
  /// Whether every term is normal or has one component, so that two moments describe it exactly.
  [[nodiscard]] bool gaussian() const;
  /// The positions of the values that it reads, ascending.
  [[nodiscard]] const std::vector<int>& used_values() const { return used_values_; }
  /// Those that the Jacobian and the noise depend on, which leaves out a control that only adds.
  [[nodiscard]] const std::vector<int>& shaping_values() const { return shaping_values_; }

 private:
  friend class Evaluator;

  Parts parts_;
  int operations_ = 0;
  bool linear_ = false;
  bool linear_expressions_ = false;
  bool noise_depends_on_state_ = false;
  std::vector<int> used_values_;
  std::vector<int> shaping_values_;
  struct Compiled;
  std::shared_ptr<const Compiled> compiled_;
};

/// Evaluates a relation in float64 without allocating. It serves one thread, and may outlive the
/// relation. A result stays valid until the next call of the same function or of `set_values`.
/// Angles are not wrapped. Outside an equation's domain, and for a negative variance, results are
/// NaN.
class Evaluator {
 public:
  explicit Evaluator(const Relation& relation);
  Evaluator(const Evaluator& other);
  Evaluator(Evaluator&& other) noexcept;
  Evaluator& operator=(Evaluator other) noexcept;
  ~Evaluator();

  /// Computes all that does not depend on x; call it before anything else. Returns false, at almost
  /// no cost, if the values that the relation reads are those of the last call.
  bool set_values(const double* values);

  // The two moments of the outputs at x, whatever the noise: what Gaussian filters need. A
  // Student-t of at most two degrees has no covariance, and gives its scale matrix.

  [[nodiscard]] const Eigen::VectorXd& mean(const double* x);
  /// Readies `means` for that many points.
  void reserve_points(int points);
  /// `mean` at each row of `points`, into that row of `results`. The rows are a multiple of
  /// `vectors::most_lanes`, of which the first `count` matter. It may differ by rounding.
  void means(const Eigen::MatrixXd& points, int count, Eigen::MatrixXd& results);
  /// Of `mean`: outputs × states.
  [[nodiscard]] const Eigen::MatrixXd& jacobian(const double* x);
  /// The lower Cholesky factor of the covariance: outputs × outputs, and possibly singular.
  [[nodiscard]] const Eigen::MatrixXd& noise_factor(const double* x);

  /// Whether an input of a learned model lies outside its training range at x: beyond three
  /// deviations of every component but the background.
  [[nodiscard]] bool outside_training(const double* x);

  // The parts, for filters that treat the noise terms themselves.

  /// The equations, and below them the inputs of the learned models.
  [[nodiscard]] const Eigen::VectorXd& expressions(const double* x);
  /// Of `expressions`: (outputs + inputs) × states.
  [[nodiscard]] const Eigen::MatrixXd& expressions_jacobian(const double* x);
  /// Outputs × outputs, lower triangular with no negative number on its diagonal.
  [[nodiscard]] const Eigen::MatrixXd& scale(const double* x);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace credent
