#pragma once

#include <Eigen/Core>
#include <optional>
#include <vector>

#include "host/mixture/term_set.hpp"

namespace credent {

/// The weighted components of `mixture`, with whole triangles even where they are diagonal.
[[nodiscard]] TermSet full_terms(const GaussianMixture& mixture);

/// Terms split into their marginals over some dimensions, and regressions for the others. Each
/// dropped dimension costs O(d²) per term, so that a table can afford many patterns of gaps.
class MarginalTerms {
 public:
  /// `full` is not diagonal, and outlives this. `kept` ascends, and may be empty.
  MarginalTerms(const TermSet& full, const std::vector<int>& kept);

  [[nodiscard]] const TermSet& terms() const { return terms_ ? *terms_ : *full_; }
  /// Descending. Each is regressed on the kept dimensions and on those before it in this list.
  [[nodiscard]] const std::vector<int>& dropped() const { return dropped_; }

  /// In term k, the offset of `dropped()[m]` from its mean is these times the offsets of all
  /// dimensions, plus independent normal noise.
  [[nodiscard]] auto slopes(int k, int m) const {
    return regressions_.col(k * std::ssize(dropped_) + m).tail(regressions_.rows() - 1);
  }
  /// The deviation of that noise.
  [[nodiscard]] double deviation(int k, int m) const {
    return regressions_(0, k * std::ssize(dropped_) + m);
  }

 private:
  const TermSet* full_;
  /// Unless nothing is dropped.
  std::optional<TermSet> terms_;
  std::vector<int> dropped_;
  Eigen::MatrixXd regressions_;
};

}  // namespace credent
