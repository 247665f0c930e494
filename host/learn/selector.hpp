#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "credent/solve/race.hpp"
#include "host/learn/problem.hpp"
#include "host/learn/validation.hpp"

namespace credent {

struct Fold {
  Sample training;
  Sample held_out;
  FoldRows rows;
};

/// Candidates that share work on each fold.
struct Generator {
  /// Fits one member, given its position in `names`. Members are asked for in ascending order.
  using Fitter = std::function<GaussianMixture(int member)>;

  std::vector<std::string> names;
  /// The shared work, mostly kernels. One runs at a time, beside the fitters of earlier ones.
  std::function<Fitter(const Sample& training, int fold)> prepare;
};

/// Compares mixtures by their likelihood on held-out rows.
class Selector {
 public:
  /// What remains of a trial. Only `models` allows `model` and `log_density`.
  enum class Keep : std::uint8_t { scores, models };

  /// Uses at most `max_rows` of the problem's rows.
  Selector(const Problem& problem, std::int64_t max_rows, Keep keep);

  /// Races new candidates, which are numbered in order of entry.
  void run(const std::vector<Generator>& generators);

  [[nodiscard]] const Race& race() const { return *race_; }
  [[nodiscard]] const std::vector<Fold>& folds() const { return folds_; }
  /// Whether the candidate ran on every fold.
  [[nodiscard]] bool finished(int candidate) const;
  [[nodiscard]] const GaussianMixture& model(int candidate, int fold = 0) const;
  /// At the fold's held-out rows.
  [[nodiscard]] const Eigen::VectorXd& log_density(int candidate, int fold) const;
  /// Of the fold's held-out rows, on one scale for all folds.
  [[nodiscard]] const Eigen::VectorXd& weights(int fold) const { return weights_[fold]; }

  /// Puts every candidate's score, time and fate into the problem's summary.
  void report(int chosen) const;

 private:
  struct Outcome {
    std::optional<GaussianMixture> model;
    Eigen::VectorXd log_density;
  };

  [[nodiscard]] Trial score(int candidate, int fold, GaussianMixture model);

  const Problem& problem_;
  Keep keep_;
  std::vector<Fold> folds_;
  /// Per fold, the weights of the held-out rows on one scale for all folds.
  std::vector<Eigen::VectorXd> weights_;
  std::optional<Race> race_;
  /// By candidate, then fold.
  std::vector<std::vector<Outcome>> outcomes_;
};

/// The sizes that a search over the number of components tries: 1 to 6, then about 1.4 times more.
[[nodiscard]] int next_size(int size, int most);

/// Races `generators_of(size)` for growing sizes up to `most`, until three in a row bring no new
/// best candidate.
void search_sizes(Selector& selector, int most,
                  const std::function<std::vector<Generator>(int size)>& generators_of);

/// Races `generator_of(bandwidth)` around `start`, outwards while the best lies at an end, and
/// then between the best and its neighbours. Returns the bandwidth of each candidate.
std::vector<double> search_bandwidths(Selector& selector, double start,
                                      const std::function<Generator(double)>& generator_of);

}  // namespace credent
