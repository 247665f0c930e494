#include "credent/mixture/weak_distance.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <utility>

#include "credent/core/error.hpp"
#include "host/mixture/distributions.hpp"
#include "host/mixture/weak_terms.hpp"

namespace credent {
namespace {

WeakFrame frame_of_blend(const Distribution& f, const Distribution& g, const WeakOptions& options) {
  const BlendMoments whole = blend_moments(std::array{&f, &g});
  return {options, whole.mean, whole.covariance,
          std::holds_alternative<PointSet>(f) || std::holds_alternative<PointSet>(g)};
}

struct FramedPair {
  WeakFrame frame;
  Components f;
  Components g;

  FramedPair(const Distribution& first, const Distribution& second, const WeakOptions& options)
      : frame(frame_of_blend(first, second, options)), f(enter(first)), g(enter(second)) {}

  [[nodiscard]] Components enter(const Distribution& side) const {
    return std::visit([&](const auto& value) { return components_of(frame.enter(value)); }, side);
  }

  [[nodiscard]] bool identical() const {
    return f.size() == g.size() && f.are_points() == g.are_points() && f.means == g.means &&
           f.log_weights == g.log_weights && f.covariances == g.covariances;
  }
};

WeakDistance result_of(const WeakTerms& terms, std::int64_t index, const FramedPair& pair,
                       WithGradient gradient) {
  SquaredGap gap = terms.gap(index, 0);
  if (!(gap.own > 0 && std::isfinite(gap.excess))) {
    throw InvalidArgument("the components are too narrow or too far apart for this blur");
  }
  if (pair.identical()) gap.excess = 0;
  const double log_unit = gap.log_unit + pair.frame.log_scale();
  WeakDistance result{std::exp(log_unit + std::log(std::max(0.0, gap.excess))), gap.normalised(),
                      pair.frame.options()};
  if (gradient == WithGradient::yes) {
    result.gradient = zeros_like(pair.g);
    terms.add_gradient(index, 0, std::exp(log_unit), result.gradient);
    pair.frame.leave_gradient(result.gradient);
  }
  return result;
}

}  // namespace

WeakDistance weak_distance(Context& context, const Distribution& f, const Distribution& g,
                           const WeakOptions& options, WithGradient gradient) {
  return std::move(weak_distances(context, {&f, 1}, {&g, 1}, options, gradient).front());
}

std::vector<WeakDistance> weak_distances(Context& context, std::span<const Distribution> f,
                                         std::span<const Distribution> g,
                                         const WeakOptions& options, WithGradient gradient) {
  check_pairs(f, g);
  if (f.empty()) return {};
  const auto for_each_pair = [&](const auto& work) {
    context.for_each(std::ssize(f), 16, [&](std::int64_t begin, std::int64_t end) {
      for (std::int64_t i = begin; i < end; ++i) work(i);
    });
  };
  std::vector<std::optional<FramedPair>> pairs(f.size());
  std::vector<WeakComparison> comparisons(f.size());
  for_each_pair([&](std::int64_t i) {
    const FramedPair& pair = pairs[i].emplace(f[i], g[i], options);
    comparisons[i] = {&pair.f, &pair.g, {pair.frame.smoothing()}};
    // As g, points meet each Gaussian without a factorisation.
    if (gradient == WithGradient::no && pair.f.are_points() && !pair.g.are_points()) {
      std::swap(comparisons[i].f, comparisons[i].g);
    }
  });
  WeakTerms terms(context, std::move(comparisons), gradient == WithGradient::yes);
  terms.evaluate();
  std::vector<WeakDistance> results(f.size());
  for_each_pair([&](std::int64_t i) { results[i] = result_of(terms, i, *pairs[i], gradient); });
  return results;
}

}  // namespace credent
