#include "host/filter/mixture/mixed_relation.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "host/filter/equations/expression.hpp"
#include "host/mixture/small_matrix.hpp"
#include "kernels/args/algebra.hpp"

namespace credent {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;
using equations::Graph;
using equations::Node;

/// Of the noise of one relation, and the numbers that they may hold.
constexpr double most_components = 10'000;
constexpr double most_component_entries = 1 << 24;
/// Student-t and uniform noise get this many components each, up to a product of `most_stand_ins`.
constexpr int stand_in_size = 8;
constexpr int most_stand_ins = 64;

bool has_components(const NoiseTerm& term) { return term.model && term.model->joint().size() > 1; }

/// A Student-t is normal given its precision τ, and t = ln τ has the density exp(ν/2 · (t − eᵗ)).
/// The trapezoidal rule integrates over t.
ConditionalMixture student_stand_in(double degrees, int dimension) {
  // Newton's method for where that density has fallen by e^`fall`.
  const auto end = [&](double fall, double side) {
    const double target = 2 * fall / degrees;
    double t = side > 0 ? std::log1p(target + std::sqrt(2 * target)) : -std::sqrt(2 * target);
    for (int step = 0; step < 20; ++step) t -= (std::expm1(t) - t - target) / std::expm1(t);
    return std::clamp(t, -60.0, 60.0);
  };
  const double lowest = end(8, -1);
  const double spacing = (end(4, 1) - lowest) / (stand_in_size - 1);
  VectorXd log_weights(stand_in_size);
  MatrixXd factors = MatrixXd::Zero(dimension, dimension * stand_in_size);
  for (int k = 0; k < stand_in_size; ++k) {
    const double t = lowest + k * spacing;
    log_weights[k] = degrees / 2 * (t - std::expm1(t));
    for (int i = 0; i < dimension; ++i) factors(i, k * dimension + i) = std::exp(-t / 2);
  }
  return {
      GaussianMixture::from_factors(log_weights, MatrixXd::Zero(stand_in_size, dimension), factors),
      0};
}

/// A row of Gaussians with the variance of the uniform distribution between −1 and 1.
ConditionalMixture uniform_stand_in() {
  constexpr double width = 0.55;
  constexpr int size = stand_in_size;
  const double spacing = 1 / std::sqrt((size * size - 1) / 4.0 + 3 * width * width);
  MatrixXd means(size, 1);
  for (int k = 0; k < size; ++k) means(k, 0) = (k - (size - 1) / 2.0) * spacing;
  return {GaussianMixture::from_factors(VectorXd::Zero(size), means,
                                        MatrixXd::Constant(1, size, width * spacing)),
          0};
}

/// Sorts a relation's terms into mixtures and those that are taken by their moments.
struct SortedTerms {
  explicit SortedTerms(const Relation& relation) {
    for (const NoiseTerm& term : relation.noise()) {
      if (has_components(term)) add(term, *term.model);
    }
    for (const NoiseTerm& term : relation.noise()) {
      if (term.family == NoiseFamily::uniform) {
        for (const int output : term.outputs) {
          const NoiseTerm single{NoiseFamily::uniform, {output}};
          has_room() ? add(single, uniform_stand_in()) : plain.push_back(single);
        }
      } else if (term.family == NoiseFamily::student && term.degrees < 1000 && has_room()) {
        add(term, student_stand_in(term.degrees, static_cast<int>(term.outputs.size())));
      } else if (!has_components(term)) {
        plain.push_back(term);
      }
    }
  }

  [[nodiscard]] bool has_room() const { return components * stand_in_size <= most_stand_ins; }
  void add(const NoiseTerm& term, const ConditionalMixture& model) {
    mixtures.emplace_back(term).model = model;
    components *= model.joint().size();
    inputs += model.inputs();
  }

