#pragma once

// One draw at a time from the parts of a system, in float64.

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numbers>
#include <optional>
#include <random>
#include <span>
#include <utility>
#include <vector>

#include "host/filter/definition.hpp"
#include "host/filter/equations/scalar_program.hpp"
#include "host/filter/gated_model.hpp"
#include "host/filter/gaussian_steps.hpp"

namespace credent {

/// From 0 to under 1. Converting the halves apart spares a branch that cannot be predicted.
inline double uniform_draw(std::mt19937_64& engine) {
  const std::uint64_t bits = engine();
  const double value =
      static_cast<std::uint32_t>(bits >> 32) * 0x1p-32 + static_cast<std::uint32_t>(bits) * 0x1p-64;
  return std::min(value, 1 - 0x1p-53);
}

/// Marsaglia's polar method. It gives the numbers of GCC's std::normal_distribution, sooner.
class NormalDraws {
 public:
  double operator()(std::mt19937_64& engine) {
    has_spare_ = !has_spare_;
    if (!has_spare_) return spare_;
    for (;;) {
      const double x = 2 * uniform_draw(engine) - 1;
      const double y = 2 * uniform_draw(engine) - 1;
      const double square = x * x + y * y;
      if (square > 1 || square == 0) continue;
      const double scale = std::sqrt(-2 * std::log(square) / square);
      spare_ = x * scale;
      return y * scale;
    }
  }

 private:
  double spare_ = 0;
  bool has_spare_ = false;
};

/// Draws the outputs of one relation.
class RelationSampler {
 public:
  explicit RelationSampler(const Relation& relation)
      : relation_(relation),
        evaluator_(relation),
        angles_(angle_mask(relation.angles())),
        unit_(relation.outputs()),
        drawn_(relation.outputs()),
        noise_(Eigen::VectorXd::Zero(relation.outputs())),
        outputs_(relation.outputs()) {
    for (const NoiseTerm& term : relation.noise()) {
      if (term.model) models_.emplace_back(*term.model);
    }
    const int size = relation.outputs();
    for (int place = 0; place < size * size; ++place) {
      if (relation.parts().scale[place] != equations::Graph::zero) {
        scaled_.emplace_back(place % size, place / size);
      }
    }
  }

  const Eigen::VectorXd& draw(const Eigen::VectorXd& values, const Eigen::VectorXd& x,
                              std::mt19937_64& engine) {
    evaluator_.set_values(values.data());
    const Eigen::VectorXd& expressions = evaluator_.expressions(x.data());
    auto model = models_.begin();
    for (const NoiseTerm& term : relation_.noise()) {
      const auto size = std::ssize(term.outputs);
      double* drawn = unit_.data();
      for (int i = 0; i < size; ++i) {
        drawn[i] =
            term.family == NoiseFamily::uniform ? 2 * uniform_draw(engine) - 1 : normal_(engine);
      }
      if (term.family == NoiseFamily::student) {
        unit_.head(size) *=
            std::sqrt(term.degrees / std::chi_squared_distribution(term.degrees)(engine));
      } else if (term.model) {
        drawn = drawn_.data();
        model->condition(expressions.data() + relation_.outputs() + term.first_input);
        (model++)->draw(uniform_draw(engine), unit_.data(), drawn);
      }
      for (int i = 0; i < size; ++i) noise_[term.outputs[i]] = drawn[i];
    }
    for (int i = 0; i < outputs_.size(); ++i) outputs_[i] = expressions[i];
    const Eigen::MatrixXd& scale = evaluator_.scale(x.data());
    for (const auto& [i, j] : scaled_) outputs_[i] += scale(i, j) * noise_[j];
    for (int i = 0; angles_ != 0 && i < outputs_.size(); ++i) {
      if (is_angle(angles_, i)) outputs_[i] = std::remainder(outputs_[i], 2 * std::numbers::pi);
    }
    return outputs_;
  }

 private:
  const Relation& relation_;
  Evaluator evaluator_;
  std::vector<GatedModel> models_;
  NormalDraws normal_;
  AngleMask angles_;
  /// The rows and columns at which the scale is not always zero.
  std::vector<std::pair<int, int>> scaled_;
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
