#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace credent {

/// A picture of a discrete belief over time: a strip for each state with its probability, shaded
/// where that is the true state. It takes any number of rows in constant memory, by averaging
/// neighbours. The axis counts rows if the times ever go back, as between two sequences.
class BeliefPlot {
 public:
  BeliefPlot(std::string title, std::string time_name, std::vector<std::string> states);

  /// `label` is the position of the true state, or NaN. Throws InvalidArgument unless there is one
  /// probability for each state and the time is finite.
  void add(double time, std::span<const double> probabilities, double label);

  /// The SVG document, with the 32 likeliest states if there are more. Throws InvalidArgument
  /// before the first row.
  [[nodiscard]] std::string document() const;

 private:
  /// Neighbouring rows, and for each state their sums of probabilities and of labels.
  struct Stretch {
    double start = 0;
    std::int64_t rows = 0;
    std::vector<double> probabilities;
    std::vector<double> labels;
  };

  void halve();
  [[nodiscard]] std::vector<std::size_t> shown_states() const;

  std::string title_;
  std::string time_name_;
  std::vector<std::string> states_;
  std::vector<Stretch> stretches_;
  std::int64_t stretch_rows_ = 1;
  std::int64_t rows_ = 0;
  double last_time_ = 0;
  bool in_order_ = true;
  bool has_labels_ = false;
};

}  // namespace credent
