#include "host/reduce/weak_fit.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <utility>

namespace credent {
namespace {

/// A squared normalised distance below this is rounding error.
constexpr double exact_enough = 1e-13;
/// The ISD gets this share of the blur, so that it stays finite for singular components.
constexpr double isd_blur = 1e-10;

double scale_of(const SquaredGap& start) {
  return 1 / std::max(start.excess, exact_enough * start.own);
}

}  // namespace

WeakFit::WeakFit(Components target, const Smoothing& smoothing, Parametrisation parameters,
                 int iterations)
    : target_(std::move(target)),
      smoothings_{smoothing},
      descent_(std::move(parameters), iterations),
      best_(descent_.minimiser().trial()),
      best_value_(std::numeric_limits<double>::infinity()) {
  if (!descent_.parameters().components().are_points()) {
    smoothings_.push_back({isd_blur * smoothing.blur});
  }
}

void WeakFit::run(Context& context, std::span<WeakFit* const> fits) {
  if (fits.empty()) return;
  std::vector<WeakComparison> comparisons;
  for (WeakFit* fit : fits) {
    comparisons.push_back(
        {&fit->target_, &fit->descent_.parameters().components(), fit->smoothings_});
  }
  WeakTerms terms(context, std::move(comparisons), /*gradient=*/true);
  const auto running = [](const WeakFit* fit) { return !fit->descent_.done(); };
  const std::function<void(std::int64_t, std::int64_t)> step = [&](auto begin, auto end) {
    for (std::int64_t i = begin; i < end; ++i) {
      if (running(fits[i])) fits[i]->advance(terms, i);
    }
  };
  while (std::ranges::any_of(fits, running)) {
    context.poll();
    terms.evaluate();
    context.for_each(std::ssize(fits), 16, step);
  }
}

void WeakFit::advance(WeakTerms& terms, std::int64_t index) {
  const bool first = summary().evaluations == 0;
  double value = 0;
  double error = 0;
  bool no_worse = true;
  bool exact = true;
  for (int s = 0; s < std::ssize(smoothings_); ++s) {
    const SquaredGap gap = terms.gap(index, s);
    if (first) start_gaps_.push_back(gap);
    const SquaredGap& start = start_gaps_[s];
    if (s == 0) error = gap.normalised();
    value += gap.excess * scale_of(start);
    no_worse = no_worse && gap.excess <= start.excess && gap.normalised() <= start.normalised();
    exact = exact && gap.excess <= exact_enough * gap.own;
  }
  // The kernel takes a NaN for a component that is far away.
  if (!std::isfinite(descent_.parameters().components().means.sum())) value = std::nan("");
  if (no_worse && value < best_value_) {
    best_ = descent_.minimiser().trial();
    best_value_ = value;
    error_ = error;
    improved_ = !first;
  }
  // Where nothing is left to gain, a gradient of zero ends the search.
  for (int s = 0; s < std::ssize(smoothings_) && !exact; ++s) {
    terms.add_gradient(index, s, scale_of(start_gaps_[s]), descent_.gradient());
  }
  descent_.advance(value);
  if (descent_.done()) {
    descent_.parameters().move_to(best_);
  } else {
    terms.update(index);
  }
}

}  // namespace credent
