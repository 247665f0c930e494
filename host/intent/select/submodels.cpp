#include "host/intent/select/submodels.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "credent/core/error.hpp"

namespace credent {
namespace {

// When selection switches itself on. Below `least_work`, an exact step takes about 0.1 ms or less.
constexpr double least_work = 1e5;
constexpr double least_modularity = 0.2;
constexpr double most_expected_work = 2.0 / 3;

constexpr int longest_look_ahead = 16;
constexpr double most_sequences = 1e8;

void check_selection(const SelectionOptions& options) {
  const auto require = [](bool sound, const char* name, const char* range, double value) {
    if (!sound) throw InvalidArgument(fmt::format("{} must be {}, not {}", name, range, value));
  };
  const auto weight = [&](const char* name, double value) {
    require(value >= 0 && std::isfinite(value), name, "finite and not negative", value);
  };
  const auto share = [&](const char* name, double value) {
    require(value >= 0 && value <= 1, name, "from 0 to 1", value);
  };
  require(options.look_ahead >= 1 && options.look_ahead <= longest_look_ahead, "the look-ahead",
          "from 1 to 16", options.look_ahead);
  weight("the switch penalty", options.switch_penalty);
  weight("the model cost", options.model_cost);
  share("the probability for a recheck", options.recheck);
  share("the budget of a situation", options.budget);
  require(options.budget == 0 || options.situations != SituationSource::given, "the budget",
          "0 with given situations", options.budget);
}

class SubmodelPlanner {
 public:
  SubmodelPlanner(const Network& network, const SelectionOptions& options)
      : network_(network),
        options_(options),
        trees_(find_sensor_trees(network)),
        result_{.plan = {}, .chain = target_chain(network)},
        flow_(result_.chain.flow()) {}

  Submodels plan() && {
    if (trees_.trees.empty()) {
      return {{.reason = "no tree of sensors hangs on the target by a discrete node"}};
    }
    const bool given = options_.situations == SituationSource::given ||
                       (options_.situations == SituationSource::automatic && options_.budget == 0 &&
                        !network_.situations().empty());
    if (given && network_.situations().empty())
      return {{.reason = "the network has no situations"}};
    given ? add_given() : add_found();
    SelectionPlan& plan = result_.plan;
    plan.modularity = situation_modularity(flow_, result_.members);
    add("full", SituationMembers(result_.chain.targets, 1),
        std::vector<char>(trees_.trees.size(), 1));
    plan.expected_work = expected_work();
    plan.reason = objection();
    if (!plan.reason.empty()) return {std::move(plan)};
    plan.active = true;
    result_.wide_search = sequences() > 1e6;
    return std::move(result_);
  }

 private:
  void add_given() {
    for (const Situation& situation : network_.situations()) {
      SituationMembers members(result_.chain.targets);
      for (const int state : situation.states) members[state] = 1;
      add(situation.name, members,
          situation.fragments.empty() ? trees_serving(members) : trees_in(situation.fragments));
    }
  }

  void add_found() {
    result_.plan.budget = options_.budget > 0 ? options_.budget : natural_budget(flow_, trees_);
    for (const SituationMembers& members : find_situations(flow_, trees_, result_.plan.budget)) {
      add(fmt::format("situation {}", result_.members.size() + 1), members, trees_serving(members));
    }
  }

  [[nodiscard]] std::vector<char> trees_serving(const SituationMembers& members) const {
    std::vector<char> evaluated;
    for (const SensorTree& tree : trees_.trees) {
      evaluated.push_back(trees_.serves(tree.group, members));
    }
    return evaluated;
  }

  [[nodiscard]] std::vector<char> trees_in(const std::vector<int>& fragments) const {
    std::vector<char> evaluated(trees_.trees.size());
    for (const int index : fragments) {
      const Fragment& fragment = network_.fragments()[index];
      for (int node = fragment.first; node < fragment.first + fragment.count; ++node) {
        if (trees_.tree_of[node] >= 0) evaluated[trees_.tree_of[node]] = 1;
      }
    }
    return evaluated;
  }

