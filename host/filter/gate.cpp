#include "host/filter/gate.hpp"

#include <fmt/format.h>

#include <cmath>
#include <limits>
#include <numbers>

#include "credent/core/error.hpp"

namespace credent {
namespace {

/// The upper incomplete gamma function Q(degrees / 2, value / 2), by its recurrence.
double chi_square_tail(double value, int degrees) {
  const double x = value / 2;
  const bool odd = degrees % 2 == 1;
  double tail = odd ? std::erfc(std::sqrt(x)) : 0;
  double log_term = (odd ? std::log(4 * x / std::numbers::pi) / 2 : 0) - x;
  for (int k = degrees % 2; k < degrees; k += 2) {
    tail += std::exp(log_term);
    log_term += std::log(value / (k + 2));
  }
  return tail;
}

}  // namespace

double chi_square_limit(double tail, int degrees) {
  // The upper end is the bound of Laurent and Massart (2000).
  const double surprise = -std::log(tail);
  double low = 0;
  double high = degrees + 2 * std::sqrt(degrees * surprise) + 2 * surprise;
  for (int halving = 0; halving < 52; ++halving) {
    const double middle = (low + high) / 2;
    (chi_square_tail(middle, degrees) > tail ? low : high) = middle;
  }
  return high;
}

Gate::Gate(double tail, int most_entries) : tail_(tail) {
  if (!(tail >= 0 && tail < 1)) {
    throw InvalidArgument(fmt::format(
        "the gate is {}, but must be the probability of losing a correct measurement: at least 0 "
        "and below 1, such as 0.001",
        tail));
  }
  extend(most_entries);
}

void Gate::extend(int most_entries) {
  for (auto known = static_cast<int>(limits_.size()); tail_ > 0 && known < most_entries; ++known) {
    limits_.push_back(chi_square_limit(tail_, known + 1));
  }
}

double Gate::limit(int entries) const {
  return limits_.empty() ? std::numeric_limits<double>::infinity() : limits_.at(entries - 1);
}

}  // namespace credent
