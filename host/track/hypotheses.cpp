#include "host/track/hypotheses.hpp"

#include <cmath>
#include <utility>

#include "credent/core/error.hpp"
#include "host/reduce/limits.hpp"

namespace credent {
namespace {

constexpr int default_hypotheses = 8;
/// A `merging_loss` below this is not worth optimising away.
constexpr double slight_loss = 0.01;

void set_hypotheses(const GaussianMixture& mixture, std::vector<TrackHypothesis>& hypotheses) {
  hypotheses.resize(mixture.size());
  for (int k = 0; k < mixture.size(); ++k) {
    hypotheses[k].weight = std::exp(mixture.log_weights()[k]);
    hypotheses[k].belief.mean = mixture.means().row(k);
    hypotheses[k].belief.factor = mixture.covariance_factor(k);
  }
}

/// The bound on the Kullback-Leibler divergence that Runnalls' merges add up to, in nats.
double merging_loss(const GaussianMixture& before, const GaussianMixture& after) {
  const auto mean_log_width = [](const GaussianMixture& mixture) {
    double sum = 0;
    for (int k = 0; k < mixture.size(); ++k) {
      sum += std::exp(mixture.log_weights()[k]) *
             mixture.covariance_factor(k).diagonal().array().log().sum();
    }
    return sum;
  };
  return mean_log_width(after) - mean_log_width(before);
}

}  // namespace

GaussianMixture mixture_of(std::span<const TrackHypothesis> hypotheses) {
  const Eigen::Index n = hypotheses.front().belief.mean.size();
  const Eigen::Index size = std::ssize(hypotheses);
  Eigen::VectorXd log_weights(size);
  Eigen::MatrixXd means(size, n);
  Eigen::MatrixXd factors(n, size * n);
  for (Eigen::Index k = 0; k < size; ++k) {
    log_weights[k] = std::log(hypotheses[k].weight);
    means.row(k) = hypotheses[k].belief.mean;
    factors.middleCols(k * n, n) = hypotheses[k].belief.factor;
  }
  return GaussianMixture::from_factors(std::move(log_weights), std::move(means),
                                       std::move(factors));
}

void change_moments(const FactoredGaussian& from, const FactoredGaussian& to,
                    std::span<TrackHypothesis> hypotheses) {
  const Eigen::MatrixXd stretch =
      from.factor.triangularView<Eigen::Lower>().solve<Eigen::OnTheRight>(to.factor);
  for (TrackHypothesis& hypothesis : hypotheses) {
    FactoredGaussian& belief = hypothesis.belief;
    belief.mean = to.mean + stretch * (belief.mean - from.mean);
    belief.factor = stretch * belief.factor;
  }
}

HypothesisReducer::HypothesisReducer(Context& context, const TrackerOptions& options, int states)
    : context_(&context), options_(options.reduction), on_reduction_(options.on_reduction) {
  if (!options_.components && !options_.max_error) options_.components = default_hypotheses;
  check_limits(options_);
  if (!options_.weak.empty()) {
    static_cast<void>(options_.weak.resolved(Eigen::VectorXd::Zero(states),
                                             Eigen::MatrixXd::Identity(states, states)));
  }
  quick_options_ = {.method = ReduceMethod::runnalls,
                    .components = options_.components.value_or(default_hypotheses)};
}

void HypothesisReducer::bound(std::span<FollowedTarget> targets, TrackerSummary& summary) {
  for (const bool confirmed : {false, true}) {
    const ReduceOptions& options = confirmed ? options_ : quick_options_;
    std::vector<FollowedTarget*> crowded;
    std::vector<GaussianMixture> mixtures;
    for (FollowedTarget& target : targets) {
      if ((target.track.id > 0) != confirmed) continue;
      if (std::ssize(target.hypotheses) <= least_components(options)) continue;
      crowded.push_back(&target);
      mixtures.push_back(mixture_of(target.hypotheses));
    }
    if (crowded.empty()) continue;
    const std::vector<ReduceResult> results = reduced(mixtures, options, summary);
    summary.reductions += std::ssize(results);
    for (std::size_t i = 0; i < results.size(); ++i) {
      set_hypotheses(results[i].mixture, crowded[i]->hypotheses);
      if (confirmed && on_reduction_) on_reduction_(mixtures[i], results[i].mixture);
    }
  }
}

std::vector<ReduceResult> HypothesisReducer::reduced(std::span<const GaussianMixture> mixtures,
                                                     const ReduceOptions& options,
                                                     TrackerSummary& summary) {
  // Whoever sets the optimiser's goal or budget wants it to run.
  if (options.method == ReduceMethod::automatic && options.weak.empty() && !options.max_error &&
      !options.iterations) {
    std::vector<ReduceResult> results = reduce(*context_, mixtures, quick_options_);
    std::vector<std::size_t> places;
    std::vector<GaussianMixture> harmed;
    for (std::size_t i = 0; i < mixtures.size(); ++i) {
      if (merging_loss(mixtures[i], results[i].mixture) < slight_loss) continue;
      places.push_back(i);
      harmed.push_back(mixtures[i]);
    }
    if (harmed.empty()) return results;
    std::vector<ReduceResult> better = reduce(*context_, harmed, options);
    for (std::size_t i = 0; i < places.size(); ++i) results[places[i]] = std::move(better[i]);
    return results;
  }
  if (options.method != ReduceMethod::wc) return reduce(*context_, mixtures, options);
  std::vector<ReduceResult> results;
  for (const GaussianMixture& mixture : mixtures) {
    try {
      results.push_back(reduce(*context_, mixture, options));
    } catch (const InvalidArgument&) {
      results.push_back(reduce(*context_, mixture, quick_options_));
      ++summary.refused_reductions;
    }
  }
  return results;
}

}  // namespace credent