  /// `evaluated` has an entry for each tree.
  void add(std::string name, const SituationMembers& members, const std::vector<char>& evaluated) {
    std::vector<double> overlap(members.begin(), members.end());
    double work = trees_.fixed_work;
    for (std::size_t index = 0; index < evaluated.size(); ++index) {
      const SensorTree& tree = trees_.trees[index];
      if (evaluated[index]) {
        work += tree.work;
        continue;
      }
      // Actions that exclude each other lose their overlaps in sum, and independent ones less.
      for (const int state : trees_.groups[tree.group].states) {
        overlap[state] = std::max(0.0, overlap[state] - tree.effect);
      }
    }
    Submodel submodel{std::move(name), {}, std::min(1.0, work / trees_.work)};
    for (int state = 0; state < std::ssize(members); ++state) {
      if (members[state]) submodel.states.push_back(state);
    }
    result_.plan.submodels.push_back(std::move(submodel));
    result_.members.push_back(members);
    result_.overlap.push_back(std::move(overlap));
    std::vector<char>& nodes = result_.evaluated.emplace_back();
    for (const int tree : trees_.tree_of) nodes.push_back(tree < 0 || evaluated[tree]);
  }

  [[nodiscard]] double sequences() const {
    return std::pow(result_.members.size(), options_.look_ahead);
  }

  /// If the target's state were known: the best submodel for it, and the full model after leaving.
  [[nodiscard]] double expected_work() const {
    const std::vector<Submodel>& submodels = result_.plan.submodels;
    double sum = 0;
    for (int from = 0; from < flow_.cols(); ++from) {
      const double visits = flow_.col(from).sum();
      double least = visits;
      for (const Submodel& submodel : submodels) {
        double leaving = visits;
        for (const int to : submodel.states) leaving -= flow_(to, from);
        least = std::min(least, visits * submodel.work + leaving);
      }
      sum += least;
    }
    const double states = result_.chain.size();
    const double stage = states * states / 2 + 4.0 * submodels.size() * result_.chain.targets;
    return sum + options_.look_ahead * stage / trees_.work;
  }

  [[nodiscard]] std::string objection() const {
    const SelectionPlan& plan = result_.plan;
    if (sequences() > most_sequences) {
      return fmt::format("{} submodels are too many for a look-ahead of {}; shorten it",
                         result_.members.size(), options_.look_ahead);
    }
    if (options_.mode == SelectionMode::on) return {};
    if (plan.modularity < least_modularity) return "the intentions do not keep to situations";
    if (plan.expected_work > most_expected_work) {
      return fmt::format("a step would still take {:.0f}% of the work", 100 * plan.expected_work);
    }
    return {};
  }

  const Network& network_;
  const SelectionOptions& options_;
  SensorTrees trees_;
  Submodels result_;
  Eigen::MatrixXd flow_;
};

Submodels submodels_or_reason(const Network& network, const SelectionOptions& options) {
  if (options.mode == SelectionMode::off) return {{.reason = "it is switched off"}};
  if (options.mode == SelectionMode::automatic && network_work(network) < least_work) {
    return {{.reason = "the network is small"}};
  }
  if (std::string obstacle = chain_obstacle(network); !obstacle.empty()) {
    return {{.reason = std::move(obstacle)}};
  }
  return SubmodelPlanner(network, options).plan();
}

}  // namespace

Submodels plan_submodels(const Network& network, const SelectionOptions& options) {
  check_selection(options);
  network.require_trained();
  Submodels submodels = submodels_or_reason(network, options);
  if (options.mode == SelectionMode::on && !submodels.plan.active) {
    throw InvalidArgument(fmt::format("cannot select submodels: {}", submodels.plan.reason));
  }
  return submodels;
}

}  // namespace credent
