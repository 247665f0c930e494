#include "host/filter/linear_model.hpp"

#include <fmt/format.h>

#include "credent/core/error.hpp"
#include "host/filter/step_sizes.hpp"

namespace credent {
namespace {

using MatrixView = Eigen::Ref<const Eigen::MatrixXd>;

int checked_rows(std::string_view name, Eigen::Index rows, int most) {
  if (rows >= 1 && rows <= most) return static_cast<int>(rows);
  throw InvalidArgument(fmt::format("{} has {} rows, but needs from 1 to {}", name, rows, most));
}

void checked_factor(std::string_view name, const MatrixView& covariance, int size,
                    Eigen::MatrixXd& factor) {
  check_matrix(name, covariance, size, size);
  if (factor_of(covariance, factor)) return;
  throw InvalidArgument(fmt::format("{} is not symmetric and positive semi-definite", name));
}

AngleMask checked_angles(std::string_view name, const std::vector<int>& positions, int size) {
  AngleMask mask = 0;
  for (const int position : positions) {
    if (position < 0 || position >= size) {
      throw InvalidArgument(
          fmt::format("{} include {}, but must lie from 0 to {}", name, position, size - 1));
    }
    mask |= AngleMask{1} << position;
  }
  return mask;
}

void set_matrix(const MatrixView& matrix, LinearRelation& relation) {
  relation.matrix = matrix;
  relation.outputs.mean.setZero(matrix.rows());
  relation.outputs.spread.setZero(matrix.rows(), matrix.cols());
}

}  // namespace

void check_shape(std::string_view name, const MatrixView& matrix, Eigen::Index rows,
                 Eigen::Index columns) {
  if (matrix.rows() != rows || matrix.cols() != columns) {
    throw InvalidArgument(fmt::format("{} is {} × {}, but must be {} × {}", name, matrix.rows(),
                                      matrix.cols(), rows, columns));
  }
}

void check_matrix(std::string_view name, const MatrixView& matrix, Eigen::Index rows,
                  Eigen::Index columns) {
  check_shape(name, matrix, rows, columns);
  // Unlike allFinite, this fills vector registers.
  if ((0 * matrix).sum() != 0) {
    throw InvalidArgument(fmt::format("{} holds a value that is not finite", name));
  }
}

FactoredGaussian factored_prior(const Estimate& prior, int states, AngleMask angles) {
  check_matrix("the prior's mean", prior.mean, states, 1);
  FactoredGaussian belief{prior.mean, {}, angles};
  checked_factor("the prior's covariance", prior.covariance, states, belief.factor);
  wrap_angles(angles, belief.mean);
  return belief;
}

Eigen::VectorXd& LinearRelation::at(const Eigen::VectorXd& state) {
  with_square_sizes(static_cast<int>(state.size()), [&](auto sizes) {
    times_vector<decltype(sizes)>(static_cast<int>(matrix.rows()), sizes.states(), matrix.data(),
                                  state.data(), outputs.mean.data());
  });
  return outputs.mean;
}

const Linearisation& LinearRelation::near(const FactoredGaussian& belief) {
  at(belief.mean);
  spread_of(matrix, belief.factor, outputs.spread);
  return outputs;
}

FactoredModel::FactoredModel(const LinearModel& model)
    : states(checked_rows("the transition matrix", model.transition.rows(), max_states)),
      control(model.control.size() == 0 ? Eigen::MatrixXd(states, 0) : model.control) {
  set_transition(model.transition, model.transition_covariance);
  set_observation(model.observation, model.observation_covariance, model.measured_angles);
  check_matrix("the control matrix", control, states, control.cols());
  transition.outputs.angles = checked_angles("the state's angles", model.state_angles, states);
}

void FactoredModel::set_transition(const MatrixView& matrix, const MatrixView& covariance) {
  check_matrix("the transition matrix", matrix, states, states);
  checked_factor("the transition covariance", covariance, states, transition.outputs.noise);
  set_matrix(matrix, transition);
}

void FactoredModel::set_observation(const MatrixView& matrix, const MatrixView& covariance,
                                    const std::vector<int>& angles) {
  const int rows = checked_rows("the observation matrix", matrix.rows(), max_sensor_outputs);
  check_matrix("the observation matrix", matrix, rows, states);
  const AngleMask mask = checked_angles("the measured angles", angles, rows);
  checked_factor("the observation covariance", covariance, rows, observation.outputs.noise);
  observation.outputs.angles = mask;
  set_matrix(matrix, observation);
}

}  // namespace credent
