#include "credent/mixture/weak_distance.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <optional>

#include "credent/core/error.hpp"
#include "host/mixture/small_matrix.hpp"
#include "host/mixture/weak_terms.hpp"

namespace credent {
namespace {

WeakFrame frame_of_blend(const Distribution& f, const Distribution& g, const WeakOptions& options) {
  const auto mean = [](const auto& side) { return side.mean(); };
  const auto covariance = [](const auto& side) { return side.covariance(); };
  const Eigen::VectorXd centre = std::visit(mean, f);
  const Eigen::VectorXd half_gap = (std::visit(mean, g) - centre) / 2;
  return {options, centre + half_gap,
          (std::visit(covariance, f) + std::visit(covariance, g)) / 2 +
              small::times(half_gap, half_gap.transpose()),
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
};

WeakDistance result_of(const WeakTerms& terms, std::int64_t index, const FramedPair& pair,
                       WithGradient gradient) {
  const SquaredGap gap = terms.gap(index, 0);
  if (!(gap.own > 0 && std::isfinite(gap.excess))) {
    throw InvalidArgument("the components are too narrow or too far apart for this blur");
  }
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
  if (f.size() != g.size()) {
    throw InvalidArgument(fmt::format("cannot pair {} distributions with {}", f.size(), g.size()));
  }
  if (f.empty()) return {};
  const auto for_each_pair = [&](const auto& work) {
    context.for_each(std::ssize(f), 16, [&](std::int64_t begin, std::int64_t end) {
      for (std::int64_t i = begin; i < end; ++i) work(i);
    });
  };
  std::vector<std::optional<FramedPair>> pairs(f.size());
  std::vector<Comparison> comparisons(f.size());
  for_each_pair([&](std::int64_t i) {
    check_same_dimension(f[0], f[i]);
    check_same_dimension(f[i], g[i]);
    const FramedPair& pair = pairs[i].emplace(f[i], g[i], options);
    comparisons[i] = {&pair.f, &pair.g, {pair.frame.smoothing()}};
  });
  WeakTerms terms(context, std::move(comparisons), gradient == WithGradient::yes);
  terms.evaluate();
  std::vector<WeakDistance> results(f.size());
  for_each_pair([&](std::int64_t i) { results[i] = result_of(terms, i, *pairs[i], gradient); });
  return results;
}

}  // namespace credent
