#pragma once

// Beliefs over labels. The set of labels is open, so each belief is read as a distribution over a
// vocabulary of some size, in which all the labels that it does not list are equally likely.

#include <algorithm>
#include <span>
#include <string>
#include <vector>

#include "credent/world/belief.hpp"
#include "credent/world/scheme.hpp"

namespace credent::beliefs {

/// No label becomes less likely than this, so a few observations can overturn any belief.
inline constexpr double least_probability = 1e-9;

/// Calls `visit(label, i, j)` for each label of either belief, in order, with its position in each
/// or -1.
template <class Visit>
void for_each_label(const Belief& a, const Belief& b, const Visit& visit) {
  const auto first = a.labels();
  const auto second = b.labels();
  int i = 0;
  int j = 0;
  while (i < std::ssize(first) || j < std::ssize(second)) {
    const int order = i == std::ssize(first)    ? 1
                      : j == std::ssize(second) ? -1
                                                : first[i].label.compare(second[j].label);
    visit(order <= 0 ? first[i].label : second[j].label, order <= 0 ? i : -1, order >= 0 ? j : -1);
    i += static_cast<int>(order <= 0);
    j += static_cast<int>(order >= 0);
  }
}

struct Vocabulary {
  int size = 0;
  /// The labels that either belief lists, and those that neither does.
  int listed = 0;
  int others = 0;
};

/// Either belief may have no labels.
[[nodiscard]] Vocabulary vocabulary_of(const Belief& a, const Belief& b,
                                       const AttributeScheme& scheme);

/// The probability of each label, after mixing in a share of the uniform distribution.
class LabelOdds {
 public:
  LabelOdds(const Belief& belief, int vocabulary, double uniform_share);

  /// By position; -1 is any label that is not listed.
  [[nodiscard]] double operator[](int position) const {
    return kept_ * (position < 0 ? unlisted_ : shares_[position].probability) + uniform_;
  }
  [[nodiscard]] double floored(int position) const {
    return std::max((*this)[position], least_probability);
  }

 private:
  std::span<const LabelShare> shares_;
  double unlisted_;
  double kept_;
  double uniform_;
};

/// The scheme's error rate for a belief that is still as a sensor gave it, with nothing left for
/// other labels, and otherwise 0.
[[nodiscard]] double pending_error_rate(const Belief& belief, const AttributeScheme& scheme);

/// A categorical belief, or with `cases` a joint one, from weights at any scale. `rest` is that of
/// all other labels. It keeps the scheme's most likely labels, and rules none out.
[[nodiscard]] Belief settled(std::vector<LabelShare> shares, std::vector<Belief> cases, double rest,
                             const AttributeScheme& scheme);

}  // namespace credent::beliefs