  std::vector<NoiseTerm> mixtures;
  std::vector<NoiseTerm> plain;
  double components = 1;
  int inputs = 0;
};

Relation smooth_part(const Relation& relation, const SortedTerms& terms) {
  const Relation::Parts& whole = relation.parts();
  Relation::Parts parts{.graph = whole.graph, .states = whole.states, .inputs = whole.inputs};
  for (const NoiseTerm& term : terms.mixtures) {
    const auto first = whole.inputs.begin() + term.first_input;
    parts.equations.insert(parts.equations.end(), first, first + term.model->inputs());
  }
  parts.equations.insert(parts.equations.end(), whole.equations.begin(), whole.equations.end());
  parts.angles.resize(terms.inputs);
  parts.angles.insert(parts.angles.end(), whole.angles.begin(), whole.angles.end());

  const int rows = terms.inputs + relation.outputs();
  parts.scale.assign(rows * rows, Graph::zero);
  for (NoiseTerm term : terms.plain) {
    for (const int j : term.outputs) {
      for (const int i : term.outputs) {
        parts.scale[terms.inputs + i + (terms.inputs + j) * rows] =
            whole.scale[i + j * relation.outputs()];
      }
    }
    for (int& output : term.outputs) output += terms.inputs;
    parts.noise.push_back(std::move(term));
  }
  return Relation(std::move(parts));
}

/// Writes one component of `term`, whose inputs start at `first`, into that of all terms.
void embed(const NoiseTerm& term, const LinearMoments& own, int first, LinearMoments& all) {
  for (int j = 0; j < own.centre.size(); ++j) all.centre[first + j] = own.centre[j];
  for (int i = 0; i < own.mean.size(); ++i) {
    const int row = term.outputs[i];
    all.mean[row] = own.mean[i];
    for (int j = 0; j < own.centre.size(); ++j) all.slope(row, first + j) = own.slope(i, j);
    for (int j = 0; j <= i; ++j) all.factor(row, term.outputs[j]) = own.factor(i, j);
  }
}

/// The geometric mean over the components of each entry's deviation: given all others for an input,
/// and given the inputs for an output.
VectorXd resolutions_of(const ConditionalMixture& model) {
  const GaussianMixture& joint = model.joint();
  VectorXd logs = VectorXd::Zero(joint.dimension());
  for (int k = 0; k < joint.size(); ++k) {
    const MatrixXd factor = joint.covariance_factor(k);
    const MatrixXd inverse = small::lower_inverse(factor);
    for (int i = 0; i < joint.dimension(); ++i) {
      logs[i] += std::exp(joint.log_weights()[k]) *
                 (i < model.inputs() ? -std::log(inverse.col(i).norm()) : std::log(factor(i, i)));
    }
  }
  for (double& entry : logs) entry = std::exp(entry);
  return logs;
}

}  // namespace

MixedRelation::MixedRelation(const Relation& relation) {
  const SortedTerms terms(relation);
  const int outputs = relation.outputs();
  const auto count = static_cast<int>(terms.components);
  inputs = terms.inputs;
  smooth = smooth_part(relation, terms);
  components.assign(count, {VectorXd::Zero(inputs), VectorXd::Zero(outputs),
                            MatrixXd::Zero(outputs, inputs), MatrixXd::Zero(outputs, outputs)});
  log_weights.assign(count, 0);
  resolutions.setZero(inputs + outputs);

  MatrixXd gate_means(count, inputs);
  MatrixXd gate_factors = MatrixXd::Zero(inputs, inputs * count);
  int first = 0;
  int period = 1;
  for (const NoiseTerm& term : terms.mixtures) {
    const GaussianMixture& joint = term.model->joint();
    const int given = term.model->inputs();
    std::vector<LinearMoments> lines(joint.size());
    for (int own = 0; own < joint.size(); ++own) {
      lines[own] = linear_moments({joint.subset({own}), given});
    }
    for (int k = 0; k < count; ++k) {
      const int own = k / period % joint.size();
      embed(term, lines[own], first, components[k]);
      log_weights[k] += joint.log_weights()[own];
      for (int i = 0; i < given; ++i) {
        gate_means(k, first + i) = joint.means()(own, i);
        for (int j = 0; j <= i; ++j) {
          gate_factors(first + i, k * inputs + first + j) = joint.covariance_factor(own)(i, j);
        }
      }
    }
    const VectorXd sizes = resolutions_of(*term.model);
    for (int i = 0; i < sizes.size(); ++i) {
      resolutions[i < given ? first + i : inputs + term.outputs[i - given]] = sizes[i];
    }
    first += given;
    period *= joint.size();
  }
  if (inputs > 0) {
    gates.emplace(GaussianMixture::from_factors(VectorXd::Map(log_weights.data(), count),
                                                std::move(gate_means), std::move(gate_factors)));
    log_weights.assign(count, 0);
  }

  const Relation::Parts& parts = relation.parts();
  const auto varies = [&](Node node) { return parts.graph->varies(node); };
  scale_varies = std::ranges::any_of(parts.scale, varies);
  forgets_state =
      inputs > 0 && inputs == relation.inputs() && !scale_varies &&
      std::ranges::none_of(parts.equations, varies) &&
      std::ranges::all_of(components, [](const auto& line) { return line.slope.isZero(0); });
}

std::string mixture_obstacle(const Relation& relation, bool update) {
  const SortedTerms terms(relation);
  const int rows = terms.inputs + relation.outputs();
  if (terms.inputs > kernels::max_gate_inputs) {
    return fmt::format("its learned models have {} inputs, and the limit is {}", terms.inputs,
                       kernels::max_gate_inputs);
  }
  if (terms.inputs > 0 && rows + (update ? relation.states() : 0) > max_states) {
    return fmt::format("the states, its outputs and its learned models' inputs number over {}",
                       max_states);
  }
  const double most = std::min(most_components, std::floor(most_component_entries / rows / rows));
  if (terms.components > most) {
    return fmt::format("its mixtures multiply to {:.0f} components, and the limit is {}",
                       terms.components, most);
  }
  return "";
}

}  // namespace credent
