#include "credent/learn/fit.hpp"

#include <fmt/core.h>

#include <cmath>

#include "credent/core/error.hpp"
#include "host/core/stopwatch.hpp"
#include "host/learn/conditional_lcd/prior_model.hpp"
#include "host/learn/fit_checks.hpp"
#include "host/learn/fit_stages.hpp"
#include "host/learn/tally.hpp"

namespace credent {
namespace {

Fitted estimate_from_rows(const Problem& problem) {
  if (problem.options.prior.known_means.size() > 0) return estimate_lcd(problem);
  const FitMethod method = problem.options.method;
  if (method == FitMethod::em) return estimate_em(problem);
  if (method == FitMethod::kde) return estimate_kde(problem);
  return method == FitMethod::lcd ? estimate_lcd(problem) : estimate_automatic(problem);
}

Fitted estimate(const Problem& problem) {
  Fitted result = estimate_from_rows(problem);
  if (problem.options.prior.model) result.mixture = with_prior_model(problem, result.mixture);
  return result;
}

double mean_nll(const Sample& sample, const GaussianMixture& mixture) {
  // A kernel estimate of many rows would take longer to score on all of them than to fit.
  constexpr std::int64_t most_pairs = 1LL << 32;
  if (sample.size() * mixture.size() > most_pairs && mixture.size() > 4096) {
    Random random(0, 0);
    return mean_nll(sample.thinned(most_pairs / mixture.size(), random), mixture);
  }
  return sample.frame().log_volume() -
         sample.log_density(mixture).dot(sample.weights()) / sample.count();
}

double mean_nll(AllRows& rows, const GaussianMixture& mixture) {
  double likelihood = rows.responsibilities(mixture).log_likelihood();
  if (const int given = rows.frame().given(); given > 0) {
    likelihood -= rows.responsibilities(mixture.leading(given)).log_likelihood();
  }
  return rows.frame().log_volume() - likelihood / rows.count();
}

FitResult fit_positive_weights(Context& context, const PointSet& rows, const FitOptions& options,
                               Journal& journal) {
  const Stopwatch stopwatch;
  context.report("preparing", 0);
  FitSummary summary;
  const Frame frame(context, rows, options, summary.notes);
  std::optional<PointSet> observations;
  if (options.validation.groups.empty()) observations = expand_tally(rows, frame, options.seed);
  if (observations) summary.notes.emplace_back("the weights are taken as counts of observations");
  const PointSet& data = observations ? *observations : rows;
  const Sample all(context, frame, frame.enter(data.points()), data.weights());
  SampleRows own(all);
  JournalledRows everything(own, journal);
  FitResult result = solve_problem({data, all, everything, options, summary}, false);
  result.summary.seconds = stopwatch.seconds();
  return result;
}

}  // namespace

bool ends_with_em(const FitOptions& options) {
  return (options.method == FitMethod::em || options.method == FitMethod::automatic) &&
         options.prior.known_means.size() == 0;
}

FitResult solve_problem(const Problem& problem, bool sampled) {
  const FitOptions& options = problem.options;
  const Fitted result = estimate(problem);
  const bool size_is_exact =
      options.method == FitMethod::em || options.method == FitMethod::automatic;
  if (size_is_exact && options.components && result.mixture.size() < *options.components) {
    throw InvalidArgument(fmt::format("{} components need as many distinct rows; ask for fewer",
                                      *options.components));
  }
  FitSummary& summary = problem.summary;
  // A pass could not afford a kernel estimate, nor take a tilted prior model in a diagonal frame.
  const bool passable = options.method != FitMethod::kde &&
                        (!problem.all.frame().diagonal() || result.mixture.axis_aligned());
  summary.training_nll = sampled && passable ? mean_nll(problem.everything, result.mixture)
                                             : mean_nll(problem.all, result.mixture);
  summary.iterations = result.iterations;
  summary.stop_reason = result.stop_reason;
  summary.precision = problem.all.frame().precision();
  return {problem.all.frame().leave(result.mixture), std::move(summary)};
}

FitResult fit(Context& context, const PointSet& data, const FitOptions& options) {
  Journal none;
  return fit_in_memory(context, data, options, none);
}

FitResult fit_in_memory(Context& context, const PointSet& data, const FitOptions& options,
                        Journal& journal) {
  check_fit_options(data, options);
  if (data.weights().minCoeff() > 0) return fit_positive_weights(context, data, options, journal);

  std::vector<Eigen::Index> kept;
  FitOptions adjusted = options;
  std::vector<std::int64_t>& groups = adjusted.validation.groups;
  groups.clear();
  for (Eigen::Index i = 0; i < data.size(); ++i) {
    if (data.weights()[i] == 0) continue;
    kept.push_back(i);
    if (!options.validation.groups.empty()) groups.push_back(options.validation.groups[i]);
  }
  return fit_positive_weights(context,
                              PointSet(data.points()(kept, Eigen::all),
                                       std::min(data.total_weight(), 1e300) * data.weights()(kept)),
                              adjusted, journal);
}

}  // namespace credent
