#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "credent/core/error.hpp"
#include "credent/mixture/conditional.hpp"
#include "host/mixture/checks.hpp"
#include "host/mixture/device_rows.hpp"
#include "host/mixture/marginal_terms.hpp"
#include "host/mixture/model_terms.hpp"
#include "host/mixture/output_line.hpp"
#include "host/mixture/patterns.hpp"

namespace credent {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;

/// Orders the rows of `pattern` by their largest gate. The kernels leave out the terms that matter
/// to none of a few neighbouring rows.
void sort_by_gate(Context& context, const TermSet& gates, const Eigen::Ref<const MatrixXd>& inputs,
                  Pattern& pattern) {
  // Gates follow each other along the first input, so that a run of rare ones is still local.
  std::vector<std::pair<double, Index>> keyed(pattern.rows.size());
  for_each_piece(context, pattern.rows, 0, [&](Piece piece, double* /*room*/) {
    const DeviceRows rows(context, cells_of(inputs, piece, pattern.observed), Eigen::VectorXd(),
                          Precision::float64);
    const std::vector<int> best = rows.best_terms(gates).index;
    for (std::size_t i = 0; i < piece.size(); ++i) {
      keyed[&piece[i] - pattern.rows.data()] = {gates.records()(1, best[i]), piece[i]};
    }
  });
  std::ranges::sort(keyed);
  std::ranges::transform(keyed, pattern.rows.begin(), &std::pair<double, Index>::second);
}

}  // namespace

void PredictOptions::check() const {
  for (const double probability : quantiles) {
    if (probability >= 1e-6 && probability <= 1 - 1e-6) continue;
    throw InvalidArgument(fmt::format(
        "a quantile is a probability from 1e-6 to 0.999999, such as 0.95, not {}", probability));
  }
  if (modes < 0 || modes > 16) {
    throw InvalidArgument(fmt::format("the number of modes is from 0 to 16, not {}", modes));
  }
}

std::vector<Prediction> predict(Context& context, const ConditionalMixture& model,
                                const Eigen::Ref<const MatrixXd>& inputs,
                                const PredictOptions& options) {
  check_columns(inputs, model.inputs());
  options.check();
  const Index count = inputs.rows();
  std::vector<Prediction> result(
      model.outputs(), {Eigen::VectorXd(count), Eigen::VectorXd(count),
                        MatrixXd(count, options.quantiles.size()), MatrixXd(count, options.modes)});
  const TermSet& full = model.terms().full();
  const bool searches = !options.quantiles.empty() || options.modes > 0;
  for_each_pattern(context, inputs, [&](Pattern& pattern) {
    // Sorting costs a pass over the gates, which a search repays unless the inputs are many.
    const auto given = static_cast<int>(pattern.observed.size());
    if (searches && given > 0 && given < 20 && full.size() > 8 && pattern.rows.size() > 64) {
      sort_by_gate(context, MarginalTerms(full, pattern.observed).terms(), inputs, pattern);
    }
    for (int output = 0; output < model.outputs(); ++output) {
      std::vector<int> kept = pattern.observed;
      kept.push_back(model.inputs() + output);
      const GatedTerms terms(context, MarginalTerms(full, kept).terms(), given);
      Prediction& prediction = result[output];
      for_each_piece(context, pattern.rows, full.size(), [&](Piece piece, double* room) {
        const OutputLine line(terms, cells_of(inputs, piece, pattern.observed), room);
        prediction.mean(piece) = line.mean();
        prediction.deviation(piece) = line.deviation();
        if (!searches) return;
        prediction.quantiles(piece, Eigen::all) = line.quantiles(options.quantiles);
        if (options.modes > 0) prediction.modes(piece, Eigen::all) = line.modes(options.modes);
      });
    }
  });
  return result;
}

}  // namespace credent
