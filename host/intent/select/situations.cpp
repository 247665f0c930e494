#include "host/intent/select/situations.hpp"

#include <algorithm>
#include <limits>
#include <numeric>
#include <tuple>
#include <utility>

namespace credent {
namespace {

/// Keeps rounding from putting a situation above the budget that was taken from it.
constexpr double budget_slack = 1e-9;

SituationMembers joined(SituationMembers first, const SituationMembers& second) {
  for (std::size_t state = 0; state < first.size(); ++state) first[state] |= second[state];
  return first;
}

/// Average-linkage clustering. A cluster keeps the position of its first state.
class FlowClusters {
 public:
  FlowClusters(const Eigen::MatrixXd& flow, const SensorTrees& trees, double budget)
      : trees_(trees),
        budget_(budget),
        between_(flow + flow.transpose()),
        sizes_(flow.rows(), 1),
        members_(flow.rows(), SituationMembers(flow.rows())) {
    for (std::size_t state = 0; state < members_.size(); ++state) members_[state][state] = 1;
  }

  /// False if no two clusters with flow between them fit the budget together.
  bool merge_closest() {
    for (auto [first, second] = closest(); first != second; std::tie(first, second) = closest()) {
      SituationMembers both = joined(members_[first], members_[second]);
      if (trees_.share(both) > budget_ + budget_slack) {
        // Nor will any clusters that hold these two fit, and sums keep the mark.
        between_(first, second) = between_(second, first) =
            -std::numeric_limits<double>::infinity();
        continue;
      }
      members_[first] = std::move(both);
      sizes_[first] += std::exchange(sizes_[second], 0);
      between_.row(first) += between_.row(second);
      between_.col(first) += between_.col(second);
      return true;
    }
    return false;
  }

  [[nodiscard]] std::vector<SituationMembers> clusters() const {
    std::vector<SituationMembers> result;
    for (std::size_t i = 0; i < sizes_.size(); ++i) {
      if (sizes_[i] > 0) result.push_back(members_[i]);
    }
    return result;
  }

 private:
  [[nodiscard]] std::pair<int, int> closest() const {
    std::pair<int, int> found;
    double most = 0;
    for (int second = 0; second < std::ssize(sizes_); ++second) {
      for (int first = 0; first < second && sizes_[second] > 0; ++first) {
        const int pairs = sizes_[first] * sizes_[second];
        if (pairs == 0 || between_(first, second) / pairs <= most) continue;
        most = between_(first, second) / pairs;
        found = {first, second};
      }
    }
    return found;
  }

  const SensorTrees& trees_;
  double budget_;
  Eigen::MatrixXd between_;
  std::vector<int> sizes_;
  std::vector<SituationMembers> members_;
};

void add_likely_successors(const Eigen::MatrixXd& flow, const SensorTrees& trees, double budget,
                           SituationMembers& members) {
  Eigen::VectorXd arriving = Eigen::VectorXd::Zero(flow.rows());
  for (int state = 0; state < flow.rows(); ++state) {
    if (members[state]) arriving += flow.col(state);
  }
  std::vector<int> states(members.size());
  std::iota(states.begin(), states.end(), 0);
  std::ranges::stable_sort(states, [&](int a, int b) { return arriving[a] > arriving[b]; });
  for (const int state : states) {
    if (members[state] || arriving[state] == 0) continue;
    members[state] = 1;
    if (trees.share(members) > budget + budget_slack) members[state] = 0;
  }
}

}  // namespace

std::vector<SituationMembers> find_situations(const Eigen::MatrixXd& flow, const SensorTrees& trees,
                                              double budget) {
  FlowClusters merging(flow, trees, budget);
  while (merging.merge_closest()) {
  }
  std::vector<SituationMembers> situations;
  for (SituationMembers& members : merging.clusters()) {
    add_likely_successors(flow, trees, budget, members);
    if (std::ranges::count(situations, members) == 0) situations.push_back(std::move(members));
  }
  return situations;
}

double natural_budget(const Eigen::MatrixXd& flow, const SensorTrees& trees) {
  FlowClusters merging(flow, trees, 1);
  std::vector<SituationMembers> best = merging.clusters();
  double highest = situation_modularity(flow, best);
  while (merging.merge_closest()) {
    std::vector<SituationMembers> clusters = merging.clusters();
    const double modularity = situation_modularity(flow, clusters);
    if (clusters.size() == 1 || modularity <= highest) continue;
    highest = modularity;
    best = std::move(clusters);
  }
  double budget = 0;
  for (const SituationMembers& members : best) budget = std::max(budget, trees.share(members));
  return budget;
}

double situation_modularity(const Eigen::MatrixXd& flow,
                            const std::vector<SituationMembers>& situations) {
  Eigen::MatrixXd changes = flow;
  changes.diagonal().setZero();
  if (changes.sum() <= 0) return 0;
  changes /= changes.sum();
  const Eigen::VectorXd arriving = changes.rowwise().sum();
  double modularity = 0;
  for (int from = 0; from < flow.rows(); ++from) {
    SituationMembers together(flow.rows());
    for (const SituationMembers& members : situations) {
      if (members[from]) together = joined(std::move(together), members);
    }
    const double leaving = changes.col(from).sum();
    for (int to = 0; to < flow.rows(); ++to) {
      if (together[to]) modularity += changes(to, from) - leaving * arriving[to];
    }
  }
  return modularity;
}

}  // namespace credent
