#include "host/learn/conditional_search.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <memory>
#include <mutex>

#include "host/learn/conditional_lcd/generator.hpp"
#include "host/learn/conditional_refinement.hpp"
#include "host/learn/local_linear.hpp"
#include "host/learn/split_ladder.hpp"
#include "host/learn/tangents.hpp"

namespace credent {
namespace {

/// Races a candidate that starts afresh on the rows it is given.
int run_afresh(Candidates& candidates, std::string name,
               const std::function<GaussianMixture(const Sample&)>& learn) {
  const auto refit = [learn, &problem = candidates.problem()](const GaussianMixture&) {
    const GaussianMixture mixture = learn(problem.all);
    // The rows beyond the sample have their say too.
    if (problem.everything.count() < 1.01 * problem.all.count()) return Fitted{mixture};
    return refine_conditional(problem.everything, mixture, 16, 10);
  };
  return candidates.run(
      {std::move(name), [learn](const Sample& rows, int) { return learn(rows); }, refit});
}

CandidateReport report(Candidates& candidates, int candidate) {
  return candidates.selector().race().reports(candidate)[candidate];
}

/// How far the candidate trails the best, in nats per row.
double behind_best(Candidates& candidates, int candidate) {
  return report(candidates, candidate).behind_best.difference;
}

void try_local_linear(Candidates& candidates) {
  const FitOptions& options = candidates.problem().options;
  const auto most =
      std::min<Eigen::Index>(candidates.budget(), candidates.problem().all.size() / 2);
  double least = std::numeric_limits<double>::infinity();
  int size = std::clamp(candidates.learnt(candidates.best()).size(), 6, 32);
  for (int misses = 0; size <= most && misses < 2; size = (size * 3 + 1) / 2) {
    const auto learn = [size, &options](const Sample& rows) {
      return local_linear(rows, size, options.seed);
    };
    const double behind = behind_best(
        candidates, run_afresh(candidates, fmt::format("local-linear {}", size), learn));
    // Only a single input repays a long search.
    if (options.given > 1 && behind > 0.1) return;
    misses = behind > 0 && behind >= least ? misses + 1 : 0;
    least = std::min(least, behind);
  }
}

void try_process(Candidates& candidates) {
  // A process costs the cube of its rows. These many tune a first kernel, show whether it has a
  // chance on a large table, tune the kernel further, and make the candidates.
  constexpr int first_rows = 160;
  constexpr int trial_rows = 400;
  constexpr int tuning_rows = 500;
  constexpr int process_rows = 1500;
  const std::uint64_t seed = candidates.problem().options.seed;
  const Sample& first = candidates.selector().folds().front().training;
  ProcessKernel kernel = learn_kernel(first, first_rows, std::nullopt, seed);
  const auto lead = [&](const Tangents& process) {
    return report(candidates, candidates.best()).score - process.left_out_nll();
  };
  // Among many inputs, few rows cannot pick out those that matter.
  const bool tuned =
      first.frame().given() > 8 && first.size() > first_rows && first.size() <= process_rows;
  if (tuned) kernel = learn_kernel(first, tuning_rows, std::nullopt, seed);
  const Tangents trial(first, trial_rows, kernel, seed);
  if (!(trial.explained() > 0.03) || (first.size() > process_rows && lead(trial) < -0.15)) return;
  if (!tuned && first.size() > first_rows) kernel = learn_kernel(first, tuning_rows, kernel, seed);

  // Folds take turns, so that the matrices of only one process are in memory.
  const auto turn = std::make_shared<std::mutex>();
  const auto process_of = [=](const Sample& rows) {
    const std::lock_guard lock(*turn);
    return Tangents(rows, process_rows, kernel, seed);
  };
  // The rest of the budget is left for a blend with others.
  const int most = std::max(1, candidates.budget() * 4 / 5);
  // A process carries its last wiggle into a gap with confidence, and no fold is there to object.
  // Only the folds that a gap adds weigh less than 1.
  const bool has_gap = candidates.selector().folds().back().rows.weight < 1;
  if (first.frame().given() == 1 && !has_gap) {
    const int curve = run_afresh(candidates, "tangents between rows", [=](const Sample& rows) {
      const std::lock_guard lock(*turn);
      return tangents_between_rows(rows, process_rows, kernel, most, seed);
    });
    if (behind_best(candidates, curve) <= 0) return;
  }
  for (const double width : {0.5, 0.8}) {
    const auto learn = [=](const Sample& rows) { return process_of(rows).mixture(most, width); };
    if (behind_best(candidates,
                    run_afresh(candidates, fmt::format("tangents, gates {}", width), learn)) > 0.3)
      break;
  }
  // Beyond 16 inputs, the drawn rows are too few for the gates, and take minutes to fit.
  const int inputs = first.frame().given();
  if (inputs < 3 || inputs > 16 || lead(process_of(first)) < 0.1) return;
  run_afresh(candidates, "imagined rows", [=](const Sample& rows) {
    const Sample imagined = process_of(rows).imagine(24'000, seed);
    SampleRows all(imagined);
    const GaussianMixture start =
        grow(imagined, single_gaussian(imagined), std::min(most, 24), {.shrinkage = 1});
    return refine_conditional(all, start, 4, 60).mixture;
  });
}

}  // namespace

void try_refining(Candidates& candidates, int parent) {
  constexpr int steps = 10;
  const std::string origin = candidates.recipe(parent).name;
  for (int round = 1; round <= 3; ++round) {
    const double anchor = 32.0 / (1 << round);
    const auto learn = [=, &candidates](const Sample& training, int fold) {
      SampleRows rows(training);
      return refine_conditional(rows, candidates.widened(parent, fold), anchor, steps).mixture;
    };
    const auto refit = [=, &candidates](const GaussianMixture&) {
      return refine_conditional(candidates.problem().everything, candidates.refit(parent).mixture,
                                anchor, steps);
    };
    const int entered =
        candidates.run({fmt::format("{}, refined {}", origin, round), learn, refit});
    const double gain = behind_best(candidates, parent) - behind_best(candidates, entered);
    if (!candidates.selector().finished(entered) || gain < 0.003) return;
    parent = entered;
  }
}

void search_conditionals(Candidates& candidates) {
  const Problem& problem = candidates.problem();
  Context& context = problem.all.context();
  const int joint = candidates.best();
  // Freed from the inputs' density, a third of the components may do as well.
  int small = 0;
  for (int candidate = 0; candidate < joint; ++candidate) {
    if (candidates.selector().finished(candidate) &&
        3 * candidates.learnt(candidate).size() <= candidates.learnt(joint).size()) {
      small = candidate;
    }
  }

  if (!candidates.exact()) {
    context.report("trying conditional starts", 0);
    const int centres = std::min(64, candidates.budget());
    run_afresh(candidates, "conditional lcd", [&problem, centres](const Sample& rows) {
      return conditional_lcd_candidate(rows, centres, problem.options.seed);
    });
  }
  if (!candidates.exact() && !problem.all.frame().diagonal()) {
    try_local_linear(candidates);
    context.report("trying conditional starts", 0.3);
    try_process(candidates);
  }

  context.report("refining", 0);
  const int best = candidates.best();
  try_refining(candidates, best);
  context.report("refining", 0.5);
  if (best != joint) try_refining(candidates, joint);
  if (small > 0 && !candidates.exact()) try_refining(candidates, small);
}

}  // namespace credent
