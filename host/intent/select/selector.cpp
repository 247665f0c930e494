#include <fmt/core.h>

#include <optional>

#include "credent/core/error.hpp"
#include "credent/intent/selection.hpp"
#include "host/intent/select/look_ahead.hpp"

namespace credent {

SelectionRecord& SelectionRecord::operator+=(const SelectionRecord& other) {
  rows += other.rows;
  switches += other.switches;
  rechecks += other.rechecks;
  work += other.work;
  approximate = approximate || other.approximate;
  return *this;
}

struct SubmodelSelector::State {
  SelectionOptions options;
  std::shared_ptr<const Submodels> submodels;
  std::optional<LookAhead> look_ahead = {};
  std::optional<BranchAndBound> search = {};

  void require(int submodel) const {
    const SelectionPlan& plan = submodels->plan;
    if (!plan.active) throw InvalidArgument(fmt::format("selection is off: {}", plan.reason));
    if (submodel < 0 || submodel >= std::ssize(plan.submodels)) {
      throw InvalidArgument(fmt::format("there is no submodel {}", submodel));
    }
  }

  void require(std::span<const double> belief) const {
    if (std::ssize(belief) == submodels->chain.size()) return;
    throw InvalidArgument(fmt::format("a belief has {} probabilities, not {}",
                                      submodels->chain.size(), belief.size()));
  }
};

SubmodelSelector::SubmodelSelector(const Network& network, const SelectionOptions& options)
    : state_(std::make_unique<State>(
          State{options, std::make_shared<const Submodels>(plan_submodels(network, options))})) {
  if (!plan().active) return;
  const LookAhead& look_ahead = state_->look_ahead.emplace(*state_->submodels, options);
  state_->search.emplace(options.look_ahead, full() + 1, look_ahead.state_size());
}

SubmodelSelector::SubmodelSelector(const SubmodelSelector& other)
    : state_(std::make_unique<State>(*other.state_)) {}
SubmodelSelector::SubmodelSelector(SubmodelSelector&&) noexcept = default;
SubmodelSelector& SubmodelSelector::operator=(SubmodelSelector&&) noexcept = default;
SubmodelSelector::~SubmodelSelector() = default;

const SelectionPlan& SubmodelSelector::plan() const { return state_->submodels->plan; }

std::span<const char> SubmodelSelector::evaluated(int submodel) const {
  state_->require(submodel);
  return state_->submodels->evaluated[submodel];
}

SubmodelChoice SubmodelSelector::choose(std::span<const double> belief, int previous,
                                        Executor* executor) {
  state_->require(previous == -1 ? 0 : previous);
  state_->require(belief);
  LookAhead& look_ahead = *state_->look_ahead;
  const CheapestSequence found =
      state_->search->search(look_ahead, look_ahead.start(belief), previous,
                             state_->submodels->wide_search ? executor : nullptr);
  return {found.choices, found.cost, found.expansions};
}

bool SubmodelSelector::doubts(std::span<const double> belief, int submodel) const {
  state_->require(submodel);
  state_->require(belief);
  const Submodels& submodels = *state_->submodels;
  double outside = 0;
  for (std::size_t state = 0; state < belief.size(); ++state) {
    if (!submodels.members[submodel][submodels.chain.target_of[state]]) outside += belief[state];
  }
  return state_->options.recheck < 1 && outside > state_->options.recheck;
}

}  // namespace credent
