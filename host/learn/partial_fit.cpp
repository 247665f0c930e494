#include "credent/learn/partial_fit.hpp"

#include <cmath>
#include <utility>
#include <vector>

#include "credent/core/error.hpp"
#include "credent/mixture/conditional.hpp"
#include "host/learn/fit_stages.hpp"
#include "host/learn/random.hpp"
#include "host/learn/stream/census.hpp"
#include "host/learn/stream/one_chunk.hpp"

namespace credent {
namespace {

void recall_rows(Context& context, FitMemory& memory, const GaussianMixture& mixture,
                 std::uint64_t seed) {
  while (memory.seen >> memory.halvings > max_remembered_rows) ++memory.halvings;
  const std::int64_t count = memory.seen >> memory.halvings;
  memory.rows = sample(context, mixture, count, {.seed = seed});
  memory.weights.setConstant(count, memory.total_weight / static_cast<double>(memory.seen));
}

void remember(FitMemory& memory, const RowChunk& batch, std::uint64_t seed) {
  const Eigen::Index fresh = batch.values.rows();
  const Eigen::VectorXd weights =
      batch.weights.size() > 0 ? batch.weights : Eigen::VectorXd::Ones(fresh);
  Random random(seed, memory.seen);
  memory.seen += fresh;
  memory.total_weight += weights.sum();
  const int earlier = memory.halvings;
  while (memory.seen >> memory.halvings > max_remembered_rows) ++memory.halvings;
  const auto share = [&](Eigen::Index count, int halvings) {
    const double due = std::ldexp(static_cast<double>(count), -halvings);
    return random.subset(count, static_cast<std::int64_t>(due + random.uniform()));
  };
  const std::vector<std::int64_t> old = share(memory.rows.rows(), memory.halvings - earlier);
  const std::vector<std::int64_t> added = share(fresh, memory.halvings);

  Eigen::MatrixXd rows(old.size() + added.size(), batch.values.cols());
  Eigen::VectorXd row_weights(rows.rows());
  if (!old.empty()) rows.topRows(std::ssize(old)) = memory.rows(old, Eigen::all);
  rows.bottomRows(std::ssize(added)) = batch.values(added, Eigen::all);
  row_weights << memory.weights(old), weights(added);
  memory.rows = std::move(rows);
  memory.weights = std::move(row_weights);
}

/// Whether the batch scores worse than the earlier rows by more than chance or a small drift would.
bool is_unlike(Context& context, const ConditionalMixture& model, double nll,
               const RowChunk& batch) {
  const Eigen::VectorXd scores = log_density(context, model, batch.values);
  const double chance = std::sqrt(model.outputs() / static_cast<double>(scores.size()));
  return !(-scores.mean() < nll + 0.5 + 5 * chance);
}

}  // namespace

StreamResult partial_fit(Context& context, FitMemory& memory, const RowChunk& batch,
                         const FitOptions& options) {
  if (batch.values.rows() == 0) throw InvalidArgument("there are no rows");
  static_cast<void>(Census().add(batch));
  FitMemory next = memory;
  bool goes_on = false;
  if (const std::optional<GaussianMixture>& latest = memory.mixture) {
    if (memory.rows.size() == 0) recall_rows(context, next, *latest, options.seed);
    // With inputs, `automatic` may choose a model that EM would spoil.
    goes_on = !is_unlike(context, {*latest, options.given}, memory.nll, batch) &&
              memory.seen + batch.values.rows() < 2 * memory.chosen_at && ends_with_em(options) &&
              (options.given == 0 || options.method == FitMethod::em) && !options.prior.model;
  }
  remember(next, batch, options.seed);
  FitOptions adjusted = options;
  if (goes_on) {
    adjusted.init = memory.mixture;
  } else {
    next.chosen_at = next.seen;
  }
  OneChunk source({next.rows, next.weights});
  StreamResult result = fit(context, source, adjusted);
  result.stream.rows = next.seen;
  next.mixture = result.fit.mixture;
  next.nll = result.fit.summary.training_nll;
  memory = std::move(next);
  return result;
}

}  // namespace credent
