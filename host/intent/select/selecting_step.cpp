#include "host/intent/select/selecting_step.hpp"

#include <cmath>

#include "credent/intent/sequences.hpp"
#include "credent/kernels/context.hpp"
#include "host/intent/select/merged_combinations.hpp"

namespace credent {
namespace {

constexpr int most_merged_submodels = 16;

/// Puts back the whole tree of a node, whose belief would otherwise ignore its own sensors.
void restore_tree(const Network& network, int node, std::vector<bool>& evaluated) {
  if (evaluated[node]) return;
  evaluated[node] = true;
  restore_tree(network, network.parents(node)[0].node, evaluated);
  for (const int child : network.children(node)) restore_tree(network, child, evaluated);
}

}  // namespace

SelectingStep::SelectingStep(Context& context, online::SliceEngine& engine,
                             const NetworkFilterOptions& options)
    : context_(context), engine_(engine), selector_(engine.network(), options.selection) {
  if (!plan().active) return;
  const Network& network = engine.network();
  compiled_.resize(plan().submodels.size());
  for (int submodel = 0; submodel < selector_.full(); ++submodel) {
    context.poll();
    const std::span<const char> nodes = selector_.evaluated(submodel);
    std::vector<bool> evaluated(nodes.begin(), nodes.end());
    for (const int node : engine.watched()) restore_tree(network, node, evaluated);
    Compiled& own = compiled_[submodel];
    // Each merged submodel keeps a copy of the network, which only a few can afford.
    if (selector_.full() <= most_merged_submodels) {
      if (const auto merged = merge_combinations(network, evaluated, engine.watched())) {
        own.merged = std::make_unique<online::SliceEngine>(context, merged->network, options,
                                                           online::SliceEngine::Purpose::beliefs);
        own.combination_cell = value_offsets(network)[merged->node];
      }
    }
    own.number = (own.merged ? *own.merged : engine).add_submodel(evaluated);
  }
}

bool SelectingStep::gives_combination(int submodel, std::span<const double> row) const {
  const Compiled& own = compiled_[submodel];
  return own.merged && own.combination_cell < row.size() && !std::isnan(row[own.combination_cell]);
}

double SelectingStep::operator()(const NetworkBelief& before, std::span<const double> row,
                                 double slices, NetworkBelief& after) {
  after.selection = before.selection;
  if (!plan().active || row.empty()) return engine_.step(before, row, slices, after);
  SelectionRecord& record = after.selection;
  const auto step_with = [&](int submodel) {
    const Compiled& own = compiled_[submodel];
    online::SliceEngine& engine = own.merged ? *own.merged : engine_;
    engine.select(own.number);
    record.work += plan().submodels[submodel].work;
    return engine.step(before, row, slices, after);
  };
  int chosen = selector_.full();
  if (before.steps > 0) {
    const NetworkBelief& last = engine_.bridge(before, slices);
    chosen = selector_.choose(last.joint, record.submodel, &context_).submodels.front();
    if (gives_combination(chosen, row)) chosen = selector_.full();
  }
  if (record.submodel >= 0 && record.submodel != chosen) ++record.switches;
  record.submodel = chosen;
  ++record.rows;
  const double log_likelihood = step_with(chosen);
  if (selector_.doubts(after.joint, chosen)) {
    ++record.rechecks;
    return step_with(selector_.full());
  }
  if (chosen != selector_.full()) record.approximate = true;
  return log_likelihood;
}

}  // namespace credent
