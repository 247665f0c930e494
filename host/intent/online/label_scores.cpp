#include "credent/intent/label_scores.hpp"

#include <algorithm>

#include "credent/core/error.hpp"

namespace credent {

int likeliest_state(std::span<const double> probabilities) {
  return static_cast<int>(std::ranges::max_element(probabilities) - probabilities.begin());
}

LabelScores::LabelScores(int states) : counts_(states), labelled_(states), recognised_(states) {}

void LabelScores::add(int label, int recognised) {
  if (std::min(label, recognised) < 0 || std::max(label, recognised) >= states()) {
    throw InvalidArgument("a label or a recognised state is out of range");
  }
  counts_[label].resize(states());
  ++counts_[label][recognised];
  ++labelled_[label];
  ++recognised_[recognised];
  ++rows_;
}

std::int64_t LabelScores::count(int label, int recognised) const {
  return counts_.at(label).empty() ? 0 : counts_[label].at(recognised);
}

double LabelScores::accuracy() const {
  double right = 0;
  for (int state = 0; state < states(); ++state) right += static_cast<double>(count(state, state));
  return right / static_cast<double>(rows_);
}

double LabelScores::f1(int state) const {
  const auto right = static_cast<double>(count(state, state));
  return 2 * right / static_cast<double>(labelled_[state] + recognised_[state]);
}

double LabelScores::macro_f1() const {
  double sum = 0;
  double occurring = 0;
  for (int state = 0; state < states(); ++state) {
    if (labelled_[state] + recognised_[state] == 0) continue;
    sum += f1(state);
    ++occurring;
  }
  return sum / occurring;
}

}  // namespace credent
