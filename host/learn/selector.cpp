#include "host/learn/selector.hpp"

#include <algorithm>
#include <cmath>

#include "host/core/stopwatch.hpp"

namespace credent {
namespace {

Eigen::VectorXd sum_by_unit(const FoldRows& rows, const Eigen::VectorXd& values) {
  Eigen::VectorXd sums = Eigen::VectorXd::Zero(rows.units);
  for (Eigen::Index i = 0; i < values.size(); ++i) sums[rows.unit[i]] += values[i];
  return sums;
}

}  // namespace

Selector::Selector(const Problem& problem, std::int64_t max_rows, Keep keep)
    : problem_(problem), keep_(keep) {
  const Sample& all = problem.all;
  ValidationPlan plan = plan_validation(all.context(), problem.data, all.frame(), problem.options,
                                        max_rows, problem.summary.notes);
  problem.summary.validation = plan.scheme;
  const auto select = [&](const std::vector<std::int64_t>& rows) {
    return Sample(all.context(), all.frame(), all.gather(rows).first,
                  plan.weights(std::span(rows)));
  };
  std::vector<Eigen::VectorXd> unit_weights;
  for (FoldRows& rows : plan.folds) {
    weights_.emplace_back(rows.weight * plan.weights(rows.held_out));
    unit_weights.push_back(sum_by_unit(rows, weights_.back()));
    folds_.push_back({select(rows.training), select(rows.held_out), std::move(rows)});
  }
  race_.emplace(all.context(), std::move(unit_weights), problem.options.validation.exhaustive);
}

void Selector::run(const std::vector<Generator>& generators) {
  std::vector<Family> families;
  for (const Generator& generator : generators) {
    const auto first = static_cast<int>(outcomes_.size());
    outcomes_.resize(first + generator.names.size(), std::vector<Outcome>(folds_.size()));
    const auto build = [this, &generator, first](int fold, std::span<const int> survivors) {
      const Stopwatch preparation;
      Generator::Fitter fit = generator.prepare(folds_[fold].training, fold);
      const double shared_seconds = preparation.seconds() / static_cast<double>(survivors.size());
      return [=, this, members = std::vector(survivors.begin(), survivors.end())] {
        std::vector<Trial> trials;
        for (const int member : members) {
          problem_.all.context().poll();
          const Stopwatch own;
          trials.push_back(score(first + member, fold, fit(member)));
          trials.back().seconds = shared_seconds + own.seconds();
        }
        return trials;
      };
    };
    families.push_back({generator.names, build});
  }
  race_->run(families);
}

Trial Selector::score(int candidate, int fold, GaussianMixture model) {
  Eigen::VectorXd log_density = folds_[fold].held_out.log_density(model);
  const Eigen::ArrayXd losses = problem_.all.frame().log_volume() - log_density.array();
  Trial trial{sum_by_unit(folds_[fold].rows, losses * weights_[fold].array()),
              static_cast<double>(model.size())};
  if (keep_ == Keep::models)
    outcomes_[candidate][fold] = {std::move(model), std::move(log_density)};
  return trial;
}

bool Selector::finished(int candidate) const {
  return race_->trials(candidate).size() == folds_.size();
}

const GaussianMixture& Selector::model(int candidate, int fold) const {
  return outcomes_[candidate][fold].model.value();
}

const Eigen::VectorXd& Selector::log_density(int candidate, int fold) const {
  return outcomes_[candidate][fold].log_density;
}

void Selector::report(int chosen) const { problem_.summary.candidates = race_->reports(chosen); }

int next_size(int size, int most) {
  return std::min(most, size < 6 ? size + 1 : static_cast<int>(std::lround(1.4 * size)));
}

void search_sizes(Selector& selector, int most,
                  const std::function<std::vector<Generator>(int size)>& generators_of) {
  constexpr int patience = 3;
  Context& context = selector.folds().front().training.context();
  for (int size = 0, misses = 0; size < most && misses < patience;) {
    context.report("choosing the size", std::log1p(size) / std::log1p(most));
    size = next_size(size, most);
    const int first = selector.race().size();
    selector.run(generators_of(size));
    misses = selector.race().best() >= first ? 0 : misses + 1;
  }
}

std::vector<double> search_bandwidths(Selector& selector, double start,
                                      const std::function<Generator(double)>& generator_of) {
  Context& context = selector.folds().front().training.context();
  std::vector<double> octaves;  // of each candidate, from `start`
  int rounds = 0;
  const auto race = [&](std::initializer_list<double> entries) {
    context.report("choosing the bandwidth", 1 - std::pow(0.7, rounds++));
    std::vector<Generator> generators;
    for (const double octave : entries) {
      generators.push_back(generator_of(start * std::exp2(octave)));
      octaves.insert(octaves.end(), generators.back().names.size(), octave);
    }
    selector.run(generators);
    return octaves[selector.race().best()];
  };
  double best = race({-1, 0, 1});
  while (best == std::ranges::min(octaves) && best > -24) best = race({best - 1});
  while (best == std::ranges::max(octaves) && best < 8) best = race({best + 1});
  best = race({best - 0.5, best + 0.5});
  race({best - 0.25, best + 0.25});
  for (double& octave : octaves) octave = start * std::exp2(octave);
  return octaves;
}

}  // namespace credent
