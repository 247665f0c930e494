#include "host/intent/select/look_ahead.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

namespace credent {
namespace {

/// A submodel with less probability has none: `TargetChain::predict` drops what is far below.
constexpr double least_mass = 1e-100;

/// One state's term of the Jensen-Shannon divergence in bits.
double jensen_shannon_term(double p, double q) {
  const auto part = [&](double own) { return own > 0 ? own * std::log2(2 * own / (p + q)) : 0; };
  return (part(p) + part(q)) / 2;
}

}  // namespace

LookAhead::LookAhead(const Submodels& submodels, const SelectionOptions& options)
    : submodels_(&submodels),
      options_(options),
      predicted_(static_cast<std::size_t>(options.look_ahead) * state_size()) {}

std::span<const double> LookAhead::full_state(int stage) const {
  return std::span(predicted_).subspan(stage * state_size(), state_size());
}

void LookAhead::predict(std::span<const double> belief, std::span<const char> kept,
                        std::span<double> state) const {
  const std::span<double> next = state.first(chain().size());
  chain().predict(belief, kept, next);
  const double scale = 1 / std::accumulate(next.begin(), next.end(), 0.0);
  for (double& probability : next) probability *= scale;
  chain().marginal(next, state.subspan(chain().size()));
}

std::span<const double> LookAhead::start(std::span<const double> belief) {
  for (int stage = 0; stage < options_.look_ahead; ++stage) {
    predict(stage == 0 ? belief : full_state(stage - 1), {},
            std::span(predicted_).subspan(stage * state_size(), state_size()));
  }
  return full_state(0);
}

double LookAhead::mass(int submodel, std::span<const double> marginal) const {
  double sum = 0;
  for (const int state : submodels_->plan.submodels[submodel].states) sum += marginal[state];
  return sum;
}

double LookAhead::deviation(int submodel, std::span<const double> p,
                            std::span<const double> q) const {
  if (options_.criterion == SelectionCriterion::hmm_distance) {
    // Σᵢ p(i) a(i) for the slice before, with a(i) = 1 − Σⱼ T(i, j) overlap(j).
    const std::vector<double>& overlap = submodels_->overlap[submodel];
    return std::max(0.0, 1 - std::inner_product(p.begin(), p.end(), overlap.begin(), 0.0));
  }
  const double inside = mass(submodel, q);
  if (inside < least_mass) return 1;
  // Under both criteria, a state that only p has adds half its probability.
  double sum = (1 - mass(submodel, p)) / 2;
  for (const int state : submodels_->plan.submodels[submodel].states) {
    sum += options_.criterion == SelectionCriterion::total_variation
               ? std::abs(p[state] - q[state] / inside) / 2
               : jensen_shannon_term(p[state], q[state] / inside);
  }
  return std::max(0.0, sum);
}

void LookAhead::step_costs(int stage, int previous, std::span<const double> state,
                           std::span<double> costs) const {
  for (int submodel = 0; submodel < std::ssize(costs); ++submodel) {
    costs[submodel] = deviation(submodel, marginal_of(full_state(stage)), marginal_of(state)) +
                      options_.model_cost * submodels_->plan.submodels[submodel].work +
                      (previous >= 0 && previous != submodel ? options_.switch_penalty : 0);
  }
}

void LookAhead::advance(int stage, int choice, std::span<const double> state,
                        std::span<double> next) const {
  if (options_.criterion == SelectionCriterion::hmm_distance ||
      mass(choice, marginal_of(state)) < least_mass) {
    std::ranges::copy(full_state(stage + 1), next.begin());
  } else {
    predict(state, submodels_->members[choice], next);
  }
}

double LookAhead::least_cost(int stage) const {
  // Of all beliefs within a submodel, the restriction of p itself deviates least from p.
  const std::span<const double> p = marginal_of(full_state(stage));
  double least = std::numeric_limits<double>::infinity();
  for (int submodel = 0; submodel < std::ssize(submodels_->members); ++submodel) {
    least = std::min(least, deviation(submodel, p, p) +
                                options_.model_cost * submodels_->plan.submodels[submodel].work);
  }
  return least;
}

}  // namespace credent
