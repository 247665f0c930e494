#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace credent {

/// The first of the states with the highest probability.
[[nodiscard]] int likeliest_state(std::span<const double> probabilities);

/// Recognised states against labels. A score without any row to go by is NaN.
class LabelScores {
 public:
  explicit LabelScores(int states);

  /// Throws InvalidArgument for a state out of range.
  void add(int label, int recognised);

  [[nodiscard]] int states() const { return static_cast<int>(labelled_.size()); }
  [[nodiscard]] std::int64_t rows() const { return rows_; }
  /// An entry of the confusion matrix.
  [[nodiscard]] std::int64_t count(int label, int recognised) const;

  [[nodiscard]] double accuracy() const;
  /// The harmonic mean of the state's precision and recall.
  [[nodiscard]] double f1(int state) const;
  /// The mean of `f1` over the states that occur among the labels or the recognised ones.
  [[nodiscard]] double macro_f1() const;

 private:
  /// For each label, empty until it occurs.
  std::vector<std::vector<std::int64_t>> counts_;
  std::vector<std::int64_t> labelled_;
  std::vector<std::int64_t> recognised_;
  std::int64_t rows_ = 0;
};

}  // namespace credent
