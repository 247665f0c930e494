#include "host/learn/candidates.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "host/learn/calibration.hpp"
#include "host/learn/finishing.hpp"
#include "host/learn/stacking.hpp"

namespace credent {

Candidates::Candidates(const Problem& problem, int size, int core)
    : problem_(problem),
      selector_(problem, 1 << 17, Selector::Keep::models),
      exact_(true),
      most_(size),
      budget_(core) {}

Candidates::Candidates(const Problem& problem)
    : Candidates(problem, problem.options.components.value_or(problem.max_components()), 0) {
  exact_ = problem.options.components.has_value();
  budget_ = most_ - (most_ >= least_size_with_background ? 1 : 0);
}

Generator Candidates::enter(Recipe recipe) {
  const auto number = static_cast<int>(entries_.size());
  entries_.push_back({std::move(recipe), {selector_.folds().size(), std::nullopt}});
  const auto prepare = [this, number](const Sample& rows, int fold) {
    return [this, number, fold, &rows](int) {
      entries_[number].folds[fold] = entries_[number].recipe.learn(rows, fold);
      return finish({widened(number, fold)}, Eigen::VectorXd::Ones(1), rows.count());
    };
  };
  return {{entries_.back().recipe.name}, prepare};
}

int Candidates::run(Recipe recipe) {
  selector_.run({enter(std::move(recipe))});
  return selector_.race().size() - 1;
}

const GaussianMixture& Candidates::learnt(int candidate, int fold) const {
  return entries_[candidate].folds[fold].value();
}

GaussianMixture Candidates::widened(int candidate, int fold) const {
  const Sample& rows = selector_.folds()[fold].training;
  const std::optional<Regularisation>& regularisation = recipe(candidate).regularisation;
  const GaussianMixture& mixture = learnt(candidate, fold);
  return regularisation ? widen(rows.frame(), rows.count(), mixture, *regularisation) : mixture;
}

Fitted Candidates::refit(int candidate) const {
  Fitted estimate = recipe(candidate).refit(learnt(candidate));
  if (const std::optional<Regularisation>& regularisation = recipe(candidate).regularisation) {
    const AllRows& rows = problem_.everything;
    estimate.mixture = widen(rows.frame(), rows.count(), estimate.mixture, *regularisation);
  }
  return estimate;
}

GaussianMixture Candidates::finish(const std::vector<GaussianMixture>& parts,
                                   const Eigen::VectorXd& shares, double count) const {
  const GaussianMixture core = heaviest(blend(parts, shares), budget());
  const bool room = (exact() ? budget() : core.size()) < most_;
  return room ? with_background(problem_.all.frame(), count, core) : core;
}

Fitted Candidates::conclude() {
  Stack stack = choose_stack(selector_, exact() ? 0 : most_);
  if (stack.members.size() > 1) {
    std::vector<std::string> names;
    for (const int member : stack.members) names.push_back(recipe(member).name);
    const auto prepare = [&](const Sample& rows, int fold) {
      std::vector<GaussianMixture> parts;
      for (const int member : stack.members) parts.push_back(widened(member, fold));
      return [&, parts](int) { return finish(parts, stack.shares, rows.count()); };
    };
    selector_.run({{{fmt::format("{}", fmt::join(names, " + "))}, prepare}});
  }

  // Twice the components must gain more than chance, by enough for a test on as many rows to show.
  const double count = problem_.everything.count();
  const double gain_per_doubling = std::min(0.003, 0.2 / std::sqrt(count));
  const int chosen = exact() ? best() : selector_.race().smallest_tied(gain_per_doubling);
  selector_.report(chosen);
  if (chosen < std::ssize(entries_)) stack = {{chosen}, Eigen::VectorXd::Ones(1)};

  std::vector<GaussianMixture> parts;
  int iterations = 0;
  StopReason stop_reason = StopReason::converged;
  for (const int member : stack.members) {
    const Fitted part = refit(member);
    parts.push_back(part.mixture);
    iterations = std::max(iterations, part.iterations);
    if (part.stop_reason != StopReason::converged) stop_reason = part.stop_reason;
  }
  if (const int given = problem_.options.given; given > 0) {
    const double scale = calibrated_noise_scale(selector_, chosen);
    for (GaussianMixture& part : parts)
      part = floored(problem_.all.frame(), scale_noise(part, given, scale));
  }
  return {finish(parts, stack.shares, count), iterations, stop_reason};
}

}  // namespace credent
