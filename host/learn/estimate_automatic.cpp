// The method `auto`: several generators propose mixtures, and validation picks among them.

#include <fmt/format.h>

#include <algorithm>

#include "host/learn/conditional_search.hpp"
#include "host/learn/finishing.hpp"
#include "host/learn/kmeans.hpp"
#include "host/learn/lcd_generator.hpp"
#include "host/learn/split_ladder.hpp"

namespace credent {
namespace {

Regularisation usual_regularisation(const Sample& rows) {
  const int d = rows.dimension();
  const bool few_rows = d > 2 && rows.count() < 4.0 * d && !rows.frame().diagonal();
  return {.shrinkage = 0.3, .decorrelation = few_rows ? d / 4.0 : 0};
}

Fitted converge(const Problem& problem, const GaussianMixture& start,
                const Regularisation& regularisation, bool background) {
  const double tolerance = std::clamp(
      0.02 * sampling_noise(problem.all.frame(), problem.everything.count(), start), 1e-5, 1e-3);
  return final_em(
      problem, start,
      {.regularisation = regularisation, .tolerance = tolerance, .background = background});
}

/// The generators of joint mixtures, all of which end in EM.
class JointSearch {
 public:
  explicit JointSearch(Candidates& candidates)
      : candidates_(candidates),
        problem_(candidates.problem()),
        usual_(usual_regularisation(problem_.all)) {}

  void run() {
    Selector& selector = candidates_.selector();
    const int budget = candidates_.budget();
    for (const Fold& fold : selector.folds()) rungs_.push_back(single_gaussian(fold.training));
    if (candidates_.exact()) {
      selector.run({splits(budget)});
    } else {
      search_sizes(selector, budget, [&](int size) { return std::vector{splits(size)}; });
    }
    problem_.all.context().report("trying other starts", 0);
    std::vector others{kmeans_start(candidates_.exact() ? budget : best_size())};
    if (!candidates_.exact()) others.push_back(lcd_start(best_size()));
    selector.run(others);

    if (best_size() > 1) {
      vary(&Regularisation::shrinkage, "shrinkage",
           {usual_.shrinkage / step, usual_.shrinkage * step});
    }
    // Correlations are in doubt only where a component has few rows for each column.
    const int d = problem_.all.dimension();
    if (!problem_.all.frame().diagonal() && d > 2 &&
        problem_.all.count() < 20.0 * d * best_size()) {
      vary(&Regularisation::decorrelation, "decorrelation",
           {std::max(d / 8.0, step * usual_.decorrelation)});
    }
  }

 private:
  /// Between the strengths of regularisation that are tried.
  static constexpr double step = 6;

  [[nodiscard]] int best_size() const { return candidates_.learnt(candidates_.best()).size(); }

  Generator enter(std::string name, const Regularisation& regularisation,
                  std::function<GaussianMixture(const Sample&, int fold)> learn) {
    const auto refit = [this, regularisation](GaussianMixture start) {
      const int budget = candidates_.budget();
      if (candidates_.exact() && start.size() < budget) {  // too few rows in a fold
        start = kmeans(problem_.all, budget, Random(problem_.options.seed, 2), usual_);
      }
      const int most = problem_.options.components.value_or(problem_.max_components());
      return converge(problem_, start, regularisation, start.size() < most);
    };
    return candidates_.enter({std::move(name), std::move(learn), refit, regularisation});
  }

  Generator splits(int size) {
    return enter(fmt::format("splits {}", size), usual_, [=, this](const Sample& rows, int fold) {
      return rungs_[fold] = grow(rows, rungs_[fold], size, usual_);
    });
  }

  Generator kmeans_start(int size) {
    return enter(fmt::format("k-means {}", size), usual_, [=, this](const Sample& rows, int) {
      return settle(rows, kmeans(rows, size, Random(problem_.options.seed, 2), usual_), usual_);
    });
  }

  Generator lcd_start(int size) {
    return enter("lcd", usual_, [=, this](const Sample& rows, int) {
      const int d = rows.dimension();
      // Each centre brings six Gaussians, and the QP's matrix costs d³ for each pair of them.
      const int centres = std::min({2 * size, 64, 256 / d, 1 + static_cast<int>(rows.size() / 8)});
      const GaussianMixture start =
          pose_neighbourhoods(rows, centres, problem_.options.seed).solve(0).mixture;
      Regularisation rented = usual_;
      rented.rent = 0.1 * kernels::field_count(d, rows.frame().diagonal());
      return settle(rows, heaviest(start, candidates_.budget()), rented);
    });
  }

  /// Tries the best candidate with one `field` of its regularisation set to each of `values`, and
  /// steps on in the better direction for as long as that gains.
  void vary(double Regularisation::*field, std::string_view name,
            std::initializer_list<double> values) {
    constexpr int most_rounds = 4;
    int parent = candidates_.best();
    const std::string origin = candidates_.recipe(parent).name;
    const auto regularisation_of = [&](int candidate) {
      return candidates_.recipe(candidate).regularisation.value();
    };
    const auto variant = [&](double value) {
      Regularisation changed = regularisation_of(parent);
      changed.rent = 0;
      changed.*field = value;
      return enter(fmt::format("{}, {} {:.4g}", origin, name, value), changed,
                   [=, this](const Sample& rows, int fold) {
                     return settle(rows, candidates_.learnt(parent, fold), changed);
                   });
    };
    std::vector<Generator> variants;
    std::ranges::transform(values, std::back_inserter(variants), variant);
    for (int round = 1;; ++round) {
      problem_.all.context().report("regularising", 1.0 * round / most_rounds);
      candidates_.selector().run(variants);
      if (candidates_.best() == parent || round == most_rounds) return;
      const double value = regularisation_of(candidates_.best()).*field;
      const bool rising = value > regularisation_of(parent).*field;
      parent = candidates_.best();
      variants = {variant(rising ? value * step : value / step)};
    }
  }

  Candidates& candidates_;
  const Problem& problem_;
  Regularisation usual_;
  /// Per fold, the highest rung of the ladder of splits so far.
  std::vector<GaussianMixture> rungs_;
};

/// Validation decides how far to move from the start, since EM would undo one that was chosen for
/// its smoothness. A background that the start has stays a background.
Fitted continue_from(const Problem& problem, const GaussianMixture& init) {
  const GaussianMixture start = problem.all.frame().enter(init);
  const GaussianMixture core = without_background(start);
  const Regularisation usual = usual_regularisation(problem.all);
  const bool background = core.size() < start.size();
  Candidates candidates(problem, start.size(), core.size());
  const int moved = candidates.run(
      {"init, EM",
       [&](const Sample& rows, int) {
         return run_em(rows, core,
                       {.regularisation = usual,
                        .max_passes = 50,
                        .tolerance = 1e-3,
                        .background = background})
             .mixture;
       },
       [&](const GaussianMixture&) { return converge(problem, core, usual, background); }, usual});
  if (problem.options.iterations) return candidates.conclude();
  const int kept =
      candidates.run({"init", [&](const Sample&, int) { return GaussianMixture(core); },
                      [](const GaussianMixture& same) { return Fitted{same}; }});
  if (problem.options.given > 0) {
    try_refining(candidates, moved);
    try_refining(candidates, kept);
  }
  return candidates.conclude();
}

}  // namespace

Fitted estimate_automatic(const Problem& problem) {
  if (problem.options.init) return continue_from(problem, *problem.options.init);
  Candidates candidates(problem);
  JointSearch joint(candidates);  // its recipes refer to it
  joint.run();
  if (problem.options.given > 0) search_conditionals(candidates);
  return candidates.conclude();
}

}  // namespace credent
