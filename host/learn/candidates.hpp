#pragma once

#include <deque>

#include "host/learn/em.hpp"
#include "host/learn/selector.hpp"

namespace credent {

/// One way to learn a mixture. It has no background.
struct Recipe {
  std::string name;
  std::function<GaussianMixture(const Sample& training, int fold)> learn;
  /// Learns from all rows, given the result of the first fold.
  std::function<Fitted(const GaussianMixture& first)> refit;
  /// Of a mixture that EM leaves, which is then widened before it predicts.
  std::optional<Regularisation> regularisation;
};

/// The candidates of the method `auto`, numbered as in the race.
class Candidates {
 public:
  /// With the sizes that the options ask for.
  explicit Candidates(const Problem& problem);
  /// For a result of exactly `size` components, of which `core` are not the background.
  Candidates(const Problem& problem, int size, int core);

  [[nodiscard]] const Problem& problem() const { return problem_; }
  [[nodiscard]] Selector& selector() { return selector_; }
  /// Whether the result must have the most components, and not just at most that many.
  [[nodiscard]] bool exact() const { return exact_; }
  /// The most components beside the background.
  [[nodiscard]] int budget() const { return budget_; }
  [[nodiscard]] int best() const { return selector_.race().best(); }

  /// The generators must then run in the order in which they were made.
  [[nodiscard]] Generator enter(Recipe recipe);
  /// Enters and races one recipe. Returns its number.
  int run(Recipe recipe);

  [[nodiscard]] const Recipe& recipe(int candidate) const { return entries_[candidate].recipe; }
  /// What the recipe gave on a fold.
  [[nodiscard]] const GaussianMixture& learnt(int candidate, int fold = 0) const;
  /// That, ready to predict but for the background.
  [[nodiscard]] GaussianMixture widened(int candidate, int fold) const;
  /// The same from all rows.
  [[nodiscard]] Fitted refit(int candidate) const;

  /// Tries a blend of the candidates, chooses among all, and refits the choice on all rows.
  [[nodiscard]] Fitted conclude();

 private:
  struct Entry {
    Recipe recipe;
    std::vector<std::optional<GaussianMixture>> folds;
  };

  /// The blend of `parts`, and a background if there is room.
  [[nodiscard]] GaussianMixture finish(const std::vector<GaussianMixture>& parts,
                                       const Eigen::VectorXd& shares, double count) const;

  const Problem& problem_;
  Selector selector_;
  bool exact_;
  int most_;
  int budget_;
  std::deque<Entry> entries_;
};

}  // namespace credent
