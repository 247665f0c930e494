#include "host/intent/online/faint_steps.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace credent::online {
namespace {

constexpr double log2_of_zero = -std::numeric_limits<double>::infinity();
/// What faint sources add to a sum above this is lost in rounding.
constexpr double least_plain_prediction = 0x1p-800;
/// A term that lies so far below the largest changes no sum.
constexpr double negligible_log2 = -64;

double log2_of_kept(double kept) {
  return kept > 0 ? std::log2(kept) : kept < 0 ? kept : log2_of_zero;
}

}  // namespace

FaintSteps::FaintSteps(const Chain& chain)
    : moves_(chain.moves()), logs_(chain.size()), smoothed_(chain.size()) {}

double FaintSteps::plain_prediction(const double* belief, int state) const {
  double sum = 0;
  for (int k = moves_.starts[state]; k < moves_.starts[state + 1]; ++k) {
    sum += std::max(belief[moves_.sources[k]], 0.0) * moves_.probabilities[k];
  }
  return sum;
}

double FaintSteps::log2_prediction(int state) const {
  const int end = moves_.starts[state + 1];
  const auto term = [&](int k) { return logs_[moves_.sources[k]] + moves_.log2_probabilities[k]; };
  double top = log2_of_zero;
  for (int k = moves_.starts[state]; k < end; ++k) top = std::max(top, term(k));
  double sum = 0;
  for (int k = moves_.starts[state]; k < end; ++k) {
    const double gap = term(k) - top;
    if (gap > negligible_log2) sum += gap == 0 ? 1 : std::exp2(gap);
  }
  return sum > 1 ? top + std::log2(sum) : top;
}

double FaintSteps::filter(const double* messages, double* predicted, double* belief) {
  const auto states = static_cast<int>(logs_.size());
  for (int j = 0; j < states; ++j) {
    const double message = messages[j * kernels::row_padding];
    logs_[j] =
        message > kernels::impossible_message ? log2_of_kept(predicted[j]) + message : log2_of_zero;
  }
  const double top = std::ranges::max(logs_);
  if (top <= kernels::impossible_message) return log2_of_zero;
  double sum = 0;
  for (int j = 0; j < states; ++j) {
    logs_[j] -= top;
    sum += belief[j] = logs_[j] < kernels::least_message_ratio ? 0 : std::exp2(logs_[j]);
  }
  const double log2_sum = std::log2(sum);
  for (int j = 0; j < states; ++j) {
    logs_[j] -= log2_sum;
    belief[j] = belief[j] > 0 || logs_[j] == log2_of_zero ? belief[j] / sum : logs_[j];
  }
  for (int j = 0; j < states; ++j) {
    predicted[j] = plain_prediction(belief, j);
    if (predicted[j] >= least_plain_prediction) continue;
    const double faint = log2_prediction(j);
    predicted[j] = faint > log2_of_zero ? faint : 0;
  }
  return top + log2_sum;
}

// Each state's probability goes back to its sources, in proportion to what they gave it.
void FaintSteps::smooth(double* belief, const double* later, Eigen::MatrixXd& moves) {
  std::ranges::fill(smoothed_, 0);
  bool has_logs = false;
  for (int j = 0; j < std::ssize(logs_); ++j) {
    if (!(later[j] > kernels::least_prediction)) continue;
    const double predicted = plain_prediction(belief, j);
    const bool faint = predicted < least_plain_prediction;
    if (faint && !has_logs) {
      std::transform(belief, belief + logs_.size(), logs_.begin(), log2_of_kept);
      has_logs = true;
    }
    const double total = faint ? log2_prediction(j) : 0;
    if (total == log2_of_zero) continue;
    for (int k = moves_.starts[j]; k < moves_.starts[j + 1]; ++k) {
      const int i = moves_.sources[k];
      const double share =
          later[j] * (faint ? std::exp2(logs_[i] + moves_.log2_probabilities[k] - total)
                            : std::max(belief[i], 0.0) * moves_.probabilities[k] / predicted);
      smoothed_[i] += share;
      if (moves.size() > 0) moves(i, j) += share;
    }
  }
  std::ranges::copy(smoothed_, belief);
}

}  // namespace credent::online
