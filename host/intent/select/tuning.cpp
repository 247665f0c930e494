#include <fmt/core.h>

#include <array>
#include <cmath>

#include "credent/core/error.hpp"
#include "credent/intent/selection_tuning.hpp"
#include "credent/kernels/context.hpp"
#include "host/intent/online/table_columns.hpp"

namespace credent {
namespace {

/// A trial must take less than this share of the work to be worth its errors.
constexpr double worthwhile_work = 0.9;

struct Replayed {
  /// The likeliest state of the target in each row.
  std::vector<int> states;
  double work = 0;
};

Replayed replay_sequences(Context& context, NetworkFilter& filter,
                          std::span<const Sequence> sequences) {
  Replayed result;
  for (const Sequence& sequence : sequences) {
    filter.restart();
    for (Eigen::Index row = 0; row < sequence.rows(); ++row) {
      context.poll();
      filter.step({sequence.row(row).data(), static_cast<std::size_t>(sequence.cols())});
      result.states.push_back(likeliest_state(filter.probabilities(filter.network().target())));
    }
    result.work += filter.belief().selection.work;
  }
  return result;
}

/// The network's own situations, and found ones around the budget at which they separate best.
std::vector<SelectionOptions> budget_candidates(const Network& network, SelectionOptions options) {
  std::vector<SelectionOptions> candidates;
  options.mode = SelectionMode::on;
  options.budget = 0;
  const SituationSource source = options.situations;
  if (source == SituationSource::given ||
      (source == SituationSource::automatic && !network.situations().empty())) {
    options.situations = SituationSource::given;
    candidates.push_back(options);
  }
  if (source == SituationSource::given) return candidates;
  options.situations = SituationSource::found;
  const double natural = SubmodelSelector(network, options).plan().budget;
  for (const double factor : std::array{0.5, 1.0, 1.3, 1.7, 2.2}) {
    options.budget = factor * natural;
    if (options.budget < worthwhile_work) candidates.push_back(options);
  }
  return candidates;
}

}  // namespace

void blank_inferred(const Network& network, const RecognizeOptions& options,
                    std::span<Sequence> sequences) {
  const std::vector<bool> inferred = online::inferred_nodes(network, options);
  const std::vector<int> offsets = value_offsets(network);
  for (Sequence& sequence : sequences) {
    if (sequence.cols() < offsets.back())
      throw InvalidArgument("a sequence needs all nodes' columns");
    for (int node = 0; node < network.size(); ++node) {
      if (!inferred[node]) continue;
      sequence.middleCols(offsets[node], offsets[node + 1] - offsets[node]).setConstant(NAN);
    }
  }
}

SelectionTuning tune_selection(Context& context, const Network& network,
                               std::span<const Sequence> sequences,
                               const NetworkFilterOptions& options, double tolerance) {
  if (!(tolerance >= 0 && tolerance <= 1)) {
    throw InvalidArgument(fmt::format("the tolerance must be from 0 to 1, not {}", tolerance));
  }
  const std::vector<SelectionOptions> candidates = budget_candidates(network, options.selection);
  NetworkFilterOptions trying = options;
  trying.watch.clear();
  trying.selection.mode = SelectionMode::off;
  SelectionTuning tuning{trying.selection, {}};
  NetworkFilter full(context, network, trying);
  const std::vector<int> exact = replay_sequences(context, full, sequences).states;
  if (exact.empty()) throw InvalidArgument("tuning the selection needs at least one row");

  double least = worthwhile_work;
  for (const SelectionOptions& candidate : candidates) {
    context.report("tuning", static_cast<double>(tuning.trials.size()) / candidates.size());
    trying.selection = candidate;
    NetworkFilter filter(context, network, trying);
    const Replayed replayed = replay_sequences(context, filter, sequences);
    double differing = 0;
    for (std::size_t row = 0; row < exact.size(); ++row) {
      differing += replayed.states[row] != exact[row] ? 1 : 0;
    }
    const BudgetTrial& trial = tuning.trials.emplace_back(
        BudgetTrial{candidate.budget, static_cast<int>(filter.selection().submodels.size()) - 1,
                    replayed.work / exact.size(), differing / exact.size()});
    if (trial.disagreement > tolerance || trial.work >= least) continue;
    least = trial.work;
    tuning.options = candidate;
  }
  return tuning;
}

}  // namespace credent
