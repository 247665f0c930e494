#pragma once

// One draw at a time from the parts of a system, in float64.

#include <Eigen/Core>
#include <cmath>
#include <numbers>
#include <optional>
#include <random>
#include <span>
#include <vector>

#include "host/filter/definition.hpp"
#include "host/filter/equations/scalar_program.hpp"
#include "host/filter/gated_model.hpp"

namespace credent {

/// Draws the outputs of one relation.
class RelationSampler {
 public:
  explicit RelationSampler(const Relation& relation)
      : relation_(relation),
        evaluator_(relation),
        unit_(relation.outputs()),
        drawn_(relation.outputs()),
        noise_(Eigen::VectorXd::Zero(relation.outputs())),
        outputs_(relation.outputs()) {
    for (const NoiseTerm& term : relation.noise()) {
      if (term.model) models_.emplace_back(*term.model);
    }
  }

  const Eigen::VectorXd& draw(const Eigen::VectorXd& values, const Eigen::VectorXd& x,
                              std::mt19937_64& engine) {
    evaluator_.set_values(values.data());
    const Eigen::VectorXd& expressions = evaluator_.expressions(x.data());
    auto model = models_.begin();
    for (const NoiseTerm& term : relation_.noise()) {
      const auto size = std::ssize(term.outputs);
      for (double& number : unit_.head(size)) {
        number = term.family == NoiseFamily::uniform ? 2 * uniform_(engine) - 1 : normal_(engine);
      }
      drawn_ = unit_;
      if (term.family == NoiseFamily::student) {
        drawn_.head(size) *=
            std::sqrt(term.degrees / std::chi_squared_distribution(term.degrees)(engine));
      } else if (term.model) {
        model->condition(expressions.data() + relation_.outputs() + term.first_input);
        (model++)->draw(uniform_(engine), unit_.data(), drawn_.data());
      }
      for (int i = 0; i < size; ++i) noise_[term.outputs[i]] = drawn_[i];
    }
    outputs_ = expressions.head(outputs_.size()) + evaluator_.scale(x.data()).lazyProduct(noise_);
    for (int i = 0; i < outputs_.size(); ++i) {
      if (relation_.angles()[i]) outputs_[i] = std::remainder(outputs_[i], 2 * std::numbers::pi);
    }
    return outputs_;
  }

 private:
  const Relation& relation_;
  Evaluator evaluator_;
  std::vector<GatedModel> models_;
  std::normal_distribution<> normal_;
  std::uniform_real_distribution<> uniform_;
  /// One term's standard numbers and what they become, then those of all terms.
  Eigen::VectorXd unit_;
  Eigen::VectorXd drawn_;
  Eigen::VectorXd noise_;
  Eigen::VectorXd outputs_;
};

/// Tells whether the map, if any, rules a state out.
class MapTest {
 public:
  explicit MapTest(const SystemDefinition& system) : raster_(system.raster) {
    if (system.map) program_.emplace(*system.graph, std::span(&*system.map, 1));
    if (raster_) program_.emplace(*system.graph, raster_->coordinates);
    if (program_) program_->set_values(system.initial_values.data(), results_);
  }

  bool allows(const Eigen::VectorXd& x) {
    if (!program_) return true;
    program_->set_state(x.data(), results_);
    if (!raster_) return results_[0] > 0;
    const auto cell = [&](int axis) {
      return std::floor((results_[axis] - raster_->origin[axis]) / raster_->resolution[axis]);
    };
    const Eigen::MatrixXd& cells = raster_->cells;
    return cell(0) >= 0 && cell(0) < cells.rows() && cell(1) >= 0 && cell(1) < cells.cols() &&
           cells(static_cast<int>(cell(0)), static_cast<int>(cell(1))) > 0;
  }

 private:
  const std::optional<Raster>& raster_;
  std::optional<equations::ScalarProgram> program_;
  double results_[2] = {};
};

}  // namespace credent
