#pragma once

// The concepts of one hierarchy, laid out for matching: the exclusive possibilities, what each
// inherits, and a tree of boxes around them that bounds their likelihoods.

#include <limits>
#include <vector>

#include "host/world/concepts/graph.hpp"

namespace credent {

/// In one dimension, what encloses a set of Gaussians.
struct ComponentBox {
  static constexpr double far = std::numeric_limits<double>::infinity();

  double lower = far;
  double upper = -far;
  /// Diagonal matrices of these lie below and above every covariance.
  double least_variance = far;
  double most_variance = 0;

  void include(const ComponentBox& other);
};

/// Widens `boxes`, one for each dimension, to hold the continuous part of `belief`.
void enclose_components(const Belief& belief, ComponentBox* boxes);

/// Whether it is one Gaussian with a diagonal covariance.
[[nodiscard]] bool is_axis_aligned_gaussian(const Belief& belief);

/// One thing that an entity can be: a concept, or the dummy of one.
struct ConceptHypothesis {
  /// The concept that is named; -1 for the unknown.
  int node = -1;
  /// The one whose attributes it has.
  int source = -1;
  bool dummy = true;
  /// Negative where the options give it.
  double prior = -1;
};

/// One attribute over all concepts.
struct ConceptColumn {
  std::string name;
  const AttributeScheme* scheme = nullptr;
  /// Can be compared with every one of `terms`.
  const Belief* sample = nullptr;
  /// Of `sample`.
  int dimension = 0;
  /// The different beliefs, and which one each concept has or inherits, or -1.
  std::vector<const Belief*> terms;
  std::vector<int> term_of;
  /// The mean and variance of the terms' means, and the mean of their variances.
  Eigen::VectorXd centre;
  Eigen::VectorXd between;
  Eigen::VectorXd within;
  /// What is expected where no concept says; blank for uniform over the scheme's labels and range.
  Belief background;

  /// For each hypothesis, `dimension` means and as many variances; the latter are negative unless
  /// it has an axis-aligned Gaussian.
  std::vector<double> moments;
  /// For each branch, `dimension` boxes, and whether it has terms without numbers, or none at all.
  std::vector<ComponentBox> boxes;
  std::vector<char> has_labels;
  std::vector<char> has_gaps;
};

/// A range of hypotheses. Its first half is the next branch.
struct ConceptBranch {
  int begin = 0;
  int end = 0;
  /// 0 for a leaf.
  int second_half = 0;
  /// The sum of the priors that are given, and the number of the others.
  double prior = 0;
  int dummies = 0;
};

/// Of the background, in units of `ConceptColumn::between` and `within`: wider than all concepts
/// together, and ten times as wide as one.
inline constexpr double background_between = 2;
inline constexpr double background_within = 100;

class ConceptIndex {
 public:
  ConceptIndex(const ConceptGraph& graph, int searched);

  int hierarchy;
  /// In the order of the tree, and without the unknown.
  std::vector<ConceptHypothesis> hypotheses;
  /// For each concept, the hypothesis whose source it is, or -1.
  std::vector<int> hypothesis_of;
  /// For each concept, whether it takes part in the hierarchy, and how many attributes it has.
  std::vector<char> is_member;
  std::vector<int> attribute_counts;
  /// Sorted by name.
  std::vector<ConceptColumn> columns;
  /// The root first; empty without hypotheses.
  std::vector<ConceptBranch> branches;

  [[nodiscard]] const ConceptColumn* column(std::string_view name) const;

 private:
  void choose_hypotheses(const ConceptGraph& graph, const std::vector<int>& order);
  void split(int begin, int end, const std::vector<std::vector<float>>& coordinates);
  void lay_out(ConceptColumn& laid) const;
};

}  // namespace credent
