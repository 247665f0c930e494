#pragma once

// Model-predictive submodel selection (Krauthausen, section 7.2.1): each step evaluates only the
// sensors that matter in the likely situation. docs/reference/inference.md describes the method.

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "credent/core/executor.hpp"
#include "credent/intent/network.hpp"

namespace credent {

enum class SelectionMode : std::uint8_t {
  /// On if the network is large, has situations that last, and promises to save a third or more.
  automatic,
  on,
  off,
};

/// How far a submodel's predicted belief q over the target is from the full model's p.
enum class SelectionCriterion : std::uint8_t {
  /// Half the L1 distance.
  total_variation,
  /// H((p + q) / 2) − (H(p) + H(q)) / 2 in bits: the mutual information between the target and
  /// which of the two models drew it.
  jensen_shannon,
  /// The growth of a bound on the total variation between both models' states and observations. It
  /// alone counts sensors that a situation leaves out although they depend on its intentions.
  hmm_distance,
};

enum class SituationSource : std::uint8_t {
  /// Those of the network, if it has any.
  automatic,
  given,
  /// From the flow between the target's states.
  found,
};

/// A step with submodel M costs its deviation, plus `switch_penalty` if M differs from the submodel
/// before, plus `model_cost` times M's share of the full model's work.
struct SelectionOptions {
  SelectionMode mode = SelectionMode::automatic;
  SelectionCriterion criterion = SelectionCriterion::total_variation;
  /// The horizon in steps, 1 to 16. More take longer and seldom change the choice.
  int look_ahead = 2;
  /// More keeps a submodel for longer.
  double switch_penalty = 0.01;
  /// More is faster and less accurate. 0 always takes a submodel that leaves out nothing likely.
  double model_cost = 0.3;
  /// A step that leaves more probability than this outside its submodel is done again with the full
  /// model. Less is slower and more accurate; 1 never repeats a step.
  double recheck = 0.5;
  SituationSource situations = SituationSource::automatic;
  /// The share of the full model's work that a found situation may take. 0: the share at which
  /// situations separate best.
  double budget = 0;
};

struct Submodel {
  std::string name;
  /// States of the target, ascending.
  std::vector<int> states;
  /// Its share of the full model's work, estimated from counts of nodes and Gaussians.
  double work = 1;
};

/// What was decided before the first step.
struct SelectionPlan {
  bool active = false;
  /// Why not, if it is not.
  std::string reason = {};
  /// The situations, and lastly the full model. Empty if none were sought.
  std::vector<Submodel> submodels = {};
  /// The budget of found situations; 0 for given ones.
  double budget = 0;
  /// The share of changes of the target that stay within a situation, less what chance would give.
  double modularity = 0;
  /// The share of the full model's work that a step is expected to take, with the search.
  double expected_work = 1;
};

/// What selection did in the rows of one sequence.
struct SelectionRecord {
  /// Chosen for the last row: a position in `SelectionPlan::submodels`, or −1.
  int submodel = -1;
  /// Rows with measurements.
  std::int64_t rows = 0;
  /// Rows with another submodel than the row before, and rows that were done again in full.
  std::int64_t switches = 0;
  std::int64_t rechecks = 0;
  /// The sum of `Submodel::work` over all steps, rechecks included.
  double work = 0;
  /// Whether any row had sensors left out.
  bool approximate = false;

  /// Adds the counts of another sequence.
  SelectionRecord& operator+=(const SelectionRecord& other);
  /// 1 without selection.
  [[nodiscard]] double mean_work() const { return rows > 0 ? work / static_cast<double>(rows) : 1; }
};

struct SubmodelChoice {
  /// A position in `SelectionPlan::submodels` for each step of the horizon; the first is to be
  /// used. Valid until the next choice.
  std::span<const int> submodels;
  double cost = 0;
  /// Nodes of the search tree whose children were costed.
  std::int64_t expansions = 0;
};

/// Chooses submodels for a filter, which calls it when `NetworkFilterOptions` ask for that. A
/// *belief* is over the combinations of `Network::carried()`, with the last node fastest.
class SubmodelSelector {
 public:
  /// Throws InvalidArgument for unsound options, and with `SelectionMode::on` for a network that
  /// has nothing to select from, with the cause.
  explicit SubmodelSelector(const Network& network, const SelectionOptions& options = {});
  SubmodelSelector(const SubmodelSelector& other);
  SubmodelSelector(SubmodelSelector&&) noexcept;
  SubmodelSelector& operator=(SubmodelSelector&&) noexcept;
  ~SubmodelSelector();

  [[nodiscard]] const SelectionPlan& plan() const;

  // The rest needs an active plan.

  /// The position of the full model.
  [[nodiscard]] int full() const { return static_cast<int>(plan().submodels.size()) - 1; }
  /// For each node, whether the submodel has it. The others count as not measured.
  [[nodiscard]] std::span<const char> evaluated(int submodel) const;

  /// For the slice after that of `belief`. `previous` is the submodel used last, or −1. Only a
  /// search that is large enough to gain from the `executor` allocates.
  SubmodelChoice choose(std::span<const double> belief, int previous, Executor* executor = nullptr);
  /// Whether the step that gave `belief` with that submodel is to be done again in full.
  [[nodiscard]] bool doubts(std::span<const double> belief, int submodel) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace credent
